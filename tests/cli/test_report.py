import html
import re
import shlex
from pathlib import Path

import pytest

ROWS = "size,box,kind\n" + "".join(f"{n % 7 + n % 2},{'sl'[n % 3 == 0]},{'ab'[n % 2]}\n" for n in range(60))


@pytest.fixture
def no_pictures(monkeypatch):
    """The figures have tests of their own."""
    monkeypatch.setattr("tallybayes.report.drawing.compose", lambda panels: None)
    monkeypatch.setattr("tallybayes.report.drawing.rendered", lambda figure, form: b"")


@pytest.mark.usefixtures("no_pictures")
def test_the_page_has_the_figures_of_evaluate_and_the_command_that_repeats_it(run):
    Path("my rows.csv").write_text(ROWS, encoding="utf-8")
    Path("test.csv").write_text(ROWS[: ROWS.index("\n", 90) + 1], encoding="utf-8")
    flags = "'my rows.csv' --model nb --prior uniform --no-clean"
    first = run(f"report {flags} --test test.csv")
    page = html.unescape(Path("report.html").read_text(encoding="utf-8"))
    assert "Drawing the page" in first.err
    assert f"is right on {run(f'evaluate {flags} --json').json['accuracy']:.1%} of rows" in page
    tested = run(f"evaluate {flags} --test test.csv --json").json
    assert f"right on {tested['accuracy']:.1%} of the {tested['tested']} separate test rows" in page
    _program, *command = shlex.split(re.search("<pre>(.*)</pre>", page)[1])
    assert run("", *command).out == first.out


@pytest.mark.usefixtures("no_pictures")
def test_a_chinese_report_has_no_english_sentence(run):
    run("report example:watermelon --lang zh -o 西瓜.html --cv 3")
    body = re.sub("(?s)<(style|pre)>.*?</\\1>|<[^>]*>", "\n", Path("西瓜.html").read_text(encoding="utf-8"))
    assert "未使用的属性：编号" in body
    assert re.findall("[a-z]+ [a-z]+ [a-z]+| and | is ", body) == []


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("two.csv", "x,y\n1,a\n2,b\n", "With only 2 rows"),
        ("flat.csv", "x,y\n" + "5,a\n5,b\n" * 6, "every row gets the prior"),
        (
            "days.csv",
            "day,y\n" + "".join(f"2024-03-{n:02},{'ab'[n > 9]}\n" for n in range(1, 20)),
            "2024-03-01 to 2024-03-19",
        ),
        (
            "wide.libsvm",
            "".join(f"{n % 2} {1 + n % 2}:1.5 {90_000 + n}:2\n" for n in range(20)),
            "only the 22 fullest",
        ),
    ],
    ids=["two rows", "constant", "dates", "sparse"],
)
def test_odd_data_still_gets_a_report(run, name, content, expected):
    Path(name).write_text(content, encoding="utf-8")
    run(f"report {name} --model nb --cv 2")
    assert expected in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o rows.csv", "is an input"),
        ("-o model.tally", "must end in .html"),
        ("-o nowhere/report.html", "nowhere"),
        ("--figures rows.csv", "is a file"),
        ("--lang fr", "en or zh"),
        ("--rows some", "rows must be"),
        ("--cv 3 --holdout 0.3", "only one of"),
    ],
)
def test_bad_options_are_refused_before_the_work_and_lose_nothing(run, flags, message):
    Path("rows.csv").write_text(ROWS, encoding="utf-8")
    error = run(f"report rows.csv {flags}", fails=True).err
    assert message in error
    assert "Inspecting" not in error
    assert [path.read_text(encoding="utf-8") for path in Path().iterdir()] == [ROWS]
