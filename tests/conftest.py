import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import tallybayes as tb
from tallybayes import compiled

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of third-party data sets, which are not part of the project."""
    folder = os.environ.get("TALLYBAYES_TEST_DATA")
    if not folder:
        pytest.skip("TALLYBAYES_TEST_DATA is unset")
    return Path(folder)


@pytest.fixture(scope="session")
def oracles(shared_data):
    """The folder of probabilities that R's e1071 and Weka computed."""
    return shared_data.parent / "oracles"


@pytest.fixture(scope="session")
def watermelon():
    """X and y of the textbook's 17 melons, without their numbers."""
    data = tb.read_data("example:watermelon")
    return data.X.to_pandas().drop(columns="编号", errors="ignore"), np.asarray(data.y)


@pytest.fixture(scope="session")
def mixed():
    """Makes a seeded table with every kind of column, missing cells, and rare values, words and classes."""

    def make(n_rows=120, seed=0):
        rng = np.random.default_rng(seed)
        y = rng.choice(3, n_rows, p=[0.5, 0.3, 0.2])
        words = np.array([a + b for a in "bcdfghklmnp" for b in ("at", "et", "ig", "on", "um")])
        X = pd.DataFrame(
            {
                "size": rng.normal(y, 1.0),
                "mass": np.round(rng.normal(1000 + 5 * y, 4.0)),
                "colour": np.array(["red", "green", "blue", "grey"])[(y + rng.binomial(2, 0.3, n_rows)) % 4],
                "town": [f"town {n}" for n in rng.geometric(0.25, n_rows)],
                "apples": rng.poisson(1 + y),
                "pears": rng.poisson(3 - y),
                "note": [" ".join(words[(rng.geometric(0.12, 5) + 4 * k) % len(words)]) for k in y],
            }
        )
        for name in ("size", "colour"):
            X[name] = X[name].mask(rng.random(n_rows) < 0.1)
        return X, np.array(["a", "b", "c"])[y]

    make.kinds = {
        "town": "category",
        "colour": "category",
        "apples": "count",
        "pears": "count",
        "note": "text",
    }
    return make


@pytest.fixture(scope="session", autouse=True)
def _compiled_kernels():
    """No last digit in a test depends on what is on disk. `test_interpreted.py` runs the kernels both ways."""
    compiled.SMALL_CALL = -1
