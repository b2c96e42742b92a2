"""A seeded sample of bounded size, which merges like a tally."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from tallybayes.data.batch import Batch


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

    @classmethod
    def of(cls, limit: int, seed: int, batch: Batch) -> Sample:
        """Up to `limit` of a batch's rows."""
        assert batch.labels is not None
        counted = batch.labels.codes >= 0
        if batch.weights is not None:
            counted &= batch.weights > 0
        keys = np.random.default_rng([seed, batch.part]).random(batch.n_rows)
        sample = cls((replace(batch, cells=None),), keys, limit, int(counted.sum()))
        return (sample if counted.all() else sample._keeping(counted))._trimmed()

    def __add__(self, other: Sample) -> Sample:
        keys = np.concatenate([self.keys, other.keys])
        both = Sample(self.pieces + other.pieces, keys, self.limit, self.n_seen + other.n_seen)
        return both._trimmed() if len(keys) > 2 * self.limit else both

    def batch(self) -> Batch:
        """The sampled rows."""
        return Batch.stack(self._trimmed().pieces)

    def _trimmed(self) -> Sample:
        if len(self.keys) <= self.limit:
            return self
        return self._keeping(self.keys < np.partition(self.keys, self.limit)[self.limit])

    def _keeping(self, kept: np.ndarray) -> Sample:
        ends = np.cumsum([piece.n_rows for piece in self.pieces])[:-1]
        pieces = [
            piece[np.flatnonzero(own)] for piece, own in zip(self.pieces, np.split(kept, ends), strict=True)
        ]
        return replace(
            self,
            pieces=tuple(piece for piece in pieces if piece.n_rows) or (pieces[0],),
            keys=self.keys[kept],
        )
