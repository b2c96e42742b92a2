"""The default model's part for texts, and for count, binary and sparse columns, which it reads as words."""

from tallybayes.models.additive.words.counts import (
    SPARSE_NUMBERS,
    TermCounter,
    TermCounts,
    is_wide_and_sparse,
    term_counters,
)
from tallybayes.models.additive.words.fitting import HeldOut, fit_words, held_out
from tallybayes.models.additive.words.weights import WordWeights

__all__ = [
    "RECORDS",
    "SPARSE_NUMBERS",
    "HeldOut",
    "TermCounter",
    "TermCounts",
    "WordWeights",
    "fit_words",
    "held_out",
    "is_wide_and_sparse",
    "term_counters",
]

RECORDS = {"term counter": TermCounter, "term counts": TermCounts, "word weights": WordWeights}
