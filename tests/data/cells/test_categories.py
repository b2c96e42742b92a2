import pytest

from tallybayes.data.cells import categories
from tallybayes.errors import DataError


def test_spaces_and_whole_numbers_have_one_spelling(column):
    found = column(" New  York", "New York ", "1", "1.0", "01", "e\u0301", "é", kinds={"x": "category"})
    assert found.columns["x"] == ["New York", "New York", "1", "1", "01", "é", "é"]


def test_stray_variants_join_the_dominant_spelling_and_are_reported(column):
    found = column(*["red"] * 30, "Red", "RED.", *["blue"] * 5)
    assert set(found.columns["x"]) == {"red", "blue"}
    assert "read 'Red', 'RED.' as 'red'" in found.notes


@pytest.mark.parametrize("counts", [(10, 20, 10), (95, 4, 1)])
def test_genotypes_stay_three_values(column, counts):
    cells = [value for value, count in zip(["AA", "Aa", "aa"], counts, strict=True) for _ in range(count)]
    assert column(*cells).columns["x"] == cells


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["EU", "NA", "AS", "?"], ["EU", "NA", "AS", None]),
        (["red", "NA", "blue", "null"], ["red", None, "blue", None]),
        (["YES", "NA", "NO", "#N/A"], ["YES", None, "NO", None]),
        (["None", "Mild", "Severe", "N/A"], ["None", "Mild", "Severe", None]),
    ],
)
def test_none_and_na_are_values_where_they_plainly_are(column, cells, values):
    assert column(*cells).columns["x"] == values


def test_cell_past_the_limit(column, monkeypatch):
    monkeypatch.setattr(categories, "MAX_CELL_BYTES", 100)
    with pytest.raises(DataError, match=r"row 2 .* past the limit"):
        column("a few short words", "word " * 30)
