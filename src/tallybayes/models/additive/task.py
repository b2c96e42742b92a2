"""All that the default model learns from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallybayes.data.batch import Batch
from tallybayes.models.additive.design import Design
from tallybayes.models.additive.folds import Fold
from tallybayes.training.executor import Threads

FEWEST_DEEPER = 30
"""With fewer observations, a deeper term that passes on the held-out rows has had luck."""
SHARED_SCORES = 12_000
"""From this many rows x scores, work is shared among threads. With fewer, they mostly wait for the GIL."""


@dataclass(frozen=True, eq=False)
class Task:
    """A sample of rows, and the options."""

    batch: Batch
    design: Design
    distinct: np.ndarray
    """The features that may get a term."""
    signs: np.ndarray
    """Each feature's monotonic constraint, or 0."""
    words: list[np.ndarray]
    """The held-out scores of each text, padded."""
    is_bag_of_words: bool
    """Whether the features are a few of very many columns, all of which are among the `words` too."""
    folds: list[Fold]
    max_order: int
    threads: Threads

    @property
    def may_go_deeper(self) -> bool:
        """Whether rules and joint Gaussians are tried."""
        return self.max_order > 2 and self.design.likelihood.n_observations >= FEWEST_DEEPER

    def each(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        """The function of every item, on several threads where that pays."""
        is_shared = self.batch.n_rows * self.design.likelihood.n_scores >= SHARED_SCORES
        return self.threads.each(function, items) if is_shared else list(map(function, items))
