"""The arithmetic behind one row's prediction."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tallybayes.messages import Message
from tallybayes.scoring.explanation import Explanation, WorkedRow
from tallybayes.scoring.points import total_points
from tallybayes.scoring.terms import Step
from tallybayes.studies.data.input_check import InputCheck
from tallybayes.training.model import Model
from tallybayes.workflows.model_files import as_model
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.reading import Files, TypedRow, no_such_row, tell_what_was_read


@dataclass(frozen=True)
class ExplainedRow:
    row: int
    """Counted from 1."""
    worked: WorkedRow

    def to_dict(self) -> dict[str, Any]:
        worked = self.worked
        return {
            "row": self.row,
            "classes": worked.classes,
            "predicted": worked.predicted,
            "prior": _plain(worked.prior),
            "steps": list(map(_plain, worked.steps)),
            "asides": list(map(_plain, worked.asides)),
            "log_sum": worked.log_sum,
            "joint": worked.joint,
            "posterior": worked.proba,
            "notes": worked.notes,
        } | ({} if worked.scale is None else {"points": total_points(worked.scale, worked.log_sum).item()})


def _plain(step: Step) -> dict[str, Any]:
    plain = {"label": step.label, "factor": step.factor, "log": step.log, "working": list(step.working)}
    return plain | ({"skipped": step.note} if step.note else {})


def explain(
    model: Model | Path, data: Files | TypedRow, monitor: Monitor, row: int = 1, by: str | None = None
) -> ExplainedRow:
    """Work out one row, counted from 1. The data is read only as far as that row.

    `by` is "column" for one line for each column, or "term" for the model's terms as they are.
    """
    model, before = as_model(model), 0
    with monitor.working(Message("Reading")) as threads:
        source = data.open(model.schema, labelled=False)
        for batch in threads.map(source, lambda batch: batch):
            if before < row <= before + batch.n_rows:
                break
            before += batch.n_rows
        else:
            raise no_such_row(source, before, row)
        is_last = batch.part == len(source.parts) - 1
        tell_what_was_read(monitor, source, before + batch.n_rows if is_last else source.n_rows)
        check = InputCheck(model)
        chosen = check.watch(batch[row - before - 1 : row - before])
        monitor.notice(*check.notes())
        return ExplainedRow(row, Explanation(model.scorer, chosen, by).worked(0))
