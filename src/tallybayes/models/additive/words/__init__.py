"""The default model's part for texts, and for count, binary and sparse columns, which it reads as words."""

from tallybayes.models.additive.words.counts import (
    SPARSE_NUMBERS,
    TermCounter,
    TermCounts,
    is_wide_and_sparse,
    term_counters,
)
from tallybayes.models.additive.words.fitting import HeldOut, fit_words, with_repeats
from tallybayes.models.additive.words.stacking import Quadratic
from tallybayes.models.additive.words.updating import WordChange
from tallybayes.models.additive.words.weights import WordWeights

__all__ = [
    "RECORDS",
    "SPARSE_NUMBERS",
    "HeldOut",
    "TermCounter",
    "TermCounts",
    "WordChange",
    "WordWeights",
    "fit_words",
    "is_wide_and_sparse",
    "term_counters",
    "with_repeats",
]

RECORDS = {
    "term counter": TermCounter,
    "term counts": TermCounts,
    "word weights": WordWeights,
    "word loss": Quadratic,
}
