"""What each cut-off on the probability of one of two classes finds, and what it costs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.studies.result import Result

BANDS = 10
DRAWN_POINTS = 400


@dataclass(frozen=True)
class Ranked:
    """The rows at or above each distinct probability, from the highest down. The first entry flags no row."""

    cutoffs: np.ndarray
    flagged: np.ndarray
    found: np.ndarray
    """The flagged rows that are of the class."""

    @classmethod
    def of(cls, is_class: np.ndarray, proba: np.ndarray) -> Ranked:
        cutoffs, flagged = np.unique(proba, return_counts=True)
        of_class = np.sort(proba[is_class])
        found = len(of_class) - np.searchsorted(of_class, cutoffs[::-1])
        return cls(
            np.append(np.inf, cutoffs[::-1]), np.append(0, np.cumsum(flagged[::-1])), np.append(0, found)
        )

    @property
    def recall(self) -> np.ndarray:
        return self.found / max(self.found[-1], 1)

    @property
    def false_positive_rate(self) -> np.ndarray:
        return (self.flagged - self.found) / max(self.flagged[-1] - self.found[-1], 1)

    @property
    def precision(self) -> np.ndarray:
        return self.found / self.flagged.clip(1)

    @property
    def roc_auc(self) -> float:
        return float(np.trapezoid(self.recall, self.false_positive_rate))

    @property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic: the widest gap between the two classes' distributions."""
        return float(np.abs(self.recall - self.false_positive_rate).max())

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall) @ self.precision[1:])

    def cost(self, costs: np.ndarray) -> np.ndarray:
        """The mean cost of a row at each cut-off, given actual x predicted costs with the class second."""
        (passed, alarm), (missed, hit) = costs
        unflagged = passed * (self.flagged[-1] - self.found[-1]) + missed * self.found[-1]
        change = (alarm - passed) * (self.flagged - self.found) + (hit - missed) * self.found
        return (unflagged + change) / self.flagged[-1]

    def place(self, cutoff: float) -> int:
        """The entry that flags the same rows as any cut-off."""
        return int(np.count_nonzero(self.cutoffs >= cutoff)) - 1

    def shortest(self, place: int) -> float:
        """The cut-off of the fewest decimals that flags the same rows as an entry."""
        highest = min(float(self.cutoffs[place]), 1.0)
        below = self.cutoffs[place + 1] if place + 1 < len(self.cutoffs) else -1.0
        for decimals in range(1, 18):
            rounded = float(Decimal(repr(highest)).quantize(Decimal(10) ** -decimals, ROUND_FLOOR))
            if rounded > below:
                return rounded
        return highest


@dataclass(frozen=True)
class Cutoff:
    """What follows from predicting the class wherever its probability is at least `cutoff`."""

    cutoff: float
    rows: int
    """The rows that are flagged."""
    share: float
    """Of all rows."""
    precision: float
    recall: float
    """The gain: the share of the class that is found."""
    lift: float
    """The precision over the class's share of all rows."""
    cost: float
    """A row's, on average."""


@dataclass(frozen=True)
class Cutoffs(Result):
    """Gains, lift and cost for the class `positive`. Without costs, each mistake costs 1."""

    positive: Label
    share: float
    """The class's share of the rows."""
    n_rows: int
    is_sample: bool
    """Whether those are a random sample of the tested rows, which were too many to keep."""
    ks: float
    average_precision: float
    gains: list[Cutoff]
    """The top tenth of the rows, the top two tenths, and so on. Rows of equal probability stay together."""
    best: Cutoff
    """The cheapest on these rows, which flatters it a little."""
    used: Cutoff
    """The threshold that was given, or else the cut-off that is cheapest if the probabilities are right."""
    has_costs: bool
    curve: dict[str, np.ndarray]
    """The `cutoff`, `share`, `recall`, `false_positive_rate` and `cost` of some hundreds of points."""


def study_cutoffs(
    ranked: Ranked, positive: Label, costs: np.ndarray | None, threshold: float | None, is_sample: bool
) -> Cutoffs:
    """`costs` is actual x predicted, with the positive class second."""
    matrix = 1 - np.eye(2) if costs is None else costs
    cost, n_rows = ranked.cost(matrix), int(ranked.flagged[-1])
    share, precision, recall = float(ranked.found[-1] / n_rows), ranked.precision, ranked.recall

    def entry(place: int, cutoff: float | None = None) -> Cutoff:
        rows = int(ranked.flagged[place])
        hit_rate = float(precision[place]) if rows else math.nan
        cutoff = ranked.shortest(place) if cutoff is None else cutoff
        return Cutoff(
            cutoff, rows, rows / n_rows, hit_rate, float(recall[place]), hit_rate / share, float(cost[place])
        )

    if threshold is None:
        alarm, miss = matrix[0, 1] - matrix[0, 0], matrix[1, 0] - matrix[1, 1]
        threshold = float(np.clip(alarm / (alarm + miss), 0, 1)) if alarm + miss > 0 else 0.5
    used = ranked.place(threshold)
    first = int(ranked.cutoffs[1] >= 1)  # No cut-off spares a row of probability 1.
    cheapest = first + np.flatnonzero(cost[first:] <= cost[first:].min() + 1e-12 * np.abs(matrix).max())
    best = int(cheapest[np.abs(cheapest - used).argmin()])
    bands = np.unique(np.searchsorted(ranked.flagged, np.arange(1, BANDS + 1) * n_rows / BANDS))
    even = np.linspace(0, 1, DRAWN_POINTS // 2)
    by_cutoff = len(cost) - 1 - np.searchsorted(ranked.cutoffs[::-1], even)
    drawn = np.unique([*np.searchsorted(ranked.flagged, even * n_rows), *by_cutoff, best, used])
    curve = {
        "cutoff": ranked.cutoffs[drawn].clip(0, 1),
        "share": ranked.flagged[drawn] / n_rows,
        "recall": recall[drawn],
        "false_positive_rate": ranked.false_positive_rate[drawn],
        "cost": cost[drawn],
    }
    return Cutoffs(
        positive,
        share,
        n_rows,
        is_sample,
        ranked.ks,
        ranked.average_precision,
        list(map(entry, bands.tolist())),
        entry(best, threshold if best == used else None),
        entry(used, threshold),
        costs is not None,
        curve,
    )
