"""Choosing a card's lines: smooth effects are cut into bins, which are fitted together and pruned."""

from typing import NamedTuple

import numpy as np

from tallybayes.models.additive.bases import NOISE
from tallybayes.models.additive.columns import distinct_features, strongest_features
from tallybayes.models.additive.design import Design
from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.terms import effect_term
from tallybayes.models.scorecard.binning import Effect, Limits, category_bins, number_bins
from tallybayes.models.scorecard.regression import LogOdds, effects_of, regress, start
from tallybayes.scoring.features import Features

SMOOTH_STEPS, SMOOTH_ITERATIONS = 4, 2
STAGES = 0.25, 1.0, 1.0
"""The share of the penalty in each cut. Columns that say the same share an effect, so the first is lenient."""
PENALTY, PENALTY_SHARES = 1.5, (0.0002, 0.01)
"""By how much a line must lower the summed log loss, kept between these shares of the prior's."""
TINY, SMALL = 0.02, 0.05
FEWEST_ROWS, ENOUGH_ROWS = 5, 50
"""A bin never has less than a tiny share of the rows, and less than a small share only if that is enough rows."""
CATEGORY_Z, CUT_Z = 2.0, 8.0
"""From these a column tells the classes apart by itself. A number needs more, since its cuts were chosen to."""
CATEGORY_SHARE = 0.1
"""The share of the penalty that such a category pays. Its prior already holds its values back."""
SHARPENING = 0.5
"""Smoothing blurs a step, so this share of what it left unexplained is put back before a number is cut."""
WIDEST_PRIOR = 1.0
"""The prior variance of a line's log odds, at most."""


class Binned(NamedTuple):
    """A column that is on the card so far."""

    feature: int
    lines: np.ndarray
    """The line of each of its finest cells, as in `CardLines`."""
    log_odds: np.ndarray
    """For each line, a guess from the fit before."""
    sign: int
    precision: np.ndarray
    """What each of those cells adds to its line's prior precision."""
    penalty_share: float
    search: float
    """What the best of all the edges that were tried would gain by chance."""

    @property
    def variances(self) -> np.ndarray:
        return 1 / np.bincount(self.lines + 1, self.precision)[1:].clip(1 / WIDEST_PRIOR)


def choose_lines(
    design: Design, roughness: list[np.ndarray], signs: np.ndarray, max_bins: int
) -> tuple[list[Binned], float, list[Effect]]:
    """The columns of the card, the bias, and each column's effect on its lines.

    The design's numbers come first. `roughness` has an array for each, as `round_edges` gives it.
    """
    limits = _limits(max_bins, design.likelihood)
    stages = [limits.times(share) for share in STAGES]
    bias, columns = _first_bins(design, roughness, signs, stages[0])
    bias, effects = _regress(design, columns, bias)
    for stage in stages[1:]:
        pairs = zip(columns, effects, strict=True)
        merged = [column for pair in pairs if (column := _merged(design.features, *pair, stage))]
        if sum(len(column.variances) for column in merged) < sum(len(effect.rows) for effect in effects):
            columns, (bias, effects) = merged, _regress(design, merged, bias)
    return columns, bias, effects


def _limits(max_bins: int, likelihood: Likelihood) -> Limits:
    n, shares = likelihood.n_observations, likelihood.shares
    fewest_rows = max(FEWEST_ROWS, TINY * n, min(ENOUGH_ROWS, SMALL * n))
    lowest, highest = -n * (shares @ np.log(shares)) * np.array(PENALTY_SHARES)
    return Limits(max_bins, fewest_rows, SMALL * n, float(np.clip(PENALTY, lowest, highest)))


def _regress(design: Design, columns: list[Binned], bias: float) -> tuple[float, list[Effect]]:
    codes = np.array([column.lines.take(design.codes[column.feature]) for column in columns])
    guess = LogOdds(bias, np.concatenate([np.empty(0), *(column.log_odds for column in columns)]))
    return regress(codes, [column.variances for column in columns], design.likelihood, guess)


def _first_bins(
    design: Design, roughness: list[np.ndarray], signs: np.ndarray, limits: Limits
) -> tuple[float, list[Binned]]:
    """Fit a smooth effect of each column, and cut those that earn their lines. Also gives the bias."""
    chosen = strongest_features(design, distinct_features(design.codes)).tolist()
    if not chosen:
        return 0.0, []
    counts = [design.counts_of(f) for f in chosen]
    terms = [effect_term(design.features, f, rows) for f, rows in zip(chosen, counts, strict=True)]
    fit = start(design, terms).improved(SMOOTH_STEPS, SMOOTH_ITERATIONS)
    residuals = fit.smoother.split(fit.by_cell(fit.likelihood.derivatives(fit.prediction.proba)[0]))
    (bias, effects), columns = effects_of(fit, counts), []
    for t, (f, effect, rows) in enumerate(zip(chosen, effects, counts, strict=True), 1):
        lines, sign, has_rows = np.full(len(effect.rows), -1), 0, effect.rows > 0
        share, search, precision = 1.0, 0.0, np.zeros(len(lines))
        if f < len(roughness):
            sharper = effect.log_odds + SHARPENING * residuals[t][0] / effect.curvature.clip(1e-9)
            inner = effect._replace(log_odds=sharper).at(slice(1, -1))
            lines[1:-1], sign = number_bins(inner, limits, signs[f], roughness[f])
            if not _tells_alone(np.stack([np.bincount(lines + 1, one) for one in rows]), CUT_Z):
                search = np.log(len(inner.rows))
        else:
            share = CATEGORY_SHARE if _tells_alone(rows, CATEGORY_Z) else 1.0
            if len(values := 1 + np.flatnonzero(has_rows[1:])):
                lines[values] = category_bins(effect.at(values), limits.times(share))
            # Values were grouped by their labels, so a group keeps all the shrinkage that its values had.
            precision = has_rows / fit.variances[t, NOISE]
        lines[0] = lines.max() + 1 if has_rows[0] else -1
        pooled = effect.at(lines >= 0).pooled(lines[lines >= 0])
        if limits.times(share).are_met(pooled):
            columns.append(Binned(f, lines, pooled.log_odds, sign, precision, share, search))
    return bias, columns


def _tells_alone(counts: np.ndarray, z: float) -> bool:
    """Whether the chi-squared of classes x cells is over `z` standard deviations above what chance gives."""
    counts = counts[:, counts.any(axis=0)]
    expected, freedom = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum(), counts.shape[1] - 1
    return bool(((counts - expected) ** 2 / expected).sum() - freedom > z * np.sqrt(2 * freedom))


def _merged(features: Features, column: Binned, effect: Effect, limits: Limits) -> Binned | None:
    """The column with bins joined where the joint fit has brought them close, or turned them the wrong way."""
    n_bins, limits = column.lines[1:].max() + 1, limits.times(column.penalty_share)
    bins = effect.at(slice(n_bins))
    if features[column.feature].edges is None:
        joined = category_bins(bins, limits)
    else:
        joined = number_bins(bins, limits, column.sign, np.zeros(n_bins - 1))[0]
    joined = np.append(joined, joined.max() + 1)[: len(effect.rows)]
    if not limits.are_met(pooled := effect.pooled(joined), column.search * min(1, limits.penalty / PENALTY)):
        return None
    return column._replace(lines=np.append(joined, -1)[column.lines], log_odds=pooled.log_odds)
