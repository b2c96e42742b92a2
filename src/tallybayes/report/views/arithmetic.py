"""One prediction worked out: the table of its factors, and the waterfall of its log odds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.messages import Message, _
from tallybayes.report.blocks import Block, Chart, Lines, Panel, Section, Table
from tallybayes.report.marks import (
    GREY,
    INK,
    TERM_CELLS,
    class_colour,
    label,
    largest,
    name_rows,
    term_height,
)
from tallybayes.report.views.scorecard import points_added_up
from tallybayes.report.wording import number, percent, quoted, shortened
from tallybayes.scoring.explanation import Explanation, WorkedRow
from tallybayes.scoring.phrases import phrase, worded
from tallybayes.scoring.terms import MISSING, Step, difference
from tallybayes.studies.explanation.waterfall import Waterfall, waterfall
from tallybayes.workflows.explain import ExplainedRow

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STEPS, BRIEF_STEPS, BRIEF_CLASSES, ROWS = 7, 16, 3, 4
SKIPPED = [
    Message("too rare in training, or not seen"),
    *(Message("missing"), Message("not seen in training"), Message("constant in training")),
    *(Message("nothing known"), Message("no value is frequent enough to be a parent")),
]
"""Why a step may be skipped, listed here so that it is translated."""


def explained_row_section(found: ExplainedRow) -> Section:
    """The result of the job `explain`: every factor of every class."""
    worked = found.worked
    title = _(
        "Row {row}: {predicted}, with probability {p:.6g}",
        row=found.row,
        predicted=str(worked.predicted),
        p=worked.proba.max(),
    )
    chart = Chart("explanation", [waterfall_panel("", waterfall(worked))])
    return Section(title, [*worked_row_section(worked).blocks, chart])


def explanation_section(why: Explanation) -> Section:
    """The waterfalls of the first rows, and the factors too if there is only one."""
    n_rows = len(why.proba)
    rows = [why.worked(row) for row in range(min(ROWS, n_rows))]
    falls = list(map(waterfall, rows))
    panels = [
        waterfall_panel(
            f"[{row}] {shortened(worked.predicted, 30)} · {percent(float(worked.proba.max()))}", fall
        )
        for row, (worked, fall) in enumerate(zip(rows, falls, strict=True))
    ]
    caption = _("The first {n} of {total:,} rows.", n=ROWS, total=n_rows) * (n_rows > ROWS)
    table = brief_arithmetic(rows[0], falls[0]) if n_rows == 1 else []
    return Section(_("Explanation"), [*table, Chart("explanation", panels, caption)])


def worked_row_section(worked: WorkedRow) -> Section:
    return Section("", _arithmetic(worked, worked.steps, range(len(worked.classes)), worked.asides))


def waterfall_section(fall: Waterfall) -> Section:
    return Section(_("Explanation"), [Chart("explanation", [waterfall_panel("", fall)])])


def brief_arithmetic(worked: WorkedRow, fall: Waterfall) -> list[Block]:
    """The largest factors of the most probable classes, with the other factors as one line."""
    named = [worked.classes.index(name) for name in (fall.favoured, fall.rival)]
    shown = sorted(list(dict.fromkeys([*named, *np.argsort(-worked.proba).tolist()]))[:BRIEF_CLASSES])
    sizes = [np.ptp(step.log[shown].clip(-1e9)) for step in worked.steps]
    kept = largest(sizes, BRIEF_STEPS)
    steps = [worked.steps[at] for at in kept]
    if rest := [step.log for at, step in enumerate(worked.steps) if at not in kept]:
        steps.append(Step(phrase("name", name=_("{n:,} other terms", n=len(rest))), np.sum(rest, axis=0)))
    return _arithmetic(worked, steps, shown, worked.asides if len(worked.asides) <= BRIEF_STEPS else ())


def _arithmetic(
    worked: WorkedRow, steps: Sequence[Step], shown: Sequence[int], asides: Sequence[Step] = ()
) -> list[Block]:
    if worked.scale is not None:
        return points_added_up(worked, worked.scale)
    classes = [cell for k in shown for cell in (str(worked.classes[k]), "ln")]
    rows = [
        *(_factors(step, shown) for step in (worked.prior, *steps)),
        [_("log sum"), *(cell for k in shown for cell in ("", _log(worked.log_sum[k])))],
        [_("joint"), *(cell for k in shown for cell in (spell_exp(worked.log_sum[k]), ""))],
        [_("posterior"), *(cell for k in shown for cell in (f"{worked.proba[k]:.6g}", ""))],
    ]
    header = ["", *classes]
    is_learned = len(shown) > 1 and not any(step.working for step in (worked.prior, *steps))
    if is_learned:  # Learned factors mean little one by one, so their ratio is given too.
        rival, top = (shown[at] for at in np.argsort(worked.log_sum[list(shown)], kind="stable")[-2:])
        logs = [*(step.log for step in (worked.prior, *steps)), worked.log_sum]
        odds = [number(float(difference(log[top], log[rival])), "+.4f") for log in logs]
        rows = [[*row, cell] for row, cell in zip(rows, [*odds, "", ""], strict=True)]
        header.append(_("log odds"))
    blocks: list[Block] = [Table(header, rows, totals=3, group=2)]
    if asides:
        blocks.append(
            Table(
                [_("Averaged"), *classes],
                [_factors(step, shown) for step in asides],
                group=2,
                title=_("The parents' products"),
            )
        )
    notes = [
        _("The joint is the product of a class's factors. The posterior is its share of all the joints.")
    ]
    if is_learned:
        sides = {"favoured": quoted(worked.classes[top]), "rival": quoted(worked.classes[rival])}
        notes.append(_("The log odds are what each line adds for {favoured} against {rival}.", **sides))
    if asides:
        notes.append(
            _("The line for AODE's average turns that product into the mean of the parents' products.")
        )
    if any(text.startswith("N(") for step in steps for text in step.working[:1]):
        notes.append(_("N(mean, variance) is the normal density at the row's value."))
    if len(shown) < len(worked.classes):
        notes.append(_("{n} of the {total:,} classes are shown.", n=len(shown), total=len(worked.classes)))
    return [*blocks, Lines([*notes, *_zeros(worked)])]


def _zeros(worked: WorkedRow) -> list[str]:
    notes = [
        _(
            "{label} never occurs in the class {name}, so its factor is 0. An alpha above 0 prevents that.",
            label=worded(label),
            name=str(name),
        )
        for label, name in worked.zeros
    ]
    return notes + [_("Every class has a factor of 0, so the row gets the prior.")] * worked.is_impossible


def _factors(step: Step, shown: Sequence[int]) -> list[str]:
    name = worded(step.label)
    if step.note:
        is_said = step.note == MISSING and any(said.operator == "missing" for said in step.label.conditions)
        why = _("skipped") if is_said else _("skipped: {why}", why=_(step.note))
        return [_("{name} ({amount})", name=name, amount=why), *["1", "0"] * len(shown)]
    cells = [name]
    for k in shown:
        working = f"{step.working[k]} = " if step.working else ""
        cells += [working + spell_exp(step.log[k]), _log(step.log[k])]
    return cells


def _log(value: float) -> str:
    return "0.0000" if abs(value) < 5e-5 else f"{value:.4f}".replace("-", "−")


def spell_exp(log: float) -> str:
    """exp(log) to six digits, also where that is too small or too large for a float."""
    if abs(log) < 700 or math.isinf(log):
        return f"{math.exp(log):.6g}"
    exponent, rest = divmod(log / math.log(10), 1)
    return f"{10**rest:.6g}e{int(exponent):+d}"


def waterfall_panel(title: str, fall: Waterfall) -> Panel:
    steps = [
        (worded(fall.prior_label), fall.prior),
        *((worded(name), odds) for name, odds in fall.steps[: STEPS + 1]),
    ]
    if len(rest := fall.steps[STEPS:]) > 1:
        steps[-1] = _("{n:,} other terms", n=len(rest)), sum(odds for _name, odds in rest)
    return Panel(
        title,
        partial(_draw_waterfall, fall, steps),
        height=term_height([*(name for name, _odds in steps), ""], 0.95),
    )


def _draw_waterfall(fall: Waterfall, steps: list[tuple[str, float]], axes: Axes) -> None:
    names, odds = [name for name, _odds in steps], [size for _name, size in steps]
    reach = 1.5 * max([1.0, *(abs(size) for size in odds if np.isfinite(size))])  # Stands for infinity.
    ends = np.cumsum(np.clip(np.nan_to_num(odds), -reach, reach))
    starts, ends, odds = np.append([0, *ends[:-1]], 0), np.append(ends, ends[-1]), [*odds, sum(odds)]
    favoured, rival = (class_colour(fall.classes.index(name)) for name in (fall.favoured, fall.rival))
    colours = [GREY, *(favoured if size > 0 else rival for size in odds[1:-1]), INK]
    axes.barh(range(len(odds)), ends - starts, 0.66, starts, color=colours)
    axes.vlines(ends[:-1], np.arange(len(steps)), np.arange(len(steps)) + 1, GREY, linewidth=0.6)
    low, high = min(0, ends.min()), max(0, ends.max())
    span = (high - low) or 1
    for place, (right, size) in enumerate(zip(np.maximum(starts, ends), odds, strict=True)):
        text = number(size, "+.2f" if abs(size) < 1000 else "+.2g")
        axes.text(right + 0.02 * span, place, text, va="center", fontsize=8.5)
    axes.axvline(0, color=GREY, linewidth=0.6, alpha=0.5, zorder=0)
    name_rows(axes, [*names, _("total")], TERM_CELLS)
    axes.set_xlim(low - 0.03 * span, high + 0.3 * span)
    axes.locator_params(axis="x", nbins=4)
    sides = [f"← {label(fall.rival, 16)}", _("log odds"), f"{label(fall.favoured, 16)} →"]
    axes.set_xlabel("   ·   ".join(sides), loc="right")
