"""JSON Lines: one object for each row. A JSON list of such objects is read too."""

import json
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from tallybayes.data import arrow
from tallybayes.data.names import tidy_names
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import StoredTable, memory_pieces
from tallybayes.data.read.text import TextFile
from tallybayes.data.schema import Schema
from tallybayes.errors import DataError

_SMALL_BYTES = 1 << 16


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
        table = arrow.table_of([arrow.from_values([row.get(key) for row in rows]) for key in keys])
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


def _by_arrow(text: TextFile) -> pa.Table | None:
    """The table, unless a key has values of several types or a number is too long for Arrow."""
    data = text.read()
    try:
        table = pyarrow.json.read_json(pa.py_buffer(data))
        table.validate(full=True)
        first = _keys(_objects(b"\n".join(data[:_SMALL_BYTES].split(b"\n")[:-1]).decode("utf-8-sig"))[0])
    except (pa.ArrowException, ValueError):
        return None
    floats = (cells for cells in table.columns if pa.types.is_floating(cells.type))
    if any(pc.max(pc.abs(cells)).as_py() >= 2**53 for cells in floats):
        return None
    return table.select(list(dict.fromkeys([*first, *table.column_names])))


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
                f'row {number} is not an object. Write each row like {{"size": 1, "label": "a"}}.'
            )
    return rows, lines


def _parsed(text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        reason = getattr(error, "msg", "too long or too deeply nested")
        raise DataError(f"line {line} is not JSON ({reason}). Write one whole object on each line.") from None
