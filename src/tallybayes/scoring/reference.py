"""What a model remembers of its training rows only so that it can tell when new rows differ."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Reference:
    """Histograms of a sample of the training rows. It takes no part in a prediction."""

    edges: np.ndarray
    """Numeric columns x 9: their deciles. It has no rows where the numbers are sparse or very many."""
    numbers: np.ndarray
    """Numeric columns x 11: the missing cells, then each bin's rows."""
    score_edges: np.ndarray
    """With two classes, the deciles of the second's log odds. With more, the bins are the predicted classes."""
    scores: np.ndarray
    """The rows in each bin of the score. It is empty where no rows could be held out."""
    texts: np.ndarray
    """Text columns x bins: held-out texts by their share of unknown words. It has no rows if none were held out."""
