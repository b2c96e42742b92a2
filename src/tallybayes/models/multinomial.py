"""Counts and words: each class is a bag from which a row's items are drawn."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tallybayes.models.bags import BagTerm, Items
from tallybayes.models.smoothing import log_laplace
from tallybayes.scoring.terms import LeftOut, fractions
from tallybayes.tallies.statistic import remainder


def is_frequent(totals: np.ndarray, min_count: int) -> np.ndarray:
    """Which items are in the vocabulary. A `min_count` of 1 means seen at all, however small the weight."""
    return totals > 0 if min_count == 1 else totals >= min_count


class Multinomial(BagTerm):
    """P(item | class) = (its count + alpha) / (the class's count of all items + alpha * items)."""

    kind = "counts"

    def __init__(
        self, items: Items, counts: np.ndarray, alpha: Any, min_count: int = 0, kept: np.ndarray | None = None
    ) -> None:
        """`alpha` is one number, or one for each item. `kept` marks the items to use, if not all."""
        self.is_plain = kept is None and np.ndim(alpha) == 0
        self.min_count = max(min_count, int(not np.any(alpha)))
        known = is_frequent(counts.sum(axis=0), self.min_count) & (True if kept is None else kept)
        self.drawn: np.ndarray = counts + alpha if np.ndim(alpha) else counts
        self.alpha: float = 0.0 if np.ndim(alpha) else alpha
        self.totals, self.n_items = self.drawn.sum(axis=1, where=True if known.all() else known), known.sum()
        super().__init__(items, counts, self.log_factors(), known)

    def log_factors(self) -> np.ndarray:
        """Classes x items."""
        return log_laplace(self.drawn, self.totals[:, None], self.alpha, self.n_items)

    def working(self, item: int) -> Sequence[str]:
        return fractions(self.drawn[:, item] + self.alpha, self.totals + self.alpha * self.n_items)

    @property
    def can_leave_out(self) -> bool:
        return self.is_plain

    def add_left_out(self, rows: LeftOut, scores: np.ndarray) -> None:
        row, items, amounts = self.entries(rows.batch)
        before = self.counts.T[items]
        counts = remainder(before, rows.shares(self.n_classes)[row] * amounts[:, None]).clip(0)
        stays = is_frequent(counts.sum(axis=1), self.min_count)  # Or the row takes the word with it.
        gone = np.zeros_like(scores)
        np.add.at(gone, row, before - counts * stays[:, None])
        totals = remainder(self.totals, gone).clip(0)
        n_items = self.n_items - np.bincount(row[~stays], minlength=len(scores))
        row, counts, amounts = row[stays], counts[stays], amounts[stays, None]
        np.add.at(scores, row, amounts * log_laplace(counts, totals[row], self.alpha, n_items[row, None]))


class Complement(Multinomial):
    """An item counts against a class as far as it is common in all the other classes (Rennie et al., 2003)."""

    def __init__(self, items: Items, counts: np.ndarray, alpha: Any, norm: bool) -> None:
        self.norm = norm
        super().__init__(items, counts.sum(axis=0) - counts, alpha)
        self.counts, self.is_plain = counts, False

    def log_factors(self) -> np.ndarray:
        # Without smoothing, an item that no other class has would be infinitely strong.
        logs = super().log_factors().clip(-700)
        total = logs.sum(axis=1, keepdims=True)
        return logs / np.where(total < 0, total, -1) if self.norm else -logs

    def working(self, item: int) -> Sequence[str]:
        return () if self.norm else [f"1/({fraction})" for fraction in super().working(item)]
