"""A sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
import zlib
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from tallybayes.data import arrow
from tallybayes.data.cells.errors import listed
from tallybayes.data.limits import MAX_SHEET_CELLS
from tallybayes.data.names import find_column, tidy_names
from tallybayes.data.read.layout import HEAD_ROWS, TAIL_ROWS, count_footers, find_layout
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import StoredTable, memory_pieces
from tallybayes.data.read.text import unpacked
from tallybayes.data.schema import Schema
from tallybayes.errors import DataError, OptionError


def read_workbook(path: Path, name: str, options: ReadOptions, schema: Schema | None) -> StoredTable:
    """Find the table in the sheet that was asked for, or else in the first one that holds a table."""
    with unpacked(path) as file:
        content = io.BytesIO(file.read())
    _check_size(content)
    try:
        with CalamineWorkbook.from_filelike(content) as book:
            has_merges = ".ods" not in path.name.lower()
            sheet, notes = _choose_sheet(book, options.sheet, has_merges)
            rows = _rows(sheet) if has_merges else sheet.to_python()
    except CalamineError as error:
        raise DataError(
            f"it cannot be opened as a workbook ({error}). Save it again as .xlsx, without a password; "
            "if it is really text, name it .csv."
        ) from None
    head = list(map(_spelled, rows[:HEAD_ROWS]))
    layout = find_layout(head, options.header, schema)
    tail = list(map(_spelled, rows[layout.body + 1 :][-TAIL_ROWS:]))
    n_footers, footers = count_footers(tail, head[layout.body :], layout.width)
    kept = [
        place
        for place in range(layout.body, len(rows) - n_footers)
        if not _may_be_idle(rows[place], layout.header) or layout.fitted(_spelled(rows[place])) is not None
    ]
    names = tidy_names(((layout.header or []) + [""] * sheet.width)[: sheet.width])
    columns = list(zip(*(rows[place] for place in kept), strict=True)) or [()] * len(names)
    table = arrow.table_of(
        [arrow.from_values([None if cell == "" else cell for cell in cells]) for cells in columns]
    )
    pieces = memory_pieces(table, [sheet.start[0] + place + 1 for place in kept], "sheet row")
    return StoredTable(
        name, names, pieces, named=layout.header is not None, notes=[*notes, *layout.notes, *footers]
    )


def _check_size(content: io.BytesIO) -> None:
    """Refuse a sheet that is too large with all its empty cells, which the reader would lay out in memory."""
    with (
        suppress(zipfile.BadZipFile, zlib.error, RuntimeError, EOFError),
        zipfile.ZipFile(content) as archive,
    ):
        for member in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(member) as file:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)', file.read(4096))
            n_columns = reduce(lambda count, letter: 26 * count + letter - 64, corner[1], 0) if corner else 0
            if corner and n_columns * int(corner[2]) > MAX_SHEET_CELLS:
                raise DataError(
                    f"a sheet reaches to {(corner[1] + corner[2]).decode()}, past the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Delete what lies beyond the table, or save it as CSV."
                )
    content.seek(0)


def _choose_sheet(
    book: CalamineWorkbook, wanted: str | int | None, has_merges: bool
) -> tuple[Any, list[str]]:
    names, load = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=has_merges)
    if wanted is not None:
        try:
            return load(names[find_column(wanted, names, "sheet")]), []
        except OptionError:
            raise OptionError(f"--sheet: there is no {wanted!r}. The sheets are {listed(names)}.") from None
    shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    if not shown:
        raise DataError("it has no visible sheet. Name one with --sheet.")
    sheet = next((each for each in map(load, shown) if min(each.height, each.width) > 1), None) or load(
        shown[0]
    )
    others = [name for name in shown if name != sheet.name]
    note = f"Read the sheet {sheet.name!r}. --sheet chooses another: {listed(others)}."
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


def _may_be_idle(row: list[Any], header: list[str] | None) -> bool:
    """Whether a row starts as an empty one or the header would."""
    return isinstance(row[0], str) and (not row[0].strip() or (header is not None and row[0] == header[0]))
