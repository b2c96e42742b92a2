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
from tallybayes.studies.performance.comparison import Comparison, DataSetScores, ModelScore

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Bar = tuple[float, float | None]
"""A value and its standard deviation."""


def comparison_section(comparison: Comparison, brief: bool = False) -> Section:
    """In `brief`, only the accuracy and the log loss, as a table."""
    data_sets, blocks = comparison.data_sets, []
    for data_set, name in zip(data_sets, _names(data_sets), strict=True):
        blocks += _data_set(data_set, name, brief)
    has_spread = any(data_set.models[0].accuracy_std is not None for data_set in data_sets)
    blocks.append(
        sentences(
            _("± is the standard deviation over folds.") * has_spread,
            _(
                "Δ is the difference from the first model on the same folds, with its 95% interval; for "
                "accuracy, in percentage points."
            ),
            _("Seconds are for all the folds together.") * (not brief),
        )
    )
    if brief:
        return Section(_("Models compared"), blocks)
    caption = _("Whiskers on the bars show the standard deviation over folds.") * has_spread
    panels = _one_data_set(data_sets[0]) if len(data_sets) == 1 else _several_data_sets(data_sets)
    return Section(_("Models compared"), [*blocks, Chart("comparison", panels, caption)])


def _outcome(data_set: DataSetScores) -> str:
    """Which models differ in accuracy from the first by more than chance explains."""
    first, *others = data_set.models
    clear = [score for score in others if score.accuracy_difference and score.accuracy_difference.is_clear]
    better = listed(model_title(score.model) for score in clear if score.accuracy > first.accuracy)
    worse = listed(model_title(score.model) for score in clear if score.accuracy < first.accuracy)
    name = model_title(first.model)
    return sentences(
        _("Clearly more accurate than {first}: {names}.", first=name, names=better) * bool(better),
        _("Clearly less accurate than {first}: {names}.", first=name, names=worse) * bool(worse),
        _("No model differs in accuracy from {first} by more than chance could explain.", first=name)
        * (bool(others) and not clear),
    )


def _names(data_sets: Sequence[DataSetScores]) -> list[str]:
    short = [file_name(data_set.data) for data_set in data_sets]
    return short if len(set(short)) == len(short) else [data_set.data for data_set in data_sets]


def _data_set(data_set: DataSetScores, name: str, brief: bool) -> list[Block]:
    design = data_set.design
    about = _(
        "{data}: {method}. The baseline is {baseline}.",
        data=name,
        method=method(design),
        baseline=percent(data_set.baseline),
    )
    header = [_("Model"), _("Accuracy"), "NMI", _("Log loss"), _("Δ accuracy"), _("Δ log loss"), _("Seconds")]
    lines = [header, *map(_row, data_set.models)]
    header, *rows = ([line[j] for j in (0, 1, 3, 4, 5)] for line in lines) if brief else lines
    return [
        sentences(about, sampling(design.rows_studied, design.rows, design.seed), _outcome(data_set)),
        Table(header, rows),
    ]


def _row(score: ModelScore) -> list[str]:
    def spread(deviation: float | None, scale: int = 1, form: str = ".3f") -> str:
        return "" if deviation is None else f" ± {number(scale * deviation, form)}"

    return [
        model_title(score.model),
        percent(score.accuracy) + spread(score.accuracy_std, 100, ".1f"),
        number(score.nmi) + spread(score.nmi_std),
        number(score.log_loss) + spread(score.log_loss_std),
        interval(score.accuracy_difference, 100, "+.1f"),
        interval(score.log_loss_difference),
        number(score.seconds),
    ]


def _one_data_set(data_set: DataSetScores) -> list[Panel]:
    models, names = data_set.models, [model_title(score.model) for score in data_set.models]
    series = [
        (_("Accuracy (ACC)"), [(score.accuracy, score.accuracy_std) for score in models]),
        ("NMI", [(score.nmi, score.nmi_std) for score in models]),
    ]
    height = 1.3 + 0.42 * len(models)
    panels = [Panel(_("Accuracy and NMI"), partial(_draw_groups, names, series), height=height, legend=2)]
    if len(models) > 1:
        panels.append(
            Panel(_("Accuracy against the first model"), partial(_draw_differences, data_set), height=height)
        )
    return panels


def _several_data_sets(data_sets: Sequence[DataSetScores]) -> list[Panel]:
    names = [name.removeprefix("example:") for name in _names(data_sets)]
    by_model = list(zip(*(data_set.models for data_set in data_sets), strict=True))
    height, panels = 1.0 + 0.17 * len(names) * (len(by_model) + 1) + 0.1 * len(by_model), []
    for title, figure in ((_("Accuracy (ACC)"), "accuracy"), ("NMI", "nmi")):
        series = [
            (
                " / ".join(dict.fromkeys(model_title(score.model) for score in scores)),
                [(getattr(score, figure), getattr(score, f"{figure}_std")) for score in scores],
            )
            for scores in by_model
        ]
        panels.append(Panel(title, partial(_draw_groups, names, series), height=height, legend=2))
    return panels


def _draw_groups(groups: Sequence[str], series: Sequence[tuple[str, Sequence[Bar]]], axes: Axes) -> None:
    width = 1 / (len(series) + 0.6)
    for at, (name, bars) in enumerate(series):
        values, deviations = np.nan_to_num(np.array(bars, float)).T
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


def _draw_differences(data_set: DataSetScores, axes: Axes) -> None:
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.plot(0, 0, "o", color=INK, markerfacecolor="white")
    for place, score in enumerate(data_set.models):
        if (gap := score.accuracy_difference) is not None:
            colour = GREY if not gap.is_clear else BLUE if gap.mean > 0 else RED
            axes.plot([max(gap.low, -1), min(gap.high, 1)], [place, place], color=colour, linewidth=2)
            axes.plot(gap.mean, place, "o", color=colour, markersize=6)
    name_rows(axes, [model_title(score.model) for score in data_set.models], 22)
    axes.set_xlabel(_("Difference, with its 95% interval"))
    axes.locator_params(axis="x", nbins=4)
    as_percent(axes.xaxis)
