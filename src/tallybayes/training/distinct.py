"""Drawing a source's distinct rows, in an order that depends only on what they hold."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Sparse
from tallybayes.data.source import Source
from tallybayes.errors import DataError
from tallybayes.tallies.distinct import DistinctSample, with_sorted_levels
from tallybayes.tallies.hashing import code_hashes, factorize, mix, string_hashes
from tallybayes.tallies.tally import NOTHING_TO_LEARN
from tallybayes.training.executor import Executor

RANKED_COLUMNS = 64
"""The most numeric columns whose ranks decide the order of rows."""


@dataclass(frozen=True, eq=False)
class DistinctRows:
    """A source's distinct rows, or a sample of them whose weights add up to each class's total."""

    batch: Batch
    """Its classes and category values are sorted. A weight is that of all equal rows, times `expansion`."""
    counts: np.ndarray
    """How many rows are equal to each. Where all weights are whole numbers, they count as that many rows."""
    expansion: np.ndarray
    """How many distinct rows each one stands for: the inverse of its chance to be sampled."""
    hashes: np.ndarray
    """The hash of each row's cells, without its label."""
    ceiling: np.uint64
    """All the rows whose hash is at most this are here."""
    is_complete: bool
    """Whether every distinct row is here, so that a tally of `batch` is the tally of the source."""


def draw_distinct(source: Source, limit: int, executor: Executor) -> DistinctRows:
    """About `limit` distinct labelled rows at most. It takes a second pass if heavy rows would be lost."""
    sample = executor.total(source, partial(DistinctSample.of, limit, {}))
    if not len(sample.entries):
        raise DataError(NOTHING_TO_LEARN)
    sample = sample.trimmed() if len(sample.pieces) > 1 else sample
    if heavy := sample.heavy_buckets():
        sample = executor.total(source, partial(DistinctSample.of, limit, heavy)).trimmed()

    batch = with_sorted_levels(sample.pieces[0])
    order = _canonical_order(batch, sample.entries["hash"])
    entries, expansion = sample.entries.take(order), sample.expansion()[order]
    return DistinctRows(
        replace(batch[order], weights=entries["weight"] * expansion, part=0),
        entries["weight" if sample.has_whole_weights else "rows"].copy(),
        expansion,
        entries["hash"].copy(),
        sample.ceiling(),
        is_complete=not sample.dropped,
    )


def _canonical_order(batch: Batch, hashes: np.ndarray) -> np.ndarray:
    """A shuffle by a hash of ranks, so that other units, or other names in the same order, give the same one.

    Ranking is slow, so each numeric column is ranked only among the rows that are still tied.
    """
    assert batch.labels is not None
    keys = mix(batch.labels.codes.astype(np.uint64))
    if batch.category is not None:
        n_cells = sum(len(values) + 1 for values in batch.category.levels)
        keys = mix(keys + code_hashes(batch.category, mix(np.arange(n_cells, dtype=np.uint64))))
    for texts in batch.text:
        keys = mix(keys + string_hashes(texts))
    tied = _repeated(keys)
    if (matrix := batch.numeric) is not None:
        columns = slice(None, None, -(-matrix.shape[1] // RANKED_COLUMNS))
        numbers = (
            matrix.to_scipy()[:, columns].toarray() if isinstance(matrix, Sparse) else matrix[:, columns]
        )
        for column in numbers.T:
            if not len(tied):
                break
            keys[tied] = refined = mix(keys[tied] + _ranks(column[tied]))
            tied = tied[_repeated(refined)]
    keys[tied] = mix(keys[tied] + hashes[tied])
    return np.argsort(keys)


def _ranks(values: np.ndarray) -> np.ndarray:
    """Each value's place among the distinct values. Missing ones come last."""
    values = np.fmin(values, np.inf, dtype=np.float64) + 0.0  # Equal values now have equal bits.
    numbers, firsts = factorize(values.view(np.uint64))
    ranks = np.empty(len(firsts), np.uint64)
    ranks[np.argsort(values[firsts])] = np.arange(len(firsts))
    return ranks[numbers]


def _repeated(keys: np.ndarray) -> np.ndarray:
    """The places of the keys that occur more than once."""
    numbers = factorize(keys)[0]
    return np.flatnonzero((np.bincount(numbers) > 1)[numbers])
