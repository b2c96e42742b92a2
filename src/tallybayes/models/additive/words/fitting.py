"""Learning how much to trust words, from a sample whose rows are each scored by the others."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Label
from tallybayes.models.additive.words.counts import TermCounter, TermCounts
from tallybayes.models.additive.words.evidence import baselines, cell_weights
from tallybayes.models.additive.words.leave_out import LeaveOut
from tallybayes.models.additive.words.sample import Sample
from tallybayes.models.additive.words.stacking import LogLoss, stack
from tallybayes.models.additive.words.weights import WordWeights, by_band, usual_prior
from tallybayes.scoring.scorer import softmax_in_place

COMMON = 32
"""The Newton steps of words with more observations than this overlap more, so they have their own step size."""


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
    sample, n_classes = Sample.of(counter, batch, classes), len(classes)
    labels, weights, (chosen, chosen_weights) = sample.classes, sample.observations, sample.stratified()
    copies = batch.n_rows / np.count_nonzero(np.bincount(sample.groups))
    left_out = LeaveOut(sample, counts, n_classes, copies, min_count)

    prior, bias = usual_prior(counter, n_classes), sample.log_prior()
    features = left_out.features(chosen, counter)
    values, taught = LogLoss(features, labels[chosen], chosen_weights, bias).minimise(prior)
    fitted, biases = np.split(values, [len(features)])
    bias[: len(biases)] += biases
    scores, others = np.empty((batch.n_rows, n_classes)), np.delete(np.arange(batch.n_rows), chosen)
    scores[chosen] = np.tensordot(fitted, features, 1)
    scores[others] = left_out.scores(others, by_band(fitted))

    proba = softmax_in_place(scores + bias)
    gradients = weights[:, None] * ((labels[:, None] == np.arange(n_classes)) - proba)
    is_common = (counts.document_frequencies > COMMON * copies).astype(np.int64)
    steps, stepped = left_out.newton_steps(gradients, weights[:, None] * proba * (1 - proba), is_common)
    features = np.concatenate([scores[None, chosen], stepped[:, chosen]])
    sizes, _ = stack(features, labels[chosen], chosen_weights, bias, np.array([1.0, 0.0, 0.0]))
    steps *= sizes[1:][is_common][counts.words]

    levels = baselines(counts, n_classes, cell_weights(counts, n_classes, copies, by_band(fitted)))
    adjusted = np.flatnonzero(steps)
    learned = WordWeights(
        tuple(classes),
        fitted,
        taught,
        float(sizes[0]),
        copies,
        levels,
        counts.cells[adjusted],
        steps[adjusted],
    )
    return learned, HeldOut(sizes[0] * scores + np.tensordot(sizes[1:], stepped, 1), sample.groups)


def with_repeats(
    learned: WordWeights, counter: TermCounter, counts: TermCounts, batch: Batch, expansion: np.ndarray
) -> WordWeights:
    """For a tally of all the rows, where the sample had equal rows merged, and each stands for `expansion` others."""
    distinct = expansion @ np.diff(counter.documents(batch).offsets)
    repeats = counts.rows.sum(dtype=np.int64) / distinct if distinct else 1.0
    return replace(learned, copies=learned.copies * max(float(repeats), 1.0))
