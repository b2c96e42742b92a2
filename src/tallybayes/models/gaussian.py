"""Numeric columns: a normal curve for each class."""

from collections.abc import Sequence

import numpy as np

from tallybayes.compiled import inlined, kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Sparse, dense
from tallybayes.data.schema import Schema
from tallybayes.scoring.terms import LeftOut, Listing, Step, Terms
from tallybayes.tallies.moments import Moments

FLOOR = 0.01
"""A class with no spread gets this share of the column's variance."""
CANCELLED = 1e-4
"""Where leaving a row out keeps less than this share of the squares, too few digits are left."""
FAR = 1e4
"""A log density below minus this would cost a sparse sum more digits than it can spare."""


@inlined
def sample_variance(n: float, squares: float, ddof: float) -> float:
    """Squared deviations over n - ddof. Weights that add up to less than two rows get no correction."""
    return squares / (n - ddof if n >= 2 else n) if n > 0 else 0.0


@inlined
def class_variance(
    n: float, squares: float, column: float, ddof: float, shrink: float, smoothing: float
) -> float:
    """A class's variance, pulled toward the `column` variance as if by `shrink` more rows."""
    if n == 0:
        return column
    variance = (n * sample_variance(n, squares, ddof) + shrink * column) / (n + shrink) + smoothing * column
    return max(variance, FLOOR * column) if squares == 0 else variance


@inlined
def normal_curve(variance: float) -> tuple[float, float]:
    """What the density needs of a variance: the log of the peak's height, and how fast it falls away."""
    return -0.5 * np.log(2 * np.pi * variance), 0.5 / variance


@inlined
def log_normal(x: float, mean: float, log_height: float, steepness: float) -> float:
    """The logarithm of exp(-(x - mean)² / 2 variance) / sqrt(2 pi variance). A missing x is skipped."""
    return 0.0 if np.isnan(x) else log_height - (x - mean) * (x - mean) * steepness


MEAN, LOG_HEIGHT, STEEPNESS, VARIANCE = range(4)


class Gaussians(Terms):
    """One term for each numeric column, or for those in `columns`. A constant column is skipped."""

    def __init__(
        self,
        schema: Schema,
        moments: Moments,
        *,
        ddof: int = 1,
        shrink: float = 0.0,
        smoothing: float = 0.0,
        columns: np.ndarray | None = None,
    ) -> None:
        assert moments.count.shape[1] == schema.width("numeric")
        self.schema, self.n_classes = schema, len(moments.count)
        self.columns = np.arange(schema.width("numeric")) if columns is None else columns
        self.options = float(ddof), float(shrink), float(smoothing)
        own = Moments(moments.numbers.take(self.columns, axis=2))
        pooled = own.pooled()
        self.moments = np.stack([own.count, own.mean, own.squares], axis=2)
        """Classes x terms x (count, mean, squares)."""
        self.pooled = np.stack([pooled.count[0], pooled.mean[0], pooled.squares[0]], axis=1)
        self.curves = _curves(self.moments, self.pooled, *self.options)
        """Terms x classes x (mean, log height, steepness, variance)."""

    @property
    def names(self) -> Sequence[str]:
        names = self.schema.features("numeric")
        return [names[j] for j in self.columns.tolist()]

    @property
    def work(self) -> int:
        return len(self.columns) // 3

    def add_to(self, batch: Batch, scores: np.ndarray) -> None:
        x = batch.numeric
        assert x is not None
        if isinstance(x, Sparse):
            x.check_columns()
            term_of = np.full(x.width, -1)
            term_of[self.columns] = np.arange(len(self.columns))
            finite = _add_sparse(x.offsets, x.columns, x.values, term_of, self.curves, scores)
        else:
            finite = _add_dense(x, self.columns, self.curves, scores)
        if not finite:
            batch.check("numeric")

    def evidence(self, batch: Batch) -> np.ndarray:
        assert batch.numeric is not None
        batch.check("numeric")
        return _each(dense(batch.numeric), self.columns, self.curves)

    def labels(self, batch: Batch, term: int, rows: np.ndarray) -> Sequence[str]:
        assert batch.numeric is not None
        x, j = batch.numeric, self.columns[term]
        values = x[rows].to_scipy()[:, [j]].toarray()[:, 0] if isinstance(x, Sparse) else x[rows, j]
        name, digits = self.schema.features("numeric")[j], 7 if values.dtype == np.float32 else 12
        return [f"{name} is missing" if v != v else f"{name} = {v:.{digits}g}" for v in values.tolist()]

    def steps(self, row: Batch) -> list[list[Step]]:
        assert row.numeric is not None
        steps = []
        values = dense(row.numeric)[0, self.columns]
        for (step,), value, curves in zip(super().steps(row), values, self.curves, strict=True):
            note = (
                "missing" if np.isnan(value) else "" if curves[:, VARIANCE].any() else "constant in training"
            )
            working = [f"N({curve[MEAN]:.6g}, {curve[VARIANCE]:.6g})" for curve in curves]
            steps.append([Step(step.label, step.log, () if note else working, note)])
        return steps

    def listings(self) -> list[Listing]:
        return [
            Listing(
                name,
                "gaussian",
                ("count", "mean", "variance"),
                np.stack([counts, *curves.T[[MEAN, VARIANCE]]]),
            )
            for name, counts, curves in zip(self.names, self.moments[:, :, 0].T, self.curves, strict=True)
        ]

    @property
    def can_leave_out(self) -> bool:
        return True

    def add_left_out(self, rows: LeftOut, scores: np.ndarray) -> None:
        assert rows.batch.numeric is not None
        x = dense(rows.batch.numeric)
        known = self.columns, self.moments, self.pooled, self.curves
        _add_left_out(x, rows.own, rows.weights, *known, *self.options, scores)


@kernel
def _curves(
    moments: np.ndarray, pooled: np.ndarray, ddof: float, shrink: float, smoothing: float
) -> np.ndarray:
    curves = np.zeros((len(pooled), len(moments), 4))
    for t in range(len(pooled)):
        column = sample_variance(pooled[t, 0], pooled[t, 2], ddof)
        for k in range(len(moments)):
            n, curve = moments[k, t, 0], curves[t, k]
            curve[MEAN] = moments[k, t, 1] if n > 0 else pooled[t, 1]
            if column > 1e-300:
                curve[VARIANCE] = max(
                    class_variance(n, moments[k, t, 2], column, ddof, shrink, smoothing), 1e-304
                )
                curve[LOG_HEIGHT], curve[STEEPNESS] = normal_curve(curve[VARIANCE])
    return curves


@inlined
def _at(x: float, curves: np.ndarray, t: int, k: int) -> float:
    return log_normal(x, curves[t, k, MEAN], curves[t, k, LOG_HEIGHT], curves[t, k, STEEPNESS])


HEIGHT, WIDTH = 64, 32


@kernel
def _add_dense(x: np.ndarray, columns: np.ndarray, curves: np.ndarray, scores: np.ndarray) -> bool:
    """Turn a tile of x on its side, so that one instruction serves several rows whatever x's order."""
    n_terms, n_classes = curves.shape[:2]
    tile, sums, finite = np.empty((WIDTH, HEIGHT)), np.empty((n_classes, HEIGHT)), True
    for top in range(0, len(x), HEIGHT):
        height = min(HEIGHT, len(x) - top)
        sums.fill(0.0)
        for left in range(0, n_terms, WIDTH):
            width = min(WIDTH, n_terms - left)
            for i in range(height):
                for t in range(width):
                    tile[t, i] = x[np.uint64(top + i), np.uint64(columns[np.uint64(left + t)])]
            for k in range(n_classes):
                for t in range(0, width - 1, 2):
                    first, second = curves[left + t, k], curves[left + t + 1, k]
                    m1, h1, s1 = first[MEAN], first[LOG_HEIGHT], first[STEEPNESS]
                    m2, h2, s2 = second[MEAN], second[LOG_HEIGHT], second[STEEPNESS]
                    for i in range(height):
                        sums[k, i] += log_normal(tile[t, i], m1, h1, s1) + log_normal(
                            tile[t + 1, i], m2, h2, s2
                        )
                for i in range(height * (width % 2)):
                    sums[k, i] += _at(tile[width - 1, i], curves, left + width - 1, k)
        for i in range(height):
            for k in range(n_classes):
                scores[np.uint64(top + i), k] += sums[k, i]
            finite &= np.isfinite(sums[0, i])
    return finite


@kernel
def _add_sparse(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    term_of: np.ndarray,
    curves: np.ndarray,
    scores: np.ndarray,
) -> bool:
    """Start from a row of zeros, and correct it for the cells that are stored.

    Where zero is very far from some mean, the correction would cancel, so those terms are scored in every row.
    """
    n_terms, n_classes = curves.shape[:2]
    zeros, finite = np.zeros(n_classes), True
    is_far, far, n_far = np.zeros(n_terms, np.bool_), np.empty(n_terms, np.int64), 0
    for t in range(n_terms):
        for k in range(n_classes):
            is_far[t] |= _at(0.0, curves, t, k) < -FAR
        far[n_far], n_far = t, n_far + is_far[t]
        for k in range(0 if is_far[t] else n_classes):
            zeros[k] += _at(0.0, curves, t, k)
    held = np.zeros(n_terms)
    for i in range(len(scores)):
        for k in range(n_classes):
            scores[i, k] += zeros[k]
        for entry in range(offsets[i], offsets[i + 1]):
            t, value = term_of[columns[entry]], np.float64(values[entry])
            finite &= not abs(value) > 1e150
            if t >= 0 and is_far[t]:
                held[t] = value
            elif t >= 0:
                for k in range(n_classes):
                    scores[i, k] += _at(value, curves, t, k) - _at(0.0, curves, t, k)
        for t in far[:n_far]:
            for k in range(n_classes):
                scores[i, k] += _at(held[t], curves, t, k)
            held[t] = 0.0
    return finite


@kernel
def _each(x: np.ndarray, columns: np.ndarray, curves: np.ndarray) -> np.ndarray:
    evidence = np.empty((len(x), len(columns), curves.shape[1]))
    for i in range(len(x)):
        for t in range(len(columns)):
            for k in range(curves.shape[1]):
                evidence[i, t, k] = _at(np.float64(x[i, columns[t]]), curves, t, k)
    return evidence


@inlined
def _without(x: float, weight: float, n: float, mean: float, squares: float) -> tuple[float, float, float]:
    """Count, mean and squares less one value. The mean is NaN where they cannot be trusted."""
    rest, gap = n - weight, x - mean
    left = 0.0 if squares == 0 else squares - weight * gap * gap * n / rest
    is_sound = rest > CANCELLED * n and left >= CANCELLED * squares
    return rest, mean - weight * gap / rest if is_sound else np.nan, left


@kernel
def _add_left_out(
    x: np.ndarray,
    own: np.ndarray,
    weights: np.ndarray,
    columns: np.ndarray,
    moments: np.ndarray,
    pooled: np.ndarray,
    curves: np.ndarray,
    ddof: float,
    shrink: float,
    smoothing: float,
    scores: np.ndarray,
) -> None:
    for i in range(len(x)):
        for t in range(len(columns)):
            value = np.float64(x[i, columns[t]])
            if np.isnan(value) or curves[t, 0, VARIANCE] == 0:
                continue
            all_n, all_mean, all_squares = _without(
                value, weights[i], pooled[t, 0], pooled[t, 1], pooled[t, 2]
            )
            column = sample_variance(all_n, all_squares, ddof)
            if np.isnan(all_mean):
                scores[i, 0] = np.nan
            for k in range(len(moments)):
                n, mean, squares = moments[k, t, 0], moments[k, t, 1], moments[k, t, 2]
                if k == own[i]:
                    n, mean, squares = _without(value, weights[i], n, mean, squares)
                elif squares > 0 and shrink == 0 and smoothing == 0:  # This curve owes nothing to the row.
                    scores[i, k] += _at(value, curves, t, k)
                    continue
                elif n == 0:
                    mean = all_mean
                height, steepness = normal_curve(class_variance(n, squares, column, ddof, shrink, smoothing))
                scores[i, k] += log_normal(value, mean, height, steepness)
