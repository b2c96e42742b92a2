"""Predicting rows, and writing them with their answers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tallybayes.data import arrow
from tallybayes.data.batch import Batch
from tallybayes.data.schema import Label
from tallybayes.data.write.output import check_output, with_columns, write_tables
from tallybayes.errors import OptionError
from tallybayes.messages import Message, Setting, language
from tallybayes.scoring.decisions import place_of
from tallybayes.scoring.explanation import Explanation, Reasons
from tallybayes.scoring.phrases import worded
from tallybayes.scoring.points import Card, total_points
from tallybayes.scoring.policy import Policy
from tallybayes.studies.data.input_check import InputCheck
from tallybayes.training.model import Model
from tallybayes.training.predicting import predict_batch
from tallybayes.workflows.model_files import as_model, file_of
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.reading import Files, TypedRow, tell_what_was_read


@dataclass(frozen=True)
class Answers:
    """How each row's class is chosen, and what is written beside it."""

    policy: Policy = field(default_factory=Policy)
    reasons: int = 0
    toward: Any = None
    """The class that the reasons speak for. By default, each row's predicted one."""
    by: str | None = None
    """As for an `Explanation`."""

    def check(self, model: Model) -> None:
        """Refuse what does not fit the model, before any row is written."""
        if self.policy.costs is not None and self.policy.threshold is not None:
            raise OptionError("Give costs or a threshold, not both: each implies the other.")
        self.policy.check(model.classes)
        for name in ("toward", "by"):
            if getattr(self, name) is not None and not self.reasons:
                raise OptionError(
                    "{option} is about the reasons. Add {fix}.",
                    option=Setting(name),
                    fix=Setting("reasons", 3),
                )

    def columns(self, model: Model, batch: Batch) -> dict[str, Any]:
        """`predicted`, `p_<class>`, a scorecard's `points`, and `reason_<n>`."""
        proba = predict_batch(model, batch)
        columns = answer_columns(model.classes, proba, self.policy)
        found, form = Reasons(), "{} ({:+.2f})"
        if (scale := model.description.points) is not None:
            columns["points"] = arrow.from_numpy(total_points(scale, predict_batch(model, batch, "joint")))
            is_gained = self.toward is not None and place_of(self.toward, model.classes) == scale.favoured
            form = "{} (+{:.0f})" if is_gained else "{} (-{:.0f})"
        if self.reasons:
            chosen = self.policy.choose(proba, model.classes)
            found = Explanation(model.scorer, batch, self.by).reasons(
                self.reasons, chosen, toward=self.toward
            )
        word = str if language() == "en" else worded
        for rank in range(self.reasons):
            spelled = [
                form.format(word(row[rank][0]), row[rank][1]) if rank < len(row) else "" for row in found
            ]
            columns[f"reason_{rank + 1}"] = arrow.texts(spelled)
        return columns


def answer_columns(
    classes: Sequence[Label], proba: np.ndarray, policy: Policy, missing: np.ndarray | None = None
) -> dict[str, Any]:
    """`predicted`, which is empty where the model is not sure, and `p_<class>`. `missing` rows have neither."""
    chosen, empty = policy.choose(proba, classes), missing
    if policy.sure is not None:
        empty = ~policy.is_sure(proba, chosen) | (False if missing is None else missing)
    columns = {"predicted": arrow.from_values(classes).take(arrow.from_numpy(chosen, empty))}
    return columns | {
        f"p_{label}": arrow.from_numpy(column, missing)
        for label, column in zip(classes, proba.T, strict=True)
    }


def predict(
    model: Model | Path,
    data: Files | TypedRow,
    monitor: Monitor,
    output: Path | None,
    answers: Answers | None = None,
) -> int:
    """Write the input's columns and the answers to a file, or as CSV to standard output. Gives the number of rows."""
    inputs = [*file_of(model), *data.on_disk()]
    check_output(output, inputs)
    fitted, wanted = as_model(model), answers or Answers()
    wanted.check(fitted)
    monitor.notice(*wanted.policy.described(fitted.classes))
    if (
        fitted.description.points
        and (cutoff := (card := Card(fitted.description)).cutoff(wanted.policy)) is not None
    ):
        monitor.notice(
            Message(
                "The cut-off is {points} points: from there, a row is {name!r}.",
                points=cutoff,
                name=card.good,
            )
        )
    check = InputCheck(fitted)
    unsure: list[int] = []

    def answered(batch: Batch) -> Any:
        columns = wanted.columns(fitted, check.watch(batch))
        unsure.append(columns["predicted"].null_count)
        return with_columns(batch.cells, columns)

    with monitor.working(Message("Predicting")) as threads:
        source = data.open(fitted.schema, labelled=False, keep_cells=True)
        tables = threads.map(source, answered)
        n_rows = write_tables(_unless_unrecognised(tables, check), output, inputs=inputs)
    tell_what_was_read(monitor, source, n_rows)
    monitor.notice(*check.notes())
    if wanted.policy.sure is not None:
        monitor.notice(
            Message(
                "Sure of {n:,} of {total:,} rows. The other {rest:,} have an empty `predicted`.",
                n=n_rows - sum(unsure),
                total=n_rows,
                rest=sum(unsure),
            )
        )
    if output is not None:
        monitor.notice(Message("Wrote {path}.", path=output))
    return n_rows


def _unless_unrecognised(tables: Iterable[Any], check: InputCheck) -> Iterator[Any]:
    """The tables, each held back until the next is ready, so that a refusal comes before the last is written."""
    held: list[Any] = []
    for table in tables:
        yield from held
        held = [table]
    if check.recognised_nothing:
        raise check.refusal()
    yield from held
