import datetime

import openpyxl
import pandas as pd
import pytest
import xlwt

ROWS = [
    ["编号", "size", "day", "code", "fresh", "ripe"],
    [1, 1.5, datetime.date(2024, 3, 4), "007", True, 1],
    [2, "2.5", datetime.datetime(2024, 3, 5, 12), "010", False, 0],
    [3, "#DIV/0!", "2024年3月6日", "007", True, "1"],
]
TWIN = (
    "编号,size,day,code,fresh,ripe\n1,1.5,2024-03-04,007,True,1\n"
    "2,2.5,2024-03-05 12:00,010,False,0\n3,,2024-03-06,007,True,1\n"
)


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "西瓜 数据.xlsx")
        return tmp_path / "西瓜 数据.xlsx"

    return workbook


def test_sheet_gives_the_result_of_its_csv(read, workbook):
    assert read(workbook(data=ROWS)).content == read(TWIN).content


def test_table_among_title_gaps_and_total(read, workbook):
    rows = [[], [None, "Melons"], [], *([None, *row] for row in ROWS), [None, "合计", 4]]
    rows.insert(5, [])
    assert read(workbook(data=rows)).content == read(TWIN).content


def test_cell_merged_over_rows_fills_them(read, workbook):
    path = workbook(data=[["x", "label"], [1.5, "a"], [2.5], [3.5, "b"], [4.5]])
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("B2:B3")
    book.save(path)
    assert read(path).labels == ["a", "a", "b", None]


def test_choice_of_sheet(read, refusal, workbook):
    path = workbook(cover=[["Read me"]], first=ROWS, second=[["x", "y"], [1, "a"], [2, "b"]])
    assert "Read the sheet 'first'" in read(path).notes
    assert read(path, sheet="second").labels == read(path, sheet=3).labels == ["a", "b"]
    assert "The sheets are 'cover', 'first', 'second'" in refusal(path, sheet="third")
    assert "--sheet" in refusal(TWIN, sheet="first")


def test_message_gives_the_row_of_the_sheet(refusal, workbook):
    rows = [["Title"], ["x", "label"], *([row + 0.5, "ab"[row % 2]] for row in range(30)), ["oops", "a"]]
    assert "row 31 (sheet row 33), column 'x'" in refusal(workbook(data=rows))


def test_broken_and_empty_workbooks(refusal, workbook):
    assert "cannot be opened" in refusal(TWIN, "data.xlsx")
    assert "cannot be opened" in refusal(workbook(data=ROWS).read_bytes()[:2000], "data.xlsx")
    assert "empty" in refusal(workbook(data=[]))


def test_stray_cell_in_the_far_corner(refusal, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "x", "oops"
    book.save(tmp_path / "far.xlsx")
    assert "reaches to XFD1048576, past the limit" in refusal(tmp_path / "far.xlsx")


@pytest.mark.parametrize("suffix", [".xls", ".ods"])
def test_older_and_open_workbooks(read, tmp_path, suffix):
    path, rows = tmp_path / f"西瓜{suffix}", [["Melons", *[""] * 5], *ROWS]
    if suffix == ".ods":
        pd.DataFrame(rows).to_excel(path, header=False, index=False)
    else:
        book, as_date = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm")
        sheet = book.add_sheet("数据")
        for row, cells in enumerate(rows):
            for place, cell in enumerate(cells):
                sheet.write(row, place, cell, *[as_date] * isinstance(cell, datetime.date))
        book.save(path)
    assert read(path).content == read(TWIN).content
