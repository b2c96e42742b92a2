"""Every study that applies to one model on one data set: all that a report says, as plain data."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tallybayes.models.default.spec import TallySpec
from tallybayes.models.naive_bayes import NaiveBayesSpec
from tallybayes.models.spec import Spec
from tallybayes.studies import sweeps
from tallybayes.studies.bench import Bench, is_same, name_of
from tallybayes.studies.columns import Columns
from tallybayes.studies.comparison import (
    Comparison,
    Difference,
    compare_models,
    gain_over_baseline,
    shared_options,
    usual_models,
)
from tallybayes.studies.curves import Curves, before_and_after, draw_curves
from tallybayes.studies.dropping import Dropped, drop_columns, droppable
from tallybayes.studies.evaluation import Evaluation
from tallybayes.studies.inspection import DRAWN, Inspection, inspect_columns
from tallybayes.studies.nomogram import Nomogram, draw_nomogram
from tallybayes.studies.reasons import Case, Drivers, Mistakes, first_case, weigh_terms, worst_mistakes
from tallybayes.studies.result import Result
from tallybayes.studies.sweeps import Contrast, LossCurve, Sweep
from tallybayes.studies.words import has_words

WORST = 4


@dataclass(frozen=True)
class Dossier(Result):
    """A study that does not apply is None."""

    model: str
    evaluation: Evaluation
    gain: Difference
    """In accuracy, over the baseline."""
    confidence: float
    """The mean probability of the answers."""
    comparison: Comparison
    curves: Curves
    drivers: Drivers
    case: Case
    mistakes: Mistakes
    learning_curve: Sweep
    loss_curve: LossCurve | None
    nomogram: Nomogram | None
    dropped: Dropped | None
    kept: Sweep | None
    alpha: Sweep | None
    prior: Contrast | None
    cleaning: Contrast | None
    inspection: Inspection


def compile_dossier(
    bench: Bench, spec: Spec, drawn: int = DRAWN, announce: Callable[[str], None] = lambda step: None
) -> Dossier:
    """The studies of settings use naive Bayes, whose tallies spare them every refit."""
    rows, schema, options = bench.rows, bench.rows.schema, shared_options(spec)
    naive = replace(spec, calibration=None) if isinstance(spec, NaiveBayesSpec) else NaiveBayesSpec(**options)
    n_columns = schema.width("numeric") + schema.width("category")

    announce("Inspecting the data")
    inspection = inspect_columns(Columns(rows, bench.threads), drawn)
    announce("Cross-validating")
    evaluation = bench.run(spec).evaluation
    announce("Explaining")
    reasons = weigh_terms(bench, spec), first_case(bench, spec), worst_mistakes(bench, spec, WORST)
    rivals = [rival for rival in usual_models([rows], **options) if not is_same(rival, spec)]
    comparison = compare_models([bench], [spec, *rivals], lambda data, name: announce(f"Comparing: {name}"))
    announce("Calibrating")
    calibrated = before_and_after(spec if isinstance(spec, NaiveBayesSpec) else naive, len(rows.classes))
    curves = draw_curves(bench, calibrated if isinstance(spec, NaiveBayesSpec) else [spec, *calibrated])
    announce("Learning from fewer rows")
    learning_curve = sweeps.learning_curve(bench, spec)
    loss_curve = sweeps.loss_curve(bench.fit(spec)) if isinstance(spec, TallySpec) else None
    announce("Trying other settings")
    return Dossier(
        name_of(spec),
        evaluation,
        gain_over_baseline(evaluation, bench),
        float(evaluation.tested.answers.max(axis=1).mean()),
        comparison,
        curves,
        *reasons,
        learning_curve,
        loss_curve,
        draw_nomogram(bench, naive) if n_columns and not rows.is_too_wide else None,
        drop_columns(bench, replace(naive, keep=None))
        if len(droppable(schema)) > 1 and not rows.is_too_wide
        else None,
        sweeps.sweep_kept(bench, naive)
        if (n_columns > 1 or has_words(schema)) and not rows.is_too_wide
        else None,
        sweeps.sweep_alpha(bench, naive) if sweeps.smooths(naive, schema) else None,
        sweeps.contrast_priors(bench, naive) if np.ptp(rows.counts) > 0.1 * rows.counts.max() else None,
        sweeps.contrast_cleaning(bench, naive) if schema.width("text") else None,
        inspection,
    )
