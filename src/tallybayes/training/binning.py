"""Where to cut numeric columns: by class entropy, at quantiles, at given edges, or on a grid for densities."""

from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from tallybayes.compiled import exact_kernel, interpretable, step
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import dense
from tallybayes.errors import OptionError
from tallybayes.tallies.coding import Bins, Grid, halfway
from tallybayes.tallies.tally import group_rows
from tallybayes.training.executor import Threads

GRID_POINTS = 128
"""A density's grid has this many evenly spaced points, and up to as many more at quantiles."""
COLUMN_CELLS = 1 << 18
"""How many cells a thread sorts at a time."""


def learn_bins(rules: Any, sample: Batch, threads: Threads) -> Bins:
    """Bins for each numeric column. A rule is "mdl", a number of bins or a list of edges.

    `rules` is one rule for all, or a mapping from names to rules, where the columns left out get "mdl".
    """
    names = sample.schema.features("numeric")
    if isinstance(rules, Mapping) and (strays := [name for name in rules if name not in set(names)]):
        raise OptionError("bins names {name!r}, which is not a numeric column.", name=strays[0])
    if not names:
        return Bins.at([])
    groups = group_rows(sample)[1]
    counts = np.arange(sample.n_rows + 1.0)
    n_log_n = counts * np.log2(counts.clip(1))

    def edges(column: int, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        rule = rules.get(names[column], "mdl") if isinstance(rules, Mapping) else rules
        if isinstance(rule, str):
            cuts = np.flatnonzero(
                mdl_cuts(values, groups.codes[rows], groups.weights[rows], groups.n, n_log_n)
            )
        elif isinstance(rule, Integral):
            cuts = quantile_cuts(values, groups.weights[rows], int(rule))
        else:
            return np.asarray(rule, np.float64)
        return halfway(values[cuts - 1], values[cuts])

    return Bins.at(_for_sorted_columns(edges, sample, threads))


def learn_grid(sample: Batch, threads: Threads) -> Grid:
    """Points at which to keep each column's density: close everywhere, and closer where the rows are."""
    weights = group_rows(sample)[1].weights

    def points(column: int, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if not len(values):
            return np.zeros(1)
        distinct = values[np.append(0, np.flatnonzero(np.diff(values)) + 1)]
        if len(distinct) > GRID_POINTS:
            distinct = values[np.append([0, -1], quantile_cuts(values, weights[rows], GRID_POINTS))]
            distinct.sort()
        step = (values[-1] - values[0]) / (GRID_POINTS - 1)
        even = values[0] + step * np.arange(-GRID_POINTS // 8, GRID_POINTS + GRID_POINTS // 8)
        above = np.searchsorted(distinct, even).clip(0, len(distinct) - 1)
        gaps = np.minimum(np.abs(distinct[above] - even), np.abs(distinct[(above - 1).clip(0)] - even))
        return np.unique(np.concatenate([distinct, even[gaps > 0.51 * step]]))

    return Grid.at(_for_sorted_columns(points, sample, threads))


def _for_sorted_columns(
    function: Callable[[int, np.ndarray, np.ndarray], np.ndarray], sample: Batch, threads: Threads
) -> list[np.ndarray]:
    """`function(column, its values in order without the missing, their rows)` for each numeric column."""
    assert sample.numeric is not None
    sample.check("numeric")
    x, width = dense(sample.numeric), max(8, COLUMN_CELLS // sample.n_rows)

    def some(left: int) -> list[np.ndarray]:
        found = []
        for column, values in enumerate(np.array(x[:, left : left + width].T, np.float64, order="C"), left):
            rows = np.flatnonzero(values == values)
            rows = rows[np.argsort(values[rows])]
            found.append(function(column, values[rows], rows))
        return found

    return [column for found in threads.each(some, range(0, x.shape[1], width)) for column in found]


def quantile_cuts(values: np.ndarray, weights: np.ndarray, n_bins: int) -> np.ndarray:
    """The places that part sorted values into bins of the most nearly equal weight. Equal values stay together."""
    places = np.flatnonzero(np.diff(values)) + 1
    if len(places) < n_bins:
        return places
    below = np.cumsum(weights)
    wanted, below = below[-1] * np.arange(1, n_bins) / n_bins, below[places - 1]
    return places[np.unique(np.searchsorted((below[:-1] + below[1:]) / 2, wanted))]


@step
def _n_log_n(n: float, table: np.ndarray) -> float:
    if n < len(table) and n == int(n) and n >= 0:
        return table[int(n)]
    return n * np.log2(n) if n > 0 else 0.0


@interpretable
@exact_kernel
def mdl_cuts(
    values: np.ndarray, classes: np.ndarray, weights: np.ndarray, n_classes: int, table: np.ndarray
) -> np.ndarray:
    """Fayyad and Irani's cuts, marked among sorted values. `table` holds n log2 n for whole n.

    A range is cut where the classes' entropy falls most, if the gain pays for describing the cut.
    """
    is_cut = np.zeros(len(values) + 1, np.bool_)
    left, right = np.zeros(n_classes), np.zeros(n_classes)
    start, stop = len(values) * 0, len(values)  # A literal 0 would have each step compiled twice.
    while start < len(values):
        place = _best_cut(values, classes, weights, start, stop, left, right, table)
        if place > 0:
            is_cut[place], stop = True, place
        else:
            start, stop = stop, stop + 1
            while stop < len(values) and not is_cut[stop]:
                stop += 1
    return is_cut


@step
def _best_cut(
    values: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    start: int,
    stop: int,
    left: np.ndarray,
    right: np.ndarray,
    table: np.ndarray,
) -> int:
    """The place to cut a range, or 0. `left` and `right` are room for each side's class counts."""
    if values[start] == values[stop - 1]:
        return 0
    _split_counts(classes, weights, start, start, stop, left, right)
    n, k, entropy = _entropy(right, table)
    if k < 2 or n <= 1:
        return 0
    # n * entropy = n log n - the sum of count log count, and moving one row changes one count on each side.
    n_left, sums, lowest, best = 0.0, _n_log_n(n, table) - n * entropy, np.inf, start
    for i in range(start, stop - 1):
        c, weight = classes[i], weights[i]
        sums -= _n_log_n(left[c], table) + _n_log_n(right[c], table)
        left[c], right[c], n_left = left[c] + weight, right[c] - weight, n_left + weight
        sums += _n_log_n(left[c], table) + _n_log_n(right[c], table)
        if values[i] < values[i + 1]:
            after = (_n_log_n(n_left, table) + _n_log_n(n - n_left, table) - sums) / n
            if after < lowest - 1e-11:
                lowest, best = after, i + 1
    _split_counts(classes, weights, start, best, stop, left, right)
    (_, k_left, left_entropy), (_, k_right, right_entropy) = _entropy(left, table), _entropy(right, table)
    ways = k * np.log2(3.0) + np.log2(1 - 2 * 3.0**-k)  # log2(3^k - 2), which would overflow as written.
    cost = np.log2(max(n - 1, 1.0)) + ways - (k * entropy - k_left * left_entropy - k_right * right_entropy)
    return best if entropy - lowest > max(cost / n, 1e-11) else 0


@step
def _split_counts(
    classes: np.ndarray,
    weights: np.ndarray,
    start: int,
    cut: int,
    stop: int,
    left: np.ndarray,
    right: np.ndarray,
) -> None:
    left.fill(0.0)
    right.fill(0.0)
    for i in range(start, cut):
        left[classes[i]] += weights[i]
    for i in range(cut, stop):
        right[classes[i]] += weights[i]


@step
def _entropy(counts: np.ndarray, table: np.ndarray) -> tuple[float, float, float]:
    """The number of rows, the number of classes that have any, and their entropy in bits."""
    n, k, sums = 0.0, 0.0, 0.0
    for count in counts:
        n, k, sums = n + count, k + (count > 0), sums + _n_log_n(count, table)
    return n, k, (_n_log_n(n, table) - sums) / n
