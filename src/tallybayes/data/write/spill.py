"""Putting rows aside on disk, to write them in another order without holding them all."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from threading import Lock
from typing import IO, Any

import numpy as np
import pyarrow as pa

from tallybayes.data import arrow


class Spill:
    """Values in a temporary file, in numbered buckets. Threads may share it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._lock = file, Lock()
        self._starts: dict[int, list[int]] = {}

    def put(self, bucket: int, value: Any) -> None:
        with self._lock:
            self._starts.setdefault(bucket, []).append(self._file.seek(0, 2))
            pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)

    def get(self, bucket: int) -> Iterator[Any]:
        """A bucket's values, in the order in which they were put."""
        for start in self._starts.get(bucket, ()):
            with self._lock:
                self._file.seek(start)
                value = pickle.load(self._file)
            yield value


@contextmanager
def spilling() -> Iterator[Spill]:
    """An empty spill, whose file has no name and ends with the block."""
    with TemporaryFile() as file:
        yield Spill(file)


def sorted_tables(tables: Iterable[pa.Table], by: str, edges: np.ndarray) -> Iterator[pa.Table]:
    """The rows in rising order of a column of floats, with nulls last. Equal rows keep their order.

    Only the rows between two neighbouring `edges` are in memory together, so give quantiles of the column.
    """
    edges = np.unique([*edges, np.inf])
    with spilling() as spill:
        for table in tables:
            values = arrow.to_numpy(table[by], np.inf)
            buckets = np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")
            order = np.argsort(buckets, kind="stable")
            for rows in np.split(order, np.flatnonzero(np.diff(buckets[order])) + 1) if len(order) else ():
                spill.put(int(buckets[rows[0]]), arrow.take(_decoded(table), rows))
        for bucket in range(2 * len(edges)):
            if bucket % 2:  # All equal to an edge, however many they are.
                yield from spill.get(bucket)
            elif pieces := list(spill.get(bucket)):
                yield _joined(pieces).sort_by(by)


def _decoded(table: pa.Table) -> pa.Table:
    """Without dictionaries, which every piece would otherwise carry whole."""
    for place, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type):
            cells = arrow.plain(table.column(place))
            table = table.set_column(place, field.with_type(cells.type), cells)
    return table


def _joined(pieces: list[pa.Table]) -> pa.Table:
    """Tables end to end. A column that their files store in different types becomes text."""
    first = pieces[0].schema
    if all(piece.schema == first for piece in pieces):
        return pa.concat_tables(pieces)
    columns = [arrow.joined([piece[name] for piece in pieces]) for name in first.names]
    fields = [field.with_type(cells.type) for field, cells in zip(first, columns, strict=True)]
    return pa.Table.from_arrays(columns, schema=pa.schema(fields))
