"""The evidence of single columns."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Schema
from tallybayes.models.lookup import Lookup
from tallybayes.scoring.terms import Step
from tallybayes.tallies.cells import Cells
from tallybayes.tallies.coding import Coding
from tallybayes.tallies.default.numbers import Numbers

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


def plain_values(numbers: Numbers, batch: Batch, column: int, rows: np.ndarray) -> np.ndarray:
    """The rows' numbers where they say more than their bins, as `Pclass = 3` does. Infinity for the others."""
    values = numbers.read(batch)[0][rows, column].astype(np.float64)
    is_plain = (values % 1 == 0) & (np.abs(values) < 1000) & (numbers.bins.sizes[column] < FEW_VALUES)
    return np.where(is_plain, values, np.inf)


class Columns(Lookup):
    """One term for each column: its evidence at each bandwidth, times that weight. Missing is a value."""

    def __init__(
        self,
        schema: Schema,
        coding: Coding,
        cells: Cells,
        totals: np.ndarray,
        weights: np.ndarray,
        unit: float,
    ) -> None:
        """`weights` is bandwidths x columns, flat. One row adds `unit` to a count."""
        self.kind = "bins" if isinstance(coding, Numbers) else "category"
        table, sizes = np.zeros(cells.counts.shape), np.diff(cells.starts)
        for blur, own in zip(blurs_of(coding), weights.reshape(-1, len(sizes)), strict=True):
            if own.any():
                evidence = cell_evidence(blurred(cells, blur), class_shares(totals), PRIOR_ROWS * unit)
                table += np.repeat(own, sizes) * evidence
        table[totals == 0] = 0
        super().__init__(
            schema, coding, cells, table, (cells.counts.sum(axis=0) + np.abs(table).sum(axis=0)) > 0
        )

    def labels(self, batch: Batch, term: int, rows: np.ndarray) -> Sequence[str]:
        labels = list(super().labels(batch, term, rows))
        if isinstance(self.coding, Numbers):
            values = plain_values(self.coding, batch, term, rows)
            for place in np.flatnonzero(values < np.inf).tolist():
                labels[place] = f"{self.names[term]} = {values[place]:g}"
        return labels

    def steps(self, row: Batch) -> list[list[Step]]:
        first, steps = np.zeros(1, np.int64), super().steps(row)
        return [[replace(step, label=self.labels(row, term, first)[0])] for term, (step,) in enumerate(steps)]
