"""Panels as matplotlib figures. Nothing here touches pyplot or the user's own settings."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure, FigureBase
from matplotlib.text import Text

from tallybayes.data.write.atomic import replacing
from tallybayes.report import typeface
from tallybayes.report.blocks import Chart, Panel
from tallybayes.report.marks import GREY, INK, LIGHT, label

ACROSS = {"third": 3, "half": 2, "wide": 1}
PAGE_WIDTH = 9.3
"""In inches."""
TITLE_CELLS = 100
"""How long a title may be across the whole page."""

STYLE = {
    "font.size": 9.5,
    "text.parse_math": False,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "grid.color": LIGHT,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "xtick.labelsize": 9,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "ytick.labelsize": 9,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handlelength": 1.3,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.1,
    "legend.borderaxespad": 0.1,
    "lines.markersize": 4,
    "figure.constrained_layout.h_pad": 0.06,
    "figure.constrained_layout.w_pad": 0.08,
    "svg.fonttype": "path",
    "svg.hashsalt": "tallybayes",
}


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.style.context(["default", STYLE | {"font.family": typeface.families()}]):
        yield


class NotebookFigure(Figure):
    """A figure that a notebook draws without pyplot."""

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        with _styled():
            self.savefig(file, format="png", dpi=100)
        return file.getvalue()


def compose(panels: Sequence[Panel]) -> Figure:
    """One figure with the panels in rows, as many across as their size allows."""
    across = ACROSS[panels[0].size]
    if panels[0].size == "third":  # A large grid grows in both directions.
        across = max(across, round(len(panels) ** 0.5))
    across = min(across, len(panels))
    rows = [panels[top : top + across] for top in range(0, len(panels), across)]
    heights = [max(panel.height for panel in row) for row in rows]
    families = typeface.families()
    with _styled():
        figure = NotebookFigure(
            (PAGE_WIDTH / ACROSS[panels[0].size] * across, sum(heights)), layout="constrained"
        )
        places: Any = [figure]
        if len(panels) > 1:
            places = figure.subfigures(len(rows), across, squeeze=False, height_ratios=heights).flat
        for place, panel in zip(places, panels, strict=False):
            _draw(panel, place)
        if typeface.families() != families:  # The labels have called for more fonts.
            for text in figure.findobj(Text):
                text.set_fontfamily(typeface.families())
    return figure


def _draw(panel: Panel, place: FigureBase) -> None:
    axes = place.add_subplot()
    panel.draw(axes)
    if panel.title:
        place.suptitle(
            label(panel.title, TITLE_CELLS // ACROSS[panel.size]), x=0.025, ha="left", fontsize=10.5
        )
    if panel.legend:
        handles, names = axes.get_legend_handles_labels()
        place.legend(handles, names, loc="outside lower center", ncols=panel.legend)


def rendered(figure: Figure, form: str) -> bytes:
    """A figure as `png` or `svg`. Its layout is fixed from then on."""
    file = io.BytesIO()
    with _styled():
        if (layout := figure.get_layout_engine()) is not None:  # Left to savefig, this would draw twice.
            layout.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(
            file, format=form, dpi=150, metadata={"Date": None, "Creator": None} if form == "svg" else {}
        )
    return file.getvalue()


def formula(tex: str, form: str) -> bytes:
    """A formula as `png` or `svg`, at the size of running text."""
    file, figure = io.BytesIO(), Figure()
    with _styled():
        figure.text(0, 0, f"${tex}$", fontsize=13, color="black", parse_math=True, math_fontfamily="stix")
        figure.savefig(file, format=form, dpi=300, bbox_inches="tight", pad_inches=0.03)
    return file.getvalue()


def write_chart(chart: Chart, folder: Path) -> None:
    """Write a chart as PNG and as SVG."""
    figure = compose(chart.panels)
    for form in ("png", "svg"):
        with replacing(folder / f"{chart.name}.{form}") as file:
            file.write(rendered(figure, form))
