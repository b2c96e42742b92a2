"""NumPy arrays of numbers and SciPy sparse matrices as a source, without a copy of the whole."""

from collections.abc import Mapping
from functools import lru_cache, partial
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Coded, Matrix, Sparse
from tallybayes.data.limits import MAX_TALLY_CELLS
from tallybayes.data.schema import KINDS, Column, Kind, Schema
from tallybayes.data.source import Source
from tallybayes.errors import DataError, OptionError

BATCH_CELLS = 1 << 22
"""Large enough that Python's share of a batch is small, and small enough to keep every thread busy."""
BATCH_ROWS = 1 << 17


def array_schema(width: int, default: Kind, kinds: Mapping[Any, Kind] | None = None) -> Schema:
    """Columns x0, x1, ... of one kind, except those that `kinds` gives by name or by position."""
    if not kinds:
        return uniform_schema(width, default)
    each = [default] * width
    for name, kind in kinds.items():
        position = str(name).removeprefix("x")
        if not position.isdecimal() or int(position) >= width:
            raise OptionError(f"kinds names the column {name!r}, but the columns are x0 to x{width - 1}.")
        if kind not in KINDS:
            raise OptionError(f"{kind!r} is not a kind of column. Choose from {', '.join(KINDS)}.")
        each[int(position)] = kind
    runs = [(kind, list(run)) for kind, run in groupby(range(width), each.__getitem__)]
    return Schema(tuple(Column("x", kind, run=range(run[0], run[-1] + 1)) for kind, run in runs), named=False)


@lru_cache(maxsize=64)
def uniform_schema(width: int, kind: Kind, coded: bool = False) -> Schema:
    """Columns x0, x1, ... that are all of one kind."""
    return Schema((Column("x", kind, run=range(width), coded=coded),), named=False)


def holds_only_numbers(schema: Schema) -> bool:
    """Whether an array of numbers can feed every column as it is, with no value to spell or parse."""
    return all(
        column.kind in ("numeric", "count", "binary") or column.coded if column.run else column.coded
        for column in schema.columns
    )


def array_source(matrix: Any, schema: Schema) -> Source:
    """The rows of a two-dimensional array or a sparse matrix, whose columns are those of the schema."""
    n_rows, width = matrix.shape
    if isinstance(matrix, np.ndarray):
        cells = n_rows * width
    else:
        matrix = matrix.tocsr()
        # A batch's tally has a cell for every column and class, so it should outweigh that.
        cells = matrix.nnz * BATCH_CELLS // max(BATCH_CELLS, 80 * width)
    n_parts = min(n_rows, max(-(-cells // BATCH_CELLS), -(-n_rows // BATCH_ROWS)))
    if n_parts <= 1:
        return Source(schema, [partial(_batch, matrix, schema, 0, n_rows)], n_rows=n_rows)
    bounds = np.linspace(0, n_rows, n_parts + n_parts % 2 + 1).astype(int).tolist()
    return Source(
        schema, [partial(_batch, matrix, schema, *rows) for rows in pairwise(bounds)], n_rows=n_rows
    )


def _batch(matrix: Any, schema: Schema, start: int, stop: int) -> Batch:
    rows = (matrix if isinstance(matrix, np.ndarray) else Sparse.of(matrix))[start:stop]
    blocks: dict[str, Any] = {}
    for kind, positions in _positions(schema).items():
        block = rows if positions is None else _columns(rows, positions)
        if kind == "category":
            blocks[kind] = as_codes(block, schema, start)
        else:
            blocks[kind] = _as_numbers(block, repeats_add_up=kind == "count")
    return Batch(schema, stop - start, first_row=start, **blocks)


def _positions(schema: Schema) -> dict[Kind, np.ndarray | None]:
    """Where each kind's columns are. None stands for all of them."""
    if len(schema.columns) == 1:
        return {schema.columns[0].kind: None}
    sizes = [1 if column.run is None else len(column.run) for column in schema.columns]
    each = np.repeat([column.kind for column in schema.columns], sizes)
    return {kind: np.flatnonzero(each == kind) for kind in KINDS if kind in each}


def _columns(rows: Matrix, positions: np.ndarray) -> Matrix:
    return Sparse.of(rows.to_scipy()[:, positions]) if isinstance(rows, Sparse) else rows[:, positions]


def _as_numbers(block: Matrix, repeats_add_up: bool) -> Matrix:
    if not isinstance(block, Sparse):
        if block.dtype in (np.float64, np.float32):
            return block
        return block.astype(np.float32 if block.itemsize <= 2 else np.float64)
    plain = block.values.dtype in (np.float64, np.float32, np.int64)
    if plain and (repeats_add_up or not _repeats_a_column(block.offsets, block.columns, block.width)):
        return block
    copy = block.to_scipy().astype(np.float64, copy=True)
    copy.sum_duplicates()
    return Sparse.of(copy)


@kernel
def _repeats_a_column(offsets: np.ndarray, columns: np.ndarray, width: int) -> bool:
    """Whether some row stores a cell in two pieces, as SciPy allows. Sorted rows are told at a glance."""
    last_row = np.full(width, -1, np.int32)
    for row in range(len(offsets) - 1):
        own = columns[offsets[row] : offsets[row + 1]]
        rising = True
        for entry in range(len(own) - 1):
            rising &= own[entry] < own[entry + 1]
        if not rising:
            for column in own:
                if 0 <= column < width:
                    if last_row[column] == row:
                        return True
                    last_row[column] = row
    return False


def as_codes(block: Matrix, schema: Schema, first_row: int) -> Coded:
    """Categories that come as the numbers 0, 1, 2, ..., which are their own codes."""
    if isinstance(block, Sparse):
        raise DataError("Sparse data cannot hold categories. Pass dense data, from X.toarray().")
    is_code = block.dtype in (np.int64, np.int32)
    if is_code and 0 <= (bits := int(np.bitwise_or.reduce(block, axis=None))) < 32:
        return Coded(
            block, (range(bits + 1),) * block.shape[1]
        )  # A few spare levels cost less than a search.
    numbers = block if is_code or block.dtype == np.float32 else block.astype(np.float64, copy=False)
    lowest, highest, has_fractions = _extremes(numbers)
    if lowest.min() < 0 or highest.max() >= MAX_TALLY_CELLS or has_fractions:
        row, column = np.argwhere(
            (numbers < 0) | (numbers >= MAX_TALLY_CELLS) | (numbers > np.floor(numbers))
        )[0]
        raise DataError(
            f"row {first_row + row + 1}, column {schema.features('category')[column]!r}: {numbers[row, column]:g} "
            "cannot be a category's number. Negative values in data, fractions and huge values are refused: "
            "number the categories 0, 1, 2, ..., or use NaiveBayes, which takes them as they are."
        )
    codes = numbers if is_code else np.fmax(numbers, -1).astype(np.int32)  # NaN turns -1.
    return Coded(codes, tuple(range(int(top) + 1) for top in highest))


@kernel
def _extremes(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """Each column's range, stretched to include 0, and whether any number is not whole. NaN is passed over."""
    width, has_fractions = numbers.shape[1], False
    lowest, highest = np.zeros(width, numbers.dtype), np.zeros(width, numbers.dtype)
    for i in range(len(numbers)):
        for j in range(width):
            value = numbers[i, j]
            lowest[j] = value if value < lowest[j] else lowest[j]
            highest[j] = value if value > highest[j] else highest[j]
            has_fractions |= value > np.floor(value)
    return lowest, highest, has_fractions
