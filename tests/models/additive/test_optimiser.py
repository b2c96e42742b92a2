"""The optimiser's kernels and steps, beside slow and obvious versions."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

import tallybayes as tb
from tallybayes.data.read.memory import source_of
from tallybayes.models.additive.bases import NOISE
from tallybayes.models.additive.columns import bin_edges
from tallybayes.models.additive.fitting import prepare
from tallybayes.models.additive.histograms import histogram, look_up, padded, pair_histograms
from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.newton import SmoothFit
from tallybayes.models.additive.pairs import coarse_axis, log_bayes_factor
from tallybayes.models.additive.splits import Splits
from tallybayes.models.additive.stacking import BIAS_PRECISION, WEIGHT_PRECISION, stack
from tallybayes.models.additive.terms import effect_term, pair_term
from tallybayes.training.executor import Threads

CLASSES = pytest.mark.parametrize("n_classes", [2, 3])


def class_scores(scores, n_classes):
    return np.column_stack([0 * scores[:, 0], scores[:, 0]]) if n_classes == 2 else scores[:, :n_classes]


def design_of(n_classes, n_rows=400):
    rng = np.random.default_rng(0)
    X = {
        "x": rng.integers(0, 12, n_rows) * 1.0,
        "z": rng.normal(size=n_rows).round(),
        "c": rng.choice(list("pqr"), n_rows),
    }
    y = (X["x"] // 4 + (X["z"] > 0) * (X["c"] == "p") + (rng.random(n_rows) < 0.3)).astype(int) % n_classes
    X["x"][:20] = np.nan
    return prepare(source_of(X, y), Threads(1)).design


def smooth_fit(n_classes):
    design = design_of(n_classes)
    axes, margins = zip(*(coarse_axis(design, f, 5) for f in (0, 2)), strict=True)
    terms = [effect_term(design.features, f, design.counts_of(f)) for f in range(3)]
    terms.append(pair_term(design.features, axes, list(margins)))
    return SmoothFit.start(
        design, terms, np.repeat(design.likelihood.log_prior, design.codes.shape[1], axis=0)
    )


def basis_matrix(smoother):
    """Cells x coefficients."""
    matrix = np.hstack(
        [np.zeros((smoother.cell_starts[-1], smoother.n_weights)), np.eye(smoother.cell_starts[-1])]
    )
    for t, term in enumerate(smoother.terms):
        cells, weights = slice(*smoother.cell_starts[t : t + 2]), slice(*smoother.function_starts[t : t + 2])
        matrix[cells, weights] = np.kron(term.down.functions, term.across.functions).T
    return matrix


@pytest.mark.parametrize("n_scores", [1, 3, 11])
def test_the_passes_over_rows(n_scores):
    rng = np.random.default_rng(0)
    cells, values = rng.integers(0, 6, (50, 4)).astype(np.uint32), rng.normal(size=(50, n_scores))
    tables, is_in = rng.normal(size=(n_scores, 6)), np.eye(6)[cells]
    assert_allclose(look_up(cells, tables)[:, :n_scores], is_in.sum(axis=1) @ tables.T, atol=1e-5)
    assert_allclose(histogram(cells, padded(values), tables.shape), values.T @ is_in.sum(axis=1), atol=1e-5)
    expected = [
        np.einsum("ra,rb,rk->abk", is_in[:, a], is_in[:, b], values) for a, b in combinations(range(4), 2)
    ]
    assert_allclose(
        pair_histograms(cells.astype(np.uint8), 6, padded(values))[..., :n_scores], expected, atol=1e-5
    )


@CLASSES
def test_the_log_loss_and_its_derivatives(n_classes):
    rng = np.random.default_rng(0)
    likelihood = Likelihood(
        rng.integers(0, n_classes, 30), rng.uniform(1, 2, 30).astype(np.float32), n_classes
    )
    scores, change = (padded(rng.uniform(-0.5, 0.5, (30, likelihood.n_scores))) for _ in range(2))
    prediction, logs = likelihood.predict(scores), log_softmax(class_scores(scores, n_classes), axis=1)
    assert_allclose(prediction.losses, -logs[range(30), likelihood.labels], rtol=1e-5)
    residuals, curvatures = likelihood.derivatives(prediction.proba)
    expected = likelihood.weights[:, None] * (np.eye(n_classes)[likelihood.labels] - np.exp(logs))
    assert_allclose(residuals[:, : likelihood.n_scores], expected[:, -likelihood.n_scores :], atol=1e-5)
    moved = likelihood.derivatives(likelihood.predict(scores + 0.01 * change).proba)[0]
    assert_allclose(
        likelihood.hessian_times(prediction.proba, curvatures, change), (residuals - moved) / 0.01, atol=2e-3
    )


@CLASSES
def test_newton_steps_reach_the_optimum_that_a_general_optimiser_finds(n_classes):
    start = smooth_fit(n_classes)
    fit = start.improved(8, 20, learn_variances=False)
    rows = basis_matrix(fit.smoother)[fit.cells].sum(axis=1)
    precision, labels = fit.posterior.precision.astype(float), np.eye(n_classes)[fit.likelihood.labels]
    offset, weights, n_scores = (
        start.prediction.scores[:, : len(fit.coefficients)],
        fit.likelihood.weights[:, None],
        len(fit.coefficients),
    )
    scale = 1 / np.sqrt(precision + 1)

    def objective(flat):
        coefficients = flat.reshape(n_scores, -1) * scale
        logs = log_softmax(class_scores(offset + rows @ coefficients.T, n_classes), axis=1)
        gradient = (weights * (np.exp(logs) - labels))[:, -n_scores:].T @ rows + precision * coefficients
        return (precision * coefficients**2).sum() / 2 - (weights * labels * logs).sum(), (
            gradient * scale
        ).ravel()

    best = minimize(objective, np.zeros(fit.coefficients.size), jac=True, method="L-BFGS-B", tol=1e-12)
    assert objective((fit.coefficients / scale).ravel())[0] == pytest.approx(best.fun, abs=0.01)
    assert_allclose(fit.prediction.scores[:, :n_scores], offset + rows @ fit.coefficients.T, atol=1e-3)


@pytest.mark.parametrize("t", [1, 3, 4])
def test_a_terms_step_and_errors_are_those_of_its_dense_posterior(t):
    fit = smooth_fit(2).improved(3)
    smoother, posterior = fit.smoother, fit.posterior
    cells = np.arange(*smoother.cell_starts[t : t + 2])
    chosen = np.append(np.arange(*smoother.function_starts[t : t + 2]), smoother.n_weights + cells)
    basis, curvature = basis_matrix(smoother)[np.ix_(cells, chosen)], posterior.curvature[0, cells]
    covariance = np.linalg.inv(basis.T * curvature @ basis + np.diag(posterior.precision[chosen]))
    gradient = smoother.zeros(1)
    gradient[0, chosen] = np.random.default_rng(0).normal(size=len(chosen))
    assert_allclose(posterior.solve(gradient)[0, chosen], covariance @ gradient[0, chosen], atol=1e-3)
    departures = basis - curvature @ basis / curvature.sum()
    expected = np.sqrt(np.diag(departures @ covariance @ departures.T))
    assert_allclose(posterior.standard_errors(t).sum(axis=0), expected, atol=1e-3)


def test_effects_follow_a_line_a_wave_and_nothing():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 3))
    model = tb.TallyClassifier(max_order=1).fit(X, rng.random(len(X)) < expit(X[:, 0] + np.sin(3 * X[:, 1])))
    grid = np.linspace(-2, 2, 41)
    for column, truth in enumerate([grid, np.sin(3 * grid), 0 * grid]):
        odds = np.diff(model.explain(np.outer(grid, np.eye(3)[column])).evidence[:, column])[:, 0]
        assert np.std(odds - truth) < (0.06, 0.12, 0.06)[column]
    assert model.model_.learned.variances[:, NOISE].max() < 0.01


def test_the_bayes_factor_is_the_ratio_of_two_normal_densities():
    gradient, curvature = 9.0, 20.0
    ratios = [
        (gradient**2 / curvature - gradient**2 / (curvature + v * curvature**2) - np.log(1 + v * curvature))
        / 2
        for v in (0.003, 0.02, 0.1, 0.5)
    ]
    assert log_bayes_factor(*np.array([gradient, curvature, 1]).reshape(3, 1, 1)) == pytest.approx(
        max(ratios), rel=1e-5
    )


def test_a_difference_of_two_numbers_that_move_together_is_one_term():
    rng = np.random.default_rng(0)
    length = rng.normal(6, 1, 6000)
    X = np.column_stack([length, length + rng.normal(0, 0.03, 6000), rng.normal(size=6000)])
    y = np.abs(X[:, 0] - X[:, 1]) < 0.02
    model = tb.TallyClassifier(max_order=2).fit(X[:4000], y[:4000])
    assert model.score(X[4000:], y[4000:]) > 0.93
    assert any(term.startswith("x0 - ") for term in model.explain(X[:1], by="term").terms)


def test_bins_keep_a_common_value_alone_and_reach_into_a_long_tail():
    values = np.sort(
        np.append(np.zeros(5000), np.random.default_rng(0).lognormal(0, 3, 1000) * np.tile([1, -1], 500))
    )
    edges = bin_edges(values, 32)
    bins = np.searchsorted(edges, values)
    assert 20 <= len(edges) < 32
    assert np.count_nonzero(bins == np.searchsorted(edges, 0)) == 5000
    assert np.bincount(bins)[-1] < 100


@pytest.mark.parametrize(("n_residuals", "max_order"), [(1, 3), (3, 3), (3, 1)])
def test_growing_takes_the_best_split_each_time(n_residuals, max_order):
    design, rng = design_of(2), np.random.default_rng(1)
    splits, n_rows = Splits(design, np.arange(3), smooth_fit(2).effects(), np.ones(3)), design.codes.shape[1]
    amounts = np.column_stack([rng.uniform(0.1, 1, n_rows), rng.normal(size=(n_rows, n_residuals))]).astype(
        np.float32
    )
    offered = np.arange(len(splits.ranges))

    def gain(chosen):
        cells = design.table_cells(splits.axes(np.array(chosen)), [2] * len(chosen))
        assert_allclose(cells, splits.cells(np.array(chosen))[:, 0])
        curvature, *residuals = (np.bincount(cells, column) for column in amounts.T)
        return (np.square(residuals) / (curvature + 2)).sum()

    expected = []
    for _ in range(3):
        allowed = [s for s in offered if len(set(splits.ranges[[*expected, s], 0])) <= max_order]
        expected.append(max(allowed, key=lambda s: gain([*expected, s])))
    grown = splits.grow(offered, np.arange(n_rows), amounts, 3, max_order, 2.0)
    assert gain(grown) == pytest.approx(gain(expected), rel=1e-4)


@CLASSES
def test_stacking_finds_the_best_weights_that_are_not_negative(n_classes):
    rng, n_scores = np.random.default_rng(0), 1 if n_classes == 2 else n_classes
    parts = np.array([padded(rng.normal(size=(500, n_scores))) for _ in range(3)])
    proba = softmax(class_scores(2 * parts[0] + 0.5 * parts[1] - parts[2], n_classes).astype(float), axis=1)
    labels, centre = (proba.cumsum(axis=1) < rng.random((500, 1))).sum(axis=1), np.array([1.0, 0, 0])
    likelihood = Likelihood(labels, np.ones(500, np.float32), n_classes)

    def objective(values):
        scores = (
            np.tensordot(values[:3], parts, 1)[:, :n_scores] + values[3:] + likelihood.log_prior[:, :n_scores]
        )
        penalty = (
            WEIGHT_PRECISION * ((values[:3] - centre) ** 2).sum() + BIAS_PRECISION * (values[3:] ** 2).sum()
        )
        return penalty / 2 - log_softmax(class_scores(scores, n_classes), axis=1)[range(500), labels].sum()

    best = minimize(objective, np.zeros(3 + n_scores), bounds=[(0, None)] * 3 + [(None, None)] * n_scores).x
    assert best[2] == 0
    assert_allclose(stack(parts, likelihood, likelihood.log_prior, centre).weights, best[:3], atol=0.03)
