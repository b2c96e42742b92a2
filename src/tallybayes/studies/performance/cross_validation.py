"""Cross-validation of rows in memory. Every model and setting that a study tries meets the same folds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from tallybayes.compiled import announcing_compilation, interpreting
from tallybayes.data.batch import Batch
from tallybayes.data.source import Source
from tallybayes.errors import DataError
from tallybayes.studies.group_folds import GroupFolds
from tallybayes.studies.performance.evaluation import Evaluation
from tallybayes.studies.performance.held_out import blank_evaluation, evaluate
from tallybayes.studies.sample import MOST_WORK, StudySample, row_work
from tallybayes.studies.splitting import DEFAULT_FOLDS, Splitting
from tallybayes.training.executor import Threads
from tallybayes.training.fitting import fit
from tallybayes.training.folds import UNUSED, ClassCounts, LeaveOneOut
from tallybayes.training.model import Model, Spec
from tallybayes.training.out_of_fold import OutOfFold, Tested

KEPT_COUNTS = 1 << 26
"""How many numbers the fold models that are kept for later studies may hold together."""
FEW_ROWS = 50
BRIEF = 0.7
"""In seconds. In a run this short, loading code may have taken much of the time."""


@dataclass(frozen=True, eq=False)
class Fold:
    """One split of a sample's rows."""

    sample: StudySample
    number: int
    """Counted through all the repeats."""
    repeat: int
    test: np.ndarray
    """The places of the held-out rows."""
    in_use: np.ndarray
    """Whether each row takes part in this repeat."""

    @property
    def train(self) -> np.ndarray:
        """The places of the rows to learn from."""
        return np.setdiff1d(np.flatnonzero(self.in_use), self.test, assume_unique=True)

    @property
    def held_out(self) -> Batch:
        return self.sample.batch[self.test]

    @property
    def actual(self) -> np.ndarray:
        """The place of each held-out row's class."""
        return self.sample.actual[self.test]


@dataclass(frozen=True)
class Run:
    """One model's held-out predictions, and the time that all its folds took."""

    evaluation: Evaluation
    seconds: float


def is_same(a: Spec, b: Spec) -> bool:
    """Whether two specs give the same model."""
    return type(a) is type(b) and not set(a.differences(b)) - {"kinds"}


class CrossValidation:
    """A sample and its folds. Fitted models are cached, so several studies of one model fit its folds once.

    A study loops over `folds`, or over `models(spec)` to get each fold with its fitted model.
    """

    def __init__(self, sample: StudySample, threads: Threads, splitting: Splitting) -> None:
        """By default 10 folds, 5 where the rows are much work, and leave-one-out where they are few."""
        if sample.measured is not None:
            raise DataError(
                "The target {target!r} is continuous, so it can be inspected but not learned.",
                target=sample.target,
            )
        if len(sample.classes) < 2:
            raise DataError(
                "{data} has one class only. Is {target!r} the column to predict?",
                data=sample.name,
                target=sample.target,
            )
        n_rows = sample.batch.n_rows
        is_large = n_rows * row_work(sample.schema, len(sample.classes)) > MOST_WORK / 3
        default = "loo" if n_rows < FEW_ROWS and splitting.repeats == 1 else 5 if is_large else DEFAULT_FOLDS
        self.sample, self.threads, self.splitting = sample, threads, splitting
        self.source = Source.of(sample.batch)
        self.rounds = splitting.plan(self.source, ClassCounts.of(self.source, threads), threads, default)
        self.folds: list[Fold] = []
        for repeat, folds in enumerate(self.rounds):
            assigned = folds.of(sample.batch)
            in_use = assigned != UNUSED
            for fold in range(folds.n_folds):
                self.folds.append(
                    Fold(sample, len(self.folds), repeat, np.flatnonzero(assigned == fold), in_use)
                )
        self._models: list[tuple[Spec, list[tuple[Fold, Model]]]] = []
        self._runs: list[tuple[Spec, Run]] = []
        self._room = KEPT_COUNTS

    @property
    def is_leave_one_out(self) -> bool:
        return isinstance(self.rounds[0], LeaveOneOut)

    def fit(self, spec: Spec, batch: Batch | None = None) -> Model:
        """A model of all the rows, or of a batch of them, that knows of every class."""
        source = self.source if batch is None else Source.of(batch)
        return fit(replace(spec, classes=self.sample.classes), source, self.threads)

    def models(self, spec: Spec) -> Iterator[tuple[Fold, Model]]:
        """Each fold with the model of its training rows."""
        for known, models in self._models:
            if is_same(known, spec):
                yield from models
                return
        models, size, before = [], 0, 0
        for folds in self.rounds:
            for some in OutOfFold(spec, self.source, folds, self.threads, fit).models():
                for fold, model in some.items():
                    size += model.tally.n_counts
                    models.append((self.folds[before + fold], model))
                    if size > self._room:
                        models.clear()
                    yield self.folds[before + fold], model
            before += folds.n_folds
        if models:
            self._models.append((spec, models))
            self._room -= size

    def score(self, answers: Iterable[tuple[Fold, np.ndarray]]) -> Evaluation:
        """The evaluation of each fold's probabilities for its held-out rows."""
        result = blank_evaluation(self.rounds)
        for fold, proba in answers:
            result.add(Tested(fold.test, np.full(len(proba), fold.number), fold.actual, proba))
        return result

    def run(self, spec: Spec, is_timed: bool = False) -> Run:
        """Cross-validate a model, once. Its seconds are NaN unless `is_timed`, which may take a second run."""
        for known, run in self._runs:
            if is_same(known, spec) and not (is_timed and np.isnan(run.seconds)):
                return run
        if is_timed:
            is_fitted = any(is_same(known, spec) for known, _ in self._models)
            run = timed(lambda again: self.evaluate(spec, afresh=again or is_fitted))
        else:
            run = Run(self.evaluate(spec), np.nan)
        self._runs.append((spec, run))
        return run

    def with_entities(self, spec: Spec) -> Evaluation:
        """A model's evaluation, and beside it those on new entities."""
        result = self.run(spec).evaluation
        for name in self.splitting.entities:
            if name not in result.by_entity:
                grouped = CrossValidation(self.sample, self.threads, self.splitting.by_entity(name))
                result.by_entity[name] = evaluate(spec, self.source, grouped.rounds, self.threads)
        return result

    def independent_rows(self, result: Evaluation) -> int:
        """How many independent rows would pin the accuracy down as well as these, which may come in groups."""
        first, (rows, folds, actual, proba) = self.rounds[0], result.tested
        once = folds < first.n_folds
        if not isinstance(first, GroupFolds):
            return len(np.unique(rows))
        is_right = proba[once].argmax(axis=1) == actual[once]
        groups, errors = first.places(self.sample.batch)[rows[once]], is_right - is_right.mean()
        n_groups, spread = len(np.unique(groups)), float((np.bincount(groups, errors) ** 2).sum())
        design_effect = spread / (errors**2).sum() if spread else np.inf  # Kish (1965).
        return int(np.clip(len(errors) / design_effect, n_groups, len(errors)))

    def evaluate(self, spec: Spec, afresh: bool = False) -> Evaluation:
        """Cross-validate a model. `afresh` fits its folds even if they are remembered."""
        if afresh or (self.is_leave_one_out and spec.fixed_layout(self.sample.schema) is not None):
            return evaluate(spec, self.source, self.rounds, self.threads)
        return self.score((fold, model.scorer.proba(fold.held_out)) for fold, model in self.models(spec))


def timed(job: Callable[[bool], Evaluation]) -> Run:
    """Time a job. If it was brief or had to compile, time a second run instead, which is passed True."""
    compiled: list[bool] = []
    start = perf_counter()
    with interpreting(False), announcing_compilation(lambda: compiled.append(True)):
        result = job(False)
        if compiled or perf_counter() - start < BRIEF:
            start = perf_counter()
            job(True)
    return Run(result, perf_counter() - start)
