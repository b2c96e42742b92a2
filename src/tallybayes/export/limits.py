"""What no export can hold, found before any work is done."""

from dataclasses import replace

import numpy as np

from tallybayes.errors import ModelError
from tallybayes.messages import Message, Setting
from tallybayes.scoring.description import Average, Description, Linear, Part, SparseLinear, Tables
from tallybayes.tallies.sums import SumCounter


def check_exportable(
    description: Description, target: str, most_columns: int, most_terms: int, most_numbers: int
) -> Description:
    """Refuse free text, and a model past a target's limits. The description that is returned has no sparse part."""
    schema = description.schema
    if texts := schema.features("text"):
        raise ModelError(
            "{name} is free text, which {target} cannot cut into words. Train again with {category} or {ignore}.",
            name=texts[0],
            target=target,
            category=Setting("kinds", dict.fromkeys(texts[:5], "category")),
            ignore=Setting("kinds", dict.fromkeys(texts[:5], "ignore")),
        )
    n_columns = sum(column.n_columns for column in schema.columns if column.kind != "ignore")
    n_terms = sum(map(_n_terms, description.parts))
    n_numbers = sum(map(_n_lines, description.parts)) * len(description.classes)
    check_size(target, Message("columns"), n_columns, most_columns)
    check_size(target, Message("tables"), n_terms, most_terms)
    check_size(target, Message("numbers"), n_numbers, most_numbers)
    parts = (
        _dense(p, len(description.classes)) if isinstance(p, SparseLinear) else p for p in description.parts
    )
    return replace(description, parts=tuple(parts))


def check_size(target: str, things: Message, needed: int, most: int, remedy: Message | None = None) -> None:
    if needed > most:
        smaller = Message("Train a smaller model, such as one on fewer columns.")
        raise ModelError(
            "This model needs {needed:,} {things} in {target}, where the limit is {most:,}. {remedy}",
            needed=needed,
            things=things,
            target=target,
            most=most,
            remedy=remedy
            or (smaller if target == "ONNX" else Message("Export to ONNX, or train a smaller model.")),
        )


def _n_terms(part: Part) -> int:
    if isinstance(part, Average):
        return len(part.parents) * len(part.naive)
    return len(part) if isinstance(part, Tables) else 1


def _n_lines(part: Part) -> int:
    """How many numbers a part has for each class, leaving out those that are few."""
    match part:
        case Average():
            sizes = part.naive.features.sizes
            return int(sizes[part.parents].sum() * sizes.sum())
        case Tables():
            return part.scores.shape[1]
        case Linear():
            return len(part.known)
        case SparseLinear():
            return len(part.weights.offsets)
    return 0


def _dense(part: SparseLinear, n_classes: int) -> Linear:
    assert isinstance(part.source, SumCounter)
    weights = part.weights.to_scipy().toarray().T + part.shared[:, None]
    known = np.diff(part.weights.offsets) > 0
    return Linear(
        part.source,
        weights - weights.sum(axis=0) / n_classes,
        known,
        np.zeros(weights.shape),
        scaling="log-l2",
    )
