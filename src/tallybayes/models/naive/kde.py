"""Numeric columns by kernel density: a small normal curve on every training value, on a grid."""

from dataclasses import replace

import numpy as np

from tallybayes.compiled import kernel, step
from tallybayes.models.naive.categorical import features_of
from tallybayes.scoring.description import Tables
from tallybayes.scoring.gaussians import log_normal, normal_curve
from tallybayes.scoring.smoothing import log
from tallybayes.tallies.cells import Cells
from tallybayes.tallies.coding import Grid


def densities(grid: Grid, cells: Cells, alpha: float, floor: float, kept: np.ndarray | None = None) -> Tables:
    """The log density of each class at each grid point. A value counts as the point nearest to it."""
    features, counts = features_of(grid, cells, kept)
    table, known, near = np.ones(counts.shape), np.zeros(counts.shape[1], bool), np.zeros(counts.shape[1])
    for f, column in enumerate(features.columns.tolist()):
        bins = slice(features.starts[f] + 1, features.starts[f + 1])
        near[bins] = points = grid.points_of(column)
        if len(points) > 1 and counts[:, bins].any():
            table[:, bins] = _densities(points, counts[:, bins].copy(), float(alpha), floor)
            known[bins] = True
    return Tables.of_effects(replace(features, known=known, points=near), log(table), counts=counts)


@kernel
def _densities(points: np.ndarray, counts: np.ndarray, alpha: float, floor: float) -> np.ndarray:
    """(the sum of the rows' curves + alpha / range) / (n + alpha): `alpha` more rows lie evenly over the range."""
    densities, span, last = np.zeros(counts.shape), points[-1] - points[0], len(points) - 1
    bandwidths = _bandwidths(points, counts, floor)
    for k in range(len(counts)):
        n, bandwidth = _spread(points, counts[k])[0], bandwidths[k]
        for g in range(len(points)):
            if counts[k, g] > 0:
                # A curve is no narrower than the rounding that put its value on the grid.
                width = max(bandwidth, (points[min(g + 1, last)] - points[max(g - 1, 0)]) / 4)
                height, steepness = normal_curve(width * width)
                for at in range(len(points)):
                    if abs(points[at] - points[g]) < (8 if alpha > 0 else 38) * width:
                        densities[k, at] += counts[k, g] * np.exp(
                            log_normal(points[at], points[g], height, steepness)
                        )
        for at in range(len(points)):
            densities[k, at] = (densities[k, at] + alpha / span) / (n + alpha) if n > 0 else 1 / span
    return densities


@kernel
def _bandwidths(points: np.ndarray, counts: np.ndarray, floor: float) -> np.ndarray:
    """One for each class, unless some class has its middle half on one value, as with a column of mostly zeros.

    The height of such a spike would tell more of the bandwidth than of the rows, so then all share their mean.
    """
    bandwidths, everyone = np.zeros(len(counts)), np.zeros(len(points))
    for k in range(len(counts)):
        for g in range(len(points)):
            everyone[g] += counts[k, g]
    total, column = _spread(points, everyone)
    mean, has_spike = 0.0, False
    for k in range(len(counts)):
        n, deviation = _spread(points, counts[k])
        quartiles = _quantile(points, counts[k], 0.75 * n) - _quantile(points, counts[k], 0.25 * n)
        bandwidths[k] = silverman(n, deviation, quartiles) if deviation > 0 else np.sqrt(floor) * column
        mean, has_spike = mean + bandwidths[k] * n / total, has_spike or (n > 0 and quartiles == 0)
    if has_spike:
        bandwidths.fill(mean)
    return bandwidths


@step
def silverman(n: float, deviation: float, quartiles: float) -> float:
    """Silverman's bandwidth: 0.9 min(deviation, interquartile range / 1.34) n^(-1/5)."""
    return 0.9 * (min(deviation, quartiles / 1.34) if quartiles > 0 else deviation) * max(n, 1.0) ** -0.2


@step
def _spread(points: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """The number of rows and their standard deviation."""
    origin = _quantile(points, counts, 0.0)
    n, first, second = 0.0, 0.0, 0.0
    for g in range(len(points)):
        gap = points[g] - origin
        n, first, second = n + counts[g], first + counts[g] * gap, second + counts[g] * gap * gap
    return n, np.sqrt(max(second - first * first / n, 0.0) / n) if n > 0 else 0.0


@step
def _quantile(points: np.ndarray, counts: np.ndarray, rank: float) -> float:
    """The first point that has more than `rank` rows at or below it."""
    below = 0.0
    for g in range(len(points)):
        below += counts[g]
        if below > rank:
            return points[g]
    return points[-1]
