"""The evidence of combinations, and their cells in the user's words."""

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.errors import ModelError
from tallybayes.models.default.columns import PRIOR_ROWS, class_shares
from tallybayes.models.default.tallies.combinations import Combinations
from tallybayes.tallies.cells import Cells

EXPECTED_ROWS = 3.0
"""How many rows' worth of what its columns predict separately are added to a combination's cell."""
LISTED_CELLS = 16


def separately(coding: Combinations, cells: Cells, totals: np.ndarray, unit: float) -> np.ndarray:
    """Classes x cells: the P(class | cell) that the cell's columns predict separately, by naive Bayes."""
    if cells.levels != coding.levels:
        raise ModelError("The model's combinations do not match their counts. Train it again.")
    shares = class_shares(totals)
    proba = np.repeat(shares, cells.starts[-1], axis=1)
    _multiply_columns(
        cells.counts, cells.starts, coding.columns, coding.starts, PRIOR_ROWS * unit * shares[:, 0], proba
    )
    proba /= proba.sum(axis=0)
    proba += 1e-6 * shares
    return proba


@kernel
def _multiply_columns(
    counts: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    firsts: np.ndarray,
    priors: np.ndarray,
    product: np.ndarray,
) -> None:
    """Multiply each cell by 1 + count / prior for each column, counting the rows that answer as it does."""
    margin = np.empty(counts.shape[1])
    for c in range(len(starts) - 1):
        n_cells, bits = np.uint64(starts[c + 1] - starts[c] - 1), np.uint64(0)
        for q in range(firsts[c], firsts[c + 1]):
            bits |= np.uint64(1 << (q - firsts[c]))
            if q + 1 < firsts[c + 1] and columns[q + 1] == columns[q]:
                continue
            for k in range(len(counts)):
                own, out, inverse = counts[k, starts[c] + 1 :], product[k, starts[c] + 1 :], 1 / priors[k]
                for cell in range(n_cells):
                    margin[cell] = 0.0
                for cell in range(n_cells):
                    if own[cell] > 0:
                        margin[cell & bits] += own[cell]
                for cell in range(n_cells):
                    out[cell] *= 1 + margin[cell & bits] * inverse
            bits = np.uint64(0)
