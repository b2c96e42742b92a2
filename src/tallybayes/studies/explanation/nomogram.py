"""Naive Bayes as rulers: each value of each column is worth some points, and the points add up."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.errors import DataError, OptionError
from tallybayes.models.naive.spec import NaiveBayesSpec
from tallybayes.scoring.terms import difference
from tallybayes.studies.cross_validation import CrossValidation, name_of
from tallybayes.studies.explanation.words import has_words
from tallybayes.studies.result import Result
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


def build_nomogram(
    validation: CrossValidation, spec: Spec, classes: tuple[Label, Label] | None = None
) -> Nomogram:
    """From naive Bayes on all the rows, with its numbers in bins. By default for the two largest classes."""
    sample = validation.sample
    if not isinstance(spec, NaiveBayesSpec):
        raise OptionError(
            "A nomogram adds up single columns, as NaiveBayes does and {model} does not.", model=spec.title
        )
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
    if sample.schema.width("numeric"):
        spec = replace(spec, numeric="bins", ddof=1, shrink=0.0)
    scorer, rulers = validation.fit(spec).scorer, []
    for listing in (listing for terms in scorer.terms for listing in terms.listings()):
        if listing.kind in ("category", "bins") and listing.evidence is not None and len(listing.labels) > 1:
            points = difference(listing.evidence[:, top], listing.evidence[:, rival])
            counts = listing.values[:, [top, rival]].sum(axis=1)
            rulers.append(Ruler(listing.term, list(listing.labels), points.tolist(), counts.tolist()))
    rulers.sort(key=_pull, reverse=True)
    prior = float(difference(scorer.prior.log[top], scorer.prior.log[rival]))
    return Nomogram(
        name_of(spec), sample.classes[top], sample.classes[rival], prior, rulers, has_words(sample.schema)
    )


def _pull(ruler: Ruler) -> float:
    return float(np.abs(ruler.points).clip(0, 700)[ruler.commonest] @ np.take(ruler.rows, ruler.commonest))
