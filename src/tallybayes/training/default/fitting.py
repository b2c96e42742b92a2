"""The default model's passes over a source: one draws a bounded sample to learn from, and one counts every row."""

from dataclasses import replace
from functools import partial

from tallybayes.data.batch import Batch
from tallybayes.data.source import Source
from tallybayes.models.default.spec import TallySpec
from tallybayes.models.model import Model
from tallybayes.models.terms import row_slices
from tallybayes.tallies.sample import Sample
from tallybayes.tallies.tally import Layout, Tally
from tallybayes.training.default.blas import one_blas_thread
from tallybayes.training.default.layout import SPARSE_NUMBERS, is_wide_and_sparse
from tallybayes.training.default.learning import adjusted, learn
from tallybayes.training.executor import Executor, add_up
from tallybayes.training.passes import SAMPLE_CELLS, draw_sample, read_once, sample_limit


def fit(spec: TallySpec, source: Source, executor: Executor) -> Model:
    """Learn bins, combinations and weights from a sample, and tally all the rows."""
    with one_blas_thread():
        source = read_once(source, executor)
        sample = draw_sample(source, sample_limit(source.schema), executor)
        if is_wide_and_sparse(sample.pieces[0]) and sample.n_seen > sample.limit:
            sample = draw_sample(source, SAMPLE_CELLS // SPARSE_NUMBERS, executor)
        is_whole = sample.n_seen == source.n_rows and sample.n_seen <= sample.limit
        batch = replace(sample.batch())  # With a memo of its own, which ends with this fit.
        del sample
        layout, tally, learned = learn(spec, batch, executor.threads)
        del batch
        if not is_whole:
            tally = executor.total(source, partial(_count, layout))
        return Model.of(spec, source.schema, layout, tally, learned)


def update(model: Model, source: Source, executor: Executor) -> Model:
    """Tally more rows, and move the weights as far as those rows outweigh the earlier ones."""
    with one_blas_thread():
        source = read_once(source, executor)
        updated = model.with_tally(model.tally + executor.total(source, partial(_count, model.layout)))
        sample = executor.total(source, partial(Sample.of, sample_limit(source.schema), 0))
        if not sample.n_seen:
            return updated
        share_before = model.tally.totals.sum() / updated.tally.totals.sum()
        return replace(
            updated, learned=adjusted(updated, replace(sample.batch()), share_before, executor.threads)
        )


def _count(layout: Layout, batch: Batch) -> Tally:
    """Sparse columns are written out for a slice of rows at a time."""
    width = batch.schema.width("numeric") + batch.schema.width("count") + batch.schema.width("binary")
    slices = row_slices(max(batch.n_rows, 1), min(width, SPARSE_NUMBERS) // 2)
    return add_up(Tally.of(layout, batch[rows]) for rows in slices)
