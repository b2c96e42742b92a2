import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tallybayes as tb


@pytest.fixture
def table(run):
    """Customers with four rows each, in loans.csv. Without their ids, in plain.csv."""
    random = np.random.default_rng(0)
    who, risk = random.permutation(np.repeat(np.arange(150), 4)), random.normal(size=150)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 200, 600), "D")
    table = pd.DataFrame(
        {
            "customer": [f"C{i}" for i in who],
            "x": (risk[who] + random.normal(size=600) / 2).round(3),
            "day": days.strftime("%d/%m/%Y"),
            "y": np.where(risk + random.normal(size=150) > 0.6, "bad", "good")[who],
        }
    )
    table.to_csv("loans.csv", index=False)
    table[["x", "y"]].to_csv("plain.csv", index=False)
    return table


def test_both_figures_come_unasked(run, table):
    result, grouped = (
        run(f"evaluate loans.csv --model nb --json {more}").json for more in ("", "--groups customer")
    )
    assert result["by_entity"]["customer"]["accuracy"] == grouped["accuracy"] < result["accuracy"] - 0.05
    assert grouped["by_entity"] == {}
    out = " ".join(run("evaluate loans.csv --model nb").out.split())
    assert f"Accuracy {result['accuracy']:.2%} {grouped['accuracy']:.2%}" in out
    assert "--groups customer" in out
    assert "对新个体" in run("evaluate loans.csv --model nb --lang zh").out


@pytest.mark.parametrize("left_out", ["", "--kind customer=ignore --kind day=ignore"])
def test_groups_and_time_need_not_be_in_the_model(run, table, left_out):
    run(f"evaluate loans.csv --model nb --groups customer -o rows.csv {left_out}")
    assert (pd.read_csv("rows.csv").groupby("customer").fold.nunique() == 1).all()
    run(f"evaluate loans.csv --model nb --time day --holdout 0.3 -o rows.csv {left_out}")
    days, is_tested = pd.to_datetime(table.day, dayfirst=True), pd.read_csv("rows.csv").predicted.notna()
    assert days[is_tested].min() > days[~is_tested].max()
    assert is_tested.mean() == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("data", ["plain.csv", "part*.csv"])
@pytest.mark.parametrize(
    ("flags", "options"), [("", {}), ("--repeats 2", {"repeats": 2}), ("--cv loo", {"cv": "loo"})]
)
def test_every_row_is_written_with_its_held_out_prediction(run, table, data, flags, options):
    for start in range(0, 600, 150):
        table[["x", "y"]][start : start + 150].to_csv(f"part{start}.csv", index=False)
    expected = tb.cross_validate(tb.NaiveBayes(), table[["x"]], table.y, costs={"bad": 3}, **options)
    run(f"evaluate {data} --model nb --cost bad=3 {flags} -o rows.csv")
    rows = pd.read_csv("rows.csv")
    assert rows[["x", "y"]].equals(table[["x", "y"]])
    assert rows[["p_bad", "p_good"]].to_numpy() == pytest.approx(expected.proba)
    assert rows.predicted.tolist() == expected.predicted.tolist()
    run(f"evaluate {data} --model nb {flags} -o rows.parquet --wrong-first")
    worst = pd.read_parquet("rows.parquet")
    assert worst.label_probability.is_monotonic_increasing
    assert sorted(worst.row) == list(range(1, 601))
    assert worst.x.tolist() == table.x[worst.row - 1].tolist()
    assert (worst.row[:10] - 1).tolist() == expected.wrong_labels(10).tolist()


def test_a_saved_model_scores_as_one_just_trained(run, table):
    table[["x", "y"]][:400].to_csv("train.csv", index=False)
    table[400:].to_csv("test.csv", index=False)
    run("train train.csv --model nb -o m.tally")
    saved = run("evaluate m.tally --test test.csv --cost bad=4 --json -o rows.csv").json
    assert saved == run("evaluate train.csv --model nb --test test.csv --cost bad=4 --json").json
    rows = pd.read_csv("rows.csv")
    assert rows.predicted.equals(
        pd.read_csv(io.StringIO(run("predict m.tally test.csv --cost bad=4").out)).predicted
    )
    assert rows.customer.tolist() == table.customer[400:].tolist()
    in_python = tb.evaluate(tb.load("m.tally"), table[400:], table.y[400:], costs={"bad": 4})
    assert in_python.metrics["cost"] == saved["cost"]
    Path("m.tally").rename("model.bin")
    assert run("evaluate model.bin --test test.csv --cost bad=4 --json").json == saved


@pytest.mark.parametrize("rule", ["--threshold 0.7", "--cost bad=4"])
def test_a_class_that_only_the_test_rows_have_is_never_predicted(run, table, rule):
    table.assign(y=table.y.where(table.index > 20, "a new one")).to_csv("test.csv", index=False)
    run("train plain.csv --model nb -o m.tally")
    run(f"evaluate m.tally --test test.csv {rule} -o rows.csv")
    predicted = pd.read_csv(io.StringIO(run(f"predict m.tally test.csv {rule}").out)).predicted
    assert pd.read_csv("rows.csv").predicted.equals(predicted)


def test_the_best_cutoff_is_marked_and_can_be_used(run, table):
    best = run("evaluate plain.csv --model nb --cost bad=5 --json").json["cutoffs"]["best"]
    out = run("evaluate plain.csv --model nb --cost bad=5").out
    (marked,) = (line.split() for line in out.splitlines() if line.endswith(" best"))
    assert (float(marked[0]), float(marked[-2])) == (best["cutoff"], round(best["cost"], 4))
    used = run(f"evaluate plain.csv --model nb --cost bad=5 --threshold bad={marked[0]} --json").json
    assert used["cost"] == pytest.approx(best["cost"])


def test_the_advice_can_be_pasted_into_a_shell(run, table):
    table[["x", "y"]].replace("bad", ">50K").to_csv("plain.csv", index=False)
    assert '--threshold ">50K=0.' in " ".join(run("evaluate plain.csv --model nb --cost >50K=5").out.split())


def test_a_bare_threshold_names_its_class(run, table):
    run("train plain.csv --model nb -o m.tally")
    assert "applies to 'good'" in run("evaluate plain.csv --model nb --threshold 0.7").out
    assert "applies to 'good'" in run("predict m.tally plain.csv --threshold 0.7").err


def test_unsure_rows_are_left_empty(run, table):
    run("train plain.csv --model nb -o m.tally")
    done = run("predict m.tally plain.csv --sure 0.9")
    rows = pd.read_csv(io.StringIO(done.out))
    is_sure = rows[["p_bad", "p_good"]].max(axis=1) >= 0.9
    assert 0 < is_sure.sum() < 600
    assert rows.predicted.notna().equals(is_sure)
    assert f"Sure of {is_sure.sum()} of 600" in done.err
    assert tb.load("m.tally").decide(table, sure=0.9).tolist() == [
        p if s else None for p, s in zip(rows.predicted, is_sure, strict=True)
    ]
    asked = run("evaluate m.tally --test plain.csv --sure 0.9 --json").json["coverage"]["asked"]
    assert (asked["rows"], asked["accuracy"]) == (is_sure.sum(), (rows.predicted == rows.y)[is_sure].mean())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("m.tally", "--test DATA"),
        ("m.tally --test plain.csv --cv 5", "--cv does not apply"),
        ("m.tally --test plain.csv --alpha 2", "--alpha does not apply"),
        ("m.tally --test plain.csv -o plain.csv", "is an input"),
        ("loans.csv --test plain.csv -o plain.csv", "is an input"),
        ("loans.csv --test plain.csv --groups customer", "only one of --groups and --test"),
        ("loans.csv --groups y", "names the target"),
        ("loans.csv --time customer", "--time needs dates or numbers"),
        ("loans.csv --wrong-first", "Add -o"),
        ("loans.csv --sure 90", "from 0 to 1"),
        ("loans.csv --cost ugly=2", "not a class"),
        ("loans.csv --threshold 2", "from 0 to 1"),
    ],
)
def test_refusals(run, table, line, message):
    run("train plain.csv --model nb -o m.tally")
    assert message in run(f"evaluate {line}", fails=True).err


def test_compare_keeps_groups_together(run, table):
    grouped = run("evaluate loans.csv --model nb --groups customer --json").json
    (compared,) = run("compare loans.csv --model nb --groups customer --json").json["data_sets"]
    assert compared["models"][0]["accuracy"] == grouped["accuracy"]
    assert "--groups customer" in run("compare loans.csv --model nb").err


def test_the_report_has_both_figures_and_the_decisions(run, table):
    out = run("report loans.csv --model nb --cv 2 --cost bad=5 --columns 1").out
    page = Path("report.html").read_text("utf-8")
    assert "seems to name an entity" in " ".join(out.split())
    for text in ("New customer", "Cost per row", "Cut-offs", "When it is not sure", "--cost bad=5"):
        assert text in page
