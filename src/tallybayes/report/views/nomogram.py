"""The rulers of a nomogram, with labels placed so that none meets another."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from rich.cells import cell_len
from scipy.special import expit

from tallybayes.messages import _
from tallybayes.report.blocks import Chart, Panel, Section
from tallybayes.report.marks import GREY, INK, LIGHT, class_colour, label
from tallybayes.report.wording import model_title, number, quoted, sentences
from tallybayes.scoring.phrases import worded
from tallybayes.studies.explanation.nomogram import Nomogram, Ruler

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RULERS = 8
CELLS_ACROSS = 100
"""About how many characters fit along the axis."""
TIERS = (-0.75, 0.85, -1.65, 1.75)
"""Where a label may stand, in lines of text below its ruler."""
LINE = 0.165
"""In inches."""


class _Mark(NamedTuple):
    points: float
    text: str
    tier: float | None
    """None where there is no room for the text."""


def nomogram_section(nomogram: Nomogram) -> Section:
    title, rulers = _("Nomogram"), nomogram.rulers[:RULERS]
    if not rulers:
        return Section(title, [_("No column has values that tell the classes apart.")])
    about = _(
        "{model}, fitted on all the rows studied, as rulers. Find a row's value on each ruler, and read its "
        "points on the top scale. Add them up, and read the probability of {favoured} against {rival} on "
        "the bottom scale, which includes the prior.",
        model=model_title(nomogram.model),
        favoured=quoted(nomogram.favoured),
        rival=quoted(nomogram.rival),
    )
    caption = sentences(
        _("Points are log odds. Where values crowd, the commonest are named."),
        _("A numeric column in which no cut tells the classes apart has no ruler."),
        _("Words have no ruler, so the sum is without them.") * nomogram.has_words,
        _(
            "The {n} strongest of {total:,} rulers are drawn, so the sum is not the whole model's.",
            n=len(rulers),
            total=len(nomogram.rulers),
        )
        * (len(rulers) < len(nomogram.rulers)),
    )
    finite = [abs(points) for ruler in rulers for points in ruler.points if np.isfinite(points)]
    reach = 1.22 * max([0.5, *finite])
    height = 1.0 + LINE * (6 + sum(_room(_marks(ruler, reach)) for ruler in rulers))
    panel = Panel("", partial(_draw, nomogram, rulers, reach), "wide", height)
    return Section(title, [about, Chart("nomogram", [panel], caption)])


def _marks(ruler: Ruler, reach: float) -> list[_Mark]:
    """The commonest values choose first: each takes the nearest tier that is free where it stands."""
    taken: dict[float, list[tuple[float, float]]] = {tier: [] for tier in TIERS}
    marks = []
    for at in ruler.commonest:
        points = float(np.clip(ruler.points[at], -reach / 1.1, reach / 1.1))
        text = label(worded(ruler.values[at]), 18)
        text += "" if np.isfinite(ruler.points[at]) else " (∞)"
        half = (cell_len(text) + 1.5) * reach / CELLS_ACROSS
        free = (tier for tier in TIERS if all(abs(points - x) > half + other for x, other in taken[tier]))
        if (tier := next(free, None)) is not None:
            taken[tier].append((points, half))
        marks.append(_Mark(points, text, tier))
    return marks


def _room(marks: list[_Mark]) -> float:
    """The lines of text that a ruler takes."""
    tiers = {mark.tier for mark in marks}
    return 4.9 if tiers & {*TIERS[2:]} else 3.1 if TIERS[1] in tiers else 2.6


def _draw(nomogram: Nomogram, rulers: list[Ruler], reach: float, axes: Axes) -> None:
    top, places = 0.5, []
    colours = [class_colour(nomogram.classes.index(name)) for name in (nomogram.rival, nomogram.favoured)]
    for ruler in rulers:
        marks = _marks(ruler, reach)
        y, top = top + _room(marks) / 2, top + _room(marks)
        points = [mark.points for mark in marks]
        axes.plot([min(points), max(points)], [y, y], color=INK, linewidth=1)
        axes.scatter(points, [y] * len(marks), 22, [colours[int(x > 0)] for x in points], zorder=3)
        for mark in marks:
            if mark.tier is not None:
                axes.text(
                    mark.points,
                    y + mark.tier,
                    mark.text,
                    ha="center",
                    va="center",
                    fontsize=8,
                    in_layout=False,
                )
        places.append(y)
    y = top + 2.6
    axes.axhline(top + 0.4, color=GREY, linewidth=0.8)
    axes.plot([-reach, reach], [y, y], color=INK, linewidth=1)
    for x, odds in zip(np.linspace(-0.9, 0.9, 11) * reach, range(-5, 6), strict=True):
        axes.plot([x, x], [y - 0.2, y + 0.2], color=INK, linewidth=1)
        total = odds - round(nomogram.prior)
        axes.text(x, y - 0.9, number(total, "+.0f"), ha="center", va="center", fontsize=8.5)
        axes.text(x, y + 1, f"{expit(total + nomogram.prior):.1%}", ha="center", va="center", fontsize=8.5)
    names = [
        *(label(ruler.column) for ruler in rulers),
        _("Total points"),
        f"P({label(nomogram.favoured, 18)})",
    ]
    axes.set_yticks([*places, y - 0.9, y + 1], names)
    axes.set(xlim=(-reach, reach), ylim=(y + 2, 0), xlabel=_("Points"))
    axes.xaxis.set_ticks_position("top")
    axes.xaxis.set_label_position("top")
    axes.tick_params(axis="y", length=0)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.vlines(
        [x for x in axes.get_xticks() if abs(x) < reach], 0, top + 0.4, LIGHT, linewidth=0.8, zorder=0
    )
