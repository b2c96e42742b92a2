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
from tallybayes.models.default.combinations import baselines
from tallybayes.models.default.words import N_SMOOTHINGS, WordTally, group_of, n_groups, word_evidence
from tallybayes.models.terms import row_slices
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.default.combinations import Combinations
from tallybayes.tallies.default.portions import PortionCounter
from tallybayes.tallies.default.scatter import Scatter, ScatterCounter
from tallybayes.tallies.statistic import ROUNDING, remainder
from tallybayes.tallies.words import WordCounter
from tallybayes.training.default.rows import Rows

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
        self.rarer = np.divide(totals, rest, out=np.zeros(len(rows)), where=rest > 0)
        """Without the row, its class is rarer by this factor."""

    def fill_from(self, columns: np.ndarray, counts: np.ndarray, added: np.ndarray, out: np.ndarray) -> None:
        """The evidence is log(1 + count / added), up to a number that is the same for all classes."""
        rows = self.rows
        _left_out_odds(self.cells, columns, counts, 1 / added, rows.own, rows.held, self.rarer, out)
        np.log(out, out=out)


@kernel
def _left_out_odds(
    cells: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    inverses: np.ndarray,
    own: np.ndarray,
    held: np.ndarray,
    rarer: np.ndarray,
    out: np.ndarray,
) -> None:
    """`inverses` is classes x cells, or classes x 1 if all cells have the same."""
    step, first = np.uint64(inverses.shape[1] > 1), np.empty(len(own), np.float32)
    for term in range(len(columns)):
        places = cells[columns[term]]
        for k in range(len(counts)):
            line, own_counts, own_inverses = first if k == 0 else out[term, k - 1], counts[k], inverses[k]
            for i in range(len(own)):
                cell = np.uint64(places[i])
                count = own_counts[cell]
                count = max(count - held[i], 0.0) * rarer[i] if own[i] == k else count
                line[i] = 1 + min(count * own_inverses[cell * step], 1e30)
            if k > 0:
                for i in range(len(own)):
                    line[i] /= first[i]


class ColumnFamily(CellFamily):
    """Each column at the first bandwidth, then each at the second, and so on."""

    def __init__(self, rows: Rows, counter: CellCounter, tally: Cells) -> None:
        super().__init__(rows, counter, tally)
        self.counts = [blurred(tally, blur) for blur in blurs_of(counter.coding)]
        self.size = len(self.counts) * self.width

    def fill(self, terms: np.ndarray, out: np.ndarray) -> None:
        added = PRIOR_ROWS * self.rows.unit * class_shares(self.rows.totals)
        bounds = np.searchsorted(terms, np.arange(len(self.counts) + 1) * self.width)
        for counts, start, stop in zip(self.counts, bounds, bounds[1:], strict=False):
            self.fill_from(terms[start:stop] % self.width, counts, added, out[start:stop])


class CombinationFamily(CellFamily):
    """The first combination against each baseline, then the second, and so on.

    The row stays in what the columns predict separately. That rests on far more rows than the cell does,
    and can only make the term look worse.
    """

    def __init__(self, rows: Rows, counter: CellCounter, tally: Cells) -> None:
        super().__init__(rows, counter, tally)
        assert isinstance(counter.coding, Combinations)
        self.added = [
            m * expected for expected, m in baselines(counter.coding, tally, rows.totals, rows.unit)
        ]
        self.counts, self.size = tally.counts.copy(), 2 * self.width
        self.counts[:, tally.starts[:-1]] = 0

    def fill(self, terms: np.ndarray, out: np.ndarray) -> None:
        for baseline, added in enumerate(self.added):
            places = np.flatnonzero(terms % 2 == baseline)
            own = np.empty((len(places), *out.shape[1:]), np.float32)
            self.fill_from(terms[places] // 2, self.counts, added, own)
            out[places] = own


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
