"""How good held-out predictions are: figures, confusions and curves."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.messages import _
from tallybayes.report.blocks import Block, Chart, Panel, Section, Table
from tallybayes.report.marks import COLOURS, GREY, bars, heat_map, label, list_height
from tallybayes.report.wording import (
    NOTHING,
    area,
    model_title,
    number,
    percent,
    quoted,
    sentences,
    shortened,
)
from tallybayes.studies.performance.curves import Curves
from tallybayes.studies.performance.evaluation import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_CLASSES, FEW_CLASSES = 30, 10
JOINED_ROWS = 5
"""A dot of fewer rows stands apart from the line of a reliability diagram."""


def evaluation_section(result: Evaluation) -> Section:
    metrics = result.metrics

    def spread(name: str, form: str) -> str:
        deviation = metrics.get(f"{name}_std")
        return (
            "" if deviation is None else _("Standard deviation over folds: {x}.", x=number(deviation, form))
        )

    figures = [
        (
            _("Accuracy"),
            percent(metrics["accuracy"]),
            sentences(_("The share of rows right."), spread("accuracy", ".1%")),
        ),
        (
            _("Baseline"),
            percent(metrics["baseline"]),
            _("Always answering {name}.", name=quoted(result.classes[result.majority])),
        ),
        (
            _("Balanced accuracy"),
            percent(metrics["balanced_accuracy"]),
            _("The mean of the classes' recalls."),
        ),
        (
            _("Log loss"),
            number(metrics["log_loss"]),
            sentences(_("Lower is better; it punishes sure mistakes."), spread("log_loss", ".3f")),
        ),
        (_("Brier score"), number(metrics["brier"]), _("The mean squared error of the probabilities.")),
        (
            _("Calibration error"),
            number(metrics["calibration_error"]),
            _("The mean gap between confidence and accuracy."),
        ),
        ("ROC AUC", area(metrics["roc_auc"]), _("0.5 is guessing, and 1 a perfect ranking.")),
        ("NMI", number(metrics["nmi"]), _("The information shared by answers and truth, from 0 to 1.")),
    ]
    shown, per_class = _troubled_classes(result), result.per_class
    by_class = [
        [
            shortened(own["class"], 40),
            *(number(own[name]) for name in ("precision", "recall", "f1")),
            f"{own['rows']:,}",
        ]
        for own in (per_class[k] for k in shown)
    ]
    caption = sentences(
        _("Each cell counts held-out rows, and is shaded by its share of the actual class."),
        _("Cells under 2% of their class are not written.") * (len(shown) > FEW_CLASSES),
        _("Only the {n} classes with the most mistakes are shown.", n=len(shown))
        * (len(shown) < len(result.classes)),
    )
    panels = [confusion_panel(_("Confusion matrix"), result)]
    if len(shown) <= FEW_CLASSES:
        recalls = [per_class[k]["recall"] for k in shown]
        texts = [
            percent(recall) if per_class[k]["rows"] else NOTHING
            for k, recall in zip(shown, recalls, strict=True)
        ]
        draw = partial(bars, names=[result.classes[k] for k in shown], values=recalls, texts=texts)
        panels.append(
            Panel(_("Share of each class found (recall)"), draw, height=list_height(len(shown), 0.6))
        )
    blocks: list[Block] = [
        Table([_("Measure"), _("Value"), _("Meaning")], figures, left=3),
        Chart("confusion", panels, caption),
        Table([_("Class"), _("Precision"), _("Recall"), "F1", _("Rows")], by_class),
    ]
    return Section(_("Held-out results"), blocks)


def _troubled_classes(result: Evaluation) -> np.ndarray:
    missed = result.confusion.sum(axis=1) - result.confusion.diagonal()
    return np.sort(np.argsort(-missed, kind="stable")[:MOST_CLASSES])


def confusion_panel(title: str, result: Evaluation) -> Panel:
    shown = _troubled_classes(result)

    def draw(axes: Axes) -> None:
        counts = result.confusion[np.ix_(shown, shown)]
        shares = counts / result.confusion.sum(axis=1)[shown, None].clip(1)
        texts = np.array([[f"{n:,}" if len(shown) <= 4 else str(n) for n in row] for row in counts], object)
        texts[shares < 0.02 * (len(shown) > FEW_CLASSES)] = ""
        texts[(counts == 0) & (len(shown) > 4)] = ""
        heat_map(
            axes,
            [result.classes[k] for k in shown],
            shares if len(shown) <= 4 else np.sqrt(shares),
            texts,
            "Blues",
            0,
        )
        axes.set(xlabel=_("Predicted"), ylabel=_("Actual"))

    if len(shown) > FEW_CLASSES:
        return Panel(title, draw, "wide", 1.7 + 0.21 * len(shown))
    return Panel(title, draw, "half", 2.2 + 0.22 * len(shown))


def curves_section(curves: Curves) -> Section:
    about = _(
        "Each curve is the mean over the classes, each against the rest. Reliability is that of the answer "
        "given."
    )
    if curves.positive is not None:
        about = _("The curves are those of the class {name}.", name=quoted(curves.positive))
    caption = _(
        "Honest probabilities lie on the diagonal of the reliability diagram; a larger dot holds more rows. "
        "A calibration is fitted inside each fold."
    )
    rows = [
        [model_title(own.model), area(own.roc_auc), area(own.average_precision), number(own.log_loss)]
        for own in curves.models
    ]
    height = 3.0 + 0.19 * len(curves.models)
    panels = [
        Panel(title, partial(draw, curves), "third", height, 1)
        for title, draw in [
            ("ROC", _draw_roc),
            (_("Precision and recall"), _draw_precision),
            (_("Reliability"), _draw_reliability),
        ]
    ]
    table = Table([_("Model"), "ROC AUC", _("Average precision"), _("Log loss")], rows)
    return Section(_("Ranking and calibration"), [about, Chart("curves", panels, caption), table])


def _frame(axes: Axes, x: str, y: str, guess: tuple[float, float]) -> None:
    axes.plot([0, 1], guess, color=GREY, linestyle=":", linewidth=1)
    axes.set(
        xlabel=x, ylabel=y, xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1]
    )


def _style(curves: Curves, at: int) -> dict:
    """The last curve is dashed, so that one that it covers still shows."""
    name, is_last = model_title(curves.models[at].model), 0 < at == len(curves.models) - 1
    return {
        "color": COLOURS[at % len(COLOURS)],
        "label": label(name, 38),
        "linestyle": "--" if is_last else "-",
    }


def _draw_roc(curves: Curves, axes: Axes) -> None:
    _frame(axes, _("False positive rate"), _("True positive rate"), (0, 1))
    for at, own in enumerate(curves.models):
        axes.plot(np.append(0, curves.grid), np.append(0, own.true_positive_rate), **_style(curves, at))


def _draw_precision(curves: Curves, axes: Axes) -> None:
    _frame(axes, _("Recall"), _("Precision"), (curves.share, curves.share))
    for at, own in enumerate(curves.models):
        axes.plot(curves.grid, own.precision, **_style(curves, at))


def _draw_reliability(curves: Curves, axes: Axes) -> None:
    _frame(axes, _("Stated probability"), _("Share that came true"), (0, 1))
    for at, own in enumerate(curves.models):
        style = _style(curves, at)
        joined = own.rows >= JOINED_ROWS
        axes.plot(own.stated[joined], own.observed[joined], linewidth=1.1, **style)
        axes.scatter(own.stated, own.observed, 5 + 90 * own.rows / own.rows.sum(), style["color"], zorder=3)
