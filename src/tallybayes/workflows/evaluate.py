"""Measuring a model on rows that it has not seen, at any size of data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from tallybayes.data.keys import with_keys
from tallybayes.data.source import Source
from tallybayes.data.write.output import check_output
from tallybayes.data.write.spill import spilling
from tallybayes.errors import OptionError
from tallybayes.messages import Message, Setting
from tallybayes.models.summary import changed_options
from tallybayes.scoring.policy import Policy
from tallybayes.studies.data.input_check import InputCheck
from tallybayes.studies.performance.evaluation import PROBABLE, Evaluation
from tallybayes.studies.performance.held_out import Recording, evaluate_on, evaluate_split
from tallybayes.studies.splitting import Splitting
from tallybayes.training.executor import Threads
from tallybayes.training.fitting import fit
from tallybayes.training.folds import ClassCounts
from tallybayes.training.model import Model, Spec
from tallybayes.training.passes import read_once
from tallybayes.workflows.held_out_rows import HeldOutRows
from tallybayes.workflows.model_files import as_model, file_of
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.reading import Files, tell_what_was_read

KEPT_PROBABILITIES = 4_000_000
"""ROC AUC and cut-offs need the rows themselves. Beyond this many probabilities they come from a sample."""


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


@dataclass(frozen=True)
class RowOutput:
    """Where each row goes with its held-out prediction."""

    path: Path
    wrong_first: bool = False
    """Sort the rows by the probability of their label, so that the likeliest wrong labels come first."""


def evaluate(
    data: Files,
    spec: Spec,
    monitor: Monitor,
    splitting: Splitting | None = None,
    test: str | Path | None = None,
    policy: Policy = PROBABLE,
    output: RowOutput | None = None,
) -> ModelEvaluation:
    """Cross-validate, or train on all the rows and test on a file.

    Where neither a way of splitting nor a file is given, data that has official test rows is tested on those.
    """
    splitting = splitting or Splitting()
    check_splitting(splitting, test)
    if output is not None:
        check_output(output.path, replace(data, paths=[*data.paths, *([test] if test else [])]).on_disk())
    with monitor.working(Message("Evaluating")) as threads:
        read = data.open(keep_cells=test is None and (output is not None or "ignored"))
        is_split = splitting != Splitting(seed=splitting.seed)
        held_out = None if is_split else data.open_test(test, read.schema, output is not None)
        if held_out is None:
            source, splitting = splitting.prepare(read, threads, data.options.dates)
            source = read_once(source, threads)
            class_counts = ClassCounts.of(source, threads)
            n_rows = class_counts.n_rows
            tell_what_was_read(monitor, source, n_rows, len(class_counts.classes))
            run = partial(evaluate_split, spec, source, class_counts, splitting, threads)
            result = _recorded(run, read, class_counts, threads, policy, output)
        else:
            model = fit(spec, with_keys(read, {}), threads)
            n_rows = model.n_rows_read
            tell_what_was_read(monitor, read, n_rows, len(model.classes))
            result = score_test_rows(model, held_out, threads, policy, output)
    _tell(monitor, result, output)
    assert read.schema.target is not None
    return ModelEvaluation(spec, read.schema.target.name, n_rows, result)


def evaluate_saved(
    model: Model | Path,
    test: Files,
    monitor: Monitor,
    policy: Policy = PROBABLE,
    output: RowOutput | None = None,
) -> ModelEvaluation:
    """Measure a fitted model on labelled rows."""
    if output is not None:
        check_output(output.path, [*file_of(model), *test.on_disk()])
    fitted = as_model(model)
    with monitor.working(Message("Evaluating")) as threads:
        source = test.open(fitted.schema, keep_cells=output is not None)
        result = _tested(fitted, source, threads, policy, output)
    tell_what_was_read(monitor, source, result.n_rows)
    _tell(monitor, result, output)
    target = fitted.schema.target.name if fitted.schema.target else ""
    return ModelEvaluation(fitted.spec, target, fitted.n_rows_read, result)


def score_test_rows(
    model: Model, test: Source, threads: Threads, policy: Policy = PROBABLE, output: RowOutput | None = None
) -> Evaluation:
    """Evaluate a model that has just been fitted on separate rows, with the notes of training and of reading them."""
    result = _tested(model, test, threads, policy, output)
    result.notes[:0] = [*model.notes, *test.notes]
    return result


def _tested(
    model: Model, test: Source, threads: Threads, policy: Policy, output: RowOutput | None
) -> Evaluation:
    source, check = read_once(with_keys(test, {}), threads), InputCheck(model)
    counts = ClassCounts.of(source.changed(check.watch), threads)
    if check.recognised_nothing:
        raise check.refusal()
    result = _recorded(
        partial(evaluate_on, model, source, counts, threads), test, counts, threads, policy, output
    )
    result.notes += check.notes()
    return result


def _recorded(
    run: Callable[[Recording], Evaluation],
    read: Source,
    class_counts: ClassCounts,
    threads: Threads,
    policy: Policy,
    output: RowOutput | None,
) -> Evaluation:
    """Run an evaluation, and write the rows of `read` with its predictions if they are wanted."""
    if output is None:
        return run(Recording(policy, KEPT_PROBABILITIES))
    with spilling() as spill:
        rows = HeldOutRows(read, class_counts, spill)
        result = run(Recording(policy, KEPT_PROBABILITIES, rows.add))
        rows.write(result, output.path, threads, output.wrong_first)
    return result


def _tell(monitor: Monitor, result: Evaluation, output: RowOutput | None) -> None:
    monitor.notice(*result.notes)
    if output is not None and str(output.path) != "-":
        monitor.notice(Message("Wrote {path}.", path=output.path))


def check_splitting(splitting: Splitting, test: str | Path | None = None) -> None:
    """Refuse ways of choosing the test rows that contradict each other."""
    for ways in (
        {"cv": splitting.cv, "holdout": splitting.holdout, "test": test},
        {"groups": splitting.groups, "time": splitting.time, "test": test},
    ):
        if len(given := [Setting(name) for name, way in ways.items() if way is not None]) > 1:
            raise OptionError("Give only one of {first} and {second}.", first=given[0], second=given[1])
    if test is not None and splitting.repeats > 1:
        raise OptionError(
            "A test file has nothing random in it, so {option} does not apply.", option=Setting("repeats")
        )
