"""Sparse weights score, explain and list as the same weights written out do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from tallybayes.data.blocks import Sparse
from tallybayes.data.read.memory import source_of
from tallybayes.errors import DataError
from tallybayes.scoring.description import Description, Linear, SparseLinear
from tallybayes.scoring.effects import importances
from tallybayes.scoring.explanation import Explanation
from tallybayes.scoring.scorer import Scorer
from tallybayes.tallies.sums import SumCounter


def twins(shared):
    """A batch, and a sparse and a dense scorer. Column 0 has every class, and column 1 has none."""
    rng = np.random.default_rng(0)
    counts = rng.random((12, 5)) * (rng.random((12, 5)) < 0.4)
    counts[0], counts[1] = 1, 0
    weights, source = rng.normal(size=counts.shape) * (counts > 0), SumCounter("count")
    X = rng.poisson(0.7, (30, 12)) * rng.choice([1, 0.5, 300], (30, 12))
    (batch,) = source_of(X, default_kind="count")
    written = (weights + shared).T
    parts = (
        SparseLinear(source, Sparse.of(sparse.csr_array(weights)), counts[counts > 0], shared),
        Linear(source, written - written.mean(axis=0), counts.any(axis=1), counts.T, scaling="log-l2"),
    )
    classes, totals = tuple("abcde"), np.arange(1.0, 6)
    return batch, *(Scorer(Description(batch.schema, classes, totals, np.zeros(5), (p,))) for p in parts)


def test_scores_reasons_and_listings():
    batch, ours, dense = twins(np.linspace(0, 1, 5))
    sizes = np.log2(1 + batch.count)
    part = dense.description.parts[0]
    expected = sizes / np.linalg.norm(sizes, axis=1, keepdims=True) @ (part.weights * part.known).T
    assert_allclose(dense.joint(batch), expected, atol=1e-12)
    assert_allclose(ours.joint(batch), expected, atol=1e-12)
    for a, b in zip(*(Explanation(scorer, batch).reasons(2) for scorer in (ours, dense)), strict=True):
        assert dict(a) == pytest.approx(dict(b))
    (a,), (b,) = ours.listings(), dense.listings()
    assert a.labels == b.labels
    assert_allclose([a.values, a.evidence], [b.values, b.evidence], atol=1e-12)
    for a, b in zip(*(scorer.telling_words(2)["count columns"] for scorer in (ours, dense)), strict=True):
        assert dict(a) == pytest.approx(dict(b))


def test_importances():
    _, ours, dense = twins(np.zeros(5))
    assert_allclose(importances(ours)[0], importances(dense)[0])


@pytest.mark.parametrize("value", [-3.0, np.inf])
def test_a_bad_count_is_refused(value):
    batch, *scorers = twins(np.zeros(5))
    for scorer in scorers:
        with pytest.raises(DataError, match="row 1"):
            scorer.joint(*source_of(np.full((1, 12), value), schema=batch.schema))
