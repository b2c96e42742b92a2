"""The weights that minimise the log loss of left-out evidence, by Newton's method. None may be negative.

Left-out counts lean against the row's own label, and a negative weight would make use of that.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.models.default.training.rows import Rows

DRAWS = 2000
"""The curvature is estimated from this many contests between two classes for one row."""
MOST_STEPS = 40
ENOUGH = 0.01
"""The search ends when a step promises less than this share of the loss."""


class Belief(NamedTuple):
    """What holds the values besides the rows: (values - centre)' stiffness (values - centre) / 2."""

    centre: np.ndarray
    stiffness: np.ndarray


class Fit(NamedTuple):
    """Where a search ended."""

    values: np.ndarray
    """The biases, if any, then the weights."""
    proba: np.ndarray
    """Classes x rows."""
    curvature: np.ndarray
    losses: list[float]
    """The mean log loss after each step."""


def predict(evidence: np.ndarray, rows: Rows, values: np.ndarray) -> tuple[np.ndarray, float]:
    """The probabilities, as classes x rows, and the summed log loss."""
    n_biases = len(values) - len(evidence)
    scores = np.zeros((rows.n_classes, len(rows)), np.float32)
    np.matmul(values[n_biases:].astype(np.float32), _flat(evidence), out=scores[1:].reshape(-1))
    base = rows.log_prior.copy()
    base[:n_biases, 0] += values[:n_biases]
    scores += base.astype(np.float32)
    scores -= scores.max(axis=0)
    own = scores.take(rows.owns)
    proba = np.exp(np.maximum(scores, -30, out=scores), out=scores)
    sums = proba.sum(axis=0)
    proba /= sums
    return proba, float((rows.weights * (np.log(sums) - own)).sum(dtype=np.float64))


def _flat(evidence: np.ndarray) -> np.ndarray:
    return evidence.reshape(len(evidence), evidence.shape[1] * evidence.shape[2])


def gradient(evidence: np.ndarray, rows: Rows, proba: np.ndarray, n_biases: int = 0) -> np.ndarray:
    """The slope of the summed log loss in each bias and weight."""
    residuals = rows.residuals(proba)
    residuals *= rows.weights
    return np.append(residuals[:n_biases].sum(axis=1), _flat(evidence) @ residuals[1:].ravel()).astype(float)


def contests(evidence: np.ndarray, rows: Rows, proba: np.ndarray, n_biases: int = 0) -> np.ndarray:
    """Values x draws, whose product with itself estimates the curvature of the summed log loss.

    The curvature is the sum over rows and pairs of classes of P(one) P(other) gap gap', where the gap is
    the difference in their evidence. Pairs are drawn by that product, so the cost does not grow with classes.
    """
    n_draws = min(DRAWS, 2 * len(rows) * (rows.n_classes - 1))
    gaps = np.zeros((n_biases + len(evidence), n_draws), np.float32)
    _draw_contests(evidence, proba, rows.weights, n_biases, gaps)
    return gaps


@kernel
def _draw_contests(
    evidence: np.ndarray, proba: np.ndarray, weights: np.ndarray, n_biases: int, gaps: np.ndarray
) -> None:
    """Draw at even steps along the running sum of the products, which needs no random numbers."""
    n_classes, n_rows = proba.shape
    n_draws = gaps.shape[1]
    masses, before, total = np.zeros(n_rows, np.float32), np.zeros(n_rows, np.float32), 0.0
    for k in range(n_classes):
        for i in range(n_rows):
            masses[i] += weights[i] * proba[k, i] * before[i]
            before[i] += proba[k, i]
    for i in range(n_rows):
        total += masses[i]
    drawn, step, passed, n = np.zeros((3, n_draws), np.int64), total / max(n_draws, 1), 0.0, 0
    for i in range(n_rows):
        while n < n_draws and (n + 0.5) * step < passed + masses[i]:
            left, one, other, lower = ((n + 0.5) * step - passed) / weights[i], 1, 0, np.float64(proba[0, i])
            while one < n_classes - 1 and left > proba[one, i] * lower:
                left, lower, one = left - proba[one, i] * lower, lower + proba[one, i], one + 1
            while other < one - 1 and left > proba[one, i] * proba[other, i]:
                left, other = left - proba[one, i] * proba[other, i], other + 1
            drawn[0, n], drawn[1, n], drawn[2, n] = i, one, other
            n += 1
        passed += masses[i]
    size = np.float32(np.sqrt(step))
    for draw in range(n if n_biases else 0):
        gaps[drawn[1, draw], draw], gaps[drawn[2, draw], draw] = size, -size
    for term in range(len(evidence)):
        own, out = evidence[term], gaps[n_biases + term]
        for draw in range(n):
            row, one, other = np.uint64(drawn[0, draw]), drawn[1, draw], drawn[2, draw]
            lost = own[np.uint64(max(other - 1, 0)), row] * np.float32(other > 0)
            out[draw] = size * (own[np.uint64(one - 1), row] - lost)


def noise(gaps: np.ndarray) -> np.ndarray:
    """How far each slope strays from zero by chance: the root of its curvature."""
    return np.sqrt(np.einsum("td,td->t", gaps, gaps), dtype=np.float64)


def minimise(evidence: np.ndarray, rows: Rows, values: np.ndarray, belief: Belief, tolls: np.ndarray) -> Fit:
    """Minimise the summed log loss, plus the belief, plus toll * noise * weight for each weight.

    So a term gets a weight only if its slope is more than its toll in standard errors.
    """
    n_biases, losses = len(values) - len(evidence), []
    proba, loss = predict(evidence, rows, values)
    gaps = contests(evidence, rows, proba, n_biases)
    prices = np.append(np.zeros(n_biases), tolls) * noise(gaps)

    def penalty(values: np.ndarray) -> float:
        return prices @ values + (values - belief.centre) @ belief.stiffness @ (values - belief.centre) / 2

    for _ in range(MOST_STEPS):
        curvature = gaps @ gaps.T + belief.stiffness
        slope = (
            gradient(evidence, rows, proba, n_biases) + prices + belief.stiffness @ (values - belief.centre)
        )
        step, before = _newton_step(curvature, slope.copy(), values, n_biases), loss + penalty(values)
        is_last = -slope @ step < ENOUGH * before + 0.05
        for _ in range(12):
            next_proba, next_loss = predict(evidence, rows, values + step)
            if next_loss + penalty(values + step) <= before:
                values, proba, loss = values + step, next_proba, next_loss
                losses.append(loss / float(rows.weights.sum()))
                break
            if is_last:
                break
            step /= 2
        else:
            break
        if is_last:
            break
        gaps = contests(evidence, rows, proba, n_biases)
    return Fit(values, proba, curvature, losses)


@kernel
def _newton_step(curvature: np.ndarray, slope: np.ndarray, values: np.ndarray, n_biases: int) -> np.ndarray:
    """The step to the bottom of the loss's parabola among weights that are not negative, one value at a time."""
    step = np.zeros(len(values))
    for _ in range(200):
        gained = 0.0
        for j in range(len(values)):
            best = step[j] - slope[j] / curvature[j, j]
            best = best if j < n_biases else max(best, -values[j])
            change, step[j] = best - step[j], best
            if change != 0:
                gained += change * change * curvature[j, j]
                for other in range(len(values)):
                    slope[other] += change * curvature[j, other]
        if gained < 1e-4:
            break
    return step
