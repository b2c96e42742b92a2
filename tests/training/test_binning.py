import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import entropy

import tallybayes as tb


def slow_cuts(x, y):
    def bits(labels):
        return entropy(np.bincount(labels), base=2), len(set(labels))

    values = np.unique(x)
    cuts = (values[:-1] + values[1:]) / 2
    after = [sum(side.mean() * bits(y[side])[0] for side in (x < cut, x > cut)) for cut in cuts]
    if not after:
        return []
    cut = cuts[np.argmin(np.round(after, 11))]
    (h, k), (h1, k1), (h2, k2) = bits(y), bits(y[x < cut]), bits(y[x > cut])
    if h - min(after) <= (np.log2(len(x) - 1) + np.log2(3**k - 2) - (k * h - k1 * h1 - k2 * h2)) / len(x):
        return []
    return [*slow_cuts(x[x < cut], y[x < cut]), cut, *slow_cuts(x[x > cut], y[x > cut])]


@given(st.integers(0, 2**32 - 1))
def test_mdl_beside_its_formula(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 4, 120)
    x = rng.normal(y, 0.6).round(1)
    edges = tb.NaiveBayes("bins").fit(x[:, None], y).model_.layout["numeric"].coding.edges
    assert_allclose(edges, slow_cuts(x, y))


@pytest.mark.parametrize(
    "model", [tb.NaiveBayes("bins"), tb.NaiveBayes("bins", bins=5), tb.NaiveBayes("kde"), tb.AODE(), tb.TAN()]
)
def test_whole_weights_are_repeated_rows(model):
    rng = np.random.default_rng(0)
    y, times = rng.integers(0, 3, 300), rng.integers(0, 4, 300)
    X = rng.normal(y[:, None], 1, (300, 4))
    weighted = model.fit(X, y, times).predict_proba(X)
    assert_allclose(model.fit(X.repeat(times, axis=0), y.repeat(times)).predict_proba(X), weighted, atol=1e-9)
