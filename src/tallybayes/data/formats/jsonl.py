"""JSON Lines: one object for each row. A JSON list of such objects is read too."""

import json
from itertools import chain
from typing import Any

from tallybayes.data import arrow
from tallybayes.data.formats.stored import StoredTable, held_rows
from tallybayes.data.formats.text import Text
from tallybayes.data.names import tidy_names
from tallybayes.data.options import ReadOptions
from tallybayes.data.schema import Schema
from tallybayes.errors import DataError


def read_jsonl(text: Text, name: str, options: ReadOptions, schema: Schema | None) -> StoredTable:
    """Read the objects as rows. A key that a row lacks is a missing cell."""
    rows, lines = _objects(text.string())
    if not rows:
        raise DataError("it is empty. Give a file with one object on each line.")
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    if not keys:
        raise DataError("its objects have no keys. Give a file with one key for each column.")
    # Where the first row lacks some keys, a full row shows the order that was meant.
    keys = list(next((row for row in rows if len(row) == len(keys)), keys))
    names = tidy_names(keys)
    table = arrow.table_of([arrow.from_values([row.get(key) for row in rows]) for key in keys])
    return StoredTable(name, names, held_rows(table, lines), decimal=".")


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
