import numpy as np
import pandas as pd
import pytest

import tallybayes as tb
from tallybayes.report.drawing import compose, rendered
from tallybayes.report.sections import sections_of
from tallybayes.report.views.effects import effect_tables
from tallybayes.report.views.model import summary_section
from tallybayes.workflows.show import ModelSummary


@pytest.fixture(scope="module")
def table():
    """A rising date, a skewed amount with missing cells, and a pair of columns that matter only together."""
    rng, n = np.random.default_rng(0), 3000
    days, amount, (a, b) = rng.integers(0, 900, n), rng.lognormal(5, 2, n), rng.choice(["u", "v"], (2, n))
    odds = (days - 450) / 300 + np.log(amount) / 2 - 2.5 + np.where(a == b, 2, -2)
    X = pd.DataFrame({"day": np.datetime64("2022-01-01") + days, "amount": amount, "a": a, "b": b})
    return X.assign(amount=X["amount"].mask(rng.random(n) < 0.1)), odds > rng.logistic(size=n)


@pytest.mark.parametrize("model", [tb.TallyClassifier(max_order=2), tb.NaiveBayes(numeric="kde"), tb.TAN()])
def test_every_models_effects_are_drawn(table, model):
    (section,) = sections_of(model.fit(*table).effects())
    assert {"effects", "importances"} <= {chart.name for chart in section.charts}
    for chart in section.charts:
        assert b"<svg" in rendered(compose(chart.panels), "svg")


def test_the_tables_are_short_and_count_every_row(table):
    blocks = effect_tables(tb.TallyClassifier(max_order=2).fit(*table).effects())
    tables = {block.header[0]: block for block in blocks if hasattr(block, "header")}
    amount = tables["amount"].rows
    assert (len(amount), amount[-1][0]) == (9, "(missing)")
    assert sum(int(row[1].replace(",", "")) for row in amount) == 3000
    assert (amount[0][2][0], amount[-2][2][0]) == ("−", "+")
    pair = tables.get("a \\ b") or tables["b \\ a"]
    signs = {
        row[0][0] + name[0]: cell[0]
        for row in pair.rows
        for name, cell in zip(pair.header[1:], row[1:], strict=True)
    }
    assert signs == {"uu": "+", "uv": "−", "vu": "−", "vv": "+"}


def test_rows_whose_value_is_too_rare_to_keep_are_counted():
    X = pd.DataFrame({"ticket": [*["a", "b"] * 50, *(f"t{n}" for n in range(30))], "age": np.arange(130)})
    model = tb.TallyClassifier(kinds={"ticket": "category"}).fit(X, np.arange(130) % 2)
    tables = {block.header[0]: block for block in effect_tables(model.effects()) if hasattr(block, "header")}
    assert [line[:2] for line in tables["ticket"].rows] == [
        ("a", "50"),
        ("b", "50"),
        ("(rarer values)", "30"),
    ]
    assert model.explain(X).worked(129).steps[0].note == "too rare in training, or not seen"


def test_a_rule_about_many_values_stays_short():
    rng, n = np.random.default_rng(0), 8000
    town, (a, b) = rng.integers(0, 16, n), rng.normal(size=(2, n))
    X = pd.DataFrame({"town": [f"town {k}" for k in town], "a": a, "b": b})
    model = tb.TallyClassifier().fit(X, (town % 2 == 0) & (a > 0) & (b > 0) | (rng.random(n) < 0.05))
    in_full = [
        label for term in model.summary()["terms"] if term["kind"] == "rule" for label in term["labels"]
    ]
    assert max(label.count(" or ") for label in in_full) > 3
    shown = summary_section(ModelSummary.of(model.model_)).blocks
    (rules,) = (block for block in shown if "Cases" in getattr(block, "header", ()))
    for label in [*model.explain(X[:1], "term").labels(0), *(line[0] for line in rules.rows)]:
        assert label.count("town") <= 4
