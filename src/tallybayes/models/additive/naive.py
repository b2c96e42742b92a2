"""Naive Bayes over the default model's cells. It steadies the effects where classes are many or rows are few."""

from functools import lru_cache

import numpy as np

from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.task import Task
from tallybayes.scoring.features import CATEGORY

USUAL_WEIGHT, HANDFUL = 0.1, 14
"""The weight that tempered naive Bayes is expected to earn. A handful of rows adds 1, to lean as a textbook does."""
PRIOR_ROWS = 3.0
"""How many rows' worth of the prior are added to each cell."""
BANDWIDTH = 0.07
"""A bin borrows the rows of its neighbours over this share of the column's bins."""


def fewness(n_observations: float) -> float:
    """Near 1 for a handful of rows, which can prove nothing when held out, and soon 0 for more."""
    return 1 / (1 + (n_observations / HANDFUL) ** 4)


def tempering(task: Task) -> float:
    """Columns repeat each other's evidence, so each one's is divided by the root of their number."""
    return 1 / np.sqrt(max(len(task.distinct), 1))


def naive_tables(task: Task, training: Likelihood) -> np.ndarray:
    """Scores x all the cells: the tempered evidence, as the rows with these weights give it."""
    design = task.design
    counts = (
        design.counts if training is design.likelihood else training.counts(design.cells, design.starts[-1])
    )
    n_bins = np.where(design.features.blocks == CATEGORY, 0, design.features.sizes - 1)
    weights = np.isin(np.arange(len(design.features)), task.distinct) * tempering(task)
    evidence = naive_evidence(counts, design.starts[:-1], n_bins)
    return training.scores_of(evidence) * np.repeat(weights, np.diff(design.starts))


def naive_evidence(counts: np.ndarray, starts: np.ndarray, n_bins: np.ndarray) -> np.ndarray:
    """Classes x cells: log(P(class | cell) / P(class)), less what is the same for every class.

    Each column's cells begin at one of the `starts`. After the first, for missing, come its `n_bins`, if any.
    """
    totals, smoothed = counts.sum(axis=1, keepdims=True), counts.astype(np.float32)
    for size in np.unique(n_bins[n_bins > 2]).tolist():
        bins = starts[n_bins == size, None] + 1 + np.arange(size)
        smoothed[:, bins] = smoothed[:, bins] @ _bell_curves(size)
    return np.log1p(
        smoothed / (PRIOR_ROWS * totals / max(totals.sum(), 1e-300)).clip(1e-30).astype(np.float32)
    )


@lru_cache(maxsize=256)
def _bell_curves(n_bins: int) -> np.ndarray:
    distances = np.arange(n_bins) / (BANDWIDTH * n_bins)
    heights = np.where(distances < 6, np.exp(-(distances**2) / 2), 0).astype(np.float32)
    return heights[np.abs(np.arange(n_bins)[:, None] - np.arange(n_bins))]
