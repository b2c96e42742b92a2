"""From counts to probabilities."""

from typing import Any

import numpy as np

from tallybayes.compiled import formula


@formula
def smoothed_share(count: Any, total: Any, alpha: Any, n_values: Any) -> Any:
    """Laplace smoothing: each value is credited with `alpha` rows more."""
    return (count + alpha) / (total + alpha * n_values)


def laplace(count: Any, total: Any, alpha: Any, n_values: Any) -> np.ndarray:
    """The smoothed share. With no rows and no smoothing, all values are equally likely."""
    is_empty = np.asarray(total + alpha * n_values <= 0)
    if is_empty.any():
        alpha, n_values = np.where(is_empty, 1.0, alpha), np.maximum(n_values, 1)
    return smoothed_share(count, total, alpha, n_values)
