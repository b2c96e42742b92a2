import numpy as np
import pytest

import tallybayes as tb


@pytest.mark.parametrize("kind", [tb.NaiveBayes, tb.AODE, tb.TallyClassifier])
def test_the_worst_mistakes_are_out_of_fold_and_their_waterfalls_add_up(mixed, kind):
    (X, y), model = mixed(), kind(kinds=mixed.kinds)
    mistakes, proba = tb.Study(X, y, model, cv=3).mistakes(4), tb.cross_validate(model, X, y, 3).proba
    item = proba[np.arange(len(y)), np.unique(y, return_inverse=True)[1]]
    margins = proba.max(axis=1) - item
    assert mistakes.n_wrong == np.count_nonzero(margins)
    assert [case.row for case in mistakes.worst] == np.argsort(-margins)[:4].tolist()
    for case in mistakes.worst:
        assert (case.actual, case.text, case.margin) == (
            y[case.row],
            X["note"][case.row],
            pytest.approx(margins[case.row]),
        )
        total = case.waterfall.prior + sum(odds for _, odds in case.waterfall.steps)
        assert total == pytest.approx(np.log(proba[case.row].max() / item[case.row]))


def test_a_mistake_keeps_its_place_in_the_data_through_a_sample():
    x = np.arange(1000.0)
    y = np.where(x % 10 == 3, x < 500, x >= 500).astype(object)
    y[:3] = None
    for case in tb.Study(x[:, None], y, tb.NaiveBayes(), rows=300).mistakes().worst:
        assert case.row % 10 == 3
        assert case.worked.steps[0].label == f"x0 = {case.row}"


def test_a_term_weighs_the_mean_size_of_its_log_odds(watermelon):
    X, y = watermelon
    sizes = []
    for row in range(17):
        why = tb.NaiveBayes().fit(X.drop(index=row), np.delete(y, row)).explain(X[row : row + 1])
        sizes.append(np.abs(why.evidence[0, :, 0] - why.evidence[0, :, 1]))
    expected = dict(zip(why.terms, np.mean(sizes, axis=0), strict=True))
    assert tb.Study(X, y, tb.NaiveBayes()).drivers().terms == pytest.approx(expected)


def test_an_interaction_is_shared_among_its_columns():
    X = np.random.default_rng(0).choice(["up", "down"], size=(300, 3))
    assert set(list(tb.Study(X, X[:, 0] != X[:, 2], cv=2).drivers().terms)[:2]) == {"x0", "x2"}
