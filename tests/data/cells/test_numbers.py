import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tallybayes.errors import DataError


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1", "1.0", " 2 ", "+3", "1e3", ".5", "5."], [1, 1, 2, 3, 1000, 0.5, 5]),
        (["1,234.5", "12,000", "1,234,567", "12,34,567"], [1234.5, 12000, 1234567, 1234567]),
        (["1.234,5", "12.000", "0,25", "-3,5e2"], [1234.5, 12000, 0.25, -350]),
        (["1 234,5", "2\xa0000", "3\u202f000,25"], [1234.5, 2000, 3000.25]),
        (["1'234.5", "2’000"], [1234.5, 2000]),
        (["12%", "7.5 %", "１００％"], [0.12, 0.075, 1]),
        (["12", "30", "50%"], [12, 30, 50]),
        (["$1,200.50", "-$3", "$-4", "(5.00)", "US$6"], [1200.5, -3, -4, -5, 6]),
        (["¥100", "￥200", "3,5 €", "£4"], [100, 200, 3.5, 4]),
        (["１２．５", "－３", "−4"], [12.5, -3, -4]),
        (["5 kg", "6kg", "7"], [5, 6, 7]),
        (["100元", "25.5元"], [100, 25.5]),
    ],
)
def test_numbers_as_people_write_them(column, cells, numbers):
    assert column(*cells).columns["x"] == numbers


@pytest.mark.parametrize(
    "marker", ["", "?", "NA", "N/A", "n/a", "null", "NaN", "None", "-", "#DIV/0!", "#N/A", " "]
)
def test_missing_among_numbers(column, marker):
    assert column("1.5", marker, "2").columns["x"] == [1.5, None, 2]


def test_own_markers(column):
    found = column("0", "0.0", "5", "-999", "absent", missing={"x": [0, "-999", "absent"]})
    assert found.columns["x"] == [None, None, 5, None, None]
    assert found.columns["other"][0] == 0
    assert column("0", "7", schema=found.schema).columns["x"] == [None, 7]


def test_ambiguous_mark_is_asked_for(column):
    with pytest.raises(
        DataError, match=r"row 1 \(line 2\), column 'x': '1,234' may be 1234 or 1.234.*--decimal"
    ):
        column("1,234", "5,678")
    assert column("1,234", "5,678", decimal="comma").columns["x"] == [1.234, 5.678]
    assert column("1,234", "5,678", decimal="point").columns["x"] == [1234, 5678]


def test_other_columns_and_the_separator_settle_the_mark(read):
    assert read("a;b;y\n1.234;0,5;p\n5.678;1,5;q\n").columns["a"] == [1234, 5678]
    assert read("a;b;y\n1.234;0.5;p\n5.678;1.5;q\n").columns["a"] == [1.234, 5.678]
    assert read('a,y\n"1,234",p\n"5,678",q\n').columns["a"] == [1234, 5678]


def test_new_file_may_have_the_other_mark(read):
    points, commas = "a,b,y\n1.234,0.5,p\n5.678,1.5,q\n", "a;b;y\n1,234;0,5;p\n5,678;1,5;q\n"
    assert read(commas, schema=read(points).schema).columns["a"] == [1.234, 5.678]
    assert read(points, schema=read(commas).schema).columns["a"] == [1.234, 5.678]
    assert read("a,b\n1.234,2\n", schema=read(commas).schema, labelled=False).columns["a"] == [1.234]


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "∞", "1e400"])
def test_infinity(column, cell):
    with pytest.raises(DataError, match=r"data.tsv: row 2 \(line 3\), column 'x'.*infinity"):
        column("1", cell, "2")


def test_mixed_units_are_refused(column):
    with pytest.raises(DataError, match="'7 lb' is not a number"):
        column(*(f"{weight} kg" for weight in range(30)), "7 lb")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    cents=st.lists(st.integers(-(10**11), 10**11), min_size=2, max_size=8),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    form=st.sampled_from(["{}", "{} €", "${}"]),
)
def test_any_formatted_amount_is_read_back(column, cents, marks, form):
    cells = [form.format(f"{cent / 100:,.2f}".translate(str.maketrans(",.", marks))) for cent in cents]
    assert column(*cells).columns["x"] == [cent / 100 for cent in cents]


@pytest.mark.parametrize("unit", ["万", "K"])
def test_bare_number_among_multiples_is_refused(column, unit):
    assert column(f"1.5{unit}", f"2{unit}", "0").columns["x"] == [1.5, 2, 0]
    with pytest.raises(DataError, match=f"row 3 .*'8000' has no '{unit}'"):
        column(f"1.5{unit}", f"2{unit}", "8000")


def test_new_rows_need_the_multiple_too(read, refusal):
    schema = read("income,label\n125K,a\n70K,b\n").schema
    assert "has no 'K'" in refusal("income,label\n120000,a\n", schema=schema)


@pytest.mark.parametrize(
    ("unit", "marker", "first"),
    [(" kg", "999 kg", 5), (" kg", "999kg", 5), ("%", "999%", 0.05), ("%", 999, 0.05)],
)
def test_missing_marker_with_a_unit(column, unit, marker, first):
    assert column(f"5{unit}", f"999{unit}", f"7{unit}", missing={"x": marker}).columns["x"][:2] == [
        first,
        None,
    ]


def test_missing_marker_with_a_thousands_point(column):
    assert column("1.000", "5,5", "1", missing={"x": "1.000"}).columns["x"] == [None, 5.5, 1]
