"""Binary columns: each is a coin with its own bias in each class, so absence is evidence too."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.models.bags import BagTerm, ColumnItems, add_bags
from tallybayes.models.smoothing import log_laplace
from tallybayes.scoring.simd import padded
from tallybayes.scoring.terms import Listing, Step, fractions
from tallybayes.tallies.statistic import remainder
from tallybayes.tallies.sums import AS_THEY_ARE, Sums, missing_cells

LISTED = 30
"""Up to this many columns, a worked row lists the absent ones one by one."""


class Bernoulli(BagTerm):
    """P(present | class) = (rows with it + alpha) / (rows + 2 alpha).

    A row starts with every column absent, and each present one swaps its factor. So the cost follows the
    present columns alone.
    """

    kind = "binary"

    def __init__(
        self, items: ColumnItems, sums: Sums, totals: np.ndarray, alpha: Any, kept: np.ndarray | None = None
    ) -> None:
        self.alpha = np.broadcast_to(alpha, sums.width)
        rows = remainder(totals[:, None], np.asarray(sums.missing))
        self.rows, lacking = np.broadcast_to(rows, sums.sums.shape), rows - sums.sums
        self.log_present = log_laplace(sums.sums, rows, alpha, 2)
        self.log_absent = log_laplace(lacking.clip(0, out=lacking), rows, alpha, 2)
        known = np.ones(sums.width, bool) if kept is None else kept
        self.log_present[:, ~known] = self.log_absent[:, ~known] = 0
        present, self.absent, self.zeros = self.log_present, self.log_absent, None
        if not np.all(alpha):  # A factor of zero cannot be swapped out again, so those are counted apart.
            never, always = np.isneginf(present), np.isneginf(self.absent)
            present, self.absent = np.where(never, 0, present), np.where(always, 0, self.absent)
            self.zeros = padded((never * 1.0 - always).T), always * 1.0
        self.all_absent = self.absent.sum(axis=1)
        super().__init__(items, sums.sums, present - self.absent, known)

    def add_to(self, batch: Batch, scores: np.ndarray) -> None:
        scores += self.all_absent
        self._swap(batch, self.table, self.absent, scores)
        if self.zeros is not None:
            zeros = np.tile(self.zeros[1].sum(axis=1), (batch.n_rows, 1))
            self._swap(batch, *self.zeros, zeros)
            scores[zeros > 1e-9] = -np.inf

    def _swap(self, batch: Batch, table: np.ndarray, absent: np.ndarray, scores: np.ndarray) -> None:
        rows = self.items.rows(batch)
        if not add_bags(rows, self.items.cut, table, scores):
            self.items.check(batch)
            add_bags(missing_cells(rows), AS_THEY_ARE, padded(-absent.T), scores)

    def working(self, item: int, present: bool = True) -> Sequence[str]:
        ones, rows, alpha = self.counts[:, item], self.rows[:, item], self.alpha[item]
        return fractions((ones if present else rows - ones) + alpha, rows + 2 * alpha)

    def words(self, row: Batch) -> dict[str, np.ndarray]:
        return {step.label: step.log for step in self.steps(row)[0]}

    def steps(self, row: Batch) -> list[list[Step]]:
        _, items, amounts = self.entries(row)
        cells = self.items.rows(row)
        is_absent = self.known[:-1].copy()
        is_absent[items] = False
        is_absent[cells.columns[cells.entries][np.isnan(cells.values[cells.entries])]] = False
        steps = [
            Step(f"{name} = 1", self.log_present[:, item], self.working(item))
            if share == 1
            else Step(
                f"{name} = {share:g}", self.absent[:, item] + share * self.table[item, : self.n_classes]
            )
            for name, item, share in zip(self.items.spelled(items), items, amounts, strict=True)
        ]
        absent = np.flatnonzero(is_absent)
        if len(absent) > LISTED or not (steps or len(absent)):
            return [[*steps, Step(f"{len(absent):,} absent columns", self.log_absent[:, absent].sum(axis=1))]]
        for name, item in zip(self.items.spelled(absent), absent.tolist(), strict=True):
            steps.append(Step(f"{name} = 0", self.log_absent[:, item], self.working(item, present=False)))
        return [steps]

    def listings(self) -> list[Listing]:
        return [
            replace(listing, evidence=self.log_present.T[self.known[:-1]]) for listing in super().listings()
        ]
