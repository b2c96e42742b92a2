import csv
import errno
import io
import json
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallybayes.data.read.files import open_data
from tallybayes.data.write import typed
from tallybayes.data.write.output import check_output, with_columns, write_tables
from tallybayes.errors import DataError, OptionError

TABLE = pa.table(
    {"名字": ['a, "b"\nc', "西瓜", None], "code": ["007", "-1.5", "1" * 18], "p": [0.25, 1.0, 1e-9]}
)
FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =1", "\t=1", "-A1"]


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_csv_opens_in_excel(tmp_path):
    assert write_tables([TABLE[:1], TABLE[1:]], tmp_path / "out.csv") == 3
    assert (tmp_path / "out.csv").read_bytes().startswith("\ufeff名字,code,p\r\n".encode())
    expected = [['a, "b"\nc', "007", "0.25"], ["西瓜", "-1.5", "1"], ["", "1" * 18, "1e-9"]]
    assert rows_of(tmp_path / "out.csv")[1:] == expected


def test_other_formats(tmp_path):
    for name in ("out.parquet", "out.jsonl", "out.xlsx"):
        write_tables([TABLE[:1], TABLE[1:]], tmp_path / name)
    assert pq.read_table(tmp_path / "out.parquet") == TABLE
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines())) == TABLE.to_pylist()
    cells = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)
    assert cells[1:] == [('a, "b"\nc', "007", 0.25), ("西瓜", -1.5, 1), (None, "1" * 18, 1e-9)]


def test_numbers_of_a_text_file_are_numbers_in_typed_formats(tmp_path):
    (tmp_path / "in.csv").write_text("x;zip;y\n1,5;007;0\n?;010;1\n")
    (batch,) = open_data(tmp_path / "in.csv", keep_cells=True)
    for name in ("out.parquet", "out.csv"):
        write_tables([with_columns(batch.cells, {"p": [0, 1]})], tmp_path / name)
    expected = {"x": [1.5, None], "zip": ["007", "010"], "y": [0, 1], "p": [0, 1]}
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == expected
    assert rows_of(tmp_path / "out.csv")[1:] == [["1,5", "007", "0", "0"], ["?", "010", "1", "1"]]


def test_formulas_stay_text(tmp_path):
    harmless = ["-1.5", "+3", "-1e-5", "-", "-$5", "a=b", ""]
    table = pa.table({"=name": FORMULAS + harmless, "n": range(14)})
    write_tables([table], tmp_path / "out.csv")
    assert [row[0] for row in rows_of(tmp_path / "out.csv")] == [
        "'" + cell for cell in ["=name", *FORMULAS]
    ] + harmless
    write_tables([table], tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"][:8]
    assert [(cell.value, cell.data_type) for cell in cells] == [(cell, "s") for cell in ["=name", *FORMULAS]]


def test_guarded_categories_are_read_back_as_they_were(read, tmp_path):
    write_tables([pa.table({"x": [1.5, 2.5], "y": ["+ve", "-ve"]})], tmp_path / "out.csv")
    assert read(tmp_path / "out.csv").labels == ["+ve", "-ve"]


@given(st.lists(st.text('ab1.-+=@ ,"\n\r是', max_size=5), min_size=1, max_size=6))
def test_any_text_survives_and_is_no_formula(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    write_tables([pa.table({"x": cells, "n": range(len(cells))})], path)
    written = [row[0] for row in rows_of(path)[1:]]
    assert [cell.removeprefix("'") for cell in written] == cells
    assert not any(cell.strip()[:1] in ("=", "@") and len(cell.strip()) > 1 for cell in written)


def test_standard_output(capsysbinary):
    write_tables([TABLE[1:2]], None)
    assert capsysbinary.readouterr().out == "名字,code,p\n西瓜,-1.5,1\n".encode()


def test_terminal_gets_no_control_characters_and_no_traceback(monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii", newline="")
    monkeypatch.setattr(terminal, "isatty", lambda: True)
    monkeypatch.setattr("sys.stdout", terminal)
    write_tables([pa.table({"x": ["\x1b[2J西"]})], None)
    assert terminal.buffer.getvalue() == b"x\n\\x1b[2J\\u897f\n"


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet", "out.jsonl"])
def test_failure_leaves_the_old_file(tmp_path, name):
    def tables():
        yield TABLE
        raise DataError("a late fault")

    (tmp_path / name).write_text("old")
    with pytest.raises(DataError, match="a late fault"):
        write_tables(tables(), tmp_path / name)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]


def test_input_is_never_overwritten(tmp_path):
    (tmp_path / "in.csv").write_text("old")
    (tmp_path / "twin.csv").hardlink_to(tmp_path / "in.csv")
    with pytest.raises(OptionError, match="is an input"):
        write_tables([TABLE], tmp_path / "twin.csv", inputs=[tmp_path / "in.csv"])


@pytest.mark.parametrize(("name", "message"), [("out.doc", "must end in"), ("absent/out.csv", "no folder")])
def test_bad_names_are_refused_before_the_work(tmp_path, name, message):
    with pytest.raises(OptionError, match=message):
        check_output(tmp_path / name)


def test_too_many_rows_for_a_sheet(tmp_path, monkeypatch):
    monkeypatch.setattr(typed, "SHEET_ROWS", 3)
    with pytest.raises(DataError, match="A sheet holds"):
        write_tables([TABLE], tmp_path / "out.xlsx")


def test_added_columns_displace_nothing():
    table = with_columns(TABLE, {"p": np.arange(3.0), "predicted": ["a", "b", "a"]})
    assert table.column_names == ["名字", "code", "p (input)", "p", "predicted"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_decimals_keep_their_digits(tmp_path, suffix):
    digits = ["123456789012345678", "123456789012345679"]
    amounts = ["1.23456789012345678", "1.23456789012345679"]
    table = pa.table({"a": list(map(Decimal, digits)), "b": list(map(Decimal, amounts)), "y": ["p", "q"]})
    write_tables([table], path := tmp_path / f"out.{suffix}")
    (batch,) = open_data(path, keep_cells=True)
    assert [list(map(str, batch.cells[name].to_pylist())) for name in "ab"] == [digits, amounts]


def test_a_sheet_counts_characters_in_utf_16(tmp_path):
    with pytest.raises(DataError, match="32,767 characters"):
        write_tables([pa.table({"a": ["😀" * 20_000]})], tmp_path / "out.xlsx")


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "No space left on device"), OSError), (zipfile.LargeZipFile(), DataError)],
)
def test_a_failed_workbook_leaves_nothing(tmp_path, monkeypatch, failure, raised):
    def fail(*arguments):
        raise failure

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(zipfile.ZipFile, "write", fail)
    with pytest.raises(raised):
        write_tables([pa.table({"a": [1]})], tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())
