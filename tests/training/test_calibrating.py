import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, log_softmax, softmax
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import tallybayes as tb
from tallybayes.scoring.calibration import Platt, Temperature
from tallybayes.training.calibrating import fit_isotonic, fit_platt, fit_temperature


def overconfident(n_classes, seed):
    """One column ten times over."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, n_classes, 3000)
    return np.tile(rng.normal(y, 1)[:, None], 10), y


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("method", ["temperature", "platt", "isotonic"])
def test_calibration_undoes_double_counting(method, n_classes, tmp_path):
    (X, y), (new, truth) = overconfident(n_classes, 0), overconfident(n_classes, 1)
    tb.NaiveBayes(calibration=method).fit(X, y).save(tmp_path / "m.tally")
    best = log_loss(truth, tb.NaiveBayes().fit(X[:, :1], y).predict_proba(new[:, :1]))
    assert log_loss(truth, tb.NaiveBayes().fit(X, y).predict_proba(new)) > 2 * best
    assert log_loss(truth, tb.load(tmp_path / "m.tally").predict_proba(new)) < best + 0.02


def test_temperature_keeps_the_predictions():
    X, y = overconfident(3, 0)
    assert_array_equal(
        tb.NaiveBayes(calibration="temperature").fit(X, y).predict(X), tb.NaiveBayes().fit(X, y).predict(X)
    )


def test_the_three_fits_beside_known_answers():
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 6, 20_000).round(1)
    y, ones = (rng.random(len(odds)) < expit(odds / 4)) * 1, np.ones(len(odds))
    assert fit_temperature(log_softmax(np.stack([0 * odds, odds], 1), axis=1), y, ones) == pytest.approx(
        (4, np.inf), rel=0.05
    )
    line = LogisticRegression(tol=1e-9).fit(odds[:, None], y)  # On so many rows, its penalty hardly shows.
    assert_allclose(fit_platt(odds, y, ones), [line.coef_[0, 0], line.intercept_[0], np.inf], atol=1e-4)
    assert_allclose(
        np.interp(odds, *fit_isotonic(odds, y, ones)), IsotonicRegression().fit_transform(odds, y), atol=1e-12
    )


@pytest.mark.parametrize("method", ["temperature", "platt", "isotonic"])
@pytest.mark.parametrize("labels", ["a", "ab", "aab", "aabbc"])
def test_a_few_rows_give_sound_probabilities(method, labels):
    X = np.arange(len(labels))[:, None] ** 2
    assert_allclose(tb.NaiveBayes(calibration=method).fit(X, list(labels)).predict_proba(X).sum(axis=1), 1)


def test_huge_scores_do_not_flatten_the_rest():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 2, 5000)
    y, ones, odds = (rng.random(5000) < expit(truth)) * 1, np.ones(5000), np.sinh(3 * truth)
    log_proba = log_softmax(np.stack([0 * odds, odds], 1), axis=1)
    curves = {0: fit_platt(-odds, 1 - y, ones), 1: fit_platt(odds, y, ones)}
    for calibration in (Temperature(*fit_temperature(log_proba, y, ones)), Platt((0, 1), curves)):
        assert_allclose(softmax(calibration.adjusted(log_proba), axis=1)[:, 1], expit(truth), atol=0.03)


@pytest.mark.parametrize("method", ["temperature", "platt", "isotonic"])
def test_a_calibration_of_few_rows_keeps_the_held_out_ranking(watermelon, method):
    """A far score once flattened each fold's line, and the folds' intercepts then ranked the rows backwards."""
    plain, calibrated = (
        tb.cross_validate(tb.NaiveBayes(calibration=calibration), *watermelon, cv="loo").metrics
        for calibration in (None, method)
    )
    assert calibrated["roc_auc"] > plain["roc_auc"] - (0.03 if method == "platt" else 0.12) > 0.5
    assert calibrated["log_loss"] < plain["log_loss"]


def test_platts_line_rises_even_where_the_scores_mislead():
    odds = np.linspace(-3, 3, 500)
    assert fit_platt(odds, (odds < 0) * 1.0, np.ones(500))[0] > 0
