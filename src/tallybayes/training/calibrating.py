"""Fitting a calibration to out-of-fold scores."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import isotonic_regression, minimize, minimize_scalar
from scipy.special import expit

from tallybayes.data.batch import Batch
from tallybayes.data.source import Source
from tallybayes.scoring.calibration import (
    LARGEST_LOG_ODDS,
    Calibration,
    Isotonic,
    Platt,
    Temperature,
    log_odds,
    softened,
)
from tallybayes.scoring.scorer import softmax
from tallybayes.tallies.tally import group_rows
from tallybayes.training.blas import one_blas_thread
from tallybayes.training.executor import Executor, Threads
from tallybayes.training.folds import ClassCounts, KFold
from tallybayes.training.model import Spec
from tallybayes.training.out_of_fold import OutOfFold
from tallybayes.training.passes import draw_sample, sample_limit

N_FOLDS = 5
MOST_SCORES = 2_000_000
"""Rows times classes that a map is fitted to."""
KNEES = (np.inf, 30.0, 1.0)
FEW_ROWS = 100
"""Fewer cannot show that a knee is needed, while one far score would flatten Platt's line. They get the lowest."""
PRIOR_ROWS = 20
"""The model's own probabilities weigh as much as so many rows, so that a few rows correct them only a little."""
LEAST_SLOPE = 0.05
"""In log odds at a score of average size. A flat line would erase the order of the rows."""


@one_blas_thread()
def calibrate(spec: Spec, source: Source, executor: Executor) -> Calibration:
    """Cross-validate on a bounded sample, and fit the map that makes those scores honest."""
    sample = draw_sample(source, sample_limit(source.schema), executor).batch()
    n_classes = len(group_rows(sample)[0])
    if sample.n_rows * n_classes > 10 * MOST_SCORES:
        sample = draw_sample(Source.of(sample), 10 * MOST_SCORES // n_classes, executor.threads).batch()
    if n_classes < 2 or sample.n_rows < 2:
        return Temperature(1.0)
    class_counts, log_proba, actual, weights = _out_of_fold(
        replace(spec, calibration=None), sample, executor.threads
    )
    if spec.calibration == "temperature":
        return Temperature(*fit_temperature(log_proba, actual, weights))
    kind, fit_curve = (Platt, fit_platt) if spec.calibration == "platt" else (Isotonic, fit_isotonic)
    odds, present = log_odds(log_proba), np.unique(actual).tolist()
    trust, curves = PRIOR_ROWS / (PRIOR_ROWS + weights.sum()), {}
    for k in present if len(present) > 1 else []:
        targets = (1 - trust) * platt_targets(actual == k, weights) + trust * expit(odds[:, k])
        curves[class_counts.classes[k]] = fit_curve(odds[:, k], targets, weights)
    return kind(class_counts.classes, curves)


def _out_of_fold(
    spec: Spec, sample: Batch, threads: Threads
) -> tuple[ClassCounts, np.ndarray, np.ndarray, np.ndarray]:
    """The rows whose actual class was possible. The others would be infinitely wrong under any calibration."""
    source = Source.of(replace(sample, part=0))
    class_counts = ClassCounts.of(source, threads)
    folds = KFold(class_counts, min(N_FOLDS, sample.n_rows))
    tested = list(OutOfFold(spec, source, folds, threads, type(spec).fit, "log_proba"))
    rows, _, actual, log_proba = map(np.concatenate, zip(*tested, strict=True))
    weights = sample.row_weights[rows]
    kept = np.isfinite(log_proba[np.arange(len(rows)), actual])
    kept &= np.random.default_rng(0).random(len(rows)) * log_proba.size < MOST_SCORES
    return class_counts, log_proba[kept], actual[kept], weights[kept]


def fit_temperature(log_proba: np.ndarray, actual: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The temperature and knee with the lowest log loss.

    Labels are smoothed: 1 / (rows + 2) of each goes to its strongest rival, so that a few rows that are
    all right do not make the model certain.
    """
    if not len(actual):
        return 1.0, np.inf
    rows, smoothing, rivals = np.arange(len(actual)), 1 / (weights.sum() + 2), log_proba.copy()
    rivals[rows, actual] = -np.inf
    rival = np.where(np.isfinite(rivals).any(axis=1), rivals.argmax(axis=1), actual)

    gaps = (log_proba - log_proba.max(axis=1, keepdims=True)).clip(-LARGEST_LOG_ODDS)

    def fit(knee: float) -> tuple[float, list[float]]:
        scores = softened(gaps, knee)
        aimed = weights @ ((1 - smoothing) * scores[rows, actual] + smoothing * scores[rows, rival])

        def loss(log_temperature: float) -> float:
            temperature = np.exp(log_temperature)
            return -weights @ np.log(softmax(scores / temperature).max(axis=1)) - aimed / temperature

        found = minimize_scalar(loss, bounds=(-3, 20), method="bounded", options={"xatol": 1e-5})
        return found.fun, [float(np.exp(found.x))]

    temperature, knee = _with_best_knee(fit, weights.sum())
    return temperature, knee


def _with_best_knee(fit: Callable[[float], tuple[float, list[float]]], n_rows: float) -> list[float]:
    """A fit's values and its knee. A knee must lower the summed loss by log(rows) to be used at all."""
    fits = [
        (loss + np.log1p(n_rows) * (knee < np.inf), [*values, knee])
        for knee in KNEES
        for loss, values in [fit(knee)]
    ]
    return min(fits, key=lambda fitted: fitted[0])[1]


def platt_targets(is_class: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Platt's stand-ins for 1 and 0: (positives + 1) / (positives + 2) and 1 / (negatives + 2)."""
    positives, negatives = weights[is_class].sum(), weights[~is_class].sum()
    return np.where(is_class, (positives + 1) / (positives + 2), 1 / (negatives + 2))


def fit_platt(odds: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The slope, intercept and knee with the lowest log loss. The slope is positive, so the order stays."""
    weights = weights * (np.abs(odds) < LARGEST_LOG_ODDS)  # No line can soften a certainty.
    if not weights.any():
        return np.array([1.0, 0.0, np.inf])
    shares = weights / weights.sum()

    def fit(knee: float) -> tuple[float, list[float]]:
        x = softened(odds, knee)
        x = x / (scale := shares @ np.abs(x) or 1.0)

        def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
            z = line[0] * x + line[1]
            errors = shares * (expit(z) - targets)
            return shares @ (np.logaddexp(0, z) - targets * z), np.array([errors @ x, errors.sum()])

        bounds, options = [(LEAST_SLOPE, None), (None, None)], {"ftol": 1e-13, "gtol": 1e-8}
        found = minimize(loss, [LEAST_SLOPE, 0], jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return found.fun * weights.sum(), [found.x[0] / scale, found.x[1]]

    if weights.sum() < FEW_ROWS:
        return np.array([*fit(KNEES[-1])[1], KNEES[-1]])
    return np.array(_with_best_knee(fit, weights.sum()))


def fit_isotonic(odds: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The rising curve nearest to the targets, as its corners."""
    distinct, places = np.unique(odds, return_inverse=True)
    totals = np.bincount(places, weights)
    fitted = isotonic_regression(np.bincount(places, weights * targets) / totals, weights=totals)
    corners = np.unique([fitted.blocks[:-1], fitted.blocks[1:] - 1])
    return np.stack([distinct[corners], fitted.x[corners]])
