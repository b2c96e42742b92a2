"""Categories and labels as codes, and texts as strings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tallybayes.data import arrow
from tallybayes.data.batch import Labels, check_codes
from tallybayes.data.blocks import Levels, Strings
from tallybayes.data.cell_errors import CellError, quoted
from tallybayes.data.cells.missing import MARKERS
from tallybayes.data.cells.numbers import read_numbers
from tallybayes.data.limits import MAX_CELL_BYTES, MAX_CLASSES
from tallybayes.data.matching import Matcher, renumber
from tallybayes.data.schema import Column, Label, LabelType
from tallybayes.data.spellings import canonical, truth
from tallybayes.messages import Message, Setting

_WHOLE = re.compile(r"([-+]?(?:0|[1-9][0-9]{0,18}))(?:\.0+|,00?)?")
_SCIENTIFIC = re.compile(r"-?[0-9]\.[0-9]+[eE]\+[0-9]+")
_LARGEST_INTEGER = 2**63 - 1
_LONGEST_MARKER = max(map(len, MARKERS))


def markers_of(column: Column) -> frozenset[str]:
    """The values that mean missing in a column of categories or texts."""
    if not (column.not_missing or column.missing):
        return MARKERS
    return MARKERS.difference(column.not_missing).union(map(canonical, column.missing))


def value_counts(cells: arrow.Cells) -> Counter[str]:
    """How often each canonical value occurs, missing markers included."""
    counted = arrow.counted(cells)
    counts = Counter(dict(zip(map(canonical, counted), counted.values(), strict=True)))
    if len(counts) < len(counted):
        counts.clear()
        for value, count in counted.items():
            counts[canonical(value)] += count
    return counts


def read_categories(cells: arrow.Cells, column: Column) -> tuple[np.ndarray, Levels]:
    """A column as codes, -1 for missing, and what they stand for."""
    if column.coded:
        return _read_coded(arrow.plain(cells), column)
    is_coded = pa.types.is_dictionary(cells.type) and cells.type.value_type.id in arrow.TEXTS
    # A dictionary may outweigh a few rows.
    if not is_coded or len(arrow.whole(cells).dictionary) > len(cells):
        cells = arrow.plain(cells)
    check_sizes(cells, column)
    found, places = arrow.distinct(cells)
    # A float32 is spelled as NumPy spells it, without the digits that widening would add.
    spelled = arrow.to_numpy(found) if found.type == pa.float32() else found.to_pylist()
    values = ["" if value is None else canonical(value) for value in spelled]
    markers = markers_of(column)
    if column.spellings:
        respelled = Matcher(column.spellings, yes_no=column.yes_no).respell(values)
        values = [old if old in markers else new for old, new in zip(values, respelled, strict=True)]
    if markers.isdisjoint(values) and len(set(values)) == len(values):
        return places, tuple(values)
    return renumber(places, [None if value in markers else value for value in values])


def _read_coded(cells: arrow.Cells, column: Column) -> tuple[np.ndarray, range]:
    numbers = read_numbers(cells, column)
    check_codes(numbers[:, None], [column.name])
    codes = np.nan_to_num(numbers, nan=-1).astype(np.int32)
    return codes, range(int(codes.max(initial=-1)) + 1)


def label_type(values: Collection[str]) -> LabelType:
    """The type that holds all these labels and keeps them distinct."""
    if all(value.lower() in ("true", "false") for value in values):
        return "bool"
    return "int" if all(whole_label(value) is not None for value in values) else "str"


def whole_label(value: str) -> int | None:
    """The whole number that a label spells, if it does. `01` is a code, and not 1."""
    if _SCIENTIFIC.fullmatch(value):
        value = str(float(value))
    match = _WHOLE.fullmatch(unicodedata.normalize("NFKC", value).replace("−", "-"))
    return int(match[1]) if match and abs(int(match[1])) <= _LARGEST_INTEGER else None


def read_labels(cells: arrow.Cells, target: Column) -> Labels:
    """A target column as labels of the target's type. A numeric target's classes are its distinct numbers."""
    if target.kind == "numeric":
        numbers = read_numbers(arrow.plain(cells), target)
        values, places = arrow.distinct(arrow.from_numpy(numbers, np.isnan(numbers)))
        return Labels(places, tuple(values.to_pylist()))
    codes, levels = read_categories(cells, target)
    if len(levels) > MAX_CLASSES:
        raise CellError(
            "{cell} brings the classes past the limit of {most:,}. Check {target}",
            cell=quoted(levels[MAX_CLASSES]),
            most=MAX_CLASSES,
            target=Setting("target"),
        ).at(np.argmax(codes == MAX_CLASSES), target.name)
    if target.label_type is None or target.label_type == "str":
        return Labels(codes, tuple(levels))
    labels = [_typed_label(str(level), target) for level in levels]
    odd = np.flatnonzero(np.isin(codes, [at for at, label in enumerate(labels) if label is None]))
    if len(odd):
        raise CellError(
            "{cell} is unlike the other labels, which are {others}. "
            "Correct it, or train with {kind} to read all labels as text",
            cell=quoted(levels[codes[odd[0]]]),
            others=Message("true or false") if target.label_type == "bool" else Message("whole numbers"),
            kind=Setting("kinds", {target.name: "text"}),
        ).at(odd[0], target.name)
    return Labels(*renumber(codes, labels))


def _typed_label(value: str, target: Column) -> Label | None:
    if target.label_type == "bool":
        return truth(value)
    whole = whole_label(value)
    if whole is None and target.yes_no and (said := truth(value)) is not None:
        whole = int(said)
    return float(whole) if target.label_type == "float" and whole is not None else whole


def read_texts(cells: arrow.Cells, column: Column) -> Strings:
    """A column as strings, with an empty one for missing."""
    if not arrow.is_text(cells):
        cells = arrow.from_values(
            [None if value is None else arrow.spell(value) for value in cells.to_pylist()]
        )
    check_sizes(cells, column)
    strings = arrow.to_strings(cells)
    sizes = np.diff(strings.offsets)
    short = np.flatnonzero((sizes > 0) & (column.missing != () or sizes <= _LONGEST_MARKER))
    if len(short):
        markers = arrow.texts(sorted(markers_of(column)))
        missing = np.zeros(len(sizes), bool)
        missing[short] = arrow.to_numpy(pc.is_in(cells.take(arrow.from_numpy(short)), value_set=markers))
        if missing.any():
            return arrow.to_strings(arrow.without(cells, arrow.from_numpy(missing)))
    return strings


def check_sizes(cells: arrow.Cells, column: Column) -> None:
    """Refuse a cell that is past the limit."""
    if arrow.is_text(cells) and cells.get_total_buffer_size() > MAX_CELL_BYTES:
        long = arrow.to_numpy(pc.binary_length(cells)) > MAX_CELL_BYTES
        if long.any():
            error = CellError(
                "the cell is past the limit of {most} MB. Shorten it", most=MAX_CELL_BYTES >> 20
            )
            raise error.at(np.argmax(long), column.name)
