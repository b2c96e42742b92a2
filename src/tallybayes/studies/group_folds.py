"""Folds that keep the rows of a group together, so that each is tested as a stranger."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.keys import scrambled
from tallybayes.data.source import Source
from tallybayes.errors import DataError
from tallybayes.training.executor import Threads
from tallybayes.training.folds import TRAIN_ONLY, UNUSED, ClassCounts, Folds

MOST_GROUPS = 1 << 18
"""Beyond this many, groups are pooled at random and held out a pool at a time, so that memory stays flat."""


@dataclass(frozen=True, eq=False)
class Groups:
    """The groups of some labelled rows. A row without a group is a group by itself."""

    column: str
    ids: np.ndarray
    """Sorted: each group's hash, less its last `shift` bits."""
    sizes: np.ndarray
    strata: np.ndarray
    """The rarest class among each group's rows, as its rank by size."""
    shift: int = 0
    n_missing: int = 0

    @classmethod
    def of(cls, source: Source, class_counts: ClassCounts, column: str, threads: Threads) -> Groups:
        """Read the keys of a source."""
        ranks = np.argsort(np.argsort(class_counts.counts, kind="stable"))

        def job(batch: Batch) -> Groups:
            actual = class_counts.actual(batch)
            rows = actual >= 0
            ids = _hashes(batch, class_counts, column)[rows]
            n_missing = np.isnan(batch.keys[column][rows]).sum()
            return _pooled(column, ids, np.ones(len(ids)), ranks[actual[rows]], 0, int(n_missing))

        groups = threads.total(source, job)
        if groups.n_missing == groups.sizes.sum():
            raise DataError("The column {name!r} is empty, so it makes no groups.", name=column)
        if len(groups.ids) < 2:
            raise DataError("Every row has the same {name!r}, so no group can be held out.", name=column)
        return groups

    def __add__(self, other: Groups) -> Groups:
        shift, both = max(self.shift, other.shift), (self, other)
        return _pooled(
            self.column,
            np.concatenate([each.ids >> np.uint64(shift - each.shift) for each in both]),
            np.concatenate([each.sizes for each in both]),
            np.concatenate([each.strata for each in both]),
            shift,
            self.n_missing + other.n_missing,
        )

    def folds(self, class_counts: ClassCounts, n_folds: int, seed: int) -> GroupFolds:
        """Deal the groups out by class and size, each round of them in a random order."""
        random, n = np.random.default_rng(seed), len(self.ids)
        order = np.lexsort((random.random(n), -self.sizes, self.strata))
        rounds = random.permuted(np.tile(np.arange(n_folds), (-(-n // n_folds), 1)), axis=1)
        assigned = np.empty(n, np.int64)
        assigned[order] = rounds.ravel()[:n]
        return GroupFolds(class_counts, n_folds, self, assigned, seed)

    def holdout(self, class_counts: ClassCounts, share: float, seed: int) -> GroupFolds:
        """Hold out random groups with about that share of each class's rows."""
        order = np.random.default_rng(seed).permutation(len(self.ids))
        middles = np.empty(len(order))
        for stratum in np.unique(self.strata):
            members = order[self.strata[order] == stratum]
            sizes = self.sizes[members]
            middles[members] = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
        assigned, by_middle = np.where(middles < share, 0, TRAIN_ONLY), order[np.argsort(middles[order])]
        assigned[by_middle[[0, -1]]] = 0, TRAIN_ONLY
        return GroupFolds(class_counts, 1, self, assigned, seed)


@dataclass(frozen=True, eq=False)
class GroupFolds(Folds):
    """Each group's rows share a fold."""

    groups: Groups
    assigned: np.ndarray
    """The fold of each group."""
    seed: int

    def places(self, batch: Batch) -> np.ndarray:
        """The place of each labelled row's group."""
        ids = _hashes(batch, self.class_counts, self.groups.column) >> np.uint64(self.groups.shift)
        return np.searchsorted(self.groups.ids, ids).clip(0, len(self.assigned) - 1)

    def of(self, batch: Batch) -> np.ndarray:
        return np.where(self.class_counts.actual(batch) < 0, UNUSED, self.assigned[self.places(batch)])


def _hashes(batch: Batch, class_counts: ClassCounts, column: str) -> np.ndarray:
    keys = batch.keys[column]
    hashes, missing = scrambled(keys), np.flatnonzero(np.isnan(keys))
    hashes[missing] = scrambled((class_counts.first_rows[batch.part] + missing).astype(np.float64), seed=1)
    return hashes


def _pooled(
    column: str, ids: np.ndarray, sizes: np.ndarray, strata: np.ndarray, shift: int, n_missing: int
) -> Groups:
    order = np.argsort(ids, kind="stable")
    ids = ids[order]
    while (differ := ids[1:] != ids[:-1]).sum() >= MOST_GROUPS:
        ids, shift = ids >> np.uint64(1), shift + 1
    starts = np.flatnonzero(np.append(len(ids) > 0, differ))
    sizes, strata = np.add.reduceat(sizes[order], starts), np.minimum.reduceat(strata[order], starts)
    return Groups(column, ids[starts], sizes, strata, shift, n_missing)
