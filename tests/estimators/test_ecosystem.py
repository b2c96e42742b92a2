"""Every estimator among scikit-learn's tools, the frame libraries, threads and processes."""

import multiprocessing
import pickle
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import tallybayes as tb
from tallybayes.data.read import arrays
from tallybayes.estimators.loading import ESTIMATORS
from tallybayes.training.executor import Threads

y = np.arange(300) % 3
X = np.random.default_rng(0).poisson(np.array([[1, 4, 1], [4, 1, 1], [1, 1, 4]])[y])
FRAME = pd.DataFrame(X, columns=list("uvw"))
each_estimator = pytest.mark.parametrize(
    ("kind", "y"),
    [
        pytest.param(kind, y.clip(max=1) if kind is tb.Scorecard else y, id=kind.__name__)
        for kind in ESTIMATORS
    ],
)


@each_estimator
def test_pipelines_searches_and_calibration(kind, y):
    pipeline = make_pipeline(FunctionTransformer(np.abs), kind())
    search = GridSearchCV(
        pipeline, {f"{pipeline.steps[1][0]}__n_jobs": [1, None]}, cv=2, n_jobs=2, error_score="raise"
    )
    assert search.fit(FRAME, y).best_score_ > 0.4
    assert CalibratedClassifierCV(kind(), cv=2).fit(X, y).score(X, y) > 0.4
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict_proba(FRAME), search.predict_proba(FRAME))


@each_estimator
@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        *(lambda t, own=own: t.astype(own) for own in ("Int64", "int64[pyarrow]", object)),
    ],
)
def test_every_frame_gives_the_arrays_numbers(kind, y, convert):
    model = kind().fit(convert(FRAME), y)
    assert model.feature_names_in_.tolist() == list("uvw")
    assert_allclose(
        model.predict_proba(convert(FRAME[list("wuv")])), kind().fit(X, y).predict_proba(X), atol=1e-9
    )


@each_estimator
def test_categorical_columns(kind, y):
    frame = FRAME.astype("category")
    assert kind().fit(frame, pd.Series(y, dtype="category")).score(frame, y) > 0.4


@pytest.mark.parametrize(
    "labels", [list, pd.Series, pl.Series, pa.array, lambda y: pd.Series(y, dtype="category")]
)
def test_labels_in_any_container(labels):
    names = np.array(["x", "y", "z"])
    assert_array_equal(
        tb.NaiveBayes().fit(X, labels(names[y].tolist())).predict(X),
        names[tb.NaiveBayes().fit(X, y).predict(X)],
    )


@each_estimator
def test_threads_change_nothing(kind, y, monkeypatch):
    monkeypatch.setattr(arrays, "BATCH_ROWS", 32)
    alone = kind(n_jobs=1).fit(X, y).predict_proba(X)
    model = kind(n_jobs=3).fit(X, y)
    with ThreadPoolExecutor(4) as pool:
        for proba in pool.map(model.predict_proba, [X] * 8):
            assert_array_equal(proba, alone)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system has no fork")
@pytest.mark.filterwarnings("ignore:.*fork.*")
@each_estimator
def test_predicting_after_a_fork(kind, y, monkeypatch):
    monkeypatch.setattr(arrays, "BATCH_ROWS", 32)
    model = kind(n_jobs=2).fit(X, y)
    before = model.predict_proba(X)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_array_equal(model.predict_proba(X), before)
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_n_jobs_is_the_number_of_threads():
    meeting = threading.Barrier(3, timeout=20)

    def meet(_):
        meeting.wait()
        return threading.get_ident()

    assert len(set(Threads(3).each(meet, range(9)))) == 3
    assert set(Threads(1).each(lambda _: threading.get_ident(), range(9))) == {threading.get_ident()}


def test_joblibs_workers_share_the_cores():
    counts = joblib.Parallel(2)(joblib.delayed(lambda: Threads().n_jobs)() for _ in range(2))
    assert counts == [max(joblib.cpu_count() // 2, 1)] * 2


@pytest.mark.parametrize("kind", [tb.GaussianNB, tb.CategoricalNB, tb.NaiveBayes])
def test_memory_does_not_follow_the_data(kind):
    def peak(n_rows):
        numbers, labels = np.tile(X.astype(np.int8), (n_rows // 300, 1)), np.tile(y, n_rows // 300)
        tracemalloc.start()
        result = kind(n_jobs=1).fit(numbers, labels).predict_proba(numbers)
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest - result.nbytes

    kind().fit(X.astype(np.int8), y).predict_proba(X.astype(np.int8))
    assert peak(3_000_000) < 1.5 * peak(500_000)
