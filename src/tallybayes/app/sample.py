"""The form of one row, and the answer to what stands in it."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from tallybayes.app.figures import without_charts
from tallybayes.app.jobs import warnings_of
from tallybayes.app.workspace import Trained
from tallybayes.data.schema import Column, Label
from tallybayes.report.blocks import Section
from tallybayes.report.page import fragment
from tallybayes.report.views.arithmetic import brief_arithmetic, explained_row_section
from tallybayes.scoring.phrases import worded
from tallybayes.studies.explanation.waterfall import Waterfall, waterfall
from tallybayes.workflows.explain import explain
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.preview import known_values
from tallybayes.workflows.reading import TypedRow

MOST_FIELDS, MOST_VALUES = 200, 500
MOST_CLASSES, MOST_REASONS, MOST_FACTORS = 6, 8, 400


@dataclass(frozen=True)
class Answer:
    classes: list[tuple[Label, float]]
    """The most probable ones, in falling order."""
    odds: Waterfall
    reasons: list[tuple[str, float, float]]
    """Each strong term's name, its log odds, and the length of its bar from 0 to 1."""
    arithmetic: Markup
    notes: list[str]


def form_columns(trained: Trained) -> list[Column]:
    """The columns that the model reads. The form has a field for the first `MOST_FIELDS`."""
    return [column for column in trained.model.schema.single_columns if column.kind != "ignore"]


def value_lists(trained: Trained) -> dict[str, list[str]]:
    """What to offer for each category column."""
    if "values" not in trained.memo:
        found = known_values(trained.model)
        trained.memo["values"] = {name: values[:MOST_VALUES] for name, values in found.items()}
    return trained.memo["values"]


def answer(trained: Trained) -> Answer:
    """The numbers of `explain`. Nothing is drawn by matplotlib, so that it keeps up with typing."""
    with warnings_of(monitor := Monitor(n_jobs=1)) as notes:
        found = explain(trained.model, TypedRow(list(trained.sample.values.items())), monitor)
    worked = found.worked
    odds = waterfall(worked)
    if len(worked.classes) <= MOST_CLASSES and len(worked.steps) * len(worked.classes) <= MOST_FACTORS:
        section = explained_row_section(found)
    else:
        section = Section("", brief_arithmetic(worked, odds))
    likeliest = np.argsort(-worked.proba, kind="stable")[:MOST_CLASSES]
    steps = [(odds.prior_label, odds.prior), *odds.steps[:MOST_REASONS]]
    longest = max([1.0, *(abs(size) for _name, size in steps if np.isfinite(size))])
    return Answer(
        [(worked.classes[k], float(worked.proba[k])) for k in likeliest],
        odds,
        [(worded(name), size, min(1.0, abs(size) / longest)) for name, size in steps],
        Markup(fragment([without_charts(section)])),
        notes,
    )
