"""Predicting rows, and writing them with their answers."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tallybayes.data import arrow
from tallybayes.data.batch import Batch
from tallybayes.data.overview import listed
from tallybayes.data.write.output import check_output, with_columns, write_tables
from tallybayes.errors import OptionError
from tallybayes.messages import Message, Setting, language
from tallybayes.scoring.decisions import decide
from tallybayes.scoring.explanation import Explanation
from tallybayes.scoring.phrases import worded
from tallybayes.studies.data.input_check import InputCheck
from tallybayes.training.model import Model
from tallybayes.training.predicting import predict_batch
from tallybayes.workflows.model_files import as_model
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.reading import Files, TypedRow, tell_what_was_read


@dataclass(frozen=True)
class Answers:
    """How each row's class is chosen, and what is written beside it."""

    costs: Mapping[Any, float] | None = None
    """By the class that is missed, or by `ACTUAL:PREDICTED`."""
    threshold: Any = None
    reasons: int = 0
    toward: Any = None
    """The class that the reasons speak for. By default, each row's predicted one."""
    by: str | None = None
    """As for an `Explanation`."""

    def check(self, model: Model) -> None:
        """Refuse what does not fit the model, before any row is written."""
        self.choose(model, np.empty((0, len(model.classes))))
        for name in ("toward", "by"):
            if getattr(self, name) is not None and not self.reasons:
                raise OptionError(
                    "{option} is about the reasons. Add {fix}.",
                    option=Setting(name),
                    fix=Setting("reasons", 3),
                )

    def columns(self, model: Model, batch: Batch) -> dict[str, Any]:
        """`predicted`, `p_<class>` and `reason_<n>`."""
        proba = predict_batch(model, batch)
        chosen = self.choose(model, proba)
        columns = {"predicted": arrow.from_values(model.classes).take(arrow.from_numpy(chosen))}
        columns |= {f"p_{label}": column for label, column in zip(model.classes, proba.T, strict=True)}
        found = []
        if self.reasons:
            found = Explanation(model.scorer, batch, self.by).reasons(
                self.reasons, chosen, toward=self.toward
            )
        word = str if language() == "en" else worded
        for rank in range(self.reasons):
            spelled = [
                f"{word(row[rank][0])} ({row[rank][1]:+.2f})" if rank < len(row) else "" for row in found
            ]
            columns[f"reason_{rank + 1}"] = arrow.texts(spelled)
        return columns

    def choose(self, model: Model, proba: np.ndarray) -> np.ndarray:
        """The place of each row's predicted class."""
        costs = self.costs and {_mistake(str(name), model): cost for name, cost in self.costs.items()}
        return decide(proba, model.classes, costs=costs, threshold=self.threshold)


def _mistake(name: str, model: Model) -> str | tuple[str, str]:
    """A class, or two. A class's name may hold a colon itself, so each colon is tried."""
    classes = set(map(str, model.classes))
    splits = [(name[:at], name[at + 1 :]) for at, mark in enumerate(name) if mark == ":"]
    if name in classes:
        return name
    if pair := next(filter(classes.issuperset, splits), None):
        return pair
    raise OptionError(
        "{option} names {name!r}, which is not a class or two of them. The classes are {classes}.",
        option=Setting("costs"),
        name=name,
        classes=listed(model.classes, 20),
    )


def predict(
    model: Model | Path,
    data: Files | TypedRow,
    monitor: Monitor,
    output: Path | None,
    answers: Answers | None = None,
) -> int:
    """Write the input's columns and the answers to a file, or as CSV to standard output. Gives the number of rows."""
    inputs = [*([] if isinstance(model, Model) else [model]), *data.on_disk()]
    check_output(output, inputs)
    fitted, wanted = as_model(model), answers or Answers()
    wanted.check(fitted)
    with monitor.working(Message("Predicting")) as threads:
        source = data.open(fitted.schema, labelled=False, keep_cells=True)
        check = InputCheck(fitted)
        tables = threads.map(
            source, lambda batch: with_columns(batch.cells, wanted.columns(fitted, check.watch(batch)))
        )
        n_rows = write_tables(_unless_unrecognised(tables, check), output, inputs=inputs)
    tell_what_was_read(monitor, source, n_rows)
    monitor.notice(*check.notes())
    if output is not None:
        monitor.notice(Message("Wrote {path}.", path=output))
    return n_rows


def _unless_unrecognised(tables: Iterable[Any], check: InputCheck) -> Iterator[Any]:
    """The tables, each held back until the next is ready, so that a refusal comes before the last is written."""
    held = []
    for table in tables:
        yield from held
        held = [table]
    if check.recognised_nothing:
        raise check.refusal()
    yield from held
