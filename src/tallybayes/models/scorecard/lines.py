"""Which line of a scorecard a row falls on, in each of its columns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Coded, Levels, offsets_of
from tallybayes.data.schema import Schema
from tallybayes.models.additive.design import codes_of
from tallybayes.scoring.coding import names_of
from tallybayes.scoring.description import Axis
from tallybayes.scoring.features import Features
from tallybayes.tallies.coding import Coding

LINES = "lines"
"""The name in the layout."""


@dataclass(frozen=True, eq=False)
class CardLines(Coding):
    """The columns of a card, coded by their lines: the bins, and then one for missing cells if training had any."""

    features: Features
    lines: tuple[np.ndarray, ...]
    """For each feature: the line of each cell and then of an unseen value, or -1 where it has none."""
    signs: np.ndarray
    """For each feature: 1 or -1 if the second class must grow likelier, or less likely, from bin to bin."""
    variances: np.ndarray
    """For all the lines, end to end: the prior variance of the log odds."""

    def __post_init__(self) -> None:
        sizes = [len(lines) - 1 for lines in self.lines]
        shapes = (len(sizes),), (self.starts[-1],)
        if sizes != self.features.sizes.tolist() or (self.signs.shape, self.variances.shape) != shapes:
            raise ValueError("The card's lines do not fit its columns.")

    @cached_property
    def sizes(self) -> list[int]:
        """How many lines each feature has."""
        return [int(lines.max()) + 1 for lines in self.lines]

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each feature's lines start among all."""
        return offsets_of(self.sizes)

    @cached_property
    def levels(self) -> tuple[Levels, ...]:
        return tuple(map(range, self.sizes))

    def n_bins(self, f: int) -> int:
        """A feature's lines, less the one for missing cells."""
        return self.sizes[f] - int(self.lines[f][0] >= 0)

    def axis(self, f: int) -> Axis:
        return Axis(f, self.lines[f][:-1], int(self.lines[f][-1]))

    def code(self, batch: Batch) -> Coded:
        codes = np.empty((batch.n_rows, len(self.lines)), np.int32)
        for f, cells in enumerate(codes_of(self.features, batch)):
            codes[:, f] = self.lines[f].take(cells)
        return Coded(codes, self.levels)

    def names(self, schema: Schema) -> list[str]:
        return names_of(schema, self.features)
