import numpy as np
import pandas as pd
import pytest

import tallybayes as tb
from tallybayes.report.drawing import compose, rendered
from tallybayes.report.sections import sections_of
from tallybayes.report.views.effects import effect_tables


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
