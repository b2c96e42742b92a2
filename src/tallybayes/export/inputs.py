"""The columns that an export reads, and the spellings in which it takes their cells."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

from tallybayes.data import arrow
from tallybayes.data.cell_errors import CellError
from tallybayes.data.cells.categories import markers_of, read_categories
from tallybayes.data.cells.dates import MONTHS, SECONDS_A_DAY, WEEKDAYS, read_dates
from tallybayes.data.cells.numbers import read_numbers
from tallybayes.data.matching import Matcher
from tallybayes.data.schema import Block, Column, Schema
from tallybayes.data.spellings import YES_NO, is_yes_no
from tallybayes.scoring.features import BLOCKS, Feature

DATE_PARTS = {"month": MONTHS, "weekday": WEEKDAYS}
DatePart = Literal["", "month", "weekday"]


class Input(NamedTuple):
    """One column of the user's table."""

    place: int
    name: str
    column: Column

    @property
    def type(self) -> Literal["number", "text", "date"]:
        if self.column.kind == "date":
            return "date"
        return "text" if self.column.kind == "category" and not self.column.coded else "number"

    @property
    def markers(self) -> list[float]:
        """The numbers, or days since 1970, that were declared to mean missing."""
        found, column = [], replace(self.column, missing=())
        for marker in self.column.missing:
            with suppress(CellError):  # Such as a word, which a column of numbers cannot hold.
                cell = arrow.texts([marker])
                found += list(
                    read_dates(cell, column) / SECONDS_A_DAY
                    if self.type == "date"
                    else read_numbers(cell, column)
                )
        return [float(number) for number in found if math.isfinite(number)]


def inputs_by_block(schema: Schema) -> dict[Block, list[tuple[Input, DatePart]]]:
    """For each column of each block, the input that it comes from, and which part if that is a date."""
    found: dict[Block, list[tuple[Input, DatePart]]] = {block: [] for block in BLOCKS}
    named = ((name, column) for column in schema.columns for name in column.names)
    for place, (name, column) in enumerate(named):
        one = Input(place, name, column)
        if column.kind == "date":
            found["numeric"].append((one, ""))
            found["category"] += [(one, "month"), (one, "weekday")]
        elif column.kind in found:
            found[column.kind].append((one, ""))
    return found


def known_values(feature: Feature) -> dict[str, int]:
    """The cell of each of a category's values that is in use."""
    assert feature.values is not None
    assert feature.known is not None
    return {str(value): cell for cell, value in enumerate(feature.values, 1) if feature.known[cell]}


def spellings(column: Column, feature: Feature) -> dict[str, int]:
    """The texts that an export recognises in a category, each with the cell that Python reads it as.

    They are the known values, the markers of a missing value, and what a database makes of a value that it
    stores as a truth value or a number. Any other text is unseen.
    """
    known = known_values(feature)
    texts = list(dict.fromkeys([*known, *_variants(column, known), *sorted(markers_of(column))]))
    codes, levels = read_categories(arrow.texts(texts), column)
    cells = [*known.values(), -1]
    by_code = [*(cells[place] for place in Matcher(known).places(levels)), 0]
    return {
        text: by_code[code] for text, code in zip(texts, codes.tolist(), strict=True) if by_code[code] >= 0
    }


def _variants(column: Column, known: dict[str, int]) -> Iterator[str]:
    if column.yes_no or is_yes_no(known):
        yield from ("true", "false", "1", "0", "1.0", "0.0")
    yield from (f"{value}.0" for value in known if value.removeprefix("-").isdecimal())
    had_strays = [value for value in column.spellings if value in known]
    if column.yes_no and had_strays:
        had_strays += [word for pair in YES_NO[:4] for word in pair]
    for value in had_strays:
        yield from (value, value.lower(), value.upper(), value.title())
