import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tallybayes as tb


def matrices(X, y):
    found = tb.Study(X, y).inspect().correlations
    return (pd.DataFrame(item, found.columns, found.columns) for item in (found.overall, found.within))


def strength(X, a, b):
    """By pandas and SciPy, from the rows that have both."""
    X = X[[a, b]].dropna()
    if X[b].dtype.kind == "f":
        return X[a].corr(X[b])
    if X[a].dtype.kind != "f":
        return stats.contingency.association(pd.crosstab(X[a], X[b]))
    groups = [item[a] for _, item in X.groupby(b)]
    between = stats.f_oneway(*groups).statistic * (len(groups) - 1)
    return np.sqrt(between / (between + len(X) - len(groups)))


@pytest.mark.parametrize(("a", "b"), [("size", "mass"), ("size", "colour"), ("colour", "side")])
def test_each_pair_of_kinds_matches_scipy_overall_and_within_classes(mixed, a, b):
    X, y = mixed(300)
    X = X[["size", "mass", "colour"]].assign(side=np.where(X["apples"] > 1, "left", "right"))
    overall, within = matrices(X, y)
    assert overall.loc[a, b] == overall.loc[b, a] == pytest.approx(strength(X, a, b))
    squares = [strength(item, a, b) ** 2 for _, item in X.groupby(y)]
    rows = [len(item[[a, b]].dropna()) for _, item in X.groupby(y)]
    assert abs(within.loc[a, b]) == pytest.approx(np.sqrt(np.average(squares, weights=rows)))


def test_only_dependence_within_a_class_is_named():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    a, b, c = rng.normal(size=(3, 400))
    X = {"a": a + 4 * y, "b": b + 4 * y, "c": c, "mirrored": c * (2 * y - 1) + 0.3 * rng.normal(size=400)}
    found = tb.Study(X, y).inspect().correlations
    assert found.overall[0, 1] > 0.7
    assert abs(found.overall[2, 3]) < 0.2
    assert [(pair.first, pair.second) for pair in found.dependent] == [("c", "mirrored")]


def test_chance_in_a_few_rows_names_no_pair():
    X = np.random.default_rng(1).normal(size=(12, 10))
    found = tb.Study(X, np.arange(12) % 2).inspect().correlations
    assert np.abs(np.triu(found.within, 1)).max() > 0.6
    assert found.dependent == []


def test_offsets_scales_and_constants_do_no_harm():
    x = np.arange(20.0)
    X = {"x": x + 1e12, "huge": -1e149 * (x / 20), "constant": np.full(20, 0.1)}
    overall, _ = matrices(X, np.arange(20) % 2)
    assert overall.loc["x"].tolist() == pytest.approx([1, -1, 0])
