"""What a model knows of each column of its training rows: the known values, and the counts or moments."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tallybayes.compiled import interpretable, kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Levels
from tallybayes.data.matching import Matcher
from tallybayes.data.schema import Block
from tallybayes.scoring.coding import read_numbers
from tallybayes.scoring.description import Average, Gaussians, Linear, SparseLinear, Tables
from tallybayes.scoring.features import BLOCKS, CATEGORY, cells_between
from tallybayes.scoring.linear import LinearTerm
from tallybayes.scoring.scorer import Scorer
from tallybayes.tallies.sums import SumCounter
from tallybayes.tallies.vocabulary import Vocabulary
from tallybayes.tallies.words import WordCounter
from tallybayes.training.model import Model

Place = tuple[Block, int]
"""A block of a batch, and a column in it."""

TAIL = 0.15
"""About this share of a numeric column's training rows lies beyond each end of its usual range."""


@dataclass(frozen=True, eq=False)
class Histogram:
    """One column's training rows in bins. Cell 0 is missing, and cell i + 1 is interval or value i."""

    place: Place
    edges: np.ndarray | None
    values: Levels | None
    bins: np.ndarray
    """Each cell's bin. The last bin is for the cells that were not counted, and for unseen values."""
    counts: np.ndarray

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.values or ())

    @property
    def missing(self) -> float | None:
        """The share of missing cells, unless they share a bin with others."""
        is_alone = np.count_nonzero(self.bins == self.bins[0]) == 1
        return float(self.counts[self.bins[0]] / self.counts.sum()) if is_alone else None

    def cells(self, batch: Batch) -> np.ndarray:
        """Each row's cell, or -1 for an unseen value."""
        block, column = self.place
        if self.edges is not None:
            x, (at,) = read_numbers(batch, block, np.array([column]))
            return cells_between(self.edges, x[:, at])
        assert batch.category is not None
        places = np.array(self.matcher.places(batch.category.levels[column]), np.int64)
        return np.append(np.where(places < 0, -1, places + 1), 0)[batch.category.codes[:, column]]

    def cumulative(self) -> tuple[np.ndarray, np.ndarray]:
        """The edges between a number's bins, and the share of its rows that lie below each."""
        assert self.edges is not None
        starts = np.flatnonzero(np.diff(self.bins[1:]))
        counts = self.counts[self.bins[1:][np.append(starts, -1)]]
        return self.edges[starts], np.cumsum(counts[:-1]) / max(counts.sum(), 1e-300)

    def count(self, cells: np.ndarray) -> np.ndarray:
        """The rows in each bin."""
        return np.bincount(np.append(self.bins, len(self.counts) - 1)[cells], minlength=len(self.counts))


class Means(NamedTuple):
    """Columns of which the model holds only moments."""

    source: SumCounter | None
    """How count or binary columns are read. None stands for numeric ones."""
    columns: np.ndarray
    rows: np.ndarray
    """Those that were not missing."""
    means: np.ndarray
    variances: np.ndarray | None


class Ranges:
    """The usual range of each numeric column. Arrays are (low end, high end) x columns."""

    def __init__(self, limits: np.ndarray, shares: np.ndarray, lowest: np.ndarray) -> None:
        """`shares` of the training rows lie beyond the `limits`. Numbers up to `lowest` are never counted."""
        self._lowest = lowest
        self.limits, self._least_share = limits, 1 - (1 - shares) / 5
        self._low, self._high = limits
        self._fewest_rows = np.log(1e-8) / np.log(shares)

    def count(self, numbers: np.ndarray) -> np.ndarray | None:
        """For each column, the rows below its range, above it, and not missing.

        None, which is quicker, where no column has as many as two rows in three outside.
        """
        if 3 * _most_outside(np.array(numbers, np.float64, order="C"), self.limits) < 2 * len(numbers):
            return None
        below, above = numbers <= self._low, numbers > self._high
        return np.add.reduce([below & (numbers > self._lowest), above, ~np.isnan(numbers)], axis=1)

    def exceeded(self, counts: np.ndarray, n_uncounted: int) -> np.ndarray:
        """Whether nearly all the rows lie beyond each limit, and too many for chance."""
        return counts[:2] >= np.maximum(self._fewest_rows, self._least_share * (counts[2] + n_uncounted))


@interpretable
@kernel
def _most_outside(numbers: np.ndarray, limits: np.ndarray) -> int:
    """The most rows that any one column has outside its limits."""
    most = 0
    for j in range(numbers.shape[1]):
        n_outside = 0
        for i in range(len(numbers)):
            n_outside += (numbers[i, j] <= limits[0, j]) | (numbers[i, j] > limits[1, j])
        most = n_outside if n_outside > most else most
    return most


class Baseline:
    """Reads a model's description. Each property is worked out when it is first needed."""

    def __init__(self, scorer: Scorer) -> None:
        self.description, self.schema = scorer.description, scorer.description.schema
        self.n_rows = float(self.description.totals.sum())
        self.parts = [part.naive if isinstance(part, Average) else part for part in self.description.parts]
        self.texts = [
            terms for terms in scorer.terms if isinstance(terms, LinearTerm) and terms.block == "text"
        ]
        self._matchers: dict[int, Matcher] = {}

    @staticmethod
    def of(model: Model) -> Baseline:
        """The model's baseline, which is kept for as long as the model is."""
        return _BASELINES.get(model) or _BASELINES.setdefault(model, Baseline(model.scorer))

    def name(self, place: Place) -> str:
        return self.schema.features(place[0])[place[1]]

    @cached_property
    def used(self) -> dict[Block, np.ndarray]:
        """For each block that the model reads, whether it reads each column."""
        used = {block: np.zeros(self.schema.width(block), bool) for block in BLOCKS}
        for part in self.parts:
            if isinstance(part, Gaussians):
                used["numeric"][part.columns] = True
            elif isinstance(part, Linear | SparseLinear):
                if isinstance(part.source, SumCounter):
                    used[part.source.block][:] = True
            elif features := getattr(part, "features", None):
                for number, block in enumerate(BLOCKS):
                    used[block][features.columns[features.blocks == number]] = True
                if features.minus is not None:
                    used["numeric"][features.minus[features.minus >= 0]] = True
        return {block: columns for block, columns in used.items() if columns.any()}

    @cached_property
    def n_used(self) -> int:
        """How many columns the model reads."""
        return len(self.texts) + sum(int(columns.sum()) for columns in self.used.values())

    def matcher(self, column: int) -> Matcher:
        """Finds other spellings of a category column's known values."""
        return self._matchers.get(column) or self._matchers.setdefault(column, Matcher(self.values[column]))

    @cached_property
    def values(self) -> dict[int, frozenset[str]]:
        """The known values of each category column whose values are spelled out."""
        known: dict[int, frozenset[str]] = {}
        for features in {part.features for part in self.parts if isinstance(part, Tables)}:
            for f, values in zip(
                np.flatnonzero(features.blocks == CATEGORY).tolist(), features.values, strict=True
            ):
                if not isinstance(values, range):
                    column, in_use = int(features.columns[f]), features.known[features.cells(f)][1:]
                    known[column] = known.get(column, frozenset()).union(compress(values, in_use.tolist()))
        return known

    @cached_property
    def histograms(self) -> dict[Place, Histogram]:
        """For each column that some table counts, the counts along the finest such axis."""
        found = (
            histogram for part in self.parts if isinstance(part, Tables) for histogram in self._margins(part)
        )
        return {histogram.place: histogram for histogram in sorted(found, key=lambda one: len(one.counts))}

    def _margins(self, tables: Tables) -> Iterator[Histogram]:
        for table in tables:
            if table.counts is None or table.kind not in ("effect", "conditional"):
                continue
            axis, feature = table.axes[-1], tables.features[table.axes[-1].feature]
            counts = table.counts.reshape(-1, table.counts.shape[-1]).sum(axis=0)
            bins = np.arange(len(counts)) if axis.groups is None else axis.groups
            rest = self.n_rows - counts.sum()
            counts = np.append(counts, rest if rest > 1e-9 * self.n_rows else 0)
            if axis.unseen >= 0:  # The bin that takes unseen values becomes the last.
                counts[-1], counts[axis.unseen] = counts[-1] + counts[axis.unseen], 0
                bins = np.where(bins == axis.unseen, -1, bins)
            place = feature.block, feature.column
            yield Histogram(place, feature.edges, feature.values, bins % len(counts), counts)

    @cached_property
    def means(self) -> list[Means]:
        """The moments of all classes together."""
        found = []
        for part in self.parts:
            if isinstance(part, Gaussians):
                rows = part.counts.sum(axis=0)
                shares = part.counts / rows.clip(1e-300)
                means = (shares * part.means).sum(axis=0)
                variances = (shares * (part.variances + (part.means - means) ** 2)).sum(axis=0)
                found.append(Means(None, part.columns, rows, means, variances))
            elif isinstance(part, Linear) and isinstance(part.source, SumCounter) and part.scaling == "none":
                means = part.counts.sum(axis=0) / self.n_rows
                found.append(
                    Means(part.source, np.arange(len(means)), np.full(len(means), self.n_rows), means, None)
                )
        return found

    @cached_property
    def ranges(self) -> Ranges:
        """From a histogram, the edges that cut off about `TAIL`. From moments, two deviations each way."""
        width = self.schema.width("numeric")
        limits, shares = np.repeat([[-np.inf], [np.inf]], width, axis=1), np.full((2, width), TAIL)
        lowest = np.full(width, -np.inf)
        for source, columns, _, means, variances in self.means:
            if source is None and variances is not None:
                spread = np.where(variances > 0, 2 * np.sqrt(variances), np.inf)
                # An amount such as income is skewed: it is seldom tiny, though two deviations reach below zero.
                floor = np.where(2 * means > spread / 4, means / 20, -np.inf)
                limits[:, columns] = np.maximum(means - spread, floor), means + spread
                lowest[columns[floor > means - spread]] = 0  # But it is often 0 or -1, for "none".
        for (block, column), histogram in self.histograms.items():
            if block == "numeric" and histogram.edges is not None:
                edges, below = histogram.cumulative()
                for side, beyond in enumerate([below, 1 - below] if len(edges) else []):
                    if 0 < beyond[at := np.argmin(np.abs(beyond - TAIL))] < 0.6:
                        limits[side, column], shares[side, column] = edges[at], beyond[at]
        return Ranges(limits, shares, lowest)


_BASELINES: WeakKeyDictionary[Model, Baseline] = WeakKeyDictionary()

UNKNOWN_SHARES = np.array([0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75])
"""The edges of the bins in which texts are counted, by the share of their distinct words that are unknown."""


class Words(NamedTuple):
    """The distinct words of each of some texts, end to end."""

    rows: np.ndarray
    words: np.ndarray
    """Places in `vocabulary`."""
    is_known: np.ndarray
    vocabulary: Vocabulary
    n_texts: int

    @staticmethod
    def known(term: LinearTerm, batch: Batch) -> np.ndarray:
        """For each distinct word of each text, whether the model uses it."""
        items = term.vectors(batch)[0]
        return term.known[items.columns[items.entries]]

    @classmethod
    def of(cls, term: LinearTerm, batch: Batch) -> Words:
        """The words of a text column, as the model's term for it reads them."""
        assert isinstance(term.part.source, WordCounter)
        (bag, vocabulary), is_known = term.part.source.bag(batch), cls.known(term, batch)
        return cls(bag.rows_of_entries(), bag.columns[bag.entries], is_known, vocabulary, batch.n_rows)

    def histogram(self) -> np.ndarray:
        """The texts without words, then those in each bin of `UNKNOWN_SHARES`."""
        n_words = np.bincount(self.rows, minlength=self.n_texts)
        shares = np.bincount(self.rows, ~self.is_known, self.n_texts) / np.where(n_words, n_words, np.nan)
        return np.bincount(cells_between(UNKNOWN_SHARES, shares), minlength=len(UNKNOWN_SHARES) + 2)
