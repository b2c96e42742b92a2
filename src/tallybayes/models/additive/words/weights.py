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
from tallybayes.models.additive.words.evidence import (
    N_BANDS,
    USUAL_COEFFICIENT,
    baselines,
    cell_weights,
    n_bands,
)
from tallybayes.models.additive.words.stacking import Quadratic, n_biases
from tallybayes.scoring.description import Linear, SparseLinear
from tallybayes.tallies.statistic import class_places
from tallybayes.tallies.vocabulary import find_sorted
from tallybayes.tallies.words import WordCounter

DENSE_CELLS = 1 << 22
"""Up to this many columns x classes, the weights are written out."""


@dataclass(frozen=True, eq=False)
class WordWeights:
    """Learned from a sample. Later rows, words and classes act mainly through the tally."""

    classes: tuple[Label, ...]
    coefficients: np.ndarray
    """For each kind of evidence, those of the bands in use."""
    taught: Quadratic
    """The log loss of the rows so far, as a function of the coefficients and of biases for the words alone."""
    scale: float
    """What the evidence is multiplied by, beside the adjustments."""
    copies: float
    """How many rows made one observation: 1, unless texts were copied."""
    baselines: np.ndarray
    """The sample's, which the model's biases make up for."""
    cells: np.ndarray
    """Sorted, and numbered over `classes`."""
    adjustments: np.ndarray
    """What is added to each cell's weight: a step of logistic regression, on what the counts got wrong."""

    def __post_init__(self) -> None:
        size, taught = len(self.coefficients) + n_biases(len(self.classes)), self.taught
        numbers = (
            self.coefficients,
            taught.curvature,
            taught.pull,
            self.scale,
            self.baselines,
            self.adjustments,
        )
        if not (
            by_band(self.coefficients).shape == (2, N_BANDS)
            and taught.curvature.shape == taught.pull.shape * 2 == (size, size)
            and self.baselines.shape == (len(self.classes),)
            and self.cells.shape == self.adjustments.shape
            and self.copies >= 1
            and all(np.isfinite(some).all() for some in numbers)
        ):
            raise ValueError("The weights of the words do not fit each other.")

    def for_classes(self, classes: Sequence[Label]) -> WordWeights:
        """The same over other classes. A new one has no adjustments, and the others' mean baseline."""
        if tuple(classes) == self.classes:
            return self
        places, first = class_places(classes, self.classes), len(self.coefficients)
        kept, cells = renumber_classes(self.cells, places)
        biases = np.where((places >= 0) & (places < n_biases(len(self.classes))), first + places, -1)
        values = np.append(np.arange(first), biases[: n_biases(len(classes))])
        curvature, pull = (np.pad(array, (0, 1)) for array in (self.taught.curvature, self.taught.pull))
        return replace(
            self,
            classes=tuple(classes),
            taught=Quadratic(curvature[np.ix_(values, values)], pull[values]),
            baselines=np.append(self.baselines, self.baselines.mean())[places],
            cells=cells,
            adjustments=self.adjustments[kept],
        )

    def counted(self, counts: TermCounts) -> np.ndarray:
        """The evidence of each of the tally's cells, times its coefficients."""
        return cell_weights(counts, len(self.classes), self.copies, by_band(self.coefficients))

    def shared(self, counts: TermCounts) -> np.ndarray:
        """For each class, what every known word gains because the baselines have changed."""
        return self.baselines - baselines(counts, len(self.classes), self.counted(counts))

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
        counted = self.scale * learned.counted(counts)
        shared = multiplier * (self.scale * learned.baselines - baselines(counts, n_classes, counted))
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


def usual_prior(counter: TermCounter, n_classes: int) -> Quadratic:
    """The penalty on the coefficients and biases before any row is seen."""
    return Quadratic.ridge(np.full(2 * n_bands(counter), USUAL_COEFFICIENT), n_classes)


def by_band(coefficients: np.ndarray) -> np.ndarray:
    """Kinds of evidence x all the bands."""
    return np.pad(coefficients.reshape(2, -1), [(0, 0), (0, N_BANDS - len(coefficients) // 2)])


def as_rows(cells: np.ndarray, values: np.ndarray, n_classes: int) -> tuple[np.ndarray, Sparse]:
    """The keys of some sorted cells, and their values as words x classes. A last, empty row is for other words."""
    starts = run_starts(cells >> CLASS_BITS)
    rows = Sparse(np.append(starts, len(cells)), (cells & CLASS_MASK).astype(np.int32), values, n_classes)
    return cells[starts[:-1]] >> CLASS_BITS, rows
