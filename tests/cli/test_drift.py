from pathlib import Path

import pytest

import tallybayes as tb

SAVED = Path(__file__).parents[1] / "saved/format-1"


@pytest.fixture
def pima(run):
    run("train example:pima --model nb -o m.tally")
    table = tb.read_data("example:pima").X.to_pandas()
    table.assign(Glucose=table.Glucose / 18).to_csv("new.csv", index=False)


def test_drift_and_predict_find_another_unit(run, pima):
    found = run("drift m.tally new.csv --json").json
    assert [name for name, psi in found["columns"].items() if psi > 0.01] == ["Glucose"]
    assert found["score"] > 0.25
    assert "Columns that have changed: Glucose (1 of 8)" in run("drift m.tally new.csv").out
    assert "发生变化的属性：Glucose" in run("drift m.tally new.csv --lang zh").out
    assert "'Glucose' has moved" in run("predict m.tally new.csv").err
    assert "has moved" not in run("predict m.tally example:pima").err


@pytest.mark.parametrize("name", ["nb", "nb-kde", "aode", "tan", "tally", "tally-scorecard"])
def test_a_model_of_format_1_has_no_score_to_compare(run, name):
    files = SAVED / f"{name}.tally", SAVED / "rows.csv"
    found = run("drift --json", *files).json
    assert (found["score"], bool(found["columns"])) == (None, True)
    assert "The score cannot be compared" in run("drift", *files).out


def test_predict_names_unknown_values_and_refuses_if_it_knows_none(run):
    Path("train.csv").write_text("colour,y\nred,a\nred,a\nblue,b\n")
    Path("some.csv").write_text("colour\nred\nbleu\n")
    Path("none.csv").write_text("colour\nbleu\n")
    run("train train.csv --model nb -o m.tally")
    assert "skipped 1 of 2 cells" in run("predict m.tally some.csv").err
    for line in (
        "predict m.tally none.csv",
        "predict m.tally none.csv -o out.csv",
        "predict m.tally colour=bleu",
    ):
        refused = run(line, fails=True)
        assert (refused.out, Path("out.csv").exists()) == ("", False)
        assert "The nearest known value to 'bleu' is 'blue'" in refused.err
