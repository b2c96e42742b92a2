"""A sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import partial, reduce
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from tallybayes.data import arrow
from tallybayes.data.cell_errors import listed
from tallybayes.data.compression import inner_suffix, unpacked
from tallybayes.data.limits import MAX_SHEET_CELLS
from tallybayes.data.names import find_column, tidy_names
from tallybayes.data.read.layout import HEAD_ROWS, TAIL_ROWS, count_footers, find_layout
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import StoredTable, is_too_empty, memory_pieces
from tallybayes.data.schema import Schema
from tallybayes.errors import DataError, OptionError
from tallybayes.messages import Message, Setting

_AFFORDABLE_CELLS = 2_000_000
_FILLED_CELL = re.compile(rb' r="([A-Z]+)([0-9]+)"[^<>]*+(?<!/)>\s*<(?:\w+:)?(?:v>|is>|f\b)')
_MAY_GROUP = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


def read_workbook(path: Path, name: str, options: ReadOptions, schema: Schema | None) -> StoredTable:
    """Find the table in the sheet that was asked for, or else in the first one that holds a table."""
    with unpacked(path) as file:
        content = io.BytesIO(file.read())
    _check_size(content)
    try:
        with CalamineWorkbook.from_filelike(content) as book:
            has_merges = inner_suffix(path) != ".ods"
            sheet, notes = _choose_sheet(book, options.sheet, has_merges)
            rows = _rows(sheet) if has_merges else sheet.to_python()
    except CalamineError as error:
        raise DataError(
            "it cannot be opened as a workbook ({error}). Save it again as .xlsx, without a password; if it"
            " is really text, name it .csv.",
            error=error,
        ) from None
    head = list(map(_spelled, rows[:HEAD_ROWS]))
    layout = find_layout(head, options.header, schema)
    tail = list(map(_spelled, rows[layout.body + 1 :][-TAIL_ROWS:]))
    n_footers, footers = count_footers(tail, head[layout.body :], layout.width)
    kept = [
        place
        for place in range(layout.body, len(rows) - n_footers)
        if rows[place].count("") < sheet.width
        and (
            not _may_hold_no_data(rows[place], layout.header)
            or layout.fitted(_spelled(rows[place])) is not None
        )
    ]
    names = tidy_names(((layout.header or []) + [""] * sheet.width)[: sheet.width])
    columns = list(zip(*(rows[place] for place in kept), strict=True)) or [()] * len(names)
    table = arrow.table_of(list(map(_column, columns)))
    pieces = memory_pieces(table, [sheet.start[0] + place + 1 for place in kept], Message("sheet row"))
    return StoredTable(
        name,
        names,
        pieces,
        named=layout.header is not None,
        kinds=layout.kinds,
        target=layout.target,
        notes=[*notes, *layout.notes, *footers],
    )


def _column(cells: Sequence[Any]) -> arrow.Cells:
    """A column's cells. Among text, a number gets a fourth decimal where its point might pass for grouping."""
    values = [None if cell == "" else cell for cell in cells]
    if {str, float} <= set(map(type, values)):
        values = [
            f"{cell}0" if type(cell) is float and _MAY_GROUP.fullmatch(str(cell)) else cell for cell in values
        ]
    return arrow.from_values(values)


def _check_size(content: io.BytesIO) -> None:
    """Refuse a sheet whose filled cells span too much, since the reader lays out all between them."""
    with (
        suppress(zipfile.BadZipFile, zlib.error, RuntimeError, EOFError),
        zipfile.ZipFile(content) as archive,
    ):
        for member in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(member) as file:
                letters, height, n_filled = _extent(file)
            n_cells = height * reduce(lambda count, letter: 26 * count + letter - 64, letters, 0)
            if n_cells > MAX_SHEET_CELLS or is_too_empty(n_cells, n_filled, _AFFORDABLE_CELLS):
                raise DataError(
                    "a sheet has {n:,} filled cells, but reaches to column {column} and row {row:,}, which is past "
                    "the limit. Delete what lies beyond the table, or save the table as CSV.",
                    n=n_filled,
                    column=letters.decode(),
                    row=height,
                )
    content.seek(0)


def _extent(xml: IO[bytes]) -> tuple[bytes, int, int]:
    """The last column and the last row of a sheet that hold a value, and how many cells do."""
    columns, height, n_filled, rest = {b""}, 0, 0, b""
    while block := xml.read(1 << 22):
        found = _FILLED_CELL.findall(rest + block)
        if found:
            columns.update(map(itemgetter(0), found))
            height = max(height, *map(int, set(map(itemgetter(1), found))))
        n_filled, rest = n_filled + len(found), block[-100:]  # A cell may lie across two blocks.
    return max(columns, key=lambda letters: (len(letters), letters)), height, n_filled


def _choose_sheet(
    book: CalamineWorkbook, wanted: str | int | None, has_merges: bool
) -> tuple[Any, list[str]]:
    names, load = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=has_merges)
    if wanted is not None:
        try:
            return load(names[find_column(wanted, names, "sheet")]), []
        except OptionError:
            raise OptionError(
                "{sheet}: there is no {wanted!r}. The sheets are {names}.",
                sheet=Setting("sheet"),
                wanted=wanted,
                names=listed(names),
            ) from None
    shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    if not shown:
        raise DataError("it has no visible sheet. Name one with {sheet}.", sheet=Setting("sheet"))
    sheet = next((each for each in map(load, shown) if min(each.height, each.width) > 1), None) or load(
        shown[0]
    )
    others = [name for name in shown if name != sheet.name]
    note = Message(
        "Read the sheet {name!r}. {sheet} chooses another: {others}.",
        name=sheet.name,
        sheet=Setting("sheet"),
        others=listed(others),
    )
    return sheet, [note] if others else []


def _rows(sheet: Any) -> list[list[Any]]:
    """The sheet's cells. One that is merged over several rows gives its value to each."""
    rows, (above, left) = sheet.to_python(), sheet.start or (0, 0)
    for (top, column), (bottom, last) in sheet.merged_cell_ranges:
        if column == last and top >= above and 0 <= column - left < sheet.width:
            for row in rows[top - above + 1 : bottom - above + 1]:
                row[column - left] = rows[top - above][column - left]
    return rows


def _spelled(row: list[Any]) -> list[str]:
    return list(map(arrow.spell, row))


def _may_hold_no_data(row: list[Any], header: list[str] | None) -> bool:
    """Whether a row starts as an empty one or the header would."""
    return isinstance(row[0], str) and (not row[0].strip() or (header is not None and row[0] == header[0]))
