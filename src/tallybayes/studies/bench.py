"""Some rows and their folds. Every model and setting that is tried on a bench meets the same folds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from time import perf_counter
from typing import NamedTuple

import numpy as np

from tallybayes.compiled import announcing_compilation
from tallybayes.data.batch import Batch
from tallybayes.data.source import Source
from tallybayes.errors import DataError
from tallybayes.models.model import Model
from tallybayes.models.spec import Spec
from tallybayes.models.summary import changed_options
from tallybayes.studies.performance.evaluation import Evaluation, blank_evaluation, evaluate, plan_folds
from tallybayes.studies.rows import MOST_WORK, Rows, row_work
from tallybayes.training.executor import Threads
from tallybayes.training.fitting import fit
from tallybayes.training.folds import Census, LeaveOneOut
from tallybayes.training.out_of_fold import OutOfFold, Tested

KEPT_COUNTS = 1 << 26
"""How many numbers the fold models that are kept for later studies may hold together."""
FEW_ROWS = 50
BRIEF = 0.7
"""In seconds."""


class Fold(NamedTuple):
    """One split of the rows."""

    number: int
    """Counted through all the repeats."""
    test: np.ndarray
    """The places of the held-out rows. All the others are trained on."""


@dataclass(frozen=True)
class Run:
    """One model's held-out predictions, and the time that all its folds took."""

    evaluation: Evaluation
    seconds: float


def name_of(spec: Spec) -> str:
    """A model as `compare --model` spells it, such as `nb:numeric=kde`."""
    options = {
        name: value for name, value in changed_options(spec).items() if name not in ("kinds", "classes")
    }
    return spec.name + ":" * bool(options) + ",".join(f"{name}={value}" for name, value in options.items())


def is_same(a: Spec, b: Spec) -> bool:
    """Whether two specs give the same model."""
    return type(a) is type(b) and not set(a.differences(b)) - {"kinds"}


class Bench:
    """It remembers what it has run, so that several studies of one model fit its folds once."""

    def __init__(
        self,
        rows: Rows,
        threads: Threads,
        cv: int | str | None = None,
        holdout: float | None = None,
        repeats: int = 1,
    ) -> None:
        """Without `cv`: 10 folds, 5 where the rows are much work, and leave-one-out where they are few."""
        if rows.measured is not None:
            raise DataError(
                f"The target {rows.target!r} is continuous, so it can be inspected but not learned."
            )
        if len(rows.classes) < 2:
            raise DataError(f"{rows.name} has one class only. Is {rows.target!r} the column to predict?")
        if cv is None and rows.batch.n_rows < FEW_ROWS and repeats == 1:
            cv = "loo"
        elif cv is None:
            cv = 5 if rows.batch.n_rows * row_work(rows.schema, len(rows.classes)) > MOST_WORK / 3 else 10
        self.rows, self.threads, self.source = rows, threads, Source.of(rows.batch)
        self.holdout = holdout
        self.rounds = plan_folds(Census.of(self.source, threads), cv, holdout, rows.seed, repeats)
        self.folds: list[Fold] = []
        for folds in self.rounds:
            own = folds.of(rows.batch)
            self.folds += [
                Fold(len(self.folds) + fold, np.flatnonzero(own == fold)) for fold in range(folds.n_folds)
            ]
        self._models: list[tuple[Spec, list[tuple[Fold, Model]]]] = []
        self._runs: list[tuple[Spec, Run]] = []
        self._room = KEPT_COUNTS

    @property
    def is_leave_one_out(self) -> bool:
        return isinstance(self.rounds[0], LeaveOneOut)

    def training_rows(self, fold: Fold) -> np.ndarray:
        """The places of the rows that a fold's model learns from."""
        return np.delete(np.arange(self.rows.batch.n_rows), fold.test)

    def fit(self, spec: Spec, batch: Batch | None = None) -> Model:
        """A model of all the rows, or of a batch of them, that knows of every class."""
        source = self.source if batch is None else Source.of(batch)
        return fit(replace(spec, classes=self.rows.classes), source, self.threads)

    def models(self, spec: Spec) -> Iterator[tuple[Fold, Model]]:
        """Each fold with the model of the other rows."""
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

    def judge(self, answers: Iterable[tuple[Fold, np.ndarray]]) -> Evaluation:
        """The evaluation of each fold's probabilities for its held-out rows."""
        result = blank_evaluation(self.rounds)
        for fold, proba in answers:
            result.add(
                Tested(fold.test, np.full(len(proba), fold.number), self.rows.actual[fold.test], proba)
            )
        return result

    def run(self, spec: Spec) -> Run:
        """Cross-validate a model, and time it."""
        for known, run in self._runs:
            if is_same(known, spec):
                return run
        is_fitted = any(is_same(known, spec) for known, _ in self._models)
        self._runs.append((spec, timed(lambda again: self.evaluate(spec, afresh=again or is_fitted))))
        return self._runs[-1][1]

    def evaluate(self, spec: Spec, afresh: bool = False) -> Evaluation:
        """Cross-validate a model. `afresh` fits its folds even if they are remembered."""
        if afresh or (self.is_leave_one_out and spec.fixed_layout(self.rows.schema) is not None):
            return evaluate(spec, self.source, self.rounds, self.threads)
        batch = self.rows.batch
        return self.judge((fold, model.scorer.proba(batch[fold.test])) for fold, model in self.models(spec))


def timed(job: Callable[[bool], Evaluation]) -> Run:
    """Time a job. It runs again, and is told so, if much of the time may have gone on loading code."""
    compiled: list[bool] = []
    start = perf_counter()
    with announcing_compilation(lambda: compiled.append(True)):
        result = job(False)
    if compiled or perf_counter() - start < BRIEF:
        start = perf_counter()
        job(True)
    return Run(result, perf_counter() - start)
