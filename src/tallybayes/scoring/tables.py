"""Terms that are read from tables: categories, bins, densities, pairs and rules."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from math import prod

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import offsets_of
from tallybayes.data.schema import Schema
from tallybayes.scoring.cell_labels import Side, offsets_by_feature
from tallybayes.scoring.coding import Coder, check_columns, input_columns, inputs_of, names_of, numbers_in
from tallybayes.scoring.description import TABLE_KINDS, Tables
from tallybayes.scoring.features import cells_between
from tallybayes.scoring.lookup import Lookup, add_categories
from tallybayes.scoring.phrases import Condition, Phrase, phrase, stating
from tallybayes.scoring.shapley import shapley_values
from tallybayes.scoring.terms import (
    MISSING,
    RARE,
    UNSEEN,
    ColumnTerms,
    Listing,
    Step,
    centred,
    fractions_at,
    objects,
    spell_fractions,
)

EFFECT, PAIR, RULE, CONDITIONAL = range(len(TABLE_KINDS))
FEW_EDGES = 8
FEW_VALUES = 3
"""A row's category is shown alone where more values than this would have to be listed."""


class TableTerms(ColumnTerms):
    """One term for each table."""

    names_groups = True
    """Whether a row's category is shown with all the values that share its score."""

    def __init__(self, schema: Schema, tables: Tables, names_numbers: bool = False) -> None:
        """With `names_numbers`, a whole number in a column of few bins is shown as itself: `Pclass = 3`."""
        check_columns(schema, tables.features)
        self.schema, self.tables, self.names_numbers = schema, tables, names_numbers
        self.coder, self.lookup = Coder(tables.features), Lookup(tables)
        self.n_classes, self.work = len(tables.scores), len(tables) + len(tables.axes) // 2
        self.last_features = tables.axes[tables.axis_starts[1:] - 1, 0]
        self._is_categories = (
            len(tables.features.values) == len(tables.features) and self.lookup.is_by_feature
        )
        self._sides: dict[int, list[Side]] = {}

    def add_to(self, batch: Batch, scores: np.ndarray) -> None:
        if self._is_categories:
            add_categories(*self.coder.categories(batch), self.lookup.lines, scores)
        else:
            self.lookup.add_to(self.coder.cells(batch), scores)

    def lines(self, batch: Batch) -> np.ndarray:
        """Rows x tables: each row's place among all the tables' cells. One past the last means skipped."""
        if self not in batch.memo:
            batch.memo[self] = self.lookup.find(self.coder.cells(batch))
        return batch.memo[self]

    def evidence(self, batch: Batch) -> np.ndarray:
        return self.lookup.lines[:, : self.n_classes][self.lines(batch)]

    @cached_property
    def feature_names(self) -> list[str]:
        return names_of(self.schema, self.tables.features)

    @cached_property
    def names(self) -> list[str]:  # type: ignore[override]
        names = [self.feature_names[f] for f in self.last_features.tolist()]
        for t in self._interactions:
            names[t] = " and ".join(self.feature_names[f] for f in np.unique(self._features_of(t)))
        return names

    @cached_property
    def _interactions(self) -> list[int]:
        return np.flatnonzero(np.isin(self.tables.kinds, (PAIR, RULE))).tolist()

    def _features_of(self, t: int) -> np.ndarray:
        return self.tables.axes[self.tables.axis_starts[t] : self.tables.axis_starts[t + 1], 0]

    def sides(self, t: int) -> list[Side]:
        """A table's features in the order in which they are named. A conditional table's child comes last."""
        if t not in self._sides:
            features, names = self.tables.features, self.feature_names
            found = list(offsets_by_feature(self.tables[t], features.sizes).items())
            self._sides[t] = [
                Side(f, features[f], names[f], self.schema.is_time(names[f]), offsets, features.points_of(f))
                for f, offsets in (found if self.tables.kinds[t] == CONDITIONAL else sorted(found))
            ]
        return self._sides[t]

    def labels(self, batch: Batch, term: int, rows: np.ndarray) -> Sequence[Phrase]:
        sides, cells = self.sides(term), self.coder.cells(batch)
        said, places = zip(*(self._conditions(batch, side, rows) for side in sides), strict=True)
        cases = np.zeros(len(rows), np.int64)
        for conditions, place in zip(said, places, strict=True):
            cases = (
                np.unique(cases * len(conditions) + place, return_inverse=True)[1] if len(rows) > 1 else cases
            )
        labels = []
        for at in np.unique(cases, return_index=True)[1].tolist():
            *given, last = (conditions[place[at]] for conditions, place in zip(said, places, strict=True))
            if self.tables.kinds[term] != CONDITIONAL:
                labels.append(stating(*given, last))
            elif all(cells[rows[at], side.number] >= 0 for side in sides):
                labels.append(phrase("conditions", conditions=(last,), given=tuple(given)))
            else:
                labels.append(stating(last))
        return objects(labels)[cases]  # type: ignore[return-value]

    def _conditions(self, batch: Batch, side: Side, rows: np.ndarray) -> tuple[list[Condition], np.ndarray]:
        """The distinct conditions that some rows meet on one side, and each row's place among them."""
        block, column, edges = side.feature[:3]
        if edges is None:
            assert batch.category is not None
            codes, firsts, each = np.unique(batch.category.codes[rows, column], True, True)
            cells = (
                self.coder.cells(batch)[rows[firsts], side.number] - self.tables.features.starts[side.number]
            )
            is_grouped = self.names_groups and len(np.unique(side.offsets)) < len(side.offsets)
            found = []
            for code, cell in zip(codes.tolist(), cells.tolist(), strict=True):
                said = side.condition(max(cell, 0)) if code < 0 or (cell > 0 and is_grouped) else None
                if said is None or (isinstance(said.value, tuple) and len(said.value) > FEW_VALUES):
                    said = Condition(side.name, "=", batch.category.levels[column][code])
                found.append(said)
            return found, each
        values = numbers_in(batch, block, column, rows, as_shown=False)
        if side.feature.minus:
            other, factor = side.feature.minus
            values = values - factor * numbers_in(batch, block, other, rows, as_shown=False)
        cells = cells_between(edges, values)
        is_named = np.zeros(len(rows), bool)
        if self.names_numbers and len(edges) < FEW_EDGES:
            is_alone = (side.offsets[1:-1] == side.offsets[cells, None]).sum(axis=1) == 1
            is_named = is_alone & (values % 1 == 0) & (np.abs(values) < 1000)
        _, firsts, each = np.unique(np.where(is_named, values - 1000, cells), True, True)
        return [
            Condition(side.name, "=", float(values[at])) if is_named[at] else side.condition(cells[at])
            for at in firsts.tolist()
        ], each

    def step(self, row: Batch, term: int, log: np.ndarray) -> Step:
        label, line, tables = self.label(row, term), self.lines(row)[0, term], self.tables
        unknown = RARE if self.names_numbers and self.sides(term)[-1].feature.edges is None else UNSEEN
        if line == tables.starts[-1]:
            is_missing = any(condition.operator == "missing" for condition in label.conditions)
            return Step(label, log, note=MISSING if is_missing else unknown)
        if tables.counts is not None and not (tables.fractions or log.any() or tables.counts[:, line].any()):
            return Step(label, log, note=MISSING if label.conditions[0].operator == "missing" else UNSEEN)
        return Step(label, log, spell_fractions(tables.fractions, line))

    def kind_of(self, t: int) -> str:
        """As `show` names it."""
        side = self.sides(t)[-1]
        if self.tables.kinds[t] in (PAIR, RULE):
            return TABLE_KINDS[self.tables.kinds[t]]
        return "category" if side.feature.edges is None else "bins" if side.points is None else "kde"

    def listings(self) -> list[Listing]:
        return [self._listing(t) for t in range(len(self.tables))]

    def _listing(self, t: int) -> Listing:
        """Every cell that a row can fall in, except those of a pair or rule that have no rows and no score."""
        tables, sides, is_interaction = self.tables, self.sides(t), self.tables.kinds[t] in (PAIR, RULE)
        cells, groups = slice(*tables.starts[t : t + 2]), [side.groups() for side in sides]
        scores = tables.scores[:, cells].T
        counts = np.zeros(scores.shape) if tables.counts is None else tables.counts[:, cells].T
        is_listed = np.ravel(scores.any(axis=1) | counts.any(axis=1) | (not is_interaction)).tolist()
        places, labels = [], []
        for cell in product(*groups):
            offsets, said = zip(*cell, strict=True)
            if is_listed[place := sum(offsets)]:
                places.append(place)
                labels.append(
                    stating(*said)
                    if is_interaction
                    else phrase("value", conditions=said[-1:], given=said[:-1])
                )
        name = self.names[t] if is_interaction else " | ".join(side.name for side in reversed(sides))
        kind = "conditional" if tables.kinds[t] == CONDITIONAL else self.kind_of(t)
        fractions = tables.fractions and fractions_at(
            tables.fractions, cells.start + np.array(places, np.int64)
        )
        return Listing(name, kind, labels, counts[places], scores[places], fractions)

    @cached_property
    def _inputs(self) -> tuple[np.ndarray, np.ndarray]:
        """The input column of each feature, and of each numeric column."""
        return inputs_of(self.schema, self.tables.features), input_columns(self.schema, "numeric")

    def shares_of(self, t: int) -> tuple[np.ndarray, np.ndarray]:
        """A table's input columns, and its scores divided among them: cells x those columns x classes.

        A pair or rule is divided by Shapley values, and what falls to a difference goes half to each of its columns.
        """
        table, (inputs, numeric) = self.tables[t], self._inputs
        scores = table.scores.reshape(self.n_classes, -1).T
        if table.kind not in ("pair", "rule"):
            return inputs[self.last_features[t : t + 1]], scores[:, None]
        players: dict[tuple[int, ...], list[int]] = {}
        for a, axis in enumerate(table.axes):
            minus = self.tables.features[axis.feature].minus
            players.setdefault(
                (inputs[axis.feature], numeric[minus[0]] if minus else inputs[axis.feature]), []
            ).append(a)
        shape = table.scores.shape[1:]
        cells = (
            np.arange(len(scores)).reshape(shape).transpose([a for axes in players.values() for a in axes])
        )
        cells = cells.reshape([prod(shape[a] for a in axes) for axes in players.values()])
        rows = np.ones(len(scores)) if table.counts is None else table.counts.sum(axis=0).ravel()
        columns = np.unique(list(players))
        halves = (np.array(list(players)) == columns[:, None, None]).sum(axis=2) / 2
        shares = np.empty((len(scores), len(columns), self.n_classes))
        shares[cells] = np.moveaxis(
            np.tensordot(halves, shapley_values(scores[cells], rows[cells]), 1), 0, -2
        )
        return columns, shares

    @cached_property
    def _shares(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """`shares_of` every table, end to end: the columns and where they start, the shares and where they start."""
        tables, shared = self.tables, {t: self.shares_of(t) for t in self._interactions}
        n_columns, n_cells = np.ones(len(tables), np.int64), np.diff(tables.starts)
        n_columns[self._interactions] = [len(columns) for columns, _ in shared.values()]
        column_starts, starts = offsets_of(n_columns), offsets_of(n_columns * n_cells)
        columns = np.repeat(self._inputs[0][self.last_features], n_columns)
        shares = np.repeat(tables.scores.T, np.repeat(n_columns, n_cells), axis=0)
        for t, (its_columns, its_shares) in shared.items():
            columns[column_starts[t] : column_starts[t + 1]] = its_columns
            shares[starts[t] : starts[t + 1]] = its_shares.reshape(-1, self.n_classes)
        return columns, column_starts, shares, starts

    def add_by_column(self, batch: Batch, places: np.ndarray, evidence: np.ndarray) -> None:
        columns, column_starts, shares, starts = self._shares
        _add_shares(
            self.lines(batch), self.tables.starts, places[columns], column_starts, shares, starts, evidence
        )

    def add_sizes(self, shares: np.ndarray, by_column: np.ndarray) -> dict[str, float]:
        tables, (columns, column_starts, by_cell, starts) = self.tables, self._shares
        rows = np.ones(tables.starts[-1]) if tables.counts is None else tables.counts.sum(axis=0)
        table_of = np.repeat(np.arange(len(tables)), np.diff(tables.starts))
        sizes = _mean_deviations(tables.scores, rows, table_of, shares)
        cell_of = np.repeat(np.arange(len(rows)), np.diff(column_starts)[table_of])
        t = table_of[cell_of]
        column_of = column_starts[t] + (np.arange(len(t)) - starts[t]) % np.diff(column_starts)[t]
        np.add.at(by_column, columns, _mean_deviations(by_cell.T, rows[cell_of], column_of, shares))
        effects, pairs, rules, conditionals = np.bincount(tables.kinds, sizes, len(TABLE_KINDS)).tolist()
        return {"effects": effects, "pairs": pairs + conditionals, "deeper": rules}


def _mean_deviations(
    scores: np.ndarray, rows: np.ndarray, groups: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """For each group of cells, how far its rows' scores lie from their mean, averaged over the classes."""
    weights, total = rows / np.bincount(groups, rows).clip(1e-300)[groups], np.zeros(len(rows))
    for share, by_cell in zip(shares, centred(scores, shares), strict=True):
        total += share * np.abs(by_cell - np.bincount(groups, weights * by_cell)[groups])
    return np.bincount(groups, weights * total)


@kernel
def _add_shares(
    lines: np.ndarray,
    line_starts: np.ndarray,
    columns: np.ndarray,
    column_starts: np.ndarray,
    shares: np.ndarray,
    starts: np.ndarray,
    evidence: np.ndarray,
) -> None:
    for top in range(0, len(lines), 64):
        for t in range(lines.shape[1]):
            first, n = column_starts[t], column_starts[t + 1] - column_starts[t]
            for i in range(np.uint64(top), np.uint64(min(top + 64, len(lines)))):
                if lines[i, t] < line_starts[-1]:
                    at = starts[t] + (lines[i, t] - line_starts[t]) * n
                    for k in range(shares.shape[1]):
                        for c in range(n):
                            evidence[i, np.uint64(columns[np.uint64(first + c)]), k] += shares[
                                np.uint64(at + c), k
                            ]
