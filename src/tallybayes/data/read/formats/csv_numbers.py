"""Rows that are mostly numbers, parsed in one pass. Arrow first copies each cell and then converts it,
which takes several times as long. Anything irregular is left to Arrow."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tallybayes.compiled import exact_kernel, step
from tallybayes.data import arrow
from tallybayes.data.blocks import Strings, gather_runs
from tallybayes.data.cells.numbers import plain_numbers

_QUOTE, _FEED, _RETURN, _MINUS, _ZERO, _PLUS, _SMALL_E, _LARGE_E = b'"\n\r-0+eE'
_POWERS = 10.0 ** np.arange(23)
"""The powers of ten that a float holds exactly."""
_ONE, _TEN = np.uint64(1), np.uint64(10)


def parse_numbers(
    data: bytes, width: int, wanted: Mapping[int, pa.DataType], separator: str, decimal: str, quoted: bool
) -> pa.Table | None:
    """The wanted columns in their order, or None if the rows are irregular. A missing number is NaN."""
    marks = np.frombuffer(data if data.endswith(b"\n") else data + b"\n", np.uint8)
    most_rows, is_number = np.count_nonzero(marks == _FEED), np.zeros(width, bool)
    is_number[[place for place, kind in wanted.items() if kind == pa.float64()]] = True
    if most_rows * width > 2 * len(marks):
        return None
    slots = np.where(is_number, np.cumsum(is_number), np.cumsum(~is_number)) - 1
    numbers = np.empty((is_number.sum(), most_rows))
    bounds = np.empty((width - len(numbers), 2, most_rows), np.int32)
    odd = np.empty((numbers.size, 3), np.int32)
    signs = ord(separator), ord(decimal), _QUOTE if quoted else -1
    n_rows, n_odd = _parse(marks, *signs, is_number, slots, numbers, bounds, odd)
    if n_rows < 0:
        return None

    def text(starts: np.ndarray, stops: np.ndarray) -> pa.Array:
        cells = arrow.from_strings(Strings(*gather_runs(marks, starts, stops)))
        cells.validate(full=True)
        return cells

    try:
        if n_odd:
            cells = text(odd[:n_odd, 1], odd[:n_odd, 2])
            if decimal == ",":  # A point is not a decimal mark here, so it must not pass for one.
                cells = pc.replace_substring(pc.replace_substring(cells, ".", ";"), ",", ".")
            if (values := plain_numbers(cells)) is None:
                return None
            numbers.ravel()[odd[:n_odd, 0]] = values
        return arrow.table_of(
            [
                arrow.from_numpy(numbers[slots[at], :n_rows])
                if is_number[at]
                else text(*bounds[slots[at], :, :n_rows])
                for at in wanted
            ]
        )
    except pa.ArrowInvalid:
        return None


@exact_kernel
def _parse(
    data: np.ndarray,
    separator: int,
    decimal: int,
    quote: int,
    is_number: np.ndarray,
    slots: np.ndarray,
    numbers: np.ndarray,
    bounds: np.ndarray,
    odd: np.ndarray,
) -> tuple[int, int]:
    """Fill in the numbers, the bounds of the other cells, and the place and bounds of each `odd` number.

    Gives how many rows and odd numbers there are, or -1 rows. The data ends in a line feed, which stops
    every loop, and each row uses one up, so there is room for them all.
    """
    place, row, n_odd, last = np.uint64(0), 0, 0, len(slots) - 1
    while place < len(data):
        if data[place] == _FEED or data[place] == _RETURN:
            place += _ONE
            continue
        for column in range(last + 1):
            start, value, slot = place, np.nan, slots[column]
            if is_number[column]:
                value, place = _number(data, place, decimal)
            stop = place
            if data[start] == quote:
                start = stop = start + _ONE
                while data[stop] != quote:
                    if data[stop] == _FEED:
                        return -1, 0
                    stop += _ONE
                place = stop + _ONE
            else:
                while data[place] != separator and data[place] != _FEED and data[place] != _RETURN:
                    place, value = place + _ONE, np.nan
                stop = place
            if column == last and data[place] == _RETURN:
                place += _ONE
            if data[place] != (_FEED if column == last else separator):
                return -1, 0
            place += _ONE
            if not is_number[column]:
                bounds[slot, 0, row], bounds[slot, 1, row] = start, stop
                continue
            numbers[slot, row] = value
            if np.isnan(value) and stop > start:
                odd[n_odd, 0], odd[n_odd, 1], odd[n_odd, 2] = slot * numbers.shape[1] + row, start, stop
                n_odd += 1
        row += 1
    return row, n_odd


@step
def _digits(data: np.ndarray, place: np.uint64, whole: np.uint64) -> tuple[np.uint64, np.uint64]:
    """`whole` with the digits at a place written after it, and the place after them."""
    digit = np.uint64(data[place]) - np.uint64(_ZERO)
    while digit < _TEN:
        whole, place = whole * _TEN + digit, place + _ONE
        digit = np.uint64(data[place]) - np.uint64(_ZERO)
    return whole, place


@step
def _number(data: np.ndarray, place: np.uint64, decimal: int) -> tuple[float, np.uint64]:
    """The number at a place, or NaN if there is none or it is too long, and the place after it."""
    negative = data[place] == _MINUS
    first = place + np.uint64(negative)
    whole, end = _digits(data, first, np.uint64(0))
    n_digits, places = np.int64(end - first), np.int64(0)
    if data[end] == decimal:
        point = end + _ONE
        n_digits -= n_digits == 1 and whole == 0  # The zero before the point.
        whole, end = _digits(data, point, whole)
        places = np.int64(end - point)
        n_digits += places
    if data[end] == _SMALL_E or data[end] == _LARGE_E:
        sign = data[end + _ONE]
        first = end + _ONE + np.uint64(sign in (_MINUS, _PLUS))
        exponent, end = _digits(data, first, np.uint64(0))
        places += np.int64(exponent) if sign == _MINUS else -np.int64(exponent)
        n_digits *= first < end < first + _TEN
    if not (0 < n_digits <= 19 and 0 <= places < len(_POWERS)):
        return np.nan, end
    return _quotient(whole, _POWERS[places]) * (1 - 2 * negative), end


@step
def _quotient(whole: np.uint64, power: float) -> float:
    """whole / power, rounded once. A whole that no float holds needs the remainder of a first quotient."""
    if whole <= np.uint64(1 << 53):
        return np.int64(whole) / power
    low = whole & np.uint64(2047)
    high = np.float64(whole - low)
    quotient = high / power
    # Dekker's method gives the product's rounding error exactly.
    (a, b), (c, d), product = _halves(quotient), _halves(power), quotient * power
    error = ((a * c - product) + a * d + b * c) + b * d
    return quotient + ((high - product) - error + np.float64(low)) / power


@step
def _halves(value: float) -> tuple[float, float]:
    scaled = value * (2**27 + 1)
    upper = scaled - (scaled - value)
    return upper, value - upper
