"""How good held-out predictions are: figures, confusions and curves."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.messages import _
from tallybayes.report.blocks import Block, Chart, Panel, Section, Table, Warnings
from tallybayes.report.marks import (
    GREY,
    INK,
    SLATE,
    bars,
    class_colour,
    heat_map,
    label,
    largest,
    list_height,
)
from tallybayes.report.views import decisions
from tallybayes.report.wording import (
    NOTHING,
    area,
    model_heading,
    model_title,
    number,
    percent,
    quoted,
    sentences,
)
from tallybayes.studies.performance.curves import Curves
from tallybayes.studies.performance.evaluation import FEWEST_ROWS_TO_RANK, Evaluation
from tallybayes.workflows.evaluate import ModelEvaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_CLASSES, FEW_CLASSES, WIDEST_CONFUSION = 30, 10, 40
JOINED_ROWS = 5
"""A dot of fewer rows stands apart from the line of a reliability diagram."""


def model_evaluation_section(found: ModelEvaluation) -> Section:
    """The result of the job `evaluate`, with every class."""
    title = _("{model}, {method}", model=model_heading(found.spec), method=found.evaluation.method)
    result = found.evaluation
    blocks = [*_evaluation_blocks(result, brief=False)]
    is_telling = result.confusion.sum() >= FEWEST_ROWS_TO_RANK and not result.by_entity
    if result.has_cutoffs and (is_telling or not result.policy.is_most_probable):
        blocks += decisions.gains_blocks(result.cutoffs())
    if is_telling or result.policy.sure is not None:
        blocks.append(decisions.coverage_table(result.coverage()))
    return Section(title, blocks)


def evaluation_section(result: Evaluation) -> Section:
    """An evaluation as a part of a page, where each measure is explained."""
    title = (
        _("Held-out results") if result.policy.is_most_probable else _("With the costs or threshold given")
    )
    return Section(title, _evaluation_blocks(result, brief=True))


def _measures(result: Evaluation, explained: bool) -> Table:
    metrics, confusion, n_folds = result.metrics, result.confusion, len(result.folds["rows"])

    def over_folds(name: str, form: str) -> list[str]:
        if n_folds < 2:
            return []
        mean, deviation = (number(metrics[f"{name}_{figure}"], form) for figure in ("mean", "std"))
        return [_("mean of {n} folds {mean}, sd {deviation}", n=n_folds, mean=mean, deviation=deviation)]

    right = _("{n:,} of {total:,}", n=confusion.trace(), total=confusion.sum())
    always = _("always answering {name}", name=str(result.classes[result.majority]))
    cheapest = _(
        "always answering {name} costs {cost}",
        name=str(result.classes[result.constant_costs.argmin()]),
        cost=number(result.constant_costs.min(), ".4f"),
    )
    measures = [
        ("cost", _("Cost per row"), ".4f", [cheapest], ""),
        ("accuracy", _("Accuracy"), ".2%", [right, *over_folds("accuracy", ".2%")], ""),
        ("baseline", _("Baseline"), ".2%", [always], ""),
        ("balanced_accuracy", _("Balanced accuracy"), ".2%", [], _("the mean of the classes' recalls")),
        ("log_loss", _("Log loss"), ".4f", over_folds("log_loss", ".4f"), _("lower is better")),
        ("brier", _("Brier score"), ".4f", [], _("the mean squared error of the probabilities")),
        (
            "calibration_error",
            _("Calibration error"),
            ".4f",
            [],
            _("the mean gap between confidence and accuracy"),
        ),
        ("roc_auc", "ROC AUC", ".4f", [], _("0.5 is guessing, and 1 a perfect ranking")),
        ("gini", _("Gini"), ".4f", [], _("2 × ROC AUC − 1")),
        (
            "ks",
            "KS",
            ".4f",
            [],
            _("the widest gap between the two classes' distributions of the probability"),
        ),
        (
            "average_precision",
            _("Average precision"),
            ".4f",
            [_("for {name}", name=str(result.positive))],
            _("the area under the precision-recall curve"),
        ),
        ("nmi", "NMI", ".4f", [], _("the information shared by answers and truth, from 0 to 1")),
    ]
    if result.by_entity:  # Remarks on one column's figures would be misread beside two.
        measures = [
            (*each[:3], each[3] * (each[0] in ("baseline", "average_precision")), each[4])
            for each in measures
        ]
    columns = [metrics, *(other.metrics for other in result.by_entity.values())]
    rows = [
        [
            name,
            *(number(each[key], form) for each in columns),
            _("; ").join(filter(None, [meaning * explained, *remarks])),
        ]
        for key, name, form, remarks, meaning in measures
        if key in metrics
    ]
    header = ["", _("Random rows"), *(_("New {name}", name=name) for name in result.by_entity), ""]
    return Table(header if result.by_entity else [], rows, remarks=True)


def _evaluation_blocks(result: Evaluation, brief: bool) -> list[Block]:
    shown, per_class = _troubled_classes(result), result.per_class
    by_class = [
        [
            str(figures["class"]),
            *(number(figures[name], ".4f") for name in ("precision", "recall", "f1")),
            f"{figures['rows']:,}",
        ]
        for figures in ([per_class[k] for k in shown] if brief else per_class)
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
        names, colours = [result.classes[k] for k in shown], list(map(class_colour, shown))
        draw = partial(bars, names=names, values=recalls, texts=texts, colour=colours)
        panels.append(
            Panel(_("Share of each class found (recall)"), draw, height=list_height(len(shown), 0.6))
        )
    return [
        *map(str, result.policy.described(result.classes)),
        *([Warnings(result.entity_warnings)] if result.by_entity else []),
        _measures(result, explained=brief),
        *([_("The results that follow are for random rows.")] if result.by_entity else []),
        Table(
            [_("Class"), _("Precision"), _("Recall"), "F1", _("Rows")],
            by_class,
            title=_("Results by class") * brief,
        ),
        Chart("confusion", panels, caption, _confusion_table(result), _("Confusion matrix")),
    ]


def _confusion_table(result: Evaluation) -> Table | str:
    if len(result.classes) > WIDEST_CONFUSION:
        return _("The confusion matrix is too large to print. --json has it.")
    names = list(map(str, result.classes))
    rows = [[name, *map(str, row)] for name, row in zip(names, result.confusion.tolist(), strict=True)]
    return Table([_("Actual \\ predicted"), *names], rows)


def _troubled_classes(result: Evaluation) -> list[int]:
    missed = result.confusion.sum(axis=1) - result.confusion.diagonal()
    return largest(missed, MOST_CLASSES)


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
    caption = sentences(
        _(
            "Honest probabilities lie on the diagonal of the reliability diagram; a larger dot holds more rows."
        ),
        _("A calibration is fitted inside each fold.") * (len(curves.models) > 1),
    )
    rows = [
        [model_title(curve.model), area(curve.roc_auc), area(curve.average_precision), number(curve.log_loss)]
        for curve in curves.models
    ]
    height = 3.0 + 0.19 * len(rows) * (len(rows) > 1)
    panels = [
        Panel(title, partial(draw, curves), "third", height, int(len(rows) > 1))
        for title, draw in [
            ("ROC", _draw_roc),
            (_("Precision and recall"), _draw_precision),
            (_("Reliability"), _draw_reliability),
        ]
    ]
    table = Table([_("Model"), "ROC AUC", _("Average precision"), _("Log loss")], rows)
    return Section(
        _("Ranking and calibration"), [about, Chart("curves", panels, caption), *[table] * (len(rows) > 1)]
    )


def _frame(axes: Axes, x: str, y: str, guess: tuple[float, float]) -> None:
    axes.plot([0, 1], guess, color=GREY, linestyle=":", linewidth=1)
    axes.set(
        xlabel=x, ylabel=y, xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1]
    )


def _style(curves: Curves, at: int) -> dict:
    """The last curve is dashed, so that one that it covers still shows."""
    name, is_last = model_title(curves.models[at].model), 0 < at == len(curves.models) - 1
    return {
        "color": (SLATE, INK)[at % 2],
        "label": label(name, 38),
        "linestyle": "--" if is_last else "-",
    }


def _draw_roc(curves: Curves, axes: Axes) -> None:
    _frame(axes, _("False positive rate"), _("True positive rate"), (0, 1))
    for at, curve in enumerate(curves.models):
        axes.plot(np.append(0, curves.grid), np.append(0, curve.true_positive_rate), **_style(curves, at))


def _draw_precision(curves: Curves, axes: Axes) -> None:
    _frame(axes, _("Recall"), _("Precision"), (curves.share, curves.share))
    for at, curve in enumerate(curves.models):
        axes.plot(curves.grid, curve.precision, **_style(curves, at))


def _draw_reliability(curves: Curves, axes: Axes) -> None:
    _frame(axes, _("Stated probability"), _("Share that came true"), (0, 1))
    for at, curve in enumerate(curves.models):
        style = _style(curves, at)
        joined = curve.rows >= JOINED_ROWS
        axes.plot(curve.stated[joined], curve.observed[joined], linewidth=1.1, **style)
        axes.scatter(
            curve.stated, curve.observed, 5 + 90 * curve.rows / curve.rows.sum(), style["color"], zorder=3
        )
