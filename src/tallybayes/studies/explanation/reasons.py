"""Why held-out rows got their answers: the terms that weigh most, the worst mistakes, and one row in full."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.errors import OptionError
from tallybayes.models.spec import Spec
from tallybayes.scoring.explanation import Explanation, WorkedRow
from tallybayes.scoring.terms import difference
from tallybayes.studies.bench import Bench, name_of
from tallybayes.studies.data.columns import owners
from tallybayes.studies.result import Result
from tallybayes.studies.rows import MOST_WORK, row_work

WEIGHED_ROWS = 3_000
STRONGEST = 40.0
"""Log odds beyond this are certainty, and count as no more, so that one far row does not decide a mean."""


@dataclass(frozen=True)
class Drivers(Result):
    model: str
    terms: dict[str, float]
    """The mean size of the log odds that each term adds between a row's two most probable classes."""


@dataclass(frozen=True)
class Waterfall(Result):
    """How the log odds of one class against another add up."""

    favoured: Label
    rival: Label
    prior: float
    steps: list[tuple[str, float]]
    """The largest in size first."""
    prior_label: str


@dataclass(frozen=True)
class Case(Result):
    """One row, by the model of a fold that held it out."""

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


def waterfall(worked: WorkedRow, rival: int | None = None) -> Waterfall:
    """The most probable class against a rival, or else against the next most probable."""
    top = int(worked.proba.argmax())
    if rival is None or rival == top:
        rival = int(
            np.where(np.arange(len(worked.proba)) == top, -np.inf, worked.log_sum.clip(-1e300)).argmax()
        )
    prior, *odds = (
        float(difference(step.log[top], step.log[rival])) for step in [worked.prior, *worked.steps]
    )
    steps = [(step.label, own) for step, own in zip(worked.steps, odds, strict=True) if own]
    steps.sort(key=lambda step: -abs(step[1]))
    return Waterfall(worked.classes[top], worked.classes[rival], prior, steps, worked.prior.label)  # type: ignore[arg-type]


def weigh_terms(bench: Bench, spec: Spec) -> Drivers:
    """The terms by how far they move the held-out rows' scores, on a seeded sample of those rows."""
    totals: dict[str, float] = defaultdict(float)
    rows, columns = bench.rows, owners(bench.rows.schema)
    work = row_work(rows.schema, len(rows.classes))
    random, n = np.random.default_rng(rows.seed), 0
    for fold, model in bench.models(spec):
        chosen = random.permutation(fold.test)[: 1 + min(WEIGHED_ROWS, MOST_WORK // work) // len(bench.folds)]
        why, each = Explanation(model, rows.batch[chosen]), np.arange(len(chosen))
        second, first = np.argsort(model.scorer.scores(why.batch), axis=1, kind="stable")[:, -2:].T
        odds = difference(why.evidence[each, :, first], why.evidence[each, :, second])
        by_name: dict[str, np.ndarray] = {}
        for name, own in zip(why.terms, odds.clip(-STRONGEST, STRONGEST).T, strict=True):
            name = _columns_of(name, columns)
            by_name[name] = by_name.get(name, 0) + own
        for name, own in by_name.items():
            totals[name] += float(np.abs(own).sum())
        n += len(chosen)
    ranked = sorted(totals.items(), key=lambda term: -term[1])
    return Drivers(name_of(spec), {name: size / n for name, size in ranked if size > 0})


def _columns_of(term: str, columns: Container[str]) -> str:
    """The default model's `Sex and Age (2)` as `Sex × Age`, so that like terms count as one."""
    names = re.sub(r" \(\d+\)$", "", term).split(" and ")
    return " × ".join(names) if term not in columns and all(name in columns for name in names) else term


def worst_mistakes(bench: Bench, spec: Spec, n: int = 6) -> Mistakes:
    """The `n` rows that were wrong by the widest margin, in the first repeat."""
    if n < 1:
        raise OptionError(f"n must be a whole number of at least 1, not {n!r}.")
    rows, folds, actual, proba = bench.run(spec).evaluation.tested
    is_first = folds < bench.rounds[0].n_folds
    wrong = np.flatnonzero(is_first & (proba.argmax(axis=1) != actual))
    own, top = proba[wrong, actual[wrong]], proba[wrong].max(axis=1)
    worst = wrong[np.lexsort((rows[wrong], own, own - top))[:n]]
    return Mistakes(name_of(spec), len(wrong), int(is_first.sum()), _cases(bench, spec, rows[worst].tolist()))


def first_case(bench: Bench, spec: Spec) -> Case:
    """The first row that is held out, whether it was right or wrong."""
    first = min(int(fold.test[0]) for fold in bench.folds[: bench.rounds[0].n_folds])
    return _cases(bench, spec, [first])[0]


def _cases(bench: Bench, spec: Spec, wanted: list[int]) -> list[Case]:
    rows, found = bench.rows, {}
    assert rows.places is not None
    for fold, model in bench.models(spec) if wanted else ():
        for row in (
            np.intersect1d(fold.test, wanted).tolist() if fold.number < bench.rounds[0].n_folds else ()
        ):
            one, actual = rows.batch[row : row + 1], int(rows.actual[row])
            worked = Explanation(model, one).worked(0)
            fall, margin = waterfall(worked, actual), float(worked.proba.max() - worked.proba[actual])
            text = one.text[0].tolist()[0] if one.text else ""
            place, label = int(rows.places[row]), rows.classes[actual]
            found[row] = Case(name_of(spec), place, label, fall.favoured, margin, text, worked, fall)
    return [found[row] for row in wanted]
