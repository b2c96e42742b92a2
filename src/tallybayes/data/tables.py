"""The tables of one or more files as a source: typed from a sample, then read a piece at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial

import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.data.batch import Batch
from tallybayes.data.cells.fault import CellError
from tallybayes.data.cells.numbers import decimal_shown
from tallybayes.data.cells.spellings import canonical
from tallybayes.data.conversion import Placed, Plan
from tallybayes.data.formats.stored import PROBES, Piece, StoredTable, Wanted, spread
from tallybayes.data.inference import EMPTY, NUMBER_KINDS, Typist, check_features, check_kinds, sample_of
from tallybayes.data.label_column import choose_target, target_column
from tallybayes.data.names import by_place, find_column, is_nameless, listed, match_columns, places_of
from tallybayes.data.options import ReadOptions
from tallybayes.data.schema import Column, Schema
from tallybayes.data.source import Source
from tallybayes.errors import DataError

_SAMPLE_BYTES = 32 << 20
_CODED = pa.dictionary(pa.int32(), pa.string())


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put the name of an input before the message of an error in it."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{name}: {error}") from None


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
            with naming(file.name):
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
    keep: bool,
) -> Source:
    """The rows of the files, in order. Without a schema, one is inferred."""
    sample = Sample.of(files)
    notes = [f"{file.name}: {note}" if len(files) > 1 else note for file in files for note in file.notes]
    if sample.complete and not sample.n_rows:
        raise DataError(f"{name}: it has a header but no rows. If its one row is data, say --no-header.")
    if is_inferred := schema is None:
        with naming(name):
            schema = _infer(files, sample, options, notes)
    parts = []
    for file in files:
        with naming(file.name):
            plan = _plan(file, schema, labelled)
        if not is_inferred or len(files) > 1:
            plan = _as_written(plan, file, sample.tables.get(file), options)
        names = _cell_names(file, plan) if keep else None
        wanted = None if keep else _wanted(plan)
        parts += [partial(_read, piece, wanted, plan, file.name, names) for piece in file.pieces]
    counts = [file.n_rows for file in files if file.n_rows is not None]
    n_rows = sample.n_rows if sample.complete else sum(counts) if len(counts) == len(files) else None
    return Source(schema, parts, name, n_rows, tuple(notes))


def _read(piece: Piece, wanted: Wanted, plan: Plan, file: str, cell_names: Sequence[str] | None) -> Batch:
    with naming(file):
        table = piece.read(wanted)
        try:
            return plan.batch(table, cells=cell_names and table.rename_columns(cell_names))
        except CellError as error:
            raise DataError(f"{piece.locate(error.row)}, column {error.column!r}: {error}.") from None


def _infer(files: Sequence[StoredTable], sample: Sample, options: ReadOptions, notes: list[str]) -> Schema:
    first = files[0]
    names = first.names
    orders = {file: _order_in(file, first) for file in files}

    @cache
    def cells(place: int) -> arrow.Cells:
        return _joined([table.column(orders[file][place]) for file, table in sample.tables.items()])

    given = by_place(options.kinds, names, "--kind")
    check_kinds(list(given.values()))
    kinds = {**first.kinds, **given}
    missing = _markers(options, names)
    if options.target is not None:
        at = find_column(options.target, names, "--target")
    elif len(names) == 1:
        raise DataError("it has only one column, and labels need one of their own. Check --separator.")
    else:
        at = choose_target(names, cells, kinds, notes) if first.target is None else first.target
    typist = Typist(named=first.named, complete=sample.complete)
    target = target_column(
        names[at], cells(at), typist, given.get(at), missing.get(at, ()), continuous=options.continuous
    )
    places = [place for place in range(len(names)) if place != at]
    columns = [
        typist.column(names[place], cells(place), kinds.get(place), missing.get(place, ()))
        for place in places
    ]
    columns = typist.with_something_to_learn(columns, lambda column: cells(places[column]))
    check_features(columns)
    notes += typist.notes
    kept = [
        (place, column)
        for place, column in zip(places, _settled(columns, first.decimal, options), strict=True)
        if not (
            column.reason == EMPTY
            and is_nameless(column.name)
            and (first.named or place > at == places[-1] - 1)
        )
    ]
    return Schema(
        tuple(column for _, column in kept), target, first.named, sum(place < at for place, _ in kept)
    )


def _order_in(file: StoredTable, first: StoredTable) -> Sequence[int]:
    """Where a file has each column of the first file."""
    if file.named and first.named:
        places = places_of(first.names, file.names)
        if None in places:
            absent = [name for name, place in zip(first.names, places, strict=True) if place is None]
            raise DataError(
                f"{file.name} lacks {listed(absent)}, which {first.name} has. Give files with like columns."
            )
        return [place for place in places if place is not None]
    if len(file.names) != len(first.names):
        raise DataError(
            f"{file.name} has {len(file.names)} columns, but {first.name} has {len(first.names)}."
        )
    return range(len(first.names))


def _joined(columns: list[arrow.Cells]) -> arrow.Cells:
    columns = [arrow.plain(cells) for cells in columns]
    if len({cells.type for cells in columns}) > 1:
        columns = [cells.cast(arrow.TEXT) for cells in columns]
    return arrow.whole(columns[0]) if len(columns) == 1 else pa.concat_arrays(list(map(arrow.whole, columns)))


def _markers(options: ReadOptions, names: Sequence[str]) -> dict[int, tuple[str, ...]]:
    return {
        place: tuple(map(canonical, [markers] if isinstance(markers, str | int | float) else markers))
        for place, markers in by_place(options.missing, names, "--missing").items()
    }


def _settled(columns: Sequence[Column], suggested: str, options: ReadOptions) -> list[Column]:
    """Where a column does not show its decimal mark or its order of day and month, the others may."""
    marks = {column.decimal for column in columns} - {""} or {suggested}
    orders = {column.date_order for column in columns} - {""}
    mark, order = (shown.pop() if len(shown) == 1 else "" for shown in (marks, orders))

    def settled(column: Column) -> Column:
        if column.kind == "date":
            return replace(column, date_order=options.dates or column.date_order or order)
        decimal = options.decimal_mark or column.decimal or mark
        return (
            replace(column, decimal=decimal)
            if column.kind in NUMBER_KINDS and decimal != column.decimal
            else column
        )

    return list(map(settled, columns))


def _plan(file: StoredTable, schema: Schema, labelled: bool) -> Plan:
    """Where a file has the schema's columns, and its target."""
    names, target = list(file.names), schema.target
    while len(names) > schema.n_columns + 1 and is_nameless(names[-1]):  # Trailing separators.
        names.pop()
    at = places_of([target.name], names)[0] if target and file.named and schema.named else None
    by_position = not (file.named and schema.named)
    if by_position and len(names) == schema.n_columns + 1:
        at = file.target if file.target is not None else schema.target_at
        at = schema.n_columns if at is None else at
    if labelled and (at is None or target is None):
        wanted = f"the target {target.name!r}" if target else "a target, which the model does not name"
        raise DataError(f"the labels are needed here, but it lacks {wanted}. Add that column.")
    places = [place for place in range(len(names)) if place != at]
    matched = match_columns(schema, [names[place] for place in places], named=file.named)
    columns = [(places[place], column) for place, column in matched]
    return Plan(schema, columns, (at, target) if labelled and at is not None and target else None)


def _as_written(plan: Plan, file: StoredTable, sample: pa.Table | None, options: ReadOptions) -> Plan:
    """The plan for a file that may write its cells in another way than the one the schema came from."""
    numbers = [place for place, column in plan.columns if column.kind in NUMBER_KINDS]
    shown = (
        {}
        if sample is None
        else {place: decimal_shown(sample_of(sample.column(place))) for place in numbers[:200]}
    )
    marks = set(shown.values()) - {""}
    mark = marks.pop() if len(marks) == 1 else ""
    missing = _markers(options, file.names)

    def as_written(place: int, column: Column) -> Placed:
        changes: dict[str, object] = {}
        if column.kind in NUMBER_KINDS:
            decimal = options.decimal_mark or shown.get(place) or mark or column.decimal or file.decimal
            changes.update({"decimal": decimal} if decimal != column.decimal else {})
        if column.kind == "date" and options.dates:
            changes["date_order"] = options.dates
        if place in missing:
            changes["missing"] = column.missing + missing[place]
        return place, replace(column, **changes) if changes else column  # type: ignore[arg-type]

    columns = [as_written(*placed) for placed in plan.columns]
    return replace(plan, columns=columns, target=plan.target and as_written(*plan.target))


def _wanted(plan: Plan) -> Wanted:
    def best_type(column: Column) -> pa.DataType:
        if column.kind in NUMBER_KINDS and column.decimal != "," and not column.unit:
            return pa.float64()
        return _CODED if column.kind == "category" else arrow.TEXT

    return {place: best_type(column) for place, column in [*plan.columns, *filter(None, [plan.target])]}


def _cell_names(file: StoredTable, plan: Plan) -> list[str]:
    """The file's names for its columns, or the schema's where it has none."""
    names = list(file.names)
    if not file.named and plan.schema.named:
        for place, column in [*plan.columns, *filter(None, [plan.target])]:
            names[place] = column.name
    return names
