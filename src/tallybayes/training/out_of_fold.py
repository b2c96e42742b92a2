"""Scoring each row by a model that has not seen it.

A model that is only a tally is counted once: a fold's model is the total less that fold. Any other model
has learned from labels beyond counting, so it is fitted again for each fold. Both give a refit's answer.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Coded
from tallybayes.data.source import Source
from tallybayes.errors import ModelError, OptionError
from tallybayes.scoring.scorer import log_softmax, settle_impossible, softmax
from tallybayes.scoring.smoothing import log
from tallybayes.scoring.terms import row_slices
from tallybayes.tallies.tally import Layout, Tally
from tallybayes.training.executor import Executor, Threads, add_up
from tallybayes.training.folds import TRAIN_ONLY, UNUSED, Folds, LeaveOneOut, LeftOut
from tallybayes.training.model import Model, Spec
from tallybayes.training.passes import count, count_batch
from tallybayes.training.predicting import Answer, predict_batch

Fit = Callable[[Spec, Source, Executor], Model]

MOST_REFITS = 5000
HELD_COUNTS = 1 << 25
"""How many numbers the models of several folds may hold together."""
HELD_FOLDS = 128
SHARED_ROWS = 1000
"""With fewer rows a fit is mostly Python, which threads cannot share."""
MANY_VALUES = 1000
"""With fewer, looking up all of a column's values is quicker than finding those that a fold uses."""


class Tested(NamedTuple):
    """Some held-out rows and their answers."""

    rows: np.ndarray
    """Their places in the source."""
    folds: np.ndarray
    actual: np.ndarray
    """The place of each row's class among the source's."""
    answers: np.ndarray


@dataclass(frozen=True, eq=False)
class _ByFold:
    """A tally for each fold."""

    tallies: Mapping[int, Tally]

    def __add__(self, other: "_ByFold") -> "_ByFold":
        a, b = self.tallies, other.tallies
        return _ByFold({**a, **b, **{fold: a[fold] + b[fold] for fold in sorted(a.keys() & b.keys())}})

    @property
    def n_counts(self) -> int:
        return sum(tally.n_counts for tally in self.tallies.values())


class OutOfFold:
    """The held-out rows of some folds, a batch at a time and in no particular order."""

    def __init__(
        self, spec: Spec, source: Source, folds: Folds, threads: Threads, fit: Fit, answer: Answer = "proba"
    ) -> None:
        """The answers have a column for each of the source's classes."""
        self.spec, self.source, self.folds = replace(spec, classes=folds.class_counts.classes), source, folds
        self.threads, self.fit, self.answer = threads, fit, answer
        self.layout = self.spec.fixed_layout(source.schema) if spec.calibration is None else None

    def __iter__(self) -> Iterator[Tested]:
        if isinstance(self.folds, LeaveOneOut) and self.layout is not None:
            return self._leave_one_out(self.layout)
        return self._test_all(self.models())

    def models(self) -> Iterator[dict[int, Model]]:
        """Each fold's model, as many at a time as fit in memory."""
        layout, every = self.layout, range(self.folds.n_folds)
        if layout is None:
            if len(every) > MOST_REFITS:
                raise OptionError(
                    "With these options {title} is fitted again for each fold, and {n:,} folds are past the "
                    "limit of {limit:,}. Use fewer, such as 10.",
                    title=self.spec.title,
                    n=len(every),
                    limit=MOST_REFITS,
                )
            return self._from_refits(every)
        if len(every) > HELD_FOLDS:
            return self._from_tallies(layout, count(layout, self.source, self.threads), every)
        tallies = self._count_folds(layout, range(TRAIN_ONLY, len(every)))
        return self._from_tallies(layout, add_up(tallies.values()), every, tallies)

    def _test_all(self, groups: Iterator[dict[int, Model]]) -> Iterator[Tested]:
        return chain.from_iterable(map(self.test, groups))

    def _from_refits(self, folds: range) -> Iterator[dict[int, Model]]:
        """A source of one batch gives the threads little to share, so there each takes a fold."""
        is_shared = len(self.source.parts) == 1 and self.folds.class_counts.n_rows >= SHARED_ROWS
        threads = Threads(self.threads.n_jobs) if is_shared else self.threads  # One progress bar is enough.
        at_once = 1  # Until a first model has shown its size.
        while folds:
            some, folds = folds[:at_once], folds[at_once:]
            models = threads.each(lambda fold: self._refit(fold, threads).ready(), some)
            if is_shared:
                at_once = min(max(1, HELD_COUNTS // (4 * models[0].tally.n_counts + 1)), threads.n_jobs)
            if self.threads.progress is not None and len(self.source.parts) == 1:
                self.threads.progress(some.stop, self.folds.n_folds)
            yield dict(zip(some, models, strict=True))
            del models

    def _refit(self, fold: int, threads: Threads) -> Model:
        def others(batch: Batch) -> Batch:
            row_folds = self.folds.of(batch)
            return batch[np.flatnonzero((row_folds != fold) & (row_folds != UNUSED))]

        return self.fit(self.spec, self.source.changed(others), threads)

    def _from_tallies(
        self, layout: Layout, total: Tally, folds: Sequence[int], known: Mapping[int, Tally] | None = None
    ) -> Iterator[dict[int, Model]]:
        def model_without(fold: int, tally: Tally) -> Model:
            try:
                return Model.of(self.spec, self.source.schema, layout, total - tally).ready()
            except ModelError:  # The subtraction would cancel.
                return self._refit(fold, self.threads).ready()

        at_once = min(max(1, HELD_COUNTS // (2 * total.n_counts + 1)), HELD_FOLDS)
        for start in range(0, len(folds), at_once):
            some = folds[start : start + at_once]
            tallies = known or self._count_folds(layout, some)
            some = [fold for fold in some if fold in tallies]
            models = self.threads.each(lambda fold: model_without(fold, tallies[fold]), some)  # noqa: B023
            yield dict(zip(some, models, strict=True))

    def _count_folds(self, layout: Layout, folds: Sequence[int]) -> Mapping[int, Tally]:
        def job(batch: Batch) -> _ByFold:
            return _ByFold(
                {fold: count_batch(layout, batch[rows]) for fold, rows in self._rows(batch, folds)}
            )

        return self.threads.total(self.source, job).tallies

    def _rows(self, batch: Batch, folds: Sequence[int]) -> Iterator[tuple[int, np.ndarray]]:
        row_folds = self.folds.of(batch)
        return ((fold, rows) for fold in folds if len(rows := np.flatnonzero(row_folds == fold)))

    def test(self, models: Mapping[int, Model]) -> Iterator[Tested]:
        """The rows of some folds, each scored by its fold's model."""

        def job(batch: Batch) -> list[Tested]:
            actual = self.folds.class_counts.actual(batch)
            first = self.folds.class_counts.first_rows[batch.part]
            return [
                Tested(first + rows, np.full(len(rows), fold), actual[rows], answers)
                for fold, rows in self._rows(batch, list(models))
                for answers in [
                    predict_batch(models[fold], _held_out(batch, rows), self.answer, self.threads)
                ]
            ]

        for tested in self.threads.map(self.source, job):
            if tested:
                yield Tested(*map(np.concatenate, zip(*tested, strict=True)))

    def _leave_one_out(self, layout: Layout) -> Iterator[Tested]:
        """Subtract each row's counts as it is scored. A row for which that would cancel gets a fold."""
        total = count(layout, self.source, self.threads)
        model, unsure = Model.of(self.spec, self.source.schema, layout, total), []
        if (parts := self.spec.left_out(model)) is None:
            yield from self._test_all(self._from_tallies(layout, total, range(self.folds.n_folds)))
            return
        for tested in self.threads.map(self.source, partial(self._left_out, model, parts)):
            is_sure = ~np.isnan(tested.answers).any(axis=1)
            unsure += tested.rows[~is_sure].tolist()
            yield Tested(*(part[is_sure] for part in tested))
        yield from self._test_all(self._from_tallies(layout, total, unsure))

    def _left_out(
        self, model: Model, parts: Sequence[Callable[[LeftOut, np.ndarray], None]], batch: Batch
    ) -> Tested:
        actual = self.folds.class_counts.actual(batch)
        rows, n_classes = np.flatnonzero(actual >= 0), len(model.classes)
        weights = batch.row_weights
        scores = np.empty((len(rows), n_classes))
        for some in row_slices(len(rows), model.scorer.work):
            left_out = LeftOut(batch[rows[some]], actual[rows[some]], weights[rows[some]])
            shares = self.spec.prior_shares(left_out.totals_without(model.tally.totals), model.classes)
            scores[some] = priors = log(shares / shares.sum(axis=1, keepdims=True))
            for add_scores in parts:
                add_scores(left_out, scores[some])
            settle_impossible(scores[some], priors)
        places = self.folds.class_counts.first_rows[batch.part] + rows
        return Tested(
            places, places, actual[rows], (softmax if self.answer == "proba" else log_softmax)(scores)
        )


def _held_out(batch: Batch, rows: np.ndarray) -> Batch:
    """Some rows, without the many values of other rows, each of which a fold's model would look up."""
    chosen = batch[rows]
    if chosen.category is None:
        return chosen
    codes, levels = chosen.category.codes, list(chosen.category.levels)
    for at, values in enumerate(levels):
        if len(values) > max(len(rows), MANY_VALUES) and not isinstance(values, range):
            used, places = np.unique(np.append(codes[:, at], -1), return_inverse=True)
            codes[:, at], levels[at] = places[:-1] - 1, tuple(values[code] for code in used[1:].tolist())
    return replace(chosen, category=Coded(codes, tuple(levels)))
