import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score

import tallybayes as tb


def ranks(X, y):
    return {rank.column: rank for rank in tb.Study(X, y).inspect().ranking.columns}


def test_the_figures_match_scikit_learn_and_scipy():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    X = pd.DataFrame({"x": rng.normal(y), "box": np.array(list("abc"))[rng.binomial(2, 0.3 + 0.3 * y)]})
    found = ranks(X, y)
    for name, cells in (("x", pd.qcut(X["x"], 10, labels=False)), ("box", X["box"])):
        test = stats.chi2_contingency(pd.crosstab(cells, y), correction=False)
        assert found[name].mutual_information == pytest.approx(mutual_info_score(cells, y))
        assert (found[name].chi_square, found[name].p_value) == pytest.approx(test[:2])
    assert found["x"].r_squared == pytest.approx(stats.linregress(X["x"], y).rvalue ** 2)
    fitted = pd.Series(y).groupby(X["box"]).transform("mean")
    assert found["box"].r_squared == pytest.approx(1 - np.var(y - fitted) / np.var(y))


def test_a_column_of_rare_values_does_not_outrank_a_real_one():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    X = {"ticket": [f"t{n}" for n in rng.integers(250, size=300)], "x": rng.normal(y)}
    assert list(ranks(X, y)) == ["x", "ticket"]
