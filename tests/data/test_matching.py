import pickle

import pytest

from tallybayes.data.matching import Matcher, matched
from tallybayes.data.read.memory import source_of


@pytest.mark.parametrize(
    ("known", "values", "expected"),
    [
        (["red", "blue"], ["RED", "ｂｌｕｅ。", "re\u200bd", "green"], ["red", "blue", "red", "green"]),
        (["AA", "aa"], ["aa", "Aa"], ["aa", "Aa"]),
        (["yes ", "1.0", "Yes"], ["yes", "1", 1], ["yes ", "1.0", "1.0"]),
        (["False", "True"], ["1", "0", "Y", "否", "2"], ["True", "False", "True", "False", "2"]),
        ([0, 1], ["yes", "FALSE"], [1, 0]),
        (["0", "1", "2"], ["yes"], ["yes"]),
        (["N", "T"], ["0", "F"], ["0", "F"]),
        (["N"], ["F"], ["F"]),
    ],
)
def test_the_rule(known, values, expected):
    assert Matcher(known).respell(values) == expected


def test_renaming_keeps_values_apart():
    assert Matcher(["red", "a"]).rename(["RED", "a", "A"]) == ("red", "a", "A")


def test_a_source_is_spelled_as_known(contents):
    source = source_of({"hue": ["RED", "red", "teal", None]}, ["Yes", "yes", "0", None])
    source = pickle.loads(pickle.dumps(matched(source, {"hue": ("blue", "red")}, ("no", "yes"))))
    assert contents(source).content == ({"hue": ["red", "red", "teal", None]}, ["yes", "yes", "no", None])
    assert source.read(0).category.levels == (("red", "teal"),)


def test_spellings_of_yes_and_no_in_one_column(column):
    found = column("True", "True", "False", "False", "1", "0")
    assert found.columns["x"] == ["True", "True", "False", "False", "True", "False"]
    assert "'1' as 'True'" in found.notes
    assert column("T", "F", "N", "T").columns["x"] == ["T", "F", "N", "T"]


def test_words_for_a_column_of_ones_and_zeros(read, refusal):
    schema = read("member,age,y\n1,30,0\n0,40,1\n").schema
    found = read("member,age,y\nyes,1,True\nFALSE,2,no\n", schema=schema)
    assert found.content == ({"member": [1, 0], "age": [1, 2]}, [1, 0])
    assert "'yes' is not a number" in refusal("member,age,y\n1,yes,1\n", schema=schema)
