"""The form of one row, and the answer to what stands in it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from tallybayes.app.figures import without_charts
from tallybayes.app.jobs import warnings_of
from tallybayes.app.workspace import Trained
from tallybayes.data.schema import Label
from tallybayes.report.blocks import Section
from tallybayes.report.marks import class_colour, largest
from tallybayes.report.page import fragment
from tallybayes.report.views.arithmetic import brief_arithmetic, explained_row_section
from tallybayes.scoring.phrases import worded
from tallybayes.studies.explanation.waterfall import waterfall
from tallybayes.workflows.explain import explain
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.preview import known_values
from tallybayes.workflows.reading import TypedRow

MOST_FIELDS, MOST_VALUES = 200, 500
MOST_CLASSES, MOST_REASONS, MOST_FACTORS = 6, 8, 400


class Bar(NamedTuple):
    name: Label
    value: float
    length: float
    """From -1 to 1."""
    colour: str


@dataclass(frozen=True)
class Answer:
    """A class keeps its place and its colour while the form changes, so that the eye can follow."""

    predicted: Label
    probability: float
    classes: list[Bar]
    """The probabilities of the likeliest."""
    sides: list[Label]
    """The two likeliest classes, which lie left and right of the evidence."""
    evidence: list[Bar]
    """The log odds of the prior and of the strongest terms."""
    arithmetic: Markup
    notes: list[str]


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
    colours = {name: class_colour(k) for k, name in enumerate(worked.classes)}
    likeliest = largest(worked.proba, MOST_CLASSES)
    shares = [(worked.classes[k], float(worked.proba[k])) for k in likeliest]
    # These signs are those of the table's column of log odds.
    sides = [odds.rival, odds.favoured]
    if len(worked.classes) == 2:
        sides.sort(key=worked.classes.index)
    sign = 1 if odds.favoured == sides[1] else -1
    steps = [
        (name, sign * size) for name, size in [(odds.prior_label, odds.prior), *odds.steps[:MOST_REASONS]]
    ]
    longest = max([1.0, *(abs(size) for _name, size in steps if np.isfinite(size))])
    return Answer(
        odds.favoured,
        float(worked.proba.max()),
        [Bar(name, share, share, colours[name]) for name, share in shares],
        sides,
        [
            Bar(worded(name), size, np.clip(size / longest, -1, 1), colours[sides[size > 0]])
            for name, size in steps
        ],
        Markup(fragment([without_charts(section)])),
        notes,
    )
