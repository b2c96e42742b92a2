"""AODE: each column in turn is the parent of all the others, and the results are averaged (Webb et al., 2005)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.batch import Batch
from tallybayes.models.categorical import Shares
from tallybayes.models.dependent import DependentSpec, candidates_of
from tallybayes.models.parent_tables import ParentTables
from tallybayes.models.relevance import column_relevance
from tallybayes.models.smoothing import smoothed_share
from tallybayes.scoring.exponential import exponentiate
from tallybayes.scoring.terms import EVIDENCE_CELLS, Listing, Step, Terms, fractions, log
from tallybayes.tallies.coding import Discrete
from tallybayes.tallies.pairs import Pairs

if TYPE_CHECKING:
    from tallybayes.models.model import Model

AVERAGE = "AODE average"
WORKED_COLUMNS = 12
"""Up to this many columns, a worked row spells out every parent's product."""


@dataclass(frozen=True, kw_only=True, eq=False)
class AodeSpec(DependentSpec):
    """The options of `tallybayes.AODE`."""

    name = "aode"
    title = "AODE"

    min_parent_count: float = 1
    weighted: bool = False
    memory_mb: float = 1024

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_number("min_parent_count", 0)
        self.check_choice("weighted", True, False)
        self.check_number("memory_mb", 0)

    def pair_terms(self, model: Model, coding: Discrete, pairs: Pairs) -> list[Terms]:
        return [Aode(self, model, coding, pairs)]

    def notes(self, model: Model) -> list[str]:
        parents, n_columns = candidates_of(model)
        trimmed = (
            f"To stay within {self.memory_mb:g} MB, AODE uses the {len(parents):,} most informative of "
            f"{n_columns:,} columns as parents. Every column is still a child."
        )
        return [trimmed] * (len(parents) < n_columns)


class Aode(Terms):
    """The columns' naive factors, and one more term: what averaging over the parents changes.

    A row without a usable parent keeps the naive factors alone.
    """

    def __init__(self, spec: AodeSpec, model: Model, coding: Discrete, pairs: Pairs) -> None:
        self.naive = Shares(model.schema, coding, pairs.singles, spec.alpha)
        self.n_classes, self.parents = self.naive.n_classes, model.learned.candidates
        totals, values = model.tally.totals, self.naive.values
        n_classes, n_values = np.count_nonzero(totals), values.n_values.clip(1)
        self.log_prior = log(smoothed_share(totals, totals.sum(), spec.alpha, n_classes))
        # WAODE spreads `alpha` rows over a table, where AODE gives them to each of its cells.
        self.child_alpha = (
            spec.alpha / n_values if spec.weighted else np.full(len(n_values), float(spec.alpha))
        )
        parent_alpha = self.child_alpha / n_classes if spec.weighted else self.child_alpha
        j = values.column_of
        self.joint = (
            pairs.singles.counts,
            values.totals.sum(axis=0)[j],
            parent_alpha[j],
            n_classes * n_values[j],
        )
        """What makes P(class, value) for each cell."""
        self.tables = ParentTables(
            pairs, values, self.parents, log(smoothed_share(*self.joint)), self.child_alpha
        )
        frequent = values.is_value & (pairs.singles.counts.sum(axis=0) >= spec.min_parent_count)
        information = column_relevance(pairs.singles)[j] if spec.weighted else 1.0
        self.weights = np.append(frequent * np.where(information > 1e-14, information, 0.0), 0.0)
        """Each cell's weight as a parent. The last is for cells that are not known."""

    @property
    def names(self) -> Sequence[str]:
        return [*self.naive.names, AVERAGE]

    @property
    def work(self) -> int:
        return len(self.parents) * (20 + len(self.naive.names) // 2) + self.naive.work

    def add_to(self, batch: Batch, scores: np.ndarray) -> None:
        cells = self.naive.cells_of(batch)
        weights = self.weights.take(cells.take(self.parents, axis=1))
        for rows in self._slices(batch.n_rows):
            by_parent = self.tables.log_joints(cells[rows])
            add_average(by_parent, weights[rows], self.log_prior, scores[rows])
        orphans = np.flatnonzero(~weights.any(axis=1))
        for rows in self._slices(len(orphans)):
            scores[orphans[rows]] += self.naive.table[cells[orphans[rows]], : self.n_classes].sum(axis=1)

    def _slices(self, n_rows: int) -> Iterator[slice]:
        """Enough rows to share each parent's table while it is in the cache, and no more."""
        per_row = max(len(self.parents), 1) * self.n_classes
        height = max(1, min(max(256, (1 << 15) // per_row), EVIDENCE_CELLS // per_row))
        return (slice(top, top + height) for top in range(0, n_rows, height))

    def evidence(self, batch: Batch) -> np.ndarray:
        naive, whole = self.naive.evidence(batch), np.zeros((batch.n_rows, self.n_classes))
        self.add_to(batch, whole)
        return np.concatenate([naive, (whole - naive.sum(axis=1))[:, None]], axis=1)

    def labels(self, batch: Batch, term: int, rows: np.ndarray) -> Sequence[str]:
        return self.naive.labels(batch, term, rows) if term < len(self.naive.names) else [AVERAGE] * len(rows)

    def steps(self, row: Batch) -> list[list[Step]]:
        has_parent = self.weights[self.naive.cells_of(row)[0, self.parents]].any()
        note = "" if has_parent else "no value is frequent enough to be a parent"
        return [*self.naive.steps(row), [Step(AVERAGE, self.evidence(row)[0, -1], note=note)]]

    def asides(self, row: Batch) -> list[Step]:
        cells, first, asides = self.naive.cells_of(row), np.zeros(1, np.int64), []
        weights = self.weights[cells[0, self.parents]]
        for parent, weight, joint in zip(
            self.parents, weights, self.tables.log_joints(cells)[:, 0], strict=True
        ):
            if weight > 0:
                label = (
                    f"parent {self.naive.labels(row, parent, first)[0]} (weight {weight / weights.sum():.4g})"
                )
                asides.append(Step(label, joint, self._product(parent, cells[0])))
        return asides

    def _product(self, parent: int, cells: np.ndarray) -> list[str]:
        """P(class, parent's value) times each P(child's value | class, parent's value), as fractions."""
        if len(cells) > WORKED_COLUMNS:
            return []
        count, total, alpha, n_cells = (part[..., cells[parent]] for part in self.joint)
        factors = [fractions(count + alpha, total + alpha * n_cells)]
        for child in np.flatnonzero((cells >= 0) & (np.arange(len(cells)) != parent)).tolist():
            count, total = self.tables.counts_given(parent, cells[parent], child, cells[child])
            alpha = self.child_alpha[child]
            factors.append(fractions(count + alpha, total + alpha * self.naive.values.n_values[child]))
        return [" x ".join(own) for own in zip(*factors, strict=True)]

    def listings(self) -> list[Listing]:
        return self.naive.listings()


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
