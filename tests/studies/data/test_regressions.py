import numpy as np
import pytest
from scipy import stats

import tallybayes as tb


@pytest.mark.parametrize(("name", "continuous"), [("pima", False), ("diabetes", True)])
def test_each_line_matches_scipy(name, continuous):
    data = tb.read_data(f"example:{name}", continuous=continuous)
    found = tb.Study(data.X, data.y, continuous=continuous).inspect().regressions
    assert [line.column for line in found.lines] == data.schema.features("numeric")
    for line in found.lines:
        fit = stats.linregress(data.X[line.column].to_numpy(), data.y)
        assert (line.slope, line.intercept) == pytest.approx((fit.slope, fit.intercept))
        assert (line.standardised_slope, line.r_squared) == pytest.approx((fit.rvalue, fit.rvalue**2))


def test_every_column_gets_a_line_and_the_best_get_points():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 40))
    y = X[:, 7] + X[:, 30] + 0.1 * rng.normal(size=60)
    X[:5, 7], y[10] = np.nan, np.nan
    lines = tb.Study(X, y, continuous=True).inspect(columns=2).regressions.lines
    assert len(lines) == 40
    assert [(line.column, line.rows) for line in lines if line.points is not None] == [
        ("x7", 54),
        ("x30", 59),
    ]


def test_three_classes_have_no_line():
    iris = tb.read_data("example:iris")
    assert tb.Study(iris.X, iris.y).inspect().regressions is None
