"""Files that hold a matrix of numbers, as a source."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.data.batch import Batch, Labels
from tallybayes.data.blocks import Matrix, Sparse, dense
from tallybayes.data.cell_errors import CellError
from tallybayes.data.cells.categories import read_labels
from tallybayes.data.infer.inference import KindInference, RawColumn
from tallybayes.data.infer.target import infer_target
from tallybayes.data.limits import MAX_COLUMNS
from tallybayes.data.names import name_key
from tallybayes.data.read.alignment import match_columns
from tallybayes.data.read.arrays import array_source
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import StoredMatrix, StoredTable, in_file, is_too_empty, memory_pieces
from tallybayes.data.read.tables import Keep, table_source
from tallybayes.data.schema import NUMBER_KINDS, Column, Schema
from tallybayes.data.source import Part, Source
from tallybayes.errors import DataError
from tallybayes.messages import Message, Setting

_INDEX = "index"
_AFFORDABLE_COLUMNS = 1 << 20
_MOST_WRITTEN_CELLS = 50_000_000
"""A sparse file that is larger with its zeros written out is not made into a table."""


def matrix_source(
    files: Sequence[StoredMatrix | StoredTable],
    name: str,
    options: ReadOptions,
    schema: Schema | None,
    labelled: bool,
    keep: Keep,
) -> Source:
    """The rows of the files, in order. They are treated as tables only where single columns need that."""
    matrices = [file for file in files if isinstance(file, StoredMatrix)]
    for file in matrices:
        with in_file(file.name):
            _check_shape(file)
    indices = _indices(matrices, schema)
    files = [_closed(file, indices) if isinstance(file, StoredMatrix) else file for file in files]
    matrices = [file for file in files if isinstance(file, StoredMatrix)]
    target = options.target is None or name_key(str(options.target)) == name_key(matrices[0].target)
    plain = (
        all(column.kind in NUMBER_KINDS and not column.missing for column in schema.columns)
        if schema
        else target
    )
    if len(matrices) < len(files) or options.kinds or options.missing or not plain:
        tables = [_as_table(file) if isinstance(file, StoredMatrix) else file for file in files]
        return table_source(tables, name, options, schema, labelled, keep)
    inference = KindInference()
    if schema is None:
        with in_file(name):
            _check_extent(matrices)
            schema = _infer(matrices, inference, options)
    parts: list[Part] = []
    for file in matrices:
        with in_file(file.name):
            parts += _parts(file, schema, labelled, keep is True)
    notes = inference.notes
    if keep is True and not all(map(_fits_a_table, matrices)):
        notes.append(
            Message(
                "{name} is too wide for a table, so the output has its row numbers in place of its columns.",
                name=name,
            )
        )
    return Source(schema, parts, name, sum(file.numbers.shape[0] for file in matrices), tuple(notes))


def _check_shape(file: StoredMatrix) -> None:
    n_rows, width = file.numbers.shape
    if not n_rows or not width:
        raise DataError("it is empty. Give a file with one row for each case.")
    if file.labels is not None and len(file.labels) != n_rows:
        remedy = (
            Message("Transpose the matrix")
            if len(file.labels) == width
            else Message("Give one label for each row")
        )
        raise DataError(
            "it has {n_rows:,} rows but {n:,} labels. {remedy}.",
            n_rows=n_rows,
            n=len(file.labels),
            remedy=remedy,
        )


def _check_extent(files: Sequence[StoredMatrix]) -> None:
    """Refuse to learn from a few values among very many columns, for each of which a model keeps counts."""
    width, n_values = files[0].numbers.shape[1], sum(file.numbers.size for file in files)
    if is_too_empty(width, n_values, _AFFORDABLE_COLUMNS):
        raise DataError(
            "it has {width:,} columns but only {n:,} values. Number the columns that are used from 1.",
            width=width,
            n=n_values,
        )


def _indices(files: Sequence[StoredMatrix], schema: Schema | None) -> range:
    """The indices that are columns, in files that leave that open. They count from 1 unless one is 0."""
    if schema and (first := schema.columns[0]).name == _INDEX and first.run:
        return first.run
    open_ended = [file.numbers for file in files if file.open_ended]
    start = int(all(numbers.indices.all() for numbers in open_ended))
    return range(
        start, start + schema.n_columns if schema else max([0, *(each.shape[1] for each in open_ended)])
    )


def _closed(file: StoredMatrix, indices: range) -> StoredMatrix:
    """A file with just these columns, if it leaves them open. Any others are unknown to the model."""
    if not file.open_ended:
        return file
    file.numbers.resize((file.numbers.shape[0], indices.stop))
    return replace(file, numbers=file.numbers[:, indices.start :], run=Column(_INDEX, file.kind, run=indices))


def _run(file: StoredMatrix) -> Column:
    return file.run or Column("x", file.kind, run=range(file.numbers.shape[1]))


def _names(file: StoredMatrix) -> Sequence[str]:
    return file.names or _run(file).names


def _fits_a_table(file: StoredMatrix) -> bool:
    n_rows, width = file.numbers.shape
    return width < MAX_COLUMNS and (
        isinstance(file.numbers, np.ndarray) or n_rows * width <= _MOST_WRITTEN_CELLS
    )


def _cells(numbers: Matrix, labels: arrow.Cells | None) -> pa.Table:
    columns = [arrow.from_numpy(column) for column in np.ascontiguousarray(dense(numbers).T)]
    return arrow.table_of(columns if labels is None else [*columns, labels])


def _as_table(file: StoredMatrix) -> StoredTable:
    if not _fits_a_table(file):
        raise DataError(
            "{name}: it is too wide for options on single columns. Choose the columns in Python.",
            name=file.name,
        )
    names = [*_names(file), *[file.target] * (file.labels is not None)]
    width = file.numbers.shape[1]
    return StoredTable(
        file.name,
        names,
        memory_pieces(_cells(_matrix(file.numbers), file.labels)),
        named=file.names is not None,
        kinds={**dict.fromkeys(range(width), file.kind), **file.kinds},
        target=None if file.labels is None else width,
    )


def _matrix(numbers: Any) -> Matrix:
    return numbers if isinstance(numbers, np.ndarray) else Sparse.of(numbers)


def _infer(files: Sequence[StoredMatrix], inference: KindInference, options: ReadOptions) -> Schema:
    first = files[0]
    if any(file.labels is None for file in files):
        raise DataError(
            "the rows have no labels. Add them, or name their column with {target}.", target=Setting("target")
        )
    labels = pa.chunked_array([file.labels.cast(arrow.TEXT) for file in files if file.labels is not None])
    target = infer_target(RawColumn(first.target, labels), inference, continuous=options.continuous)
    if first.names is None:
        return Schema((_run(first),), target, named=False)
    return Schema(
        tuple(Column(name, first.kinds.get(at, first.kind)) for at, name in enumerate(first.names)), target
    )


def _parts(file: StoredMatrix, schema: Schema, labelled: bool, keep: bool) -> list[Part]:
    places = None
    if file.names is not None or file.numbers.shape[1] != schema.n_columns:
        places = [place for place, _ in match_columns(schema, _names(file), named=file.names is not None)]
    labels = None
    if labelled:
        if file.labels is None or schema.target is None:
            raise DataError("the labels are needed here, but it has none. Add them.")
        try:
            labels = read_labels(file.labels, schema.target)
        except CellError as error:
            raise error.located(0) from None
    source = array_source(file.numbers, schema, places).changed(partial(_completed, file, labels, keep))
    return list(source.parts)


def _completed(file: StoredMatrix, labels: Labels | None, keep: bool, batch: Batch) -> Batch:
    rows = batch.source_rows
    if file.numbers.dtype.kind == "f" or batch.count is not None:
        with in_file(file.name):
            for block in NUMBER_KINDS:
                batch.check(block)
    return replace(
        batch, labels=labels and labels[rows], cells=_kept(file, rows) if keep else None, first_row=None
    )


def _kept(file: StoredMatrix, rows: slice) -> pa.Table:
    """The rows as a table. Of a file too wide for one, only the rows' numbers and labels."""
    labels = None if file.labels is None else file.labels[rows]
    if _fits_a_table(file):
        names, table = _names(file), _cells(_matrix(file.numbers)[rows], labels)
    else:
        names, table = ["row"], _cells(np.arange(rows.start, rows.stop)[:, None] + 1, labels)
    return table.rename_columns([*names, file.target][: table.num_columns])
