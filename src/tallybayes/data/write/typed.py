"""The formats that tell numbers from text: JSON Lines, Parquet and xlsx."""

import io
import json
import math
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain
from typing import Any, BinaryIO

import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.errors import DataError

SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL = 1_048_576, 16_384, 32_767
"""What Excel holds. It counts a cell's characters in UTF-16, where an emoji is two."""

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(max_chunksize=4096):
        yield from zip(*map(_values, batch.columns), strict=True)


def _values(cells: pa.Array) -> list[Any]:
    if pa.types.is_floating(cells.type):
        return [value if value is None or math.isfinite(value) else None for value in cells.to_pylist()]
    if pa.types.is_timestamp(cells.type):  # Nanoseconds would come as pandas objects.
        cells = cells.cast(pa.timestamp("us", cells.type.tz), safe=False)
    if pa.types.is_decimal(cells.type):  # Text, where a float would lose digits.
        return [
            float(value) if value is not None and Decimal(f"{float(value):.15g}") == value else value
            for value in cells.to_pylist()
        ]
    return cells.to_pylist()


def write_jsonl(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=arrow.spell).encode
    for table in tables:
        names = table.column_names
        file.writelines(f"{encode(dict(zip(names, row, strict=True)))}\n".encode() for row in _rows(table))


def write_parquet(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    tables = iter(tables)
    first = next(tables, pa.Table.from_arrays([], names=[]))
    with pq.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            try:
                writer.write_table(table.cast(writer.schema))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                raise DataError(
                    "The inputs' columns differ in type. Give each its own output, or write CSV."
                ) from None


def write_xlsx(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError, FileSizeError

    # When it fails, XlsxWriter leaves its temporary files behind, and closes its archive only later.
    with tempfile.TemporaryDirectory(prefix="tallybayes-", ignore_cleanup_errors=True) as folder:
        packed = io.BytesIO()
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": folder})
        sheet = book.add_worksheet()
        try:
            _fill_sheet(sheet, tables)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        except FileSizeError:
            raise DataError("The sheet is too large for a workbook. Write CSV or Parquet.") from None
        finally:
            with suppress(OSError):
                sheet.row_data_fh.close()
        file.write(packed.getbuffer())


def _fill_sheet(sheet: Any, tables: Iterable[pa.Table]) -> None:
    row = 0
    sheet.freeze_panes(1, 0)
    for table in tables:
        if row + (row == 0) + table.num_rows > SHEET_ROWS or table.num_columns > SHEET_COLUMNS:
            raise DataError(
                "A sheet holds {most:,} rows and {most_columns:,} columns. Write CSV or Parquet.",
                most=SHEET_ROWS,
                most_columns=SHEET_COLUMNS,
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
    elif (
        _PLAIN_NUMBER.fullmatch(cell := arrow.spell(value))
        and row > 0
        and _keeps_its_digits(cell)
        and not isinstance(value, Decimal)
    ):
        sheet.write_number(row, column, float(cell))
    elif len(cell) > SHEET_CELL // 2 and len(cell.encode("utf-16-le")) // 2 > SHEET_CELL:
        raise DataError(
            "row {row}, column {value}: a sheet's cell holds {most:,} characters. Write CSV.",
            row=row,
            value=column + 1,
            most=SHEET_CELL,
        )
    elif cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would take this for its own markup.
        sheet.write_rich_string(row, column, cell[:1], cell[1:2], cell[2:])
    else:
        sheet.write_string(row, column, cell)


def _keeps_its_digits(number: str) -> bool:
    return len(number.partition(".")[0]) <= 15 and len(number) <= 24
