"""How much a column or a word says about the class, from its counts."""

from collections.abc import Sequence

import numpy as np

from tallybayes.tallies.cells import Cells
from tallybayes.tallies.statistic import remainder

MEASURES = ("mi", "chi2")


def _expected(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The counts if class and value were independent, and the total."""
    total = table.sum(axis=(0, 1)).clip(1e-300)
    return table.sum(axis=1, keepdims=True) * table.sum(axis=0, keepdims=True) / total, total


def mutual_information(table: np.ndarray) -> np.ndarray:
    """In nats, of a table of classes x values, or of each such table along further axes."""
    expected, total = _expected(table)
    ratio = np.divide(table, expected, out=np.ones(table.shape), where=table > 0)
    return ((table * np.log(ratio)).sum(axis=(0, 1)) / total).clip(0)


def chi_square(table: np.ndarray) -> np.ndarray:
    """Pearson's statistic of a table of classes x values, or of each such table along further axes."""
    expected, _ = _expected(table)
    return np.divide((table - expected) ** 2, expected, out=np.zeros(table.shape), where=expected > 0).sum(
        axis=(0, 1)
    )


def relevance(table: np.ndarray, measure: str) -> np.ndarray:
    """One of `MEASURES`."""
    return mutual_information(table) if measure == "mi" else chi_square(table)


def column_relevance(cells: Cells, measure: str = "mi") -> np.ndarray:
    """The relevance of each column. Rows in which it is missing tell nothing, so they lower it."""
    sizes, scores = np.diff(cells.starts), np.zeros(len(cells.levels))
    for size in np.unique(sizes).tolist():  # Columns of one size are measured together.
        columns = np.flatnonzero(sizes == size)
        tables = cells.counts[:, cells.starts[columns] + np.arange(size)[:, None]]
        present = tables[:, 1:].sum(axis=(0, 1)) / tables.sum(axis=(0, 1)).clip(1e-300)
        scores[columns] = relevance(tables[:, 1:], measure) * (present if measure == "mi" else 1)
    return scores


def item_relevance(counts: np.ndarray, totals: np.ndarray, measure: str = "mi") -> np.ndarray:
    """The relevance of each word or column of classes x items, against the rest of each class's `totals`."""
    return relevance(np.stack([counts, remainder(totals, counts).clip(0)], axis=1), measure)


def best(scores: np.ndarray, k: int) -> np.ndarray:
    """Marks the `k` highest scores. Among equals, the earlier wins."""
    scale = np.abs(scores).max(initial=0) or 1.0
    kept = np.zeros(len(scores), bool)
    kept[np.argsort(-np.round(scores / scale, 12), kind="stable")[:k]] = True
    return kept


def best_columns(tallies: Sequence[Cells], k: int, measure: str) -> list[np.ndarray]:
    """For each tally, a mask of its columns that are among the `k` best of all."""
    scores = [column_relevance(cells, measure) for cells in tallies]
    kept = best(np.concatenate([np.empty(0), *scores]), k)
    return np.split(kept, np.cumsum(list(map(len, scores)), dtype=np.int64))[:-1]
