"""Models side by side."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.messages import _
from tallybayes.report.blocks import Block, Chart, Panel, Section, Table
from tallybayes.report.marks import BLUE, COLOURS, GREY, INK, RED, as_percent, label, name_rows
from tallybayes.report.wording import (
    file_name,
    interval,
    listed,
    method,
    model_title,
    number,
    percent,
    sampling,
    sentences,
)
from tallybayes.studies.performance.comparison import Comparison, Contest, Standing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Bar = tuple[float, float | None]
"""A value and its standard deviation."""


def comparison_section(comparison: Comparison) -> Section:
    contests, blocks = comparison.data_sets, []
    for contest, name in zip(contests, _names(contests), strict=True):
        blocks += _contest(contest, name)
    has_spread = any(contest.models[0].accuracy_std is not None for contest in contests)
    blocks.append(
        sentences(
            _("± is the standard deviation over folds.") * has_spread,
            _(
                "Δ is the difference from the first model on the same folds, with its 95% interval; for "
                "accuracy, in percentage points. Seconds are for all the folds together."
            ),
        )
    )
    caption = _("Whiskers on the bars show the standard deviation over folds.") * has_spread
    panels = _one_data_set(contests[0]) if len(contests) == 1 else _several_data_sets(contests)
    return Section(_("Models compared"), [*blocks, Chart("comparison", panels, caption)])


def _outcome(contest: Contest) -> str:
    """Which models differ in accuracy from the first by more than chance explains."""
    first, *others = contest.models
    clear = [own for own in others if own.accuracy_difference and own.accuracy_difference.is_clear]
    better = listed(model_title(own.model) for own in clear if own.accuracy > first.accuracy)
    worse = listed(model_title(own.model) for own in clear if own.accuracy < first.accuracy)
    name = model_title(first.model)
    return sentences(
        _("Clearly more accurate than {first}: {names}.", first=name, names=better) * bool(better),
        _("Clearly less accurate than {first}: {names}.", first=name, names=worse) * bool(worse),
        _("No model differs in accuracy from {first} by more than chance could explain.", first=name)
        * (bool(others) and not clear),
    )


def _names(contests: Sequence[Contest]) -> list[str]:
    short = [file_name(contest.data) for contest in contests]
    return short if len(set(short)) == len(short) else [contest.data for contest in contests]


def _contest(contest: Contest, name: str) -> list[Block]:
    design = contest.design
    about = _(
        "{data}: {method}. The baseline is {baseline}.",
        data=name,
        method=method(design),
        baseline=percent(contest.baseline),
    )
    header = [_("Model"), _("Accuracy"), "NMI", _("Log loss"), _("Δ accuracy"), _("Δ log loss"), _("Seconds")]
    return [
        sentences(about, sampling(design.rows_studied, design.rows, design.seed), _outcome(contest)),
        Table(header, list(map(_row, contest.models))),
    ]


def _row(own: Standing) -> list[str]:
    def spread(deviation: float | None, scale: int = 1, form: str = ".3f") -> str:
        return "" if deviation is None else f" ± {number(scale * deviation, form)}"

    return [
        model_title(own.model),
        percent(own.accuracy) + spread(own.accuracy_std, 100, ".1f"),
        number(own.nmi) + spread(own.nmi_std),
        number(own.log_loss) + spread(own.log_loss_std),
        interval(own.accuracy_difference, 100, "+.1f"),
        interval(own.log_loss_difference),
        number(own.seconds),
    ]


def _one_data_set(contest: Contest) -> list[Panel]:
    models, names = contest.models, [model_title(own.model) for own in contest.models]
    series = [
        (_("Accuracy (ACC)"), [(own.accuracy, own.accuracy_std) for own in models]),
        ("NMI", [(own.nmi, own.nmi_std) for own in models]),
    ]
    height = 1.3 + 0.42 * len(models)
    panels = [Panel(_("Accuracy and NMI"), partial(_draw_groups, names, series), height=height, legend=2)]
    if len(models) > 1:
        panels.append(
            Panel(_("Accuracy against the first model"), partial(_draw_differences, contest), height=height)
        )
    return panels


def _several_data_sets(contests: Sequence[Contest]) -> list[Panel]:
    names = [name.removeprefix("example:") for name in _names(contests)]
    by_model = list(zip(*(contest.models for contest in contests), strict=True))
    height, panels = 1.0 + 0.17 * len(names) * (len(by_model) + 1) + 0.1 * len(by_model), []
    for title, figure in ((_("Accuracy (ACC)"), "accuracy"), ("NMI", "nmi")):
        series = [
            (
                " / ".join(dict.fromkeys(model_title(own.model) for own in standings)),
                [(getattr(own, figure), getattr(own, f"{figure}_std")) for own in standings],
            )
            for standings in by_model
        ]
        panels.append(Panel(title, partial(_draw_groups, names, series), height=height, legend=2))
    return panels


def _draw_groups(groups: Sequence[str], series: Sequence[tuple[str, Sequence[Bar]]], axes: Axes) -> None:
    width = 1 / (len(series) + 0.6)
    for at, (name, own) in enumerate(series):
        values, deviations = np.nan_to_num(np.array(own, float)).T
        places = np.arange(len(groups)) + (at - (len(series) - 1) / 2) * width
        axes.barh(places, values, 0.92 * width, color=COLOURS[at % len(COLOURS)], label=label(name, 27))
        axes.hlines(
            places, (values - deviations).clip(0), (values + deviations).clip(0, 1), INK, linewidth=0.9
        )
        for place, value, end in zip(places, values, (values + deviations).clip(0, 1), strict=True):
            axes.text(end + 0.015, place, number(value), va="center", fontsize=8)
    name_rows(axes, groups, 22)
    axes.set(xlim=(0, 1.17), xticks=[0, 0.25, 0.5, 0.75, 1])
    axes.spines["bottom"].set_bounds(0, 1)


def _draw_differences(contest: Contest, axes: Axes) -> None:
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.plot(0, 0, "o", color=INK, markerfacecolor="white")
    for place, own in enumerate(contest.models):
        if (gap := own.accuracy_difference) is not None:
            colour = GREY if not gap.is_clear else BLUE if gap.mean > 0 else RED
            axes.plot([max(gap.low, -1), min(gap.high, 1)], [place, place], color=colour, linewidth=2)
            axes.plot(gap.mean, place, "o", color=colour, markersize=6)
    name_rows(axes, [model_title(own.model) for own in contest.models], 22)
    axes.set_xlabel(_("Difference, with its 95% interval"))
    axes.locator_params(axis="x", nbins=4)
    as_percent(axes.xaxis)
