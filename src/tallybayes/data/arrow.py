"""Moving values into and out of Arrow.

`pa.array`, `pa.scalar` and `.to_numpy()` import pandas wherever it is installed, which takes longer than
reading a small file. These functions go through buffers instead.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tallybayes.data.blocks import Strings
from tallybayes.data.cell_errors import CellError
from tallybayes.data.spellings import spell as spell

Cells = Any
"""An Arrow array, chunked or not."""

TEXT = pa.large_string()

TEXTS = (TEXT.id, pa.string().id)
_USUAL = (*TEXTS, pa.float64().id, pa.int64().id)


def whole(cells: Cells) -> pa.Array:
    """The cells as one array."""
    if not isinstance(cells, pa.ChunkedArray):
        return cells
    if cells.num_chunks == 0:
        return pa.nulls(0, cells.type)
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def table_of(columns: Sequence[Cells]) -> pa.Table:
    """Columns side by side, named by their places."""
    return pa.Table.from_arrays(columns, names=list(map(str, range(len(columns)))))


def take(rows: Any, places: Sequence[int] | np.ndarray) -> Any:
    """Some rows of a table or a column."""
    return rows.take(from_numpy(np.asarray(places, np.int64)))


def is_text(cells: Cells) -> bool:
    """Whether the cells are strings."""
    return cells.type.id in TEXTS


def is_number(cells: Cells) -> bool:
    """Whether the cells are integers or floats."""
    return bool(pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type))


def holds_numbers(cells: Cells) -> bool:
    """Whether the cells are numbers or booleans, as they are or as a dictionary's values."""
    kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind))


def is_moment(cells: Cells) -> bool:
    """Whether the cells are dates, with or without a time."""
    return bool(pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type))


def from_numpy(values: np.ndarray, missing: np.ndarray | None = None) -> pa.Array:
    """A vector of numbers or booleans, null where `missing` is true."""
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    valid = None if missing is None else pa.py_buffer(np.packbits(~missing, bitorder="little"))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, pa.py_buffer(data)])


def to_numpy(cells: Cells, fill: float = 0) -> np.ndarray:
    """Numbers or booleans, perhaps read-only, with `fill` for null."""
    array = whole(cells)
    if array.type == pa.bool_():
        return to_numpy(array.cast(pa.uint8()), fill).view(bool)
    letter = (
        "f" if pa.types.is_floating(array.type) else "u" if pa.types.is_unsigned_integer(array.type) else "i"
    )
    dtype = np.dtype(f"{letter}{array.type.bit_width // 8}")
    values = np.frombuffer(array.buffers()[1] or b"", dtype, len(array), array.offset * dtype.itemsize)
    return np.where(to_numpy(array.is_null()), dtype.type(fill), values) if array.null_count else values


def from_strings(strings: Strings) -> pa.Array:
    """A block of strings, without a copy."""
    buffers = [None, pa.py_buffer(strings.offsets), pa.py_buffer(strings.data)]
    return pa.Array.from_buffers(TEXT, len(strings), buffers)


def to_strings(cells: Cells) -> Strings:
    """Strings as a block, without a copy where none is null."""
    array = whole(cells.cast(TEXT))
    if array.null_count:
        array = array.fill_null(text(""))
    _, offsets, data = array.buffers()
    return Strings(
        np.frombuffer(offsets or bytes(8), np.int64, len(array) + 1, array.offset * 8),
        np.frombuffer(data or b"", np.uint8),
    )


def texts(values: Sequence[str]) -> pa.Array:
    """Python strings as an array."""
    return from_strings(Strings.of(values))


def text(value: str) -> pa.Scalar:
    """A Python string as a scalar."""
    return texts([value])[0]


def without(cells: Cells, unwanted: Cells) -> Cells:
    """The cells, null where `unwanted` is true."""
    return pc.if_else(unwanted, pa.nulls(1, cells.type)[0], cells)


def from_values(values: Sequence[Any]) -> pa.Array:
    """Python values as one array: booleans or numbers if all are, and otherwise text. None is null."""
    types: set[type] = set(map(type, values)) - {type(None)}
    missing = np.array([value is None for value in values], bool)
    for kinds, dtype in (({bool}, np.bool_), ({int}, np.int64), ({int, float}, np.float64)):
        if types and types.issubset(kinds):
            filled: list[Any] = [value or 0 for value in values]
            largest = 2**53 if dtype is np.float64 else 2**63
            whole_numbers: list[Any] = (
                [value for value in filled if type(value) is int] if int in types else []
            )
            if max(map(abs, whole_numbers), default=0) < largest:
                return from_numpy(np.array(filled, dtype), missing)
    spelled = [value if type(value) is str else spell(value) for value in values]
    return without(texts(spelled), from_numpy(missing))


def plain(cells: Cells) -> Cells:
    """The cells in one of the few types that inference and the cell readers know: numbers, booleans, dates or text."""
    kind = cells.type
    if kind.id in _USUAL:
        return cells
    if pa.types.is_decimal(kind) and kind.scale == 0 and kind.precision > 15:  # Too many digits for a float.
        return cells.cast(TEXT)
    if pa.types.is_float16(kind) or pa.types.is_decimal(kind):
        return cells.cast(pa.float64())
    if is_number(cells) or is_moment(cells) or kind == pa.bool_():
        return cells
    if pa.types.is_dictionary(kind):
        array = whole(cells)
        return plain(array.dictionary).take(array.indices)
    if pa.types.is_duration(kind):
        per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return from_numpy(to_numpy(cells.cast(pa.int64())) / per_second, to_numpy(cells.is_null()))
    if pa.types.is_string_view(kind) or pa.types.is_null(kind):
        return cells.cast(TEXT)
    return from_values(cells.to_pylist()).cast(TEXT)


def joined(columns: Sequence[Cells]) -> pa.Array:
    """Columns end to end in a `plain` type, which is text if theirs differ."""
    columns = [plain(cells) for cells in columns]
    if len({cells.type for cells in columns}) > 1:
        columns = [cells.cast(TEXT) for cells in columns]
    return whole(columns[0]) if len(columns) == 1 else pa.concat_arrays(list(map(whole, columns)))


def distinct(cells: Cells) -> tuple[pa.Array, np.ndarray]:
    """The distinct values in order of appearance, and each cell's place among them: -1 for null."""
    coded = whole(cells)
    if not isinstance(coded, pa.DictionaryArray):
        coded = coded.dictionary_encode()
    indices = coded.indices
    if indices.null_count:  # Unsigned indices have no room for -1.
        indices = indices.cast(pa.int32())
    return coded.dictionary, to_numpy(indices, -1).astype(np.int32, copy=False)


def read_distinct(cells: Cells, read: Callable[[Any], float], column: str) -> np.ndarray:
    """Each cell as a number, with NaN for null. `read` is called once a value, and may raise `CellError`."""
    values, places = distinct(cells)
    numbers: list[float] = []
    for value in values.to_pylist():
        try:
            numbers.append(read(value))
        except CellError as error:
            raise error.at(np.argmax(places == len(numbers)), column) from None
    return np.array([*numbers, np.nan])[places]


def counted(cells: Cells) -> dict[Any, int]:
    """How often each value other than null occurs."""
    values, places = distinct(cells)
    counts = np.bincount(places + 1, minlength=len(values) + 1)[1:].tolist()
    return {value: count for value, count in zip(values.to_pylist(), counts, strict=True) if count}
