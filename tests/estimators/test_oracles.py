"""Probabilities that R's e1071 and Weka computed."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import tallybayes as tb


def expected(oracles, name, classes):
    table = pd.read_csv(oracles / name)
    return table["row"].to_numpy(), table[[f"p_{label}" for label in classes]].to_numpy()


def test_the_textbook_melon(watermelon):
    X, y = watermelon
    joint = np.exp(tb.NaiveBayes(alpha=0).fit(X, y).predict_joint_log_proba(X[:1]))
    assert_allclose(joint, [[6.85842403e-5, 0.0523787189]], rtol=1e-8)
    assert tb.cross_validate(tb.NaiveBayes(), X, y, "loo").confusion.trace() == 11


@pytest.mark.parametrize(
    ("alpha", "way", "replaced"),
    [(0, "fit", [9, 10, 11, 15]), (1, "fit", []), (0, "loo", [4, 6, 9, 10, 11, 15]), (1, "loo", [])],
)
def test_e1071_on_watermelon(watermelon, oracles, alpha, way, replaced):
    """e1071 replaces a factor of zero by 0.001, so those rows differ."""
    (X, y), model = watermelon, tb.NaiveBayes(alpha=alpha)
    proba = model.fit(X, y).predict_proba(X) if way == "fit" else tb.cross_validate(model, X, y, "loo").proba
    _, theirs = expected(oracles, f"e1071-watermelon-laplace{alpha}-{way}.csv", "否是")
    assert_allclose(np.delete(proba, replaced, 0), np.delete(theirs, replaced, 0), rtol=0, atol=1e-9)


def test_e1071_on_pima(oracles):
    data = tb.read_data("example:pima")
    model = tb.NaiveBayes().fit(data.X[:514], data.y[:514])
    assert_allclose(
        model.predict_proba(data.X[514:]), expected(oracles, "e1071-pima.csv", [0, 1])[1], rtol=0, atol=1e-9
    )


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("aode-vote", tb.AODE()),
        ("aode-car", tb.AODE()),
        ("aode-soybean", tb.AODE()),
        ("aode-f30-soybean", tb.AODE(min_parent_count=30)),
        ("aode-f1000-vote", tb.AODE(min_parent_count=1000)),
        ("waode-car", tb.AODE(weighted=True)),
        ("tan-entropy-car", tb.TAN()),
    ],
)
def test_weka(shared_data, oracles, name, model):
    path = shared_data / "tables" / f"{name.split('-')[-1]}.csv"
    table = pd.read_csv(path, dtype="category", keep_default_na=False, na_values=[""])
    X, y, train = table.iloc[:, :-1], table.iloc[:, -1], np.arange(len(table)) % 5 != 4
    rows, theirs = expected(oracles, f"weka-{name}.csv", model.fit(X[train], y[train]).classes_)
    assert_allclose(model.predict_proba(X.iloc[rows]), theirs, rtol=0, atol=1e-9)


def test_wekas_cut_points(shared_data, oracles):
    cuts = json.loads((oracles / "weka-discretize-mdl.json").read_text("utf-8"))
    for name, path in (("pima", "example:pima"), ("iris", shared_data / "formats" / "iris.arff")):
        data, (theirs,) = tb.read_data(path), [own for key, own in cuts.items() if name in key]
        bins = tb.NaiveBayes("bins").fit(data.X, data.y).model_.layout["numeric"].coding
        assert len(theirs) == len(bins.sizes)
        for column, edges in enumerate(theirs.values()):
            assert_allclose(bins.edges_of(column), edges, rtol=0, atol=1e-9)
