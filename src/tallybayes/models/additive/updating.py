"""The default model under update, forget, merge, and fitting like another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Levels
from tallybayes.data.source import Source
from tallybayes.models.additive.counting import CATEGORIES, ROWS, count_rows, draw_rows
from tallybayes.models.additive.design import Design, codes_of
from tallybayes.models.additive.fitting import observe, read_as_words
from tallybayes.models.additive.histograms import padded
from tallybayes.models.additive.laplace import Step, earlier_totals, is_late, with_counts, with_late_class
from tallybayes.models.additive.learned import Learned, with_known_missing
from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.monotonic import constrained, signs_of
from tallybayes.models.additive.observations import find_observations
from tallybayes.models.additive.privacy import still_shared
from tallybayes.models.additive.update_weights import share_seen, update_unit
from tallybayes.models.additive.words import TermCounter, TermCounts, WordChange
from tallybayes.scoring.description import Description
from tallybayes.scoring.features import CATEGORY, Features
from tallybayes.scoring.scorer import Scorer
from tallybayes.tallies.hashed_cells import HashedCells
from tallybayes.tallies.row_sketch import RowSketch
from tallybayes.tallies.tally import Tally, sorted_classes
from tallybayes.training.blas import one_blas_thread
from tallybayes.training.distinct import DistinctRows
from tallybayes.training.executor import Executor, add_up
from tallybayes.training.incremental import unlike_models
from tallybayes.training.model import Model, without_rows
from tallybayes.training.passes import read_once


class Change:
    """Some rows that a model gains or loses, as its terms see them. `tally` has counted them."""

    def __init__(self, model: Model, learned: Learned, tally: Tally, rows: DistinctRows) -> None:
        batch, self.tally = rows.batch, tally.for_classes(learned.classes)
        assert batch.labels is not None
        assert batch.weights is not None
        self.batch, self.weights = batch, batch.weights
        words = {name: change.held_out() for name, change in _word_changes(model, learned, self.tally, batch)}
        self.word_scores = sum(learned.multipliers[name] * found.scores for name, found in words.items())
        features = learned.tables.features if learned.tables else Features.of([])
        features = replace(features, known=np.ones(len(features.known), bool))
        codes = codes_of(features, batch)
        self.observations = observe(rows, codes[features.blocks != CATEGORY], list(words.values()))
        weights = batch.weights / update_unit(learned.unit, self.observations.unit)
        likelihood = Likelihood(
            batch.labels.codes_in(learned.classes), weights.astype(np.float32), len(learned.classes)
        )
        self.design = Design(features, codes, likelihood)

    def counted(self, learned: Learned, sign: int) -> Learned:
        """With these rows added to, or taken from, the counts of every table."""
        tables = learned.tables
        assert tables is not None
        assert tables.counts is not None
        counts = tables.counts.copy()
        scale = sign * self.weights.sum() / self.design.likelihood.n_observations
        for t in range(len(tables)):
            cells, size = self._cells(learned, t), tables.starts[t + 1] - tables.starts[t]
            counts[:, tables.starts[t] : tables.starts[t + 1]] += (
                scale * self.design.likelihood.counts(cells[:, None], size + 1)[:, :-1]
            )
        counts[counts < 1e-4 * learned.unit] = 0
        return with_counts(learned, counts)

    def _cells(self, learned: Learned, t: int) -> np.ndarray:
        assert learned.tables is not None
        return self.design.table_cells(learned.tables[t].axes, learned.tables[t].scores.shape[1:])

    def term_scores(self, learned: Learned) -> np.ndarray:
        """Rows x classes: the scores without the words. The bias must hold the log prior."""
        parts = (learned.tables, *learned.gaussians) if learned.tables else learned.gaussians
        return Scorer(
            Description(self.batch.schema, learned.classes, self.tally.totals, learned.bias, parts)
        ).joint(self.batch)

    def step(self, learned: Learned, weight: float = 1.0) -> Step:
        """The step for these rows, each with so much of its weight."""
        likelihood = self.design.likelihood.weighted(weight * self.design.likelihood.weights)
        scores = padded(likelihood.scores_of((self.term_scores(learned) + self.word_scores).T).T)
        share = weight * self.weights.sum() / self.tally.totals.sum()
        return Step(learned, replace(self.design, likelihood=likelihood), scores, share)

    def with_late_classes(self, learned: Learned, is_earlier: np.ndarray, totals: np.ndarray) -> Learned:
        """Start each new class from naive Bayes, at a level that gives its rows naive Bayes' mean log odds."""
        for k in np.flatnonzero(~is_earlier).tolist():
            learned, evidence = with_late_class(learned, k, is_earlier)
            assert learned.tables is not None
            alone = replace(learned.tables, scores=0 * learned.tables.scores + evidence)
            naive = self.term_scores(replace(learned, bias=0 * learned.bias, tables=alone, gaussians=()))[
                :, k
            ]
            scores, weights = self.term_scores(learned), self.weights * (self.design.likelihood.labels == k)
            gaps = (
                naive
                + np.log(totals[k] / totals[is_earlier].sum())
                - scores[:, k]
                + np.logaddexp.reduce(scores[:, is_earlier], axis=1)
            )
            if weights.any():
                learned = replace(
                    learned,
                    bias=learned.bias + (np.arange(len(totals)) == k) * np.average(gaps, weights=weights),
                )
        return learned


@one_blas_thread()
def update(model: Model, source: Source, executor: Executor) -> Model:
    """Tally more rows, and move the effects and pairs as far as those rows outweigh the earlier ones."""
    source = read_once(source, executor)
    more = count_rows(model.layout, source, executor)
    tally = model.tally + more
    if not more.seen_classes():
        return model.with_tally(tally)
    rows, classes = draw_rows(source, executor), tuple(tally.seen_classes())
    learned = _with_shared_values(model, model.learned.for_classes(classes), tally, _levels(rows))
    learned = _with_words_refitted(model, learned, model.tally, tally, rows, is_added=True)
    if learned.tables is None:
        return _finished(model, learned, tally)
    change = Change(model, learned, tally, rows)
    before, totals = model.tally.for_classes(classes).totals, change.tally.totals
    is_earlier = ~is_late(before / learned.unit, totals / learned.unit)
    earlier = learned
    start = totals.copy()
    start[is_earlier] = earlier_totals(before[is_earlier], totals[is_earlier])
    learned = _with_prior(change.counted(learned, 1), start, 1)
    learned = change.with_late_classes(learned, is_earlier, totals)
    if len(classes) > 1 and is_earlier[change.design.likelihood.labels].any():
        seen = share_seen(model.tally, model.tally.part(ROWS, RowSketch), rows, change.observations)
        learned = change.step(learned, max(1 - seen, 1e-6)).learned_from_rows(earlier)
    return _finished(model, _with_prior(learned, totals, -1), tally)


@one_blas_thread()
def fit_like(model: Model, source: Source, executor: Executor) -> Model:
    """Start from another model's scores, and move them as far as these rows alone ask."""
    source = read_once(source, executor)
    tally, rows = count_rows(model.layout, source, executor), draw_rows(source, executor)
    classes = sorted_classes([*model.learned.classes, *tally.seen_classes()])
    learned = _with_shared_values(model, model.learned.for_classes(classes), tally, _levels(rows))
    is_earlier = np.array([label in model.learned.classes for label in classes])
    if learned.tables is not None and not is_earlier.all():
        both = model.tally + tally
        change, totals = Change(model, learned, both, rows), both.for_classes(classes).totals
        learned = change.with_late_classes(
            _with_prior(change.counted(learned, 1), totals, 1), is_earlier, totals
        )
        learned = _with_prior(learned, totals, -1)
    learned = learned.for_classes(tally.seen_classes())
    if learned.tables is not None:
        empty = with_counts(learned, 0 * learned.tables.scores)
        change = Change(model, empty, tally, rows)
        learned = change.counted(replace(empty, unit=change.observations.unit), 1)
        if len(learned.classes) > 1:
            change = Change(model, learned, tally, rows)
            learned = change.step(_with_prior(learned, change.tally.totals, 1)).learned_from_rows(empty)
            learned = _with_prior(learned, change.tally.totals, -1)
    return _finished(model, _without_lost_words(learned, tally), tally)


@one_blas_thread()
def forget(model: Model, source: Source, executor: Executor) -> Model:
    """Take rows out of the tally, and move the effects and pairs back."""
    source = read_once(source, executor)
    fewer, learned = count_rows(model.layout, source, executor), model.learned
    tally = without_rows(model.tally, fewer)
    if fewer.seen_classes() and (learned.tables is not None or learned.words):
        rows = draw_rows(source, executor)
        if learned.tables is not None:
            change = Change(model, learned, model.tally, rows)
            learned = _with_prior(learned, change.tally.totals, 1)
            if len(learned.classes) > 1:
                learned = change.step(learned).without_rows(change.counted(learned, -1))
            learned = change.counted(learned, -1)
        learned = _with_words_refitted(model, learned, tally, model.tally, rows, is_added=False)
        if learned.tables is not None:
            learned = learned.for_classes(tally.seen_classes())
            fewer_totals, totals = (one.for_classes(learned.classes).totals for one in (tally, model.tally))
            learned = _with_prior(learned, earlier_totals(fewer_totals, totals), -1)
    learned = _with_shared_values(model, learned.for_classes(tally.seen_classes()), tally, learned.values)
    return _finished(model, _without_lost_words(learned, tally), tally)


def merge(largest: Model, models: Sequence[Model]) -> Model:
    """Add the tallies, and average each class's scores by the rows that each model has of it."""
    tally = add_up(model.tally for model in models)
    classes, values = tuple(tally.seen_classes()), largest.learned.values
    for model in models:
        values = _with_shared_values(
            largest, largest.learned.with_values(values), tally, model.learned.values
        ).values
    each = [model.learned.for_classes(classes).with_values(values) for model in models]
    fullest = max(
        range(len(models)), key=lambda m: (len(models[m].learned.classes), models[m].tally.totals.sum())
    )
    totals = np.array([model.tally.for_classes(classes).totals for model in models])
    shares = totals / totals.sum(axis=0)
    learned = replace(
        each[fullest], bias=sum(share * one.bias for share, one in zip(shares, each, strict=True))
    )
    if learned.tables is not None:
        learned = _averaged(learned, each, shares)
    return _finished(largest, learned, tally)


def _averaged(learned: Learned, each: list[Learned], shares: np.ndarray) -> Learned:
    """`shares` is models x classes. In a category's effect, each model counts by the rows that it has of the value."""
    tables, all_tables = learned.tables, [one.tables for one in each if one.tables is not None]
    assert tables is not None
    if len(all_tables) < len(each) or not all(_is_alike(tables, other) for other in all_tables):
        raise unlike_models()
    counts = np.array([other.counts for other in all_tables])
    first_axes = tables.axes[tables.axis_starts[:-1]]
    is_values = np.repeat(
        (tables.n_axes == 1) & (tables.features.blocks[first_axes[:, 0]] == CATEGORY), np.diff(tables.starts)
    )
    commonness = counts.sum(axis=1) / counts.sum(axis=(1, 2))[:, None].clip(1e-300) + 1e-12
    weights = shares[:, :, None] * np.where(is_values, commonness, 1)[:, None]
    weights /= weights.sum(axis=0)
    errors = np.array([0 * other.scores if other.errors is None else other.errors for other in all_tables])
    tables = replace(
        tables,
        groups=np.max([other.groups for other in all_tables], axis=0),
        scores=(weights * [other.scores for other in all_tables]).sum(axis=0),
        counts=counts.sum(axis=0),
        errors=np.sqrt(np.square(weights * errors).sum(axis=0)),
    )
    curvature = (shares[:, :, None] * [one.curvature for one in each]).sum(axis=0)
    return replace(learned, tables=with_known_missing(tables, learned.unit), curvature=curvature)


def _is_alike(a: Any, b: Any) -> bool:
    """Whether two models' tables have the same cells. One may not know all the other's values."""
    is_shaped_alike = np.array_equal(a.axes, b.axes) and np.array_equal(a.features.edges, b.features.edges)
    return is_shaped_alike and bool(((a.groups == b.groups) | (a.groups < 0) | (b.groups < 0)).all())


def _levels(rows: DistinctRows) -> tuple[Levels, ...]:
    return () if rows.batch.category is None else rows.batch.category.levels


def _with_shared_values(model: Model, learned: Learned, tally: Tally, offered: tuple[Levels, ...]) -> Learned:
    if not learned.values:
        return learned
    return learned.with_values(
        still_shared(tally.part(CATEGORIES, HashedCells), learned.values, offered, model.schema, learned.unit)
    )


def _with_prior(learned: Learned, totals: np.ndarray, sign: int) -> Learned:
    """With the log prior put into the bias, or taken out."""
    return replace(learned, bias=learned.bias + sign * np.log(totals / totals.sum()))


def _word_changes(
    model: Model, learned: Learned, tally: Tally, batch: Batch
) -> Iterator[tuple[str, WordChange]]:
    for name, weights in learned.words.items():
        counter = model.counter(name, TermCounter)
        counts = tally.for_classes(learned.classes).part(name, TermCounts)
        yield name, WordChange(weights, counter, counts, batch, learned.classes, model.spec.min_count)


def _with_words_refitted(
    model: Model, learned: Learned, without: Tally, counted: Tally, rows: DistinctRows, is_added: bool
) -> Learned:
    """Move the coefficients of words. Rows that the tally holds twice would leak their labels, and are copies."""
    if not learned.words:
        return learned
    observations = find_observations(rows, np.empty((rows.batch.n_rows, 0), np.uint32), None)
    seen = share_seen(without, without.part(ROWS, RowSketch), rows, observations)
    for name, change in _word_changes(model, learned, counted, rows.batch):
        if seen:
            learned = replace(learned, words={**learned.words, name: change.repeated(seen, is_added)})
            continue
        # Beside other terms, the multiplier is the words' share of the evidence, and stays on top of their own fit.
        is_alone, multiplier = learned.tables is None and len(learned.words) == 1, learned.multipliers[name]
        weights, shift = change.refit(is_added, multiplier if is_alone else 1.0)
        bias = learned.bias + (1.0 if is_alone else multiplier) * shift
        learned = replace(learned, bias=bias, words={**learned.words, name: weights})
    return learned


def _without_lost_words(learned: Learned, tally: Tally) -> Learned:
    tally = tally.for_classes(learned.classes).tidy()
    return replace(
        learned,
        words={
            name: w.within(tally.part(name, TermCounts), learned.classes) for name, w in learned.words.items()
        },
    )


def _finished(model: Model, learned: Learned, tally: Tally) -> Model:
    """The changed model, whose monotonic effects are so again."""
    tables, constraints = learned.tables, getattr(model.spec, "monotonic_cst", None)
    if tables is not None and tables.counts is not None and constraints is not None:
        as_words, scores = read_as_words(model.layout, model.schema), tables.scores.copy()
        signs = signs_of(constraints, model.schema, tables.features, len(learned.classes), as_words)
        for t in np.flatnonzero(signs[tables.axes[tables.axis_starts[:-1], 0]] * (len(scores) == 2)).tolist():
            bins = slice(tables.starts[t] + 1, tables.starts[t + 1])
            scores[:, bins] = constrained(
                scores[:, bins], tables.counts[:, bins].sum(axis=0), signs[tables[t].axes[0].feature]
            )
        learned = replace(learned, tables=replace(tables, scores=scores))
    return replace(model, learned=learned).with_tally(tally.tidy())
