"""One row's log odds of one class against another, term by term."""

from dataclasses import dataclass

import numpy as np

from tallybayes.data.schema import Label
from tallybayes.scoring.explanation import WorkedRow
from tallybayes.scoring.terms import difference
from tallybayes.studies.result import Result


@dataclass(frozen=True)
class Waterfall(Result):
    """How the log odds of one class against another add up."""

    favoured: Label
    rival: Label
    prior: float
    steps: list[tuple[str, float]]
    """The largest in size first."""
    prior_label: str
    classes: tuple[Label, ...]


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
    steps = [(step.label, size) for step, size in zip(worked.steps, odds, strict=True) if size]
    steps.sort(key=lambda step: -abs(step[1]))
    classes = worked.classes
    return Waterfall(classes[top], classes[rival], prior, list(steps), worked.prior.label, classes)
