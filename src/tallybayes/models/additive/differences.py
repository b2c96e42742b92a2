"""Differences of two numbers that nearly move together, such as a length and a width.

Such rows lie along the diagonal of the pair's table, whose cells are too coarse to show how far off it they are.
"""

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.models.additive import bases
from tallybayes.models.additive.columns import bin_edges, n_bins_for
from tallybayes.models.additive.design import Design, codes_of
from tallybayes.models.additive.histograms import histogram
from tallybayes.models.additive.newton import SmoothFit
from tallybayes.models.additive.pairs import SEARCHED_COLUMNS, log_bayes_factor, strongest
from tallybayes.scoring.coding import read_numbers
from tallybayes.scoring.features import BLOCKS, Feature, Features

CORRELATED, TRIED_DIFFERENCES, MOST_DIFFERENCES = 0.6, 12, 4
"""Differences are tried for numbers whose ranks correlate at least so strongly."""
LEAST_EVIDENCE = 3.0
"""The log Bayes factor that a difference needs, beyond the logarithm of the number that were tried."""
SURVEYED_ROWS = 4000


def find_differences(design: Design, fit: SmoothFit, among: np.ndarray, batch: Batch) -> list[Feature]:
    """The differences whose smooth effects explain what the fit still gets wrong. A column is in one at most."""
    numbers = strongest(
        fit, among[design.features.blocks[among] == BLOCKS.index("numeric")], SEARCHED_COLUMNS
    )
    if len(numbers) < 2:
        return []
    ranks = np.array([design.rank_scores(f).take(design.codes[f, :SURVEYED_ROWS]) for f in numbers.tolist()])
    a, b = np.triu_indices(len(numbers), 1)
    correlations = (ranks @ ranks.T)[a, b] / ranks.shape[1]
    tried = np.argsort(-correlations, kind="stable")[
        : min(TRIED_DIFFERENCES, np.count_nonzero(correlations > CORRELATED))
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
        if factors[place] > LEAST_EVIDENCE + np.log(len(tried)) and not used & {a[pair], b[pair]}:
            found.append(difference(pair, slice(None), n_bins_for(batch.n_rows)))
            used |= {a[pair], b[pair]}
    return found[:MOST_DIFFERENCES]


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
