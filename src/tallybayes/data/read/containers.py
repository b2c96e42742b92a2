"""The containers that programs hold tables in, seen alike: names, and cells by column."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.data.read.arrays import check_shape
from tallybayes.errors import DataError


@dataclass(frozen=True, eq=False)
class Frame:
    """A table in memory. It has either `numbers` or `table`."""

    names: Sequence[Any] | None
    """None where the columns have only positions."""
    numbers: Any = None
    """A NumPy array or a pandas frame that holds nothing but plain numbers."""
    table: pa.Table = None
    is_texts: bool = False
    """The container was a bare list of strings."""
    is_keyed: bool = False
    """The container was made of dicts, whose order says nothing."""

    @property
    def shape(self) -> tuple[int, int]:
        return (self.table if self.numbers is None else self.numbers).shape

    def column(self, place: int) -> arrow.Cells:
        """One column's cells."""
        if self.numbers is None:
            return self.table.column(place)
        return column_of(getattr(self.numbers, "iloc", self.numbers)[:, place])

    def columns(self) -> list[arrow.Cells]:
        """Every column's cells."""
        return self.table.columns if self.numbers is None else list(map(self.column, range(self.shape[1])))


def frame_of(X: Any) -> Frame:
    """View a pandas, polars or Arrow table, a dict of columns, rows as dicts or lists, or texts."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(X, pandas.DataFrame):
        return _pandas_frame(X)
    if isinstance(X, Mapping):
        return _dict_frame(X)
    if isinstance(X, pa.Array | pa.ChunkedArray) or (
        hasattr(X, "name") and len(getattr(X, "shape", ())) == 1
    ):
        return _texts_frame(column_of(X))
    if hasattr(X, "get_columns"):  # polars, which has types that Arrow lacks.
        return Frame(X.columns, table=arrow.table_of(list(map(column_of, X.get_columns()))))
    if hasattr(X, "__arrow_c_stream__"):
        table = X if isinstance(X, pa.Table) else pa.RecordBatchReader.from_stream(X).read_all()
        return Frame(table.column_names, table=table)
    if hasattr(X, "__array__"):
        return _array_frame(np.asarray(X))
    if isinstance(X, str | bytes) or not hasattr(X, "__iter__"):
        raise DataError("X is not a table. Put a single text in a list, and read a file with read_data.")
    return _rows_frame(X if isinstance(X, list) else list(X))


def _pandas_frame(X: Any) -> Frame:
    names = X.columns.tolist()
    labels = None if names == list(range(len(names))) else names
    dtypes = X.dtypes.tolist()
    if all(isinstance(dtype, np.dtype) for dtype in dtypes) and all(
        each.kind in "iuf" for each in set(dtypes)
    ):
        return Frame(labels, numbers=X)
    return Frame(labels, table=arrow.table_of([column_of(column) for _, column in X.items()]))


def is_scalar(value: Any) -> bool:
    """Whether a value is one cell, and not a sequence of them."""
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def _dict_frame(X: Mapping[Any, Any]) -> Frame:
    columns = {name: column_of([values] if is_scalar(values) else values) for name, values in X.items()}
    sizes = {name: len(cells) for name, cells in columns.items()}
    if len(set(sizes.values())) > 1:
        short, long = min(sizes, key=sizes.__getitem__), max(sizes, key=sizes.__getitem__)
        raise DataError(
            "Column {long!r} has {value} values, but {short!r} has {other}.",
            long=long,
            value=sizes[long],
            short=short,
            other=sizes[short],
        )
    return Frame(list(X), table=arrow.table_of(list(columns.values())), is_keyed=True)


def _array_frame(X: np.ndarray) -> Frame:
    if X.dtype.names:
        return _dict_frame({name: X[name] for name in X.dtype.names})
    if X.ndim == 1 and X.dtype.kind in "OUST":
        return _rows_frame(X.tolist())
    check_shape(X.shape)
    if X.dtype.kind in "biuf":
        return Frame(None, numbers=X)
    return Frame(None, table=arrow.table_of([column_of(column) for column in X.T]))


def _rows_frame(rows: list[Any]) -> Frame:
    first = rows[0] if rows else ""
    if is_scalar(first):
        return _texts_frame(column_of(rows))
    keyed = isinstance(first, Mapping)
    for number, row in enumerate(rows, 1):
        if isinstance(row, Mapping) != keyed or is_scalar(row):
            raise DataError(
                "row {number} is a {name}, but row 1 is a {other}.",
                number=number,
                name=type(row).__name__,
                other=type(first).__name__,
            )
        if not keyed and len(row) != len(first):
            raise DataError(
                "row {number} has {n} values, but row 1 has {n_other}.",
                number=number,
                n=len(row),
                n_other=len(first),
            )
    if keyed:
        names = list(dict.fromkeys(chain.from_iterable(rows)))
        return Frame(
            names,
            table=arrow.table_of([column_of([row.get(name) for row in rows]) for name in names]),
            is_keyed=True,
        )
    if all(isinstance(value, int | float | np.number) for value in first):
        numbers = np.asarray(rows)
        if numbers.dtype.kind in "biuf":
            return Frame(None, numbers=numbers)
    return Frame(None, table=arrow.table_of([column_of(list(column)) for column in zip(*rows, strict=True)]))


def _texts_frame(cells: arrow.Cells) -> Frame:
    cells = arrow.plain(cells)
    if not arrow.is_text(cells):
        check_shape((len(cells),))
    return Frame(None, table=arrow.table_of([cells]), is_texts=True)


def column_of(values: Any) -> arrow.Cells:
    """A list, an array or a series as Arrow cells."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind == "c":
        raise DataError("Complex data not supported.")
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return arrow.from_numpy(np.asarray(getattr(values, "values", values)))
    if getattr(dtype, "storage", None) == "pyarrow":
        return getattr(values, "array", values).__arrow_array__()
    categories: Any = getattr(dtype, "categories", None)
    if getattr(getattr(categories, "dtype", None), "storage", None) == "pyarrow":
        codes = getattr(values, "array", values).codes  # Arrow's own way in takes twice as long.
        indices = arrow.from_numpy(codes, codes < 0 if codes.min(initial=0) < 0 else None)
        return pa.DictionaryArray.from_arrays(
            indices, arrow.whole(categories.array.__arrow_array__()), safe=False
        )
    # pandas' intervals and periods mean nothing to Arrow, but their spellings do.
    if str(getattr(categories, "dtype", dtype)).startswith(("interval", "period")):
        values = values.astype(object).map(str, na_action="ignore")
    if hasattr(values, "to_arrow"):
        is_foreign = str(dtype) in ("Int128", "UInt128", "Object")
        return arrow.from_values(values.to_list()) if is_foreign else values.to_arrow()
    try:
        is_texts = isinstance(values, list) and values and isinstance(values[0], str)
        return pa.array(values, arrow.TEXT if is_texts else None, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError):  # Values of mixed types.
        return arrow.from_values(list(values))
