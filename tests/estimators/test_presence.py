"""Texts as the words that they have and lack."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB

import tallybayes as tb

TEXTS = ["Chinese Beijing Chinese", "Chinese Chinese Shanghai", "Chinese Macao", "Tokyo Japan Chinese"]
ASKED = ["Chinese Chinese Chinese Tokyo Japan"]
LABELS = ["yes", "yes", "yes", "no"]


def test_mannings_example(tmp_path):
    """Example 13.2 of Manning, Raghavan and Schütze's Introduction to Information Retrieval."""
    tb.NaiveBayes(presence=True).fit(TEXTS, LABELS).save(tmp_path / "m.tally")
    model = tb.load(tmp_path / "m.tally")
    no, yes = 1 / 4 * (2 / 3) ** 6, 3 / 4 * 4 / 5 * (1 / 5) ** 2 * (3 / 5) ** 3
    assert_allclose(np.exp(model.predict_joint_log_proba(ASKED)), [[no, yes]])
    assert len(model.explain(ASKED).worked(0).steps) == 6
    with pytest.raises(tb.ModelError, match="presence"):
        model.set_params(presence=False).partial_fit(TEXTS, LABELS)


def test_scikit_learn_agrees_and_so_do_folds(mixed):
    X, y = mixed(30)
    texts, words = X.note.tolist(), CountVectorizer().fit(X.note[1:])
    theirs = BernoulliNB().fit(words.transform(texts[1:]), y[1:]).predict_proba(words.transform(texts[:1]))
    assert_allclose(tb.cross_validate(tb.NaiveBayes(presence=True), texts, y, "loo").proba[:1], theirs)
