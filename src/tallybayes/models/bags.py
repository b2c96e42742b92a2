"""Terms that sum over many columns or words, of which a row has only a few."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Sparse
from tallybayes.data.schema import Schema
from tallybayes.scoring.simd import add_lines, padded
from tallybayes.scoring.terms import Listing, Step, Terms, difference
from tallybayes.tallies.sums import AS_THEY_ARE, SumCounter, amount, is_ordinary
from tallybayes.tallies.vocabulary import Vocabulary
from tallybayes.tallies.words import WordCounter


@dataclass(frozen=True, eq=False)
class ColumnItems:
    """The items of a bag are the count columns, or the binary ones."""

    schema: Schema
    counter: SumCounter

    @property
    def name(self) -> str:
        return f"{self.counter.block} columns"

    @property
    def cut(self) -> float:
        return self.counter.cut

    def rows(self, batch: Batch) -> Sparse:
        return self.counter.rows(batch)

    def check(self, batch: Batch) -> None:
        batch.check(self.counter.block)

    def spelled(self, places: np.ndarray) -> list[str]:
        names = self.schema.features(self.counter.block)
        return [names[j] for j in places.tolist()]


@dataclass(frozen=True, eq=False)
class WordItems:
    """The items of a bag are the words of a text column. Unknown words are all one item, after the last."""

    schema: Schema
    counter: WordCounter
    vocabulary: Vocabulary
    cut = AS_THEY_ARE

    @property
    def name(self) -> str:
        return self.schema.features("text")[self.counter.column]

    def rows(self, batch: Batch) -> Sparse:
        bag, n_words = self.counter.bag(batch), len(self.vocabulary)
        places = self.vocabulary.find(bag.vocabulary)
        places = np.where(places < 0, n_words, places).astype(np.int32)
        return replace(bag.rows, columns=places.take(bag.rows.columns), width=n_words + 1)

    def check(self, batch: Batch) -> None:
        """Any text will do."""

    def spelled(self, places: np.ndarray) -> list[str]:
        return self.vocabulary.spelled(places)


Items = ColumnItems | WordItems


class BagTerm(Terms):
    """One term: the sum over a row's items of amount * table[item]. Items that are not `known` are skipped."""

    kind = "words"

    def __init__(self, items: Items, counts: np.ndarray, table: np.ndarray, known: np.ndarray) -> None:
        """`counts` and `table` are classes x items."""
        self.items, self.counts, self.known, self.n_classes = (
            items,
            counts,
            np.append(known, False),
            len(counts),
        )
        self.table = padded(table.T)
        self.table[~self.known] = 0

    @abstractmethod
    def working(self, item: int) -> Sequence[str]:
        """Where an item's factors come from."""

    @property
    def names(self) -> Sequence[str]:
        return [self.items.name]

    @property
    def work(self) -> int:
        return min(len(self.table), 100)

    def add_to(self, batch: Batch, scores: np.ndarray) -> None:
        if not add_bags(self.items.rows(batch), self.items.cut, self.table, scores):
            self.items.check(batch)

    def evidence(self, batch: Batch) -> np.ndarray:
        scores = np.zeros((batch.n_rows, self.n_classes))
        self.add_to(batch, scores)
        return scores[:, None]

    def labels(self, batch: Batch, term: int, rows: np.ndarray) -> Sequence[str]:
        return [self.items.name] * len(rows)

    def entries(self, batch: Batch) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The row, item and amount of every known item that a row has."""
        bags = self.items.rows(batch)
        items, amounts = bags.columns[bags.entries], _amounts(bags.values[bags.entries], self.items.cut)
        kept = self.known[items] & (amounts != 0)
        return bags.rows_of_entries()[kept], items[kept], amounts[kept]

    def words(self, row: Batch) -> dict[str, np.ndarray]:
        _, items, amounts = self.entries(row)
        evidence = amounts[:, None] * self.table[items, : self.n_classes]
        return dict(zip(self.items.spelled(items), evidence, strict=True))

    def steps(self, row: Batch) -> list[list[Step]]:
        _, items, amounts = self.entries(row)
        steps = []
        for word, item, times in zip(self._labels(items), items, amounts, strict=True):
            working = [text if times == 1 else f"({text})^{times:g}" for text in self.working(item)]
            label = word if times == 1 else f"{word} x {times:g}"
            steps.append(Step(label, times * self.table[item, : self.n_classes], working))
        return [steps or [Step(self.items.name, np.zeros(self.n_classes), note="nothing known")]]

    def reasons(
        self, batch: Batch, winner: np.ndarray, rival: np.ndarray, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        rows, items, amounts = self.entries(batch)
        margin = amounts * difference(self.table[items, winner[rows]], self.table[items, rival[rows]])
        order = np.lexsort((-margin, rows))
        rank = np.arange(len(rows)) - np.searchsorted(rows, rows)
        best, places = order[rank < n], (rows[rank < n], rank[rank < n])
        distinct, each = np.unique(items[best], return_inverse=True)
        strengths, labels = np.zeros((batch.n_rows, n)), np.empty((batch.n_rows, n), object)
        strengths[places], labels[places] = margin[best], np.array(self._labels(distinct), object)[each]
        return strengths, labels

    def telling_words(self, n: int) -> dict[str, list[list[tuple[str, float]]]]:
        """A word's strength is its evidence for the class less its mean evidence for the others."""
        items, has_rows = np.flatnonzero(self.known), self.counts.any(axis=1)
        table = self.table[items, : self.n_classes].clip(-700, 700) * has_rows
        everyone, telling = table.sum(axis=1), []
        for k, own in enumerate(table.T):
            strength = own - (everyone - own) / max(has_rows.sum() - 1, 1)
            favouring = np.flatnonzero((strength > 1e-12) & (self.counts[k, items] > 0))
            if len(favouring) > n:
                favouring = favouring[strength[favouring] >= np.partition(strength[favouring], -n)[-n]]
            words = zip(self.items.spelled(items[favouring]), strength[favouring].tolist(), strict=True)
            telling.append(sorted(words, key=lambda word: (-word[1], word[0]))[:n])
        return {self.items.name: telling}

    def listings(self) -> list[Listing]:
        if isinstance(self.items, ColumnItems):
            items = np.flatnonzero(self.known)
            evidence = self.table[items, : self.n_classes]
            return [
                Listing(self.items.name, self.kind, self.items.spelled(items), self.counts.T[items], evidence)
            ]
        counts = self.counts[:, self.known[:-1]]
        sizes = [
            counts.sum(axis=1),
            np.count_nonzero(counts, axis=1),
            np.full(self.n_classes, counts.shape[1]),
        ]
        return [Listing(self.items.name, "text", ("words", "distinct words", "vocabulary"), np.stack(sizes))]

    def _labels(self, items: np.ndarray) -> list[str]:
        words = self.items.spelled(items)
        return (
            [f'{self.items.name} has "{word}"' for word in words]
            if isinstance(self.items, WordItems)
            else words
        )


def add_bags(rows: Sparse, cut: float, table: np.ndarray, scores: np.ndarray) -> bool:
    """scores += rows @ table, for a `padded` table. False if a cell was missing, negative or infinite."""
    assert rows.width <= len(table)
    return _add_bags(rows.offsets, rows.columns, rows.values, rows.width, cut, table, scores)


@kernel
def _add_bags(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    width: int,
    cut: float,
    table: np.ndarray,
    scores: np.ndarray,
) -> bool:
    longest, ordinary = 0, True
    for i in range(len(scores)):
        longest = max(longest, offsets[i + 1] - offsets[i])
    lines, amounts = np.empty(longest + 1, np.uint64), np.empty(longest + 1)
    for i in range(len(scores)):
        n = np.uint64(0)
        for entry in range(np.uint64(offsets[i]), np.uint64(offsets[i + 1])):
            value = np.float64(values[entry])
            lines[n], amounts[n] = columns[entry], amount(value, cut)
            if lines[n] >= np.uint64(width):
                raise ValueError("The sparse matrix has a column index outside its shape.")
            ordinary &= is_ordinary(value, cut)
            if amounts[n] != 0:  # Zero times minus infinity would be NaN.
                n += np.uint64(1)
        add_lines(table, lines, amounts, int(n), scores, i)
    return ordinary


@kernel
def _amounts(values: np.ndarray, cut: float) -> np.ndarray:
    amounts = np.empty(len(values))
    for entry in range(len(values)):
        amounts[entry] = amount(np.float64(values[entry]), cut)
    return amounts
