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


class Traits(NamedTuple):
    """What a column's numbers say about how other numbers in it are to be read, as in `Column`."""

    decimal: str
    percent_points: bool
    yes_no: bool


def plain_columns(samples: Mapping[int, arrow.Cells]) -> dict[int, Traits]:
    """Those of some columns that are certainly numbers. Any other needs a closer look."""
    groups = defaultdict(list)
    for place, cells in samples.items():
        if len(cells) and (arrow.is_number(cells) or (arrow.is_text(cells) and _starts_as_number(cells))):
            groups[cells.type, len(cells)].append(place)
    found: dict[int, Traits] = {}
    for (_, n_rows), places in groups.items():
        step = _AT_ONCE // n_rows + 1
        for start in range(0, len(places), step):
            some = places[start : start + step]
            cells = pa.concat_arrays([arrow.whole(samples[place]) for place in some])
            if (numbers := plain_numbers(cells)) is not None:
                numbers = numbers.reshape(len(some), n_rows)
                doubtful = np.isnan(numbers).all(axis=1) | _may_be_codes(cells, numbers)
                each = zip(some, traits(numbers, written=arrow.is_text(cells)), doubtful, strict=True)
                found.update({place: own for place, own, doubt in each if not doubt})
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


def traits(columns: np.ndarray, *, written: bool) -> list[Traits]:
    """The traits of each row of `columns`. Only numbers that were `written` as text can show a decimal mark.

    They show a point, unless every one could also be whole with a point before its thousands.
    """
    size = np.abs(columns)
    points = (size > 1).sum(axis=1) > (size > 0).sum(axis=1) / 2
    shown = np.zeros(len(columns), bool)
    if written:
        broken = np.floor(size) < size
        thousandths = np.where(broken, size, 1) * 1000
        rounded = np.rint(thousandths)
        could_be_whole = (rounded >= 1e3) & (rounded < 1e6) & (np.abs(thousandths - rounded) < 1e-6)
        uses_three_digits = (rounded / 10 != np.floor(rounded / 10)).any(axis=1)
        shown = broken.any(axis=1) & ~(could_be_whole.all(axis=1) & uses_three_digits)
    yes_no = ((columns == 0) | (columns == 1) | np.isnan(columns)).all(axis=1) & (columns == 1).any(axis=1)
    marks = ["." * mark for mark in shown.tolist()]
    return list(map(Traits, marks, points.tolist(), yes_no.tolist()))
