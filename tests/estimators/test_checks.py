"""scikit-learn's own checks."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from tallybayes.estimators.loading import ESTIMATORS


def expected_failures(estimator):
    reason = "Sparse columns are read as words, and a word is counted by its rows, whatever they weigh."
    return (
        {"check_sample_weight_equivalence_on_sparse_data": reason}
        if type(estimator).__name__ == "TallyClassifier"
        else {}
    )


@pytest.mark.filterwarnings("ignore::tallybayes.TallyWarning")
@parametrize_with_checks([kind() for kind in ESTIMATORS], expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)
