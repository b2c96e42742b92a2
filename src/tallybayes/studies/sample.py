"""The rows that the studies look at: all of them, or a seeded sample of bounded size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from tallybayes.data.batch import Batch, Labels
from tallybayes.data.blocks import Sparse
from tallybayes.data.schema import Label, Schema
from tallybayes.data.source import Source
from tallybayes.errors import OptionError
from tallybayes.training.executor import Threads
from tallybayes.training.folds import ClassCounts, shuffled_places
from tallybayes.training.passes import draw_sample, read_once

MOST_ROWS, FEWEST_ROWS = 50_000, 3_000
MOST_WORK = 10_000_000
"""Rows x columns x classes that are studied, unless more are asked for."""
WORDS_IN_A_ROW = 30
"""How many columns a text or a sparse row counts as."""
MOST_SPARSE_COLUMNS = 2_000
TARGET_RANGES = 5


@dataclass(frozen=True, eq=False)
class StudySample:
    """Labelled rows in memory, in the order of their source."""

    batch: Batch
    """Its classes are sorted. A continuous target is cut into ranges here."""
    name: str
    counts: np.ndarray
    """The rows of each class in the whole source."""
    seed: int
    places: np.ndarray | None = None
    """Each row's place in the source, where the target has classes."""
    unlabelled: int = 0
    measured: np.ndarray | None = None
    """The target's values, if it is continuous."""
    notes: Sequence[str] = ()
    """What was done in reading the source."""

    @property
    def schema(self) -> Schema:
        return self.batch.schema

    @property
    def target(self) -> str:
        return (self.schema.target and self.schema.target.name) or "y"

    @property
    def classes(self) -> tuple[Label, ...]:
        assert self.batch.labels is not None
        return self.batch.labels.classes

    @property
    def actual(self) -> np.ndarray:
        """The place of each row's class."""
        assert self.batch.labels is not None
        return self.batch.labels.codes

    @property
    def n_total(self) -> int:
        """The labelled rows of the whole source."""
        return int(self.counts.sum())

    @property
    def is_too_wide(self) -> bool:
        """Whether the numbers are sparse, and too many to have their zeros written out."""
        return isinstance(self.batch.numeric, Sparse) and self.batch.numeric.width > MOST_SPARSE_COLUMNS


def row_work(schema: Schema, n_classes: int) -> int:
    """Roughly how many numbers a model adds up for one row."""
    sparse = schema.width("text") + bool(schema.width("count")) + bool(schema.width("binary"))
    return max(1, schema.width("numeric") + schema.width("category") + WORDS_IN_A_ROW * sparse) * n_classes


def sample_for_study(
    source: Source, threads: Threads, most: int | str | None = None, seed: int = 0
) -> StudySample:
    """About `most` rows, each class in its proportion. None sets the limit by the work; "all" lifts it."""
    if most not in (None, "all") and not (isinstance(most, Integral) and most >= 2):
        raise OptionError("rows must be a whole number of at least 2, or all, not {value!r}.", value=most)
    if source.schema.target is not None and source.schema.target.kind == "numeric":
        return _measured_rows(source, threads, _limit(most, row_work(source.schema, 1)), seed)
    source = read_once(source, threads)
    class_counts = ClassCounts.of(source, threads)
    limit = _limit(most, row_work(source.schema, len(class_counts.classes)))
    wanted = np.ceil(class_counts.counts * min(1.0, limit / class_counts.n_labelled))

    def chosen(batch: Batch) -> tuple[Batch, np.ndarray]:
        actual, shuffled = shuffled_places(class_counts, batch, seed)
        kept = np.flatnonzero((actual >= 0) & (shuffled < wanted.take(actual)))
        return batch[kept], class_counts.first_rows[batch.part] + kept

    pieces, places = zip(*threads.map(source, chosen), strict=True)
    batch = Batch.stack(pieces)
    batch = _labelled(batch, source, Labels(class_counts.actual(batch), class_counts.classes))
    return StudySample(
        batch,
        source.name,
        class_counts.counts,
        seed,
        np.concatenate(places),
        class_counts.n_unlabelled,
        notes=source.notes,
    )


def _limit(most: int | str | None, work: int) -> int:
    if most is None:
        return max(FEWEST_ROWS, min(MOST_ROWS, MOST_WORK // work))
    return 1 << 62 if most == "all" else int(most)


def _measured_rows(source: Source, threads: Threads, limit: int, seed: int) -> StudySample:
    sample = draw_sample(source, limit, threads, seed)
    batch = sample.batch()
    assert batch.labels is not None
    measured = np.array(batch.labels.classes, np.float64)[batch.labels.codes]
    edges = np.quantile(measured, np.linspace(0, 1, TARGET_RANGES + 1)[1:-1])
    ranges, codes = np.unique(np.searchsorted(edges, measured), return_inverse=True)
    batch = _labelled(batch, source, Labels(codes.astype(np.int32), tuple(ranges.tolist())))
    return StudySample(
        batch, source.name, np.array([sample.n_seen]), seed, measured=measured, notes=source.notes
    )


def _labelled(batch: Batch, source: Source, labels: Labels) -> Batch:
    batch = replace(batch, schema=source.schema, labels=labels, part=0, first_row=None, cells=None)
    if batch.numeric is not None:
        batch.check("numeric")
    return batch


def check_count(option: str, value: int) -> None:
    """Refuse an option that counts something, unless it is 1 or more."""
    if not isinstance(value, Integral) or value < 1:
        raise OptionError(
            "{option} must be a whole number of at least 1, not {value!r}.", option=option, value=value
        )
