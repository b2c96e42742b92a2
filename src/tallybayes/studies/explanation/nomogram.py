"""Naive Bayes as rulers: each value of each column is worth some points, and the points add up."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.errors import DataError, OptionError
from tallybayes.scoring.description import Average, JointGaussian, Part, Tables
from tallybayes.scoring.effects import effects
from tallybayes.scoring.terms import difference
from tallybayes.studies.data.words import has_words
from tallybayes.studies.performance.cross_validation import CrossValidation
from tallybayes.studies.result import Result, name_of
from tallybayes.training.model import Spec

MARKED_VALUES = 12


@dataclass(frozen=True)
class Ruler:
    column: str
    values: list[str]
    points: list[float]
    """The log odds that each value adds."""
    rows: list[float]

    @property
    def commonest(self) -> np.ndarray:
        """The places of as many values as a ruler has room for."""
        return np.argsort(np.negative(self.rows), kind="stable")[:MARKED_VALUES]


@dataclass(frozen=True)
class Nomogram(Result):
    """The log odds of one class against another are the prior's plus one value's from each ruler."""

    model: str
    favoured: Label
    rival: Label
    prior: float
    rulers: list[Ruler]
    """The one whose commonest values move the most rows furthest comes first."""
    has_words: bool
    """Words have no ruler, so the sum is without them."""
    classes: tuple[Label, ...]


def build_nomogram(
    validation: CrossValidation, spec: Spec, classes: tuple[Label, Label] | None = None
) -> Nomogram:
    """From a model of all the rows, with any numbers in bins. By default for the two largest classes."""
    sample = validation.sample
    if not sample.schema.width("numeric") + sample.schema.width("category"):
        raise DataError("{data} has no numeric or category column to make a ruler of.", data=sample.name)
    if classes is not None and len({*classes} & {*sample.classes}) != 2:
        raise OptionError(
            "classes must be two of {names}, not {value!r}.",
            names=", ".join(map(repr, sample.classes)),
            value=classes,
        )
    rival, top = (
        map(sample.classes.index, classes[::-1]) if classes else np.argsort(-sample.counts, kind="stable")[:2]
    )
    spec = replace(spec, calibration=None)
    if sample.schema.width("numeric") and spec.is_naive:
        spec = replace(spec, numeric="bins", ddof=1, shrink=0.0)  # type: ignore[call-arg]
    scorer, rulers = validation.fit(spec).scorer, []
    if not all(map(_is_additive, scorer.description.parts)):
        raise OptionError(
            "A nomogram adds up single columns, as NaiveBayes does and {model} does not.", model=spec.title
        )
    for effect in effects(scorer).columns:
        if len(effect.labels) > 1 and effect.counts is not None:
            points = difference(effect.scores[top], effect.scores[rival])
            rows = effect.counts[[top, rival]].sum(axis=0)
            rulers.append(Ruler(effect.name, list(effect.labels), points.tolist(), rows.tolist()))
    rulers.sort(key=_pull, reverse=True)
    prior = float(difference(scorer.bias[top], scorer.bias[rival]))
    return Nomogram(
        name_of(spec),
        sample.classes[top],
        sample.classes[rival],
        prior,
        rulers,
        has_words(sample.schema),
        sample.classes,
    )


def _is_additive(part: Part) -> bool:
    """Whether each of a part's terms reads one column or one word."""
    return (
        bool((part.n_axes == 1).all())
        if isinstance(part, Tables)
        else not isinstance(part, Average | JointGaussian)
    )


def _pull(ruler: Ruler) -> float:
    return float(np.abs(ruler.points).clip(0, 700)[ruler.commonest] @ np.take(ruler.rows, ruler.commonest))
