"""The evidence of words, and of sparse columns, which are treated as words."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tallybayes.models.default.columns import class_shares
from tallybayes.models.default.tallies.portions import PortionCounter
from tallybayes.tallies.statistic import Counts
from tallybayes.tallies.tally import Tally
from tallybayes.tallies.words import WordCounter, WordCounts

FREQUENCIES = (4, 32, 256)
"""Words are grouped by their length in words, and by their count, which is cut here."""
WORD_ROWS = 0.3
"""How many rows are added to the count of a word for each class."""
N_SIDES = 2
"""A word gives evidence for a class, and against it."""


def word_evidence(counts: np.ndarray, shares: np.ndarray) -> Iterator[np.ndarray]:
    """Classes x words, for each side. `shares` is each class's share of all words.

    A word speaks for a class that has it, and against a class as far as the other classes have it.
    """
    n_classes = int(np.count_nonzero(shares > 1e-100))
    added = WORD_ROWS * n_classes
    yield np.log(1 + counts * _inverse(added * shares, counts))
    others = counts.sum(axis=0) - counts
    yield -np.log(1 + others * _inverse(added / max(n_classes - 1, 1) * (1 - shares), counts))


def _inverse(values: np.ndarray, like: np.ndarray) -> np.ndarray:
    return (1 / values.clip(1e-12)).astype(like.dtype)


def n_word_terms(counter: PortionCounter) -> int:
    """One for each side and group of words, and one for the corrections."""
    longest = counter.items.ngrams if isinstance(counter.items, WordCounter) else 1
    return N_SIDES * (len(FREQUENCIES) + 1) * longest + 1


def group_of(orders: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The group of each word, from its length in words and its count."""
    return (orders - 1) * (len(FREQUENCIES) + 1) + sum(totals > cut for cut in FREQUENCIES)


class WordTally:
    """What the evidence of one bag of words is computed from."""

    def __init__(self, tally: Tally, name: str, min_count: int) -> None:
        part = tally.parts[name]
        assert isinstance(part, Counts)
        self.counts, self.vocabulary = part.counts, part.vocabulary if isinstance(part, WordCounts) else None
        self.shares = class_shares(self.counts.sum(axis=1) if self.counts.any() else tally.totals)
        self.totals: np.ndarray = self.counts.sum(axis=0)
        self.known: np.ndarray = self.totals > 0
        self.orders = (
            np.ones(len(self.known), np.int64) if self.vocabulary is None else self.vocabulary.orders()
        )
        if min_count > 1:
            plain = tally.parts[f"{name} counts"]
            assert isinstance(plain, Counts)
            places = np.arange(len(self.known))
            if isinstance(plain, WordCounts) and self.vocabulary is not None:
                places = plain.vocabulary.find(self.vocabulary)
            self.known &= np.append(plain.counts.sum(axis=0), 0)[places] >= min_count
