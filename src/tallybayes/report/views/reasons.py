"""Why the model answers as it does: its strongest terms, a worked row, and its worst mistakes."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.messages import _
from tallybayes.report.blocks import Block, Chart, Panel, Section, Table
from tallybayes.report.marks import BLUE, GREY, INK, ORANGE, TERM_CELLS, bars, label, name_rows, term_height
from tallybayes.report.wording import model_title, number, percent, quoted, sentences, shortened, term
from tallybayes.scoring.explanation import WorkedRow
from tallybayes.scoring.terms import Step
from tallybayes.studies.explanation.reasons import Case, Drivers, Mistakes, Waterfall

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TERMS, STEPS, WORKED_STEPS, WORKED_CLASSES = 12, 7, 16, 3


def drivers_section(drivers: Drivers) -> Section:
    title = _("The strongest terms")
    if not drivers.terms:
        return Section(title, [_("No column moves the scores: every row gets the prior.")])
    names, sizes = list(map(term, drivers.terms))[:TERMS], list(drivers.terms.values())[:TERMS]
    about = _(
        "{model}: a row's score is a sum of terms. Each bar is the mean size of the log odds that a term "
        "adds between a held-out row's two most probable classes. It shows what the model uses, not what "
        "causes what.",
        model=model_title(drivers.model),
    )
    if any(name.startswith("all numbers together") for name in list(drivers.terms)[:TERMS]):
        about = sentences(about, _("“All numbers together” is a joint Gaussian of the numeric columns."))
    draw = partial(
        bars, names=names, values=sizes, texts=[number(size, ".2f") for size in sizes], cells=TERM_CELLS
    )
    panel = Panel(_("Mean size in log odds"), draw, height=term_height(names, 0.45))
    return Section(title, [about, Chart("terms", [panel])])


def waterfall_panel(title: str, fall: Waterfall) -> Panel:
    steps = [
        (term(fall.prior_label), fall.prior),
        *((term(name), odds) for name, odds in fall.steps[: STEPS + 1]),
    ]
    if len(rest := fall.steps[STEPS:]) > 1:
        steps[-1] = _("{n:,} other terms", n=len(rest)), sum(odds for _name, odds in rest)
    return Panel(
        title,
        partial(_draw_waterfall, fall, steps),
        height=term_height([*(name for name, _odds in steps), ""], 0.95),
    )


def _draw_waterfall(fall: Waterfall, steps: list[tuple[str, float]], axes: Axes) -> None:
    names, odds = [name for name, _odds in steps], [own for _name, own in steps]
    reach = 1.5 * max([1.0, *(abs(own) for own in odds if np.isfinite(own))])  # Stands for infinity.
    ends = np.cumsum(np.clip(np.nan_to_num(odds), -reach, reach))
    starts, ends, odds = np.append([0, *ends[:-1]], 0), np.append(ends, ends[-1]), [*odds, sum(odds)]
    colours = [GREY, *(BLUE if own > 0 else ORANGE for own in odds[1:-1]), INK]
    axes.barh(range(len(odds)), ends - starts, 0.66, starts, color=colours)
    axes.vlines(ends[:-1], np.arange(len(steps)), np.arange(len(steps)) + 1, GREY, linewidth=0.6)
    low, high = min(0, ends.min()), max(0, ends.max())
    span = (high - low) or 1
    for place, (right, own) in enumerate(zip(np.maximum(starts, ends), odds, strict=True)):
        text = number(own, "+.2f" if abs(own) < 1000 else "+.2g")
        axes.text(right + 0.02 * span, place, text, va="center", fontsize=8.5)
    axes.axvline(0, color=GREY, linewidth=0.6, alpha=0.5, zorder=0)
    name_rows(axes, [*names, _("total")], TERM_CELLS)
    axes.set_xlim(low - 0.03 * span, high + 0.3 * span)
    axes.locator_params(axis="x", nbins=4)
    sides = [f"← {label(fall.rival, 16)}", _("log odds"), f"{label(fall.favoured, 16)} →"]
    axes.set_xlabel("   ·   ".join(sides), loc="right")


def worked_table(worked: WorkedRow, fall: Waterfall) -> list[Block]:
    """Every factor of the most probable classes, to check on paper."""
    named = [worked.classes.index(name) for name in (fall.favoured, fall.rival)]
    shown = sorted(list(dict.fromkeys([*named, *np.argsort(-worked.proba).tolist()]))[:WORKED_CLASSES])
    sizes = [np.ptp(step.log[shown].clip(-1e9)) for step in worked.steps]
    largest = set(np.argsort(np.negative(sizes), kind="stable")[:WORKED_STEPS].tolist())
    steps = [step for at, step in enumerate(worked.steps) if at in largest]
    if rest := [step.log for at, step in enumerate(worked.steps) if at not in largest]:
        steps.append(Step(_("{n:,} other terms", n=len(rest)), np.sum(rest, axis=0)))

    def row(step: Step) -> list[str]:
        cells = [shortened(term(step.label), 240) + _(" (skipped)") * bool(step.note)]
        for k in shown:
            factor = (
                number(step.factor[k], ".4g")
                if not 700 < abs(step.log[k]) < np.inf
                else f"exp({step.log[k]:.1f})"
            )
            cells += [f"{step.working[k]} = {factor}" if step.working else factor, number(step.log[k])]
        return cells

    rows = [*map(row, (worked.prior, *steps)), row(Step(_("product, and sum of logarithms"), worked.log_sum))]
    rows.append([_("probability"), *(cell for k in shown for cell in (number(worked.proba[k], ".4g"), ""))])
    header = ["", *(cell for k in shown for cell in (shortened(worked.classes[k], 24), "ln"))]
    note = sentences(
        _(
            "Multiply a class's factors, or add their logarithms. Its probability is its share of all the "
            "classes' products."
        ),
        _("N(mean, variance) is the normal density at the row's value.")
        * any(text.startswith("N(") for step in steps for text in step.working[:1]),
        _("{n} of the {total:,} classes are shown.", n=len(shown), total=len(worked.classes))
        * (len(shown) < len(worked.classes)),
    )
    return [Table(header, rows, totals=2), note]


def case_section(case: Case) -> Section:
    about = _(
        "Row {row:,} is of the class {actual}. {model}, trained without it, answers {predicted} with "
        "probability {p}.",
        row=case.row + 1,
        actual=quoted(case.actual),
        model=model_title(case.model),
        predicted=quoted(case.predicted),
        p=percent(float(case.worked.proba.max())),
    )
    text = [_("Its text: {text}", text=shortened(case.text, 400))] * bool(case.text)
    chart = Chart("worked-row", [waterfall_panel(_("Row {row:,}", row=case.row + 1), case.waterfall)])
    return Section(
        _("One row, worked out"), [about, *text, *worked_table(case.worked, case.waterfall), chart]
    )


def mistakes_section(mistakes: Mistakes) -> Section:
    title = _("The worst mistakes")
    if not mistakes.worst:
        return Section(title, [_("All {n:,} held-out rows were right.", n=mistakes.n_tested)])
    about = _(
        "{wrong:,} of {n:,} held-out rows were wrong. These missed by the widest margin: the probability of "
        "the answer less that of the truth. Check their labels first. Rows count from 1, without the "
        "header.",
        wrong=mistakes.n_wrong,
        n=mistakes.n_tested,
    )
    has_text = any(case.text for case in mistakes.worst)
    rows, panels = [], []
    for case in mistakes.worst:
        actual, predicted = shortened(case.actual, 30), shortened(case.predicted, 30)
        rows.append(
            [
                f"{case.row + 1:,}",
                actual,
                predicted,
                *[shortened(case.text, 160)] * has_text,
                number(case.margin),
            ]
        )
        heading = _(
            "Row {row:,}: {actual}, taken for {predicted}",
            row=case.row + 1,
            actual=quoted(shortened(actual, 11)),
            predicted=quoted(shortened(predicted, 11)),
        )
        panels.append(waterfall_panel(heading, case.waterfall))
    panels = [replace(own, height=max(panel.height for panel in panels)) for own in panels]
    header = [_("Row"), _("Actual"), _("Predicted"), *[_("Text")] * has_text, _("Margin")]
    caption = _("Blue terms speak for the answer that was given, and orange ones for the truth.")
    return Section(
        title, [about, Table(header, rows, left=len(header) - 1), Chart("mistakes", panels, caption)]
    )
