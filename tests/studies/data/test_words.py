import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

import tallybayes as tb


def test_words_have_scikit_learns_log_odds_and_rank_by_them_and_their_count(mixed):
    X, y = mixed(300)
    texts, y = X["note"].tolist(), y == "a"
    vectoriser = CountVectorizer()
    sklearn_model = MultinomialNB().fit(vectoriser.fit_transform(texts), y)
    odds = sklearn_model.feature_log_prob_[1] - sklearn_model.feature_log_prob_[0]
    best = np.argsort(-odds * np.log1p(sklearn_model.feature_count_[1]))[:3]
    ((_, found),) = tb.Study(texts, y).top_words(3).words.values()
    assert [word for word, _ in found] == vectoriser.get_feature_names_out()[best].tolist()
    assert [item for _, item in found] == pytest.approx(odds[best])
