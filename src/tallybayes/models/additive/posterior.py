"""The smooth terms as one linear model, and the Laplace approximation to each term's posterior.

The coefficients are scores x (every basis function's weight, then every cell's noise).
"""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from tallybayes.compiled import kernel, step
from tallybayes.data.blocks import offsets_of
from tallybayes.models.additive.bases import NOISE
from tallybayes.models.additive.terms import FIRST_VARIANCES, Term

FLAT = 1e6
"""The prior variance of a constant."""
LOWEST_VARIANCE, HIGHEST_VARIANCE = 1e-6, 1e3
PRIOR_FREEDOM, POOLED_FREEDOM = 1.5, 5.0
"""In degrees of freedom: the pull of a term's variances toward their kind's, and of those toward the first."""
FASTEST_RISE = 3.0
"""The pull is toward at most this multiple of a variance, so that a useless term can shrink away."""
EXPAND, PROJECT = range(2)


class Smoother:
    """Turns coefficients into tables. The first term is the bias."""

    def __init__(self, terms: list[Term]) -> None:
        self.terms = terms
        sides = [side.functions for term in terms for side in (term.down, term.across)]
        self.functions = np.concatenate([side.ravel() for side in sides], dtype=np.float32)
        shapes = np.array([side.shape for side in sides]).reshape(-1, 4)
        self.n_functions, self.n_cells = shapes[:, 0] * shapes[:, 2], shapes[:, 1] * shapes[:, 3]
        self.function_starts, self.cell_starts = offsets_of(self.n_functions), offsets_of(self.n_cells)
        self.root_starts, self.n_weights = offsets_of(self.n_functions**2), int(self.function_starts[-1])
        starts = (
            offsets_of([side.size for side in sides])[:-1:2],
            self.function_starts,
            self.cell_starts,
            self.root_starts,
        )
        self.plan = np.column_stack([shapes, *(start[: len(terms)] for start in starts)])
        self.widest = int(shapes[:, 3].max())
        self.kinds = np.array([term.kind for term in terms])

    @cached_property
    def spectra(self) -> np.ndarray:
        """Components x all the basis functions."""
        return np.hstack(
            [(t.down.spectra[:, :, None] * t.across.spectra[:, None]).reshape(NOISE, -1) for t in self.terms]
        )

    def line(self) -> np.ndarray:
        """Room for one line of any table. A kernel that made its own would take longer to compile."""
        return np.empty(self.widest, np.float32)

    def zeros(self, n_scores: int) -> np.ndarray:
        return np.zeros((n_scores, self.n_weights + self.cell_starts[-1]), np.float32)

    def extended(self, coefficients: np.ndarray, shorter: Smoother) -> np.ndarray:
        """The coefficients of a smoother of the first of these terms, with zeros for the others."""
        longer, n = self.zeros(len(coefficients)), shorter.n_weights
        longer[:, :n] = coefficients[:, :n]
        longer[:, self.n_weights : self.n_weights + shorter.cell_starts[-1]] = coefficients[:, n:]
        return longer

    def tables(self, coefficients: np.ndarray) -> np.ndarray:
        """Scores x cells."""
        tables = coefficients[:, self.n_weights :].copy()
        self.apply(EXPAND, coefficients, tables)
        return tables

    def gradient(self, by_cell: np.ndarray) -> np.ndarray:
        """From a gradient in the tables' scores to one in the coefficients."""
        gradient = np.empty((len(by_cell), self.n_weights + by_cell.shape[1]), np.float32)
        gradient[:, self.n_weights :] = by_cell
        self.apply(PROJECT, gradient, by_cell)
        return gradient

    def apply(self, operation: int, coefficients: np.ndarray, tables: np.ndarray) -> None:
        """`EXPAND` adds the basis functions to the tables. `PROJECT` writes the tables' products with them."""
        _apply_bases(operation, self.plan, self.functions, coefficients, tables, self.line())

    def split(self, tables: np.ndarray) -> list[np.ndarray]:
        """Each term's part of an array of all their cells."""
        return [
            tables[:, start : start + n] for start, n in zip(self.cell_starts, self.n_cells, strict=False)
        ]


class Posterior:
    """Each term's Gaussian posterior, for each score, as if the other terms were known."""

    def __init__(self, smoother: Smoother, variances: np.ndarray, curvature: np.ndarray) -> None:
        """`variances` is terms x components, and `curvature` holds each cell's sum of p (1 - p)."""
        self.smoother, self.variances, self.curvature = smoother, variances, curvature
        self.by_component = np.repeat(variances[:, :NOISE].T, smoother.n_functions, axis=1) * smoother.spectra
        self.weight_variances = self.by_component.sum(axis=0) + 1e-10
        self.weight_variances[smoother.function_starts[:-1]] = FLAT
        self.noise = np.repeat(variances[:, NOISE], smoother.n_cells).astype(np.float32)
        self.precision = 1 / np.concatenate([self.weight_variances, self.noise], dtype=np.float32)
        """The prior's, for each coefficient."""
        self.kept = 1 / (1 + self.noise * curvature)
        """The share of a cell's evidence that its noise leaves to the basis functions."""
        self.roots = np.zeros((len(curvature), smoother.root_starts[-1]), np.float32)
        """The inverses of the Cholesky factors of the weights' precision matrices."""
        self.posterior_variances = np.zeros((len(curvature), smoother.n_weights))
        arrays = self.kept * curvature, self.precision, self.roots, self.posterior_variances
        matrix = np.empty(smoother.n_functions.max() ** 2)
        _factorise(smoother.plan, smoother.functions, *arrays, matrix, smoother.line(), smoother.line())

    def solve(self, gradient: np.ndarray) -> np.ndarray:
        """The Newton step that each term would take alone. What all would add to the bias is added once."""
        smoother, n = self.smoother, self.smoother.n_weights
        step, noise = np.empty_like(gradient), gradient[:, n:] * self.kept * self.noise
        smoother.apply(PROJECT, step, noise * self.curvature)
        _solve(smoother.plan, self.roots, gradient, step, np.empty(n, np.float32))
        smooth = np.zeros_like(noise)
        smoother.apply(EXPAND, step, smooth)
        step[:, n:] = noise - (1 - self.kept) * smooth
        step[:, smoother.function_starts[1:-1]] -= step[:, :1]
        return step

    def likelier_variances(self, coefficients: np.ndarray) -> np.ndarray:
        """One step toward the variances of the highest marginal likelihood, by MacKay's fixed point.

        Each is its component's sum of squares over its effective degrees of freedom, pulled toward the same
        ratio among all terms of its kind.
        """
        smoother, n_scores = self.smoother, len(coefficients)
        starts, shares = smoother.function_starts[:-1], self.by_component / self.weight_variances
        squares = np.square(coefficients, dtype=np.float64).sum(axis=0)
        learned = (1 - self.posterior_variances / self.weight_variances).sum(axis=0).clip(0)
        each_variance = np.repeat(self.variances[:, :NOISE].T, smoother.n_functions, axis=1)
        sums, freedom = np.empty((2, *self.variances.shape))
        weighted = shares * each_variance / self.weight_variances * squares[: smoother.n_weights]
        sums[:, :NOISE] = np.add.reduceat(weighted, starts, axis=1).T
        freedom[:, :NOISE] = np.add.reduceat(shares * learned, starts, axis=1).T

        def by_term(cells: np.ndarray) -> np.ndarray:
            return np.add.reduceat(cells, smoother.cell_starts[:-1], dtype=np.float64)

        # The noise is free only in the directions that the basis functions have not taken.
        taken = np.add.reduceat(learned, starts) / by_term((self.curvature > 1e-6).sum(axis=0)).clip(1)
        sums[:, NOISE] = by_term(squares[smoother.n_weights :])
        freedom[:, NOISE] = by_term((1 - self.kept).sum(axis=0)) * (1 - taken).clip(0.05)
        freedom *= (n_scores - 1) / n_scores or 1  # Adding to every class's score changes nothing.
        alike = (smoother.kinds[:, None] == np.arange(len(FIRST_VARIANCES))) * (np.arange(len(starts)) > 0)[
            :, None
        ]
        pooled = ((alike.T @ sums + POOLED_FREEDOM * FIRST_VARIANCES) / (alike.T @ freedom + POOLED_FREEDOM))[
            smoother.kinds
        ]
        variances = (sums + PRIOR_FREEDOM * np.minimum(pooled, FASTEST_RISE * self.variances)) / (
            freedom + PRIOR_FREEDOM
        )
        return variances.clip(LOWEST_VARIANCE, HIGHEST_VARIANCE)

    def standard_errors(self, t: int) -> np.ndarray:
        """Classes x cells: those of one term's scores, as departures from their mean."""
        smoother, term = self.smoother, self.smoother.terms[t]
        cells, n = slice(*smoother.cell_starts[t : t + 2]), smoother.n_functions[t]
        roots = self.roots[:, slice(*smoother.root_starts[t : t + 2])].reshape(
            -1, n, len(term.down.functions), n // len(term.down.functions)
        )
        down, across = (side.functions.astype(np.float32) for side in (term.down, term.across))
        spread = (down.T @ (roots @ across)).reshape(len(roots), n, -1)
        kept = self.kept[:, cells]
        of_mean = 1 / self.curvature[:, cells].sum(axis=1, keepdims=True).clip(1e-6)
        variances = kept**2 * np.einsum("kfc,kfc->kc", spread, spread) + kept * self.noise[cells] - of_mean
        errors = np.sqrt(variances.clip(0))
        return np.vstack([errors, errors]) / 2 if len(errors) == 1 else errors


@step
def _dot(a: np.ndarray, i: int, b: np.ndarray, j: int, n: int) -> float:
    total = a[0] * np.float32(0)
    for place in range(np.uint64(n)):
        total += a[np.uint64(i) + place] * b[np.uint64(j) + place]
    return total


@step
def _add_times(target: np.ndarray, i: int, factor: Any, source: np.ndarray, j: int, n: int) -> None:
    for place in range(np.uint64(n)):
        target[np.uint64(i) + place] += factor * source[np.uint64(j) + place]


@step
def _clear(target: np.ndarray, i: int, n: int) -> None:
    for place in range(np.uint64(n)):
        target[np.uint64(i) + place] = 0


@kernel
def _apply_bases(
    operation: int,
    plan: np.ndarray,
    functions: np.ndarray,
    coefficients: np.ndarray,
    tables: np.ndarray,
    line: np.ndarray,
) -> None:
    """A table is down' weights across, so each axis is handled in turn, one function of the first at a time."""
    for k in range(len(tables)):
        weights, table = coefficients[k], tables[k]
        for t in range(len(plan)):
            n_down, height, n_across, width, down, first, cell, _ = plan[t]
            across = down + n_down * height
            for i in range(n_down):
                _clear(line, 0, width)
                if operation == EXPAND:
                    for j in range(n_across):
                        _add_times(
                            line, 0, weights[first + i * n_across + j], functions, across + j * width, width
                        )
                    for a in range(height):
                        _add_times(table, cell + a * width, functions[down + i * height + a], line, 0, width)
                else:
                    for a in range(height):
                        _add_times(line, 0, functions[down + i * height + a], table, cell + a * width, width)
                    for j in range(n_across):
                        weights[first + i * n_across + j] = _dot(
                            line, 0, functions, across + j * width, width
                        )


@kernel
def _solve(
    plan: np.ndarray, roots: np.ndarray, gradient: np.ndarray, step: np.ndarray, rest: np.ndarray
) -> None:
    """In the weights, step = root' root (gradient - step)."""
    for k in range(len(roots)):
        root, weights = roots[k], step[k]
        for t in range(len(plan)):
            n, first, start = plan[t, 0] * plan[t, 2], plan[t, 5], plan[t, 7]
            for i in range(n):
                rest[i], weights[first + i] = gradient[k, first + i] - weights[first + i], 0
            for i in range(n):
                _add_times(weights, first, _dot(root, start + i * n, rest, 0, n), root, start + i * n, n)


@kernel
def _factorise(
    plan: np.ndarray,
    functions: np.ndarray,
    curvature: np.ndarray,
    precision: np.ndarray,
    roots: np.ndarray,
    variances: np.ndarray,
    matrix: np.ndarray,
    line: np.ndarray,
    product: np.ndarray,
) -> None:
    for k in range(len(curvature)):
        for t in range(len(plan)):
            n_down, height, n_across, width, down, first, cell, start = plan[t]
            across, n = down + n_down * height, n_down * n_across
            for i in range(n_down):
                for i2 in range(i + 1):
                    _clear(line, 0, width)
                    for a in range(height):
                        both = functions[down + i * height + a] * functions[down + i2 * height + a]
                        _add_times(line, 0, both, curvature[k], cell + a * width, width)
                    for j in range(n_across):
                        for b in range(width):
                            product[b] = line[b] * functions[np.uint64(across + j * width + b)]
                        for j2 in range(j + 1):
                            entry = _dot(product, 0, functions, across + j2 * width, width)
                            matrix[(i * n_across + j) * n + i2 * n_across + j2] = entry
                            matrix[(i * n_across + j2) * n + i2 * n_across + j] = entry
            for i in range(n):  # A little more on the diagonal outweighs the rounding of float32.
                matrix[i * n + i] = matrix[i * n + i] * (1 + 1e-5) + precision[first + i]
            _invert_cholesky(matrix, n, roots[k], start)
            for i in range(n):
                for j in range(i + 1):
                    variances[k, first + j] += roots[k, np.uint64(start + i * n + j)] ** 2


@step
def _invert_cholesky(matrix: np.ndarray, n: int, root: np.ndarray, start: int) -> None:
    """Overwrite the lower triangle of a matrix with its Cholesky factor, and write that factor's inverse."""
    for i in range(n):
        for j in range(i):
            matrix[i * n + j] = (matrix[i * n + j] - _dot(matrix, i * n, matrix, j * n, j)) * matrix[
                j * n + j
            ]
        inverse = 1 / np.sqrt(
            max(matrix[i * n + i] - _dot(matrix, i * n, matrix, i * n, i), 1e-6 * matrix[i * n + i])
        )
        matrix[i * n + i] = root[start + i * n + i] = inverse
        for j in range(i):
            _add_times(
                root, start + i * n, np.float32(-inverse * matrix[i * n + j]), root, start + j * n, j + 1
            )
