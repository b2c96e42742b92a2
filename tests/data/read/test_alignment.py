from dataclasses import replace

import pytest

from tallybayes.data.read.files import open_data
from tallybayes.data.schema import Column

TRAINING = "id,Size,box,ripe\n1,1.5,s,yes\n2,2.5,l,no\n3,3.5,s,no\n"


@pytest.fixture
def schema(read):
    return read(TRAINING).schema


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("id,Size,box,ripe\n9,7,l,\n", "new.csv"),
        ("box,Size\nl,7\n", "new.csv"),
        (" BOX ;extra;more;and more;size\nl;1;2;3;7,0", "new.csv"),
        ("9,7,l", "new.csv"),
        ("9,7,l,yes,\n", "new.csv"),
        ("7 l", "new.txt"),
        ('{"box": "l", "Size": 7}', "new.jsonl"),
    ],
)
def test_one_row_in_any_form(read, schema, text, name):
    found = read(text, name, schema=schema, labelled=False)
    assert found.content == ({"Size": [7], "box": ["l"]}, None)
    assert found.schema is schema


def test_nothing_is_inferred_again(read, refusal, schema):
    assert read("Size,box\n?,1\n,2\n", schema=schema, labelled=False).columns == {
        "Size": [None] * 2,
        "box": ["1", "2"],
    }
    assert "row 1 (line 2), column 'Size'" in refusal("Size,box\nbig,l\n", schema=schema, labelled=False)


def test_missing_column(refusal, schema):
    message = refusal("id,Sizes,box\n1,7,l\n", schema=schema, labelled=False)
    assert "data.csv: the model needs the column 'Size'" in message
    assert "If 'Sizes' is meant" in message
    assert "the model needs" in refusal("a,b,c\n1,7,l\n", schema=schema, labelled=False)


def test_wrong_number_of_unnamed_columns(refusal, schema):
    assert "by position" in refusal("1,2,3,4,5,6\n", schema=schema, labelled=False)


def test_labels_are_asked_for_when_needed(read, refusal, schema):
    assert "lacks the target 'ripe'" in refusal("Size,box\n7,l\n", schema=schema)
    assert read("truth,Size,box\nno,7,l\n", schema=schema, target="truth").labels == ["no"]


def test_target_without_a_name_is_the_column_that_the_model_lacks(read, schema):
    schema = replace(schema, target=Column("", "category", label_type="float"))
    assert read("answer,id,Size,box\n1,9,7,l\n", schema=schema).labels == [1.0]


def test_label_of_another_type(read, refusal):
    schema = read("x,y\n1.5,0\n2.5,1\n").schema
    assert "row 2 (line 3), column 'y': 'maybe' is unlike" in refusal("x,y\n1,0\n2,maybe\n", schema=schema)


def test_target_in_front_without_a_header(read):
    schema = read("a,1.5,2.5\nb,3.5,4.5\na,5.5,6.5\n").schema
    expected = {"column2": [7], "column3": [8]}
    assert read("b,7,8\n", schema=schema).content == (expected, ["b"])
    assert read("7,8\n", schema=schema, labelled=False).columns == expected
    assert read("column1,column2,column3\nb,7,8\n", schema=schema).content == (expected, ["b"])


def test_cells_are_kept_as_written(schema, tmp_path):
    (tmp_path / "new.csv").write_text("box;note;Size\nl;007;7,50\n")
    (batch,) = open_data(tmp_path / "new.csv", schema=schema, labelled=False, keep_cells=True)
    assert batch.cells.to_pylist() == [{"box": "l", "note": "007", "Size": "7,50"}]


def test_wrong_length_names_every_choice(refusal, schema):
    message = refusal("7\n", schema=schema, labelled=False)
    assert "expecting 3 features as input, or only the 2 that it uses ('Size', 'box')" in message


@pytest.mark.parametrize("separator", [";", "\t"])
def test_points_that_may_group_thousands(read, refusal, files, separator):
    text = (files / "thousands-points.csv").read_text().replace(";", separator)
    assert "row 7 (line 8), column 'rent': '1.050' may be 1.05 or 1050" in refusal(text)
    found = read(text, decimal="comma")
    assert found.columns["rent"][5:7] == [890, 1050]
    assert read("rent;town\n1.100;Ost\n", schema=found.schema, labelled=False).columns["rent"] == [1100]


def test_points_that_are_shown_or_usual(read, refusal):
    assert read("a;b;y\n1.050;0.5;p\n890;2;q\n").columns["a"] == [1.05, 890]
    assert read("a,y\n1.050,p\n890,q\n").columns["a"] == [1.05, 890]
    assert read("a\ty\n1.050\tp\n2.125\tq\n").columns["a"] == [1.05, 2.125]
    assert "--decimal" in refusal("a;y\n1.000 €;p\n2.500 €;q\n")
    schema = read("a;b;y\n450;1;p\n890;2;q\n").schema
    assert "--decimal" in refusal("a;b\n1.050;1\n", schema=schema, labelled=False)
