"""Reading files into memory, for use from Python."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.data.batch import Batch, Labels
from tallybayes.data.blocks import Sparse, dense
from tallybayes.data.cells.dates import SECONDS_A_DAY
from tallybayes.data.files import Paths, official_test, open_data
from tallybayes.data.frames import describe
from tallybayes.data.inference import NUMBER_KINDS
from tallybayes.data.names import single_columns
from tallybayes.data.options import ReadOptions
from tallybayes.data.schema import Column, Schema
from tallybayes.data.source import Source


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows and their labels, ready for `fit`."""

    X: Any = field(repr=False)
    """An Arrow table that remembers its columns' kinds, or an array or a sparse matrix of numbers."""
    y: np.ndarray = field(repr=False)
    """The labels, with None for a row that has none."""
    schema: Schema
    notes: tuple[str, ...] = ()
    """What the reader did, such as skipping a title row."""
    X_test: Any = field(default=None, repr=False)
    """The official test rows, where the data has them."""
    y_test: np.ndarray | None = field(default=None, repr=False)


def read_data(path: Paths, **options: Any) -> Dataset:
    """Read files as the command line does. The options are the fields of `ReadOptions`.

    >>> data = read_data("example:watermelon", target="好瓜")
    >>> data.X.shape, data.y[:2].tolist()
    ((17, 9), ['是', '是'])
    """
    read = ReadOptions(**options)
    source = open_data(path, read)
    test = official_test(path, read, schema=source.schema)
    X, y = _in_memory(source)
    return Dataset(X, y, source.schema, source.notes, *(_in_memory(test) if test else ()))


def _in_memory(source: Source) -> tuple[Any, np.ndarray]:
    with ThreadPoolExecutor() as pool:
        batch = Batch.stack(list(pool.map(source.read, range(len(source.parts)))))
    assert batch.labels is not None
    first, *others = source.schema.columns
    matrix = None if first.run is None or others else getattr(batch, first.kind)
    if isinstance(matrix, Sparse):
        return matrix.to_scipy(), _label_array(batch.labels)
    return matrix if isinstance(matrix, np.ndarray) else _table(batch), _label_array(batch.labels)


def _label_array(labels: Labels) -> np.ndarray:
    if labels.codes.min(initial=0) < 0 or isinstance(labels.classes[0], str):
        return np.array([*labels.classes, None], object)[labels.codes]
    return np.array(labels.classes)[labels.codes]


def _table(batch: Batch) -> pa.Table:
    """The batch's values, column by column. A column that is left out keeps its place, but not its cells."""
    numbers = {
        kind: iter(dense(matrix).T) for kind in NUMBER_KINDS if (matrix := getattr(batch, kind)) is not None
    }
    coded = zip(batch.category.codes.T, batch.category.levels, strict=True) if batch.category else iter(())
    texts = iter(batch.text)

    def cells(column: Column) -> pa.Array:
        if column.kind == "ignore":
            return pa.nulls(batch.n_rows)
        if column.kind == "text":
            return arrow.from_strings(next(texts))
        if column.kind == "category":
            codes, levels = next(coded)
            return pa.DictionaryArray.from_arrays(
                arrow.from_numpy(codes, codes < 0), arrow.texts(list(map(str, levels)))
            )
        values = next(numbers["numeric" if column.kind == "date" else column.kind])
        if column.kind != "date":
            return arrow.from_numpy(values, np.isnan(values))
        next(coded), next(coded)
        microseconds = np.rint(np.nan_to_num(values) * SECONDS_A_DAY * 1e3).astype(np.int64) * 1000
        return arrow.from_numpy(microseconds, np.isnan(values)).cast(pa.timestamp("us"))

    columns = single_columns(batch.schema)
    arrays = list(map(cells, columns))
    return pa.Table.from_arrays(arrays, schema=pa.schema(map(describe, columns, arrays)))
