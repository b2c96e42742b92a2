import re
from pathlib import Path

import docx
import pytest

import tallybayes as tb
from tallybayes.messages import speaking
from tallybayes.report.documents import document_of
from tallybayes.report.publishing import publish


def captions(file):
    return ["".join(p._p.xpath(".//w:t/text()")) for p in file.paragraphs if p.style.name == "Caption"]


def test_figures_and_tables_are_numbered_and_users_text_stays_text(analysis, tmp_path):
    with speaking("zh"):
        publish(document_of(analysis, "command", "<b>实验\x07", "A & B"), tmp_path / "report.docx")
    file = docx.Document(tmp_path / "report.docx")
    assert [p.text for p in file.paragraphs[:2]] == ["<b>实验\\x07", "A & B"]
    assert file.core_properties.author == "A & B"
    for word, n in (("图", len(file.inline_shapes)), ("表", len(file.tables))):
        assert n > 3
        assert [int(text.split()[1]) for text in captions(file) if text[0] == word] == list(range(1, n + 1))
    assert "<img src=x>" in [cell.text for table in file.tables for cell in table.columns[0].cells]


@pytest.mark.parametrize(
    ("kind", "formula"), [(tb.NaiveBayes, r"\sigma"), (tb.AODE, r"\sum_{i \in S}"), (tb.TAN, "{pa}")]
)
def test_a_lab_report_has_the_numbers_of_explain_in_its_tables_and_its_worked_row(
    watermelon, kind, formula, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    X, y = watermelon
    tb.Study(X, y, kind(), cv=2).report("lab.docx", "zh", title="实验一", author="学生")
    file, worked = docx.Document("lab.docx"), kind().fit(X, y).explain(X).worked(0)
    titles = [text.split(maxsplit=2)[2] for text in captions(file) if text[0] == "表"]
    cells = [{cell.text for row in table.rows for cell in row.cells} for table in file.tables]
    listed = set().union(*(found for title, found in zip(titles, cells, strict=True) if "概率" in title))
    row = cells[titles.index("一个样本的计算过程")]
    for step in (step for step in (worked.prior, *worked.steps) if step.working):
        spelled = {
            f"{working} = {factor:.6g}" for working, factor in zip(step.working, step.factor, strict=True)
        }
        assert spelled <= row
        assert spelled <= listed or step.working[0].startswith("N(")
    assert {f"{p:.6g}" for p in worked.proba} <= row
    assert any(formula in shape._inline.docPr.get("descr") for shape in file.inline_shapes)
    text = "".join(p.text for p in file.paragraphs)
    assert all(word in text for word in ("样本", "属性", "先验", "条件概率", "后验", "拉普拉斯修正"))
    assert re.findall("[行列](?!出)", text) == []
    assert Path("lab.docx").stat().st_size < 2_000_000
