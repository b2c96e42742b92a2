"""A look at data before any model: its first cells, how it is understood, and single rows as a user would type them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import dense
from tallybayes.data.names import check_width
from tallybayes.data.read.formats.registry import read_file
from tallybayes.data.read.stored import StoredTable, in_file
from tallybayes.data.schema import NUMBER_KINDS, Label, Schema
from tallybayes.data.source import Source
from tallybayes.messages import Message
from tallybayes.scoring.phrases import spell_time
from tallybayes.training.folds import ClassCounts
from tallybayes.training.model import Model
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.predict import Answers
from tallybayes.workflows.reading import Files, no_such_row

FIRST_ROWS = 20


@dataclass(frozen=True)
class FirstRows:
    """The top of a table. An empty cell is None."""

    names: Sequence[str]
    rows: Sequence[Sequence[Any]]

    @classmethod
    def of(cls, names: Sequence[str], columns: Sequence[pa.Array]) -> "FirstRows":
        return cls(names, list(zip(*(column[:FIRST_ROWS].to_pylist() for column in columns), strict=True)))


@dataclass(frozen=True)
class DataSummary:
    """How data was understood."""

    schema: Schema
    n_rows: int
    classes: dict[Label, int]
    """The rows of each."""
    notes: Sequence[str]


def first_rows(data: Files) -> FirstRows | None:
    """A file's first cells as they stand, also where no target or kinds can be told. None if it is no one table."""
    paths = data.on_disk()
    if len(paths) != 1:
        return None
    with in_file(name := str(data.paths[0])):
        stored = read_file(paths[0], name, data.options, None)
        if not (isinstance(stored, StoredTable) and stored.pieces):
            return None
        return FirstRows.of(stored.names, stored.pieces[0].read().columns)


def summarise_data(data: Files, monitor: Monitor) -> DataSummary:
    """Read every row, so that a bad cell is found now."""
    with monitor.working(Message("Reading")) as threads:
        source = data.open()
        found = ClassCounts.of(source, threads)
    classes = dict(zip(found.classes, found.counts.tolist(), strict=True))
    return DataSummary(source.schema, found.n_rows, classes, source.notes)


def first_predictions(model: Model, data: Files, answers: Answers) -> tuple[FirstRows, FirstRows]:
    """The answers for the first rows, and the cells of those rows."""
    batch = data.open(model.schema, labelled=False, keep_cells=True).read(0)
    added = answers.columns(model, batch[:FIRST_ROWS])
    cells = batch.cells
    return FirstRows.of(list(added), list(added.values())), FirstRows.of(cells.column_names, cells.columns)


def row_values(source: Source, row: int) -> dict[str, str]:
    """A row, counted from 1, as the pairs of a `TypedRow` that is read the same."""
    check_width(source.schema.n_columns)
    before = 0
    for batch in source:
        if before < row <= before + batch.n_rows:
            return _spelled(batch[row - before - 1 : row - before])
        before += batch.n_rows
    raise no_such_row(source, before, row)


def _spelled(row: Batch) -> dict[str, str]:
    """The values are those that were understood, in the model's notation, which need not be the file's."""
    schema, found = row.schema, dict[str, Any]()
    for block in NUMBER_KINDS:
        if (matrix := getattr(row, block)) is not None:
            found |= zip(schema.features(block), dense(matrix)[0].tolist(), strict=True)
    if row.category is not None:
        cells = zip(schema.features("category"), row.category.levels, row.category.codes[0], strict=True)
        found |= {name: str(levels[code]) if code >= 0 else "" for name, levels, code in cells}
    found |= zip(schema.features("text"), (texts.tolist()[0] for texts in row.text), strict=True)
    values = {}
    for column in schema.single_columns:
        value = found.get(column.features("numeric")[0] if column.kind == "date" else column.name, "")
        if isinstance(value, float) and math.isnan(value):
            value = ""
        elif isinstance(value, float) and column.kind == "date":
            value = spell_time(value)
        elif isinstance(value, float):
            value = repr(value).removesuffix(".0").replace(".", column.decimal or ".")
        if column.kind != "ignore":
            values[column.name] = value
    return values


def known_values(model: Model) -> dict[str, list[str]]:
    """The values of each category column that the model can name."""
    names, found = model.schema.features("category"), dict[str, list[str]]()
    for part in model.description.parts:
        for feature in getattr(getattr(part, "naive", part), "features", ()):
            if feature.values is not None:
                found[names[feature.column]] = sorted(map(str, feature.values))
    return found
