import pandas as pd
import pytest
from sklearn.base import clone

import tallybayes as tb


@pytest.mark.parametrize(
    "model", [tb.NaiveBayes(), tb.NaiveBayes(alpha=0), tb.NaiveBayes("bins", keep=3), tb.AODE()], ids=repr
)
def test_dropping_a_column_gives_the_answer_of_a_refit_without_it(mixed, model):
    (X, y), model = mixed(), clone(model).set_params(kinds=mixed.kinds)
    X["day"] = pd.date_range("2024-01-01", periods=len(y), freq="5D")
    dropped = tb.Study(X, y, model, cv=3).drop_columns()
    assert {own.column for own in dropped.without} == {"size", "mass", "colour", "town", "note", "day"}
    for own in dropped.without:
        without = clone(model).set_params(kinds=mixed.kinds | {own.column: "ignore"})
        metrics = tb.cross_validate(without, X, y, cv=3).metrics
        assert (own.accuracy, own.log_loss) == pytest.approx((metrics["accuracy"], metrics["log_loss"]))


def test_a_lone_column_cannot_be_dropped():
    with pytest.raises(tb.DataError, match="fewer than two columns"):
        tb.Study([[1], [2], [3], [4]], list("aabb")).drop_columns()
