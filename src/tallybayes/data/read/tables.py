"""The tables of one or more files as a source: typed from a sample, then read a piece at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal

import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.data.batch import Batch
from tallybayes.data.cell_errors import CellError, listed
from tallybayes.data.cells.missing import is_blank
from tallybayes.data.infer.inference import KindInference, RawColumn, check_features
from tallybayes.data.infer.sampling import PROBES, spread
from tallybayes.data.infer.target import choose_target, infer_target
from tallybayes.data.metadata import metadata_of
from tallybayes.data.names import by_place, find_column, is_nameless, places_of
from tallybayes.data.read.alignment import (
    agreed,
    builder_for,
    markers_by_place,
    with_file_notation,
    without_guessed_points,
)
from tallybayes.data.read.batches import BatchBuilder
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import Piece, StoredTable, Wanted, in_file
from tallybayes.data.schema import NUMBER_KINDS, Column, Schema, check_kinds
from tallybayes.data.source import Part, Source
from tallybayes.errors import DataError
from tallybayes.messages import Message, Setting

Keep = bool | Literal["ignored"]
"""Which cells a batch keeps as they were read: all, none, or at least those of the columns left out."""

_SAMPLE_BYTES = 32 << 20
_CODED = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows from all over the files, by file."""

    tables: dict[StoredTable, pa.Table]
    complete: bool

    @classmethod
    def of(cls, files: Sequence[StoredTable]) -> "Sample":
        probes = [(file, probe) for file in files for probe in file.probes or file.pieces]
        chosen = spread(len(probes), PROBES if len(files) > 1 else len(probes))
        complete = len(chosen) == len(probes) and all(file.probes is None for file in files)
        found: dict[StoredTable, list[pa.Table]] = {}
        for file, probe in (probes[place] for place in chosen):
            with in_file(file.name):
                table = probe.read()
            share = _SAMPLE_BYTES / len(chosen) / (table.get_total_buffer_size() or 1)
            if len(files) > 1 and share < 1:
                rows = spread(table.num_rows, max(3, int(share * table.num_rows)))
                table, complete = arrow.take(table, rows), False
            found.setdefault(file, []).append(table)
        return cls({file: pa.concat_tables(tables) for file, tables in found.items()}, complete)

    @property
    def n_rows(self) -> int:
        return sum(table.num_rows for table in self.tables.values())


def table_source(
    files: Sequence[StoredTable],
    name: str,
    options: ReadOptions,
    schema: Schema | None,
    labelled: bool,
    keep: Keep,
) -> Source:
    """The rows of the files, in order. Without a schema, one is inferred."""
    sample = Sample.of(files)
    notes = [
        Message("{name}: {problem}", name=file.name, problem=note) if len(files) > 1 else note
        for file in files
        for note in file.notes
    ]
    if sample.complete and not sample.n_rows:
        raise DataError(
            "{name}: it has a header but no rows. If its one row is data, say {no_header}.",
            no_header=Setting("header", False),
            name=name,
        )
    if is_inferred := schema is None:
        with in_file(name):
            schema = _infer(files, sample, options, notes)
        if not sample.complete:
            notes.append(
                Message(
                    "Told the kinds and spellings from {n_rows:,} rows, taken from all over the data.",
                    n_rows=sample.n_rows,
                )
            )
    parts: list[Part] = []
    for file in files:
        with in_file(file.name):
            builder = builder_for(file, sample.tables.get(file), schema, options, labelled)
        builder = replace(builder, zero_or_one=is_inferred)
        if not is_inferred or len(files) > 1:
            builder = with_file_notation(builder, file, sample.tables.get(file), options)
        builder = without_guessed_points(builder, file, sample.tables.get(file))
        wanted = None if keep is True else _wanted(builder, file, bool(keep))
        fields = _cell_fields(file, builder) if keep else None
        parts += [partial(_read, piece, wanted, builder, file.name, fields) for piece in file.pieces]
    counts = [file.n_rows for file in files if file.n_rows is not None]
    n_rows = sample.n_rows if sample.complete else sum(counts) if len(counts) == len(files) else None
    return Source(schema, parts, name, n_rows, tuple(notes))


def _read(
    piece: Piece, wanted: Wanted, builder: BatchBuilder, file: str, fields: Sequence[pa.Field] | None
) -> Batch:
    with in_file(file):
        table = piece.read(wanted)
        try:
            return builder.batch(table, cells=fields and _kept(table, fields))
        except CellError as error:
            raise error.located(piece.locate(error.row)) from None


def _infer(files: Sequence[StoredTable], sample: Sample, options: ReadOptions, notes: list[str]) -> Schema:
    first = files[0]
    names = first.names
    orders = {file: _order_in(file, first) for file in files}

    @cache
    def cells(place: int) -> arrow.Cells:
        return arrow.joined([table.column(orders[file][place]) for file, table in sample.tables.items()])

    def is_padding(place: int) -> bool:
        """Whether a column has neither name nor cells, and no column is known by its place after it."""
        later = range(place, place + 1 if first.named else len(names))
        return is_nameless(names[place]) and all(is_blank(cells(other)) for other in reversed(later))

    given = by_place(options.kinds, names, "kinds")
    check_kinds(given.values())
    kinds = {**first.kinds, **given}
    missing = markers_by_place(options, names)
    if options.target is not None:
        at = find_column(options.target, names, "target")
    elif len(names) == 1:
        raise DataError(
            "it has only one column, and labels need one of their own. Check {separator}.",
            separator=Setting("separator"),
        )
    else:
        at = choose_target(names, cells, kinds, first.named, notes) if first.target is None else first.target
    inference = KindInference(named=first.named, complete=sample.complete)

    def raw(at: int) -> RawColumn:
        return RawColumn(
            names[at], cells(at), kinds.get(at), missing.get(at, ()), at in given, first.values.get(at, ())
        )

    target = infer_target(raw(at), inference, continuous=options.continuous)
    places = [place for place in range(len(names)) if place != at and not is_padding(place)]
    columns = inference.columns(list(map(raw, places)))
    check_features(columns)
    notes += inference.notes
    return Schema(
        _settled(columns, first.decimal, options), target, first.named, sum(place < at for place in places)
    )


def _order_in(file: StoredTable, first: StoredTable) -> Sequence[int]:
    """Where a file has each column of the first file."""
    if file.named and first.named:
        places = places_of(first.names, file.names)
        if None in places:
            absent = [name for name, place in zip(first.names, places, strict=True) if place is None]
            raise DataError(
                "{name} lacks {names}, which {other} has. Give files with like columns.",
                name=file.name,
                names=listed(absent),
                other=first.name,
            )
        return [place for place in places if place is not None]
    if len(file.names) != len(first.names):
        raise DataError(
            "{name} has {n} columns, but {other} has {n_other}.",
            name=file.name,
            n=len(file.names),
            other=first.name,
            n_other=len(first.names),
        )
    return range(len(first.names))


def _settled(columns: Sequence[Column], suggested: str, options: ReadOptions) -> tuple[Column, ...]:
    """Where a column does not show its decimal mark or its order of day and month, the others may."""
    marks = [column.decimal for column in columns]
    mark, order = agreed(marks) if any(marks) else suggested, agreed(column.date_order for column in columns)

    def settled(column: Column) -> Column:
        if column.kind == "date":
            return replace(column, date_order=options.dates or column.date_order or order)
        decimal = options.decimal_mark or column.decimal or mark
        return (
            replace(column, decimal=decimal)
            if column.kind in NUMBER_KINDS and decimal != column.decimal
            else column
        )

    return tuple(map(settled, columns))


def _wanted(builder: BatchBuilder, file: StoredTable, with_others: bool) -> Wanted:
    """The builder's columns, each in the type that spares the most work, and perhaps the others as text."""

    def best_type(column: Column) -> pa.DataType:
        if column.kind in NUMBER_KINDS and (column.decimal or ".") == file.parsed_decimal and not column.unit:
            return pa.float64()
        return _CODED if column.kind == "category" else arrow.TEXT

    others = dict.fromkeys(range(len(file.names)), arrow.TEXT) if with_others else {}
    return others | {place: best_type(column) for place, column in builder.placed}


def _cell_fields(file: StoredTable, builder: BatchBuilder) -> list[pa.Field]:
    """The file's names for its columns, or the schema's where it has none.

    Columns of numbers say how they are written, for output formats that tell numbers from text.
    """
    names, target = list(file.names), builder.schema.target
    if not file.named and builder.schema.named:
        for place, column in builder.placed:
            names[place] = column.name
    numbers = {
        at: replace(column, missing=(), yes_no=False)
        for at, column in builder.columns
        if column.kind in NUMBER_KINDS
    }
    if target and target.label_type == "int" and target.name in names:
        numbers[names.index(target.name)] = replace(target, missing=(), spellings=(), yes_no=False)
    return [
        pa.field(name, arrow.TEXT, metadata=metadata_of(numbers[place]) if place in numbers else None)
        for place, name in enumerate(names)
    ]


def _kept(table: pa.Table, fields: Sequence[pa.Field]) -> pa.Table:
    typed = [field.with_type(kind) for field, kind in zip(fields, table.schema.types, strict=True)]
    return pa.Table.from_arrays(table.columns, schema=pa.schema(typed))
