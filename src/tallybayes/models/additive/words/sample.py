"""Training rows, and how much each counts when the coefficients of words are fitted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Label
from tallybayes.models.additive.words.copies import fingerprints, near_copies
from tallybayes.models.additive.words.counts import Documents, TermCounter, run_starts

STACKED_SCORES, FEWEST_STACKED = 50_000, 500
"""Coefficients are fitted on about this many rows x classes, and on at least this many rows."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows that a tally has counted."""

    documents: Documents
    classes: np.ndarray
    n_classes: int
    weights: np.ndarray
    """As they were tallied."""
    prints: np.ndarray
    groups: np.ndarray
    """A number that near copies share."""

    @classmethod
    def of(cls, counter: TermCounter, batch: Batch, classes: Sequence[Label]) -> Sample:
        assert batch.labels is not None
        documents = counter.documents(batch)
        codes, prints = batch.labels.codes_in(classes), fingerprints(documents)
        weights = batch.row_weights
        return cls(documents, codes, len(classes), weights, prints, near_copies(documents, prints))

    @cached_property
    def observations(self) -> np.ndarray:
        """The weights, scaled so that a group of near copies has 1 on average."""
        shares = 1 / np.bincount(self.groups)[self.groups]
        return self.weights * shares * (shares.sum() / (self.weights @ shares))

    def log_prior(self) -> np.ndarray:
        """Up to a constant."""
        return np.log(np.bincount(self.classes, self.observations, self.n_classes).clip(1e-100))

    def stratified(self) -> tuple[np.ndarray, np.ndarray]:
        """A bounded number of rows of each class, chosen by content, and weights by which they stand for all."""
        classes, weights = self.classes, self.observations
        order = np.lexsort((weights, self.prints, classes))
        starts, limit = run_starts(classes[order]), max(STACKED_SCORES // self.n_classes, FEWEST_STACKED)
        ranks = np.arange(len(order)) - np.repeat(starts[:-1], np.diff(starts))
        chosen = order if len(order) <= limit else order[ranks < max(limit // self.n_classes, 1)]
        totals, kept = (np.bincount(classes[rows], weights[rows]) for rows in (order, chosen))
        return chosen, weights[chosen] * totals[classes[chosen]] / kept[classes[chosen]]
