"""Numeric columns: the mean and variance of each class's normal curve."""

from typing import NamedTuple

import numpy as np

from tallybayes.compiled import inlined, interpretable, kernel
from tallybayes.scoring.description import Gaussians
from tallybayes.tallies.moments import Moments

FLOOR = 0.01
"""A class with no spread gets this share of the column's variance."""


class VarianceRule(NamedTuple):
    """The options of `class_variance`. `smoothing` and `floor` are shares of the column's variance."""

    ddof: float
    shrink: float
    smoothing: float
    floor: float


@inlined
def sample_variance(n: float, squares: float, ddof: float) -> float:
    """Squared deviations over n - ddof. Weights that add up to less than two rows get no correction."""
    return squares / (n - ddof if n >= 2 else n) if n > 0 else 0.0


@inlined
def class_variance(n: float, squares: float, column: float, rule: VarianceRule) -> float:
    """A class's variance, pulled toward the `column` variance as if by `shrink` more rows."""
    ddof, shrink, smoothing, floor = rule
    if n == 0:
        return column
    variance = (n * sample_variance(n, squares, ddof) + shrink * column) / (n + shrink) + smoothing * column
    return max(variance, floor * column) if squares == 0 else variance


def gaussians(moments: Moments, rule: VarianceRule, kept: np.ndarray | None = None) -> Gaussians:
    """The curves of all columns, or of those that `kept` marks. A class without values takes the column's."""
    columns = np.arange(moments.count.shape[1]) if kept is None else np.flatnonzero(kept)
    by_class, pooled = moments_of(moments, columns)
    means = np.where(by_class[..., 0] > 0, by_class[..., 1], pooled[:, 1])
    return Gaussians(columns, means, _variances(by_class, pooled, rule), by_class[..., 0])


def moments_of(moments: Moments, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(count, mean, squares) along the last axis: for classes x columns, and for the columns over all classes."""
    chosen = Moments(moments.numbers.take(columns, axis=2))
    by_class, pooled = (np.stack([m.count, m.mean, m.squares], axis=2) for m in (chosen, chosen.pooled()))
    return by_class, pooled[0]


@interpretable
@kernel
def _variances(moments: np.ndarray, pooled: np.ndarray, rule: VarianceRule) -> np.ndarray:
    variances = np.zeros(moments.shape[:2])
    for t in range(len(pooled)):
        column = sample_variance(pooled[t, 0], pooled[t, 2], rule.ddof)
        for k in range(len(moments) if column > 1e-300 else 0):
            variance = class_variance(moments[k, t, 0], moments[k, t, 2], column, rule)
            variances[k, t] = max(variance, 1e-304)
    return variances
