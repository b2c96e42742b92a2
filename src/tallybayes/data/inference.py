"""The kind of a column, told from its cells."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from tallybayes.data import arrow
from tallybayes.data.cells.categories import value_counts
from tallybayes.data.cells.dates import date_order, written_date
from tallybayes.data.cells.missing import MARKERS, is_missing_number, na_is_a_value
from tallybayes.data.cells.numbers import Written, decimal_mark, plain_numbers, written_number
from tallybayes.data.cells.spellings import are_strays, canonical, variants
from tallybayes.data.names import is_identifier_name, is_nameless, listed
from tallybayes.data.schema import KINDS, Column, Kind
from tallybayes.errors import DataError, OptionError

NUMBER_SHARE = 0.95
"""A column with this share of numbers is numeric, and its other cells are mistakes. So too for dates."""

SAMPLE_ROWS = 2_000
"""How many cells of a column are looked at one by one."""

MANY_ROWS = 20
"""In fewer rows, values may all differ by chance."""

IDENTIFIER = "an identifier: every row has its own value"
EMPTY = "empty"
NUMBER_KINDS = ("numeric", "count", "binary")

_CODE = r"^\s*(0[0-9]+|[0-9]{16,})\s*$"
_IDEOGRAPH = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_WORD = re.compile(r"[^\s,;|]+")


def sample_of(cells: arrow.Cells) -> arrow.Cells:
    """A seeded sample of a column's cells, in their order. A mostly empty column is sampled where it is not."""
    if len(cells) <= SAMPLE_ROWS:
        return cells
    if cells.null_count > len(cells) // 2:
        return sample_of(cells.drop_null())
    rows = np.sort(np.random.default_rng(0).choice(len(cells), SAMPLE_ROWS, replace=False))
    sample = cells.take(arrow.from_numpy(rows))
    if arrow.is_text(cells) and sum(cell in MARKERS for cell in sample[::20].to_pylist()) > SAMPLE_ROWS // 25:
        filled = cells.filter(pc.invert(pc.is_in(cells, value_set=arrow.texts(sorted(MARKERS)))))
        return sample_of(filled) if len(filled) < len(cells) else sample
    return sample


class Typist:
    """Tells the kinds of one table's columns, and collects what the user should know about that."""

    def __init__(self, *, named: bool = True, complete: bool = True, keep_all: bool = False) -> None:
        self.named = named
        self.complete = complete
        """Whether it is shown whole columns, and not a sample."""
        self.keep_all = keep_all
        self.notes: list[str] = []

    def column(
        self, name: str, cells: arrow.Cells, kind: Kind | None, missing: tuple[str, ...] = ()
    ) -> Column:
        """One column, of the given kind if there is one, with the rules for reading its cells."""
        if kind == "ignore":
            return Column(name, kind, reason="left out as asked")
        column = Column(name, kind or "numeric", missing=missing)
        if kind == "text":
            return column
        if arrow.is_moment(cells) or cells.type == "bool":
            return replace(column, kind=kind or ("category" if cells.type == "bool" else "date"))
        sample = sample_of(cells)
        numbers = plain_numbers(sample) if kind in (None, *NUMBER_KINDS) else None
        if numbers is not None and not (arrow.is_text(cells) and np.isnan(numbers).all()):
            return self._plain(column, sample, numbers[~np.isnan(numbers)], given=kind is not None)
        counts = value_counts(sample)
        for marker in missing:
            del counts[canonical(marker)]
        column = self._written(column, counts, kind)
        if column.kind != "category":
            return column
        column = replace(column, keeps_na=na_is_a_value(counts))
        return (
            column
            if kind
            else self.with_spellings(column, counts if sample is cells else value_counts(cells))
        )

    def _plain(self, column: Column, sample: arrow.Cells, numbers: np.ndarray, *, given: bool) -> Column:
        """A column of numbers that need no rules."""
        whole = bool(len(numbers) and (numbers == np.floor(numbers)).all())
        if whole and not given:
            if self._is_identifier(column.name, sample, numbers):
                return Column(column.name, "ignore", reason=IDENTIFIER)
            if arrow.is_text(sample) and pc.any(pc.match_substring_regex(sample, _CODE)).as_py():
                return self._words(column, value_counts(sample))
        decimal = "" if whole or not arrow.is_text(sample) else _mark_of_plain(numbers)
        return replace(column, decimal=decimal, percent_points=_mostly_above_one(numbers))

    def _is_identifier(self, name: str, sample: arrow.Cells, numbers: np.ndarray) -> bool:
        if self.keep_all or len(numbers) < 3 or not (is_identifier_name(name) or is_nameless(name)):
            return False
        if len(arrow.distinct(sample)[0]) < len(sample):
            return False
        # Where no column has a name, only counting the rows marks one out.
        rising = (np.diff(numbers) > 0).all() and len(numbers) >= MANY_ROWS
        return bool(self.named or rising or (np.ptp(numbers) == len(numbers) - 1 and len(numbers) >= 10))

    def _written(self, column: Column, counts: Counter[str], kind: Kind | None) -> Column:
        """A column of text: numbers or dates as people write them, or else words."""
        filled = {value: count for value, count in counts.items() if not is_missing_number(value)}
        total = sum(filled.values())
        if kind == "category":
            return column
        if not filled and not kind:
            return self._unfilled(column, counts)
        numbers, unit = _numbers_among(filled) if kind != "date" else ({}, "")
        n_numbers = sum(filled[value] for value in numbers)
        one_slip = total - n_numbers == 1 and len(numbers) >= 10
        if kind in NUMBER_KINDS or (not kind and (n_numbers >= NUMBER_SHARE * total or one_slip)):
            if unit not in ("", "%"):
                self.notes.append(f"Read column {column.name!r} as numbers in {unit!r}.")
            bare = np.array([max(n.readings.values()) for n in numbers.values() if not n.unit])
            decimal = decimal_mark(numbers.values())
            return replace(column, decimal=decimal, unit=unit, percent_points=_mostly_above_one(bare))
        dates = _dates_among(filled)
        if kind == "date" or sum(filled[value] for value in dates) >= NUMBER_SHARE * total:
            return replace(column, kind="date", date_order=date_order(dates.values()))
        column = self._words(column, counts)
        if n_numbers > total / 2 and len(numbers) >= 5 and column.kind != "ignore":
            words = listed([value for value in filled if value not in numbers], 3)
            self.notes.append(
                f"Read column {column.name!r} as {column.kind}, although {n_numbers / total:.0%} of it is "
                f"numbers: it also holds {words}. --missing {column.name}=MARKER declares a missing marker."
            )
        return column

    def _unfilled(self, column: Column, counts: Counter[str]) -> Column:
        if any(value not in MARKERS for value in counts):
            return replace(column, kind="category")
        if self.complete and not self.keep_all:
            return Column(column.name, "ignore", reason=EMPTY)
        return column  # As numbers, a word that the sample missed is reported and not passed over.

    def _words(self, column: Column, counts: Counter[str]) -> Column:
        """Categories repeat, texts have several words, and identifiers do neither."""
        filled = {value: count for value, count in counts.items() if value not in MARKERS}
        total = sum(filled.values())
        share, words = len(filled) / total, np.mean([count_words(value) for value in list(filled)[:200]])
        many = total >= MANY_ROWS
        if words >= 8 or (words >= 3 and (share > 0.5 or len(filled) > 200)):
            return replace(column, kind="text")
        if share == 1 and total >= 3 and is_identifier_name(column.name) and not self.keep_all:
            return Column(column.name, "ignore", reason=IDENTIFIER)
        if words >= 1.5 and share > 0.9 and many:
            return replace(column, kind="text")
        if share == 1 and many and not self.keep_all:
            return Column(column.name, "ignore", reason=IDENTIFIER)
        return replace(column, kind="category")

    def with_something_to_learn(
        self, columns: list[Column], cells: Callable[[int], arrow.Cells]
    ) -> list[Column]:
        """Where nothing else is left, words that never repeat are texts and not identifiers."""
        if any(column.kind != "ignore" for column in columns):
            return columns
        return [
            Column(column.name, "text")
            if column.reason == IDENTIFIER
            and not is_identifier_name(column.name)
            and plain_numbers(cells(place)) is None
            else column
            for place, column in enumerate(columns)
        ]

    def with_spellings(self, column: Column, counts: Mapping[str, int]) -> Column:
        """The column, set to read stray variants as their dominant spelling."""
        groups = variants({value: count for value, count in counts.items() if value not in MARKERS})
        merged = [group for group in groups if are_strays(group, counts)]
        kept = [group for group in groups if not are_strays(group, counts)]
        if merged:
            shown = "; ".join(f"{listed(group[1:], 3)} as {listed(group[:1])}" for group in merged[:5])
            more = f", and {len(merged) - 5:,} more like these" * (len(merged) > 5)
            self.notes.append(f"In column {column.name!r}, read {shown}{more}.")
        if kept:
            self.notes.append(
                f"In column {column.name!r}, {listed(kept[0])} differ only in spelling, and stay separate values."
            )
        return replace(column, spellings=tuple(sorted(group[0] for group in merged)))


def count_words(value: str) -> float:
    """Roughly how many words a cell has. Two characters of a script without spaces count as one."""
    rest, ideographs = _IDEOGRAPH.subn(" ", value[:400])
    return ideographs / 2 + sum(any(map(str.isalnum, word)) for word in _WORD.findall(rest))


def _numbers_among(counts: Mapping[str, int]) -> tuple[dict[str, Written], str]:
    """The values that are numbers, and the unit that most cells carry, if one does."""
    numbers = {value: number for value in counts if len(value) < 60 and (number := written_number(value))}
    units: Counter[str] = Counter()
    for value, number in numbers.items():
        units[number.unit] += counts[value]
    unit = max(units, key=units.__getitem__, default="")
    return {value: number for value, number in numbers.items() if number.unit in ("", "%", unit)}, unit


def _dates_among(counts: Mapping[str, int]) -> dict[str, dict[str, float]]:
    """The values that are dates. The search ends where too many are not."""
    dates, spare = {}, (1 - NUMBER_SHARE) * sum(counts.values())
    for value, count in counts.items():
        if readings := written_date(value):
            dates[value] = readings
        elif (spare := spare - count) < -1:
            break
    return dates


def _mark_of_plain(numbers: np.ndarray) -> str:
    """A point, unless every number could also be whole with a point before its thousands."""
    size = np.abs(numbers[np.isfinite(numbers)])
    size = size[size != np.floor(size)]
    thousandths = size * 1000
    could_be_whole = (size >= 1) & (size < 1000) & (np.abs(thousandths - np.rint(thousandths)) < 1e-6)
    return "" if could_be_whole.all() and (np.rint(thousandths) % 10).any() else "."


def _mostly_above_one(numbers: np.ndarray) -> bool:
    return bool(np.count_nonzero(np.abs(numbers) > 1) > np.count_nonzero(numbers) / 2)


def check_kinds(kinds: Sequence[str]) -> None:
    """Refuse a kind that does not exist."""
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise OptionError(f"There is no kind {unknown[0]!r}. The kinds are {', '.join(KINDS)}.")


def check_features(columns: Sequence[Column]) -> None:
    """Refuse columns that no model can learn from."""
    if all(column.kind == "ignore" for column in columns):
        why = "".join(f" {column.name!r} is {column.reason}." for column in columns[:3])
        raise DataError(f"there is no column to learn from.{why} --kind NAME=KIND keeps a column.")
    counts = [name for column in columns if column.kind == "count" for name in column.names[:2]]
    if len(counts) == 1:
        raise OptionError(
            f"{counts[0]!r} is the only count column. Counts are compared with each other, "
            "so one alone says nothing: give it the kind numeric."
        )
