"""Recording a model's `Reference` from a sample of its training rows.

The sample is copied from the batches as training reads them, so it costs no pass. A model is surer of the rows
that it learned than of new ones, so each sampled row is also scored by the model that has forgotten its fold.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.source import Source
from tallybayes.errors import TallyError
from tallybayes.scoring.features import cells_between
from tallybayes.scoring.reference import Reference
from tallybayes.studies.data.baseline import UNKNOWN_SHARES, Baseline, Words
from tallybayes.tallies.coding import halfway
from tallybayes.tallies.statistic import class_places
from tallybayes.training.executor import Executor, Threads
from tallybayes.training.incremental import forget
from tallybayes.training.model import Model
from tallybayes.training.predicting import predict_batch

SAMPLE_ROWS, SAMPLE_CELLS, MOST_COLUMNS = 2_000, 200_000, 1_000
FOLDS = 5
"""No more than one in so many training rows is held out at a time."""
OVERFIT = 1.1
"""From this ratio of held-out to training loss, the held-out scores are the reference."""
NEGLIGIBLE = 0.005
"""A rise of the loss by less than this for each row does not count."""


class TrainingSample:
    """Keeps some rows of each batch of a source."""

    def __init__(self) -> None:
        self._parts: dict[int, tuple[int, Batch]] = {}

    def watching(self, source: Source, executor: Executor) -> Source:
        """The source to train on. On a cluster, the batches stay with the workers and nothing is sampled."""
        if not isinstance(executor, Threads):
            return source
        n_rows = max(100, min(SAMPLE_ROWS, SAMPLE_CELLS // source.schema.n_columns))
        quota = -(-n_rows // max(len(source.parts), 1))

        def keep(batch: Batch) -> Batch:
            if batch.part not in self._parts:
                rows = np.arange(min(batch.n_rows, quota))
                if batch.n_rows > quota:
                    rows = np.random.default_rng(batch.part).choice(batch.n_rows, quota, replace=False)
                self._parts[batch.part] = batch.n_rows, batch[rows]
            return batch

        return source.mapped(keep)

    def recorded_in(self, model: Model) -> Model:
        """The model that was trained on the source, with its reference."""
        parts = [part for _, part in sorted(self._parts.items()) if part[0]]
        if not parts:
            return model
        rate = min(rows.n_rows / n_rows for n_rows, rows in parts)  # So that a short batch counts for less.
        sample = Batch.stack([rows[: max(1, round(rate * n_rows))] for n_rows, rows in parts])
        return replace(model, reference=_reference(model, sample, min(FOLDS, math.ceil(FOLDS * rate))))


def _reference(model: Model, sample: Batch, n_folds: int) -> Reference:
    weights = sample.row_weights
    weights = weights * weights.sum() / max(weights @ weights, 1e-300)  # They add up to the effective rows.
    is_narrow = isinstance(sample.numeric, np.ndarray) and sample.numeric.shape[1] <= MOST_COLUMNS
    columns = np.asarray(sample.numeric, np.float64).T if is_narrow else np.empty((0, 0))
    edges = np.array([deciles(column) for column in columns]).reshape(-1, 9)
    numbers = [np.bincount(cells_between(*pair), weights, 11) for pair in zip(edges, columns, strict=True)]
    nothing = np.empty(0)
    reference = Reference(edges, np.reshape(numbers, (-1, 11)), nothing, nothing, np.empty((0, 0)))
    held_out = np.full((sample.n_rows, len(model.classes)), -np.inf)
    texts = np.zeros((model.schema.width("text"), len(UNKNOWN_SHARES) + 2))
    try:
        for rows, fold, rest in _folds(model, sample, n_folds):
            places = class_places(rest.classes, model.classes)
            held_out[np.ix_(rows, places)] = predict_batch(rest, fold, "log_proba")
            for term in Baseline.of(rest).texts:
                texts[term.part.source.column] += Words.of(term, fold).histogram()  # type: ignore[union-attr]
    except TallyError:  # The model cannot forget these rows.
        return reference
    assert sample.labels is not None
    # The folds' models differ a little from the whole, which blurs scores that take few values.
    learned = predict_batch(model, sample, "log_proba")
    scores = held_out if _overfits(held_out, learned, sample.labels.codes_in(model.classes)) else learned
    score_edges = deciles(_log_odds(scores)) if len(model.classes) == 2 else nothing
    counts = count_scores(scores, score_edges, weights)
    return replace(reference, score_edges=score_edges, scores=counts, texts=texts)


def _folds(model: Model, sample: Batch, n_folds: int) -> Iterator[tuple[np.ndarray, Batch, Model]]:
    for rows in np.array_split(np.random.default_rng(0).permutation(sample.n_rows), n_folds):
        if len(rows):
            fold = sample[rows]
            yield (
                rows,
                fold,
                forget(model, Source.of(fold), Threads(1)) if model.spec.is_incremental else model,
            )


def _overfits(held_out: np.ndarray, learned: np.ndarray, actual: np.ndarray) -> bool:
    """Whether held-out rows give more probability to wrong classes, in all and in most classes.

    Where only some classes lose, the folds' models merely lean another way.
    """
    rows = np.flatnonzero(actual >= 0)
    new, old = (
        np.bincount(actual[rows], -np.expm1(logs[rows, actual[rows]])) for logs in (held_out, learned)
    )
    return bool(
        new.sum() > OVERFIT * old.sum() + NEGLIGIBLE * len(rows) and (new > old).sum() > (new < old).sum()
    )


def deciles(numbers: np.ndarray) -> np.ndarray:
    """Nine edges, each halfway from a decile to the next larger number. Equal numbers give equal edges."""
    ordered = np.sort(numbers[~np.isnan(numbers)])
    if not len(ordered):
        return np.zeros(9)
    below = ordered[(np.arange(1, 10) * len(ordered) - 1) // 10]
    if len(lower := ordered[ordered < ordered[-1]]):  # So that the largest number has an edge below it.
        below = below.clip(max=lower[-1])
    return halfway(below, ordered[np.searchsorted(ordered, below, "right").clip(max=len(ordered) - 1)])


def _log_odds(log_proba: np.ndarray) -> np.ndarray:
    return np.diff(log_proba.clip(-1e9))[:, 0].round(9)  # Rounded, so that the order of a sum does not count.


def count_scores(log_proba: np.ndarray, edges: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The rows in each bin of the score, as `Reference` defines them."""
    if len(edges):
        return np.bincount(np.searchsorted(edges, _log_odds(log_proba)), weights, len(edges) + 1)
    return np.bincount(log_proba.argmax(axis=1), weights, log_proba.shape[1])
