"""Very many columns or classes: the model stays right, and reads no more than it uses."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import log_loss

import tallybayes as tb
from tallybayes.models.additive.folds import make_folds
from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.observations import Observations
from tallybayes.scoring.description import Linear, Tables

pytestmark = pytest.mark.filterwarnings("ignore::tallybayes.TallyWarning")


def test_a_wide_table_is_read_only_in_the_columns_that_count():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 600)), np.arange(300) % 2
    X[:, [7, 411]] += 3 * y[:, None]
    model = tb.TallyClassifier().fit(X, y)
    (tables,) = model.model_.description.parts
    assert {7, 411} <= set(tables.features.columns.tolist())
    assert len(tables.features) < 10
    assert model.score(X, y) > 0.95
    assert set(np.argsort(model.feature_importances_)[-2:]) == {7, 411}


@pytest.mark.parametrize("needs_tables", [False, True])
def test_a_bag_of_words_keeps_its_tables_only_where_they_help(needs_tables):
    rng = np.random.default_rng(0)
    y = np.arange(1500) % 2
    X = rng.poisson(0.03 * np.exp(rng.normal(0, 0.5, (2, 1000)))[y])
    if needs_tables:  # One class has the middle count, which no straight line can tell.
        X[:, 0] = np.where(y, 2, rng.choice([0, 6], len(y)))
        X[:, 1:] = rng.permutation(X[:, 1:])
    X = sp.csr_array(X)
    model = tb.TallyClassifier().fit(X[:1000], y[:1000])
    kinds = {type(part) for part in model.model_.description.parts}
    assert Tables in kinds if needs_tables else kinds == {Linear}
    assert model.score(X[1000:], y[1000:]) > 0.9


def test_a_thousand_classes_learn_from_all_their_rows():
    rng = np.random.default_rng(0)
    y = np.arange(9000) % 1000
    X = rng.normal(size=(len(y), 6)) + rng.normal(0, 2, (1000, 6))[y]
    (X, X_test), (y, y_test) = np.split(X, [8000]), np.split(y, [8000])
    model = tb.TallyClassifier().fit(X, y)
    proba, ideal = model.predict_proba(X_test), LinearDiscriminantAnalysis().fit(X, y).predict_proba(X_test)
    assert log_loss(y_test, proba) < log_loss(y_test, ideal) + 0.1
    why = model.explain(X_test[:5])
    assert_allclose(softmax(why.base + why.evidence.sum(axis=1), axis=1), proba[:5], atol=1e-9)
    model.partial_fit(X_test, y_test).forget(X_test, y_test)
    assert_allclose(model.predict_proba(X_test), proba, atol=1e-3)


def test_thousands_of_classes_with_one_row_each():
    X = np.random.default_rng(0).normal(size=(2100, 3))
    proba = tb.TallyClassifier().fit(X, np.arange(len(X))).predict_proba(X[:50])
    assert (proba.diagonal() > 1 / len(X)).all()


def test_a_class_of_one_row_is_never_held_out():
    labels = np.array([0] * 6 + [1] * 6 + [2], np.int32)
    ones = np.ones(len(labels), np.float32)
    folds = make_folds(
        Likelihood(labels, ones, 3), Observations(ones, np.arange(len(labels)), 1.0, ones, 1.0)
    )
    assert sorted(np.concatenate([fold.rows for fold in folds])) == list(range(12))
    assert all(fold.training.totals.all() for fold in folds)
