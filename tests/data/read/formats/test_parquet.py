import datetime
import decimal
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tallybayes.data.read.files import open_data
from tallybayes.data.read.formats import parquet


@pytest.fixture
def saved(tmp_path):
    def saved(columns, **options):
        pq.write_table(pa.table(columns), tmp_path / "data.parquet", **options)
        return tmp_path / "data.parquet"

    return saved


def test_types(read, saved):
    columns = {
        "small": pa.array([1, None], pa.int8()),
        "money": [decimal.Decimal("1.50"), decimal.Decimal("2.25")],
        "box": pa.array(["s", "l"]).dictionary_encode(),
        "day": [datetime.date(1970, 1, 2), None],
        "tags": [["a"], ["b"]],
        "nothing": [None, None],
        "label": [True, False],
    }
    found = read(saved(columns))
    assert found.columns == {
        "small": [1, None],
        "money": [1.5, 2.25],
        "box": ["s", "l"],
        "day (time)": [1, None],
        "day (month)": ["Jan", None],
        "day (weekday)": ["Fri", None],
        "tags": ['["a"]', '["b"]'],
    }
    assert found.labels == [True, False]


def test_index_of_pandas_is_not_the_target(read, tmp_path):
    pd.DataFrame({"x": [1.5, 2, 3], "y": list("aba")}, index=[7, 2, 5]).to_parquet(tmp_path / "data.parquet")
    assert read(tmp_path / "data.parquet").content == ({"x": [1.5, 2, 3]}, list("aba"))


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(parquet, "PIECE_BYTES", 1000)
    monkeypatch.setattr(parquet, "_SMALL_BYTES", 1000)


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize("group_rows", [70, 499, 1700, 10_000])
def test_parts_are_independent_whatever_the_row_groups(saved, group_rows):
    x = np.arange(10_000) + 0.5
    source = open_data(saved({"x": x, "label": x // 2500}, row_group_size=group_rows))
    parts = pickle.loads(pickle.dumps(source.parts))
    order = np.random.default_rng(0).permutation(len(parts))
    with ThreadPoolExecutor(3) as pool:
        batches = dict(zip(order, pool.map(lambda place: parts[place](), order), strict=True))
    assert max(batch.n_rows for batch in batches.values()) <= 500
    assert np.concatenate([batches[place].numeric[:, 0] for place in sorted(order)]).tolist() == x.tolist()
    assert sum(batch.n_rows for batch in source) == source.n_rows == 10_000


@pytest.mark.usefixtures("small_pieces")
def test_sample_reaches_the_end_of_a_sorted_group(read, saved):
    found = read(saved({"x": np.arange(9000) / 2, "label": ["1"] * 8000 + ["other"] * 1000}))
    assert set(found.labels) == {"1", "other"}


@pytest.mark.usefixtures("small_pieces")
def test_late_infinity_has_its_row(refusal, saved):
    x = np.arange(9000) / 2
    x[8765] = np.inf
    assert "row 8766, column 'x'" in refusal(saved({"x": x, "label": ["a", "b"] * 4500}, row_group_size=2000))


def test_damaged_and_empty(refusal, saved):
    whole = saved({"x": [1.5, 2], "label": ["a", "b"]}).read_bytes()
    assert "not a whole Parquet file" in refusal(whole[:-9], "cut.parquet")
    assert "not a whole Parquet file" in refusal(whole[:4] + bytes(60) + whole[64:], "hole.parquet")
    assert "no rows" in refusal(saved({"x": pa.array([], pa.int8()), "label": pa.array([], pa.int8())}))
