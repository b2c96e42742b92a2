"""From any result to the sections that present it, and to its figure."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tallybayes.data.read.dataset import Dataset
from tallybayes.errors import OptionError
from tallybayes.language import check_language
from tallybayes.messages import speaking
from tallybayes.models.summary import Summary
from tallybayes.report.blocks import Section
from tallybayes.report.verdict import verdict
from tallybayes.report.views import (
    arithmetic,
    columns,
    comparison,
    data,
    decisions,
    drift,
    model,
    nomogram,
    performance,
    reasons,
    scorecard,
    settings,
)
from tallybayes.report.views.effects import effects_section
from tallybayes.scoring.effects import Effects
from tallybayes.scoring.explanation import Explanation, Reasons, WorkedRow
from tallybayes.scoring.points import Card
from tallybayes.studies.analysis import Analysis
from tallybayes.studies.data.association import Correlations
from tallybayes.studies.data.distributions import Distributions
from tallybayes.studies.data.drift import Drift
from tallybayes.studies.data.inspection import Inspection
from tallybayes.studies.data.profile import Profile
from tallybayes.studies.data.ranking import Ranking
from tallybayes.studies.data.regressions import Regressions
from tallybayes.studies.data.words import TopWords
from tallybayes.studies.explanation.nomogram import Nomogram
from tallybayes.studies.explanation.reasons import Case, Drivers, Mistakes
from tallybayes.studies.explanation.waterfall import Waterfall
from tallybayes.studies.performance.comparison import Comparison
from tallybayes.studies.performance.coverage import Coverage
from tallybayes.studies.performance.curves import Curves
from tallybayes.studies.performance.cutoffs import Cutoffs
from tallybayes.studies.performance.dropping import Dropped
from tallybayes.studies.performance.evaluation import Evaluation
from tallybayes.studies.performance.sweeps import Contrast, LossCurve, Sweep
from tallybayes.training.model import Model
from tallybayes.workflows.evaluate import ModelEvaluation
from tallybayes.workflows.explain import ExplainedRow
from tallybayes.workflows.show import ModelSummary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_VIEWS: dict[type, Callable[[Any], Section]] = {
    Profile: data.profile_section,
    TopWords: data.words_section,
    Ranking: columns.ranking_section,
    Distributions: columns.distributions_section,
    Correlations: columns.correlations_section,
    Regressions: columns.regressions_section,
    Evaluation: performance.evaluation_section,
    Cutoffs: decisions.cutoffs_section,
    Coverage: decisions.coverage_section,
    Curves: performance.curves_section,
    Comparison: comparison.comparison_section,
    Sweep: settings.sweep_section,
    Contrast: settings.contrast_section,
    Dropped: settings.dropped_section,
    LossCurve: settings.loss_section,
    Effects: effects_section,
    Drivers: reasons.drivers_section,
    Case: reasons.case_section,
    Mistakes: reasons.mistakes_section,
    Nomogram: nomogram.nomogram_section,
    Drift: drift.drift_section,
    Card: scorecard.card_section,
    Dataset: data.dataset_section,
    Summary: model.dictionary_section,
    Reasons: reasons.reasons_section,
    WorkedRow: arithmetic.worked_row_section,
    Model: model.model_section,
    Explanation: arithmetic.explanation_section,
    Waterfall: arithmetic.waterfall_section,
    ModelEvaluation: performance.model_evaluation_section,
    ExplainedRow: arithmetic.explained_row_section,
    ModelSummary: model.summary_section,
}


def sections_of(*results: Any) -> list[Section]:
    """The sections of some results in the current language. None stands for a study that did not apply."""
    sections = []
    for result in results:
        if isinstance(result, Inspection):
            sections += [*sections_of(result.profile), data.findings_section(result.findings)]
            sections += sections_of(
                result.ranking, result.distributions, result.correlations, result.regressions, result.words
            )
        elif isinstance(result, Analysis):
            sections += [Section(question, [answer]) for question, answer in verdict(result)]
        elif type(result) in _VIEWS:
            sections.append(_VIEWS[type(result)](result))
        elif result is not None:
            raise OptionError(
                "A {kind} is no study's result, evaluation or explanation.", kind=type(result).__name__
            )
    return sections


def figure(result: Any, lang: str | None = None) -> Figure:
    """The matplotlib figure of a study's result, an evaluation, an explanation or effects, in `en` or `zh`.

    >>> import tallybayes as tb
    >>> iris = tb.read_data("example:iris")
    >>> len(figure(tb.Study(iris.X, iris.y).inspect().distributions).axes)
    4
    """
    from tallybayes.report.drawing import compose

    if isinstance(result, Inspection):
        raise OptionError("An inspection has several figures. Choose one, as in figure(result.correlations).")
    with speaking(check_language(lang)):
        charts = [chart for section in sections_of(result) for chart in section.charts]
        if not charts:
            raise OptionError("There is nothing to draw: the result is empty, or the study did not apply.")
        return compose(charts[0].panels)
