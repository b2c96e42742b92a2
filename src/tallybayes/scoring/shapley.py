"""Dividing a table's scores among its columns."""

from math import comb

import numpy as np

TRACE = 1e-9
"""Rows that are added to every cell, so that a combination that never occurred still has a mean."""


def shapley_values(scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each axis's share of each score: axes x the table's shape x classes. The shares add up to the score.

    `scores` is the table's shape x classes, and `rows` has each cell's training rows. Knowing some axes is worth
    the mean score of the rows that agree on them. The mean of all rows, which no axis explains, is shared equally.
    """
    m = rows.ndim
    weights = (rows + TRACE)[..., None]
    sums, n_known = np.concatenate([scores * weights, weights], axis=-1), np.full((1,) * (m + 1), m)
    for axis, size in enumerate(rows.shape):  # Each axis gets one more position, at which it is not known.
        sums = np.concatenate([sums, sums.sum(axis=axis, keepdims=True)], axis=axis)
        n_known = n_known - (np.arange(size + 1) == size).reshape(-1, *(1,) * (m - axis))
    # Axis j's value is the sum over the sets S that hold it of (w(|S| - 1) + w(|S|)) * worth(S), less a sum
    # that is the same for all axes, and so follows from their total.
    w = np.array([0.0, *(1 / (m * comb(m - 1, size)) for size in range(m)), 0.0])
    worth = sums[..., :-1] * ((w[:-1] + w[1:])[n_known] / sums[..., -1:])
    values = np.empty((0, *worth.shape))
    for axis in range(m):
        known, unknown = ((slice(None),) * (axis + 1) + (part,) for part in (slice(-1), slice(-1, None)))
        values = np.concatenate([values[known] + values[unknown], worth[None][known]])
        worth = worth[known[1:]] + worth[unknown[1:]]
    return values + (scores - values.sum(axis=0)) / m
