"""The inner loop of every prediction from counts: adding lines of a table to a row's scores.

A line has one number for each class. Left to itself the compiler adds them one at a time, or spends longer
on choosing a loop than in it, so the step that adds four at once is spelled out here.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from tallybayes.compiled import intrinsic_for, step

VECTOR = 4
"""How many numbers one SIMD instruction adds."""


def padded_width(n_classes: int) -> int:
    """The classes, rounded up to a whole number of SIMD vectors."""
    return -(-n_classes // VECTOR) * VECTOR


def padded(table: np.ndarray) -> np.ndarray:
    """A table of lines x classes, with a last line of zeros, and zeros up to a whole number of SIMD vectors."""
    wide = np.zeros((len(table) + 1, padded_width(table.shape[1])))
    wide[:-1, : table.shape[1]] = table
    return wide


def _vector_sums(
    table: np.ndarray, lines: np.ndarray, amounts: np.ndarray, n: int, first: int, second: int
) -> np.ndarray:
    """The sums of amount * table[line, k] over `n` lines, for the four k from `first` and the four from `second`."""
    sums: np.ndarray = (amounts[:n, None] * table[lines[:n]]).sum(axis=0)
    return np.concatenate([sums[first : first + VECTOR], sums[second : second + VECTOR]])


@intrinsic_for(_vector_sums)
def _sum_vectors(
    typing_context: Any, table: Any, lines: Any, amounts: Any, n: Any, first: Any, second: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, places, factors = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:3], arguments, strict=False)
        )
        vector, stride = ir.VectorType(ir.DoubleType(), VECTOR), builder.extract_value(rows.shape, 1)
        sums = [cgutils.alloca_once_value(builder, vector([0.0] * VECTOR)) for _ in range(2)]
        with cgutils.for_range(builder, arguments[3]) as loop:
            start = builder.mul(builder.load(builder.gep(places.data, [loop.index])), stride)
            amount, spread = builder.load(builder.gep(factors.data, [loop.index])), vector(ir.Undefined)
            for element in range(VECTOR):
                spread = builder.insert_element(spread, amount, ir.IntType(32)(element))
            for total, k in zip(sums, arguments[4:], strict=True):
                address = builder.bitcast(
                    builder.gep(rows.data, [builder.add(start, k)]), vector.as_pointer()
                )
                product = builder.fmul(spread, builder.load(address, align=8, typ=vector), flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        totals = [builder.load(total) for total in sums]
        each = [
            builder.extract_element(total, ir.IntType(32)(element))
            for total in totals
            for element in range(VECTOR)
        ]
        return context.make_tuple(builder, signature.return_type, each)

    assert (table.dtype, lines.dtype.bitwidth, amounts.dtype) == (types.float64, 64, types.float64)
    assert table.layout == lines.layout == amounts.layout == "C"
    return types.UniTuple(types.float64, 2 * VECTOR)(table, lines, amounts, *[types.int64] * 3), generate


@step
def add_lines(
    table: np.ndarray, lines: np.ndarray, amounts: np.ndarray, n: int, scores: np.ndarray, row: int
) -> None:
    """scores[row] += the sum over the first `n` lines of amount * table[line], for a `padded` table."""
    n_classes = scores.shape[1]
    for k in range(0, n_classes, 2 * VECTOR):
        second = k + VECTOR if k + VECTOR < n_classes else k
        sums = _sum_vectors(table, lines, amounts, n, k, second)
        for element in range(2 * VECTOR):
            if k + element < n_classes:
                scores[row, np.uint64(k + element)] += sums[element]
