"""Naive Bayes against AODE, on handwritten digits and on gene expression: ACC, NMI and saved models.

python examples/aode.py [--examples FOLDER] [--rows N]
"""

import argparse
from pathlib import Path

import tallybayes as tb

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--examples", help="a folder that holds the data, or is to receive it")
parser.add_argument("--rows", type=int, default=60_000, help="how many digits to learn from")
given = parser.parse_args()
out = Path("aode-lesson")
out.mkdir(exist_ok=True)
mnist = tb.read_data("example:mnist", examples=given.examples)
lung = tb.read_data("example:lung", examples=given.examples)
digits, labels = mnist.X[: given.rows], mnist.y[: given.rows]


def models(edges):
    """Both see the same bins and are smoothed alike, so they differ only in AODE's pairs of columns."""
    return {"Naive Bayes": tb.NaiveBayes("bins", bins=edges, prior="smoothed"), "AODE": tb.AODE(bins=edges)}


# 1. A pixel is paper or ink, cut at 127. A gene is low (-2), normal (0) or high (2).
studies = [
    (tb.Study(digits, labels, holdout=0.2, rows="all", name="MNIST"), [127]),
    (tb.Study(lung.X, lung.y, cv=5, name="lung"), [-1, 1]),
]
for study, edges in studies:
    comparison = study.compare(models(edges))
    (result,) = comparison.data_sets
    for scored in result.models:
        print(f"{result.data}, {scored.model}: ACC {scored.accuracy:.3f}, NMI {scored.nmi:.3f}")
    gap = result.models[1].accuracy_difference
    print(f"  AODE gains {gap.mean:+.3f} (95% interval {gap.low:+.3f} to {gap.high:+.3f})")
    tb.figure(comparison).savefig(out / f"{result.data.lower()}.png", dpi=150)

# 2. Save each model of the digits, open it again, and test it on the official test rows.
for name, model in models([127]).items():
    path = out / f"{name.lower().replace(' ', '-')}.tally"
    model.fit(digits, labels).save(path)
    accuracy = tb.load(path).score(mnist.X_test[: given.rows], mnist.y_test[: given.rows])
    print(f"{path.name}: {path.stat().st_size / 1e6:.2f} MB, ACC {accuracy:.3f} on the official test rows")
