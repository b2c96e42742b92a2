"""From a file to each download, which must equal what the commands beside it write."""

import csv
import io
import json
import sqlite3
from contextlib import closing

import docx
import numpy as np
import openpyxl
import pytest
from onnxruntime import InferenceSession

import tallybayes as tb
from tallybayes.models.catalogue import MODELS
from tallybayes.report.wording import percent

APPLICANTS = "name,income,town,home\nAn,61,2,own\nBo,-1,3,rent\nCy,25,1,boat\n"


@pytest.fixture
def corrected(user, loans):
    user.upload("my loans.csv", loans).set("Column to predict", "loan")
    return user.set("Kind: town", "category").set("Counts as missing: income", "-1")


def rows_of(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def test_predictions(corrected, run):
    user = corrected.train().go("predict").upload("new.csv", APPLICANTS).set("Reasons for each row", "1")
    assert "boat" in user.text("#predictions .notes")
    rows = rows_of(user.download("predictions.csv"))
    assert rows[0] == ["name", "income", "town", "home", "predicted", "p_bad", "p_good", "reason_1"]
    shown = user.page.locator("tbody tr:first-child td").all_inner_texts()
    assert shown[:3] == ["good", *(f"{float(p):.4f}" for p in rows[1][5:7])]
    run(user.commands())
    assert rows_of(user.folder / "predictions.csv") == rows
    sheet = openpyxl.load_workbook(user.go("download").download("predictions.xlsx")).active
    assert [row[4] for row in sheet.values] == [row[4] for row in rows]


def test_results_are_those_of_their_commands(corrected, run):
    user = corrected.go("model").set("How to test it", "Leave one out").train()
    (command,) = user.commands("#quality")
    assert command == (
        "tallybayes evaluate 'my loans.csv' --target loan --kind town=category --missing income=-1 "
        "--model nb --cv loo"
    )
    assert user.text(".headlines strong") == f"{json.loads(run([command + ' --json']))['accuracy']:.1%}"
    numbers = user.page.locator("#tables td.n").all_inner_texts()
    assert len(numbers) > 20
    assert set(numbers) <= set(run(user.commands("#learned")).split())


@pytest.mark.usefixtures("with_effects")
@pytest.mark.parametrize("model", MODELS)
def test_each_model_is_saved_and_opened_again(corrected, run, model):
    user = corrected.train(model)
    assert (user.step, user.problem) == ("results", "")
    assert user.page.evaluate("[...document.images].filter(image => image.naturalWidth).length") > 3
    user.go("sample").set("Fill in from a row", "9")
    assert user.page.get_by_label("income").input_value() == ""
    numbers = user.set("income", "44").page.locator("#answer td.n").all_inner_texts
    shown, (train, explain) = numbers(), user.commands()
    printed = run([train, explain]).replace("−", "-")
    assert len(shown) >= 3
    assert [cell for cell in shown if cell.replace("−", "-") not in printed] == []
    assert user.text(".verdict b") == percent(max(json.loads(run([explain + " --json"]))["posterior"]))

    saved = user.go("download").download("model.tally")
    assert list(tb.load(saved).classes_) == ["bad", "good"]
    user.go("open").upload("kept.tally", saved.read_bytes())
    assert "holds no rows" in user.text("#quality")
    user.go("sample")
    assert numbers() == shown
    assert user.commands() == [explain.replace("model.tally", "kept.tally")]


def test_a_saved_model_alone_has_a_form_and_is_tested_on_a_labelled_file(user, run):
    run(["tallybayes train example:playtennis --model nb --alpha 0 -o tennis.tally"])
    user.upload("tennis.tally", (user.folder / "tennis.tally").read_bytes())
    assert user.go("sample").text(".verdict b") == f"{9 / 14:.1%}"
    assert user.set("Outlook", "Sunny").text(".verdict b") == "60.0%"
    assert "A report needs the rows" in user.go("download").text()

    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (
        "Wind Humidity Temperature Outlook PlayTennis",
        "Strong High Cool Sunny Yes",
        "Weak High Hot Overcast Yes",
    ):
        book.active.append(row.split())
    book.save(file)
    assert "right on 1 of 2" in user.go("predict").upload("days.xlsx", file.getvalue()).text()
    assert "50.00%" in run(user.commands()[-1:])
    assert user.go("sample").set("Fill in from a row", "1").text(".verdict b") == "79.5%"


def test_exports(corrected, run):
    user = (
        corrected.train()
        .go("download")
        .set("Database, for SQL", "sqlite")
        .set("Table to score, for SQL", "new loans")
    )
    sql, onnx, workbook = (user.download(f"model.{suffix}") for suffix in ("sql", "onnx", "xlsx"))
    expected = tb.load(user.download("model.tally")).predict_proba(
        {"income": [61], "town": ["2"], "home": ["own"]}
    )
    run(dict.fromkeys(line for line in user.commands() if " report " not in line))
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("""create table "new loans" as select 61 as income, '2' as town, 'own' as home""")
        for path in (sql, user.folder / sql.name):
            assert database.execute(path.read_text("utf-8")).fetchone()[-2:] == pytest.approx(expected[0])
    inputs = {"income": np.array([[61.0]]), "town": np.array([["2"]]), "home": np.array([["own"]])}
    for path in (onnx, user.folder / onnx.name):
        assert InferenceSession(path).run(["probabilities"], inputs)[0] == pytest.approx(expected)
    ours, commands = (
        [list(sheet.values) for sheet in openpyxl.load_workbook(path)] for path in (workbook, "model.xlsx")
    )
    assert ours[1:] == commands[1:]  # The first sheet's formulas may list spellings in another order.
    assert len(ours[-1]) > 40


def test_an_export_that_cannot_hold_the_model_says_why(user):
    user.click("[value='manning-13.1']").go("download").click("[value='model.sql']")
    assert "text" in user.problem
    assert user.download("model.tally").stat().st_size


def test_the_report_in_word_and_as_a_page(user):
    user.click("[value=mitchell]").go("download").set("Title", "Lab <b>1").set("Author", "第三组")
    paragraphs = [paragraph.text for paragraph in docx.Document(user.download("report.docx")).paragraphs]
    assert paragraphs[0] == "Lab <b>1"
    assert user.commands()[0] in paragraphs
    assert "--alpha 0 --title 'Lab <b>1' --author 第三组 -o report.docx" in user.commands()[0]
    page = user.download("report.html").read_text("utf-8")
    assert "<h1>Lab &lt;b&gt;1</h1>" in page
    assert "第三组" in page
