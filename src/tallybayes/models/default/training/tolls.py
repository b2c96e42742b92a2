"""What a combination must prove. Having been chosen on these rows, it looks better on them than it is."""

from collections.abc import Sequence

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.models.default.training.rows import Rows
from tallybayes.models.default.training.search import sketch, variance_of

TOLL = 0.22
"""The highest toll, as a share of the strength that the best of all choices would have by chance."""
REACH = 3.0
"""Doubt ends at this many times that strength."""
SURE_RIDGE, DOUBTFUL_RIDGE = 10.0, 110.0


def tolls(
    rows: Rows, proba: np.ndarray, cells: np.ndarray, depths: Sequence[int], n_offered: int, has_signal: bool
) -> list[tuple[float, float]]:
    """The toll and the ridge of each combination, given its `cells` (combinations x rows) and its number of questions.

    Both fall as its strength grows beyond that of chance. Where nothing else tells the classes apart, one
    that is no stronger than chance has an infinite toll.
    """
    residuals = sketch(rows.residuals(proba), np.random.default_rng(0)).astype(np.float64)
    products = (residuals * rows.weights) @ residuals.T
    overlap = np.square(products).sum() / max(np.trace(products) ** 2, 1e-300)
    squares = np.square(residuals).sum(axis=0) * rows.left
    amounts = np.vstack([variance_of(proba), squares, squares**2 * rows.left, residuals]) * rows.weights
    amounts = np.ascontiguousarray(amounts.T)
    gains = np.array(
        rows.each(lambda place: _gain(cells[place], 2 ** depths[place] + 1, amounts), len(cells))
    )
    strengths = gains[:, 0] / np.sqrt((overlap * gains[:, 1]).clip(1e-30))
    by_chance = np.sqrt(2 * np.array(depths) * np.log(n_offered + 1))
    tail = by_chance**2 / np.sqrt(2.0 ** (np.array(depths) + 1))  # With few cells, chance has a long one.
    doubt = (1 - strengths / (REACH * by_chance)).clip(0, 1)
    asked = np.where(has_signal | (strengths > by_chance + tail), TOLL * by_chance * doubt, np.inf)
    return list(
        zip(asked.tolist(), (SURE_RIDGE + doubt * (DOUBTFUL_RIDGE - SURE_RIDGE)).tolist(), strict=True)
    )


@kernel
def _gain(cells: np.ndarray, n_cells: int, amounts: np.ndarray) -> tuple[float, float]:
    """How far the residuals of different rows in one cell agree, and the variance of that by chance.

    `amounts` has each row's variance, its squared residual, the square of that, and then its residuals.
    """
    sums, gain, variance = np.zeros((n_cells, amounts.shape[1])), 0.0, 0.0
    for i in range(len(cells)):
        for lane in range(amounts.shape[1]):
            sums[np.uint64(cells[i]), lane] += amounts[i, lane]
    for cell in range(n_cells):
        damped, agreement = sums[cell, 0] + 1, -sums[cell, 1]
        for lane in range(3, amounts.shape[1]):
            agreement += sums[cell, lane] ** 2
        gain += agreement / damped
        variance += 2 * (sums[cell, 1] ** 2 - sums[cell, 2]) / damped**2
    return gain, variance
