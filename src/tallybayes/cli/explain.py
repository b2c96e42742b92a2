"""tallybayes explain"""

import math
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tallybayes.cli.options import Data, Format, Json, ModelFile
from tallybayes.cli.terminal import counted, print_json, print_table, say
from tallybayes.errors import OptionError

if TYPE_CHECKING:
    from tallybayes.scoring.explanation import WorkedRow
    from tallybayes.scoring.terms import Step


def explain(
    model_file: ModelFile,
    data: Data,
    reading: Format,
    row: Annotated[int, Option(min=1, metavar="N", help="The row, counted from 1 without the header.")] = 1,
    json: Json = False,
) -> None:
    """Print the arithmetic behind one row's prediction, to check on paper."""
    from tallybayes.cli.running import tell_what_was_read, working
    from tallybayes.data.read.files import open_data
    from tallybayes.scoring.explanation import Explanation
    from tallybayes.storage.file import load_model

    model, before = load_model(model_file), 0
    with working("Reading", None) as threads:
        source = open_data(data, reading.options(), schema=model.schema, labelled=False)
        for batch in threads.map(source, lambda batch: batch):
            if row <= before + batch.n_rows:
                break
            before += batch.n_rows
        else:
            raise OptionError(f"{source.name} has {counted(before, 'row')}, so there is no row {row}.")
        tell_what_was_read(source, source.n_rows or before + batch.n_rows)
        worked = Explanation(model, batch[row - before - 1 : row - before]).worked(0)
    if json:
        print_json({"row": row, **_plain(worked)})
    else:
        say(f"Row {row}: {worked.predicted}, with probability {worked.proba.max():.6g}")
        say()
        _print(worked)


def _plain(worked: "WorkedRow") -> dict[str, Any]:
    def step(own: "Step") -> dict[str, Any]:
        plain = {"label": own.label, "factor": own.factor, "log": own.log, "working": list(own.working)}
        return plain | ({"skipped": own.note} if own.note else {})

    return {
        "classes": worked.classes,
        "predicted": worked.predicted,
        "prior": step(worked.prior),
        "steps": list(map(step, worked.steps)),
        "asides": list(map(step, worked.asides)),
        "log_sum": worked.log_sum,
        "joint": worked.joint,
        "posterior": worked.proba,
        "notes": worked.notes,
    }


def _print(worked: "WorkedRow") -> None:
    header = ["", *(cell for label in worked.classes for cell in (label, "ln"))]
    totals = [
        ["log sum", *(cell for log in worked.log_sum for cell in ("", f"{log:.4f}"))],
        ["joint", *(cell for log in worked.log_sum for cell in (spell_exp(log), ""))],
        ["posterior", *(cell for proba in worked.proba for cell in (f"{proba:.6g}", ""))],
    ]
    print_table(header, [*map(_cells, (worked.prior, *worked.steps)), [], *totals], group=2)
    if worked.asides:
        say()
        print_table(["Averaged", *header[1:]], list(map(_cells, worked.asides)), group=2)
    say()
    say("The joint is the product of a class's factors. The posterior is its share of all the joints.")
    if any(text.startswith("N(") for step in worked.steps for text in step.working[:1]):
        say("N(mean, variance) is the normal density at the row's value.")
    for note in worked.notes:
        say(note)


def _cells(step: "Step") -> list[str]:
    if step.note:
        why = "skipped" if step.label.endswith(step.note) else f"skipped: {step.note}"
        return [f"{step.label} ({why})", *["1", "0"] * len(step.log)]
    working = [f"{text} = " for text in step.working] or [""] * len(step.log)
    factors = zip(working, step.log.tolist(), strict=True)
    return [step.label, *(cell for text, log in factors for cell in (text + spell_exp(log), f"{log:.4f}"))]


def spell_exp(log: float) -> str:
    """exp(log) to six digits, also where that is too small or too large for a float."""
    if abs(log) < 700 or math.isinf(log):
        return f"{math.exp(log):.6g}"
    exponent, rest = divmod(log / math.log(10), 1)
    return f"{10**rest:.6g}e{int(exponent):+d}"
