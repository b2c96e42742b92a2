"""The sparse tally of words, and what it keeps of a word that only one row has."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tallybayes.data.blocks import Strings
from tallybayes.errors import ModelError
from tallybayes.tallies.tally import Tally
from tallybayes.tallies.vocabulary import Vocabulary

PRIVATE = "write to zelda quimby today"


def keys(*words):
    return Vocabulary(Strings.of(words)).keys


def assert_same(a, b):
    assert_array_equal(a.cells, b.cells)
    assert_array_equal(a.rows, b.rows)
    assert_allclose(a.counts, b.counts)
    assert a.vocabulary.words.tolist() == b.vocabulary.words.tolist()


def test_keys_never_change_since_files_hold_them():
    assert keys("tea", "green tea", "a cup of green tea", "茶").tolist() == [
        933080962852,
        1746844475552,
        2845392546987,
        636045460942,
    ]


def test_counts_by_hand(fit):
    counts = fit(["tea milk", "tea tea tea", "tea"], ["a", "a", "b"], [1, 3, 5], ngrams=1).counts
    tea = np.flatnonzero(counts.keys[counts.words] == keys("tea"))
    assert counts.classes[tea].tolist() == [0, 1]
    assert_allclose(counts.counts[tea], [1 / 2 + 3 * 2 / 4, 5])
    assert counts.rows[tea].tolist() == [2, 1]
    assert len(counts.cells) == 3


def test_batches_add_up_to_the_whole_in_any_order(fit, corpus):
    X, y = corpus(90, 3)
    model, order = fit(X, y), np.argsort(-y)
    a, b, c = (
        Tally.of(model.layout, model.batch([X[i] for i in rows], y[rows]))
        for rows in np.split(order, [20, 70])
    )
    for total in (a + b + c, c + (b + a)):
        assert_same(total.tidy().parts["words"], model.counts)
    assert_same(model.counts.tidy(), model.counts)
    assert model.counts.is_whole(3)
    assert not model.counts.is_whole(2)


@pytest.mark.parametrize("ngrams", [1, 2, 3])
@pytest.mark.parametrize("comes", ["in the fit", "in an update", "with a second row that is forgotten"])
def test_one_rows_name_is_neither_spelled_nor_linked_to_its_context(fit, ngrams, comes):
    X, y = ["write to me today", "write to us today", "call me", "call us"], ["a", "a", "b", "b"]
    if comes == "in an update":
        model = fit(X, y, ngrams=ngrams).update([PRIVATE], ["a"])
    elif comes == "in the fit":
        model = fit([*X, PRIVATE], [*y, "a"], ngrams=ngrams)
    else:
        model = fit([*X, PRIVATE, "zelda quimby"], [*y, "a", "b"], ngrams=ngrams).forget(
            ["zelda quimby"], ["b"]
        )
    saved = pickle.dumps((model.tally, model.learned, model.scorer.description))
    assert b"write" in saved
    assert b"zelda" not in saved
    assert b"quimby" not in saved
    assert not model.counts.frequencies_of(keys("zelda quimby")).any()
    if "forgotten" not in comes:  # Otherwise these were hashed while the name was not one row's alone.
        assert not model.counts.frequencies_of(keys("to zelda", "quimby today", "to zelda quimby")).any()


def test_a_word_that_comes_once_in_each_of_two_updates_is_learned(fit, corpus):
    once = fit(*corpus(60)).update(["oolong"], [1])
    twice = once.update(["oolong"], [1])
    assert once.proba(["unknown"])[0, 1] < once.proba(["oolong"])[0, 1] < twice.proba(["oolong"])[0, 1]
    assert "oolong" not in once.counts.vocabulary.words.tolist()
    assert "oolong" in twice.counts.vocabulary.words.tolist()


def test_forgetting_an_update_restores_the_model(fit, corpus):
    model, (X, y), asked = fit(*corpus(300)), corpus(100, seed=1), corpus(50, seed=2)[0]
    X, wrong = [f"{text} oolong" for text in X], np.where(np.arange(100) < 10, 2, 1 - y)
    back = model.update(X, wrong).forget(X, wrong)
    assert_same(back.counts, model.counts)
    assert_allclose(back.proba(asked), model.proba(asked), atol=1e-9)


def test_a_forgotten_class_and_its_words_leave_no_trace(fit, corpus):
    X, y = corpus(300, 3)
    X = [f"{text} oolong" if k == 1 else text for text, k in zip(X, y, strict=True)]
    labels = np.array(["a", "gone", "z"])[y]
    model = fit(X, labels).forget([text for text in X if "oolong" in text], labels[y == 1])
    saved = pickle.dumps((model.tally, model.learned))
    assert b"oolong" not in saved
    assert b"gone" not in saved
    assert not model.counts.frequencies_of(keys("oolong")).any()
    assert np.isin(model.learned.cells, model.counts.cells).all()


@pytest.mark.parametrize(("text", "label"), [("never seen", "a"), ("green tea", "b"), ("green", "a")])
def test_forgetting_what_was_never_learned_is_refused(fit, text, label):
    model = fit(["green tea", "hot tea", "black coffee", "hot coffee"], ["a", "a", "b", "b"])
    with pytest.raises(ModelError, match="cannot be forgotten"):
        model.forget([text], [label])
