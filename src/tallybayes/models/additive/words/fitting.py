"""Learning how much to trust words, from a sample whose rows are each scored by the others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Sparse
from tallybayes.data.schema import Label
from tallybayes.models.additive.words.copies import fingerprints, near_copies
from tallybayes.models.additive.words.counts import TermCounter, TermCounts, run_starts
from tallybayes.models.additive.words.evidence import (
    N_BANDS,
    USUAL_COEFFICIENT,
    band,
    baselines,
    cell_weights,
)
from tallybayes.models.additive.words.leave_out import LeaveOut, Sample
from tallybayes.models.additive.words.stacking import stack
from tallybayes.models.additive.words.weights import WordWeights, as_rows
from tallybayes.scoring.scorer import softmax_in_place
from tallybayes.tallies.vocabulary import find_sorted

COMMON = 32
"""The Newton steps of words with more observations than this overlap more, so they have their own step size."""
STACKED_SCORES, FEWEST_STACKED = 50_000, 500
"""Coefficients are fitted on about this many rows x classes, and on at least this many rows."""


class HeldOut(NamedTuple):
    """What the words of some training rows say when each is left out of the tally with its near copies."""

    scores: np.ndarray
    """Rows x classes, without any prior or bias."""
    groups: np.ndarray
    """A number for each row, which near copies share."""


def fit_words(
    counter: TermCounter, counts: TermCounts, batch: Batch, classes: Sequence[Label], min_count: int
) -> tuple[WordWeights, HeldOut]:
    """Learn from a batch whose rows all have a label and some weight. `counts` is its tally, over `classes`."""
    (sample, prints), n_classes = _sample(counter, batch, classes), len(classes)
    labels, shares = sample.classes, 1 / np.bincount(sample.groups)[sample.groups]
    copies = batch.n_rows / np.count_nonzero(np.bincount(sample.groups))
    weights = sample.weights * shares * (shares.sum() / (sample.weights @ shares))
    left_out = LeaveOut(sample, counts, n_classes, copies, min_count)

    chosen, chosen_weights = _stratified(labels, weights, prints, n_classes)
    n_bands = band(sample.documents.keys.max(initial=0), np.inf) + 1
    features = left_out.features(chosen, n_bands)
    log_prior = np.log(np.bincount(labels, weights, n_classes).clip(1e-100))
    centre = np.full(len(features), USUAL_COEFFICIENT)
    fitted, bias = stack(features, labels[chosen], chosen_weights, log_prior, centre)
    coefficients = np.full((2, N_BANDS), USUAL_COEFFICIENT)
    coefficients[:, :n_bands] = fitted.reshape(2, -1)
    scores, others = np.empty((batch.n_rows, n_classes)), np.delete(np.arange(batch.n_rows), chosen)
    scores[chosen], scores[others] = np.tensordot(fitted, features, 1), left_out.scores(others, coefficients)

    proba = softmax_in_place(scores + bias)
    gradients = weights[:, None] * ((labels[:, None] == np.arange(n_classes)) - proba)
    is_common = (counts.document_frequencies > COMMON * copies).astype(np.int64)
    steps, stepped = left_out.newton_steps(gradients, weights[:, None] * proba * (1 - proba), is_common)
    features = np.concatenate([scores[None, chosen], stepped[:, chosen]])
    fitted, _ = stack(features, labels[chosen], chosen_weights, bias, np.array([1.0, 0.0, 0.0]))
    steps *= fitted[1:][is_common][counts.words]
    coefficients, scores = fitted[0] * coefficients, fitted[0] * scores + np.tensordot(fitted[1:], stepped, 1)
    levels = baselines(counts, n_classes, cell_weights(counts, n_classes, copies, coefficients))
    adjusted = np.flatnonzero(steps)
    learned = WordWeights(
        coefficients, copies, tuple(classes), levels, counts.cells[adjusted], steps[adjusted]
    )
    return learned, HeldOut(scores, sample.groups)


def held_out(
    learned: WordWeights,
    counter: TermCounter,
    counts: TermCounts,
    batch: Batch,
    classes: Sequence[Label],
    min_count: int,
) -> HeldOut:
    """Score rows that `counts` has just gained, and that had no part in `learned`."""
    sample, learned, n_classes = (
        _sample(counter, batch, classes)[0],
        learned.for_classes(classes),
        len(classes),
    )
    left_out = LeaveOut(sample, counts, n_classes, learned.copies, min_count)
    scores = left_out.scores(np.arange(batch.n_rows), learned.coefficients)
    offsets, words, values, _, keys = sample.documents
    rows = Sparse(offsets, words, values, len(keys)).to_scipy()
    adjusted, adjustments = as_rows(learned.cells, learned.adjustments, n_classes)
    scores += (rows @ adjustments[find_sorted(adjusted, keys)].to_scipy()).toarray()
    levels = baselines(
        counts, n_classes, cell_weights(counts, n_classes, learned.copies, learned.coefficients)
    )
    scores += np.outer(rows @ (counts.frequencies_of(keys) > min_count), learned.baselines - levels)
    return HeldOut(scores, sample.groups)


def _sample(counter: TermCounter, batch: Batch, classes: Sequence[Label]) -> tuple[Sample, np.ndarray]:
    """The rows, and their fingerprints."""
    assert batch.labels is not None
    documents = counter.documents(batch)
    weights, prints = (
        np.ones(batch.n_rows) if batch.weights is None else batch.weights,
        fingerprints(documents),
    )
    return Sample(documents, batch.labels.codes_in(classes), weights, near_copies(documents, prints)), prints


def _stratified(
    labels: np.ndarray, weights: np.ndarray, prints: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """A bounded number of rows of each class, chosen by content, and weights by which they stand for all."""
    order = np.lexsort((weights, prints, labels))
    starts, limit = run_starts(labels[order]), max(STACKED_SCORES // n_classes, FEWEST_STACKED)
    ranks = np.arange(len(order)) - np.repeat(starts[:-1], np.diff(starts))
    chosen = order if len(order) <= limit else order[ranks < max(limit // n_classes, 1)]
    totals, kept = (np.bincount(labels[rows], weights[rows], n_classes) for rows in (order, chosen))
    return chosen, weights[chosen] * totals[labels[chosen]] / kept[labels[chosen]]
