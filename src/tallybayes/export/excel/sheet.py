"""A worksheet on which text stays text, and every formula comes with its result."""

from __future__ import annotations

import math
from functools import cache
from typing import Any, NamedTuple

from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from tallybayes.data.write.typed import SHEET_CELL
from tallybayes.errors import ModelError
from tallybayes.messages import language

INK, MUTED, RULE, ACCENT, WASH, ENTRY = "#1F2933", "#6B7785", "#D9DEE4", "#1F4E79", "#E8F0F8", "#FFF6D6"
LOW, HIGH = "#F3B9A0", "#9CC3E6"

STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16, "font_color": ACCENT},
    "heading": {"bold": True, "font_size": 12, "font_color": ACCENT},
    "header": {
        "bold": True,
        "font_color": "#FFFFFF",
        "bg_color": ACCENT,
        "align": "center",
        "text_wrap": True,
    },
    "subheader": {"bold": True, "font_color": ACCENT, "bg_color": WASH, "align": "right", "shrink": True},
    "line": {"bottom": 1, "bottom_color": RULE},
    "total": {"bold": True, "top": 1, "top_color": ACCENT},
    "result": {"bold": True, "font_size": 12, "font_color": ACCENT, "bg_color": WASH},
    "entry": {"bg_color": ENTRY, "border": 1, "border_color": "#E0C97F", "align": "center"},
    "muted": {"font_color": MUTED},
    "start": {"left": 1, "left_color": RULE},
    "left": {"align": "left"},
    "centre": {"align": "center", "shrink": True},
    "right": {"align": "right", "shrink": True},
    "text": {"num_format": "@"},
    "date": {"num_format": "yyyy-mm-dd"},
    "time": {"num_format": "yyyy-mm-dd hh:mm"},
    "factor": {"num_format": "[=0]0_);[<0.0001]0.000E+00_);0.0000_)"},
    "product": {"num_format": "[=0]0_);[<0.001]0.00000E+00_);0.0000000_)"},
    "log": {"num_format": '[<-1000000000000000]"−∞"_);[<0]-0.0000_);0.0000_)'},
    "percent": {"num_format": "0.00%_)"},
}


class Live(NamedTuple):
    """A formula without its equals sign. Its result is stored too, for viewers that calculate nothing."""

    formula: str
    value: Any


class Sheet:
    """Styles are named by words of `STYLES`. Rows and columns count from 0."""

    def __init__(self, book: Any, name: str) -> None:
        self.book, self.name, self.cells = book, name, book.add_worksheet(name)
        self.row = 0
        """The first row that is still empty."""
        self.style = cache(self._style)
        self.cells.hide_gridlines(2)
        self.cells.set_paper(9)
        self.cells.fit_to_pages(1, 0)
        self.cells.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})

    def _style(self, words: str) -> Any:
        font = "Microsoft YaHei" if language() == "zh" else "Calibri"
        style = {"font_name": font, "font_color": INK, "valign": "vcenter"}
        for word in words.split():
            style |= STYLES[word]
        return self.book.add_format(style)

    def write(self, row: int, column: int, content: Any, style: str = "") -> None:
        look = self.style(style)
        if isinstance(content, Live):
            value = content.value if isinstance(content.value, str) else float(content.value)
            is_held = isinstance(value, str) or math.isfinite(value)
            self.cells.write_formula(row, column, f"={content.formula}", look, value if is_held else "#NUM!")
        elif content is None or content == "":
            self.cells.write_blank(row, column, None, look)
        elif not isinstance(content, str):
            self.cells.write_number(row, column, float(content), look)
        elif len(content) > SHEET_CELL:
            raise ModelError(
                "A value is longer than the {n:,} characters of a cell. Export to SQL.", n=SHEET_CELL
            )
        elif content.startswith("<r>") and content.endswith("</r>"):  # XlsxWriter would take it for markup.
            self.cells.write_rich_string(row, column, content[:1], content[1:2], content[2:], look)
        else:
            self.cells.write_string(row, column, content, look)

    def across(self, row: int, column: int, contents: Any, style: str = "") -> None:
        for at, content in enumerate(contents):
            self.write(row, column + at, content, style)

    def span(self, row: int, first: int, width: int, content: Any, style: str = "") -> None:
        """Write into several merged cells."""
        if width > 1:
            self.cells.merge_range(row, first, row, first + width - 1, "", self.style(style))
        self.write(row, first, content, style)

    def at(self, row: int, column: int, height: int = 1, width: int = 1) -> str:
        """Some cells, as another sheet refers to them."""
        return f"{self.name}!{area(row, column, height, width)}"


def cell(row: int, column: int) -> str:
    return xl_rowcol_to_cell(row, column)


def area(row: int, column: int, height: int = 1, width: int = 1) -> str:
    return xl_range_abs(row, column, row + height - 1, column + width - 1)


def number(value: float) -> str:
    """A number within a formula."""
    return repr(float(value)).removesuffix(".0").upper()


def room(texts: Any, least: float, most: float) -> float:
    """A column's width that fits some texts. A Chinese character is as wide as two letters."""
    widths = (sum(1 + (character >= "\u2e80") for character in str(text)) for text in texts)
    return min(max(least, 1.05 * max(widths, default=0) + 2), most)
