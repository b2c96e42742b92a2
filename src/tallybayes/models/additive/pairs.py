"""Finding pairs of columns that explain what the effects still get wrong, by their Bayes factors."""

from __future__ import annotations

import numpy as np

from tallybayes.models.additive import bases
from tallybayes.models.additive.design import Design
from tallybayes.models.additive.histograms import pair_histograms
from tallybayes.models.additive.newton import SmoothFit
from tallybayes.models.additive.terms import Term, pair_basis, pair_term, resolution
from tallybayes.scoring.description import Axis
from tallybayes.scoring.features import CATEGORY

SEARCHED_COLUMNS = 30
SEARCHED_SCORES = 8_000_000
"""The most pairs x cells x scores that are held in the search."""
MOST_PAIR_SCORES = 500_000
"""The most cells x scores that one round of pairs may add."""
TRIED_VARIANCES = np.array([0.003, 0.02, 0.1, 0.5], np.float32)
SEARCH_BINS, SEARCH_WAVES = 10, 4
SEARCHED_CELLS, FEWEST_SEARCHED_ROWS = 4_000_000, 12_000
"""The search reads about so many rows x pairs."""
PAIRS_A_ROUND, MOST_PAIR_BINS = 10, 32
CLEAR_EVIDENCE = 5.0
"""The log Bayes factor, beyond the logarithm of the number of pairs that were tried, from which one counts in full."""


def log_bayes_factor(gradients: np.ndarray, curvatures: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """For each candidate along the first axis, how much likelier the rows are with its basis functions.

    Each function adds (z² v / (1 + h v) - log(1 + h v)) / 2, for its gradient z, curvature h and prior variance v.
    """
    variances = TRIED_VARIANCES.reshape(-1, *[1] * spectra.ndim) * spectra
    shrinkage = 1 + curvatures * variances
    each = gradients**2 * variances / shrinkage - np.log(shrinkage)
    return each.reshape(len(TRIED_VARIANCES), len(gradients), -1).sum(axis=2).max(axis=0) / 2


def strongest(fit: SmoothFit, among: np.ndarray, n: int) -> np.ndarray:
    """The features whose terms move the scores most, in their order."""
    return np.sort(among[np.argsort(-strengths(fit, among.max(initial=0) + 1)[among], kind="stable")[:n]])


def strengths(fit: SmoothFit, n_features: int) -> np.ndarray:
    """For each feature, the curvature-weighted variance of the terms that it is in."""
    assert fit.posterior is not None
    tables, curvature, starts = fit.tables, fit.posterior.curvature, fit.smoother.cell_starts[:-1]
    weight, first, second = (np.add.reduceat(curvature * tables**power, starts, axis=1) for power in range(3))
    found = np.zeros(
        max(n_features, 1 + max((a.feature for t in fit.smoother.terms for a in t.axes), default=0))
    )
    for term, size in zip(
        fit.smoother.terms, (second - first**2 / weight.clip(1e-30)).sum(axis=0), strict=True
    ):
        found[[axis.feature for axis in term.axes]] += size
    return found.clip(0)


def coarse_axis(design: Design, f: int, size: int) -> tuple[Axis, np.ndarray]:
    """A feature's cells in at most so many groups, and each class's counts there.

    A number has missing first, then its bins. A category has its commonest values, then all the others.
    """
    counts = design.counts_of(f)
    rows = counts[:, :-1].sum(axis=0)
    if design.features.blocks[f] == CATEGORY:
        n_groups = min(int(np.count_nonzero(rows)) + bool(counts[:, -1].any()), size)
        groups = np.full(len(rows), n_groups - 1)
        groups[np.argsort(-rows, kind="stable")[: n_groups - 1]] = np.arange(n_groups - 1)
    elif len(rows) > size:
        bins = (bases.positions(rows[1:]) * (size - 1)).astype(np.int64)
        groups = np.append([0, 1], 1 + np.cumsum(bins[1:] != bins[:-1]))
        n_groups = groups[-1] + 1
    else:
        groups, n_groups = np.arange(len(rows)), len(rows)
    grouped = np.zeros((n_groups, len(counts)))
    np.add.at(grouped, np.append(groups, -1), counts.T)
    return Axis(f, groups), grouped.T


class PairSearch:
    """Every pair of the strongest columns, on coarse bins."""

    def __init__(self, design: Design, fit: SmoothFit, among: np.ndarray) -> None:
        size, width = SEARCH_BINS, fit.prediction.scores.shape[1]
        self.design = design
        self.features = strongest(
            fit, among, min(SEARCHED_COLUMNS, int((2 * SEARCHED_SCORES / width) ** 0.5 / size))
        )
        self.rows = slice(max(FEWEST_SEARCHED_ROWS, SEARCHED_CELLS // max(len(self.features), 1) ** 2))
        """The rows are in no meaningful order, so the first are a fair sample."""
        self.functions = np.zeros((len(self.features), 6, size), np.float32)
        self.spectra = np.zeros((len(self.features), 6), np.float32)
        self.codes = np.empty((len(design.likelihood.labels[self.rows]), len(self.features)), np.uint8)
        for place, f in enumerate(self.features.tolist()):
            axis, counts = coarse_axis(design, f, size)
            assert axis.groups is not None
            functions, spectra = pair_basis(design.features, f, counts, SEARCH_WAVES)
            self.functions[place, : len(functions) - 1, : counts.shape[1]] = functions[1:]
            self.spectra[place, : len(functions) - 1] = spectra[:, 1:].sum(axis=0) / 3
            self.codes[:, place] = np.append(axis.groups, counts.shape[1] - 1).take(
                design.codes[f, self.rows]
            )
        self.is_open = np.ones(len(self.features) * (len(self.features) - 1) // 2, bool)
        self.curvatures: np.ndarray | None = None

    def _projected(self, values: np.ndarray, functions: np.ndarray) -> np.ndarray:
        """Pairs x scores x functions x functions: the sum over the rows of their values times each product."""
        a, b = np.triu_indices(len(functions), 1)
        sums = pair_histograms(self.codes, functions.shape[2], values[self.rows])[
            ..., : self.design.likelihood.n_scores
        ]
        down = (functions[a] @ sums.reshape(len(a), functions.shape[2], -1)).reshape(
            len(a), functions.shape[1], *sums.shape[2:]
        )
        return functions[b][:, None] @ down

    def best(self, fit: SmoothFit) -> list[Term]:
        """The pairs not taken yet whose Bayes factors outweigh the number of pairs that were tried."""
        if not self.is_open.any():
            return []
        design, (a, b) = self.design, np.triu_indices(len(self.features), 1)
        residuals, curvatures = design.likelihood.derivatives(fit.prediction.proba)
        if self.curvatures is None:
            # Where a few rows are very surprising, their squares are a safer measure of chance.
            curvatures = np.maximum(curvatures, residuals**2 / 2 / design.likelihood.weights[:, None])
            self.curvatures = self._projected(curvatures, self.functions**2)
        spectra = self.spectra[a][:, :, None, None] * self.spectra[b][:, None, :, None]
        factors = (
            log_bayes_factor(self._projected(residuals, self.functions), self.curvatures, spectra)
            * self.is_open
        )
        size = int(np.clip(2.2 * resolution(design.likelihood.totals), 8, MOST_PAIR_BINS))
        best = np.argsort(-factors, kind="stable")[
            : min(PAIRS_A_ROUND, MOST_PAIR_SCORES // (size * size * design.likelihood.n_scores))
        ]
        shares = ((factors - np.log(len(factors))) / CLEAR_EVIDENCE).clip(0, 1)
        best = best[shares[best] > 0]
        self.is_open[best] = False
        pairs = np.column_stack([self.features[a[best]], self.features[b[best]]]).tolist()
        sides = {f: coarse_axis(design, f, size) for pair in pairs for f in pair}
        terms = (
            pair_term(design.features, (sides[f][0], sides[g][0]), [sides[f][1], sides[g][1]])
            for f, g in pairs
        )
        return [term._replace(share=share) for term, share in zip(terms, shares[best].tolist(), strict=True)]
