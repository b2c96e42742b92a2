"""Bayes' rule in log space: the prior plus the terms, then normalised."""

from functools import cached_property

import numpy as np

from tallybayes.compiled import interpretable, kernel
from tallybayes.data.batch import Batch
from tallybayes.scoring.average import AverageTerm
from tallybayes.scoring.by_column import by_column
from tallybayes.scoring.description import (
    Average,
    Description,
    Gaussians,
    JointGaussian,
    Linear,
    Part,
    SparseLinear,
    Tables,
)
from tallybayes.scoring.exponential import exponentiate
from tallybayes.scoring.gaussians import GaussianTerms
from tallybayes.scoring.joint import JointTerm
from tallybayes.scoring.linear import LinearTerm, PresenceTerm
from tallybayes.scoring.phrases import phrase
from tallybayes.scoring.points import CardTerms
from tallybayes.scoring.smoothing import log
from tallybayes.scoring.sparse_linear import SparseLinearTerm
from tallybayes.scoring.tables import TableTerms
from tallybayes.scoring.terms import Listing, Step, Terms, spell_fractions


def terms_of(description: Description, part: Part) -> Terms:
    """What computes one part of a description."""
    schema = description.schema
    match part:
        case Tables() if description.points is not None:
            return CardTerms(schema, part, description.points)
        case Tables():
            return TableTerms(schema, part, names_numbers=description.view == "column")
        case Linear():
            return (LinearTerm if part.absent is None else PresenceTerm)(schema, part)
        case SparseLinear():
            return SparseLinearTerm(schema, part)
        case Gaussians():
            return GaussianTerms(schema, part)
        case JointGaussian():
            return JointTerm(schema, part)
        case Average():
            return AverageTerm(schema, part)
    raise TypeError(f"{part!r} is not a part of a description.")


class Scorer:
    """A description made ready to predict. It is never changed, so threads can share it."""

    def __init__(self, description: Description) -> None:
        self.description, self.bias, self.calibration = description, description.bias, description.calibration
        self._added = [terms_of(description, part) for part in description.parts]
        assert all(terms.n_classes == len(self.bias) for terms in self._added)
        self.terms = [shown for terms in self._added for shown in terms.shown()]
        """As an explanation shows them."""
        self.work = len(self.bias) * (10 + sum(terms.work for terms in self._added))
        """Roughly how many additions a row takes."""
        self.keeps_sparse = all(isinstance(terms, GaussianTerms | LinearTerm) for terms in self._added)
        """Whether sparse numbers are scored without writing out their zeros."""

    def joint(self, batch: Batch, out: np.ndarray | None = None) -> np.ndarray:
        """log P(class) + log P(row | class): rows x classes."""
        scores = np.empty((batch.n_rows, len(self.bias))) if out is None else out
        _fill_rows(scores, self.bias)
        for terms in self._added:
            terms.add_to(batch, scores)
        return scores

    def scores(self, batch: Batch, out: np.ndarray | None = None) -> np.ndarray:
        """Scores whose softmax is the probability that the user is given."""
        return self.calibrate(self.joint(batch, out))

    def calibrate(self, scores: np.ndarray) -> np.ndarray:
        """Turn joints into `scores`, in place."""
        settle_impossible(scores, self.bias[None])
        if self.calibration is not None:
            scores[:] = self.calibration.adjusted(log_softmax(scores))
        return scores

    def best(self, batch: Batch, out: np.ndarray | None = None) -> np.ndarray:
        """The place of each row's most probable class."""
        return self.scores(batch).argmax(axis=1, out=out)

    def proba(self, batch: Batch, out: np.ndarray | None = None) -> np.ndarray:
        """P(class | row): rows x classes."""
        return softmax_in_place(self.scores(batch, out))

    def log_proba(self, batch: Batch, out: np.ndarray | None = None) -> np.ndarray:
        """log P(class | row), exact also where the probability is too small for a float."""
        scores = self.scores(batch, out)
        scores[:] = log_softmax(scores)
        return scores

    @cached_property
    def prior(self) -> Step:
        """The line that every score starts from."""
        label = phrase("prior", name=self.description.bias_name)
        return Step(label, self.bias, spell_fractions(self.description.bias_fractions))

    @cached_property
    def by_column(self) -> list[Terms]:
        """The same score as `terms`, divided among the input columns."""
        return by_column(self.description, self.terms)

    def listings(self) -> list[Listing]:
        """What every term has learned."""
        return [listing for terms in self.terms for listing in terms.listings()]

    def telling_words(self, n: int, by_count: bool = False) -> dict[str, list[list[tuple[str, float]]]]:
        """For each term that sums words or columns, and each class: the `n` that favour it most, and by how much."""
        return {t.names[0]: t.telling_words(n, by_count) for t in self.terms if isinstance(t, LinearTerm)}


@interpretable
@kernel
def _fill_rows(scores: np.ndarray, row: np.ndarray) -> None:
    for i in range(len(scores)):
        for k in range(len(row)):
            scores[i, k] = row[k]


@interpretable
@kernel
def settle_impossible(scores: np.ndarray, priors: np.ndarray) -> None:
    """Without smoothing, a row can be impossible in every class. It then gets its row of `priors`."""
    for i in range(len(scores)):
        k = 0
        while k < scores.shape[1] and scores[i, k] == -np.inf:
            k += 1
        if k == scores.shape[1]:
            for k in range(scores.shape[1]):
                scores[i, k] = priors[i % len(priors), k]


@interpretable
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
