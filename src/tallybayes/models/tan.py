"""TAN: the columns form a tree, and each depends on its parent there (Friedman et al., 1997)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.models.categorical import Shares
from tallybayes.models.dependent import DependentSpec, candidates_of
from tallybayes.models.lookup import add_cells
from tallybayes.models.smoothing import log_laplace
from tallybayes.scoring.simd import padded
from tallybayes.scoring.terms import Listing, Step, Terms, fractions
from tallybayes.tallies.coding import Discrete
from tallybayes.tallies.pairs import Pairs

if TYPE_CHECKING:
    from tallybayes.models.model import Model


@dataclass(frozen=True, kw_only=True, eq=False)
class TanSpec(DependentSpec):
    """The options of `tallybayes.TAN`."""

    name = "tan"
    title = "TAN"

    alpha: float = 0.5

    def pair_terms(self, model: Model, coding: Discrete, pairs: Pairs) -> list[Terms]:
        roots = np.setdiff1d(np.arange(len(coding.columns)), pairs.pairs[:, 1])
        naive = Shares(model.schema, coding, pairs.singles, self.alpha, roots)
        return [naive, Branches(naive, pairs)] if len(pairs.pairs) else [naive]

    def notes(self, model: Model) -> list[str]:
        linked, n_columns = candidates_of(model)
        trimmed = (
            f"TAN's tree links the {len(linked):,} most informative of {n_columns:,} columns. The others are too "
            "many, or have too many values, and depend on the class alone."
        )
        return [trimmed] * (len(linked) < n_columns)


class Branches(Terms):
    """P(child's value | class, parent's value). Where the parent is missing or unknown, P(child's value | class)."""

    def __init__(self, naive: Shares, pairs: Pairs) -> None:
        self.naive, self.pairs, self.n_classes = naive, pairs, naive.n_classes
        self.parents, self.children = pairs.pairs.T
        self.column_names, starts, tables = naive.column_names, pairs.singles.starts, []
        for pair, child in enumerate(self.children):
            counts = pairs.table(pair)
            totals = counts[:, :, 1:].sum(axis=2, keepdims=True)
            table = log_laplace(counts, totals, naive.alpha, naive.values.n_values[child])
            table[:, 0] = naive.table[starts[child] : starts[child + 1], : self.n_classes].T
            tables.append(table.reshape(self.n_classes, -1))
        self.table = padded(np.hstack(tables).T)

    @property
    def names(self) -> Sequence[str]:
        return [self.column_names[child] for child in self.children]

    @property
    def work(self) -> int:
        return 3 * len(self.children)

    def _lines(self, batch: Batch) -> np.ndarray:
        """Each row's line in each branch's table, or -1."""
        cells = self.naive.finder.cells(self.naive.coding.code(batch)) - self.pairs.singles.starts[:-1]
        parents, children = cells.take(self.parents, axis=1).clip(0), cells.take(self.children, axis=1)
        return np.where(
            children < 0, -1, self.pairs.starts[:-1] + parents * self.pairs.sizes[self.children] + children
        )

    def add_to(self, batch: Batch, scores: np.ndarray) -> None:
        add_cells(self._lines(batch), self.table, scores)

    def evidence(self, batch: Batch) -> np.ndarray:
        return self.table[:, : self.n_classes].take(self._lines(batch), axis=0)

    def labels(self, batch: Batch, term: int, rows: np.ndarray) -> Sequence[str]:
        coded = self.naive.coding.code(batch)
        children, parents = (
            self.naive.spell_values(coded, j, rows) for j in (self.children[term], self.parents[term])
        )
        return [f"{child} given {parent}" for child, parent in zip(children, parents, strict=True)]

    def steps(self, row: Batch) -> list[list[Step]]:
        steps, coded, first = [], self.naive.coding.code(row), np.zeros(1, np.int64)
        for term, (line, child) in enumerate(zip(self._lines(row)[0], self.children, strict=True)):
            label, (a, b) = (
                self.labels(row, term, first)[0],
                divmod(line - self.pairs.starts[term], self.pairs.sizes[child]),
            )
            if line < 0 or a == 0:
                (label,) = self.naive.spell_values(coded, child, first)
            if line < 0:
                note = "missing" if coded.codes[0, child] < 0 else "not seen in training"
                steps.append([Step(label, np.zeros(self.n_classes), note=note)])
                continue
            counts, alpha = (
                self.pairs.table(term)[:, a] if a else self.pairs.singles.column(child),
                self.naive.alpha,
            )
            below = counts[:, 1:].sum(axis=1) + alpha * self.naive.values.n_values[child]
            steps.append(
                [Step(label, self.table[line, : self.n_classes], fractions(counts[:, b] + alpha, below))]
            )
        return steps

    def listings(self) -> list[Listing]:
        listings = []
        for pair, (parent, child) in enumerate(self.pairs.pairs):
            (above, given), (below, values) = (
                self.naive.spelled_cells(parent),
                self.naive.spelled_cells(child),
            )
            lines = (self.pairs.starts[pair] + above[:, None] * self.pairs.sizes[child] + below).ravel()
            labels = [f"{value} | {condition}" for condition in given for value in values]
            name = f"{self.column_names[child]} | {self.column_names[parent]}"
            listings.append(
                Listing(
                    name, "category", labels, self.pairs.counts.T[lines], self.table[lines, : self.n_classes]
                )
            )
        return listings
