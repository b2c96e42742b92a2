import numpy as np
import pandas as pd
import pytest

import tallybayes as tb
from tallybayes.studies.analysis import analyse


@pytest.fixture(scope="session")
def awkward():
    """X and y whose names and values would be markup, mathematics or control codes if they were not text."""
    rng = np.random.default_rng(0)
    y = rng.choice(3, 150, p=[0.5, 0.3, 0.2])
    words = np.array(["好", "差", "<script>alert(1)</script>", "$\\frac$", "fine", "poor"])
    X = pd.DataFrame(
        {
            "<b>": rng.normal(y, 1.0),
            "$x$ and $\\y$": rng.normal(-y * 1e7, 2e7),
            "含糖率 measured on the day of the harvest, in percent of the weight": rng.normal(y, 2.0) / 1e4,
            "_{box}\x07": np.array(["<i>", "-->", "青绿", "a & b"])[(y + rng.binomial(2, 0.3, 150)) % 4],
            "note": [" ".join(words[(rng.geometric(0.4, 6) + 2 * k) % 6]) for k in y],
        }
    )
    X.iloc[:9, 0] = np.nan
    return X, np.array(["<img src=x>", "_是$", "a class whose name goes on and on and on"])[y]


@pytest.fixture(scope="session")
def analysis(awkward):
    study = tb.Study(*awkward, cv=3, name="<u>data</u>.csv", target="</title>")
    return analyse(study._validation, study._spec)
