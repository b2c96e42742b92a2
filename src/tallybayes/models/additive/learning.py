"""The order in which the default model learns from its sample: effects, pairs, stacking, and deeper terms."""

from functools import partial
from operator import call
from typing import NamedTuple

import numpy as np

from tallybayes.models.additive.assembly import SmoothTables, centred
from tallybayes.models.additive.columns import strongest_features
from tallybayes.models.additive.design import Design, codes_of
from tallybayes.models.additive.differences import find_differences
from tallybayes.models.additive.newton import SmoothFit
from tallybayes.models.additive.pairs import PairSearch, strengths
from tallybayes.models.additive.parts import Parts
from tallybayes.models.additive.rules import Booster, FoldBooster, fit_rules
from tallybayes.models.additive.splits import Splits
from tallybayes.models.additive.task import Task
from tallybayes.models.additive.terms import effect_term
from tallybayes.scoring.description import JointGaussian, Table
from tallybayes.scoring.features import Features

EFFECT_STEPS, PAIR_ROUNDS, PAIR_STEPS = 6, 2, 4
"""Newton steps for the effects alone, and after each round of pairs."""


class Outcome(NamedTuple):
    """What was learned, for each class. Counts and curvatures are in observations."""

    features: Features
    bias: np.ndarray
    """With the log prior."""
    tables: list[Table]
    curvatures: list[np.ndarray]
    """Of the effects and pairs, which come first among the tables."""
    variances: list[np.ndarray]
    naive_weight: float
    gaussians: list[JointGaussian]
    word_weights: list[float]
    losses: list[float]


def learn(task: Task) -> Outcome:
    """Fit every term."""
    likelihood, smooth = task.design.likelihood, strongest_features(task.design, task.distinct)
    prior = np.repeat(likelihood.log_prior, task.batch.n_rows, axis=0)
    jobs = partial(_fit_smooth_terms, task, smooth, sum(task.words, prior)), partial(Parts, task)
    (design, fit, free), parts = task.each(call, jobs)
    fits = [*task.each(lambda fold: fit.refitted(fold.training).faded(), task.folds), fit.faded()]
    fit = fits[-1]

    parts.weigh(fits, is_wide=len(smooth) < len(task.distinct))
    made = SmoothTables(task, design, fit, parts.smooth_weight, parts.naive_tables)
    bias = made.bias + likelihood.by_class(parts.stacked.bias.T)[:, 0]
    *by_fold, scores = map(parts.stacked.scores, parts.scores)
    final, rules = Booster(likelihood, scores + made.constraining), []
    for rule in fit_rules(_boosters(task, design, fits, by_fold, free), final, task.each):
        rule, mean = centred(rule)
        rules.append(rule)
        bias += mean

    first, last = (
        likelihood.loss(p) / likelihood.n_observations for p in (likelihood.predict(prior), final.prediction)
    )
    return Outcome(
        design.features,
        bias,
        made.tables + rules,
        made.curvatures,
        made.variances,
        parts.naive_weight,
        parts.gaussians,
        parts.word_weights,
        [first, *fit.losses, last],
    )


def _fit_smooth_terms(
    task: Task, smooth: np.ndarray, scores: np.ndarray
) -> tuple[Design, SmoothFit, np.ndarray]:
    """The effects of some features, then pairs of them. Also the features that may take part in a rule."""
    design, free = task.design, smooth[task.signs[smooth] == 0]
    terms = [effect_term(design.features, f, design.counts_of(f)) for f in smooth.tolist()]
    fit = SmoothFit.start(design, terms, scores).improved(EFFECT_STEPS if terms else 1)
    if task.max_order < 2 or len(free) < 2:
        return design, fit, free
    search, terms = PairSearch(design, fit, free), []
    if differences := find_differences(design, fit, free, task.batch):
        n = len(design.features)
        features = Features.of([*design.features, *differences])
        codes = np.vstack([design.codes, codes_of(Features.of(differences), task.batch)])
        design, free = Design(features, codes, design.likelihood), np.append(free, range(n, len(features)))
        terms = [effect_term(features, f, design.counts_of(f)) for f in range(n, len(features))]
    for _ in range(PAIR_ROUNDS):
        if not (terms := terms + search.best(fit)):
            break
        fit, terms = fit.with_terms(design, terms).improved(PAIR_STEPS), []
    return design, fit, free


def _boosters(
    task: Task, design: Design, fits: list[SmoothFit], scores: list[np.ndarray], free: np.ndarray
) -> list[FoldBooster]:
    """One for each fold, if there is anything to split. Each orders a category's values by its own effects."""
    if not task.may_go_deeper or len(free) < 2:
        return []
    sizes, boosters = strengths(fits[-1], len(design.features))[free], list[FoldBooster]()
    for seed, fold in enumerate(task.folds):
        if not boosters or boosters[0].splits.is_ordered:
            splits = Splits(design, free, fits[seed].effects(), sizes)
        if not len(splits.ranges):
            return []
        boosters.append(FoldBooster(fold, scores[seed], splits, task.max_order, seed))
    return boosters
