"""Leave-one-out without refitting: each row's counts are subtracted as it is scored."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tallybayes.compiled import inlined, interpretable, kernel
from tallybayes.data.blocks import dense
from tallybayes.models.naive.counts import frequent
from tallybayes.models.naive.gaussian import VarianceRule, class_variance, moments_of, sample_variance
from tallybayes.scoring.gaussians import STEEPNESS, GaussianTerms, log_density, log_normal, normal_curve
from tallybayes.scoring.linear import LinearTerm
from tallybayes.scoring.smoothing import log_laplace
from tallybayes.scoring.tables import TableTerms
from tallybayes.tallies.moments import Moments
from tallybayes.tallies.statistic import remainder
from tallybayes.training.folds import LeftOut
from tallybayes.training.model import Model

AddScores = Callable[[LeftOut, np.ndarray], None]

CANCELLED = 1e-4
"""Where leaving a row out keeps less than this share of the squares, too few digits are left."""


def left_out(model: Model, rule: VarianceRule | None = None) -> list[AddScores] | None:
    """A function for each part, if all are Gaussians, spelled-out categories or multinomials with one alpha."""
    found: list[AddScores] = []
    for terms in model.scorer.terms:
        if isinstance(terms, GaussianTerms) and rule is not None:
            moments = moments_of(model.tally.part("numeric", Moments), terms.columns)
            found.append(partial(_gaussians, (terms.columns, *moments, terms.curves, rule)))
        elif isinstance(terms, TableTerms) and range not in map(type, terms.tables.features.values):
            found.append(partial(_categories, terms))
        elif isinstance(terms, LinearTerm) and terms.part.absent is None:
            found.append(partial(_multinomial, terms, model.spec.min_count))
        else:
            return None
    return found


def _categories(terms: TableTerms, rows: LeftOut, scores: np.ndarray) -> None:
    share = terms.tables.fractions
    cells = terms.coder.cells(rows.batch)
    given = rows.shares(terms.n_classes)[:, None]
    assert share is not None
    firsts = terms.tables.starts[:-1]
    counts, totals = (
        remainder(before, given).clip(0) for before in (share.counts.T[cells], share.totals.T[firsts])
    )
    evidence = log_laplace(counts, totals, share.alpha, share.n_values[firsts, None])
    is_known = (cells >= 0) & counts.any(axis=2)  # A value that only this row has is new to the rest.
    scores += evidence.sum(axis=1, where=is_known[:, :, None])


def _multinomial(term: LinearTerm, min_count: int, rows: LeftOut, scores: np.ndarray) -> None:
    (row, items, amounts), share = term.entries(rows.batch), term.part.fractions
    assert share is not None
    before = share.counts.T[items]
    counts = remainder(before, rows.shares(term.n_classes)[row] * amounts[:, None]).clip(0)
    # Or it leaves with the row.
    stays = frequent(counts.sum(axis=1), term.part.source, min_count, share.alpha)
    gone = np.zeros_like(scores)
    np.add.at(gone, row, before - counts * stays[:, None])
    totals = remainder(share.totals[:, 0], gone).clip(0)
    n_items = share.n_values - np.bincount(row[~stays], minlength=len(scores))
    row, counts, amounts = row[stays], counts[stays], amounts[stays, None]
    np.add.at(scores, row, amounts * log_laplace(counts, totals[row], share.alpha, n_items[row, None]))


def _gaussians(fitted: Any, rows: LeftOut, scores: np.ndarray) -> None:
    assert rows.batch.numeric is not None
    columns, moments, pooled, curves, rule = fitted
    _add_gaussians(
        dense(rows.batch.numeric), rows.actual, rows.weights, columns, moments, pooled, curves, rule, scores
    )


@inlined
def _without(x: float, weight: float, n: float, mean: float, squares: float) -> tuple[float, float, float]:
    """Count, mean and squares less one value. The mean is NaN where they cannot be trusted."""
    rest, gap = n - weight, x - mean
    left = 0.0 if squares == 0 else squares - weight * gap * gap * n / rest
    is_sound = rest > CANCELLED * n and left >= CANCELLED * squares
    return rest, mean - weight * gap / rest if is_sound else np.nan, left


@interpretable
@kernel
def _add_gaussians(
    x: np.ndarray,
    actual: np.ndarray,
    weights: np.ndarray,
    columns: np.ndarray,
    moments: np.ndarray,
    pooled: np.ndarray,
    curves: np.ndarray,
    rule: VarianceRule,
    scores: np.ndarray,
) -> None:
    for i in range(len(x)):
        for t in range(len(columns)):
            value = np.float64(x[i, columns[t]])
            if np.isnan(value) or curves[t, 0, STEEPNESS] == 0:
                continue
            all_n, all_mean, all_squares = _without(
                value, weights[i], pooled[t, 0], pooled[t, 1], pooled[t, 2]
            )
            column = sample_variance(all_n, all_squares, rule.ddof)
            if np.isnan(all_mean):
                scores[i, 0] = np.nan
            for k in range(len(moments)):
                n, mean, squares = moments[k, t, 0], moments[k, t, 1], moments[k, t, 2]
                if k == actual[i]:
                    n, mean, squares = _without(value, weights[i], n, mean, squares)
                elif (
                    squares > 0 and rule.shrink == 0 and rule.smoothing == 0
                ):  # This curve owes nothing to the row.
                    scores[i, k] += log_density(value, curves, t, k)
                    continue
                elif n == 0:
                    mean = all_mean
                height, steepness = normal_curve(class_variance(n, squares, column, rule))
                scores[i, k] += log_normal(value, mean, height, steepness)
