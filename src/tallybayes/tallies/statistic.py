"""What every statistic can do, and the arithmetic that plain counts share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.limits import MAX_TALLY_CELLS
from tallybayes.data.schema import Label
from tallybayes.errors import DataError, ModelError

ROUNDING = 1e-11
"""A difference of weighted counts that is below this share of them is rounding, and so is zero."""


class Groups(NamedTuple):
    """The class that each row of a batch is counted in."""

    codes: np.ndarray
    """int32 below `n`, or -1 for a row that is not counted."""
    weights: np.ndarray
    totals: np.ndarray
    """The weight of each class."""

    @property
    def n(self) -> int:
        return len(self.totals)


class Statistic(ABC):
    """Sums for each class. Arrays have the classes on their first axis, and are never changed in place."""

    @abstractmethod
    def for_classes(self, places: np.ndarray) -> Self:
        """Class k of the result is this statistic's class places[k], or an empty one where that is -1."""

    @abstractmethod
    def __add__(self, other: Self) -> Self:
        """The statistic of both sets of rows, given the same classes."""

    @abstractmethod
    def __sub__(self, other: Self) -> Self:
        """The statistic without some of its rows. `ModelError` if it cannot have held them."""

    @abstractmethod
    def is_whole(self, n_classes: int) -> bool:
        """Whether the arrays fit each other, as they must before a kernel reads them from a file."""

    @property
    def n_counts(self) -> int:
        """How many numbers this statistic holds."""
        return sum(value.size for value in vars(self).values() if isinstance(value, np.ndarray))

    def tidy(self) -> Self:
        """The same in a standard order, and with no trace of values that have no rows."""
        return self


class Counter(ABC):
    """What to count, and how. It is fixed before counting starts, so tallies of any rows can be added."""

    @abstractmethod
    def count(self, batch: Batch, groups: Groups) -> Statistic:
        """The statistic of one batch."""


@dataclass(frozen=True, eq=False)
class Counts(Statistic):
    """A statistic that is one array of counts, which simply add."""

    counts: np.ndarray

    def aligned(self, other: Self) -> tuple[Self, np.ndarray]:
        """This statistic with room for the other's values, and the other's counts in those same places."""
        return self, other.counts

    def for_classes(self, places: np.ndarray) -> Self:
        return replace(self, counts=take_classes(self.counts, places))

    def __add__(self, other: Self) -> Self:
        wider, counts = self.aligned(other)
        return replace(wider, counts=wider.counts + counts)

    def __sub__(self, other: Self) -> Self:
        wider, counts = self.aligned(other)
        return replace(wider, counts=subtract_counts(wider.counts, counts))


def empty_counts(n_classes: int, n_cells: int) -> np.ndarray:
    """Zeros for each class and cell, or a refusal where they would not fit in memory."""
    if n_classes * n_cells > MAX_TALLY_CELLS:
        raise DataError(
            "{n_classes:,} classes times {n_cells:,} values or words pass the limit of {limit:,} counts. "
            "Leave out columns that name rows, or use shorter n-grams.",
            n_classes=n_classes,
            n_cells=n_cells,
            limit=MAX_TALLY_CELLS,
        )
    return np.zeros((n_classes, n_cells))


def moved(counts: np.ndarray, places: np.ndarray | slice, n_cells: int) -> np.ndarray:
    """The counts at new places among `n_cells`."""
    wider = empty_counts(len(counts), n_cells)
    wider[:, places] = counts
    return wider


def class_places(classes: Sequence[Label], among: Sequence[Label]) -> np.ndarray:
    """The place of each of some classes among others, or -1 where it is not one of them."""
    known = {label: place for place, label in enumerate(among)}
    return np.array([known.get(label, -1) for label in classes], np.int64)


def take_classes(array: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The rows at `places`, with zeros where a place is -1."""
    taken = empty_counts(len(places), int(np.prod(array.shape[1:]))).reshape(len(places), *array.shape[1:])
    taken[places >= 0] = array[places[places >= 0]]
    return taken


def remainder(counts: np.ndarray, part: np.ndarray) -> np.ndarray:
    """`counts` less `part`, and exactly zero where only rounding would be left."""
    rest = counts - part
    return np.where(np.abs(rest) <= ROUNDING * counts, 0.0, rest)


def subtract_counts(counts: np.ndarray, part: np.ndarray) -> np.ndarray:
    """The remainder, which may not go below zero."""
    rest = remainder(counts, part)
    if (rest < 0).any():
        raise never_learned()
    return rest


def never_learned() -> ModelError:
    """The refusal to subtract what was never added."""
    return ModelError(
        "These rows hold a class, value or word more often than the model learned it, so they cannot be "
        "forgotten. The model is unchanged. Check that they are rows it was trained on."
    )
