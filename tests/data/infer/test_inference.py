import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tallybayes.data.infer import sampling
from tallybayes.errors import DataError, OptionError, TallyError

ONE_TO_20 = list(map(str, range(1, 21)))


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("dose", ONE_TO_20, "numeric"),
        ("编号", ONE_TO_20, "ignore"),
        ("PassengerId", ONE_TO_20, "ignore"),
        ("PASSENGERID", ONE_TO_20, "ignore"),
        ("Unnamed: 0", ONE_TO_20, "ignore"),
        ("store_id", ["1", "2"] * 10, "numeric"),
        ("lipid", ["5", "3", "90", "41"], "numeric"),
        ("id", ["0.5", "1.5", "2.5"], "numeric"),
        ("customer", [f"C-{number}" for number in ONE_TO_20], "ignore"),
        ("Day", [f"D{number}" for number in ONE_TO_20[:14]], "ignore"),
        ("file", [f"垃圾邮件/{number}.txt" for number in ONE_TO_20], "ignore"),
        ("ward", ["W1", "W2", "W3"], "category"),
        ("x", ["red", "green", "blue"], "category"),
        ("x", ["New York", "Los Angeles"], "category"),
        ("x", ["Chinese Beijing Chinese", "Chinese Shanghai", "Chinese Macao", "Tokyo Japan"], "text"),
        ("x", ["好吃", "难吃", "很好吃", "太难吃了", "味道不错", "送得太慢"], "text"),
        ("x", ["1", "2", "3", "5more"] * 5, "category"),
        ("x", ["007", *ONE_TO_20 * 2], "numeric"),
        ("x", ["the soup was cold", "we will come again"], "text"),
        ("x", ["送餐很快味道也不错", "等了两个小时才送到"], "text"),
        ("x", ["Married with children", "Never been married"] * 10, "category"),
        ("x", ["", "NA", "?"], "ignore"),
    ],
)
def test_kinds(column, name, cells, kind):
    assert column(*cells, name=name).kinds[name] == kind


def test_identifier_has_its_reason_and_can_be_kept(column):
    assert "identifier" in column(*ONE_TO_20, name="id").schema.columns[0].reason
    assert column(*ONE_TO_20, name="id", kinds={"id": "numeric"}).columns["id"] == list(range(1, 21))


def test_values_that_repeat_outside_the_sample_are_no_identifier(column, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 25)
    assert column(*(f"shop{row // 2}" for row in range(2500))).kinds["x"] == "category"
    assert column(*(f"shop{row}" for row in range(2500))).kinds["x"] == "ignore"


def test_row_numbers_without_a_header_are_left_out(read):
    rows = "".join(f"{row},{row * 37 % 101},{'ab'[row % 2]}\n" for row in range(20))
    assert read(rows).kinds == {"column1": "ignore", "column2": "numeric"}


@pytest.mark.parametrize("cells", [["00501", "90210"], ["110101199003071234", "110101199003071235"]])
def test_leading_zeros_and_long_digits_survive(column, cells):
    assert column(*cells * 3).columns["x"] == cells * 3


def test_word_among_numbers_is_refused_and_never_changes_the_kind(column):
    cells = [*ONE_TO_20 * 2, "about 7"]
    with pytest.raises(
        DataError, match=r"data.tsv: row 41 \(line 42\), column 'x': 'about 7' .*--missing x="
    ):
        column(*cells)
    assert column(*cells, missing={"x": "about 7"}).columns["x"][-1] is None
    assert column(*cells, kinds={"x": "category"}).columns["x"][-1] == "about 7"


def test_many_words_among_numbers_are_reported(column):
    assert "it also holds 'unknown'" in column(*ONE_TO_20, *["unknown"] * 5).notes


def test_counts_and_binary(read, refusal):
    kinds = {"a": "count", "b": "count", "c": "binary"}
    assert read("a,b,c,y\n1,0,true,p\n2,3,0,q\n", kinds=kinds).columns == {
        "a": [1, 2],
        "b": [0, 3],
        "c": [1, 0],
    }
    assert "row 2 (line 3), column 'b': '-3' is negative" in refusal(
        "a,b,c,y\n1,0,1,p\n2,-3,0,q\n", kinds=kinds
    )
    assert "neither 0 nor 1" in refusal("a,b,c,y\n1,0,2,p\n2,3,0,q\n", kinds=kinds)
    assert "only count column" in refusal("a,y\n1,p\n2,q\n", kinds={"a": "count"})


def test_wrong_options(column):
    with pytest.raises(OptionError, match="Did you mean 'other'"):
        column("1", "2", kinds={"othr": "text"})
    with pytest.raises(OptionError, match="no kind 'number'"):
        column("1", "2", kinds={"x": "number"})


def test_nothing_to_learn_from(refusal):
    assert "no column to learn from" in refusal("id,label\n1,a\n2,b\n3,a\n")


PIECES = [
    *(
        "",
        " ",
        "0",
        "1",
        "007",
        "-",
        ".",
        ",",
        ";",
        "\t",
        '"',
        "\n",
        "\r",
        "%",
        "$",
        "e",
        "1e999",
        "NA",
        "nan",
        "#",
    ),
    *(
        "a",
        "A",
        "是",
        "２",
        "²",
        "٣",
        "2024-03-04",
        "1/2/2024",
        "Total",
        "id",
        "\0",
        "\ufeff",
        "inf",
        "9" * 20,
        "{",
    ),
]
CELLS = st.lists(st.sampled_from(PIECES), max_size=3).map("".join)
TABLES = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), max_size=7)
)
MANY = settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])


@MANY
@given(rows=TABLES, separator=st.sampled_from(",;\t "), quoted=st.booleans())
def test_any_table_ends_in_a_result_or_a_clear_error(read, rows, separator, quoted):
    cells = [['"' + cell.replace('"', '""') + '"' if quoted else cell for cell in row] for row in rows]
    text = "\n".join(map(separator.join, cells))
    for schema in (None, read("a,id,y\n1,x,p\n2,x,q\n").schema, read("1,p\n2,q\n").schema):
        found, error = outcome(read, text, schema=schema)
        assert (
            "data.csv" in error
            if error
            else all(len(each) == len(found.labels) for each in found.columns.values())
        )


@MANY
@given(cells=st.lists(CELLS, min_size=1, max_size=6), kind=st.sampled_from([None, "numeric", "date", "text"]))
def test_any_column_keeps_its_rows_or_names_the_cell(read, cells, kind):
    rows = [
        '1,"' + cell.replace('"', '""') + f'",{"ab"[row % 2]}\n'
        for row, cell in enumerate(["1", *cells, "1"])
    ]
    text = "n,x,label\n" + "".join(rows)
    found, error = outcome(
        read, text, header=True, separator=",", encoding="utf-8", kinds={"x": kind} if kind else {}
    )
    assert "column 'x'" in error if error else len(found.labels) == len(rows)


@MANY
@given(
    name=st.sampled_from(["a.arff", "a.svm", "a.jsonl"]),
    damage=st.lists(st.tuples(st.integers(0, 120), st.integers(0, 4), CELLS), min_size=1, max_size=3),
)
def test_any_damaged_file_ends_in_a_result_or_a_clear_error(read, name, damage):
    text = {
        "a.arff": "@relation r\n@attribute x real\n@attribute z real\n@attribute y {a,b}\n"
        "@data\n{0 1,2 b}\n{1 2}\n",
        "a.svm": "1 1:0.5 2:3\n0 2:1\n",
        "a.jsonl": '{"x": 1, "y": "a"}\n{"x": 2.5, "y": "b"}\n',
    }[name]
    for place, size, inserted in damage:
        place %= len(text) + 1
        text = text[:place] + inserted + text[place + size :]
    found, error = outcome(read, text, name)
    assert name in error if error else found.labels


def outcome(read, *arguments, **options):
    try:
        return read(*arguments, **options), None
    except TallyError as error:
        return None, str(error)


@pytest.mark.parametrize("name", ["row.names", "Row_Names", "...1", "X", "Unnamed: 0.1"])
def test_row_numbers_from_r(read, files, name):
    text = (files / "row-names.csv").read_text().replace("row.names", name)
    assert read(text).kinds == {name: "ignore", "pulse": "numeric"}


def test_long_amounts_are_numbers_and_long_codes_are_not(read, column, files):
    assert read(files / "long-amounts.csv").kinds == {"assets": "numeric"}
    assert column(*(f"{n}00000000000000" for n in range(11, 20))).kinds["x"] == "numeric"
    assert column(*["4111111111111111", "378282246310005", "5555555555554444"] * 2).kinds["x"] == "category"
