"""The kind of a column, told from its cells."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.data.cell_errors import listed
from tallybayes.data.cells.categories import value_counts
from tallybayes.data.cells.dates import are_day_numbers, date_order, parse_date
from tallybayes.data.cells.missing import MARKERS, is_missing_number, markers_as_values
from tallybayes.data.cells.numbers import ParsedNumber, decimal_mark, parse_number, plain_numbers
from tallybayes.data.infer.categories import with_spellings
from tallybayes.data.infer.identifiers import MANY_ROWS, are_codes, count_rows, may_number_rows, numbers_rows
from tallybayes.data.infer.number_columns import are_percent_points, number_styles, plain_columns
from tallybayes.data.infer.sampling import sample_of, seldom_repeats
from tallybayes.data.infer.segmentation import is_segmented
from tallybayes.data.names import is_date_name, is_identifier_name
from tallybayes.data.overview import EMPTY, IDENTIFIER, METADATA
from tallybayes.data.schema import NUMBER_KINDS, Column, Kind
from tallybayes.data.spellings import canonical, is_yes_no, spelling_key
from tallybayes.errors import DataError, OptionError
from tallybayes.messages import Message, Setting

NUMBER_SHARE = 0.95
"""A column with this share of numbers is numeric, and its other cells are mistakes. So too for dates."""

_IDEOGRAPH = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_WORD = re.compile(r"[^\s,;|]+")


class RawColumn(NamedTuple):
    """A column's cells, and what is known of it."""

    name: str
    cells: arrow.Cells
    kind: Kind | None = None
    missing: tuple[str, ...] = ()
    asked: bool = False
    """The user gave the kind, and not the file or the frame. Then even an identifier is kept."""
    values: tuple[str, ...] = ()
    """The categories that the file declares."""


class KindInference:
    """Infers the kinds of one table's columns, and collects what the user should know about that."""

    def __init__(self, *, named: bool = True, complete: bool = True, keep_all: bool = False) -> None:
        self.named = named
        self.complete = complete
        """Whether it is shown whole columns, and not a sample."""
        self.keep_all = keep_all
        self.notes: list[str] = []
        self.coded: dict[str, pa.DictionaryArray] = {}
        """The categories that were numbered to count their spellings, which need not be done again."""

    def columns(self, raw: Sequence[RawColumn], *, is_whole_table: bool = True) -> list[Column]:
        """Each column with its kind and the rules for its cells. `is_whole_table` says that there are no others."""
        samples = {
            place: arrow.plain(sample_of(each.cells))
            for place, each in enumerate(raw)
            if each.kind not in ("ignore", "text") and not _is_coded_words(each)
        }
        plain = plain_columns(
            {
                place: samples[place]
                for place, each in enumerate(raw)
                if each.kind in (None, *NUMBER_KINDS)
                and not is_date_name(each.name)
                and (self.keep_all or not may_number_rows(each.name, samples[place], named=self.named))
            }
        )
        columns = [
            Column(each.name, each.kind or "numeric", missing=each.missing, **plain[place]._asdict())
            if place in plain
            else self._column(each, samples.get(place))
            for place, each in enumerate(raw)
        ]
        if is_whole_table and all(column.kind == "ignore" for column in columns):
            # Where nothing else is left, words that never repeat are texts and not identifiers.
            for place, sample in samples.items():
                name, reason = columns[place].name, columns[place].reason
                if reason == IDENTIFIER and not is_identifier_name(name) and plain_numbers(sample) is None:
                    columns[place] = Column(name, "text")
        return [
            replace(column, segmented=is_segmented(each.cells)) if column.kind == "text" else column
            for column, each in zip(columns, raw, strict=True)
        ]

    def _column(self, raw: RawColumn, sample: arrow.Cells) -> Column:
        name, cells, kind, missing, asked, values = raw
        if kind == "ignore":
            reason = "as asked" if asked else IDENTIFIER if is_identifier_name(name) else METADATA
            return Column(name, kind, reason)
        column = Column(name, kind or "numeric", missing=missing)
        if kind == "text":
            return column
        if kind == "category" and values:
            return replace(column, not_missing=markers_as_values(values, declared=True))
        if _is_coded_words(raw):
            return self._coded(column, arrow.whole(cells), asked=asked)
        if arrow.is_moment(sample) or sample.type == pa.bool_():
            return replace(column, kind=kind or ("date" if arrow.is_moment(sample) else "category"))
        numbers = plain_numbers(sample) if kind in (None, *NUMBER_KINDS) else None
        if numbers is not None and not (arrow.is_text(sample) and np.isnan(numbers).all()):
            filled = numbers[~np.isnan(numbers)]
            may_leave_out = not (asked or self.keep_all)
            if (
                may_leave_out
                and numbers_rows(name, sample, filled, named=self.named)
                and seldom_repeats(cells)
            ):
                return Column(name, "ignore", reason=IDENTIFIER)
            if not kind and is_date_name(name) and are_day_numbers(filled):
                self.notes.append(
                    Message("Read the numbers in column {name!r} as a spreadsheet's dates.", name=name)
                )
                return replace(column, kind="date")
            if not (kind or len(filled)):
                return self._unfilled(column, Counter())
            are_whole = not kind and (filled == np.floor(filled)).all()
            if are_whole and arrow.is_text(sample) and are_codes(sample):
                return self._words(column, value_counts(sample))
            return replace(column, **number_styles(numbers[None], sample)[0]._asdict())
        counts = value_counts(sample)
        for marker in missing:
            del counts[canonical(marker)]
        column = self._from_text(column, counts, kind)
        if column.reason == IDENTIFIER and not seldom_repeats(cells):
            column = Column(name, "category", missing=missing)
        if column.kind != "category":
            return column
        column = replace(column, not_missing=markers_as_values(counts))
        if asked or not arrow.is_text(sample):
            return column
        if len(sample) < len(cells):
            self.coded[name] = arrow.whole(arrow.plain(cells)).dictionary_encode()
            counts = value_counts(self.coded[name])
        return with_spellings(column, counts, self.notes, complete=self.complete)

    def _coded(self, column: Column, cells: pa.DictionaryArray, *, asked: bool) -> Column:
        """Categories that come numbered. Their rows are counted only if two of their names are alike."""
        names = [canonical(name) for name in cells.dictionary.to_pylist() if name is not None]
        column = replace(column, not_missing=markers_as_values(names))
        are_distinct = len(set(map(spelling_key, names))) == len(names) and not is_yes_no(names)
        if asked or (self.complete and are_distinct):
            return column
        return with_spellings(column, value_counts(cells), self.notes, complete=self.complete)

    def _from_text(self, column: Column, counts: Counter[str], kind: Kind | None) -> Column:
        """A column of text: numbers or dates as people write them, or else words."""
        filled = {value: count for value, count in counts.items() if not is_missing_number(value)}
        total = sum(filled.values())
        if kind == "category":
            return column
        if not filled and not kind:
            return self._unfilled(column, counts)
        if not kind and is_yes_no(filled):
            return replace(column, kind="category")
        numbers, unit = _numbers_among(filled) if kind != "date" else ({}, "")
        n_numbers = sum(filled[value] for value in numbers)
        one_slip = total - n_numbers == 1 and len(numbers) >= 10
        if kind in NUMBER_KINDS or (not kind and (n_numbers >= NUMBER_SHARE * total or one_slip)):
            if unit not in ("", "%"):
                self.notes.append(
                    Message("Read column {name!r} as numbers in {unit!r}.", name=column.name, unit=unit)
                )
            bare = np.array([max(n.readings.values()) for n in numbers.values() if not n.unit])
            decimal = decimal_mark(numbers.values())
            points = bool(are_percent_points(bare))
            return replace(column, decimal=decimal, unit=unit, percent_points=points)
        dates = _dates_among(filled)
        if kind == "date" or sum(filled[value] for value in dates) >= NUMBER_SHARE * total:
            return replace(column, kind="date", date_order=date_order(dates.values()))
        column = self._words(column, counts)
        are_many = len(numbers) >= 5 or decimal_mark(numbers.values())
        if n_numbers > total / 2 and are_many and column.kind != "ignore":
            self.notes.append(
                Message(
                    "Read column {name!r} as {kind}: {share:.0%} of it is numbers, but it also holds {words}. "
                    "{missing} declares a missing marker.",
                    name=column.name,
                    kind=column.kind,
                    share=n_numbers / total,
                    words=listed([value for value in filled if value not in numbers], 3),
                    missing=Setting("missing", {column.name: "MARKER"}),
                )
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
        is_marked = is_identifier_name(column.name) or count_rows(filled)
        if share == 1 and total >= 3 and words < 8 and is_marked and not self.keep_all:
            return Column(column.name, "ignore", reason=IDENTIFIER)
        are_phrases = words >= 3 and (share > 0.5 or len(filled) > 200)
        if words >= 8 or are_phrases or (words >= 1.5 and share > 0.9 and total >= 4):
            return replace(column, kind="text")
        if share == 1 and total >= MANY_ROWS and not self.keep_all:
            return Column(column.name, "ignore", reason=IDENTIFIER)
        return replace(column, kind="category")


def _is_coded_words(raw: RawColumn) -> bool:
    kind = raw.cells.type
    return raw.kind == "category" and pa.types.is_dictionary(kind) and kind.value_type.id in arrow.TEXTS


def count_words(value: str) -> float:
    """Roughly how many words a cell has. Two characters of a script without spaces count as one."""
    rest, ideographs = _IDEOGRAPH.subn(" ", value[:400])
    return ideographs / 2 + sum(any(map(str.isalnum, word)) for word in _WORD.findall(rest))


def _numbers_among(counts: Mapping[str, int]) -> tuple[dict[str, ParsedNumber], str]:
    """The values that are numbers, and the unit that most cells carry, if one does."""
    numbers = {value: number for value in counts if len(value) < 60 and (number := parse_number(value))}
    units: Counter[str] = Counter()
    for value, number in numbers.items():
        units[number.unit] += counts[value]
    unit = max(units, key=units.__getitem__, default="")
    return {value: number for value, number in numbers.items() if number.unit in ("", "%", unit)}, unit


def _dates_among(counts: Mapping[str, int]) -> dict[str, dict[str, float]]:
    """The values that are dates. The search ends where too many are not."""
    dates, spare = {}, (1 - NUMBER_SHARE) * sum(counts.values())
    for value, count in counts.items():
        if readings := parse_date(value):
            dates[value] = readings
        elif (spare := spare - count) < -1:
            break
    return dates


def check_features(columns: Sequence[Column]) -> None:
    """Refuse columns that no model can learn from."""
    if all(column.kind == "ignore" for column in columns):
        why = "".join(
            Message(" Left out {name!r}: {reason}.", name=column.name, reason=Message(column.reason))
            for column in columns[:3]
        )
        raise DataError(
            "there is no column to learn from.{why} {kind} keeps a column.",
            kind=Setting("kinds", {"NAME": "KIND"}),
            why=why,
        )
    counts = [name for column in columns if column.kind == "count" for name in column.names[:2]]
    if len(counts) == 1:
        raise OptionError(
            "{value!r} is the only count column. Counts are compared with each other, so one alone says "
            "nothing: give it the kind numeric.",
            value=counts[0],
        )
