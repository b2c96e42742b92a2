"""Finding TAN's tree in a sample: the spanning tree with the most conditional mutual information."""

from itertools import pairwise

import numpy as np

from tallybayes.compiled import interpretable, kernel
from tallybayes.data.batch import Batch
from tallybayes.models.dependent import pairs_with
from tallybayes.tallies.coding import Discrete
from tallybayes.tallies.pairs import PairCounter, table_starts
from tallybayes.tallies.statistic import Groups
from tallybayes.tallies.tally import group_rows
from tallybayes.training.executor import Threads

TREE_VALUES = 1000
"""A column with more values than this stays out of TAN's tree."""
TREE_COUNTS, TREE_CELLS = 4e9, 4e8
"""The most additions, and the most cells, that are spent on looking for TAN's tree."""
CHUNK_CELLS = 1 << 20


def tree_columns(ranked: np.ndarray, sizes: np.ndarray, groups: Groups) -> np.ndarray:
    """The most informative columns, as many as can all be compared with each other."""
    ranked = ranked[sizes[ranked] <= TREE_VALUES]
    n_pairs = np.arange(len(ranked)) * np.arange(1, len(ranked) + 1) / 2
    n_cells = groups.n * np.cumsum(sizes[ranked] * (np.cumsum(sizes[ranked]) - sizes[ranked]))
    return np.sort(ranked[(n_pairs * len(groups.codes) <= TREE_COUNTS) & (n_cells <= TREE_CELLS)])


def link_strengths(coding: Discrete, sample: Batch, threads: Threads) -> np.ndarray:
    """Columns x columns: the mutual information of each two, given the class."""
    n_columns, groups = len(coding.columns), group_rows(sample)[1]
    links = np.zeros((n_columns, n_columns))
    if n_columns < 2:
        return links
    pairs = pairs_with(np.arange(n_columns), n_columns).astype(np.int32)
    sizes = np.array([len(values) + 1 for values in coding.code(sample).levels])
    chunks = table_starts(pairs, sizes)[:-1] * groups.n // CHUNK_CELLS

    def measure(ends: tuple[int, int]) -> np.ndarray:
        tally = PairCounter(coding, pairs[slice(*ends)]).count(sample, groups)
        return conditional_information(tally.counts, tally.pairs, tally.sizes, tally.starts)

    bounds = [0, *(np.flatnonzero(np.diff(chunks)) + 1), len(pairs)]
    links[*pairs.T] = np.concatenate(threads.each(measure, pairwise(bounds))) / groups.totals.sum()
    return (links + links.T).round(12)


@interpretable
@kernel
def conditional_information(
    counts: np.ndarray, pairs: np.ndarray, sizes: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """For each pair, the sum of n(c, a, b) log(n(c, a, b) n(c) / n(c, a) n(c, b)) over rows that have both."""
    information = np.zeros(len(pairs))
    of_a, of_b = np.empty(TREE_VALUES + 1), np.empty(TREE_VALUES + 1)
    for pair in range(len(pairs)):
        height, width = sizes[pairs[pair, 0]], sizes[pairs[pair, 1]]
        if max(height, width) > len(of_a):  # Levels may have no rows.
            of_a, of_b = np.empty(max(height, width)), np.empty(max(height, width))
        for k in range(len(counts)):
            table, total = counts[k, starts[pair] : starts[pair + 1]], 0.0
            of_a[:height].fill(0.0)
            of_b[:width].fill(0.0)
            for a in range(1, height):
                for b in range(1, width):
                    n = table[a * width + b]
                    of_a[a], of_b[b], total = of_a[a] + n, of_b[b] + n, total + n
            for a in range(1, height):
                for b in range(1, width):
                    n = table[a * width + b]
                    if n > 0:
                        information[pair] += n * np.log(n * total / (of_a[a] * of_b[b]))
    return information


def spanning_tree(links: np.ndarray) -> np.ndarray:
    """The (parent, child) pairs of the tree with the strongest links, after Chow and Liu.

    It grows from the later column of the strongest link, by always taking the strongest link outward.
    """
    n = len(links)
    if n < 2:
        return np.empty((0, 2), np.int64)
    newest = max(divmod(int(np.argmax(links - np.eye(n))), n))
    strongest, nearest, is_outside = np.full(n, -np.inf), np.zeros(n, np.int64), np.ones(n, bool)
    branches = []
    for _ in range(n - 1):
        is_outside[newest] = False
        is_nearer = is_outside & (links[newest] > strongest)
        strongest[is_nearer], nearest[is_nearer] = links[newest, is_nearer], newest
        newest = int(np.argmax(np.where(is_outside, strongest, -np.inf)))
        branches.append((nearest[newest], newest))
    return np.array(sorted(branches))
