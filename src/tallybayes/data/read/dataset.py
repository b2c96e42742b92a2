"""Reading files into memory, for use from Python."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.data.batch import Batch, Labels
from tallybayes.data.blocks import Matrix, Sparse, dense
from tallybayes.data.cells.dates import SECONDS_A_DAY
from tallybayes.data.metadata import metadata_of
from tallybayes.data.names import places_of
from tallybayes.data.read.files import Paths, official_test, open_data
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.schema import NUMBER_KINDS, Column, Kind, Schema
from tallybayes.data.source import Source
from tallybayes.display import Displayed

_MOST_WRITTEN_CELLS = 10_000_000
"""Sparse data that is larger with its zeros written out stays sparse."""


@dataclass(frozen=True, eq=False)
class Dataset(Displayed):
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
    source = open_data(path, read, keep_cells="ignored")
    test = official_test(path, read, schema=source.schema)
    X, y = _in_memory(source)
    return Dataset(X, y, source.schema, source.notes, *(_in_memory(test) if test else ()))


def _in_memory(source: Source) -> tuple[Any, np.ndarray]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        batches = list(pool.map(source.read, range(len(source.parts))))
    batch = Batch.stack(batches)
    assert batch.labels is not None
    first, *others = source.schema.columns
    is_matrix = first.run is not None or all(each.cells is None for each in batches)
    if is_matrix and all(column.kind == first.kind for column in others):
        matrix = getattr(batch, first.kind)
        if first.run is not None or math.prod(matrix.shape) > _MOST_WRITTEN_CELLS:
            return _matrix(matrix, first.kind), _label_array(batch.labels)
    return _table(batch, [each.cells for each in batches]), _label_array(batch.labels)


def _matrix(matrix: Matrix, kind: Kind) -> Any:
    """Numbers in a container that `fit` takes for their kind: dense for measurements, sparse for counts."""
    if not isinstance(matrix, Sparse) or (
        kind == "numeric" and math.prod(matrix.shape) <= _MOST_WRITTEN_CELLS
    ):
        return dense(matrix)
    from tallybayes.data.read.sparse_kinds import SPARSE_TYPES

    return SPARSE_TYPES[kind](matrix.to_scipy())


def _label_array(labels: Labels) -> np.ndarray:
    if labels.codes.min(initial=0) < 0 or isinstance(labels.classes[0], str):
        return np.array([*labels.classes, None], object)[labels.codes]
    return np.array(labels.classes)[labels.codes]


def _table(batch: Batch, read: list[pa.Table]) -> pa.Table:
    """The batch's values, column by column. A column that is left out has its cells as read."""
    numbers = {
        kind: iter(dense(matrix).T) for kind in NUMBER_KINDS if (matrix := getattr(batch, kind)) is not None
    }
    coded = zip(batch.category.codes.T, batch.category.levels, strict=True) if batch.category else iter(())
    texts = iter(batch.text)

    def cells(column: Column) -> pa.Array:
        if column.kind == "ignore":
            places = [places_of([column.name], table.column_names)[0] for table in read]
            return arrow.joined([table[at] for table, at in zip(read, places, strict=True)])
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

    columns = batch.schema.single_columns
    arrays = list(map(cells, columns))
    fields = [
        pa.field(each.name, array.type, metadata=metadata_of(each))
        for each, array in zip(columns, arrays, strict=True)
    ]
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))
