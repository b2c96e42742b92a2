"""The weights of words: their size, their explanations, and those that come from format 1."""

import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose

from tallybayes.scoring.explanation import Explanation
from tallybayes.storage.format1_words import from_format_1
from tallybayes.tallies.tally import Tally


def test_size_follows_the_counts_that_are_not_zero(fit, corpus):
    X, y = corpus(5000, 200, length=100, signal=0.3)
    model = fit(X, y)
    assert (
        len(
            pickle.dumps(
                [(c.cells, c.counts, c.rows, c.vocabulary) for c in [model.counts]] + [model.learned]
            )
        )
        < 30e6
    )
    tracemalloc.start()
    reasons = Explanation(model.scorer, model.batch(X)).reasons(3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300e6
    assert all(len(row) == 3 for row in reasons)


def test_explanations_spell_every_word_and_top_words_only_shared_ones(fit):
    model = fit(["green tea", "hot tea", "oolong", "black coffee", "hot coffee"], [0, 0, 0, 1, 1], ngrams=1)
    why = Explanation(model.scorer, model.batch(["coffee", "hot oolong tea please"]))
    words = why.words(1)
    assert list(words) == ["hot", "oolong", "tea"]
    assert_allclose(sum(words.values()), why.evidence[1, 0])
    assert_allclose(words["tea"][0], -words["tea"][1])
    assert {label.conditions[0].value for label, _ in why.reasons(2)[1]} == {"tea", "oolong"}
    (top,) = model.scorer.telling_words(1).values()
    assert [[word for word, _ in words] for words in top] == [["tea"], ["coffee"]]
    assert "oolong" not in str(model.scorer.telling_words(10))


def test_a_format_1_model_predicts_as_it_did_and_goes_on_learning(fit, corpus):
    X, y = corpus(60, 3)
    model = fit(X, y)
    counter = replace(model.layout["words"], rounds_lengths=False)
    batch = model.batch(X, y)
    bag, documents = counter.source.bag(batch), counter.documents(batch)
    values, gains = (
        replace(bag.rows, values=v).to_scipy() for v in (documents.values, documents.frequencies)
    )
    counts = (gains.T @ np.eye(3)[y]).T
    weights = np.random.default_rng(0).normal(size=counts.shape)
    counter, tally, learned = from_format_1(
        counter.source, counts, bag.vocabulary, weights, (0, 1, 2), 1 / 29
    )
    tally = Tally((0, 1, 2), model.tally.totals, {"words": tally}).tidy()
    model = replace(model, layout={"words": counter}, tally=tally, learned=learned, multiplier=1.0)
    assert_allclose(
        model.scorer.joint(batch) - model.scorer.bias, values @ (weights - weights.mean(axis=0)).T, atol=1e-9
    )
    assert model.update(["oolong"], [2]).proba(["oolong"])[0, 2] > model.proba(["oolong"])[0, 2] + 0.1
    assert not model.forget(X[1:], y[1:]).counts.frequencies_of(bag.vocabulary.keys[29:]).all()
