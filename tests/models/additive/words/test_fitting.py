"""What the words' part learns, and its held-out scores."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import log_loss, roc_auc_score

from tallybayes.models.additive.words import WordChange
from tallybayes.tallies.tally import Tally

FOUR = ["win money now", "cheap pills for the win", "lunch at noon", "see you at the office"], [1, 1, 0, 0]


def test_four_texts_are_enough(fit):
    spam = fit(*FOUR).proba(["cheap money", "see you at lunch", "the", "unheard of", ""])[:, 1]
    assert spam[0] > 0.7
    assert spam[1] < 0.3
    assert_allclose(spam[2:], 0.5, atol=0.1)


@pytest.mark.parametrize(
    ("X", "y"),
    [(["", "", ""], [0, 1, 1]), (["tea"], [0]), (["tea", "tea"], [0, 1]), (["tea", "", "!"], [0, 1, 2])],
)
def test_texts_that_say_nothing_give_probabilities(fit, X, y):
    assert_allclose(fit(X, y).proba(["tea", "", "new"]).sum(axis=1), 1)


def test_options(fit):
    X, y = ["dog bites man", "man bites dog"] * 2 + ["Cat"], [0, 1, 0, 1, 1]
    assert fit(X, y).proba(["dog bites"])[0, 0] > fit(X, y, ngrams=1).proba(["dog bites"])[0, 0] + 0.1
    for options, is_known in [({}, True), ({"clean": False}, False), ({"min_count": 2}, False)]:
        cat, unknown = fit(X, y, **options).proba(["cat", "unknown"])[:, 1]
        assert (cat > unknown) == is_known


@pytest.mark.parametrize("n_classes", [2, 80])
def test_neither_the_order_of_rows_nor_the_unit_of_weights_matters(fit, corpus, n_classes):
    (X, y), rng, asked = corpus(800, n_classes, signal=0.4), np.random.default_rng(0), corpus(50, seed=1)[0]
    X[:100] = [f"{text} again" for text in X[100:200]]
    weights, order = rng.uniform(0.5, 2, 800), rng.permutation(800)
    shuffled = fit([X[i] for i in order], y[order], weights[order] / 1234)
    assert_allclose(shuffled.proba(asked), fit(X, y, weights).proba(asked), atol=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_labels_give_the_prior(fit, corpus, seed):
    (X, y), (asked, actual) = corpus(600, seed=seed), corpus(1000, seed=9)
    rng = np.random.default_rng(seed)
    assert log_loss(rng.permutation(actual), fit(X, rng.permutation(y)).proba(asked)) < np.log(2) + 0.02


@pytest.mark.parametrize("adds_a_word", [False, True])
def test_copies_of_texts_count_once(fit, corpus, adds_a_word):
    (X, y), (asked, actual) = corpus(500), corpus(2000, seed=1)
    extras = corpus(1500, seed=2, length=1)[0] if adds_a_word else [""] * 1500
    once, thrice = (
        fit(X, y),
        fit([f"{text} {word}" for text, word in zip(X * 3, extras, strict=True)], np.tile(y, 3)),
    )
    assert thrice.learned.copies == pytest.approx(3, abs=0.05)
    for metric in (roc_auc_score, log_loss):
        scores = [metric(actual, model.proba(asked)[:, 1]) for model in (once, thrice)]
        assert scores[1] == pytest.approx(scores[0], abs=0.02)
    assert roc_auc_score(actual, thrice.proba(asked)[:, 1]) > 0.65


def test_a_few_common_values_are_not_copies(fit):
    rng = np.random.default_rng(0)
    values, chances = np.array(["sold out", "in stock", "on order"]), np.array([0.1, 0.5, 0.8])
    each = rng.integers(3, size=3000)
    model = fit(values[each].tolist(), rng.random(3000) < chances[each])
    assert_allclose(model.proba(values.tolist())[:, 1], chances, atol=0.05)


def test_a_late_class_is_recalled_as_by_a_fresh_fit(fit, read_texts):
    X, y = read_texts("thucnews-titles")
    old, late, asked = np.flatnonzero(y < 4)[:1000], *np.split(np.flatnonzero(y == 4), [20])
    fresh = fit(X[[*old, *late]].tolist(), y[[*old, *late]])
    updated = fit(X[old].tolist(), y[old]).update(X[late].tolist(), y[late])
    recalls = [np.mean(model.proba(X[asked].tolist()).argmax(axis=1) == 4) for model in (fresh, updated)]
    assert recalls[0] > 0.3
    assert recalls[1] == pytest.approx(recalls[0], abs=0.15)


def test_held_out_scores_are_those_of_a_tally_without_the_row(fit, corpus):
    """Up to the classes' shares of all words, which keep the row."""
    model, (X, y) = fit(*corpus(1000, 3, signal=0.3)), corpus(8, 3, seed=1)
    X[1] = f"{X[0]} again"
    batch = model.batch(X, y)
    tally = model.tally + Tally.of(model.layout, batch)
    held = WordChange(
        model.learned, model.layout["words"], tally.parts["words"], batch, tally.classes, 1
    ).held_out()
    assert len(set(held.groups)) == 7
    for row in range(8):
        gone = Tally.of(model.layout, batch[np.flatnonzero(held.groups == held.groups[row])])
        scorer = replace(model, tally=tally - gone, multiplier=1.0).scorer
        scores = scorer.joint(batch[row : row + 1])[0] - scorer.bias
        assert_allclose(held.scores[row] - held.scores[row].mean(), scores, atol=0.06)
    scorer = replace(model, tally=tally, multiplier=1.0).scorer
    gaps = scorer.joint(batch) - scorer.bias - held.scores + held.scores.mean(axis=1, keepdims=True)
    assert gaps[np.arange(8), y].min() > 0.3


@pytest.mark.parametrize(
    ("kind", "width"), [("count", 300), ("binary", 300), ("numeric", 2000), ("count", 2_000_000)]
)
def test_columns_are_read_as_words(fit, kind, width):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=900)
    columns = rng.integers(100, size=(900, 10)) + 100 * np.where(rng.random((900, 10)) < 0.5, y[:, None], 0)
    X = sparse.csr_array((np.ones(9000), (np.arange(9000) // 10, columns.ravel())), (900, width))
    X = X.sign() if kind == "binary" else X
    assert np.mean(fit(X[:600], y[:600], kind=kind).proba(X[600:]).argmax(axis=1) == y[600:]) > 0.95
