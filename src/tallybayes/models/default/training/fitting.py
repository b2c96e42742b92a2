"""The default model's passes over a source: one draws a bounded sample to learn from, and one counts every row."""

from dataclasses import replace
from functools import partial

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Schema
from tallybayes.data.source import Source
from tallybayes.models.default.spec import TallySpec
from tallybayes.models.default.training.layout import SPARSE_NUMBERS, is_wide_and_sparse
from tallybayes.models.default.training.learning import adjusted, learn
from tallybayes.scoring.terms import row_slices
from tallybayes.tallies.sample import FEWEST_ROWS, Sample
from tallybayes.tallies.tally import Layout, Tally
from tallybayes.training.blas import one_blas_thread
from tallybayes.training.executor import Executor, add_up
from tallybayes.training.model import Model
from tallybayes.training.passes import SAMPLE_CELLS, draw_sample, read_once, sample_limit

SAMPLE_POINTS, SAMPLE_TEXT_BYTES = 10_000_000, 20_000_000


def fit(spec: TallySpec, source: Source, executor: Executor) -> Model:
    """Learn bins, combinations and weights from a sample, and tally all the rows."""
    with one_blas_thread():
        source = read_once(source, executor)
        sample = draw_sample(source, _sample_rows(source.schema), executor)
        if is_wide_and_sparse(sample.pieces[0]) and sample.n_seen > sample.limit:
            sample = draw_sample(source, SAMPLE_CELLS // SPARSE_NUMBERS, executor)
        batch = _thinned(sample)
        is_whole = batch.n_rows == source.n_rows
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
        sample = executor.total(source, partial(Sample.of, _sample_rows(source.schema), 0))
        if not sample.n_seen:
            return updated
        share_before = model.tally.totals.sum() / updated.tally.totals.sum()
        return replace(updated, learned=adjusted(updated, _thinned(sample), share_before, executor.threads))


def _sample_rows(schema: Schema) -> int:
    """Each row of the sample is also held as a point of each cloud."""
    return min(sample_limit(schema), SAMPLE_POINTS // min(max(schema.width("numeric"), 1), 400))


def _thinned(sample: Sample) -> Batch:
    """The sampled rows, or fewer if their texts are long. Their memo is their own, so it ends with this fit."""
    limit = max(FEWEST_ROWS, len(sample.keys) * SAMPLE_TEXT_BYTES // max(sample.text_bytes, 1))
    return replace(replace(sample, limit=min(sample.limit, limit)).batch())


def _count(layout: Layout, batch: Batch) -> Tally:
    """Sparse columns are written out for a slice of rows at a time."""
    width = batch.schema.width("numeric") + batch.schema.width("count") + batch.schema.width("binary")
    slices = row_slices(max(batch.n_rows, 1), min(width, SPARSE_NUMBERS) // 2)
    return add_up(Tally.of(layout, batch[rows]) for rows in slices)
