"""Fitting the default model to a source: one pass draws the sample, and another tallies every row if it must."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.schema import Block, Schema
from tallybayes.data.source import Source
from tallybayes.models.additive.columns import FULLEST_COUNTS, distinct_features, line_hashes, number_features
from tallybayes.models.additive.counting import (
    CATEGORIES,
    NUMBERS,
    ROWS,
    BinnedNumbers,
    count_batch,
    count_rows,
    draw_rows,
    has_many_classes,
)
from tallybayes.models.additive.design import Design, codes_of
from tallybayes.models.additive.folds import make_folds
from tallybayes.models.additive.histograms import padded
from tallybayes.models.additive.learned import Learned, with_known_missing
from tallybayes.models.additive.learning import Outcome, learn
from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.many_classes import learn_many_classes
from tallybayes.models.additive.monotonic import signs_of
from tallybayes.models.additive.naive import USUAL_WEIGHT
from tallybayes.models.additive.observations import Observations, find_observations
from tallybayes.models.additive.privacy import shared_values, without_private_spellings
from tallybayes.models.additive.task import Task
from tallybayes.models.additive.terms import first_variances
from tallybayes.models.additive.words import (
    HeldOut,
    TermCounter,
    TermCounts,
    WordWeights,
    fit_words,
    term_counters,
    with_repeats,
)
from tallybayes.scoring.description import Axis, Table, Tables
from tallybayes.scoring.features import BLOCKS, Feature, Features
from tallybayes.tallies.cells import CellCounter
from tallybayes.tallies.hashed_cells import HashedCells, HashedCounter
from tallybayes.tallies.hashing import factorize
from tallybayes.tallies.row_sketch import RowSketchCounter
from tallybayes.tallies.statistic import Counter
from tallybayes.tallies.sums import SumCounter
from tallybayes.tallies.tally import Layout, Tally
from tallybayes.training.blas import one_blas_thread
from tallybayes.training.distinct import DistinctRows
from tallybayes.training.executor import Executor
from tallybayes.training.model import Model, Spec
from tallybayes.training.passes import read_once


class Prepared(NamedTuple):
    """A source's tally, and its sample made ready for the optimiser."""

    layout: Layout
    tally: Tally
    batch: Batch
    design: Design
    observations: Observations
    words: dict[str, tuple[WordWeights, HeldOut]]


def prepare(source: Source, executor: Executor, spec: Spec | None = None) -> Prepared:
    """Draw the sample, choose its bins and values, and count every row. Given a `spec`, words are learned too."""
    source = read_once(source, executor)
    rows = draw_rows(source, executor, is_first_fit=spec is not None)
    batch, numbers = rows.batch, number_features(rows.batch)
    binned, texts = Features.of(numbers), term_counters(batch, spec.ngrams, spec.clean) if spec else {}
    layout: dict[str, Counter] = {ROWS: RowSketchCounter(), **texts}
    if numbers:
        layout[NUMBERS] = CellCounter(BinnedNumbers(binned))
    if batch.category is not None:
        layout[CATEGORIES] = HashedCounter()
    is_whole = batch.n_rows == source.n_rows
    sampled = count_batch(layout if is_whole else texts, batch)
    tally = sampled if is_whole else count_rows(layout, source, executor)
    words, min_count = {}, spec.min_count if spec else 1
    for name, counter in texts.items():
        learned, held_out = fit_words(
            counter, sampled.part(name, TermCounts), batch, sampled.classes, min_count
        )
        words[name] = (
            with_repeats(learned, counter, tally.part(name, TermCounts), batch, rows.expansion),
            held_out,
        )
    codes = codes_of(binned, batch)
    observations = observe(rows, codes, [held_out for _, held_out in words.values()])
    values = shared_values(tally.part(CATEGORIES, HashedCells), batch, observations) if batch.category else ()
    categories = [Feature("category", column, values=named) for column, named in enumerate(values)]
    assert batch.labels is not None
    weights = (observations.weights / observations.design_effect).astype(np.float32)
    likelihood = Likelihood(batch.labels.codes_in(sampled.classes), weights, len(sampled.classes))
    codes = np.vstack([codes, codes_of(Features.of(categories), batch)])
    design = Design(Features.of(numbers + categories), codes, likelihood)
    return Prepared(layout, tally.tidy(), batch, design, observations, words)


@one_blas_thread()
def fit(spec: Any, source: Source, executor: Executor) -> Model:
    """Learn the terms from a sample, and tally all the rows."""
    layout, tally, batch, design, observations, words = prepare(source, executor, spec)
    features, likelihood = design.features, design.likelihood
    signs = signs_of(
        spec.monotonic_cst, batch.schema, features, likelihood.n_classes, read_as_words(layout, batch.schema)
    )
    if likelihood.n_classes == 1:
        outcome = _nothing_learned(design, len(words))
    else:
        scores = [padded(likelihood.scores_of(held_out.scores.T).T) for _, held_out in words.values()]
        folds, distinct = make_folds(likelihood, observations), distinct_features(design.codes)
        is_bag = is_bag_of_words(layout, batch.schema)
        task = Task(batch, design, distinct, signs, scores, is_bag, folds, spec.max_order, executor.threads)
        outcome = learn_many_classes(task) if has_many_classes(batch) else learn(task)

    tables, curvature, variances = _packed(outcome, observations.unit * observations.design_effect)
    learned = Learned(
        tuple(tally.seen_classes()),
        outcome.bias - likelihood.by_class(likelihood.log_prior.T)[:, 0],
        tables and with_known_missing(tables, observations.unit),
        curvature,
        variances,
        outcome.naive_weight,
        tuple(outcome.gaussians),
        {name: weights for name, (weights, _) in words.items()},
        dict(zip(words, outcome.word_weights, strict=True)),
        observations.unit,
        int(observations.repeats.sum()),
        np.array(outcome.losses),
    )
    return Model.of(spec, without_private_spellings(source.schema, features.values), layout, tally, learned)


def observe(rows: DistinctRows, number_codes: np.ndarray, words: list[HeldOut]) -> Observations:
    """How much each row counts, and which rows are copies of each other."""
    category = rows.batch.category
    codes = (
        number_codes
        if category is None
        else np.vstack([number_codes, (category.codes.T + 1).view(np.uint32)])
    )
    codes, near_copies = codes[distinct_features(codes)], None
    if words:  # Rows are near copies if all their texts are, and their other cells are equal.
        near_copies = factorize(line_hashes(np.vstack([codes, *(held_out.groups for held_out in words)]).T))[
            0
        ]
    return find_observations(rows, codes.T, near_copies)


def read_as_words(layout: Layout, schema: Schema) -> set[str]:
    """The count, binary and sparse columns that are also read as words."""
    return {name for block in _word_blocks(layout) for name in schema.features(block)}


def is_bag_of_words(layout: Layout, schema: Schema) -> bool:
    """Whether there are very many columns and all are read as words, so that the model may do without tables."""
    widths = {block: width for block in BLOCKS if (width := schema.width(block))}
    return sum(widths.values()) > FULLEST_COUNTS and widths.keys() <= _word_blocks(layout)


def _word_blocks(layout: Layout) -> set[Block]:
    sources = (counter.source for counter in layout.values() if isinstance(counter, TermCounter))
    return {source.block for source in sources if isinstance(source, SumCounter)}


def _nothing_learned(design: Design, n_texts: int) -> Outcome:
    """One class leaves nothing to tell apart, but its counts serve when another class comes."""
    counts = [design.counts_of(f)[:, :-1] for f in range(len(design.features))]
    tables = [Table((Axis(f),), 0 * rows, rows) for f, rows in enumerate(counts)]
    variances = list(first_variances(design.features))
    return Outcome(
        design.features,
        np.zeros(1),
        tables,
        [0 * rows for rows in counts],
        variances,
        USUAL_WEIGHT / np.sqrt(max(len(tables), 1)),
        [],
        [1.0] * n_texts,
        [0.0],
    )


def _packed(outcome: Outcome, unit: float) -> tuple[Tables | None, np.ndarray, np.ndarray]:
    """The tables with their counts in the rows' weights, and their curvature and variances, which are 0 for rules."""
    if not outcome.tables:
        return None, np.empty((len(outcome.bias), 0)), first_variances(outcome.features)[:0]
    tables, curvature = Tables.of(outcome.features, outcome.tables), np.hstack(outcome.curvatures)
    assert tables.counts is not None
    rows, overall = tables.counts[:, : curvature.shape[1]].sum(axis=0), curvature.sum(axis=1, keepdims=True)
    per_row = (curvature + overall / rows.sum()) / (rows + 1)
    return (
        replace(tables, counts=tables.counts * unit),
        np.pad(per_row, [(0, 0), (0, tables.starts[-1] - curvature.shape[1])]),
        np.pad(np.array(outcome.variances), [(0, len(tables) - len(outcome.variances)), (0, 0)]),
    )
