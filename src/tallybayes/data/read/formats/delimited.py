"""CSV, TSV and their kin, of any size. Only a piece with irregular rows is parsed by Python."""

import codecs
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tallybayes.data import arrow
from tallybayes.data.cells.missing import NUMBER_MARKERS
from tallybayes.data.infer.sampling import PROBES, spread
from tallybayes.data.limits import MAX_ROW_BYTES
from tallybayes.data.names import check_width, is_nameless, name_key, tidy_names
from tallybayes.data.read.formats.csv_dialect import (
    CHUNK_BYTES,
    ONE_COLUMN,
    Dialect,
    find_dialect,
    row_too_long,
    scan,
    single_quoted_separator,
    with_double_quotes,
)
from tallybayes.data.read.formats.csv_numbers import parse_numbers
from tallybayes.data.read.header import Row
from tallybayes.data.read.layout import HEAD_ROWS, TAIL_ROWS, Layout, count_footers, find_layout
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import LINE, PIECE_BYTES, StoredTable, Wanted
from tallybayes.data.read.text import TextFile
from tallybayes.data.schema import Schema
from tallybayes.data.source import even_runs
from tallybayes.errors import DataError
from tallybayes.messages import Message, Setting, plural

_DECLARED = re.compile(rb'"?sep=(.)"?[,;\t]*(\r\n|\r|\n)', re.IGNORECASE)
_HEAD_BYTES = 1 << 19
_LARGE_BYTES = 16 << 20
"""A smaller file does not repay compiling the parser of numbers."""


@dataclass(frozen=True, eq=False)
class Lines:
    """The rows between two places in a file."""

    text: TextFile
    dialect: Dialect
    layout: Layout
    body: int
    """Where the file's first row of data starts."""
    start: int
    stop: int
    decimal: str
    """The mark in the columns that are wanted as numbers."""

    def read(self, wanted: Wanted = None) -> pa.Table:
        data = self.text.read(self.start, self.stop)
        table = self.parse(data, wanted) if wanted else None
        if table is None:
            table = self.parse(data, None)
        if table is None:
            rows = [row for _, row in self._rows(data)]
            columns = zip(*rows, strict=True) if rows else [[]] * self.layout.width
            table = arrow.table_of(list(map(arrow.texts, columns)))
        return table

    def parse(self, data: bytes, wanted: Wanted) -> pa.Table | None:
        """The table, or None if the rows need more care than Arrow takes."""
        separator, width = self.dialect.separator, self.layout.width
        if separator == " " and b'"' not in data:
            data = b"\n".join(b" ".join(line.split()) for line in data.splitlines())
        elif not separator.isascii() or (b'"' in data and self._has_padded_quotes(data)):
            return None
        types, table = wanted or dict.fromkeys(range(width), arrow.TEXT), None
        if self.text.size > _LARGE_BYTES and list(types.values()).count(pa.float64()) >= width / 2:
            table = parse_numbers(data, width, types, separator, self.decimal, self.dialect.quoted)
        if table is None and (table := self._by_arrow(data, types)) is None:
            return None
        skipped = _rows_without_data(table, list(types), self.layout)
        if not wanted:
            return table.filter(arrow.from_numpy(~skipped)) if skipped.any() else table
        columns, unread = dict(zip(wanted, table.columns, strict=True)), pa.nulls(table.num_rows)
        return None if skipped.any() else arrow.table_of([columns.get(at, unread) for at in range(width)])

    def _by_arrow(self, data: bytes, types: Mapping[int, pa.DataType]) -> pa.Table | None:
        names, quote = list(map(str, range(self.layout.width))), self.dialect.quoted and '"'
        try:
            return pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=len(data) + 1),
                pyarrow.csv.ParseOptions(
                    delimiter=self.dialect.separator, quote_char=quote, newlines_in_values=True
                ),
                pyarrow.csv.ConvertOptions(
                    column_types={names[place]: kind for place, kind in types.items()},
                    include_columns=[names[place] for place in types],
                    null_values=list(NUMBER_MARKERS),
                    decimal_point=self.decimal,
                ),
            )
        except pa.ArrowInvalid:
            return None

    def _has_padded_quotes(self, data: bytes) -> bool:
        separator = self.dialect.separator.encode()
        return self.dialect.quoted and (
            separator == b" " or re.search(re.escape(separator) + b' +"', data) is not None
        )

    def _rows(self, data: bytes) -> Iterator[tuple[int, Row]]:
        """The rows of data, each with the number of this piece's lines before it."""
        lines = io.StringIO(self.text.decode(data, self.start), newline="")
        width, count = self.layout.width, 0
        for before, cells in self.dialect.rows(lines):
            if (row := self.layout.fitted(cells)) is None:
                continue
            if len(row) != width:
                raise _ragged(self._place(count, before), row, width, self.dialect)
            count += 1
            yield before, row

    def locate(self, row: int) -> str:
        before, _ = next(islice(self._rows(self.text.read(self.start, self.stop)), row, None))
        return self._place(row, before)

    def _place(self, row: int, lines_before: int) -> str:
        if self.start > self.body:
            cuts = scan(replace(self.text, size=self.start), self.body, self.dialect, []).cuts
            for first, last in even_runs(len(cuts) - 1, (self.start - self.body) / PIECE_BYTES):
                row += replace(self, start=cuts[first], stop=cuts[last]).read({0: arrow.TEXT}).num_rows
        return Message(
            "row {row} ({unit} {line})",
            row=row + 1,
            unit=LINE,
            line=self.text.line_at(self.start) + lines_before,
        )


@dataclass(frozen=True, eq=False)
class Scattered:
    """Rows from several places, parsed in one call because each call costs a little for every column."""

    places: list[Lines]

    def read(self, wanted: Wanted = None) -> pa.Table:
        data = b"".join(lines.text.read(lines.start, lines.stop) for lines in self.places)
        table = self.places[0].parse(data, None)
        return pa.concat_tables(lines.read() for lines in self.places) if table is None else table


def _ragged(place: str, row: Row, width: int, dialect: Dialect) -> DataError:
    mark = {"\t": Message("a tab"), " ": Message("a space")}.get(dialect.separator, repr(dialect.separator))
    remedy = Message("Add its empty cells")
    if len(row) > width:
        remedy = Message("Put quotes around a cell that holds {mark}", mark=mark)
    elif len(row) + "".join(row).count("，") == width:
        remedy = Message("Write its '，' as {mark}", mark=mark)
    return DataError(
        "{row} has {cells}, but the table has {width} columns. {remedy}, or check {separator}.",
        row=place,
        cells=plural("{n} cell", "{n} cells", len(row)),
        width=width,
        remedy=remedy,
        separator=Setting("separator"),
    )


def _rows_without_data(table: pa.Table, places: list[int], layout: Layout) -> np.ndarray:
    """The rows that, for all these columns show, are empty or repeat the header."""
    empty = np.ones(table.num_rows, bool)
    repeats = np.full(table.num_rows, layout.header is not None and layout.width > 1)
    for column, place in enumerate(places):
        cells = arrow.whole(table.column(column))
        if arrow.is_number(cells):
            empty &= np.isnan(arrow.to_numpy(cells, np.nan))
            repeats[:] = False
        else:
            coded = pa.types.is_dictionary(cells.type)
            values = cells.dictionary if coded else cells
            rows = arrow.to_numpy(cells.indices) if coded else slice(None)
            if empty.any():
                blank = arrow.to_numpy(pc.binary_length(values)) == 0
                empty &= (blank | arrow.to_numpy(pc.ascii_is_space(values)))[rows]
            if layout.header and repeats.any():
                name = layout.header[place]
                repeats &= arrow.to_numpy(pc.is_in(values, value_set=arrow.texts([name, "\ufeff" + name])))[
                    rows
                ]
        if not (empty.any() or repeats.any()):
            break
    return empty | repeats


def read_delimited(text: TextFile, name: str, options: ReadOptions, schema: Schema | None) -> StoredTable:
    """Find the table in a file of separated values."""
    start = len(codecs.BOM_UTF8) * (text.read(0, 3) == codecs.BOM_UTF8)
    separator = options.separator_mark
    if declared := _DECLARED.match(text.read(start, start + 4096)):
        start, separator = start + declared.end(), separator or declared[1].decode(errors="replace")
    raw_lines = _first_lines(text, start)
    if mark := single_quoted_separator(raw_lines):
        text = text.rewritten(partial(with_double_quotes, mark))
        raw_lines = _first_lines(text, start)
    check_width(min((max(map(line.count, b",;\t|")) + 1 for line in raw_lines[:9]), default=0))
    lines = [line.decode(errors="replace") for line in raw_lines]
    dialect = Dialect(separator) if separator else _dialect(lines, schema)
    found = scan(text, start, dialect, lines)
    dialect = found.dialect

    numbered = list(dialect.rows(lines))
    head = [row for _, row in numbered]
    layout = find_layout(head, options.header, schema)
    lines_above = numbered[layout.body][0] if layout.body < len(head) else len(lines)
    body = start + sum(map(len, raw_lines[:lines_above]))
    stop, footers = _end_of_table(text, body, dialect, head[layout.body :], layout.width)
    names = tidy_names(layout.header or [""] * layout.width)

    cuts = [body, *(cut for cut in found.cuts if body < cut < stop), stop]
    whole = Lines(
        text,
        dialect,
        replace(layout, notes=[]),
        body,
        body,
        stop,
        _usual_decimal(head[layout.body :], dialect),
    )
    # Each column costs a little in every batch, so a wide table has larger ones.
    piece_bytes = max(min(PIECE_BYTES, (stop - body) / 4), 4 * CHUNK_BYTES, 2000 * layout.width)
    runs = even_runs(len(cuts) - 1, (stop - body) / piece_bytes)
    probes = [replace(whole, start=cuts[at], stop=cuts[at + 1]) for at in spread(len(cuts) - 1)]
    scattered = [Scattered(probes[first:last]) for first, last in even_runs(len(probes), 2000 / layout.width)]
    return StoredTable(
        name,
        names,
        [replace(whole, start=cuts[first], stop=cuts[last]) for first, last in runs],
        scattered if len(cuts) - 1 > PROBES else None,
        named=not all(map(is_nameless, names)),
        kinds=layout.kinds,
        target=layout.target,
        decimal="." if dialect.separator == "," else "",
        unlikely_decimal={",": ",", ";": "."}.get(dialect.separator, ""),
        parsed_decimal=whole.decimal,
        notes=[*layout.notes, *footers],
    )


def _usual_decimal(rows: list[Row], dialect: Dialect) -> str:
    """The mark that most numbers seem to have. A column with the other one is only read more slowly."""
    cells = " ".join(cell for row in rows[:10] for cell in row[:50])
    commas, points = (len(re.findall(rf"\d[{mark}]\d", cells)) for mark in ",.")
    return "," if commas > points and dialect.separator != "," else "."


def _first_lines(text: TextFile, start: int) -> list[bytes]:
    """Enough whole lines to show the layout: many short ones, or a few long ones."""
    size = 1 << 15
    while True:
        lines = text.read(start, start + size).splitlines(keepends=True)
        sizes = list(map(len, lines))
        if max(sizes, default=0) > MAX_ROW_BYTES:
            raise row_too_long(sizes.index(max(sizes)) + 1)
        if start + size >= text.size:
            return lines[:HEAD_ROWS]
        if len(lines) > (HEAD_ROWS if size < _HEAD_BYTES else 8) or size > 64 * _HEAD_BYTES:
            return lines[:-1][:HEAD_ROWS]
        size *= 4


def _dialect(lines: list[str], schema: Schema | None) -> Dialect:
    """The dialect of a file. One for a model of a single text column may be a plain list of texts."""
    dialect = find_dialect(lines[:60])
    if schema is None or [column.kind for column in schema.columns if column.kind != "ignore"] != ["text"]:
        return dialect
    rows = [row for _, row in dialect.rows(lines) if row]
    name = name_key(schema.features("text")[0])
    if dialect.separator in "\t|" or any(len(row) > 1 and name in map(name_key, row) for row in rows[:3]):
        return dialect
    has_labels = any(len(set(cells)) < len(cells) for cells in zip(*rows, strict=False))
    return (
        dialect if dialect.separator != " " and dialect.agreement(lines) > 0.9 and has_labels else ONE_COLUMN
    )


def _end_of_table(
    text: TextFile, body: int, dialect: Dialect, head: list[Row], width: int
) -> tuple[int, list[str]]:
    """Where the last row of data ends, and a note on what follows it."""
    start = max(body, text.size - (1 << 14) - 200 * width)
    lines = text.read(start).splitlines(keepends=True)[1:][-TAIL_ROWS:]
    # A line with an odd number of quotes may be the end of a longer row.
    odd = [at for at, line in enumerate(lines) if dialect.quoted and line.count(b'"') % 2]
    lines = lines[odd[-1] + 1 :] if odd else lines
    rows = [row for line in lines for _, row in dialect.rows([line.decode(errors="replace")])]
    count, notes = count_footers(rows, head, width)
    return text.size - sum(map(len, lines[len(lines) - count :])), notes
