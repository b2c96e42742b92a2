"""Moving a fitted model's effects and pairs when rows come or go, without the rows that it was fitted to.

Those rows are stood in for by the curvature that they gave each cell: a Laplace approximation.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tallybayes.models.additive.bases import NOISE
from tallybayes.models.additive.design import Design
from tallybayes.models.additive.learned import Learned, with_known_missing
from tallybayes.models.additive.naive import naive_evidence
from tallybayes.models.additive.newton import SmoothFit
from tallybayes.models.additive.posterior import Posterior
from tallybayes.models.additive.terms import FIRST_VARIANCES, Term, effect_term, pair_term
from tallybayes.scoring.description import TABLE_KINDS, Tables
from tallybayes.scoring.features import CATEGORY

EFFECT = TABLE_KINDS.index("effect")
MOST_STEPS, N_ITERATIONS, SETTLED = 40, 12, 0.003
"""An update ends when a Newton step moves no row's score by `SETTLED`."""
LEAST_CURVATURE = 0.002
"""That of an earlier row, however sure the model was of it."""
OVERLAP = 2.0
"""Terms that overlap hold each other more firmly than each one's own curvature says, by about this factor."""
HIGHEST_VARIANCE = 1.0
"""A first fit may leave a prior far wider, under which a few stray rows would move a table without bound."""
SIGNIFICANT = 2
"""In standard errors."""
FEW_OF_A_CLASS, LATE_GROWTH = 20, 3
"""A class with fewer observations starts afresh when one update multiplies its share of the rows by so much."""
LONGEST_TANGENT = 10.0
"""A class's share counts as falling by at most this factor in one update."""
LEAST_KEPT = 0.2
"""Forgetting takes a step as if at least this share of the rows stayed, since a longer one overshoots."""


class Step:
    """The effects and pairs of a model, beside some rows. Its counts include those rows."""

    def __init__(self, learned: Learned, design: Design, scores: np.ndarray, share: float) -> None:
        """`scores` are what the model gives the rows, and `share` is their part of all its observations."""
        tables = learned.tables
        assert tables is not None
        self.learned, self.tables, self.likelihood = learned, tables, design.likelihood
        self.moving = moving = np.flatnonzero(learned.variances.any(axis=1))
        self.fit = fit = SmoothFit.start(
            design, [_term(tables, t, learned.unit) for t in moving.tolist()], scores
        )
        sizes, starts = np.diff(tables.starts)[moving], fit.smoother.cell_starts[1:-1]
        within = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        self.stored, self.fitted = (
            np.repeat(first, sizes) + within for first in (tables.starts[moving], starts)
        )
        """The same cells, among the tables' and among the fit's."""
        self.rows = self._rows_of(learned)
        # What a few rows took for noise, many more may prove to be an effect.
        least = share * FIRST_VARIANCES[fit.smoother.kinds[1:]]
        fit.variances[1:] = learned.variances[moving].clip(least, HIGHEST_VARIANCE)

    def learned_from_rows(self, earlier: Learned) -> Learned:
        """The most probable change, given the rows. `earlier` has the counts without them."""
        self._widen_noise()
        fit = replace(self.fit, earlier=self._curvature(self._rows_of(earlier)))
        for _ in range(MOST_STEPS):  # Forgetting can undo only a step that has converged.
            fit, before = fit.improved(1, N_ITERATIONS, learn_variances=False), fit.prediction.scores
            if np.abs(fit.prediction.scores - before).max() < SETTLED:
                break
        return self._moved(fit.coefficients, self.rows)

    def without_rows(self, earlier: Learned) -> Learned:
        """The change that learning the rows would undo."""
        fit, rows = self.fit, self._rows_of(earlier)
        residuals = fit.by_cell(self.likelihood.derivatives(fit.prediction.proba)[0])
        kept = rows * max(1, LEAST_KEPT * self.rows.sum() / max(rows.sum(), 1e-9))
        posterior = Posterior(fit.smoother, fit.variances, self._curvature(kept))
        return self._moved(-posterior.solve(fit.smoother.gradient(residuals)), rows)

    def _widen_noise(self) -> None:
        """Where a term's cells are plainly further off than chance makes them, let them move that far, from now on."""
        fit = self.fit
        residuals, curvature = map(fit.by_cell, self.likelihood.derivatives(fit.prediction.proba))
        weights = 1 / (curvature + 1) ** 2
        sums = (residuals**2 - curvature, curvature**2, (2 * curvature**2 + curvature) * weights)
        excess, scale, chance = (
            np.add.reduceat((a * weights).sum(axis=0), fit.smoother.cell_starts[:-1]) for a in sums
        )
        unexplained = (excess - SIGNIFICANT * np.sqrt(chance)) / (scale + 1)
        fit.variances[:, NOISE] = np.maximum(fit.variances[:, NOISE], unexplained).clip(0, HIGHEST_VARIANCE)
        variances = self.learned.variances.copy()
        variances[self.moving, NOISE] = np.maximum(variances[self.moving, NOISE], unexplained[1:])
        self.learned = replace(self.learned, variances=variances)

    def _rows_of(self, learned: Learned) -> np.ndarray:
        assert learned.tables is not None
        assert learned.tables.counts is not None
        return learned.tables.counts[:, self.stored].sum(axis=0) / self.learned.unit

    def _curvature(self, rows: np.ndarray, overlap: float = OVERLAP) -> np.ndarray:
        """That of so many rows in each cell. The bias has that of all the rows, and without any table it stays."""
        smoother = self.fit.smoother
        curvature = np.full((self.likelihood.n_scores, smoother.cell_starts[-1]), 1e-9, np.float32)
        curvature[:, self.fitted] += (
            overlap * rows * self.learned.curvature[-len(curvature) :, self.stored].clip(LEAST_CURVATURE)
        )
        by_term = np.add.reduceat(curvature, smoother.cell_starts[:-1], axis=1)
        curvature[:, 0] = by_term.max(axis=1) if len(rows) else 1e9
        return curvature

    def _moved(self, coefficients: np.ndarray, rows: np.ndarray) -> Learned:
        smoother, tables = self.fit.smoother, self.tables
        change, scores = self.likelihood.by_class(smoother.tables(coefficients)), tables.scores.copy()
        scores[:, self.stored] += change[:, self.fitted]
        posterior = Posterior(smoother, self.fit.variances, self._curvature(rows, overlap=1))
        errors = np.zeros(scores.shape) if tables.errors is None else tables.errors.copy()
        errors[:, self.stored] = np.hstack([*map(posterior.standard_errors, range(len(smoother.terms)))])[
            :, self.fitted
        ]
        return replace(
            self.learned,
            bias=self.learned.bias + change[:, 0],
            tables=replace(tables, scores=scores, errors=errors),
        )


def _term(tables: Tables, t: int, unit: float) -> Term:
    table = tables[t]
    assert table.counts is not None
    counts = table.counts / unit
    if len(table.axes) == 2:
        return pair_term(tables.features, table.axes, [counts.sum(axis=2), counts.sum(axis=1)])
    return effect_term(tables.features, table.axes[0].feature, np.pad(counts, [(0, 0), (0, 1)]))


def with_counts(learned: Learned, counts: np.ndarray) -> Learned:
    """The model with other counts in its tables. The curvature and the effects' naive Bayes part follow them."""
    tables = learned.tables
    assert tables is not None
    assert tables.counts is not None
    change = _naive_scores(tables, counts / learned.unit) - _naive_scores(
        tables, tables.counts / learned.unit
    )
    scores = tables.scores + learned.naive_weight * (change - change.mean(axis=0))
    curvature = np.minimum(learned.curvature * _curvature_growth(tables.counts, counts), 0.25)
    tables = with_known_missing(replace(tables, scores=scores, counts=counts), learned.unit)
    return replace(learned, tables=tables, curvature=curvature)


def _curvature_growth(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Classes x 1: a row's p (1 - p) changes about as that of the class's share of the rows does."""
    shares = (counts.sum(axis=1, keepdims=True) / max(counts.sum(), 1e-300) for counts in (before, after))
    old, new = (share * (1 - share) for share in shares)
    return np.divide(new, old, out=np.ones_like(old), where=np.minimum(old, new) > 1e-9)


def _naive_scores(tables: Tables, counts: np.ndarray) -> np.ndarray:
    """The evidence of these counts in the effects' cells, and 0 in the others."""
    is_effect, sizes = tables.kinds == EFFECT, np.diff(tables.starts)
    is_number = is_effect & (tables.features.blocks[tables.axes[tables.axis_starts[:-1], 0]] != CATEGORY)
    return naive_evidence(counts, tables.starts[:-1], (sizes - 1) * is_number) * np.repeat(
        is_effect * 1.0, sizes
    )


def count_curvature(counts: np.ndarray) -> np.ndarray:
    """The curvature of a row whose probabilities are its cell's class shares."""
    proba = (counts + counts.sum(axis=1, keepdims=True) / max(counts.sum(), 1e-300)) / (
        counts.sum(axis=0) + 1
    )
    return proba * (1 - proba)


def earlier_totals(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The class totals whose prior an update starts from: nearly `before`, unless the shares change greatly.

    The curvature is that at the new shares, so the log prior is followed back along its tangent there.
    """
    scaled = after * before.sum() / after.sum()
    return scaled * np.exp(np.minimum(before / scaled, LONGEST_TANGENT) - 1)


def is_late(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """From each class's observations before and after an update, which are new or as good as new.

    In rows sorted by class, a batch may end with the first few of the next. They give too little curvature to hold
    that class's scores when the rest come.
    """
    return (before < FEW_OF_A_CLASS) & (after / after.sum() >= LATE_GROWTH * before / before.sum())


def with_late_class(learned: Learned, k: int, is_earlier: np.ndarray) -> tuple[Learned, np.ndarray]:
    """Give class k scores from its counts, as no earlier row was ever compared with it.

    In each cell it gets the mean score of the earlier classes' rows, plus its evidence against them by tempered
    naive Bayes. That evidence is returned too.
    """
    tables = learned.tables
    assert tables is not None
    assert tables.counts is not None
    counts, earlier = tables.counts / learned.unit, tables.counts[is_earlier] / learned.unit
    rest, late = _naive_scores(tables, np.stack([earlier.sum(axis=0), counts[k]]))
    evidence = (late - rest) * min(1, 2 / np.sqrt(np.count_nonzero(tables.kinds == EFFECT)))
    shares = earlier + earlier.sum(axis=1, keepdims=True) / max(earlier.sum(), 1e-300)
    scores = tables.scores.copy()
    scores[k] = (shares * scores[is_earlier]).sum(axis=0) / shares.sum(axis=0).clip(1e-300) + evidence
    # A cell that has none of a small class's rows yet must hold its score as firmly as any other.
    least = np.maximum(count_curvature(counts), count_curvature(counts.sum(axis=1, keepdims=True)))
    is_changed = (np.arange(len(counts)) == k) | (np.count_nonzero(is_earlier) == 1)
    curvature = np.maximum(learned.curvature, least * is_changed[:, None])
    return replace(learned, tables=replace(tables, scores=scores), curvature=curvature), evidence
