"""Arrow fields that carry their column's kind and rules, so that those are not inferred again."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pyarrow as pa

from tallybayes.data.schema import Column

_KEY = b"tallybayes"


def metadata_of(column: Column) -> dict[bytes, str]:
    """The metadata for a field that holds this column."""
    return {_KEY: json.dumps(vars(column))}


def columns_of(fields: Iterable[pa.Field]) -> dict[int, Column]:
    """The columns that some fields describe, by place."""
    columns = {}
    for place, field in enumerate(fields):
        if written := (field.metadata or {}).get(_KEY):
            values: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in json.loads(written).items()}
            with suppress(TypeError):  # Another version wrote it, so the column is inferred again.
                columns[place] = Column(**values)
    return columns
