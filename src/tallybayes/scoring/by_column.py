"""A score divided among the input columns, each shown with the row's value."""

from collections.abc import Sequence

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Block
from tallybayes.scoring.coding import input_columns, numbers_in
from tallybayes.scoring.description import Description
from tallybayes.scoring.features import BLOCKS
from tallybayes.scoring.linear import LinearTerm
from tallybayes.scoring.phrases import Condition, Phrase, number_phrases, phrase, stating
from tallybayes.scoring.tables import EFFECT, TableTerms
from tallybayes.scoring.terms import MISSING, ColumnTerms, Step, Terms, objects

RANKED_EDGES = 3
"""A number with fewer edges is not said to be low or high: it reads like a category."""


def by_column(description: Description, terms: Sequence[Terms]) -> list[Terms]:
    """The same score with one term for each input column. A sum over words or a block of columns stays one term."""
    others = [one for one in terms if not isinstance(one, ColumnTerms)]
    columns = ByColumn(description, [one for one in terms if isinstance(one, ColumnTerms)], others)
    return [columns, *others] if columns.names else others


class ByColumn(Terms):
    """One term for each input column that is neither ignored nor wholly in a linear term."""

    def __init__(
        self, description: Description, terms: Sequence[ColumnTerms], others: Sequence[Terms]
    ) -> None:
        schema, self.terms, self.n_classes = description.schema, terms, len(description.classes)
        self.effects: dict[tuple[Block, int], tuple[TableTerms, int]] = {}
        for one in terms:
            if isinstance(one, TableTerms):
                tables = np.flatnonzero(one.tables.kinds == EFFECT)
                features, f = one.tables.features, one.last_features[tables]
                for t, b, j in zip(
                    tables.tolist(), features.blocks[f].tolist(), features.columns[f].tolist(), strict=True
                ):
                    self.effects.setdefault((BLOCKS[b], j), (one, t))
        summed = {one.block for one in others if isinstance(one, LinearTerm)}
        coded = {
            (BLOCKS[b], j)
            for part in description.parts
            if (read := getattr(part, "features", None)) is not None
            for b, j in zip(read.blocks.tolist(), read.columns.tolist(), strict=True)
        }
        sources: dict[int, tuple[Block, int]] = {}
        for block in (*BLOCKS, "text"):  # A date is shown by its time, which is numeric.
            for j, column in enumerate(input_columns(schema, block).tolist()):
                if block not in summed or (block, j) in coded:
                    sources.setdefault(column, (block, j))
        columns, names = sorted(sources), schema.names
        self.sources, self.names = [sources[c] for c in columns], [names[c] for c in columns]
        self.places = np.full(len(names), -1)
        self.places[columns] = np.arange(len(columns))

    def evidence(self, batch: Batch) -> np.ndarray:
        evidence = np.zeros((batch.n_rows, len(self.names), self.n_classes))
        for terms in self.terms:
            terms.add_by_column(batch, self.places, evidence)
        return evidence

    def labels(self, batch: Batch, term: int, rows: np.ndarray) -> Sequence[Phrase]:
        name, (block, j) = self.names[term], self.sources[term]
        if block == "text":
            return [phrase("name", name=name)] * len(rows)
        if block == "category":
            assert batch.category is not None
            codes, each = np.unique(batch.category.codes[rows, j], return_inverse=True)
            values = batch.category.levels[j]
            said = [
                Condition(name, "missing") if c < 0 else Condition(name, "=", values[c])
                for c in codes.tolist()
            ]
            return objects(list(map(stating, said)))[each]  # type: ignore[return-value]
        numbers, each = np.unique(numbers_in(batch, block, j, rows), return_inverse=True)
        is_time = batch.schema.is_time(batch.schema.features(block)[j])
        return number_phrases(name, numbers, is_time, self._shares_around(term, numbers))[each]  # type: ignore[return-value]

    def _shares_around(self, term: int, numbers: np.ndarray) -> np.ndarray | None:
        """The shares of the training rows in lower bins and in higher bins than each number's."""
        if self.sources[term] not in self.effects:
            return None
        terms, t = self.effects[self.sources[term]]
        table = terms.tables[t]
        edges = terms.tables.features[table.axes[0].feature].edges
        if (
            table.counts is None
            or table.axes[0].groups is not None
            or edges is None
            or len(edges) < RANKED_EDGES
        ):
            return None
        below = np.append(0, table.counts[:, 1:].sum(axis=0).cumsum())
        bins = np.searchsorted(edges, numbers)
        return np.stack([below[bins], below[-1] - below[bins + 1]]) / below[-1] if below[-1] else None

    def step(self, row: Batch, term: int, log: np.ndarray) -> Step:
        label, note = self.label(row, term), ""
        if not log.any() and self.sources[term] in self.effects:
            terms, t = self.effects[self.sources[term]]
            note = terms.step(row, t, log).note
        elif not log.any() and label.conditions and label.conditions[0].operator == "missing":
            note = MISSING
        return Step(label, log, note=note)
