"""What a model of counted probabilities has learned, in the amount that a reader can check by hand."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from tallybayes.scoring.linear import LinearTerm
from tallybayes.scoring.terms import Listing, Step
from tallybayes.training.model import Model

LISTED_TERMS, LISTED_WORDS = 60, 40


@dataclass(frozen=True)
class Parameters:
    options: dict[str, Any]
    classes: list[str]
    counts: list[float]
    """The rows of each class."""
    prior: Step
    kinds: list[str]
    """Those of all the terms."""
    terms: list[Listing]
    """The first ones, and AODE's parents."""
    n_terms: int
    notes: list[str]


def parameters_of(model: Model) -> Parameters:
    """A model's priors and its first tables of conditional probabilities."""
    spec, terms = model.spec, model.scorer.listings()
    for term in model.scorer.terms:  # A text's listing has only its totals.
        if isinstance(term, LinearTerm) and term.block == "text":
            known = np.flatnonzero(term.known)
            commonest = np.argsort(-term.part.counts[:, known].sum(axis=0), kind="stable")[:LISTED_WORDS]
            terms.append(term.listing(known[commonest], "words"))
    return Parameters(
        {field.name: getattr(spec, field.name) for field in fields(spec)},
        list(map(str, model.classes)),
        model.tally.totals.tolist(),
        model.scorer.prior,
        sorted({term.kind for term in terms}),
        [term for at, term in enumerate(terms) if at < LISTED_TERMS or term.kind == "parents"],
        len(terms),
        model.notes,
    )
