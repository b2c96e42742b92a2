"""scikit-learn's own checks."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from tallybayes.estimators.loading import ESTIMATORS


@pytest.mark.filterwarnings("ignore::tallybayes.TallyWarning")
@parametrize_with_checks([kind() for kind in ESTIMATORS])
def test_estimator_checks(estimator, check):
    check(estimator)
