"""Printing. Results go to standard output and notices to standard error, and users' text stays text."""

import json
import math
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any

_UNPRINTABLE = ("Cc", "Cf", "Cs", "Zl", "Zp")
GAP = "  "
LABEL_WIDTH = 40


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


def print_table(
    header: Sequence[object], rows: Sequence[Sequence[object]], left: int = 1, group: int = 1
) -> None:
    """Print aligned columns, the first `left` of them to the left. An empty row is a rule.

    Nothing is ever cut off. Columns that a terminal has no room for follow below, `group` at a time.
    """
    from rich.cells import cell_len

    encoding = sys.stdout.encoding or "utf-8"
    cells = [
        [shown(cell).encode(encoding, "backslashreplace").decode(encoding) for cell in row]
        for row in (header, (), *rows)
    ]
    if sys.stdout.isatty():
        cells = [line for row in cells for line in _wrapped(row)]
    widths = [max(cell_len(row[j]) for row in cells if row) for j in range(len(header))]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else math.inf
    blocks = [list(range(left))]
    for first in range(left, len(header), group):
        more = list(range(first, min(first + group, len(header))))
        if len(blocks[-1]) > left and sum(widths[j] + len(GAP) for j in blocks[-1] + more) > room:
            blocks.append(list(range(left)))
        blocks[-1] += more

    def padded(row: list[str], j: int) -> str:
        if not row:
            return "-" * widths[j]
        space = " " * (widths[j] - cell_len(row[j]))
        return row[j] + space if j < left else space + row[j]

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
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple | range) else value


def counted(n: float, noun: str, plural: str = "") -> str:
    """Such as `1 row` and `5,574 rows`."""
    return f"{n:,.15g} {noun if n == 1 else plural or noun + 's'}"
