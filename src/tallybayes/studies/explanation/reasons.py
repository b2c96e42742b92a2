"""Why held-out rows got their answers: the terms that weigh most, the worst mistakes, and one row in full."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.scoring.explanation import Explanation, WorkedRow
from tallybayes.scoring.terms import difference
from tallybayes.studies.explanation.effects import CERTAIN
from tallybayes.studies.explanation.waterfall import Waterfall, waterfall
from tallybayes.studies.performance.cross_validation import CrossValidation
from tallybayes.studies.result import Result, name_of
from tallybayes.studies.sample import MOST_WORK, StudySample, check_count, row_work
from tallybayes.training.model import Model, Spec

WEIGHED_ROWS = 3_000


@dataclass(frozen=True)
class Drivers(Result):
    model: str
    terms: dict[str, float]
    """The mean size of the log odds that each term adds between a row's two most probable classes."""


@dataclass(frozen=True)
class Case(Result):
    """One row, worked out. A mistake is that of the fold's model that held it out."""

    model: str
    row: int
    """Its place in the data, counted from 0."""
    actual: Label
    predicted: Label
    margin: float
    """The probability of the predicted class less that of the actual one."""
    text: str
    """Its first text column, if it has one."""
    worked: WorkedRow
    waterfall: Waterfall


@dataclass(frozen=True)
class Mistakes(Result):
    model: str
    n_wrong: int
    n_tested: int
    worst: list[Case]
    """By falling margin."""


def rank_drivers(validation: CrossValidation, spec: Spec) -> Drivers:
    """The columns, or other terms of an explanation, by how far they move a seeded sample of held-out rows."""
    totals: dict[str, float] = defaultdict(float)
    sample = validation.sample
    work = row_work(sample.schema, len(sample.classes))
    random, n = np.random.default_rng(sample.seed), 0
    for fold, model in validation.models(spec):
        chosen = random.permutation(fold.test)[
            : 1 + min(WEIGHED_ROWS, MOST_WORK // work) // len(validation.folds)
        ]
        why, each = Explanation(model.scorer, sample.batch[chosen]), np.arange(len(chosen))
        second, first = np.argsort(why.scores, axis=1, kind="stable")[:, -2:].T
        odds = difference(why.evidence[each, :, first], why.evidence[each, :, second])
        for name, sizes in zip(why.terms, np.abs(odds).clip(0, CERTAIN).T, strict=True):
            totals[name] += float(sizes.sum())
        n += len(chosen)
    ranked = sorted(totals.items(), key=lambda term: -term[1])
    return Drivers(name_of(spec), {name: size / n for name, size in ranked if size > 0})


def worst_mistakes(validation: CrossValidation, spec: Spec, n: int = 6) -> Mistakes:
    """The `n` rows that were wrong by the widest margin, in the first repeat."""
    check_count("n", n)
    rows, folds, actual, proba = validation.run(spec).evaluation.tested
    is_first = folds < validation.rounds[0].n_folds
    wrong = np.flatnonzero(is_first & (proba.argmax(axis=1) != actual))
    true, top = proba[wrong, actual[wrong]], proba[wrong].max(axis=1)
    worst = wrong[np.lexsort((rows[wrong], true, true - top))[:n]]
    return Mistakes(
        name_of(spec), len(wrong), int(is_first.sum()), _cases(validation, spec, rows[worst].tolist())
    )


def worked_case(sample: StudySample, model: Model, row: int) -> Case:
    """What a model makes of one row of the sample."""
    assert sample.places is not None
    one, actual = sample.batch[row : row + 1], int(sample.actual[row])
    worked = Explanation(model.scorer, one).worked(0)
    fall, margin = waterfall(worked, actual), float(worked.proba.max() - worked.proba[actual])
    text, place = one.text[0].tolist()[0] if one.text else "", int(sample.places[row])
    return Case(name_of(model.spec), place, sample.classes[actual], fall.favoured, margin, text, worked, fall)


def _cases(validation: CrossValidation, spec: Spec, wanted: list[int]) -> list[Case]:
    found = {}
    for fold, model in validation.models(spec) if wanted else ():
        for row in np.intersect1d(fold.test, wanted).tolist() if fold.repeat == 0 else ():
            found[row] = worked_case(validation.sample, model, row)
    return [found[row] for row in wanted]
