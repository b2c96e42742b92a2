"""New rows against the training rows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.messages import _
from tallybayes.report.blocks import Block, Chart, Lines, Panel, Section, Table
from tallybayes.report.marks import BLUE, GREY, ORANGE, RED, as_percent, bars, largest, list_height, name_rows
from tallybayes.report.wording import NOTHING, listed, number, percent, sentences, shortened
from tallybayes.studies.data.drift import Drift, Shift

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LISTED, DRAWN, DRAWN_BINS = 30, 12, 12
COLOURS = {"moved": RED, "shifted": ORANGE}


def drift_section(drift: Drift) -> Section:
    shown = drift.shifts[:LISTED]
    changed = [shift for shift in drift.shifts if shift.level in COLOURS]
    score = [drift.score_shift] if drift.score_shift else []
    header = [_("Column"), "PSI", _("By chance"), _("Missing before"), _("Missing now"), _("Unknown"), ""]
    blocks: list[Block] = [
        sentences(_verdict(drift, changed), _score_verdict(drift.score_shift)),
        Chart("drift", _panels(drift.shifts, [*score, *changed])),
    ]
    if shown:
        blocks.append(Table(header, [_row(shift) for shift in shown], remarks=True))
    told = [*changed[:5], *(shift for shift in shown if shift.examples and shift not in changed[:5])]
    if lines := [line for shift in told for line in _changes(shift)]:
        blocks.append(Lines(lines))
    return Section(_("Drift"), [*blocks, _about(drift)])


def _verdict(drift: Drift, changed: Sequence[Shift]) -> str:
    if not changed:
        return _("No column has changed by more than chance allows (new rows: {n:,}).", n=drift.rows)
    names = listed(shift.name for shift in changed)
    return _(
        "Columns that have changed: {names} ({n:,} of {total:,}).",
        names=names,
        n=len(changed),
        total=len(drift.shifts),
    )


def _score_verdict(score: Shift | None) -> str:
    if score is None:
        return _(
            "The score cannot be compared, because this model holds no record of its predictions in training. "
            "`train` on one machine makes that record, and `update`, `forget` and `merge` drop it."
        )
    return _("The score's PSI is {psi}: {level}.", psi=_psi(score.psi), level=_level(score))


def _about(drift: Drift) -> str:
    methods = {shift.method for shift in drift.shifts}
    return sentences(
        _(
            "PSI, the population stability index, is stable below 0.1, shifted up to 0.25, and moved above that. "
            "With this many rows, chance alone can reach the figure beside it."
        ),
        ("moments" in methods)
        * _("Where the model holds only a column's mean and spread, PSI compares those and not its shape."),
        ("words" in methods) * _("A text column's PSI compares how many of each text's words are unknown."),
        (len(drift.shifts) > LISTED)
        * _("These are the worst {n} of {total:,}.", n=LISTED, total=len(drift.shifts)),
        bool(drift.not_compared)
        * _("The model holds no counts of {names}.", names=listed(drift.not_compared)),
    )


def _psi(value: float | None) -> str:
    return ">100" if value is not None and value > 100 else number(value)


def _level(shift: Shift) -> str:
    words = {
        "moved": _("moved"),
        "shifted": _("shifted"),
        "chance": _("may be chance"),
        "stable": _("stable"),
    }
    return words[shift.level] if shift.level else ""


def _row(shift: Shift) -> list[str]:
    shares = [
        percent(share) if share else NOTHING
        for share in (shift.missing_before, shift.missing_now, shift.unseen)
    ]
    return [shortened(shift.name, 40), _psi(shift.psi), _psi(shift.chance), *shares, _level(shift)]


def _changes(shift: Shift) -> list[str]:
    """Where a column changed most, and its commonest unknown values."""
    name, lines = shortened(shift.name, 40), []
    if shift.level in COLOURS and shift.method == "moments":
        before, now = (
            " ± ".join(number(value, ".5g") for value in side) for side in (shift.before, shift.now)
        )
        lines.append(_("{name}: the mean went from {before} to {now}.", name=name, before=before, now=now))
    elif shift.level in COLOURS and shift.method == "bins":
        at = int(np.argmax(np.abs(np.subtract(shift.now, shift.before))))
        lines.append(
            _(
                "{name}: “{bin}” went from {before} to {now} of the rows.",
                name=name,
                bin=shortened(shift.bins[at], 60),
                before=percent(shift.before[at]),
                now=percent(shift.now[at]),
            )
        )
    if shift.examples:
        lines.append(_("{name}: unknown to the model: {values}", name=name, values=listed(shift.examples)))
    return lines


def _panels(shifts: Sequence[Shift], drawn: Sequence[Shift]) -> list[Panel]:
    """The worst columns' PSI, then the histograms of the score and of the columns that changed most."""
    worst = [shift for shift in shifts if shift.psi is not None][:DRAWN]
    drawn = [shift for shift in drawn if shift.bins][:3]
    n_bars = max([len(worst), *(min(len(shift.bins), DRAWN_BINS) for shift in drawn)])
    height, panels = list_height(n_bars, 1.1 if drawn else 0.5), []
    if worst:
        draw = partial(
            bars,
            names=[shift.name for shift in worst],
            values=[min(shift.psi or 0, 1) for shift in worst],
            texts=[_psi(shift.psi) for shift in worst],
            colour=[COLOURS.get(shift.level or "", GREY) for shift in worst],
        )
        panels.append(Panel(_("PSI (bars end at 1)"), draw, height=height))
    for shift in drawn:
        title = _("Unknown words in {name}", name=shift.name) if shift.method == "words" else shift.name
        panels.append(
            Panel(
                title,
                partial(_draw_shares, shift, list(map(str, shift.bins)), _("In training"), _("Now")),
                height=height,
                legend=2,
            )
        )
    return panels


def _draw_shares(shift: Shift, names: list[str], before: str, now: str, axes: Axes) -> None:
    shown = largest(np.maximum(shift.before, shift.now), DRAWN_BINS)
    for shares, offset, colour, name in [(shift.before, -0.19, GREY, before), (shift.now, 0.19, BLUE, now)]:
        axes.barh(np.arange(len(shown)) + offset, np.take(shares, shown), 0.38, color=colour, label=name)
    name_rows(axes, [names[at] for at in shown])
    as_percent(axes.xaxis)
