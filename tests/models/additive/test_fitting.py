"""What the default model promises, through its estimator."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, make_classification
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_info

import tallybayes as tb
from tallybayes.data.read.memory import source_of
from tallybayes.data.source import Source
from tallybayes.errors import OptionError
from tallybayes.models.additive import counting, fitting, task
from tallybayes.training.executor import Threads

BASE, LABELS = np.array([[1.0], [3], [5], [7]]), np.array(list("aabb"))


@pytest.fixture(scope="module")
def noisy():
    """Training rows and test rows of a problem with overlapping classes."""
    X, y = make_classification(1000, 8, n_informative=4, flip_y=0.2, random_state=0)
    return X[:500], y[:500], X[500:], y[500:]


@pytest.fixture(scope="module")
def pima(shared_data):
    X = pd.read_csv(shared_data / "examples/pima.csv")
    y = X.pop("Outcome").to_numpy()
    return X.to_numpy(), y


def proba(X, y, ask, weights=None, **options):
    return tb.TallyClassifier(**options).fit(X, y, weights).predict_proba(ask)


def test_four_rows_lean_the_right_way_and_a_class_without_rows_is_impossible():
    low, high = proba(BASE, LABELS, [[2.0], [6.0]], classes=["a", "b", "c"])
    assert 0.5 < low[0] < 0.9
    assert 0.5 < high[1] < 0.9
    assert low[2] == high[2] == 0


def test_four_texts_lean_the_right_way():
    texts = ["a tasty fresh melon", "so tasty and sweet", "a stale old melon", "so stale and sour"]
    assert_array_equal(proba(texts, LABELS, ["sweet", "sour"], kinds={0: "text"}).argmax(axis=1), [0, 1])


def test_a_constant_column_leaves_the_prior():
    assert_allclose(proba([[5.0]] * 3, list("abb"), [[5.0], [6.0]]), [[1 / 3, 2 / 3]] * 2, atol=1e-6)


def test_a_handful_of_rows_gets_no_deeper_term():
    for seed in range(20):
        X, y = make_classification(8, 6, random_state=seed)
        assert not tb.TallyClassifier().fit(X, y).model_.learned.gaussians


def test_one_class_is_certain():
    assert proba([[1.0, 2.0], [2.0, 0.0]], ["a", "a"], [[9.0, 9.0]]).tolist() == [[1.0]]


def test_a_row_without_weight_changes_nothing(noisy):
    X, y, ask, _ = noisy
    with_row = proba(np.vstack([X, X[:1] + 1e9]), np.append(y, 1), ask, np.append(np.ones(len(y)), 0))
    assert_array_equal(with_row, proba(X, y, ask))


@pytest.mark.parametrize(("scale", "offset"), [(2.0 ** np.arange(-200, 200, 50), 0), (1, 2.0**30)])
def test_units_and_offsets_change_nothing(noisy, scale, offset):
    X, y, ask, _ = noisy
    X, ask = np.round(X * 1024) / 1024, np.round(ask * 1024) / 1024
    assert_allclose(proba(X * scale + offset, y, ask * scale + offset), proba(X, y, ask), atol=1e-4)


@pytest.mark.parametrize("factor", [2.0**-20, 1024])
def test_the_size_of_the_weights_changes_nothing(noisy, factor):
    X, y, ask, _ = noisy
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    assert_allclose(proba(X, y, ask, weights * factor), proba(X, y, ask, weights), atol=1e-6)


def test_copied_rows_give_the_model_of_one_copy(noisy):
    X, y, ask, _ = noisy
    assert_allclose(proba(np.vstack([X, X]), np.tile(y, 2), ask), proba(X, y, ask), atol=1e-6)


def test_repeated_columns_give_the_model_of_one_of_each(noisy):
    X, y, ask, _ = noisy
    assert_allclose(proba(np.tile(X, 3), y, np.tile(ask, 3)), proba(X, y, ask), atol=1e-4)


def test_whole_weights_stand_for_rows_where_such_rows_are_common():
    X = pd.DataFrame({"a": list("nnyy") * 2, "b": list("nyny") * 2})
    found = proba(X, [0, 1, 1, 0, 1, 0, 0, 1], X[:4], [900] * 4 + [100] * 4)
    assert_allclose(found[:, 1], [0.1, 0.9, 0.9, 0.1], atol=0.02)


def test_redundant_columns_and_copied_rows_cost_nothing_on_pima(pima):
    X, y = pima
    plain, repeated = (tb.cross_validate(tb.TallyClassifier(), own, y, cv=3) for own in (X, np.tile(X, 5)))
    assert abs(repeated.metrics["log_loss"] - plain.metrics["log_loss"]) < 0.02
    once, twice = (proba(np.tile(X[:512], (n, 1)), np.tile(y[:512], n), X[512:]) for n in (1, 2))
    assert abs(log_loss(y[512:], twice) - log_loss(y[512:], once)) < 0.02


def test_a_column_that_names_its_rows_earns_no_weight(noisy):
    X, y, _, _ = noisy
    frame = pd.DataFrame({"x": X[:, 0], "who": [f"person {i}" for i in range(len(y))]})
    why = tb.TallyClassifier(kinds={"who": "category"}).fit(frame, y).explain(frame)
    assert np.abs(why.evidence[:, why.terms.index("who")]).max() < 0.2


@pytest.mark.parametrize(("n_rows", "n_columns"), [(60, 8), (200, 8), (100, 500)])
def test_shuffled_labels_give_the_prior(n_rows, n_columns):
    rng, costs = np.random.default_rng(0), []
    X, y = rng.normal(size=(n_rows, n_columns)), np.arange(n_rows) % 2
    for _ in range(5):
        costs.append(tb.cross_validate(tb.TallyClassifier(), X, rng.permutation(y), cv=3).metrics["log_loss"])
    assert abs(np.mean(costs) - np.log(2)) < 0.03


def test_seventeen_melons_leave_it_unsure(watermelon):
    result = tb.cross_validate(tb.TallyClassifier(), *watermelon, cv="loo")
    assert result.proba.max() < 0.9
    assert result.metrics["log_loss"] < np.log(2)


@pytest.mark.parametrize("order", [2, 3])
def test_parity_is_found_among_noise(order):
    X = np.random.default_rng(0).normal(size=(3000, 20 + order))
    y = (X[:, :order] > 0).sum(axis=1) % 2
    assert tb.TallyClassifier().fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.9
    assert tb.TallyClassifier(max_order=order - 1).fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) < 0.6


def test_the_loss_curve_falls_from_the_prior(noisy):
    curve = tb.TallyClassifier().fit(*noisy[:2]).model_.learned.loss_curve
    assert curve[0] == pytest.approx(np.log(2), abs=0.01)
    assert curve[-1] < 0.55


def test_a_prior_or_class_weight_only_shifts_the_odds(noisy):
    X, y, ask, _ = noisy
    plain, weighted = proba(X, y, ask), proba(X, y, ask, class_weight={1: 3})
    assert_allclose(weighted[:, 1] / weighted[:, 0], 3 * plain[:, 1] / plain[:, 0])


def test_threads_change_no_digit(mixed, monkeypatch):
    monkeypatch.setattr(task, "SHARED_SCORES", 0)
    (X, y), before = mixed(600), threadpool_info()
    assert_array_equal(*(proba(X, y, X, kinds=mixed.kinds, n_jobs=n_jobs) for n_jobs in (1, 3)))
    assert threadpool_info() == before


@pytest.mark.parametrize(
    ("kind", "padding"), [("count", 0), ("binary", 200), ("numeric", 0), ("numeric", 2000)]
)
def test_sparse_columns_of_each_kind(kind, padding):
    X, y = load_digits(return_X_y=True)
    X = sparse.hstack([X * (X > 7), sparse.csr_array((len(y), padding))], format="csr")
    model = tb.TallyClassifier(kinds=dict.fromkeys(range(X.shape[1]), kind)).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.9


def test_rare_words_can_be_left_out():
    texts, y = ["tea cake", "tea bun", "ale pie", "ale nut"], LABELS
    model = tb.TallyClassifier(min_count=2, kinds={0: "text"}).fit(texts, y)
    assert list(model.explain(["tea cake"]).words(0)) == ["tea"]


def test_a_sample_of_a_sorted_source_gives_the_weights_and_every_row_is_counted(monkeypatch):
    X, y = make_classification(9000, 8, n_informative=5, n_classes=3, random_state=0)
    order = np.argsort(y[:6000])
    whole = source_of(X[order], y[order]).read(0)
    monkeypatch.setattr(counting, "sample_limit", lambda schema: 4000)
    source = Source.of(*(whole[top : top + 500] for top in range(0, 6000, 500)))
    model = fitting.fit(tb.TallyClassifier().spec(), source, Threads(2))
    assert model.learned.sampled_rows == pytest.approx(4000, abs=3)
    assert model.tally.totals.sum() == 6000
    in_memory = tb.TallyClassifier().fit(X[:6000], y[:6000]).score(X[6000:], y[6000:])
    assert tb.TallyClassifier.around(model).score(X[6000:], y[6000:]) > in_memory - 0.015


def test_more_classes_than_get_a_bias():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 100, 3000)
    X = rng.normal(size=(100, 6))[y] + 0.2 * rng.normal(size=(3000, 6))
    assert tb.TallyClassifier().fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.95


@pytest.mark.parametrize("max_order", [0, 13, 2.5])
def test_a_bad_order_is_refused(max_order):
    with pytest.raises(OptionError, match="max_order"):
        tb.TallyClassifier(max_order=max_order).fit(BASE, LABELS)
