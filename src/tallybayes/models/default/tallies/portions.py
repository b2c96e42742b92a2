"""Words and sparse columns, tallied so that a long row counts for no more than a short one."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Sparse
from tallybayes.tallies.statistic import Counter, Groups
from tallybayes.tallies.sums import SumCounter, Sums, amount, sum_rows
from tallybayes.tallies.words import WordCounter, WordCounts


@dataclass(frozen=True)
class PortionCounter(Counter):
    """Tallies the items of another counter. An item that a row has x times has the size log2(1 + x)."""

    items: WordCounter | SumCounter

    def rows(self, batch: Batch) -> tuple[Sparse, np.ndarray]:
        """Each item's size over the row's length, by which it is scored, and over its square, as tallied.

        The length is the root of the sum of the squared sizes.
        """
        if self not in batch.memo:
            if isinstance(self.items, WordCounter):
                rows, cut = self.items.bag(batch).rows, np.nan
            else:
                batch.check(self.items.block)
                rows, cut = self.items.rows(batch), self.items.cut
                rows.check_columns()
            offsets, used = (rows.offsets - rows.offsets[0]).astype(np.int32), rows.entries
            amounts, portions = _portions(offsets, rows.values[used].astype(np.float64), cut)
            batch.memo[self] = (
                Sparse(offsets, rows.columns[used].astype(np.int32), amounts, rows.width),
                portions,
            )
        return batch.memo[self]

    def count(self, batch: Batch, groups: Groups) -> Sums | WordCounts:
        rows, portions = self.rows(batch)
        sums = sum_rows(replace(rows, values=portions), groups)[0]
        if isinstance(self.items, WordCounter):
            return WordCounts(sums, self.items.bag(batch).vocabulary)
        return Sums(sums, rows.width)


@kernel
def _portions(offsets: np.ndarray, values: np.ndarray, cut: float) -> tuple[np.ndarray, np.ndarray]:
    amounts, portions = np.empty(len(values)), np.empty(len(values))
    for row in range(len(offsets) - 1):
        squares = 0.0
        for entry in range(offsets[row], offsets[row + 1]):
            times = amount(values[entry], cut)
            amounts[entry] = 1.0 if times == 1 else np.log2(1 + times)
            squares += amounts[entry] ** 2
        inverse = 1 / np.sqrt(squares) if squares > 0 else 0.0
        for entry in range(offsets[row], offsets[row + 1]):
            amounts[entry] *= inverse
            portions[entry] = amounts[entry] * inverse
    return amounts, portions
