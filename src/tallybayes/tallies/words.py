"""How often each word occurs in each text, and in each class."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Sparse, Strings
from tallybayes.data.schema import Schema
from tallybayes.tallies.statistic import Counter, Counts, Groups, moved
from tallybayes.tallies.sums import sum_rows
from tallybayes.tallies.tokens import VERSION, tokenise
from tallybayes.tallies.vocabulary import Vocabulary


class BagOfWords(NamedTuple):
    """Texts as counts of words. Each batch numbers its words anew."""

    rows: Sparse
    vocabulary: Vocabulary


def bag_of_words(
    texts: Strings, ngrams: int = 1, clean: bool = True, segmented: bool = False, version: int = VERSION
) -> BagOfWords:
    """Count each text's words, and its runs of up to `ngrams` words. The other options are `tokenise`'s."""
    tokens = tokenise(texts, clean, segmented, version)
    starts, stops, rows = _ngram_spans(tokens.starts, tokens.rows, ngrams)
    vocabulary, numbers = Vocabulary.of_spans(tokens.data, starts, stops)
    return BagOfWords(Sparse(*_count_repeats(numbers, rows, len(vocabulary)), len(vocabulary)), vocabulary)


@kernel
def _ngram_spans(
    words: np.ndarray, rows: np.ndarray, longest: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts, stops = np.empty(len(words) * longest, np.int64), np.empty(len(words) * longest, np.int64)
    span_rows, n = np.zeros(len(rows), np.int64), 0
    for row in range(len(rows) - 1):
        for order in range(1, longest + 1):
            for first in range(rows[row], rows[row + 1] - order + 1):
                starts[n], stops[n] = words[first], words[first + order] - 1
                n += 1
        span_rows[row + 1] = n
    return starts[:n], stops[:n], span_rows


@kernel
def _count_repeats(
    numbers: np.ndarray, rows: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    offsets = np.zeros(len(rows), np.int32)
    columns, counts = np.empty(len(numbers), np.int32), np.zeros(len(numbers))
    entry_of, n = np.full(width, -1, np.int32), 0
    for row in range(len(rows) - 1):
        for span in range(np.uint64(rows[row]), np.uint64(rows[row + 1])):
            word = np.uint64(numbers[span])
            is_new = entry_of[word] < offsets[row]
            entry = n if is_new else entry_of[word]
            entry_of[word], columns[np.uint64(entry)] = entry, word
            counts[np.uint64(entry)] += 1
            n += is_new
        offsets[row + 1] = n
    return offsets, columns[:n], counts[:n]


@dataclass(frozen=True, eq=False)
class WordCounts(Counts):
    """Counts for each class and word. Every word is kept, however rare: `min_count` applies in the scorer."""

    vocabulary: Vocabulary

    def aligned(self, other: WordCounts) -> tuple[WordCounts, np.ndarray]:
        vocabulary, places = self.vocabulary.unite(other.vocabulary)
        counts = moved(self.counts, slice(len(self.vocabulary)), len(vocabulary))
        return WordCounts(counts, vocabulary), moved(other.counts, places, len(vocabulary))

    def tidy(self) -> WordCounts:
        order = self.vocabulary.sorting()
        order = order[self.counts.sum(axis=0)[order] > 0]
        return WordCounts(self.counts.take(order, axis=1), self.vocabulary[order])

    def is_whole(self, n_classes: int) -> bool:
        return self.counts.shape == (n_classes, len(self.vocabulary)) and self.vocabulary.words.is_whole()


@dataclass(frozen=True)
class WordCounter(Counter):
    """Counts the words of one text column."""

    column: int
    ngrams: int = 1
    clean: bool = True
    segmented: bool = False
    version: int = VERSION
    """Of the tokeniser's rules. A model keeps the rules that cut its vocabulary."""
    presence: bool = False
    """Whether a word counts once in a text, however often it occurs."""

    @classmethod
    def of(cls, schema: Schema, column: int, ngrams: int, clean: bool) -> WordCounter:
        """The counter that a new model gives to a text column."""
        return cls(column, int(ngrams), bool(clean), schema.is_segmented(column))

    def bag(self, batch: Batch) -> BagOfWords:
        """The column's words, which are cut only once for each batch."""
        if self not in batch.memo:
            bag = bag_of_words(batch.text[self.column], self.ngrams, self.clean, self.segmented, self.version)
            if self.presence:
                bag.rows.values.fill(1)
            batch.memo[self] = bag
        return batch.memo[self]

    def count(self, batch: Batch, groups: Groups) -> WordCounts:
        bag = self.bag(batch)
        return WordCounts(sum_rows(bag.rows, groups)[0], bag.vocabulary)
