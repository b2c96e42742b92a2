"""Counts, means and squared deviations of numeric columns: all that a Gaussian needs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tallybayes.compiled import exact_kernel, interpretable, kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Sparse
from tallybayes.errors import DataError, ModelError
from tallybayes.tallies.statistic import (
    ROUNDING,
    Counter,
    Groups,
    Statistic,
    never_learned,
    remainder,
    subtract_counts,
    take_classes,
)

EPSILON = float(np.finfo(np.float64).eps)
COUNT, MEAN, RESIDUE, SQUARES, SLACK = range(5)


@dataclass(frozen=True, eq=False)
class Moments(Statistic):
    """Five numbers for each class and column.

    Beside the count, the mean and the sum of squared deviations from it, two guard against rounding.
    The residue is what the mean's float leaves over, so that a large offset costs no digits. The slack
    bounds the error in the squares, so that a subtraction can tell when it has cancelled too much.
    """

    numbers: np.ndarray
    """Classes x 5 x columns."""

    @property
    def count(self) -> np.ndarray:
        return self.numbers[:, COUNT]

    @property
    def mean(self) -> np.ndarray:
        return self.numbers[:, MEAN]

    @property
    def squares(self) -> np.ndarray:
        """The sum of squared deviations, and exactly zero where it is only rounding."""
        noise = self.numbers[:, SLACK] + self.count * (2 * EPSILON * self.mean) ** 2
        return np.where(self.numbers[:, SQUARES] > noise, self.numbers[:, SQUARES], 0.0)

    def pooled(self) -> Moments:
        """The moments of all classes together, as one class."""
        total = np.zeros((1, *self.numbers.shape[1:]))
        for k in range(len(self.numbers)):
            _combine(total, self.numbers[k : k + 1], 1.0)
        return Moments(total)

    def for_classes(self, places: np.ndarray) -> Moments:
        return Moments(take_classes(self.numbers, places))

    def is_whole(self, n_classes: int) -> bool:
        return self.numbers.ndim == 3 and self.numbers.shape[:2] == (n_classes, 5)

    def __add__(self, other: Moments) -> Moments:
        total = self.numbers.copy()
        _combine(total, other.numbers, 1.0)
        return Moments(total)

    def __sub__(self, other: Moments) -> Moments:
        subtract_counts(self.count, other.count)
        rest = Moments(self.numbers.copy())
        _combine(rest.numbers, other.numbers, -1.0)
        if (rest.numbers[:, SQUARES] < -rest.numbers[:, SLACK]).any():
            raise never_learned()
        if not rest._is_precise():
            raise ModelError(
                "These rows hold values so far from the others that taking them out would leave an imprecise "
                "variance. The model is unchanged. Train it again without them."
            )
        return rest

    def _is_precise(self) -> bool:
        """Whether every variance is good to nine digits, or is zero as far as it could matter."""
        squares, slack, column = self.squares, self.numbers[:, SLACK], self.pooled()
        hidden = np.sqrt(slack / np.maximum(self.count, EPSILON))  # A spread that rounding could conceal.
        between = np.sqrt(column.numbers[:, SQUARES].clip(0) / np.maximum(column.count, EPSILON))
        means = np.where(self.count > 0, self.mean, column.mean)
        is_constant = (column.squares == 0) & (np.ptp(means, axis=0) <= 1e-4 * hidden.max(axis=0))
        is_zero = is_constant & (np.abs(column.mean) <= 1e-4 * hidden.max(axis=0))
        scale = np.where(is_constant, np.abs(column.mean), np.where(column.squares > 0, between, 0))
        # A class's values count as equal only if they agree to four digits, or their mean is a plain zero.
        size = np.abs(self.mean)
        is_flat = (self.count <= 1 + ROUNDING) | (np.minimum(size, hidden) <= 1e-4 * np.maximum(size, hidden))
        has_no_spread = is_flat & (is_zero | (hidden <= 1e-4 * scale))
        return bool(np.where(squares > 0, slack <= 1e-9 * squares, has_no_spread).all())


@interpretable
@exact_kernel
def _combine(total: np.ndarray, other: np.ndarray, sign: float) -> None:
    """Add or subtract moments in place, by the update of Chan, Golub and LeVeque."""
    for k in range(len(total)):
        a, b = total[k], other[k]
        for j in range(a.shape[1]):
            n_a, n_b = a[COUNT, j], sign * b[COUNT, j]
            n = n_a + n_b
            if n_b == 0:
                continue
            if n_a == 0 or n <= ROUNDING * n_a:
                for number in range(5):
                    a[number, j] = b[number, j] if n_a == 0 else 0.0
                continue
            gap = (b[MEAN, j] - a[MEAN, j]) + (b[RESIDUE, j] - a[RESIDUE, j])
            between = gap * gap * (n_a * n_b / n)
            a[COUNT, j] = n
            a[MEAN, j], a[RESIDUE, j] = _exact_sum(a[MEAN, j], a[RESIDUE, j] + gap * (n_b / n))
            a[SLACK, j] += b[SLACK, j] + 2 * EPSILON * (abs(a[SQUARES, j]) + b[SQUARES, j] + abs(between))
            a[SQUARES, j] += sign * b[SQUARES, j] + between


@exact_kernel
def _exact_sum(a: float, b: float) -> tuple[float, float]:
    """The float nearest to a + b, and what it leaves over (Knuth's two-sum)."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


@dataclass(frozen=True)
class MomentCounter(Counter):
    """Counts the moments of the numeric columns."""

    def count(self, batch: Batch, groups: Groups) -> Moments:
        x = batch.numeric
        assert x is not None
        if isinstance(x, Sparse):
            moments = _sparse_moments(x, groups)
        else:
            moments = Moments(_centred(_sum_dense(x, groups.codes, groups.weights, groups.n), len(x)))
        if not np.abs(moments.numbers).max(initial=0) < 1e300 or np.abs(moments.mean).max(initial=0) > 1e150:
            batch.check("numeric")
            raise DataError("The numbers or their weights are too large to be squared. Rescale them.")
        return moments


# One pass gives sums of deviations from an origin, which is the first value of each class and column.
ORIGIN, WEIGHT, FIRST_POWER, SECOND_POWER = range(4)


@interpretable
@kernel
def _sum_dense(x: np.ndarray, groups: np.ndarray, weights: np.ndarray, n_classes: int) -> np.ndarray:
    width = x.shape[1]
    sums = np.zeros((n_classes, 4, width))
    has_origin = np.zeros((n_classes, width), np.bool_)
    without_origin = np.full(n_classes, width)
    for i in range(len(x)):
        k, weight = groups[i], weights[i]
        if k < 0:
            continue
        if without_origin[k]:
            for j in range(width):
                if not has_origin[k, j] and not np.isnan(x[i, j]):
                    sums[k, ORIGIN, j], has_origin[k, j] = x[i, j], True
                    without_origin[k] -= 1
        for j in range(width):
            present = not np.isnan(x[i, j])
            deviation = x[i, j] - sums[k, ORIGIN, j] if present else 0.0
            sums[k, WEIGHT, j] += weight if present else 0.0
            sums[k, FIRST_POWER, j] += weight * deviation
            sums[k, SECOND_POWER, j] += weight * deviation * deviation
    return sums


def _sparse_moments(x: Sparse, groups: Groups) -> Moments:
    """The moments of the stored cells, plus those of the zeros, which need only be counted."""
    x.check_columns()
    sums, stored = _sum_sparse(
        x.offsets, x.columns, x.values, x.width, groups.codes, groups.weights, groups.n
    )
    zeros = np.zeros((groups.n, 5, x.width))
    zeros[:, COUNT] = remainder(groups.totals[:, None], stored)
    return Moments(zeros) + Moments(_centred(sums, x.shape[0]))


@kernel
def _sum_sparse(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    width: int,
    groups: np.ndarray,
    weights: np.ndarray,
    n_classes: int,
) -> tuple[np.ndarray, np.ndarray]:
    sums, stored = np.zeros((n_classes, 4, width)), np.zeros((n_classes, width))
    for i in range(len(groups)):
        k, weight = groups[i], weights[i]
        if k < 0:
            continue
        for entry in range(offsets[i], offsets[i + 1]):
            j, value = columns[entry], values[entry]
            stored[k, j] += weight
            if not np.isnan(value):
                if sums[k, WEIGHT, j] == 0:
                    sums[k, ORIGIN, j] = value
                deviation = value - sums[k, ORIGIN, j]
                sums[k, WEIGHT, j] += weight
                sums[k, FIRST_POWER, j] += weight * deviation
                sums[k, SECOND_POWER, j] += weight * deviation * deviation
    return sums, stored


@interpretable
@exact_kernel
def _centred(sums: np.ndarray, n_rows: int) -> np.ndarray:
    """Move the sums from their origin to the mean."""
    numbers = np.zeros((len(sums), 5, sums.shape[2]))
    for k in range(len(sums)):
        powers, moments = sums[k], numbers[k]
        for j in range(powers.shape[1]):
            if powers[WEIGHT, j] > 0:
                shift = powers[FIRST_POWER, j] / powers[WEIGHT, j]
                moments[COUNT, j] = powers[WEIGHT, j]
                moments[MEAN, j], moments[RESIDUE, j] = _exact_sum(powers[ORIGIN, j], shift)
                moments[SQUARES, j] = powers[SECOND_POWER, j] - shift * powers[FIRST_POWER, j]
                moments[SLACK, j] = EPSILON * (2 + np.sqrt(n_rows)) * powers[SECOND_POWER, j]
    return numbers
