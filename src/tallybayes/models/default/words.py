"""The evidence of words, and of sparse columns, which are treated as words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Sparse
from tallybayes.data.schema import Schema
from tallybayes.models.bags import BagTerm, ColumnItems, WordItems
from tallybayes.models.default.columns import class_shares
from tallybayes.scoring.terms import Listing, Step
from tallybayes.tallies.default.portions import PortionCounter
from tallybayes.tallies.statistic import Counts
from tallybayes.tallies.sums import AS_THEY_ARE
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


@dataclass(frozen=True, eq=False)
class _ColumnAmounts(ColumnItems):
    @property
    def cut(self) -> float:
        return AS_THEY_ARE

    def rows(self, batch: Batch) -> Sparse:
        return PortionCounter(self.counter).rows(batch)[0]


@dataclass(frozen=True, eq=False)
class _WordAmounts(WordItems):
    def rows(self, batch: Batch) -> Sparse:
        return replace(super().rows(batch), values=PortionCounter(self.counter).rows(batch)[0].values)


class Words(BagTerm):
    """One term: the sum over a row's words of amount * evidence, weighted by the word's group."""

    def __init__(
        self,
        schema: Schema,
        counter: PortionCounter,
        tally: WordTally,
        weights: np.ndarray,
        unit: float,
        corrections: np.ndarray,
    ) -> None:
        """`weights` is sides x groups, flat, and then that of the corrections.

        One row adds about `unit` to the count of each of its words."""
        counts, has_words = tally.counts / unit, tally.counts.any(axis=1, keepdims=True)
        groups, table = group_of(tally.orders, tally.totals / unit), weights[-1] * corrections
        each = weights[:-1].reshape(N_SIDES, -1)
        for own, evidence in zip(each, word_evidence(counts, tally.shares), strict=True):
            evidence *= own.take(groups, mode="clip")
            table += evidence
        table -= table.sum(axis=0, where=has_words) / max(has_words.sum(), 1)
        items: ColumnItems | WordItems
        if isinstance(counter.items, WordCounter):
            assert tally.vocabulary is not None
            items = _WordAmounts(schema, counter.items, tally.vocabulary)
        else:
            items = _ColumnAmounts(schema, counter.items)
        super().__init__(items, counts, table, tally.known)

    def working(self, item: int) -> Sequence[str]:
        return ()

    def steps(self, row: Batch) -> list[list[Step]]:
        _, items, amounts = self.entries(row)
        evidence = amounts[:, None] * self.table[items, : self.n_classes]
        return [list(map(Step, self._labels(items), evidence))] if len(items) else super().steps(row)

    def listings(self) -> list[Listing]:
        """The first line of a text's listing would be its number of words, which portions do not tell."""
        return [
            replace(listing, labels=listing.labels[1:], values=listing.values[1:])
            if listing.kind == "text"
            else listing
            for listing in super().listings()
        ]
