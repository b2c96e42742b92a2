"""Each counting kernel beside a slow and obvious version."""

import collections
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tallybayes.data.batch import Batch
from tallybayes.data.read.memory import source_of
from tallybayes.tallies import sample
from tallybayes.tallies.coding import Bins, Discrete
from tallybayes.tallies.moments import MomentCounter
from tallybayes.tallies.pairs import PairCounter
from tallybayes.tallies.sample import Sample
from tallybayes.tallies.sums import SumCounter
from tallybayes.tallies.tally import group_rows

SEEDS = st.integers(0, 2**32 - 1)
FORMS = st.sampled_from([np.asarray, np.asfortranarray, lambda X: X.astype(np.float32), sp.csr_array])


def rows(seed):
    rng = np.random.default_rng(seed)
    X = rng.poisson(1.5, (rng.integers(9, 150), rng.integers(2, 9))) / 2
    X[rng.random(X.shape) < 0.1] = np.nan
    X[:3] = 1
    return X, np.arange(len(X)) % 3, rng.uniform(0.1, 2, len(X))


def counted(counter, X, y, weights, kind="numeric"):
    batch = source_of(X, y, weights, default_kind=kind).read(0)
    return counter.count(batch, group_rows(batch)[1])


@given(SEEDS, FORMS)
def test_moments(seed, form):
    X, y, weights = rows(seed)
    moments = counted(MomentCounter(), form(X), y, weights)
    for k, j in np.ndindex(3, X.shape[1]):
        own = (y == k) & ~np.isnan(X[:, j])
        mean = np.average(X[own, j], weights=weights[own])
        expected = weights[own].sum(), mean, weights[own] @ (X[own, j] - mean) ** 2
        assert_allclose(
            [moments.count[k, j], moments.mean[k, j], moments.squares[k, j]], expected, atol=1e-10
        )


@given(SEEDS, FORMS)
def test_sums(seed, form):
    X, y, weights = rows(seed)
    shares = (y == np.arange(3)[:, None]) * weights
    assert_allclose(
        counted(SumCounter("count"), form(X), y, weights, "count").sums, shares @ np.nan_to_num(X)
    )
    binary = counted(SumCounter("binary", 0.5), form(X), y, weights, "binary")
    assert_allclose(binary.sums, shares @ (X > 0.5))
    assert_allclose(binary.missing, shares @ np.isnan(X))


@given(SEEDS, FORMS)
def test_bins_and_pairs(seed, form):
    X, y, weights = rows(seed)
    edges = [np.arange(j) / 2 for j in range(X.shape[1])]
    codes = np.stack(
        [np.where(np.isnan(x), -1, np.searchsorted(own, x)) for own, x in zip(edges, X.T, strict=True)], 1
    )
    assert_array_equal(Bins.at(edges).code(source_of(form(X), default_kind="numeric").read(0)).codes, codes)
    pairs = np.stack(np.triu_indices(X.shape[1], 1), axis=1).astype(np.int32)
    tally = counted(PairCounter(Discrete(Bins.at(edges), np.arange(X.shape[1])), pairs), form(X), y, weights)
    for pair, (a, b) in enumerate(pairs):
        table = np.zeros((3, a + 2, b + 2))
        np.add.at(table, (y, codes[:, a] + 1, codes[:, b] + 1), weights)
        assert_allclose(tally.table(pair), table)
        assert_allclose(tally.singles.column(b), table.sum(axis=1))


def test_a_sample_is_bounded_and_even_on_sorted_rows():
    source = source_of(np.arange(600_000.0)[:, None], np.arange(600_000) // 150_000)
    samples = [Sample.of(2000, 0, batch) for batch in source]
    assert len(samples) > 2
    batch = sum(samples[1:], samples[0]).batch()
    assert batch.n_rows == 2000
    assert_array_equal(batch.numeric[:, 0] // 150_000, batch.labels.codes)
    assert all(430 < n < 570 for n in collections.Counter(batch.labels.codes.tolist()).values())


def test_a_sample_of_long_texts_is_bounded_in_bytes_whatever_the_order(monkeypatch):
    monkeypatch.setattr(sample, "TEXT_BYTES", 100_000)
    X = {
        "note": [f"{n:050}" if n < 10_000 else "x" for n in range(20_000)],
        "name": [f"n{n}" for n in range(20_000)],
    }
    whole = Batch.stack(
        list(source_of(X, np.arange(20_000) // 10_000, kinds={"note": "text", "name": "category"}))
    )
    parts = [
        Sample.of(10**6, 0, replace(whole[top : top + 4000], part=top)) for top in range(0, 20_000, 4000)
    ]
    forward, backward = (sum(own[1:], own[0]).batch() for own in (parts, parts[::-1]))
    assert 99_900 < len(forward.text[0].used) <= 100_000
    assert 0.45 < forward.labels.codes.mean() < 0.55
    assert sorted(forward.text[0].tolist()) == sorted(backward.text[0].tolist())
    names = [forward.category.levels[0][code] for code in forward.category.codes[:, 0]]
    assert [X["note"][int(name[1:])] for name in names] == forward.text[0].tolist()
    assert len(forward.category.levels[0]) < 2 * forward.n_rows
