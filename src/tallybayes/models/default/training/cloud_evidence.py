"""Left-out evidence of the joint Gaussians."""

import numpy as np

from tallybayes.models.default.clouds import Shapes
from tallybayes.models.default.tallies.scatter import Scatter, ScatterCounter
from tallybayes.models.default.training.left_out import Family
from tallybayes.models.default.training.rows import Rows
from tallybayes.tallies.statistic import remainder

FOLDS = 5
"""A cloud leaves out a fifth of each class's rows at a time."""


class CloudFamily(Family):
    """The common shape, then the classes' own."""

    size = 2

    def __init__(self, rows: Rows, counter: ScatterCounter, tally: Scatter) -> None:
        self.rows, self.counter, self.tally = rows, counter, tally

    def fill(self, terms: np.ndarray, out: np.ndarray) -> None:
        rows, points = self.rows, self.counter.points(self.rows.batch)
        by_class = np.argsort(rows.own.astype(np.int16), kind="stable")

        def one(first: int) -> None:
            fold = by_class[first::FOLDS]
            own = points.take(rows.picked[fold], axis=0)
            part = Scatter.of(own, rows.own[fold], rows.tallied[fold], rows.n_classes)
            totals = remainder(rows.totals, part.products[:, 0, 0]).clip(0)
            if totals.any():
                shapes = Shapes(self.tally - part, totals, rows.unit)
                evidence = np.stack([shapes.common(own), shapes.own(own)])[terms]
                evidence[:, totals == 0] = 0
                out[:, :, fold] = evidence[:, 1:] - evidence[:, :1]
            else:
                out[:, :, fold] = 0

        rows.each(one, min(FOLDS, len(rows)))
