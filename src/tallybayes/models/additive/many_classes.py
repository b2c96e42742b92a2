"""Learning hundreds or thousands of classes, whose scores could be held for only a few rows of each.

Naive Bayes and joint Gaussians need only sums over each class's rows, so they can still learn from the whole
sample. Scores are worked out for a few held-out rows, to weigh those parts.
"""

from dataclasses import replace

import numpy as np

from tallybayes.models.additive.assembly import centred
from tallybayes.models.additive.counting import MOST_SCORES
from tallybayes.models.additive.discriminant import discriminants, fit_gaussians
from tallybayes.models.additive.folds import Fold, clearness
from tallybayes.models.additive.histograms import look_up
from tallybayes.models.additive.learning import Outcome
from tallybayes.models.additive.naive import USUAL_WEIGHT, naive_tables, tempering
from tallybayes.models.additive.stacking import stack
from tallybayes.models.additive.task import Task
from tallybayes.models.additive.terms import first_variances
from tallybayes.scoring.description import Axis, JointGaussian, Table


def learn_many_classes(task: Task) -> Outcome:
    """Each column's effect is its naive Bayes evidence. There are no pairs or rules."""
    design, likelihood = task.design, task.design.likelihood
    weight, gaussians, losses = _weigh(task, task.folds[0]) if task.folds else (USUAL_WEIGHT, [], [])
    evidence = likelihood.by_class(weight * naive_tables(task, likelihood))
    bias, shares = likelihood.by_class(likelihood.log_prior.T)[:, 0], likelihood.shares
    tables, curvatures = [], []
    for f in range(len(design.features)):
        counts = design.counts_of(f)
        table, mean = centred(Table((Axis(f),), evidence[:, design.starts[f] : design.starts[f + 1]], counts))
        bias += mean
        tables.append(Table(table.axes, table.scores[:, :-1], counts[:, :-1]))
        curvatures.append(np.outer(shares * (1 - shares), counts[:, :-1].sum(axis=0)))
    variances = list(0 * first_variances(design.features))  # So that updates only count, too.
    losses.insert(0, float(-shares @ np.log(shares)))
    return Outcome(
        design.features, bias, tables, curvatures, variances, weight * tempering(task), gaussians, [], losses
    )


def _weigh(task: Task, fold: Fold) -> tuple[float, list[JointGaussian], list[float]]:
    """The weight of naive Bayes, the joint Gaussians that each clearly help, and the mean held-out log loss."""
    likelihood = task.design.likelihood
    first = slice(MOST_SCORES // likelihood.n_classes)
    rows, held_out = fold.rows[first], fold.held_out[first]
    scores = look_up(task.design.cells[rows], naive_tables(task, fold.training))[None]
    best, views = stack(scores, held_out, likelihood.log_prior, np.array([USUAL_WEIGHT])), discriminants(task)
    kept: list[int] = []
    for place, (view, part) in enumerate(fit_gaussians(views, fold.training)):
        more = np.vstack([scores, view.scores(part, held_out, rows)[None]])
        richer = stack(more, held_out, likelihood.log_prior, np.append(best.weights, 0))
        if clearness(best.losses, richer.losses, held_out.weights):
            scores, best, kept = more, richer, [*kept, place]
    final, (weight, *weights) = fit_gaussians(views, likelihood), best.weights.tolist()
    gaussians = [replace(final[place][1], weight=w) for place, w in zip(kept, weights, strict=True) if w]
    return weight, gaussians, [float(np.average(best.losses, weights=held_out.weights))]
