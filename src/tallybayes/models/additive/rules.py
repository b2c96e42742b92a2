"""Rules on several columns, by gradient boosting. They are grown in folds, and kept if they clearly help there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tallybayes.models.additive.folds import Fold, clearness, leaves_room
from tallybayes.models.additive.histograms import histogram, look_up
from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.splits import Splits
from tallybayes.scoring.description import Table

LEARNING_RATE = 0.3
DAMPING, DAMPING_ROWS = 0.7, 35
"""A cell's curvature is raised by this much, and by that of so many average rows."""
DEPTH, MOST_RULE_SCORES = 8, 1 << 15
"""The most splits of a rule, and its most cells x classes."""
MOST_RULES = 24, 16
"""In each of two folds, or of more."""
PATIENCE, FAST_FALL = 4, 0.01
"""The held-out loss is looked at after every so many rules. It falls fast if it has lost this share since."""
DRAWN_ROWS, HIGHEST_CHANCE, OFFERED_SPLITS = 5000, 0.5, 128
"""A rule's splits are chosen on a draw of the rows, from a draw of all splits."""
FAVOUR, NEAR = 3, 4
"""A rule's splits, and those so near them, are offered more often, by this power of its gain over the poorest's."""
SKETCH = 3
"""The residuals of more classes are seen along this many random directions."""


class Booster:
    """Adds rules to some rows' scores, one damped Newton step in each cell."""

    def __init__(self, likelihood: Likelihood, scores: np.ndarray) -> None:
        self.likelihood = likelihood
        self._take(scores)
        mean = self.curvatures.sum() / likelihood.n_scores / likelihood.n_observations
        self.damping = DAMPING + DAMPING_ROWS * float(mean)

    def _take(self, scores: np.ndarray) -> None:
        self.prediction = self.likelihood.predict(scores)
        self.residuals, self.curvatures = self.likelihood.derivatives(self.prediction.proba)

    def add(self, cells: np.ndarray, depth: int, rate: float) -> np.ndarray:
        """Fit one rule, and return its scores x cells."""
        shape = self.likelihood.n_scores, 1 << depth
        table = (
            rate
            * histogram(cells, self.residuals, shape)
            / (histogram(cells, self.curvatures, shape) + self.damping)
        )
        self._take(self.prediction.scores + look_up(cells, table))
        return table


class FoldBooster(Booster):
    """Grows rules on a fold's training rows, and watches the loss of those that it holds out."""

    def __init__(self, fold: Fold, scores: np.ndarray, splits: Splits, max_order: int, seed: int) -> None:
        super().__init__(fold.training, scores)
        self.fold, self.splits, self.max_order, self.random = (
            fold,
            splits,
            max_order,
            np.random.default_rng(seed),
        )
        n_classes, n = self.likelihood.n_classes, self.likelihood.n_observations
        self.depth = int(
            min(DEPTH + (n_classes > 8), np.log2(max(min(n / 1.5, MOST_RULE_SCORES / n_classes), 2)))
        )
        self.favours = np.ones(len(splits.ranges))
        self.rules: list[np.ndarray] = []
        self.losses: list[np.ndarray] = []
        """Each held-out row's loss at the start, and after each rule."""
        self.totals: list[float] = []
        self.falls: list[float] = []
        self._watch()

    def grow(self, n_rules: int) -> None:
        """Add some rules, each from a random offer of splits."""
        splits, n_splits = self.splits, len(self.splits.ranges)
        loss = self.likelihood.loss(self.prediction)
        for _ in range(n_rules):
            keys = self.random.exponential(size=n_splits) / (splits.chances * self.favours)
            offered = np.sort(np.argsort(keys)[:OFFERED_SPLITS])
            chosen = np.sort(
                splits.grow(offered, *self._drawn_rows(), self.depth, self.max_order, self.damping)
            )
            self.add(splits.cells(chosen), len(chosen), LEARNING_RATE)
            before, loss = loss, self.likelihood.loss(self.prediction)
            self.falls.append(max(before - loss, 1e-9))
            near = (chosen[:, None] + np.arange(-NEAR, NEAR + 1)).clip(0, n_splits - 1)
            self.favours[near] += min(self.falls[-1] / min(self.falls), 100) ** FAVOUR
            self.rules.append(chosen)
            self._watch()

    def _watch(self) -> None:
        self.losses.append(self.prediction.losses[self.fold.rows])
        self.totals.append(float(self.fold.held_out.weights @ self.losses[-1]))

    def _drawn_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows drawn in proportion to their gradients, and their curvature and residuals, weighted up."""
        n_scores, ones = self.likelihood.n_scores, np.ones(self.residuals.shape[1], np.float32)
        curvatures = self.curvatures[:, 0] if n_scores == 1 else self.curvatures @ ones
        squares = np.einsum("rk,rk->r", self.residuals, self.residuals)
        sizes = np.sqrt(squares + np.float32(0.1) * curvatures**2)
        chances = np.minimum(
            sizes * np.float32(DRAWN_ROWS / max(sizes.sum(), 1e-30)), np.float32(HIGHEST_CHANCE)
        )
        rows = np.flatnonzero(self.random.random(len(chances), np.float32) < chances)
        residuals = self.residuals.take(rows, axis=0)[:, :n_scores]
        if n_scores > 1:
            directions = self.random.standard_normal((n_scores, min(n_scores - 1, SKETCH)))
            directions = np.linalg.qr(directions - directions.mean(axis=0))[0]
            residuals = residuals @ (directions * np.sqrt((n_scores - 1) / directions.shape[1])).astype(
                np.float32
            )
        amounts = np.zeros((len(rows), 2 * (residuals.shape[1] // 2 + 1)), np.float32)
        amounts[:, 0], amounts[:, 1 : 1 + residuals.shape[1]] = curvatures[rows], residuals
        return rows, amounts / chances[rows, None]


def fit_rules(boosters: Sequence[FoldBooster], final: Booster, each: Callable[..., Any]) -> list[Table]:
    """Grow rules in every fold until the held-out loss stops falling, then fit their scores on all the rows."""
    if not leaves_room(start := sum(booster.totals[0] for booster in boosters)):
        return []
    weights = np.concatenate([booster.fold.held_out.weights for booster in boosters])
    losses = np.empty(0)
    # Where nothing else has told the classes apart, rules are the last hope, and get a longer try.
    shares = final.likelihood.shares
    fewest = MOST_RULES[1] if start > -0.98 * weights.sum() * (shares @ np.log(shares)) else 0
    while len(losses) <= fewest or _goes_on(losses, len(boosters)):
        each(lambda booster: booster.grow(PATIENCE), boosters)
        losses = sum(np.array(booster.totals) for booster in boosters)  # type: ignore[assignment]
    best = int(np.argmin(losses))
    before, after = (np.concatenate([booster.losses[step] for booster in boosters]) for step in (0, best))
    share = clearness(before, after, weights)
    tables, likelihood = [], final.likelihood
    # The final model takes every fold's rules, so more folds mean shorter steps, unless the loss still falls fast.
    rate = LEARNING_RATE * (1 if _falls_fast(losses) else min(1, 2 / len(boosters)))
    for step in range(best if share else 0):
        for booster in boosters:
            chosen = booster.rules[step]
            cells, shape = booster.splits.cells(chosen), (likelihood.n_classes, *[2] * len(chosen))
            scores = likelihood.by_class(final.add(cells, len(chosen), share * rate))
            counts = likelihood.counts(cells, 1 << len(chosen))
            axes = booster.splits.axes(chosen)
            tables.append(Table(axes, scores.reshape(shape), counts.reshape(shape), kind="rule"))
    return tables


def _falls_fast(losses: np.ndarray) -> bool:
    return bool(losses[-1] < (1 - FAST_FALL) * losses[-1 - PATIENCE])


def _goes_on(losses: np.ndarray, n_folds: int) -> bool:
    """Whether the latest rules helped, and there is room for more. A loss that still falls fast doubles the room."""
    return bool(
        np.argmin(losses) >= len(losses) - PATIENCE
        and len(losses) <= MOST_RULES[n_folds > 2] * (1 + _falls_fast(losses))
    )
