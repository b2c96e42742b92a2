import numpy as np
import pytest

import tallybayes as tb


@pytest.mark.parametrize("classes", [None, ("c", "b")])
def test_the_points_add_up_to_the_models_log_odds(mixed, classes):
    X, y = mixed(300)
    X = X[["size", "mass", "colour"]].dropna().assign(size=lambda X: X["size"].round())
    y, model = y[X.index], tb.NaiveBayes("bins", bins=[0.5, 1005])
    nomogram = tb.Study(X, y, model).nomogram(classes)
    assert (nomogram.favoured, nomogram.rival) == (classes or ("b", "a"))
    points = {
        (ruler.column, value): item
        for ruler in nomogram.rulers
        for value, item in zip(ruler.values, ruler.points, strict=True)
    }
    row = {"size": [2.0], "mass": [1000.0], "colour": ["red"]}
    total = nomogram.prior + points["size", "0.5-1005"] + points["mass", "0.5-1005"] + points["colour", "red"]
    proba = dict(zip("abc", model.fit(X, y).predict_proba(row)[0], strict=True))
    assert total == pytest.approx(np.log(proba[nomogram.favoured] / proba[nomogram.rival]))


def test_other_models_and_unknown_classes_are_refused(watermelon):
    with pytest.raises(tb.OptionError, match="single columns"):
        tb.Study(*watermelon, tb.AODE()).nomogram()
    with pytest.raises(tb.OptionError, match="two of"):
        tb.Study(*watermelon).nomogram(("是", "maybe"))
