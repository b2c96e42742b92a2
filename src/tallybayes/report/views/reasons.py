"""Why the model answers as it does: its strongest terms, a worked row, and its worst mistakes."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from tallybayes.messages import _
from tallybayes.report.blocks import Chart, Panel, Section, Table
from tallybayes.report.marks import TERM_CELLS, bars, term_height
from tallybayes.report.views.arithmetic import brief_arithmetic, waterfall_panel
from tallybayes.report.wording import NOTHING, model_title, number, percent, quoted, shortened
from tallybayes.scoring.explanation import Reasons
from tallybayes.scoring.phrases import worded
from tallybayes.studies.explanation.reasons import Case, Drivers, Mistakes

TERMS, ROWS = 12, 10


def drivers_section(drivers: Drivers) -> Section:
    title = _("What moves the answers")
    if not drivers.terms:
        return Section(title, [_("No column moves the scores: every row gets the prior.")])
    names, sizes = list(map(worded, drivers.terms))[:TERMS], list(drivers.terms.values())[:TERMS]
    about = _(
        "{model}: a row's score is a sum over its columns. Each bar is the mean size of the log odds that one "
        "adds between a held-out row's two most probable classes. It shows what the model uses, not what "
        "causes what.",
        model=model_title(drivers.model),
    )
    draw = partial(
        bars, names=names, values=sizes, texts=[number(size, ".2f") for size in sizes], cells=TERM_CELLS
    )
    panel = Panel(_("Mean size in log odds"), draw, height=term_height(names, 0.45))
    return Section(title, [about, Chart("terms", [panel])])


def reasons_section(reasons: Reasons) -> Section:
    rows = [
        [str(row) * (rank == 0), shortened(worded(label), 80), number(odds, "+.2f")]
        for row, some in enumerate(reasons[:ROWS])
        for rank, (label, odds) in enumerate(some or [(NOTHING, np.nan)])
    ]
    more = [_("The first {n} of {total:,} rows.", n=ROWS, total=len(reasons))] * (len(reasons) > ROWS)
    return Section("", [Table([_("Row"), _("Reason"), _("log odds")], rows, left=2), *more])


def case_section(case: Case) -> Section:
    about = _(
        "Row {row:,} is of the class {actual}. {model}, trained on all the rows, answers {predicted} with "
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
        _("One row, worked out"), [about, *text, *brief_arithmetic(case.worked, case.waterfall), chart]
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
    panels = [replace(drawn, height=max(panel.height for panel in panels)) for drawn in panels]
    header = [_("Row"), _("Actual"), _("Predicted"), *[_("Text")] * has_text, _("Margin")]
    caption = _("Bars to the right speak for the answer that was given, and those to the left for the truth.")
    return Section(
        title, [about, Table(header, rows, left=len(header) - 1), Chart("mistakes", panels, caption)]
    )
