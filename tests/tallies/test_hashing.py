"""Hashes follow what a row holds, and not how it is stored."""

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

from tallybayes.data.blocks import Sparse, Strings
from tallybayes.data.read.memory import source_of
from tallybayes.tallies.hashing import factorize, mix, number_hashes, row_hashes, string_hashes


def test_mix_is_splitmix64():
    assert mix(np.zeros(1, np.uint64)).tolist() == [0xE220A8397B1DCDAF]


def test_hashes_that_saved_models_rely_on_do_not_change():
    X = pd.DataFrame({"x": [1.5], "town": ["Bath"], "note": ["a rather long note"]})
    batch = source_of(X, kinds={"x": "numeric", "town": "category", "note": "text"}).read(0)
    assert row_hashes(batch).tolist() == [0x586D3D969FE25F2C]


def test_equal_numbers_hash_alike_however_they_are_stored():
    x = np.array([[0.0, 1.5, np.nan], [1.5, 0.0, np.nan], [0.0, 0.0, 0.0], [0.0, 1.5, 0.0]])
    odd = np.where(x == 0, -0.0, x)
    odd.view(np.uint64)[0, 2] = 0xFFF8000000000123
    stored_zeros = csr_array(np.ones_like(x))
    stored_zeros.data[:] = odd.ravel()
    expected = number_hashes(x)
    assert len(set(expected)) == 4
    for same in (odd, x.astype(np.float32), Sparse.of(csr_array(x)), Sparse.of(stored_zeros)):
        assert_array_equal(number_hashes(same), expected)
    assert_array_equal(number_hashes(Sparse.of(csr_array(x))[1:]), expected[1:])


def test_categories_hash_by_value_and_column():
    X = pd.DataFrame({"a": ["x", "y", "x", None], "b": ["y", "x", None, "x"]})
    forward, backward = (row_hashes(source_of(rows).read(0)) for rows in (X, X[::-1]))
    assert len(set(forward)) == 4
    assert_array_equal(forward, backward[::-1])


def test_every_byte_of_a_string_counts():
    strings = ["a" * n for n in range(20)] + ["a" * n + "b" + "a" * (19 - n) for n in range(20)] + ["\0"]
    assert len(set(string_hashes(Strings.of(strings)))) == len(strings)


def test_factorize_numbers_keys_as_they_appear():
    keys = np.random.default_rng(0).integers(0, 300, 1000).astype(np.uint64)
    numbers, firsts = factorize(keys)
    expected, distinct = pd.factorize(keys)
    assert_array_equal(numbers, expected)
    assert_array_equal(keys[firsts], distinct)
