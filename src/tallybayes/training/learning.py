"""The passes that each kind of model makes: a sample for its bins and structure if it has any, then the count."""

from typing import Any

from tallybayes.data.batch import Batch
from tallybayes.data.source import Source
from tallybayes.models.default.spec import TallySpec
from tallybayes.models.dependent import DependentSpec
from tallybayes.models.model import Model
from tallybayes.models.naive_bayes import NaiveBayesSpec
from tallybayes.models.spec import Spec
from tallybayes.tallies.tally import Layout
from tallybayes.training.binning import learn_bins, learn_grid
from tallybayes.training.executor import Executor, Threads
from tallybayes.training.passes import count, draw_sample, read_once, sample_limit
from tallybayes.training.structure import learn_structure

RANKING_BINS = 10
"""Numbers that are not scored in bins are ranked, for `keep`, in this many quantile bins."""


def learn(spec: Spec, source: Source, executor: Executor) -> Model:
    """A model without its calibration."""
    if isinstance(spec, TallySpec):
        from tallybayes.training.default import fitting  # Its optimiser is slow to import.

        return fitting.fit(spec, source, executor)
    layout, learned = spec.fixed_layout(source.schema), None
    if layout is None:
        source = read_once(source, executor)
        sample = draw_sample(source, sample_limit(source.schema), executor)
        layout, learned = _learn_layout(spec, sample.batch(), executor.threads)
        del sample
    return Model.of(spec, source.schema, layout, count(layout, source, executor), learned)


def _learn_layout(spec: Spec, sample: Batch, threads: Threads) -> tuple[Layout, Any]:
    if isinstance(spec, DependentSpec):
        return learn_structure(spec, sample, threads)
    assert isinstance(spec, NaiveBayesSpec)
    if spec.numeric == "bins":
        return spec.layout(sample.schema, learn_bins(spec.bins, sample, threads)), None
    grid = learn_grid(sample, threads) if spec.numeric == "kde" else None
    ranking = None if spec.keep is None else learn_bins(RANKING_BINS, sample, threads)
    return spec.layout(sample.schema, grid, ranking), None
