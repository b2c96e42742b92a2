"""Tables in memory as a source."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.data.batch import Batch
from tallybayes.data.cells.fault import CellError
from tallybayes.data.infer.inference import NUMBER_KINDS, Typist, Untyped, check_features, check_kinds
from tallybayes.data.read.arrays import BATCH_CELLS, BATCH_ROWS, as_codes, uniform_schema
from tallybayes.data.read.containers import Frame, frame_of
from tallybayes.data.read.conversion import Placed, Plan
from tallybayes.data.read.described import described
from tallybayes.data.read.formats.stored import even_runs
from tallybayes.data.read.names import (
    by_place,
    match_columns,
    may_name_identifier,
    single_columns,
    tidy_names,
)
from tallybayes.data.schema import Column, Kind, Schema
from tallybayes.data.source import Part, Source
from tallybayes.errors import DataError

TEXT_BYTES = 2 << 20
"""How much text a batch holds."""


def frame_source(
    X: Any,
    *,
    kinds: Mapping[Any, Kind] | None = None,
    schema: Schema | None = None,
    default_kind: Kind | None = None,
) -> Source:
    """The rows of a table or a list of texts, without labels.

    Given a `schema`, nothing is inferred and columns are matched by name, or by position where either side
    has no names. `default_kind` gives every column that kind.

    >>> frame_source({"size": [1.5, 2.0], "box": ["s", "l"]}).schema.features("category")
    ['box']
    """
    if schema and getattr(X, "ndim", 2) == 1 and hasattr(X, "to_dict") and _n_used(schema) > 1:
        X = X.to_dict()  # One row of a pandas frame.
    frame = frame_of(X)
    n_rows, width = frame.shape
    if width == 0:
        raise DataError(
            f"Found array with 0 feature(s) (shape={frame.shape}) while a minimum of 1 is required."
        )
    names = [f"x{place}" for place in range(width)] if frame.names is None else tidy_names(frame.names)
    typist = Typist(named=frame.names is not None, keep_all=frame.names is None)
    if schema is None:
        schema = _infer(frame, ["text"] if frame.is_texts else names, kinds or {}, default_kind, typist)
        placed = [placed for placed in enumerate(single_columns(schema)) if placed[1].kind != "ignore"]
    else:
        placed = match_columns(schema, names, named=frame.names is not None)
    checked = "binary" in (kinds or {}).values()
    if frame.numbers is not None and _is_one_block(placed) and not checked:
        parts = _number_parts(frame.numbers, placed, schema)
    else:
        columns = [typist.coded.get(name, cells) for name, cells in zip(names, frame.columns(), strict=True)]
        parts = _table_parts(
            arrow.table_of(columns), Plan(schema, placed, checked=checked, zero_or_one=checked)
        )
    return Source(schema, parts, n_rows=n_rows, notes=tuple(typist.notes))


def _n_used(schema: Schema) -> int:
    return sum(len(column.names) for column in schema.columns if column.kind != "ignore")


def _infer(
    frame: Frame, names: list[str], kinds: Mapping[Any, Kind], default: Kind | None, typist: Typist
) -> Schema:
    given = by_place(kinds, names, "kinds", first=0)
    check_kinds(list(given.values()))
    if frame.is_texts:
        default = default or "text"
    if (
        frame.numbers is not None
        and not typist.named
        and not given
        and (default or "numeric") in NUMBER_KINDS
    ):
        return uniform_schema(len(names), default or "numeric")
    carried = described(frame.table.schema if frame.numbers is None else ())
    known: dict[int, Column] = {}
    untyped: dict[int, Untyped] = {}
    for place, name in enumerate(names):
        kind = given.get(place, default)
        if place in carried and kind in (None, carried[place].kind):
            known[place] = replace(carried[place], name=name)
        elif frame.numbers is not None and (kind in NUMBER_KINDS or not (kind or may_name_identifier(name))):
            known[place] = Column(name, kind or "numeric")
        else:
            cells = frame.column(place)
            declared: Kind | None = "category" if pa.types.is_dictionary(cells.type) else None
            untyped[place] = Untyped(name, cells, kind or declared, asked=kind is not None)
    is_all = all(column.kind == "ignore" for column in known.values())
    known.update(zip(untyped, typist.columns(list(untyped.values()), is_all=is_all), strict=True))
    columns = tuple(known[place] for place in range(len(names)))
    if default is None:
        check_features(columns)
    return Schema(columns, named=typist.named)


def _is_one_block(placed: Sequence[Placed]) -> bool:
    """Whether the columns are all of one kind that plain numbers can feed as they are."""
    kind = placed[0][1].kind
    return all(
        column.kind == kind and not column.missing and (column.coded or kind in NUMBER_KINDS)
        for _, column in placed
    )


def _number_parts(numbers: Any, placed: Sequence[Placed], schema: Schema) -> list[Part]:
    (n_rows, width), kind = numbers.shape, placed[0][1].kind
    places = [place for place, _ in placed]
    chosen = None if places == list(range(width)) else places
    bounds = _row_bounds(n_rows, n_rows * width / BATCH_CELLS)
    rows = getattr(numbers, "iloc", numbers)
    return [
        partial(_number_batch, rows[start:stop] if len(bounds) > 1 else numbers, chosen, kind, schema, start)
        for start, stop in bounds
    ]


def _number_batch(rows: Any, places: list[int] | None, kind: str, schema: Schema, first_row: int) -> Batch:
    matrix = rows if isinstance(rows, np.ndarray) else rows.to_numpy()
    if places is not None:
        matrix = matrix[:, places]
    if kind == "category":
        return Batch(schema, len(matrix), category=as_codes(matrix, schema, first_row), first_row=first_row)
    if matrix.dtype not in (np.float64, np.float32):
        matrix = matrix.astype(np.float64)
    block: dict[str, Any] = {kind: matrix}
    return Batch(schema, len(matrix), first_row=first_row, **block)


def _row_bounds(n_rows: int, n_parts: float) -> list[tuple[int, int]]:
    """Where about that many equal runs of rows start and stop."""
    return even_runs(n_rows, max(n_parts, n_rows / BATCH_ROWS))


def _table_bounds(table: pa.Table, plan: Plan) -> list[tuple[int, int]]:
    """Runs of a table's rows that are small enough for threads to share."""
    if table.num_rows < 2:
        return [(0, table.num_rows)]
    text = sum(table.column(place).nbytes for place, column in plan.columns if column.kind == "text")
    return _row_bounds(
        table.num_rows, max(table.num_rows * len(plan.columns) / BATCH_CELLS, text // TEXT_BYTES)
    )


def _table_parts(table: pa.Table, plan: Plan) -> list[Part]:
    return [
        partial(_table_batch, table[start:stop], plan, start) for start, stop in _table_bounds(table, plan)
    ]


def _table_batch(table: pa.Table, plan: Plan, first_row: int) -> Batch:
    try:
        return plan.batch(table, first_row=first_row)
    except CellError as error:
        raise DataError(f"row {first_row + error.row + 1}, column {error.column!r}: {error}.") from None
