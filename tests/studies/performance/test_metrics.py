import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.preprocessing import label_binarize

import tallybayes as tb


@pytest.mark.parametrize("n_classes", [2, 4])
def test_metrics_are_scikit_learns(n_classes):
    rng = np.random.default_rng(0)
    y = rng.binomial(n_classes - 1, 0.4, 500)
    result = tb.cross_validate(tb.NaiveBayes("bins", bins=4), rng.normal(y[:, None], 1.5, (500, 2)), y, 5)
    proba, predicted = result.proba, result.predicted
    scores, level = proba[:, 1] if n_classes == 2 else proba, (proba.max(axis=1) * 10).astype(int)
    accuracies = [
        np.mean((predicted == y)[result.tested.rows[result.tested.folds == fold]]) for fold in range(5)
    ]
    expected = {
        "accuracy": metrics.accuracy_score(y, predicted),
        "accuracy_mean": np.mean(accuracies),
        "accuracy_std": np.std(accuracies, ddof=1),
        "baseline": np.bincount(y).max() / 500,
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
        "macro_f1": metrics.f1_score(y, predicted, average="macro"),
        "log_loss": metrics.log_loss(y, proba),
        "brier": ((label_binarize(y, classes=range(n_classes)) - scores.reshape(500, -1)) ** 2).sum() / 500,
        "roc_auc": metrics.roc_auc_score(y, scores, multi_class="ovr"),
        "nmi": metrics.normalized_mutual_info_score(y, predicted),
        "calibration_error": np.abs(np.bincount(level, (predicted == y) - proba.max(axis=1))).sum() / 500,
    }
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected)
    assert_array_equal(result.confusion, metrics.confusion_matrix(y, predicted))
    per_class = [[own[name] for own in result.per_class] for name in ("precision", "recall", "f1", "rows")]
    assert_allclose(
        per_class, metrics.precision_recall_fscore_support(y, predicted, average=None, zero_division=0)
    )


def test_repeats_pool_the_folds_of_successive_seeds():
    data = tb.read_data("example:iris")
    each = [tb.cross_validate(tb.NaiveBayes(), data.X, data.y, 5, seed=seed) for seed in (3, 4)]
    both = tb.cross_validate(tb.NaiveBayes(), data.X, data.y, 5, seed=3, repeats=2)
    assert_allclose(both.folds["log_loss"], np.concatenate([one.folds["log_loss"] for one in each]))
    assert_allclose(both.proba, (each[0].proba + each[1].proba) / 2)
