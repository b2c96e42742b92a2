"""Weights, copies and customers count as the observations that they are."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import tallybayes as tb
from tallybayes.data.read.memory import source_of
from tallybayes.models.additive.observations import find_observations
from tallybayes.models.additive.update_weights import share_seen, update_unit
from tallybayes.tallies.row_sketch import RowSketchCounter
from tallybayes.tallies.tally import Tally
from tallybayes.training.distinct import draw_distinct
from tallybayes.training.executor import Threads


def cells(batch):
    columns = [] if batch.category is None else list(batch.category.codes.T + 1)
    for x in [] if batch.numeric is None else batch.numeric.T:
        distinct = np.unique(x)
        columns.append(np.searchsorted(distinct[:: len(distinct) // 255 + 1], x))
    return np.array(columns, np.int32).reshape(len(columns), batch.n_rows).T


def observe(X, y, weights=None, limit=200_000, **options):
    rows = draw_distinct(source_of(X, y, weights, **options), limit, Threads(1))
    return rows, find_observations(rows, cells(rows.batch))


def count(*table, **options):
    return observe(*table, **options)[1].weights.sum()


def discrete(seed, n_rows=1000, n_columns=6):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 5, (n_rows, n_columns))
    return X, rng.random(n_rows) < expit(0.4 * (X[:, 0] - 2))


def continuous(seed, n_rows=1000, n_columns=6):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    return X, rng.random(n_rows) < expit(X[:, 0])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("table", [discrete, continuous, lambda seed: continuous(seed, n_columns=1)])
def test_whole_weights_are_not_observations(table, seed):
    X, y = table(seed)
    assert count(X, y) == pytest.approx(1000, rel=0.01)
    assert count(X, y, np.random.default_rng(9).integers(500, 1501, 1000)) == pytest.approx(1000, rel=0.05)
    assert count(np.vstack([X, X]), np.append(y, y)) == pytest.approx(count(X, y))


def test_the_scale_of_fractional_weights_changes_nothing():
    X, y = discrete(0, n_columns=2)
    weights = np.random.default_rng(1).uniform(0.5, 1.5, 1000)
    (_, plain), (_, scaled) = observe(X, y, weights), observe(X, y, weights / 777)
    assert plain.weights.sum() == pytest.approx(1000)
    assert_allclose([scaled.weights, scaled.repeats], [plain.weights, plain.repeats])
    assert scaled.unit == pytest.approx(plain.unit / 777)


def test_real_counts_stay_counts():
    """Berkeley's admissions of 1973 (Bickel, Hammel and O'Connell, 1975)."""
    admitted = [512, 89, 353, 17, 120, 202, 138, 131, 53, 94, 22, 24]
    rejected = [313, 19, 207, 8, 205, 391, 279, 244, 138, 299, 351, 317]
    X = pd.DataFrame([(department, sex) for department in "ABCDEG" for sex in ("male", "female")] * 2)
    rows, found = observe(X, np.repeat([1, 0], 12), admitted + rejected)
    assert_array_equal(found.weights, rows.batch.weights)
    assert_array_equal(found.repeats, rows.batch.weights)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("times", [1, 2])
def test_repeats_with_a_certain_label_stay_observations(seed, times):
    X = np.random.default_rng(seed).integers(0, [3, 2], (600, 2))
    assert count(np.tile(X, times), (X[:, 0] == 2) == X[:, 1]) == 600


def test_pima_twice_is_pima_once():
    data = tb.read_data("example:pima")
    X, y = data.X.to_pandas(), np.asarray(data.y)
    (_, once), (_, twice) = observe(X, y), observe(pd.concat([X, X]), np.append(y, y))
    assert_array_equal(
        [twice.weights, twice.repeats, twice.groups], [once.weights, once.repeats, once.groups]
    )
    assert (once.unit, twice.unit) == (1, 2)


@pytest.mark.parametrize("table", [discrete, continuous])
def test_resampled_rows_are_held_out_whole(table):
    X, y = table(0)
    oversampled = np.append(np.flatnonzero(~y), np.flatnonzero(y)[:50].repeat(10))
    for picked in (oversampled, np.random.default_rng(1).integers(0, 1000, 1000)):
        _, found = observe(X[picked], y[picked])
        assert found.weights.sum() == pytest.approx(len(set(picked)), rel=0.03)
        assert np.mean(found.repeats == 1) > 0.99


def test_one_heavy_row_does_not_make_the_others_light():
    X, y = continuous(0)
    assert np.median(observe(X, y, np.append(100_000, np.ones(999)))[1].weights) > 0.95


@pytest.mark.parametrize(
    "cut", [lambda x: x, lambda x: x.round(1), lambda x: np.digitize(x, [-0.8, -0.25, 0.25, 0.8])]
)
@pytest.mark.parametrize(("n_numbers", "n_flags"), [(1, 0), (5, 0), (0, 1), (1, 1)])
@pytest.mark.parametrize("sizes_vary", [False, True])
def test_a_customer_is_one_observation(cut, n_numbers, n_flags, sizes_vary):
    rng = np.random.default_rng(1)
    X, y = continuous(0)
    customers = np.arange(1000).repeat(rng.geometric(0.2, 1000) if sizes_vary else 5)
    varying = rng.normal(size=(len(customers), n_numbers)), rng.integers(0, 2, (len(customers), n_flags))
    rows, found = observe(np.hstack([*varying, cut(X)[customers]]), y[customers])
    assert found.weights.sum() == pytest.approx(1000, rel=0.07)
    customer = np.unique(
        np.c_[rows.batch.numeric[:, -6:], rows.batch.labels.codes], axis=0, return_inverse=True
    )[1]
    assert len(set(zip(customer, found.groups, strict=True))) == len(set(customer)) == len(set(found.groups))


def test_groups_of_texts_join_those_of_columns():
    X, y = continuous(0, 200)
    rows, alone = observe(np.c_[X.repeat(2, axis=0), np.random.default_rng(1).normal(size=400)], y.repeat(2))
    texts = np.arange(400) + 1000
    texts[[np.flatnonzero(alone.groups == group)[0] for group in (0, 1)]] = 1
    texts[[np.flatnonzero(alone.groups == group)[1] for group in (1, 2)]] = 2
    joined = find_observations(rows, cells(rows.batch), texts)
    assert len(set(joined.groups[alone.groups < 3])) == 1
    assert joined.weights.sum() == pytest.approx(198)


def test_copied_texts_need_no_columns():
    texts, y = [f"note number {n}" for n in range(20)], [0, 1] * 10
    assert count(texts * 3, y * 3) == 20


def test_a_sampled_row_weighs_as_the_rows_that_it_stands_for():
    rows, found = observe(*continuous(0, 5000), limit=500)
    assert found.unit == pytest.approx(1)
    assert_allclose(found.weights, rows.expansion)


def test_the_design_effect_follows_unequal_weights_and_sampling():
    X, _ = continuous(0, 4000)
    even, rare = np.arange(4000) % 2, np.arange(4000) < 20
    assert observe(X, even)[1].design_effect == 1
    assert observe(X, even, np.repeat([0.5, 1.5], 2000))[1].design_effect == pytest.approx(1.25)
    assert observe(X, even, limit=400)[1].design_effect == pytest.approx(10)
    assert observe(X, rare, limit=400)[1].design_effect == pytest.approx(1, abs=0.05)


def test_sampling_does_not_make_mixed_repeats_look_pure():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(5000, 4)).repeat(4, axis=0), rng.random(20_000) < 0.3
    assert count(X, y, limit=1000) == pytest.approx(20_000)


def test_real_tables_are_left_alone(shared_data):
    for path in [*(shared_data / "business").iterdir(), *(shared_data / "tables").iterdir()]:
        table = pd.read_csv(path, keep_default_na=False, na_values=[""], nrows=15_000)
        assert count(table.iloc[:, :-1], table.iloc[:, -1]) > 0.9 * len(table), path.name


def test_an_update_in_a_larger_unit_is_not_more_observations():
    assert update_unit(1 / 1000, 1) == pytest.approx(1 / 3)
    assert update_unit(1, 2) == update_unit(1, 0.01) == 1


def seen(old, new):
    tally = Tally.of({"rows": RowSketchCounter()}, source_of(*old).read(0))
    return share_seen(tally, tally.parts["rows"], *observe(*new))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("table", [continuous, discrete, lambda *size: discrete(*size, n_columns=5)])
def test_a_cumulative_export_is_recognised(table, seed):
    X, y = table(seed, 2000)
    old = X[:1000], y[:1000]
    assert seen(old, (X[:1100], y[:1100])) == pytest.approx(1000 / 1100, abs=0.08)
    assert seen(old, (X, y)) == pytest.approx(0.5, abs=0.1)
    for n_new in (1, 5, 100, 1000):
        assert seen(old, (X[-n_new:], y[-n_new:])) == 0


@pytest.mark.parametrize("n_columns", [1, 2, 3, 4])
@pytest.mark.parametrize("n_new", [1, 10, 100, 1000])
def test_natural_repeats_are_new_observations(n_columns, n_new):
    for seed in range(5):
        X, y = discrete(seed, 2000, n_columns)
        assert seen((X[:1000], y[:1000]), (X[-n_new:], y[-n_new:])) == 0


def test_row_sketches_add_and_subtract():
    batch = source_of(*continuous(0)).read(0)
    whole, a, b = (Tally.of({"rows": RowSketchCounter()}, rows) for rows in (batch, batch[:1], batch[1:]))
    assert_array_equal((a + b).parts["rows"].counts, whole.parts["rows"].counts)
    assert_array_equal((whole - a).parts["rows"].counts, b.parts["rows"].counts)


def test_a_few_templated_texts_are_not_a_few_customers():
    rng = np.random.default_rng(0)
    colour = rng.choice(["red", "blue"], 400)
    y = np.where((colour == "red") ^ (rng.random(400) < 0.1), "a", "b")
    X = {"colour": colour, "note": [f"your {label} order is on its way to you" for label in y]}
    X["note"][0] += " today"
    with pytest.warns(tb.TallyWarning, match="Left out note"):
        card = tb.Scorecard(kinds={"note": "text"}).fit(X, y)
    assert card.score(X, y) > 0.85
