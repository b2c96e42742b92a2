"""The Gaussian prior of a table's scores: a sum of basis functions, plus a little noise in each cell.

The basis functions fall into components, such as the straight line and the smooth waves. Each component has one
variance, which is learned, and a fixed spectrum that shares it among the functions.
"""

from typing import NamedTuple

import numpy as np

LINE, RANK_LINE, SMOOTH, ROUGH, MISSING, NOISE = range(6)
"""The components. The last has no basis functions: it is each cell's independent departure from them."""
SMOOTH_LENGTH, ROUGH_LENGTH, PAIR_LENGTH = 0.25, 0.2, 0.07
"""How far the waves of a component stay correlated, as a share of the column."""
FARTHEST = 5.0
"""In standard deviations. An outlier does not tilt the line more than a value that lies this far."""


class Basis(NamedTuple):
    """Functions along one axis of a table. The first is the constant, whose prior is flat."""

    functions: np.ndarray
    """Functions x positions."""
    spectra: np.ndarray
    """Components, less the noise, x functions."""


def constant_basis(size: int) -> Basis:
    """For a category, whose values have nothing in common."""
    return Basis(np.ones((1, size)), np.zeros((NOISE, 1)))


def normal_scores(counts: np.ndarray) -> np.ndarray:
    """For each bin, about the standard normal quantile at the middle of its rows (Tukey's lambda approximation)."""
    shares = counts / max(counts.sum(), 1e-300)
    below = (np.cumsum(shares) - shares / 2).clip(0, 1)
    return _standardised(below**0.14 - (1 - below) ** 0.14, shares)


def positions(counts: np.ndarray) -> np.ndarray:
    """Each bin's place from 0 to 1: halfway between its quantile and its share of the bins."""
    return ((np.cumsum(counts) - counts / 2) / max(counts.sum(), 1e-300) + _evenly(len(counts))) / 2


def number_basis(edges: np.ndarray, counts: np.ndarray, n_waves: int) -> Basis:
    """For a number's effect. `counts` are those of missing, each bin, and one last cell that gets no function."""
    bins = counts[1:-1]
    waves, frequencies = _waves(bins, n_waves)
    functions, spectra = np.zeros((4 + len(waves), len(counts))), np.zeros((NOISE, 4 + len(waves)))
    functions[0], functions[1, 0] = 1, 1
    functions[2, 1:-1] = _line(edges, bins)
    functions[3, 1:-1] = normal_scores(bins)
    functions[4:, 1:-1] = waves
    spectra[MISSING, 1] = spectra[LINE, 2] = spectra[RANK_LINE, 3] = 1
    spectra[SMOOTH, 4:] = _matern(frequencies, SMOOTH_LENGTH, 2)
    spectra[ROUGH, 4:] = _matern(frequencies, ROUGH_LENGTH, 1)
    return Basis(functions, spectra)


def number_pair_basis(counts: np.ndarray, n_waves: int) -> Basis:
    """For a number as one axis of a pair. `counts` are those of missing and of each bin."""
    waves, frequencies = _waves(counts[1:], n_waves)
    functions, spectra = np.zeros((3 + len(waves), len(counts))), np.zeros((NOISE, 3 + len(waves)))
    functions[0], functions[1] = 1, (np.arange(len(counts)) == 0) - counts[0] / max(counts.sum(), 1e-300)
    functions[2, 1:], functions[3:, 1:] = normal_scores(counts[1:]), waves
    spectra[SMOOTH, 3:] = _matern(frequencies, SMOOTH_LENGTH, 2)
    spectra[ROUGH, 3:] = _matern(frequencies, PAIR_LENGTH, 2)
    spectra[[LINE, SMOOTH, ROUGH], 1] = 1
    spectra[[LINE] if len(waves) else [LINE, SMOOTH, ROUGH], 2] = 1
    kept = np.arange(len(functions)) != (-1 if counts[0] else 1)
    return Basis(functions[kept], spectra[:, kept])


def category_pair_basis(counts: np.ndarray, n_values: int) -> Basis:
    """For a category as one axis of a pair: whether a row has each of the commonest values."""
    n_seen = np.count_nonzero(counts)
    commonest = np.argsort(-counts, kind="stable")[: 1 if n_seen <= 2 else min(n_values, n_seen)]
    indicators = (commonest[:, None] == np.arange(len(counts))) - counts[commonest, None] / max(
        counts.sum(), 1e-300
    )
    spectra = np.zeros((NOISE, 1 + len(commonest)))
    spectra[[LINE, SMOOTH, ROUGH], 1:] = 4 if n_seen <= 2 else 2
    return Basis(np.vstack([np.ones(len(counts)), indicators]), spectra)


def _evenly(n: int) -> np.ndarray:
    return (np.arange(n) + 0.5) / n


def _standardised(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    values = values - shares @ values
    values = values / (np.abs(values).max() or 1.0)  # So that the squares neither overflow nor vanish.
    return values / (np.sqrt(shares @ values**2) or 1.0)


def _line(edges: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The standardised middle of each bin. The outer bins are taken to be as wide as their neighbours."""
    if len(edges) < 2:
        return normal_scores(counts).clip(-FARTHEST, FARTHEST)
    ends = np.concatenate([[2 * edges[0] - edges[1]], edges, [2 * edges[-1] - edges[-2]]]) - edges[0]
    return _standardised(ends[1:] + ends[:-1], counts / max(counts.sum(), 1e-300)).clip(-FARTHEST, FARTHEST)


def _waves(counts: np.ndarray, n_waves: int) -> tuple[np.ndarray, np.ndarray]:
    """Cosines over the bins, centred on the rows, and their frequencies. Two bins need none."""
    frequencies = np.pi * np.arange(1, 1 + (min(n_waves, len(counts) - 1) if len(counts) > 2 else 0))
    waves = np.sqrt(2) * np.cos((frequencies[:, None] * positions(counts)).astype(np.float32))
    return waves - (waves @ counts / max(counts.sum(), 1e-300))[:, None], frequencies


def _matern(frequencies: np.ndarray, length: float, power: int) -> np.ndarray:
    """The spectrum of a Matérn process, summing to 1. Power 1 gives a rough one, and power 2 a smooth one."""
    density = (1 + (frequencies * length) ** 2) ** -float(power)
    return density / density.sum()
