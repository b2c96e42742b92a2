"""The colours, labels and kinds of mark that several charts share."""

from __future__ import annotations

from collections.abc import Sequence
from colorsys import hsv_to_rgb
from typing import TYPE_CHECKING

import numpy as np
from rich.cells import cell_len

from tallybayes.report.wording import shortened, visible

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK, GREY, LIGHT = "#1f2933", "#8a949e", "#e6e9ec"
BLUE, ORANGE, RED = "#2166ac", "#e08214", "#b2382b"
COLOURS = (BLUE, ORANGE, "#2a9470", "#a05fb0", "#5bb3e0", RED, "#7a6a3a", "#e58fb8", "#4d4d4d", "#a8b83a")
"""In an order in which the first few are also told apart without red or green vision."""
SLATE = "#62748a"
"""For bars that stand for no class."""
TERM_CELLS = 36


def class_colour(place: int) -> str:
    """The colour of the class at this place, the same in every figure."""
    if place < len(COLOURS):
        return COLOURS[place]
    return "#" + bytes(int(255 * part) for part in hsv_to_rgb(place * 0.382 % 1, 0.65, 0.75)).hex()


def label(text: object, cells: int = 26) -> str:
    """Users' text made fit to draw. A legend would pass over a name that begins with an underscore."""
    from tallybayes.report.typeface import drawable

    drawn = shortened(drawable(shortened(text, cells)), cells)
    return " " * drawn.startswith("_") + drawn


def folded(text: object, cells: int) -> list[str]:
    """A term on up to three lines, broken at spaces."""
    lines: list[str] = []
    for part in visible(text).split(" "):
        if lines and cell_len(f"{lines[-1]} {part}") <= cells:
            part = f"{lines.pop()} {part}"
        lines.append(part)
    return lines if len(lines) <= 3 else [*lines[:2], f"{shortened(lines[2], cells - 2)} …"]


def largest(sizes: Sequence[float] | np.ndarray, n: int) -> list[int]:
    """The places of the `n` largest sizes, in their own order. Among equals the earlier is taken."""
    return sorted(np.argsort(np.negative(sizes), kind="stable")[:n].tolist())


def list_height(n_rows: int, around: float = 1.0) -> float:
    """The inches that so many bars need, with what lies around them."""
    return around + 0.235 * max(n_rows, 3)


def term_height(names: Sequence[str], around: float) -> float:
    """As `list_height`, for names that `name_rows` is to fold."""
    n_lines = max(len(folded(name, TERM_CELLS)) for name in names)
    return list_height(len(names), around) + len(names) * (0, 0.07, 0.19)[n_lines - 1]


def name_rows(axes: Axes, names: Sequence[object], cells: int = 26) -> None:
    """Name the rows 0, 1, 2, ... from the top down. With `TERM_CELLS`, long names are folded."""
    lines: list[Sequence[object]] = [folded(name, cells) if cells == TERM_CELLS else [name] for name in names]
    axes.set_yticks(range(len(names)), ["\n".join(label(line, cells) for line in parts) for parts in lines])
    for tick, parts in zip(axes.get_yticklabels(), lines, strict=True):
        if len(parts) > 1:
            tick.set(fontsize=8, linespacing=1.05)
    axes.set_ylim(max(len(names), 2) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def bars(
    axes: Axes,
    names: Sequence[object],
    values: Sequence[float],
    texts: Sequence[str],
    colour: str | Sequence[str] = SLATE,
    cells: int = 26,
) -> None:
    """Bars that lie on their side, each with its value in words at its end, so that they need no scale."""
    axes.bar_label(axes.barh(range(len(names)), values, 0.68, color=colour), texts, padding=3, fontsize=8.5)
    name_rows(axes, names, cells)
    low, high = min(0, *values), max(0, *values)
    room = (0.45 if low < 0 else 0.3) * ((high - low) or 1)
    axes.set_xlim(low - room * (low < 0), high + room)
    axes.set_xticks([])
    axes.spines["bottom"].set_visible(False)
    axes.axvline(0, color=GREY, linewidth=0.8)


def heat_map(
    axes: Axes, names: Sequence[object], shades: np.ndarray, texts: np.ndarray, colours: str, lowest: float
) -> None:
    """A square of cells shaded from `lowest` to 1, with the same names on both sides."""
    n = len(names)
    edges = np.arange(n + 1) - 0.5
    axes.pcolormesh(
        edges, edges, shades, cmap=colours, vmin=lowest, vmax=1, edgecolors="white", linewidth=0.5
    )
    for i, j in zip(*np.nonzero(texts != ""), strict=True):
        colour, size = "white" if abs(shades[i, j]) > 0.58 else INK, 10 if n <= 4 else 8 if n <= 8 else 7
        axes.text(j, i, texts[i, j], ha="center", va="center", color=colour, fontsize=size, in_layout=False)
    name_rows(axes, names, 16)
    axes.set_ylim(n - 0.5, -0.5)
    across = [label(name, 16) for name in names]
    if any(shortened(name, 30 // n + 1) != name for name in across):
        axes.set_xticks(range(n), across, rotation=45, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(range(n), across)
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)


def as_percent(axis: object) -> None:
    """Write an axis of shares as percentages."""
    axis.set_major_formatter(lambda value, _: f"{100 * value:.4g}%".replace("-", "−"))  # type: ignore[attr-defined]


def number_axis(axes: Axes, n_ticks: int = 5) -> None:
    """Few enough ticks along the bottom that long numbers do not meet."""
    is_long = max(map(abs, axes.get_xlim())) >= 1e4 or np.ptp(axes.get_xlim()) < 0.05
    axes.locator_params(axis="x", nbins=3 if is_long else n_ticks)
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:.6g}".replace("-", "−"))
