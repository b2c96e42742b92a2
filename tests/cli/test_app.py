import re
import subprocess
import sys
from pathlib import Path

import pytest

import tallybayes as tb
from tallybayes.cli.app import COMMANDS
from tallybayes.command_line import as_flag
from tallybayes.messages import Setting, language


def command(before, *arguments, **options):
    code = f"{before}\nfrom tallybayes.cli import main\nmain()"
    line = [sys.executable, "-c", code, *arguments]
    return subprocess.run(line, stderr=subprocess.PIPE, text=True, check=False, **options)


@pytest.mark.parametrize("module", ["typer", "numpy"])
@pytest.mark.parametrize("becomes", ["KeyboardInterrupt", "ImportError"])
def test_ctrl_c_during_an_import_gives_one_line(module, becomes):
    before = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
class Interrupting:
    def find_spec(self, name, *others):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise {becomes}
sys.meta_path.insert(0, Interrupting())
"""
    result = command(before, "evaluate", "example:iris")
    assert (result.returncode, result.stderr) == (130, "Interrupted.\n")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_gives_one_line():
    with Path("/dev/full").open("w") as full:
        result = command("", "examples", stdout=full)
    assert (result.returncode, result.stderr) == (1, "Error: No space left on device.\n")


def test_patterns_are_left_to_the_reader_on_windows_too(run, monkeypatch):
    given = {}
    monkeypatch.setattr(
        "tallybayes.cli.app.app", lambda arguments, **options: sys.exit(given.update(options))
    )
    run("examples")
    assert given["windows_expand_args"] is False


@pytest.mark.parametrize("name", [command.__name__ for command in COMMANDS])
def test_every_command_takes_a_language(run, name):
    assert "--lang" in run(f"{name} --help").out


@pytest.mark.parametrize("model", ["nb --alpha 0", "aode", "tan", "tally"])
def test_results_notices_and_errors_are_in_chinese(run, model):
    lines = [
        f"evaluate example:watermelon --cv 3 --model {model}",
        f"train example:watermelon -o m.tally --model {model}",
        "show m.tally",
        "explain m.tally example:watermelon --row 10",
        "predict m.tally example:watermelon --reasons 3",
    ]
    printed = "".join(text for line in lines for text in run(line, "--lang", "zh")[1:])
    printed += run("explain m.tally example:watermelon --row 99 --lang zh", fails=True).err
    assert "错误：example:watermelon 只有 17 个样本" in printed
    assert re.findall(r"\b[a-z]+ [a-z]+\b", printed) == []
    assert language() == "en"


@pytest.mark.parametrize(
    ("setting", "flags"),
    [
        (Setting("kinds", {"body": "text", "a b": "ignore"}), '--kind body=text --kind "a b=ignore"'),
        (Setting("header", False), "--no-header"),
        (Setting("max_order", 1), "--max-order 1"),
        (Setting("target"), "--target"),
    ],
)
def test_a_remedy_is_spelled_as_flags(setting, flags):
    assert as_flag(setting) == flags


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("train example:iris --alhpa 1", "没有 --alhpa 这个选项"),
        ("train example:iris --alpha x", "--alpha 的值不对"),
        ("train", "缺少 DATA"),
        ("examples more", "命令有误"),
    ],
)
def test_a_mistake_in_the_flags_is_told_in_the_chosen_language(run, command, expected):
    assert expected in run(f"{command} --lang zh", fails=True).err
    assert run(command, fails=True).err.startswith("Usage:")


def test_an_interrupt_is_told_in_the_chosen_language(run, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("tallybayes.cli.app.app", lambda *_, **__: interrupted(tb.set_language("zh")))
    assert run("examples", fails=True).err == "已中断。\n"
