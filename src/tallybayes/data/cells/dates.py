"""Dates in the usual spellings, and the three features that each one gives."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tallybayes.data import arrow
from tallybayes.data.cell_errors import CellError, quoted
from tallybayes.data.cells.missing import is_missing_number
from tallybayes.data.schema import Column
from tallybayes.messages import Setting

# The standard library's names follow the locale, and a model must not.
_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = tuple(name[:3].title() for name in _MONTH_NAMES.split())
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
SECONDS_A_DAY = 86_400

_MONTH_NUMBERS = {
    name[:size]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)
}
_EPOCH = datetime.datetime(1970, 1, 1)
_DAY_NUMBER = re.compile(r"[1-6][0-9]{4}(\.[0-9]+)?")
"""What a spreadsheet shows for a date from 1927 to 2091 that has lost its format."""
_EXCEL_EPOCH = 25_569
_TIME = (
    r"(?:[t ,]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)?"
)
_DAY_AND_CLOCK = r"^(?P<day>[^: ]+) (?P<h>[01]?\d|2[0-3]):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d))?$"
_SPELLINGS = [
    re.compile(r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?" + date + _TIME)
    for date in (
        r"(?P<year>[12]\d{3})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<year>\d{4}) ?年 ?(?P<month>\d\d?) ?月(?: ?(?P<day>\d\d?) ?[日号]?)?",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
        r"(?P<first>\d\d?)(?P<mark>[-/])(?P<other>\d\d?)(?P=mark)(?P<year>\d{4})",
        r"(?P<first>\d\d?)/(?P<other>\d\d?)/(?P<year>\d\d)",
        r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?P<month>[a-z]{3,9})[.,]?[- /]?(?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]{3,9})\.? (?:(?P<day>\d\d?)(?:st|nd|rd|th)?,? )?(?P<year>\d{4})",
    )
]


def parse_date(cell: str) -> dict[str, float]:
    """Seconds since 1970 under each order, `dmy` and `mdy`, that fits the cell. Empty if it is no date.

    The time is the one on the writer's clock: a time zone is dropped.
    """
    cell = unicodedata.normalize("NFKC", cell[:60]).strip().lower()
    if not any(map(str.isdigit, cell)):
        return {}
    match = next(filter(None, (spelling.fullmatch(cell) for spelling in _SPELLINGS)), None)
    if match is None:
        return {}
    parts = match.groupdict()
    if "first" in parts:
        readings = {
            "dmy": _seconds(parts, day=parts["first"], month=parts["other"]),
            "mdy": _seconds(parts, day=parts["other"], month=parts["first"]),
        }
    else:
        readings = dict.fromkeys(("dmy", "mdy"), _seconds(parts, parts.get("day") or "1", parts["month"]))
    return {order: seconds for order, seconds in readings.items() if seconds is not None}


def _seconds(parts: dict[str, str], day: str, month: str) -> float | None:
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if len(parts["year"]) == 2:  # As Excel reads it.
        year += 2000 if year < 30 else 1900
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    try:
        number = _MONTH_NUMBERS.get(month) or int(month)
        moment = datetime.datetime(year, number, int(day), hour, int(parts["minute"] or 0))
    except ValueError:
        return None
    return (moment - _EPOCH).total_seconds() + float(parts["second"] or 0)


def are_day_numbers(numbers: np.ndarray) -> bool:
    """Whether some numbers could all be a spreadsheet's dates."""
    return bool(len(numbers) and ((numbers >= 10_000) & (numbers < 70_000)).all())


def date_order(dates: Iterable[dict[str, float]]) -> str:
    """The order that most of these dates show, or nothing if every one can be read in either."""
    shown = [next(iter(readings)) for readings in dates if len(readings) == 1]
    return max(("dmy", "mdy"), key=shown.count) if shown else ""


def order_shown(cells: arrow.Cells) -> str:
    """The order that a column's cells show, or nothing."""
    if not arrow.is_text(cells):
        return ""
    ambiguous = cells.filter(pc.match_substring_regex(cells, r"^\s*\d\d?[-/]"))
    return date_order(map(parse_date, ambiguous.unique().to_pylist()))


def read_dates(cells: arrow.Cells, column: Column) -> np.ndarray:
    """A column as seconds since 1970, with NaN for missing."""
    if (moments := _plain_moments(cells)) is not None:
        seconds = arrow.to_numpy(moments.cast(pa.int64()).cast(pa.float64(), safe=False), np.nan) / 1e6
    else:
        days, clock = _without_clock(cells) if arrow.is_text(cells) and not column.missing else (cells, 0)
        seconds = arrow.read_distinct(days, partial(_read_date, column), column.name) + clock
    markers = [parse_date(marker).get(column.date_order or "dmy", np.nan) for marker in column.missing]
    return np.where(np.isin(seconds, markers), np.nan, seconds) if markers else seconds


def _without_clock(cells: arrow.Cells) -> tuple[arrow.Cells, Any]:
    """The cells without a plain time of day, and its seconds. Few days are then left to read one by one."""
    parts = pc.extract_regex(arrow.whole(cells), _DAY_AND_CLOCK)
    day, *clock = parts.flatten()
    padded = (pc.ascii_lpad(digits, 1, "0").cast(pa.int32()) for digits in clock)
    hours, minutes, seconds = map(arrow.to_numpy, padded)
    return pc.coalesce(day, cells), (hours * 60 + minutes) * 60 + seconds


def _plain_moments(cells: arrow.Cells) -> arrow.Cells | None:
    if arrow.is_moment(cells):
        local = pc.local_timestamp(cells) if getattr(cells.type, "tz", None) else cells
        return local.cast(pa.timestamp("us"), safe=False)
    if not arrow.is_text(cells):
        return None
    try:
        return arrow.without(cells, pc.equal(cells, arrow.text(""))).cast(pa.timestamp("us"))
    except pa.ArrowInvalid:
        return None


def _read_date(column: Column, value: object) -> float:
    cell = arrow.spell(value)
    if is_missing_number(cell) or cell.strip() in column.missing:
        return np.nan
    if _DAY_NUMBER.fullmatch(cell.strip()):
        return round((float(cell) - _EXCEL_EPOCH) * SECONDS_A_DAY)
    readings = parse_date(cell)
    if not readings:
        raise CellError(
            "{cell} is not a date. Write it like 2024-03-04, or declare {missing}",
            cell=quoted(cell),
            missing=Setting("missing", {column.name: "MARKER"}),
        )
    if column.date_order in readings:
        return readings[column.date_order]
    if column.date_order == "dmy":
        raise CellError(
            "{cell} does not put the day first, as its column does. Write it like 2024-03-04",
            cell=quoted(cell),
        )
    if column.date_order == "mdy":
        raise CellError(
            "{cell} does not put the month first, as its column does. Write it like 2024-03-04",
            cell=quoted(cell),
        )
    if len(set(readings.values())) > 1:
        raise CellError(
            "{cell} may have the day or the month first. Say which: {dmy} or {mdy}",
            cell=quoted(cell),
            dmy=Setting("dates", "dmy"),
            mdy=Setting("dates", "mdy"),
        )
    return next(iter(readings.values()))


def date_features(seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Days since 1970, and each date's place in `MONTHS` and in `WEEKDAYS`: -1 for missing."""
    time, missing = seconds / SECONDS_A_DAY, np.isnan(seconds)
    days = np.floor(np.where(missing, 0, time)).astype(np.int64)
    month = days.view("datetime64[D]").astype("datetime64[M]").view(np.int64) % 12
    weekday = (days + WEEKDAYS.index("Thu")) % 7  # 1970 began on a Thursday.
    return time, np.where(missing, -1, month), np.where(missing, -1, weekday)
