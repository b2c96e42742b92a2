"""Kernels for sparse rows: scaling them, and multiplying them by a table of weights."""

import numpy as np

from tallybayes.compiled import inlined, kernel
from tallybayes.data.blocks import Sparse
from tallybayes.scoring.simd import add_lines
from tallybayes.tallies.prefetch import prefetch
from tallybayes.tallies.sums import amount, is_ordinary

CACHED_NUMBERS = 1 << 17
"""A table with more does not stay in the processor's cache."""
_LOGS = np.log2(1 + np.arange(256.0))
"""Looking up the logarithm of a small count is faster than computing it."""


def add_product(
    rows: Sparse, cut: float, table: np.ndarray, scores: np.ndarray, scaled: bool = False
) -> bool:
    """scores += rows @ table, for a `padded` table. False if a cell was missing, negative or infinite.

    If `scaled`, the rows are taken as `log_l2` gives them.
    """
    assert rows.width <= len(table)
    return _add_product(rows.offsets, rows.columns, rows.values, rows.width, cut, scaled, table, scores)


@kernel
def _add_product(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    width: int,
    cut: float,
    scaled: bool,
    table: np.ndarray,
    scores: np.ndarray,
) -> bool:
    longest, ordinary, is_large = 0, True, table.size > CACHED_NUMBERS
    for i in range(len(scores)):
        longest = max(longest, offsets[i + 1] - offsets[i])
    lines, amounts = np.empty(longest + 1, np.uint64), np.empty(longest + 1)
    for i in range(len(scores)):
        n = np.uint64(0)
        for entry in range(np.uint64(offsets[i]), np.uint64(offsets[i + 1])):
            value = np.float64(values[entry])
            lines[n], amounts[n] = columns[entry], amount(value, cut)
            if lines[n] >= np.uint64(width):
                raise ValueError("The sparse matrix has a column index outside its shape.")
            if is_large:
                prefetch(table, columns[entry], columns[entry] + 1)
            ordinary &= is_ordinary(value, cut)
            if amounts[n] != 0:  # Zero times minus infinity would be NaN.
                n += np.uint64(1)
        if scaled:
            scale_log_l2(amounts, np.uint64(0), n)
        add_lines(table, lines, amounts, int(n), scores, i)
    return ordinary


@kernel
def amounts_of(values: np.ndarray, cut: float) -> np.ndarray:
    """What each cell counts for."""
    amounts = np.empty(len(values))
    for entry in range(len(values)):
        amounts[entry] = amount(np.float64(values[entry]), cut)
    return amounts


def log_l2(rows: Sparse, cut: float) -> Sparse:
    """Each amount x as log2(1 + x), with every row scaled to a Euclidean length of 1."""
    offsets, used = rows.offsets - rows.offsets[0], rows.entries
    return Sparse(offsets, rows.columns[used], _log_l2(offsets, rows.values[used], cut), rows.width)


@kernel
def _log_l2(offsets: np.ndarray, values: np.ndarray, cut: float) -> np.ndarray:
    scaled = np.empty(len(values))
    for row in range(len(offsets) - 1):
        start, stop = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        for entry in range(start, stop):
            scaled[entry] = amount(np.float64(values[entry]), cut)
        scale_log_l2(scaled, start, stop)
    return scaled


@inlined
def scale_log_l2(amounts: np.ndarray, start: np.uint64, stop: np.uint64) -> float:
    """Scale one row's amounts in place, and return its squared length before that was made 1."""
    squares, n_listed = 0.0, np.uint64(0)
    for entry in range(start, stop):
        x = amounts[entry]
        n_listed += np.uint64((x >= 0) & (x < len(_LOGS)) & (x == np.floor(x)))
    if n_listed == stop - start:
        for entry in range(start, stop):
            amounts[entry] = _LOGS[np.uint32(amounts[entry])]
    else:
        for entry in range(start, stop):
            amounts[entry] = np.log2(1 + amounts[entry])
    for entry in range(start, stop):
        squares += amounts[entry] ** 2
    inverse = 1 / np.sqrt(squares) if squares > 0 else 0.0
    for entry in range(start, stop):
        amounts[entry] *= inverse
    return squares
