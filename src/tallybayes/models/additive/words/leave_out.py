"""Scoring training rows as if the tally had not seen them. Near copies are left out together.

The kernels go word by word through an inverted index, in which the rows of one group of copies are neighbours.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tallybayes.compiled import kernel, step
from tallybayes.data.blocks import offsets_of
from tallybayes.models.additive.words.counts import Documents, TermCounter, TermCounts
from tallybayes.models.additive.words.evidence import N_BANDS, balancing, band, evidence, n_bands
from tallybayes.models.additive.words.sample import Sample
from tallybayes.tallies.vocabulary import find_sorted

STEP_RIDGE = 0.3
"""Added to the curvature of each cell's Newton step, so that the step of a rare word is small."""
MANY_CLASSES = 32
"""A word that more classes have would take most of the time. It gets no Newton steps, and a row is left out of the
evidence for its own class alone, since that for the others hardly moves."""


class _Postings(NamedTuple):
    """The rows that have each word."""

    starts: np.ndarray
    rows: np.ndarray
    values: np.ndarray
    gains: np.ndarray
    """What each added to its cell's balanced count."""
    classes: np.ndarray
    """Of each row, as is `groups`."""
    groups: np.ndarray


class _Cells(NamedTuple):
    """The tally."""

    places: np.ndarray
    """The place in the tally of each of the postings' words, or -1 for one that is not scored."""
    keys: np.ndarray
    starts: np.ndarray
    frequencies: np.ndarray
    classes: np.ndarray
    counts: np.ndarray
    """Balanced."""
    rows: np.ndarray
    min_count: int


class LeaveOut:
    """The held-out scores of a sample's rows."""

    def __init__(
        self, sample: Sample, counts: TermCounts, n_classes: int, copies: float, min_count: int
    ) -> None:
        documents, classes, weights, groups = sample.documents, sample.classes, sample.weights, sample.groups
        factors, frequencies = balancing(counts, n_classes, copies), counts.document_frequencies
        places = find_sorted(counts.keys, documents.keys)
        places[np.append(frequencies, 0)[places] <= min_count] = -1
        starts = offsets_of(np.bincount(documents.words, minlength=len(places)))
        inverted = _invert(documents, np.argsort(groups), weights * factors[classes], starts[:-1].copy())
        balanced = counts.counts * factors[counts.classes]
        self.n_classes, self.postings = n_classes, _Postings(starts, *inverted, classes, groups)
        self.cells = _Cells(
            places,
            counts.keys,
            counts.starts,
            frequencies,
            counts.classes,
            balanced,
            counts.rows,
            int(min_count),
        )

    def features(self, rows: np.ndarray, counter: TermCounter) -> np.ndarray:
        """Each kind of evidence in each band x some rows x classes."""
        slots = np.arange(N_BANDS) + np.array([[0], [n_bands(counter)]])
        return self._summed(rows, slots, np.ones((2, N_BANDS)), 2 * n_bands(counter))

    def scores(self, rows: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Some rows x classes: the weighted sum of the features, which are never held."""
        return self._summed(rows, np.zeros((2, N_BANDS), np.int64), coefficients, 1)[0]

    def newton_steps(
        self, gradients: np.ndarray, curvatures: np.ndarray, kinds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """One Newton step for the weight of each cell, and the scores that each row gets from the other rows' steps.

        `gradients` and `curvatures` are rows x classes. Each of the tally's words is of kind 0 or 1, and the scores
        are kinds x rows x classes.
        """
        steps, scores = np.zeros(len(self.cells.rows)), np.zeros((2, *gradients.T.shape))
        _newton_steps(
            self.postings, self.cells, kinds, gradients.T.copy(), curvatures.T.copy(), steps, scores
        )
        return steps, scores.transpose(0, 2, 1)

    def _summed(self, rows: np.ndarray, slots: np.ndarray, factors: np.ndarray, n_slots: int) -> np.ndarray:
        places, out = np.full(len(self.postings.groups), -1), np.zeros((n_slots, len(rows), self.n_classes))
        places[rows] = np.arange(len(rows))
        if len(rows):
            _add_evidence(self.postings, self.cells, places, slots, factors, out)
        return out


@kernel
def _invert(
    documents: Documents, order: np.ndarray, weights: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    offsets, words, values, frequencies, _ = documents
    rows, moved, gains = np.empty(len(words), np.uint32), np.empty(len(words)), np.empty(len(words))
    for row in order:
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            word = np.uint64(words[entry])
            at = np.uint64(ends[word])
            rows[at], moved[at], gains[at] = row, values[entry], weights[row] * frequencies[entry]
            ends[word] += 1
    return rows, moved, gains


@step
def _group_end(rows: np.ndarray, groups: np.ndarray, start: np.uint64, stop: np.uint64) -> np.uint64:
    """Where the postings of one group of copies end."""
    end = start + np.uint64(1)
    while end < stop and groups[rows[end]] == groups[rows[start]]:
        end += np.uint64(1)
    return end


@kernel
def _add_evidence(
    postings: _Postings,
    cells: _Cells,
    places: np.ndarray,
    slots: np.ndarray,
    factors: np.ndarray,
    out: np.ndarray,
) -> None:
    """out[slots[kind, band], places[row], class] += factors[kind, band] * value * evidence."""
    starts, rows, values, gains, classes, groups = postings
    words, keys, cell_starts, frequencies, cell_classes, counts, cell_rows, min_count = cells
    held, held_rows = np.zeros(out.shape[2]), np.zeros(out.shape[2], np.int64)
    usual = np.empty((out.shape[2], 2))
    for word, place in enumerate(words):
        if place < 0:
            continue
        first, last, whole = np.uint64(cell_starts[place]), np.uint64(cell_starts[place + 1]), 0.0
        for cell in range(first, last):
            whole += counts[cell]
        is_widespread = last - first > MANY_CLASSES
        if is_widespread:
            for cell in range(first, last):
                usual[cell_classes[cell], 0], usual[cell_classes[cell], 1] = evidence(counts[cell], whole)
        end, stop = np.uint64(starts[word]), np.uint64(starts[word + 1])
        while end < stop:
            start, end, total = end, _group_end(rows, groups, end, stop), whole
            if frequencies[place] - np.int64(end - start) < min_count:
                continue
            for at in range(start, end):
                k, gain = np.uint64(classes[rows[at]]), gains[at]
                held[k] += gain
                held_rows[k] += 1
                total = max(total - gain, 0.0)
            b = np.uint64(band(keys[place], total))
            for at in range(start, end):
                if places[rows[at]] < 0:
                    continue
                row, value = np.uint64(places[rows[at]]), values[at]
                for cell in range(first, last):
                    k = np.uint64(cell_classes[cell])
                    if is_widespread and not held_rows[k]:
                        direct, complement = usual[k, 0], usual[k, 1]
                    else:
                        count = min(max(counts[cell] - held[k], 0.0), total)
                        direct, complement = evidence(count * (cell_rows[cell] > held_rows[k]), total)
                    out[np.uint64(slots[0, b]), row, k] += value * factors[0, b] * direct
                    out[np.uint64(slots[1, b]), row, k] += value * factors[1, b] * complement
            for at in range(start, end):
                held[classes[rows[at]]] = held_rows[classes[rows[at]]] = 0


@kernel
def _newton_steps(
    postings: _Postings,
    cells: _Cells,
    kinds: np.ndarray,
    gradients: np.ndarray,
    curvatures: np.ndarray,
    steps: np.ndarray,
    scores: np.ndarray,
) -> None:
    """A word that only one row has takes no step, so a row gets nothing from one that only one other row has."""
    starts, rows, values, _, classes, groups = postings
    words, _, cell_starts, frequencies, cell_classes, _, cell_rows, min_count = cells
    for word, place in enumerate(words):
        if place < 0 or cell_starts[place + 1] - cell_starts[place] > MANY_CLASSES:
            continue
        first, stop = np.uint64(starts[word]), np.uint64(starts[word + 1])
        most_held, out = frequencies[place] - max(min_count, 2), scores[kinds[place]]
        for cell in range(np.uint64(cell_starts[place]), np.uint64(cell_starts[place + 1])):
            k, gradient, curvature = np.uint64(cell_classes[cell]), 0.0, STEP_RIDGE
            for at in range(first, stop):
                gradient += values[at] * gradients[k, rows[at]]
                curvature += values[at] ** 2 * curvatures[k, rows[at]]
            steps[cell], end = gradient / curvature, first
            while end < stop:
                start, end = end, _group_end(rows, groups, end, stop)
                above, below, rows_left = gradient, curvature, np.int64(cell_rows[cell])
                for at in range(start, end):
                    above -= values[at] * gradients[k, rows[at]]
                    below -= values[at] ** 2 * curvatures[k, rows[at]]
                    rows_left -= np.uint64(classes[rows[at]]) == k
                change = above / below * ((rows_left > 0) & (np.int64(end - start) <= most_held))
                for at in range(start, end):
                    out[k, rows[at]] += values[at] * change
