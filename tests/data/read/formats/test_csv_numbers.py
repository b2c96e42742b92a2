import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tallybayes.data.read.formats import delimited
from tallybayes.data.read.formats.csv_numbers import parse_numbers

WANTED = {0: pa.float64(), 2: pa.string()}


def parsed(text, separator=",", decimal="."):
    table = parse_numbers(text.encode(), 3, WANTED, separator, decimal, quoted=True)
    return table and [column.to_pylist() for column in table.columns]


@pytest.mark.parametrize("form", ["{!r}", "{:.6f}", "{:.18e}", "{:.17g}", "{:.0f}", "{:.25f}", "{:E}"])
def test_numbers_are_rounded_as_python_rounds_them(form):
    random = np.random.default_rng(0)
    values = random.normal(size=50_000) * 10.0 ** random.integers(-9, 20, 50_000)
    cells = [*map(form.format, values.tolist()), "9007199254740993", "9007199254740995", "4503599627370497.5"]
    cells += [".99999999999999999999", "18446744073709551616.", "0.9999999999999999999"]
    assert parsed("".join(f"{cell},,a\n" for cell in cells))[0] == list(map(float, cells))


def test_markers_quotes_and_line_ends():
    numbers, texts = parsed('NA,x,"a,b"\r\n\r\n"2",,是\n,y,\n +3 ,z,5"')
    assert (str(numbers), texts) == ("[nan, 2.0, nan, 3.0]", ["a,b", "是", "", '5"'])


def test_decimal_comma():
    assert parsed("1,5;;a\n1,5e300;;a\n", ";", ",")[0] == [1.5, 1.5e300]
    assert parsed("1.234;;a\n", ";", ",") is None


@pytest.mark.parametrize(
    "row", ["1,a", "1,a,b,c", '1,a,"b\nc"', '1,a,"b""c"', "1x,a,b", "1e,a,b", "1,a,b\r2,a,b"]
)
def test_irregular_rows_are_left_to_others(row):
    assert parsed(f"1,a,b\n{row}\n") is None


@settings(max_examples=500)
@given(st.text("0123456789.eE+- ", max_size=6))
def test_any_cell_is_the_number_it_spells_or_is_left(cell):
    if (found := parsed(f"{cell},,a\n")) is not None:
        expected = np.nan if cell.strip() in ("", "-", "--", ".") else float(cell)
        assert str(found[0][0]) == str(expected)


def test_file_has_the_same_result_by_either_parser(read, refusal, monkeypatch):
    text = "x,id,z,y\n" + "".join(f"{row / 7},{row},{row % 3 or ''},{'ab'[row % 2]}\n" for row in range(50))
    texts = [text, text.replace("\n1.0", "\n,,,\n1.0"), text.replace("\n1.0", "\nx,id,z,y\n1.0")]
    expected = read(text).content
    monkeypatch.setattr(delimited, "_LARGE_BYTES", 0)
    assert [read(each).content for each in texts] == [expected] * 3
    assert "row 8 (line 9), column 'x'" in refusal(text.replace("\n1.0", "\n1.0.0"))
