"""What the default model keeps besides its tally."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallybayes.data.blocks import Levels
from tallybayes.data.schema import Label
from tallybayes.models.additive.terms import FIRST_VARIANCES
from tallybayes.models.additive.words import WordWeights
from tallybayes.scoring.description import Axis, JointGaussian, Table, Tables
from tallybayes.scoring.features import CATEGORY, Features
from tallybayes.tallies.statistic import class_places, take_classes


@dataclass(frozen=True, eq=False)
class Learned:
    """The terms of the score, and how firmly the rows so far hold them."""

    classes: tuple[Label, ...]
    """Those that have rows. The arrays have a row for each."""
    bias: np.ndarray
    """What is added to the log prior."""
    tables: Tables | None
    """The effects, then the pairs, then the rules."""
    curvature: np.ndarray
    """In the shape of the tables' scores: the mean of p (1 - p) over each cell's rows in the first fit."""
    variances: np.ndarray
    """Tables x the components of their priors. A table whose variances are 0 is left alone by updates."""
    naive_weight: float
    """The weight of each column's naive Bayes evidence within its effect."""
    gaussians: tuple[JointGaussian, ...]
    words: Mapping[str, WordWeights]
    multipliers: Mapping[str, float]
    """The weight of each of the `words`."""
    unit: float
    """What one observation adds to the tally: 1, unless the rows were weighted or copied."""
    sampled_rows: int
    """How many rows the bins, pairs and rules were learned from."""
    loss_curve: np.ndarray

    def __post_init__(self) -> None:
        n_classes, tables = len(self.classes), self.tables
        n_tables, n_cells = (0, 0) if tables is None else (len(tables), tables.starts[-1])
        if not (
            self.bias.shape == (n_classes,)
            and self.curvature.shape == (n_classes, n_cells)
            and self.variances.shape == (n_tables, FIRST_VARIANCES.shape[1])
            and (tables is None or (len(tables.scores) == n_classes and tables.counts is not None))
            and all(len(part.means) == n_classes for part in self.gaussians)
            and self.words.keys() == self.multipliers.keys()
            and self.unit > 0
            and np.isfinite(
                self.bias.sum() + sum(self.multipliers.values()) + (tables.scores.sum() if tables else 0)
            )
        ):
            raise ValueError("What the model learned does not fit together.")

    @property
    def values(self) -> tuple[Levels, ...]:
        """The values that the model names in each category column."""
        return () if self.tables is None else self.tables.features.values

    def for_classes(self, classes: Sequence[Label]) -> Learned:
        """The same for other classes. A new one scores 0 in every term."""
        if tuple(classes) == self.classes:
            return self
        places = class_places(classes, self.classes)
        return replace(
            self,
            classes=tuple(classes),
            bias=take_classes(self.bias, places),
            tables=self.tables and self.tables.for_classes(places),
            curvature=take_classes(self.curvature, places),
            gaussians=tuple(part.for_classes(places) for part in self.gaussians),
        )

    def with_values(self, values: tuple[Levels, ...]) -> Learned:
        """The same with other category values. A new one has no effect yet, and no part in pairs and rules."""
        if self.tables is None or values == self.values:
            return self
        old = self.tables.features
        features, moves = list(old), {}
        for f, named in zip(np.flatnonzero(old.blocks == CATEGORY).tolist(), values, strict=True):
            cell_of = {value: cell for cell, value in enumerate(features[f].values or (), 1)}
            moves[f] = np.array([0, *(cell_of.get(value, -1) for value in named)])
            features[f] = features[f]._replace(
                values=named, known=np.append(old.known[old.cells(f)], True)[moves[f]]
            )

        def moved(table: Table) -> Table:
            if table.axes[0].groups is None and table.axes[0].feature in moves:
                return table._replace(scores=np.append(table.scores, -1)[moves[table.axes[0].feature]][None])
            axes = (Axis(f, np.append(g, -1)[moves[f]] if f in moves else g, u) for f, g, u in table.axes)  # type: ignore[arg-type]
            return table._replace(axes=tuple(axes))

        # Tables whose scores are the cells' numbers show where each cell comes from.
        numbered = replace(
            self.tables, scores=np.arange(self.tables.starts[-1])[None], counts=None, errors=None
        )
        tables = Tables.of(Features.of(features), [moved(numbered[t]) for t in range(len(numbered))])
        sources = tables.scores[0].astype(np.int64)

        def taken(array: np.ndarray) -> np.ndarray:
            return np.where(sources < 0, 0, array[:, sources])

        curvature = np.where(sources < 0, self.curvature.max(axis=1, keepdims=True), taken(self.curvature))
        arrays: dict[str, Any] = {
            name: taken(array)
            for name in Tables.by_class
            if (array := getattr(self.tables, name)) is not None
        }
        return replace(self, tables=replace(tables, **arrays), curvature=curvature)


def with_known_missing(tables: Tables, unit: float) -> Tables:
    """The tables, in which a missing cell is skipped unless training rows had one in that column."""
    assert tables.counts is not None
    features, known = tables.features, np.ones(len(tables.features.known), bool)
    axes = tables.axes[tables.axis_starts[:-1]]
    whole = np.flatnonzero((tables.n_axes == 1) & (axes[:, 3] == 0))
    known[features.starts[axes[whole, 0]]] = tables.counts[:, tables.starts[whole]].sum(axis=0) > 1e-4 * unit
    return replace(tables, features=replace(features, known=known))
