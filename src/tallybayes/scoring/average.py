"""AODE's term: each column in turn is the parent of all the others, and the results are averaged."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from tallybayes.compiled import interpretable, kernel
from tallybayes.data.batch import Batch
from tallybayes.data.schema import Schema
from tallybayes.scoring.description import Average, Fractions
from tallybayes.scoring.exponential import exponentiate
from tallybayes.scoring.parent_tables import ParentTables
from tallybayes.scoring.phrases import Phrase, phrase
from tallybayes.scoring.smoothing import log, smoothed_share
from tallybayes.scoring.tables import TableTerms
from tallybayes.scoring.terms import EVIDENCE_CELLS, Listing, Step, Terms, fractions_at, spell_fractions

AVERAGE = phrase("average")
WORKED_COLUMNS = 12
"""Up to this many columns, a worked row spells out every parent's product."""
LISTED_CELLS = 200_000


class AverageTerm(Terms):
    """It adds the whole average. It is shown as the columns' naive factors, and what averaging changes."""

    names = (AVERAGE,)

    def __init__(self, schema: Schema, part: Average) -> None:
        self.part, self.naive, self.tables = part, TableTerms(schema, part.naive), ParentTables(part)
        self.weights = np.append(part.weights, 0.0)  # The last is for cells that are not known.
        self.n_classes = self.naive.n_classes
        self.work = len(part.parents) * (20 + len(part.naive) // 2) + self.naive.work

    def shown(self) -> list[Terms]:
        return [self.naive, self]

    def _parent_weights(self, batch: Batch) -> np.ndarray:
        return self.weights.take(self.naive.coder.cells(batch).take(self.part.parents, axis=1))

    def add_to(self, batch: Batch, scores: np.ndarray) -> None:
        cells, weights = self.naive.coder.cells(batch), self._parent_weights(batch)
        for rows in self._slices(batch.n_rows):
            add_average(self.tables.log_joints(cells[rows]), weights[rows], self.part.log_prior, scores[rows])
        if len(orphans := np.flatnonzero(~weights.any(axis=1))):
            naive = scores[orphans]
            self.naive.lookup.add_to(cells[orphans], naive)
            scores[orphans] = naive

    def _slices(self, n_rows: int) -> Iterator[slice]:
        """Enough rows to share each parent's table while it is in the cache, and no more."""
        per_row = max(len(self.part.parents), 1) * self.n_classes
        height = max(1, min(max(256, (1 << 15) // per_row), EVIDENCE_CELLS // per_row))
        return (slice(top, top + height) for top in range(0, n_rows, height))

    def evidence(self, batch: Batch) -> np.ndarray:
        whole, naive = np.zeros((2, batch.n_rows, self.n_classes))
        self.add_to(batch, whole)
        self.naive.add_to(batch, naive)
        return (whole - naive)[:, None]

    def labels(self, batch: Batch, term: int, rows: np.ndarray) -> Sequence[Phrase]:
        return [AVERAGE] * len(rows)

    def step(self, row: Batch, term: int, log: np.ndarray) -> Step:
        has_parent = self._parent_weights(row).any()
        return Step(AVERAGE, log, note="" if has_parent else "no value is frequent enough to be a parent")

    def asides(self, row: Batch) -> list[Step]:
        cells, weights = self.naive.coder.cells(row), self._parent_weights(row)[0]
        return [
            Step(
                phrase(
                    "parent",
                    conditions=self.naive.label(row, parent).conditions,
                    number=weight / weights.sum(),
                ),
                joint,
                self._product(parent, cells[0]),
            )
            for parent, weight, joint in zip(
                self.part.parents, weights, self.tables.log_joints(cells)[:, 0], strict=True
            )
            if weight > 0
        ]

    def listings(self) -> list[Listing]:
        """Each child's table under each parent, then P(class, value) for each value that may be a parent.

        The children are left out where they would have more than `LISTED_CELLS` numbers.
        """
        part = self.part
        sides = [self.naive.sides(column)[0] for column in range(len(part.naive))]
        values = [
            {start + offset: said for offset, said in side.groups()}
            for start, side in zip(part.naive.starts.tolist(), sides, strict=False)
        ]
        parents = {
            parent: {cell: said for cell, said in values[parent].items() if part.weights[cell]}
            for parent in part.parents.tolist()
        }
        cells = {cell: said for some in parents.values() for cell, said in some.items()}
        labels = [phrase("parent", conditions=(said,), number=part.weights[at]) for at, said in cells.items()]
        listings = [_listing(AVERAGE, "parents", labels, fractions_at(part.joint, list(cells)))]
        if len(cells) * sum(map(len, values)) * self.n_classes > LISTED_CELLS:
            return listings
        for (parent, given), (child, taken) in product(parents.items(), enumerate(values)):
            if parent != child and (cases := list(product(given, taken))):
                counted = [self.tables.counts_given(parent, a, child, b) for a, b in cases]
                counts, totals = np.array(counted).transpose(1, 2, 0)
                labels = [phrase("value", conditions=(taken[b],), given=(given[a],)) for a, b in cases]
                fractions = Fractions(counts, totals, part.alpha[child], part.n_values[child])
                name = f"{sides[child].name} | {sides[parent].name}"
                listings.insert(-1, _listing(name, "conditional", labels, fractions))
        return listings

    def _product(self, parent: int, cells: np.ndarray) -> list[str]:
        """P(class, parent's value) times each P(child's value | class, parent's value), as fractions."""
        if len(cells) > WORKED_COLUMNS:
            return []
        part = self.part
        factors = [spell_fractions(part.joint, cells[parent])]
        for child in np.flatnonzero((cells >= 0) & (np.arange(len(cells)) != parent)).tolist():
            count, total = self.tables.counts_given(parent, cells[parent], child, cells[child])
            factors.append(spell_fractions(Fractions(count, total, part.alpha[child], part.n_values[child])))
        return [" x ".join(by_class) for by_class in zip(*factors, strict=True)]


def _listing(name: str, kind: str, labels: list[Phrase], fractions: Fractions) -> Listing:
    shares = smoothed_share(fractions.counts, fractions.totals, fractions.alpha, fractions.n_values)
    return Listing(name, kind, labels, fractions.counts.T, log(shares).T, fractions)


@interpretable
@kernel
def add_average(
    log_joints: np.ndarray, weights: np.ndarray, log_prior: np.ndarray, scores: np.ndarray
) -> None:
    """Add log(the weighted mean over parents of P(class, row)), less the log prior that it includes.

    `log_joints` is parents x rows x classes, and is overwritten. `weights` is rows x parents.
    """
    n_parents, n_rows, n_classes = log_joints.shape
    logs, size = log_joints.reshape(n_parents, -1), n_rows * n_classes
    highest, total, weight = np.full(size, -np.inf), np.zeros(size), np.zeros(n_rows)
    for p in range(n_parents):
        for i in range(n_rows):
            weight[i] += weights[i, p]
            if weights[i, p] != 1:
                log_weight = np.log(weights[i, p])
                for k in range(n_classes):
                    log_joints[p, i, k] += log_weight
        for at in range(size):
            highest[at] = logs[p, at] if logs[p, at] > highest[at] else highest[at]
    for p in range(n_parents):
        for at in range(size):
            logs[p, at] -= highest[at]
        exponentiate(logs[p])
        for at in range(size):
            total[at] += logs[p, at]
    for i in range(n_rows):
        for k in range(n_classes * (weight[i] > 0)):
            scores[i, k] += (
                highest[i * n_classes + k] + np.log(total[i * n_classes + k] / weight[i]) - log_prior[k]
            )
