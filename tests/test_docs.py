"""The manual's examples run and print what it shows, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from tallybayes.cli import main

ROOT = Path(__file__).parent.parent
each_page = pytest.mark.parametrize(
    "page", sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]), ids=lambda page: page.name
)
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_commands(block, capsys):
    for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, *shown = example.splitlines()
        program, *arguments = shlex.split(command, comments=True)
        if program != "tallybayes":
            continue
        with pytest.raises(SystemExit) as ending:
            main(arguments)
        printed = "".join(capsys.readouterr())
        assert not ending.value.code, printed
        for line in shown:
            assert " ".join(line.removesuffix("...").split()) in " ".join(printed.split()), command


@pytest.mark.filterwarnings("ignore::tallybayes.TallyWarning")
@each_page
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        elif language == "console":
            run_commands(block, capsys)


@each_page
def test_links(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text("utf-8"))
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
