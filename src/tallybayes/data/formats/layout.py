"""Where the table is among the rows of a text file or a sheet: titles, header, units, totals, footnotes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from statistics import median_high, multimode

from tallybayes.data.cells.dates import written_date
from tallybayes.data.cells.fault import quoted
from tallybayes.data.cells.missing import MARKERS, is_missing_number
from tallybayes.data.cells.numbers import written_number
from tallybayes.data.cells.spellings import canonical
from tallybayes.data.inference import count_words
from tallybayes.data.names import name_key, single_columns
from tallybayes.data.schema import Schema
from tallybayes.errors import DataError

HEAD_ROWS, TAIL_ROWS = 200, 10
"""How many rows at each end are searched."""

Row = list[str]

_MOST_TITLES = 30
_TOTAL = re.compile(
    r"(?i)((grand |sub)?totals?|sum|summe|gesamt|totale?|average|avg|mean|[合总總小共][计計]|平均值?|均值)[:：]?"
)


@dataclass(frozen=True)
class Layout:
    """The first rows, understood."""

    header: Row | None
    width: int
    body: int
    """The place of the first row of data."""
    notes: list[str] = field(default_factory=list)

    def fitted(self, row: Row) -> Row | None:
        """A row of the body at the table's width, or None for one that holds no data.

        A row that cannot be fitted keeps its own width.
        """
        if not _filled(row) or (is_comment(row) and len(row) != self.width) or self.repeats_header(row):
            return None
        return row[: self.width] if len(row) > self.width and not _filled(row[self.width :]) else row

    def repeats_header(self, row: Row) -> bool:
        """Whether the row is the header again, as where files have been joined."""
        header = self.header
        return (
            header is not None
            and self.width > 1
            and row[0].lstrip("\ufeff") == header[0]
            and _trimmed(row[1:]) == _trimmed(header[1:])
        )


def is_comment(row: Row) -> bool:
    return bool(row) and (row[0].startswith(("# ", "// ")) or (row[0].startswith("#") and len(row) == 1))


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _trimmed(row: Row) -> Row:
    return row[: next((place + 1 for place in reversed(range(len(row))) if row[place].strip()), 0)]


def _is_value(cell: str) -> bool:
    """Whether a cell is a number or a date."""
    return len(cell) < 60 and bool(written_number(cell) or written_date(cell))


class _Below:
    """The cells of one column in the rows of data."""

    def __init__(self, cells: list[str]) -> None:
        self.cells = [cell for cell in map(str.strip, cells) if cell not in MARKERS]

    @cached_property
    def holds_values(self) -> bool:
        last = [cell for cell in self.cells[-9:] if not is_missing_number(cell)]
        return sum(map(_is_value, last)) > len(last) / 2

    @cached_property
    def keys(self) -> set[str]:
        return {canonical(cell).casefold() for cell in self.cells}

    def vote(self, cell: str) -> float:
        """Above 0 if the cell is unlike these, as a name is, and below 0 if it is one of them."""
        if not cell.strip() or not self.cells:
            return 0
        if self.holds_values:
            if is_missing_number(cell) or not _is_value(cell):
                return -0.5 if is_missing_number(cell) else 2
            number = written_number(cell)
            return 0 if number and number.unit and not any(map(str.isalpha, self.cells[-1])) else -1
        if canonical(cell).casefold() in self.keys:
            return -2.5
        if median_high(map(count_words, self.cells[-9:])) >= 3:
            return -1 if count_words(cell) >= 3 else 0.5
        return 1 if len(self.keys) <= len(self.cells) / 3 else 0


def _votes(row: Row, below: Sequence[Row]) -> list[float]:
    places = range(len(row)) if len(row) <= 24 else [*range(12), *range(len(row) - 12, len(row))]
    return [_Below([other[at] for other in below if at < len(other)]).vote(row[at]) for at in places]


def _looks_like_header(row: Row, below: Sequence[Row]) -> bool | None:
    """None where nothing tells."""
    if len(row) > 2 and row[:-1] == list(map(str, range(len(row) - 1))) and row not in below:
        return True  # How pandas heads columns without names.
    votes = _votes(row, below)
    years = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 6]
    if len(years) > 1 and all(a < b for a, b in pairwise(years)) and max(votes) >= 1:
        votes = [vote for vote in votes if vote != -1]  # Years or wavelengths as names.
    if not below and any(map(_is_value, row)):
        return False
    return sum(votes) > 0 if any(votes) else None


def find_layout(rows: Sequence[Row], header: bool | None, schema: Schema | None) -> Layout:
    """Tell titles, header and units from data. With a schema, a header is known by its names."""
    places = [place for place, row in enumerate(rows) if _filled(row)]
    if not places:
        raise DataError("it is empty. Give a file with one row for each case.")
    data = [rows[place] for place in places if not is_comment(rows[place])] or [rows[places[-1]]]
    width = max(multimode(len(row) for row in data[-max(3, len(data) // 2) :]))
    at = None if header is False else _known_header(rows, places, schema)
    if at is None:
        at = _first_full_row(rows, places, width, median_high(map(_filled, data[-9:])))
        below = [rows[place] for place in places if place > at]
        if header is None:
            header = _looks_like_header(rows[at], below)
        if header is None:
            header = schema is None or (schema.named and bool(below) and len(rows[at]) != schema.n_columns)
        if not header:
            body = next((place for place in places if place >= at or not _is_remark(rows[place], width)), at)
            return Layout(
                None, _used_width(rows[body:], width), body, _skipped(rows[:body], "above the table")
            )
    names, notes = _names(rows[at], [rows[place] for place in places if place > at], width)
    notes += _skipped(rows[:at], "above the header")
    body = next((place for place in places if place > at), len(rows))
    if body < len(rows) and _is_units(rows[body], [rows[place] for place in places if place > body]):
        notes.append(f"Skipped the row of units under the header: {_shown(rows[body])}.")
        body += 1
    return Layout(names, len(names), body, notes)


def _known_header(rows: Sequence[Row], places: list[int], schema: Schema | None) -> int | None:
    if schema is None or not schema.named:
        return None
    known = {name_key(column.name) for column in single_columns(schema)}
    known.update([name_key(schema.target.name)] if schema.target else [])
    found = {}
    for place in places[:_MOST_TITLES]:
        found[place] = len(known.intersection(map(name_key, rows[place])))
        if found[place] >= len(known) - 1 > 0:
            break
    best = max(found, key=found.__getitem__)
    return best if found[best] > min(len(known) - 1, _filled(rows[best])) / 2 else None


def _first_full_row(rows: Sequence[Row], places: list[int], width: int, usual: int) -> int:
    """The first row that is neither a comment nor a title, which fills few cells."""
    for place, following in pairwise(places[:_MOST_TITLES]):
        row, after = rows[place], rows[following]
        filled = _filled(row) + (not row[0].strip() and len(row) == width)
        if is_comment(row):
            is_title = len(row) != width or is_comment(after)
            is_title = is_title or _looks_like_header(after, [rows[at] for at in places if at > following])
        elif filled >= min(_filled(after), width) and filled > usual / 2 and len(row) >= usual - 1:
            is_title = False
        else:
            below = [rows[at] for at in places if at > following]
            is_title = filled <= usual / 2 or _filled(after) < 2 or bool(_looks_like_header(after, below))
        if not is_title:
            return place
    return places[-1] if len(places) <= _MOST_TITLES and _filled(rows[places[-1]]) > 1 else places[0]


def _is_remark(row: Row, width: int) -> bool:
    """Whether a row is a comment, or a few words in the first cell alone."""
    if is_comment(row):
        return True
    alone = width > 1 and _filled(row) == 1 and bool(row[0].strip()) and not _is_value(row[0])
    return alone and (len(row) < width or (width > 2 and count_words(row[0]) >= 2))


def _is_units(row: Row, below: Sequence[Row]) -> bool:
    votes = _votes(row, below)
    return bool(below) and min(votes) >= -0.5 and max(votes) == 2 and not any(map(_is_value, row))


def _used_width(rows: Sequence[Row], width: int) -> int:
    """The width without trailing separators, which leave the last cell of every row empty."""
    return min(width, max(len(_trimmed(row)) for row in rows)) if len(rows) < HEAD_ROWS // 2 else width


def _names(row: Row, below: Sequence[Row], width: int) -> tuple[Row, list[str]]:
    names = [row[0].removeprefix("# "), *row[1:]]
    if len(names) == width - 1 and all(len(_trimmed(other)) == width for other in below[:5]):
        firsts = [other[0] for other in below]
        if len(set(firsts)) == len(firsts) > 2:  # R writes no name over its row names.
            return ["", *names], ["The header is one name short, so the first column was read as row names."]
    size = max(len(_trimmed(names)), min(width, len(names)))
    if size < width and all(len(_trimmed(other)) <= size for other in below):
        size = width
    return [*names, *[""] * size][:size], []


def count_footers(rows: Sequence[Row], head: Sequence[Row], width: int) -> tuple[int, list[str]]:
    """How many of the last rows are totals, footnotes or empty, and a note if any is not empty."""
    count = 0
    for place in reversed(range(len(rows))):
        row = rows[place]
        is_extra = not _filled(row) or is_comment(row) or _is_total(row, width) or _is_remark(row, width)
        recurs = _filled(row) and sum(other[:1] == row[:1] != [""] for other in [*head, *rows]) > 2
        if not is_extra or recurs:
            break
        count += 1
    return count, _skipped(rows[len(rows) - count :], "below the table")


def _is_total(row: Row, width: int) -> bool:
    words = [cell.strip() for cell in row if not is_missing_number(cell) and not _is_value(cell)]
    is_first = bool(words) and words[0] == next(cell.strip() for cell in row if cell.strip())
    return width > 1 and is_first and all(map(_TOTAL.fullmatch, words))


def _skipped(rows: Sequence[Row], where: str) -> list[str]:
    shown = [_shown(row) for row in rows if _filled(row)]
    if not shown:
        return []
    return [f"Skipped {len(shown)} row{'s' * (len(shown) > 1)} {where}: {', '.join(shown[:3])}."]


def _shown(row: Row) -> str:
    return quoted(" ".join(filter(None, map(str.strip, row))))
