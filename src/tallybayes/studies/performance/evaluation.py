"""How well a model does on rows that it has not seen."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.matching import Matcher
from tallybayes.data.overview import listed
from tallybayes.data.schema import Label
from tallybayes.data.source import Source
from tallybayes.display import Displayed
from tallybayes.errors import DataError
from tallybayes.messages import Message, plural
from tallybayes.studies.performance.metrics import RunningMetrics, precision_recall, roc_auc
from tallybayes.tallies.tally import sorted_classes
from tallybayes.training.executor import Threads
from tallybayes.training.fitting import fit
from tallybayes.training.folds import ClassCounts, Folds, Holdout, KFold, LeaveOneOut
from tallybayes.training.model import Model, Spec
from tallybayes.training.out_of_fold import OutOfFold, Tested
from tallybayes.training.predicting import predict_batch


class Evaluation(Displayed):
    """Held-out predictions and their metrics. Each tested row counts once in each repeat, whatever its weight."""

    def __init__(
        self,
        classes: tuple[Label, ...],
        n_rows: int,
        method: str,
        majority: int,
        n_folds: int = 1,
        kept: float = 1.0,
    ) -> None:
        """`majority` is the place of the largest class. `kept` is the share of probabilities to hold on to."""
        self.classes, self.n_rows, self.method, self.majority = classes, n_rows, method, majority
        self.notes: list[str] = []
        self._totals, self._kept = RunningMetrics(len(classes), n_folds), kept
        self._pieces: list[Tested] = []

    def add(self, tested: Tested) -> None:
        """Take in more held-out rows, before any result is read."""
        self._totals.add(
            tested.actual, tested.answers, tested.folds if len(self._totals.by_fold) > 1 else None
        )
        if self._kept < 1:
            chosen = np.random.default_rng(len(self._pieces)).random(len(tested.rows)) < self._kept
            tested = Tested(*(part[chosen] for part in tested))
        self._pieces.append(tested)

    @property
    def tested(self) -> Tested:
        """Every held-out prediction: its row, its fold, the place of its class and its probabilities."""
        if len(self._pieces) > 1:
            self._pieces = [Tested(*map(np.concatenate, zip(*self._pieces, strict=True)))]
        return self._pieces[0]

    @cached_property
    def proba(self) -> np.ndarray:
        """Rows x classes, in row order: the mean where a row was tested more than once, and NaN where never."""
        proba, times = np.zeros((self.n_rows, len(self.classes))), np.zeros(self.n_rows, np.int64)
        for rows, _, _, answers in self._pieces:
            np.add.at(times, rows, 1)
            if times[rows].max(initial=1) == 1:
                proba[rows] = answers
            else:
                np.add.at(proba, rows, answers)
        proba[times == 0] = np.nan
        proba[times > 1] /= times[times > 1, None]
        return proba

    @property
    def predicted(self) -> np.ndarray:
        """Each row's most probable class. If some rows were never tested, they have None."""
        labels, untested = np.array(self.classes)[self.proba.argmax(axis=1)], np.isnan(self.proba[:, 0])
        if untested.any():
            labels = labels.astype(object)
            labels[untested] = None
        return labels

    @property
    def confusion(self) -> np.ndarray:
        """Actual x predicted."""
        return self._totals.confusion

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """Figures over all tested rows. `baseline` is the accuracy of always naming the largest class."""
        metrics: dict[str, Any] = self._totals.metrics()
        metrics["baseline"] = float(self.confusion[self.majority].sum() / self._totals.n_rows)
        metrics["roc_auc"] = roc_auc(self.tested.actual, self.tested.answers)
        for name in ("accuracy", "log_loss") if len(self.folds["rows"]) > 1 else ():
            metrics[f"{name}_mean"] = float(self.folds[name].mean())
            metrics[f"{name}_std"] = float(self.folds[name].std(ddof=1))
        return metrics

    @property
    def folds(self) -> dict[str, np.ndarray]:
        """The `rows`, `accuracy` and `log_loss` of each fold. Leave-one-out counts as one."""
        return self._totals.fold_metrics()

    @property
    def per_class(self) -> list[dict[str, Any]]:
        """Each class's precision, recall, F1 and tested rows."""
        columns = (self.classes, *(column.tolist() for column in precision_recall(self.confusion)))
        names = ("class", "precision", "recall", "f1", "rows")
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    def to_dict(self) -> dict[str, Any]:
        """The results as plain data."""
        return {
            "method": self.method,
            "tested": self._totals.n_rows,
            "correct": int(self.confusion.trace()),
            **self.metrics,
            "classes": list(self.classes),
            "confusion": self.confusion.tolist(),
            "per_class": self.per_class,
            "folds": {name: values.tolist() for name, values in self.folds.items()},
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        metrics = self._totals.metrics()
        return f"Evaluation({self.method}: accuracy {metrics['accuracy']:.4f}, log loss {metrics['log_loss']:.4f})"


def blank_evaluation(rounds: Sequence[Folds], most_cells: float = np.inf) -> Evaluation:
    """An evaluation that is ready for these folds' rows, and keeps about `most_cells` probabilities at most."""
    first, census = rounds[0], rounds[0].census
    n_folds = 1 if isinstance(first, LeaveOneOut) else sum(folds.n_folds for folds in rounds)
    kept = most_cells / (census.n_rows * len(census.classes) * len(rounds))
    result = Evaluation(
        census.classes, census.n_rows, _method(rounds), int(census.counts.argmax()), n_folds, kept
    )
    needed = first.n_folds if isinstance(first, KFold) else 2
    rare = [f"{label} ({n})" for label, n in zip(census.classes, census.counts, strict=True) if n < needed]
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
    if unlabelled := census.n_rows - int(census.counts.sum()):
        result.notes.append(
            Message("Rows without a label were neither learned nor tested: {n:,}.", n=unlabelled)
        )
    if len(census.classes) == 1:
        result.notes.append(
            Message("There is only one class, so every prediction is right. Is the target the right column?")
        )
    return result


def _method(rounds: Sequence[Folds]) -> str:
    first = rounds[0]
    if isinstance(first, LeaveOneOut):
        return Message("leave-one-out")
    if not isinstance(first, KFold | Holdout):
        return Message("{n} given splits", n=sum(folds.n_folds for folds in rounds))
    seeds = plural(
        "seed {first}",
        "seeds {first} to {last}",
        len(rounds),
        first=first.seed,
        last=first.seed + len(rounds) - 1,
    )
    if isinstance(first, KFold):
        return Message("{n}-fold cross-validation, {seeds}", n=first.n_folds, seeds=seeds)
    return Message("hold-out of {n:,} rows, {seeds}", n=first.tested.sum(), seeds=seeds)


def evaluate(
    spec: Spec, source: Source, rounds: Sequence[Folds], threads: Threads, most_cells: float = np.inf
) -> Evaluation:
    """Test every fold of every repeat on a model of the other rows."""
    result, before = blank_evaluation(rounds, most_cells), 0
    for folds in rounds:
        for tested in OutOfFold(spec, source, folds, threads, fit):
            result.add(tested._replace(folds=tested.folds + before))
        before += folds.n_folds
    return result


def evaluate_on(model: Model, test: Source, threads: Threads, most_cells: float = np.inf) -> Evaluation:
    """Test a fitted model on other rows. A class that it never saw has the probability 0."""
    census = ClassCounts.of(test, threads)
    spelled = Matcher(model.classes).respell(census.classes)
    classes = sorted_classes([*model.classes, *spelled])
    if set(spelled).isdisjoint(model.classes):
        raise DataError(
            "{data} has none of the classes that were learned: it has {found!r}, and the model "
            "{known!r}. Check its target column.",
            data=test.name,
            found=spelled[0],
            known=model.classes[0],
        )
    place = {label: at for at, label in enumerate(classes)}
    columns, places = [place[label] for label in model.classes], np.array([place[label] for label in spelled])
    kept = most_cells / (census.n_rows * len(classes))
    result = Evaluation(
        classes,
        census.n_rows,
        Message("test on {data}", data=test.name),
        columns[model.tally.totals.argmax()],
        1,
        kept,
    )

    def job(batch: Batch) -> Tested:
        actual, proba = census.actual(batch), np.zeros((batch.n_rows, len(classes)))
        proba[:, columns] = predict_batch(model, batch, "proba", threads)
        rows = np.flatnonzero(actual >= 0)
        return Tested(census.first_rows[batch.part] + rows, 0 * rows, places[actual[rows]], proba[rows])

    for tested in threads.map(test, job):
        result.add(tested)
    if new := [str(label) for label in classes if label not in model.classes]:
        result.notes.append(
            Message(
                "Classes that only the test rows have, and so are always missed: {names}.",
                names=listed(new, 10),
            )
        )
    if unlabelled := census.n_rows - int(census.counts.sum()):
        result.notes.append(Message("Test rows without a label were not scored: {n:,}.", n=unlabelled))
    return result
