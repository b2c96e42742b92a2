"""Rows that can be read again and again, a batch at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Schema

Part = Callable[[], Batch]
"""Reads one batch. Parts are independent, so threads may call them at once, and they can be pickled."""


@dataclass(frozen=True, eq=False)
class Source:
    """A schema, and the parts that hold its rows in order."""

    schema: Schema
    parts: Sequence[Part]
    name: str = "the data"
    n_rows: int | None = None
    """None where only reading everything would tell."""
    notes: tuple[str, ...] = field(default=())
    """What the reader did that the user should be told, such as skipping a title row."""

    def read(self, part: int) -> Batch:
        """The batch at one place."""
        return read_part(self.parts[part], part)

    def __iter__(self) -> Iterator[Batch]:
        return map(self.read, range(len(self.parts)))

    def changed(self, change: Callable[[Batch], Batch]) -> Source:
        """These batches, each passed through a function, such as one that keeps some of the rows."""
        parts = [_then(part, place, change) for place, part in enumerate(self.parts)]
        return replace(self, parts=parts, n_rows=None)

    def mapped(self, change: Callable[[Batch], Batch]) -> Source:
        """Like `changed`, for a function that keeps every row, so that their number stays known."""
        return replace(self.changed(change), n_rows=self.n_rows)

    def remembering(self, n_bytes: int) -> Source:
        """These batches, read only once for as long as they fit in that much memory. For threads alone."""
        kept: dict[int, Batch] = {}
        room = [n_bytes]

        def read(place: int) -> Batch:
            batch = kept.get(place) or self.read(place)
            if place not in kept and (size := batch.n_bytes) <= room[0]:
                kept[place], room[0] = batch, room[0] - size
            return batch

        return replace(self, parts=[partial(read, place) for place in range(len(self.parts))])

    @classmethod
    def of(cls, *batches: Batch) -> Source:
        """A source of batches that are already in memory."""
        parts = [partial(_same, batch) for batch in batches]
        return cls(batches[0].schema, parts, n_rows=sum(batch.n_rows for batch in batches))


def read_part(part: Part, place: int) -> Batch:
    """Read a part, and mark the batch with its place in the source."""
    batch = part()
    return batch if batch.part == place else replace(batch, part=place)


def _then(part: Any, place: int, change: Callable[[Batch], Batch]) -> Part:
    if hasattr(part, "__dask_graph__"):  # A Dask task that gives the part.
        from dask import delayed

        return delayed(partial(_then, place=place, change=change), traverse=False)(part)
    return partial(_changed, part, place, change)


def _changed(part: Part, place: int, change: Callable[[Batch], Batch]) -> Batch:
    return change(read_part(part, place))


def _same(batch: Batch) -> Batch:
    return batch


def even_runs(n_items: int, n_runs: float) -> list[tuple[int, int]]:
    """Where about that many equal runs of items start and stop."""
    n_runs = min(max(1, n_items), math.ceil(max(1, n_runs)))
    return list(pairwise(n_items * run // n_runs for run in range(n_runs + 1)))
