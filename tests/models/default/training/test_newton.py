import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import log_softmax

from tallybayes.models.default.training import newton
from tallybayes.models.default.training.rows import Rows
from tallybayes.training.executor import Threads


def problem(n_classes, n_rows=300):
    """Four terms, of which the third is noise and the last points the wrong way."""
    rng = np.random.default_rng(n_classes)
    own, weights = rng.integers(0, n_classes, n_rows).astype(np.int32), rng.uniform(0.5, 2, n_rows)
    full = rng.normal(size=(4, n_classes, n_rows)) + np.multiply.outer(
        [1, 0.5, 0, -0.5], np.eye(n_classes)[:, own]
    )
    rows = Rows(None, np.arange(n_rows), own, weights, weights, np.bincount(own, weights), 1.0, Threads(1))
    return (full[:, 1:] - full[:, :1]).astype(np.float32), full, rows


@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_weights_are_those_of_a_general_optimiser(n_classes):
    evidence, full, rows = problem(n_classes)
    n = n_classes + 4

    def loss(values):
        scores = (
            np.log(rows.totals)[:, None]
            + values[:n_classes, None]
            + np.tensordot(values[n_classes:], full, 1)
        )
        return -log_softmax(scores, axis=0)[rows.own, np.arange(len(rows))] @ rows.tallied + values @ values

    best = minimize(loss, np.zeros(n), bounds=[(None, None)] * n_classes + [(0, None)] * 4)
    fit = newton.minimise(evidence, rows, np.zeros(n), newton.Belief(np.zeros(n), 2 * np.eye(n)), np.zeros(4))
    assert_allclose(fit.values, best.x, atol=0.02)
    assert fit.values[-1] == 0
    assert fit.losses[-1] < fit.losses[0]


@pytest.mark.parametrize("n_classes", [2, 5])
def test_drawn_contests_estimate_the_curvature(n_classes):
    evidence, full, rows = problem(n_classes)
    proba = newton.predict(evidence, rows, np.array([0.5, 0.5, 0, 0]))[0]
    terms = np.concatenate([np.eye(n_classes)[:, :, None] * np.ones(len(rows)), full])
    centred = terms - (terms * proba).sum(axis=1, keepdims=True)
    exact = np.einsum("skr,tkr,kr,r->st", centred, centred, proba, rows.tallied)
    gaps = newton.contests(evidence, rows, proba, n_classes)
    assert_allclose(gaps @ gaps.T, exact, atol=0.04 * exact.max())


def test_a_toll_above_a_terms_strength_keeps_it_out():
    evidence, _, rows = problem(2)
    proba, belief = newton.predict(evidence[:0], rows, np.zeros(0))[0], newton.Belief(np.zeros(1), np.eye(1))
    strength = -newton.gradient(evidence[:1], rows, proba) / newton.noise(
        newton.contests(evidence[:1], rows, proba)
    )
    weights = [
        newton.minimise(evidence[:1], rows, np.zeros(1), belief, share * strength).values[0]
        for share in (0.9, 1.1)
    ]
    assert weights[0] > weights[1] == 0
