"""A category value that only one row has is counted, but never spelled out."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tallybayes.data.read.memory import source_of
from tallybayes.errors import ModelError
from tallybayes.models.additive.observations import find_observations
from tallybayes.models.additive.privacy import shared_values, still_shared, without_private_spellings
from tallybayes.tallies.cells import CellCounter
from tallybayes.tallies.coding import Categories
from tallybayes.tallies.hashed_cells import HashedCounter
from tallybayes.tallies.tally import Tally
from tallybayes.training.distinct import draw_distinct
from tallybayes.training.executor import Threads

ADDRESS, TOWNS = "12 Rose Lane", ("Bath", "York")


def table(*places, is_discrete=False, seed=0):
    rng = np.random.default_rng(seed)
    size = rng.integers(0, 2, len(places)) if is_discrete else rng.normal(size=len(places))
    return pd.DataFrame({"place": places, "size": size}), np.zeros(len(places), int)


def source(X, y, weights=None):
    return source_of(X, y, weights, kinds={"place": "category"})


def tally(*rows):
    return Tally.of({"hashed": HashedCounter(), "plain": CellCounter(Categories())}, source(*rows).read(0))


def fitted_values(*table):
    rows = draw_distinct(source(*table), 1000, Threads(1))
    columns = [rows.batch.category.codes[:, 0] + 1]
    columns += (
        [] if rows.batch.numeric is None else [np.unique(rows.batch.numeric[:, 0], return_inverse=True)[1]]
    )
    found = find_observations(rows, np.array(columns).T)
    return shared_values(tally(*table).parts["hashed"], rows.batch, found)[0]


def later_values(tally, known, offered):
    return still_shared(tally.parts["hashed"], (known,), (offered,), source(*table("x")).schema, 1.0)[0]


@pytest.mark.parametrize("is_discrete", [False, True])
@pytest.mark.parametrize("weight", [0.3, 1, 2, 10])
def test_one_row_is_one_row_whatever_its_weight(is_discrete, weight):
    X, _ = table(ADDRESS, *TOWNS * 100, is_discrete=is_discrete)
    y, weights = np.random.default_rng(1).integers(0, 2, 201), np.append(weight, np.ones(200))
    assert fitted_values(X, y, weights) == TOWNS
    assert fitted_values(pd.concat([X] * 3), np.tile(y, 3)) == TOWNS
    assert b"Rose" not in pickle.dumps(tally(X, y, weights).parts["hashed"])


def test_natural_repeats_of_one_row_are_shared():
    X, y = pd.DataFrame({"place": ["Bath"] * 3 + ["York"] * 2 + [ADDRESS]}), [0, 0, 0, 1, 1, 1]
    assert fitted_values(X, y) == TOWNS
    X, y = table(*["Bath"] * 50, *["York"] * 50, is_discrete=True)
    assert fitted_values(X.assign(size=X["size"] * (X.place == "Bath")), y) == TOWNS


def test_a_second_row_reveals_a_value_and_forgetting_it_hides_it_again():
    first, second = tally(*table(ADDRESS, *TOWNS * 2)), tally(*table(ADDRESS, seed=1))
    assert later_values(first, TOWNS, (ADDRESS,)) == TOWNS
    assert later_values(first + first, TOWNS, (ADDRESS,)) == TOWNS
    assert later_values(first + second, TOWNS, (ADDRESS,)) == (ADDRESS, *TOWNS)
    assert later_values(first + second - second, (ADDRESS, *TOWNS), (ADDRESS,)) == TOWNS


def test_a_hidden_value_can_be_forgotten_and_an_unknown_one_cannot():
    X, y = table(ADDRESS, *TOWNS * 2)
    rest = tally(X, y) - tally(X[:1], y[:1])
    assert rest.parts["hashed"].keys.tolist() == tally(X[1:], y[1:]).parts["hashed"].keys.tolist()
    with pytest.raises(ModelError):
        rest.parts["hashed"] - tally(X[:1], y[:1]).parts["hashed"]


def test_counts_can_be_looked_up_by_value(mixed):
    X, y = mixed(200)
    X, weights = X.rename(columns={"town": "place"})[["place", "colour"]], np.linspace(0, 2, 200)
    total = tally(X[:70], y[:70], weights[:70]) + tally(X[70:], y[70:], weights[70:])
    hashed, plain = total.parts["hashed"], total.parts["plain"]
    assert hashed.is_whole(3)
    assert_allclose(hashed.cells(plain.levels).counts, plain.counts)
    assert not hashed.cells((("nowhere",), ())).column(0).any()


def test_private_spellings_leave_the_schema():
    schema = source(*table("x")).schema
    schema = replace(
        schema, columns=(replace(schema.columns[0], spellings=(ADDRESS, "Bath")), schema.columns[1])
    )
    assert without_private_spellings(schema, (TOWNS,)).columns[0].spellings == ("Bath",)
