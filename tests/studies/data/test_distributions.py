import numpy as np
import pytest
from scipy import stats

import tallybayes as tb


def distributions(X, y):
    return {item.column: item for item in tb.Study(X, y).inspect().distributions.columns}


def test_the_curves_are_the_models_and_the_distance_is_scipys(mixed):
    X, y = mixed(200)
    X = X[["size"]]
    found = distributions(X, y)["size"]
    _, mean, variance = tb.NaiveBayes().fit(X, y).summary()["terms"][0]["values"]
    np.testing.assert_allclose([found.histogram.mean, found.histogram.deviation**2], [mean, variance])
    groups = [item.dropna() for _, item in X["size"].groupby(y)]
    distances = [stats.kstest(item, stats.norm(item.mean(), item.std()).cdf).statistic for item in groups]
    assert found.distance == pytest.approx(np.average(distances, weights=list(map(len, groups))))


def test_only_columns_far_from_normal_are_flagged():
    rng = np.random.default_rng(0)
    y = np.arange(1000) % 2
    X = {
        "normal": rng.normal(9 * y),
        "rounded": rng.normal(6 * y).round(),
        "skewed": rng.lognormal(size=1000),
        "two values": rng.integers(2, size=1000).astype(float),
        "constant": np.ones(1000),
    }
    flags = {name: item.fits_badly for name, item in distributions(X, y).items()}
    assert flags == {"normal": False, "rounded": False, "skewed": True, "two values": True}


def test_a_few_normal_rows_are_not_flagged():
    found = distributions(np.random.default_rng(0).normal(size=(12, 10)), np.arange(12) % 2).values()
    assert max(item.distance for item in found) > 0.2
    assert not any(item.fits_badly for item in found)
