import pickle

import pandas as pd
import pytest

import tallybayes as tb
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


MODELS = [tb.NaiveBayes, tb.AODE, tb.TallyClassifier]
LEARNED = (
    {"hue": ["red", "red", "blue", "blue"] * 3, "member": [True, False] * 6},
    ["yes", "yes", "no", "no"] * 3,
)
RESPELLED = (
    {"hue": ["RED", "RED", "Blue", "Blue"] * 3, "member": ["Y", "N"] * 6},
    ["Yes", "Yes", "No", "No"] * 3,
)


@pytest.mark.parametrize("model", MODELS)
def test_update_and_forget_in_another_spelling(model):
    plain = model().fit(*LEARNED).partial_fit(*LEARNED)
    other = model().fit(*LEARNED).partial_fit(*RESPELLED)
    assert other.classes_.tolist() == ["no", "yes"]
    assert other.predict_proba(RESPELLED[0]) == pytest.approx(plain.predict_proba(LEARNED[0]))
    assert plain.forget(*RESPELLED).class_count_.tolist() == [6, 6]


def test_merge_in_another_spelling():
    merged = tb.NaiveBayes().fit(*LEARNED).merge(tb.NaiveBayes().fit(*RESPELLED))
    plain = tb.NaiveBayes().fit(*LEARNED).partial_fit(*LEARNED)
    assert merged.predict_proba(LEARNED[0]) == pytest.approx(plain.predict_proba(LEARNED[0]))


def test_true_and_false_asked_as_numbers():
    frame = pd.DataFrame({"member": [True] * 3 + [False] * 3})
    model = tb.NaiveBayes().fit(frame, ["yes"] * 3 + ["no"] * 3)
    assert model.predict_proba(frame.to_numpy(float))[[0, 3], 1] == pytest.approx([0.8, 0.2])


def test_a_missing_marker_is_no_spelling_of_no(column):
    found = column("yes", "yes", "no", "no", "Y", "N", missing={"x": "N"})
    assert found.columns["x"] == ["yes", "yes", "no", "no", "yes", None]
