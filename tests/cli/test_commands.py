import csv
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from rich.cells import cell_len

import tallybayes as tb
from tallybayes.models.catalogue import MODELS
from tallybayes.report.blocks import Table
from tallybayes.report.terminal import print_table
from tallybayes.report.views.arithmetic import spell_exp


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_evaluate_says_what_it_read_and_prints_its_metrics(run):
    result = run("evaluate example:watermelon --model nb --alpha 1 --cv loo")
    for words in ("17 rows", "target: 好瓜", "numeric: 密度, 含糖率", "Left out 编号"):
        assert words in result.err
    for words in ("11 of 17", "Baseline", "Log loss", "Brier", "ROC AUC", "NMI", "Precision", "Actual"):
        assert words in result.out


@pytest.mark.parametrize(
    ("name", "rows", "accuracy"),
    [("watermelon.csv", 17, 0.4), ("pima-headerless.csv", 768, 0.74), ("sms_spam.tsv.gz", 5574, 0.985)],
)
@pytest.mark.parametrize("model", ["--model nb", ""])
def test_the_main_job_needs_no_option(run, shared_data, name, rows, accuracy, model):
    path = shared_data / "examples" / name
    found = run(f"evaluate --json {model}", path).json
    assert (found["rows"], np.sum(found["confusion"])) == (rows, rows)
    assert found["accuracy"] >= accuracy
    run(f"train -o m.tally {model}", path)
    predicted = rows_of(run("predict m.tally", path).out)
    assert len(predicted) == rows
    worked = run("explain m.tally --row 3 --json", path).json
    assert_allclose([float(predicted[2][f"p_{label}"]) for label in worked["classes"]], worked["posterior"])


@pytest.mark.parametrize("model", MODELS)
def test_the_command_line_and_the_library_agree(run, model):
    run(f"train example:pima --model {model} -o m.tally")
    data, loaded = tb.read_data("example:pima"), tb.load("m.tally")
    fitted = type(loaded)().fit(data.X, data.y)
    predicted = pd.read_csv(io.StringIO(run("predict m.tally example:pima").out))
    assert list(predicted)[8:] == ["Outcome", "predicted", "p_0", "p_1", *["points"] * (model == "scorecard")]
    assert_allclose(predicted[["p_0", "p_1"]], fitted.predict_proba(data.X), atol=1e-9)
    found = run(f"evaluate example:pima --model {model} --cv 3 --seed 4 --json").json
    assert found["log_loss"] == pytest.approx(
        tb.cross_validate(fitted, data.X, data.y, 3, seed=4).metrics["log_loss"]
    )
    assert "Glucose" in run("show m.tally").out
    shown = run("show m.tally --json").json
    assert (shown["counts"], shown["prior"][0]) == ([500, 268], pytest.approx(500 / 768, abs=1e-3))
    assert "posterior" in run("explain m.tally example:pima").out


def test_explain_prints_the_textbooks_table_aligned(run):
    run("train example:watermelon --model nb --alpha 0 -o m.tally")
    out = run("explain m.tally example:watermelon --row 1").out
    for words in ("8/17", "色泽 = 青绿", "3/8 = 0.375", "1.95901", "0.0523787", "6.85842e-05", "0.998692"):
        assert words in out
    assert len({cell_len(line) for line in out.splitlines()[2:14]}) == 1
    assert (
        "敲声 = 清脆 never occurs in the class 是" in run("explain m.tally example:watermelon --row 10").out
    )
    assert run("explain m.tally example:watermelon --row 10 --json").json["log_sum"][1] is None


def test_a_joint_too_small_for_a_float_is_still_printed():
    assert spell_exp(np.log(2.5) - 1000 * np.log(10)) == "2.5e-1000"


def test_show_prints_means_variances_counts_and_words(run):
    Path("d.csv").write_text("x,note,y\n1,the the the tasty,a\n3,tasty,a\n5,the the the stale,b\n9,stale,b\n")
    run("train d.csv --model nb --kind note=text -o m.tally")
    lines = [line.split() for line in run("show m.tally").out.splitlines()]
    for line in (
        ["prior", "0.5", "0.5"],
        ["mean", "2", "7"],
        ["variance", "2", "8"],
        ["standard", "deviation", "1.41421", "2.82843"],
        ["a:", "tasty", "+1.10"],
    ):
        assert line in lines


def test_split_writes_the_split_that_evaluate_uses(run):
    run("split example:pima --holdout 0.33 --seed 5 -o parts")
    assert [len(pd.read_csv(f"parts/{name}.csv")) for name in ("train", "test")] == [514, 254]
    by_files = run("evaluate parts/train.csv --test parts/test.csv --model nb --json").json
    direct = run("evaluate example:pima --holdout 0.33 --seed 5 --model nb --json").json
    assert (by_files["confusion"], by_files["log_loss"]) == (
        direct["confusion"],
        pytest.approx(direct["log_loss"]),
    )


def test_split_keeps_the_meaning_of_decimal_commas(run):
    Path("a.csv").write_text(
        "x;y\n" + "".join(f"1,{200 + row};{'ab'[row % 2]}\n" for row in range(9)) + "2,5;a\n"
    )
    run("split a.csv -o parts")
    found = [
        value for name in ("train", "test") for value in tb.read_data(f"parts/{name}.csv").X["x"].to_pylist()
    ]
    assert sorted(found) == pytest.approx([1.2 + row / 1000 for row in range(9)] + [2.5])


def test_split_replaces_only_an_earlier_split(run):
    run("split example:iris -o parts")
    run("split example:pima -o parts")
    Path("test.csv").write_text("x\n1\n")
    assert "test.csv is there already" in run("split example:iris -o .", fails=True).err
    assert Path("test.csv").read_text() == "x\n1\n"
    assert "is a file" in run("split example:iris -o test.csv", fails=True).err


def test_split_says_which_kinds_the_files_lose(run):
    assert "--kind" not in run("split example:pima -o parts").err
    assert "--kind for Age=category." in run("split example:pima --kind Age=category -o parts").err


def test_split_refuses_what_it_cannot_write_whole(run):
    Path("wide.svm").write_text("0 1:1\n1 200000:1\n" * 3)
    assert "too wide to be written" in run("split wide.svm -o parts", fails=True).err
    assert not Path("parts").exists()


def test_a_test_file_may_have_a_new_class_or_spelling(run):
    Path("a.csv").write_text("x,y\n1,no\n2,no\n8,yes\n9,yes\n")
    Path("b.csv").write_text("y,x\nNo,1\nmaybe,8\nyes,9\n,5\n")
    result = run("evaluate a.csv --test b.csv --model nb --json")
    assert result.json["confusion"] == [[0, 0, 1], [0, 1, 0], [0, 0, 1]]
    assert "maybe" in result.err
    assert "without a label" in result.err


def test_thresholds_costs_and_reasons(run):
    run("train example:pima --model nb --bins Glucose=128,154 -o m.tally")
    by_threshold = rows_of(run("predict m.tally example:pima --threshold 0.2 --reasons 3").out)
    assert all(row["predicted"] == str(int(float(row["p_1"]) >= 0.2)) for row in by_threshold)
    assert any(by_threshold[0][f"reason_{n}"].startswith("Glucose 128-154 (+") for n in (1, 2, 3))
    for rule in ("--cost 1=4", "--cost 1:0=8 --cost 0:1=2", "--threshold 1=0.2"):
        chosen = [row["predicted"] for row in rows_of(run(f"predict m.tally example:pima {rule}").out)]
        assert chosen == [row["predicted"] for row in by_threshold]


def test_class_names_with_signs_in_a_prior(run):
    Path("d.csv").write_text('x,y\n1,<=50K\n2,<=50K\n3,">50K, or so"\n4,">50K, or so"\n')
    run("train d.csv --model nb -o m.tally --prior", "<=50K=0.25,>50K, or so=0.75")
    assert run("show m.tally --json").json["prior"] == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("evaluate nowhere.csv", "nowhere.csv"),
        ("evaluate example:iris --model tan --ddof 0", "--model nb"),
        ("evaluate example:iris --model forest", "aode"),
        ("evaluate example:iris --model nb --alpha -1", "alpha"),
        ("evaluate example:iris --cv 1", "at least 2"),
        ("evaluate example:iris --cv ten", "loo"),
        ("evaluate example:iris --cv 5 --holdout 0.3", "only one"),
        ("evaluate example:iris --holdout 33", "between 0 and 1"),
        ("evaluate example:iris --kind petal", "body=text"),
        ("evaluate example:iris --prior setosa=x", "number"),
        ("train d.csv -o d.csv", "would be lost"),
        ("train example:iris -o d.csv", "would be lost"),
        ("train d.csv -o no/m.tally", "does not exist"),
        ("train d.csv -o n.tally --like m.tally --alpha 2", "--like"),
        ("show d.csv", "not a tallybayes model"),
        ("show nowhere.tally", "nowhere.tally"),
        ("predict m.tally d.csv -o d.csv", "would be lost"),
        ("predict m.tally example:iris", "'x'"),
        ("predict m.tally d.csv --cost c=2", "not a class"),
        ("explain m.tally d.csv --row 9", "4 rows"),
        ("merge m.tally m.tally -o n.tally", "each once"),
    ],
)
def test_bad_input_gets_one_line(run, line, words):
    Path("d.csv").write_text(content := "x,y\n1,a\n2,a\n3,b\n4,b\n")
    run("train d.csv --model nb -o m.tally")
    result = run(line, fails=True)
    assert result.err.count("Error") == 1
    assert words in result.err.splitlines()[-1]
    assert (result.out, Path("d.csv").read_text()) == ("", content)


def test_users_text_cannot_steer_the_terminal(run):
    Path("d.csv").write_text("[red]x\x1b[2J,y\nu\x9b1m,a\u202e\nv,b\nv,b\n", "utf-8")
    results = [
        run(line)
        for line in (
            "train d.csv --header --model nb -o m.tally",
            "show m.tally",
            "show m.tally --json",
            "explain m.tally d.csv",
        )
    ]
    printed = "".join(result.out + result.err for result in results)
    assert "[red]x" in printed
    assert not set("\x1b\x9b\u202e") & set(printed)


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, env=os.environ | environment, check=False
    )


def test_a_console_without_chinese_gets_escapes_and_no_slow_library_is_imported(run):
    code = """
import sys
from tallybayes.cli import main
for line in ["train example:watermelon -o m.tally", "show m.tally", "explain m.tally example:watermelon",
             "predict m.tally example:watermelon --reasons 1 -o out.csv"]:
    try:
        main(line.split())
    except SystemExit as end:
        assert not end.code
assert not {"sklearn", "pandas", "matplotlib"} & set(sys.modules)
"""
    result = python(code, PYTHONIOENCODING="ascii", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert result.returncode == 0, result.stderr
    assert rb"\u8272\u6cfd" in result.stdout


def test_help_imports_nothing_heavy():
    code = "import sys, atexit; atexit.register(lambda: print('numpy' in sys.modules))\n"
    code += "from tallybayes.cli import main; main(['--help'])"
    assert python(code).stdout.split()[-1] == b"False"


def test_only_a_first_run_that_is_not_small_compiles_and_says_so(tmp_path):
    def says_it_compiles(*arguments):
        code = f"from tallybayes.cli import main; main({[*map(str, arguments), '--model', 'nb']!r})"
        result = python(code, NUMBA_CACHE_DIR=str(tmp_path))
        assert result.returncode == 0, result.stderr
        return b"Compiling" in result.stderr

    assert not says_it_compiles("evaluate", "example:watermelon")
    assert not list(tmp_path.rglob("*.nbc"))
    told = [says_it_compiles("train", "example:pima", "-o", tmp_path / f"{run}.tally") for run in range(2)]
    assert told == [True, False]


def test_examples_are_listed(run):
    assert {"watermelon", "pima", "sms"} <= {example["name"] for example in run("examples --json").json}
    assert "example:iris" in run("examples").out


def test_help_cuts_no_description_short(run):
    assert "..." not in run("--help").out.partition("Commands:")[2]


def test_a_terminal_gets_long_labels_wrapped_and_wide_tables_in_blocks(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "60")
    print_table(Table(["", *"abcdef"], [["size > 1 and " * 6 + "lid = on", *map(str, range(1000, 1006))]]))
    out = capsys.readouterr().out
    assert max(map(len, out.splitlines())) <= 60
    assert all(str(words) in out for words in ("lid = on", *range(1000, 1006)))


def test_explain_gives_no_count_of_rows_that_it_has_not_read(run):
    Path("d.csv").write_text("x,y\n" + "1.5,a\n2.5,b\n" * 2_000_000)
    tb.NaiveBayes().fit({"x": [1, 2, 3, 4]}, list("aabb")).save("m.tally")
    assert "Read the beginning of d.csv." in run("explain m.tally d.csv").err
    assert "Read 4,000,000 rows" in run("explain m.tally d.csv --row 4000000").err


def test_a_typed_row_gets_the_answer_of_the_same_row_in_a_file(run):
    run("train example:watermelon --model nb --alpha 0 -o m.tally")
    typed = "色泽=青绿 根蒂=蜷缩 敲声=浊响 纹理=清晰 脐部=凹陷 触感＝硬滑 密度=0.697 含糖率=0.460"
    assert run(f"explain m.tally {typed}").out == run("explain m.tally example:watermelon").out
    (row,) = rows_of(run("predict m.tally 色泽=青绿").out)
    assert float(row["p_是"]) == pytest.approx(3 / 6)
    assert "'色泽'" in run("predict m.tally 色择=青绿", fails=True).err
    assert "'绿' is not NAME=VALUE" in run("predict m.tally 色泽=青 绿", fails=True).err


def test_a_path_with_an_equals_sign_is_a_file(run):
    Path("x=1.csv").write_text("x,y\n1,a\n2,a\n3,b\n4,b\n")
    run("train x=1.csv --model nb -o m.tally")
    assert [len(rows_of(run(f"predict m.tally {data}").out)) for data in ("x=1.csv", "x=*.csv", "x=1")] == [
        4,
        4,
        1,
    ]


def test_explanations_are_by_column_or_by_term_and_reasons_speak_for_a_class(run):
    run("train example:pima -o m.tally")
    data = tb.read_data("example:pima")
    by_column, by_term = (run(f"explain m.tally example:pima --json {by}").json for by in ("", "--by term"))
    assert [step["label"].split()[0] for step in by_column["steps"]] == data.X.column_names
    assert [step["label"] for step in by_term["steps"]] == [
        step.label for step in tb.load("m.tally").explain(data.X[:1], by="term").worked(0).steps
    ]
    assert_allclose(by_column["log_sum"], by_term["log_sum"])
    (glucose,) = [line for line in run("explain m.tally example:pima").out.splitlines() if "Glucose" in line]
    assert float(glucose.split()[-1]) == pytest.approx(np.diff(by_column["steps"][1]["log"])[0], abs=1e-4)
    expected = tb.load("m.tally").explain(data.X).reasons(1, toward=1)
    found = rows_of(run("predict m.tally example:pima --reasons 1 --toward 1").out)
    assert [row["reason_1"] for row in found] == [
        "".join(f"{a} ({b:+.2f})" for a, b in row) for row in expected
    ]
    assert "Add --reasons 3" in run("predict m.tally example:pima --toward 1", fails=True).err
    assert "not a class" in run("predict m.tally example:pima --reasons 1 --toward 7", fails=True).err


def test_show_names_every_term_of_the_default_model(run):
    path = Path(__file__).parents[1] / "saved/format-1/tally.tally"
    terms, out = run("show --json", path).json["terms"], run("show", path).out
    for term in terms:
        if term["kind"] == "rule":
            assert any(label in out for label in term["labels"])
        else:
            assert term["term"].replace(" and ", " \\ ") in out
    assert {"rule", "joint gaussian"} <= {term["kind"] for term in terms}


def test_a_test_file_with_unknown_values_is_reported_and_one_with_nothing_else_is_refused(run):
    Path("a.csv").write_text("colour,size,y\n" + "red,small,a\nblue,large,b\n" * 20)
    Path("b.csv").write_text("colour,size,y\n" + "redd,small,a\nbleu,large,b\n" * 20)
    Path("c.csv").write_text("colour,size,y\n" + "redd,tiny,a\nbleu,huge,b\n" * 20)
    assert "redd" in run("evaluate a.csv --test b.csv --model nb").err
    assert "recognises no cell" in run("evaluate a.csv --test c.csv --model nb", fails=True).err


def test_show_lists_the_parents_that_aode_averages(run):
    run("train example:watermelon --model aode -o m.tally")
    parents = run("show m.tally --json").json["terms"][-1]
    first = run("explain m.tally example:watermelon --json").json["asides"][0]
    above, below = map(float, first["working"][1].split(" x ")[0].split("/"))
    at = parents["labels"].index("parent 色泽 = 青绿 (weight 1)")
    assert (parents["values"][at], parents["factors"][at][1]) == ([3, 3], pytest.approx(above / below))
    assert "AODE average (parents)" in run("show m.tally").out


def test_show_as_json_has_every_child_table_of_aode(run):
    run("train example:watermelon --model aode -o m.tally")
    terms = {term["term"]: term for term in run("show m.tally --json").json["terms"]}
    assert sum(term["kind"] == "conditional" for term in terms.values()) == 6 * 5
    child = terms[
        "根蒂 | 色泽"
    ]  # Of the 3 green melons of each class, 1 bad and 2 good ones have a curled stem.
    at = child["labels"].index("蜷缩 | 青绿")
    assert (child["values"][at], child["factors"][at]) == ([1, 2], pytest.approx([2 / 6, 3 / 6]))
    assert "根蒂 | 色泽" not in run("show m.tally").out


def test_a_monotonic_flag_holds_against_the_data(run):
    run("train example:pima --monotonic Age=1 -o m.tally")
    risks = [
        float(rows_of(run(f"predict m.tally Age={age} Glucose=120").out)[0]["p_1"])
        for age in (25, 45, 60, 80)
    ]
    assert risks == sorted(risks)
    assert risks[0] < risks[-1]
    for flag in ("Age=2", "Age", "Agee=1"):
        assert run(f"train example:pima --monotonic {flag} -o m.tally", fails=True).err.count("Error") == 1
