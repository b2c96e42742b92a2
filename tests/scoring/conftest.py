from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tallybayes.data.read.memory import source_of
from tallybayes.data.schema import Column, Schema
from tallybayes.scoring.description import Description
from tallybayes.scoring.explanation import Explanation
from tallybayes.scoring.scorer import Scorer

SCHEMA = Schema((Column("x", "numeric"), Column("colour", "category"), Column("y", "numeric")))


@pytest.fixture(scope="session")
def built():
    """Scorers made by hand over the columns x, colour and y, and their explanations."""

    def scorer(*parts, n_classes=2):
        classes = tuple("abcdefghijk"[:n_classes])
        return Scorer(
            Description(SCHEMA, classes, np.ones(n_classes), np.zeros(n_classes), parts, view="column")
        )

    def explain(scorer, by=None, x=0.0, colour="red", y=0.0):
        X = pd.DataFrame({"x": np.atleast_1d(x), "colour": colour, "y": y})
        return Explanation(scorer, source_of(X, schema=SCHEMA).read(0), by)

    return SimpleNamespace(scorer=scorer, explain=explain)
