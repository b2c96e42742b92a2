"""The log loss of weighted rows, and its first and second derivatives in their scores."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tallybayes.compiled import kernel, step
from tallybayes.models.additive.histograms import padded

LEAST_CURVATURE = np.float32(1 / 8)
"""A row's curvature is at least this share of its residual, which keeps a Newton step below 8."""


class Prediction(NamedTuple):
    """What some scores say of the rows. The arrays are `padded`."""

    scores: np.ndarray
    proba: np.ndarray
    losses: np.ndarray
    """Each row's log loss, not weighted."""


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The rows' classes and weights. With two classes there is one score: the log odds of the second."""

    labels: np.ndarray
    weights: np.ndarray
    """float32, in observations."""
    n_classes: int

    @property
    def n_scores(self) -> int:
        return 1 if self.n_classes == 2 else self.n_classes

    @cached_property
    def totals(self) -> np.ndarray:
        """The weight of each class."""
        return np.bincount(self.labels, self.weights, self.n_classes)

    @cached_property
    def n_observations(self) -> float:
        return float(self.totals.sum())

    @cached_property
    def shares(self) -> np.ndarray:
        """Each class's share of the weight. One without rows gets a trace, so that it has a logarithm."""
        return (self.totals / self.n_observations).clip(1e-9)

    @cached_property
    def log_prior(self) -> np.ndarray:
        """The scores of a row of which nothing is known."""
        return padded(self.scores_of(np.log(self.shares)[:, None]).T)

    @classmethod
    def joined(cls, parts: list[Likelihood]) -> Likelihood:
        """The rows of all the parts."""
        labels, weights = zip(*((part.labels, part.weights) for part in parts), strict=True)
        return cls(np.concatenate(labels), np.concatenate(weights), parts[0].n_classes)

    def weighted(self, weights: np.ndarray) -> Likelihood:
        """The same rows with other weights."""
        return replace(self, weights=weights.astype(np.float32))

    def __getitem__(self, rows: np.ndarray | slice) -> Likelihood:
        return replace(self, labels=self.labels[rows], weights=self.weights[rows])

    def scores_of(self, by_class: np.ndarray) -> np.ndarray:
        """From a row for each class to a row for each score."""
        return by_class[1:] - by_class[:1] if self.n_classes == 2 else by_class - by_class.mean(axis=0)

    def by_class(self, scores: np.ndarray) -> np.ndarray:
        """From a row for each score to a row for each class."""
        scores = scores[: self.n_scores].astype(np.float64)
        return np.concatenate([-scores, scores]) / 2 if self.n_classes == 2 else scores - scores.mean(axis=0)

    def counts(self, cells: np.ndarray, n_cells: int) -> np.ndarray:
        """Classes x cells: the weight of the rows in each. `cells` is rows x tables."""
        return _count(cells, self.labels, self.weights, np.zeros((self.n_classes, n_cells)))

    def predict(self, scores: np.ndarray) -> Prediction:
        """Apply the logistic function, or the softmax."""
        if self.n_scores == 1:
            proba, against_label = scores.clip(-30, 30), scores[:, 0] * self._signs
            losses = np.copysign(proba[:, 0], np.float32(-1))
            np.log1p(np.exp(losses, out=losses), out=losses)
            losses += np.maximum(against_label, 0, out=against_label)
            np.exp(np.negative(proba, out=proba), out=proba)
            proba += 1
            return Prediction(scores, np.divide(1, proba, out=proba), losses)
        proba, label_scores = np.empty_like(scores), np.empty(len(scores), np.float32)
        _less_highest(scores, self.n_scores, self.labels, proba, label_scores)
        sums = np.exp(proba, out=proba) @ np.ones(proba.shape[1], np.float32)
        _divide_rows(proba, sums)
        return Prediction(scores, proba, np.log(sums) - label_scores)

    def loss(self, prediction: Prediction) -> float:
        """The weighted sum of the log losses."""
        return float((self.weights * prediction.losses).sum(dtype=np.float64))

    def derivatives(self, proba: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's residuals y - p and curvatures p (1 - p), times its weight."""
        residuals, curvatures = np.empty_like(proba), np.empty_like(proba)
        _derivatives(proba, self.labels, self.weights, residuals, curvatures)
        return residuals, curvatures

    def hessian_times(self, proba: np.ndarray, curvatures: np.ndarray, change: np.ndarray) -> np.ndarray:
        """How fast the residuals fall as the scores change: more for one class means less for the others."""
        if self.n_scores == 1:
            return curvatures * change
        return _softmax_hessian_times(proba, self.weights, curvatures, change, np.empty_like(change))

    @cached_property
    def _signs(self) -> np.ndarray:
        return (1 - 2 * self.labels).astype(np.float32)


@kernel
def _count(cells: np.ndarray, labels: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> np.ndarray:
    for i in range(len(cells)):
        for t in range(cells.shape[1]):
            counts[np.uint64(labels[i]), cells[i, t]] += weights[i]
    return counts


@kernel
def _less_highest(
    scores: np.ndarray, n_scores: int, labels: np.ndarray, gaps: np.ndarray, label_gaps: np.ndarray
) -> None:
    for i in range(len(scores)):
        highest = scores[i, 0]
        for k in range(n_scores):
            highest = max(highest, scores[i, k])
        label_gaps[i] = scores[i, np.uint64(labels[i])] - highest
        for k in range(scores.shape[1]):
            gaps[i, k] = max(scores[i, k] - highest, np.float32(-30)) if k < n_scores else np.float32(-40)


@kernel
def _divide_rows(values: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(values)):
        factor = np.float32(1) / sums[i]
        for k in range(values.shape[1]):
            values[i, k] *= factor


@kernel
def _derivatives(
    proba: np.ndarray, labels: np.ndarray, weights: np.ndarray, residuals: np.ndarray, curvatures: np.ndarray
) -> None:
    n_rows, width = proba.shape
    for i in range(n_rows if width == 1 else 0):
        residuals[i, 0], curvatures[i, 0] = _derivatives_at(proba[i, 0], labels[i] == 1, weights[i])
    for i in range(n_rows if width > 1 else 0):
        for k in range(width):
            residuals[i, k], curvatures[i, k] = _derivatives_at(proba[i, k], labels[i] == k, weights[i])


@step
def _derivatives_at(p: float, is_label: bool, weight: float) -> tuple[Any, Any]:
    residual = np.float32(is_label) - p
    return weight * residual, weight * max(p * (np.float32(1) - p), LEAST_CURVATURE * abs(residual))


@kernel
def _softmax_hessian_times(
    proba: np.ndarray, weights: np.ndarray, curvatures: np.ndarray, change: np.ndarray, out: np.ndarray
) -> np.ndarray:
    for i in range(len(proba)):
        mean = np.float32(0)
        for k in range(proba.shape[1]):
            mean += proba[i, k] * change[i, k]
        for k in range(proba.shape[1]):
            p = proba[i, k]
            out[i, k] = curvatures[i, k] * change[i, k] - weights[i] * p * (mean - p * change[i, k])
    return out
