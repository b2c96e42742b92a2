"""Writing rows as CSV, xlsx, Parquet or JSON Lines."""

import codecs
import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tallybayes.data import arrow
from tallybayes.data.atomic import replacing
from tallybayes.errors import DataError, OptionError

AnyPath = str | os.PathLike[str]

SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL = 1_048_576, 16_384, 32_767
"""What Excel holds."""

_MAY_START_FORMULA = np.isin(np.arange(256), list(b"=@+- \t\r\n"))
_IS_SIGN = np.isin(np.arange(256), list(b"+-"))
_FORMULA = r"(?s)^\s*[=@+-].+"
_SIGNED_NUMBER = r"^\s*[+-](\p{Sc}? ?[0-9.,][0-9., ]*([eE][+-]?[0-9]+)? ?[%\p{Sc}]?|-*)\s*$"
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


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
        _print_csv(counted())
    else:
        with replacing(path) as file:
            _WRITERS[Path(path).suffix.lower()](counted(), file)
    return sum(sizes)


def check_output(path: AnyPath | None, inputs: Iterable[AnyPath] = ()) -> None:
    """Refuse a path that `write_tables` would refuse, before any work is done."""
    if path is None or os.fspath(path) == "-":
        return
    refuse_input(path, inputs)
    if not Path(path).parent.is_dir():
        raise OptionError(f"{path}: there is no folder {Path(path).parent}. Create it first.")
    if Path(path).suffix.lower() not in _WRITERS:
        raise OptionError(f"{path}: the output's name must end in one of {', '.join(_WRITERS)}.")


def refuse_input(path: AnyPath, inputs: Iterable[AnyPath]) -> None:
    """Refuse to write over one of the inputs, under whatever name."""
    if Path(path).exists() and any(Path(given).exists() and Path(path).samefile(given) for given in inputs):
        raise OptionError(f"{path} is an input, and would be lost. Give the output another name.")


def with_columns(cells: pa.Table, added: Mapping[str, Any]) -> pa.Table:
    """The table with more columns at its end. A column whose name is needed becomes `name (input)`."""
    names = cells.column_names
    for place, name in enumerate(names):
        while names[place] in added or (names[place] != name and names.count(names[place]) > 1):
            names[place] += " (input)"
    return pa.Table.from_arrays([*cells.columns, *map(_as_cells, added.values())], names=[*names, *added])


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
            raise DataError(f"Only some of the inputs have the column {odd!r}. Give each its own output.")


def _csv_chunks(tables: Iterable[pa.Table], separator: str, line_end: str) -> Iterator[memoryview]:
    """The header and the rows as UTF-8. Arrow's own writer would put every string in quotes."""
    for number, table in enumerate(tables):
        if number == 0:
            header = _csv_cells(arrow.texts(table.column_names), separator).to_pylist()
            yield memoryview((separator.join(header) + line_end).encode())
        cells = [_csv_cells(column, separator) for column in table.columns]
        cells[-1] = pc.binary_join_element_wise(cells[-1], arrow.text(line_end), arrow.text(""))
        yield arrow.to_strings(pc.binary_join_element_wise(*cells, arrow.text(separator))).used.data


def _csv_cells(cells: arrow.Cells, separator: str) -> pa.Array:
    cells = arrow.whole(arrow.plain(cells))
    if pa.types.is_timestamp(cells.type):
        cells = pc.replace_substring_regex(cells.cast(arrow.TEXT), r"( 00:00:00)?\.0+$", "")
    needs_care = arrow.is_text(cells)
    cells = cells.cast(arrow.TEXT).fill_null(arrow.text(""))
    if not needs_care:
        return cells
    cells = _guard_formulas(cells)
    data = arrow.to_strings(cells).used.tobytes()
    if any(mark.encode() in data for mark in (separator, '"', "\n", "\r")):
        quote = arrow.text('"')
        quoted = pc.binary_join_element_wise(
            quote, pc.replace_substring(cells, '"', '""'), quote, arrow.text("")
        )
        cells = pc.if_else(pc.match_substring_regex(cells, f'["\r\n{separator}]'), quoted, cells)
    return cells


def _guard_formulas(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before what a spreadsheet would compute. A negative number is left alone."""
    strings = arrow.to_strings(cells)
    data, offsets = strings.used, strings.offsets - strings.offsets[0]
    if not len(data):
        return cells
    starts = np.minimum(offsets[:-1], len(data) - 1)
    suspect = _MAY_START_FORMULA.take(data.take(starts)) & (np.diff(offsets) > 1)
    if not suspect.any():
        return cells
    # Most suspects are a sign followed by digits, which is told without a pattern.
    odd = (data - np.uint8(ord("0")) > 9) & (data != ord("."))
    odd[starts[suspect]] = ~_IS_SIGN.take(data.take(starts[suspect]))
    rows = np.searchsorted(offsets, np.flatnonzero(odd), "right") - 1
    rows = np.unique(rows[suspect[rows]])
    if not len(rows):
        return cells
    some, risky = arrow.take(cells, rows), np.zeros(len(cells), bool)
    is_formula, is_number = (
        pc.match_substring_regex(some, pattern) for pattern in (_FORMULA, _SIGNED_NUMBER)
    )
    risky[rows] = arrow.to_numpy(pc.and_not(is_formula, is_number))
    guarded = pc.binary_join_element_wise(arrow.text("'"), cells, arrow.text(""))
    return pc.if_else(arrow.from_numpy(risky), guarded, cells)


def _write_csv(separator: str, tables: Iterable[pa.Table], file: BinaryIO) -> None:
    file.write(codecs.BOM_UTF8)  # Without the mark, Excel reads the file in the system's own encoding.
    file.writelines(_csv_chunks(tables, separator, "\r\n"))


def _print_csv(tables: Iterable[pa.Table]) -> None:
    stream = sys.stdout
    stream.flush()
    for chunk in _csv_chunks(tables, ",", "\n"):
        if stream.isatty():
            shown = _CONTROL.sub(lambda control: ascii(control[0])[1:-1], str(chunk, "utf-8"))
            stream.write(shown.encode(stream.encoding, "backslashreplace").decode(stream.encoding))
        elif hasattr(stream, "buffer"):
            stream.buffer.write(chunk)
        else:
            stream.write(str(chunk, "utf-8"))
    stream.flush()


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(max_chunksize=4096):
        yield from zip(*map(_values, batch.columns), strict=True)


def _values(cells: pa.Array) -> list[Any]:
    if pa.types.is_floating(cells.type):
        return [value if value is None or math.isfinite(value) else None for value in cells.to_pylist()]
    if pa.types.is_timestamp(cells.type):  # Nanoseconds would come as pandas objects.
        cells = cells.cast(pa.timestamp("us", cells.type.tz), safe=False)
    return cells.to_pylist()


def _write_jsonl(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=arrow.spell).encode
    for table in tables:
        names = table.column_names
        file.writelines(f"{encode(dict(zip(names, row, strict=True)))}\n".encode() for row in _rows(table))


def _write_parquet(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    tables = iter(tables)
    first = next(tables, pa.Table.from_arrays([], names=[]))
    with pq.ParquetWriter(file, first.schema.remove_metadata()) as writer:
        for table in chain([first], tables):
            try:
                writer.write_table(table.cast(writer.schema))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                raise DataError(
                    "The inputs' columns differ in type. Give each its own output, or write CSV."
                ) from None


def _write_xlsx(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet, row = book.add_worksheet(), 0
        sheet.freeze_panes(1, 0)
        for table in tables:
            if row + (row == 0) + table.num_rows > SHEET_ROWS or table.num_columns > SHEET_COLUMNS:
                raise DataError(
                    f"A sheet holds {SHEET_ROWS:,} rows and {SHEET_COLUMNS:,} columns. Write CSV or Parquet."
                )
            for values in chain([table.column_names] if row == 0 else [], _rows(table)):
                for column, value in enumerate(values):
                    _write_cell(sheet, row, column, value)
                row += 1


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    """Write a number as a number where a sheet keeps all its digits, and anything else as text."""
    if value is None or value == "":
        return
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, float):
        sheet.write_number(row, column, value)
    elif _PLAIN_NUMBER.fullmatch(cell := arrow.spell(value)) and row > 0 and _keeps_its_digits(cell):
        sheet.write_number(row, column, float(cell))
    elif len(cell) > SHEET_CELL:
        raise DataError(
            f"row {row}, column {column + 1}: a sheet's cell holds {SHEET_CELL:,} characters. Write CSV."
        )
    elif cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would take this for its own markup.
        sheet.write_rich_string(row, column, cell[:1], cell[1:2], cell[2:])
    else:
        sheet.write_string(row, column, cell)


def _keeps_its_digits(number: str) -> bool:
    return len(number.partition(".")[0]) <= 15 and len(number) <= 24


_WRITERS: dict[str, Callable[[Iterable[pa.Table], BinaryIO], None]] = {
    ".csv": partial(_write_csv, ","),
    ".tsv": partial(_write_csv, "\t"),
    ".xlsx": _write_xlsx,
    ".parquet": _write_parquet,
    ".jsonl": _write_jsonl,
}
