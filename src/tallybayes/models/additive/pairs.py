"""Finding pairs of columns that explain what the effects still get wrong, by their Bayes factors."""

from __future__ import annotations

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.models.additive import bases
from tallybayes.models.additive.columns import bin_edges, n_bins_for
from tallybayes.models.additive.design import Design, codes_of
from tallybayes.models.additive.histograms import histogram, pair_histograms
from tallybayes.models.additive.newton import SmoothFit
from tallybayes.models.additive.terms import Term, pair_basis, pair_term, resolution
from tallybayes.models.additive.tuning import T
from tallybayes.scoring.coding import read_numbers
from tallybayes.scoring.description import Axis
from tallybayes.scoring.features import BLOCKS, CATEGORY, Feature, Features

SEARCHED_COLUMNS = 30
SEARCHED_SCORES = 8_000_000
"""The most pairs x cells x scores that are held in the search."""
MOST_PAIR_SCORES = 500_000
"""The most cells x scores that one round of pairs may add."""
TRIED_VARIANCES = np.array([0.003, 0.02, 0.1, 0.5], np.float32)
CORRELATED, TRIED_DIFFERENCES, MOST_DIFFERENCES = 0.6, 12, 4
"""Differences are tried for numbers whose ranks correlate at least so strongly."""
SURVEYED_ROWS = 4000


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
        n_groups = min(np.count_nonzero(rows) + bool(counts[:, -1].any()), size)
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
        size, width = T["sb"], fit.prediction.scores.shape[1]
        self.design = design
        self.features = strongest(
            fit, among, min(SEARCHED_COLUMNS, int((2 * SEARCHED_SCORES / width) ** 0.5 / size))
        )
        self.rows = slice(
            0, max(T["sr"], 30_000_000 // max(len(self.features), 1) ** 2 // min(width, 2) // 4)
        )
        """The rows are in no meaningful order, so the first are a fair sample."""
        self.functions, self.spectra = (
            np.zeros((len(self.features), 6, size), np.float32),
            np.zeros((len(self.features), 6), np.float32),
        )
        self.codes = np.empty((len(design.likelihood.labels[self.rows]), len(self.features)), np.uint8)
        for place, f in enumerate(self.features.tolist()):
            axis, counts = coarse_axis(design, f, size)
            functions, spectra = pair_basis(design.features, f, counts, 4)
            self.functions[place, : len(functions) - 1, : counts.shape[1]] = functions[1:]
            self.spectra[place, : len(functions) - 1] = spectra[:, 1:].sum(axis=0) / 3
            self.codes[:, place] = np.append(axis.groups, counts.shape[1] - 1).take(
                design.codes[f, self.rows]
            )  # type: ignore[arg-type]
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
            self.curvatures = self._projected(curvatures, self.functions**2)
        spectra = self.spectra[a][:, :, None, None] * self.spectra[b][:, None, :, None]
        factors = (
            log_bayes_factor(self._projected(residuals, self.functions), self.curvatures, spectra)
            * self.is_open
        )
        size = int(np.clip(1.5 * resolution(design.likelihood.totals), 8, T["pb"]))
        best = np.argsort(-factors, kind="stable")[
            : min(T["npairs"], MOST_PAIR_SCORES // (size * size * design.likelihood.n_scores))
        ]
        best = best[factors[best] > T["thr"] + np.log(len(factors))]
        self.is_open[best] = False
        pairs = np.column_stack([self.features[a[best]], self.features[b[best]]]).tolist()
        sides = {f: coarse_axis(design, f, size) for pair in pairs for f in pair}
        return [
            pair_term(design.features, (sides[f][0], sides[g][0]), [sides[f][1], sides[g][1]])
            for f, g in pairs
        ]


def find_differences(design: Design, fit: SmoothFit, among: np.ndarray, batch: Batch) -> list[Feature]:
    """Differences of numbers that nearly move together, such as a length and a width.

    Such rows lie along the diagonal of the pair's table, whose cells are too coarse to show how far off it they are.
    """
    numbers = strongest(
        fit, among[design.features.blocks[among] == BLOCKS.index("numeric")], SEARCHED_COLUMNS
    )
    if len(numbers) < 2:
        return []
    ranks = np.array([rank_scores(design, f).take(design.codes[f, :SURVEYED_ROWS]) for f in numbers.tolist()])
    a, b = np.triu_indices(len(numbers), 1)
    correlations = (ranks @ ranks.T)[a, b] / ranks.shape[1]
    tried = np.argsort(-correlations, kind="stable")[
        : min(TRIED_DIFFERENCES, np.count_nonzero(correlations > T["dc"]))
    ]
    if not len(tried):
        return []
    columns = design.features.columns[numbers]
    values, places = read_numbers(batch, "numeric", columns)

    def difference(pair: int, rows: slice, n_bins: int) -> Feature:
        x, y = (values[rows, places[side[pair]]].astype(np.float64) for side in (a, b))
        factor = _spread(x[:SURVEYED_ROWS]) / _spread(y[:SURVEYED_ROWS])
        return Feature(
            "numeric",
            int(columns[a[pair]]),
            bin_edges(np.sort(x - factor * y), n_bins),
            minus=(int(columns[b[pair]]), factor),
        )

    coarse = Features.of([difference(pair, slice(SURVEYED_ROWS), 16) for pair in tried])
    factors = _bayes_factors(Design(coarse, codes_of(coarse, batch), design.likelihood), fit)
    found, used = [], set[int]()
    for place in np.argsort(-factors, kind="stable").tolist():
        pair = tried[place]
        if factors[place] > T["thr"] + 2 + np.log(len(tried)) and not used & {a[pair], b[pair]}:
            found.append(difference(pair, slice(None), n_bins_for(batch.n_rows)))
            used |= {a[pair], b[pair]}
    return found[:MOST_DIFFERENCES]


def rank_scores(design: Design, f: int) -> np.ndarray:
    """The normal score of each of a number's cells, and 0 for missing and unknown."""
    return np.concatenate([[0], bases.normal_scores(design.counts_of(f)[:, 1:-1].sum(axis=0)), [0]])


def _spread(values: np.ndarray) -> float:
    """The mean distance from the median, with the farthest 2% at each end pulled in."""
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return 1.0
    clipped = ordered.clip(ordered[len(ordered) // 50], ordered[-1 - len(ordered) // 50])
    return float(np.abs(clipped - ordered[len(ordered) // 2]).mean()) or 1.0


def _bayes_factors(design: Design, fit: SmoothFit) -> np.ndarray:
    """That of a smooth effect of each feature."""
    shape = design.likelihood.n_scores, design.starts[-1]
    residuals, curvatures = (
        histogram(design.cells, v, shape) for v in design.likelihood.derivatives(fit.prediction.proba)
    )
    factors = []
    for f in range(len(design.features)):
        cells = slice(design.starts[f], design.starts[f + 1] - 1)
        functions, spectra = bases.number_pair_basis(design.counts[:, cells].sum(axis=0), 6)
        sums = (
            residuals[:, cells] @ functions.T,
            curvatures[:, cells] @ functions.T**2,
            spectra.sum(axis=0)[None],
        )
        factors.append(log_bayes_factor(*(array[None] for array in sums))[0])
    return np.array(factors)
