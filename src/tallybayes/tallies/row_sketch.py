"""A count sketch of whole rows. It holds no row, yet tells what share of a batch was counted before."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.tallies.hashing import row_hashes
from tallybayes.tallies.statistic import Counter, Counts, Groups

WIDTH = 1024


@dataclass(frozen=True, eq=False)
class RowSketch(Counts):
    """Classes x `WIDTH`. A row's hash picks a bucket, and whether its weight is added or subtracted there."""

    def __sub__(self, other: RowSketch) -> RowSketch:
        return RowSketch(self.counts - other.counts)

    def is_whole(self, n_classes: int) -> bool:
        return self.counts.shape == (n_classes, WIDTH)

    def overlap(self, hashes: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
        """The counted weight of some distinct rows as a multiple of `weights`, and its standard error."""
        buckets, signs = _buckets(hashes, classes)
        noise = np.mean(self.counts**2, axis=1)[classes]
        scale = weights @ weights
        return (signs * self.counts.take(buckets)) @ weights / scale, np.sqrt(noise @ weights**2) / scale


@dataclass(frozen=True)
class RowSketchCounter(Counter):
    """Sketches the rows."""

    def count(self, batch: Batch, groups: Groups) -> RowSketch:
        buckets, signs = _buckets(row_hashes(batch), groups.codes + 1)
        counts = np.bincount(buckets, signs * groups.weights, (groups.n + 1) * WIDTH)
        return RowSketch(counts[WIDTH:].astype(np.float64).reshape(groups.n, WIDTH))


def _buckets(hashes: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place in a flattened sketch, and its sign. Samples choose by the high bits, so these are low."""
    bits = hashes.view(np.int64)
    return classes * WIDTH + (bits >> 1 & WIDTH - 1), (bits & 1) * 2.0 - 1
