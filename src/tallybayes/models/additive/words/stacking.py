"""Stacking: a softmax regression that weighs a few held-out scores against each other.

Its values are the coefficients, then the biases. No coefficient is negative: left-out counts lean against a row's own
label, which must not be learned.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

RIDGE, BIAS_RIDGE = 5.0, 0.1
MOST_BIASES = 64
"""More classes than this have the log prior alone."""
MOST_STEPS, ENOUGH = 25, 0.5
"""Newton steps end when one would take less than this off the summed log loss."""


def n_biases(n_classes: int) -> int:
    return n_classes if n_classes <= MOST_BIASES else 0


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The loss x @ curvature @ x / 2 - pull @ x. It stands for rows that are no longer at hand."""

    curvature: np.ndarray
    pull: np.ndarray

    @classmethod
    def ridge(cls, centre: np.ndarray, n_classes: int) -> Quadratic:
        """The penalty that shrinks the coefficients to `centre`, and the biases to zero."""
        strengths = np.repeat([RIDGE, BIAS_RIDGE], [len(centre), n_biases(n_classes)])
        return cls(np.diag(strengths), strengths * np.pad(centre, (0, n_biases(n_classes))))

    def __add__(self, other: Quadratic) -> Quadratic:
        return Quadratic(self.curvature + other.curvature, self.pull + other.pull)

    def __mul__(self, factor: float) -> Quadratic:
        return Quadratic(factor * self.curvature, factor * self.pull)

    def __call__(self, values: np.ndarray) -> float:
        return float(values @ (self.curvature @ values / 2 - self.pull))

    def minimum(self, n_coefficients: int) -> np.ndarray:
        """The best values, by an active set."""
        is_bounded, is_zero = np.arange(len(self.pull)) < n_coefficients, np.zeros(len(self.pull), bool)
        for attempt in range(5 * n_coefficients):
            values, free = np.zeros(len(self.pull)), ~is_zero
            values[free] = np.linalg.solve(self.curvature[np.ix_(free, free)], self.pull[free])
            is_wrong = np.where(is_zero, self.curvature @ values < self.pull, is_bounded & (values < 0))
            if not is_wrong.any():
                break
            # Changing all the wrong ones at once is fast, but may cycle. Changing the first cannot.
            is_zero[is_wrong if attempt < 3 else np.argmax(is_wrong)] ^= True
        return np.where(is_bounded, values.clip(0), values)


class LogLoss:
    """The summed log loss of some rows, as a function of the values."""

    def __init__(
        self, features: np.ndarray, classes: np.ndarray, weights: np.ndarray, offset: np.ndarray
    ) -> None:
        """`features` is features x rows x classes. `offset` broadcasts to rows x classes, and has the log prior."""
        self.n_features, n_rows, n_classes = features.shape
        # NumPy is slow along a few classes.
        self.features = np.ascontiguousarray(features.transpose(0, 2, 1))
        self.weights, self.offset, self.n_biases = weights, np.atleast_2d(offset).T, n_biases(n_classes)
        self.right = np.arange(n_rows) + np.int64(n_rows) * classes
        observed = self.features.reshape(self.n_features, -1)[:, self.right] @ weights
        self.observed = np.append(observed, np.bincount(classes, weights, n_classes)[: self.n_biases])

    def proba(self, values: np.ndarray) -> np.ndarray:
        """Classes x rows."""
        scores = np.tensordot(values[: self.n_features], self.features, 1) + self.offset
        scores[: self.n_biases] += values[self.n_features :, None]
        proba = np.exp(scores - scores.max(axis=0))
        return proba / proba.sum(axis=0)

    def around(self, values: np.ndarray) -> Quadratic:
        """The second-order Taylor expansion. A bias is the coefficient of a feature that is 1 in its class."""
        features, proba, biased = self.features, self.proba(values), slice(self.n_biases)
        shares = self.weights * proba
        means = np.vstack([np.einsum("fkr,kr->fr", features, proba), proba[biased]])
        gradient = means @ self.weights - self.observed
        means *= np.sqrt(self.weights)
        roots = (features * np.sqrt(shares)).reshape(self.n_features, -1)
        mixed = np.einsum("fkr,kr->fk", features[:, biased], shares[biased])
        squares = np.block([[roots @ roots.T, mixed], [mixed.T, np.diag(shares[biased].sum(axis=1))]])
        curvature = squares - means @ means.T
        return Quadratic(curvature, curvature @ values - gradient)

    def minimise(self, prior: Quadratic, enough: float = ENOUGH) -> tuple[np.ndarray, Quadratic]:
        """The values that minimise this loss plus `prior`, and the expansion of this loss that gave them."""

        def total(values: np.ndarray) -> float:
            return prior(values) - self.weights @ np.log(self.proba(values).ravel()[self.right] + 1e-300)

        values = prior.minimum(self.n_features)
        loss = total(values)
        for _ in range(MOST_STEPS):
            expansion = self.around(values)
            both = prior + expansion
            best = both.minimum(self.n_features)
            if both(values) - both(best) < enough:
                return best, expansion
            while (tried := total(best)) > loss + 1e-9 * abs(loss):
                best = (best + values) / 2
            values, loss = best, tried
        return values, expansion


def stack(
    features: np.ndarray, classes: np.ndarray, weights: np.ndarray, bias: np.ndarray, centre: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients, and the biases, of features x rows x classes. They are shrunk to `centre` and `bias`."""
    values = LogLoss(features, classes, weights, bias).minimise(Quadratic.ridge(centre, len(bias)))[0]
    return values[: len(centre)], bias + np.pad(values[len(centre) :], (0, len(bias) - n_biases(len(bias))))
