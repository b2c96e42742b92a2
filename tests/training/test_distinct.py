"""The sample of distinct rows depends only on what the rows hold."""

import pickle
from functools import partial, reduce

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from tallybayes.data.blocks import dense
from tallybayes.data.read.memory import source_of
from tallybayes.data.source import Source
from tallybayes.errors import DataError
from tallybayes.tallies import distinct
from tallybayes.tallies.distinct import DistinctSample
from tallybayes.training.distinct import draw_distinct
from tallybayes.training.executor import Threads


def draw(X, y, weights=None, limit=10_000, **options):
    return draw_distinct(source_of(X, y, weights, **options), limit, Threads(1))


def assert_same(a, b):
    assert (a.batch.labels.classes, a.is_complete) == (b.batch.labels.classes, b.is_complete)
    assert_array_equal(a.hashes, b.hashes)
    assert_array_equal(a.batch.labels.codes, b.batch.labels.codes)
    assert_array_equal(dense(a.batch.numeric), dense(b.batch.numeric))
    assert_allclose(a.batch.weights, b.batch.weights, rtol=1e-12)
    assert_array_equal(a.counts, b.counts)
    if a.batch.category is not None:
        assert a.batch.category.levels == b.batch.category.levels
        assert_array_equal(a.batch.category.codes, b.batch.category.codes)
        assert a.batch.text[0].tolist() == b.batch.text[0].tolist()


def test_equal_rows_merge_and_idle_rows_go():
    X = pd.DataFrame({"colour": ["red", "blue", "red", "red", "pink", "grey"]})
    rows = draw(X, np.array(["a", "b", "a", "b", None, "c"]), [1, 2, 3, 5, 1, 0])
    batch = rows.batch
    assert (batch.category.levels, batch.labels.classes) == ((("blue", "red"),), ("a", "b"))
    found = zip(batch.category.codes[:, 0], batch.labels.codes, batch.weights, strict=True)
    assert sorted(found) == [(0, 1, 2), (1, 0, 4), (1, 1, 5)]
    assert rows.is_complete


def test_no_row_to_learn_from_is_refused():
    with pytest.raises(DataError, match="nothing to learn"):
        draw(np.eye(2), np.array([None, "a"]), [1, 0])


@pytest.mark.parametrize(("limit", "text_bytes"), [(1000, 1 << 20), (40, 1 << 20), (100, 1200)])
def test_order_batches_and_threads_change_nothing(mixed, monkeypatch, limit, text_bytes):
    monkeypatch.setattr(distinct, "TEXT_BYTES", text_bytes)
    monkeypatch.setattr(distinct, "FEWEST_ROWS", 10)
    X, y = mixed(300)
    rng = np.random.default_rng(0)
    picked, weights = np.append(rng.integers(0, 300, 500), [7] * 100), rng.uniform(0.5, 2, 600)
    X, y = X.iloc[picked], y[picked]
    source = source_of(X, y, weights, kinds=mixed.kinds)
    whole = draw_distinct(source, limit, Threads(1))
    assert whole.is_complete == (limit == 1000)
    assert whole.batch.n_rows <= limit
    assert len(whole.batch.text[0].used) <= 1.1 * text_bytes
    assert_allclose(
        np.bincount(whole.batch.labels.codes, whole.batch.weights), [weights[y == k].sum() for k in "abc"]
    )
    for n_batches in (2, 15):
        runs = np.array_split(rng.permutation(600), n_batches)
        batches = [source_of(X.iloc[run], y[run], weights[run], schema=source.schema).read(0) for run in runs]
        assert_same(draw_distinct(Source.of(*batches), limit, Threads(2)), whole)

    # As on a cluster: pickled, and added from the other end.
    job = pickle.loads(pickle.dumps(partial(DistinctSample.of, limit, {})))
    samples = [pickle.loads(pickle.dumps(job(batch))) for batch in batches]
    total = reduce(lambda a, b: b + a, samples).trimmed()
    assert sorted(total.entries["hash"]) == sorted(job(source.read(0)).entries["hash"])


def test_whole_weights_are_repeated_rows_and_sparse_is_dense():
    rng = np.random.default_rng(0)
    X, y, weights = rng.poisson(0.7, (200, 5)) / 2, rng.integers(0, 2, 200), rng.integers(0, 4, 200)
    weighted = draw(X, y, weights, default_kind="numeric")
    assert_same(draw(X.repeat(weights, axis=0), y.repeat(weights), default_kind="numeric"), weighted)
    assert_same(draw(csr_array(X), y, weights, default_kind="numeric"), weighted)


def test_the_order_survives_other_units_and_names():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"c": rng.choice(list("abc"), 300), "n": rng.integers(0, 4, 300), "x": rng.normal(size=300)}
    )
    X.loc[::7, "x"] = np.nan
    y, weights = rng.integers(0, 2, 300), rng.uniform(1, 2, 300)
    renamed = X.assign(c="town " + X.c, n=1.8 * X.n + 32, x=np.exp(X.x))
    rows = draw(X, y, weights).batch
    assert_array_equal(draw(renamed, y + 5, weights).batch.weights, rows.weights)
    assert 100 < np.count_nonzero(np.diff(rows.labels.codes)) < 180  # Shuffled, and not sorted.


def test_a_rare_class_is_kept_whole_in_bounded_memory():
    X, y = np.random.default_rng(0).normal(size=(50_000, 2)), np.arange(50_000) % 2500 == 0
    batch = source_of(X, y).read(0)
    sample = DistinctSample.of(500, {}, batch[:400])
    for top in range(400, 50_000, 400):
        sample += DistinctSample.of(500, {}, batch[top : top + 400])
        assert sum(piece.n_rows for piece in sample.pieces) <= 1000
    assert not sample.trimmed().heavy_buckets()

    rows = draw(X, y, limit=500)
    assert np.bincount(rows.batch.labels.codes).tolist() == [480, 20]
    assert_allclose(rows.batch.weights, np.where(rows.batch.labels.codes, 1, 49_980 / 480))


@pytest.mark.parametrize("seed", range(3))
def test_a_frequent_or_heavy_row_keeps_its_weight(seed):
    rng = np.random.default_rng(seed)
    X, y, weights = rng.normal(size=(50_000, 2)), rng.integers(0, 2, 50_000), np.ones(50_000)
    X[:15_000], y[:15_000], weights[-1] = X[0], 0, 2000
    batch = draw(X, y, weights, limit=500).batch
    for row, weight in ((X[0], 15_000), (X[-1], 2000)):
        assert batch.weights[(batch.numeric == row).all(axis=1)].tolist() == [weight]
    assert_allclose(np.bincount(batch.labels.codes, batch.weights), np.bincount(y, weights))
