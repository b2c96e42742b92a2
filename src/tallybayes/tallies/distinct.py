"""A bounded sample of distinct rows that depends on neither their order nor their batches.

It is a stratified bottom-k sample: each stratum keeps its rows with the smallest hashes. A stratum is a class,
or a class's heavy rows where an earlier pass has found some.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tallybayes.data.batch import Batch, Labels
from tallybayes.data.blocks import Coded, offsets_of
from tallybayes.data.schema import Label
from tallybayes.tallies.hashing import factorize, mix, row_hashes
from tallybayes.tallies.sample import FEWEST_ROWS, TEXT_BYTES
from tallybayes.tallies.tally import group_rows, sorted_classes

DEPTH, WIDTH_BITS = 3, 12
"""The shape of a count-min sketch."""

Stratum = tuple[Label, bool]
"""A class, and whether the rows are heavy."""
HeavyBuckets = Mapping[Label, np.ndarray]
"""For some classes, the buckets of a sketch that stand out. A row is heavy if all of its buckets do."""

ENTRY = np.dtype(
    [("hash", np.uint64), ("weight", np.float64), ("rows", np.float64), ("is_heavy", bool)], align=True
)
"""What is known of a distinct row: the hash of its cells, and the weight and number of the rows equal to it."""


@dataclass(frozen=True, eq=False)
class DistinctSample:
    """Distinct rows with their summed weights. Samples add, and any order of adding gives the same rows."""

    pieces: tuple[Batch, ...]
    entries: np.ndarray
    """One `ENTRY` for each row of the pieces. Until `trimmed`, a row may be there more than once."""
    limit: int
    has_whole_weights: bool
    dropped: Mapping[Stratum, np.ndarray]
    """A count-min sketch of the weight that was dropped, for each stratum that has lost rows."""
    quota: float = np.inf
    """The room that a stratum may take. It only ever shrinks, so a dropped row is never needed again."""

    @classmethod
    def of(cls, limit: int, heavy: HeavyBuckets, batch: Batch) -> DistinctSample:
        """The sample of one batch's rows that have a label and some weight."""
        classes, groups = group_rows(batch)
        entries = np.zeros(batch.n_rows, ENTRY)
        entries["hash"], entries["weight"], entries["rows"] = row_hashes(batch), groups.weights, 1
        for place, label in enumerate(classes):
            if label in heavy:
                rows = np.flatnonzero(groups.codes == place)
                entries["is_heavy"][rows] = heavy[label].take(_buckets(entries["hash"][rows])).all(axis=0)
        piece = replace(batch, labels=Labels(groups.codes, classes), weights=None, cells=None)
        if len(counted := np.flatnonzero(groups.codes >= 0)) < batch.n_rows:
            piece, entries = piece[counted], entries.take(counted)
        is_whole = batch.weights is None or bool((entries["weight"] == np.rint(entries["weight"])).all())
        return cls((piece,), entries, limit, is_whole, {}).trimmed()

    def __add__(self, other: DistinctSample) -> DistinctSample:
        dropped = dict(self.dropped)
        for stratum, sketch in other.dropped.items():
            dropped[stratum] = dropped.get(stratum, 0) + sketch
        both = DistinctSample(
            self.pieces + other.pieces,
            np.concatenate([self.entries, other.entries]),
            self.limit,
            self.has_whole_weights and other.has_whole_weights,
            dropped,
            min(self.quota, other.quota),
        )
        return both.trimmed() if both._sizes().sum() > 2 * both._room else both

    def trimmed(self) -> DistinctSample:
        """The sample as one piece within its limit, with equal rows merged."""
        classes = sorted_classes(label for piece in self.pieces for label in _labels(piece).classes)
        codes = np.concatenate([_labels(piece).codes_in(classes) for piece in self.pieces])
        numbers, kept = factorize(self.entries["hash"] + codes.astype(np.uint64))
        entries = self.entries
        if len(kept) < len(entries):
            entries = entries.take(kept)
            for field in ("weight", "rows"):
                entries[field] = np.bincount(numbers, self.entries[field])

        strata, sizes = 2 * codes[kept] + entries["is_heavy"], self._sizes()[kept]
        quota = min(self.quota, _fair_share(np.bincount(strata, sizes), self._room))
        dropped = dict(self.dropped)
        if quota < np.inf:
            stays = np.ones(len(kept), bool)
            for stratum, rows in _rows_by_stratum(strata):
                rows = rows[np.argsort(entries["hash"][rows])]
                surplus = rows[offsets_of(sizes[rows])[:-1] >= quota]
                if len(surplus):
                    name = classes[stratum // 2], bool(stratum % 2)
                    dropped[name] = dropped.get(name, 0) + _sketch(entries.take(surplus))
                    stays[surplus] = False
            kept, entries = kept[stays], entries.compress(stays)
        return replace(self, pieces=(self._rows(kept),), entries=entries, dropped=dropped, quota=quota)

    def expansion(self) -> np.ndarray:
        """What each row's weight is multiplied by to make its stratum's total exact. The sample is trimmed."""
        factors = np.ones(len(self.entries))
        for _, rows, sketch in self._cut_strata():
            factors[rows] += sketch[0].sum() / self.entries["weight"][rows].sum()
        return factors

    def ceiling(self) -> np.uint64:
        """The hash up to which no class has lost a row. The sample is trimmed."""
        largest = [self.entries["hash"][rows].max() for _, rows, _ in self._cut_strata()]
        return min(largest, default=~np.uint64(0))

    def heavy_buckets(self) -> HeavyBuckets:
        """Where rows may lie that each outweigh two sampled rows, and so must not be left to chance."""
        heavy = {}
        for label, rows, lost in self._cut_strata():
            sketch = lost + _sketch(self.entries.take(rows))
            low, middle, high = np.quantile(sketch, [0.16, 0.5, 0.84])
            stands_out = sketch > middle + 3 * (high - low) + 2 * sketch[0].sum() / len(rows)
            if stands_out.any(axis=1).all():
                heavy[label] = stands_out
        return heavy

    def _cut_strata(self) -> list[tuple[Label, np.ndarray, np.ndarray]]:
        """The class, the held rows and the sketch of each stratum that has lost rows."""
        if not self.dropped:
            return []
        labels = _labels(self.pieces[0])
        return [
            (name[0], rows, self.dropped[name])
            for stratum, rows in _rows_by_stratum(2 * labels.codes + self.entries["is_heavy"])
            if (name := (labels.classes[stratum // 2], bool(stratum % 2))) in self.dropped
        ]

    @property
    def _room(self) -> int:
        return max(TEXT_BYTES // self.limit, 1) * self.limit

    def _sizes(self) -> np.ndarray:
        """The room that each row takes: an equal part of the whole, or more if its texts are longer."""
        smallest = self._room // self.limit
        if not self.pieces[0].text:
            return np.full(len(self.entries), smallest)
        lengths = [sum(np.diff(texts.offsets) for texts in piece.text) for piece in self.pieces]
        return np.clip(np.concatenate(lengths), smallest, max(smallest, self._room // FEWEST_ROWS))

    def _rows(self, places: np.ndarray) -> Batch:
        """The rows at these rising places in the pieces."""
        starts = offsets_of([piece.n_rows for piece in self.pieces])
        runs = np.split(places, np.searchsorted(places, starts[1:-1]))
        return Batch.stack(
            [
                piece if len(run) == piece.n_rows else with_sorted_levels(piece[run - start])
                for piece, run, start in zip(self.pieces, runs, starts, strict=False)
            ]
        )


def with_sorted_levels(batch: Batch) -> Batch:
    """The same rows with each column's values in order, and without the values that no row has."""
    if batch.category is None:
        return batch
    codes, levels = np.array(batch.category.codes, np.int32, order="F"), list(batch.category.levels)
    for j, values in enumerate(levels):
        if isinstance(values, range):
            levels[j] = range(codes[:, j].max(initial=-1) + 1)
            continue
        column, places = codes[:, j].astype(np.intp), np.full(len(values) + 1, -1, np.int32)
        places[column] = 0
        used = sorted(np.flatnonzero(places[:-1] == 0).tolist(), key=values.__getitem__)
        places[used], places[-1] = np.arange(len(used)), -1
        codes[:, j], levels[j] = places[column], tuple(values[code] for code in used)
    return replace(batch, category=Coded(np.ascontiguousarray(codes), tuple(levels)))


def _labels(piece: Batch) -> Labels:
    assert piece.labels is not None
    return piece.labels


def _fair_share(demands: np.ndarray, room: int) -> float:
    """The max-min fair quota: small demands are met, and the others share what is left equally."""
    if demands.sum() <= room:
        return np.inf
    demands = np.sort(demands)
    return float(((room - (np.cumsum(demands) - demands)) // np.arange(len(demands), 0, -1)).max())


def _rows_by_stratum(strata: np.ndarray) -> list[tuple[int, np.ndarray]]:
    order = np.argsort(strata.astype(np.uint16), kind="stable")
    return list(enumerate(np.split(order, np.cumsum(np.bincount(strata))[:-1])))


def _buckets(hashes: np.ndarray) -> np.ndarray:
    """`DEPTH` x rows: each row's places in a flattened sketch."""
    lines = np.arange(DEPTH)[:, None]
    return (mix(hashes).view(np.int64) >> WIDTH_BITS * lines) % (1 << WIDTH_BITS) + (lines << WIDTH_BITS)


def _sketch(entries: np.ndarray) -> np.ndarray:
    weights = np.tile(entries["weight"], DEPTH)
    return np.bincount(_buckets(entries["hash"]).ravel(), weights, DEPTH << WIDTH_BITS).reshape(DEPTH, -1)
