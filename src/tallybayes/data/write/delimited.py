"""CSV and TSV that a spreadsheet opens, and in which it computes nothing."""

import codecs
import re
import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tallybayes.data import arrow

_MAY_START_FORMULA = np.isin(np.arange(256), list(b"=@+- \t\r\n"))
_IS_SIGN = np.isin(np.arange(256), list(b"+-"))
_FORMULA = r"(?s)^\s*[=@+-].+"
_SIGNED_NUMBER = r"^\s*[+-](\p{Sc}? ?[0-9.,][0-9., ]*([eE][+-]?[0-9]+)? ?[%\p{Sc}]?|-*)\s*$"
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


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
    is_decimal = pa.types.is_decimal(cells.type)  # With all its digits, which a float may not hold.
    cells = arrow.from_values(cells.to_pylist()) if is_decimal else arrow.whole(arrow.plain(cells))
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


def write_csv(separator: str, tables: Iterable[pa.Table], file: BinaryIO) -> None:
    file.write(codecs.BOM_UTF8)  # Without the mark, Excel reads the file in the system's own encoding.
    file.writelines(_csv_chunks(tables, separator, "\r\n"))


def print_csv(tables: Iterable[pa.Table]) -> None:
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
