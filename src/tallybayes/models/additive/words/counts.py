"""The tally of words: sparse, and without the spelling of a word that only one row has.

A word is an n-gram of a text, or a column of a wide sparse matrix. It goes by a key: its hash, or its column number.
A cell is one word in one class, numbered key * 2**CLASS_BITS + class, so that sorted cells lie word by word.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Sparse
from tallybayes.data.limits import MAX_CLASSES, MAX_TALLY_CELLS
from tallybayes.errors import DataError
from tallybayes.scoring.vectors import scale_log_l2
from tallybayes.tallies.statistic import Counter, Groups, Statistic, never_learned, remainder
from tallybayes.tallies.sums import SumCounter, amount
from tallybayes.tallies.vocabulary import HASH_BITS, Vocabulary, find_sorted
from tallybayes.tallies.words import WordCounter

CLASS_BITS = MAX_CLASSES.bit_length()
CLASS_MASK = (1 << CLASS_BITS) - 1
NARROW_BINARY, SPARSE_NUMBERS = 128, 1024
"""More binary columns than the one, and more sparse numeric columns than the other, are read as words."""


def term_counters(batch: Batch, ngrams: int, clean: bool) -> dict[str, TermCounter]:
    """A counter for each text column, and for each block of columns that is read as words."""
    schema = batch.schema
    sources: dict[str, WordCounter | SumCounter] = {}
    if schema.width("count") > 1:
        sources["count"] = SumCounter("count")
    if schema.width("binary") > NARROW_BINARY:
        sources["binary"] = SumCounter("binary", threshold=0.0)
    if is_wide_and_sparse(batch):
        sources["sparse"] = SumCounter("numeric", threshold=0.0)  # type: ignore[arg-type]
    for column in range(schema.width("text")):
        sources[f"text {column}"] = WordCounter.of(schema, column, ngrams, clean)
    return {
        name: TermCounter(source, schema.width(source.block) if isinstance(source, SumCounter) else 0)
        for name, source in sources.items()
    }


def is_wide_and_sparse(batch: Batch) -> bool:
    """Whether the numeric columns are too many to write out, so that they are read as words."""
    return isinstance(batch.numeric, Sparse) and batch.numeric.width > SPARSE_NUMBERS


class Documents(NamedTuple):
    """A batch's rows as compressed sparse rows of words."""

    offsets: np.ndarray
    words: np.ndarray
    """Places in `keys`."""
    values: np.ndarray
    """log2(1 + x) for a word that the row has x times, over the Euclidean length of these. Rows are scored by it."""
    frequencies: np.ndarray
    """The same over the squared length. The tally gains it, so a long row counts for no more than a short one."""
    keys: np.ndarray
    """Sorted."""


@dataclass(frozen=True)
class TermCounter(Counter):
    """Tallies the normalised term frequencies of a text column, or of a block of columns."""

    source: WordCounter | SumCounter
    width: int = 0
    """How many columns the block has."""
    rounds_lengths: bool = True
    """Squared, to a power of √2. An exact length would show which of the tally's rare words came from the same row."""

    def documents(self, batch: Batch) -> Documents:
        """The batch's words, which are worked out only once."""
        if self not in batch.memo:
            if isinstance(self.source, WordCounter):
                (rows, vocabulary), cut = self.source.bag(batch), np.nan
                keys, places = np.unique(vocabulary.keys, return_inverse=True)
                words = places[rows.columns[rows.entries]]
            else:
                batch.check(self.source.block)
                rows, cut = self.source.rows(batch), self.source.cut
                rows.check_columns()
                keys, words = _used_columns(rows)
            offsets, times = (rows.offsets - rows.offsets[0]).astype(np.int64), rows.values[rows.entries]
            scaled = _normalise(
                offsets, words.astype(np.int32), times.astype(float), cut, self.rounds_lengths
            )
            batch.memo[self] = Documents(*scaled, keys)
        return batch.memo[self]

    def count(self, batch: Batch, groups: Groups) -> TermCounts:
        by_class = np.argsort(groups.codes.astype(np.int16), kind="stable")
        counted = by_class[np.count_nonzero(groups.codes < 0) :]
        cells = _count_cells(self.documents(batch), counted, groups.codes, groups.weights)
        is_text = isinstance(self.source, WordCounter)
        return TermCounts(*cells, self.source.bag(batch).vocabulary if is_text else None)  # type: ignore[union-attr]


def _used_columns(rows: Sparse) -> tuple[np.ndarray, np.ndarray]:
    """Column numbers that include all those in use, and each entry's place among them."""
    columns = rows.columns[rows.entries].astype(np.int64)
    if rows.width <= len(columns):
        return np.arange(rows.width), columns
    return np.unique(columns, return_inverse=True)


@dataclass(frozen=True, eq=False)
class TermCounts(Statistic):
    """The cells that are not empty."""

    cells: np.ndarray
    """Sorted."""
    counts: np.ndarray
    """The weighted sum of term frequencies."""
    rows: np.ndarray
    """How many rows gave it, whatever their weights."""
    vocabulary: Vocabulary | None = None
    """The spellings that are known. Columns have none."""

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each word's cells start, and where the last one's end."""
        return run_starts(self.cells >> CLASS_BITS)

    @cached_property
    def keys(self) -> np.ndarray:
        return self.cells[self.starts[:-1]] >> CLASS_BITS

    @cached_property
    def classes(self) -> np.ndarray:
        """The class of each cell."""
        return self.cells & CLASS_MASK

    @cached_property
    def words(self) -> np.ndarray:
        """The place of each cell's word in `keys`."""
        return np.repeat(np.arange(len(self.keys)), np.diff(self.starts))

    @cached_property
    def document_frequencies(self) -> np.ndarray:
        """How many rows have each word."""
        return np.add.reduceat(self.rows, self.starts[:-1], dtype=np.int64)

    def frequencies_of(self, keys: np.ndarray) -> np.ndarray:
        """How many rows have each of some words."""
        return np.append(self.document_frequencies, 0)[find_sorted(self.keys, keys)]

    def for_classes(self, places: np.ndarray) -> TermCounts:
        kept, cells = renumber_classes(self.cells, places)
        return replace(self._keeping(kept), cells=cells)

    def __add__(self, other: TermCounts) -> TermCounts:
        cells, counts, rows = sum_cells(
            np.append(self.cells, other.cells),
            np.append(self.counts, other.counts),
            np.append(self.rows, other.rows),
        )
        if len(cells) > MAX_TALLY_CELLS:
            raise DataError(
                "The words pass the limit of {limit:,} counts. Use shorter n-grams.", limit=MAX_TALLY_CELLS
            )
        if self.vocabulary is None or other.vocabulary is None:
            return TermCounts(cells, counts, rows)
        return TermCounts(cells, counts, rows, self.vocabulary.unite(other.vocabulary)[0])

    def __sub__(self, other: TermCounts) -> TermCounts:
        """Only single words can show that rows were never learned, since `tidy` drops some longer n-grams."""
        places = find_sorted(self.cells, other.cells)
        left = remainder(np.append(self.counts, 0)[places], other.counts)
        if (left[other.cells >> CLASS_BITS + HASH_BITS == 0] < 0).any():
            raise never_learned()
        found = places >= 0
        counts, rows = self.counts.copy(), self.rows.copy()
        counts[places[found]] = left[found]
        rows[places[found]] -= other.rows[found]
        return replace(self, counts=counts, rows=rows.clip(1))._keeping(counts > 0)

    def tidy(self) -> TermCounts:
        """Without what would give one row's text away.

        An n-gram that only one row has loses its spelling, and goes by its hash until a second row brings it.
        If a word in it is as rare, it is dropped, so that the hashes cannot be chained into phrases.
        """
        if self.vocabulary is None:
            return self
        spelled, places = self.vocabulary, find_sorted(self.keys, self.vocabulary.keys)
        frequencies = np.append(self.document_frequencies, 0)[places]
        is_single = spelled.keys >> HASH_BITS == 0
        rare, phrases = (np.flatnonzero((frequencies == 1) & kind) for kind in (is_single, ~is_single))
        pieces, n_pieces = spelled[phrases].split()
        is_dropped = np.zeros(len(self.keys), bool)
        is_dropped[np.repeat(places[phrases], n_pieces)[spelled[rare].find(pieces) >= 0]] = True
        shared = np.flatnonzero(frequencies > 1)
        vocabulary = spelled[shared[np.argsort(places[shared])]]
        return replace(self._keeping(~is_dropped[self.words]), vocabulary=vocabulary)

    def is_whole(self, n_classes: int) -> bool:
        return bool(
            self.cells.shape == self.counts.shape == self.rows.shape == (self.cells.size,)
            and (self.cells.dtype, self.counts.dtype, self.rows.dtype) == (np.int64, np.float64, np.int32)
            and (np.diff(self.cells, prepend=-1) > 0).all()
            and ((self.classes < n_classes) & (self.counts > 0) & (self.rows > 0)).all()
            and (self.vocabulary is None or self.vocabulary.words.is_whole())
        )

    def _keeping(self, kept: np.ndarray) -> TermCounts:
        return TermCounts(self.cells[kept], self.counts[kept], self.rows[kept], self.vocabulary)


def run_starts(ordered: np.ndarray) -> np.ndarray:
    """Where each run of equal numbers starts, and where the last one ends. None is negative."""
    return np.flatnonzero(np.diff(ordered, prepend=-1, append=-2))


def sum_cells(cells: np.ndarray, *values: np.ndarray) -> list[np.ndarray]:
    """The distinct cells in order, and for each array of values the sum in each cell."""
    order = np.argsort(cells, kind="stable")
    firsts = run_starts(cells[order])[:-1]
    return [cells[order[firsts]], *(np.add.reduceat(v[order], firsts, dtype=v.dtype) for v in values)]


def renumber_classes(cells: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which cells stay, in order, when class places[k] becomes class k; and their new numbers."""
    new_classes = np.full(CLASS_MASK + 2, -1)
    new_classes[places] = np.arange(len(places))
    classes = new_classes[cells & CLASS_MASK]
    kept = np.flatnonzero(classes >= 0)
    renumbered = cells[kept] & ~CLASS_MASK | classes[kept]
    order = np.argsort(renumbered, kind="stable")
    return kept[order], renumbered[order]


@kernel
def _normalise(
    offsets: np.ndarray, words: np.ndarray, times: np.ndarray, cut: float, rounds_lengths: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The first four fields of `Documents`, without the entries that count for nothing. `words` is overwritten."""
    kept, values, frequencies, n = np.zeros_like(offsets), np.empty(len(words)), np.empty(len(words)), 0
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            words[n], values[n] = words[entry], amount(times[entry], cut)
            n += 1 + values[n] > 1
        kept[row + 1] = n
        squares = scale_log_l2(values, np.uint64(kept[row]), np.uint64(n))
        factor = np.sqrt(squares) / (2 ** (np.rint(2 * np.log2(squares)) / 2) if rounds_lengths else squares)
        for entry in range(kept[row], n):
            frequencies[entry] = values[entry] * factor
    return kept, words[:n], values[:n], frequencies[:n]


@kernel
def _count_cells(
    documents: Documents, by_class: np.ndarray, classes: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A counting sort. Rows come class by class, so a word opens a new cell whenever it meets a new class."""
    offsets, words, _, frequencies, keys = documents
    latest, sizes = np.full(len(keys), -1, np.int32), np.zeros(len(keys), np.int32)
    for row in by_class:
        for word in words[offsets[row] : offsets[row + 1]]:
            sizes[word] += latest[word] != classes[row]
            latest[word] = classes[row]
    n_cells = 0
    for word in range(len(keys)):
        n_cells, sizes[word], latest[word] = n_cells + sizes[word], n_cells - 1, -1
    open_cell = sizes
    cells, counts, rows = np.empty(n_cells, np.int64), np.zeros(n_cells), np.zeros(n_cells, np.int32)
    for row in by_class:
        for entry in range(offsets[row], offsets[row + 1]):
            word = words[entry]
            open_cell[word] += latest[word] != classes[row]
            latest[word], cell = classes[row], open_cell[word]
            cells[cell] = keys[word] << CLASS_BITS | classes[row]
            counts[cell] += weights[row] * frequencies[entry]
            rows[cell] += 1
    return cells, counts, rows
