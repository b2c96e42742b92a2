"""The five classes give scikit-learn's numbers."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import naive_bayes

import tallybayes as tb

SEEDS = st.integers(0, 2**32 - 1)
FORMS = [
    np.asarray,
    np.asfortranarray,
    lambda X: pd.DataFrame(X).add_prefix("c"),
    sp.csr_array,
    sp.csc_matrix,
]
SHARED = {
    "alpha": st.sampled_from([0.01, 0.5, 1, 3.0]),
    "fit_prior": st.booleans(),
    "class_prior": st.sampled_from([None, [0.2, 0.3, 0.5]]),
}


def labels(rng):
    y = rng.permutation(np.arange(rng.integers(12, 90)) % 3)
    return y, rng.uniform(0.2, 3, len(y)) if rng.random() < 0.5 else None


def assert_agree(name, options, X, y, weights, form):
    theirs = getattr(naive_bayes, name)(**options).fit(X, y, sample_weight=weights)
    whole = getattr(tb, name)(**options).fit(form(X), y, sample_weight=weights)
    batched = getattr(tb, name)(**options)
    for rows in np.array_split(np.arange(len(y)), 4):
        batched.partial_fit(form(X[rows]), y[rows], [0, 1, 2], None if weights is None else weights[rows])
    for ours in (whole, batched):
        for method in ("predict_proba", "predict_log_proba", "predict_joint_log_proba"):
            assert_allclose(getattr(ours, method)(form(X)), getattr(theirs, method)(X), rtol=1e-9, atol=1e-9)
        for attribute in (name for name in vars(theirs) if name.endswith("_")):
            own, other = getattr(ours, attribute), getattr(theirs, attribute)
            for a, b in zip(own, other, strict=True) if isinstance(other, list) else [(own, other)]:
                assert np.shape(a) == np.shape(b)
                assert_allclose(a, b, rtol=1e-9, atol=1e-9, err_msg=attribute)


@given(SEEDS, st.sampled_from([None, [0.2, 0.3, 0.5]]), st.sampled_from(FORMS))
def test_gaussian(seed, priors, form):
    rng = np.random.default_rng(seed)
    y, weights = labels(rng)
    X = rng.normal(y[:, None], 1, (len(y), rng.integers(1, 70)))
    X[rng.choice(len(y))] = 0
    assert_agree("GaussianNB", {"priors": priors, "var_smoothing": 0}, X, y, weights, form)


@given(SEEDS, st.sampled_from([1e-9, 0.1]))
def test_gaussian_smoothing_on_standardised_columns(seed, smoothing):
    rng = np.random.default_rng(seed)
    y, _ = labels(rng)
    X = rng.normal(y[:, None], 1, (len(y), 5))
    assert_agree("GaussianNB", {"var_smoothing": smoothing}, (X - X.mean(0)) / X.std(0), y, None, np.asarray)


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("MultinomialNB", {}),
        ("MultinomialNB", {"alpha": st.just(np.linspace(0.1, 2, 9))}),
        ("ComplementNB", {"norm": st.booleans(), "class_prior": st.none()}),
        ("BernoulliNB", {"binarize": st.sampled_from([0.0, 1.5])}),
    ],
)
@given(data=st.data())
def test_counts(name, more, data):
    rng = np.random.default_rng(data.draw(SEEDS))
    y, weights = labels(rng)
    X = rng.poisson(rng.uniform(0, 2, (3, 9))[y]) * data.draw(st.sampled_from([1, 0.7]))
    assert_agree(
        name,
        data.draw(st.fixed_dictionaries(SHARED | more)),
        X,
        y,
        weights,
        data.draw(st.sampled_from(FORMS)),
    )


@given(
    SEEDS,
    st.fixed_dictionaries(SHARED | {"min_categories": st.sampled_from([None, 6, [1, 9, 2, 4]])}),
    st.sampled_from([*FORMS[:3], lambda X: X.astype(np.float32)]),
)
def test_categorical(seed, options, form):
    rng = np.random.default_rng(seed)
    y, weights = labels(rng)
    assert_agree("CategoricalNB", options, rng.poisson(1 + y[:, None], (len(y), 4)), y, weights, form)


@pytest.mark.parametrize(
    "name", ["GaussianNB", "MultinomialNB", "ComplementNB", "BernoulliNB", "CategoricalNB"]
)
def test_the_parameters_are_scikit_learns(name):
    assert getattr(tb, name)().get_params() == getattr(naive_bayes, name)().get_params() | {"n_jobs": None}


@pytest.mark.parametrize("kind", [tb.GaussianNB, tb.BernoulliNB, tb.CategoricalNB, tb.MultinomialNB])
def test_a_missing_cell_is_skipped(kind):
    rng = np.random.default_rng(0)
    X, y = rng.poisson(1.0, (60, 3)).astype(float), np.arange(60) % 2
    X[:9, 1] = np.nan
    model, ask = kind().fit(X, y), np.array([[1, 2, np.nan]])
    if kind is tb.MultinomialNB:
        expected = naive_bayes.MultinomialNB().fit(np.nan_to_num(X), y).predict_proba(np.nan_to_num(ask))
    else:
        expected = kind().fit(X[:, :2], y).predict_proba(ask[:, :2])
    assert_allclose(model.predict_proba(ask), expected)


def test_gaussian_leaves_a_huge_sparse_matrix_sparse():
    n = 200_000  # Written out, it would take 320 GB.
    X = sp.csr_array((np.arange(n) % 2 + 1.0, (np.arange(n), np.arange(n) % 2)), (n, n))
    assert tb.GaussianNB().fit(X, np.arange(n) % 2).predict(X[:4]).tolist() == [0, 1, 0, 1]


def test_categorical_skips_a_value_beyond_its_range_and_takes_words():
    assert tb.CategoricalNB().fit([[0], [0], [1]], list("aab")).predict_proba([[9]])[0, 0] == pytest.approx(
        2 / 3
    )
    model = tb.CategoricalNB().fit(pd.DataFrame({"box": list("ssl")}), list("aab"))
    assert model.category_count_[0].tolist() == [[0, 2], [1, 0]]


@pytest.mark.parametrize("dtype", [bool, "boolean", "category", "Int8", object])
@pytest.mark.parametrize("least", [None, 5])
def test_categorical_numbers_booleans_and_numbered_categories(dtype, least):
    rng = np.random.default_rng(0)
    X = rng.integers(0, [2, 3], (60, 2))
    y, frame = X[:, 0] ^ (rng.random(60) < 0.2), pd.DataFrame(X).add_prefix("c").astype({"c0": dtype})
    ours = tb.CategoricalNB(min_categories=least).fit(frame, y)
    expected = naive_bayes.CategoricalNB(min_categories=least).fit(X, y).predict_proba(X)
    for asked in (frame, X, X * 1.0, frame.astype(int), frame.astype({"c0": bool})):
        assert_allclose(ours.predict_proba(asked), expected)


@pytest.mark.parametrize("form", [np.array, list, lambda X: pd.DataFrame(X, dtype="Float64")])
def test_categorical_never_rounds_a_fraction(form):
    model = tb.CategoricalNB().fit(form([[0.2], [0.7], [0.7]]), list("abb"))
    assert model.category_count_[0].tolist() == [[1, 0], [0, 2]]
    with pytest.raises(tb.DataError, match=r"row 2.*0\.7.*fractions"):
        tb.CategoricalNB().fit([[0], [1]], list("ab")).predict(form([[0.0], [0.7]]))


def test_categorical_says_when_min_categories_cannot_apply():
    with pytest.warns(tb.TallyWarning, match="min_categories was not used"):
        tb.CategoricalNB(min_categories=5).fit({"box": list("ssl")}, list("aab"))


def test_complement_uses_a_prior_that_is_given():
    X, y = [[2, 0], [0, 2]], ["a", "b"]
    assert_allclose(tb.ComplementNB(class_prior=[0.9, 0.1]).fit(X, y).predict_proba([[1, 1]]), [[0.9, 0.1]])


def test_a_tiny_alpha_is_raised_unless_forced():
    with pytest.warns(tb.TallyWarning, match="alpha too small"):
        model = tb.MultinomialNB(alpha=0, force_alpha=False).fit([[1, 0], [0, 1]], [0, 1])
    assert model.feature_log_prob_[0, 1] == pytest.approx(np.log(1e-10))


@pytest.mark.parametrize("name", ["MultinomialNB", "ComplementNB", "BernoulliNB"])
def test_a_large_vocabulary(name):
    X, y = (
        sp.random_array((300, 100_000), density=0.002, format="csr", random_state=0).ceil(),
        np.arange(300) % 3,
    )
    ours, theirs = (getattr(own, name)().fit(X, y) for own in (tb, naive_bayes))
    assert_allclose(ours.predict_joint_log_proba(X), theirs.predict_joint_log_proba(X), rtol=1e-11)
