"""The numeric and category columns of some rows, one at a time and in the table's order."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tallybayes.data.blocks import Sparse
from tallybayes.data.schema import Column, Schema
from tallybayes.studies.sample import MOST_SPARSE_COLUMNS, StudySample
from tallybayes.training.binning import learn_bins
from tallybayes.training.executor import Threads


@dataclass(frozen=True, eq=False)
class Feature:
    """One column's cells."""

    name: str
    values: np.ndarray
    """Numbers with NaN for missing, or the codes of categories with -1."""
    levels: tuple[str, ...] | range | None = None
    """What the codes stand for. None for numbers."""

    @property
    def is_numeric(self) -> bool:
        return self.levels is None

    @cached_property
    def present(self) -> np.ndarray:
        return ~np.isnan(self.values) if self.is_numeric else self.values >= 0


class Columns:
    """What the studies of the data itself look at. Of sparse numbers, only the fullest columns."""

    def __init__(self, sample: StudySample, threads: Threads) -> None:
        self.sample, self.threads, batch, schema = sample, threads, sample.batch, sample.schema
        names, numbers = schema.features("numeric"), batch.numeric
        if isinstance(numbers, Sparse):
            used, filled = np.unique(numbers.columns[numbers.entries], return_counts=True)
            fullest = np.sort(used[np.argsort(-filled, kind="stable")[:MOST_SPARSE_COLUMNS]])
            names, numbers = [names[j] for j in fullest], numbers.to_scipy()[:, fullest].toarray()
        self._numbers = np.empty((batch.n_rows, 0)) if numbers is None else np.asfortranarray(numbers, float)
        self.numeric = [Feature(name, values) for name, values in zip(names, self._numbers.T, strict=True)]
        self._categories = []
        if batch.category is not None:
            cells = schema.features("category"), batch.category.codes.T, batch.category.levels
            self._categories = [Feature(*parts) for parts in zip(*cells, strict=True)]
        place = {name: at for at, name in enumerate(source_columns(schema))}
        self.features = sorted([*self.numeric, *self._categories], key=lambda feature: place[feature.name])

    def binned(self, rule: int | str) -> list[Feature]:
        """The `features`, with the numbers cut by a rule of `learn_bins`."""
        if not self.numeric:
            return self.features
        schema = Schema((Column("x", "numeric", run=range(len(self.numeric))),))
        numbers = replace(self.sample.batch, schema=schema, numeric=self._numbers)
        coded = learn_bins(rule, numbers, self.threads).code(numbers)
        cut = {
            feature: Feature(feature.name, codes, levels)
            for feature, codes, levels in zip(self.numeric, coded.codes.T, coded.levels, strict=True)
        }
        return [cut.get(feature, feature) for feature in self.features]

    def table(self, feature: Feature) -> np.ndarray:
        """The counts of a category or of binned numbers: classes x values, with missing first."""
        assert feature.levels is not None
        n_classes, width = len(self.sample.classes), len(feature.levels) + 1
        cells = self.sample.actual.astype(np.int64) * width + feature.values + 1
        return np.bincount(cells, minlength=n_classes * width).reshape(n_classes, width)


def source_columns(schema: Schema) -> dict[str, str]:
    """For each numeric, category and text feature in the table's order, its column. A date has three."""
    return {
        feature: column.name if column.kind == "date" else feature
        for column in schema.columns
        for block in ("numeric", "category", "text")
        for feature in column.features(block)
    }
