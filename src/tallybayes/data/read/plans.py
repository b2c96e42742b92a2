"""How one file holds the columns of a schema: where they are, and how it writes their cells."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pyarrow as pa

from tallybayes.data.cells.dates import order_shown
from tallybayes.data.cells.missing import is_blank
from tallybayes.data.cells.numbers import decimal_shown
from tallybayes.data.cells.spellings import canonical
from tallybayes.data.infer.inference import NUMBER_KINDS
from tallybayes.data.infer.sampling import sample_of
from tallybayes.data.read.conversion import Placed, Plan
from tallybayes.data.read.formats.stored import StoredTable
from tallybayes.data.read.names import by_place, find_column, match_columns, places_of, single_columns
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.schema import Column, Schema
from tallybayes.errors import DataError

_WITNESSES = 50
"""How many columns of a wide file are searched for its decimal mark."""


def plan_for(
    file: StoredTable, sample: pa.Table | None, schema: Schema, options: ReadOptions, labelled: bool
) -> Plan:
    """Find the schema's columns in a file, and its target if that is needed."""
    names, target = list(file.names), schema.target or Column("", "category")
    at = places_of([target.name], names)[0] if file.named else None
    if options.target is not None and labelled:
        at = find_column(options.target, names, "--target")
    if not (file.named and schema.named):
        while len(names) > schema.n_columns + 1 and sample is not None and is_blank(sample[len(names) - 1]):
            names.pop()  # Trailing separators.
        if at is None and len(names) == schema.n_columns + 1:
            at = next(at for at in (file.target, schema.target_at, schema.n_columns) if at is not None)
    places = [place for place in range(len(names)) if place != at]
    matched = match_columns(schema, [names[place] for place in places], named=file.named)
    columns = [(places[place], column) for place, column in matched]
    if not labelled:
        return Plan(schema, columns)
    if at is None and (not target.name or file.target is not None):
        # Labels that were given apart from their table have no name: they are in a column the model lacks.
        known = set(places_of([column.name for column in single_columns(schema)], names))
        spare = [place for place in places if place not in known]
        at = file.target if file.target in spare else spare[-1] if spare else None
    if at is None:
        wanted = f"the target {target.name!r}" if target.name else "a column for them"
        raise DataError(
            f"the labels are needed here, but it lacks {wanted}. Add it, or name it with --target."
        )
    return Plan(schema, columns, (at, target if target.name else replace(target, name=names[at])))


def markers_by_place(options: ReadOptions, names: Sequence[str]) -> dict[int, tuple[str, ...]]:
    """The markers that `--missing` gives each column."""
    return {
        place: tuple(map(canonical, [markers] if isinstance(markers, str | int | float) else markers))
        for place, markers in by_place(options.missing, names, "--missing").items()
    }


def as_written(plan: Plan, file: StoredTable, sample: pa.Table | None, options: ReadOptions) -> Plan:
    """The plan for a file that may write numbers and dates otherwise than the one the schema came from.

    The user's word counts first, then what this file shows, and then the schema.
    """
    marks, orders = {}, {}
    if sample is not None:
        numbers = [place for place, column in plan.columns if column.kind in NUMBER_KINDS][:_WITNESSES]
        marks = {place: decimal_shown(sample[place]) for place in numbers}
        orders = {
            at: order_shown(sample_of(sample[at])) for at, column in plan.columns if column.kind == "date"
        }
    mark, order = agreed(marks.values()), agreed(orders.values())
    missing = markers_by_place(options, file.names)

    def written(place: int, column: Column) -> Placed:
        if column.kind in NUMBER_KINDS:
            learned = "" if column.decimal == file.doubted_decimal else column.decimal or file.decimal
            decimal = options.decimal_mark or marks.get(place) or mark or learned
            column = column if decimal == column.decimal else replace(column, decimal=decimal)
        if column.kind == "date":
            column = replace(
                column, date_order=options.dates or orders.get(place) or order or column.date_order
            )
        return place, replace(column, missing=column.missing + missing[place]) if place in missing else column

    columns = [written(*placed) for placed in plan.columns]
    return replace(plan, columns=columns, target=plan.target and written(*plan.target))


def agreed(shown: Iterable[str]) -> str:
    """What all the columns that show something show, or nothing."""
    distinct = set(shown) - {""}
    return distinct.pop() if len(distinct) == 1 else ""
