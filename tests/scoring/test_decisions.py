import numpy as np
import pytest

import tallybayes as tb
from tallybayes.scoring.decisions import decide

PROBA = np.array([[0.9, 0.1], [0.7, 0.3], [0.4, 0.6]])


@pytest.mark.parametrize(
    ("rule", "chosen"),
    [
        ({}, [0, 0, 1]),
        ({"threshold": 0.3}, [0, 1, 1]),
        ({"threshold": {"ok": 0.95}}, [1, 1, 1]),
        ({"costs": {"sick": 5}}, [0, 1, 1]),
        ({"costs": {("ok", "sick"): 2}}, [0, 0, 0]),
        ({"costs": [[0, 1], [10, 0]]}, [1, 1, 1]),
    ],
)
def test_choices(rule, chosen):
    assert decide(PROBA, ("ok", "sick"), **rule).tolist() == chosen


@pytest.mark.parametrize(
    "rule",
    [
        {"threshold": 2},
        {"costs": {"ill": 2}},
        {"costs": [1, 2]},
        {"costs": {"ok": "x"}},
        {"costs": {}, "threshold": 0.5},
    ],
)
def test_a_bad_rule_is_refused(rule):
    with pytest.raises(tb.OptionError):
        decide(PROBA, ("ok", "sick"), **rule)


def test_predict_stays_the_most_probable_class():
    model = tb.NaiveBayes().fit([[1]] * 4, list("aaab"))
    assert (model.predict([[1]])[0], model.decide([[1]], costs={"b": 4})[0]) == ("a", "b")
