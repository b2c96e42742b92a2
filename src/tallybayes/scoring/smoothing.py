"""From counts to probabilities."""

from typing import Any

import numpy as np

from tallybayes.compiled import exact_kernel, formula

MANY = 1 << 18


def log(values: np.ndarray) -> np.ndarray:
    """The natural logarithm, which for zero is minus infinity and no cause for a warning."""
    with np.errstate(divide="ignore"):
        return np.log(values)


@formula
def smoothed_share(count: Any, total: Any, alpha: Any, n_values: Any) -> Any:
    """Laplace smoothing: each value is credited with `alpha` rows more."""
    return (count + alpha) / (total + alpha * n_values)


def log_laplace(count: Any, total: Any, alpha: Any, n_values: Any) -> np.ndarray:
    """The logarithm of the smoothed share. With no rows and no smoothing, all values are equally likely."""
    is_empty = np.asarray(total + alpha * n_values <= 0)
    if is_empty.any():
        alpha, n_values = np.where(is_empty, 1.0, alpha), np.maximum(n_values, 1)
    logs = np.asarray(smoothed_share(count, total, alpha, n_values), np.float64, order="C")
    if logs.size < MANY:
        return log(logs)
    _log_repeating(logs.reshape(-1))
    return logs


@exact_kernel
def _log_repeating(values: np.ndarray) -> None:
    """In place. Most counts in a large table are 0, 1 or 2, so most logarithms have just been taken."""
    seen, logs, bits = np.ones(256), np.zeros(256), values.view(np.uint64)
    for i in range(len(values)):
        slot = bits[i] * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(56)
        if seen[slot] != values[i]:
            seen[slot], logs[slot] = values[i], np.log(values[i])
        values[i] = logs[slot]
