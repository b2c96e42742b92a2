import ast
import json
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import tallybayes as tb

ROOT = Path(__file__).parents[1]


@pytest.fixture
def lesson(tmp_path, monkeypatch, capsys):
    """Runs a lesson in an empty folder, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def assert_the_tutorials_quote(name, out, about=""):
    """The block of text that follows the lesson's command must be lines that it printed."""
    for page in ("tutorial.md", "tutorial.zh.md"):
        text = (ROOT / "docs" / page).read_text(encoding="utf-8")
        quoted = re.search(f"(?s)python examples/{name}.*?```text\n(.*?)```", text)[1]
        assert [line for line in quoted.splitlines() if about in line and line not in out.splitlines()] == []


def test_diabetes(lesson):
    assert_the_tutorials_quote("diabetes.py", lesson("diabetes.py"))
    assert {path.name for path in Path("diabetes-lesson").iterdir()} == {
        "train.csv",
        "test.csv",
        "regressions.png",
    }


@pytest.mark.parametrize("name", ["iris.py", "watermelon.py"])
def test_the_other_bundled_lessons(lesson, name):
    assert_the_tutorials_quote(name, lesson(name))


def test_sms_spam(lesson, shared_data):
    assert_the_tutorials_quote("sms_spam.py", lesson("sms_spam.py", "--examples", shared_data / "examples"))


def test_aode(lesson, shared_data):
    out = lesson("aode.py", "--examples", shared_data / "examples", "--rows", 500)
    scores = dict(re.findall(r"(\w+, [\w ]+): ACC ([\d.]+)", out))
    assert_the_tutorials_quote("aode.py", out, about="lung")
    assert len(scores) == 4
    assert min(map(float, scores.values())) > 0.7
    assert isinstance(tb.load("aode-lesson/aode.tally"), tb.AODE)


def test_from_scratch_runs_on_the_standard_library(lesson):
    assert_the_tutorials_quote(
        "from_scratch.py", lesson("from_scratch.py", ROOT / "src/tallybayes/data/examples/iris.csv")
    )
    source = (ROOT / "examples/from_scratch.py").read_text(encoding="utf-8")
    assert set(re.findall(r"(?m)^(?:from|import) (\w+)", source)) <= sys.stdlib_module_names


def test_from_scratch_gives_the_librarys_probabilities(mixed, tmp_path):
    scratch, (X, y) = runpy.run_path(str(ROOT / "examples/from_scratch.py")), mixed(200)
    X = X[["size", "mass", "colour", "town"]]
    X.assign(label=y).to_csv(tmp_path / "rows.csv", index=False)
    rows, labels = scratch["read"](tmp_path / "rows.csv")
    model = scratch["fit"](rows[:60], labels[:60])
    proba = [
        [found[label] for label in "abc"] for found in (scratch["predict_proba"](model, row) for row in rows)
    ]
    expected = tb.NaiveBayes(kinds={"town": "category"}).fit(X[:60], y[:60]).predict_proba(X)
    np.testing.assert_allclose(proba, expected, atol=1e-12)


def test_the_notebook_runs_and_displays_every_result(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names, pages = {}, []
    for cell in json.loads((ROOT / "examples/watermelon.ipynb").read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            code = ast.parse("".join(cell["source"]))
            last = code.body.pop().value if isinstance(code.body[-1], ast.Expr) else None
            exec(compile(code, "cell", "exec"), names)
            result = last and eval(compile(ast.Expression(last), "cell", "eval"), names)
            if not isinstance(result, float | None):
                pages.append(result._repr_html_() or result._repr_png_()[1:4].decode())
    assert [page == "PNG" or "<table" in page for page in pages] == [True] * 6
    by_hand = re.findall(r": (\S+)", capsys.readouterr().out)
    assert [joint in pages[2] for joint in by_hand] == [True, True]
    assert Path("watermelon.docx").exists()
