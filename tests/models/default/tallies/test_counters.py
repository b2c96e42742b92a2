import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from tallybayes.data.read.memory import source_of
from tallybayes.errors import DataError
from tallybayes.models.default.tallies.combinations import Combinations
from tallybayes.models.default.tallies.numbers import Numbers
from tallybayes.models.default.tallies.portions import PortionCounter
from tallybayes.models.default.tallies.scatter import ScatterCounter
from tallybayes.tallies.coding import Bins
from tallybayes.tallies.sums import SumCounter
from tallybayes.tallies.tally import Tally
from tallybayes.tallies.words import WordCounter

TWO_NUMBERS = Numbers({"numeric": np.arange(2)}, Bins.at([np.array([-1.0, 0.0, 1.0])] * 2))


def table(n_rows=700):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=n_rows), "b": rng.normal(size=n_rows)})
    X["c"] = rng.choice(["x", "y", "z"], n_rows)
    return X.mask(rng.random(X.shape) < 0.1), rng.integers(0, 3, n_rows)


def test_a_combination_has_one_bit_for_each_answer():
    X, y = table()
    questions = (((0, 1), (2, "y")), ((0, None), (0, 2), (2, None), (2, "never seen")))
    codes = Combinations(TWO_NUMBERS, questions, np.empty(0, int)).code(source_of(X, y).read(0)).codes
    assert_array_equal(codes[:, 0], ~(X.a > 0) + 2 * (X.c == "y"))
    assert_array_equal(codes[:, 1], X.a.isna() + 2 * ~(X.a > 1) + 4 * X.c.isna())


def test_a_number_that_was_never_missing_skips_only_its_own_combinations():
    X, y = table()
    questions = (((0, 1), (2, "y")), ((1, 1), (2, "y")))
    codes = Combinations(TWO_NUMBERS, questions, np.array([1])).code(source_of(X, y).read(0)).codes
    assert (codes[:, 0] >= 0).all()
    assert_array_equal(codes[:, 1] == -1, X.b.isna())


def test_combinations_of_the_same_columns_have_different_names():
    coding = Combinations(TWO_NUMBERS, (((0, 1), (2, "y")), ((0, 0), (0, 2), (2, "x"))), np.empty(0, int))
    assert coding.names(source_of(*table()).schema) == ["a and c", "a and c (2)"]


@pytest.mark.parametrize("questions", [((),), (((-1, 0),),), (((0, 0),) * 13,)])
def test_impossible_combinations_are_refused(questions):
    with pytest.raises(ValueError, match="too many questions"):
        Combinations(TWO_NUMBERS, questions, np.empty(0, int))


def test_scatter_is_the_weighted_sum_of_outer_products():
    X, y = table()
    weights = np.random.default_rng(1).integers(0, 3, len(y))
    counter = ScatterCounter(TWO_NUMBERS, np.arange(2), np.array([1.0, 0.0]), np.array([2.0, 1.0]))
    products = Tally.of({"values": counter}, source_of(X, y, weights).read(0)).parts["values"].products
    points = np.column_stack([np.ones(len(y)), ((X.a - 1) / 2).fillna(0), X.b.fillna(0)])
    for k in range(3):
        assert_allclose(products[k], (points.T * weights * (y == k)) @ points)


def test_each_row_shares_one_portion_among_its_words():
    batch = source_of(["tea tea tea cake", "tea", ""], ["a", "b", "b"], kinds={0: "text"}).read(0)
    part = Tally.of({"text": PortionCounter(WordCounter(0))}, batch).parts["text"].tidy()
    assert part.vocabulary.words.tolist() == ["cake", "tea"]
    assert_allclose(part.counts, [[1 / 5, 2 / 5], [0, 1]])  # The sizes are log2(1 + 1) and log2(1 + 3).


def test_portions_refuse_a_negative_count():
    batch = source_of(sparse.csr_array([[1.0, -2.0]]), ["a"]).read(0)
    with pytest.raises(DataError, match="'x1': -2 is negative"):
        Tally.of({"count": PortionCounter(SumCounter("count"))}, batch)


def test_infinity_is_refused_with_its_row_and_column():
    with pytest.raises(DataError, match="row 2, column 'x1'"):
        TWO_NUMBERS.code(source_of(np.array([[0, 0], [0, np.inf]])).read(0))
