"""From counts to probabilities."""

from typing import Any

import numpy as np


def laplace(count: Any, total: Any, alpha: Any, n_values: Any) -> np.ndarray:
    """(count + alpha) / (total + alpha * n_values): each value is credited with `alpha` rows more.

    With no rows and no smoothing, all values are equally likely.
    """
    above, below = count + alpha, total + alpha * n_values
    if np.all(below > 0):
        return above / below
    return np.where(below > 0, above, 1) / np.where(below > 0, below, np.maximum(n_values, 1))
