"""Parquet files of any size."""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.data.infer.sampling import spread
from tallybayes.data.names import tidy_names
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import PIECE_BYTES, StoredTable, Wanted
from tallybayes.data.schema import Schema
from tallybayes.errors import DataError
from tallybayes.messages import Message

_SMALL_BYTES = 4 * PIECE_BYTES
_SAMPLE_ROWS = 16_000
_MOST_ASIDE = max(4, os.cpu_count() or 1)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if getattr(error, "errno", None):
            raise
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise DataError(
            "it is not a whole Parquet file ({reason}). Copy or write it again.", reason=reason
        ) from None


@dataclass(frozen=True)
class RowGroups:
    """Row groups that are decoded together, a batch at a time."""

    path: Path
    stamp: int
    """When the file was written, so that a new file is not taken for the old one."""
    groups: range
    batch_rows: int
    fields: tuple[str, ...]

    def tables(self, places: tuple[int, ...] | None) -> Iterator[pa.Table]:
        names = list(self.fields if places is None else (self.fields[place] for place in places))
        with _opened(self.path) as file:
            for batch in file.iter_batches(self.batch_rows, self.groups, names):
                columns = dict(zip(batch.schema.names, batch.columns, strict=True))
                unread = pa.nulls(len(batch))
                yield arrow.table_of([columns.get(name, unread) for name in self.fields])


class _Cursor:
    """A place in some row groups. Parquet cannot be entered in the middle of a group, so the pieces of a
    large one share a reader, and threads that come slightly out of turn find their batch set aside."""

    def __init__(self, groups: RowGroups, places: tuple[int, ...] | None) -> None:
        self.groups, self.places, self.lock = groups, places, threading.Lock()
        self.tables, self.aside = enumerate(groups.tables(places)), dict[int, pa.Table]()
        self.next = 0

    def take(self, wanted: int, is_last: bool) -> pa.Table:
        with self.lock:
            if wanted in self.aside:
                return self.aside.pop(wanted)
            if wanted < self.next:
                self.tables = enumerate(self.groups.tables(self.places))
            self.next = wanted + 1
            for place, table in self.tables:
                if place == wanted:
                    if is_last:
                        next(self.tables, None)  # Closes the file.
                    return table
                self.aside[place] = table
                if len(self.aside) > _MOST_ASIDE:
                    del self.aside[next(iter(self.aside))]
            raise DataError("the file changed while it was being read. Try again.")


_cursors: OrderedDict[tuple[RowGroups, tuple[int, ...] | None], _Cursor] = OrderedDict()
_cursors_lock = threading.Lock()


def _cursor(groups: RowGroups, places: tuple[int, ...] | None) -> _Cursor:
    with _cursors_lock:
        cursor = _cursors.setdefault((groups, places), _Cursor(groups, places))
        _cursors.move_to_end((groups, places))
        if len(_cursors) > 4:
            _cursors.popitem(last=False)
        return cursor


@dataclass(frozen=True)
class ParquetPiece:
    """One batch of some row groups."""

    groups: RowGroups
    place: int
    n_batches: int
    first_row: int

    def read(self, wanted: Wanted = None) -> pa.Table:
        places = tuple(wanted) if wanted else None
        if self.n_batches == 1:
            return pa.concat_tables(self.groups.tables(places))
        return _cursor(self.groups, places).take(self.place, self.place == self.n_batches - 1)

    def locate(self, row: int) -> str:
        return Message("row {row}", row=self.first_row + row + 1)


@dataclass(frozen=True)
class Probe:
    """Cells from all over one row group, which is decoded to its end for that.

    Columns of floats have little to tell, so theirs come from the group's first rows.
    """

    groups: RowGroups
    share: float
    floats: tuple[int, ...]

    def read(self, wanted: Wanted = None) -> pa.Table:
        others = tuple(sorted(set(range(len(self.groups.fields))).difference(self.floats))) or (0,)
        sample = pa.concat_tables(
            arrow.take(table, spread(table.num_rows, max(3, int(self.share * table.num_rows))))
            for table in self.groups.tables(others)
        )
        if not self.floats:
            return sample
        first = next(replace(self.groups, batch_rows=sample.num_rows).tables(self.floats))
        sample, floats = sample[: first.num_rows], set(self.floats)
        return arrow.table_of([(first if at in floats else sample)[at] for at in range(sample.num_columns)])


def read_parquet(path: Path, name: str, options: ReadOptions, schema: Schema | None) -> StoredTable:
    """BatchBuilder the reading of a Parquet file from its footer."""
    with _opened(path) as file:
        footer, fields = file.metadata, file.schema_arrow
    if len(set(fields.names)) < len(fields.names):
        raise DataError("two of its columns have one name. Rename one, and write the file again.")
    # pandas saves an index without a name as a last column, which would be taken for the labels.
    fields = pa.schema([field for field in fields if not field.name.startswith("__index_level_")])
    n_rows, row_bytes = footer.num_rows, _row_bytes(footer)
    batch_rows = max(1, int(max(PIECE_BYTES, 4000 * len(fields)) / row_bytes))
    shared = (path.absolute(), path.stat().st_mtime_ns)

    def groups(start: int, stop: int) -> RowGroups:
        return RowGroups(*shared, range(start, stop), batch_rows, tuple(fields.names))

    sizes = [footer.row_group(group).num_rows for group in range(footer.num_row_groups)]
    pieces, first_row, start, held = [], 0, 0, 0
    for group, size in enumerate(sizes):
        held += size
        if held and (group + 1 == len(sizes) or held + sizes[group + 1] > batch_rows):
            run, count = groups(start, group + 1), -(-held // batch_rows)
            pieces += [
                ParquetPiece(run, place, count, first_row + place * batch_rows) for place in range(count)
            ]
            first_row, start, held = first_row + held, group + 1, 0
        elif not held:
            start = group + 1
    probes = None
    if n_rows * row_bytes > _SMALL_BYTES:
        filled = [group for group, size in enumerate(sizes) if size]
        chosen = [filled[at] for at in spread(len(filled), 48 if max(sizes) <= batch_rows // 8 else 4)]
        share = min(1, _SAMPLE_ROWS / sum(sizes[group] for group in chosen))
        floats = tuple(place for place, field in enumerate(fields) if pa.types.is_floating(field.type))
        probes = [Probe(groups(group, group + 1), share, floats) for group in chosen]
    return StoredTable(
        name,
        tidy_names(fields.names),
        pieces,
        probes,
        n_rows=n_rows,
        kinds={place: "category" for place, field in enumerate(fields) if pa.types.is_dictionary(field.type)},
    )


def _row_bytes(footer: Any) -> float:
    """About how large a row is once it is decoded."""
    stored = sum(footer.row_group(group).total_byte_size for group in range(footer.num_row_groups))
    return max(1, 8 * footer.num_columns, stored / (footer.num_rows or 1))
