"""ROC, precision-recall and reliability curves of held-out probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.studies.performance.cross_validation import CrossValidation
from tallybayes.studies.performance.cutoffs import Ranked
from tallybayes.studies.performance.evaluation import Evaluation
from tallybayes.studies.performance.metrics import CONFIDENCE_BINS
from tallybayes.studies.result import Result, name_of
from tallybayes.studies.sample import StudySample
from tallybayes.training.model import Spec

GRID = np.linspace(0, 1, 401)
ISOTONIC_ROWS = 1_000
"""An isotonic curve is not thrown by a few extreme scores, but with fewer rows it follows the noise."""


@dataclass(frozen=True)
class ModelCurves:
    model: str
    true_positive_rate: np.ndarray
    """At each false positive rate of the grid."""
    precision: np.ndarray
    """At each recall of the grid."""
    roc_auc: float
    average_precision: float
    stated: np.ndarray
    """The mean probability in each bin that has rows. There are ten bins, or fewer under 200 rows."""
    observed: np.ndarray
    """The share of those rows in which it came true."""
    rows: np.ndarray
    log_loss: float


@dataclass(frozen=True)
class Curves(Result):
    """With two classes, the curves of the rarer. With more, the mean of each class's against the rest."""

    positive: Label | None
    """None for more than two classes. Reliability is then that of the most probable class."""
    share: float
    """The precision of guessing."""
    grid: np.ndarray
    models: list[ModelCurves]


def before_and_after(spec: Spec, sample: StudySample) -> list[Spec]:
    """A model without calibration, and with its own or the kind that suits these rows."""
    for_few = "platt" if len(sample.classes) == 2 else "temperature"
    method = spec.calibration or ("isotonic" if sample.batch.n_rows >= ISOTONIC_ROWS else for_few)
    return [replace(spec, calibration=None), replace(spec, calibration=method)]


def performance_curves(validation: CrossValidation, specs: Sequence[Spec]) -> Curves:
    """The curves of each model. A calibration is fitted inside each fold."""
    results = [validation.run(spec).evaluation for spec in specs]
    counts, classes = np.bincount(results[0].tested.actual, minlength=2), validation.sample.classes
    positive = int(counts[1] <= counts[0]) if len(classes) == 2 else None
    judged = np.flatnonzero(counts).tolist() if positive is None else [positive]
    models = [
        _curves(name_of(spec), result, judged, positive) for spec, result in zip(specs, results, strict=True)
    ]
    share = float(counts[judged].mean() / counts.sum())
    return Curves(None if positive is None else classes[positive], share, GRID, models)


def _curves(name: str, evaluation: Evaluation, judged: list[int], positive: int | None) -> ModelCurves:
    _, _, actual, proba = evaluation.tested
    by_class = [_one_against_rest(actual == k, proba[:, k]) for k in judged]
    rate, precision, area, average = (np.mean(values, axis=0) for values in zip(*by_class, strict=True))
    named = proba.argmax(axis=1) if positive is None else np.full(len(actual), positive)
    stated = proba[np.arange(len(actual)), named]
    n_bins = max(3, min(CONFIDENCE_BINS, len(actual) // 20))
    level = np.minimum(stated * n_bins, n_bins - 1).astype(np.int64)
    rows = np.bincount(level)
    stated, observed = (
        np.bincount(level, values)[rows > 0] / rows[rows > 0] for values in (stated, named == actual)
    )
    ranking, loss = (rate, precision, float(area), float(average)), evaluation.metrics["log_loss"]
    return ModelCurves(name, *ranking, stated, observed, rows[rows > 0], loss)


def _one_against_rest(is_class: np.ndarray, proba: np.ndarray) -> tuple[np.ndarray, np.ndarray, float, float]:
    ranked = Ranked.of(is_class, proba)
    recall, precision = ranked.recall, ranked.precision[1:]
    return (
        np.interp(GRID, ranked.false_positive_rate, recall),
        precision[np.searchsorted(recall[1:], GRID).clip(0, len(precision) - 1)],
        ranked.roc_auc,
        ranked.average_precision,
    )
