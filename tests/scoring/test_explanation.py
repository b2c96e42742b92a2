"""For every model, the explanation adds up to the probability that the user is given."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.special import softmax

import tallybayes as tb
from tallybayes.estimators.loading import ESTIMATORS

MIXED = [kind() for kind in ESTIMATORS if "ngrams" in kind().get_params()]
MODELS = [
    *MIXED,
    *(type(model)(calibration="temperature") for model in MIXED),
    tb.NaiveBayes(alpha=0, classes=list("abcd")),
    tb.NaiveBayes("kde", calibration="platt", keep=3),
    tb.NaiveBayes("bins", calibration="isotonic", ngrams=2),
    tb.AODE(weighted=True, class_weight="balanced"),
]


def assert_adds_up(model, X):
    why, proba = model.explain(X), model.predict_proba(X)
    assert why.evidence.shape == (len(proba), len(why.terms), len(model.classes_))
    assert_allclose(softmax(why.base + why.evidence.sum(axis=1), axis=1), proba, atol=1e-10)
    for row in range(12):
        worked = why.worked(row)
        assert len(why.labels(row)) == len(why.terms)
        assert_allclose(worked.prior.log + sum(step.log for step in worked.steps), worked.log_sum, atol=1e-9)
        if np.isfinite(worked.log_sum).any():
            assert_allclose(softmax(worked.log_sum), proba[row], atol=1e-10)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_mixed_table(model, mixed):
    X, y = mixed()
    assert_adds_up(model.set_params(kinds=mixed.kinds).fit(X, y), mixed(seed=1)[0])


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_numbers(kind, form):
    rng = np.random.default_rng(0)
    y = np.arange(90) % (2 if kind is tb.Scorecard else 3)
    X = rng.poisson(rng.uniform(0, 2, (3, 40))[y]) * 1.0
    X[0, 0] = np.nan
    X = X if kind is tb.CategoricalNB else form(X)
    assert_adds_up(kind().fit(X, y), X)


@pytest.mark.parametrize("kind", [tb.NaiveBayes, tb.TAN])
def test_each_fraction_is_its_factor(kind, mixed):
    X, y = mixed()
    why, n_checked = kind(kinds=mixed.kinds).fit(X, y).explain(X), 0
    for step in (step for row in range(20) for step in why.worked(row).steps):
        if step.working and step.working[0][0].isdigit():
            assert_allclose([np.divide(*map(float, text.split("/"))) for text in step.working], step.factor)
            n_checked += 1
    assert n_checked > 50


def test_the_words_add_up_to_their_term(mixed):
    X, y = mixed()
    why = tb.NaiveBayes(ngrams=2).fit(list(X["note"]), y).explain(list(X["note"]))
    assert_allclose(sum(why.words(3).values()), why.evidence[3, 0])


def test_reasons_are_the_strongest_terms_and_words():
    X = {
        "box": list("ssll"),
        "lid": list("uvuv"),
        "note": ["fresh fresh", "fresh tea", "stale tea", "stale stale"],
    }
    model = tb.NaiveBayes(kinds={"note": "text"}).fit(X, list("aabb"))
    (reasons,) = model.explain({"box": ["s"], "lid": ["u"], "note": ["fresh tea"]}).reasons(3)
    assert reasons == [('note has "fresh"', pytest.approx(np.log(4))), ("box = s", pytest.approx(np.log(3)))]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_by_column_adds_up_with_a_dates_parts_together(model, mixed):
    X, y = mixed()
    X["day"] = np.datetime64("2024-01-01") + np.arange(len(X)) + 90 * (y == "a")
    why = model.set_params(kinds=mixed.kinds).fit(X, y).explain(X, by="column")
    assert_allclose(softmax(why.base + why.evidence.sum(axis=1), axis=1), why.proba, atol=1e-10)
    assert [name for name in why.terms if name.startswith("day")] == ["day"]
    assert why.labels(3)[why.terms.index("day")].startswith("day = 2024-0")
    assert model.feature_importances_.shape == (X.shape[1],)
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.effects().columns


@pytest.mark.parametrize("model", [*MIXED, tb.GaussianNB(), tb.BernoulliNB()], ids=repr)
def test_the_column_that_decides_is_the_most_important(model):
    X = np.random.default_rng(0).normal(size=(500, 4))
    assert (
        model.set_params(**{"kinds": None} if "kinds" in model.get_params() else {})
        .fit(X, X[:, 2] > 0)
        .feature_importances_[2]
        > 0.7
    )


@pytest.mark.parametrize("alpha", [0, 1])
@pytest.mark.parametrize("width", [4, 45])
def test_bernoulli_reasons_are_the_lines_of_the_worked_row(alpha, width):
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    X = (rng.random((60, width)) < rng.uniform(0, 0.6, (2, width))[y]) * 1.0
    X[0, 0] = np.nan
    why = tb.BernoulliNB(alpha=alpha).fit(X, y).explain(X)
    for row, reasons in enumerate(why.reasons(width)):
        worked, k = why.worked(row), why.proba[row].argmax()
        lines = {s.label: s.log[k] - s.log[1 - k] for s in worked.steps if s.log[k] > s.log[1 - k]}
        assert dict(reasons) == pytest.approx(lines)
        assert_allclose(worked.prior.log + sum(step.log for step in worked.steps), worked.log_sum)


def test_bad_arguments_are_refused():
    model = tb.NaiveBayes().fit([[1], [2], [3], [4]], list("aabb"))
    with pytest.raises(tb.TallyError, match="'column' or 'term'"):
        model.explain([[1]], by="row")
    with pytest.raises(tb.TallyError, match="not a class"):
        model.explain([[1]]).reasons(toward="c")
