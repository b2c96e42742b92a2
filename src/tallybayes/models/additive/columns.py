"""Which columns the default model reads as numbers, their bins, and which of them get a smooth effect."""

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Block
from tallybayes.models.additive.design import Design
from tallybayes.models.additive.words import SPARSE_NUMBERS, is_wide_and_sparse
from tallybayes.scoring.coding import read_numbers
from tallybayes.scoring.features import CATEGORY, Feature
from tallybayes.tallies.coding import halfway
from tallybayes.tallies.hashing import mix
from tallybayes.tallies.sums import nonzero_cells

MOST_BINS, FEWEST_BINS, MOST_BIN_SCORES = 254, 4, 10_000_000
"""A number has about 4 sqrt(rows) bins, as far as bins x columns x classes stays within `MOST_BIN_SCORES`."""
FULLEST_COUNTS = 128
"""How many count columns, and how many binary ones, are also read as numbers."""
ALL_EFFECTS, MOST_EFFECTS = 128, 256
"""In a table of more columns than the first, only the strongest get a smooth effect."""
SCREENING_BINS = 6
FEW_ROWS = 20
"""In fewer rows, columns may be alike by chance."""


def number_features(batch: Batch) -> list[Feature]:
    """The numeric, count and binary columns in bins. Of many sparse ones, only the fullest are taken."""
    assert batch.labels is not None
    limits: dict[Block, int] = {
        "numeric": SPARSE_NUMBERS if is_wide_and_sparse(batch) else batch.schema.width("numeric"),
        "count": FULLEST_COUNTS,
        "binary": FULLEST_COUNTS,
    }
    chosen = {
        block: _fullest(batch, block, limit) for block, limit in limits.items() if batch.schema.width(block)
    }
    room = MOST_BIN_SCORES // max(sum(map(len, chosen.values())) * len(batch.labels.classes), 1)
    n_bins, features = max(FEWEST_BINS, min(n_bins_for(batch.n_rows), room)), []
    for block, columns in chosen.items():
        numbers, places = read_numbers(batch, block, columns)
        ordered = numbers.T.take(places, axis=0)
        ordered.sort(axis=1)
        features += [
            Feature(block, j, bin_edges(x, n_bins)) for j, x in zip(columns.tolist(), ordered, strict=True)
        ]
    return features


def n_bins_for(n_rows: int) -> int:
    """How many bins a number gets."""
    return min(MOST_BINS, max(16, int(4 * n_rows**0.5)))


def bin_edges(ordered: np.ndarray, n_bins: int) -> np.ndarray:
    """Edges for sorted values: three quarters at quantiles of the rows, and the rest at those of the distinct values.

    The latter keep a long tail from falling into one bin.
    """
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    cuts = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    if len(cuts) >= n_bins:
        by_rows = np.searchsorted(cuts, _quantiles(len(ordered), 3 * n_bins // 4))
        is_cut = np.zeros(len(cuts) + 1, bool)
        is_cut[by_rows] = is_cut[by_rows[1:][by_rows[1:] == by_rows[:-1]] - 1] = (
            True  # A common value is alone.
        )
        is_cut[_quantiles(len(cuts), n_bins - int(is_cut.sum()))] = True
        cuts = cuts[is_cut[:-1]]
    return halfway(ordered[cuts - 1].astype(np.float64), ordered[cuts].astype(np.float64))


def _quantiles(n: int, n_parts: int) -> np.ndarray:
    return np.arange(1, n_parts) * n // max(n_parts, 1)


def _fullest(batch: Batch, block: Block, limit: int) -> np.ndarray:
    if batch.schema.width(block) <= limit:
        return np.arange(batch.schema.width(block))
    cells = nonzero_cells(getattr(batch, block))
    filled = np.bincount(cells.columns[cells.entries], minlength=cells.width)
    return np.sort(np.argsort(-filled, kind="stable")[:limit])


def line_hashes(codes: np.ndarray) -> np.ndarray:
    """A number for each line of a matrix of codes, which is equal where the lines are."""
    factors = mix(np.arange(1, codes.shape[1] + 1, dtype=np.uint64))
    return np.einsum("ij,j->i", codes.astype(np.uint32, copy=False), factors)


def distinct_features(codes: np.ndarray) -> np.ndarray:
    """The features that vary. Of several that part the rows identically, the first stands for all."""
    is_kept = codes.min(axis=1) < codes.max(axis=1)
    if codes.shape[1] >= FEW_ROWS:
        is_first = np.zeros(len(codes), bool)
        is_first[np.unique(line_hashes(codes), return_index=True)[1]] = True
        is_kept &= is_first
    return np.flatnonzero(is_kept)


def strongest_features(design: Design, among: np.ndarray) -> np.ndarray:
    """All these features, or of very many those whose chi-squared is more than the best of as many noise columns."""
    if len(among) <= ALL_EFFECTS:
        return among
    sizes, starts, rows = np.diff(design.starts), design.starts[:-1], design.counts.sum(axis=0)
    below = (np.cumsum(rows) - rows / 2) / design.likelihood.n_observations
    groups = np.where(
        np.repeat(design.features.blocks == CATEGORY, sizes),
        np.arange(len(rows)),
        below * SCREENING_BINS // 1,
    )
    is_first = np.append(True, np.diff(groups) != 0)
    is_first[starts] = True
    counts = np.add.reduceat(design.counts, np.flatnonzero(is_first), axis=1)
    expected, firsts = design.likelihood.shares[:, None] * counts.sum(axis=0), np.cumsum(is_first)[starts] - 1
    chi_squared = np.add.reduceat(((counts - expected) ** 2 / expected.clip(1e-300)).sum(axis=0), firsts)
    freedom = (np.add.reduceat(counts.any(axis=0), firsts, dtype=np.int64) - 1).clip(1) * (len(counts) - 1)
    # Wilson and Hilferty's cube root makes it standard normal.
    z = ((np.cbrt(chi_squared / freedom) - 1) * np.sqrt(4.5 * freedom) + np.sqrt(2 / 9 / freedom))[among]
    best = np.argsort(-z, kind="stable")[:MOST_EFFECTS]
    return np.sort(among[best[z[best] > np.sqrt(2 * np.log(len(among)))]])
