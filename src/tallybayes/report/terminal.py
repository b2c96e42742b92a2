"""Sections in a terminal. Results go to standard output and notices to standard error; users' text stays text."""

import json
import math
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tallybayes.report.blocks import Block, Chart, Code, Lines, Section, Table, Warnings

_UNPRINTABLE = ("Cc", "Cf", "Cs", "Zl", "Zp")
GAP = "  "
LABEL_WIDTH, LINE_WIDTH = 40, 100


def _escaped(text: str, escape: Callable[[str], str]) -> str:
    if text.isprintable():
        return text
    return "".join(escape(c)[1:-1] if unicodedata.category(c) in _UNPRINTABLE else c for c in text)


def shown(text: object) -> str:
    """Text with its control characters spelled out, so that it cannot steer the terminal."""
    return _escaped(str(text), ascii)


def say(line: object = "") -> None:
    """Print one line of a result."""
    print(shown(line))


def notice(line: object) -> None:
    """Print one line that is no part of the result."""
    print(shown(line), file=sys.stderr, flush=True)


def print_sections(sections: Sequence[Section]) -> None:
    """Print the words and tables of some sections. A chart is replaced by its table, if it has one."""
    for place, section in enumerate(sections):
        if place:
            say()
        if section.title:
            say(f"== {section.title} ==" if len(sections) > 1 else section.title)
        blocks = [block.table if isinstance(block, Chart) else block for block in section.blocks]
        for at, block in enumerate(filter(None, blocks)):
            if at or not isinstance(block, Lines):
                say()
            _print_block(block)


def _print_block(block: Block) -> None:
    match block:
        case Table():
            print_table(block)
        case Lines(items):
            for item in items:
                say(item)
        case Warnings(items):
            for item in items:
                _print_paragraph(str(item), "! ")
        case Code(text):
            say(text)
        case str():
            _print_paragraph(str(block))


def _typed(text: str) -> str:
    """With the minus sign that a spreadsheet reads."""
    return text.replace("−", "-")


def _print_paragraph(text: str, mark: str = "") -> None:
    from rich.cells import cell_len

    # A terminal folds Chinese well.
    width = LINE_WIDTH if cell_len(text) < 1.2 * len(text) else len(text) + 2
    indent = " " * len(mark)
    for line in textwrap.wrap(
        _typed(text), width, initial_indent=mark, subsequent_indent=indent, break_on_hyphens=False
    ):
        say(line)


def print_table(table: Table) -> None:
    """Print aligned columns. Nothing is cut off: columns that a terminal has no room for follow below."""
    from rich.cells import cell_len

    left, group, n_plain = table.left, table.group, len(table.rows) - table.totals
    rule: Sequence[str] = ()
    rows = [table.header, rule] * bool(table.header) + [*table.rows[:n_plain]]
    rows += [rule, *table.rows[n_plain:]] * bool(table.totals)
    encoding, width = sys.stdout.encoding or "utf-8", len(rows[0])
    cells = [
        [_typed(shown(cell)).encode(encoding, "backslashreplace").decode(encoding) for cell in row]
        for row in rows
    ]
    if sys.stdout.isatty():
        cells = [line for row in cells for line in _wrapped(row)]
    widths = [max(cell_len(row[j]) for row in cells if row) for j in range(width)]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else math.inf
    blocks = [list(range(left))]
    for first in range(left, width, group):
        more = list(range(first, min(first + group, width)))
        if len(blocks[-1]) > left and sum(widths[j] + len(GAP) for j in blocks[-1] + more) > room:
            blocks.append(list(range(left)))
        blocks[-1] += more

    def padded(row: list[str], j: int) -> str:
        if not row:
            return "-" * widths[j]
        space = " " * (widths[j] - cell_len(row[j]))
        return row[j] + space if j < left or (table.remarks and j == width - 1) else space + row[j]

    lines = ("\n".join(GAP.join(padded(row, j) for j in block).rstrip() for row in cells) for block in blocks)
    print("\n\n".join(lines))


def _wrapped(row: list[str]) -> list[list[str]]:
    """A row whose long label runs over several lines, with its numbers on the last."""
    lines = textwrap.wrap(row[0], LABEL_WIDTH, subsequent_indent=GAP, break_on_hyphens=False) if row else []
    if len(lines) <= 1:
        return [row]
    return [[line, *[""] * (len(row) - 1)] for line in lines[:-1]] + [[lines[-1], *row[1:]]]


def print_json(value: Any) -> None:
    """Print standard JSON, in which NaN and infinity are null."""
    is_unicode = (sys.stdout.encoding or "utf-8").lower().startswith("utf")
    print(_escaped(json.dumps(_plain(value), ensure_ascii=not is_unicode), json.dumps))


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return str(value)  # A message is worded now.
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple | range) else value
