"""Each kind of term beside its formula, written out slowly."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn.feature_selection import mutual_info_classif

import tallybayes as tb
from tallybayes.scoring.scorer import log_softmax, softmax
from tallybayes.tallies.relevance import chi_square

SEEDS = st.integers(0, 2**32 - 1)


@given(SEEDS, st.sampled_from([0, 1]), st.sampled_from([0, 2.5]), st.integers(2, 11))
def test_gaussians(seed, ddof, shrink, n_classes):
    rng = np.random.default_rng(seed)
    y = np.arange(150) % n_classes
    X = rng.normal(y[:, None], 2, (150, rng.integers(1, 40)))
    X[rng.random(X.shape) < 0.1] = np.nan
    model = tb.NaiveBayes(ddof=ddof, shrink=shrink).fit(X, y)
    joint, column = model.predict_joint_log_proba(X), np.nanvar(X, axis=0, ddof=ddof)
    for k in range(n_classes):
        own = X[y == k]
        pull = shrink / (np.isfinite(own).sum(axis=0) + shrink)
        variance = (1 - pull) * np.nanvar(own, axis=0, ddof=ddof) + pull * column
        densities = stats.norm.logpdf(X, np.nanmean(own, axis=0), np.sqrt(variance))
        assert_allclose(joint[:, k], np.log(np.mean(y == k)) + np.nansum(densities, axis=1), rtol=1e-10)


def test_a_binned_density_is_near_the_exact_one():
    rng = np.random.default_rng(0)
    x, y = (
        np.concatenate([rng.normal(-3, 1, 1000), rng.normal(3, 1, 1000), rng.normal(0, 2, 2000)]),
        np.arange(4000) // 2000,
    )
    ask = np.linspace(-4, 4, 30)
    ours = np.exp(tb.NaiveBayes("kde").fit(x[:, None], y).explain(ask[:, None]).evidence[:, 0])
    for k in (0, 1):
        own = x[y == k]
        bandwidth = 0.9 * min(own.std(), stats.iqr(own) / 1.34) * len(own) ** -0.2
        assert_allclose(ours[:, k], stats.norm.pdf(ask[:, None], own, bandwidth).mean(axis=1), atol=0.006)


@pytest.mark.parametrize(
    ("options", "prior"),
    [
        ({}, 0.75),
        ({"prior": "smoothed", "alpha": 2}, 5 / 8),
        ({"prior": "uniform"}, 0.5),
        ({"prior": {"a": 0.1, "b": 0.9}}, 0.1),
        ({"class_weight": "balanced"}, 0.5),
        ({"class_weight": {"b": 6}}, 1 / 3),
    ],
)
def test_priors(options, prior):
    assert tb.NaiveBayes(**options).fit([[1]] * 4, list("aaab")).predict_proba([[1]])[0, 0] == pytest.approx(
        prior
    )


def test_given_edges_and_quantiles():
    X, y = pd.DataFrame({"u": np.arange(12.0), "v": np.arange(12.0)}), np.arange(12) % 2
    why = tb.NaiveBayes("bins", bins={"u": [2, 9.5], "v": 3}).fit(X, y).explain(X)
    assert [why.labels(row) for row in (2, 5)] == [["u <= 2", "v <= 3.5"], ["u 2-9.5", "v 3.5-7.5"]]


def test_rare_and_unknown_words_are_ignored():
    model = tb.NaiveBayes(min_count=2).fit(["tea tea milk", "rum rum tea"], ["a", "b"])
    assert_allclose(np.exp(model.explain(["tea milk gin"]).words(0)["tea"]), [3 / 4, 2 / 5])
    assert list(model.explain(["tea milk gin"]).words(0)) == ["tea"]


def test_a_lone_count_column_is_refused():
    with pytest.raises(tb.TallyError, match="only count column"):
        tb.NaiveBayes(kinds={"n": "count"}).fit({"n": [1, 2], "x": [1, 2]}, [0, 1])


@pytest.mark.parametrize("kind", [tb.NaiveBayes, tb.AODE, tb.TAN])
def test_keep_takes_the_most_informative_columns(kind):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 400)
    X = pd.DataFrame(rng.binomial(2, 0.3 + y[:, None] * rng.uniform(0, 0.5, 8))).add_prefix("c")
    best = sorted(X.columns[np.argsort(-mutual_info_classif(X, y, discrete_features=True))[:3]])
    model = kind(keep=3, kinds=dict.fromkeys(X, "category")).fit(X, y)
    assert model.explain(X).terms[:3] == best
    alone = kind(kinds=dict.fromkeys(best, "category")).fit(X[best], y)
    assert_allclose(model.predict_proba(X), alone.predict_proba(X[best]))


@pytest.mark.parametrize("measure", ["mi", "chi2"])
def test_keep_takes_the_most_informative_words(measure):
    model = tb.NaiveBayes(keep=2, keep_by=measure).fit(["the tea tea", "the rum rum"], ["a", "b"])
    assert set(model.explain(["the tea rum"]).words(0)) == {"tea", "rum"}


def test_chi_square():
    table = np.array([[10.0, 3, 4], [2, 9, 5]])
    assert chi_square(table) == pytest.approx(stats.chi2_contingency(table).statistic)


def test_sparse_numbers_in_bins_are_the_dense_ones():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 200)
    X = rng.poisson(0.3 + y[:, None], (200, 3)) * 1.0
    model = tb.AODE(kinds=dict.fromkeys(range(3), "numeric"))
    assert_allclose(
        model.fit(sp.csr_array(X), y).predict_proba(sp.csr_array(X)), model.fit(X, y).predict_proba(X)
    )


@given(SEEDS, st.integers(1, 30), st.sampled_from([1, 50, 2000]))
def test_softmax(seed, n_classes, scale):
    scores = np.random.default_rng(seed).normal(0, scale, (300, n_classes))
    scores[::3, 1:2] = -np.inf
    assert_allclose(softmax(scores), special.softmax(scores, axis=1), rtol=1e-13, atol=1e-300)
    assert_allclose(log_softmax(scores), special.log_softmax(scores, axis=1), rtol=1e-13, atol=1e-14)


def test_a_spike_at_zero_gives_the_classes_share_of_zeros():
    x = np.concatenate([np.zeros(90), np.linspace(900, 1000, 10), np.zeros(60), np.linspace(900, 1000, 40)])
    a, b = tb.NaiveBayes("kde").fit(x[:, None], np.arange(200) // 100).explain([[0]]).evidence[0, 0]
    assert np.exp(a - b) == pytest.approx(90 / 60, rel=0.01)
