"""Every study that applies to one model on one data set: all that a report says, as plain data."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tallybayes.messages import Message
from tallybayes.models.naive.spec import NaiveBayesSpec
from tallybayes.scoring.effects import Effects, effects
from tallybayes.scoring.points import Card
from tallybayes.scoring.policy import Policy
from tallybayes.studies.data.columns import Columns
from tallybayes.studies.data.inspection import DRAWN, Inspection, inspect_columns
from tallybayes.studies.data.words import has_words
from tallybayes.studies.explanation.parameters import Parameters, parameters_of
from tallybayes.studies.explanation.reasons import (
    Case,
    Drivers,
    Mistakes,
    rank_drivers,
    worked_case,
    worst_mistakes,
)
from tallybayes.studies.performance import sweeps
from tallybayes.studies.performance.comparison import (
    Comparison,
    accuracy_interval,
    compare_models,
    shared_options,
    usual_models,
)
from tallybayes.studies.performance.coverage import Coverage
from tallybayes.studies.performance.cross_validation import CrossValidation, is_same
from tallybayes.studies.performance.curves import Curves, before_and_after, performance_curves
from tallybayes.studies.performance.cutoffs import Cutoffs
from tallybayes.studies.performance.dropping import Dropped, drop_columns, droppable
from tallybayes.studies.performance.evaluation import FEWEST_ROWS_TO_RANK, PROBABLE, Evaluation
from tallybayes.studies.performance.metrics import wilson_interval
from tallybayes.studies.performance.sweeps import Contrast, Sweep
from tallybayes.studies.result import Result, name_of
from tallybayes.training.model import Model, Spec

WORST = 2


@dataclass
class Analysis(Result):
    """A study that does not apply, or that says nothing for this data, is None."""

    model: str
    evaluation: Evaluation
    interval: tuple[float, float]
    """The accuracy's, at 95%."""
    confidence: float
    """The mean probability of the answers."""
    inspection: Inspection
    comparison: Comparison
    curves: Curves
    coverage: Coverage | None = None
    cutoffs: Cutoffs | None = None
    decided: Evaluation | None = None
    """The same predictions under the user's costs or threshold."""
    parameters: Parameters | None = None
    """Of a model that can be worked by hand. It has `drivers`, where the others have `effects`."""
    drivers: Drivers | None = None
    effects: Effects | None = None
    card: Card | None = None
    case: Case | None = None
    mistakes: Mistakes | None = None
    settings: Sequence[Sweep | Contrast | Dropped] = ()
    """Those that change the accuracy by more than chance."""
    test: Evaluation | None = None
    """A model of all the rows, on separate test rows."""


def analyse(
    validation: CrossValidation,
    spec: Spec,
    drawn: int = DRAWN,
    announce: Callable[[str], None] = lambda step: None,
    policy: Policy = PROBABLE,
    model: Model | None = None,
) -> Analysis:
    """Run every study that applies. `model` is the one to explain: by default that of all the rows studied."""
    sample, options = validation.sample, shared_options(spec)
    policy.check(sample.classes)
    announce(Message("Inspecting the data"))
    naive = replace(spec, calibration=None) if spec.is_naive else NaiveBayesSpec(**options)
    inspection = inspect_columns(Columns(sample, validation.threads), drawn, naive)
    announce(Message("Cross-validating"))
    evaluation = validation.with_entities(spec)
    rivals = [rival for rival in usual_models([sample], **options) if not is_same(rival, spec)]
    calibrated = before_and_after(spec, sample) if spec.is_naive or spec.calibration else [spec]
    analysis = Analysis(
        name_of(spec),
        evaluation,
        accuracy_interval(evaluation, validation),
        float(evaluation.tested.answers.max(axis=1).mean()),
        inspection,
        compare_models(
            [validation],
            [spec, *rivals],
            lambda _, name: announce(Message("Comparing: {model}", model=name)),
            is_timed=False,
        ),
        performance_curves(validation, calibrated),
    )
    decided = evaluation.decided(policy.costs, policy.threshold, policy.sure)
    can_rank = evaluation.confusion.sum() >= FEWEST_ROWS_TO_RANK
    analysis.decided = None if policy.is_most_probable else decided
    analysis.cutoffs = decided.cutoffs() if decided.has_cutoffs and (can_rank or analysis.decided) else None
    analysis.coverage = decided.coverage() if can_rank or policy.sure is not None else None

    announce(Message("Explaining"))
    model = model or validation.fit(spec)
    is_by_column = model.description.view == "column"
    if is_by_column or model.description.points or not sample.is_too_wide:  # The others have a term a column.
        analysis.case = worked_case(sample, model, 0)
        analysis.mistakes = worst_mistakes(validation, spec, WORST)
        if is_by_column:
            analysis.effects = effects(model.scorer)
        elif model.description.points is not None:
            analysis.card, analysis.drivers = Card(model.description), rank_drivers(validation, spec)
        else:
            analysis.parameters, analysis.drivers = parameters_of(model), rank_drivers(validation, spec)
    if spec.is_naive:
        announce(Message("Trying other settings"))
        chance = np.ptp(wilson_interval(evaluation.metrics["accuracy"], sample.batch.n_rows)) / 2
        analysis.settings = [
            study for study, scores in _settings(validation, naive) if np.ptp(scores) > chance
        ]
    return analysis


def _settings(
    validation: CrossValidation, spec: Spec
) -> Iterator[tuple[Sweep | Contrast | Dropped, list[float]]]:
    """The studies of naive Bayes' settings that apply, each with the accuracies that it found."""
    sample, schema = validation.sample, validation.sample.schema
    if spec.smooths(schema):
        yield (sweep := sweeps.sweep_alpha(validation, spec)), sweep.accuracy
    if not sample.is_too_wide and len(droppable(schema)) > 1:
        dropped = drop_columns(validation, replace(spec, keep=None))  # type: ignore[call-arg]
        furthest = max(
            (result.accuracy for result in dropped.without), key=lambda x: abs(x - dropped.accuracy)
        )
        yield dropped, [dropped.accuracy, furthest]
    if has_words(schema):
        yield (sweep := sweeps.sweep_kept(validation, spec)), sweep.accuracy
    for study in [sweeps.contrast_priors, *[sweeps.contrast_cleaning] * bool(schema.width("text"))]:
        contrast = study(validation, spec)
        yield contrast, [result.metrics["balanced_accuracy"] for result in contrast.settings.values()]
