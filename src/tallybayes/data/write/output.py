"""Writing rows as CSV, xlsx, Parquet or JSON Lines."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.data.cell_errors import CellError
from tallybayes.data.cells.numbers import read_numbers
from tallybayes.data.metadata import columns_of
from tallybayes.data.write.atomic import replacing
from tallybayes.data.write.delimited import print_csv, write_csv
from tallybayes.data.write.typed import write_jsonl, write_parquet, write_xlsx
from tallybayes.errors import DataError, OptionError

AnyPath = str | os.PathLike[str]


def write_tables(tables: Iterable[pa.Table], path: AnyPath | None, *, inputs: Iterable[AnyPath] = ()) -> int:
    """Write tables with like columns as one file, and give the number of rows.

    The suffix of `path` chooses the format. None or `-` is CSV on standard output. The file appears whole or
    not at all, and never in place of one of the `inputs`.
    """
    check_output(path, inputs)
    sizes = []

    def counted() -> Iterator[pa.Table]:
        for table in _alike(tables):
            sizes.append(table.num_rows)
            yield table

    if path is None or os.fspath(path) == "-":
        print_csv(counted())
    else:
        suffix = Path(path).suffix.lower()
        with replacing(path) as file:
            _WRITERS[suffix](counted() if suffix in (".csv", ".tsv") else map(with_numbers, counted()), file)
    return sum(sizes)


def check_output(path: AnyPath | None, inputs: Iterable[AnyPath] = ()) -> None:
    """Refuse a path that `write_tables` would refuse, before any work is done."""
    if path is None or os.fspath(path) == "-":
        return
    refuse_input(path, inputs)
    if not Path(path).parent.is_dir():
        raise OptionError(
            "{path}: there is no folder {parent}. Create it first.", path=path, parent=Path(path).parent
        )
    if Path(path).suffix.lower() not in _WRITERS:
        raise OptionError(
            "{path}: the output's name must end in one of {value}.", path=path, value=", ".join(_WRITERS)
        )


def refuse_input(path: AnyPath, inputs: Iterable[AnyPath]) -> None:
    """Refuse to write over one of the inputs, under whatever name."""
    if Path(path).exists() and any(Path(given).exists() and Path(path).samefile(given) for given in inputs):
        raise OptionError("{path} is an input, and would be lost. Give the output another name.", path=path)


def with_columns(cells: pa.Table, added: Mapping[str, Any]) -> pa.Table:
    """The table with more columns at its end. A column whose name is needed becomes `name (input)`."""
    names = cells.column_names
    for place, name in enumerate(names):
        while names[place] in added or (names[place] != name and names.count(names[place]) > 1):
            names[place] += " (input)"
    arrays = list(map(_as_cells, added.values()))
    fields = [field.with_name(name) for field, name in zip(cells.schema, names, strict=True)]
    fields += [pa.field(name, array.type) for name, array in zip(added, arrays, strict=True)]
    return pa.Table.from_arrays([*cells.columns, *arrays], schema=pa.schema(fields))


def _as_cells(values: Any) -> arrow.Cells:
    if isinstance(values, np.ndarray):
        return arrow.from_numpy(values) if values.dtype.kind in "biuf" else arrow.from_values(values.tolist())
    return values if isinstance(values, pa.Array | pa.ChunkedArray) else arrow.from_values(values)


def _alike(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The tables with their columns in the order of the first."""
    names = None
    for table in tables:
        names = names or table.column_names
        if table.column_names == names:
            yield table
        elif sorted(table.column_names) == sorted(names):
            yield table.select(names)
        else:
            odd = min(set(names) ^ set(table.column_names))
            raise DataError(
                "Only some of the inputs have the column {odd!r}. Give each its own output.", odd=odd
            )


def with_numbers(table: pa.Table, decimal: str | None = None) -> pa.Table:
    """The table with numbers in place of the text that was read as numbers, or only as those with this mark."""
    columns = table.columns
    for place, column in columns_of(table.schema).items():
        if arrow.is_text(columns[place]) and decimal in (None, column.decimal):
            with suppress(CellError):  # Labels are not read for a prediction, so they may be anything.
                numbers = read_numbers(columns[place], column)
                columns[place] = arrow.from_numpy(numbers, np.isnan(numbers))
    return pa.Table.from_arrays(columns, names=table.column_names)


_WRITERS: dict[str, Callable[[Iterable[pa.Table], BinaryIO], None]] = {
    ".csv": partial(write_csv, ","),
    ".tsv": partial(write_csv, "\t"),
    ".xlsx": write_xlsx,
    ".parquet": write_parquet,
    ".jsonl": write_jsonl,
}
