import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tallybayes.data.read.frames import frame_source
from tallybayes.data.read.memory import source_of
from tallybayes.errors import DataError

COLUMNS = {"size": [1.5, None, 3.0], "box": ["s", "l", None]}
ROWS = [[1.5, "s"], [None, "l"], [3.0, None]]

NAMED = {
    "dict": lambda: COLUMNS,
    "records": lambda: [dict(zip(COLUMNS, row, strict=True)) for row in ROWS],
    "pandas": lambda: pd.DataFrame(COLUMNS, index=[5, 3, 9]),
    "pandas objects": lambda: pd.DataFrame(COLUMNS, dtype=object),
    "pandas nullable": lambda: pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas on Arrow": lambda: pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
    "pandas categorical": lambda: pd.DataFrame(COLUMNS).astype({"box": pd.CategoricalDtype(["l", "m", "s"])}),
    "pandas sparse": lambda: pd.DataFrame(COLUMNS).astype({"size": pd.SparseDtype(float)}),
    "pandas mixed objects": lambda: pd.DataFrame({"size": ["1.5", pd.NA, 3], "box": ["s", "l", np.nan]}),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "polars categorical": lambda: pl.DataFrame(COLUMNS).cast({"box": pl.Categorical}),
    "polars enum": lambda: pl.DataFrame(COLUMNS).cast({"box": pl.Enum(["l", "s"]), "size": pl.Float32}),
    "Arrow": lambda: pa.table(COLUMNS),
    "Arrow in chunks": lambda: pa.concat_tables([pa.table(COLUMNS)[:1], pa.table(COLUMNS)[1:]]),
    "Arrow batch": lambda: pa.record_batch(COLUMNS),
}


@pytest.mark.parametrize("container", NAMED)
def test_every_container_gives_the_same_batch(contents, container):
    source = frame_source(NAMED[container]())
    assert contents(source).columns == COLUMNS
    assert contents(frame_source(NAMED[container](), schema=frame_source(COLUMNS).schema)).columns == COLUMNS


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("n_rows", [0, 1, 300_000])
def test_frames_of_any_length(library, n_rows):
    frame = library({name: cells * 100_000 for name, cells in COLUMNS.items()})[:n_rows]
    source = frame_source(frame, schema=None if n_rows > 1 else frame_source(COLUMNS).schema)
    assert sum(batch.n_rows for batch in source) == source.n_rows == n_rows
    assert source.schema.features("category") == ["box"]


@pytest.mark.parametrize(
    "rows", [ROWS, np.array(ROWS, object), np.array([["1.5", "s"], ["", "l"], ["3", "?"]])]
)
def test_rows_without_names(contents, rows):
    assert contents(frame_source(rows)).columns == {"x0": COLUMNS["size"], "x1": COLUMNS["box"]}
    assert contents(frame_source(rows, schema=frame_source(COLUMNS).schema)).columns == COLUMNS


@pytest.mark.parametrize(
    "container", [list, tuple, iter, pd.Series, pl.Series, pa.array, lambda x: np.array(x, object)]
)
def test_texts(contents, container):
    assert contents(frame_source(container(["hi", None, "茶很好"]))).columns == {"text": ["hi", "", "茶很好"]}


def test_text_that_is_not_unicode(contents):
    assert contents(frame_source(["a\udc80b", "c"])).columns == {"text": ["a?b", "c"]}


def test_one_row_as_a_dict(contents):
    found = contents(frame_source({"box": "l", "size": 2, "more": 1}, schema=frame_source(COLUMNS).schema))
    assert found.columns == {"size": [2], "box": ["l"]}


def test_numbers_are_matched_by_name_and_not_copied():
    frame = pd.DataFrame(np.arange(6.0).reshape(3, 2), columns=["a", "b"])
    source = frame_source(frame)
    assert np.shares_memory(source.read(0).numeric, frame.to_numpy())
    assert (
        frame_source(frame[["b", "a"]], schema=source.schema).read(0).numeric.tolist()
        == frame.to_numpy().tolist()
    )


def test_identifiers_leave_frames_but_not_arrays():
    rows = [[f"C{row}", row, 0.5] for row in range(30)]
    assert frame_source(pd.DataFrame(rows, columns=["who", "id", "x"])).schema.features("numeric") == ["x"]
    assert [column.kind for column in frame_source(rows).schema.columns] == ["category", "numeric", "numeric"]


def test_other_types(contents):
    frame = pd.DataFrame(
        {
            "flag": [True, False],
            "grade": pd.Categorical([1, 2]),
            "band": pd.cut([1, 9], [0, 5, 10]),
            "wait": pd.to_timedelta([1, 2], "min"),
            "when": pd.to_datetime(["1970-01-02 12:00"] * 2).tz_localize("Asia/Shanghai"),
            "day": [datetime.date(1970, 1, 3)] * 2,
            "month": pd.period_range("1970-01", periods=2, freq="M"),
        }
    )
    found = contents(frame_source(frame)).columns
    assert (found["flag"], found["grade"], found["band"]) == (
        ["True", "False"],
        ["1", "2"],
        ["(0, 5]", "(5, 10]"],
    )
    assert (found["wait"], found["when (time)"], found["day (time)"]) == ([60, 120], [1.5, 1.5], [2, 2])
    assert found["month (time)"] == [0, 31]


def test_whole_numbers_are_one_category_whatever_their_type(contents):
    schema = frame_source({"grade": [1, 2]}, kinds={"grade": "category"}).schema
    assert contents(frame_source({"grade": [2.0, np.nan]}, schema=schema)).columns == {"grade": ["2", None]}


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("one text", "Put a single text in a list"),
        ([1.5, 2.5], "Reshape your data"),
        ([[1, "a"], [2]], "row 2 has 1 values"),
        ({"a": [1, 2], "b": [1]}, "'a' has 2 values, but 'b' has 1"),
        (pd.DataFrame({"a": [1j]}), "Complex data"),
        ({"a": [*map(str, range(40)), "oops"]}, "row 41, column 'a': 'oops' is not a number"),
        (pd.DataFrame(np.zeros((1, 100_001))).add_prefix("c"), "past the limit"),
    ],
)
def test_refusals(X, message):
    with pytest.raises(DataError, match=message):
        list(frame_source(X))


def test_one_row_of_a_pandas_frame(contents):
    frame = pd.DataFrame(COLUMNS)
    row = frame_source(frame.iloc[0][::-1], schema=frame_source(frame).schema)
    assert contents(row).columns == {"size": [1.5], "box": ["s"]}


def test_names_stay_as_given_and_match_loosely(contents):
    schema = frame_source(pd.DataFrame({"a ": [1.5], "b": [2.5]})).schema
    assert schema.features("numeric") == ["a ", "b"]
    assert contents(frame_source({"b": [1], "a": [2]}, schema=schema)).columns == {"a ": [2], "b": [1]}


def test_a_model_without_names_takes_a_frame_by_position_and_a_dict_by_key():
    schema = source_of(np.zeros((2, 2))).schema
    assert source_of(pd.DataFrame({"x1": [1.0], "x0": [2.0]}), schema=schema).read(0).numeric.tolist() == [
        [1, 2]
    ]
    assert source_of({"x1": [1.0], "x0": [2.0]}, schema=schema).read(0).numeric.tolist() == [[2, 1]]


def test_polars_integers_that_arrow_lacks(contents):
    wide = pl.Series([1, 2], dtype=pl.Int128)
    assert contents(source_of(pl.DataFrame({"n": wide}), wide)).content == ({"n": [1, 2]}, [1, 2])


@pytest.mark.parametrize(
    ("y", "labels"),
    [
        (pd.Series([0, 1], dtype=pd.SparseDtype(int)), [0, 1]),
        (pd.Series(["a", None], dtype=pd.SparseDtype(object)), ["a", None]),
        (np.array(["2024-01-02", "NaT"], "datetime64[ns]"), ["2024-01-02", None]),
        (
            pd.Series(pd.to_datetime(["2024-01-02 00:00", "2024-01-02 10:30"])),
            ["2024-01-02", "2024-01-02T10:30"],
        ),
    ],
)
def test_labels_of_other_types(contents, y, labels):
    assert contents(source_of(np.zeros((2, 1)), y)).labels == labels
