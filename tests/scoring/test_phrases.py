import pytest

from tallybayes.messages import speaking
from tallybayes.scoring.phrases import Condition, phrase, stating, worded

HOME, OLD = Condition("Home", "=", "Trinidad and Tobago"), Condition("Age", ">", 3.0)


@pytest.mark.parametrize(
    ("label", "english", "chinese"),
    [
        (
            stating(HOME, OLD),
            "Home = Trinidad and Tobago and Age > 3",
            "Home = Trinidad and Tobago 且 Age > 3",
        ),
        (
            stating(Condition("Port", "not in", ("C", "Q")), Condition("Age", "missing")),
            "Port is not C or Q and Age is missing",
            "Port 不是 C 或 Q 且 Age 缺失",
        ),
        (stating(Condition("mean", "=", "is missing {0}")), "mean = is missing {0}", "mean = is missing {0}"),
        (phrase("name", name="prior"), "prior", "prior"),
        (
            phrase("conditions", conditions=(Condition("a", "=", "n"),), given=(Condition("b", "=", "n"),)),
            "a = n given b = n",
            "a = n（给定 b = n）",
        ),
        (stating(Condition("note", "has", "and")), 'note has "and"', "note 含“and”"),
        (
            stating(Condition("x", "=", 1.0, standing="lower")),
            "x = 1, lower than most",
            "x = 1，低于多数样本",
        ),
    ],
)
def test_only_the_models_words_are_translated(label, english, chinese):
    assert worded(label) == label == english
    with speaking("zh"):
        assert worded(label) == chinese
