"""The manual's examples run and print what it shows, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tallybayes.cli import main

ROOT = Path(__file__).resolve().parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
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


def newcomers_script(readme, tutorial):
    """What a reader types: the README from top to bottom, and then the tutorial's first lesson."""
    lines = []
    for language, block in BLOCK.findall((ROOT / readme).read_text("utf-8")):
        if language == "python":
            lines.append("python -c " + shlex.quote(re.sub(r"  # .*", "", block)))
        elif language == "console":
            lines += re.findall(r"^\$ (.*)", block, re.MULTILINE)
        elif language == "sh" and not block.endswith("pytest\n"):  # .ci/run runs that one.
            lines += block.splitlines()
    lines.append(re.search(r"^python examples/.*", (ROOT / tutorial).read_text("utf-8"), re.MULTILINE)[0])
    return "\n".join(f"{line} || exit" for line in lines)


def test_both_readmes_give_the_same_commands():
    english = newcomers_script("README.md", "docs/tutorial.md")
    assert newcomers_script("README.zh.md", "docs/tutorial.zh.md").replace(" --lang zh", "") == english


@pytest.mark.skipif(os.name != "posix", reason="The README's lines are for a POSIX shell.")
def test_the_readme_can_be_followed_in_a_fresh_shell(tmp_path):
    """The environment and the install are real. The libraries and compiled kernels are lent by this process."""
    clone, programs = tmp_path / "clone", tmp_path / "bin"
    for folder in ("src", "examples"):
        shutil.copytree(ROOT / folder, clone / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, clone)
    programs.mkdir()
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    environment = {
        "HOME": str(Path.home()),
        "PATH": f"{programs}:/usr/bin:/bin",
        "PYTHONPATH": os.pathsep.join(
            [str(ROOT / "src"), *(path for path in sys.path if "-packages" in path)]
        ),
        "PIP_NO_INDEX": "1",
        "PIP_NO_DEPS": "1",
        "PIP_IGNORE_INSTALLED": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one the other way round.
    }
    # The app would serve for ever. It has tests of its own.
    script = newcomers_script("README.md", "docs/tutorial.md").replace(
        "tallybayes app", "tallybayes app --help"
    )
    done = subprocess.run(["sh", "-c", script], cwd=clone, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (clone / ".venv/bin/tallybayes").exists()
    assert (clone / "report.html").stat().st_size


def links_of(page):
    """The path and the anchor of each link to something in the repository."""
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text("utf-8")))
    return [((page.parent / target).resolve() if target else page, anchor) for target, anchor in links]


def leads_somewhere(path, anchor):
    if not (anchor and path.exists()):
        return path.exists()
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", path.read_text("utf-8")), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


@each_page
def test_links(page):
    assert [link for link in links_of(page) if not leads_somewhere(*link)] == []


def test_pages_that_are_named_in_code_or_text_exist():
    folders = ("src", "examples", "scripts", "benchmarks")
    sources = [path for folder in folders for path in (ROOT / folder).rglob("*")]
    broken = [
        (path.name, target, anchor)
        for path in [*PAGES, *sources]
        if path.suffix in {".md", ".py", ".po", ".html", ".ipynb"}
        for target, anchor in re.findall(r"\b(docs/[\w./-]+\.md)#?([\w-]*)", path.read_text("utf-8"))
        if not leads_somewhere(ROOT / target, anchor)
    ]
    assert broken == []


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_readme_lists_every_page(readme):
    listed = {path.as_posix().replace(".zh.md", ".md") for path, _ in links_of(ROOT / readme)}
    assert {page.as_posix() for page in ROOT.glob("docs/**/*.md") if ".zh" not in page.suffixes} <= listed
