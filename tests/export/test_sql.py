import sqlite3
from contextlib import closing
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot.dialects import Dialects

import tallybayes as tb
from tallybayes.export.sql.query import sql_of

each_dialect = pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres"])


def written(model, dialect, table="data"):
    return sql_of(model.model_.description, dialect, table, False)


def assert_agrees(result, model, X):
    np.testing.assert_allclose(
        result.filter(regex="^p_").to_numpy(float), model.predict_proba(X), atol=1e-9, rtol=0
    )


@pytest.fixture(scope="module")
def binned(people):
    X, y = people(200)
    return tb.TAN(bins=5, kinds=people.kinds).fit(X, y), X.head(30)


@each_dialect
def test_other_columns_and_repeated_rows_pass_through(binned, query, dialect):
    model, X = binned
    X = pd.concat([X, X], ignore_index=True)
    table = 'my "table"; --'
    result = query(dialect, written(model, dialect, table), X.assign(highest=range(len(X))), table)
    assert result["highest"].tolist() == list(range(len(X)))
    assert_agrees(result, model, X)


@each_dialect
def test_categories_are_read_from_truth_values_numbers_and_stray_spaces(query, dialect):
    X = pd.DataFrame(
        {"paid": ["yes", "no", "no"] * 4, "grade": list("1223") * 3, "city": ["New York", "Rome"] * 6}
    )
    model = tb.NaiveBayes(kinds={"grade": "category"}).fit(X, list("aabbbabaabbb"))
    stored = pd.DataFrame(
        {"paid": X.paid == "yes", "grade": X.grade.astype(float), "city": [" New  York", "Rome "] * 6}
    )
    assert_agrees(query(dialect, written(model, dialect), stored), model, X)


@pytest.mark.parametrize("target", ["duckdb", "sqlite", "postgres", "onnx"])
def test_declared_markers_are_missing(score, target):
    X = pd.DataFrame(
        {"x": [-99.0, 1, 2, 3, 5, 6, 8, -99], "c": ["p", "none", "q", "p", "q", "q", "none", "p"]}
    )
    clean = X.mask(X.isin([-99, "none"]))
    model = tb.NaiveBayes().fit(clean, list("aaaabbbb"))
    marked = (replace(c, missing=(m,)) for c, m in zip(model.schema_.columns, ["-99", "none"], strict=True))
    description = replace(model.model_.description, schema=replace(model.schema_, columns=tuple(marked)))
    assert_agrees(score(target, description, X), model, clean)


@each_dialect
@pytest.mark.parametrize("kind", [tb.NaiveBayes, tb.AODE])
def test_extreme_numbers_and_empty_columns_raise_no_error(query, dialect, kind):
    X = pd.DataFrame({"x": [-1.0, 1, -2, 2], "c": list("ppqp"), "empty": pd.Series([None] * 4, dtype=object)})
    model = kind(kinds={"empty": "category"}).fit(X, list("aabb"))
    X["x"] = [1e-200, 1e140, 0, -60]
    assert_agrees(query(dialect, written(model, dialect), X), model, X)


def test_nan_and_sqlites_empty_text_are_missing_numbers():
    model = tb.NaiveBayes().fit({"x": [1.0, 2, 5, 7, 9]}, list("aabbb"))
    for connect, dialect, cell in [
        (duckdb.connect, "duckdb", "'NaN'::DOUBLE"),
        (sqlite3.connect, "sqlite", "''"),
    ]:
        with closing(connect(":memory:")) as connection:
            connection.execute(f"CREATE VIEW data AS SELECT {cell} AS x")
            assert connection.execute(written(model, dialect)).fetchone()[1:] == (
                "b",
                pytest.approx(0.4),
                0.6,
            )


def test_sqlite_does_not_take_an_absent_column_for_a_text(query):
    model = tb.NaiveBayes().fit({"colour": list("rrgg")}, list("aabb"))
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        query("sqlite", written(model, "sqlite"), pd.DataFrame({"color": ["r"]}))


@each_dialect
def test_every_number_on_a_cut_stays_below_it(query, dialect):
    edges = np.sort(np.random.default_rng(0).lognormal(0, 5, 250))
    X = pd.DataFrame({"x": np.concatenate([edges, np.nextafter(edges, np.inf)])})
    model = tb.NaiveBayes("bins", bins=edges.tolist()).fit(X, np.random.default_rng(1).integers(0, 3, len(X)))
    assert_agrees(query(dialect, written(model, dialect), X), model, X)


@each_dialect
def test_a_wide_model_stays_within_the_engines_limits(query, dialect):
    """More tables than one SELECT can join, more numbers than it has columns, and a long list of values."""
    rng = np.random.default_rng(0)
    X = (
        pd.DataFrame(rng.normal(size=(400, 70)))
        .add_prefix("x")
        .assign(shop=[f"s{n}" for n in rng.integers(0, 300, 400)])
    )
    model = tb.NaiveBayes("bins", bins=14, kinds={"shop": "category"}).fit(X, np.arange(400) % 26)
    assert_agrees(query(dialect, written(model, dialect), X.head(5)), model, X.head(5))


@pytest.mark.parametrize("target", ["duckdb", "sqlite", "postgres", "onnx"])
def test_a_model_that_reads_no_column_gives_every_row_the_prior(score, target):
    X = pd.DataFrame({"x": [1.0, 2, 1, 2, 1, 2]})
    description = replace(tb.NaiveBayes().fit(X, [0, 0, 1, 1, 1, 1]).model_.description, parts=())
    result = score(target, description, X)
    assert result["predicted"].tolist() == [1] * 6
    assert result["p_0"].astype(float).tolist() == pytest.approx([1 / 3] * 6)


@pytest.mark.parametrize("dialect", ["mysql", "tsql", "bigquery", "snowflake", "spark", "trino", "oracle"])
def test_another_dialect_means_the_same_when_it_is_translated_back(people, query, dialect):
    X, y = people(200)
    X = X.set_axis(list("abcdefgh"), axis=1).drop(columns=["e"] * (dialect == "oracle"))
    model = tb.TAN(bins=4).fit(X, y)
    (sql,) = sqlglot.transpile(written(model, dialect), dialect, "duckdb")
    X = X.head(30)
    assert_agrees(query("duckdb", sql, X.assign(n=range(30))).sort_values("n"), model, X)


def test_every_dialect_can_be_named():
    model = tb.NaiveBayes().fit({"x": [1, 2, 4, 7], "c": list("ppqp")}, list("aabb"))
    for dialect in filter(None, (one.value for one in Dialects)):
        assert "p_b" in written(model, dialect)
    with pytest.raises(tb.OptionError, match=r"'db2000' is not a dialect.*sqlite"):
        written(model, "db2000")


def test_the_header_states_what_is_expected_and_stays_a_comment(query):
    X = pd.DataFrame({"a\nDROP TABLE data; --": ["x*/y", "z", "z", "z"], "n": [1.0, 2, 4, 8]})
    model = tb.NaiveBayes().fit(X, list("aabb"))
    sql = written(model, "sqlite")
    assert (
        '--   "a\\nDROP TABLE data; --": text, spelled exactly as one of "x*/y", "z"\n--   "n": a number\n'
        in sql
    )
    assert_agrees(query("sqlite", sql, X), model, X)


def test_names_that_the_database_would_confuse_are_refused():
    model = tb.NaiveBayes().fit({"x": [1, 2, 4, 7], "X": [2, 1, 5, 9]}, list("aabb"))
    with pytest.raises(tb.ModelError, match='cannot tell apart the names "x", "X"'):
        written(model, "duckdb")
    assert '"X"' in written(model, "postgres")


def test_too_many_columns_are_refused():
    model = tb.GaussianNB().fit(np.random.default_rng(0).normal(size=(6, 2_001)), list("aaabbb"))
    with pytest.raises(
        tb.ModelError, match=r"2,001 columns in sqlite, where the limit is 2,000\. Export to ONNX"
    ):
        written(model, "sqlite")
