"""The `groups` and `time` of rows in memory, given as a column's name or as values."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from tallybayes.data.batch import Batch
from tallybayes.data.keys import group_keys, time_parser, with_keys
from tallybayes.data.read.containers import column_of, frame_of, is_scalar
from tallybayes.data.read.memory import is_sparse
from tallybayes.data.schema import Column
from tallybayes.data.source import Source
from tallybayes.errors import DataError
from tallybayes.studies.splitting import Splitting
from tallybayes.training.executor import Threads


def prepared(
    source: Source, X: Any, splitting: Splitting, groups: Any, time: Any, threads: Threads
) -> tuple[Source, Splitting]:
    """As `Splitting.prepare`, for the source that was made of X."""
    given = {option: value for option, value in (("groups", groups), ("time", time)) if value is not None}
    names: dict[str, Any] = {option: _name(option, value) for option, value in given.items()}
    splitting = replace(splitting, **names)
    if all(map(is_scalar, given.values())):
        return splitting.prepare(_with_ignored_cells(source, X), threads, first=0)
    ((option, values),) = given.items()
    if getattr(values, "ndim", 1) != 1 or len(values) != source.n_rows:
        raise DataError(
            "{option} needs one value for each of the {n:,} rows.", option=option, n=source.n_rows
        )
    cells, name = column_of(values), names[option]
    keys = group_keys(cells) if option == "groups" else time_parser(cells, Column(name, "ignore"))(cells)
    return with_keys(source, {name: partial(_rows_of, keys)}), splitting


def _name(option: str, value: Any) -> str:
    return str(value if is_scalar(value) else getattr(value, "name", None) or option)


def _rows_of(values: np.ndarray | pa.Table, batch: Batch) -> Any:
    return values[batch.first_row or 0 :][: batch.n_rows]


def _with_ignored_cells(source: Source, X: Any) -> Source:
    if is_sparse(X) or all(column.kind != "ignore" for column in source.schema.columns):
        return source
    frame = frame_of(X)
    if frame.shape[0] != source.n_rows:  # An iterator, which has been used up.
        return source
    columns = enumerate(source.schema.single_columns)
    ignored = {column.name: frame.column(place) for place, column in columns if column.kind == "ignore"}
    cells = pa.Table.from_arrays(list(ignored.values()), names=list(ignored))
    return source.mapped(lambda batch: replace(batch, cells=_rows_of(cells, batch)))
