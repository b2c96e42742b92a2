"""tallybayes export"""

from pathlib import Path
from typing import Annotated

from typer import Option

from tallybayes.cli.options import Format, ModelFile, flag


def export(
    model_file: ModelFile,
    output: Annotated[Path, Option("-o", "--output", metavar="FILE", help="A .sql, .onnx or .xlsx file.")],
    reading: Format,
    dialect: Annotated[
        str | None, flag("NAME", "SQL: duckdb (the default), sqlite, postgres, mysql, ...")
    ] = None,
    table: Annotated[str | None, flag("NAME", "SQL: the table to score. The default is data.")] = None,
    contributions: Annotated[
        bool, Option("--contributions", help="SQL: add what each column contributes.")
    ] = False,
    rows: Annotated[str | None, flag("DATA", "Excel: samples to pick from.")] = None,
) -> None:
    """Write a model as SQL, as ONNX, or as an Excel workbook with live formulas."""
    from tallybayes.cli.output import monitored
    from tallybayes.workflows.export import export

    samples = None if rows is None else reading.files([rows])
    with monitored() as monitor:
        export(
            model_file,
            output,
            monitor,
            dialect=dialect,
            table=table,
            contributions=contributions,
            rows=samples,
        )
