"""The 17 melons of Zhou Zhihua's Machine Learning: one melon by hand, and then an honest test.

python examples/watermelon.py
"""

import sys
from statistics import NormalDist

import numpy as np

import tallybayes as tb

sys.stdout.reconfigure(errors="backslashreplace")  # For a console that has no Chinese.
melons = tb.read_data("example:watermelon")
X, y = melons.X.drop_columns("编号"), melons.y

# 1. Melon 1 by hand: the prior, times a share for each category, times a density for each number.
for label in ("是", "否"):
    joint = np.mean(y == label)
    for name in X.column_names:
        column = np.array(X[name].to_pylist())
        value, in_class = column[0], column[y == label]
        if column.dtype.kind == "f":
            joint *= NormalDist.from_samples(in_class).pdf(value)
        else:
            joint *= np.mean(in_class == value)
    print(f"by hand, {label}: {joint:.6g}")

model = tb.NaiveBayes(alpha=0).fit(X, y)
worked = model.explain(X).worked(0)
for label, joint in zip(worked.classes, worked.joint, strict=True):
    print(f"tallybayes, {label}: {joint:.6g}")

# 2. A model does well on the rows that it has learned. Leave-one-out tests each melon on the other 16.
print(f"On its own training rows: {np.sum(tb.NaiveBayes().fit(X, y).predict(X) == y)} of 17 right")

# 3. Smoothing, shrinkage, bins and calibration, each by leave-one-out. One melon is 6 points of accuracy.
settings = {
    "no smoothing": tb.NaiveBayes(alpha=0),
    "Laplace smoothing": tb.NaiveBayes(),
    "shrunk variances": tb.NaiveBayes(shrink=5),
    "two bins a number": tb.NaiveBayes("bins", bins=2),
    "calibrated": tb.NaiveBayes(calibration="temperature"),
}
for name, setting in settings.items():
    result = tb.cross_validate(setting, X, y, cv="loo")
    print(f"{name:<18} {result.confusion.trace():>2} of 17 right, log loss {result.metrics['log_loss']:.3f}")
print(f"Saying 50% every time has a log loss of {np.log(2):.3f}")
