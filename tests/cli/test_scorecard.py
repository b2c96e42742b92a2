import io
import math
import re

import pandas as pd
import pytest

import tallybayes as tb


@pytest.fixture
def card(run):
    options = "--max-bins 3 --base-points 500 --base-odds 20 --pdo 40 --good good --monotonic income=1"
    run(f"train example:credit --model scorecard {options} -o m.tally")
    return tb.load("m.tally")


def test_predict_writes_points_and_the_points_lost(run, card):
    assert (card.max_bins, card.base_points, card.base_odds, card.pdo) == (3, 500, 20, 40)
    X = tb.read_data("example:credit-next").X
    rows = pd.read_csv(io.StringIO(run("predict m.tally example:credit-next --reasons 1").out))
    assert rows["points"].tolist() == card.points(X).tolist()
    ((label, lost),) = card.explain(X).reasons(1)[1]
    assert rows["reason_1"][1] == f"{label} (-{lost:.0f})"


@pytest.mark.parametrize("policy", ["--cost bad=5", "--threshold 0.93"])
def test_the_cut_off_is_told_in_points(run, card, policy):
    done = run(f"predict m.tally example:credit-next {policy}")
    rows, cutoff = pd.read_csv(io.StringIO(done.out)), int(re.search(r"cut-off is (\d+)", done.err)[1])
    assert cutoff == math.ceil(500 + 40 * math.log2((5 if "cost" in policy else 93 / 7) / 20))
    assert (rows["points"] >= cutoff).tolist() == (rows["predicted"] == "good").tolist()


def test_show_has_the_card(run, card):
    assert run("show m.tally --json").json["card"]["lines"] == card.card().to_pylist()
    assert all(label in run("show m.tally").out for label in card.card()["bin"].to_pylist()[:4])
    assert run("explain m.tally income=20000 --json").json["points"] < card.card()["points"][0].as_py()


def test_the_report_has_the_card(run, tmp_path):
    run("report example:pima --model scorecard --cv 2 --lang zh -o report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(words in page for words in ("评分卡", "（基础分）", "WoE", "总分"))


def test_refusals(run, card):
    assert "--like" in run("update m.tally example:credit-next", fails=True).err
    assert (
        "takes no --calibration"
        in run("train example:credit --model scorecard --calibration platt -o n.tally", fails=True).err
    )
