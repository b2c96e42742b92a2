"""Folds that come from tallies give what refits give."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, LeaveOneOut, RepeatedStratifiedKFold, TimeSeriesSplit

import tallybayes as tb
from tallybayes.data.read import arrays
from tallybayes.data.read.memory import source_of
from tallybayes.estimators.loading import ESTIMATORS
from tallybayes.studies.performance.held_out import evaluate
from tallybayes.studies.splitting import Splitting
from tallybayes.training import out_of_fold
from tallybayes.training.executor import Threads
from tallybayes.training.folds import ClassCounts


def refitted(model, X, y, splits, weights=None):
    """The mean of each row's probabilities under plain refits."""
    classes, rows = np.unique(y), getattr(X, "iloc", X)
    total, times = np.zeros((len(y), len(classes))), np.zeros((len(y), 1))
    for train, test in splits:
        own = clone(model).fit(rows[train], y[train], None if weights is None else weights[train])
        total[np.ix_(test, np.searchsorted(classes, own.classes_))] += own.predict_proba(rows[test])
        times[test] += 1
    return total / np.where(times > 0, times, np.nan)


def splits_of(result):
    rows, folds = result.tested.rows, result.tested.folds
    return [(np.sort(rows[folds != fold]), rows[folds == fold]) for fold in np.unique(folds)]


@pytest.mark.parametrize("cv", [5, "loo"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        tb.NaiveBayes(),
        tb.NaiveBayes(alpha=0, ddof=0),
        tb.NaiveBayes(shrink=2, prior="smoothed", ngrams=2, min_count=2, alpha=0.3),
        tb.NaiveBayes("bins", class_weight="balanced"),
        tb.NaiveBayes(keep=2),
        tb.TAN(),
    ],
    ids=repr,
)
def test_a_mixed_table(model, cv, weighted, mixed):
    X, y = mixed(36)
    y[7] = "d"  # This class, and some towns and words, are in one row alone.
    weights = np.random.default_rng(0).choice([0, 0.3, 1, 2.5], len(y)) if weighted else None
    model.set_params(kinds=mixed.kinds)
    result = tb.cross_validate(model, X, y, cv, sample_weight=weights)
    assert_allclose(result.proba, refitted(model, X, y, splits_of(result), weights), atol=1e-9)


@pytest.mark.parametrize("cv", [4, "loo"])
@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.filterwarnings("ignore:No column clearly")
def test_every_model(kind, cv):
    y = np.arange(24) % (2 if kind is tb.Scorecard else 3)
    X = np.random.default_rng(0).poisson(1 + y[:, None], (24, 3))
    X = sp.csr_array(X) if kind is tb.BernoulliNB else X
    result = tb.cross_validate(kind(), X, y, cv)
    assert_allclose(result.proba, refitted(kind(), X, y, splits_of(result)), atol=1e-9)


@pytest.mark.parametrize("cv", [3, "loo"])
def test_an_outlier_does_not_cancel_the_variance(cv):
    X, y = np.array([[5], [7], [1e9], [6.5], [1], [2], [4], [3]]), np.array(list("aaaabbbb"))
    X = np.column_stack([X, np.arange(8) == 1])
    result = tb.cross_validate(tb.NaiveBayes(), X, y, cv)
    assert_allclose(result.proba, refitted(tb.NaiveBayes(), X, y, splits_of(result)), atol=1e-9)


@pytest.mark.parametrize(
    "cv",
    [
        GroupKFold(4),
        LeaveOneOut(),
        TimeSeriesSplit(3),
        RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0),
    ],
)
def test_scikit_learns_splitters(cv, mixed):
    (X, y), model = mixed(40), tb.NaiveBayes(kinds=mixed.kinds)
    groups = np.arange(40) % 7 if isinstance(cv, GroupKFold) else None
    expected = refitted(model, X, y, cv.split(X, y, groups))
    assert_allclose(tb.cross_validate(model, X, y, cv, groups=groups).proba, expected, atol=1e-9)


@pytest.mark.parametrize("options", [{"cv": 7}, {"cv": 200}, {"holdout": 0.3}, {"cv": "loo"}])
def test_folds_do_not_depend_on_batches_or_memory(options, monkeypatch):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 300)
    X = rng.normal(y[:, None], 1, (300, 2))
    whole = tb.cross_validate(tb.NaiveBayes(), X, y, **options).proba
    monkeypatch.setattr(arrays, "BATCH_ROWS", 50)
    monkeypatch.setattr(out_of_fold, "HELD_COUNTS", 200)
    assert_allclose(tb.cross_validate(tb.NaiveBayes(), X, y, **options).proba, whole, atol=1e-9)


def test_folds_are_stratified_and_seeded():
    X, y = np.arange(103.0)[:, None], np.repeat([0, 1, 2], [70, 30, 3])

    def folds(seed):
        tested = tb.cross_validate(tb.NaiveBayes(), X, y, seed=seed).tested
        return tested.folds[np.argsort(tested.rows)]

    for counts in (np.bincount(folds(0)), *(np.bincount(folds(0)[y == k], minlength=10) for k in range(3))):
        assert np.ptp(counts) <= 1
    assert_array_equal(folds(0), folds(0))
    assert np.mean(folds(0) == folds(1)) < 0.3
    assert "2 (3)" in tb.cross_validate(tb.NaiveBayes(), X, y).notes[0]


def test_a_holdout_takes_its_share_of_each_class():
    y = np.repeat([0, 1, 2], [500, 268, 1])
    result = tb.cross_validate(tb.NaiveBayes(), np.arange(769.0)[:, None], y, holdout=0.33)
    assert result.confusion.sum(axis=1).tolist() == [165, 89, 0]
    assert np.isnan(result.proba[:, 0]).sum() == 769 - 254


def test_too_many_refits_are_refused():
    with pytest.raises(tb.OptionError, match="limit of 5,000"):
        tb.cross_validate(tb.AODE(), np.zeros((6000, 1)), np.arange(6000) % 2, "loo")


@pytest.mark.parametrize(
    "model",
    [
        tb.NaiveBayes(keep=5),
        tb.NaiveBayes("kde"),
        tb.NaiveBayes("bins", bins=4, keep=5, keep_by="chi2"),
        tb.NaiveBayes(calibration="isotonic"),
        tb.AODE(bins=2, keep=10, weighted=True),
        tb.TAN(bins=2),
    ],
    ids=repr,
)
def test_shuffled_labels_are_not_learned(model):
    rng = np.random.default_rng(0)
    results = [tb.cross_validate(model, rng.normal(size=(60, 120)), np.arange(60) % 2, 3) for _ in range(5)]
    assert np.mean([result.metrics["accuracy"] for result in results]) < 0.58


@pytest.mark.parametrize("kind", [tb.AODE, tb.TallyClassifier])
def test_refits_on_several_threads_change_nothing(kind, mixed):
    X, y = mixed(1200)
    alone, shared = (tb.cross_validate(kind(kinds=mixed.kinds, n_jobs=n), X, y, 4).proba for n in (1, 3))
    assert_array_equal(alone, shared)


def test_a_lone_batch_reports_its_progress_by_folds():
    source, told = source_of(np.arange(30.0)[:, None], np.arange(30) % 2), []
    threads = Threads(1, lambda *counts: told.append(counts))
    evaluate(
        tb.AODE().spec(), source, Splitting(3).plan(source, ClassCounts.of(source, threads), threads), threads
    )
    assert told == [(1, 3), (2, 3), (3, 3)]


def test_leaving_out_unused_values_changes_no_probability(monkeypatch):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"part": [f"p{n}" for n in rng.integers(0, 150, 400)], "size": rng.normal(size=400)})
    X.loc[::7, "part"] = None
    y, model = rng.integers(0, 2, 400), tb.NaiveBayes(kinds={"part": "category"})
    whole = tb.cross_validate(model, X, y).proba
    monkeypatch.setattr(out_of_fold, "MANY_VALUES", 0)
    assert_array_equal(tb.cross_validate(model, X, y).proba, whole)
