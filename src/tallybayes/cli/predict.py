"""tallybayes predict"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tallybayes.cli.options import Data, Format, Jobs, ModelFile, flag, number, pairs
from tallybayes.cli.terminal import notice
from tallybayes.errors import OptionError

if TYPE_CHECKING:
    from tallybayes.data.batch import Batch
    from tallybayes.models.model import Model


def predict(
    model_file: ModelFile,
    data: Data,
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
    import numpy as np

    from tallybayes.cli.running import tell_what_was_read, working
    from tallybayes.data.read.files import input_files, open_data
    from tallybayes.data.write.output import check_output, with_columns, write_tables
    from tallybayes.scoring.decisions import decide
    from tallybayes.storage.file import load_model

    options = reading.options()
    inputs = [model_file, *input_files(data, options)]
    check_output(output, inputs)
    model = load_model(model_file)
    rule = {"costs": _costs(cost, model), "threshold": _threshold(threshold)}
    decide(np.empty((0, len(model.classes))), model.classes, **rule)
    with working("Predicting", n_jobs, show_bar=output is not None or not sys.stdout.isatty()) as threads:
        source = open_data(data, options, schema=model.schema, labelled=False, keep_cells=True)
        model.ready()
        tables = threads.map(
            source, lambda batch: with_columns(batch.cells, _columns(model, batch, rule, reasons))
        )
        n_rows = write_tables(tables, output, inputs=inputs)
    tell_what_was_read(source, n_rows)
    if output is not None:
        notice(f"Wrote {output}.")


def _columns(model: "Model", batch: "Batch", rule: dict[str, Any], n_reasons: int) -> dict[str, Any]:
    from tallybayes.data import arrow
    from tallybayes.scoring.decisions import decide
    from tallybayes.scoring.explanation import Explanation
    from tallybayes.training.predicting import predict_batch

    proba = predict_batch(model, batch)
    chosen = decide(proba, model.classes, **rule)
    columns = {"predicted": arrow.from_values(model.classes).take(arrow.from_numpy(chosen))}
    columns |= {f"p_{label}": own for label, own in zip(model.classes, proba.T, strict=True)}
    found = Explanation(model, batch).reasons(n_reasons, chosen) if n_reasons else []
    for rank in range(n_reasons):
        spelled = [f"{row[rank][0]} ({row[rank][1]:+.2f})" if rank < len(row) else "" for row in found]
        columns[f"reason_{rank + 1}"] = arrow.texts(spelled)
    return columns


def _threshold(text: str | None) -> Any:
    if text is None or "=" not in text:
        return text and number(text, "--threshold")
    return {name: number(level, "--threshold") for name, level in pairs([text], "--threshold", "spam=0.9")}


def _costs(texts: list[str] | None, model: "Model") -> dict[Any, float] | None:
    """A class's name may hold a colon itself, so the colon that parts two classes is looked for."""
    classes, costs = {str(label) for label in model.classes}, {}
    for name, value in pairs(texts, "--cost", "sick=5"):
        splits = [(name[:at], name[at + 1 :]) for at, mark in enumerate(name) if mark == ":"]
        keys: list[Any] = (
            [name] if name in classes else [split for split in splits if classes.issuperset(split)]
        )
        if not keys:
            known = ", ".join(map(str, model.classes[:20]))
            raise OptionError(
                f"--cost names {name!r}, which is not a class or two of them. The classes are {known}."
            )
        costs[keys[0]] = number(value, "--cost")
    return costs or None
