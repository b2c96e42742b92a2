"""Whether a row names the columns. Each cell votes by how unlike it is to the cells below it."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high

from tallybayes.data.cells.dates import parse_date
from tallybayes.data.cells.missing import MARKERS, is_missing_number
from tallybayes.data.cells.numbers import parse_number
from tallybayes.data.infer.inference import count_words
from tallybayes.data.spellings import canonical

Row = list[str]

_USUAL_NAME = re.compile(
    r"(?i)text|message|sms|body|content|review|comment|sentence|title|label|class|target|文本|内容|评论|标题|标签|类别"
)
_VOTERS = 12
"""How many cells at each end of a wide row vote."""


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date."""
    return len(cell) < 60 and any(map(str.isdigit, cell)) and bool(parse_number(cell) or parse_date(cell))


def header_evidence(row: Row, below: Sequence[Row]) -> float:
    """Above 0 for a header, below 0 for data, and 0 where nothing tells."""
    others = [other for other in below if other[1:] != row[1:] or other[0].lstrip("\ufeff") != row[0]]
    # Joined files repeat their header, but a row of words that comes again and again is data.
    if not others or len(others) > 0.8 * len(below) or 2 in votes(row, others):
        below = others
    if not below:
        return -any(map(is_value, row))
    if _numbers_its_columns(row, below):
        return 1
    cast = votes(row, below)
    series = [float(cell) for cell in row if re.fullmatch(r"\d{1,9}(\.\d+)?", cell)]
    if len(series) > 1 and all(a < b for a, b in pairwise(series)) and max(cast) >= 1:
        cast = [vote for vote in cast if vote != -1]  # Years or wavelengths as names.
    if 2 in cast and {-1, -1.5}.isdisjoint(cast):
        cast = [max(vote, -1.5) for vote in cast]  # A column `spam` may well hold the word spam.
    return sum(cast)


def _numbers_its_columns(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row is 0, 1, 2, ..., as pandas heads columns without names, and too much so to be data."""
    start = int(not row[0].strip())  # The index has no name.
    count = next((at for at, cell in enumerate(row[start:]) if cell.strip() != str(at)), len(row) - start)
    columns = list(zip(*(other for other in below[:30] if len(other) == len(row)), strict=True))
    if count < 2 or any(is_value(cell) and cell != "0" for cell in row[start + count :]) or not columns:
        return False
    has_index = start and len(set(columns[0]) - {""}) == len(columns[0])
    unlike = sum(
        not any(cell.strip().isdecimal() for cell in cells) for cells in columns[start : start + count]
    )
    return bool(count > 3 or has_index or (unlike and len(columns[0]) >= 3))


def votes(row: Row, below: Sequence[Row]) -> list[float]:
    """Each cell's vote: 2 for a word over numbers, 1 for a new word over categories, about -1 for a cell like
    those below it, and -2.5 for one of their very words."""
    places = [at for at in range(len(row)) if at < _VOTERS or at >= len(row) - _VOTERS]
    return [
        _vote(row[at][:400].strip(), [other[at][:400].strip() for other in below if at < len(other)])
        for at in places
    ]


def _vote(cell: str, column: list[str]) -> float:
    column = [other for other in column if other not in MARKERS]
    if not cell or not column:
        return 0
    last = [other for other in column[-5:] if not is_missing_number(other)]
    if sum(map(is_value, last)) > len(last) / 2:
        if is_missing_number(cell):
            return -0.5
        has_stray_letters = cell[-1].isalpha() and not any(other[-1].isalpha() for other in last)
        return -1 if is_value(cell) and not has_stray_letters else 2
    keys = {canonical(other).casefold() for other in set(column)}
    if canonical(cell).casefold() in keys:
        return -2.5
    if cell in MARKERS:
        return -0.5
    if _USUAL_NAME.fullmatch(cell):
        return 2
    if len(keys) <= len(column) / 3:
        return 1
    if median_high(map(count_words, column[-9:])) >= 3:
        return -1.5 if count_words(cell) >= 3 else 0.5
    return 0
