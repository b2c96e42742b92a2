"""What `inspect`, `compare` and `report` share: their flags, reading the rows, and presenting the result."""

import errno
import os
import re
import shlex
import subprocess
import sys
import textwrap
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from tallybayes.cli.evaluate import folds_of
from tallybayes.cli.options import Seed, flag
from tallybayes.cli.terminal import notice, print_table, say
from tallybayes.errors import OptionError

if TYPE_CHECKING:
    from tallybayes.data.source import Source
    from tallybayes.report.blocks import Document, Section
    from tallybayes.studies.bench import Bench
    from tallybayes.studies.rows import Rows
    from tallybayes.training.executor import Threads

Drawn = Annotated[int, Option(min=1, metavar="N", help="How many columns get a panel of their own.")]
LINE_WIDTH = 100


@dataclass(frozen=True)
class Sampling:
    """Which rows are studied."""

    rows: Annotated[
        str | None, flag("N|all", "Study a sample of N rows. By default, large data is sampled.")
    ] = None
    seed: Seed = 0

    def draw(self, source: "Source", threads: "Threads") -> "Rows":
        """Read the rows, and say what was read."""
        from tallybayes.cli.running import tell_what_was_read
        from tallybayes.studies.rows import draw_rows

        most = int(self.rows) if self.rows and self.rows.isdecimal() else self.rows
        rows = draw_rows(source, threads, most, self.seed)
        n_classes = len(rows.classes) if rows.measured is None else None
        tell_what_was_read(source, rows.n_total + rows.unlabelled, n_classes)
        return rows


@dataclass(frozen=True)
class Splitting(Sampling):
    """Which rows are held out."""

    cv: Annotated[str | None, flag("N|loo", "By default 10 folds; 5 for large data, loo under 50 rows.")] = (
        None
    )
    holdout: Annotated[float | None, flag("SHARE", "Test on one stratified share, such as 0.33.")] = None
    repeats: Annotated[int, Option(min=1, metavar="N", help="Repeat with the next seeds.")] = 1

    def bench(self, source: "Source", threads: "Threads") -> "Bench":
        """Read the rows, and split them."""
        from tallybayes.studies.bench import Bench

        if self.cv is not None and self.holdout is not None:
            raise OptionError("Give only one of --cv and --holdout.")
        cv = None if self.cv is None else folds_of(self.cv)
        return Bench(self.draw(source, threads), threads, cv, self.holdout, self.repeats)


@dataclass(frozen=True)
class Publishing:
    """Where the page and the figures go."""

    output: Annotated[Path | None, Option("-o", "--output", metavar="PAGE", help="Write one HTML page.")] = (
        None
    )
    figures: Annotated[Path | None, flag("DIR", "Write each figure there, as PNG and as SVG.")] = None
    lang: Annotated[str, Option(metavar="en|zh", help="The language of the text and the figures.")] = "en"

    def check(self, inputs: Sequence[Path]) -> None:
        """Refuse what could not be written, before any work is done."""
        from tallybayes.data.write.output import refuse_input
        from tallybayes.language import check_language

        check_language(self.lang)
        if self.output is not None:
            refuse_input(self.output, inputs)
            if self.output.suffix.lower() not in (".html", ".htm"):
                raise OptionError(
                    f"{self.output} must end in .html. For a PDF, print the page from a browser."
                )
            if not self.output.absolute().parent.is_dir():
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(self.output.parent))
        if self.figures is not None and self.figures.is_file():
            raise OptionError(f"--figures names a folder, and {self.figures} is a file.")

    def publish(self, document: Callable[[], "Document"], announce: Callable[[str], None]) -> None:
        """Write whatever was asked for."""
        if self.output is None and self.figures is None:
            return
        from tallybayes.messages import speaking
        from tallybayes.report.page import publish

        with speaking(self.lang):
            publish(document(), self.output, self.figures, announce)
        notice(f"Wrote {' and '.join(str(path) for path in (self.output, self.figures) if path)}.")


def progress() -> Callable[[str], None]:
    """Names each step as it starts, with the seconds so far."""
    start = time.monotonic()
    return lambda step: notice(f"[{time.monotonic() - start:4.0f} s] {step}")


def command_line(context: Context) -> str:
    """The command as it was given, always with its seed."""
    words = ["tallybayes", str(context.info_name)]
    for parameter in context.command.params:
        value = context.params[str(parameter.name)]
        if parameter.name != "seed" and value in (parameter.default, None, (), []):
            continue
        for one in value if isinstance(value, list | tuple) else [value]:
            if parameter.param_type_name == "argument":
                words.append(one)
            elif isinstance(one, bool):
                words.append((parameter.opts if one else parameter.secondary_opts)[0])
            else:
                words += [parameter.opts[0], str(one)]
    quote = (lambda word: subprocess.list2cmdline([word])) if sys.platform == "win32" else shlex.quote
    return " ".join(word if re.fullmatch(r"[\w@%+=:,./-]+", word) else quote(word) for word in words)


def print_sections(sections: Sequence["Section"]) -> None:
    """Print the words and tables of some sections."""
    from tallybayes.report.blocks import Chart, Table, Warnings

    for place, section in enumerate(sections):
        if place:
            say()
        say(f"== {section.title} ==")
        for block in section.blocks:
            shown = block.table if isinstance(block, Chart) else block
            if shown is not None:
                say()
            if isinstance(shown, Table):
                print_table(shown.header, [list(map(_typed, row)) for row in shown.rows], shown.left)
            elif isinstance(shown, Warnings):
                for item in shown.items:
                    _print_paragraph(item, "! ")
            elif isinstance(shown, str):
                _print_paragraph(shown)


def _typed(text: str) -> str:
    """With the minus sign that a spreadsheet reads."""
    return text.replace("−", "-")


def _print_paragraph(text: str, mark: str = "") -> None:
    from rich.cells import cell_len

    indents = {"initial_indent": mark, "subsequent_indent": " " * len(mark)}
    width = (
        LINE_WIDTH if cell_len(text) < 1.2 * len(text) else len(text) + 2
    )  # A terminal folds Chinese well.
    for line in textwrap.wrap(_typed(text), width, break_on_hyphens=False, **indents):  # type: ignore[arg-type]
        say(line)
