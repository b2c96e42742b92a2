"""JSON Lines: one object for each row. A JSON list of such objects is read too."""

import json
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tallybayes.data import arrow
from tallybayes.data.names import tidy_names
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import StoredTable, is_too_empty, memory_pieces
from tallybayes.data.read.text import TextFile
from tallybayes.data.schema import Schema
from tallybayes.errors import DataError
from tallybayes.messages import Message

_SMALL_BYTES = 1 << 16
_AFFORDABLE_CELLS = 10_000_000
_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.float64(), float: pa.float64()}


def read_jsonl(text: TextFile, name: str, options: ReadOptions, schema: Schema | None) -> StoredTable:
    """Read the objects as rows. A key that a row lacks is a missing cell."""
    table, lines = _by_arrow(text) if text.size > _SMALL_BYTES else None, None
    if table is None:
        rows, lines = _objects(text.string())
        keys = _keys(rows)
        if len(rows) == 1 and keys and all(isinstance(cells, list | dict) for cells in rows[0].values()):
            raise DataError(
                'it is one object of columns. Write an object for each row: in pandas, orient="records".'
            )
        table = arrow.table_of(_columns(rows, keys))
    else:
        keys = table.column_names
    if not keys:
        raise DataError("it is empty. Give a file with one object on each line, and a key for each column.")
    table = arrow.table_of(table.columns)
    return StoredTable(name, tidy_names(keys), memory_pieces(table, lines), decimal=".")


def _keys(rows: list[dict[str, Any]]) -> list[str]:
    """Every key. Where the first row lacks some, a full row shows the order that was meant."""
    keys = dict.fromkeys(chain.from_iterable(rows))
    return list(next((row for row in rows if len(row) == len(keys)), keys))


def _columns(rows: list[dict[str, Any]], keys: list[str]) -> list[pa.Array]:
    """Each key's cells, in time that follows the values and not the gaps."""
    _check_extent(len(rows), len(keys), sum(map(len, rows)))
    filled: dict[str, dict[int, Any]] = {key: {} for key in keys}
    for number, row in enumerate(rows):
        for key, value in row.items():
            filled[key][number] = value

    def column(cells: dict[int, Any]) -> pa.Array:
        places = np.full(len(rows), -1)
        places[list(cells)] = np.arange(len(cells))
        return arrow.from_values(list(cells.values())).take(arrow.from_numpy(places, places < 0))

    return list(map(column, filled.values()))


def _check_extent(n_rows: int, n_keys: int, n_values: int) -> None:
    if is_too_empty(n_rows * n_keys, n_values, _AFFORDABLE_CELLS):
        raise DataError(
            "its {rows:,} rows have {keys:,} different keys, so nearly every cell is empty. "
            "Give the rows the same keys, or write LIBSVM.",
            rows=n_rows,
            keys=n_keys,
        )


def _by_arrow(text: TextFile) -> pa.Table | None:
    """The table, if later rows keep to the keys and types of the first, and no number is too long.

    Arrow is told the types, since it would move times to UTC and make a column of every stray key.
    """
    import pyarrow.json

    data = text.read()
    try:
        rows = _objects(data[: data.find(b"\n", _SMALL_BYTES) + 1].decode("utf-8-sig"))[0]
        types = {
            key: {_TYPES[type(row[key])] for row in rows if row.get(key) is not None} for key in _keys(rows)
        }
        _check_extent(data.count(b"\n"), len(types), data.count(b":"))
        schema = pa.schema([(key, next(iter(found), pa.string())) for key, found in types.items()])
        options = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
        table = pyarrow.json.read_json(pa.py_buffer(data), parse_options=options)
        table.validate(full=True)
    except (pa.ArrowException, ValueError, KeyError):
        return None
    floats = (cells for cells in table.columns if pa.types.is_floating(cells.type))
    return None if any((pc.max(pc.abs(cells)).as_py() or 0) >= 2**53 for cells in floats) else table


def _objects(text: str) -> tuple[list[dict[str, Any]], list[int] | None]:
    """The objects, and the line of each if it has one."""
    if text.lstrip().startswith("["):
        rows, lines = _parsed(text, 1), None
    else:
        numbered = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
        rows, lines = [_parsed(line, number) for number, line in numbered.items()], list(numbered)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise DataError(
                'row {number} is not an object. Write each row like {{"size": 1, "label": "a"}}.',
                number=number,
            )
    return rows, lines


def _parsed(text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        reason = getattr(error, "msg", Message("too long or too deeply nested"))
        raise DataError(
            "line {line} is not JSON ({reason}). Write one whole object on each line.",
            line=line,
            reason=reason,
        ) from None
