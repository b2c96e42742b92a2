"""Bayes' rule in log space: the prior plus the terms, then normalised."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.batch import Batch
from tallybayes.scoring.calibration import Calibration
from tallybayes.scoring.exponential import exponentiate
from tallybayes.scoring.terms import Step, Terms, log


@dataclass(frozen=True, eq=False)
class Scorer:
    """A tally made ready to predict. It is never changed, so threads can share it."""

    prior: Step
    """What every row starts from. It is minus infinity for a class without rows."""
    terms: Sequence[Terms]
    calibration: Calibration | None = None

    def joint(self, batch: Batch, out: np.ndarray | None = None) -> np.ndarray:
        """log P(class) + log P(row | class): rows x classes."""
        scores = np.empty((batch.n_rows, len(self.prior.log))) if out is None else out
        _fill_rows(scores, self.prior.log)
        for terms in self.terms:
            terms.add_to(batch, scores)
        return scores

    def scores(self, batch: Batch, out: np.ndarray | None = None) -> np.ndarray:
        """Scores whose softmax is the probability that the user is given."""
        scores = self.joint(batch, out)
        settle_impossible(scores, self.prior.log[None])
        if self.calibration is not None:
            scores[:] = self.calibration.adjusted(log_softmax(scores))
        return scores

    def best(self, batch: Batch, out: np.ndarray | None = None) -> np.ndarray:
        """The place of each row's most probable class."""
        return self.scores(batch).argmax(axis=1, out=out)

    @cached_property
    def work(self) -> int:
        """Roughly how many additions a row takes."""
        return len(self.prior.log) * (10 + sum(terms.work for terms in self.terms))

    def proba(self, batch: Batch, out: np.ndarray | None = None) -> np.ndarray:
        """P(class | row): rows x classes."""
        return softmax_in_place(self.scores(batch, out))

    def log_proba(self, batch: Batch, out: np.ndarray | None = None) -> np.ndarray:
        """log P(class | row), exact also where the probability is too small for a float."""
        scores = self.scores(batch, out)
        scores[:] = log_softmax(scores)
        return scores


@kernel
def _fill_rows(scores: np.ndarray, row: np.ndarray) -> None:
    for i in range(len(scores)):
        for k in range(len(row)):
            scores[i, k] = row[k]


@kernel
def settle_impossible(scores: np.ndarray, priors: np.ndarray) -> None:
    """Without smoothing, a row can be impossible in every class. It then gets the prior (its own, or the one)."""
    for i in range(len(scores)):
        k = 0
        while k < scores.shape[1] and scores[i, k] == -np.inf:
            k += 1
        if k == scores.shape[1]:
            for k in range(scores.shape[1]):
                scores[i, k] = priors[i % len(priors), k]


@kernel
def softmax_in_place(scores: np.ndarray) -> np.ndarray:
    """exp(score) / the sum of exp(scores). Taking the highest score away first keeps exp from underflowing."""
    n_classes, flat = scores.shape[1], scores.reshape(-1)
    height = max(1, 2048 // n_classes)
    for top in range(0, len(scores), height):
        bottom = min(top + height, len(scores))
        for i in range(np.uint64(top), np.uint64(bottom)):
            highest = scores[i, 0]
            for k in range(1, n_classes):
                highest = scores[i, k] if scores[i, k] > highest else highest
            for k in range(n_classes):
                scores[i, k] -= highest
        exponentiate(flat[top * n_classes : bottom * n_classes])
        for i in range(np.uint64(top), np.uint64(bottom)):
            total = 0.0
            for k in range(n_classes):
                total += scores[i, k]
            for k in range(n_classes):
                scores[i, k] /= total
    return scores


def softmax(scores: np.ndarray) -> np.ndarray:
    """The probabilities of rows x classes of scores."""
    return softmax_in_place(np.array(scores, np.float64, order="C"))


def log_softmax(scores: np.ndarray) -> np.ndarray:
    """The logarithm of the softmax."""
    gaps = scores - scores.max(axis=1, keepdims=True)
    return gaps + log(softmax(scores).max(axis=1, keepdims=True))
