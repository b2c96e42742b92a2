"""A model's effects as a reader needs them: in log odds, and with long tables reduced to a few lines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallybayes.messages import Message
from tallybayes.scoring.effects import STANDARD_ERRORS, Effect, PairEffect
from tallybayes.scoring.phrases import Condition, Phrase, phrase
from tallybayes.scoring.terms import difference

CERTAIN = 40.0
"""Log odds beyond this are certainty. They count as no more, so that a factor of 0 can be averaged and drawn."""


class LogOdds(NamedTuple):
    """With two classes, one line: the second against the first. Otherwise each against the classes' weighted mean."""

    values: np.ndarray
    """Lines x the table's shape."""
    margins: np.ndarray | None
    """Half the width of each value's 95% interval."""
    rows: np.ndarray | None
    """The training rows in each cell."""


def log_odds(effect: Effect | PairEffect) -> LogOdds:
    """The differences between classes, which are all that moves a probability."""
    scores, errors = effect.scores, effect.errors
    gaps = difference(scores, scores.max(axis=0)).clip(-CERTAIN)
    if len(scores) == 2:  # The two scores move against each other, so their errors add.
        values = np.diff(gaps, axis=0)
        errors = errors if errors is None else errors.sum(axis=0, keepdims=True)
    else:
        sizes = None if effect.counts is None else effect.counts.reshape(len(scores), -1).sum(axis=1) + 1e-9
        values = gaps - np.average(gaps, axis=0, weights=sizes)
    margins = None if errors is None or not errors.any() else STANDARD_ERRORS * errors
    return LogOdds(values, margins, None if effect.counts is None else effect.counts.sum(axis=0))


def pool(
    labels: Sequence[Phrase], values: np.ndarray, rows: np.ndarray, most: int
) -> tuple[list[str], np.ndarray]:
    """At most `most` lines, and one for missing cells: their labels, and a matrix of lines x the labels in each.

    Neighbouring bins with like `values` (labels x anything) are joined. Of categories the commonest are kept.
    """
    conditions = [label.conditions[0] for label in labels]
    missing = [at for at, said in enumerate(conditions) if said.operator == "missing"]
    others = [at for at in range(len(labels)) if at not in missing]
    unnamed = [at for at in others if conditions[at].operator == "not in"]
    if len(others) <= most and not unnamed:
        lines: list[tuple[str, list[int]]] = [(labels[at], [at]) for at in others]
    elif all(conditions[at].operator in ("<=", "between", ">") for at in others):
        runs = _runs(others, values.reshape(len(labels), -1), rows, most)
        lines = [(_span(conditions[run[0]], conditions[run[-1]]), run) for run in runs]
    else:
        common = sorted((at for at in others if at not in unnamed), key=lambda at: -rows[at])
        lines, rest = [(labels[at], [at]) for at in sorted(common[: most - 1])], common[most - 1 :] + unnamed
        lines.append(
            (Message("(other values)") if unnamed else Message("{n:,} other values", n=len(rest)), rest)
        )
    lines += [(labels[at], [at]) for at in missing if rows[at]]
    members = np.zeros((len(lines), len(labels)))
    for line, (_, places) in enumerate(lines):
        members[line, places] = 1
    return [label for label, _ in lines], members


def _runs(places: list[int], values: np.ndarray, rows: np.ndarray, most: int) -> list[list[int]]:
    """Ward's method along a line: join the two neighbours whose mean loses least, until `most` are left."""
    runs, means, weights = [[at] for at in places], values[places], rows[places] + 1.0
    while len(runs) > most:
        losses = (np.diff(means, axis=0) ** 2).sum(axis=1) / (1 / weights[1:] + 1 / weights[:-1])
        at = int(losses.argmin())
        means[at] = np.average(means[at : at + 2], axis=0, weights=weights[at : at + 2])
        weights[at] += weights[at + 1]
        runs[at] += runs.pop(at + 1)
        means, weights = np.delete(means, at + 1, axis=0), np.delete(weights, at + 1)
    return runs


def _span(first: Condition, last: Condition) -> Phrase:
    """The label of the bins from one to another."""
    low, high = float(np.ravel(first.value)[0]), float(np.ravel(last.value)[-1])
    if first.operator == "<=":
        said = first._replace(value=high)
    elif last.operator == ">":
        said = last._replace(value=low)
    else:
        said = first._replace(value=(low, high))
    return phrase("value", conditions=(said,))
