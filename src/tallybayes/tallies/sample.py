"""A seeded sample of bounded size, which merges like a tally."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Coded

FEWEST_ROWS = 1_000
TEXT_BYTES = 64 << 20
"""Where its texts would pass this, a sample has fewer rows, down to `FEWEST_ROWS`."""
SPARE_LEVELS = 1_000
"""How many values without rows a column of a piece may carry along."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Each row draws a random key, and the rows with the smallest keys stay, in their order.

    So every row of the source has the same chance, however the file is sorted and the work divided.
    """

    pieces: tuple[Batch, ...]
    keys: np.ndarray
    limit: int
    n_seen: int
    """The rows that the sample was drawn from: those with a label and some weight."""
    ceiling: float = 1.0
    """The smallest key that was dropped."""

    @classmethod
    def of(cls, limit: int, seed: int, batch: Batch) -> Sample:
        """Up to `limit` of a batch's rows."""
        assert batch.labels is not None
        counted = batch.labels.codes >= 0
        if batch.weights is not None:
            counted &= batch.weights > 0
        keys = np.random.default_rng([seed, batch.part]).random(batch.n_rows)
        sample = cls((replace(batch, cells=None),), keys, limit, int(counted.sum()))
        return sample._keeping(counted)._trimmed()

    def __add__(self, other: Sample) -> Sample:
        ceiling = min(self.ceiling, other.ceiling)
        a, b = (one if one.ceiling == ceiling else one._keeping(one.keys < ceiling) for one in (self, other))
        both = Sample(
            a.pieces + b.pieces, np.concatenate([a.keys, b.keys]), a.limit, a.n_seen + b.n_seen, ceiling
        )
        is_large = len(both.keys) > 2 * both.limit or both.text_bytes > 2 * TEXT_BYTES
        return both._trimmed() if is_large else both

    def batch(self) -> Batch:
        """The sampled rows."""
        return Batch.stack(self._trimmed().pieces)

    @property
    def text_bytes(self) -> int:
        """The size of the texts that are held."""
        return sum(len(texts.used) for piece in self.pieces for texts in piece.text)

    def _trimmed(self) -> Sample:
        n_rows = self.limit
        if self.text_bytes > TEXT_BYTES:
            sizes = np.concatenate(
                [sum(np.diff(texts.offsets) for texts in piece.text) for piece in self.pieces]
            )
            fitting = int(np.searchsorted(np.cumsum(sizes[np.argsort(self.keys)]), TEXT_BYTES, "right"))
            n_rows = min(n_rows, max(fitting, FEWEST_ROWS))
        if len(self.keys) <= n_rows:
            return self
        ceiling = np.partition(self.keys, n_rows)[n_rows]
        return replace(self._keeping(self.keys < ceiling), ceiling=ceiling)

    def _keeping(self, kept: np.ndarray) -> Sample:
        if kept.all():
            return self
        ends = np.cumsum([piece.n_rows for piece in self.pieces])[:-1]
        pieces = [
            _without_spare_levels(piece[np.flatnonzero(is_kept)])
            for piece, is_kept in zip(self.pieces, np.split(kept, ends), strict=True)
        ]
        return replace(
            self,
            pieces=tuple(piece for piece in pieces if piece.n_rows) or (pieces[0],),
            keys=self.keys[kept],
        )


def _without_spare_levels(piece: Batch) -> Batch:
    """Otherwise a few rows of each batch would keep all the values of a column that names its rows."""
    if piece.category is None:
        return piece
    codes, levels = piece.category.codes, list(piece.category.levels)
    for j, values in enumerate(levels):
        if isinstance(values, tuple) and len(values) > piece.n_rows + SPARE_LEVELS:
            used, places = np.unique(np.append(-1, codes[:, j]), return_inverse=True)
            codes[:, j], levels[j] = places[1:] - 1, tuple(values[code] for code in used[1:].tolist())
    return replace(piece, category=Coded(codes, tuple(levels)))
