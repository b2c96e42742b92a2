"""Where the table is among the rows of a text file or a sheet: titles, header, units, totals, footnotes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import isclose
from statistics import median_high, multimode

from tallybayes.data.cell_errors import quoted
from tallybayes.data.cells.missing import MARKERS, is_missing_number
from tallybayes.data.cells.numbers import parse_number
from tallybayes.data.infer.inference import count_words
from tallybayes.data.limits import MAX_COLUMNS
from tallybayes.data.names import name_key
from tallybayes.data.read.header import Row, header_evidence, is_value, votes
from tallybayes.data.read.orange import orange_header
from tallybayes.data.schema import Kind, Schema
from tallybayes.errors import DataError
from tallybayes.messages import Message, Setting, plural

HEAD_ROWS, TAIL_ROWS = 200, 10
"""How many rows at each end are searched."""

_MOST_TITLES = 60
_MEAN = "average|avg|mean|平?均值?"
_TOTAL = re.compile(rf"(?i)((grand |sub)?totals?|sum|summe|gesamt|totale|[合总總小共][计計]|{_MEAN})[:：]?")
_FOOTNOTE = re.compile(r"(?i)(sources?|notes?|[备備]?[注註]|(数据|资料)?来源)[:：]")
_RULE = re.compile(r"\s*(:?[-=]{3,}:?\s*)?")


@dataclass(frozen=True)
class Layout:
    """The first rows, understood."""

    header: Row | None
    width: int
    body: int
    """The place of the first row of data."""
    notes: list[str] = field(default_factory=list)
    kinds: dict[int, Kind] = field(default_factory=dict)
    """What the header declares, by place."""
    target: int | None = None

    def fitted(self, row: Row) -> Row | None:
        """A row of the body at the table's width, or None for one that holds no data.

        A row that cannot be fitted keeps its own width.
        """
        if not _filled(row) or self._repeats_header(row):
            return None
        if len(row) == self.width:
            return row
        if _is_comment(row, self.width):
            return None
        has_named_cells = self.header is not None and len(row) >= len(_trimmed(self.header)) > 0
        if len(_trimmed(row)) <= self.width and (len(row) > self.width or has_named_cells):
            return [*row, *[""] * self.width][: self.width]
        return row

    def _repeats_header(self, row: Row) -> bool:
        """Whether the row is the header again, as where files have been joined."""
        return (
            self.header is not None
            and self.width > 1
            and row[0].lstrip("\ufeff") == self.header[0]
            and _trimmed(row[1:]) == _trimmed(self.header[1:])
        )


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _trimmed(row: Row) -> Row:
    return row[: next((place + 1 for place in reversed(range(len(row))) if row[place].strip()), 0)]


def _is_comment(row: Row, width: int) -> bool:
    """Whether a row has a comment's mark, and not the shape of a row of data."""
    if width == 1 or not row[0].startswith(("#", "//")) or row[0] in MARKERS:
        return False
    is_spaced = row[0] in ("#", "//") or row[0].startswith(("# ", "// "))
    return len(row) == 1 or (is_spaced and (len(row) != width or _filled(row) == 1))


def _is_remark(row: Row, width: int, data: Sequence[Row]) -> bool:
    """Whether a row is a comment, or words in the first cell alone that are unlike the rest of the column."""
    if _is_comment(row, width):
        return True
    if width > 1 and not any(other[0].startswith("#") for other in data[:9] if other and other != row):
        # Spaces as separators cut a note into cells.
        is_marked = (row[0].startswith("#") and row[0] not in MARKERS) or _FOOTNOTE.match(row[0])
        if is_marked and (len(row) != width or row[0] == "#" or 2 in votes(row, data[:50])[1:]):
            return True
    if width == 1 or _filled(row) > 1 or not row[0].strip() or is_value(row[0]):
        return False
    if _FOOTNOTE.match(row[0]):
        return True
    (vote,) = votes(row[:1], [other for other in data if _filled(other) > 1][:50])
    if len(row) < width:
        return vote > -2
    # With all its separators, it may also be a row whose other cells are missing.
    return vote == 2 or (vote >= 0 and (":" in row[0] or "：" in row[0] or count_words(row[0]) >= 3))


def find_layout(rows: Sequence[Row], header: bool | None, schema: Schema | None) -> Layout:
    """Tell titles, header and units from data. With a schema, a header is known by its names."""
    if not any(map(_filled, rows)):
        raise DataError("it is empty. Give a file with one row for each case.")
    if header is not False and (declared := orange_header(rows)):
        names, kinds, target, n_rows = declared
        return Layout(
            names,
            len(names),
            n_rows,
            [Message("Read the types and roles in Orange's header.")],
            kinds,
            target,
        )
    margin = _margin(rows)
    found = _layout([row[margin:] for row in rows], header, schema)
    return replace(found, header=found.header and [""] * margin + found.header, width=margin + found.width)


def _margin(rows: Sequence[Row]) -> int:
    """How many columns at the left are empty in all these rows."""
    firsts = (next((at for at, cell in enumerate(row) if cell.strip()), None) for row in rows)
    return min((at for at in firsts if at is not None), default=0)


def _layout(rows: Sequence[Row], header: bool | None, schema: Schema | None) -> Layout:
    places = [place for place, row in enumerate(rows) if _filled(row)]
    full = [rows[place] for place in places]
    data = [row for row in full if not row[0].startswith("#")] or full
    width = max(multimode(len(row) for row in data[-max(3, len(data) // 2) :]))
    at = None if header is False else _known_header(full, schema)
    if at is None:
        at = _first_full_row(full, width, median_high(map(_filled, data[-9:])))
        if not (_is_header(full[at], full[at + 1 :], schema) if header is None else header):
            first = next((up for up in range(at) if not _is_remark(full[up], width, full[at:])), at)
            notes = _skipped(full[:first], Message("above the table"))
            if header is None and (schema is None or schema.named):
                notes.append(
                    Message(
                        "Found no header, so the first row is data. If that is wrong, use {header}.",
                        header=Setting("header", True),
                    )
                )
            return Layout(None, width, places[first], notes)
        if schema and not schema.named:
            return _under_header(
                full, places, at, width, [Message("Took {row} for a header.", row=_shown(full[at]))]
            )
    return _under_header(full, places, at, width, [])


def _under_header(full: Sequence[Row], places: list[int], at: int, width: int, notes: list[str]) -> Layout:
    names, below = [full[at][0].removeprefix("# "), *full[at][1:]], full[at + 1 :]
    notes += _skipped(full[:at], Message("above the header"))
    if below and all(map(_RULE.fullmatch, below[0])):  # The line under a header, as in Markdown.
        at, below = at + 1, below[1:]
    if below and _is_units(below[0], below[1:]):
        notes.append(Message("Skipped the row of units under the header: {value}.", value=_shown(below[0])))
        at, below = at + 1, below[1:]
    size, used = len(_trimmed(names)), [len(_trimmed(row)) for row in below]
    if (
        len(names) == width - 1
        and min(used, default=0) == width
        and _are_row_names([row[0] for row in below])
    ):
        names = ["", *names]  # R writes no name over its row names.
        notes.append(Message("The header is one name short, so the first column was read as row names."))
    elif len(names) >= width or max(used, default=0) <= len(names):  # Trailing separators, on either side.
        names = [*names, *[""] * width][: max(size, width)]
    return Layout(names, len(names), places[at] + 1, notes)


def _are_row_names(cells: list[str]) -> bool:
    is_count = cells == [str(number + 1) for number in range(len(cells))]
    return len(set(cells)) == len(cells) > 2 and (is_count or not any(map(is_value, cells)))


def _known_header(rows: Sequence[Row], schema: Schema | None) -> int | None:
    """The row that is mostly the schema's names, or has most of them."""
    if schema is None or schema.n_columns > MAX_COLUMNS:
        return None
    known = {name_key(column.name) for column in [*schema.single_columns, *filter(None, [schema.target])]}
    found = []
    for row in rows[:_MOST_TITLES]:
        found.append(len(known.intersection(name_key(cell) for cell in row if len(cell) < 10_000)))
        if found[-1] >= schema.n_columns:
            break
    best = found.index(max(found))
    is_known = found[best] > min(schema.n_columns, _filled(rows[best])) / 2
    # Below the first rows, a single name may as well be a value.
    return (
        best
        if is_known and (found[best] > 1 or all(_filled(row) < _filled(rows[best]) for row in rows[:best]))
        else None
    )


def _is_header(row: Row, below: Sequence[Row], schema: Schema | None) -> bool:
    evidence = header_evidence(row, below)
    if schema is None:
        return evidence >= 0
    return evidence >= 1 or (evidence == 0 and schema.named and bool(below) and len(row) != schema.n_columns)


def _first_full_row(rows: Sequence[Row], width: int, usual: int) -> int:
    """The first row that is neither a comment nor a title, which fills few cells."""
    for place, (row, after) in enumerate(pairwise(rows[:_MOST_TITLES])):
        filled = _filled(row) + (not row[0].strip() and len(row) == width)
        if _is_comment(row, width) or filled <= usual / 2:
            continue
        is_full = filled >= min(_filled(after), width) and len(row) >= usual - 1
        if is_full and not row[0].startswith("# "):
            return place
        if not (
            after[0].startswith("# ")
            or _filled(after) < min(2, width)
            or header_evidence(after, rows[place + 2 :]) >= 1
        ):
            return place
    return len(rows) - 1 if len(rows) <= _MOST_TITLES and _filled(rows[-1]) > 1 else 0


def _is_units(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row has words or dashes over the numbers, and little else."""
    if not below or any(map(is_value, row)) or all(cell.strip() in MARKERS for cell in row):
        return False
    cast = votes(row, below)
    words = sum(not is_missing_number(cell) and cell.strip()[0] not in "([（" for cell in row)
    return min(cast) >= -0.5 and (cast.count(2) > 1 or words <= cast.count(2)) and bool({2, -0.5} & set(cast))


def count_footers(rows: Sequence[Row], head: Sequence[Row], width: int) -> tuple[int, list[str]]:
    """How many of the last rows are totals, footnotes or empty, and a note if any is not empty."""
    count, margin = 0, min(_margin([*head, *rows]), width - 1)
    rows, head, width = [row[margin:] for row in rows], [row[margin:] for row in head], width - margin
    for row in reversed(rows):
        if _filled(row) and not (_is_total(row, head, rows, width) or _is_remark(row, width, head)):
            break
        count += 1
    return count, _skipped(rows[len(rows) - count :], Message("below the table"))


def _is_total(row: Row, head: Sequence[Row], tail: Sequence[Row], width: int) -> bool:
    """Whether a row's only word is one like Total, which its column does not repeat."""
    words = [at for at, cell in enumerate(row) if not is_missing_number(cell) and not is_value(cell)]
    if width == 1 or not words or not all(_TOTAL.fullmatch(row[at].strip()) for at in words):
        return False
    at = words[0]
    if any(other != row and other[at : at + 1] == [row[at]] for other in (*head, *tail)):
        return False
    if re.fullmatch(_MEAN, row[at].strip().lower()) and row in head:
        # Beside `good` and `bad`, `average` is a value, unless the numbers bear it out.
        above = [other for other in head[: head.index(row)] if len(other) >= len(row) and _filled(other)]
        above = [other for other in above if not _TOTAL.fullmatch(other[at].strip())]
        if any(not is_missing_number(other[at]) and not is_value(other[at]) for other in above):
            return _holds_means(row, above)
    return at == 0 or _filled(row) < width


def _holds_means(row: Row, above: Sequence[Row]) -> bool:
    """Whether most of a row's numbers are the means of their columns, give or take rounding."""

    def numbers(cells: Iterable[str]) -> list[float]:
        return [min(number.readings.values(), key=abs) for number in map(parse_number, cells) if number]

    agree = [
        bool(column := numbers(other[at] for other in above))
        and isclose(number, sum(column) / len(column), rel_tol=0.02, abs_tol=0.05)
        for at, cell in enumerate(row)
        for number in numbers([cell])
    ]
    return sum(agree) > len(agree) / 2


def _skipped(rows: Sequence[Row], where: str) -> list[str]:
    shown = [_shown(row) for row in rows if _filled(row)]
    if not shown:
        return []
    return [
        plural(
            "Skipped {n} row {where}: {rows}.",
            "Skipped {n} rows {where}: {rows}.",
            len(shown),
            where=where,
            rows=", ".join(shown[:3]),
        )
    ]


def _shown(row: Row) -> str:
    return quoted(" ".join(filter(None, map(str.strip, row))))
