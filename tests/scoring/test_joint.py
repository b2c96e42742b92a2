import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tallybayes.scoring.description import JointGaussian
from tallybayes.scoring.effects import effects
from tallybayes.scoring.features import Feature, Features

FEATURES = Features.of([Feature("numeric", j, np.zeros(1)) for j in (0, 1)])
SHARES = np.array([0.3, 0.7])


def joint(means, covariances, floor=1e-4, **options):
    means, covariances = np.array(means, float), np.array(covariances, float)
    return JointGaussian(
        FEATURES, np.arange(2), np.zeros(2), np.ones(2), 30, means, covariances, SHARES, floor, **options
    )


@pytest.mark.parametrize("degrees", [np.inf, 5])
@pytest.mark.parametrize("n_shapes", [1, 2])
def test_scores_beside_scipys_densities(built, degrees, n_shapes):
    points, projection = np.random.default_rng(0).normal(size=(20, 2)), np.array([[1, 0.5], [0, 2]])
    means, shapes = [[0, 1], [1, -1]], [[[2, 1], [1, 3]], [[1, -0.5], [-0.5, 1]]][:n_shapes]
    scorer = built.scorer(joint(means, shapes, weight=0.5, degrees=degrees, projection=projection))
    densities = np.transpose(
        [
            stats.multivariate_t(means[k], shapes[k % n_shapes], degrees).pdf(points @ projection)
            for k in (0, 1)
        ]
    )
    expected = 0.5 * np.log(densities / (densities @ SHARES)[:, None] + 1e-4)
    for by in ("term", "column"):
        assert_allclose(
            built.explain(scorer, by, points[:, 0], y=points[:, 1]).evidence.sum(axis=1), expected
        )


def test_a_linear_discriminant_gives_each_column_its_slope_times_its_value(built):
    scorer = built.scorer(joint([[-1, -0.25], [1, 0.25]], [np.eye(2)], floor=0))
    evidence = built.explain(scorer, x=[0.5, np.nan], y=-3.0).evidence
    assert_allclose(evidence[..., 1] - evidence[..., 0], [[1, 0, -1.5], [0, 0, -1.5]], atol=1e-12)
    assert effects(scorer).importances["x"] > 0.75
    assert effects(scorer).shares["deeper"] == 1


def test_the_listing_has_the_means_and_covariances(built):
    (listing,) = built.scorer(joint([[0, 1], [2, 3]], [[[2, 1], [1, 3]]])).listings()
    lines = dict(zip(listing.labels, listing.values.tolist(), strict=True))
    assert (lines["mean of y"], lines["covariance of x and y"]) == ([1, 3], [1, 1])
