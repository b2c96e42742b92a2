from pathlib import Path

import duckdb
import openpyxl
import pytest

import tallybayes as tb


@pytest.fixture(autouse=True)
def trained(run):
    run("train example:watermelon --model nb --alpha 0 -o m.tally")


def test_sql_scores_the_named_table(run):
    assert "Saved m.sql" in run("export m.tally -o m.sql --table main.melons --contributions").err
    melons = tb.read_data("example:watermelon").X
    with duckdb.connect() as connection:
        connection.from_arrow(melons).create("melons")
        scored = connection.execute(Path("m.sql").read_text("utf-8")).df()
    assert scored["p_是"].tolist() == pytest.approx(tb.load("m.tally").predict_proba(melons)[:, 1], abs=1e-9)
    assert "c_密度" in scored


def test_a_workbook_opens_on_the_first_of_its_rows(run):
    run("export m.tally -o m.xlsx --rows example:watermelon")
    (product,) = (
        row for row in openpyxl.load_workbook("m.xlsx", data_only=True).active.values if row[0] == "Product"
    )
    assert [f"{cell:.6g}" for cell in product[1:] if cell][:2] == ["6.85842e-05", "0.0523787"]


def test_the_samples_are_not_written_over(run):
    run("predict m.tally example:watermelon -o rows.xlsx")
    assert "is an input" in run("export m.tally -o rows.xlsx --rows rows.xlsx", fails=True).err


def test_an_error_names_the_flag(run):
    assert (
        "--rows is only for a file that ends in .xlsx"
        in run("export m.tally -o m.sql --rows example:watermelon", fails=True).err
    )
