"""Numeric columns, each with a normal curve for each class."""

from collections.abc import Sequence
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from tallybayes.compiled import formula, inlined, interpretable, kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Sparse, dense
from tallybayes.data.schema import Schema
from tallybayes.scoring.coding import input_columns, numbers_in
from tallybayes.scoring.description import Gaussians
from tallybayes.scoring.phrases import Phrase, number_phrases, quantities
from tallybayes.scoring.terms import MISSING, ColumnTerms, Listing, Step, centred

FAR = 1e4
"""A log density below minus this would cost a sparse sum more digits than it can spare."""
MEAN, LOG_HEIGHT, STEEPNESS = range(3)


@formula
def normal_curve(variance: Any) -> tuple[Any, Any]:
    """What the density needs of a variance: the log of the peak's height, and how fast it falls away."""
    return -0.5 * np.log(2 * np.pi * variance), 0.5 / variance


@inlined
def log_normal(x: float, mean: float, log_height: float, steepness: float) -> float:
    """The logarithm of exp(-(x - mean)² / 2 variance) / sqrt(2 pi variance). A missing x is skipped."""
    return 0.0 if np.isnan(x) else log_height - (x - mean) * (x - mean) * steepness


class GaussianTerms(ColumnTerms):
    """One term for each column."""

    def __init__(self, schema: Schema, part: Gaussians) -> None:
        assert ((part.columns >= 0) & (part.columns < schema.width("numeric"))).all()
        self.schema, self.part, self.columns = schema, part, part.columns
        self.n_classes, self.work, is_used = len(part.means), len(part.columns) // 3, part.variances.T > 0
        log_height, steepness = normal_curve(np.where(is_used, part.variances.T, 1))
        self.curves = np.empty((*is_used.shape, 3))
        """Columns x classes x (mean, log height, steepness)."""
        self.curves.T[:] = part.means, (log_height * is_used).T, (steepness * is_used).T

    @cached_property
    def names(self) -> list[str]:  # type: ignore[override]
        names = self.schema.features("numeric")
        return [names[j] for j in self.columns.tolist()]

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

    def densities(self, x: np.ndarray) -> np.ndarray:
        """The log densities of rows x terms of numbers: rows x terms x classes."""
        return _each(np.ascontiguousarray(x), np.arange(len(self.columns)), self.curves)

    def labels(self, batch: Batch, term: int, rows: np.ndarray) -> Sequence[Phrase]:
        values, each = np.unique(numbers_in(batch, "numeric", self.columns[term], rows), return_inverse=True)
        return number_phrases(self.names[term], values)[each]  # type: ignore[return-value]

    def step(self, row: Batch, term: int, log: np.ndarray) -> Step:
        label = self.label(row, term)
        means = self.part.means[:, term]
        variances = self.part.variances[:, term]
        if label.conditions[0].operator == "missing":
            return Step(label, log, note=MISSING)
        if not variances.any():
            return Step(label, log, note="constant in training")
        return Step(label, log, [f"N({m:.6g}, {v:.6g})" for m, v in zip(means, variances, strict=True)])

    def listings(self) -> list[Listing]:
        labels = quantities("count", "mean", "variance")
        by_column = np.stack([self.part.counts.T, self.part.means.T, self.part.variances.T], axis=1)
        return [
            Listing(name, "gaussian", labels, values)
            for name, values in zip(self.names, by_column, strict=True)
        ]

    def add_by_column(self, batch: Batch, places: np.ndarray, evidence: np.ndarray) -> None:
        evidence[:, places[input_columns(self.schema, "numeric")[self.columns]]] += self.evidence(batch)

    def add_sizes(self, shares: np.ndarray, by_column: np.ndarray) -> dict[str, float]:
        """The training rows are stood in for by five quantiles of each class's curve."""
        quantiles = np.array([NormalDist().inv_cdf(p) for p in (0.1, 0.3, 0.5, 0.7, 0.9)])[:, None]

        def scores(k: int) -> np.ndarray:
            x = self.part.means[k] + quantiles * np.sqrt(self.part.variances[k])
            return centred(self.densities(x).T, shares)

        classes = np.flatnonzero(shares).tolist()
        mean = sum(shares[k] * scores(k).mean(axis=2, keepdims=True) for k in classes)
        sizes = np.sum([shares[k] * shares @ np.abs(scores(k) - mean).mean(axis=2) for k in classes], axis=0)
        by_column[input_columns(self.schema, "numeric")[self.columns]] += sizes
        return {"effects": float(sizes.sum())}


@inlined
def log_density(x: float, curves: np.ndarray, t: int, k: int) -> float:
    return log_normal(x, curves[t, k, MEAN], curves[t, k, LOG_HEIGHT], curves[t, k, STEEPNESS])


HEIGHT, WIDTH = 64, 32


@interpretable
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
                    sums[k, i] += log_density(tile[width - 1, i], curves, left + width - 1, k)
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
            is_far[t] |= log_density(0.0, curves, t, k) < -FAR
        far[n_far], n_far = t, n_far + is_far[t]
        for k in range(0 if is_far[t] else n_classes):
            zeros[k] += log_density(0.0, curves, t, k)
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
                    scores[i, k] += log_density(value, curves, t, k) - log_density(0.0, curves, t, k)
        for t in far[:n_far]:
            for k in range(n_classes):
                scores[i, k] += log_density(held[t], curves, t, k)
            held[t] = 0.0
    return finite


@interpretable
@kernel
def _each(x: np.ndarray, columns: np.ndarray, curves: np.ndarray) -> np.ndarray:
    evidence = np.empty((len(x), len(columns), curves.shape[1]))
    for i in range(len(x)):
        for t in range(len(columns)):
            for k in range(curves.shape[1]):
                evidence[i, t, k] = log_density(np.float64(x[i, columns[t]]), curves, t, k)
    return evidence
