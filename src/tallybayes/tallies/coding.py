"""Ways to see a batch as columns of codes: its categories, its numbers in bins, or both."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallybayes.compiled import interpretable, kernel
from tallybayes.data.batch import LARGEST_NUMBER, Batch
from tallybayes.data.blocks import Coded, Levels, dense, offsets_of
from tallybayes.data.schema import Schema


class Coding(ABC):
    """A fixed rule that gives each row a code in each of some columns."""

    @abstractmethod
    def code(self, batch: Batch) -> Coded:
        """The codes of a batch."""

    @abstractmethod
    def names(self, schema: Schema) -> list[str]:
        """The name of each coded column."""


@dataclass(frozen=True)
class Categories(Coding):
    """The category columns, as they are."""

    def code(self, batch: Batch) -> Coded:
        assert batch.category is not None
        return batch.category

    def names(self, schema: Schema) -> list[str]:
        return schema.features("category")


@dataclass(frozen=True, eq=False)
class Bins(Coding):
    """The numeric columns cut at edges. A value that lies on an edge belongs to the bin below."""

    edges: np.ndarray
    """Each column's rising edges, end to end."""
    sizes: np.ndarray
    """How many edges each column has."""

    def __post_init__(self) -> None:
        if self.edges.shape != (self.sizes.sum(),) or (self.sizes < 0).any():
            raise ValueError("The edges do not match their sizes.")

    @classmethod
    def at(cls, edges: Sequence[np.ndarray]) -> Bins:
        """Bins from a list of edges for each column."""
        return cls(
            np.concatenate([np.empty(0), *edges]), np.array([len(column) for column in edges], np.int64)
        )

    @cached_property
    def starts(self) -> np.ndarray:
        return offsets_of(self.sizes)

    @cached_property
    def levels(self) -> tuple[Levels, ...]:
        return tuple(range(size + 1) for size in self.sizes.tolist())

    def edges_of(self, column: int) -> np.ndarray:
        return self.edges[self.starts[column] : self.starts[column + 1]]

    def code(self, batch: Batch) -> Coded:
        assert batch.numeric is not None
        assert batch.numeric.shape[1] == len(self.sizes)
        codes = np.empty(batch.numeric.shape, np.int32)
        if not find_bins(dense(batch.numeric), *self._plan, codes):
            batch.check("numeric")
        return Coded(codes, self.levels)

    def names(self, schema: Schema) -> list[str]:
        return schema.features("numeric")

    @cached_property
    def _plan(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        columns = np.arange(len(self.sizes))
        codes = np.arange(-1, self.sizes.max(initial=0) + 1, dtype=np.int32)
        return columns, self.edges, np.stack([self.starts[:-1], self.sizes, 0 * columns, columns]), codes


@dataclass(frozen=True, eq=False)
class Grid(Bins):
    """The numeric columns rounded to the nearest of some points. The edges lie halfway between them."""

    points: np.ndarray
    """Each column's rising points, end to end: one more than its edges."""

    @classmethod
    def at(cls, points: Sequence[np.ndarray]) -> Grid:
        """A grid from a list of points for each column."""
        bins = Bins.at([halfway(column[:-1], column[1:]) for column in points])
        return cls(bins.edges, bins.sizes, np.concatenate(points))

    def points_of(self, column: int) -> np.ndarray:
        return self.points[self.starts[column] + column : self.starts[column + 1] + column + 1]


def halfway(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Edges that part each value from the next, even where no float lies between the two."""
    middle = (below + above) / 2
    return np.where(middle < above, middle, below)


@interpretable
@kernel
def find_bins(
    x: np.ndarray,
    columns: np.ndarray,
    edges: np.ndarray,
    plan: np.ndarray,
    codes: np.ndarray,
    out: np.ndarray,
) -> bool:
    """Write the codes of some columns' bins. False if a number is too large.

    For each column, the rows of `plan` give its first edge, its number of edges, the place in `codes` of the code
    for missing, which the bins' codes follow, and its column in `out`. A tile of rows is bisected in step.
    """
    values, low = np.empty(64), np.empty(64, np.uint64)
    in_range = True
    for top in range(0, len(x), 64):
        height = min(64, len(x) - top)
        for j in range(len(columns)):
            start, remaining, missing = plan[0, j], plan[1, j], plan[2, j]
            column, place = np.uint64(columns[j]), np.uint64(plan[3, j])
            for i in range(height):
                values[i], low[i] = x[np.uint64(top + i), column], start
            while remaining > 0:
                step = np.uint64((remaining + 1) // 2)
                skip = np.uint64(remaining // 2)
                for i in range(height):
                    low[i] += step * np.uint64(edges[low[i] + skip] < values[i])
                remaining //= 2
            for i in range(height):
                cell = 0 if np.isnan(values[i]) else np.int64(low[i]) - start + 1
                out[np.uint64(top + i), place] = codes[np.uint64(missing + cell)]
                in_range &= not abs(values[i]) > LARGEST_NUMBER
    return in_range


@dataclass(frozen=True, eq=False)
class Discrete(Coding):
    """Some of a table's columns, numbered with the binned numbers first and the categories after."""

    bins: Bins
    columns: np.ndarray

    def code(self, batch: Batch) -> Coded:
        if self not in batch.memo:
            blocks = [self.bins.code(batch)] if len(self.bins.sizes) else []
            blocks += [] if batch.category is None else [batch.category]
            levels = [values for block in blocks for values in block.levels]
            codes = np.concatenate([block.codes for block in blocks], axis=1, dtype=np.int32)
            batch.memo[self] = Coded(codes.take(self.columns, axis=1), tuple(levels[j] for j in self.columns))
        return batch.memo[self]

    def names(self, schema: Schema) -> list[str]:
        names = schema.features("numeric") + schema.features("category")
        return [names[j] for j in self.columns]
