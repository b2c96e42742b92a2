"""The evidence of single columns."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tallybayes.models.default.tallies.numbers import Numbers
from tallybayes.tallies.cells import Cells
from tallybayes.tallies.coding import Coding

PRIOR_ROWS = 4.0
"""How many rows' worth of the prior are added to each cell."""
BLURS = (0.0, 1 / 60, 1 / 10)
"""A number gives one term for each of these bandwidths, which are shares of its bins."""


FEW_VALUES = 8
"""A whole number in a column with so few bins is spelled as a category is."""


def class_shares(totals: np.ndarray) -> np.ndarray:
    """Classes x 1: each class's share of the rows. One without rows gets a trace, which nothing is divided by."""
    return (totals / totals.sum()).clip(1e-100)[:, None]


def cell_evidence(counts: np.ndarray, expected: np.ndarray, m: float) -> np.ndarray:
    """log(P(class | cell) / expected), where P(class | cell) = (count + m * expected) / (rows + m)."""
    return np.log((counts / expected + m) / (counts.sum(axis=0) + m))


def blurred(cells: Cells, blur: float) -> np.ndarray:
    """The counts, with each bin given a share of its neighbours' by a bell curve. Missing has no neighbours."""
    if not blur:
        return cells.counts
    counts, sizes = cells.counts.copy(), np.diff(cells.starts) - 1
    for size in np.unique(sizes).tolist():
        bins = cells.starts[:-1][sizes == size, None] + 1 + np.arange(size)
        counts[:, bins.ravel()] = (counts[:, bins].reshape(-1, size) @ _bell(size, blur)).reshape(
            len(counts), -1
        )
    return counts


@lru_cache(maxsize=128)
def _bell(n_bins: int, blur: float) -> np.ndarray:
    distances = np.arange(n_bins) / (blur * n_bins)
    heights = np.where(distances < 6, np.exp(-(distances.clip(0, 6) ** 2) / 2), 0.0)
    return heights[np.abs(np.arange(n_bins)[:, None] - np.arange(n_bins))]


def blurs_of(coding: Coding) -> Sequence[float]:
    """The bandwidths of a block's terms. Categories have no neighbours."""
    return BLURS if isinstance(coding, Numbers) else BLURS[:1]
