"""Numbers as people write them: 1,234.5 and 1.234,5, signs of currency and percent, full-width digits."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tallybayes.data import arrow
from tallybayes.data.cell_errors import CellError, quoted
from tallybayes.data.cells.missing import NUMBER_MARKERS, is_missing_number
from tallybayes.data.schema import Column
from tallybayes.data.spellings import truth
from tallybayes.messages import Setting

UNSETTLED = "?"
"""A decimal mark that must not be guessed, so that `1.050` is refused just as `1,050` is."""

_CURRENCY = r"(?:[A-Z]{0,2}\$|[¢£¥\u20a0-\u20c0])"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?{_CURRENCY}? ?(?P<inner_sign>[-+]?)"
    r"(?P<digits>[0-9](?:[0-9.,'’ ]*[0-9])?\.?|[.,][0-9]+)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf" ?(?:{_CURRENCY}|(?P<unit>%|(?:°|[^\W\d_])(?:[^\W\d_]|/){{0,11}}[23]?))?"
)
_MULTIPLES = ("k", "K", "M", "千", "万", "萬", "亿", "億", "千元", "万元", "亿元")
"""Among numbers with one of these, a bare 8000 may or may not be multiplied too."""
_INFINITY = re.compile(r"[-+]?(inf|infinity|∞)", re.IGNORECASE)


def _digits_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    # Groups of two are allowed before the last, as in India's 12,34,567.
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:[{thousands} '’][0-9]{{3}})+|(?:,[0-9]{{2}})+,[0-9]{{3}})"
    return re.compile(rf"(?:{grouped}|[0-9]*)(?:[{decimal}][0-9]*)?")


_DIGITS = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}
_TO_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
_MARKERS = arrow.texts(sorted(NUMBER_MARKERS))
_FALSE = arrow.from_numpy(np.zeros(1, bool))[0]


class ParsedNumber(NamedTuple):
    """A number as it is written."""

    readings: dict[str, float]
    """Its value under each decimal mark that fits it."""
    unit: str = ""


def parse_number(cell: str) -> ParsedNumber | None:
    """Take a cell apart, or give None if it is no number."""
    cell = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    if cell.startswith("(") and cell.endswith(")"):  # An accountant's minus.
        cell = "-" + cell[1:-1]
    if not (match := _NUMBER.fullmatch(cell)):
        return ParsedNumber({".": math.inf, ",": math.inf}) if _INFINITY.fullmatch(cell) else None
    sign, digits = match["sign"] + match["inner_sign"], match["digits"]
    readings = {
        mark: float(sign + digits.translate(_TO_PLAIN[mark]) + (match["exponent"] or ""))
        for mark, pattern in _DIGITS.items()
        if len(sign) < 2 and pattern.fullmatch(digits) and (mark == "." or digits.count(",") < 2)
    }
    return ParsedNumber(readings, match["unit"] or "") if readings else None


def decimal_mark(numbers: Iterable[ParsedNumber]) -> str:
    """The mark that most of these numbers show, or nothing if every one can be read with either."""
    shown = [next(iter(number.readings)) for number in numbers if len(number.readings) == 1]
    return max(".,", key=shown.count) if shown else ""


def decimal_shown(cells: arrow.Cells) -> str:
    """The decimal mark that a column's cells show, or nothing."""
    if not arrow.is_text(cells):
        return ""
    values = [
        value for value in cells[:: len(cells) // 100 + 1].to_pylist() if value and not value.isdecimal()
    ]
    for count in (5, len(values)):  # A few cells nearly always tell.
        if mark := decimal_mark(filter(None, map(parse_number, values[:count]))):
            return mark
    return ""


def points_may_group(cells: arrow.Cells, *, alone: bool) -> bool:
    """Whether a point may mark thousands: `1.050` stands beside `890`, or is suspect even `alone`."""
    if not arrow.is_text(cells) or b"." not in arrow.to_strings(cells).used.tobytes():
        return False
    patterns = (r"^\D*[1-9]\d{0,2}\.\d{3}\D*$", r"^\D*[1-9]\d*\D*$")[: 1 if alone else 2]
    return all(pc.any(pc.match_substring_regex(cells, pattern)).as_py() for pattern in patterns)


def plain_numbers(cells: arrow.Cells) -> np.ndarray | None:
    """The cells as float64 if they are numbers, or text that needs no rule but the missing markers."""
    first = (cells[0].as_py() or "").strip() if arrow.is_text(cells) and len(cells) else ""
    if first[:1].isalpha() and first not in NUMBER_MARKERS and first[:3].lower() not in ("inf", "nan"):
        return None  # Arrow fails slowly.
    if (numbers := _cast(cells)) is not None or not arrow.is_text(cells):
        return numbers
    cells = pc.ascii_trim_whitespace(cells)
    return _cast(arrow.without(cells, pc.is_in(cells, value_set=_MARKERS)))


def _cast(cells: arrow.Cells) -> np.ndarray | None:
    try:
        if arrow.is_text(cells) and len(cells) > 256:  # A few cells are tried first.
            cells[:64].cast(pa.float64())
        return arrow.to_numpy(cells.cast(pa.float64(), safe=False), np.nan)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def read_numbers(cells: arrow.Cells, column: Column) -> np.ndarray:
    """A column as float64, with NaN for missing."""
    numbers = _written_numbers(cells, column) if arrow.is_text(cells) else plain_numbers(cells)
    if numbers is None:
        numbers = _one_by_one(cells, column)
    if column.missing:
        markers = np.array(list(_marker_values(column)), np.float32 if cells.type == pa.float32() else float)
        numbers = np.where(np.isin(numbers, markers), np.nan, numbers)
    return numbers


def _marker_values(column: Column) -> Iterator[float]:
    """The numbers that a column's missing markers stand for, with or without the column's unit."""
    for marker in filter(None, map(parse_number, column.missing)):
        if marker.unit.casefold() in ("", column.unit.casefold()):
            value = marker.readings.get(column.decimal, next(iter(marker.readings.values())))
            yield value / _divisor(column.unit, column)


def _written_numbers(cells: arrow.Cells, column: Column) -> np.ndarray:
    """Text as numbers. Arrow reads the cells that are in their column's usual form, and Python the others."""
    may_be_bare = column.unit not in ("%", *_MULTIPLES)
    if may_be_bare and column.decimal in ("", ".") and (numbers := plain_numbers(cells)) is not None:
        return numbers
    unit = " ?" + re.escape(column.unit) if column.unit else ""
    if column.decimal in (".", ","):
        thousands = "," if column.decimal == "." else "."
        digits = rf"([0-9]+|[1-9][0-9]{{0,2}}([{thousands}][0-9]{{3}})+)([{column.decimal}][0-9]+)?"
    else:
        thousands, digits = ",", r"[0-9]+"
    usual = pc.match_substring_regex(cells, rf"^-?[$€£¥]?{digits}{unit}$").fill_null(_FALSE)
    bare = arrow.without(cells, pc.invert(usual))
    data = arrow.to_strings(bare).used.tobytes()
    for mark in (column.unit, *"$€£¥ ", thousands):
        if mark and mark.encode() in data:
            bare = pc.replace_substring(bare, mark, "")
    bare = pc.replace_substring(bare, ",", ".") if column.decimal == "," else bare
    numbers = arrow.to_numpy(bare.cast(pa.float64()), np.nan) / _divisor(column.unit, column)
    odd = ~arrow.to_numpy(usual)
    if odd.any():
        numbers[odd] = _one_by_one(arrow.without(cells, usual), column)[odd]
    return numbers


def _one_by_one(cells: arrow.Cells, column: Column) -> np.ndarray:
    return arrow.read_distinct(cells, partial(_read_number, column), column.name)


def _read_number(column: Column, value: object) -> float:
    cell = arrow.spell(value)
    if is_missing_number(cell) or cell.strip() in column.missing:
        return math.nan
    number = parse_number(cell)
    if number is None or number.unit not in ("", "%", column.unit):
        if (column.yes_no or column.kind == "binary") and (said := truth(cell)) is not None:
            return float(said)
        raise CellError(
            "{cell} is not a number. Correct it, or declare it with {missing}; "
            "if the column holds no numbers, train with {kind}",
            cell=quoted(cell),
            missing=Setting("missing", {column.name: "MARKER"}),
            kind=Setting("kinds", {column.name: "category"}),
        )
    found = _reading(cell, number.readings, column.decimal)
    if not number.unit and column.unit == "%" and not column.percent_points and abs(found) > 1:
        raise CellError(
            "{cell} has no percent sign, unlike the rest of its column. Add the sign", cell=quoted(cell)
        )
    if not number.unit and column.unit in _MULTIPLES and found:
        raise CellError(
            "{cell} has no {unit!r}, unlike the rest of its column. Write it in {unit}",
            cell=quoted(cell),
            unit=column.unit,
        )
    return found / _divisor(number.unit, column)


def _reading(cell: str, readings: dict[str, float], decimal: str) -> float:
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if decimal in readings:
        return readings[decimal]
    # With nothing against it, a point is decimal.
    if not decimal and abs(readings["."]) < abs(readings[","]):
        return readings["."]
    raise CellError(
        "{cell} may be {one:g} or {other:g}. Say which mark is the decimal one: {point} or {comma}",
        cell=quoted(cell),
        one=readings["."],
        other=readings[","],
        point=Setting("decimal", "point"),
        comma=Setting("decimal", "comma"),
    )


def _divisor(unit: str, column: Column) -> int:
    return 100 if unit == "%" and not column.percent_points else 1
