"""The cells in which a sample is picked or typed."""

from __future__ import annotations

from typing import Any

from tallybayes.export.excel.axes import place_of
from tallybayes.export.excel.sample import FIRST_OF_1970, Sample, Values
from tallybayes.export.excel.sheet import Live, Sheet, area, cell, number, room
from tallybayes.export.expectations import expectation
from tallybayes.export.inputs import Input, known_values, spellings
from tallybayes.messages import _
from tallybayes.scoring.features import Feature

PICKER = 3, 1
"""The cell that holds the number of the sample."""
MOST_SPELLINGS, LONGEST_SPELLING = 80, 30
"""Other spellings of values stand in a formula, which holds 8,192 characters."""


def style_of(source: Input) -> str:
    return "text" if source.column.kind == "category" else "date" if source.type == "date" else ""


def write_samples(book: Any, inputs: list[Input], rows: list[Values]) -> Sheet:
    """The sheet of samples to pick from."""
    sheet = Sheet(book, _("Samples"))
    sheet.across(0, 0, [_("Sample"), *(source.name for source in inputs)], "header")
    sheet.cells.freeze_panes(1, 1)
    for row in range(1, len(rows) + 1):
        sheet.write(row, 0, row, "line centre muted")
    for column, source in enumerate(inputs, 1):
        values = [one[source.place] for one in rows]
        sheet.cells.set_column(column, column, room([source.name, *values], 12, 30))
        for row, value in enumerate(values, 1):
            sheet.write(row, column, value, f"line centre {style_of(source)}")
    return sheet


class Entries:
    """With samples to pick from, the picked value stands beside the cell in which another can be typed."""

    def __init__(self, sheet: Sheet, sample: Sample, samples: Sheet | None, n_samples: int) -> None:
        self.sheet, self.sample, self.samples, self.n_samples = sheet, sample, samples, n_samples
        self.typed = 2 if samples else 1

    def write_picker(self) -> None:
        self.sheet.write(PICKER[0], 0, _("Sample (1 to {n:,})", n=self.n_samples), "heading")
        self.sheet.write(*PICKER, 1, "entry")
        numbers = {"validate": "list", "source": f"={self.samples.at(1, 0, self.n_samples)}"}  # type: ignore[union-attr]
        self.sheet.cells.data_validation(*PICKER, *PICKER, numbers)

    def write(self, row: int, source: Input, order: int, tidied: int) -> None:
        """The entry of the input that comes `order`th, and in the column `tidied` the value that the terms read."""
        sheet, value, given = self.sheet, self.sample.values.get(source.place, ""), cell(row, self.typed)
        sheet.write(row, self.typed, "" if self.samples else value, f"entry {style_of(source)}")
        if self.samples:
            picked = f"INDEX({self.samples.at(1, 1 + order, self.n_samples)},{area(*PICKER)})"
            formula = f'IF({area(*PICKER)}="","",IF({picked}="","",{picked}))'
            sheet.write(row, 1, Live(formula, value), "line centre" + " date" * (source.type == "date"))
            overruled = {
                "type": "formula",
                "criteria": f'={given}<>""',
                "format": sheet.book.add_format({"font_strikeout": True}),
            }
            sheet.cells.conditional_format(row, 1, row, 1, overruled)
            given = f'IF({given}="",{cell(row, 1)},{given})'
        if source.column.kind == "category":
            known = self.sample.lists.get((source.place, ""))
            rule = known and {"validate": "list", "source": f"={known}", "show_error": False}
            formula = _tidy_text(source, self.sample.categories[source.place], f"TRIM({given})", known)
        else:
            low = 0 if source.column.kind == "count" or source.type == "date" else -1e150
            rule = {"validate": "decimal", "criteria": "between", "minimum": low, "maximum": 1e150}
            rule["error_message"] = _("This must be {what}, or empty.", what=expectation(source))[:255]
            formula = f"{given}+0"
            for marker in source.markers:
                formula = (
                    f'IF({given}+0={number(marker + FIRST_OF_1970 * (source.type == "date"))},"",{formula})'
                )
            formula = f'IF(TRIM({given})="","",{formula})'
        if rule:
            sheet.cells.data_validation(row, self.typed, row, self.typed, rule)
        sheet.write(row, tidied, Live(formula, value), "muted")


def _tidy_text(source: Input, feature: Feature, text: str, known: str | None) -> str:
    """Another spelling of a known value becomes that value, and a marker of a missing one becomes empty."""
    formula, values = text, {0: ""} | {cell: value for value, cell in known_values(feature).items()}
    if known:
        small, sought = f"LOWER({known})", f"LOWER({text})"
        formula = (
            f"IF(SUMPRODUCT(--EXACT({small},{sought}))=1,INDEX({known},{place_of(sought, small)}),{text})"
        )
    if source.column.coded:
        return formula
    others = [(other, values[cell]) for other, cell in spellings(source.column, feature).items()]
    others = [pair for pair in others if pair[0] != pair[1] and max(map(len, pair)) <= LONGEST_SPELLING]
    others = sorted(others, key=lambda pair: pair[1] != "")[:MOST_SPELLINGS]
    typed, meant = (
        ",".join('"' + one.replace('"', '""') + '"' for one in side) for side in zip(*others, strict=True)
    )
    return f"IFERROR(INDEX({{{meant}}},{place_of(text, '{' + typed + '}')}),{formula})"
