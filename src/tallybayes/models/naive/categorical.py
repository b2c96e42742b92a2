"""Categories, and numbers in bins: the smoothed share of each value within each class."""

from dataclasses import replace

import numpy as np

from tallybayes.scoring.description import Fractions, Tables
from tallybayes.scoring.features import CATEGORY, Features
from tallybayes.scoring.smoothing import log_laplace
from tallybayes.tallies.cells import Cells
from tallybayes.tallies.coding import Bins, Coding, Discrete


def features_of(coding: Coding, cells: Cells, kept: np.ndarray | None = None) -> tuple[Features, np.ndarray]:
    """The coded columns of a tally, or those that `kept` marks, and their counts.

    Missing cells are not known. A spelled-out category is known only if some row has it. Bins and numbered
    categories, whose levels are a `range`, all are.
    """
    bins = (
        coding.bins if isinstance(coding, Discrete) else coding if isinstance(coding, Bins) else Bins.at([])
    )
    columns = coding.columns if isinstance(coding, Discrete) else np.arange(len(cells.levels))
    width, sizes = len(bins.sizes), np.diff(cells.starts)
    is_number = columns < width
    known = np.repeat([isinstance(values, range) for values in cells.levels], sizes) | cells.counts.any(
        axis=0
    )
    known[cells.starts[:-1]] = False
    features = Features(
        np.where(is_number, 0, CATEGORY),
        np.where(is_number, columns, columns - width),
        sizes,
        bins.edges[np.repeat(np.isin(np.arange(width), columns), bins.sizes)] if width else bins.edges,
        cells.levels[np.count_nonzero(is_number) :],
        known,
    )
    if kept is None:
        return features, cells.counts
    features, chosen = features.take(kept)
    return features, cells.counts[:, chosen]


def value_totals(features: Features, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What smoothing needs of each feature: each class's rows that have a value, and how many values there are."""
    firsts = features.starts[:-1]
    return np.add.reduceat(counts * features.known, firsts, axis=1), np.add.reduceat(
        features.known, firsts, dtype=np.int64
    )


def value_shares(features: Features, counts: np.ndarray, alpha: float) -> Tables:
    """log P(value | class) by Laplace smoothing."""
    totals, n_values = (np.repeat(array, features.sizes, axis=-1) for array in value_totals(features, counts))
    if alpha == 0:  # A value without rows would be impossible in every class.
        features = replace(features, known=features.known & counts.any(axis=0))
    scores = np.where(features.known, log_laplace(counts, totals, alpha, n_values), 0.0)
    return Tables.of_effects(
        features, scores, counts=counts, fractions=Fractions(counts, totals, alpha, n_values)
    )
