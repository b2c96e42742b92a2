"""Column sums for each class: of counts, or of the presences in binary columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tallybayes.compiled import inlined, kernel
from tallybayes.data.batch import LARGEST_NUMBER, Batch
from tallybayes.data.blocks import Matrix, Sparse
from tallybayes.tallies.prefetch import prefetch
from tallybayes.tallies.statistic import Counter, Counts, Groups, empty_counts, moved

AS_THEY_ARE = float("nan")
"""In the place of a threshold: take the numbers themselves, and not whether they pass it."""


@dataclass(frozen=True, eq=False)
class Sums(Counts):
    """The sum of each column. Where binary cells were missing, a second half counts those."""

    width: int

    @property
    def sums(self) -> np.ndarray:
        return self.counts[:, : self.width]

    @property
    def missing(self) -> np.ndarray | float:
        return self.counts[:, self.width :] if self.counts.shape[1] > self.width else 0.0

    def aligned(self, other: Sums) -> tuple[Sums, np.ndarray]:
        if self.counts.shape == other.counts.shape:
            return self, other.counts
        counts, others = (
            moved(sums.counts, slice(sums.counts.shape[1]), 2 * self.width) for sums in (self, other)
        )
        return Sums(counts, self.width), others

    def is_whole(self, n_classes: int) -> bool:
        return self.counts.shape in ((n_classes, self.width), (n_classes, 2 * self.width))


@dataclass(frozen=True)
class SumCounter(Counter):
    """Sums the count columns or the binary columns. Given a `threshold`, a cell above it counts as 1."""

    block: Literal["count", "binary"]
    threshold: float | None = None

    @property
    def cut(self) -> float:
        """The threshold as the kernels take it."""
        return AS_THEY_ARE if self.threshold is None else float(self.threshold)

    def rows(self, batch: Batch) -> Sparse:
        """The block's cells that can count for something."""
        return nonzero_cells(getattr(batch, self.block), self.cut)

    def count(self, batch: Batch, groups: Groups) -> Sums:
        rows = self.rows(batch)
        sums, ordinary = sum_rows(rows, groups, self.cut)
        if not ordinary:
            batch.check(self.block)
            if self.block == "binary":
                sums = np.hstack([sums, sum_rows(missing_cells(rows), groups)[0]])
        return Sums(sums, rows.width)


def sum_rows(rows: Sparse, groups: Groups, cut: float = AS_THEY_ARE) -> tuple[np.ndarray, bool]:
    """Each class's column sums, and whether no cell was missing, negative or infinite."""
    sums = empty_counts(groups.n, rows.width)
    # So that a class's sums stay in the cache.
    order = np.argsort(groups.codes.astype(np.int16), kind="stable")
    return sums, _sum_rows(
        rows.offsets, rows.columns, rows.values, cut, order, groups.codes, groups.weights, sums
    )


@inlined
def amount(value: float, cut: float) -> float:
    """What a cell counts for. A missing one counts for nothing."""
    if np.isnan(cut):
        return 0.0 if np.isnan(value) else value
    return 1.0 if value > cut else 0.0


@inlined
def is_ordinary(value: float, cut: float) -> bool:
    """Whether a cell needs no second look."""
    return (abs(value) <= LARGEST_NUMBER) & ((value >= 0) | (not np.isnan(cut)))


@kernel
def _sum_rows(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    cut: float,
    order: np.ndarray,
    groups: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> bool:
    ordinary, width = True, np.uint64(sums.shape[1])
    for place, i in enumerate(order):
        ahead = order[min(place + 4, len(order) - 1)]  # The rows of a class lie far apart.
        prefetch(columns, offsets[ahead], offsets[ahead + 1])
        prefetch(values, offsets[ahead], offsets[ahead + 1])
        k, weight = groups[i], weights[i]
        if k >= 0:
            for entry in range(np.uint64(offsets[i]), np.uint64(offsets[i + 1])):
                j, value = np.uint64(columns[entry]), np.float64(values[entry])
                if j >= width:
                    raise ValueError("The sparse matrix has a column index outside its shape.")
                ordinary &= is_ordinary(value, cut)
                sums[k, j] += weight * amount(value, cut)
    return ordinary


def missing_cells(rows: Sparse) -> Sparse:
    """1 where a cell is missing."""
    return rows.with_values(np.isnan(rows.values[rows.entries]) * 1.0)


def nonzero_cells(matrix: Matrix, cut: float = AS_THEY_ARE) -> Sparse:
    """The matrix in sparse form, without the cells that plainly count for nothing."""
    return matrix if isinstance(matrix, Sparse) else Sparse(*_compress(matrix, cut), matrix.shape[1])


@kernel
def _compress(x: np.ndarray, cut: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    offsets = np.zeros(len(x) + 1, np.int32)
    columns, values = np.empty(x.size + 1, np.int32), np.empty(x.size + 1)
    n = np.uint64(0)
    for i in range(len(x)):
        for j in range(x.shape[1]):
            value = np.float64(x[i, j])
            columns[n], values[n] = j, value
            n += np.uint64((amount(value, cut) != 0) | (not is_ordinary(value, cut)))
        offsets[i + 1] = n
    return offsets, columns[:n], values[:n]
