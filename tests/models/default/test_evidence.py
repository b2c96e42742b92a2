from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import softmax

import tallybayes as tb
from tallybayes.errors import ModelError
from tallybayes.models.default import clouds
from tallybayes.models.default.columns import PRIOR_ROWS, blurred, cell_evidence
from tallybayes.models.default.combinations import separately
from tallybayes.models.default.tallies.combinations import Combinations
from tallybayes.models.default.tallies.numbers import Numbers
from tallybayes.models.default.tallies.scatter import Scatter
from tallybayes.models.default.words import word_evidence
from tallybayes.storage.file import save_model
from tallybayes.tallies.cells import Cells
from tallybayes.tallies.coding import Bins


@pytest.fixture(scope="module")
def passengers():
    """A table in which sex and age tell nothing apart from each other."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(1, 5, 600) * 10.0, "sex": rng.choice(["female", "male"], 600)})
    y = np.where((X.sex == "female") == (X.age < 25), "lived", "died")
    return X, y, tb.TallyClassifier().fit(X, y)


def test_a_cell_is_smoothed_toward_what_is_expected():
    evidence = cell_evidence(np.array([[6.0, 0], [0, 0]]), np.array([[0.25], [0.75]]), 4)
    assert_allclose(np.exp(evidence), [[0.7 / 0.25, 1], [0.3 / 0.75, 1]])


def test_blurring_follows_a_bell_curve_within_each_column_and_spares_missing():
    cells = Cells(np.array([[5.0, 1, 0, 0, 0, 0, 0, 2]]), (range(4), range(2)))
    expected = [5, *np.exp(-(np.arange(4) ** 2) / 8), 0, 2 * np.exp(-1 / 2), 2]
    assert_allclose(blurred(cells, 0.5)[0], expected)


def test_a_combination_is_compared_with_naive_bayes_over_its_columns():
    numbers = Numbers({"numeric": np.arange(2)}, Bins.at([np.arange(3.0)] * 2))
    coding = Combinations(numbers, (((0, 0), (0, 2), (1, 1)),), np.empty(0, int))
    counts = np.random.default_rng(0).integers(0, 9, (3, 2, 4)).astype(float)  # Classes x second x first.
    totals = counts.sum(axis=(1, 2))
    prior = (totals / totals.sum())[:, None, None]
    first, second = (counts.sum(axis=axis, keepdims=True) + PRIOR_ROWS * prior for axis in (1, 2))
    expected = (first * second / prior).reshape(3, 8)
    cells = Cells(np.pad(counts.reshape(3, 8), [(0, 0), (1, 0)]), coding.levels)
    assert_allclose(separately(coding, cells, totals, 1.0)[:, 1:], expected / expected.sum(axis=0), atol=1e-6)


def test_clouds_are_the_normal_and_student_densities():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 50)
    x = rng.normal(y[:, None], 1 + y[:, None], (50, 3))
    points, totals = np.column_stack([np.ones(50), x]), np.bincount(y).astype(float)
    shapes = clouds.Shapes(Scatter.of(points, y, np.ones(50), 2), totals, 1.0)
    means = [x[y == k].mean(axis=0) for k in (0, 1)]
    squares = [np.cov(x[y == k].T, ddof=0) * totals[k] for k in (0, 1)]
    common = (sum(squares) + clouds.ROUND_ROWS * 3 * np.eye(3)) / 50 + 1e-4 * np.eye(3)
    normal = [stats.multivariate_normal(mean, common) for mean in means]
    student = [
        stats.multivariate_t(means[k], (squares[k] + 3 * common) / (totals[k] + 3), clouds.TAILS)
        for k in (0, 1)
    ]
    for evidence, densities in ((shapes.common(points), normal), (shapes.own(points), student)):
        joint = np.array([density.pdf(x) for density in densities])
        assert_allclose(evidence, np.log(joint / (totals / 50 @ joint) + clouds.FLOOR))


def test_a_word_speaks_for_its_class_and_a_shared_one_for_neither():
    for evidence in word_evidence(np.array([[3.0, 2], [0, 2]]), np.array([[0.5], [0.5]])):
        assert evidence[0, 0] > evidence[1, 0]
        assert evidence[0, 1] == evidence[1, 1]


def test_the_explanation_adds_up_for_every_kind_of_column(mixed):
    X, y = mixed(400)
    model, unseen = tb.TallyClassifier(kinds=mixed.kinds).fit(X, y), mixed(30, seed=1)[0]
    why = model.explain(unseen)
    assert_allclose(softmax(why.base + why.evidence.sum(axis=1), axis=1), model.predict_proba(unseen))
    assert len(set(why.terms)) == len(why.terms)
    for row in range(30):
        worked = why.worked(row)
        assert_allclose(worked.prior.log + sum(step.log for step in worked.steps), worked.log_sum)
    assert_allclose(
        sum(log for name, log in why.words(0).items() if name.startswith("note")),
        why.evidence[0, why.terms.index("note")],
    )


def test_a_combination_is_named_in_the_users_words(passengers):
    why = passengers[2].explain(pd.DataFrame({"age": [10.0, 40.0], "sex": ["female", "male"]}), "term")
    assert [reasons[0][0] for reasons in why.reasons()] == [
        "age <= 25 and sex = female",
        "age > 25 and sex = male",
    ]


def test_a_whole_number_that_has_a_bin_to_itself_is_named():
    X = pd.DataFrame({"deck": [1, 2, 3] * 200, "sex": ["female", "male"] * 300})
    why = tb.TallyClassifier().fit(X, (X.deck == 3) ^ (X.sex == "male")).explain(X, "term")
    assert why.labels(2)[:3] == ["deck = 3", "sex = female", "deck = 3 and sex = female"]
    assert why.worked(2).steps[0].label == "deck = 3"


def test_a_number_missing_for_the_first_time_gives_no_evidence(passengers):
    why = passengers[2].explain(pd.DataFrame({"age": [np.nan], "sex": ["male"]}), "term")
    assert [step.note for step in why.worked(0).steps if "age" in step.label][:2] == ["missing"] * 2
    assert abs(why.proba[0, 0] - 0.5) < 0.1


def test_order_one_is_a_scorecard(passengers):
    X, y, _ = passengers
    assert tb.TallyClassifier(max_order=1).fit(X.assign(fare=X.age % 7), y).explain(
        X.assign(fare=0)
    ).terms == ["age", "sex", "fare"]


def test_a_saved_model_predicts_and_learns_as_before(mixed, tmp_path):
    X, y = mixed(400)
    model = tb.TallyClassifier(kinds=mixed.kinds).fit(X, y)
    model.save(tmp_path / "m.tally")
    loaded, more = tb.load(tmp_path / "m.tally"), mixed(100, seed=1)
    assert_allclose(loaded.predict_proba(X), model.predict_proba(X), rtol=1e-12)
    assert_allclose(
        loaded.partial_fit(*more).predict_proba(X), model.partial_fit(*more).predict_proba(X), rtol=1e-5
    )


@pytest.mark.parametrize("part", ["numeric", "category", "combinations"])
def test_a_file_whose_weights_do_not_fit_is_refused(passengers, tmp_path, part):
    model = passengers[2].model_
    weights = {**model.learned.weights, part: np.append(model.learned.weights[part], 1.0)}
    save_model(replace(model, learned=replace(model.learned, weights=weights)), tmp_path / "m.tally")
    with pytest.raises(ModelError, match="damaged"):
        tb.load(tmp_path / "m.tally")
