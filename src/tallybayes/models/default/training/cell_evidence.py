"""Left-out evidence of the terms that are read from cells: single columns and combinations."""

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.models.default.columns import PRIOR_ROWS, blurred, blurs_of, class_shares
from tallybayes.models.default.combinations import EXPECTED_ROWS, separately
from tallybayes.models.default.tallies.combinations import Combinations
from tallybayes.models.default.training.left_out import CorrectedFamily, Family
from tallybayes.models.default.training.rows import Rows
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.statistic import remainder

DAMPING = 3.0
"""Added to the variance of each cell of a combination, so that one with few rows counts for little."""


class CellFamily(Family):
    """Terms that compare the counts of a row's cell with what is expected there."""

    def __init__(self, rows: Rows, counter: CellCounter, tally: Cells) -> None:
        self.rows, self.tally, self.cells = rows, tally, rows.cells(counter, tally)
        self.width = len(self.cells)

    def fill_from(
        self, columns: np.ndarray, counts: np.ndarray, added: np.ndarray, slots: np.ndarray, out: np.ndarray
    ) -> None:
        """Write log(1 + count / added), which is the evidence up to a number that all classes share."""
        rows, inverses, totals = self.rows, 1 / added, self.rows.totals[self.rows.own]
        rest = remainder(totals, rows.held)
        rarer = np.divide(totals, rest, out=np.zeros(len(rows)), where=rest > 0)

        def one(place: int) -> None:
            column, own = columns[place], out[slots[place]]
            start, stop = self.tally.starts[column : column + 2]
            _left_out_odds(self.cells[column], start, stop, counts, inverses, rows.own, rows.held, rarer, own)
            np.log(own, out=own)

        rows.each(one, len(columns))


@kernel
def _left_out_odds(
    cells: np.ndarray,
    start: int,
    stop: int,
    counts: np.ndarray,
    inverses: np.ndarray,
    own: np.ndarray,
    held: np.ndarray,
    rarer: np.ndarray,
    out: np.ndarray,
) -> None:
    """`inverses` is classes x cells, or classes x 1. Without a row, its class is `rarer` by some factor."""
    n_rows, step = len(own), np.uint64(inverses.shape[1] > 1)
    odds, mine, first = (
        np.empty(stop - start, np.float32),
        np.empty(n_rows, np.float32),
        np.empty(n_rows, np.float32),
    )
    for i in range(n_rows):
        own_class, own_cell = np.uint64(own[i]), np.uint64(start + cells[i])
        rest = max(counts[own_class, own_cell] - held[i], 0.0) * rarer[i]
        mine[i] = 1 + min(rest * inverses[own_class, own_cell * step], 1e30)
    for k in range(len(counts)):
        line = first if k == 0 else out[k - 1]
        for cell in range(np.uint64(start), np.uint64(stop)):
            odds[cell - np.uint64(start)] = 1 + min(counts[k, cell] * inverses[k, cell * step], 1e30)
        for i in range(n_rows):
            line[i] = odds[np.uint32(cells[i])]
        for i in range(n_rows):
            line[i] = (mine[i] if own[i] == k else line[i]) / (first[i] if k else np.float32(1))


class ColumnFamily(CellFamily):
    """Each column at the first bandwidth, then each at the second, and so on."""

    def __init__(self, rows: Rows, counter: CellCounter, tally: Cells) -> None:
        super().__init__(rows, counter, tally)
        self.counts = [blurred(tally, blur) for blur in blurs_of(counter.coding)]
        self.size = len(self.counts) * self.width

    def fill(self, terms: np.ndarray, out: np.ndarray) -> None:
        added = PRIOR_ROWS * self.rows.unit * class_shares(self.rows.totals)
        views, columns = np.divmod(terms, self.width)
        for view in set(views.tolist()):
            slots = np.flatnonzero(views == view)
            self.fill_from(columns[slots], self.counts[view], added, slots, out)


class CombinationFamily(CellFamily, CorrectedFamily):
    """The first combination's departure and its correction, then the second's, and so on.

    The row stays in what the columns predict separately. That rests on far more rows than the cell does,
    and can only make the term look worse.
    """

    def __init__(self, rows: Rows, counter: CellCounter, tally: Cells) -> None:
        super().__init__(rows, counter, tally)
        assert isinstance(counter.coding, Combinations)
        self.added = EXPECTED_ROWS * rows.unit * separately(counter.coding, tally, rows.totals, rows.unit)
        self.counts, self.size = tally.counts.copy(), 2 * self.width
        self.counts[:, tally.starts[:-1]] = 0
        self.corrections = np.zeros(tally.counts.shape, np.float32)

    def fill(self, terms: np.ndarray, out: np.ndarray) -> None:
        rows, (columns, kinds) = self.rows, np.divmod(terms, 2)
        departures, corrected = np.flatnonzero(kinds == 0), np.flatnonzero(kinds == 1)
        self.fill_from(columns[departures], self.counts, self.added, departures, out)

        def one(place: int) -> None:
            column, own = columns[corrected[place]], out[corrected[place]]
            start, stop = self.tally.starts[column : column + 2]
            if self.errors is None:
                corrections = self.corrections[:, start:stop].take(self.cells[column], axis=1)
                own[:] = corrections[1:] - corrections[0]
            else:
                _correct(
                    self.cells[column],
                    start,
                    stop,
                    self.errors,
                    rows.weights,
                    rows.left,
                    self.corrections,
                    own,
                )

        rows.each(one, len(corrected))


@kernel
def _correct(
    cells: np.ndarray,
    start: int,
    stop: int,
    errors: np.ndarray,
    weights: np.ndarray,
    left: np.ndarray,
    corrections: np.ndarray,
    out: np.ndarray,
) -> None:
    """Learn one combination's corrections, and write what each row would get from those of the other rows."""
    n_rows, damping = len(cells), np.float32(DAMPING)
    sums, first = np.empty((stop - start, 2), np.float32), np.empty(n_rows, np.float32)
    variances = np.empty(n_rows, np.float32)
    for k in range(len(corrections)):
        surprise, variance, line = errors[0, k], errors[1, k], first if k == 0 else out[k - 1]
        for cell in range(len(sums)):
            sums[cell, 0], sums[cell, 1] = 0, damping
        for i in range(n_rows):
            sums[np.uint32(cells[i]), 0] += weights[i] * surprise[i]
            sums[np.uint32(cells[i]), 1] += weights[i] * variance[i]
        for cell in range(len(sums)):
            corrections[k, start + cell] = sums[cell, 0] / sums[cell, 1]
        for i in range(n_rows):
            line[i], variances[i] = sums[np.uint32(cells[i]), 0], sums[np.uint32(cells[i]), 1]
        for i in range(n_rows):
            line[i] = (line[i] - left[i] * surprise[i]) / max(variances[i] - left[i] * variance[i], damping)
        for i in range(n_rows if k else 0):
            line[i] -= first[i]
