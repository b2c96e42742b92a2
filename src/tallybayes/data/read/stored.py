"""What a reader hands over: a table in pieces that can be read apart, or a matrix of numbers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

import pyarrow as pa

from tallybayes.data import arrow
from tallybayes.data.limits import MAX_EMPTINESS
from tallybayes.data.schema import Column, Kind, Schema
from tallybayes.data.source import even_runs
from tallybayes.errors import DataError
from tallybayes.messages import Message

PIECE_BYTES = 8 << 20
"""How much of a file one batch holds."""

LINE = Message("line")

Wanted = Mapping[int, pa.DataType] | None
"""The places of the columns that are needed, each with the type that suits it best. None asks for all."""


class Readable(Protocol):
    """Some rows of a file."""

    def read(self, wanted: Wanted = None) -> pa.Table:
        """The rows, with every column in its place. One that is not wanted may hold anything."""


class Piece(Readable, Protocol):
    """Rows that follow one another. A piece can be pickled, and several can be read at once."""

    def locate(self, row: int) -> str:
        """Where one of these rows is in the file, for a message."""


@dataclass(frozen=True, eq=False)
class StoredTable:
    """One file's table."""

    name: str
    names: Sequence[str]
    pieces: Sequence[Piece]
    """All the rows, in order."""
    probes: Sequence[Readable] | None = None
    """Small pieces from all over a large file. None where the file is small enough to look at whole."""
    named: bool = True
    n_rows: int | None = None
    kinds: Mapping[int, Kind] = field(default_factory=dict)
    """The kinds that the file declares, by place."""
    values: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    """The values that the file declares for its categories, by place."""
    target: int | None = None
    """The column of labels, where the format says which it is."""
    decimal: str = ""
    """The decimal mark that the format suggests, for numbers that do not show theirs."""
    unlikely_decimal: str = ""
    """The mark that is unlikely here, even if the file that a model learned from had it."""
    parsed_decimal: str = "."
    """The mark that a piece goes by when a column is wanted as numbers."""
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class StoredMatrix:
    """One file's numbers, dense or sparse, with the labels apart."""

    name: str
    numbers: Any
    labels: arrow.Cells | None
    kind: Kind = "numeric"
    target: str = "label"
    names: Sequence[str] | None = None
    kinds: Mapping[int, Kind] = field(default_factory=dict)
    run: Column | None = None
    """What the columns are called, where they have no `names` and are not x0, x1, ..."""
    open_ended: bool = False
    """The file says neither how many columns there are, nor whether it counts them from 0 or from 1."""


@dataclass(frozen=True, eq=False)
class MemoryPiece:
    """A piece of a table that is in memory."""

    table: pa.Table
    first_row: int = 0
    lines: Sequence[Any] | None = None
    """What the file calls each row, if that is not its number."""
    unit: str = LINE

    def read(self, wanted: Wanted = None) -> pa.Table:
        return self.table

    def locate(self, row: int) -> str:
        number = self.first_row + row + 1
        if self.lines is None:
            return Message("row {row}", row=number)
        return Message("row {row} ({unit} {line})", row=number, unit=self.unit, line=self.lines[row])


def memory_pieces(table: pa.Table, lines: Sequence[Any] | None = None, unit: str = LINE) -> list[Piece]:
    """A table in memory, in pieces for threads to share."""
    return [
        MemoryPiece(table[start:stop], start, lines and lines[start:stop], unit)
        for start, stop in even_runs(table.num_rows, table.get_total_buffer_size() / PIECE_BYTES)
    ]


def is_too_empty(n_cells: int, n_filled: int, affordable: int) -> bool:
    """Whether a file's extent is far beyond its contents, and more than is `affordable` to lay out."""
    return n_cells > max(affordable, MAX_EMPTINESS * n_filled)


def text_and_label_names(schema: Schema | None, label: str) -> list[str]:
    """Names for the two columns of a format that names neither: the model's, where there is a model."""
    texts = schema.features("text") if schema else []
    return [
        texts[0] if len(texts) == 1 else "text",
        schema.target.name if schema and schema.target else label,
    ]


@contextmanager
def in_file(name: str) -> Iterator[None]:
    """Put the name of an input before the message of an error in it."""
    try:
        yield
    except DataError as error:
        raise DataError("{name}: {problem}", name=name, problem=error.message) from None
