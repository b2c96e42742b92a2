import io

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


def test_show_has_the_card(run, card):
    assert run("show m.tally --json").json["card"]["lines"] == card.card().to_pylist()
    assert run("explain m.tally income=20000 --json").json["points"] < card.card()["points"][0].as_py()


def test_refusals(run, card):
    assert "--like" in run("update m.tally example:credit-next", fails=True).err
    assert (
        "takes no --calibration"
        in run("train example:credit --model scorecard --calibration platt -o n.tally", fails=True).err
    )
