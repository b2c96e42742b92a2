"""The columns that decide a row's fold, as one number a row: the group that it belongs to, or its time.

They are read whether or not the model uses them, and travel in `Batch.keys`.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow.compute as pc

from tallybayes.compiled import exact_kernel, interpretable
from tallybayes.data import arrow
from tallybayes.data.batch import Batch
from tallybayes.data.cell_errors import CellError
from tallybayes.data.cells.dates import SECONDS_A_DAY, order_shown, read_dates
from tallybayes.data.cells.missing import MARKERS
from tallybayes.data.cells.numbers import plain_numbers
from tallybayes.data.names import find_column, places_of
from tallybayes.data.schema import Column, Schema
from tallybayes.data.source import Source
from tallybayes.errors import DataError, OptionError
from tallybayes.messages import Setting

KeyReader = Callable[[Batch], np.ndarray]

_WHOLE_NUMBER = r"^(0|[1-9][0-9]{0,14})$"


def with_keys(source: Source, readers: Mapping[str, KeyReader]) -> Source:
    """The source with these keys in each batch, and without the cells that it kept as read."""
    return source.mapped(partial(_keyed, readers))


def _keyed(readers: Mapping[str, KeyReader], batch: Batch) -> Batch:
    if not readers and batch.cells is None:
        return batch
    return replace(batch, keys={name: read(batch) for name, read in readers.items()}, cells=None)


def key_column(schema: Schema, wanted: object, option: str, first: int = 1) -> Column:
    """The column that an option names, or numbers from `first`. It may be one that the model leaves out."""
    columns, target = list(schema.single_columns), schema.target
    if target is not None and target.name:
        columns.insert(len(columns) if schema.target_at is None else schema.target_at, target)
    column = columns[find_column(wanted, [each.name for each in columns], option, first=first)]
    if column is target:
        raise OptionError(
            "{option} names the target, {name!r}. Name another column.",
            option=Setting(option),
            name=column.name,
        )
    return column


def column_cells(column: Column, batch: Batch) -> arrow.Cells:
    """One column of a batch. A column that the model leaves out must be among the cells kept as read."""
    if column.kind == "ignore":
        names = [] if batch.cells is None else batch.cells.column_names
        (place,) = places_of([column.name], names)
        if place is None:
            raise DataError("Some of the data lacks the column {name!r}.", name=column.name)
        return arrow.plain(batch.cells.column(place))
    block = "numeric" if column.kind == "date" else column.kind
    place = batch.schema.features(block).index(column.features(block)[0])
    if block == "text":
        return arrow.from_strings(batch.text[place])
    if block == "category":
        assert batch.category is not None
        codes, levels = batch.category.codes[:, place], batch.category.levels[place]
        return arrow.texts(list(map(str, levels))).take(arrow.from_numpy(codes, codes < 0))
    matrix = getattr(batch, block)
    values = matrix[:, place] if isinstance(matrix, np.ndarray) else _sparse_column(batch, block, place)
    values = values.astype(np.float64)
    if column.kind != "date":
        return arrow.from_numpy(values, np.isnan(values))
    milliseconds = np.rint(np.nan_to_num(values) * SECONDS_A_DAY * 1e3).astype(np.int64)
    return arrow.from_numpy(milliseconds, np.isnan(values)).cast("timestamp[ms]")


def _sparse_column(batch: Batch, block: str, place: int) -> np.ndarray:
    return getattr(batch, block).to_scipy()[:, [place]].toarray().ravel()


def group_keys(cells: arrow.Cells) -> np.ndarray:
    """A float64 for each cell that is equal where the cells are, and NaN for a missing one.

    A whole number is its own key, however it is stored. Text is hashed, without its case or outer spaces.

    >>> keys = group_keys(arrow.texts(["17", "Ann", " ann", ""]))
    >>> float(keys[0]), bool(keys[1] == keys[2]), float(keys[3])
    (17.0, True, nan)
    """
    cells = arrow.plain(cells)
    if arrow.is_number(cells):
        numbers = arrow.to_numpy(cells.cast("float64", safe=False), np.nan)
        if not (np.abs(numbers) >= 1e15).any():
            return numbers + 0.0
    values, places = arrow.distinct(cells)
    values = pc.utf8_trim_whitespace(values.cast(arrow.TEXT))
    keys = _hash_strings(*arrow.to_strings(pc.utf8_lower(values)).frozen())
    is_whole = pc.match_substring_regex(values, _WHOLE_NUMBER)
    keys[arrow.to_numpy(is_whole)] = arrow.to_numpy(values.filter(is_whole).cast("float64"))
    keys[arrow.to_numpy(pc.is_in(values, value_set=arrow.texts(sorted(MARKERS))))] = np.nan
    return np.append(keys, np.nan)[places]


@interpretable
@exact_kernel
def _hash_strings(offsets: np.ndarray, data: np.ndarray) -> np.ndarray:
    """FNV-1a, folded into a negative whole number that a float64 holds exactly."""
    keys = np.empty(len(offsets) - 1)
    for i in range(len(keys)):
        state = np.uint64(0xCBF29CE484222325)
        for at in range(offsets[i], offsets[i + 1]):
            state = (state ^ np.uint64(data[at])) * np.uint64(0x100000001B3)
        keys[i] = -1.0 - ((state ^ state >> np.uint64(32)) & np.uint64((1 << 52) - 1))
    return keys


def scrambled(keys: np.ndarray, seed: int = 0) -> np.ndarray:
    """Group keys as evenly spread uint64, one for one (the finaliser of SplitMix64)."""
    mixed = np.ascontiguousarray(keys).view(np.uint64) ^ np.random.SeedSequence(seed).generate_state(1, "u8")
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    return mixed ^ mixed >> np.uint64(31)


def group_reader(column: Column) -> KeyReader:
    """What reads a column's group keys from a batch."""
    return lambda batch: group_keys(column_cells(column, batch))


def time_reader(column: Column, first: Batch, dates: str | None = None) -> KeyReader:
    """What reads a column's times from a batch. The `first` batch shows how they are written."""
    parse = time_parser(column_cells(column, first), column, dates)
    return lambda batch: parse(column_cells(column, batch))


def time_parser(
    example: arrow.Cells, column: Column, dates: str | None = None
) -> Callable[[arrow.Cells], np.ndarray]:
    """What turns cells like these into float64 if they are numbers, and otherwise into datetime64."""
    example = arrow.plain(example)
    are_numbers = not arrow.is_moment(example) and plain_numbers(example) is not None
    as_date = Column(column.name, "date", missing=column.missing, date_order=dates or order_shown(example))

    def parse(cells: arrow.Cells) -> np.ndarray:
        cells = arrow.plain(cells)
        if are_numbers:
            if (numbers := plain_numbers(cells)) is None:
                raise DataError("The time column {name!r} mixes numbers with text.", name=column.name)
            return numbers.astype(np.float64)
        try:
            return np.rint(read_dates(cells, as_date) * 1e3).astype("datetime64[ms]")
        except CellError as error:
            raise DataError(
                "{option} needs dates or numbers. In {cause}",
                option=Setting("time"),
                cause=error.located(None),
            ) from None

    return parse
