"""The parts of a section, which the terminal, the page and the notebook each set in their way. All text is plain."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Size = Literal["third", "half", "wide"]


@dataclass(frozen=True)
class Panel:
    """One pair of axes. A page sets panels side by side where there is room, and a figure in a grid."""

    title: str
    draw: Callable[[Axes], object]
    size: Size = "half"
    height: float = 3.1
    """In inches."""
    legend: int = 0
    """The columns of a legend below the axes, if there is to be one."""


@dataclass(frozen=True)
class Chart:
    """Panels of one size."""

    name: str
    """Of its files."""
    panels: Sequence[Panel]
    caption: str = ""
    table: Table | Lines | str | None = None
    """What a terminal shows in its place."""
    title: str = ""
    """For a numbered caption, where the section's title would not do."""


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    """Empty for a list of names and values."""
    rows: Sequence[Sequence[str]]
    left: int = 1
    """So many columns hold words, and the rest numbers."""
    totals: int = 0
    """So many of the last rows sum up the others."""
    group: int = 1
    """So many columns of numbers belong together, and are not parted where a terminal is too narrow."""
    remarks: bool = False
    """Whether the last column holds words too."""
    title: str = ""


@dataclass(frozen=True)
class Lines:
    """Short statements, one on each line. Leading spaces set a line under the one before."""

    items: Sequence[str]


@dataclass(frozen=True)
class Warnings:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Formula:
    tex: str
    """In matplotlib's subset of TeX. It never holds users' text."""


Block = str | Chart | Table | Lines | Warnings | Code | Formula
"""A string is a paragraph."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]

    @property
    def charts(self) -> list[Chart]:
        return [block for block in self.blocks if isinstance(block, Chart) and block.panels]


@dataclass(frozen=True)
class Chapter:
    title: str
    sections: Sequence[Section]


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    chapters: Sequence[Chapter]
    verdict: Sequence[tuple[str, str]] = ()
    """Each question with its answer."""
    headlines: Sequence[tuple[str, str, str]] = ()
    """A few figures to set large: name, value and remark."""
    author: str = ""

    @property
    def charts(self) -> list[Chart]:
        return [
            chart for chapter in self.chapters for section in chapter.sections for chart in section.charts
        ]
