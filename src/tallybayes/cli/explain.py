"""tallybayes explain"""

from typing import Annotated

from typer import Option

from tallybayes.cli.options import By, DataOrRow, Format, Json, ModelFile


def explain(
    model_file: ModelFile,
    data: DataOrRow,
    reading: Format,
    row: Annotated[int, Option(min=1, metavar="N", help="The row, counted from 1 without the header.")] = 1,
    by: By = None,
    json: Json = False,
) -> None:
    """Print the arithmetic behind one row's prediction, to check on paper."""
    from tallybayes.cli.output import monitored, present
    from tallybayes.report.views.arithmetic import explained_row_section
    from tallybayes.workflows.explain import explain

    with monitored() as monitor:
        result = explain(model_file, reading.files_or_row(data), monitor, row, by)
    present(result, explained_row_section, json)
