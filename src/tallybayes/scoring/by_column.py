"""A score divided among the input columns, each shown with the row's value."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Block
from tallybayes.scoring.coding import input_columns, numbers_in
from tallybayes.scoring.description import Description
from tallybayes.scoring.features import BLOCKS
from tallybayes.scoring.linear import LinearTerm
from tallybayes.scoring.phrases import MOST, Condition, Phrase, number_phrases, phrase, stating
from tallybayes.scoring.tables import EFFECT, PAIR, TableTerms
from tallybayes.scoring.terms import MISSING, ColumnTerms, Step, Terms, objects

RANKED_EDGES = 3
"""A number with fewer edges is not said to be low or high: it reads like a category."""


def by_column(description: Description, terms: Sequence[Terms]) -> list[Terms]:
    """The same score with one term for each input column. A sum over words or a block of columns stays one term."""
    others = [one for one in terms if not isinstance(one, ColumnTerms)]
    columns = ByColumn(description, [one for one in terms if isinstance(one, ColumnTerms)], others)
    return [columns, *others] if columns.names else others


class Difference(NamedTuple):
    """A table over the difference of two numeric columns, as one of them sees it."""

    terms: TableTerms
    table: int
    other: int
    is_rising: bool
    """Whether the difference rises with this column."""


def _differences(terms: Sequence[ColumnTerms]) -> dict[tuple[Block, int], list[Difference]]:
    found: dict[tuple[Block, int], list[Difference]] = defaultdict(list)
    for one in terms:
        if isinstance(one, TableTerms):
            is_alone = (one.tables.kinds == PAIR) & (np.diff(one.tables.axis_starts) == 1)
            for t in np.flatnonzero(is_alone).tolist():
                if (feature := one.tables.features[one.last_features[t]]).minus:
                    other, factor = feature.minus
                    found["numeric", feature.column].append(Difference(one, t, other, True))
                    found["numeric", other].append(Difference(one, t, feature.column, factor < 0))
    return found


def _shares_around(terms: TableTerms, t: int) -> np.ndarray | None:
    """For each bin of a table over one number, the shares of the training rows in lower and in higher bins."""
    table = terms.tables[t]
    edges = terms.tables.features[table.axes[0].feature].edges
    if table.counts is None or table.axes[0].groups is not None or edges is None or len(edges) < RANKED_EDGES:
        return None
    below = np.append(0, table.counts[:, 1:].sum(axis=0).cumsum())
    return np.stack([below[:-1], below[-1] - below[1:]]) / below[-1] if below[-1] else None


def _spread(tables: Sequence[tuple[TableTerms, int]], batch: Batch, rows: np.ndarray) -> np.ndarray:
    """How far the sum of some tables sets the classes apart in each row."""
    scores = [terms.lookup.lines[terms.lines(batch)[rows, t], : terms.n_classes] for terms, t in tables]
    return np.ptp(np.sum(scores, axis=0), axis=1) if scores else np.zeros(len(rows))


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
        self.differences = _differences(terms)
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
        shares, effect = None, self.effects.get((block, j))
        if effect and (by_bin := _shares_around(*effect)) is not None:
            terms, t = effect
            edges = terms.tables.features[terms.last_features[t]].edges
            assert edges is not None
            shares = by_bin[:, np.searchsorted(edges, numbers)]
        labels = number_phrases(name, numbers, is_time, shares)[each]
        for other, at, shares in self._relative_standings(batch, (block, j), rows):
            labels[at] = number_phrases(name, numbers[each[at]], is_time, shares, other)
        return labels  # type: ignore[return-value]

    def _relative_standings(
        self, batch: Batch, source: tuple[Block, int], rows: np.ndarray
    ) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """The other column, the rows and their shares, wherever a difference outweighs its columns' own effects.

        Those often cancel, so they are summed. A later answer for a row is from a stronger difference.
        """
        strongest = np.zeros(len(rows))
        for terms, t, other, is_rising in self.differences.get(source, ()):
            if (by_bin := _shares_around(terms, t)) is None:
                continue
            bins = terms.lines(batch)[rows, t] - terms.tables.starts[t] - 1
            is_known = (bins >= 0) & (bins < by_bin.shape[1])
            shares, spread = by_bin[:, bins * is_known], _spread([(terms, t)], batch, rows)
            own = [self.effects[one] for one in (source, ("numeric", other)) if one in self.effects]
            is_stronger = spread > np.maximum(strongest, _spread(own, batch, rows))
            at = np.flatnonzero(is_known & is_stronger & (shares.max(axis=0) >= MOST))
            strongest[at] = spread[at]
            yield batch.schema.features("numeric")[other], at, shares[:: 1 if is_rising else -1, at]

    def step(self, row: Batch, term: int, log: np.ndarray) -> Step:
        label, note = self.label(row, term), ""
        if not log.any() and self.sources[term] in self.effects:
            terms, t = self.effects[self.sources[term]]
            note = terms.step(row, t, log).note
        elif not log.any() and label.conditions and label.conditions[0].operator == "missing":
            note = MISSING
        return Step(label, log, note=note)
