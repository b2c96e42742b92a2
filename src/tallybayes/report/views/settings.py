"""What a change of setting does: sweeps, contrasts, dropped columns and the loss curve."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.messages import _
from tallybayes.report.blocks import Chart, Panel, Section, Table
from tallybayes.report.marks import BLUE, GREY, ORANGE, SLATE, as_percent, bars, list_height
from tallybayes.report.views.performance import confusion_panel
from tallybayes.report.wording import listed, model_title, number, percent, sentences, shortened
from tallybayes.studies.performance.dropping import Dropped
from tallybayes.studies.performance.sweeps import Contrast, LossCurve, Sweep

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DROPPED = 20


def sweep_section(sweep: Sweep) -> Section:
    title, axis, name = {
        "alpha": (_("Smoothing"), "alpha", "alpha"),
        "keep": (_("How many columns to keep"), _("Columns or words kept"), "columns-kept"),
        "rows": (_("Learning curve"), _("Rows learned"), "learning-curve"),
    }[sweep.varied]
    model, at = model_title(sweep.model), sweep.values.index(sweep.best)
    if sweep.varied == "rows":
        about = _(
            "{model}: accuracy goes from {first} with {few:,} rows to {last} with {many:,}. "
            "If the curve still climbs at its right end, more rows should help.",
            model=model,
            first=percent(sweep.accuracy[0]),
            last=percent(sweep.accuracy[-1]),
            few=sweep.values[0],
            many=sweep.values[-1],
        )
    else:
        about = sentences(
            _(
                "{model}: accuracy lies between {low} and {high}, and is highest at {option} = {best}. "
                "That value was picked on these folds, so its figure is a little too good.",
                model=model,
                low=percent(min(sweep.accuracy)),
                high=percent(sweep.accuracy[at]),
                option=sweep.varied,
                best=_value(sweep.best),
            ),
            _("Each fold ranks the columns, and the words of each text, on its own training rows.")
            * (sweep.varied == "keep"),
        )
    lines = [(_("Accuracy"), sweep.accuracy), (_("Log loss"), sweep.log_loss)]
    lines += [(_("Calibration error"), sweep.calibration_error)] * (sweep.varied == "keep")
    panels = [
        Panel(heading, partial(_draw_sweep, sweep, axis, values), "half" if len(lines) == 2 else "third", 2.6)
        for heading, values in lines
    ]
    return Section(title, [about, Chart(name, panels)])


def _value(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _draw_sweep(sweep: Sweep, axis: str, values: list[float], axes: Axes) -> None:
    is_accuracy, order = values is sweep.accuracy, np.argsort(sweep.values)
    axes.plot(
        np.take(sweep.values, order), np.take(values, order), "o-", color=BLUE if is_accuracy else ORANGE
    )
    if sweep.varied != "rows":
        axes.axvline(sweep.best, color=GREY, linestyle=":", linewidth=1)
    if min(sweep.values) > 0 and (sweep.varied != "keep" or max(sweep.values) > 30):
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter("")
        if sweep.varied == "rows":
            axes.set_xticks(sweep.values)
            axes.minorticks_off()
        else:
            axes.locator_params(axis="x", numticks=5)
    else:
        axes.locator_params(axis="x", integer=sweep.varied != "alpha", nbins=6)
    axes.xaxis.set_major_formatter(lambda value, _place: _value(value))
    axes.locator_params(axis="y", nbins=5)
    if is_accuracy:
        as_percent(axes.yaxis)
        if np.ptp(values) < 0.01:  # A narrower axis would make much of nothing.
            axes.set_ylim(max(min(values) - 0.005, -0.001), min(max(values) + 0.005, 1.001))
    axes.set_xlabel(axis)
    axes.grid(axis="y")


def contrast_section(contrast: Contrast) -> Section:
    names = {
        "empirical": _("Empirical prior"),
        "uniform": _("Uniform prior"),
        "raw": _("Raw text"),
        "cleaned": _("Cleaned text"),
    }
    model, rows, panels = model_title(contrast.model), [], []
    for setting, result in contrast.settings.items():
        metrics = result.metrics
        shares = map(percent, (metrics["accuracy"], metrics["balanced_accuracy"]))
        rows.append([names[setting], *shares, number(metrics["log_loss"])])
        panels.append(confusion_panel(f"{names[setting]} · {percent(metrics['accuracy'])}", result))
    table = Table([_("Setting"), _("Accuracy"), _("Balanced accuracy"), _("Log loss")], rows)
    if contrast.varied == "prior":
        about = _(
            "{model}: the empirical prior is each class's share of the rows. A uniform prior treats the "
            "classes alike, which moves answers toward the rarer ones.",
            model=model,
        )
        return Section(_("The prior"), [about, table, Chart("prior", panels)])
    about = _(
        "{model}: raw words are whatever lies between spaces and commas. Cleaning folds case, drops "
        "punctuation, splits Chinese into characters, and gives numbers and addresses a name of their kind.",
        model=model,
    )
    return Section(_("Cleaning the text"), [about, table, Chart("cleaning", panels)])


def dropped_section(dropped: Dropped) -> Section:
    shown = dropped.without
    if len(shown) > DROPPED:
        shown = shown[: DROPPED - 5] + shown[-5:]
    worst = dropped.without[0]
    helped = [result for result in dropped.without[::-1] if result.accuracy > dropped.accuracy + 1e-12]
    about = sentences(
        _(
            "{model}: with every column, accuracy is {accuracy}.",
            model=model_title(dropped.model),
            accuracy=percent(dropped.accuracy),
        ),
        _(
            "It falls furthest without {name}, to {accuracy}.",
            name=shortened(worst.column, 60),
            accuracy=percent(worst.accuracy),
        )
        * (worst.accuracy < dropped.accuracy - 1e-12),
        _(
            "It rises without {names}; a small rise may be chance.",
            names=listed((result.column for result in helped), 4),
        )
        * bool(helped),
    )
    panels = []
    for title, changes, form, harm in [
        (
            _("Change in accuracy, in points"),
            [100 * (result.accuracy - dropped.accuracy) for result in shown],
            "+.2f",
            -1,
        ),
        (_("Change in log loss"), [result.log_loss - dropped.log_loss for result in shown], "+.3f", 1),
    ]:
        changes = np.round(changes, 9).tolist()
        draw = partial(
            bars,
            names=[result.column for result in shown],
            values=changes,
            texts=[number(change, form) for change in changes],
            colour=[SLATE if change * harm > 0 else GREY for change in changes],
        )
        panels.append(Panel(title, draw, height=list_height(len(shown), 0.45)))
    caption = sentences(
        _("Dark: the model is worse without the column. Light: it is better."),
        _("Of {total:,} columns, those that are missed most and least are drawn.", total=len(dropped.without))
        * (len(shown) < len(dropped.without)),
    )
    return Section(_("Dropping each column"), [about, Chart("dropped-columns", panels, caption)])


def loss_section(curve: LossCurve) -> Section:
    def draw(axes: Axes) -> None:
        axes.plot(curve.losses, color=ORANGE, marker="o" if len(curve.losses) < 30 else "")
        axes.locator_params(axis="x", integer=True)
        axes.set_xlabel(_("Step of the optimiser"))
        axes.grid(axis="y")

    about = _(
        "{model}: the loss that the optimiser lowers as it weighs the terms. A flat end shows that it has "
        "settled. It is measured on the training rows, so it is no figure of performance.",
        model=model_title(curve.model),
    )
    return Section(
        _("Loss curve"), [about, Chart("loss-curve", [Panel(_("Training loss"), draw, height=2.6)])]
    )
