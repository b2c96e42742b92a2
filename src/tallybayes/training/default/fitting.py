"""The default model from a source of rows: one pass draws a sample to learn from, and one counts every row."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.source import Source
from tallybayes.models.default.learned import Learned, Optimum
from tallybayes.models.default.spec import TallySpec
from tallybayes.models.default.words import WordTally
from tallybayes.models.model import Model
from tallybayes.models.terms import row_slices
from tallybayes.tallies.cells import CellCounter, Cells
from tallybayes.tallies.default.combinations import Combinations
from tallybayes.tallies.default.portions import PortionCounter
from tallybayes.tallies.default.scatter import Scatter, ScatterCounter
from tallybayes.tallies.sample import Sample
from tallybayes.tallies.statistic import Counter
from tallybayes.tallies.tally import Layout, Tally, group_rows
from tallybayes.training.default import selection
from tallybayes.training.default.blas import one_blas_thread
from tallybayes.training.default.layout import (
    SPARSE_NUMBERS,
    cloud_layout,
    is_wide_and_sparse,
    learn_numbers,
    plain_layout,
    word_counters,
)
from tallybayes.training.default.left_out import (
    CloudFamily,
    ColumnFamily,
    CombinationFamily,
    Family,
    WordFamily,
)
from tallybayes.training.default.newton import Belief
from tallybayes.training.default.rows import Distinct, Rows
from tallybayes.training.default.search import Search
from tallybayes.training.default.selection import COMBINATIONS
from tallybayes.training.default.weighing import Chosen, Term, Weighing, shared_scale
from tallybayes.training.executor import Executor, Threads, add_up
from tallybayes.training.passes import SAMPLE_CELLS, draw_sample, read_once, sample_limit


def fit(spec: TallySpec, source: Source, executor: Executor) -> Model:
    """Learn bins, combinations and weights from a bounded sample, and tally all the rows."""
    with one_blas_thread():
        source = read_once(source, executor)
        sample = draw_sample(source, sample_limit(source.schema), executor)
        if is_wide_and_sparse(sample.pieces[0]) and sample.n_seen > sample.limit:
            sample = draw_sample(source, SAMPLE_CELLS // SPARSE_NUMBERS, executor)
        is_whole = sample.n_seen == source.n_rows and sample.n_seen <= sample.limit
        layout, tally, learned = _learn(spec, _own(sample), executor.threads)
        del sample
        return Model.of(
            spec, source.schema, layout, tally if is_whole else _count(layout, source, executor), learned
        )


def _own(sample: Sample) -> Batch:
    """The sampled rows, with a memo that ends with this fit."""
    return replace(sample.batch())


def _count(layout: Layout, source: Source, executor: Executor) -> Tally:
    return executor.total(source, partial(_count_batch, layout))


def _count_batch(layout: Layout, batch: Batch) -> Tally:
    """Sparse columns are written out for a slice of rows at a time."""
    width = min(sum(map(batch.schema.width, ("numeric", "count", "binary"))), SPARSE_NUMBERS)
    return add_up(Tally.of(layout, batch[rows]) for rows in row_slices(max(batch.n_rows, 1), width // 2))


def _learn(spec: TallySpec, batch: Batch, threads: Threads) -> tuple[Layout, Tally, Learned]:
    distinct = Distinct.of(batch, word_counters(spec, batch.schema))
    numbers, groups = learn_numbers(batch, distinct.rows), group_rows(batch)[1]
    layout = plain_layout(spec, batch, numbers)
    tally = Tally.of(layout, batch)
    rows = Rows.of(batch, distinct, layout, tally, None)
    families = _families(spec, rows, layout, tally, {})
    blocks = {name: family for name, family in families.items() if isinstance(family, ColumnFamily)}
    columns = {name: selection.distinct_columns(family) for name, family in blocks.items()}
    shared = {name: selection.column_terms(family, columns[name]) for name, family in blocks.items()}
    parts, tallies = dict(tally.parts), {name: family.tally for name, family in blocks.items()}
    if spec.max_order > 1 and "numeric" in blocks:
        varying = columns["numeric"][numbers.bins.sizes[columns["numeric"]] > 0]
        clouds = cloud_layout(numbers, tallies["numeric"], varying, batch, distinct.rows)
        parts |= {name: counter.count(batch, groups) for name, counter in clouds.items()}
        layout |= clouds
        families |= _families(spec, rows, clouds, replace(tally, parts=parts), {})

    weighing = Weighing(rows, selection.room_for_terms(families))
    strengths = selection.weigh_plain_terms(weighing, families, shared)
    corrections = {}
    sizes = {name: family.size for name, family in families.items()}
    if spec.max_order > 1 and rows.n_classes > 1 and blocks:
        strongest = [np.full(family.width, np.nan) for family in blocks.values()]
        for own, name in zip(strongest, blocks, strict=True):
            np.fmax.at(own, shared[name] % len(own), strengths[name])
        search = Search(rows, numbers, tallies, np.concatenate(strongest), spec.max_order)
        coding = selection.combinations_of(numbers, tallies)
        if len(search.places) and (
            found := selection.weigh_combinations(weighing, search, coding, groups, threads)
        ):
            layout[COMBINATIONS], parts[COMBINATIONS] = CellCounter(found[0]), found[1]
            sizes[COMBINATIONS] = 2 * len(found[0].questions)
            corrections = dict(zip(tally.classes, found[2], strict=True))
    portions = {name: family.unit for name, family in families.items() if isinstance(family, WordFamily)}
    return layout, replace(tally, parts=parts), _learned(weighing, tally, sizes, shared, portions, corrections)


def _families(
    spec: TallySpec, rows: Rows, layout: Mapping[str, Counter], tally: Tally, portions: Mapping[str, float]
) -> dict[str, Family]:
    families: dict[str, Family] = {}
    for name, counter in layout.items():
        if isinstance(counter, CellCounter):
            kind = CombinationFamily if isinstance(counter.coding, Combinations) else ColumnFamily
            families[name] = kind(rows, counter, tally.part(name, Cells))
        elif isinstance(counter, ScatterCounter):
            families[name] = CloudFamily(rows, counter, tally.part(name, Scatter))
        elif isinstance(counter, PortionCounter):
            families[name] = WordFamily(
                rows, counter, WordTally(tally, name, spec.min_count), portions.get(name)
            )
    return families


def _learned(
    weighing: Weighing, tally: Tally, sizes: Mapping[str, int], shared: Chosen, portions: Mapping[str, float], corrections) -> Learned:
    weights = {name: np.zeros(size) for name, size in sizes.items()}
    for name, terms in shared.items():
        weights[name][terms] = weighing.weights[0] * shared_scale(shared)
    for term, weight in zip(weighing.terms[1:], weighing.weights[1:], strict=True):
        weights[term.part][term.place] += weight
    free = {
        name: np.array([term.place for term in weighing.terms if term.part == name], int) for name in sizes
    }
    bias = dict(zip(tally.classes, weighing.values[: weighing.n_biases].tolist(), strict=False))
    optimum = Optimum(shared, free, weighing.values, weighing.curvature)
    return Learned(weights, bias, corrections, weighing.rows.unit, portions, np.array(weighing.losses), optimum)


def update(model: Model, source: Source, executor: Executor) -> Model:
    """Tally more rows, and move the weights as far as those rows outweigh the earlier ones."""
    with one_blas_thread():
        source = read_once(source, executor)
        sample = executor.total(source, partial(Sample.of, sample_limit(source.schema), 0))
        updated = model.with_tally(model.tally + _count(model.layout, source, executor))
        if not sample.n_seen:
            return updated
        return replace(updated, learned=_adjusted(updated, _own(sample), model.tally.totals.sum()))


def _adjusted(model: Model, batch: Batch, rows_before: float) -> Learned:
    spec, old, optimum = model.spec, model.learned, model.learned.optimum
    assert isinstance(spec, TallySpec)
    tally = model.tally.for_classes(tuple(model.tally.seen_classes()))
    distinct = Distinct.of(batch, word_counters(spec, batch.schema))
    rows = Rows.of(batch, distinct, model.layout, tally, old.row_weight)
    families = _families(spec, rows, model.layout, tally, old.row_portions)
    if old.corrections:
        families[COMBINATIONS].corrections = old.corrections_of(tally.classes)
    weighing = Weighing(rows, sum(map(len, optimum.free.values())))
    weighing.share(families, optimum.shared)
    for name, places in optimum.free.items():
        weighing.add(families[name], [Term(name, place) for place in places.tolist()])

    # Each value's place among the old ones. The bias of a new class has none, and starts from the ridge.
    before = {label: place for place, label in enumerate(old.bias)}
    places = np.array([before.get(label, -1) for label in tally.classes[: weighing.n_biases]], int)
    places = np.append(places, np.arange(len(before), len(optimum.values)))
    known, (_, stiffness) = np.flatnonzero(places >= 0), weighing.ridge()
    weighing.values[known] = optimum.values[places[known]]
    # The earlier rows were scored by a smaller tally, so what they taught fades as it grows.
    kept = rows_before / tally.totals.sum()
    both = np.ix_(known, known)
    stiffness[both] += kept * (optimum.curvature[np.ix_(places[known], places[known])] - stiffness[both])
    weighing.fit(Belief(weighing.values, stiffness))
    sizes = {name: len(weights) for name, weights in old.weights.items()}
    return replace(
        _learned(weighing, tally, sizes, optimum.shared, old.row_portions, old.corrections), loss_curve=old.loss_curve
    )
