"""Measuring a model on rows that it has not seen, at any size of data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tallybayes.data.source import Source
from tallybayes.errors import OptionError
from tallybayes.messages import Message, Setting
from tallybayes.models.summary import changed_options
from tallybayes.studies.performance import evaluation
from tallybayes.studies.performance.evaluation import Evaluation
from tallybayes.studies.splitting import Splitting
from tallybayes.training.executor import Threads
from tallybayes.training.fitting import fit
from tallybayes.training.folds import ClassCounts
from tallybayes.training.model import Model, Spec
from tallybayes.training.passes import read_once
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.reading import Files, tell_what_was_read

KEPT_PROBABILITIES = 4_000_000
"""ROC AUC needs the rows themselves. Beyond this many probabilities it is taken from a sample."""


@dataclass(frozen=True)
class ModelEvaluation:
    """An evaluation, with the model and the data that it is of."""

    spec: Spec
    target: str
    n_rows: int
    evaluation: Evaluation

    def to_dict(self) -> dict[str, Any]:
        about = {"rows": self.n_rows, "target": self.target, "model": self.spec.name}
        return about | {"options": changed_options(self.spec)} | self.evaluation.to_dict()


def evaluate(
    data: Files,
    spec: Spec,
    monitor: Monitor,
    splitting: Splitting | None = None,
    test: str | Path | None = None,
) -> ModelEvaluation:
    """Cross-validate, or train on all the rows and test on a file.

    Where neither a way of splitting nor a file is given, data that has official test rows is tested on those.
    """
    splitting = splitting or Splitting()
    check_splitting(splitting, test)
    with monitor.working(Message("Evaluating")) as threads:
        source = data.open()
        is_split = splitting != Splitting(seed=splitting.seed)
        held_out = None if is_split else data.open_test(test, source.schema)
        if held_out is None:
            source = read_once(source, threads)
            census = ClassCounts.of(source, threads)
            n_rows = census.n_rows
            tell_what_was_read(monitor, source, n_rows, len(census.classes))
            result = evaluation.evaluate(spec, source, splitting.plan(census), threads, KEPT_PROBABILITIES)
        else:
            model = fit(spec, source, threads)
            n_rows = model.n_rows_read
            tell_what_was_read(monitor, source, n_rows, len(model.classes))
            result = score_test_rows(model, held_out, threads)
    monitor.notice(*result.notes)
    assert source.schema.target is not None
    return ModelEvaluation(spec, source.schema.target.name, n_rows, result)


def score_test_rows(model: Model, test: Source, threads: Threads) -> Evaluation:
    """Evaluate a fitted model on separate rows, with the notes of training and of reading them."""
    result = evaluation.evaluate_on(model, read_once(test, threads), threads, KEPT_PROBABILITIES)
    result.notes[:0] = [*model.notes, *test.notes]
    return result


def check_splitting(splitting: Splitting, test: str | Path | None = None) -> None:
    """Refuse ways of choosing the test rows that contradict each other."""
    ways = {"cv": splitting.cv, "holdout": splitting.holdout, "test": test}
    if len(given := [Setting(name) for name, way in ways.items() if way is not None]) > 1:
        raise OptionError("Give only one of {first} and {second}.", first=given[0], second=given[1])
    if test is not None and splitting.repeats > 1:
        raise OptionError(
            "A test file has nothing random in it, so {option} does not apply.", option=Setting("repeats")
        )
