import numpy as np
import pytest

import tallybayes as tb
from tallybayes.studies.performance import cross_validation


@pytest.mark.parametrize("split", [{"cv": 4, "repeats": 2}, {"cv": "loo"}, {"holdout": 0.3}])
@pytest.mark.parametrize("kind", [tb.NaiveBayes, tb.AODE])
def test_a_study_gives_the_answers_of_cross_validate(mixed, kind, split):
    (X, y), model = mixed(40), kind(kinds=mixed.kinds)
    expected = tb.cross_validate(model, X, y, seed=5, **split)
    result = tb.Study(X, y, model, seed=5, **split).evaluate()
    np.testing.assert_allclose(result.proba, expected.proba, atol=1e-12)
    assert result.metrics == pytest.approx(expected.metrics)


def test_models_too_large_to_keep_are_fitted_again(mixed, monkeypatch):
    X, y = mixed()
    kept = tb.Study(X, y, tb.NaiveBayes(kinds=mixed.kinds)).mistakes().to_dict()
    monkeypatch.setattr(cross_validation, "KEPT_COUNTS", 500)
    assert tb.Study(X, y, tb.NaiveBayes(kinds=mixed.kinds)).mistakes().to_dict() == kept


def test_few_rows_are_left_out_one_at_a_time(watermelon):
    result = tb.Study(*watermelon, tb.NaiveBayes()).evaluate()
    assert (result.method, result.confusion.trace()) == ("leave-one-out", 11)


def test_one_class_or_a_continuous_target_cannot_be_learned():
    with pytest.raises(tb.DataError, match="one class only"):
        tb.Study([[1], [2]], ["a", "a"]).evaluate()
    with pytest.raises(tb.DataError, match="continuous"):
        tb.Study([[1], [2]], [0.5, 0.7], continuous=True).evaluate()
