import io
import zipfile

import openpyxl
import pytest

import tallybayes as tb


def row_of(sheet, label):
    return next([cell for cell in row[1:] if cell is not None] for row in sheet.values if row[0] == label)


def cell_of(sheet, label, column):
    return next(row[column] for row in sheet.iter_rows() if row[0].value == label)


def test_the_textbooks_melon_and_what_a_class_would_try(watermelon, tmp_path, recalculate):
    X, y = watermelon
    tb.NaiveBayes(alpha=0).fit(X, y).export(tmp_path / "melons.xlsx", rows=X, lang="zh")
    first, picked, typed, smoothed = books = [
        openpyxl.load_workbook(tmp_path / "melons.xlsx") for _ in range(4)
    ]
    assert first.sheetnames == ["预测", "模型", "样本"]
    cell_of(picked["预测"], "样本（1 至 17）", 1).value = 10
    cell_of(typed["预测"], "密度", 2).value = 0.3
    cell_of(smoothed["模型"], "平滑参数（alpha）", 1).value = 1
    first, picked, typed, smoothed = (book["预测"] for book in recalculate(books))

    assert row_of(first, "乘积")[:2] == pytest.approx([6.85842e-5, 0.0523787], rel=1e-6)
    assert row_of(first, "色泽")[:4] == ["青绿", "青绿", "3/9", "3/8"]
    for sheet, alpha, row in [(picked, 0, X[9:10]), (typed, 0, X[:1].assign(密度=0.3)), (smoothed, 1, X[:1])]:
        expected = tb.NaiveBayes(alpha=alpha).fit(X, y).predict_proba(row)[0]
        assert row_of(sheet, "后验概率 = 乘积 ÷ 各乘积之和") == pytest.approx(expected, abs=1e-9)


def test_names_and_values_stay_text_and_there_are_no_macros(tmp_path):
    X = {"=SUM(A1)": ["=1+1", "<r>x</r>", "http://a.test", "=1+1"], "n": [1, 2, 4, 8]}
    tb.NaiveBayes().fit(X, ["=A1", "=A1", "+b", "+b"]).export(path := tmp_path / "m.xlsx", rows=X)
    cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet.iter_rows() for cell in row]
    for text in ("=SUM(A1)", "=1+1", "<r>x</r>", "http://a.test", "=A1", "+b"):
        assert {cell.data_type for cell in cells if cell.value == text} == {"s"}
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as archive:
        assert not [name for name in archive.namelist() if "vba" in name.lower()]


def test_a_category_is_picked_from_its_values(watermelon, tmp_path):
    tb.NaiveBayes().fit(*watermelon).export(tmp_path / "m.xlsx")
    book = openpyxl.load_workbook(tmp_path / "m.xlsx")
    entry = cell_of(book["Predict"], "色泽", 1)
    (rule,) = (
        one for one in book["Predict"].data_validations.dataValidation if entry.coordinate in one.sqref
    )
    sheet, cells = rule.formula1.split("!")
    assert [row[0].value for row in book[sheet][cells]] == ["乌黑", "浅白", "青绿"]
    assert entry.number_format == "@"


def test_another_alpha_reaches_counts_binary_columns_and_a_smoothed_prior(people, tmp_path, recalculate):
    X, y = people(30)
    first, second = (tb.NaiveBayes(alpha=a, prior="smoothed", kinds=people.kinds).fit(X, y) for a in (1, 2.5))
    first.export(tmp_path / "m.xlsx", rows=X)
    book = openpyxl.load_workbook(tmp_path / "m.xlsx")
    cell_of(book["Model"], "Smoothing (alpha)", 1).value = 2.5
    posterior = row_of(recalculate([book])[0]["Predict"], "Posterior = product ÷ sum of the products")
    assert posterior == pytest.approx(second.predict_proba(X)[0], abs=1e-9)
