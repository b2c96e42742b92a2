"""What the default model learns besides its tally."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.tallies.statistic import take_classes
from tallybayes.tallies.vocabulary import Vocabulary

COMBINATIONS = "combinations"
"""Their name in the layout."""


def places_in(known: Sequence[Label], classes: Sequence[Label]) -> np.ndarray:
    """The place of each class among the known ones, or -1."""
    places = {label: place for place, label in enumerate(known)}
    return np.array([places.get(label, -1) for label in classes], np.int64)


@dataclass(frozen=True, eq=False)
class Corrections:
    """For each class and cell or word: how far the other terms fell short of it in the first fit."""

    classes: tuple[Label, ...]
    values: np.ndarray
    """Classes x cells or words."""
    words: Vocabulary | None = None

    def __post_init__(self) -> None:
        n_classes, width = self.values.shape
        has_its_words = self.words is None or (self.words.words.is_whole() and len(self.words) == width)
        if n_classes != len(self.classes) or not has_its_words or not np.isfinite(self.values).all():
            raise ValueError("The corrections do not match their classes or words.")

    def table(self, classes: Sequence[Label], words: Vocabulary | None = None) -> np.ndarray:
        """The values for these classes and words. A new one has zeros."""
        values = take_classes(self.values, places_in(self.classes, classes))
        if self.words is None or words is None or words is self.words:
            return values
        return np.pad(values, [(0, 0), (0, 1)]).take(self.words.find(words), axis=1)


@dataclass(frozen=True, eq=False)
class Optimum:
    """Where the optimiser stopped, so that an update can go on from there. Predictions do not read it."""

    shared: Mapping[str, np.ndarray]
    """For each block of single columns, the terms that have one weight in common, on top of their own."""
    free: Mapping[str, np.ndarray]
    """For each part of the tally, the terms that have a weight of their own."""
    values: np.ndarray
    """The biases, if any, then the common weight, then those of `free` in order."""
    curvature: np.ndarray
    """The second derivatives of the loss in the values: how firmly the rows so far hold them."""


@dataclass(frozen=True, eq=False)
class Learned:
    """The weights of the terms, and the numbers that go with them."""

    weights: Mapping[str, np.ndarray]
    """For each part of the tally that gives terms: one weight for each, none negative."""
    bias: Mapping[Label, float]
    """What is added to the log prior of each class. One that is not named has no bias."""
    corrections: Mapping[str, Corrections]
    """For the combinations, and for each bag of words."""
    portions: Mapping[str, float]
    """For each bag of words: what one observation adds to the count of each of its words, on average."""
    unit: float
    """What one observation adds to any other count: 1, unless the rows were weighted or copied."""
    sampled_rows: int
    """How many rows the bins and combinations were learned from."""
    loss_curve: np.ndarray
    """The leave-one-out log loss at the prior, and after each step of the first fit."""
    optimum: Optimum

    def __post_init__(self) -> None:
        units, optimum = np.array([self.unit, *self.portions.values()]), self.optimum
        numbers = [units, np.array(list(self.bias.values())), optimum.curvature, *self.weights.values()]
        if units.min() <= 0 or not all(np.isfinite(own).all() for own in numbers):
            raise ValueError("The weights are not numbers.")
        n_values = len(self.bias) + 1 + sum(map(len, optimum.free.values()))
        in_range = all(
            np.isin(terms, np.arange(len(self.weights[name]))).all()
            for name, terms in (*optimum.shared.items(), *optimum.free.items())
        )
        if (
            not in_range
            or optimum.values.shape * 2 != optimum.curvature.shape
            or len(optimum.values) != n_values
        ):
            raise ValueError("The optimum does not match the weights.")
