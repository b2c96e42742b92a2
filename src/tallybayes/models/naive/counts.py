"""Words, counts and binary columns: the multinomial, complement and Bernoulli models."""

from dataclasses import replace
from typing import Any

import numpy as np

from tallybayes.scoring.description import Fractions, Linear
from tallybayes.scoring.smoothing import log_laplace
from tallybayes.tallies.statistic import remainder
from tallybayes.tallies.sums import SumCounter
from tallybayes.tallies.vocabulary import Vocabulary
from tallybayes.tallies.words import WordCounter


def frequent(totals: np.ndarray, source: WordCounter | SumCounter, min_count: int, alpha: Any) -> np.ndarray:
    """Which items are in use. A `min_count` of 1 means seen at all, however small the weight.

    A column exists whether it was seen or not, unless it would be impossible in every class.
    """
    if min_count > 1:
        return totals >= min_count
    return totals > 0 if isinstance(source, WordCounter) or not np.any(alpha) else totals >= 0


def multinomial(
    source: WordCounter | SumCounter,
    counts: np.ndarray,
    alpha: Any,
    known: np.ndarray,
    vocabulary: Vocabulary | None = None,
) -> Linear:
    """P(item | class) = (its count + alpha) / (the class's count of all known items + alpha * items).

    `alpha` is one number, or one for each item.
    """
    drawn, alpha = (counts + alpha, 0.0) if np.ndim(alpha) else (counts, alpha)
    totals = drawn.sum(axis=1, keepdims=True, where=True if known.all() else known)
    share = drawn, totals, alpha, known.sum()
    return Linear(source, log_laplace(*share), known, counts, vocabulary, fractions=Fractions(*share))


def complement(source: SumCounter, counts: np.ndarray, alpha: Any, norm: bool) -> Linear:
    """An item counts against a class as far as it is common in all the other classes (Rennie et al., 2003)."""
    totals = counts.sum(axis=0)
    part = multinomial(source, totals - counts, alpha, frequent(totals, source, 1, alpha))
    assert part.fractions is not None
    # Without smoothing, an item that no other class has would be infinitely strong.
    logs = part.weights.clip(-700)
    if not norm:
        return replace(part, weights=-logs, counts=counts, fractions=replace(part.fractions, inverted=True))
    total = logs.sum(axis=1, keepdims=True)
    return replace(part, weights=logs / np.where(total < 0, total, -1), counts=counts, fractions=None)


def bernoulli(
    source: WordCounter | SumCounter,
    present: np.ndarray,
    missing: np.ndarray | float,
    totals: np.ndarray,
    alpha: Any,
    known: np.ndarray,
    vocabulary: Vocabulary | None = None,
) -> Linear:
    """P(present | class) = (rows with it + alpha) / (rows + 2 alpha), and absence is evidence too."""
    rows = remainder(totals[:, None], np.asarray(missing))
    lacking, share = rows - present, (present, rows, alpha, 2)
    absent = log_laplace(lacking.clip(0, out=lacking), rows, alpha, 2)
    return Linear(
        source, log_laplace(*share), known, present, vocabulary, absent=absent, fractions=Fractions(*share)
    )
