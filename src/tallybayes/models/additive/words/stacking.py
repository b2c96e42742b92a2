"""Stacking: a softmax regression that weighs a few held-out scores against each other."""

import numpy as np

RIDGE, BIAS_RIDGE = 5.0, 0.1
MOST_BIASES = 64
"""More classes than this have the log prior alone."""
MOST_STEPS, ENOUGH = 25, 0.5
"""Newton steps end when one would take less than this off the summed log loss."""


def stack(
    features: np.ndarray, classes: np.ndarray, weights: np.ndarray, bias: np.ndarray, centre: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients, and the biases, of features x rows x classes. They are shrunk to `centre` and `bias`.

    No coefficient is negative: left-out counts lean against a row's own label, which must not be learned.
    """
    n_features, n_rows, n_classes = features.shape
    features = np.ascontiguousarray(features.transpose(0, 2, 1))  # NumPy is slow along a few classes.
    n_biases, flat = n_classes * (n_classes <= MOST_BIASES), features.reshape(n_features, -1)
    right, prior = np.arange(n_rows) + np.int64(n_rows) * classes, np.append(centre, np.zeros(n_biases))
    ridge = np.repeat([RIDGE, BIAS_RIDGE], [n_features, n_biases])

    def biases(values: np.ndarray) -> np.ndarray:
        return bias + values[n_features:] if n_biases else bias

    def evaluate(values: np.ndarray) -> tuple[float, np.ndarray]:
        scores = (values[:n_features] @ flat).reshape(n_classes, n_rows) + biases(values)[:, None]
        proba = np.exp(scores - scores.max(axis=0))
        proba /= proba.sum(axis=0)
        return ridge @ (values - prior) ** 2 / 2 - weights @ np.log(proba.ravel()[right] + 1e-300), proba

    values = prior
    loss, proba = evaluate(values)
    observed = np.append(flat[:, right] @ weights, np.bincount(classes, weights, n_classes)[:n_biases])
    for _ in range(MOST_STEPS):
        expected, hessian = _moments(features, proba, weights, n_biases)
        gradient = expected - observed + ridge * (values - prior)
        move = _bounded_step(hessian + np.diag(ridge), gradient, values, n_features)
        if -gradient @ move < 2 * ENOUGH:
            break
        for size in 0.5 ** np.arange(30):
            if (tried := evaluate(values + size * move))[0] <= loss:
                break
        values, (loss, proba) = values + size * move, tried
    return values[:n_features], biases(values)


def _moments(
    features: np.ndarray, proba: np.ndarray, weights: np.ndarray, n_biases: int
) -> tuple[np.ndarray, np.ndarray]:
    """The features' means and covariances under each row's probabilities, summed. A bias is 1 in its class."""
    shares = weights * proba
    means = np.vstack([np.einsum("fkr,kr->fr", features, proba), proba[:n_biases]])
    roots = (features * np.sqrt(shares)).reshape(len(features), -1)
    mixed = np.einsum("fkr,kr->fk", features[:, :n_biases], shares[:n_biases])
    squares = np.block([[roots @ roots.T, mixed], [mixed.T, np.diag(shares[:n_biases].sum(axis=1))]])
    expected = means @ weights
    means *= np.sqrt(weights)
    return expected, squares - means @ means.T


def _bounded_step(
    hessian: np.ndarray, gradient: np.ndarray, values: np.ndarray, n_bounded: int
) -> np.ndarray:
    """The Newton step that leaves none of the first `n_bounded` values negative, by an active set."""
    is_bounded = np.arange(len(values)) < n_bounded
    is_held = is_bounded & (values <= 0) & (gradient > 0)
    for _ in range(4 * n_bounded):
        move, free = -values * is_held, ~is_held
        move[free] = np.linalg.solve(hessian[np.ix_(free, free)], -(gradient + hessian @ move)[free])
        is_wrong = np.where(is_held, gradient + hessian @ move < 0, is_bounded & (values + move < 0))
        if not is_wrong.any():
            break
        is_held[np.argmax(is_wrong)] ^= True
    return np.where(is_bounded, move.clip(-values), move)
