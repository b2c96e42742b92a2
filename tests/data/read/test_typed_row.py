import pytest

from tallybayes.data.read.typed_row import typed_source
from tallybayes.errors import TallyError


@pytest.fixture
def schema(read):
    return read("id,Body Size,box,ripe\n1,1.5,s,yes\n2,2.5,l,no\n3,3.5,s,no\n").schema


def test_columns_that_are_not_given_are_missing(contents, schema):
    assert contents(typed_source({"body_size": "2,5"}, schema)).columns == {"Body Size": [2.5], "box": [None]}
    assert contents(typed_source([("box", " l"), ("ripe", "no")], schema)).columns == {
        "Body Size": [None],
        "box": ["l"],
    }


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("body sise", "1")], "Did you mean 'Body Size'"),
        ([("Body Size", "big")], "column 'Body Size': 'big' is not a number"),
        ([("box", "s"), ("BOX", "l")], "'box' is given twice"),
    ],
)
def test_refusals(schema, pairs, message):
    with pytest.raises(TallyError, match=message):
        typed_source(pairs, schema)
