"""Which column holds the labels, and of what type they are."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from tallybayes.data import arrow
from tallybayes.data.cell_errors import listed
from tallybayes.data.cells.categories import label_type, markers_of, value_counts, whole_label
from tallybayes.data.cells.missing import MARKERS, is_missing_number, markers_as_values
from tallybayes.data.cells.numbers import parse_number
from tallybayes.data.infer.categories import with_spellings
from tallybayes.data.infer.inference import NUMBER_SHARE, KindInference, RawColumn, count_words
from tallybayes.data.infer.sampling import SAMPLE_ROWS, sample_of, spread
from tallybayes.data.limits import MAX_CLASSES
from tallybayes.data.names import is_identifier_name, is_nameless
from tallybayes.data.schema import Column, Kind
from tallybayes.data.spellings import is_yes_no
from tallybayes.errors import DataError
from tallybayes.messages import Message, Setting

FEW_VALUES = 20
"""So few numbers can be classes, whatever they are."""

_LABEL_NAME = re.compile(r"(?i)class|label|target|outcome|y|类别|标签|分类")


def choose_target(
    names: Sequence[str],
    cells: Callable[[int], arrow.Cells],
    kinds: Mapping[int, Kind],
    named: bool,
    notes: list[str],
) -> int:
    """The last column, or else the only one that can hold labels."""

    def is_spare(place: int) -> bool:
        """Whether a column is empty, or is a few jottings beside the table."""
        if named and is_nameless(names[place]):
            return _filled_share(cells(place)) < 0.5
        return not _LABEL_NAME.fullmatch(names[place]) and not _filled(sample_of(cells(place)))

    def can_be_label(place: int) -> bool:
        kind = kinds.get(place)
        return kind == "category" or (not kind and _can_be_label(names[place], cells(place)))

    places = [place for place in range(len(names)) if kinds.get(place) != "ignore"]
    last = next((place for place in reversed(places) if not is_spare(place)), None)
    if last is None:
        raise DataError(
            "every column is empty or left out, so there are no labels. Check {separator}.",
            separator=Setting("separator"),
        )
    called = [place for place in places if _LABEL_NAME.fullmatch(names[place]) and can_be_label(place)]
    counts = _filled(sample := sample_of(cells(last)))
    # A part of a sorted file may have a single class.
    if can_be_label(last) or (len(counts) < 2 and counts.total() in (0, len(sample)) and not called):
        if called and last not in called:
            name = names[called[0]]
            notes.append(
                Message(
                    "Took the last column as the target. If {name!r} is meant, say {target}.",
                    target=Setting("target", name),
                    name=name,
                )
            )
        return last
    able = called if len(called) == 1 else list(islice(filter(can_be_label, places), 9))
    if able and not called and _are_few_and_repeat(names[last], sample) and len(counts) <= counts.total() / 2:
        raise DataError(
            "the last column, {name!r}, looks like labels, but most rows have none. Name the column to "
            "predict with {target}: {names}.",
            target=Setting("target"),
            name=names[last],
            names=listed([names[at] for at in (last, *able)]),
        )
    if len(able) > 1:
        raise DataError(
            "the last column, {name!r}, does not look like labels. Name the column to predict with "
            "{target}: {names}.",
            target=Setting("target"),
            name=names[last],
            names=listed([names[at] for at in able], 9),
        )
    if able and _is_continuous(counts):
        notes.append(
            Message(
                "Took {name!r} as the target, since {other!r} is continuous.",
                name=names[able[0]],
                other=names[last],
            )
        )
    return able[0] if able else last


def _filled(cells: arrow.Cells) -> Counter[str]:
    return Counter({value: count for value, count in value_counts(cells).items() if value not in MARKERS})


def _filled_share(cells: arrow.Cells) -> float:
    some = arrow.take(cells, spread(len(cells), SAMPLE_ROWS))
    return _filled(some).total() / len(some)


def _can_be_label(name: str, cells: arrow.Cells) -> bool:
    """Whether a column is called a label and is no measurement, or looks like labels and is mostly filled."""
    sample = sample_of(cells)
    if _LABEL_NAME.fullmatch(name) and (counts := _filled(sample)):
        return not _is_continuous(counts)
    return _are_few_and_repeat(name, sample) and _filled_share(cells) > 0.5


def _are_few_and_repeat(name: str, cells: arrow.Cells) -> bool:
    counts = _filled(cells)
    total, distinct = counts.total(), len(counts)
    if distinct < 2 or arrow.is_moment(cells):
        return False
    if _are_numbers(counts):
        numbers = [whole_label(value) for value in counts if not is_missing_number(value)]
        whole = sorted(number for number in numbers if number is not None)
        if len(whole) < len(numbers) or (distinct == total > 2):
            return False
        return distinct <= FEW_VALUES or (
            whole[0] in (0, 1) and whole[-1] - whole[0] < 1.2 * distinct < total / 2
        )
    if distinct == total and (is_identifier_name(name) or max(map(count_words, counts)) >= 3):
        return False
    return distinct <= max(total / 2, min(4, total))


def _are_numbers(counts: Counter[str]) -> bool:
    numbers = {value: parse_number(value) for value in counts if not is_missing_number(value)}
    found = sum(counts[value] for value, number in numbers.items() if number and number.unit in ("", "%"))
    return found > 0 and found >= NUMBER_SHARE * sum(counts[value] for value in numbers)


def _is_continuous(counts: Counter[str]) -> bool:
    if len(counts) < 3 or not _are_numbers(counts):
        return False
    if any(whole_label(value) is None and not value.isdecimal() and parse_number(value) for value in counts):
        return len(counts) > min(FEW_VALUES, counts.total() / 2)
    return len(counts) > max(FEW_VALUES, counts.total() / 3)


def infer_target(raw: RawColumn, inference: KindInference, *, continuous: bool) -> Column:
    """The target, with the rules for reading its labels. `continuous` allows one of measurements."""
    name, kind, counts = raw.name, raw.kind if raw.asked else None, value_counts(raw.cells)
    not_missing = markers_as_values(raw.values or counts, declared=bool(raw.values))
    column = Column(name, "category", missing=raw.missing, not_missing=not_missing)
    for marker in markers_of(column):
        del counts[marker]
    if not counts:
        raise DataError(
            "the target {name!r} is empty. Name the column of labels with {target}.",
            target=Setting("target"),
            name=name,
        )
    if kind == "numeric" or (not (kind or raw.values) and _is_continuous(counts)):
        if continuous:
            return replace(
                inference.columns([raw._replace(kind="numeric", asked=True)])[0], label_type="float"
            )
        raise DataError(
            "the target {name!r} is continuous: it has {n:,} different numbers, such as {names}. Name a "
            "column of classes with {target}, cut this one into ranges, or say {kind} if each number is a "
            "class.",
            target=Setting("target"),
            kind=Setting("kinds", {name: "category"}),
            name=name,
            n=len(counts),
            names=listed(list(counts)[:3]),
        )
    if len(counts) > MAX_CLASSES:
        raise DataError(
            "the target {name!r} has more than the limit of {most:,} classes. Name a column of classes with"
            " {target}.",
            target=Setting("target"),
            name=name,
            most=MAX_CLASSES,
        )
    if not kind and len(counts) > max(FEW_VALUES, 0.9 * counts.total()):
        raise DataError(
            "nearly every row has its own value of the target {name!r}. Name a column of classes with "
            "{target}.",
            target=Setting("target"),
            name=name,
        )
    kind_of_label = "str" if kind == "text" else label_type(counts)
    column = replace(column, label_type=kind_of_label, yes_no=kind_of_label == "int" and is_yes_no(counts))
    if kind_of_label != "str" or kind or raw.values:
        return column
    return with_spellings(column, counts, inference.notes, complete=inference.complete)
