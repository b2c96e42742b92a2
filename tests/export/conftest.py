"""The real engines. Each runs an export on a data frame, and gives a frame of `predicted` and `p_<class>`."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from urllib.parse import urlsplit

import duckdb
import numpy as np
import onnx
import onnxruntime
import openpyxl
import pandas as pd
import pg8000.dbapi
import pytest

from tallybayes.export.onnx_model import onnx_of
from tallybayes.export.sql.query import sql_of

TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP"}


def plain(cell):
    return None if pd.isna(cell) else str(cell) if isinstance(cell, pd.Timestamp) else cell


def connect(dialect):
    if dialect == "duckdb":
        return duckdb.connect(config={"threads": 1})
    if dialect == "sqlite":
        return sqlite3.connect(":memory:")
    if not (address := os.environ.get("TALLYBAYES_TEST_POSTGRES")):
        pytest.skip("TALLYBAYES_TEST_POSTGRES is unset")
    url = urlsplit(address)
    return pg8000.dbapi.connect(
        url.username, url.hostname, url.path[1:], url.port, url.password, startup_params={"jit": "off"}
    )


@pytest.fixture(scope="session")
def query():
    """Runs SQL on a frame, which is a temporary table."""

    def run(dialect, sql, frame, table="data"):
        def quoted(name):
            return '"' + name.replace('"', '""') + '"'

        columns = ", ".join(f"{quoted(n)} {TYPES.get(t.kind, 'TEXT')}" for n, t in frame.dtypes.items())
        with closing(connect(dialect)) as connection:
            cursor = connection.cursor()
            cursor.execute(f"CREATE TEMPORARY TABLE {quoted(table)} ({columns})")
            if dialect == "duckdb":
                cursor.register("frame", frame)
                cursor.execute(f"INSERT INTO {quoted(table)} FROM frame")
            else:
                marks = ", ".join(["%s" if dialect == "postgres" else "?"] * frame.shape[1])
                rows = [list(map(plain, row)) for row in frame.astype(object).to_numpy().tolist()]
                cursor.executemany(f"INSERT INTO {quoted(table)} VALUES ({marks})", rows)
            cursor.execute(sql)
            return pd.DataFrame(list(cursor.fetchall()), columns=[one[0] for one in cursor.description])

    return run


@pytest.fixture(scope="session")
def run_onnx():
    def run(content, frame, classes):
        onnx.checker.check_model(content, full_check=True)
        session, feed = onnxruntime.InferenceSession(content), {}
        for one in session.get_inputs():
            cells = frame[one.name.removesuffix(" (input)")]
            if one.type == "tensor(string)":
                cells = cells.astype(object).fillna("").astype(str).astype(object)
            elif cells.dtype.kind == "M":
                cells = (cells - pd.Timestamp(0)) / pd.Timedelta(days=1)
            feed[one.name] = cells.to_numpy(object if one.type == "tensor(string)" else float)[:, None]
        label, probabilities, *points = session.run(None, feed)
        result = pd.DataFrame(probabilities, columns=[f"p_{label}" for label in classes])
        return result.assign(predicted=label, **dict(zip(["points"], points, strict=False)))

    return run


@pytest.fixture(scope="session")
def score(query, run_onnx):
    """Exports a description to ONNX or a dialect, and runs it."""

    def run(target, description, frame, contributions=False):
        if target == "onnx":
            return run_onnx(onnx_of(description), frame, description.classes)
        return query(target, sql_of(description, target, "data", contributions), frame)

    return run


@pytest.fixture(scope="session")
def recalculate(tmp_path_factory):
    """Has LibreOffice work out some openpyxl workbooks, which hold formulas without results, in one run."""

    def run(books):
        if not shutil.which("soffice"):
            pytest.skip("LibreOffice is not installed")
        folder = tmp_path_factory.mktemp("workbooks")
        paths = [folder / f"{at}.xlsx" for at in range(len(books))]
        for book, path in zip(books, paths, strict=True):
            book.save(path)
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = [
            "soffice",
            profile,
            "--headless",
            "--convert-to",
            "xlsx",
            "--outdir",
            folder / "done",
            *paths,
        ]
        subprocess.run(command, check=True, capture_output=True, timeout=600)
        return [openpyxl.load_workbook(folder / "done" / path.name, data_only=True) for path in paths]

    return run


@pytest.fixture(scope="session")
def people():
    """Makes a seeded table with every kind of column that can be exported, and names that must stay text."""

    def make(n_rows=400, n_classes=3, seed=0):
        rng = np.random.default_rng(seed)
        y = rng.integers(0, n_classes, n_rows)
        age, coin = rng.normal(40 + 4 * y, 9).round(), rng.random(n_rows) < 0.5
        colours = np.array(
            ["red", "it's", "=1+1", "青绿", "a -- b */", 'say "hi"', "*", "back\\slash", "01", "1"]
        )
        X = pd.DataFrame(
            {
                "age": age,
                'the "mass"; --': age / 7 + rng.normal(np.where(coin, y, -y), 0.8),
                "颜色": colours[(2 * y + rng.binomial(4, 0.4, n_rows)) % len(colours)],
                "=owner's": np.where(coin, "yes", "no"),
                "label": pd.Timestamp("2019-11-01")
                + pd.to_timedelta((rng.normal(50 * y, 200) * 4).round() * 6, "h"),
                "apples": rng.poisson(1 + y) * 1.0,
                "pears": rng.poisson(3 / (1 + y)) * 1.0,
                "member": (rng.random(n_rows) < 0.3 + 0.4 * (y == 1)) * 1.0,
            }
        )
        return X.mask(rng.random(X.shape) < 0.06), np.array(["no", "it's", "好 =A1", *"defghij"])[y]

    make.kinds = {"颜色": "category", "apples": "count", "pears": "count", "member": "binary"}
    return make
