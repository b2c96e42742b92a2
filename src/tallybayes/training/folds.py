"""Which rows are held out together. A row's fold follows from its batch, so a source of any size can be split."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from tallybayes.compiled import exact_kernel, interpretable, step
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import offsets_of
from tallybayes.data.schema import Label
from tallybayes.data.source import Source
from tallybayes.errors import DataError, OptionError
from tallybayes.tallies.statistic import remainder
from tallybayes.tallies.tally import NOTHING_TO_LEARN, sorted_classes
from tallybayes.training.executor import Threads

TRAIN_ONLY, UNUSED = -1, -2
"""In the place of a fold: the row is never tested, or it takes no part at all."""


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """How many rows of each class each batch of a source has."""

    classes: tuple[Label, ...]
    before: np.ndarray
    """Batches + 1 x classes: the rows of each class in the earlier batches."""
    first_rows: np.ndarray
    """The place of each batch's first row, and after the last, the number of rows."""

    @classmethod
    def of(cls, source: Source, threads: Threads) -> ClassCounts:
        """Read a source's labels."""
        parts = list(threads.map(source, _count_labels))
        classes = sorted_classes(label for _, counts in parts for label in counts)
        if not classes:
            raise DataError(NOTHING_TO_LEARN)
        counts = [[0] * len(classes), *([seen.get(label, 0) for label in classes] for _, seen in parts)]
        return cls(classes, np.cumsum(counts, axis=0), offsets_of([n_rows for n_rows, _ in parts]))

    @property
    def counts(self) -> np.ndarray:
        """The rows of each class."""
        return self.before[-1]

    @property
    def n_rows(self) -> int:
        """All rows, labelled or not."""
        return int(self.first_rows[-1])

    @property
    def n_labelled(self) -> int:
        return int(self.counts.sum())

    @property
    def n_unlabelled(self) -> int:
        return self.n_rows - self.n_labelled

    def actual(self, batch: Batch) -> np.ndarray:
        """The place of each row's class, or -1."""
        assert batch.labels is not None
        return batch.labels.codes_in(self.classes)


def _count_labels(batch: Batch) -> tuple[int, dict[Label, int]]:
    assert batch.labels is not None
    counts = np.bincount(batch.labels.codes + 1, minlength=len(batch.labels.classes) + 1)[1:].tolist()
    return batch.n_rows, {label: n for label, n in zip(batch.labels.classes, counts, strict=True) if n}


@dataclass(frozen=True, eq=False)
class Folds(ABC):
    """Each fold is tested on a model of the other rows."""

    class_counts: ClassCounts
    n_folds: int

    @abstractmethod
    def of(self, batch: Batch) -> np.ndarray:
        """Each row's fold, or `TRAIN_ONLY`, or `UNUSED`."""


@dataclass(frozen=True, eq=False)
class KFold(Folds):
    """Each class is shuffled and dealt out like cards, so that the folds are alike in size and in classes."""

    seed: int = 0

    def __post_init__(self) -> None:
        n_rows = self.class_counts.n_labelled
        if not isinstance(self.n_folds, Integral) or self.n_folds < 2:
            raise OptionError(
                "cv must be a number of folds of at least 2, or loo, not {n_folds!r}.", n_folds=self.n_folds
            )
        if self.n_folds > n_rows:
            raise OptionError(
                "{n_folds} folds need as many labelled rows, and there are {n_rows}.",
                n_folds=self.n_folds,
                n_rows=n_rows,
            )

    def of(self, batch: Batch) -> np.ndarray:
        actual, places = shuffled_places(self.class_counts, batch, self.seed)
        dealt = (places + offsets_of(self.class_counts.counts).take(actual)) % self.n_folds
        return np.where(actual < 0, UNUSED, dealt)


@dataclass(frozen=True, eq=False)
class Holdout(Folds):
    """One fold with the same share of each class. Every class keeps a row to train on."""

    tested: np.ndarray
    """The rows of each class that are held out."""
    seed: int = 0

    @classmethod
    def of_share(cls, class_counts: ClassCounts, share: float, seed: int = 0) -> Holdout:
        """Hold out that share of the rows, rounded up."""
        if not (isinstance(share, Real) and 0 < share < 1):
            raise OptionError(
                "holdout is the share of rows to test on, between 0 and 1, not {share!r}.", share=share
            )
        exact = class_counts.counts * share
        tested = np.floor(exact + 1e-9).astype(np.int64).clip(0, class_counts.counts - 1)
        spare = [
            k for k in np.argsort(tested - exact, kind="stable") if tested[k] < class_counts.counts[k] - 1
        ]
        tested[spare[: int(np.ceil(exact.sum() - 1e-9)) - tested.sum()]] += 1
        if not tested.any():
            raise DataError("No class has two rows, so none can be held out. Is the target the right column?")
        return cls(class_counts, 1, tested, seed)

    def of(self, batch: Batch) -> np.ndarray:
        actual, places = shuffled_places(self.class_counts, batch, self.seed)
        return np.where(actual < 0, UNUSED, np.where(places < self.tested.take(actual), 0, TRAIN_ONLY))


@dataclass(frozen=True, eq=False)
class LeaveOneOut(Folds):
    """Every row is a fold of its own, numbered by its place."""

    def __post_init__(self) -> None:
        if self.class_counts.counts.sum() < 2:
            raise DataError("Leave-one-out needs at least 2 labelled rows.")

    def of(self, batch: Batch) -> np.ndarray:
        places = np.arange(*self.class_counts.first_rows[batch.part : batch.part + 2])
        return np.where(self.class_counts.actual(batch) < 0, UNUSED, places)


@dataclass(frozen=True, eq=False)
class GivenFolds(Folds):
    """Folds that were chosen elsewhere."""

    folds: np.ndarray
    """One for each row of the source."""

    def of(self, batch: Batch) -> np.ndarray:
        given = self.folds[slice(*self.class_counts.first_rows[batch.part : batch.part + 2])]
        return np.where(self.class_counts.actual(batch) < 0, UNUSED, given)


class LeftOut(NamedTuple):
    """Training rows that are to be scored, each as if the model had not seen it."""

    batch: Batch
    actual: np.ndarray
    """The place of each row's class among the model's."""
    weights: np.ndarray

    def shares(self, n_classes: int) -> np.ndarray:
        """Rows x classes: what each row gave to each class."""
        return (self.actual[:, None] == np.arange(n_classes)) * self.weights[:, None]

    def totals_without(self, totals: np.ndarray) -> np.ndarray:
        """Rows x classes: the weight of each class without the row."""
        return remainder(totals, self.shares(len(totals))).clip(0)


def shuffled_places(class_counts: ClassCounts, batch: Batch, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's class, and its place in a seeded shuffle of that class's rows in the whole source."""
    if not isinstance(seed, Integral) or seed < 0:
        raise OptionError("seed must be a whole number of at least 0, not {seed!r}.", seed=seed)
    actual = class_counts.actual(batch)
    keys = np.random.SeedSequence(seed).generate_state(len(class_counts.classes), np.uint64)
    ranks = class_counts.before[batch.part].copy()
    places, halves = np.zeros(len(actual), np.int64), np.full(len(keys), 2, np.int64)
    _shuffle(actual, ranks, class_counts.counts, keys, halves, places)
    if (ranks != class_counts.before[batch.part + 1]).any():
        raise DataError("The data changed while it was being read. Try again.")
    return actual, places


@interpretable
@exact_kernel
def _shuffle(
    actual: np.ndarray,
    ranks: np.ndarray,
    counts: np.ndarray,
    keys: np.ndarray,
    halves: np.ndarray,
    places: np.ndarray,
) -> None:
    for k in range(len(counts)):
        while 1 << 2 * halves[k] < counts[k]:
            halves[k] += 1
    for i in range(len(actual)):
        k = actual[i]
        if k >= 0:
            place = _permuted(ranks[k], halves[k], keys[k])
            while (
                place >= counts[k] and ranks[k] < counts[k]
            ):  # Walk on until it is one of the class's places.
                place = _permuted(place, halves[k], keys[k])
            places[i] = place
            ranks[k] += 1


@step
def _permuted(number: int, half: int, key: np.uint64) -> int:
    """A Feistel network: a shuffle of the numbers of 2 * `half` bits that needs no table."""
    high, low = np.uint64(number >> half), np.uint64(number & ((1 << half) - 1))
    for _ in range(4):
        mixed = (low + key) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
        high, low = low, high ^ mixed >> np.uint64(64 - half)
        key = key * np.uint64(0x5851F42D4C957F2D) + np.uint64(1)
    return int(np.int64(high << np.uint64(half) | low))
