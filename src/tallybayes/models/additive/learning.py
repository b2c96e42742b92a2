"""The order in which the default model learns from its sample: effects, pairs, stacking, and deeper terms."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.models.additive.columns import strongest_features
from tallybayes.models.additive.design import Design, codes_of
from tallybayes.models.additive.discriminant import discriminants
from tallybayes.models.additive.folds import Fold
from tallybayes.models.additive.histograms import look_up, padded
from tallybayes.models.additive.likelihood import Likelihood
from tallybayes.models.additive.monotonic import constrained
from tallybayes.models.additive.naive import naive_evidence
from tallybayes.models.additive.newton import SmoothFit
from tallybayes.models.additive.pairs import PairSearch, find_differences, strengths
from tallybayes.models.additive.rules import Booster, FoldBooster, clearness, fit_rules
from tallybayes.models.additive.splits import Splits
from tallybayes.models.additive.stacking import Stacked, stack
from tallybayes.models.additive.terms import effect_term, first_variances
from tallybayes.models.additive.tuning import T
from tallybayes.scoring.description import Axis, JointGaussian, Table
from tallybayes.scoring.features import CATEGORY, Features
from tallybayes.training.executor import Threads

NAIVE_WEIGHT = 0.2
"""What naive Bayes is expected to add. It makes a handful of rows lean the way that a textbook does."""
SHARED_SCORES = 5000
"""From this many rows x padded scores, the folds are shared among threads."""


class Outcome(NamedTuple):
    """What was learned, for each class. Counts and curvatures are in observations."""

    features: Features
    bias: np.ndarray
    """With the log prior."""
    tables: list[Table]
    curvatures: list[np.ndarray]
    """For the effects and pairs, which come first."""
    variances: np.ndarray
    naive_weight: float
    gaussians: list[JointGaussian]
    word_weights: list[float]
    losses: list[float]


@dataclass(frozen=True, eq=False)
class Task:
    """All that the default model learns from."""

    batch: Batch
    design: Design
    distinct: np.ndarray
    """The features that may get a term."""
    signs: np.ndarray
    """Each feature's monotonic constraint, or 0."""
    words: list[np.ndarray]
    """The held-out scores of each text, padded."""
    folds: list[Fold]
    max_order: int
    threads: Threads

    def each(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        """The function of every item, on several threads where that pays."""
        likelihood = self.design.likelihood
        is_shared = len(likelihood.labels) * likelihood.n_scores >= SHARED_SCORES
        return self.threads.each(function, items) if is_shared else list(map(function, items))


def learn(task: Task) -> Outcome:
    """Fit every term."""
    likelihood, plain = task.design.likelihood, task.design
    smooth = strongest_features(plain, task.distinct)
    start = sum(task.words, np.repeat(likelihood.log_prior, task.batch.n_rows, axis=0))
    design, fit, free = _fit_smooth_terms(task, smooth, start)
    fits = [*task.each(lambda fold: fit.reweighted(fold.training), task.folds), fit]
    # Among many columns, naive Bayes adds those that have no smooth effect, and must earn its place.
    is_naive = np.repeat(np.isin(np.arange(len(plain.features)), task.distinct), np.diff(plain.starts))
    naive = [_naive_tables(plain, each.likelihood, is_naive, len(task.distinct)) for each in fits]
    parts = [
        [
            each.prediction.scores - start + likelihood.log_prior - each.likelihood.log_prior,
            *task.words,
            look_up(plain.cells, tables),
        ]
        for each, tables in zip(fits, naive, strict=True)
    ]
    stacked, gaussians = _stack_parts(task, design, parts, is_wide=len(smooth) < len(task.distinct))

    smooth_weight, naive_weight = stacked.weights[0], stacked.weights[1 + len(task.words)]
    tables, curvatures, variances, bias, corrections = _smooth_tables(
        task, design, fit, smooth_weight, naive_weight * naive[-1]
    )
    bias += likelihood.by_class(stacked.bias.T)[:, 0]
    losses = [
        likelihood.loss(likelihood.predict(0 * start + likelihood.log_prior)) / likelihood.n_observations,
        *fit.losses,
    ]
    final = Booster(likelihood, stacked.scores(parts[-1]) + corrections)
    if task.max_order > 2 and len(free) > 1 and task.folds:
        sizes = strengths(fit, len(design.features))[free]
        boosters = []
        for seed, (fold, each, scores) in enumerate(zip(task.folds, fits, parts, strict=False)):
            effects = {
                t.axes[0].feature: table
                for t, table in zip(each.smoother.terms, each.smoother.split(each.tables), strict=True)
                if len(t.axes) == 1
            }
            splits = Splits(design, free, [effects[f] for f in free.tolist()], sizes)
            boosters.append(FoldBooster(fold, stacked.scores(scores), splits, task.max_order, seed))
        if len(boosters[0].splits.ranges):
            for rule in fit_rules(boosters, final, task.each):
                rule, mean = _centred(rule)
                tables.append(rule)
                bias += mean
    losses.append(likelihood.loss(final.prediction) / likelihood.n_observations)
    word_weights = stacked.weights[1 : 1 + len(task.words)].tolist()
    return Outcome(
        design.features,
        bias,
        tables,
        curvatures,
        variances,
        float(naive_weight / np.sqrt(max(len(task.distinct), 1))),
        gaussians,
        word_weights,
        losses,
    )


def _fit_smooth_terms(
    task: Task, smooth: np.ndarray, start: np.ndarray
) -> tuple[Design, SmoothFit, np.ndarray]:
    """The effects of some features, and pairs of them. Also the features that may take part in a rule."""
    design, free = task.design, smooth[task.signs[smooth] == 0]
    fit = SmoothFit.start(
        design, [effect_term(design.features, f, design.counts_of(f)) for f in smooth.tolist()], start
    )
    fit = fit.improved(T["steps"] if len(smooth) else 1)
    if task.max_order < 2 or len(free) < 2:
        return design, fit, free
    search, terms = PairSearch(design, fit, free), []
    if differences := find_differences(design, fit, free, task.batch):
        n = len(design.features)
        features = Features.of([*(design.features[f] for f in range(n)), *differences])
        design = Design(
            features,
            np.vstack([design.codes, codes_of(Features.of(differences), task.batch)]),
            design.likelihood,
        )
        terms = [effect_term(features, f, design.counts_of(f)) for f in range(n, len(features))]
        free = np.append(free, range(n, len(features)))
    for _ in range(T["rounds"]):
        if not (terms := terms + search.best(fit)):
            break
        fit, terms = fit.with_terms(design, terms).improved(T["psteps"]), []
    return design, fit, free


def _naive_tables(design: Design, likelihood: Likelihood, is_used: np.ndarray, n_features: int) -> np.ndarray:
    """Scores x all the cells: naive Bayes, tempered by the root of the number of features."""
    if not n_features:
        return np.zeros((likelihood.n_scores, len(is_used)))
    counts = (
        design.counts if likelihood is design.likelihood else likelihood.counts(design.cells, len(is_used))
    )
    n_bins = np.where(design.features.blocks == CATEGORY, 0, design.features.sizes - 1)
    return likelihood.scores_of(naive_evidence(counts, design.starts[:-1], n_bins)) * (
        is_used / np.sqrt(n_features)
    )


def _stack_parts(
    task: Task, design: Design, parts: list[list[np.ndarray]], is_wide: bool
) -> tuple[Stacked, list[JointGaussian]]:
    """Weigh the smooth terms, the words and naive Bayes. Joint Gaussians join `parts` if they clearly help."""
    likelihood, folds = design.likelihood, task.folds
    centre = np.append(np.ones(1 + len(task.words)), NAIVE_WEIGHT)
    if not folds or not (len(task.distinct) or task.words):
        return Stacked(centre, likelihood.log_prior, np.empty(0)), []
    held_out = Likelihood(
        *(np.concatenate([getattr(fold.held_out, name) for fold in folds]) for name in ("labels", "weights")),
        likelihood.n_classes,
    )
    known = np.concatenate(
        [[part[fold.rows] for part in scores] for fold, scores in zip(folds, parts, strict=False)], axis=1
    )
    stacked = stack(known, held_out, likelihood.log_prior, centre)

    def helps(simpler: Stacked, richer: Stacked) -> bool:
        gains = simpler.losses - richer.losses
        return clearness(gains, held_out.weights) > 0

    if is_wide:
        without = stack(known[:-1], held_out, likelihood.log_prior, centre[:-1])
        if not helps(without, stacked):
            known[-1], centre[-1], stacked = 0, 0, without._replace(weights=np.append(without.weights, 0))
    numbers = task.distinct[
        (design.features.blocks[task.distinct] != CATEGORY) & (task.signs[task.distinct] == 0)
    ]
    views = discriminants(design, numbers, task.batch) if task.max_order > 2 else []
    if not views:
        return stacked, []

    def fit_views(training: Likelihood) -> list[tuple[Any, JointGaussian]]:
        return [(view, part) for view in views for part in view.fit(training)]

    fitted = task.each(lambda fold: fit_views(fold.training), folds)
    joint = task.each(
        lambda f: [view.scores(part, likelihood, folds[f].rows) for view, part in fitted[f]],
        range(len(folds)),
    )
    richer = stack(
        np.concatenate([known, np.concatenate(joint, axis=1)]),
        held_out,
        likelihood.log_prior,
        np.append(centre, [0] * len(joint[0])),
    )
    if not helps(stacked, richer):
        return stacked, []
    fitted.append(fit_views(likelihood))
    weights = richer.weights[len(centre) :]
    added = task.each(
        lambda some: [
            view.scores(part, likelihood) if w else None
            for (view, part), w in zip(some, weights, strict=True)
        ],
        fitted,
    )
    for scores, more in zip(parts, added, strict=True):
        scores += more
    return richer, [
        replace(part, weight=w) for (_, part), w in zip(fitted[-1], weights.tolist(), strict=True) if w
    ]


def _smooth_tables(
    task: Task, design: Design, fit: SmoothFit, weight: float, naive: np.ndarray
) -> tuple[list[Table], list[np.ndarray], np.ndarray, np.ndarray, np.ndarray | float]:
    """The effects and pairs, their curvatures and variances, the bias that they leave, and the constraints' change."""
    likelihood, smoother, posterior = design.likelihood, fit.smoother, fit.posterior
    assert posterior is not None
    fitted, counts = (
        smoother.split(likelihood.by_class(weight * fit.tables)),
        smoother.split(likelihood.counts(fit.cells, smoother.cell_starts[-1])),
    )
    curvature = smoother.split(
        np.broadcast_to(posterior.curvature, (likelihood.n_classes, smoother.cell_starts[-1]))
    )
    term_of = {term.axes[0].feature: t for t, term in enumerate(smoother.terms) if len(term.axes) == 1}
    n_plain, naive, is_narrow = (
        len(task.design.features),
        likelihood.by_class(naive),
        len(term_of) >= len(task.distinct),
    )
    tables, curvatures, variances, bias = [], [], [], fitted[0][:, 0].copy()
    corrections: np.ndarray | float = 0.0
    first = first_variances(design.features) * is_narrow

    for f in range(len(design.features)):
        t, rows = term_of.get(f), design.counts_of(f)
        scores = naive[:, design.starts[f] : design.starts[f + 1]] if f < n_plain else 0 * rows
        if t is not None:
            scores = scores + fitted[t]
        elif not (is_narrow or scores.any()):
            continue
        if f < n_plain and task.signs[f]:
            change = 0 * scores
            change[:, 1:-1] = (
                constrained(scores[:, 1:-1], rows[:, 1:-1].sum(axis=0), task.signs[f]) - scores[:, 1:-1]
            )
            corrections = corrections + padded(likelihood.scores_of(change).T)[design.codes[f]]
            scores[:, 1:-1] = constrained(scores[:, 1:-1], rows[:, 1:-1].sum(axis=0), task.signs[f])
        table, mean = _centred(Table((Axis(f),), scores, rows))
        spread = None if t is None else posterior.standard_errors(t)[:, :-1]
        tables.append(
            Table(table.axes, table.scores[:, :-1], rows[:, :-1], spread, "effect" if f < n_plain else "pair")
        )
        curvatures.append(
            curvature[0] * rows[:, :-1].sum(axis=0) / rows.sum() if t is None else curvature[t][:, :-1]
        )
        variances.append(first[f] if t is None else fit.variances[t])
        bias += mean
    for t, term in enumerate(smoother.terms):
        if len(term.axes) == 2:
            arrays = (
                array.reshape(-1, *term.shape)
                for array in (fitted[t], counts[t], posterior.standard_errors(t))
            )
            table, mean = _centred(Table(term.axes, *arrays, kind="pair"))
            tables.append(table)
            curvatures.append(curvature[t])
            variances.append(fit.variances[t])
            bias += mean
    return tables, curvatures, np.reshape(variances, (-1, first.shape[1])), bias, corrections


def _centred(table: Table) -> tuple[Table, np.ndarray]:
    """The table less its mean over the rows, and that mean. So a table that is skipped takes no side."""
    assert table.counts is not None
    rows = table.counts.sum(axis=0).ravel()
    mean = table.scores.reshape(-1, len(rows)) @ rows / rows.sum()
    return table._replace(scores=(table.scores.T - mean).T), mean
