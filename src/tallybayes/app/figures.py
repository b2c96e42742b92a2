"""A model's results as HTML, from the report's sections. Each is drawn once in each language."""

import threading
from collections.abc import Callable

from markupsafe import Markup

from tallybayes.app.workspace import Trained
from tallybayes.messages import Message, language
from tallybayes.report.blocks import Chart, Section
from tallybayes.report.page import fragment
from tallybayes.report.sections import sections_of
from tallybayes.report.views.effects import effect_charts
from tallybayes.scoring.effects import effects
from tallybayes.scoring.points import Card
from tallybayes.studies.data.words import words_of
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.show import show

drawing = threading.Lock()
"""matplotlib's settings are shared by all threads."""

MOST_CELLS = 5_000
"""Numbers of a model that are listed on the page."""


def confusion(trained: Trained) -> Markup:
    return _drawn(trained, "confusion", lambda: [Section("", _evaluation(trained).charts)])


def measures(trained: Trained) -> Markup:
    return _drawn(trained, "measures", lambda: [without_charts(_evaluation(trained))])


def _evaluation(trained: Trained) -> Section:
    assert trained.evaluation is not None
    return sections_of(trained.evaluation.evaluation)[0]


def drivers(trained: Trained) -> Markup:
    """The columns' importances, then their effects, then the telling words. Or a scorecard's points."""

    def sections() -> list[Section]:
        if trained.model.description.points is not None:
            return [Section("", sections_of(Card(trained.model.description))[0].charts)]
        found, words = effects(trained.model.scorer), words_of(trained.model)
        blocks = effect_charts(found) if len(found.importances) > 1 or not words.words else []
        blocks.sort(key=lambda block: getattr(block, "name", "") != "importances")
        return [Section("", blocks), *(sections_of(words) if words.words else [])]

    return _drawn(trained, "drivers", sections)


def tables(trained: Trained) -> Markup:
    """All that the model learned, or the beginning of it, without the figures."""

    def sections() -> list[Section]:
        found = show(trained.model, Monitor())
        n_cells = len(trained.model.classes) * sum(len(term["labels"]) for term in found.summary["terms"])
        is_short = n_cells <= MOST_CELLS * (20 if found.effects else 1)
        return [without_charts(one) for one in sections_of(found if is_short else trained.model)]

    return _drawn(trained, "tables", sections)


def without_charts(section: Section) -> Section:
    return Section("", [block for block in section.blocks if not isinstance(block, Chart)])


def prepare(trained: Trained, monitor: Monitor) -> None:
    """Draw everything while the page shows progress."""
    for part in (*[confusion, measures] * bool(trained.evaluation), drivers, tables):
        monitor.step(Message("Drawing the figures"))
        part(trained)


def _drawn(trained: Trained, name: str, sections: Callable[[], list[Section]]) -> Markup:
    if (key := (name, language())) not in trained.memo:
        with drawing:
            trained.memo[key] = Markup(fragment(sections()))
    return trained.memo[key]
