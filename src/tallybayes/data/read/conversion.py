"""Cells become the blocks of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.data.batch import LARGEST_NUMBER, Batch
from tallybayes.data.blocks import Coded, Levels, Strings
from tallybayes.data.cells.categories import read_categories, read_labels, read_texts
from tallybayes.data.cells.dates import MONTHS, WEEKDAYS, date_features, read_dates
from tallybayes.data.cells.fault import CellError, quoted
from tallybayes.data.cells.numbers import read_numbers
from tallybayes.data.schema import Block, Column, Schema

Placed = tuple[int, Column]
"""A column, and its place in a table."""


@dataclass(frozen=True, eq=False)
class Plan:
    """Where one table holds the columns of a schema, and how it writes their cells."""

    schema: Schema
    columns: Sequence[Placed]
    """Those that the schema uses, in its order."""
    target: Placed | None = None
    checked: bool = True
    """Whether to search for numbers that a column cannot hold. Otherwise that is left to `Batch.check`."""
    zero_or_one: bool = False
    """Binary columns have just been declared, and may hold nothing else. Later, a cell above 0 is present."""

    @property
    def placed(self) -> list[Placed]:
        """The columns, and the target if it is read."""
        return [*self.columns, *filter(None, [self.target])]

    def batch(self, table: pa.Table, *, first_row: int | None = None, cells: pa.Table = None) -> Batch:
        """Type some rows of the table. Raises `CellError`."""
        numbers: dict[Block, list[pa.Array]] = {"numeric": [], "count": [], "binary": []}
        coded: list[tuple[np.ndarray, Levels]] = []
        texts: list[Strings] = []
        for place, column in self.columns:
            read = table.column(place)
            if column.kind == "category":
                coded.append(read_categories(_categories(read), column))
            elif column.kind == "text":
                texts.append(read_texts(arrow.plain(read), column))
            elif column.kind == "date":
                time, month, weekday = date_features(read_dates(arrow.plain(read), column))
                numbers["numeric"].append(arrow.from_numpy(time))
                coded += [(month, MONTHS), (weekday, WEEKDAYS)]
            elif column.kind != "ignore":
                numbers[column.kind].append(_floats(read, column))
        numeric, count, binary = (self._matrix(block, arrays) for block, arrays in numbers.items())
        return Batch(
            self.schema,
            table.num_rows,
            numeric=numeric,
            category=_coded(coded),
            count=count,
            binary=binary,
            text=tuple(texts),
            labels=self.target and read_labels(_categories(table.column(self.target[0])), self.target[1]),
            first_row=first_row,
            cells=cells,
        )

    def _matrix(self, block: Block, arrays: list[pa.Array]) -> np.ndarray | None:
        if not arrays:
            return None
        if len(arrays[0]) == 0:
            return np.empty((0, len(arrays)))
        rows = pa.RecordBatch.from_arrays(arrays, names=[""] * len(arrays))
        matrix = np.asarray(rows.to_tensor(null_to_nan=True, row_major=True))
        if self.checked:
            check_numbers(matrix, block, self.schema, self.zero_or_one)
        return matrix


def _categories(cells: arrow.Cells) -> arrow.Cells:
    """Cells that are coded already stay so, unless their dictionary outweighs them."""
    if pa.types.is_dictionary(cells.type) and arrow.is_text((array := arrow.whole(cells)).dictionary):
        return array if len(array.dictionary) <= len(array) else arrow.plain(array)
    return arrow.plain(cells)


def _floats(cells: arrow.Cells, column: Column) -> pa.Array:
    if cells.type == pa.float64() and not column.missing:
        return arrow.whole(cells)
    return arrow.from_numpy(read_numbers(arrow.plain(cells), column))


def _coded(columns: list[tuple[np.ndarray, Levels]]) -> Coded | None:
    if not columns:
        return None
    codes = np.array([codes for codes, _ in columns], np.int32)
    return Coded(np.ascontiguousarray(codes.T), tuple(levels for _, levels in columns))


def check_numbers(matrix: np.ndarray, block: Block, schema: Schema, zero_or_one: bool) -> None:
    """Refuse the first number that its kind of column cannot hold."""
    low, high = float(np.fmin.reduce(matrix, axis=None)), float(np.fmax.reduce(matrix, axis=None))
    if max(-low, high) > LARGEST_NUMBER:
        bad = np.abs(matrix.astype(float)) > LARGEST_NUMBER
        problem = "is infinity or too large. Leave the cell empty, or rescale the column"
    elif block == "count" and low < 0:
        bad = matrix < 0
        problem = "is negative. Negative values in data cannot be counts; give the column the kind numeric"
    elif (
        block == "binary" and zero_or_one and (bad := (matrix != 0) & (matrix != 1) & ~np.isnan(matrix)).any()
    ):
        problem = "is neither 0 nor 1. Correct it, or give the column the kind category or numeric"
    else:
        return
    row, place = divmod(int(np.argmax(bad)), matrix.shape[1])
    raise CellError(f"{quoted(matrix[row, place])} {problem}", row, schema.features(block)[place])
