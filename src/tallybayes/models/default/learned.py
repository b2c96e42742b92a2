"""What the default model learns besides its tally."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tallybayes.data.schema import Label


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
    """The weights of the terms."""

    weights: Mapping[str, np.ndarray]
    """For each part of the tally that gives terms: one weight for each, none negative."""
    bias: Mapping[Label, float]
    """What is added to the log prior of each class. One that is not named has no bias."""
    corrections: Mapping[Label, np.ndarray]
    """For each class: a number for each cell of the combinations."""
    row_weight: float
    """How much one observation adds to a count: 1, unless the rows were weighted or copied."""
    row_portions: Mapping[str, float]
    """For each bag of words: how much one observation adds to a word's count, on average."""
    loss_curve: np.ndarray
    """The leave-one-out log loss at the prior, and after each step of the first fit."""
    optimum: Optimum

    def __post_init__(self) -> None:
        units = [self.row_weight, *self.row_portions.values()]
        if min(units) <= 0 or not all(np.isfinite(own).all() for own in (units, *self.weights.values())):
            raise ValueError("The weights are not numbers.")

    def corrections_of(self, classes: Sequence[Label]) -> np.ndarray:
        """Classes x cells."""
        nothing = np.zeros_like(next(iter(self.corrections.values())))
        return np.stack([self.corrections.get(label, nothing) for label in classes])

    def biases(self, classes: Sequence[Label]) -> np.ndarray:
        """The bias of each of these classes."""
        return np.array([self.bias.get(label, 0.0) for label in classes])
