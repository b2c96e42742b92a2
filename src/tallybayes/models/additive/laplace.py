"""Moving a fitted model's effects and pairs when rows come or go, without the rows that it was fitted to.

Those rows are stood in for by the curvature that they gave each cell: a Laplace approximation.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tallybayes.models.additive.design import Design
from tallybayes.models.additive.learned import Learned
from tallybayes.models.additive.naive import naive_evidence
from tallybayes.models.additive.newton import SmoothFit
from tallybayes.models.additive.posterior import Posterior
from tallybayes.models.additive.terms import FIRST_VARIANCES, Term, effect_term, pair_term
from tallybayes.scoring.description import TABLE_KINDS, Tables
from tallybayes.scoring.features import CATEGORY

N_STEPS = 4
LEAST_KEPT = 1 / 3
"""Forgetting takes a step as if at least this share of the curvature stayed, since a longer one overshoots."""


class Step:
    """The effects and pairs of a model, beside some rows. Its counts include those rows."""

    def __init__(self, learned: Learned, design: Design, scores: np.ndarray, share: float) -> None:
        """`scores` are what the model gives the rows, and `share` is their part of all its observations."""
        tables = learned.tables
        assert tables is not None
        self.learned, self.tables, self.likelihood = learned, tables, design.likelihood
        self.moving = np.flatnonzero(learned.variances.any(axis=1))
        fit = SmoothFit.start(design, [_term(tables, t, learned.unit) for t in self.moving.tolist()], scores)
        sizes, starts = np.diff(tables.starts)[self.moving], fit.smoother.cell_starts[1:-1]
        within = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        self.stored, self.fitted = (
            np.repeat(first, sizes) + within for first in (tables.starts[self.moving], starts)
        )
        """The same cells, among the tables' and among the fit's."""
        earlier = np.zeros((design.likelihood.n_scores, fit.smoother.cell_starts[-1]), np.float32)
        earlier[:, self.fitted] = learned.curvature[-len(earlier) :, self.stored]
        earlier[:, 0] = np.add.reduceat(earlier, starts, axis=1).max(axis=1) if len(starts) else 1e9
        # What a few rows took for noise, many more may prove to be an effect.
        fit.variances[1:] = np.maximum(
            learned.variances[self.moving], share * FIRST_VARIANCES[fit.smoother.kinds[1:]]
        )
        self.fit = replace(fit, earlier=earlier)

    def learned_from_rows(self) -> Learned:
        """The most probable change, given the rows."""
        fit = self.fit.improved(N_STEPS, learn_variances=False)
        curvature = fit.by_cell(self.likelihood.derivatives(fit.prediction.proba)[1]) + fit.earlier
        return self._moved(fit.coefficients, Posterior(fit.smoother, fit.variances, curvature), curvature)

    def without_rows(self) -> Learned:
        """The change that learning the rows would undo."""
        fit = self.fit
        residuals, curvature = map(fit.by_cell, self.likelihood.derivatives(fit.prediction.proba))
        posterior = Posterior(
            fit.smoother, fit.variances, np.maximum(fit.earlier - curvature, LEAST_KEPT * fit.earlier)
        )
        change = -posterior.solve(fit.smoother.gradient(residuals))
        return self._moved(change, posterior, np.maximum(fit.earlier - curvature, 0.01 * fit.earlier))

    def _moved(self, coefficients: np.ndarray, posterior: Posterior, curvature: np.ndarray) -> Learned:
        change, tables = self.likelihood.by_class(posterior.smoother.tables(coefficients)), self.tables
        scores, held = tables.scores.copy(), self.learned.curvature.copy()
        scores[:, self.stored] += change[:, self.fitted]
        held[:, self.stored] = curvature[:, self.fitted]
        errors = np.zeros(scores.shape) if tables.errors is None else tables.errors.copy()
        spread = np.hstack([posterior.standard_errors(t) for t in range(len(posterior.smoother.terms))])
        errors[:, self.stored] = spread[:, self.fitted]
        tables = replace(tables, scores=scores, errors=errors)
        return replace(self.learned, bias=self.learned.bias + change[:, 0], tables=tables, curvature=held)


def _term(tables: Tables, t: int, unit: float) -> Term:
    table = tables[t]
    assert table.counts is not None
    counts = table.counts / unit
    if len(table.axes) == 2:
        return pair_term(tables.features, table.axes, [counts.sum(axis=2), counts.sum(axis=1)])
    return effect_term(tables.features, table.axes[0].feature, np.pad(counts, [(0, 0), (0, 1)]))


def count_curvature(counts: np.ndarray) -> np.ndarray:
    """The curvature of cells whose rows each have the cell's own class shares as their probabilities."""
    rows, shares = counts.sum(axis=0), counts.sum(axis=1, keepdims=True) / max(counts.sum(), 1e-300)
    proba = (counts + shares) / (rows + 1)
    return rows * proba * (1 - proba)


def with_late_class(learned: Learned, k: int, is_earlier: np.ndarray) -> tuple[Learned, np.ndarray]:
    """Give class k scores from its counts, as no earlier row was ever compared with it.

    In each cell it gets the mean score of the earlier classes' rows, plus its evidence against them by tempered
    naive Bayes. That evidence is returned too.
    """
    tables = learned.tables
    assert tables is not None
    assert tables.counts is not None
    counts, earlier = tables.counts / learned.unit, tables.counts[is_earlier] / learned.unit
    is_effect, features = tables.kinds == TABLE_KINDS.index("effect"), tables.axes[tables.axis_starts[:-1], 0]
    n_bins = np.where(
        is_effect & (tables.features.blocks[features] != CATEGORY), np.diff(tables.starts) - 1, 0
    )
    rest, late = naive_evidence(np.stack([earlier.sum(axis=0), counts[k]]), tables.starts[:-1], n_bins)
    evidence = (
        (late - rest) * np.repeat(is_effect, np.diff(tables.starts)) * min(1, 2 / np.sqrt(is_effect.sum()))
    )
    shares = earlier + earlier.sum(axis=1, keepdims=True) / max(earlier.sum(), 1e-300)
    scores = tables.scores.copy()
    scores[k] = (shares * scores[is_earlier]).sum(axis=0) / shares.sum(axis=0).clip(1e-300) + evidence
    curvature = np.maximum(
        learned.curvature, count_curvature(counts) * (np.arange(len(counts)) == k)[:, None]
    )
    if np.count_nonzero(is_earlier) == 1:
        curvature = np.maximum(curvature, count_curvature(counts))
    return replace(learned, tables=replace(tables, scores=scores), curvature=curvature), evidence
