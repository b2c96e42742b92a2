"""The jobs that study a sample of the rows in memory: inspect, compare and report.

`rows` is the size of the sample, or "all". By default it follows from the work.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tallybayes.data.source import Source
from tallybayes.messages import Message, Setting
from tallybayes.scoring.policy import Policy
from tallybayes.studies.analysis import Analysis, analyse
from tallybayes.studies.data.columns import Columns
from tallybayes.studies.data.inspection import DRAWN, Inspection, inspect_columns
from tallybayes.studies.performance.comparison import (
    SKLEARN_MODELS,
    Candidate,
    Comparison,
    compare_models,
    usual_models,
)
from tallybayes.studies.performance.cross_validation import CrossValidation
from tallybayes.studies.performance.evaluation import PROBABLE
from tallybayes.studies.sample import StudySample, sample_for_study
from tallybayes.studies.splitting import Splitting
from tallybayes.training.executor import Threads
from tallybayes.training.fitting import fit
from tallybayes.training.model import Spec
from tallybayes.workflows.evaluate import check_splitting, score_test_rows
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.reading import Files, tell_what_was_read


def inspect(
    data: Files, monitor: Monitor, rows: int | str | None = None, seed: int = 0, columns: int = DRAWN
) -> Inspection:
    """Study the data itself, whose target may be continuous. So many `columns` get a panel each."""
    with monitor.working(Message("Inspecting the data")) as threads:
        source = replace(data, options=replace(data.options, continuous=True)).open()
        return inspect_columns(Columns(_sample(source, monitor, threads, rows, seed), threads), columns)


def compare(
    data_sets: Sequence[Files],
    models: Sequence[Candidate],
    monitor: Monitor,
    splitting: Splitting,
    rows: int | str | None = None,
    sklearn: bool = False,
) -> Comparison:
    """Measure models on identical folds: by default all of tallybayes'. `sklearn` adds scikit-learn's."""
    check_splitting(splitting)
    with monitor.working(Message("Comparing")) as threads:
        prepared = [
            splitting.prepare(data.open(keep_cells="ignored"), threads, data.options.dates)
            for data in data_sets
        ]
        samples = [_sample(source, monitor, threads, rows, splitting.seed) for source, _ in prepared]
        models = [*(models or usual_models(samples))]
        models += [name for name in SKLEARN_MODELS if sklearn and name not in models]
        validations = [
            CrossValidation(sample, threads, split)
            for sample, (_, split) in zip(samples, prepared, strict=True)
        ]
        for name in (name for _, split in prepared for name in split.entities):
            monitor.notice(
                Message(
                    "{name!r} seems to name an entity with several rows. To test on new ones, say {fix}.",
                    name=name,
                    fix=Setting("groups", name),
                )
            )
        return compare_models(validations, models, lambda data, model: monitor.step(f"{data}: {model}"))


def report(
    data: Files,
    spec: Spec,
    monitor: Monitor,
    splitting: Splitting,
    rows: int | str | None = None,
    test: str | Path | None = None,
    columns: int = DRAWN,
    policy: Policy = PROBABLE,
) -> Analysis:
    """Run every study that applies. A `test` file, or official test rows, also test a model of all the rows."""
    check_splitting(splitting)
    with monitor.working(Message("Studying")) as threads:
        source, splitting = splitting.prepare(data.open(keep_cells="ignored"), threads, data.options.dates)
        held_out = data.open_test(test, source.schema)
        sample = _sample(source, monitor, threads, rows, splitting.seed)
        validation, model = CrossValidation(sample, threads, splitting), None
        if held_out is not None or sample.batch.n_rows < sample.n_total:
            monitor.step(Message("Training on all the rows"))
            model = fit(spec, source, threads)
        analysis = analyse(validation, spec, columns, monitor.step, policy, model)
        if held_out is not None and model is not None:
            analysis.test = score_test_rows(model, held_out, threads)
    return analysis


def _sample(
    source: Source, monitor: Monitor, threads: Threads, rows: int | str | None, seed: int
) -> StudySample:
    sample = sample_for_study(source, threads, rows, seed)
    n_classes = len(sample.classes) if sample.measured is None else None
    tell_what_was_read(monitor, source, sample.n_total + sample.unlabelled, n_classes)
    return sample
