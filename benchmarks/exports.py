"""Exports of the default model: their sizes, their agreement with Python, and DuckDB's speed beside LightGBM's.

    python benchmarks/exports.py tables [NAME...]
    python benchmarks/exports.py speed [NAME...]

TALLYBAYES_TEST_DATA names the folder that has `business/` in it.
"""

import argparse
import os
import sqlite3
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import onnxruntime
import pandas as pd
from lightgbm import LGBMClassifier
from measuring import print_header, print_row, print_setting, ratio, spelled

import tallybayes as tb

CHECKED_ROWS, TIMED_ROWS = 2_000, 1_000_000


def fitted(path):
    """A table's columns, its labels, and its default model, with any free text read as a category."""
    X = pd.read_csv(path, keep_default_na=False, na_values=[""])
    y = X.pop("class")
    model = tb.TallyClassifier().fit(X, y)
    if texts := model.schema_.features("text"):
        model = tb.TallyClassifier(kinds=dict.fromkeys(texts, "category")).fit(X, y)
    return X, y, model


def exported(model, suffix, **options):
    """The file's content, and the seconds that writing it took."""
    with tempfile.TemporaryDirectory() as folder:
        path, start = Path(folder, f"model{suffix}"), time.process_time()
        model.export(path, **options)
        return path.read_bytes(), time.process_time() - start


def in_duckdb(content, model, X):
    with duckdb.connect() as connection:
        connection.register("data", X)
        return connection.execute(content.decode()).df().filter(regex="^p_").to_numpy()


def in_sqlite(content, model, X):
    connection = sqlite3.connect(":memory:")
    X.to_sql("data", connection, index=False)
    return pd.read_sql(content.decode(), connection).filter(regex="^p_").to_numpy()


def in_onnx(content, model, X):
    session, feed = onnxruntime.InferenceSession(content), {}
    for one in session.get_inputs():
        cells = X[one.name]
        if one.type == "tensor(string)":
            feed[one.name] = cells.fillna("").astype(str).to_numpy(object)[:, None]
        else:
            feed[one.name] = cells.to_numpy(float)[:, None]
    return session.run(["probabilities"], feed)[0]


def as_expected(X, model):
    """The columns as the exports say that they take them: dates as dates, and no runs of spaces in a text."""
    X = X.copy()
    for column in model.schema_.columns:
        if column.kind == "date":
            X[column.name] = pd.to_datetime(X[column.name], format="mixed")
        elif pd.api.types.is_string_dtype(X[column.name]):
            X[column.name] = X[column.name].str.split().str.join(" ")
    return X


def tables(paths):
    targets = {
        "DuckDB": (in_duckdb, ".sql", {"dialect": "duckdb"}),
        "SQLite": (in_sqlite, ".sql", {"dialect": "sqlite"}),
        "ONNX": (in_onnx, ".onnx", {}),
    }
    print(
        "Each cell has the file's size, the CPU time to write it, and the largest error of a probability.\n"
    )
    print_header("Table", *targets)
    for path in paths:
        X, _, model = fitted(path)
        X = X.sample(min(len(X), CHECKED_ROWS), random_state=0)
        expected, X, cells = model.predict_proba(X), as_expected(X, model), []
        days = {
            name: (X[name] - pd.Timestamp(0)) / pd.Timedelta(days=1) for name in X.select_dtypes("datetime")
        }
        for run, suffix, options in targets.values():
            content, seconds = exported(model, suffix, **options)
            error = np.abs(run(content, model, X.assign(**days) if run is in_onnx else X) - expected).max()
            cells.append(f"{len(content) / 1000:,.0f} kB, {seconds:.1f} s, {error:.0e}")
        print_row(path.name.partition(".")[0], *cells)


def cpu_seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def speed(paths):
    print(f"CPU time for {TIMED_ROWS:,} rows on one thread, the best of three. DuckDB's includes planning.\n")
    print_header("Table", "DuckDB, into a table", "LightGBM's predict_proba", "Speed-up")
    for path in paths:
        X, y, model = fitted(path)
        coded = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
        booster = LGBMClassifier(n_jobs=1, verbose=-1).fit(coded, y)
        rows = np.random.default_rng(0).integers(0, len(X), TIMED_ROWS)
        connection, coded = duckdb.connect(config={"threads": 1}), coded.iloc[rows]
        connection.from_df(as_expected(X, model).iloc[rows]).create("data")
        query = "CREATE OR REPLACE TABLE scored AS " + exported(model, ".sql")[0].decode()
        calls = partial(connection.execute, query), partial(booster.predict_proba, coded)
        ours, theirs = np.min([list(map(cpu_seconds, calls)) for _ in range(3)], axis=0)
        print_row(path.name.partition(".")[0], spelled(ours), spelled(theirs), ratio(ours, theirs))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["tables", "speed"])
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    names = options.names or (["health-insurance"] if options.what == "speed" else ["*"])
    folder = Path(os.environ["TALLYBAYES_TEST_DATA"], "business")
    warnings.simplefilter("ignore", tb.TallyWarning)
    print_setting("sqlglot", "duckdb", "onnxruntime", "lightgbm")
    {"tables": tables, "speed": speed}[options.what](
        [p for n in names for p in sorted(folder.glob(f"{n}.csv*"))]
    )


if __name__ == "__main__":
    main()
