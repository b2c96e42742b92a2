"""The rows that weights are fitted on, and how much of the tally is left out with each.

A copied row would leak its label into its twin's evidence. So equal rows become one, and leave together,
unless rows like them are so common that the repeats are surely separate observations.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Coded, Sparse
from tallybayes.models.default.columns import class_shares
from tallybayes.models.naive.categorical import features_of
from tallybayes.scoring.coding import Coder
from tallybayes.scoring.terms import row_slices
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.coding import Categories
from tallybayes.tallies.sums import nonzero_cells
from tallybayes.tallies.tally import Layout, Tally
from tallybayes.tallies.words import WordCounter
from tallybayes.training.executor import Threads

R = TypeVar("R")

SHARED_WORK = 1_000_000
"""From this many scores, work is shared among threads."""
MOST_ROWS, FEWEST_ROWS, MOST_SCORES = 50_000, 200, 500_000
"""Weights are fitted on as many rows as keep rows x classes within `MOST_SCORES`, between these bounds."""
BY_CHANCE = 0.01
"""Equal rows are copies if independent columns would give fewer such rows than this."""


@dataclass(frozen=True, eq=False)
class Distinct:
    """A batch's different rows."""

    rows: np.ndarray
    weights: np.ndarray
    """The weight of all the rows that are equal to each."""
    repeats: np.ndarray
    """How many they are. Weights that are all whole numbers stand for that many rows."""

    @classmethod
    def of(cls, batch: Batch, words: list[WordCounter]) -> Distinct:
        _, first, each = np.unique(_fingerprints(batch, words), return_index=True, return_inverse=True)
        order = np.argsort(first)
        weights = np.bincount(each, batch.weights).astype(np.float64)
        is_whole = batch.weights is None or (batch.weights % 1 == 0).all()
        return cls(first[order], weights[order], (weights if is_whole else np.bincount(each))[order])


def _fingerprints(batch: Batch, words: list[WordCounter]) -> np.ndarray:
    """One number for each row, which is equal where the cells and the label are."""
    assert batch.labels is not None
    prints = batch.labels.codes.astype(np.uint64)
    blocks = [
        batch.numeric,
        batch.count,
        batch.binary,
        None if batch.category is None else batch.category.codes,
    ]
    for block in [*blocks, *(counter.bag(batch).rows for counter in words)]:
        prints = _mixed(prints)
        if isinstance(block, Sparse):
            block.check_columns()
            cells = _mixed(block.values[block.entries].astype(np.float64).view(np.uint64))
            sums = np.cumsum(_mixed(cells + block.columns[block.entries].astype(np.uint64)))
            prints += np.diff(np.append(np.uint64(0), sums)[block.offsets - block.offsets[0]])
        elif block is not None:
            for rows in row_slices(batch.n_rows, 16 * block.shape[1]):
                prints[rows] += fingerprints(block[rows].astype(np.float64).view(np.uint64))
    return prints


def fingerprints(lines: np.ndarray) -> np.ndarray:
    """One number for each line of a matrix of whole numbers, which is equal where the lines are."""
    bits = lines.astype(np.uint64, copy=False)
    factors = _mixed(_mixed(np.arange(1, lines.shape[1] + 1, dtype=np.uint64))) | np.uint64(1)
    return np.einsum("ij,j->i", bits ^ bits >> np.uint64(32), factors)


def _mixed(bits: np.ndarray) -> np.ndarray:
    bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return bits ^ bits >> np.uint64(29)


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a batch that a tally has counted."""

    batch: Batch
    picked: np.ndarray
    """Their places in the batch."""
    own: np.ndarray
    """The place of each row's class among the tally's."""
    tallied: np.ndarray
    """What the row and its repeats added to the tally."""
    held: np.ndarray
    """What is taken out of the tally to score it."""
    totals: np.ndarray
    """The tally's rows in each class."""
    unit: float
    """What one observation adds to the tally."""
    threads: Threads

    @classmethod
    def of(
        cls,
        batch: Batch,
        distinct: Distinct,
        layout: Layout,
        tally: Tally,
        threads: Threads,
        unit: float | None = None,
    ) -> Rows:
        """Pick from a batch whose rows all have a label and some weight."""
        assert batch.labels is not None
        held, repeated = distinct.weights.copy(), np.flatnonzero(distinct.repeats > 1)
        if len(repeated):
            chance = len(held) * np.exp(_log_chance(batch[distinct.rows[repeated]], layout, tally))
            held[repeated] /= np.where(chance < BY_CHANCE, 1, distinct.repeats[repeated])
        unit = unit or float(distinct.weights.sum() / (distinct.weights / held).sum())
        limit = min(max(MOST_SCORES // len(tally.classes), FEWEST_ROWS), MOST_ROWS)
        kept = np.arange(len(held))
        if len(held) > limit:
            kept = np.sort(np.random.default_rng(0).choice(len(held), limit, replace=False))
        picked = distinct.rows[kept]
        own = batch.labels.codes_in(tally.classes)[picked]
        return cls(batch, picked, own, distinct.weights[kept], held[kept], tally.totals, unit, threads)

    def __len__(self) -> int:
        return len(self.picked)

    @property
    def n_classes(self) -> int:
        return len(self.totals)

    @cached_property
    def weights(self) -> np.ndarray:
        """How many observations each row counts for in the loss."""
        return (self.tallied / self.unit).astype(np.float32)

    @cached_property
    def left(self) -> np.ndarray:
        """How many observations are left out to score each row."""
        return (self.held / self.unit).astype(np.float32)

    @cached_property
    def log_prior(self) -> np.ndarray:
        """Classes x 1. It is that of these rows, so that a batch with an odd mix of classes shifts no bias."""
        return np.log(class_shares(np.bincount(self.own, self.tallied, self.n_classes)))

    def each(self, function: Callable[[int], R], n: int, weight: int = 1) -> list[R]:
        """The function of 0 to n - 1, on all threads if that pays. A call is `weight` light passes over the rows."""
        n_runs = min(n, self.threads.n_jobs)
        if n_runs < 2 or n * weight * len(self) * self.n_classes < SHARED_WORK:
            return [function(place) for place in range(n)]
        runs = self.threads.each(
            lambda run: [function(place) for place in run.tolist()], np.array_split(range(n), n_runs)
        )
        return [result for run in runs for result in run]

    @cached_property
    def owns(self) -> np.ndarray:
        """The place of each row's own class in a flat array of classes x rows."""
        return self.own.astype(np.int64) * len(self) + np.arange(len(self))

    def residuals(self, proba: np.ndarray) -> np.ndarray:
        """Classes x rows: the probabilities, less 1 for the right class."""
        residuals = proba.copy()
        residuals.reshape(-1)[self.owns] -= 1
        return residuals

    def cells(self, counter: CellCounter, cells: Cells) -> np.ndarray:
        """Columns x rows: each row's place among its column's cells in a tally."""
        coded = counter.coding.code(self.batch)
        coded = coded if len(self) == self.batch.n_rows else coded[self.picked]
        if coded.levels == cells.levels:
            return np.add(coded.codes.T, 1, dtype=np.int32, order="C")
        return np.ascontiguousarray((_found(cells, coded, self.batch) - cells.starts[:-1]).T, np.int32)


def _found(cells: Cells, coded: Coded, batch: Batch) -> np.ndarray:
    features = replace(features_of(Categories(), cells)[0], known=np.ones(cells.starts[-1], bool))
    return Coder(features).cells(Batch(batch.schema, len(coded.codes), category=coded))


def _log_chance(batch: Batch, layout: Layout, tally: Tally) -> np.ndarray:
    """The log probability of each row if its columns were independent. One that has words is never chance."""
    chance = np.zeros(batch.n_rows)
    for name in ("numeric", "category"):
        if isinstance(counter := layout.get(name), CellCounter):
            cells = tally.part(name, Cells)
            shares = cells.counts.sum(axis=0) / tally.totals.sum()
            chance += np.log(shares[_found(cells, counter.coding.code(batch), batch)]).sum(axis=1)
    offsets = [texts.offsets for texts in batch.text]
    offsets += [nonzero_cells(block).offsets for block in (batch.count,) if block is not None]
    for own in offsets:
        chance[np.diff(own) > 0] = -np.inf
    return chance
