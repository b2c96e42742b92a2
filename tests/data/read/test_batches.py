import datetime
import pickle

import numpy as np
import pandas as pd
import pytest

from tallybayes.data.read.batches import RowBuilder
from tallybayes.data.read.memory import source_of
from tallybayes.data.source import Source
from tallybayes.errors import DataError

CELLS = {
    "size": [1.125, 2, True, None, np.nan, "1,5", "?", np.float32(2.5), np.int8(3), pd.NA],
    "weight": [999, 5.0, "999 kg", "7 kg"],
    "box": ["s", " S ", 1, 1.0, True, None, np.nan, "NA", np.float32(0.1)],
    "day": [
        "2024-03-04",
        "25/03/2024",
        None,
        datetime.date(2024, 1, 2),
        pd.Timestamp("2024-01-01 23:00+08:00"),
    ],
    "note": ["two words", "", None, "NA", 7],
}


@pytest.fixture
def schema(read):
    text = "size;weight;box;day;note;y\n1,5;5 kg;s;25/01/2024;a b;p\n2,5;6 kg;l;26/01/2024;c d;q\n"
    return read(text, kinds={"note": "text"}, missing={"weight": 999}).schema


def test_one_row_is_read_as_a_table_is(contents, schema):
    builder = RowBuilder(schema)
    for turn in range(20):  # The second time, each cell is remembered.
        row = {name: cells[turn % len(cells)] for name, cells in CELLS.items()}
        table = source_of({name: [cell] for name, cell in row.items()}, schema=schema)
        assert contents(Source.of(builder.batch(row))).columns == contents(table).columns


def test_a_bad_cell_in_one_row_gets_the_full_message(schema):
    with pytest.raises(DataError, match="row 1, column 'size': 'big' is not a number"):
        list(source_of(dict.fromkeys(CELLS) | {"size": "big"}, schema=schema))


def test_what_was_asked_is_not_pickled(schema):
    source_of(dict.fromkeys(CELLS) | {"box": "secret"}, schema=schema)
    assert b"secret" not in pickle.dumps(schema)
