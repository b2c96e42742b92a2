"""Cutting one column's effect into a few steps, by dynamic programming."""

from typing import NamedTuple

import numpy as np

from tallybayes.models.additive.monotonic import constrained
from tallybayes.models.scorecard.edges import CANDIDATES

AUTO = 2
"""In place of a sign: monotonic unless that costs too much."""
SMALL_BIN, TURN, ROUGH_EDGE = 4.0, 2.0, 0.1
"""In penalties for a line: what a small bin costs, a turn in the points, and each finer grid for an edge."""


class Effect(NamedTuple):
    """A column's effect in some cells."""

    log_odds: np.ndarray
    curvature: np.ndarray
    """The sum of p (1 - p). Moving a cell's log odds by d adds about curvature * d^2 / 2 to the log loss."""
    rows: np.ndarray

    def at(self, cells: np.ndarray | slice) -> "Effect":
        return Effect(*(array[cells] for array in self))

    def pooled(self, groups: np.ndarray) -> "Effect":
        """The effect in groups of the cells."""
        curvature = np.bincount(groups, self.curvature)
        sums = np.bincount(groups, self.curvature * self.log_odds)
        return Effect(sums / curvature.clip(1e-300), curvature, np.bincount(groups, self.rows))

    @property
    def mean(self) -> float:
        """The log odds of the average row."""
        return float(self.rows @ self.log_odds / max(self.rows.sum(), 1e-300))

    @property
    def gain(self) -> float:
        """How much lower the log loss is than with one score for all the cells."""
        mean = self.curvature @ self.log_odds / max(self.curvature.sum(), 1e-300)
        return float(self.curvature @ (self.log_odds - mean) ** 2 / 2)


class Limits(NamedTuple):
    """What keeps a card short."""

    max_bins: int
    fewest_rows: float
    few_rows: float
    """A bin of fewer rows must gain more."""
    penalty: float
    """How much a line must lower the summed log loss."""

    def times(self, share: float) -> "Limits":
        """The same with a share of the penalty."""
        return self._replace(penalty=share * self.penalty)

    def are_met(self, lines: Effect, more: float = 0.0) -> bool:
        """Whether a column earns its lines, and some more."""
        return len(lines.rows) > 1 and lines.gain > self.penalty * (len(lines.rows) - 1) + more


def best_steps(effect: Effect, limits: Limits, edge_costs: np.ndarray | float = 0.0) -> np.ndarray:
    """Each cell's step, 0, 1, 2, ..., in the cut that has the most gain after its penalties."""
    sums, curvature, rows = (
        (below := np.append(0, values.cumsum()))[None] - below[:, None]
        for values in (effect.log_odds * effect.curvature, effect.curvature, effect.rows)
    )
    # gains[i, j] is that of one step from cell i up to, and without, cell j.
    gains = np.where(rows >= limits.fewest_rows, sums**2 / curvature.clip(1e-9) / 2, -np.inf)
    gains -= SMALL_BIN * limits.penalty * (rows < limits.few_rows)
    gains[1:-1] -= np.reshape(limits.penalty + edge_costs, (-1, 1))
    best, starts = [gains[0]], []
    for _ in range(min(limits.max_bins, len(effect.rows)) - 1):
        totals = best[-1][:, None] + gains
        starts.append(totals.argmax(axis=0))
        best.append(totals.max(axis=0))
    is_first, end = np.zeros(len(effect.rows), np.int64), len(effect.rows)
    for start in reversed(starts[: np.argmax([totals[-1] for totals in best])]):
        end = start[end]
        is_first[end] = 1
    return is_first.cumsum()


def number_bins(effect: Effect, limits: Limits, sign: int, roughness: np.ndarray) -> tuple[np.ndarray, int]:
    """Each interval's bin, and 1 or -1 if the bins' scores must rise or fall. `roughness` is each edge's."""
    costs = ROUGH_EDGE * limits.penalty * roughness

    def cut(sign: int) -> tuple[float, np.ndarray, int]:
        shaped = effect._replace(log_odds=monotonic(effect.log_odds, effect.curvature, sign))
        bins = best_steps(shaped, limits, costs)
        return shaped.pooled(bins).gain - limits.penalty * bins[-1], bins, sign

    if sign != AUTO:
        return cut(sign)[1:]
    free = cut(0)
    changes = np.sign(np.diff(effect.pooled(free[1]).log_odds))
    if len(set(changes.tolist())) < 2:
        return free[1], int(changes[0]) if len(changes) else 0
    one_way = max(cut(1), cut(-1), key=lambda found: found[0])
    return (one_way if one_way[0] >= free[0] - TURN * limits.penalty else free)[1:]


def category_bins(effect: Effect, limits: Limits) -> np.ndarray:
    """Each value's bin. Values are put in the order of their effects, and then cut as a number is."""
    order = np.argsort(effect.log_odds, kind="stable")
    runs = np.arange(len(order))
    if len(order) > 2 * CANDIDATES:
        rows = effect.rows[order]
        runs = np.unique((rows.cumsum() - rows / 2) * 2 * CANDIDATES // rows.sum(), return_inverse=True)[1]
    bins = np.empty(len(order), np.int64)
    bins[order] = best_steps(effect.at(order).pooled(runs), limits)[runs]
    return bins


def monotonic(log_odds: np.ndarray, weights: np.ndarray, sign: int) -> np.ndarray:
    """The nearest log odds that only rise (1) or only fall (-1). A sign of 0 leaves them as they are."""
    if (sign * np.diff(log_odds) >= 0).all():
        return log_odds
    return 2 * constrained(np.stack([0 * log_odds, log_odds]), weights, sign)[1]
