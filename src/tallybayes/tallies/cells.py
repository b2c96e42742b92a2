"""How often each value of each column occurs in each class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallybayes.compiled import interpretable, kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Coded, Levels, offsets_of, unite
from tallybayes.tallies.coding import Coding
from tallybayes.tallies.statistic import Counter, Counts, Groups, empty_counts, moved


def cell_starts(levels: Sequence[Levels]) -> np.ndarray:
    """Where each column's cells start. Its first cell is for missing, and code c is cell c + 1."""
    return offsets_of([len(values) + 1 for values in levels])


def unite_columns(
    known: Sequence[Levels], other: Sequence[Levels]
) -> tuple[tuple[Levels, ...], list[np.ndarray]]:
    """Levels that hold both, with `known` first, and for each column where the other's cells go."""
    united = [unite(a, b) for a, b in zip(known, other, strict=True)]
    return tuple(levels for levels, _ in united), [np.append(0, places + 1) for _, places in united]


def tidy_columns(cells: Cells) -> tuple[tuple[Levels, ...], list[np.ndarray]]:
    """Sorted levels without the values that have no rows, and for each column the cells that stay."""
    levels: list[Levels] = []
    kept = []
    for j, values in enumerate(cells.levels):
        order: Sequence[int] = range(len(values))
        if not isinstance(values, range):
            order = sorted(
                np.flatnonzero(cells.column(j)[:, 1:].any(axis=0)).tolist(), key=values.__getitem__
            )
            values = tuple(values[place] for place in order)
        levels.append(values)
        kept.append(np.append(0, np.array(order, np.int64) + 1))
    return tuple(levels), kept


@dataclass(frozen=True, eq=False)
class Cells(Counts):
    """Counts for each class and cell, with the columns' cells laid end to end."""

    levels: tuple[Levels, ...]

    @classmethod
    def of(cls, coded: Coded, groups: Groups) -> Cells:
        """Count coded columns."""
        starts = cell_starts(coded.levels)
        counts = empty_counts(groups.n, starts[-1])
        _count_cells(coded.codes, starts, groups.codes, groups.weights, counts)
        return cls(counts, coded.levels)

    @cached_property
    def starts(self) -> np.ndarray:
        return cell_starts(self.levels)

    def column(self, j: int) -> np.ndarray:
        """One column's counts: classes x cells, with missing first."""
        return self.counts[:, self.starts[j] : self.starts[j + 1]]

    def aligned(self, other: Cells) -> tuple[Cells, np.ndarray]:
        if self.levels == other.levels:
            return self, other.counts
        levels, places = unite_columns(self.levels, other.levels)
        starts = cell_starts(levels)
        cells_now = np.arange(self.starts[-1]) + np.repeat((starts - self.starts)[:-1], np.diff(self.starts))
        others = np.concatenate([start + cells for start, cells in zip(starts, places, strict=False)])
        return Cells(moved(self.counts, cells_now, starts[-1]), levels), moved(
            other.counts, others, starts[-1]
        )

    def tidy(self) -> Cells:
        if all(isinstance(values, range) for values in self.levels):
            return self
        levels, kept = tidy_columns(self)
        places = np.concatenate([start + cells for start, cells in zip(self.starts, kept, strict=False)])
        return Cells(self.counts.take(places, axis=1), levels)

    def is_whole(self, n_classes: int) -> bool:
        return self.counts.shape == (n_classes, self.starts[-1])


@interpretable
@kernel
def _count_cells(
    codes: np.ndarray, starts: np.ndarray, groups: np.ndarray, weights: np.ndarray, counts: np.ndarray
) -> None:
    for i in range(len(codes)):
        k, weight = groups[i], weights[i]
        if k >= 0:
            for j in range(codes.shape[1]):
                counts[k, np.uint64(starts[j] + codes[i, j] + 1)] += weight


@dataclass(frozen=True, eq=False)
class CellCounter(Counter):
    """Counts the values of coded columns."""

    coding: Coding

    def count(self, batch: Batch, groups: Groups) -> Cells:
        return Cells.of(self.coding.code(batch), groups)
