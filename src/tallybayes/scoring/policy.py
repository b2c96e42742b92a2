"""How a user wants rows answered: by costs or by a threshold, and only where the model is sure enough."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from tallybayes.data.overview import listed
from tallybayes.data.schema import Label
from tallybayes.errors import OptionError
from tallybayes.messages import Message, Setting
from tallybayes.scoring.decisions import cost_matrix, decide, place_of


@dataclass(frozen=True, eq=False)
class Policy:
    """By default, every row gets its most probable class.

    >>> Policy(costs={"bad": 5}).choose(np.array([[0.2, 0.8]]), ["bad", "good"]).tolist()
    [0]
    """

    costs: Any = None
    """As `cost_matrix` takes them. A pair of classes may also be spelled `ACTUAL:PREDICTED`."""
    threshold: Any = None
    """As `decide` takes it. Given with costs, it decides and they only measure."""
    sure: float | None = None
    """The probability that a row's predicted class needs, for the row to be answered."""

    def __post_init__(self) -> None:
        if self.sure is not None and not (isinstance(self.sure, Real) and 0 <= self.sure <= 1):
            raise OptionError(
                "{option} is a probability from 0 to 1, such as 0.9, not {value!r}.",
                option=Setting("sure"),
                value=self.sure,
            )

    @property
    def is_most_probable(self) -> bool:
        """Whether neither costs nor a threshold have a say."""
        return self.costs is None and self.threshold is None

    def check(self, classes: Sequence[Label]) -> None:
        """Refuse costs or a threshold that do not fit these classes, before any work is done."""
        if self.costs is not None:
            self.cost_matrix(classes)
        self.choose(np.empty((0, len(classes))), classes)

    def choose(self, proba: np.ndarray, classes: Sequence[Label]) -> np.ndarray:
        """The place of each row's predicted class."""
        if self.threshold is None and self.costs is not None:
            return decide(proba, classes, costs=self.cost_matrix(classes))
        return decide(proba, classes, threshold=self.threshold)

    def is_sure(self, proba: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """Whether each row is answered."""
        return proba[np.arange(len(proba)), chosen] >= (self.sure or 0)

    def cost_matrix(self, classes: Sequence[Label]) -> np.ndarray:
        """Actual x predicted. Without costs, each mistake costs 1."""
        costs = {} if self.costs is None else self.costs
        if isinstance(costs, Mapping):
            costs = {_mistake(name, classes): cost for name, cost in costs.items()}
        return cost_matrix(costs, classes)

    def cutoff(self, classes: Sequence[Label]) -> tuple[int, float] | None:
        """The place of the class that the threshold applies to, and its level."""
        if not isinstance(self.threshold, Mapping):
            return None if self.threshold is None else (1, float(self.threshold))
        ((label, level),) = self.threshold.items()
        return place_of(label, classes), float(level)

    def among(self, known: Sequence[Label], classes: Sequence[Label]) -> Policy:
        """This policy for a model's `known` classes, restated for more classes, which it still never predicts."""
        if len(classes) == len(known):
            return self
        self.check(known)
        threshold = (cutoff := self.cutoff(known)) and {known[cutoff[0]]: cutoff[1]}
        costs = None
        if self.costs is not None:
            matrix, places = self.cost_matrix(known), [classes.index(label) for label in known]
            costs = np.full((len(classes),) * 2, max(matrix.max(), 1.0))
            costs[np.ix_(places, places)] = matrix
            costs[:, np.setdiff1d(range(len(classes)), places)] += 1
        return Policy(costs, threshold, self.sure)

    def described(self, classes: Sequence[Label]) -> list[str]:
        """A sentence that names the class of the threshold, if there is one."""
        if (cutoff := self.cutoff(classes)) is None:
            return []
        name, level = str(classes[cutoff[0]]), cutoff[1]
        if isinstance(self.threshold, Mapping):
            return [Message("Predicting {name!r} from a probability of {level}.", name=name, level=level)]
        return [
            Message(
                "The threshold applies to {name!r}, the second class: it is predicted from a probability of "
                "{level}. For the other class, say {fix}.",
                name=name,
                level=level,
                fix=Setting("threshold", {classes[0]: level}),
            )
        ]


def _mistake(name: Any, classes: Sequence[Label]) -> Any:
    """A class, or two. A class's name may hold a colon itself, so each colon is tried."""
    spelled = set(map(str, classes))
    if not isinstance(name, str) or name in spelled:
        return name
    splits = [(name[:at], name[at + 1 :]) for at, mark in enumerate(name) if mark == ":"]
    if pair := next(filter(spelled.issuperset, splits), None):
        return pair
    raise OptionError(
        "{option} names {name!r}, which is not a class or two of them. The classes are {classes}.",
        option=Setting("costs"),
        name=name,
        classes=listed(classes, 20),
    )
