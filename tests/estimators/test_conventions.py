"""What code written for scikit-learn expects of an estimator, beyond its checks."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier

import tallybayes as tb

X = np.random.default_rng(0).poisson(2, (40, 3))
Y = np.arange(40) % 2


class Fixed(tb.MultinomialNB):
    def __init__(self):
        super().__init__(alpha=500)


class Extended(tb.MultinomialNB):
    def __init__(self, alpha=1.0, prior="a parameter of the subclass"):
        super().__init__(alpha=alpha)
        self.prior = prior


@pytest.mark.parametrize("model", [Fixed(), Extended(500)])
def test_a_subclass_may_fix_or_add_parameters(model):
    expected = tb.MultinomialNB(alpha=500).fit(X, Y).predict_proba(X)
    assert_allclose(clone(model).fit(X, Y).predict_proba(X), expected)
    assert_allclose(clone(model).partial_fit(X, Y).predict_proba(X), expected)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_class_of_weight_zero_stays_a_class(method):
    model = getattr(tb.NaiveBayes(), method)(
        [[1], [3], [5], [7], [9]], list("aabbc"), sample_weight=[1, 1, 1, 1, 0]
    )
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert_allclose(model.predict_proba([[4]]), [[0.5, 0.5, 0]])


def test_bagging_with_a_prior_and_a_rare_class():
    y = np.append(Y[:-1], 2)
    bag = BaggingClassifier(tb.MultinomialNB(class_prior=[0.4, 0.4, 0.2]), 20, random_state=0).fit(X, y)
    assert any(model.class_count_[2] == 0 for model in bag.estimators_)
    assert_allclose(bag.predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize("kind", [tb.MultinomialNB, tb.ComplementNB, tb.CategoricalNB])
def test_negative_values_are_refused_in_scikit_learns_words(kind):
    words = rf"Negative values in data passed to {kind.__name__} \(input X\).*row 1"
    with pytest.raises(tb.DataError, match=words):
        kind().fit(-1 - X, Y)
    with pytest.raises(tb.DataError, match=words):
        kind().fit(X, Y).predict(-1 - X)


@pytest.mark.parametrize("dtype", ["M8[D]", "M8[ns]", "m8[s]"])
def test_dates_and_durations_come_back_in_their_type(dtype):
    y = (Y * 1000 + 5).astype(dtype)
    for model in (
        tb.GaussianNB().fit(X, y),
        tb.GaussianNB().partial_fit(X, y, np.unique(y)).partial_fit(X, y),
    ):
        assert_array_equal(model.classes_, np.unique(y), strict=True)
        assert model.predict(X).dtype == y.dtype


def test_names_are_kept_as_given_and_an_array_has_none():
    frame = pd.DataFrame(X, columns=["a ", " b", "c"])
    assert frame[tb.NaiveBayes().fit(frame, Y).feature_names_in_].equals(frame)
    model = tb.GaussianNB().fit(X, Y)
    assert_allclose(model.predict_proba(frame.set_axis(["x2", "x1", "x0"], axis=1)), model.predict_proba(X))


def test_threads_that_learn_at_once_lose_no_rows():
    model = tb.GaussianNB()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: model.partial_fit(X, Y), range(200)))
    for twin in (model, copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert twin.class_count_.sum() == 200 * len(X)
    assert clone(model).partial_fit(X, Y).class_count_.sum() == len(X)
