"""Building a batch from cells: from an Arrow table, or from one row of Python values.

Files and frames both end here. A matrix of numbers has no cells to read, and is only sliced, in `arrays`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Coded
from tallybayes.data.cells.categories import read_categories, read_labels, read_texts
from tallybayes.data.cells.dates import MONTHS, WEEKDAYS, date_features, read_dates
from tallybayes.data.cells.numbers import read_numbers
from tallybayes.data.read.containers import column_of, is_scalar
from tallybayes.data.schema import NUMBER_KINDS, Column, Schema

Placed = tuple[int, Column]
"""A column, and its place in a table."""

Features = list[tuple[str, Any]]
"""What a column gives to the blocks of a batch: Arrow floats, codes with their levels, or strings."""


def _features(cells: arrow.Cells, column: Column) -> Features:
    if column.kind == "category":
        return [("category", read_categories(cells, column))]
    if column.kind == "text":
        return [("text", read_texts(arrow.plain(cells), column))]
    if column.kind == "date":
        time, month, weekday = date_features(read_dates(arrow.plain(cells), column))
        return [
            ("numeric", arrow.from_numpy(time)),
            ("category", (month, MONTHS)),
            ("category", (weekday, WEEKDAYS)),
        ]
    if cells.type == pa.float64() and not column.missing:
        return [(column.kind, arrow.whole(cells))]
    return [(column.kind, arrow.from_numpy(read_numbers(arrow.plain(cells), column)))]


def _batch(
    schema: Schema, n_rows: int, features: Features, stack: Callable[[list[Any]], np.ndarray], **more: Any
) -> Batch:
    """Features side by side in their blocks. `stack` makes a matrix of the numbers."""
    blocks: dict[str, Any] = {}
    for block, feature in features:
        blocks.setdefault(block, []).append(feature)
    for block, each in blocks.items():
        if block == "category":
            codes, levels = zip(*each, strict=True)
            more[block] = Coded(
                np.ascontiguousarray(np.array(codes, np.int32).reshape(len(codes), n_rows).T), levels
            )
        else:
            more[block] = tuple(each) if block == "text" else stack(each)
    return Batch(schema, n_rows, **more)


def _matrix(columns: list[pa.Array]) -> np.ndarray:
    if len(columns[0]) == 0:
        return np.empty((0, len(columns)))
    rows = pa.RecordBatch.from_arrays(columns, names=[""] * len(columns))
    return np.asarray(rows.to_tensor(null_to_nan=True, row_major=True))


@dataclass(frozen=True, eq=False)
class BatchBuilder:
    """Knows where one table holds the columns of a schema, and how it writes their cells."""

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

    def batch(self, table: pa.Table, **more: Any) -> Batch:
        """Some rows of the table, with `more` fields of `Batch`. Raises `CellError`."""
        features = [each for at, column in self.columns for each in _features(table.column(at), column)]
        labels = self.target and read_labels(table.column(self.target[0]), self.target[1])
        batch = _batch(self.schema, table.num_rows, features, _matrix, labels=labels, **more)
        for block in NUMBER_KINDS if self.checked else ():
            batch.check_numbers(block, zero_or_one=self.zero_or_one and block == "binary")
        return batch


class RowBuilder:
    """Builds batches of one row quickly, by remembering what each cell was read as when it first came."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.columns = [column for column in schema.single_columns if column.kind != "ignore"]
        self._plan = [
            (
                place,
                column.name,
                column.kind if column.kind in NUMBER_KINDS and not column.missing else None,
                column.kind != "text",
            )
            for place, column in enumerate(self.columns)
        ]
        self._remembered = lru_cache(maxsize=1 << 14, typed=True)(self._read)

    def batch(self, row: Mapping[str, Any]) -> Batch | None:
        """None where the row needs what a table gets: a looser match of names, or an error's full message."""
        features: Features = []
        try:
            for place, name, number_block, repeats in self._plan:
                value = row[name]
                if number_block and isinstance(value, (float, int)):
                    features.append((number_block, value))
                elif repeats and (value is None or isinstance(value, (str, int, float))):
                    features += self._remembered(place, value)
                elif is_scalar(value):
                    features += self._read(place, value)
                else:
                    return None
            return _batch(self.schema, 1, features, lambda numbers: np.array([numbers], float), first_row=0)
        except (KeyError, ValueError, OverflowError):
            return None

    def _read(self, place: int, value: Any) -> Features:
        return [
            (
                block,
                (int(each[0][0]), each[1])
                if block == "category"
                else each
                if block == "text"
                else arrow.to_numpy(each, np.nan).item(),
            )
            for block, each in _features(column_of([value]), self.columns[place])
        ]
