"""Accuracy against the share of rows that is answered, when the least sure are left to a person."""

from dataclasses import dataclass

import numpy as np

from tallybayes.studies.performance.cutoffs import Ranked
from tallybayes.studies.result import Result

LEVELS = (0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
DRAWN_POINTS = 200


@dataclass(frozen=True)
class Answered:
    """The rows whose predicted class has a probability of at least `sure`."""

    sure: float
    rows: int
    share: float
    accuracy: float | None
    """None if no row is that sure."""


@dataclass(frozen=True)
class Coverage(Result):
    levels: list[Answered]
    """From 0, which answers every row."""
    asked: Answered | None
    """The level that the user gave."""
    curve: dict[str, np.ndarray]
    """The `share` answered and the `accuracy` on it, the surest rows first."""


def study_coverage(confidence: np.ndarray, is_right: np.ndarray, sure: float | None = None) -> Coverage:
    """Given the probability of each row's predicted class, and whether that was its class."""
    ranked, n_rows = Ranked.of(is_right, confidence), len(is_right)

    def answered(level: float) -> Answered:
        place = ranked.place(level)
        rows = int(ranked.flagged[place])
        return Answered(level, rows, rows / n_rows, float(ranked.found[place] / rows) if rows else None)

    drawn = np.unique(np.searchsorted(ranked.flagged, np.linspace(0, n_rows, DRAWN_POINTS + 1)[1:]))
    return Coverage(
        [answered(level) for level in sorted({0, *LEVELS, sure or 0})],
        None if sure is None else answered(sure),
        {"share": ranked.flagged[drawn] / n_rows, "accuracy": ranked.precision[drawn]},
    )
