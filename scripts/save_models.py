"""Save a small model of each kind in the current file format, with its probabilities, for later releases to open.

python scripts/save_models.py

Run it once for each new format number. The models of a released format are never made again.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import tallybayes as tb
from tallybayes.storage.file import FORMAT

KINDS = {"apples": "count", "pears": "count", "washed": "binary", "note": "text", "picked": "date"}
MIXED = {
    "tally": tb.TallyClassifier(),
    "tally-scorecard": tb.TallyClassifier(max_order=1, class_weight="balanced"),
    "nb": tb.NaiveBayes(shrink=1, ngrams=2, prior={"ripe": 0.5, "sour": 0.3, "坏": 0.2}),
    "nb-kde": tb.NaiveBayes("kde", calibration="temperature", keep=5),
    "nb-bins": tb.NaiveBayes("bins", bins={"size": [0, 1], "mass": 4}, calibration="isotonic"),
    "aode": tb.AODE(calibration="platt"),
    "waode": tb.AODE(weighted=True),
    "tan": tb.TAN(),
}
SINGLE = [
    tb.GaussianNB(),
    tb.MultinomialNB(),
    tb.ComplementNB(norm=True),
    tb.BernoulliNB(),
    tb.CategoricalNB(),
]


def table(n_rows):
    rng = np.random.default_rng(0)
    y, lid = rng.integers(0, 3, n_rows), rng.integers(0, 2, n_rows)
    size, words = (
        rng.normal(y / 2),
        np.array(["Sweet", "firm", "pale", "甜", "hard 12", "soft", "dull", "www.a.b"]),
    )
    X = {
        "size": np.where(rng.random(n_rows) < 0.05, np.nan, size.round(2)),
        "mass": (size * (y - 1) + rng.normal(0, 0.5, n_rows)).round(2),
        "lid": np.array(["on", "off"])[lid],
        "色": np.array(["红", "绿"])[lid ^ (y == 0) ^ (rng.random(n_rows) < 0.2)],
        "apples": rng.poisson(1 + y / 2),
        "pears": rng.poisson(2 - y / 2),
        "washed": (rng.random(n_rows) < 0.3 + y / 5) * 1,
        "picked": (np.datetime64("2024-03-01") + 15 * y + rng.integers(0, 60, n_rows)).astype(str),
        "note": [" ".join(words[(k + rng.geometric(0.3, 3)) % len(words)]) for k in y],
    }
    return pd.DataFrame(X), np.array(["ripe", "sour", "坏"])[y]


def deep_table(X):
    """A table that gives the default model every kind of term: a difference, a pair, rules and joint Gaussians."""
    X = pd.concat([X] * 5, ignore_index=True)
    rng = np.random.default_rng(1)
    gap, X["size"] = rng.normal(0, 0.1, len(X)), rng.normal(size=len(X))
    X["mass"], X["apples"] = X["size"] + gap, rng.poisson(3, len(X))
    X["lid"], X["色"] = rng.choice(["on", "off"], len(X)), rng.choice(["红", "绿"], len(X))
    on, red = X["lid"] == "on", X["色"] == "红"
    is_ripe = (gap * X["size"] > 0) ^ (rng.random(len(X)) < 0.05)
    is_sour = (on ^ red ^ (X["washed"] == 1)) & (rng.random(len(X)) < 0.4 + 0.6 * (on ^ red))
    y = np.array(["ripe", "sour", "坏"])[np.where(is_sour, 1, np.where(is_ripe | (gap > 0.1), 0, 2))]
    return X, y


def main():
    folder = Path(__file__).parent.parent / "tests" / "saved" / f"format-{FORMAT}"
    folder.mkdir(parents=True)
    X, y = table(400)
    models = {name: model.set_params(kinds=KINDS).fit(X, y) for name, model in MIXED.items()}
    models |= {type(model).__name__: model.fit(X[["apples", "pears", "washed"]], y) for model in SINGLE}
    models["scorecard"] = tb.Scorecard(kinds=KINDS).fit(X, y == "ripe")
    deep = tb.TallyClassifier(max_order=3, kinds=KINDS | {"note": "ignore", "picked": "ignore"})
    models["tally-deep"] = deep.fit(*deep_table(X))
    for name, model in models.items():
        model.save(folder / f"{name}.tally")
    X[:8].assign(label=y[:8]).to_csv(folder / "rows.csv", index=False)
    lines = [f'"{name}": {json.dumps(model.predict_proba(X[:8]).tolist())}' for name, model in models.items()]
    (folder / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
