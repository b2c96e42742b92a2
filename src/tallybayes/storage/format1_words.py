"""The words of a format 1 model, which had a dense tally and other formulas."""

from collections.abc import Sequence

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.models.additive.words.counts import CLASS_BITS, TermCounter, TermCounts, sum_cells
from tallybayes.models.additive.words.evidence import (
    N_BANDS,
    USUAL_COEFFICIENT,
    baselines,
    cell_weights,
    n_bands,
)
from tallybayes.models.additive.words.weights import WordWeights, usual_prior
from tallybayes.tallies.sums import SumCounter
from tallybayes.tallies.vocabulary import Vocabulary, find_sorted
from tallybayes.tallies.words import WordCounter


def from_format_1(
    source: WordCounter | SumCounter,
    counts: np.ndarray,
    vocabulary: Vocabulary | None,
    weights: np.ndarray,
    classes: Sequence[Label],
    unit: float,
    plain_counts: np.ndarray | None = None,
) -> tuple[TermCounter, TermCounts, WordWeights]:
    """Parts that give each word the old `weights`, and that go on learning as a new model's do.

    The arrays are classes x the same words. Format 1 did not count rows. They are taken from `plain_counts`, which
    it kept for `min_count`, or else estimated from the `unit` that one row adds on average.
    """
    keys = np.arange(counts.shape[1]) if vocabulary is None else vocabulary.keys
    cells, filled = keys << CLASS_BITS | np.arange(len(classes))[:, None], counts > 0
    # Rounding up keeps every word that was in use: none falls below min_count, or is dropped as one row's alone.
    rows = np.ceil(np.maximum(counts / unit, 2) if plain_counts is None else plain_counts).clip(1, 2**30)
    numbers, amounts, rows = sum_cells(cells[filled], counts[filled], rows[filled].astype(np.int32))
    tally = TermCounts(numbers, amounts, rows, vocabulary)
    coefficients = np.full((2, N_BANDS), USUAL_COEFFICIENT)
    counted = cell_weights(tally, len(classes), 1.0, coefficients)
    # Only differences between classes count, until a new class comes. So each word is put at the level that it has in
    # a new model: its empty cells near zero or, if it has none, its cells near their counted evidence.
    full_level = (
        weights - np.append(counted, 0)[find_sorted(tally.cells, cells.ravel())].reshape(cells.shape)
    ).mean(axis=0)
    empty_level = weights.sum(axis=0, where=~filled) / (~filled).sum(axis=0).clip(1)
    weights = weights - np.where(filled.all(axis=0), full_level, empty_level)
    used = np.broadcast_to(filled.any(axis=0), filled.shape)
    adjusted = sum_cells(np.append(cells[used], tally.cells), np.append(weights[used], -counted))
    counter = TermCounter(source, counts.shape[1] if vocabulary is None else 0, rounds_lengths=False)
    usual, levels = np.full(2 * n_bands(counter), USUAL_COEFFICIENT), baselines(tally, len(classes), counted)
    # The adjustments make up for the usual coefficients, so updates must leave those where they are.
    taught = usual_prior(counter, len(classes)) * 1e9
    return counter, tally, WordWeights(tuple(classes), usual, taught, 1.0, 1.0, levels, *adjusted)
