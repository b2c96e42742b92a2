"""Everything that a model knows, as plain data."""

from dataclasses import fields
from typing import Any

import numpy as np

from tallybayes.display import Displayed
from tallybayes.scoring.effects import Effects, effects
from tallybayes.scoring.points import Card
from tallybayes.scoring.terms import Listing
from tallybayes.training.model import Model, Spec


def changed_options(spec: Spec) -> dict[str, Any]:
    """The options that are not at their defaults."""
    default = type(spec)()
    return {name: getattr(spec, name) for name in spec.differences(default)}


class Summary(dict[str, Any], Displayed):
    """A dictionary that a notebook shows as tables."""


def summarise(model: Model, n_words: int = 10) -> Summary:
    """The options, columns, priors, every term's numbers, and each class's most telling words."""
    scorer, schema = model.scorer, model.schema
    shares = model.spec.prior_shares(model.tally.totals, model.classes)
    summary = {
        "model": model.spec.name,
        "options": {
            field.name: getattr(model.spec, field.name) for field in fields(model.spec) if field.repr
        },
        "target": schema.target and schema.target.name,
        "columns": [
            {"name": name, "kind": column.kind} | ({"reason": column.reason} if column.reason else {})
            for column in schema.columns
            for name in column.names
        ],
        "classes": list(model.classes),
        "counts": model.tally.totals.tolist(),
        "prior": (shares / shares.sum()).tolist(),
        "base": {"label": scorer.prior.label, "factors": scorer.prior.factor.tolist()},
        "terms": [_plain(listing) for listing in scorer.listings()],
        "words": scorer.telling_words(n_words),
        "notes": model.notes + model.spec.remarks(model),
    }
    if model.description.view == "column":
        summary["effects"] = _plain_effects(effects(scorer))
    if model.description.points is not None:
        summary["card"] = Card(model.description).to_dict()
    return Summary(summary)


def _plain_effects(found: Effects) -> dict[str, Any]:
    """What the terms do not list: the importances, and the standard errors as labels x classes."""
    errors = {one.name: one.errors.T.tolist() for one in found.columns if one.errors is not None}
    return {"importances": found.importances, "shares": found.shares, "standard_errors": errors}


def _plain(listing: Listing) -> dict[str, Any]:
    plain = {"term": listing.term, "kind": listing.kind, "labels": list(listing.labels)}
    plain["values"] = listing.values.tolist()
    if listing.evidence is not None:
        with np.errstate(over="ignore"):
            plain["factors"] = np.exp(listing.evidence).tolist()
    return plain
