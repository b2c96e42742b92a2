import datetime

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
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
    assert "reaches to column XFD and row 1,048,576, which is past the limit" in refusal(
        tmp_path / "far.xlsx"
    )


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


def _book(path, rows, far=None):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
        if far is not None:
            sheet.write(999_999, 150, far, book.add_format({"bold": True}))
    return path


def test_a_far_cell_counts_only_if_it_is_filled(read, refusal, tmp_path):
    rows = [["x", "y"], [1.5, "a"], [2.5, "b"]]
    assert read(_book(tmp_path / "blank.xlsx", rows, "")).labels == ["a", "b"]
    assert "column EU and row 1,000,000" in refusal(_book(tmp_path / "stray.xlsx", rows, "x"))


def test_points_in_text_cells_may_group_but_numbers_are_numbers(read, refusal, tmp_path):
    path = _book(tmp_path / "a.xlsx", [["x", "y"], [890, "a"], ["1.050", "b"], [2.125, "a"]][:3])
    assert "--decimal" in refusal(path)
    path = _book(tmp_path / "b.xlsx", [["x", "y"], [890, "a"], ["1.050", "b"], [2.125, "a"]])
    assert read(path, decimal="comma").columns["x"] == [890, 1050, 2.125]
    assert read(_book(tmp_path / "c.xlsx", [["x", "y"], [8, "a"], ["?", "b"], [2.125, "a"]])).columns[
        "x"
    ] == [8, None, 2.125]
