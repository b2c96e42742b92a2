"""How often the values of two columns occur together in each class."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallybayes.compiled import interpretable, kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import offsets_of
from tallybayes.tallies.cells import Cells, tidy_columns, unite_columns
from tallybayes.tallies.coding import Discrete
from tallybayes.tallies.statistic import (
    ROUNDING,
    Counter,
    Groups,
    Statistic,
    empty_counts,
    subtract_counts,
    take_classes,
)


def table_starts(pairs: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Where each pair's table starts, given the number of cells of each column."""
    return offsets_of(sizes[pairs[:, 0]] * sizes[pairs[:, 1]])


@dataclass(frozen=True, eq=False)
class Pairs(Statistic):
    """The cells of single columns, and a table of parent's cells x child's cells for each of some pairs."""

    singles: Cells
    pairs: np.ndarray
    """(parent, child) for each table."""
    counts: np.ndarray
    """Classes x the tables, flat and end to end."""

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of cells of each column, missing included."""
        return np.diff(self.singles.starts)

    @cached_property
    def starts(self) -> np.ndarray:
        return table_starts(self.pairs, self.sizes)

    def table(self, pair: int) -> np.ndarray:
        """Classes x parent's cells x child's cells."""
        return self.counts[:, self.starts[pair] : self.starts[pair + 1]].reshape(
            -1, *self.sizes[self.pairs[pair]]
        )

    def for_classes(self, places: np.ndarray) -> Pairs:
        return Pairs(self.singles.for_classes(places), self.pairs, take_classes(self.counts, places))

    def __add__(self, other: Pairs) -> Pairs:
        singles = self.singles + other.singles
        return Pairs(singles, self.pairs, self._counts_in(singles) + other._counts_in(singles))

    def __sub__(self, other: Pairs) -> Pairs:
        singles = self.singles - other.singles
        return Pairs(
            singles, self.pairs, subtract_counts(self._counts_in(singles), other._counts_in(singles))
        )

    def tidy(self) -> Pairs:
        singles = self.singles.tidy()
        if singles.levels == self.singles.levels:
            return self
        places = self._places(singles, tidy_columns(self.singles)[1], self.singles)
        return Pairs(singles, self.pairs, self.counts.take(places, axis=1))

    def is_whole(self, n_classes: int) -> bool:
        is_sound = self.singles.is_whole(n_classes) and (self.pairs >= 0).all()
        return bool(is_sound) and self.counts.shape == (n_classes, self.starts[-1])

    def _counts_in(self, wider: Cells) -> np.ndarray:
        """The counts, moved to the tables of levels that include these."""
        if wider.levels == self.singles.levels:
            return self.counts
        counts = empty_counts(len(self.counts), table_starts(self.pairs, np.diff(wider.starts))[-1])
        cells = unite_columns(wider.levels, self.singles.levels)[1]
        counts[:, self._places(self.singles, cells, wider)] = self.counts
        return counts

    def _places(self, inner: Cells, cells: list[np.ndarray], outer: Cells) -> np.ndarray:
        """The place among the outer tables of each cell of the inner ones, given that of each column's cells."""
        places = np.empty(table_starts(self.pairs, np.diff(inner.starts))[-1], np.int64)
        sizes = np.diff(outer.starts)
        _find_places(
            self.pairs, np.concatenate(cells), inner.starts, sizes, table_starts(self.pairs, sizes), places
        )
        return places


@kernel
def _find_places(
    pairs: np.ndarray,
    cells: np.ndarray,
    cell_starts: np.ndarray,
    sizes: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
) -> None:
    n = 0
    for pair in range(len(pairs)):
        parent, child = pairs[pair, 0], pairs[pair, 1]
        for a in range(cell_starts[parent], cell_starts[parent + 1]):
            for b in range(cell_starts[child], cell_starts[child + 1]):
                places[n] = starts[pair] + cells[a] * sizes[child] + cells[b]
                n += 1


@dataclass(frozen=True, eq=False)
class PairCounter(Counter):
    """Counts coded columns singly and in the given pairs."""

    coding: Discrete
    pairs: np.ndarray
    """int32: (parent, child) for each table, in order of parent."""

    def count(self, batch: Batch, groups: Groups) -> Pairs:
        coded = self.coding.code(batch)
        singles = Cells.of(coded, groups)
        sizes = np.diff(singles.starts)
        starts = table_starts(self.pairs, sizes)
        counts = empty_counts(groups.n, starts[-1])
        by_parent = np.append(np.flatnonzero(np.diff(self.pairs[:, 0], prepend=-1)), len(self.pairs))
        children = self.pairs[:, 1]
        tables = np.stack([children, sizes[children], starts[:-1]]).astype(np.uint64)
        for k in range(groups.n):
            rows = np.flatnonzero(groups.codes == k)
            cells = (coded.codes[rows] + 1).view(np.uint32)
            by_cell = singles.counts[k], singles.starts
            _count_pairs(cells, groups.weights[rows], *by_cell, self.pairs, by_parent, tables, counts[k])
        return Pairs(singles, self.pairs, counts)


@interpretable
@kernel
def _count_pairs(
    cells: np.ndarray,
    weights: np.ndarray,
    singles: np.ndarray,
    single_starts: np.ndarray,
    pairs: np.ndarray,
    by_parent: np.ndarray,
    tables: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Count one class. Rows with a parent's commonest value are passed over: they are what the others leave."""
    children, widths, starts = tables[0], tables[1], tables[2]
    for group in range(len(by_parent) - 1):
        first, stop = np.uint64(by_parent[group]), np.uint64(by_parent[group + 1])
        parent = pairs[first, 0]
        by_value = singles[single_starts[parent] : single_starts[parent + 1]]
        usual = 0
        for a in range(len(by_value)):
            usual = a if by_value[a] > by_value[usual] else usual
        for i in range(len(cells)):
            a, weight = cells[i, parent], weights[i]
            if a != usual:
                for pair in range(first, stop):
                    counts[starts[pair] + np.uint64(a) * widths[pair] + cells[i, children[pair]]] += weight
        for pair in range(first, stop):
            start, width = np.int64(starts[pair]), np.int64(widths[pair])
            for b in range(width):
                left = total = singles[single_starts[children[pair]] + b]
                for a in range(len(by_value)):
                    left -= counts[start + a * width + b]
                counts[start + usual * width + b] = left if left > ROUNDING * total else 0.0
