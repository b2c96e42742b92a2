"""Counts of category values that are kept under hashes, so that no value can be read from them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Levels
from tallybayes.tallies.cells import Cells
from tallybayes.tallies.hashing import cell_hashes, row_hashes
from tallybayes.tallies.statistic import Counter, Groups, Statistic, moved, subtract_counts, take_classes

KEY_BITS, MARK_BITS = 48, 16


@dataclass(frozen=True, eq=False)
class HashedCells(Statistic):
    """How often each value of each category column occurs in each class, and whether its rows differ.

    Each row has a mark between -1 and 1, from its hash. The marks of a value's rows have no variance if the
    rows are all the same, whatever their weights. Unlike a count of distinct rows, that can be subtracted.
    """

    keys: np.ndarray
    """Rising int64: the hashes of a column with one of its values."""
    counts: np.ndarray
    """Classes x keys."""
    moments: np.ndarray
    """2 x keys: the weighted sums of the marks, and of their squares."""

    @classmethod
    def of(cls, cells: Cells, moments: np.ndarray | None = None) -> HashedCells:
        """Hash the values of counted cells. Without moments, the rows of each value are taken to be equal."""
        used = np.flatnonzero(cells.counts.any(axis=0))
        moments = np.zeros((2, cells.starts[-1])) if moments is None else moments
        keys, places = np.unique(_keys(cells.levels)[used], return_inverse=True)
        sums = np.zeros((len(cells.counts) + 2, len(keys)))
        np.add.at(sums.T, places, np.vstack([cells.counts, moments]).T[used])
        return cls(keys, sums[:-2], sums[-2:])

    def cells(self, levels: tuple[Levels, ...]) -> Cells:
        """The counts of these values. What a column's cells lack of a class's total is in its other values."""
        return Cells(self._looked_up(self.counts, levels), levels)

    def is_shared(self, levels: tuple[Levels, ...]) -> np.ndarray:
        """For each of the `cells` of these values, whether two rows that differ have it."""
        total = self.counts.sum(axis=0)
        mean, mean_square = self.moments / np.where(total > 0, total, np.inf)
        shared = (mean_square - mean**2 > 1e-11) | (np.count_nonzero(self.counts, axis=0) > 1)
        return self._looked_up(shared[None], levels)[0]

    def for_classes(self, places: np.ndarray) -> HashedCells:
        return replace(self, counts=take_classes(self.counts, places))

    def __add__(self, other: HashedCells) -> HashedCells:
        a, b = self._beside(other)
        return HashedCells(a.keys, a.counts + b.counts, a.moments + b.moments)

    def __sub__(self, other: HashedCells) -> HashedCells:
        a, b = self._beside(other)
        return HashedCells(a.keys, subtract_counts(a.counts, b.counts), a.moments - b.moments).tidy()

    def tidy(self) -> HashedCells:
        used = self.counts.any(axis=0)
        return HashedCells(self.keys[used], self.counts.compress(used, 1), self.moments.compress(used, 1))

    def is_whole(self, n_classes: int) -> bool:
        shapes = self.keys.shape, self.counts.shape, self.moments.shape
        n_keys = self.keys.size
        return shapes == ((n_keys,), (n_classes, n_keys), (2, n_keys)) and bool(
            (np.diff(self.keys) > 0).all()
        )

    def _looked_up(self, array: np.ndarray, levels: tuple[Levels, ...]) -> np.ndarray:
        keys = _keys(levels)
        places = np.searchsorted(self.keys, keys)
        is_found = np.append(self.keys, -1)[places] == keys
        found = np.zeros((len(array), len(keys)), array.dtype)
        found[:, is_found] = array[:, places[is_found]]
        return found

    def _beside(self, other: HashedCells) -> list[HashedCells]:
        """Both statistics over the keys of either."""
        keys = np.sort(np.concatenate([self.keys, other.keys]), kind="stable")
        keys = keys[np.diff(keys, prepend=-1) > 0]
        wider = []
        for part in (self, other):
            places = np.searchsorted(keys, part.keys)
            wider.append(
                HashedCells(
                    keys, moved(part.counts, places, len(keys)), moved(part.moments, places, len(keys))
                )
            )
        return wider


@dataclass(frozen=True)
class HashedCounter(Counter):
    """Counts the category columns under hashes."""

    def count(self, batch: Batch, groups: Groups) -> HashedCells:
        assert batch.category is not None
        bits = row_hashes(batch).view(np.int64) >> 16 & (1 << MARK_BITS) - 1
        marks, counted = bits / (1 << MARK_BITS - 1) - 1, np.minimum(groups.codes, 0)
        moments = [
            Cells.of(batch.category, Groups(counted, groups.weights * power, np.zeros(1))).counts[0]
            for power in (marks, marks**2)
        ]
        return HashedCells.of(Cells.of(batch.category, groups), np.array(moments))


def _keys(levels: tuple[Levels, ...]) -> np.ndarray:
    return (cell_hashes(levels) >> np.uint64(64 - KEY_BITS)).view(np.int64)
