import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import tallybayes as tb
from tallybayes.estimators.loading import ESTIMATORS

MIXED = [kind for kind in ESTIMATORS if "ngrams" in kind().get_params()]


@pytest.fixture
def halves(mixed):
    """The second has a class, a town and a word of its own."""
    (A, a), (B, b) = mixed(80), mixed(50, seed=1)
    B.loc[:4, ["town", "note"]], b[:9] = ["Zanzibar", "xylophone bat"], "q"
    return A, a, B, b, pd.concat([A, B]), np.concatenate([a, b])


def assert_same(a, b, X):
    assert a.classes_.tolist() == b.classes_.tolist()
    assert_allclose(a.predict_joint_log_proba(X), b.predict_joint_log_proba(X), rtol=1e-9)


def test_each_change_equals_a_fresh_fit(halves, mixed):
    A, a, B, b, X, y = halves

    def fitted(*rows):
        return tb.NaiveBayes(kinds=mixed.kinds, ngrams=2, min_count=2).fit(*rows)

    first = fitted(A, a)
    assert_same(first.merge(fitted(B, b)), fitted(X, y), X)
    assert_same(first, fitted(A, a), X)
    assert_same(first.partial_fit(B, b), fitted(X, y), X)
    assert_same(first.forget(A, a), fitted(B, b), X)
    assert_same(fitted(X, y).forget(B, b), fitted(A, a), X)


@pytest.mark.parametrize("kind", MIXED)
def test_what_is_forgotten_leaves_no_trace(kind, halves, mixed, tmp_path):
    _, _, B, b, X, y = halves
    y, b = (np.where(labels == "q", "quokka", labels) for labels in (y, b))

    def content(model):
        model.save(tmp_path / "m.tally")
        with zipfile.ZipFile(tmp_path / "m.tally") as archive:
            return b"".join(map(archive.read, archive.namelist()))

    model = kind(kinds=mixed.kinds, calibration="platt").fit(X, y)
    before, after = content(model), content(model.forget(B, b))
    assert b"quokka" in before
    assert not [word for word in (b"Zanzibar", b"xylophone", b"quokka") if word in after]


@pytest.mark.parametrize("kind", [tb.NaiveBayes, tb.AODE, tb.TAN])
def test_forgetting_undoes_an_update(kind, halves, mixed):
    A, a, B, b, X, _ = halves
    model = kind(kinds=mixed.kinds, calibration="isotonic").fit(A, a)
    before = model.predict_proba(X)
    assert_allclose(model.partial_fit(B, b).forget(B, b).predict_proba(X), before, atol=1e-9)


@pytest.mark.parametrize("kind", MIXED)
def test_different_structures_merge_through_like(kind, halves, mixed):
    A, a, B, b, X, _ = halves
    first = kind(kinds=mixed.kinds) if kind is not tb.NaiveBayes else kind("bins", kinds=mixed.kinds)
    with pytest.raises(tb.ModelError, match="--like"):
        first.fit(A, a).merge(clone(first).fit(B, b))
    both = first.merge(kind().fit(B, b, like=first))
    assert both.class_count_.sum() == len(X)
    both.forget(B, b)
    assert_allclose(both.class_count_, first.class_count_)
    if kind is tb.TallyClassifier:  # Merging averages its scores, which forgetting undoes only nearly.
        assert np.abs(both.predict_proba(X) - first.predict_proba(X)).mean() < 0.02
    else:
        assert_same(both, first, X)


@pytest.mark.parametrize("kind", [kind for kind in ESTIMATORS if kind.is_drop_in])
def test_scikit_learns_five_merge_and_forget(kind):
    y = np.arange(60) % 3
    X = np.random.default_rng(0).poisson(1 + y[:, None], (60, 4))
    X[-1] = 12
    assert_same(kind().fit(X[:30], y[:30]).merge(kind().fit(X[30:], y[30:])), kind().fit(X, y), X)
    assert_same(kind().fit(X, y).forget(X[30:], y[30:]), kind().fit(X[:30], y[:30]), X)


@pytest.mark.parametrize(
    ("texts", "labels"),
    [(["tea tea tea"], ["a"]), (["gin"], ["a"]), (["tea"], ["c"]), (["tea", "tea milk", "rum"], list("aab"))],
)
def test_forgetting_too_much_is_refused(texts, labels):
    model = tb.NaiveBayes().fit(["tea", "tea milk", "rum"], list("aab"))
    before = model.summary()
    with pytest.raises(tb.ModelError, match="unchanged"):
        model.forget(texts, labels)
    assert model.summary() == before


def test_forgetting_an_outlier_is_exact_or_refused():
    X, y = np.array([[5], [7], [1], [3], [1e9]]), list("aabba")
    with pytest.raises(tb.ModelError, match="imprecise"):
        tb.NaiveBayes().fit(X, y).forget(X[4:], y[4:])
    X[4] = 100
    assert_same(
        tb.NaiveBayes().fit(X + 1e9, y).forget(X[4:] + 1e9, y[4:]),
        tb.NaiveBayes().fit(X[:4] + 1e9, y[:4]),
        X + 1e9,
    )


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (tb.NaiveBayes(alpha=2), "alpha"),
        (tb.NaiveBayes(kinds={"x": "category"}), "'x'"),
        (tb.GaussianNB(), "GaussianNB"),
    ],
)
def test_a_refused_merge_names_its_cause(other, cause):
    X, y = {"x": [1, 2, 3, 4]}, list("aabb")
    with pytest.raises(tb.ModelError, match=cause):
        tb.NaiveBayes().fit(X, y).merge(other.fit(X, y))


def test_only_smoothing_may_change_between_batches():
    model = tb.NaiveBayes().partial_fit(["hot tea"], ["a"]).set_params(alpha=3).partial_fit(["rum"], ["b"])
    assert_same(model, tb.NaiveBayes(alpha=3).fit(["hot tea", "rum"], ["a", "b"]), ["tea"])
    with pytest.raises(tb.ModelError, match="ngrams"):
        model.set_params(ngrams=2).partial_fit(["rum"], ["b"])


def test_a_small_spread_that_was_cancelled_is_not_taken_for_none():
    X, y = np.array([[0], [4], [6], [1], [1e9], [3], [1e9]]), list("aaabbba")
    with pytest.raises(tb.ModelError, match="imprecise"):
        tb.NaiveBayes().fit(X, y).forget(X[6:], y[6:])
    X = np.array([[5], [5], [0], [0], [7], [3]])
    assert_same(
        tb.NaiveBayes().fit(X, list("aabbab")).forget(X[4:], ["a", "b"]),
        tb.NaiveBayes().fit(X[:4], list("aabb")),
        X,
    )
