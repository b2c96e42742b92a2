"""Left-out evidence of words. A word that only the row has leaves with it."""

from functools import partial

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.blocks import Sparse
from tallybayes.models.default.tallies.portions import PortionCounter
from tallybayes.models.default.training.left_out import CorrectedFamily
from tallybayes.models.default.training.rows import Rows
from tallybayes.models.default.words import N_SIDES, WordTally, group_of, n_word_terms, word_evidence
from tallybayes.scoring.terms import row_slices
from tallybayes.tallies.statistic import ROUNDING
from tallybayes.tallies.words import WordCounter

WORD_DAMPING = 0.2
"""Added to the variance of each word, so that the correction of a rare one is small."""


class WordFamily(CorrectedFamily):
    """Each group of words for a class, then each against it, and last the corrections."""

    def __init__(self, rows: Rows, counter: PortionCounter, tally: WordTally, unit: float | None) -> None:
        self.rows, self.tally, self.size = rows, tally, n_word_terms(counter)
        bags, portions = counter.rows(rows.batch)
        self.unit = unit or rows.unit * (float(portions.mean()) if portions.any() else 1.0)
        """How much one observation adds to a word's count, on average."""
        words = bags.columns
        if isinstance(counter.items, WordCounter) and tally.vocabulary is not None:
            own = counter.items.bag(rows.batch).vocabulary
            words = words if own is tally.vocabulary else tally.vocabulary.find(own).astype(np.int32)[words]
        self.bags = Sparse(bags.offsets, words, bags.values * tally.known[words], len(tally.known))
        self.portions = portions
        if len(rows) < rows.batch.n_rows:
            self.portions = Sparse(bags.offsets, words, portions, bags.width)[rows.picked].values
            self.bags = self.bags[rows.picked]
        self.corrections = np.zeros(tally.counts.shape, np.float32)

    def fill(self, terms: np.ndarray, out: np.ndarray) -> None:
        rows, slots = self.rows, np.full(self.size, -1)
        slots[terms], out[:] = np.arange(len(terms)), 0
        if slots[:-1].max() >= 0:
            slices = row_slices(len(rows), 16 * rows.n_classes * (1 + len(self.portions) // len(rows)))
            fill = partial(self._fill_groups, slots[:-1].reshape(N_SIDES, -1), out)
            rows.each(lambda place: fill(slices[place]), len(slices))
        if slots[-1] >= 0:
            self._fill_corrections(out[slots[-1]])

    def _fill_groups(self, slots: np.ndarray, out: np.ndarray, some: slice) -> None:
        rows, tally, bags = self.rows, self.tally, self.bags[some]
        row, words = bags.rows_of_entries() + some.start, bags.columns[bags.entries]
        held, totals = rows.held[row] * self.portions[bags.entries], tally.totals[words]
        stays = np.flatnonzero(totals * (1 - ROUNDING) > held)
        row, words, held, amounts = row[stays], words[stays], held[stays], bags.values[bags.entries][stays]
        counts = tally.counts.take(words, axis=1)
        counts[rows.own[row], np.arange(len(row))] -= held
        counts = np.multiply(counts, 1 / self.unit, dtype=np.float32).clip(0)
        groups = group_of(tally.orders[words], (totals[stays] - held) / self.unit)
        for own_slots, evidence in zip(slots, word_evidence(counts, tally.shares), strict=True):
            _add_words(evidence, amounts, own_slots[groups], row, out)

    def _fill_corrections(self, out: np.ndarray) -> None:
        rows, bags = self.rows, self.bags
        scores = np.empty((rows.n_classes, len(rows)), np.float32)

        def one(k: int) -> None:
            if self.errors is None:
                evidence = bags.values * self.corrections[k, bags.columns]
                scores[k] = np.bincount(bags.rows_of_entries(), evidence, len(rows))
            else:
                errors = (self.errors[0, k], self.errors[1, k], rows.weights, rows.left)
                _correct_words(
                    bags.offsets, bags.columns, bags.values, *errors, self.corrections[k], scores[k]
                )

        rows.each(one, rows.n_classes)
        out[:] = scores[1:] - scores[0]


@kernel
def _add_words(
    evidence: np.ndarray, amounts: np.ndarray, terms: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    for entry in range(len(rows)):
        if terms[entry] >= 0:
            term, row, amount = np.uint64(terms[entry]), np.uint64(rows[entry]), np.float32(amounts[entry])
            for k in range(out.shape[1]):
                out[term, k, row] += amount * (evidence[k + 1, entry] - evidence[0, entry])


@kernel
def _correct_words(
    offsets: np.ndarray,
    words: np.ndarray,
    amounts: np.ndarray,
    surprise: np.ndarray,
    variance: np.ndarray,
    weights: np.ndarray,
    left: np.ndarray,
    corrections: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Learn one class's corrections, and write what each row would get from those of the other rows."""
    sums = np.zeros((len(corrections), 2), np.float32)
    for i in range(len(scores)):
        for entry in range(np.uint64(offsets[i]), np.uint64(offsets[i + 1])):
            word, amount = np.uint64(words[entry]), amounts[entry]
            sums[word, 0] += weights[i] * amount * surprise[i]
            sums[word, 1] += weights[i] * amount * amount * variance[i]
    for place in range(len(sums)):
        corrections[place] = sums[place, 0] / (sums[place, 1] + WORD_DAMPING)
    for i in range(len(scores)):
        score = 0.0
        for entry in range(np.uint64(offsets[i]), np.uint64(offsets[i + 1])):
            word, amount = np.uint64(words[entry]), amounts[entry]
            others = max(sums[word, 1] - left[i] * amount * amount * variance[i], 0.0)
            score += amount * (sums[word, 0] - left[i] * amount * surprise[i]) / (others + WORD_DAMPING)
        scores[i] = score
