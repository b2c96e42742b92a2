"""Splits that learn from earlier rows and test on later ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.source import Source
from tallybayes.errors import DataError
from tallybayes.training.executor import Threads
from tallybayes.training.folds import TRAIN_ONLY, UNUSED, ClassCounts, Folds

SAMPLED_TIMES = 1_000_000
"""With more rows, the periods are cut by a sample of their times."""


@dataclass(frozen=True, eq=False)
class Period(Folds):
    """One fold of the rows from `start` until before `stop`, tested on a model of all the earlier rows."""

    column: str
    start: Any
    stop: Any
    """None for the last period."""
    n_missing: int
    """The labelled rows that have no time, and take no part."""

    def of(self, batch: Batch) -> np.ndarray:
        times = batch.keys[self.column]
        is_used = (self.class_counts.actual(batch) >= 0) & ~np.isnan(times)
        if self.stop is not None:
            is_used &= times < self.stop
        return np.where(is_used, np.where(times < self.start, TRAIN_ONLY, 0), UNUSED)

    @property
    def start_text(self) -> str:
        """The first time that is tested, as people write it."""
        if isinstance(self.start, np.datetime64):
            return str(np.datetime_as_string(self.start, "auto")).replace("T", " ")
        return f"{self.start:.15g}"


def periods(
    source: Source, class_counts: ClassCounts, column: str, shares: Sequence[float], threads: Threads
) -> list[Folds]:
    """Periods that begin after about these shares of the rows. Rows of one time are never parted."""

    def job(batch: Batch) -> tuple[np.ndarray, int]:
        times = batch.keys[column][class_counts.actual(batch) >= 0]
        is_drawn = np.random.default_rng(batch.part).random(len(times)) * class_counts.n_rows < SAMPLED_TIMES
        return times[is_drawn & ~np.isnan(times)], int(np.isnan(times).sum())

    drawn, missing = zip(*threads.map(source, job), strict=True)
    times, counts = np.unique(np.concatenate(drawn), return_counts=True)
    if len(times) < 2:
        raise DataError(
            "The column {name!r} needs two different times, so that some rows are later.", name=column
        )
    earlier = np.cumsum(counts)[:-1] / counts.sum()
    starts = times[1:][np.unique([np.abs(earlier - share).argmin() for share in shares])]
    stops = [*starts[1:], None]
    return [Period(class_counts, 1, column, *ends, sum(missing)) for ends in zip(starts, stops, strict=True)]
