"""Every study that applies to one model on one data set: all that a report says, as plain data."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tallybayes.models.default.spec import TallySpec
from tallybayes.models.naive_bayes import NaiveBayesSpec
from tallybayes.models.spec import Spec
from tallybayes.studies.bench import Bench, is_same, name_of
from tallybayes.studies.data.columns import Columns
from tallybayes.studies.data.inspection import DRAWN, Inspection, inspect_columns
from tallybayes.studies.explanation.nomogram import Nomogram, draw_nomogram
from tallybayes.studies.explanation.reasons import (
    Case,
    Drivers,
    Mistakes,
    first_case,
    weigh_terms,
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
from tallybayes.studies.performance.curves import Curves, before_and_after, draw_curves
from tallybayes.studies.performance.dropping import Dropped, drop_columns, droppable
from tallybayes.studies.performance.evaluation import Evaluation
from tallybayes.studies.performance.sweeps import Contrast, LossCurve, Sweep
from tallybayes.studies.result import Result

WORST = 4
BALANCED = 0.9
"""Where the smallest class has this share of the largest one's rows, a uniform prior changes little."""


@dataclass
class Dossier(Result):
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


def compile_dossier(
    bench: Bench, spec: Spec, drawn: int = DRAWN, announce: Callable[[str], None] = lambda step: None
) -> Dossier:
    """The studies of settings use naive Bayes, whose tallies spare them every refit."""
    rows, schema, options = bench.rows, bench.rows.schema, shared_options(spec)
    naive = replace(spec, calibration=None) if isinstance(spec, NaiveBayesSpec) else NaiveBayesSpec(**options)
    n_columns = 0 if rows.is_too_wide else schema.width("numeric") + schema.width("category")

    announce("Inspecting the data")
    inspection = inspect_columns(Columns(rows, bench.threads), drawn, naive)
    announce("Cross-validating")
    evaluation = bench.run(spec).evaluation
    own = Dossier(
        name_of(spec),
        evaluation,
        gain_over_baseline(evaluation, bench),
        float(evaluation.tested.answers.max(axis=1).mean()),
        inspection,
        _compared(bench, spec, announce),
        _calibrated(bench, spec, naive, announce),
    )
    if isinstance(spec, TallySpec) or not rows.is_too_wide:  # The others have a term for every column.
        announce("Explaining")
        own.drivers, own.case = weigh_terms(bench, spec), first_case(bench, spec)
        own.mistakes = worst_mistakes(bench, spec, WORST)
    announce("Learning from fewer rows")
    own.learning_curve = sweeps.learning_curve(bench, spec)
    if isinstance(spec, TallySpec):
        own.loss_curve = sweeps.loss_curve(bench.fit(spec))

    announce("Trying other settings")
    if n_columns:
        own.nomogram = draw_nomogram(bench, naive)
    if not rows.is_too_wide and len(droppable(schema)) > 1:
        own.dropped = drop_columns(bench, replace(naive, keep=None))
    if n_columns > 1 or has_words(schema):
        own.kept = sweeps.sweep_kept(bench, naive)
    if sweeps.smooths(naive, schema):
        own.alpha = sweeps.sweep_alpha(bench, naive)
    if rows.counts.min() < BALANCED * rows.counts.max():
        own.prior = sweeps.contrast_priors(bench, naive)
    if schema.width("text"):
        own.cleaning = sweeps.contrast_cleaning(bench, naive)
    return own


def _compared(bench: Bench, spec: Spec, announce: Callable[[str], None]) -> Comparison:
    rivals = [own for own in usual_models([bench.rows], **shared_options(spec)) if not is_same(own, spec)]
    return compare_models([bench], [spec, *rivals], lambda data, name: announce(f"Comparing: {name}"))


def _calibrated(bench: Bench, spec: Spec, naive: Spec, announce: Callable[[str], None]) -> Curves:
    """The model's own curves, and those of naive Bayes before and after calibration."""
    announce("Calibrating")
    if isinstance(spec, NaiveBayesSpec):
        return draw_curves(bench, before_and_after(spec, bench.rows))
    return draw_curves(bench, [spec, *before_and_after(naive, bench.rows)])
