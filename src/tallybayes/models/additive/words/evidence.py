"""What a word says about a class: naive Bayes's evidence for it, and the complement's against the others.

Both are zero in an empty cell, so the weights are as sparse as the tally.
"""

from typing import Any

import numpy as np

from tallybayes.compiled import formula
from tallybayes.models.additive.words.counts import TermCounts
from tallybayes.tallies.vocabulary import HASH_BITS

SMOOTHING = 0.3
"""The rows that are added to each cell."""
FREQUENCY_CUTS = np.array([2, 8, 32, 128, 512])
N_BANDS = 3 * (len(FREQUENCY_CUTS) + 1)
"""Words share their coefficients in bands, by their length (1, 2 or more words) and by their count."""
USUAL_COEFFICIENT = 0.5
"""What the coefficients are shrunk to, so that a handful of texts leans as naive Bayes does."""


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


def balancing(counts: TermCounts, n_classes: int, copies: float) -> np.ndarray:
    """For each class, the factor that turns its counts into observations, as if all classes had as many words."""
    totals = np.bincount(counts.classes, counts.counts, n_classes)
    observations = counts.rows.sum(dtype=np.int64) / copies / max(np.count_nonzero(totals), 1)
    return observations / np.where(totals > 0, totals, 1)
