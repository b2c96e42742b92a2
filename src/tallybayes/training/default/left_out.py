"""The evidence that each term gives a training row when the tally is without that row.

So no rows are set aside for validation, and a column that only names its rows earns no weight.
Evidence is float32, as terms x (classes - 1) x rows: each class against the first.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.models.default.clouds import Shapes
from tallybayes.models.default.columns import PRIOR_ROWS, blurred, blurs_of, class_shares
from tallybayes.models.default.combinations import EXPECTED_ROWS, separately
from tallybayes.models.default.words import N_SMOOTHINGS, WordTally, group_of, n_groups, word_evidence
from tallybayes.models.terms import row_slices
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.default.combinations import Combinations
from tallybayes.tallies.default.portions import PortionCounter
from tallybayes.tallies.default.scatter import Scatter, ScatterCounter
from tallybayes.tallies.statistic import ROUNDING, remainder
from tallybayes.tallies.words import WordCounter
from tallybayes.training.default.rows import Rows

DAMPING = 3.0
"""Added to the variance of each cell of a combination, so that one with few rows counts for little."""
FOLDS = 5
"""A cloud leaves out a fifth of the rows at a time."""


class Family(ABC):
    """The terms of one part of the tally."""

    size: int
    rows: Rows

    @abstractmethod
    def fill(self, terms: np.ndarray, out: np.ndarray) -> None:
        """Write the evidence of some terms, which are in rising order."""


class CellFamily(Family):
    """Terms that compare the counts of a row's cell with what is expected there."""

    def __init__(self, rows: Rows, counter: CellCounter, tally: Cells) -> None:
        self.rows, self.tally, self.cells = rows, tally, rows.cells(counter, tally)
        self.width, totals = len(self.cells), rows.totals[rows.own]
        rest = remainder(totals, rows.held)
        self.taken = np.stack([rows.held, np.divide(totals, rest, out=np.zeros(len(rows)), where=rest > 0)])
        """What leaves the count of a row's cell with it, and the factor by which its class is then rarer."""

    def fill_from(
        self, columns: np.ndarray, counts: np.ndarray, added: np.ndarray, slots: np.ndarray, out: np.ndarray
    ) -> None:
        """Write log(1 + count / added), which is the evidence up to a number that all classes share."""
        rows = self.rows
        _left_out_odds(self.cells, columns, counts, 1 / added, rows.own, self.taken, slots, out)
        for slot in slots.tolist():
            np.log(out[slot], out=out[slot])


@kernel
def _left_out_odds(
    cells: np.ndarray, columns: np.ndarray, counts: np.ndarray, inverses: np.ndarray,
    own: np.ndarray, taken: np.ndarray, slots: np.ndarray, out: np.ndarray,
) -> None:
    """`inverses` is classes x cells, or classes x 1 if all cells have the same."""
    n_rows, step = len(own), np.uint32(inverses.shape[1] > 1)
    odds, mine, first = np.empty(counts.shape[1], np.float32), np.empty(n_rows, np.float32), np.empty(n_rows, np.float32)
    for term in range(len(columns)):
        places, lowest, highest = cells[columns[term]], len(odds), 0
        for i in range(n_rows):
            lowest, highest = min(lowest, places[i]), max(highest, places[i])
        for i in range(n_rows):
            own_class, own_cell = np.uint32(own[i]), np.uint32(places[i])
            rest = max(counts[own_class, own_cell] - taken[0, i], 0.0) * taken[1, i]
            mine[i] = 1 + min(rest * inverses[own_class, own_cell * step], 1e30)
        for k in range(len(counts)):
            line = first if k == 0 else out[slots[term], k - 1]
            for cell in range(lowest, highest + 1):
                odds[cell] = 1 + min(counts[k, cell] * inverses[k, cell * step], 1e30)
            for i in range(n_rows):
                line[i] = odds[np.uint32(places[i])]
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
        for view, counts in enumerate(self.counts):
            slots = np.flatnonzero(terms // self.width == view)
            self.fill_from(terms[slots] % self.width, counts, added, slots, out)


class CombinationFamily(CellFamily):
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
        self.corrections = np.zeros(tally.counts.shape)
        """Classes x cells. These rows had no part in them, unless `proba` is set."""
        self.proba: np.ndarray | None = None
        """If set, `fill` learns the corrections from what these probabilities get wrong."""

    def fill(self, terms: np.ndarray, out: np.ndarray) -> None:
        rows, (columns, kinds) = self.rows, np.divmod(terms, 2)
        departures, corrected = np.flatnonzero(kinds == 0), np.flatnonzero(kinds == 1)
        self.fill_from(columns[departures], self.counts, self.added, departures, out)
        if self.proba is None:
            for slot in corrected.tolist():
                corrections = self.corrections.take(self.cells[columns[slot]], axis=1)
                out[slot] = corrections[1:] - corrections[0]
        else:
            surprises, variances = -rows.residuals(self.proba), self.proba * (1 - self.proba)
            shares = np.stack([rows.weights, rows.held / rows.unit], dtype=np.float32)
            _correct(self.cells, columns[corrected], surprises, variances, shares, self.corrections, corrected, out)


@kernel
def _correct(
    cells: np.ndarray, columns: np.ndarray, surprises: np.ndarray, variances: np.ndarray, shares: np.ndarray,
    corrections: np.ndarray, slots: np.ndarray, out: np.ndarray,
) -> None:
    """A cell's correction is (observed - expected) / (variance + damping): one Newton step for a bias of its own.

    `shares` has what each row counts for, and how much of that is left out to score it.
    """
    n_classes, n_rows = surprises.shape
    sums, first = np.empty((corrections.shape[1], 2), np.float32), np.empty(n_rows, np.float32)
    weights, held, damping = shares[0], shares[1], np.float32(DAMPING)
    for term in range(len(columns)):
        own, lowest, highest = cells[columns[term]], len(sums), 0
        for i in range(n_rows):
            lowest, highest = min(lowest, own[i]), max(highest, own[i])
        for k in range(n_classes):
            surprise, variance = surprises[k], variances[k]
            line = first if k == 0 else out[slots[term], k - 1]
            for cell in range(lowest, highest + 1):
                sums[cell, 0], sums[cell, 1] = 0, damping
            for i in range(n_rows):
                sums[np.uint32(own[i]), 0] += weights[i] * surprise[i]
                sums[np.uint32(own[i]), 1] += weights[i] * variance[i]
            for i in range(n_rows):
                above, below = sums[np.uint32(own[i]), 0], sums[np.uint32(own[i]), 1]
                line[i] = (above - held[i] * surprise[i]) / max(below - held[i] * variance[i], damping)
            for i in range(n_rows if k else 0):
                line[i] -= first[i]
            for cell in range(lowest, highest + 1):
                corrections[k, cell] = sums[cell, 0] / sums[cell, 1]


class CloudFamily(Family):
    """The common shape, then the classes' own."""

    size = 2

    def __init__(self, rows: Rows, counter: ScatterCounter, tally: Scatter) -> None:
        self.rows, self.counter, self.tally = rows, counter, tally

    def fill(self, terms: np.ndarray, out: np.ndarray) -> None:
        rows, points = self.rows, self.counter.points(self.rows.batch)
        by_class = np.argsort(rows.own.astype(np.int16), kind="stable")
        out[:] = 0
        for first in range(min(FOLDS, len(rows))):
            fold = by_class[first::FOLDS]
            own = points.take(rows.picked[fold], axis=0)
            part = Scatter.of(own, rows.own[fold], rows.tallied[fold], rows.n_classes)
            totals = remainder(rows.totals, part.products[:, 0, 0]).clip(0)
            if totals.any():
                evidence = Shapes(self.tally - part, totals, rows.unit).evidence(own)[terms]
                evidence[:, totals == 0] = 0
                out[:, :, fold] = evidence[:, 1:] - evidence[:, :1]


class WordFamily(Family):
    """Each group of words under the first way of smoothing, then under the second, and so on."""

    def __init__(self, rows: Rows, counter: PortionCounter, tally: WordTally, unit: float | None) -> None:
        self.rows, self.counter, self.tally, self.size = (
            rows,
            counter,
            tally,
            N_SMOOTHINGS * n_groups(counter),
        )
        portions = counter.rows(rows.batch)[1]
        self.unit = unit or rows.unit * (float(portions.mean()) if portions.any() else 1.0)
        """How much one observation adds to a word's count, on average."""

    def fill(self, terms: np.ndarray, out: np.ndarray) -> None:
        rows, tally, (bags, portions) = self.rows, self.tally, self.counter.rows(self.rows.batch)
        places = np.arange(bags.width)
        if isinstance(self.counter.items, WordCounter) and tally.vocabulary is not None:
            own = self.counter.items.bag(rows.batch).vocabulary
            places = places if own is tally.vocabulary else tally.vocabulary.find(own)
        slots = np.full(self.size, -1)
        slots[terms], out[:] = np.arange(len(terms)), 0
        starts, sizes = bags.offsets[rows.picked], np.diff(bags.offsets)[rows.picked]
        for some in row_slices(len(rows), 16 * rows.n_classes * (1 + int(sizes.mean()))):
            row = np.repeat(np.arange(len(rows))[some], sizes[some])
            entries = np.arange(len(row)) + np.repeat(
                starts[some] + sizes[some] - np.cumsum(sizes[some]), sizes[some]
            )
            words, held = places[bags.columns[entries]], rows.held[row] * portions[entries]
            stays = np.flatnonzero((self._totals[words] * (1 - ROUNDING) > held) & tally.known[words])
            row, words, amounts = row[stays], words[stays], bags.values[entries[stays]]
            counts = tally.counts.take(words, axis=1)
            counts[rows.own[row], np.arange(len(row))] -= held[stays]
            counts = (counts / self.unit).astype(np.float32).clip(0)
            groups = group_of(tally.orders[words], counts.sum(axis=0))
            for own_slots, evidence in zip(
                slots.reshape(N_SMOOTHINGS, -1), word_evidence(counts, tally.shares), strict=True
            ):
                _add_words(evidence, amounts, own_slots[groups], row, out)

    @cached_property
    def _totals(self) -> np.ndarray:
        return self.tally.counts.sum(axis=0)


@kernel
def _add_words(
    evidence: np.ndarray, amounts: np.ndarray, terms: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    for k in range(1, len(evidence)):
        for entry in range(len(rows)):
            if terms[entry] >= 0:
                gap = evidence[k, entry] - evidence[0, entry]
                out[np.uint64(terms[entry]), k - 1, np.uint64(rows[entry])] += amounts[entry] * gap
