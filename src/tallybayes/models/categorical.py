"""Categories, and numbers in bins: the smoothed share of each value within each class."""

from collections.abc import Sequence

import numpy as np

from tallybayes.data.schema import Schema
from tallybayes.models.lookup import Lookup
from tallybayes.models.smoothing import log_laplace
from tallybayes.scoring.terms import LeftOut, fractions
from tallybayes.tallies.cells import Cells
from tallybayes.tallies.coding import Bins, Coding
from tallybayes.tallies.statistic import remainder


class ValueCounts:
    """What smoothing needs to know of each column: its values, and how many rows have one.

    A spelled-out category is a value only if some row has it. Bins, which come as a `range`, all are.
    """

    def __init__(self, cells: Cells) -> None:
        starts, sizes = cells.starts[:-1], np.diff(cells.starts)
        self.column_of = np.repeat(np.arange(len(sizes)), sizes)
        """The column of each cell."""
        self.seen = cells.counts.sum(axis=0) > 0
        self.seen[starts] = False
        self.declared = np.repeat([isinstance(values, range) for values in cells.levels], sizes)
        self.declared[starts] = False
        self.is_value = self.seen | self.declared
        self.n_values = np.add.reduceat(self.is_value, starts, dtype=np.int64)
        self.totals = np.add.reduceat(cells.counts * self.is_value, starts, axis=1)
        """Classes x columns: the rows in which the column is not missing."""


class Shares(Lookup):
    """P(value | class) by Laplace smoothing. Missing cells and unseen values are skipped."""

    def __init__(
        self, schema: Schema, coding: Coding, cells: Cells, alpha: float, columns: np.ndarray | None = None
    ) -> None:
        self.alpha, self.values = alpha, ValueCounts(cells)
        self.kind = "bins" if isinstance(coding, Bins) else "category"
        j = self.values.column_of
        table = log_laplace(cells.counts, self.values.totals[:, j], alpha, self.values.n_values[j])
        known = self.values.is_value if alpha > 0 else self.values.seen
        super().__init__(schema, coding, cells, table, known, columns)

    def working(self, column: int, cell: int) -> Sequence[str]:
        below = self.values.totals[:, column] + self.alpha * self.values.n_values[column]
        return fractions(self.cells.counts[:, cell] + self.alpha, below)

    @property
    def can_leave_out(self) -> bool:
        return not self.values.declared.any()

    def add_left_out(self, rows: LeftOut, scores: np.ndarray) -> None:
        cells, own = self.cells_of(rows.batch), rows.shares(self.n_classes)[:, None]
        counts = remainder(self.cells.counts.T[cells], own).clip(0)
        totals = remainder(self.values.totals.T[self.columns], own).clip(0)
        evidence = log_laplace(counts, totals, self.alpha, self.values.n_values[self.columns, None])
        is_known = (cells >= 0) & counts.any(axis=2)  # A value that only this row has is new to the rest.
        scores += evidence.sum(axis=1, where=is_known[:, :, None])
