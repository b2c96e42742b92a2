"""A table in memory as a source: view its container, infer or match the schema, and build the batches."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.data.batch import Batch
from tallybayes.data.cell_errors import CellError
from tallybayes.data.infer.inference import KindInference, RawColumn, check_features
from tallybayes.data.metadata import columns_of
from tallybayes.data.names import by_place, may_name_identifier, tidy_names
from tallybayes.data.read import arrays
from tallybayes.data.read.alignment import match_columns
from tallybayes.data.read.batches import BatchBuilder, Placed, RowBuilder
from tallybayes.data.read.containers import Frame, frame_of
from tallybayes.data.schema import NUMBER_KINDS, Column, Kind, Schema, check_kinds
from tallybayes.data.source import Source, even_runs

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
    if schema is not None:
        if getattr(X, "ndim", 2) == 1 and hasattr(X, "to_dict") and len(_row_builder(schema).columns) > 1:
            X = X.to_dict()  # One row of a pandas frame.
        row = X[0] if type(X) is list and len(X) == 1 else X
        if type(row) is dict and (batch := _row_builder(schema).batch(row)):
            return Source.of(batch)
    frame = frame_of(X)
    arrays.check_shape(frame.shape)
    n_rows = frame.shape[0]
    inference = KindInference(named=frame.names is not None, keep_all=frame.names is None)
    if schema is None:
        schema = _infer(frame, kinds or {}, default_kind, inference)
        placed = [placed for placed in enumerate(schema.single_columns) if placed[1].kind != "ignore"]
    else:
        placed = _matched(frame, schema)
    checked = "binary" in (kinds or {}).values()
    if frame.numbers is not None and arrays.holds_only_numbers(schema) and not checked:
        return arrays.array_source(frame.numbers, schema, [place for place, _ in placed])
    cells = frame.columns()
    for place, column in placed:
        cells[place] = inference.coded.get(column.name, cells[place])
    n_text = (
        sum(cells[place].nbytes for place, column in placed if column.kind == "text") if n_rows > 1 else 0
    )
    n_parts = max(n_rows * len(placed) / arrays.BATCH_CELLS, n_rows / arrays.BATCH_ROWS, n_text // TEXT_BYTES)
    table, builder = arrow.table_of(cells), BatchBuilder(schema, placed, checked=checked, zero_or_one=checked)
    parts = [partial(_batch, builder, table[start:stop], start) for start, stop in even_runs(n_rows, n_parts)]
    return Source(schema, parts, n_rows=n_rows, notes=tuple(inference.notes))


def _batch(builder: BatchBuilder, table: pa.Table, first_row: int) -> Batch:
    try:
        return builder.batch(table, first_row=first_row)
    except CellError as error:
        raise error.located(first_row) from None


def _row_builder(schema: Schema) -> RowBuilder:
    return schema.memo.get(RowBuilder) or schema.memo.setdefault(RowBuilder, RowBuilder(schema))


def _names(frame: Frame) -> list[str]:
    if frame.names is None:
        return [f"x{place}" for place in range(frame.shape[1])]
    return tidy_names(frame.names, verbatim=True)


def _matched(frame: Frame, schema: Schema) -> list[Placed]:
    """Where a frame holds the schema's columns. The last answer is kept, since like frames follow each other."""
    # As in scikit-learn, a model that was fitted without names takes a frame of its width by position.
    named = frame.names is not None and (schema.named or frame.is_keyed or frame.shape[1] != schema.n_columns)
    key, last = (named, frame.shape[1], frame.names), schema.memo.get("last frame")
    if last is None or last[0] != key:
        last = schema.memo["last frame"] = key, match_columns(schema, _names(frame), named=named)
    return last[1]


def _infer(frame: Frame, kinds: Mapping[Any, Kind], default: Kind | None, inference: KindInference) -> Schema:
    names = ["text"] if frame.is_texts else _names(frame)
    given = by_place(kinds, names, "kinds", first=0)
    check_kinds(given.values())
    default = default or ("text" if frame.is_texts else None)
    has_only_numbers = frame.numbers is not None
    # Categories that all come as numbers or booleans are their own codes.
    coded = default == "category" and (has_only_numbers or all(map(arrow.holds_numbers, frame.table.columns)))
    if has_only_numbers and not (inference.named or given):
        return arrays.uniform_schema(len(names), default or "numeric", coded)
    carried = columns_of(() if has_only_numbers else frame.table.schema)
    known: dict[int, Column] = {}
    raw: dict[int, RawColumn] = {}
    for place, name in enumerate(names):
        kind = given.get(place, default)
        if coded:
            known[place] = Column(name, "category", coded=True)
        elif place in carried and kind in (None, carried[place].kind):
            known[place] = replace(carried[place], name=name)
        elif has_only_numbers and (kind in NUMBER_KINDS or not (kind or may_name_identifier(name))):
            known[place] = Column(name, kind or "numeric")
        else:
            cells = frame.column(place)
            declared: Kind | None = "category" if pa.types.is_dictionary(cells.type) else None
            raw[place] = RawColumn(name, cells, kind or declared, asked=kind is not None)
    is_whole_table = all(column.kind == "ignore" for column in known.values())
    known.update(zip(raw, inference.columns(list(raw.values()), is_whole_table=is_whole_table), strict=True))
    columns = tuple(known[place] for place in range(len(names)))
    if default is None:
        check_features(columns)
    return Schema(columns, named=inference.named)
