"""The rows that the default model is fitted to, as the cells that they have in each feature."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import offsets_of
from tallybayes.models.additive.bases import normal_scores
from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.terms import Term
from tallybayes.scoring.coding import Coder
from tallybayes.scoring.description import Axis
from tallybayes.scoring.features import Features


def codes_of(features: Features, batch: Batch) -> np.ndarray:
    """Features x rows: each row's cell. An unknown value gets one more cell, after the feature's last."""
    codes = np.subtract(Coder(features).cells(batch).T, features.starts[:-1, None], dtype=np.int32, order="C")
    for f in np.flatnonzero(codes.min(axis=1, initial=0) < 0).tolist():
        codes[f, codes[f] < 0] = features.sizes[f]
    return codes.view(np.uint32)


@dataclass(frozen=True, eq=False)
class Design:
    """Coded rows with their classes and weights."""

    features: Features
    codes: np.ndarray
    """As `codes_of` gives them."""
    likelihood: Likelihood

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each feature's cells start among all, with those for unknown values."""
        return offsets_of(self.features.sizes + 1)

    @cached_property
    def cells(self) -> np.ndarray:
        """Rows x features: places among all the cells."""
        return np.add(self.codes.T, self.starts[:-1].astype(np.uint32), order="C")

    @cached_property
    def counts(self) -> np.ndarray:
        """Classes x all the cells: the weight of the rows."""
        return self.likelihood.counts(self.cells, self.starts[-1])

    def counts_of(self, f: int) -> np.ndarray:
        """Classes x one feature's cells."""
        return self.counts[:, self.starts[f] : self.starts[f + 1]]

    def rank_scores(self, f: int) -> np.ndarray:
        """The normal score of each of a number's cells, and 0 for missing and unknown."""
        return np.concatenate([[0], normal_scores(self.counts_of(f)[:, 1:-1].sum(axis=0)), [0]])

    def table_cells(self, axes: Sequence[Axis], shape: Sequence[int]) -> np.ndarray:
        """Each row's cell in a flattened table. On an axis of groups, an unknown value joins the last."""
        cells = np.zeros(self.codes.shape[1], np.uint32)
        for axis, size in zip(axes, shape[len(shape) - len(axes) :], strict=True):
            codes = self.codes[axis.feature]
            if axis.groups is not None:
                codes = (np.append(axis.groups, -1) % size).astype(np.uint32).take(codes)
            cells *= np.uint32(size)
            cells += codes
        return cells

    def term_cells(self, terms: Sequence[Term]) -> np.ndarray:
        """Rows x terms: places among all the terms' cells."""
        starts = offsets_of([term.shape[0] * term.shape[1] for term in terms])
        cells = np.empty((len(terms), self.codes.shape[1]), np.uint32)
        for t, term in enumerate(terms):
            np.add(self.table_cells(term.axes, term.shape), np.uint32(starts[t]), out=cells[t])
        return np.ascontiguousarray(cells.T)
