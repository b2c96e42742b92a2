"""Tallies of every layout add and subtract as their rows do."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import tallybayes as tb
from tallybayes.data.read.memory import source_of
from tallybayes.storage.names import RECORDS
from tallybayes.storage.records import to_plain
from tallybayes.tallies.moments import Moments
from tallybayes.tallies.tally import Tally

MODELS = {"gaussian": tb.NaiveBayes(ngrams=2), "kde": tb.NaiveBayes("kde"), "aode": tb.AODE(bins=3)}
N_ROWS = 60


@cache
def counter(mixed, name):
    """Tallies any rows of one table, each time under the rows' own numbering of values and words."""
    X, y = mixed(N_ROWS)
    X["flag"] = np.where(X["size"].isna(), np.nan, X["apples"] > 1)
    model = MODELS[name].set_params(kinds=mixed.kinds | {"flag": "binary"}).fit(X, y).model_
    weights = np.random.default_rng(0).uniform(0.1, 2, N_ROWS)

    def tally(rows):
        return Tally.of(
            model.layout, source_of(X.iloc[rows], y[rows], weights[rows], schema=model.schema).read(0)
        )

    return tally


def assert_same(a, b):
    def numbers(tally):
        tally, arrays = tally.for_classes(tuple(tally.seen_classes())).tidy(), []
        parts = dict(tally.parts)
        for name, part in tally.parts.items():
            if isinstance(part, Moments):
                parts[name] = np.stack([part.count, part.mean, part.squares])
            elif name == "binary":
                parts[name] = np.stack([part.sums, part.missing + 0 * part.sums])
        return to_plain(
            replace(tally, parts=parts), lambda array: arrays.append(array) or array.shape, RECORDS
        ), arrays

    (first, own), (second, other) = numbers(a), numbers(b)
    assert first == second
    for x, y in zip(own, other, strict=True):
        assert_allclose(x, y, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("name", MODELS)
@given(st.permutations(range(N_ROWS)), st.lists(st.integers(0, N_ROWS), min_size=2, max_size=2))
def test_adding_is_counting_together_in_any_order(mixed, name, order, cuts):
    tally = counter(mixed, name)
    a, b, c = map(tally, np.split(np.array(order), sorted(cuts)))
    whole = tally(np.arange(N_ROWS))
    assert_same((a + b) + c, whole)
    assert_same(c + (b + a), whole)
    assert_same(whole + tally(np.arange(0)), whole)


@pytest.mark.parametrize("name", MODELS)
@given(st.permutations(range(N_ROWS)), st.integers(20, N_ROWS))
def test_subtracting_is_counting_the_rest(mixed, name, order, cut):
    tally, order = counter(mixed, name), np.array(order)
    assert_same(tally(order) - tally(order[cut:]), tally(order[:cut]))


@pytest.mark.parametrize("name", MODELS)
def test_nothing_goes_below_zero(mixed, name):
    tally = counter(mixed, name)
    with pytest.raises(tb.ModelError):
        tally(np.arange(40)) - tally(np.arange(40, 45))
