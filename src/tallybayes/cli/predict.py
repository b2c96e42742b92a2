"""tallybayes predict"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from tallybayes.cli.options import By, DataOrRow, Deciding, Format, Jobs, ModelFile, flag


def predict(
    model_file: ModelFile,
    data: DataOrRow,
    deciding: Deciding,
    reading: Format,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="FILE",
            help=".csv, .tsv, .xlsx, .parquet or .jsonl. By default, stdout.",
        ),
    ] = None,
    reasons: Annotated[
        int, Option(min=0, max=100, metavar="N", help="Add each row's N strongest reasons.")
    ] = 0,
    toward: Annotated[
        str | None, flag("CLASS", "Give the reasons for this class, and not for the predicted one.")
    ] = None,
    by: By = None,
    n_jobs: Jobs = None,
) -> None:
    """Write the input's columns, then each row's class and probabilities."""
    from tallybayes.cli.output import monitored
    from tallybayes.workflows.predict import Answers, predict

    answers = Answers(deciding.policy(), reasons, toward, by)
    with monitored(n_jobs, show_bar=output is not None or not sys.stdout.isatty()) as monitor:
        predict(model_file, reading.files_or_row(data), monitor, output, answers)
