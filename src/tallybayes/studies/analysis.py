"""Every study that applies to one model on one data set: all that a report says, as plain data."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tallybayes.messages import Message
from tallybayes.models.naive.spec import NaiveBayesSpec
from tallybayes.scoring.description import Average
from tallybayes.scoring.effects import Effects, effects
from tallybayes.scoring.policy import Policy
from tallybayes.studies.cross_validation import CrossValidation, is_same, name_of
from tallybayes.studies.data.columns import Columns
from tallybayes.studies.data.inspection import DRAWN, Inspection, inspect_columns
from tallybayes.studies.explanation.nomogram import Nomogram, build_nomogram
from tallybayes.studies.explanation.reasons import (
    Case,
    Drivers,
    Mistakes,
    first_case,
    rank_drivers,
    worst_mistakes,
)
from tallybayes.studies.explanation.words import has_words
from tallybayes.studies.performance import sweeps
from tallybayes.studies.performance.comparison import (
    Comparison,
    Difference,
    compare_models,
    gain_over_baseline,
    shared_options,
    usual_models,
)
from tallybayes.studies.performance.coverage import Coverage
from tallybayes.studies.performance.curves import Curves, before_and_after, performance_curves
from tallybayes.studies.performance.cutoffs import Cutoffs
from tallybayes.studies.performance.dropping import Dropped, drop_columns, droppable
from tallybayes.studies.performance.evaluation import PROBABLE, Evaluation
from tallybayes.studies.performance.sweeps import Contrast, LossCurve, Sweep
from tallybayes.studies.result import Result
from tallybayes.training.model import Spec

WORST = 4
BALANCED = 0.9
"""Where the smallest class has this share of the largest one's rows, a uniform prior changes little."""


@dataclass
class Analysis(Result):
    """A study that does not apply is None."""

    model: str
    evaluation: Evaluation
    gain: Difference
    """In accuracy, over the baseline."""
    confidence: float
    """The mean probability of the answers."""
    inspection: Inspection
    comparison: Comparison
    curves: Curves
    independent_rows: int
    """The tested rows, or fewer where they come in groups."""
    coverage: Coverage
    cutoffs: Cutoffs | None = None
    decided: Evaluation | None = None
    """The same predictions under the user's costs or threshold."""
    effects: Effects | None = None
    drivers: Drivers | None = None
    case: Case | None = None
    mistakes: Mistakes | None = None
    learning_curve: Sweep | None = None
    loss_curve: LossCurve | None = None
    nomogram: Nomogram | None = None
    dropped: Dropped | None = None
    kept: Sweep | None = None
    alpha: Sweep | None = None
    prior: Contrast | None = None
    cleaning: Contrast | None = None
    test: Evaluation | None = None
    """A model of all the rows, on separate test rows."""


def analyse(
    validation: CrossValidation,
    spec: Spec,
    drawn: int = DRAWN,
    announce: Callable[[str], None] = lambda step: None,
    policy: Policy = PROBABLE,
) -> Analysis:
    """Run every study that applies. The studies of settings use naive Bayes, which needs no refit."""
    sample, schema, options = validation.sample, validation.sample.schema, shared_options(spec)
    naive = replace(spec, calibration=None) if isinstance(spec, NaiveBayesSpec) else NaiveBayesSpec(**options)
    n_columns = 0 if sample.is_too_wide else schema.width("numeric") + schema.width("category")

    policy.check(sample.classes)
    announce(Message("Inspecting the data"))
    inspection = inspect_columns(Columns(sample, validation.threads), drawn, naive)
    announce(Message("Cross-validating"))
    evaluation = validation.with_entities(spec)
    decided = evaluation.decided(policy.costs, policy.threshold, policy.sure)
    analysis = Analysis(
        name_of(spec),
        evaluation,
        gain_over_baseline(evaluation, validation),
        float(evaluation.tested.answers.max(axis=1).mean()),
        inspection,
        _compared(validation, spec, announce),
        _calibrated(validation, spec, naive, announce),
        validation.independent_rows(evaluation),
        decided.coverage(),
        decided.cutoffs() if decided.has_cutoffs else None,
        None if policy.is_most_probable else decided,
    )
    model = validation.fit(spec)
    if (
        not sample.is_too_wide or model.description.view == "column"
    ):  # The others have a term for every column.
        announce(Message("Explaining"))
        analysis.drivers, analysis.case = rank_drivers(validation, spec), first_case(validation, spec)
        if not any(
            isinstance(part, Average) for part in model.description.parts
        ):  # An average is no sum of effects.
            analysis.effects = effects(model.scorer)
        analysis.mistakes = worst_mistakes(validation, spec, WORST)
    announce(Message("Learning from fewer rows"))
    analysis.learning_curve = sweeps.learning_curve(validation, spec)
    if hasattr(model.learned, "loss_curve"):
        analysis.loss_curve = sweeps.loss_curve(model)

    announce(Message("Trying other settings"))
    if n_columns:
        analysis.nomogram = build_nomogram(validation, naive)
    if not sample.is_too_wide and len(droppable(schema)) > 1:
        analysis.dropped = drop_columns(validation, replace(naive, keep=None))
    if n_columns > 1 or has_words(schema):
        analysis.kept = sweeps.sweep_kept(validation, naive)
    if sweeps.smooths(naive, schema):
        analysis.alpha = sweeps.sweep_alpha(validation, naive)
    if sample.counts.min() < BALANCED * sample.counts.max():
        analysis.prior = sweeps.contrast_priors(validation, naive)
    if schema.width("text"):
        analysis.cleaning = sweeps.contrast_cleaning(validation, naive)
    return analysis


def _compared(validation: CrossValidation, spec: Spec, announce: Callable[[str], None]) -> Comparison:
    rivals = [
        rival
        for rival in usual_models([validation.sample], **shared_options(spec))
        if not is_same(rival, spec)
    ]
    return compare_models(
        [validation], [spec, *rivals], lambda data, name: announce(Message("Comparing: {model}", model=name))
    )


def _calibrated(
    validation: CrossValidation, spec: Spec, naive: Spec, announce: Callable[[str], None]
) -> Curves:
    """The model's own curves, and those of naive Bayes before and after calibration."""
    announce(Message("Calibrating"))
    if isinstance(spec, NaiveBayesSpec):
        return performance_curves(validation, before_and_after(spec, validation.sample))
    return performance_curves(validation, [spec, *before_and_after(naive, validation.sample)])
