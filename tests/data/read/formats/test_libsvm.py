import pytest

TEXT = "+1 1:0.5 3:-2 # first\n-1 2:1e2\n\n-1\n"


@pytest.mark.parametrize("name", ["data.libsvm", "heart_scale", "train.txt"])
def test_indices_count_from_one(read, name):
    columns = {"index1": [0.5, 0, 0], "index2": [0, 100, 0], "index3": [-2, 0, 0]}
    assert read(TEXT, name).content == (columns, [1, -1, -1])


def test_index_zero_is_a_column(read):
    found = read("1 0:5 1:6\n0 1:7\n", "data.svm")
    assert found.columns == {"index0": [5, 0], "index1": [6, 7]}
    assert read("1 1:8\n", "new.svm", schema=found.schema).columns == {"index0": [0], "index1": [8]}


def test_new_rows_may_be_narrower_wider_or_unlabelled(read):
    schema = read(TEXT, "data.svm").schema
    assert read("2:4\n", "new.svm", schema=schema, labelled=False).columns["index2"] == [4]
    assert list(read("1 3:1 9:4\n", "new.svm", schema=schema).columns.values()) == [[0], [0], [1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT + "1 2:x\n", "line 5 is not like"),
        ("1,2 1:1\n", "one label"),
        ("1 2:1 2:3\n", "line 1 gives an index twice"),
        ("1 99999999999:1\n", "past the limit"),
        ("1 1:1\n0 1:1e999\n", "row 2, column 'index1'"),
        ("", "empty"),
    ],
)
def test_refusals(refusal, text, message):
    assert message in refusal(text, "data.svm")


def test_a_far_index_is_refused_in_training_and_passed_over_later(read, refusal):
    text = "1 1:0.5 49000000:1\n0 2:1\n"
    assert "49,000,000 columns but only 3 values" in refusal(text, "data.svm")
    schema = read("1 1:0.5\n0 2:1\n", "data.svm").schema
    assert read(text, "data.svm", schema=schema).columns == {"index1": [0.5, 0], "index2": [0, 1]}
