"""The population stability index (PSI), and how large chance alone can make it.

    PSI = the sum over bins of (new share - old share) * ln(new share / old share)

It is the symmetric Kullback-Leibler divergence, so it also has a formula for two normal or Poisson curves.
"""

from statistics import NormalDist

import numpy as np

FALSE_ALARM = 0.01
"""How often chance may put any column of an unchanged table past its limit."""


def psi(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The PSI of two histograms, whose bins are on the last axis.

    An empty bin counts as half a row, but as no more than its share on the other side.

    >>> float(psi(np.array([50, 50]), np.array([25, 75])).round(4))
    0.2747
    """
    n_old, n_new = (counts.sum(axis=-1, keepdims=True).clip(1e-300) for counts in (old, new))
    p, q = old / n_old, new / n_new
    p, q = np.where(p > 0, p, np.minimum(0.5 / n_old, q)), np.where(q > 0, q, np.minimum(0.5 / n_new, p))
    return ((q - p) * np.log(q.clip(1e-300) / p.clip(1e-300))).sum(axis=-1)


def normal_psi(shift: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    """The PSI of two normal curves: the mean shifts by that many old deviations, and the variance by a ratio."""
    return (ratio + 1 / ratio - 2 + shift**2 * (1 + 1 / ratio)) / 2


def poisson_psi(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The PSI of two Poisson distributions with these means."""
    return (new - old) * np.log(new / old)


def critical_z(n_tests: int) -> float:
    """How many standard errors chance stays within, in all of that many comparisons."""
    return NormalDist().inv_cdf(1 - FALSE_ALARM / (2 * max(n_tests, 1)))


def chance_psi(old: np.ndarray, new: np.ndarray, z: float) -> np.ndarray:
    """The PSI that two histograms of one population stay below.

    PSI / (1/old rows + 1/new rows) is about chi-squared, with a degree of freedom for each bin but one.
    The quantile is Wilson and Hilferty's approximation.
    """
    degrees = (np.count_nonzero(old + new, axis=-1) - 1).clip(1)
    quantile = degrees * (1 - 2 / (9 * degrees) + z * np.sqrt(2 / (9 * degrees))) ** 3
    return quantile * (1 / old.sum(axis=-1).clip(1) + 1 / new.sum(axis=-1).clip(1))
