"""Choosing a target by the name of a file, and writing it."""

import os
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from tallybayes.data.batch import Batch
from tallybayes.data.write.atomic import replacing
from tallybayes.errors import OptionError
from tallybayes.messages import Setting
from tallybayes.scoring.description import Description

SUFFIXES = (".sql", ".onnx", ".xlsx")
DIALECTS = (
    "duckdb",
    "sqlite",
    "postgres",
    "mysql",
    "tsql",
    "oracle",
    "bigquery",
    "snowflake",
    "spark",
    "trino",
)
"""The usual ones. The first three are tested on their databases, and any other of SQLGlot's may be named."""


def write_export(
    description: Description,
    path: str | os.PathLike[str],
    *,
    dialect: str | None = None,
    table: str | None = None,
    contributions: bool = False,
    rows: Iterable[Batch] | None = None,
) -> None:
    """Write a model as SQL, ONNX or a workbook. An export that is refused leaves any old file as it was."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise OptionError("{path} must end in .sql, .onnx or .xlsx.", path=os.fspath(path))
    options = {"dialect": dialect, "table": table, "contributions": contributions or None, "rows": rows}
    for name, value in options.items():
        if value is not None and suffix != (needed := ".xlsx" if name == "rows" else ".sql"):
            raise OptionError(
                "{option} is only for a file that ends in {suffix}.", option=Setting(name), suffix=needed
            )
    # Each target's library is slow to import, or optional.
    if suffix == ".sql":
        from tallybayes.export.sql.query import sql_of

        content = sql_of(description, dialect or DIALECTS[0], table or "data", contributions).encode()
    elif suffix == ".onnx":
        if find_spec("onnx") is None:
            raise OptionError('Writing ONNX needs the package onnx. Run: pip install "tallybayes[onnx]"')
        from tallybayes.export.onnx_model import onnx_of

        content = onnx_of(description)
    else:
        from tallybayes.export.excel.workbook import workbook_of

        content = workbook_of(description, rows or ())
    with replacing(path) as file:
        file.write(content)
