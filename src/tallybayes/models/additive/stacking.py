"""Stacking: a weight for each part of the model, from the scores that it gave to rows that it had not seen."""

from typing import NamedTuple

import numpy as np

from tallybayes.models.additive.histograms import padded
from tallybayes.models.additive.likelihood import Likelihood

WEIGHT_PRECISION, BIAS_PRECISION = 5.0, 1.0
MOST_BIASES = 64
"""With more classes, the biases stay as they are."""
MOST_STEPS = 20


class Stacked(NamedTuple):
    """The weights, and what they make of the held-out rows."""

    weights: np.ndarray
    bias: np.ndarray
    """What is added to every row's `padded` scores."""
    losses: np.ndarray

    def scores(self, parts: list[np.ndarray]) -> np.ndarray:
        """The weighted sum of the parts' scores, plus the bias."""
        return sum(
            (np.float32(w) * part for w, part in zip(self.weights, parts, strict=True) if w),
            0 * parts[0] + self.bias,
        )


def stack(parts: np.ndarray, likelihood: Likelihood, log_prior: np.ndarray, centre: np.ndarray) -> Stacked:
    """The weights, none negative, and biases of the lowest log loss. `parts` is parts x rows x padded scores.

    Each weight has a Gaussian prior around its `centre`.
    """
    n_parts, n_scores, flat = len(parts), likelihood.n_scores, parts.reshape(len(parts), -1)
    n_biases = n_scores if n_scores <= MOST_BIASES else 0
    centre = np.append(centre, np.zeros(n_biases))
    precision = np.append(np.full(n_parts, WEIGHT_PRECISION), np.full(n_biases, BIAS_PRECISION))
    is_weight, ones = np.arange(len(centre)) < n_parts, np.ones(len(likelihood.labels), np.float32)

    def bias_of(values: np.ndarray) -> np.ndarray:
        return log_prior + padded(values[None, n_parts:]) if n_biases else log_prior

    def attempt(values: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        prediction = likelihood.predict(
            (values[:n_parts].astype(np.float32) @ flat).reshape(parts.shape[1:]) + bias_of(values)
        )
        return (
            likelihood.loss(prediction) + precision @ (values - centre) ** 2 / 2,
            prediction.proba,
            prediction.losses,
        )

    values, (loss, proba, losses) = centre, attempt(centre)
    for _ in range(MOST_STEPS):
        residuals, curvatures = likelihood.derivatives(proba)
        gradient = np.append(flat @ residuals.ravel(), (ones @ residuals)[:n_biases]) - precision * (
            values - centre
        )
        pushed = np.array([likelihood.hessian_times(proba, curvatures, part) for part in parts])
        hessian, p = np.diag(precision), proba[:, :n_biases]
        hessian[:n_parts, :n_parts] += pushed.reshape(flat.shape) @ flat.T
        hessian[:n_parts, n_parts:] = hessian[n_parts:, :n_parts].T[:] = (ones @ pushed)[:, :n_biases]
        shared = (p * likelihood.weights[:, None]).T @ p
        hessian[n_parts:, n_parts:] += np.diag((ones @ curvatures)[:n_biases] + shared.diagonal()) - shared
        step = _bounded_step(hessian, gradient, np.where(is_weight, -values, -np.inf))
        if gradient @ step < 0.02 + 1e-5 * loss:
            break
        for _ in range(10):
            if (found := attempt(values + step))[0] <= loss:
                values, (loss, proba, losses) = values + step, found
                break
            step = step / 2
        else:
            break
    return Stacked(values[:n_parts].clip(0), bias_of(values), losses)


def _bounded_step(hessian: np.ndarray, gradient: np.ndarray, lowest: np.ndarray) -> np.ndarray:
    """The Newton step, with any value that would fall below its bound held there."""
    is_free = (lowest < 0) | (gradient > 0)
    while True:
        step = np.where(is_free, 0, lowest)
        step[is_free] = np.linalg.solve(
            hessian[np.ix_(is_free, is_free)], (gradient - hessian @ step)[is_free]
        )
        if (step >= lowest).all() or not np.isfinite(step).all():
            return step
        is_free &= step >= lowest
