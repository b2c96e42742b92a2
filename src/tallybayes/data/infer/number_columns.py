"""Columns of numbers that need no rules, told many at a time so that a wide table is typed quickly."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tallybayes.data import arrow
from tallybayes.data.cells.numbers import plain_numbers

_AT_ONCE = 1 << 17
"""Cells."""


class NumberStyle(NamedTuple):
    """What a column's numbers say about how other numbers in it are to be read, as in `Column`."""

    decimal: str
    percent_points: bool
    yes_no: bool


def plain_columns(samples: Mapping[int, arrow.Cells]) -> dict[int, NumberStyle]:
    """Those of some columns that are certainly numbers. Any other needs a closer look."""
    groups = defaultdict(list)
    for place, cells in samples.items():
        if len(cells) and (arrow.is_number(cells) or (arrow.is_text(cells) and _starts_as_number(cells))):
            groups[cells.type, len(cells)].append(place)
    found: dict[int, NumberStyle] = {}
    for (_, n_rows), places in groups.items():
        step = _AT_ONCE // n_rows + 1
        for start in range(0, len(places), step):
            some = places[start : start + step]
            cells = pa.concat_arrays([arrow.whole(samples[place]) for place in some])
            if (numbers := plain_numbers(cells)) is not None:
                numbers = numbers.reshape(len(some), n_rows)
                unclear = np.isnan(numbers).all(axis=1) | _may_be_codes(cells, numbers)
                each = zip(some, number_styles(numbers, cells), unclear, strict=True)
                found.update({place: style for place, style, is_unclear in each if not is_unclear})
    return found


def _starts_as_number(cells: arrow.Cells) -> bool:
    first = (cells[0].as_py() or "0").strip(" +-")
    return first.replace(".", "", 1)[:12].isdecimal() or first in ("", "NA", "?") or "e-" in first


def _may_be_codes(cells: pa.Array, numbers: np.ndarray) -> np.ndarray:
    """For each column, whether its numbers are whole and one has a leading zero or very many digits."""
    whole = ~(np.floor(numbers) < numbers).any(axis=1)
    if not arrow.is_text(cells) or not whole.any():
        return np.zeros(len(numbers), bool)
    padded = arrow.to_numpy(pc.starts_with(pc.ascii_ltrim_whitespace(cells), "0")).reshape(numbers.shape)
    return whole & ((padded & (numbers > 0)) | (numbers >= 1e15)).any(axis=1)


def number_styles(columns: np.ndarray, cells: arrow.Cells) -> list[NumberStyle]:
    """The style of each row of `columns`, which were read from the `cells` in that order."""
    size, shows_point = np.abs(columns), np.zeros(len(columns), bool)
    if arrow.is_text(cells):
        cells = pc.ascii_rtrim_whitespace(cells)
        point, length = (
            arrow.to_numpy(each, -1).reshape(size.shape)
            for each in (pc.find_substring(cells, "."), pc.binary_length(cells))
        )
        may_group = (length - point == 4) & (size >= 1) & (size < 1000)  # As in 1.050.
        shows_point = ((point >= 0) & ~may_group & ~np.isnan(size)).any(axis=1)
    is_one = columns == 1
    yes_no = (is_one | ~(size > 0)).all(axis=1) & is_one.any(axis=1)
    marks = ["." * shown for shown in shows_point.tolist()]
    return list(map(NumberStyle, marks, are_percent_points(columns).tolist(), yes_no.tolist()))


def are_percent_points(numbers: np.ndarray) -> np.ndarray:
    """Whether most numbers along the last axis are above 1, so that `50%` among them means 50."""
    return (np.abs(numbers) > 1).sum(axis=-1) > (np.abs(numbers) > 0).sum(axis=-1) / 2
