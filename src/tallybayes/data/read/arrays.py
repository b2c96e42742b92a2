"""NumPy arrays of numbers and SciPy sparse matrices as a source, without a copy of the whole."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from itertools import groupby
from typing import Any

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.batch import Batch, check_codes
from tallybayes.data.blocks import Coded, Matrix, Sparse
from tallybayes.data.cell_errors import CellError
from tallybayes.data.limits import MAX_TALLY_CELLS
from tallybayes.data.schema import KINDS, NUMBER_KINDS, Column, Kind, Schema, check_kinds
from tallybayes.data.source import Source, even_runs
from tallybayes.errors import DataError, OptionError

BATCH_CELLS = 1 << 22
"""Large enough that Python's share of a batch is small, and small enough to keep every thread busy."""
BATCH_ROWS = 1 << 17


def array_schema(width: int, default: Kind, kinds: Mapping[Any, Kind] | None = None) -> Schema:
    """Columns x0, x1, ... of one kind, except those that `kinds` gives by name or by position."""
    if not kinds:
        return uniform_schema(width, default)
    check_kinds(kinds.values())
    each = [default] * width
    for name, kind in kinds.items():
        position = str(name).removeprefix("x")
        if not position.isdecimal() or int(position) >= width:
            raise OptionError(
                "kinds names the column {name!r}, but the columns are x0 to x{value}.",
                name=name,
                value=width - 1,
            )
        each[int(position)] = kind
    runs = [(kind, list(run)) for kind, run in groupby(range(width), each.__getitem__)]
    return Schema(tuple(Column("x", kind, run=range(run[0], run[-1] + 1)) for kind, run in runs), named=False)


@lru_cache(maxsize=64)
def uniform_schema(width: int, kind: Kind, coded: bool = False) -> Schema:
    """Columns x0, x1, ... that are all of one kind."""
    return Schema((Column("x", kind, run=range(width), coded=coded),), named=False)


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse anything but rows and columns, in the words that scikit-learn's users know."""
    if len(shape) != 2:
        raise DataError(
            "Expected a 2D array of rows and columns, got the shape {shape}. Reshape your data with "
            "X.reshape(-1, 1) if it is one column, or X.reshape(1, -1) if it is one row.",
            shape=shape,
        )
    if shape[1] == 0:
        raise DataError(
            "Found array with 0 feature(s) (shape={shape}) while a minimum of 1 is required.", shape=shape
        )


def holds_only_numbers(schema: Schema) -> bool:
    """Whether a matrix of numbers can feed every column as it is, with no value to spell or parse."""
    if "only numbers" not in schema.memo:
        schema.memo["only numbers"] = all(
            (column.coded or column.kind in (*NUMBER_KINDS, "ignore")) and not column.missing
            for column in schema.columns
        )
    return schema.memo["only numbers"]


def array_source(matrix: Any, schema: Schema, places: Sequence[int] | None = None) -> Source:
    """The rows of an array, a sparse matrix or a pandas frame of numbers.

    `places` says where it holds the columns that the schema uses. Without it, its columns are the schema's.
    """
    n_rows, width = matrix.shape
    cells = n_rows * width
    if hasattr(matrix, "tocsr"):
        matrix = matrix.tocsr()
        # A batch's tally has a cell for every column and class, so it should outweigh that.
        cells = matrix.nnz * BATCH_CELLS // max(BATCH_CELLS, 80 * width)
    read = partial(_batch, matrix, schema, _positions(schema, places, width))
    n_parts = max(-(-cells // BATCH_CELLS), -(-n_rows // BATCH_ROWS))
    runs = even_runs(n_rows, n_parts + n_parts % 2) if n_parts > 1 else [(0, n_rows)]
    return Source(schema, [partial(read, *rows) for rows in runs], n_rows=n_rows)


def _positions(schema: Schema, places: Sequence[int] | None, width: int) -> dict[str, np.ndarray | None]:
    """Where a matrix holds each kind's columns. None stands for all of them, in order."""
    if len(schema.columns) == 1 and places is None:
        return {schema.columns[0].kind: None}
    if "kinds" not in schema.memo:
        sizes = [column.n_columns for column in schema.columns]
        each = np.repeat([column.kind for column in schema.columns], sizes)
        used = each[each != "ignore"]
        schema.memo["kinds"] = (
            np.flatnonzero(each != "ignore"),
            {kind: used == kind for kind in KINDS if kind in used},
        )
    in_order, kinds = schema.memo["kinds"]
    found = in_order if places is None else np.asarray(places)
    is_whole = len(kinds) == 1 and np.array_equal(found, np.arange(width))
    return {kind: None if is_whole else found[chosen] for kind, chosen in kinds.items()}


def _batch(
    matrix: Any, schema: Schema, positions: dict[str, np.ndarray | None], start: int, stop: int
) -> Batch:
    if hasattr(matrix, "iloc"):
        rows = (matrix if stop - start == len(matrix) else matrix.iloc[start:stop]).to_numpy()
    else:
        rows = (matrix if isinstance(matrix, np.ndarray) else Sparse.of(matrix))[start:stop]
    blocks: dict[str, Any] = {}
    for kind, chosen in positions.items():
        block = rows if chosen is None else _columns(rows, chosen)
        if kind == "category":
            blocks[kind] = _as_codes(block, schema, start)
        else:
            blocks[kind] = _as_numbers(block, repeats_add_up=kind == "count")
    return Batch(schema, stop - start, first_row=start, **blocks)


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
    """Whether some row stores a cell in two pieces, as SciPy allows. Sorted rows need no search."""
    last_row = np.full(width, -1, np.int32)
    for row in range(len(offsets) - 1):
        stored = columns[offsets[row] : offsets[row + 1]]
        rising = True
        for entry in range(len(stored) - 1):
            rising &= stored[entry] < stored[entry + 1]
        if not rising:
            for column in stored:
                if 0 <= column < width:
                    if last_row[column] == row:
                        return True
                    last_row[column] = row
    return False


def _as_codes(block: Matrix, schema: Schema, first_row: int) -> Coded:
    """Categories that come as the numbers 0, 1, 2, ..., which are their own codes."""
    if isinstance(block, Sparse):
        raise DataError("Sparse data cannot hold categories. Pass dense data, from X.toarray().")
    is_code = block.dtype in (np.int64, np.int32)
    if is_code and 0 <= (bits := int(np.bitwise_or.reduce(block, axis=None))) < 32:
        # A few spare levels cost less than a search.
        return Coded(block, (range(bits + 1),) * block.shape[1])
    numbers = block if is_code or block.dtype == np.float32 else block.astype(np.float64, copy=False)
    lowest, highest, has_fractions = _extremes(numbers)
    if lowest.min() < 0 or highest.max() >= MAX_TALLY_CELLS or has_fractions:
        try:
            check_codes(numbers, schema.features("category"))
        except CellError as error:
            raise error.located(first_row) from None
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
