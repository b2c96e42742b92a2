"""Rows that a fitted model gains or loses: their held-out scores, and how they move the words' coefficients."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Sparse
from tallybayes.data.schema import Label
from tallybayes.models.additive.words.counts import TermCounter, TermCounts
from tallybayes.models.additive.words.fitting import HeldOut
from tallybayes.models.additive.words.leave_out import LeaveOut
from tallybayes.models.additive.words.sample import Sample
from tallybayes.models.additive.words.stacking import LogLoss, Quadratic
from tallybayes.models.additive.words.weights import WordWeights, as_rows, by_band, usual_prior
from tallybayes.tallies.vocabulary import find_sorted

PRECISELY = 1e-7
"""An update can be undone only if it ended at its minimum."""


class WordChange:
    """A batch that `counts` has counted: one that was just added, or one that is about to be taken out."""

    def __init__(
        self,
        learned: WordWeights,
        counter: TermCounter,
        counts: TermCounts,
        batch: Batch,
        classes: Sequence[Label],
        min_count: int,
    ) -> None:
        counts = counts.tidy()  # So that a batch is scored alike when it comes and when it goes.
        self.learned, self.counter, self.counts = learned.for_classes(classes), counter, counts
        self.sample = Sample.of(counter, batch, classes)
        self.left_out = LeaveOut(self.sample, counts, len(classes), learned.copies, min_count)
        offsets, words, values, frequencies, keys = self.sample.documents
        self.rows = Sparse(offsets, words, values, len(keys)).to_scipy()
        known = self.rows @ (counts.frequencies_of(keys) > min_count)
        self.shared = np.outer(known, self.learned.shared(counts))
        gain = np.repeat(self.sample.weights, np.diff(offsets)) @ frequencies
        self.share = gain / counts.counts.sum() if gain else 0.0
        """The batch's share of the tally."""

    def held_out(self) -> HeldOut:
        """The scores of the batch's rows. They are not held out from adjustments that the rows had a part in."""
        learned, keys = self.learned, self.sample.documents.keys
        scores = (
            self.left_out.scores(np.arange(len(self.shared)), by_band(learned.coefficients)) + self.shared
        )
        adjusted, adjustments = as_rows(learned.cells, learned.adjustments, len(learned.classes))
        adjustment = (self.rows @ adjustments[find_sorted(adjusted, keys)].to_scipy()).toarray()
        return HeldOut(learned.scale * scores + adjustment, self.sample.groups)

    def repeated(self, seen: float, is_added: bool) -> WordWeights:
        """The weights with or without a batch of which the share `seen` repeats other rows, and so adds no evidence."""
        distinct = max(1 - seen * self.share, 0.5)
        copies = self.learned.copies / distinct if is_added else self.learned.copies * distinct
        return replace(self.learned, copies=max(copies, 1.0))

    def refit(self, is_added: bool, multiplier: float) -> tuple[WordWeights, np.ndarray]:
        """The weights with the batch, or without it, and the change that they need in each class's bias.

        The words are fitted to be right on their own when their scores are multiplied by `multiplier`.
        A batch is scored against its own class shares, so one of a single class changes nothing.
        """
        learned, sample, n_classes = self.learned, self.sample, len(self.learned.classes)
        if len(np.unique(sample.classes)) < 2 or not 0 < self.share < 1 - 1e-6:
            return learned, np.zeros(n_classes)
        chosen, weights = sample.stratified()
        # Rows that weigh less than the tally's count for less.
        weights *= min(1.0, self.share * self.counts.rows.sum(dtype=np.int64) / len(sample.documents.words))
        features, prior = self.left_out.features(chosen, self.counter), usual_prior(self.counter, n_classes)
        factor = multiplier * learned.scale
        offset = sample.log_prior() + factor * self.shared[chosen]
        loss = LogLoss(factor * features, sample.classes[chosen], weights, offset)
        before = (prior + learned.taught).minimum(len(features))
        if is_added:
            values, expansion = loss.minimise(prior + learned.taught, PRECISELY)
            taught = learned.taught + expansion
        else:
            taught = _without(learned.taught, loss.around(before), before, prior)
            values = (prior + taught).minimum(len(features))
        shift = (values - before)[len(features) :]
        # The baselines follow the coefficients, so that the weight that all words share stays as it is.
        moved = replace(learned, coefficients=values[: len(features)], taught=taught)
        levels = moved.baselines + learned.shared(self.counts) - moved.shared(self.counts)
        return replace(moved, baselines=levels), np.pad(shift, (0, n_classes - len(shift)))


def _without(taught: Quadratic, rows: Quadratic, values: np.ndarray, prior: Quadratic) -> Quadratic:
    """What the other rows taught. This undoes the latest update exactly.

    Earlier rows are now scored by another tally, so they can seem to have taught more than all rows did. The result
    is then held near the present `values`, with at least half of the present curvature in every direction.
    """
    left = taught + rows * -1.0
    if np.linalg.eigvalsh(left.curvature + prior.curvature / 10)[0] > 0:
        return left
    root = np.linalg.cholesky(taught.curvature + prior.curvature)
    shares, axes = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, left.curvature).T))
    added = root @ axes * (0.5 - shares).clip(0) @ (root @ axes).T
    return left + Quadratic(added, added @ values)
