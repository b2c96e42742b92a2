"""The two passes over rows that fitting consists of: looking scores up in tables, and summing residuals by cell.

Rows and cells hold float32 scores. Two classes need one score. More classes are padded to a multiple of
eight, so that one SIMD instruction adds eight of them.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from tallybayes.compiled import kernel

SIMD_WIDTH = 8


def padded(scores: np.ndarray) -> np.ndarray:
    """Rows x scores in the layout of the kernels."""
    n_rows, n_scores = scores.shape
    if n_scores == 1 or n_scores % SIMD_WIDTH == 0:
        return np.ascontiguousarray(scores, np.float32)
    wide = np.zeros((n_rows, n_scores + -n_scores % SIMD_WIDTH), np.float32)
    wide[:, :n_scores] = scores
    return wide


def look_up(cells: np.ndarray, tables: np.ndarray) -> np.ndarray:
    """For each row, the sum of its cells' scores. `cells` is rows x tables, and `tables` is scores x cells."""
    lines = padded(tables.T)
    scores = np.empty((len(cells), lines.shape[1]), np.float32)
    _look_up(cells, lines, scores, _vector(lines))
    return scores


def histogram(cells: np.ndarray, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """For each cell, the sum of its rows' `padded` values. The result has the `shape` scores x cells."""
    sums = np.zeros((shape[1], values.shape[1]), np.float32)
    _add_rows(cells, values, sums, _vector(values))
    return np.ascontiguousarray(sums[:, : shape[0]].T)


def pair_histograms(codes: np.ndarray, size: int, values: np.ndarray) -> np.ndarray:
    """Pairs x size x size x padded scores: the histogram of each column with each later one."""
    n_columns = codes.shape[1]
    sums = np.zeros((n_columns * (n_columns - 1) // 2, size, size, values.shape[1]), np.float32)
    _add_pairs(codes, values, sums, _vector(values))
    return sums


def _vector(lines: np.ndarray) -> tuple[int, ...]:
    """A tuple's length is part of its type, so this tells the compiler how many numbers to add at once."""
    return (0,) * min(lines.shape[1], SIMD_WIDTH)


def _address(builder: Any, array: Any, place: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(array.data, [place]), vector.as_pointer())


@intrinsic
def _add_vector(typing_context: Any, target: Any, to: Any, source: Any, start: Any, vector: Any) -> Any:
    """target.flat[to:] += source.flat[start:], for as many numbers as the vector has."""
    kind = ir.VectorType(ir.FloatType(), len(vector))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sums, values = (context.make_array(signature.args[a])(context, builder, arguments[a]) for a in (0, 2))
        addresses = _address(builder, sums, arguments[1], kind), _address(builder, values, arguments[3], kind)
        total = builder.fadd(*(builder.load(address, align=4, typ=kind) for address in addresses))
        builder.store(total, addresses[0], align=4)

    assert target.dtype == source.dtype == types.float32
    assert target.layout == source.layout == "C"
    return types.void(target, types.int64, source, types.int64, vector), generate


@intrinsic
def _sum_vectors(
    typing_context: Any, cells: Any, lines: Any, scores: Any, row: Any, k: Any, vector: Any
) -> Any:
    """scores[row, k:] = the sum over the row's cells of lines[cell, k:], kept in a register meanwhile."""
    kind = ir.VectorType(ir.FloatType(), len(vector))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        places, table, out = (
            context.make_array(signature.args[a])(context, builder, arguments[a]) for a in range(3)
        )
        n_tables, width = (builder.extract_value(array.shape, 1) for array in (places, table))
        width = width.type(1) if len(vector) == 1 else width
        first = builder.mul(arguments[3], n_tables)

        def address(array: Any, line: Any) -> Any:
            return _address(builder, array, builder.add(builder.mul(line, width), arguments[4]), kind)

        total = cgutils.alloca_once_value(builder, kind([0.0] * len(vector)))
        with cgutils.for_range(builder, n_tables) as loop:
            cell = builder.load(builder.gep(places.data, [builder.add(first, loop.index)]))
            line = builder.load(address(table, builder.zext(cell, width.type)), align=4, typ=kind)
            builder.store(builder.fadd(builder.load(total), line), total)
        builder.store(builder.load(total), address(out, arguments[3]), align=4)

    assert (cells.dtype, lines.dtype, scores.dtype) == (types.uint32, types.float32, types.float32)
    assert cells.layout == lines.layout == scores.layout == "C"
    return types.void(cells, lines, scores, types.int64, types.int64, vector), generate


@kernel
def _look_up(cells: np.ndarray, lines: np.ndarray, scores: np.ndarray, vector: tuple[int, ...]) -> None:
    for i in range(len(cells)):
        for k in range(0, 1 if len(vector) == 1 else lines.shape[1], len(vector)):
            _sum_vectors(cells, lines, scores, i, k, vector)  # type: ignore[call-arg]


@kernel
def _add_rows(cells: np.ndarray, values: np.ndarray, sums: np.ndarray, vector: tuple[int, ...]) -> None:
    width = 1 if len(vector) == 1 else values.shape[1]
    for i in range(len(cells)):
        for k in range(0, width, len(vector)):
            for t in range(cells.shape[1]):
                _add_vector(sums, cells[i, t] * width + k, values, i * width + k, vector)  # type: ignore[call-arg]


@kernel
def _add_pairs(codes: np.ndarray, values: np.ndarray, sums: np.ndarray, vector: tuple[int, ...]) -> None:
    n_rows, n_columns = codes.shape
    width, size, first = 1 if len(vector) == 1 else values.shape[1], sums.shape[1], 0
    for a in range(n_columns):
        for k in range(0, width, len(vector)):
            for i in range(n_rows):
                line = (first * size + codes[i, a]) * size
                for b in range(n_columns - a - 1):
                    cell = line + b * size * size + codes[i, np.uint64(a + 1 + b)]
                    _add_vector(sums, cell * width + k, values, i * width + k, vector)  # type: ignore[call-arg]
        first += n_columns - a - 1
