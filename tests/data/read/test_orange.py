import pytest

ROWS = "1\t7\tyes\tAl\n2\t8\tno\tBo\n1\t9\tno\tAl\n"


def test_three_rows_of_header(read, files):
    found = read(files / "orange.tab")
    assert (len(found.labels), set(found.labels)) == (20, {"yes", "no"})


@pytest.mark.parametrize(
    "header",
    [
        "grade\tsize\tok\twho\nd\tc\td\ts\n\t\tclass\tmeta\n",
        "grade\tsize\tok\twho\n1 2\tcontinuous\tno yes\tstring\n\t\tc\tmeta title=True\n",
        "D#grade\tC#size\tcD#ok\tmS#who\n",
    ],
)
def test_declarations_count(read, header):
    found = read(header + ROWS, "data.tab")
    assert found.kinds == {"grade": "category", "size": "numeric", "who": "ignore"}
    assert found.labels == ["yes", "no", "no"]


def test_no_roles(read):
    assert read("a\tb\nc\td\n\t\n1.5\tp\n2.5\tq\n", "data.tab").content == ({"a": [1.5, 2.5]}, ["p", "q"])


def test_single_letters_may_be_data(read):
    assert len(read("a,b\nd,c\nc,m\nd,m\nc,c\n").labels) == 4
