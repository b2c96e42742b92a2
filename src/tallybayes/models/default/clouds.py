"""The evidence of all the numbers together: each class is a cloud of points."""

import numpy as np

from tallybayes.models.default.columns import class_shares
from tallybayes.models.default.tallies.scatter import Scatter
from tallybayes.scoring.terms import row_slices

ROUND_ROWS = 0.1
"""For each axis, this many rows' worth of a round cloud are added to the common covariance."""
TAILS = 12.0
"""The degrees of freedom of Student's t."""
FLOOR = 1e-4
"""No class becomes less likely than this share of its prior."""


class Shapes:
    """Two models of the clouds: Gaussians of one common shape, and Student's t with a shape for each class."""

    def __init__(self, scatter: Scatter, totals: np.ndarray, unit: float) -> None:
        """One row adds `unit` to a count."""
        products, rows = scatter.products / unit, totals / unit
        products[rows == 0] = 0
        n_axes, self.shares = products.shape[1] - 1, class_shares(totals)
        means = products[:, 0, 1:] / np.where(rows > 0, rows, 1)[:, None]
        squares = products[:, 1:, 1:] - rows[:, None, None] * means[:, :, None] * means[:, None, :]
        common = squares.sum(axis=0) / rows.sum() + (ROUND_ROWS * n_axes / rows.sum() + 1e-4) * np.eye(n_axes)
        slopes = np.linalg.solve(common, means.T).T
        self.lines = np.column_stack([-(slopes * means).sum(axis=1) / 2, slopes])
        """Under the common shape, the log density of (1, point) is a straight line for each class."""

        own = (squares + n_axes * common) / (rows + n_axes)[:, None, None]
        whitening = np.linalg.inv(_roots(own))
        self.log_heights = np.log(np.diagonal(whitening, axis1=1, axis2=2)).sum(axis=1, keepdims=True)
        self.whitening = np.concatenate([-whitening @ means[:, :, None], whitening], axis=2)
        """For each class, this turns (1, point) into its deviations from the mean, in standard units."""

    def common(self, points: np.ndarray) -> np.ndarray:
        """Classes x rows: the evidence under the common shape."""
        return self._evidence(self.lines @ points.T)

    def own(self, points: np.ndarray) -> np.ndarray:
        """Classes x rows: the evidence under each class's own shape."""
        n_classes, n_axes, _ = self.whitening.shape
        squares = np.empty((n_classes, len(points)))
        for rows in row_slices(len(points), 16 * n_classes * n_axes):
            deviations = (self.whitening.reshape(-1, n_axes + 1) @ points[rows].T).reshape(
                n_classes, n_axes, -1
            )
            squares[:, rows] = np.einsum("kar,kar->kr", deviations, deviations)
        return self._evidence(self.log_heights - (TAILS + n_axes) / 2 * np.log(1 + squares / TAILS))

    def _evidence(self, scores: np.ndarray) -> np.ndarray:
        """log(P(class | point) / prior + floor), from the log densities."""
        scores += np.log(self.shares)
        scores -= scores.max(axis=0, keepdims=True)
        odds = np.exp(scores.clip(-300, out=scores), out=scores)
        odds /= odds.sum(axis=0, keepdims=True)
        odds /= self.shares
        odds += FLOOR
        return np.log(odds, out=odds)


def _roots(covariances: np.ndarray) -> np.ndarray:
    """Cholesky's roots. Forgetting rows that were never learned can leave a negative variance, which is raised."""
    try:
        return np.linalg.cholesky(covariances)
    except np.linalg.LinAlgError:
        variances, axes = np.linalg.eigh(covariances)
        return np.linalg.cholesky(axes * variances.clip(1e-4)[:, None] @ axes.mT)
