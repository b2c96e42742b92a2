"""A term that sums over words or columns which each have weights in only some of the classes."""

from __future__ import annotations

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.batch import Batch
from tallybayes.data.schema import Schema
from tallybayes.scoring.description import Linear, SparseLinear
from tallybayes.scoring.linear import Entries, LinearTerm, most_telling
from tallybayes.scoring.phrases import phrase, quantities
from tallybayes.scoring.terms import Listing
from tallybayes.tallies.vocabulary import Vocabulary, find_sorted
from tallybayes.tallies.words import WordCounter

LISTED_CELLS = 1 << 22
"""A listing of columns x classes has the fullest columns that fit in this."""


class SparseLinearTerm(LinearTerm):
    """Words are looked up by their keys. An explanation spells them from the row, as the model may not know how."""

    def __init__(self, schema: Schema, part: SparseLinear) -> None:
        # The rows are read as for a dense part over the same items, which is given no classes and so takes no room.
        known = np.diff(part.weights.offsets) > 0
        nothing = np.empty((0, len(known)))
        super().__init__(schema, Linear(part.source, nothing, known, nothing, scaling="log-l2"))
        self.sparse, self.n_classes = part, part.weights.width
        self.items, self.shared = part.weights.rows_of_entries(), part.shared - part.shared.mean()
        """The item of each weight, and what every known item has besides."""
        self.means = np.bincount(self.items, part.weights.values, len(known)) / self.n_classes

    def _find(self, words: Vocabulary) -> np.ndarray:
        assert self.sparse.keys is not None
        return find_sorted(self.sparse.keys, words.keys)

    def add_to(self, batch: Batch, scores: np.ndarray) -> None:
        rows, weights = self.vectors(batch)[0], self.sparse.weights
        table = weights.offsets, weights.columns, weights.values, self.means, self.shared
        _add_sparse_product(rows.offsets, rows.columns, rows.values, *table, scores)

    def _logs(self, batch: Batch, lines: Entries, classes: np.ndarray) -> np.ndarray:
        return lines.amounts * self._weights(lines.items, classes)

    def _weights(self, items: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """The weight of each item in its class. The two broadcast against each other."""
        weights, (items, classes) = self.sparse.weights, np.broadcast_arrays(items, classes)
        pairs = (np.array(side, np.int64).ravel() for side in (items, classes))
        found = _look_up(weights.offsets, weights.columns, weights.values, *pairs)
        return found.reshape(items.shape) + self.shared[classes] - self.means[items]

    def spelled(self, items: np.ndarray, batch: Batch | None = None) -> list[str]:
        source, keys = self.sparse.source, self.sparse.keys
        if not isinstance(source, WordCounter):
            return super().spelled(items)
        words = self.sparse.vocabulary if batch is None else source.bag(batch).vocabulary
        assert words is not None
        assert keys is not None
        order = np.argsort(words.keys, kind="stable")
        return words.spelled(order[np.searchsorted(words.keys[order], keys[items])])

    def telling_words(self, n: int, by_count: bool = False) -> list[list[tuple[str, float]]]:
        part, classes, can_be_spelled = self.sparse, self.sparse.weights.columns, self.known.copy()
        if part.vocabulary is not None:
            can_be_spelled[:] = False
            can_be_spelled[self._find(part.vocabulary)] = True
        strength = part.weights.values + self.shared[classes] - self.means[self.items]
        strength *= self.n_classes / max(self.n_classes - 1, 1)
        cells = np.flatnonzero(can_be_spelled[self.items] & (part.counts > 0) & (strength > 1e-12))
        cells = cells[np.argsort(classes[cells], kind="stable")]
        by_class = np.split(cells, np.searchsorted(classes[cells], np.arange(1, self.n_classes)))
        return [
            most_telling(self, self.items[some], strength[some], part.counts[some], n, by_count)
            for some in by_class
        ]

    def listings(self) -> list[Listing]:
        part, items = self.sparse, np.flatnonzero(self.known)
        if self.block == "text":
            distinct = np.bincount(part.weights.columns[part.counts > 0], minlength=self.n_classes)
            sizes = np.stack([distinct, np.full(self.n_classes, len(items))])
            return [Listing(self.names[0], "text", quantities("distinct words", "vocabulary"), sizes)]
        fullest = np.argsort(-np.bincount(self.items, part.counts)[items], kind="stable")
        items = np.sort(items[fullest[: LISTED_CELLS // self.n_classes]])
        counts, is_listed = np.zeros((len(items), self.n_classes)), np.isin(self.items, items)
        counts[np.searchsorted(items, self.items[is_listed]), part.weights.columns[is_listed]] = part.counts[
            is_listed
        ]
        labels = [phrase("name", name=name) for name in self.spelled(items)]
        weights = self._weights(items[:, None], np.arange(self.n_classes))
        return [Listing(self.names[0], "words", labels, counts, weights)]

    def _item_sizes(self, shares: np.ndarray) -> np.ndarray:
        """The small weight that all items share is left out."""

        def summed(values: np.ndarray) -> np.ndarray:
            return np.bincount(self.items, values, len(self.means))

        weights, shares = self.sparse.weights.values, shares[self.sparse.weights.columns]
        means = summed(shares * weights)
        spread = summed(shares * np.abs(weights - means[self.items])) + (1 - summed(shares)) * np.abs(means)
        return spread * summed(self.sparse.counts)


@kernel
def _add_sparse_product(
    offsets: np.ndarray,
    items: np.ndarray,
    amounts: np.ndarray,
    starts: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    shared: np.ndarray,
    scores: np.ndarray,
) -> None:
    """An item past the last is unknown."""
    for i in range(len(scores)):
        row, known, mean = scores[i], 0.0, 0.0
        for entry in range(np.uint64(offsets[i]), np.uint64(offsets[i + 1])):
            item, amount = np.uint64(items[entry]), amounts[entry]
            if item >= np.uint64(len(means)):
                continue
            start, stop = np.uint64(starts[item]), np.uint64(starts[item + np.uint64(1)])
            known, mean = known + amount * (stop > start), mean + amount * means[item]
            # A common word has every class, which can be added several at once.
            if stop - start == np.uint64(len(row)):
                for k in range(np.uint64(len(row))):
                    row[k] += amount * weights[start + k]
            else:
                for at in range(start, stop):
                    row[np.uint64(classes[at])] += amount * weights[at]
        for place in range(len(row)):
            row[place] += known * shared[place] - mean


@kernel
def _look_up(
    starts: np.ndarray, classes: np.ndarray, weights: np.ndarray, items: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """The weight of each item in the wanted class, or 0, by a binary search."""
    found = np.zeros(len(items))
    for i in range(len(items)):
        low, high = starts[items[i]], starts[items[i] + 1]
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if classes[middle] > wanted[i] else (middle, high)
        if high > low and classes[low] == wanted[i]:
            found[i] = weights[low]
    return found
