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
from tallybayes.models.additive.words.evidence import N_BANDS, baselines, cell_weights
from tallybayes.scoring.description import Linear, SparseLinear
from tallybayes.tallies.vocabulary import find_sorted
from tallybayes.tallies.words import WordCounter

DENSE_CELLS = 1 << 22
"""Up to this many columns x classes, the weights are written out."""


@dataclass(frozen=True, eq=False)
class WordWeights:
    """Learned once, from a sample. Later rows, words and classes act through the tally."""

    coefficients: np.ndarray
    """For each kind of evidence and each band of words."""
    copies: float
    """How many rows made one observation: 1, unless texts were copied."""
    classes: tuple[Label, ...]
    baselines: np.ndarray
    """The sample's, which the model's biases make up for."""
    cells: np.ndarray
    """Sorted, and numbered over `classes`."""
    adjustments: np.ndarray
    """What is added to each cell's weight: a step of logistic regression, on what the counts got wrong."""

    def __post_init__(self) -> None:
        if not (
            self.coefficients.shape == (2, N_BANDS)
            and self.baselines.shape == (len(self.classes),)
            and self.cells.shape == self.adjustments.shape
            and self.copies >= 1
            and np.isfinite(self.coefficients.sum() + self.baselines.sum() + self.adjustments.sum())
        ):
            raise ValueError("The weights of the words do not fit each other.")

    def for_classes(self, classes: Sequence[Label]) -> WordWeights:
        """The same over other classes. A new one has no adjustments, and the others' mean baseline."""
        known = {label: place for place, label in enumerate(self.classes)}
        places = np.array([known.get(label, -1) for label in classes], np.int64)
        kept, cells = renumber_classes(self.cells, places)
        levels = np.append(self.baselines, self.baselines.mean())[places]
        return WordWeights(
            self.coefficients, self.copies, tuple(classes), levels, cells, self.adjustments[kept]
        )

    def within(self, counts: TermCounts, classes: Sequence[Label]) -> WordWeights:
        """Without a trace of the classes and cells that the tally does not have."""
        learned = self.for_classes(classes)
        kept = find_sorted(counts.cells, learned.cells) >= 0
        return replace(learned, cells=learned.cells[kept], adjustments=learned.adjustments[kept])

    def linear(
        self,
        counter: TermCounter,
        counts: TermCounts,
        classes: Sequence[Label],
        min_count: int,
        multiplier: float,
    ) -> Linear | SparseLinear:
        """The part that scores these words. Columns get a dense table unless it would be large."""
        learned, n_classes = self.for_classes(classes), len(classes)
        counted = cell_weights(counts, n_classes, self.copies, self.coefficients)
        shared = multiplier * (learned.baselines - baselines(counts, n_classes, counted))
        cells, weights, amounts = sum_cells(
            np.append(counts.cells, learned.cells),
            multiplier * np.append(counted, learned.adjustments),
            np.append(counts.counts, np.zeros(len(learned.cells))),
        )
        kept = counts.frequencies_of(cells >> CLASS_BITS) >= min_count
        (keys, table), amounts = as_rows(cells[kept], weights[kept], n_classes), amounts[kept]
        if isinstance(counter.source, WordCounter):
            return SparseLinear(counter.source, table[:-1], amounts, shared, keys, counts.vocabulary)
        sizes = np.zeros(counter.width, np.int64)
        sizes[keys] = np.diff(table.offsets[:-1])
        table = replace(table, offsets=offsets_of(sizes))
        if counter.width * n_classes > DENSE_CELLS:
            return SparseLinear(counter.source, table, amounts, shared)
        arrays = np.zeros((2, n_classes, counter.width))
        arrays[:, table.columns, table.rows_of_entries()] = table.values, amounts
        weights = arrays[0] + shared[:, None]
        return Linear(counter.source, weights - weights.mean(axis=0), sizes > 0, arrays[1], scaling="log-l2")


def as_rows(cells: np.ndarray, values: np.ndarray, n_classes: int) -> tuple[np.ndarray, Sparse]:
    """The keys of some sorted cells, and their values as words x classes. A last, empty row is for other words."""
    starts = run_starts(cells >> CLASS_BITS)
    rows = Sparse(np.append(starts, len(cells)), (cells & CLASS_MASK).astype(np.int32), values, n_classes)
    return cells[starts[:-1]] >> CLASS_BITS, rows
