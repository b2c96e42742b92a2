"""Sums of products of the numbers for each class: all that a joint Gaussian needs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.models.default.tallies.numbers import Numbers
from tallybayes.tallies.cells import cell_starts
from tallybayes.tallies.statistic import Counter, Groups, Statistic, take_classes

FARTHEST = 30.0
"""In units of its scale, no number lies farther from its centre. So the sums keep their digits."""
SLICE_CELLS = 1 << 18


@dataclass(frozen=True, eq=False)
class Scatter(Statistic):
    """The sum of the outer product of (1, point) with itself: the count, the sums and the sums of products."""

    products: np.ndarray
    """Classes x (1 + axes) x (1 + axes)."""

    @classmethod
    def of(cls, points: np.ndarray, codes: np.ndarray, weights: np.ndarray, n_classes: int) -> Scatter:
        """Tally points, which begin with a 1, each in the class of its code."""
        order = np.argsort(codes.astype(np.int16), kind="stable")
        starts = np.searchsorted(codes[order], np.arange(n_classes + 1))
        scaled = points.take(order, axis=0)
        scaled *= np.sqrt(weights[order])[:, None]
        return cls(np.stack([own.T @ own for own in np.split(scaled, starts)[:-1]])[1:])

    def for_classes(self, places: np.ndarray) -> Scatter:
        return Scatter(take_classes(self.products, places))

    def __add__(self, other: Scatter) -> Scatter:
        return Scatter(self.products + other.products)

    def __sub__(self, other: Scatter) -> Scatter:
        return Scatter(self.products - other.products)

    def is_whole(self, n_classes: int) -> bool:
        shape = self.products.shape
        return len(shape) == 3 and shape == (n_classes, shape[1], shape[1])


@dataclass(frozen=True, eq=False)
class ScatterCounter(Counter):
    """Turns each row's numbers into a point, and tallies the points. A missing number lies at the centre."""

    numbers: Numbers
    columns: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    ranks: np.ndarray | None = None
    """If given, a number is replaced by this value of its bin's cell."""
    axes: np.ndarray | None = None
    """If given, columns x axes: the few directions in which a wide table is seen."""

    def standardised(self, batch: Batch, rows: slice | np.ndarray) -> np.ndarray:
        """(number - centre) / scale, for some rows."""
        values, coded = self.numbers.read(batch)
        if self.ranks is None:
            own = values[rows].take(self.columns, axis=1) - self.centre
        else:
            firsts = cell_starts(coded.levels)[self.columns] + 1
            own = self.ranks.take(coded.codes[rows].take(self.columns, axis=1) + firsts) - self.centre
        own[np.isnan(own)] = 0
        with np.errstate(over="ignore"):
            own /= self.scale
        return own.clip(-FARTHEST, FARTHEST, out=own)

    def points(self, batch: Batch) -> np.ndarray:
        """Rows x (1 + axes), with ones in the first column."""
        if self not in batch.memo:
            points = np.ones(
                (batch.n_rows, 1 + (len(self.columns) if self.axes is None else self.axes.shape[1]))
            )
            height = max(1, SLICE_CELLS // len(self.columns))
            for top in range(0, batch.n_rows, height):
                own = self.standardised(batch, slice(top, top + height))
                points[top : top + height, 1:] = own if self.axes is None else own @ self.axes
            batch.memo[self] = points
        return batch.memo[self]

    def count(self, batch: Batch, groups: Groups) -> Scatter:
        return Scatter.of(self.points(batch), groups.codes, groups.weights, groups.n)
