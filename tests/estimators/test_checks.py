"""scikit-learn's own checks."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from tallybayes.estimators.loading import ESTIMATORS


def expected_failures(estimator):
    if type(estimator).__name__ != "TallyClassifier":
        return {}
    reason = "Leave-one-out takes out a whole weighted row, but only one of a row's repeats."
    return {f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore::tallybayes.TallyWarning")
@parametrize_with_checks([kind() for kind in ESTIMATORS], expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)
