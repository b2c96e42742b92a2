"""Evaluating a model: on the folds of its own data, or on separate test rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.matching import Matcher
from tallybayes.data.overview import listed
from tallybayes.data.source import Source
from tallybayes.errors import DataError
from tallybayes.messages import Message
from tallybayes.scoring.policy import Policy
from tallybayes.studies.group_folds import GroupFolds
from tallybayes.studies.performance.evaluation import PROBABLE, Evaluation
from tallybayes.studies.splitting import Splitting, describe
from tallybayes.studies.time_folds import Period
from tallybayes.tallies.statistic import class_places
from tallybayes.tallies.tally import sorted_classes
from tallybayes.training.executor import Threads
from tallybayes.training.fitting import fit
from tallybayes.training.folds import ClassCounts, Folds, KFold, LeaveOneOut
from tallybayes.training.model import Model, Spec
from tallybayes.training.out_of_fold import OutOfFold, Tested
from tallybayes.training.predicting import predict_batch


@dataclass(frozen=True)
class Recording:
    """What is done with the held-out predictions."""

    policy: Policy = PROBABLE
    most_cells: float = np.inf
    """About so many probabilities are kept. Beyond that, the measures of ranking come from a sample."""
    listen: Callable[[Tested], None] = lambda tested: None
    """Is given every prediction."""


KEEP_ALL = Recording()


def blank_evaluation(rounds: Sequence[Folds], recording: Recording = KEEP_ALL) -> Evaluation:
    """An evaluation that is ready for these folds' rows."""
    first, class_counts = rounds[0], rounds[0].class_counts
    n_folds = 1 if isinstance(first, LeaveOneOut) else sum(folds.n_folds for folds in rounds)
    n_repeats = 1 if isinstance(first, Period) else len(rounds)
    kept = recording.most_cells / (class_counts.n_rows * len(class_counts.classes) * n_repeats)
    result = Evaluation(
        class_counts.classes,
        class_counts.n_rows,
        describe(rounds),
        int(class_counts.counts.argmax()),
        n_folds,
        kept,
        recording.policy,
    )
    needed = first.n_folds if isinstance(first, KFold) else 2
    rare = [
        f"{label} ({n})"
        for label, n in zip(class_counts.classes, class_counts.counts, strict=True)
        if n < needed
    ]
    if rare and isinstance(first, KFold):
        result.notes.append(
            Message(
                "Classes with too few rows to reach all {n} folds: {names}.", n=needed, names=listed(rare, 10)
            )
        )
    elif rare:
        result.notes.append(
            Message(
                "Classes with too few rows to be both learned and tested: {names}.", names=listed(rare, 10)
            )
        )
    if unlabelled := class_counts.n_unlabelled:
        result.notes.append(
            Message("Rows without a label were neither learned nor tested: {n:,}.", n=unlabelled)
        )
    if isinstance(first, GroupFolds) and (n := first.groups.n_missing):
        result.notes.append(
            Message(
                "Rows without {name!r} are each a group of their own: {n:,}.", name=first.groups.column, n=n
            )
        )
    if isinstance(first, Period) and (n := first.n_missing):
        result.notes.append(
            Message("Rows without {name!r} were neither learned nor tested: {n:,}.", name=first.column, n=n)
        )
    if len(class_counts.classes) == 1:
        result.notes.append(
            Message("There is only one class, so every prediction is right. Is the target the right column?")
        )
    return result


def evaluate(
    spec: Spec, source: Source, rounds: Sequence[Folds], threads: Threads, recording: Recording = KEEP_ALL
) -> Evaluation:
    """Test every fold of every repeat on a model of the other rows."""
    result, before = blank_evaluation(rounds, recording), 0
    for folds in rounds:
        for tested in OutOfFold(spec, source, folds, threads, fit):
            result.add(tested := tested._replace(folds=tested.folds + before))
            recording.listen(tested)
        before += folds.n_folds
    return result


def evaluate_split(
    spec: Spec,
    source: Source,
    class_counts: ClassCounts,
    splitting: Splitting,
    threads: Threads,
    recording: Recording = KEEP_ALL,
) -> Evaluation:
    """Evaluate on a prepared splitting's folds, and again by each entity that it has found."""
    result = evaluate(spec, source, splitting.plan(source, class_counts, threads), threads, recording)
    for name in splitting.entities:
        rounds = splitting.by_entity(name).plan(source, class_counts, threads)
        result.by_entity[name] = evaluate(
            spec, source, rounds, threads, Recording(recording.policy, recording.most_cells)
        )
    return result


def evaluate_on(
    model: Model, test: Source, class_counts: ClassCounts, threads: Threads, recording: Recording = KEEP_ALL
) -> Evaluation:
    """Test a fitted model on other rows. A class that it never saw has the probability 0."""
    spelled = Matcher(model.classes).respell(class_counts.classes)
    classes = sorted_classes([*model.classes, *spelled])
    if set(spelled).isdisjoint(model.classes):
        raise DataError(
            "{data} has none of the classes that were learned: it has {found!r}, and the model "
            "{known!r}. Check its target column.",
            data=test.name,
            found=spelled[0],
            known=model.classes[0],
        )
    columns, places = class_places(model.classes, classes), class_places(spelled, classes)
    kept = recording.most_cells / (class_counts.n_rows * len(classes))
    result = Evaluation(
        classes,
        class_counts.n_rows,
        Message("test on {data}", data=test.name),
        int(columns[model.tally.totals.argmax()]),
        1,
        kept,
        recording.policy.among(model.classes, classes),
    )

    def job(batch: Batch) -> Tested:
        actual, proba = class_counts.actual(batch), np.zeros((batch.n_rows, len(classes)))
        proba[:, columns] = predict_batch(model, batch, "proba", threads)
        rows = np.flatnonzero(actual >= 0)
        return Tested(class_counts.first_rows[batch.part] + rows, 0 * rows, places[actual[rows]], proba[rows])

    for tested in threads.map(test, job):
        result.add(tested)
        recording.listen(tested)
    if new := [str(label) for label in classes if label not in model.classes]:
        result.notes.append(
            Message(
                "Classes that only the test rows have, and so are always missed: {names}.",
                names=listed(new, 10),
            )
        )
    if unlabelled := class_counts.n_unlabelled:
        result.notes.append(Message("Test rows without a label were not scored: {n:,}.", n=unlabelled))
    return result
