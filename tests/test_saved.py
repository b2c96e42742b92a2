"""Models that earlier releases saved open whole: they predict as they did, explain, and go on learning."""

import json
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import tallybayes as tb
from tallybayes.estimators.loading import ESTIMATORS
from tallybayes.storage.file import FORMAT

SAVED = Path(__file__).parent / "saved"


@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("*/*.tally")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_saved_model(path, tmp_path):
    rows, model = pd.read_csv(path.with_name("rows.csv")), tb.load(path)
    expected = json.loads(path.with_name("expected.json").read_text("utf-8"))[path.stem]
    assert_allclose(model.predict_proba(rows), expected, rtol=0, atol=1e-9)
    model.save(tmp_path / "again.tally")
    assert_allclose(tb.load(tmp_path / "again.tally").predict_proba(rows), expected, rtol=0, atol=1e-9)
    why = model.explain(rows)
    assert_allclose(softmax(why.base + why.evidence.sum(axis=1), axis=1), expected, rtol=0, atol=1e-9)
    if not isinstance(model, tb.Scorecard):
        n_rows = 2000 if path.stem == "tally-deep" else 400
        assert sum(model.partial_fit(rows, rows["label"]).summary()["counts"]) == n_rows + 8


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_each_format_has_every_kind_of_model(number):
    kinds = {kind for kind in ESTIMATORS if number > 1 or kind is not tb.Scorecard}
    assert {type(tb.load(path)) for path in SAVED.glob(f"format-{number}/*.tally")} == kinds


@pytest.mark.parametrize("name", ["tally", "tally-scorecard"])
def test_a_class_that_comes_after_migration_does_not_take_the_others_rows(name):
    rows, model = pd.read_csv(SAVED / "format-1/rows.csv"), tb.load(SAVED / f"format-1/{name}.tally")
    model.partial_fit(rows[:4].assign(lid="ajar"), ["new"] * 4)
    assert model.predict_proba(rows[4:])[:, list(model.classes_).index("new")].mean() < 0.2
