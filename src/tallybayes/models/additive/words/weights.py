"""What is learned about words besides their tally, and how the two become a weight for each word and class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tallybayes.data.blocks import Sparse, offsets_of
from tallybayes.data.schema import Label
from tallybayes.models.additive.words.counts import (
    CLASS_BITS,
    CLASS_MASK,
    TermCounter,
    TermCounts,
    renumber_classes,
    run_starts,
    sum_cells,
)
from tallybayes.models.additive.words.evidence import N_BANDS, balancing, band, evidence
from tallybayes.scoring.description import Linear, SparseLinear
from tallybayes.tallies.vocabulary import find_sorted
from tallybayes.tallies.words import WordCounter

DENSE_CELLS = 1 << 22


@dataclass(frozen=True, eq=False)
class WordWeights:
    """Learned once, from a sample. Later rows, words and classes act through the tally."""

    coefficients: np.ndarray
    """For each kind of evidence and each band of words."""
    copies: float
    """How many rows made one observation: 1, unless texts were copied."""
    classes: tuple[Label, ...]
    cells: np.ndarray
    """Sorted, and numbered over `classes`."""
    adjustments: np.ndarray
    """What is added to each cell's weight: a step of logistic regression, on what the counts got wrong."""

    def __post_init__(self) -> None:
        if not (
            self.coefficients.shape == (2, N_BANDS)
            and self.cells.shape == self.adjustments.shape
            and self.copies >= 1
            and np.isfinite(self.coefficients.sum() + self.adjustments.sum())
        ):
            raise ValueError("The weights of the words do not fit each other.")

    def adjustments_for(self, classes: Sequence[Label]) -> tuple[np.ndarray, np.ndarray]:
        """The cells, numbered over other classes, and their adjustments."""
        places = {label: place for place, label in enumerate(self.classes)}
        kept, cells = renumber_classes(
            self.cells, np.array([places.get(label, -1) for label in classes], int)
        )
        return cells, self.adjustments[kept]

    def within(self, counts: TermCounts, classes: Sequence[Label]) -> WordWeights:
        """Without a trace of the classes and cells that the tally does not have."""
        cells, adjustments = self.adjustments_for(classes)
        kept = find_sorted(counts.cells, cells) >= 0
        return replace(self, classes=tuple(classes), cells=cells[kept], adjustments=adjustments[kept])

    def of_cells(self, counts: TermCounts, n_classes: int) -> np.ndarray:
        """The weight of each of the tally's cells, before it is adjusted."""
        balanced = counts.counts * balancing(counts, n_classes, self.copies)[counts.classes]
        totals = np.add.reduceat(balanced, counts.starts[:-1])
        bands = band(counts.keys, totals)[counts.words]
        direct, complement = evidence(balanced, totals[counts.words])
        return self.coefficients[0][bands] * direct + self.coefficients[1][bands] * complement

    def linear(
        self,
        counter: TermCounter,
        counts: TermCounts,
        classes: Sequence[Label],
        min_count: int,
        multiplier: float,
    ) -> Linear | SparseLinear:
        """The part that scores these words. Columns get a dense table unless it would be large."""
        cells, adjustments = self.adjustments_for(classes)
        cells, weights, amounts = sum_cells(
            np.append(counts.cells, cells),
            multiplier * np.append(self.of_cells(counts, len(classes)), adjustments),
            np.append(counts.counts, np.zeros(len(cells))),
        )
        kept = counts.frequencies_of(cells >> CLASS_BITS) >= min_count
        (keys, table), amounts = as_rows(cells[kept], weights[kept], len(classes)), amounts[kept]
        if isinstance(counter.source, WordCounter):
            return SparseLinear(counter.source, table[:-1], amounts, keys, counts.vocabulary)
        sizes = np.zeros(counter.width, np.int64)
        sizes[keys] = np.diff(table.offsets[:-1])
        table = replace(table, offsets=offsets_of(sizes))
        if len(sizes) * len(classes) > DENSE_CELLS:
            return SparseLinear(counter.source, table, amounts)
        arrays = np.zeros((2, len(classes), len(sizes)))
        arrays[:, table.columns, table.rows_of_entries()] = table.values, amounts
        return Linear(
            counter.source, arrays[0] - arrays[0].mean(axis=0), sizes > 0, arrays[1], scaling="log-l2"
        )


def as_rows(cells: np.ndarray, values: np.ndarray, n_classes: int) -> tuple[np.ndarray, Sparse]:
    """The keys of some sorted cells, and their values as words x classes. A last, empty row is for other words."""
    starts = run_starts(cells >> CLASS_BITS)
    rows = Sparse(np.append(starts, len(cells)), (cells & CLASS_MASK).astype(np.int32), values, n_classes)
    return cells[starts[:-1]] >> CLASS_BITS, rows
