"""The data that a workflow reads, and the notices that say how it was understood."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tallybayes.data.overview import columns_by_kind, listed, omissions
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.schema import Schema
from tallybayes.data.source import Source
from tallybayes.errors import OptionError
from tallybayes.messages import Message, plural
from tallybayes.workflows.monitor import Monitor

if TYPE_CHECKING:  # The readers are imported where they are used, so that `show` starts without PyArrow.
    from tallybayes.data.read.tables import Keep

LISTED_COLUMNS = 40


@dataclass(frozen=True)
class Files:
    """Files, folders, patterns or `example:NAME`, and how to read them."""

    paths: Sequence[str | Path]
    options: ReadOptions = field(default_factory=ReadOptions)

    def open(self, schema: Schema | None = None, labelled: bool = True, keep_cells: Keep = False) -> Source:
        """Their rows. With a model's `schema`, nothing is inferred."""
        from tallybayes.data.read.files import open_data

        return open_data(self.paths, self.options, schema=schema, labelled=labelled, keep_cells=keep_cells)

    def open_test(self, path: str | Path | None, schema: Schema, keep_cells: Keep = False) -> Source | None:
        """A test file that is written as these are, or else the test rows that were published with them."""
        from tallybayes.data.read.files import official_test, open_data

        if path is None:
            return official_test(self.paths, self.options, schema=schema, keep_cells=keep_cells)
        return open_data(path, replace(self.options, kinds={}), schema=schema, keep_cells=keep_cells)

    def on_disk(self) -> list[Path]:
        """The files that would be read, so that no output is written over one."""
        from tallybayes.data.read.files import input_files

        return input_files(self.paths, self.options)


@dataclass(frozen=True)
class TypedRow:
    """One row for a fitted model, as pairs of a column's name and a value. A column that is left out is missing."""

    pairs: Sequence[tuple[str, str]]
    options: ReadOptions = field(default_factory=ReadOptions)

    def open(self, schema: Schema, labelled: bool = False, keep_cells: bool = True) -> Source:
        from tallybayes.data.read.typed_row import typed_source

        return typed_source(self.pairs, schema, self.options)

    def on_disk(self) -> list[Path]:
        return []


def count_of_rows(n: float) -> Message:
    return plural("{n:,.15g} row", "{n:,.15g} rows", n)


def count_of_classes(n: int) -> Message:
    return plural("{n:,} class", "{n:,} classes", n)


def no_such_row(source: Source, n_rows: int, row: int) -> OptionError:
    """The error for a row past the end of a source."""
    return OptionError(
        "{data} has {rows}, so there is no row {row}.", data=source.name, rows=count_of_rows(n_rows), row=row
    )


def kind_name(kind: str) -> str:
    """A kind of column, in words."""
    names = [
        Message("numeric"),
        Message("category"),
        Message("text"),
        Message("count"),
        Message("binary"),
        Message("date"),
    ]
    return next((name for name in names if name.template == kind), kind)


def describe_columns(schema: Schema) -> list[str]:
    """A line for each kind of column, and for each reason to leave columns out."""
    kinds = [
        Message("{kind}: {names}", kind=kind_name(kind), names=listed(names, LISTED_COLUMNS))
        for kind, names in columns_by_kind(schema).items()
    ]
    return [*kinds, *omissions(schema, asked=True)]


def tell_what_was_read(
    monitor: Monitor, source: Source, n_rows: float | None, n_classes: int | None = None
) -> None:
    """Say how many rows there were, if that is known, what the target and each column are, and what was left out."""
    if n_rows is None:
        monitor.notice(Message("Read the beginning of {data}.", data=source.name))
    else:
        monitor.notice(Message("Read {rows} from {data}.", rows=count_of_rows(n_rows), data=source.name))
    if n_classes is not None and (target := source.schema.target) is not None:
        name, classes = target.name or Message("the labels"), count_of_classes(n_classes)
        monitor.notice(Message("target: {name} ({classes})", name=name, classes=classes), is_detail=True)
    monitor.notice(*describe_columns(source.schema), *source.notes, is_detail=True)
