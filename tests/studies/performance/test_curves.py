import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

import tallybayes as tb


def test_two_classes_match_scikit_learn_before_and_after_calibration():
    pima = tb.read_data("example:pima")
    curves = tb.Study(pima.X, pima.y, tb.NaiveBayes("bins"), cv=3).curves()
    assert (curves.positive, curves.share) == (1, 268 / 768)
    for own, calibration in zip(curves.models, (None, "platt"), strict=True):
        proba = tb.cross_validate(tb.NaiveBayes("bins", calibration=calibration), pima.X, pima.y, 3).proba[
            :, 1
        ]
        assert own.roc_auc == pytest.approx(metrics.roc_auc_score(pima.y, proba))
        assert own.average_precision == pytest.approx(metrics.average_precision_score(pima.y, proba))
        np.testing.assert_allclose(
            [own.observed, own.stated], calibration_curve(pima.y, proba, n_bins=10, strategy="uniform")
        )
        false_rate, true_rate, _ = metrics.roc_curve(pima.y, proba, drop_intermediate=False)
        np.testing.assert_allclose(own.true_positive_rate, np.interp(curves.grid, false_rate, true_rate))
        assert own.precision.mean() == pytest.approx(own.average_precision, abs=0.005)


def test_more_classes_are_averaged(mixed):
    (X, y), model = mixed(), tb.NaiveBayes(kinds=mixed.kinds)
    own, proba = tb.Study(X, y, model, cv=3).curves().models[0], tb.cross_validate(model, X, y, 3).proba
    assert own.roc_auc == pytest.approx(metrics.roc_auc_score(y, proba, multi_class="ovr"))
    assert own.average_precision == pytest.approx(metrics.average_precision_score(y, proba))
    assert np.average(own.stated, weights=own.rows) == pytest.approx(proba.max(axis=1).mean())
