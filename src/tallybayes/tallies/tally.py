"""A tally: everything that has been counted, for each class."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.limits import MAX_CLASSES
from tallybayes.data.schema import Label
from tallybayes.errors import DataError
from tallybayes.messages import Message
from tallybayes.tallies.statistic import (
    Counter,
    Groups,
    Statistic,
    class_places,
    subtract_counts,
    take_classes,
)

Layout = Mapping[str, Counter]
"""What a model counts, by name."""

NOTHING_TO_LEARN = Message("There is nothing to learn from: no row has a label and a weight above zero.")

S = TypeVar("S", bound=Statistic)


@dataclass(frozen=True, eq=False)
class Tally:
    """The statistics of some rows. Tallies of one layout add and subtract, matching classes by value."""

    classes: tuple[Label, ...]
    """Sorted."""
    totals: np.ndarray
    """The rows of each class, or the sum of their weights."""
    parts: Mapping[str, Statistic]
    unlabelled: int = 0
    """Rows that were passed over because they have no label."""

    @classmethod
    def of(cls, layout: Layout, batch: Batch) -> Tally:
        """Count a batch."""
        assert batch.labels is not None
        classes, groups = group_rows(batch)
        parts = {name: counter.count(batch, groups) for name, counter in layout.items()}
        return cls(classes, groups.totals, parts, int(np.count_nonzero(batch.labels.codes < 0)))

    def part(self, name: str, kind: type[S]) -> S:
        """The statistic of that name."""
        part = self.parts[name]
        assert isinstance(part, kind)
        return part

    @property
    def n_counts(self) -> int:
        """How many numbers this tally holds, as a measure of what it costs to keep or to add to."""
        return sum(part.n_counts for part in self.parts.values())

    def for_classes(self, classes: tuple[Label, ...]) -> Tally:
        """This tally over other classes. Those it has not seen are empty."""
        if classes == self.classes:
            return self
        places = class_places(classes, self.classes)
        parts = {name: part.for_classes(places) for name, part in self.parts.items()}
        return replace(self, classes=classes, totals=take_classes(self.totals, places), parts=parts)

    def __add__(self, other: Tally) -> Tally:
        a, b = self._beside(other)
        parts = {name: part + b.parts[name] for name, part in a.parts.items()}
        return Tally(a.classes, a.totals + b.totals, parts, a.unlabelled + b.unlabelled)

    def __sub__(self, other: Tally) -> Tally:
        a, b = self._beside(other)
        totals = subtract_counts(a.totals, b.totals)
        parts = {name: part - b.parts[name] for name, part in a.parts.items()}
        return Tally(a.classes, totals, parts, max(a.unlabelled - b.unlabelled, 0))

    def seen_classes(self) -> list[Label]:
        """The classes that have rows."""
        return [label for label, total in zip(self.classes, self.totals, strict=True) if total > 0]

    def tidy(self) -> Tally:
        """The same with its values in order, and with no trace of those that have no rows."""
        return replace(self, parts={name: part.tidy() for name, part in self.parts.items()})

    def _beside(self, other: Tally) -> tuple[Tally, Tally]:
        classes = sorted_classes([*self.classes, *other.classes])
        return self.for_classes(classes), other.for_classes(classes)


def sorted_classes(labels: Iterable[Label]) -> tuple[Label, ...]:
    """The distinct labels in order."""
    distinct = set(labels)
    if len(distinct) > MAX_CLASSES:
        raise DataError(
            "The target has over {limit:,} classes. Is it a measurement or an identifier?", limit=MAX_CLASSES
        )
    try:
        return tuple(sorted(distinct))
    except TypeError:
        raise DataError("The labels mix strings and numbers. Make them all of one type.") from None


def group_rows(batch: Batch) -> tuple[tuple[Label, ...], Groups]:
    """The sorted classes that have weight in a batch, and each row's place among them."""
    labels, weights = batch.labels, batch.weights
    assert labels is not None
    totals = np.bincount(labels.codes + 1, weights, len(labels.classes) + 1)[1:].astype(np.float64)
    seen = {label: total for label, total in zip(labels.classes, totals.tolist(), strict=True) if total > 0}
    classes = sorted_classes(seen)
    codes = (
        np.require(labels.codes, requirements=["C", "W"])
        if classes == labels.classes
        else labels.codes_in(classes)
    )
    if weights is None:
        weights = np.ones(batch.n_rows)
    else:
        codes = np.where(weights > 0, codes, np.int32(-1))
        weights = np.require(weights, requirements=["C", "W"])
    return classes, Groups(codes, weights, np.array([seen[label] for label in classes], np.float64))
