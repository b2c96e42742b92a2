"""What a word says about a class: naive Bayes's evidence for it, and the complement's against the others.

Both are zero in an empty cell, so the weights are as sparse as the tally.
"""

from typing import Any

import numpy as np

from tallybayes.compiled import formula
from tallybayes.models.additive.words.counts import TermCounter, TermCounts
from tallybayes.tallies.vocabulary import HASH_BITS

SMOOTHING = 0.3
"""The rows that are added to each cell."""
FREQUENCY_CUTS = (2, 8, 32, 128, 512)
N_BANDS = 3 * (len(FREQUENCY_CUTS) + 1)
"""Words share their coefficients in bands, by their length (1, 2 or more words) and by their count."""
USUAL_COEFFICIENT = 0.5
"""What the coefficients are shrunk to, so that a handful of texts leans as naive Bayes does."""
BASELINE_FACTOR = 1.25
"""The bias that a small class needs is a little more than its mean shortfall, since its scores also vary."""
BASELINE_WORDS = 100
"""Words that add nothing, which are averaged in so that a handful of texts has no baseline to speak of."""


@formula
def evidence(count: Any, total: Any) -> tuple[Any, Any]:
    """The two kinds of evidence, from a word's balanced count in one class and in all."""
    return np.log(1 + count / SMOOTHING), np.log((total + SMOOTHING) / (total - count + SMOOTHING))


@formula
def band(key: Any, total: Any) -> Any:
    """The band of a word, from its balanced count in all classes."""
    place = (key >> HASH_BITS) * (len(FREQUENCY_CUTS) + 1)
    for cut in FREQUENCY_CUTS:
        place = place + (total > cut * (1 + 1e-9))  # Rounding must not decide a tie.
    return place


def n_bands(counter: TermCounter) -> int:
    """How many of the bands a counter's words can fall in."""
    return min(getattr(counter.source, "ngrams", 1) * (len(FREQUENCY_CUTS) + 1), N_BANDS)


def balancing(counts: TermCounts, n_classes: int, copies: float) -> np.ndarray:
    """For each class, the factor that turns its counts into observations, as if all classes had as many words."""
    totals = np.bincount(counts.classes, counts.counts, n_classes)
    observations = counts.rows.sum(dtype=np.int64) / copies / max(np.count_nonzero(totals), 1)
    return observations / np.where(totals > 0, totals, 1)


def cell_weights(counts: TermCounts, n_classes: int, copies: float, coefficients: np.ndarray) -> np.ndarray:
    """For each of the tally's cells, the two kinds of evidence times their coefficients."""
    balanced = counts.counts * balancing(counts, n_classes, copies)[counts.classes]
    totals = np.add.reduceat(balanced, counts.starts[:-1])
    bands = band(counts.keys, totals)[counts.words]
    direct, complement = evidence(balanced, totals[counts.words])
    return coefficients[0][bands] * direct + coefficients[1][bands] * complement


def baselines(counts: TermCounts, n_classes: int, weights: np.ndarray) -> np.ndarray:
    """For each class, about what a known word adds to its score when the row is of another class.

    A class with few rows has met few words, so it scores low on every text. The biases make up for that in a fit.
    Later changes in the baselines are taken off every word, so that a class that comes late has the same chance.
    """
    totals = np.add.reduceat(counts.counts, counts.starts[:-1])
    added = np.bincount(counts.classes, weights * (totals[counts.words] - counts.counts), n_classes)
    shared = counts.counts * (counts.document_frequencies > 1)[counts.words]
    elsewhere = shared.sum() - np.bincount(counts.classes, shared, n_classes)
    unit = counts.counts.sum() / counts.rows.sum(dtype=np.int64) if len(totals) else 1.0
    return BASELINE_FACTOR * added / (elsewhere + BASELINE_WORDS * unit)
