import math
from pathlib import Path
from typing import NamedTuple

import pytest

from tallybayes.command_line import as_flag
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import dense
from tallybayes.data.read.files import open_data
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.source import Source
from tallybayes.errors import TallyError
from tallybayes.messages import speaking


@pytest.fixture(autouse=True)
def _options_as_flags():
    with speaking(spell=as_flag):
        yield


class Read(NamedTuple):
    """All that a source holds, as plain lists with None for missing."""

    source: Source
    columns: dict
    labels: list | None

    @property
    def schema(self):
        return self.source.schema

    @property
    def kinds(self):
        return {column.name: column.kind for column in self.schema.columns}

    @property
    def notes(self):
        return " ".join(map(str, self.source.notes))

    @property
    def content(self):
        return self.columns, self.labels


def _contents(source):
    batch, columns = Batch.stack(list(source)), {}
    for block in ("numeric", "count", "binary"):
        if (matrix := getattr(batch, block)) is not None:
            for name, values in zip(source.schema.features(block), dense(matrix).T.tolist(), strict=True):
                columns[name] = [None if math.isnan(value) else value for value in values]
    for place, name in enumerate(source.schema.features("category")):
        levels = [*batch.category.levels[place], None]
        columns[name] = [levels[code] for code in batch.category.codes[:, place]]
    columns.update(zip(source.schema.features("text"), (text.tolist() for text in batch.text), strict=True))
    labels = batch.labels and [(*batch.labels.classes, None)[code] for code in batch.labels.codes]
    return Read(source, columns, labels)


@pytest.fixture(scope="session")
def contents():
    return _contents


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name, or take a path, and read it whole."""

    def read(content, name="data.csv", *, schema=None, labelled=True, **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return _contents(open_data(path, ReadOptions(**options), schema=schema, labelled=labelled))

    return read


@pytest.fixture
def refusal(read):
    """The message with which `read` refuses something."""

    def refusal(*arguments, **options):
        with pytest.raises(TallyError) as caught:
            read(*arguments, **options)
        return str(caught.value)

    return refusal


@pytest.fixture
def column(read):
    """Read some cells as the column `x` of a file."""

    def column(*cells, name="x", **options):
        rows = [f"{cell}\t{row % 3}\t{'ab'[row % 2]}\n" for row, cell in enumerate(cells)]
        return read(f"{name}\tother\tlabel\n" + "".join(rows), "data.tsv", **options)

    return column


@pytest.fixture
def files():
    """The folder of small files with invented values."""
    return Path(__file__).with_name("files")
