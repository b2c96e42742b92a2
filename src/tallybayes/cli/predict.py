"""tallybayes predict"""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tallybayes.cli.options import By, DataOrRow, Format, Jobs, ModelFile, flag, number, pairs


def predict(
    model_file: ModelFile,
    data: DataOrRow,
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
    threshold: Annotated[
        str | None,
        flag("[CLASS=]P", "Choose the class (by default the second of two) from this probability."),
    ] = None,
    cost: Annotated[
        list[str] | None, flag("ACTUAL[:PREDICTED]=X", "What a mistake costs. The others cost 1.")
    ] = None,
    n_jobs: Jobs = None,
) -> None:
    """Write the input's columns, then each row's class and probabilities."""
    from tallybayes.cli.output import monitored
    from tallybayes.workflows.predict import Answers, predict

    costs = {name: number(value, "--cost") for name, value in pairs(cost, "--cost", "sick=5")}
    answers = Answers(costs or None, _threshold(threshold), reasons, toward, by)
    with monitored(n_jobs, show_bar=output is not None or not sys.stdout.isatty()) as monitor:
        predict(model_file, reading.files_or_row(data), monitor, output, answers)


def _threshold(text: str | None) -> Any:
    if text is None or "=" not in text:
        return text and number(text, "--threshold")
    return {name: number(level, "--threshold") for name, level in pairs([text], "--threshold", "spam=0.9")}
