"""The default model on texts, as it gains and loses rows."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss

import tallybayes as tb


@pytest.fixture(scope="module")
def texts(corpus):
    """Training texts and labels, and a model's log loss on fresh ones."""
    asked, actual = corpus(2000, 3, seed=9, signal=0.2)
    return *corpus(2000, 3, signal=0.2), lambda model: log_loss(actual, model.predict_proba(asked))


@pytest.fixture(scope="module")
def news(read_texts):
    """The same for real news."""
    X, y = read_texts("ag-news")
    return (
        X[:2000].tolist(),
        y[:2000],
        lambda model: log_loss(y[-2000:], model.predict_proba(X[-2000:].tolist())),
    )


def fitted(X, y):
    return tb.TallyClassifier().fit(X, y)


def test_a_stream_that_starts_small_catches_up_with_a_fresh_fit(texts):
    X, y, loss = texts
    model = fitted(X[:20], y[:20])
    for start in range(20, 2000, 330):
        model.partial_fit(X[start : start + 330], y[start : start + 330])
    assert loss(model) < loss(fitted(X, y)) + 0.025


@pytest.mark.parametrize(("n_first", "n_wrong"), [(1000, 300), (100, 1000)])
def test_forgetting_mislabelled_texts_restores_the_model(texts, n_first, n_wrong):
    X, y, loss = texts
    model, wrong = fitted(X[:n_first], y[:n_first]), (X[-n_wrong:], np.roll(y[-n_wrong:], 1))
    before = loss(model)
    assert loss(model.partial_fit(*wrong)) > before + 0.02
    model.forget(*wrong)
    assert loss(model) == pytest.approx(before, abs=0.005)


def test_forgetting_beside_other_columns(corpus):
    X, y = corpus(1500, 3, signal=0.2)
    X = pd.DataFrame({"text": X, "size": np.random.default_rng(0).normal(y)})
    model, wrong = fitted(X[:600], y[:600]), (X[600:900], np.roll(y[600:900], 1))
    before = log_loss(y[900:], model.predict_proba(X[900:]))
    model.partial_fit(*wrong).forget(*wrong)
    assert log_loss(y[900:], model.predict_proba(X[900:])) == pytest.approx(before, abs=0.01)


@pytest.mark.parametrize("n_gone", [200, 1000])
def test_forgetting_rows_of_the_first_fit(news, n_gone):
    X, y, loss = news
    model = fitted(X, y)
    model.forget(X[:n_gone], y[:n_gone])
    assert loss(model) < loss(fitted(X[n_gone:], y[n_gone:])) + 0.02


def test_a_cumulative_export_teaches_no_overconfidence(news):
    X, y, loss = news
    model = fitted(X[:1000], y[:1000]).partial_fit(X[:1100], y[:1100])
    assert loss(model) < loss(fitted(X[:1100], y[:1100])) + 0.02


def test_exact_copies_count_once(texts):
    X, y, loss = texts
    assert loss(fitted(X[:500] * 3, np.tile(y[:500], 3))) == pytest.approx(
        loss(fitted(X[:500], y[:500])), abs=0.02
    )


def test_merged_halves_are_nearly_the_whole(news):
    X, y, loss = news
    first = fitted(X[:1000], y[:1000])
    second = tb.TallyClassifier().fit(X[1000:], y[1000:], like=first)
    assert loss(first.merge(second)) < loss(fitted(X, y)) + 0.025


def test_a_saved_model_predicts_the_same_without_spelling_one_rows_words(texts, tmp_path):
    X, y, _ = texts
    model = fitted([*X[:100], "oolong for Zelda Quimby"], [*y[:100], 0])
    model.partial_fit([*X[100:200], "oolong for Ottoline"], [*y[100:200], 0]).save(tmp_path / "m.tally")
    with zipfile.ZipFile(tmp_path / "m.tally") as file:
        saved = b"".join(map(file.read, file.namelist())).lower()
    assert b"oolong" in saved
    assert not any(name in saved for name in (b"zelda", b"quimby", b"ottoline"))
    asked = [*X[200:210], "zelda quimby"]
    assert_allclose(tb.load(tmp_path / "m.tally").predict_proba(asked), model.predict_proba(asked))
