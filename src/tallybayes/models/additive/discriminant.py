"""Joint Gaussians of the numbers: linear and quadratic discriminant analysis, of their values and of their ranks."""

from dataclasses import replace

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.models.additive.histograms import padded
from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.task import Task
from tallybayes.scoring.description import JointGaussian
from tallybayes.scoring.features import CATEGORY
from tallybayes.scoring.joint import JointTerm

MANY_DIMENSIONS, PRINCIPAL_COMPONENTS, MOST_COVARIANCES = 128, 48, 500_000
"""There is a dimension for each column if there are three rows for each, or ten beyond `MANY_DIMENSIONS`, and if
classes x dimensions² is within `MOST_COVARIANCES`. A wider table is seen by its principal components."""
MOST_INPUTS = 5000
"""Of more columns than this, the principal components are those of every second, or third, and so on."""
MANY_CLASSES = 64
"""With more, a covariance for each class is slow, and is tried only if there is a row for each of its entries."""
SURVEYED_ROWS = 3000
"""How many rows the centre, the scale and the principal components are taken from."""
LIMIT, FLOOR, DEGREES = 30.0, 1e-4, 12.0
SHRINKAGE_ROWS = 0.1
"""For each dimension, this many rows' worth of a unit covariance are added to the pooled one."""


class Discriminant:
    """The rows as points, to which a pair of joint Gaussians can be fitted under any weights."""

    def __init__(self, blank: JointGaussian, batch: Batch, labels: np.ndarray) -> None:
        """`blank` says how a row becomes a point."""
        self.blank, self.schema = blank, batch.schema
        self.points = JointTerm(batch.schema, blank).points(batch)
        order = np.argsort(labels.astype(np.int16), kind="stable")
        self.by_class = np.split(order, np.cumsum(np.bincount(labels, minlength=len(blank.shares)))[:-1])

    def fit(self, likelihood: Likelihood) -> list[JointGaussian]:
        """A normal distribution with one covariance for all classes, and Student's t with one for each."""
        d, totals = self.points.shape[1], likelihood.totals
        means, squares = np.zeros((len(totals), d)), np.zeros((len(totals), d, d))
        for k in np.flatnonzero(totals).tolist():
            points, weights = self.points.take(self.by_class[k], axis=0), likelihood.weights[self.by_class[k]]
            means[k] = weights @ points / totals[k]
            points -= means[k]
            points *= np.sqrt(weights)[:, None]
            squares[k] = points.T @ points
        pooled = squares.sum(axis=0) / totals.sum() + (SHRINKAGE_ROWS * d / totals.sum() + 1e-4) * np.eye(d)
        linear = replace(self.blank, means=means, shares=totals / totals.sum(), covariances=pooled[None])
        if len(totals) > MANY_CLASSES and len(self.points) < len(totals) * d * (d + 1) / 2:
            return [linear]
        separate = (squares + d * pooled) / (totals + d)[:, None, None]
        return [linear, replace(linear, covariances=separate, degrees=DEGREES)]

    def scores(
        self, part: JointGaussian, likelihood: Likelihood, rows: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """Some rows' padded scores under one of the Gaussians."""
        return padded(likelihood.scores_of(JointTerm(self.schema, part).scores_at(self.points[rows])).T)


def fit_gaussians(
    views: list[Discriminant], training: Likelihood
) -> list[tuple[Discriminant, JointGaussian]]:
    """Every view's Gaussians, each with its view."""
    return [(view, part) for view in views for part in view.fit(training)]


def discriminants(task: Task) -> list[Discriminant]:
    """One for the values of the numbers that are free of constraints, and one for their ranks."""
    design, batch = task.design, task.batch
    numbers = task.distinct[((design.features.blocks != CATEGORY) & (task.signs == 0))[task.distinct]]
    numbers = numbers[:: len(numbers) // (MOST_INPUTS + 1) + 1]
    likelihood, d, n = design.likelihood, len(numbers), batch.n_rows
    if d < 2 or not task.may_go_deeper:
        return []
    affordable = int(np.sqrt(MOST_COVARIANCES / likelihood.n_classes))
    n_dimensions, surveyed = (
        min(affordable, max(8, min(n // 3, MANY_DIMENSIONS), n // 10)),
        batch[:SURVEYED_ROWS],
    )
    features = design.features.take(np.isin(np.arange(len(design.features)), numbers))[0]
    edges = [
        features.edges[start:stop]
        for start, stop in zip(features.edge_starts, features.edge_starts[1:], strict=False)
    ]
    ends = np.array([e[[0, len(e) // 2, -1]] if len(e) else np.zeros(3) for e in edges])
    # A first guess at the centre and the scale, from the edges, keeps huge and tiny numbers within the limit.
    span = np.where(ends[:, 2] > ends[:, 0], ends[:, 2] - ends[:, 0], np.abs(ends[:, 1]) + (ends[:, 1] == 0))
    shares, ranks = likelihood.shares, np.concatenate([design.rank_scores(f)[:-1] for f in numbers.tolist()])
    ranks[features.starts[:-1]] = np.nan
    values = JointGaussian(
        features,
        np.arange(d),
        ends[:, 1],
        span,
        LIMIT,
        np.zeros((len(shares), 1)),
        np.ones((1, 1, 1)),
        shares,
        FLOOR,
    )
    found = []
    for blank in values, replace(values, centre=np.zeros(d), scale=np.ones(d), cell_values=ranks):
        z = JointTerm(batch.schema, blank).points(surveyed)
        mean, deviation = z.mean(axis=0), z.std(axis=0)
        blank = replace(blank, centre=blank.centre + mean * blank.scale)
        if d > n_dimensions:
            blank = replace(
                blank, projection=_principal_components(z - mean, min(n_dimensions, PRINCIPAL_COMPONENTS))
            )
        else:
            blank = replace(blank, scale=blank.scale * np.where(deviation > 1e-30, deviation, 1))
        found.append(Discriminant(blank, batch, likelihood.labels))
    return found


def _principal_components(points: np.ndarray, n: int) -> np.ndarray:
    """The directions of most spread, scaled to unit deviation, by the method of Halko, Martinsson and Tropp."""
    basis = np.random.default_rng(0).standard_normal((points.shape[1], n + 8))
    for _ in range(3):
        basis = np.linalg.qr(points.T @ (points @ basis))[0]
    seen = points @ basis
    variances, turns = np.linalg.eigh(seen.T @ seen / len(points))
    return (basis @ turns / np.sqrt(variances.clip(1e-6 * variances[-1] + 1e-12)))[:, -n:]
