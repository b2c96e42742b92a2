"""Aligning a table with a schema: where it holds the columns, and how it writes their cells."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pyarrow as pa

from tallybayes.data.cell_errors import listed, quoted
from tallybayes.data.cells.dates import order_shown
from tallybayes.data.cells.missing import is_blank
from tallybayes.data.cells.numbers import UNSETTLED, decimal_shown, points_may_group
from tallybayes.data.infer.sampling import sample_of
from tallybayes.data.names import by_place, find_column, nearest, places_of
from tallybayes.data.read.batches import BatchBuilder, Placed
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import StoredTable
from tallybayes.data.schema import NUMBER_KINDS, Column, Schema
from tallybayes.data.spellings import spell
from tallybayes.errors import DataError
from tallybayes.messages import Message, Setting, plural

_SEARCHED_COLUMNS = 50
"""How many columns of a wide file are searched for its decimal mark."""


def match_columns(schema: Schema, names: Sequence[str], *, named: bool) -> list[Placed]:
    """Each column that the schema uses, with its place in a table: by name if both have names."""
    columns = list(schema.single_columns)
    used = [column for column in columns if column.kind != "ignore"]
    if named:
        places = places_of((column.name for column in used), names)
        absent = [column.name for column, place in zip(used, places, strict=True) if place is None]
        if not absent:
            return [(place, column) for place, column in zip(places, used, strict=True) if place is not None]
        if schema.named:
            raise _lacking(absent, [names[at] for at in sorted(set(range(len(names))).difference(places))])
    layouts = {len(used): used, len(columns): columns}
    if (at := schema.target_at) is not None:
        layouts[len(columns) + 1] = [*columns[:at], Column("", "ignore"), *columns[at:]]
    if len(names) not in layouts:
        raise DataError(
            "X has {found} features, but the model is expecting {n} features as input{fewer}. "
            "Without names, columns are matched by position: {names}.",
            found=len(names),
            n=len(columns),
            names=listed([column.name for column in columns]),
            fewer=Message(
                ", or only the {n} that it uses ({names})",
                n=len(used),
                names=listed([column.name for column in used]),
            )
            if len(used) < len(columns)
            else "",
        )
    return [(place, column) for place, column in enumerate(layouts[len(names)]) if column.kind != "ignore"]


def _lacking(absent: list[str], spare: list[str]) -> DataError:
    remedy = plural("Add it; its cells may be empty.", "Add them; their cells may be empty.", len(absent))
    if close := nearest(absent[0], spare):
        remedy = Message("If {name} is meant, rename it.", name=quoted(close))
    columns = plural("column {names}", "columns {names}", len(absent), names=listed(absent))
    return DataError(
        "the model needs the {columns}, which the data lacks. {remedy}", columns=columns, remedy=remedy
    )


def builder_for(
    file: StoredTable, sample: pa.Table | None, schema: Schema, options: ReadOptions, labelled: bool
) -> BatchBuilder:
    """Find the schema's columns in a file, and its target if that is needed."""
    names, target = list(file.names), schema.target or Column("", "category")
    at = places_of([target.name], names)[0] if file.named else None
    if options.target is not None and labelled:
        at = find_column(options.target, names, "target")
    if not (file.named and schema.named):
        while len(names) > schema.n_columns + 1 and sample is not None and is_blank(sample[len(names) - 1]):
            names.pop()  # Trailing separators.
        if at is None and len(names) == schema.n_columns + 1:
            at = next(at for at in (file.target, schema.target_at, schema.n_columns) if at is not None)
    places = [place for place in range(len(names)) if place != at]
    matched = match_columns(schema, [names[place] for place in places], named=file.named)
    columns = [(places[place], column) for place, column in matched]
    if not labelled:
        return BatchBuilder(schema, columns)
    if at is None and (not target.name or file.target is not None):
        # Labels that were given apart from their table have no name: they are in a column the model lacks.
        known = set(places_of([column.name for column in schema.single_columns], names))
        spare = [place for place in places if place not in known]
        at = file.target if file.target in spare else spare[-1] if spare else None
    if at is None:
        wanted = (
            Message("the target {name!r}", name=target.name) if target.name else Message("a column for them")
        )
        raise DataError(
            "the labels are needed here, but it lacks {wanted}. Add it, or name it with {target}.",
            wanted=wanted,
            target=Setting("target"),
        )
    return BatchBuilder(schema, columns, (at, target if target.name else replace(target, name=names[at])))


def markers_by_place(options: ReadOptions, names: Sequence[str]) -> dict[int, tuple[str, ...]]:
    """The markers that `--missing` gives each column."""
    return {
        place: tuple(
            spell(each).strip() for each in ([markers] if isinstance(markers, str | int | float) else markers)
        )
        for place, markers in by_place(options.missing, names, "missing").items()
    }


def with_file_notation(
    builder: BatchBuilder, file: StoredTable, sample: pa.Table | None, options: ReadOptions
) -> BatchBuilder:
    """The builder for a file that may write numbers and dates otherwise than the one the schema came from.

    The user's word counts first, then what this file shows, and then the schema.
    """
    marks, orders = {}, {}
    if sample is not None:
        numbers = [place for place, column in builder.columns if column.kind in NUMBER_KINDS][
            :_SEARCHED_COLUMNS
        ]
        marks = {place: decimal_shown(sample[place]) for place in numbers}
        orders = {
            at: order_shown(sample_of(sample[at])) for at, column in builder.columns if column.kind == "date"
        }
    mark, order = agreed(marks.values()), agreed(orders.values())
    missing = markers_by_place(options, file.names)

    def written(place: int, column: Column) -> Placed:
        if column.kind in NUMBER_KINDS:
            learned = "" if column.decimal == file.unlikely_decimal else column.decimal or file.decimal
            decimal = options.decimal_mark or marks.get(place) or mark or learned
            column = column if decimal == column.decimal else replace(column, decimal=decimal)
        if column.kind == "date":
            column = replace(
                column, date_order=options.dates or orders.get(place) or order or column.date_order
            )
        return place, replace(column, missing=column.missing + missing[place]) if place in missing else column

    columns = [written(*placed) for placed in builder.columns]
    return replace(builder, columns=columns, target=builder.target and written(*builder.target))


def without_guessed_points(builder: BatchBuilder, file: StoredTable, sample: pa.Table | None) -> BatchBuilder:
    """The builder, set to refuse `1.050` where nothing shows the decimal mark and the point may well group."""

    def checked(place: int, column: Column) -> Placed:
        is_open = column.kind in NUMBER_KINDS and not (column.decimal or file.decimal) and sample is not None
        if is_open and points_may_group(sample[place], alone=file.unlikely_decimal == "."):  # type: ignore[index]
            return place, replace(column, decimal=UNSETTLED)
        return place, column

    return replace(builder, columns=[checked(*placed) for placed in builder.columns])


def agreed(shown: Iterable[str]) -> str:
    """What all the columns that show something show, or nothing."""
    distinct = set(shown) - {""}
    return distinct.pop() if len(distinct) == 1 else ""
