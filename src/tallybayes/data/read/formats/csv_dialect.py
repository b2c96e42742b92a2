"""How a delimited file marks its cells and rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.limits import MAX_CELL_BYTES, MAX_ROW_BYTES
from tallybayes.data.read.text import TextFile
from tallybayes.errors import DataError

CHUNK_BYTES = 1 << 17
"""About how far apart the places are at which a file can be cut."""

_SEPARATORS = "\t;|,，；\u3000"
_DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]+")
_QUOTE, _FEED, _RETURN, _SPACE = b'"\n\r '


@dataclass(frozen=True)
class Dialect:
    """A separator, and whether quotes group what they enclose. A space stands for any run of blanks."""

    separator: str
    quoted: bool = True

    def rows(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row's cells, with the number of lines before it."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        quoting = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        reader = csv.reader(lines, delimiter=self.separator, quoting=quoting, skipinitialspace=True)  # type: ignore[arg-type]
        before = 0
        for cells in reader:
            yield before, cells
            before = reader.line_num

    def agreement(self, lines: list[str]) -> float:
        """The share of the rows that have the usual number of cells, where that is more than one."""
        widths = Counter(len(cells) for _, cells in self.rows(lines) if cells)
        return max((count for width, count in widths.items() if width > 1), default=0) / (widths.total() or 1)


ONE_COLUMN = Dialect("\x1f")
"""Each line is a cell: the separator is a control character that text does not hold."""


def find_dialect(lines: list[str]) -> Dialect:
    """The separator that cuts the first lines into rows of one width."""
    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    joined = "".join(lines)
    best, share = ",", 0.0
    for mark in (mark for mark in _SEPARATORS if mark in joined):
        own = Dialect(mark).agreement(lines)
        if own < 1 and mark == "\t":
            own = max(own, Dialect(mark, quoted=False).agreement(lines))
        best, share = (mark, own) if own > share else (best, share)
        if share == 1:
            break
    by_space = Dialect(" ")
    # Title rows lower a separator's share, but a mark that only some rows have is part of the text.
    if share < 0.5 and not (share and _ends_evenly(Dialect(best), lines)):
        return by_space if by_space.agreement(lines) > 0.6 else ONE_COLUMN
    if best == "," and not re.search(r",\D", joined[:10_000]):
        are_decimal = all(_DECIMAL_COMMA.fullmatch(word) for word in joined.split() if "," in word)
        if are_decimal and by_space.agreement(lines) >= share:
            return by_space
    return Dialect(best)


def _ends_evenly(dialect: Dialect, lines: list[str]) -> bool:
    return 3 <= len(lines) < 30 and dialect.agreement(lines[-3:]) == 1


@dataclass(frozen=True)
class Scan:
    """What one pass over the bytes has shown."""

    dialect: Dialect
    cuts: list[int]
    """Places where a row starts, from the first to the end of the file."""


def scan(text: TextFile, start: int, dialect: Dialect, lines: list[str]) -> Scan:
    """Find where the file can be cut, and check its quotes.

    Tab-separated files are often written with no thought of quotes, so that a stray one would swallow the
    rows after it. There, quotes count only if they all stand where quoting would put them.
    """
    plain = replace(dialect, quoted=False)
    may_be_plain = dialect == ONE_COLUMN or (
        dialect.separator == "\t" and plain.agreement(lines) >= dialect.agreement(lines)
    )
    cuts, rest = [start], b""
    # The step grows with a long row, which is searched again at each one.
    for block in text.blocks(start, step=lambda: max(CHUNK_BYTES, len(rest) // 2)):  # noqa: B023
        data = rest + block
        is_last = cuts[-1] + len(data) == text.size
        if dialect.quoted and b'"' in data:
            marks = np.frombuffer(data + b"\n" * is_last, np.uint8)
            end, stray, swallows = _follow_quotes(marks, dialect.separator.encode()[-1], is_last)
            if stray >= 0 and may_be_plain:
                return scan(text, start, plain, lines)
            if swallows:
                raise DataError(
                    f"line {text.line_at(cuts[-1] + stray)} opens a quote that is not closed "
                    'where its cell ends. Close it, and write a quote inside a quoted cell as "".'
                )
        else:
            end = (data.rfind(b"\n") + 1) or (data.rfind(b"\r") + 1)
        end = len(data) if is_last else end
        if end:
            cuts.append(cuts[-1] + end)
        rest = data[end:]
        if len(rest) > MAX_ROW_BYTES:
            raise DataError(
                f"line {text.line_at(cuts[-1])} is past the limit of {MAX_ROW_BYTES >> 20} MB for a row "
                f"({MAX_CELL_BYTES >> 20} MB for a cell). Shorten it, or close a quote left open there."
            )
    return Scan(dialect, cuts)


@kernel
def _follow_quotes(data: np.ndarray, separator: int, is_last: bool) -> tuple[int, int, bool]:
    """Where the last whole row ends, where a stray quote opens (or -1), and whether it spans lines."""
    end, stray, place, at_start = 0, -1, 0, True
    while place < len(data):
        byte = data[place]
        if byte == _QUOTE and at_start:
            opened, breaks = place, False
            place += 1
            while place + 1 < len(data) and (data[place] != _QUOTE or data[place + 1] == _QUOTE):
                breaks |= data[place] == _FEED or data[place] == _RETURN
                place += 2 if data[place] == _QUOTE else 1
            if place + 1 >= len(data):
                return (end, opened, True) if is_last else (end, stray, False)
            after = data[place + 1]
            if after != separator and after != _FEED and after != _RETURN:
                if breaks:
                    return end, opened, True
                stray = opened
            at_start = False
        elif byte in (_FEED, _RETURN):
            end, at_start = place + 1, True
        else:
            at_start = byte == separator or (at_start and byte == _SPACE)
        place += 1
    return end, stray, False
