"""The evidence that each term gives a training row when the tally is without that row.

So no rows are set aside for validation, and a column that only names its rows earns no weight.
Evidence is float32, as terms x (classes - 1) x rows: each class against the first.
"""

from abc import ABC, abstractmethod

import numpy as np

from tallybayes.models.default.training.rows import Rows


class Family(ABC):
    """The terms of one part of the tally."""

    size: int
    rows: Rows

    @abstractmethod
    def fill(self, terms: np.ndarray, out: np.ndarray) -> None:
        """Write the evidence of some terms."""


class CorrectedFamily(Family):
    """Some of its terms are corrections.

    That of a cell or a word is (observed - expected) / (variance + damping), summed over the rows that have
    it. This is one Newton step for a bias of its own.
    """

    corrections: np.ndarray
    """Classes x cells or words."""
    errors: np.ndarray | None = None
    """If set, `fill` learns the corrections from these. If not, the rows had no part in them."""

    def learn_from(self, proba: np.ndarray) -> None:
        """Have the corrections make up for what these probabilities get wrong."""
        self.errors = np.stack([-self.rows.residuals(proba), proba * (1 - proba)])
