import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import tallybayes as tb
from tallybayes.scoring.points import weights_of_evidence
from tallybayes.training import passes


def read(name):
    data = tb.read_data(f"example:{name}")
    return data.X.to_pandas(), np.asarray(data.y)


@pytest.fixture(scope="module")
def credit():
    X, y = read("credit")
    return X, y, tb.Scorecard().fit(X, y)


def lines_of(model, column):
    return model.card().to_pandas().query("column == @column")


def falls_in(label, value):
    """Reads a bin as a person would."""
    if pd.isna(value) or label == "(missing)":
        return pd.isna(value) and label == "(missing)"
    if isinstance(value, str):
        return value in label.split(", ")
    ends = re.findall(r"(>|<=) (\S+)", label)
    return all(value > float(edge) if sign == ">" else value <= float(edge) for sign, edge in ends)


def on_paper(model, X):
    """Rows x the card's lines: whether a row is on a line."""
    lines = model.card().to_pylist()[1:]
    return np.array([[falls_in(line["bin"], value) for value in X[line["column"]]] for line in lines]).T


def drawn(log_odds, seed=1):
    return (np.random.default_rng(seed).logistic(size=len(log_odds)) < log_odds) * 1


@pytest.mark.parametrize("good", ["good", "bad"])
def test_the_probability_follows_from_the_printed_card(credit, good):
    model = tb.Scorecard(base_points=500, base_odds=10, pdo=35, good=good).fit(*credit[:2])
    X = read("credit-next")[0].astype({"purpose": object, "income": float})
    X.loc[0, "income"], X.loc[1, "purpose"], X.loc[2, "housing"] = np.nan, "a boat", None
    start, *points = model.card()["points"].to_pylist()
    assert model.points(X).dtype.kind == "i"
    assert_array_equal(model.points(X), start + on_paper(model, X) @ points)
    odds = 10 * 2 ** ((model.points(X) - 500) / 35)
    assert_allclose(model.predict_proba(X)[:, int(good == "good")], odds / (1 + odds), rtol=1e-12)


def test_the_points_are_those_of_a_logistic_regression_on_the_bins(credit):
    X, y, model = credit
    bins = on_paper(model, X)
    log_odds = LogisticRegression(tol=1e-8, max_iter=500).fit(bins, y).decision_function(bins)
    gaps = model.points(X) - (600 + 20 * np.log2(np.exp(log_odds) / 50))
    assert np.abs(gaps).mean() < 1.5
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx((y == "bad").mean(), abs=0.002)


def test_the_cards_counts_are_those_of_the_rows(credit):
    X, y, model = credit
    bins, card = on_paper(model, X), model.card().to_pandas()
    assert list(card) == ["column", "bin", "rows", "rate", "woe", "iv", "points"]
    assert_array_equal(card["rows"], [len(y), *bins.sum(axis=0)])
    assert_allclose(card["rate"][1:], bins[y == "bad"].sum(axis=0) / bins.sum(axis=0))
    assert set(card.groupby("column")["rows"].sum()) == {len(y)}
    assert card["rows"].min() >= 0.02 * len(y)
    assert "branch" not in set(card["column"])


def test_woe_and_iv_of_a_worked_example():
    """Of 900 good rows and 100 bad ones, owners are 2/3 and 1/5, and tenants 1/3 and 4/5."""
    X, y = (
        {"home": np.repeat(["own", "rent"] * 2, [600, 300, 20, 80])},
        np.repeat(["good", "bad"], [900, 100]),
    )
    lines = lines_of(tb.Scorecard().fit(X, y), "home")
    assert lines["bin"].tolist() == ["rent", "own"]
    assert_allclose(lines["woe"], [-0.875469, 1.203973], atol=1e-6)  # ln(5/12) and ln(10/3)
    assert_allclose(lines["iv"], [0.408552, 0.561854], atol=1e-6)  # Each times 7/15.
    assert np.ptp(lines["points"]) == pytest.approx(60, abs=3)  # The odds differ by 8: three doublings.


def test_woe_and_iv_are_optbinnings():
    """From optbinning 1.0, for `years_in_job` of example:credit cut at 0, 3 and 8, and then missing."""
    woe, iv = weights_of_evidence(np.array([186, 1260, 1161, 715, 252]), np.array([38, 161, 106, 44, 77]))
    assert_allclose(woe, [-0.5388408355, -0.0695387145, 0.2665965381, 0.6610915593, -0.9413776838])
    assert_allclose(iv, [0.0200229744, 0.0017654562, 0.0202666208, 0.0639735491, 0.1037793025])


def test_a_bin_of_one_class_has_a_finite_woe():
    model = tb.Scorecard().fit({"x": np.repeat([0, 1, 1], [50, 30, 20])}, np.repeat([0, 0, 1], [50, 30, 20]))
    assert_allclose(lines_of(model, "x")["woe"], np.log([(50.5 / 80) / (0.5 / 20), 30 / 80]))


def test_reasons_are_the_points_lost(credit):
    X, _, model = credit
    X, card = X[:40], model.card().to_pandas()[1:]
    best, worst = (card.groupby("column")["points"].transform(end) for end in ("max", "min"))
    for toward, amounts in ((None, best - card["points"]), ("good", card["points"] - worst)):
        for reasons, on in zip(model.explain(X).reasons(9, toward=toward), on_paper(model, X), strict=True):
            expected = {name: n for name, n in zip(card["column"][on], amounts[on], strict=True) if n}
            assert {label.conditions[0].column: n for label, n in reasons} == expected
            assert [n for _, n in reasons] == sorted(expected.values(), reverse=True)


def test_a_step_is_found_and_noise_is_left_out():
    X = pd.DataFrame(np.random.default_rng(0).uniform(0, 100, (5000, 5)), columns=list("abcde"))
    card = tb.Scorecard().fit(X, drawn(np.where(X["c"] > 35, 1, -1))).card()
    assert card["column"].to_pylist()[1:] in (["c"] * 2, ["c"] * 3)
    assert card["bin"][1].as_py() == "<= 35"


@pytest.mark.parametrize(
    ("constraints", "signs"),
    [
        ("auto", {1, -1}),
        ({"u": 1}, {1}),
        ({0: -1}, {-1}),
        ([1, 0], {1}),
        ({"v": 1}, {1, -1}),
        (None, {1, -1}),
    ],
)
def test_constraints(constraints, signs):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(4000, 2)), columns=list("uv"))
    model = tb.Scorecard(4, monotonic_cst=constraints, good=1).fit(X, drawn(X["u"] ** 2 + X["v"] - 2))
    assert set(np.sign(np.diff(lines_of(model, "u")["points"]))) == signs
    assert np.sign(np.diff(lines_of(model, "v")["points"])).tolist() == [1, 1, 1]


def test_columns_that_say_the_same_are_not_all_dropped():
    rng = np.random.default_rng(0)
    cause = rng.normal(size=(1500, 1))
    X, y = cause + rng.normal(0, 0.3, (1500, 12)), drawn(1.5 * cause[:, 0])
    assert log_loss(y[500:], tb.Scorecard().fit(X[:500], y[:500]).predict_proba(X[500:])) < 0.6


def test_many_rare_values_are_not_overfitted_or_named(tmp_path):
    rng = np.random.default_rng(0)
    shop = np.append(rng.integers(0, 600, 5999), 9999)
    X = pd.DataFrame({"shop": [f"shop {n}" for n in shop], "x": rng.normal(size=6000)})
    y = drawn(rng.normal(0, 0.8, 10_000)[shop] + X["x"])
    model = tb.Scorecard(kinds={"shop": "category"}).fit(X[3000:], y[3000:])
    without = tb.Scorecard().fit(X[["x"]][3000:], y[3000:])
    assert log_loss(y[:3000], model.predict_proba(X[:3000])) < log_loss(
        y[:3000], without.predict_proba(X[:3000])
    )
    assert lines_of(model, "shop")["bin"].str.contains("other values").sum() == 1
    assert lines_of(model, "shop")["rows"].sum() == 3000
    assert model.drift(X[:3000]).columns["shop"] < 0.1
    model.save(tmp_path / "m.tally")
    with zipfile.ZipFile(tmp_path / "m.tally") as archive:
        assert b"shop 9999" not in b"".join(map(archive.read, archive.namelist()))


def test_weights_are_repeats_and_their_unit_does_not_count(credit):
    X, y, _ = credit
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    model = tb.Scorecard().fit(X, y, weights)
    assert model.card() == tb.Scorecard().fit(X.loc[X.index.repeat(weights)], y.repeat(weights)).card()
    assert_allclose(tb.Scorecard().fit(X, y, weights / 1000).points(X), model.points(X), atol=1)


def test_a_prior_moves_only_the_start(credit):
    X, y, model = credit
    balanced = tb.Scorecard(class_weight="balanced").fit(X, y)
    assert balanced.card()[1:] == model.card()[1:]
    assert_allclose(model.points(X) - balanced.points(X), 20 * np.log2(3574 / 426), atol=1)


def test_every_row_is_counted_where_a_sample_is_fitted(credit, monkeypatch):
    monkeypatch.setattr(passes, "SAMPLE_ROWS", 1500)
    monkeypatch.setattr(passes, "FEWEST_ROWS", 1500)
    X, y, _ = credit
    model = tb.Scorecard().fit(X, y)
    assert_array_equal(model.card()["rows"][1:], on_paper(model, X).sum(axis=0))


def test_like_keeps_the_bins_and_fits_the_points_again(credit):
    X, y, model = credit
    assert tb.Scorecard().fit(X, y, like=model).card() == model.card()
    later = tb.Scorecard().fit(*read("credit-next"), like=model).card()
    assert sorted(later["bin"].to_pylist()) == sorted(model.card()["bin"].to_pylist())
    assert later["points"] != model.card()["points"]
    assert later["rows"][0].as_py() == 1000


def test_what_it_cannot_do_is_refused_with_the_remedy(credit):
    X, y, model = credit
    for change in (lambda: model.forget(X, y), lambda: model.merge(tb.Scorecard().fit(X[:900], y[:900]))):
        with pytest.raises(tb.ModelError, match="Fit again"):
            change()
    with pytest.raises(AttributeError, match="Fit again"):
        model.partial_fit(X, y)
    with pytest.raises(tb.DataError, match=r"3 classes.*max_order=1"):
        tb.Scorecard().fit(X, np.arange(len(y)) % 3)
    with pytest.raises(tb.DataError, match="one class"):
        tb.Scorecard().fit(X, ["good"] * len(y))


@pytest.mark.parametrize(
    "options",
    [
        *({"max_bins": 1}, {"pdo": 0}, {"base_odds": -1}, {"base_points": np.nan}, {"good": "fine"}),
        *({"monotonic_cst": "up"}, {"monotonic_cst": {"housing": 1}}, {"class_weight": {"bad": 0}}),
    ],
    ids=str,
)
def test_bad_options(credit, options):
    with pytest.raises(tb.OptionError):
        tb.Scorecard(**options).fit(*credit[:2])


def test_every_kind_of_column(mixed):
    X, y = mixed(1500)
    X["day"] = np.datetime64("2024-01-01") + np.arange(1500) % 300 + 200 * (y == "a")
    X["gap"], X["same"] = np.where(np.arange(1500) % 7 < 1 + 4 * (y == "a"), np.nan, 3), 1
    with pytest.warns(tb.TallyWarning, match="Left out note: a scorecard reads no text"):
        model = tb.Scorecard(kinds=mixed.kinds).fit(X, y == "a")
    assert lines_of(model, "gap")["bin"].tolist() == ["(not missing)", "(missing)"]
    assert lines_of(model, "day (time)")["bin"].iloc[0].startswith("<= 2024-")
    assert model.score(X, y == "a") > 0.9


def test_sparse_rows_give_the_dense_card():
    X = np.random.default_rng(0).poisson(0.5, (600, 5)) * 1.0
    y, kinds = drawn(2 * X[:, 1] - 1), dict.fromkeys(range(5), "numeric")
    dense = tb.Scorecard(kinds=kinds).fit(X, y)
    assert tb.Scorecard(kinds=kinds).fit(sp.csr_array(X), y).card() == dense.card()
    assert len(dense.card()) > 2


def test_a_card_without_columns(tmp_path):
    X, y = {"x": [1.0, 2.0] * 20}, [0, 0, 1, 1, 0, 0, 0, 0] * 5
    with pytest.warns(tb.TallyWarning, match="same points"):
        model = tb.Scorecard().fit(X, y)
    model.save(tmp_path / "m.tally")
    assert set(tb.load(tmp_path / "m.tally").points(X)) == {519}  # 600 + 20 log2(3 / 50)
    assert model.explain(X).reasons(2)[0] == []
    assert "519" in model._repr_html_()
    for suffix in ("sql", "xlsx"):
        model.export(tmp_path / f"m.{suffix}")


def test_drift_knows_the_training_scores(credit):
    X, _, model = credit
    assert model.drift(X).score < 0.02 < 0.1 < model.drift(read("credit-next")[0]).score


@pytest.mark.parametrize(("lang", "sheet", "title"), [("en", "Card", "Points"), ("zh", "评分卡", "分数")])
def test_the_card_as_a_sheet(credit, tmp_path, lang, sheet, title):
    credit[2].export(tmp_path / "card.xlsx", lang=lang)
    header, *rows = list(openpyxl.load_workbook(tmp_path / "card.xlsx")[sheet].values)[5:]
    assert header[-1] == title
    assert_allclose([row[2:] for row in rows], credit[2].card().to_pandas().iloc[:, 2:])
