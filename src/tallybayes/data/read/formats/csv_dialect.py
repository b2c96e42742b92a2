"""How a delimited file marks its cells and rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from tallybayes.compiled import interpretable, kernel
from tallybayes.data.limits import MAX_CELL_BYTES, MAX_ROW_BYTES
from tallybayes.data.read.header import Row, votes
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
        found = Dialect(mark).agreement(lines)
        if found < 1 and mark == "\t":
            found = max(found, Dialect(mark, quoted=False).agreement(lines))
        best, share = (mark, found) if found > share else (best, share)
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


def _quoted_cells(separator: bytes) -> re.Pattern[bytes]:
    """Matches a cell in double quotes, or one in single quotes with its content as the group."""
    start, end = rb"(?:^|(?<=[%b\r])|(?<=\A\xef\xbb\xbf)) *" % separator, rb" *(?=[%b\r]|$)" % separator
    return re.compile(
        start + rb"""(?:"(?:[^"]|"")*+"|'((?:[^'\\\r\n]|\\.|''|'(?!%b))*+)')""" % end + end, re.MULTILINE
    )


def single_quoted_separator(lines: list[bytes]) -> bytes | None:
    """The separator of a file that puts its cells in single quotes, as Weka does. None for any other file."""
    head = b"".join(lines)
    for mark in (b",", b";", b"\t", b"|") if b"'" in head else ():
        cells = _quoted_cells(mark)
        are_single = [match[1] is not None for match in cells.finditer(head)]
        if (
            len(are_single) > 1
            and all(are_single)
            and not re.search(rb"(?m)(^|[%b]) *'" % mark, cells.sub(b"", head))
        ):
            return mark
    return None


def with_double_quotes(separator: bytes, lines: bytes) -> bytes:
    """Lines with their single-quoted cells in the usual quotes."""

    def requoted(match: re.Match[bytes]) -> bytes:
        if match[1] is None:
            return match[0]
        cell = re.sub(
            rb"""\\(['"\\%])|'(')|\\[nrt]""", lambda escape: escape[1] or escape[2] or b" ", match[1]
        )
        return b'"' + cell.replace(b'"', b'""') + b'"'

    return _quoted_cells(separator).sub(requoted, lines)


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
    rows after it. There, quotes count only if they all stand where quoting would put them, and join no
    lines that are whole rows. In other files, such quotes are refused.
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
            end, stray, is_open, (first, last) = _follow_quotes(
                marks, dialect.separator.encode()[-1], is_last
            )
            if stray < 0 < last and _are_rows(data, first, last, dialect, lines):
                stray, is_open = first, True
            if stray >= 0 and may_be_plain:
                return scan(text, start, plain, lines)
            if is_open:
                raise DataError(
                    "line {line} opens a quote that is not closed where its cell ends. Close it, and write a quote "
                    'inside a quoted cell as "".',
                    line=text.line_at(cuts[-1] + stray),
                )
        else:
            end = (data.rfind(b"\n") + 1) or (data.rfind(b"\r") + 1)
        end = len(data) if is_last else end
        if end:
            cuts.append(cuts[-1] + end)
        rest = data[end:]
        if len(rest) > MAX_ROW_BYTES:
            raise row_too_long(text.line_at(cuts[-1]))
    return Scan(dialect, cuts)


def row_too_long(line: int) -> DataError:
    """The refusal of a row that is past the limit."""
    return DataError(
        "line {line} is past the limit of {row} MB for a row ({cell} MB for a cell). "
        "Shorten it, or close a quote left open there.",
        line=line,
        row=MAX_ROW_BYTES >> 20,
        cell=MAX_CELL_BYTES >> 20,
    )


def _are_rows(data: bytes, first: int, last: int, dialect: Dialect, head: list[str]) -> bool:
    """Whether the lines that two quotes join are rows of their own: each is like the rows around it."""

    def rows(lines: Iterable[bytes], quoted: bool) -> list[Row]:
        found = Dialect(dialect.separator, quoted).rows(line.decode(errors="replace") for line in lines)
        return [cells for _, cells in found if cells]

    joined = rows(data[first:last].splitlines(), quoted=False)
    if len(set(map(len, joined))) > 1:
        return False
    around = rows([*map(str.encode, head[1:50]), *data[:first].splitlines()[-20:]], quoted=True)
    cast = (votes(row, around) for row in joined[:20])
    return (dialect.separator == "\t" and len(joined) > 2) or all(
        2 not in each and not {-1, -2.5}.isdisjoint(each) for each in cast
    )


@interpretable
@kernel
def _follow_quotes(data: np.ndarray, separator: int, is_last: bool) -> tuple[int, int, bool, tuple[int, int]]:
    """Where the last whole row ends, where a stray quote opens (or -1), and whether it spans lines.

    Last come the bounds of the row of most lines that has a whole row's separators for each line, or zeros.
    """
    end, stray, place, at_start = 0, -1, 0, True
    outside, inside, breaks, most_breaks, suspect = 0, 0, 0, 0, (0, 0)
    while place < len(data):
        byte = data[place]
        if byte == _QUOTE and at_start:
            opened, breaks_before = place, breaks
            place += 1
            while place + 1 < len(data) and (data[place] != _QUOTE or data[place + 1] == _QUOTE):
                if data[place] == _FEED or data[place] == _RETURN:
                    breaks += data[place - 1] != _FEED and data[place - 1] != _RETURN
                inside += data[place] == separator
                place += 2 if data[place] == _QUOTE else 1
            if place + 1 >= len(data):
                return (end, opened, True, suspect) if is_last else (end, stray, False, suspect)
            after = data[place + 1]
            if after != separator and after != _FEED and after != _RETURN:
                if breaks > breaks_before:
                    return end, opened, True, suspect
                stray = opened
            at_start = False
        elif byte in (_FEED, _RETURN):
            if breaks > most_breaks and inside == breaks * outside > 0:
                most_breaks, suspect = breaks, (end, place)
            end, at_start, outside, inside, breaks = place + 1, True, 0, 0, 0
        else:
            outside += byte == separator
            at_start = byte == separator or (at_start and byte == _SPACE)
        place += 1
    return end, stray, False, suspect
