"""The labels and weights that a program passes beside its rows."""

from contextlib import suppress
from typing import Any

import numpy as np

from tallybayes.data.batch import Labels
from tallybayes.data.schema import Column, Label, LabelType
from tallybayes.data.spellings import is_yes_no
from tallybayes.errors import DataError

MANY_LABELS = 5000
"""From this many strings, Arrow numbers them faster than Python."""


def label_array(y: Any) -> Any:
    """`y` as something to slice by position: a one-dimensional NumPy array, or Arrow's for strings."""
    if hasattr(y, "__arrow_c_stream__") or hasattr(y, "__arrow_c_array__"):
        column = _arrow_column(y)
        if column is not None:
            return column
    y = y.to_list() if hasattr(y, "to_arrow") and hasattr(y, "to_list") else y  # A polars series.
    is_list = isinstance(y, list | tuple)
    is_plain = not is_list and isinstance(getattr(y, "dtype", np.dtype(float)), np.dtype)
    # NumPy would spell a mix of 1 and "a", or float a gap.
    array = np.asarray(y, None if is_plain else object)
    if is_list and set(map(type, y)) in ({int}, {np.int64}):
        with suppress(OverflowError):
            array = array.astype(np.int64)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise DataError(
            "y should be a 1d array with one label a row, but its shape is {shape}.", shape=array.shape
        )
    return array


def _arrow_column(y: Any) -> Any:
    """Strings and categories stay in Arrow, where they are numbered without a Python object for each."""
    dtype = getattr(y, "dtype", None)
    if (
        isinstance(dtype, np.dtype)
        or hasattr(y, "columns")
        or str(dtype).startswith(("Sparse", "Int128", "UInt128", "Object"))
    ):
        return None
    import pyarrow as pa

    column = pa.chunked_array(y if hasattr(y, "__arrow_c_stream__") else [pa.array(y)])
    return (
        None if isinstance(getattr(column.type, "value_type", column.type), pa.BaseExtensionType) else column
    )


def encode_labels(y: Any) -> Labels:
    """Number the labels of a `label_array`. None and NaN mark a row without a label."""
    if isinstance(y, np.ndarray) and len(y) > MANY_LABELS and isinstance(y[0], str):
        import pyarrow as pa

        with suppress(pa.ArrowException, UnicodeError):  # Labels of mixed types get their message below.
            y = pa.chunked_array([pa.array(y, pa.string(), from_pandas=True)])
    if not isinstance(y, np.ndarray):
        column = y.combine_chunks().dictionary_encode()
        codes = np.from_dlpack(column.indices.cast("int32").fill_null(-1))
        return _labels(codes, column.dictionary.to_pylist())
    if y.dtype.kind in "iu" and len(y):
        lowest, highest = int(y.min()), int(y.max())
        if highest - lowest < 100:
            return Labels((y - y.dtype.type(lowest)).astype(np.int32), tuple(range(lowest, highest + 1)))
    if y.dtype.kind in "OUT":
        values = y.tolist()
        try:
            places = {value: place for place, value in enumerate(dict.fromkeys(values))}
        except TypeError as error:
            raise DataError(
                "Unknown label type: each row needs a single label ({error}).", error=error
            ) from None
        return _labels(np.fromiter(map(places.__getitem__, values), np.int32, len(values)), list(places))
    distinct = np.unique(y)
    return _labels(np.searchsorted(distinct, y).astype(np.int32), list(distinct))


def _labels(codes: np.ndarray, values: list[Any]) -> Labels:
    labels = [_label(value) for value in values]
    classes = tuple(dict.fromkeys(label for label in labels if label is not None))
    if len({isinstance(label, str) for label in classes}) > 1:
        raise DataError("Unknown label type: the labels mix strings and numbers. Make them all of one type.")
    if len(classes) == len(labels):
        return Labels(codes, classes)
    return Labels(Labels(codes, tuple(labels)).codes_in(classes), classes)  # type: ignore[arg-type]


def _label(value: Any) -> Label | None:
    if isinstance(value, np.datetime64):  # Times become values that NumPy can cast back.
        return None if np.isnat(value) else str(np.datetime_as_string(value, "auto"))
    if isinstance(value, np.timedelta64):
        return None if np.isnat(value) else int(value.astype(np.int64))
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or type(value).__name__ in ("NAType", "NaTType") or value != value:
        return None
    if type(value).__name__ == "Interval":  # From pandas.cut.
        return str(value)
    if isinstance(value, float) and not value.is_integer():
        raise DataError(
            "Unknown label type: continuous. The label {value} is a measurement or infinity, not a class. "
            "Cut the target into ranges first.",
            value=value,
        )
    if not isinstance(value, bool | int | float | str):
        raise DataError(
            "Unknown label type: {value!r}. Labels are strings, whole numbers or booleans.", value=value
        )
    return value


def target_column(y: Any, classes: tuple[Label, ...]) -> Column:
    """What a file must hold to continue these labels."""
    types: dict[type, LabelType] = {bool: "bool", int: "int", float: "float"}
    name = getattr(y, "name", None)
    # A Dask array's is no column's.
    name = name if isinstance(name, str) and not hasattr(y, "chunks") else ""
    return Column(name, "category", label_type=types.get(type(classes[0]), "str"), yes_no=is_yes_no(classes))


def weight_array(weights: Any, n_rows: int) -> np.ndarray:
    """One weight for each row, checked."""
    try:
        array = np.asarray(weights, np.float64)
    except (TypeError, ValueError):
        raise DataError("sample_weight must be numbers, one for each row.") from None
    if array.ndim == 0:
        array = np.full(n_rows, array)
    if array.shape != (n_rows,):
        raise DataError(
            "sample_weight has the shape {shape}, but there are {n_rows} rows.",
            shape=array.shape,
            n_rows=n_rows,
        )
    if n_rows and not (array.min() >= 0 and np.isfinite(array.max())):
        raise DataError("Negative values, NaN and infinity cannot be weights. Check sample_weight.")
    return np.ascontiguousarray(array)
