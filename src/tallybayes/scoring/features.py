"""How columns become cells: numbers by their edges, and categories by a list of values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from tallybayes.data.blocks import Levels, offsets_of
from tallybayes.data.schema import Block

BLOCKS: tuple[Block, ...] = ("numeric", "count", "binary", "category")
CATEGORY = BLOCKS.index("category")


class Feature(NamedTuple):
    """One coded column, whose name is `schema.features(block)[column]`. A date's parts are such columns too.

    Cell 0 is for a missing value, and cell i + 1 for bin or value i.
    """

    block: Block
    column: int
    edges: np.ndarray | None = None
    """A number's rising edges. One that lies on an edge belongs to the bin below. A binary cell is read as 0 or 1."""
    values: Levels | None = None
    """A category's values. Any other is unseen."""
    known: np.ndarray | None = None
    """For each cell, whether it is in use. One that is not counts as unseen. None means all."""
    minus: tuple[int, float] | None = None
    """(b, factor): the number is x[column] - factor * x[b], in float64. Only for numeric axes of pairs and rules."""


@dataclass(frozen=True, eq=False)
class Features:
    """Many features in a few arrays. `Features.of` packs them, and `features[f]` unpacks one.

    Parts that share one `Features` object code a batch only once.
    """

    blocks: np.ndarray
    """Each feature's place in `BLOCKS`."""
    columns: np.ndarray
    sizes: np.ndarray
    """How many cells each has, the one for missing included."""
    edges: np.ndarray
    """The numbers' edges, end to end."""
    values: tuple[Levels, ...]
    """One entry for each category among the features."""
    known: np.ndarray
    """For all the cells, end to end."""
    points: np.ndarray | None = None
    """For each cell, the number that it is shown as being near, where the bins are those of a grid."""
    minus: np.ndarray | None = None
    """If any feature is a difference: for each, the column that is subtracted, or -1."""
    factors: np.ndarray | None = None

    def __post_init__(self) -> None:
        is_category = self.blocks == CATEGORY
        if not (
            self.blocks.shape == self.columns.shape == self.sizes.shape
            and (self.columns >= 0).all()
            and (self.sizes[~is_category] >= 2).all()
            and self.edges.shape == (self.edge_starts[-1],)
            and self.sizes[is_category].tolist() == [len(values) + 1 for values in self.values]
            and self.known.shape == (self.starts[-1],)
        ):
            raise ValueError("The features' arrays do not fit each other.")

    @classmethod
    def of(cls, features: Sequence[Feature]) -> Features:
        edges = [one.edges for one in features if one.edges is not None]
        sizes = [len(one.values or ()) + 1 if one.edges is None else len(one.edges) + 2 for one in features]
        known = [
            np.ones(n, bool) if one.known is None else one.known
            for one, n in zip(features, sizes, strict=True)
        ]
        minus = [(int(b), float(factor)) for b, factor in (one.minus or (-1, 0) for one in features)]
        return cls(
            np.array([BLOCKS.index(one.block) for one in features], np.int64),
            np.array([one.column for one in features], np.int64),
            np.array(sizes, np.int64),
            np.concatenate([np.empty(0), *edges]),
            tuple(one.values for one in features if one.values is not None),
            np.concatenate([np.empty(0, bool), *known]),
            None,
            *(map(np.array, zip(*minus, strict=True)) if any(one.minus for one in features) else ()),
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def __iter__(self) -> Iterator[Feature]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, f: int) -> Feature:
        block, column, known = BLOCKS[self.blocks[f]], int(self.columns[f]), self.known[self.cells(f)]
        if block == "category":
            return Feature(block, column, None, self.values[self.value_lists[f]], known)
        edges = self.edges[self.edge_starts[f] : self.edge_starts[f + 1]]
        if self.minus is None or self.factors is None or self.minus[f] < 0:
            return Feature(block, column, edges, None, known)
        return Feature(block, column, edges, None, known, (int(self.minus[f]), float(self.factors[f])))

    @cached_property
    def differences(self) -> np.ndarray:
        """The features that are differences of two columns."""
        return np.empty(0, np.int64) if self.minus is None else np.flatnonzero(self.minus >= 0)

    def cells(self, f: int) -> slice:
        """Where a feature's cells lie among all."""
        return slice(self.starts[f], self.starts[f + 1])

    def points_of(self, f: int) -> np.ndarray | None:
        """A feature's `points`, if its bins are those of a grid."""
        return None if self.points is None or self.blocks[f] == CATEGORY else self.points[self.cells(f)]

    def take(self, chosen: np.ndarray) -> tuple[Features, np.ndarray]:
        """The features that a mask marks, and a mask of their cells."""
        cells, edges = np.repeat(chosen, self.sizes), self.edges[np.repeat(chosen, np.diff(self.edge_starts))]
        values = tuple(compress(self.values, chosen[self.blocks == CATEGORY].tolist()))
        points = None if self.points is None else self.points[cells]
        arrays = self.blocks[chosen], self.columns[chosen], self.sizes[chosen]
        minus, factors = (a if a is None else a[chosen] for a in (self.minus, self.factors))
        return Features(*arrays, edges, values, self.known[cells], points, minus, factors), cells

    @cached_property
    def starts(self) -> np.ndarray:
        return offsets_of(self.sizes)

    @cached_property
    def edge_starts(self) -> np.ndarray:
        return offsets_of(np.where(self.blocks == CATEGORY, 0, self.sizes - 2))

    @cached_property
    def value_lists(self) -> np.ndarray:
        """For each feature that is a category, its place in `values`."""
        return np.cumsum(self.blocks == CATEGORY) - 1


def cells_between(edges: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """0 for a missing number, and otherwise its interval, from 1. One that lies on an edge belongs below."""
    return np.where(np.isnan(numbers), 0, np.searchsorted(edges, numbers) + 1)
