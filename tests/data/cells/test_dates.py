import pytest

from tallybayes.errors import DataError

MARCH_4 = 19786  # 2024-03-04, a Monday, in days since 1970.


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "2024-03-04",
            "2024/3/4",
            "2024.03.04",
            "2024年3月4日",
            "２０２４年３月４日",
            "04.03.2024",
            "4 March 2024",
        ),
        *("4-Mar-24", "Mar 4, 2024", "March 4th, 2024", "Mon, 4 Mar 2024", "2024-03-04T00:00:00Z"),
    ],
)
def test_spellings(column, cell):
    found = column(cell, "NA", cell).columns
    assert found["x (time)"] == [MARCH_4, None, MARCH_4]
    assert (found["x (month)"], found["x (weekday)"]) == (["Mar", None, "Mar"], ["Mon", None, "Mon"])


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-04 18:00",
        "2024-03-04T18:00:00+08:00",
        "4 Mar 2024 6:00 PM",
        "2024/3/4 18:00",
        "04.03.2024 18:00:00",
    ],
)
def test_time_of_day_is_the_writers(column, cell):
    assert column(cell, cell).columns["x (time)"] == [MARCH_4 + 0.75] * 2


def test_one_date_shows_the_order_for_all(column):
    assert column("04/03/2024", "25/03/2024").columns["x (time)"][0] == MARCH_4
    assert column("3/4/2024", "3/25/2024").columns["x (time)"][0] == MARCH_4


def test_day_or_month_is_asked_for(column):
    with pytest.raises(DataError, match=r"row 1 \(line 2\), column 'x': '04/03/2024' .* --dates dmy"):
        column("04/03/2024", "05/03/2024")
    found = column("04/03/2024", "05/03/2024", dates="dmy")
    assert found.columns["x (time)"][0] == MARCH_4
    assert column("04/03/2024", schema=found.schema).columns["x (time)"] == [MARCH_4]
    assert column("03/04/2024", "03/25/2024", schema=found.schema).columns["x (time)"][0] == MARCH_4


def test_both_orders_in_one_column(column):
    with pytest.raises(DataError, match=r"row 3 .* does not put the day first"):
        column("25/03/2024", "26/03/2024", "03/27/2024")


def test_impossible_date(column):
    with pytest.raises(DataError, match=r"row 29 .* '2023-02-29' is not a date"):
        column(*(f"2023-02-{day:02}" for day in range(1, 30)))


def test_ranges_are_not_dates(column):
    assert column("10-19", "20-29", "10-19", "1-5").kinds["x"] == "category"


def test_missing_marker_in_another_spelling(column):
    assert column("1970-01-02", "1900/1/1", missing={"x": "1900-01-01"}).columns["x (time)"] == [1, None]


def test_a_spreadsheets_day_numbers(column):
    assert column("45292", "45293.5", name="Start date").columns["Start date (time)"] == [19723, 19724.5]
    assert column("45292", "45293.5", name="salary").kinds["salary"] == "numeric"
