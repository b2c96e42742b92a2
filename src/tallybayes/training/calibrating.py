"""Fitting a calibration to out-of-fold scores."""

from dataclasses import replace

import numpy as np
from scipy.optimize import isotonic_regression, minimize, minimize_scalar
from scipy.special import expit

from tallybayes.data.batch import Batch
from tallybayes.data.source import Source
from tallybayes.models.calibration import (
    LARGEST_LOG_ODDS,
    Calibration,
    Isotonic,
    Platt,
    Temperature,
    log_odds,
)
from tallybayes.models.scorer import log_softmax
from tallybayes.models.spec import Spec
from tallybayes.tallies.tally import group_rows
from tallybayes.training.default.blas import one_blas_thread
from tallybayes.training.executor import Executor, Threads
from tallybayes.training.folds import Census, KFold
from tallybayes.training.learning import learn
from tallybayes.training.out_of_fold import OutOfFold
from tallybayes.training.passes import draw_sample, sample_limit

N_FOLDS = 5
MOST_SCORES = 20_000_000


@one_blas_thread()
def calibrate(spec: Spec, source: Source, executor: Executor) -> Calibration:
    """Cross-validate on a bounded sample, and fit the map that makes those scores honest."""
    sample = draw_sample(source, sample_limit(source.schema), executor).batch()
    classes = group_rows(sample)[0]
    if sample.n_rows * len(classes) > MOST_SCORES:
        sample = draw_sample(Source.of(sample), MOST_SCORES // len(classes), executor.threads).batch()
    if len(classes) < 2:
        return Temperature(1.0)
    census, log_proba, actual, weights = _out_of_fold(
        replace(spec, calibration=None), sample, executor.threads
    )
    if spec.calibration == "temperature":
        return Temperature(fit_temperature(log_proba, actual, weights))
    kind, fit_curve = (Platt, fit_platt) if spec.calibration == "platt" else (Isotonic, fit_isotonic)
    odds, present = log_odds(log_proba), np.unique(actual).tolist()
    curves = {
        census.classes[k]: fit_curve(odds[:, k], platt_targets(actual == k, weights), weights)
        for k in (present if len(present) > 1 else [])
    }
    return kind(census.classes, curves)


def _out_of_fold(
    spec: Spec, sample: Batch, threads: Threads
) -> tuple[Census, np.ndarray, np.ndarray, np.ndarray]:
    """The rows whose own class was possible. The others would be infinitely wrong under any calibration."""
    source = Source.of(replace(sample, part=0))
    census = Census.of(source, threads)
    folds = KFold(census, min(N_FOLDS, sample.n_rows))
    tested = list(OutOfFold(spec, source, folds, threads, learn, "log_proba"))
    rows, _, actual, log_proba = map(np.concatenate, zip(*tested, strict=True))
    weights = np.ones(len(rows)) if sample.weights is None else sample.weights[rows]
    kept = np.isfinite(log_proba[np.arange(len(rows)), actual])
    return census, log_proba[kept], actual[kept], weights[kept]


def fit_temperature(log_proba: np.ndarray, actual: np.ndarray, weights: np.ndarray) -> float:
    """The temperature with the lowest log loss.

    Each label is doubted by 1 / (rows + 2), in favour of its strongest rival, so that a few rows that are
    all right do not make the model certain.
    """
    if not len(actual):
        return 1.0
    rows, doubt, rivals = np.arange(len(actual)), 1 / (weights.sum() + 2), log_proba.copy()
    rivals[rows, actual] = -np.inf
    rival = np.where(np.isfinite(rivals).any(axis=1), rivals.argmax(axis=1), actual)

    def loss(log_temperature: float) -> float:
        scores = log_softmax(log_proba.clip(-LARGEST_LOG_ODDS) / np.exp(log_temperature))
        return -float(weights @ ((1 - doubt) * scores[rows, actual] + doubt * scores[rows, rival]))

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 20), method="bounded", options={"xatol": 1e-6}).x))


def platt_targets(is_class: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Platt's stand-ins for 1 and 0: (positives + 1) / (positives + 2) and 1 / (negatives + 2)."""
    positives, negatives = weights[is_class].sum(), weights[~is_class].sum()
    return np.where(is_class, (positives + 1) / (positives + 2), 1 / (negatives + 2))


def fit_platt(odds: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The slope and intercept with the lowest log loss. The slope is not negative, so the order stays."""
    weights = weights * (np.abs(odds) < LARGEST_LOG_ODDS)  # No line can soften a certainty.
    if not weights.any():
        return np.array([1.0, 0.0])
    scale, shares = np.average(np.abs(odds), weights=weights) or 1.0, weights / weights.sum()

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        z = line[0] * odds / scale + line[1]
        errors = shares * (expit(z) - targets)
        return shares @ (np.logaddexp(0, z) - targets * z), np.array([errors @ odds / scale, errors.sum()])

    options = {"ftol": 1e-14, "gtol": 1e-9}
    line = minimize(
        loss, [0, 0], jac=True, method="L-BFGS-B", bounds=[(0, None), (None, None)], options=options
    ).x
    return line / [scale, 1]


def fit_isotonic(odds: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The rising curve nearest to the targets, as its corners."""
    distinct, places = np.unique(odds, return_inverse=True)
    totals = np.bincount(places, weights)
    fitted = isotonic_regression(np.bincount(places, weights * targets) / totals, weights=totals)
    corners = np.unique([fitted.blocks[:-1], fitted.blocks[1:] - 1])
    return np.stack([distinct[corners], fitted.x[corners]])
