"""Numbers that name rows or things, and measure nothing."""

from collections.abc import Collection

import numpy as np
import pyarrow.compute as pc

from tallybayes.data import arrow
from tallybayes.data.names import ROW_COUNTERS, is_identifier_name, is_nameless, may_name_identifier
from tallybayes.data.spellings import canonical

MANY_ROWS = 20
"""In fewer rows, values may all differ by chance."""

_SLIP_SHARE = 0.05


def may_number_rows(name: str, sample: arrow.Cells, *, named: bool) -> bool:
    """Whether `numbers_rows` is worth asking, told at a glance."""
    if len(sample) < 3:
        return False
    if named:
        return may_name_identifier(name)
    return canonical(sample[0].as_py()).isdecimal() and len(sample[:12].unique()) == len(sample[:12])


def numbers_rows(name: str, sample: arrow.Cells, numbers: np.ndarray, *, named: bool) -> bool:
    """Whether a column has whole numbers that all differ, and an identifier's name or none."""
    if len(numbers) < 3 or not may_number_rows(name, sample, named=named):
        return False
    if (numbers != np.floor(numbers)).any() or len(arrow.distinct(sample)[0]) < len(sample):
        return False
    if named and (is_identifier_name(name) or is_nameless(name)):
        return True
    if name in ROW_COUNTERS:
        return len(numbers) >= 10 and numbers[0] == 1 and bool((np.diff(numbers) == 1).all())
    # Where the name leaves doubt, only counting the rows marks a column out.
    rising = len(numbers) >= MANY_ROWS and (numbers[1:] > numbers[:-1]).all()
    return bool(rising or (len(numbers) >= 10 and np.ptp(numbers) == len(numbers) - 1))


def count_rows(values: Collection[str]) -> bool:
    """Whether ten or more values are one word followed by 1, 2, 3, ..., such as D1 to D14."""
    word = next(iter(values)).rstrip("0123456789")
    return len(values) >= 10 and all(f"{word}{number + 1}" in values for number in range(len(values)))


def are_codes(cells: arrow.Cells) -> bool:
    """Whether whole numbers are codes, as leading zeros or very many digits show. One slip does not."""
    cells = pc.ascii_trim_whitespace(cells)
    if not pc.any(pc.starts_with(cells, "0")).as_py() and pc.max(pc.binary_length(cells)).as_py() < 16:
        return False
    lengths = arrow.to_numpy(pc.binary_length(cells.filter(pc.ascii_is_decimal(cells))))
    n_padded, n_long = (
        pc.sum(pc.match_substring_regex(cells, pattern)).as_py()
        for pattern in (r"^0\d+$", r"^\d{13,}(\d\d[1-9]|\d[1-9]\d|[1-9]\d\d)$")
    )
    if n_padded and (n_padded > _SLIP_SHARE * len(cells) or not np.ptp(lengths)):
        return True
    # Amounts that are as long as codes are round, or stand among shorter ones.
    return bool(n_long > len(lengths) / 2 and np.mean(lengths < 15) <= _SLIP_SHARE)
