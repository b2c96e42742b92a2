"""A scorecard as it is printed: each bin's rows, rate, WoE, IV and points."""

import math
from typing import Any

from tallybayes.data.write.typed import SHEET_CELL
from tallybayes.export.excel.sheet import Sheet, room
from tallybayes.messages import _
from tallybayes.scoring.points import Card

HEADER = 5


def write_card(book: Any, card: Card) -> None:
    """Add the sheet. It is a record: the first sheet's formulas read the points on the model's sheet."""
    sheet, row = Sheet(book, _("Card")), HEADER
    sheet.write(0, 0, _("Scorecard"), "title")
    sheet.cells.set_row(0, 30)
    for at, sentence in enumerate(card.legend(), 1):
        sheet.write(at, 0, sentence, "muted")
    sheet.across(row, 0, card.header(), "header")
    sheet.cells.set_row(row, 22)
    for lines in [[card.start()], *card.columns()]:
        for line in lines:
            row, rule = row + 1, "line " * (line is lines[-1])
            cells = zip(line, ("", "", "", "percent", "log", "log", ""), strict=True)
            for column, (content, style) in enumerate(cells):
                sheet.write(row, column, _held(content), rule + style)
    columns, bins = zip(*(line[:2] for line in card.lines()), strict=True)
    sheet.cells.set_column(0, 0, room(columns, 16, 44))
    sheet.cells.set_column(1, 1, room(bins, 20, 60))
    sheet.cells.set_column(2, 6, room(card.header(), 12, 24))
    sheet.cells.freeze_panes(HEADER + 1, 0)
    sheet.cells.repeat_rows(HEADER)


def _held(content: Any) -> Any:
    """What a cell can hold of it. The model's sheet lists every value of a long group."""
    if isinstance(content, str):
        return content if len(content) <= SHEET_CELL else content[: SHEET_CELL - 1] + "…"
    return None if math.isnan(content) else content
