"""Tables on which a flexible model goes wrong without a word, and what the default model makes of them."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

import tallybayes as tb
from tallybayes.scoring.description import TABLE_KINDS

pytestmark = pytest.mark.filterwarnings("ignore::tallybayes.TallyWarning")
SEEDS = pytest.mark.parametrize("seed", range(3))
STEADY = ["tables/credit-g.csv", "tables/telco-churn.csv.gz", "business/taxi-tips.csv.gz"]


def fit(X, y, weights=None, **options):
    return tb.TallyClassifier(**options).fit(X, y, weights)


def loss(model, X, y):
    return log_loss(y, model.predict_proba(X))


def read(path, target="class"):
    X = pd.read_csv(path, keep_default_na=False, na_values=[""])
    return X, X.pop(target).to_numpy(str)


def linear_rows(rng, n_rows):
    X = rng.normal(size=(n_rows, 6))
    return X, rng.random(n_rows) < expit(X[:, 0] + 0.7 * X[:, 1] - 0.5 * X[:, 2])


def discrete_rows(rng, n_rows, n_columns=6):
    X = rng.integers(0, 5, (n_rows, n_columns))
    return X, rng.random(n_rows) < expit(0.4 * (X[:, 0] - 2))


@pytest.fixture(scope="module")
def passengers():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"deck": rng.integers(1, 4, 600), "sex": rng.choice(["female", "male"], 600)})
    return fit(X, np.where((X.deck == 3) == (X.sex == "female"), "lost", "saved"))


@pytest.mark.parametrize("name", STEADY)
def test_the_order_of_rows_changes_nothing_and_a_few_fewer_change_little(shared_data, name):
    (X, y), rng = read(shared_data / name), np.random.default_rng(0)
    test, train = np.split(rng.permutation(len(y)), [len(y) // 3])
    proba = fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])[:, 1]
    rate = np.mean(y[train] == max(y))
    for _ in range(3):
        rows = rng.permutation(train)
        assert_allclose(fit(X.iloc[rows], y[rows]).predict_proba(X.iloc[test])[:, 1], proba, atol=1e-6)
        rows = rows[len(rows) // 100 :]
        fewer = fit(X.iloc[rows], y[rows]).predict_proba(X.iloc[test])[:, 1]
        assert np.mean((fewer > rate) != (proba > rate)) <= 0.03


@pytest.mark.parametrize(
    "name", ["examples/pima.csv", "tables/credit-g.csv", "tables/heart.csv", "tables/telco-churn.csv.gz"]
)
def test_plain_tables_get_no_deeper_term(shared_data, name):
    learned = fit(*read(shared_data / name, "Outcome" if "pima" in name else "class")).model_.learned
    assert not learned.gaussians
    assert TABLE_KINDS.index("rule") not in learned.tables.kinds


def test_another_spelling_gets_the_same_answer(passengers):
    proba = passengers.predict_proba({"deck": [3, 3], "sex": ["male", "Male"]})
    assert proba[0, 1] > 0.95
    assert_allclose(proba[1], proba[0])


def test_an_unseen_value_takes_no_side():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.choice(["no", "yes"], 2000) for name in "abc"})
    model = fit(X, (X == "yes").sum(axis=1) % 2)
    assert model.score(X, (X == "yes").sum(axis=1) % 2) == 1
    why = model.explain({"a": ["maybe"], "b": ["yes"], "c": ["no"]}, by="term")
    asks = ["a" in term.split() for term in why.terms]
    assert sum(asks) > 1
    assert not why.evidence[0, asks].any()
    assert abs(why.proba[0, 0] - 0.5) < 0.15


@SEEDS
def test_whole_weights_and_a_repeated_table_are_not_more_evidence(seed):
    rng = np.random.default_rng(seed)
    (X, y), fresh = discrete_rows(rng, 1000), discrete_rows(rng, 5000)
    plain = loss(fit(X, y), *fresh)
    assert loss(fit(X, y, rng.integers(500, 1501, 1000)), *fresh) < plain + 0.02
    assert loss(fit(np.tile(X, (2, 1)), np.tile(y, 2)), *fresh) < plain + 0.02


@SEEDS
def test_a_table_of_counts_gives_the_model_of_its_rows(seed):
    X, y = discrete_rows(np.random.default_rng(seed), 5000, 3)
    distinct, counts = np.unique(np.column_stack([X, y]), axis=0, return_counts=True)
    counted = fit(distinct[:, :-1], distinct[:, -1].astype(bool), counts)
    assert_allclose(counted.predict_proba(X), fit(X, y).predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("n_positives", [20, 50])
def test_a_rare_class_that_a_flag_marks(n_positives):
    rng = np.random.default_rng(n_positives)
    y = rng.permutation(1_000_000) < n_positives
    model = fit(np.column_stack([rng.normal(size=(len(y), 2)), y]), y)
    marked, other = model.predict_proba([[0, 0, 1], [0, 0, 0]])[:, 1]
    assert marked > 0.8
    assert other < 1e-5


def test_a_rare_class_is_ranked_as_well_as_by_logistic_regression():
    rng, slopes = np.random.default_rng(0), np.array([1, 0.8, -0.6, 0.5, 0.4, *[0] * 7])
    X = rng.normal(size=(1_000_000, 12))
    y = rng.random(len(X)) < expit(X @ slopes - 10.4)
    # The rare class's rows are those of the common one, shifted by the slopes.
    fresh, is_rare = rng.normal(size=(20_000, 12)), np.arange(20_000) % 2
    fresh += is_rare[:, None] * slopes
    model, kept = fit(X, y), y | (np.arange(len(y)) < 100_000)
    ours, theirs = (m.predict_proba(fresh)[:, 1] for m in (model, LogisticRegression().fit(X[kept], y[kept])))
    assert roc_auc_score(is_rare, ours) > roc_auc_score(is_rare, theirs) - 0.02
    assert model.predict_proba(X[:300_000])[:, 1].mean() == pytest.approx(y.mean(), rel=0.2)


@SEEDS
def test_several_rows_of_one_customer_are_one_observation(seed):
    rng = np.random.default_rng(seed)

    def customers(n):
        X = rng.normal(size=(n, 6))
        y = rng.random(n) < expit(X[:, 0])
        return np.column_stack([X.repeat(5, axis=0), rng.normal(size=5 * n)]), y.repeat(5)

    assert loss(fit(*customers(1000)), *customers(2000)) < 0.63


@SEEDS
def test_an_update_with_weights_in_another_unit(seed):
    rng = np.random.default_rng(seed)
    (X, y), fresh, weights = linear_rows(rng, 1050), linear_rows(rng, 5000), np.repeat([1e-3, 1], [1000, 50])
    model = fit(X[:1000], y[:1000], weights[:1000]).partial_fit(X[1000:], y[1000:])
    assert loss(model, *fresh) < loss(fit(X, y, weights), *fresh) + 0.005


@SEEDS
def test_an_update_with_a_cumulative_export(seed):
    rng = np.random.default_rng(seed)
    (X, y), fresh = linear_rows(rng, 1100), linear_rows(rng, 5000)
    assert loss(fit(X[:1000], y[:1000]).partial_fit(X, y), *fresh) < loss(fit(X, y), *fresh) + 0.02


@SEEDS
@pytest.mark.parametrize("n_wrong", [500, 2000])
def test_forgetting_mislabelled_rows_undoes_them(seed, n_wrong):
    rng = np.random.default_rng(seed)
    model, fresh, (X, y) = fit(*linear_rows(rng, 1000)), linear_rows(rng, 5000), linear_rows(rng, n_wrong)
    before = loss(model, *fresh)
    assert loss(model.partial_fit(X, ~y), *fresh) > before + 0.01
    assert abs(loss(model.forget(X, ~y), *fresh) - before) < 0.01


def test_fourteen_days_lean_as_naive_bayes_does():
    days = """sunny hot high weak No, sunny hot high strong No, overcast hot high weak Yes, rain mild high weak Yes,
        rain cool normal weak Yes, rain cool normal strong No, overcast cool normal strong Yes, sunny mild high weak No,
        sunny cool normal weak Yes, rain mild normal weak Yes, sunny mild normal strong Yes,
        overcast mild high strong Yes, overcast hot normal weak Yes, rain mild high strong No"""
    table = np.array([day.split() for day in days.split(",")])
    assert fit(table[:, :4], table[:, 4]).predict([["sunny", "cool", "high", "strong"]]).tolist() == ["No"]


def test_what_only_one_row_has_is_not_in_the_file(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"street": rng.choice(["High St", "Mill Rd"], 200), "x": rng.normal(size=200)})
    X["note"] = rng.choice(["please call back", "thanks for the parcel"], 200)
    X.loc[0, ["street", "note"]] = "12 Zebedee Lane", "Zebedee Quux wrote from zebedee@example.org"
    model = fit(X, X.x > 0, kinds={"note": "text", "street": "category"})
    model.partial_fit(X[1:50].assign(street=["7 Zebedee Court", *X.street[2:50]]), X.x[1:50] > 0)
    model.save(tmp_path / "m.tally")
    with zipfile.ZipFile(tmp_path / "m.tally") as archive:
        content = b"".join(archive.read(name) for name in archive.namelist()).lower()
    assert b"mill rd" in content
    assert b"zebedee" not in content


@SEEDS
def test_a_monotonic_effect_holds_for_every_row_also_after_an_update(seed):
    rng = np.random.default_rng(seed)

    def rows(n, slope):
        X = pd.DataFrame(rng.normal(size=(n, 4)), columns=["income", "a", "b", "c"])
        score = slope * X.income + np.sin(4 * X.income) + X.income * X.a + 2 * np.sign(X.a * X.b * X.c)
        return X, rng.random(n) < expit(score)

    def steps(model):
        grid = pd.concat(
            [rows(1, 0)[0].iloc[[0] * 60].assign(income=np.linspace(-4, 4, 60)) for _ in range(30)]
        )
        return np.diff(model.predict_proba(grid)[:, 1].reshape(30, 60))

    X, y = rows(4000, -1)
    assert steps(fit(X, y)).max() > 0.01
    model = fit(X, y, monotonic_cst={"income": -1})
    assert steps(model).min() < -0.01
    assert steps(model).max() <= 1e-12
    assert steps(model.partial_fit(*rows(2000, 1))).max() <= 1e-12
    why = model.explain(X[:5])
    assert_allclose(softmax(why.base + why.evidence.sum(axis=1), axis=1), why.proba)


@pytest.mark.parametrize(
    ("constraints", "n_classes", "cause"),
    [
        ({"sise": 1}, 2, "'size'"),
        ({"colour": 1}, 2, "numeric"),
        ({"size": 2}, 2, "-1"),
        ([1], 2, "2 columns"),
        ([1, 0], 3, "two classes"),
    ],
)
def test_a_constraint_that_cannot_hold_is_refused(constraints, n_classes, cause):
    X = pd.DataFrame({"size": np.arange(30.0) % 7, "colour": ["red", "blue"] * 15})
    with pytest.raises(tb.OptionError, match=cause):
        fit(X, np.arange(30) % n_classes, monotonic_cst=constraints)
