"""Gaussian naive Bayes on the Pima diabetes data: a saved 67/33 split, the prior, and the regression grid.

python examples/diabetes.py
"""

from pathlib import Path

import numpy as np
from pyarrow import csv

import tallybayes as tb

out = Path("diabetes-lesson")
out.mkdir(exist_ok=True)
pima = tb.read_data("example:pima")

# 1. Hold out a third of each class, and save both parts, so that anyone can repeat the test.
is_test = ~np.isnan(tb.cross_validate(tb.NaiveBayes(), pima.X, pima.y, holdout=0.33).proba[:, 0])
table = pima.X.append_column("Outcome", [pima.y])
csv.write_csv(table.filter(~is_test), out / "train.csv")
csv.write_csv(table.filter(is_test), out / "test.csv")
train, test = tb.read_data(out / "train.csv"), tb.read_data(out / "test.csv")
print(f"{len(train.y)} rows to train on, {len(test.y)} to test on")
print(f"Always answering 0 is right on {np.mean(test.y == 0):.1%} of the test rows")

# 2. With and without the prior. "Without" means the same prior for both classes.
for prior in ("empirical", "uniform"):
    predicted = tb.NaiveBayes(prior=prior).fit(train.X, train.y).predict(test.X)
    found = np.mean(predicted[test.y == 1] == 1)
    print(f"{prior} prior: accuracy {np.mean(predicted == test.y):.1%}, diabetics found {found:.1%}")

# 3. One split is one draw. See how far the accuracy moves with the seed.
splits = tb.cross_validate(tb.NaiveBayes(), pima.X, pima.y, holdout=0.33, repeats=20).folds["accuracy"]
print(f"Over 20 splits, accuracy runs from {splits.min():.1%} to {splits.max():.1%}")

# 4. One straight line for each column. No single column explains much.
inspection = tb.Study(pima.X, pima.y, target="Outcome").inspect()
for line in sorted(inspection.regressions.lines, key=lambda line: -line.r_squared):
    print(f"  {line.column:<25} R2 {line.r_squared:.3f}   standardised slope {line.standardised_slope:+.3f}")
tb.figure(inspection.regressions).savefig(out / "regressions.png", dpi=150)

# 5. Nobody has a blood pressure of 0. Does it help to read such zeros as missing?
zeros = next(finding.subjects for finding in inspection.findings if finding.kind == "zeros")
print(f"Zeros that look like missing values: {zeros}")
cleaned = tb.read_data("example:pima", missing=dict.fromkeys(zeros, 0))
for name, data in (("zeros as numbers", pima), ("zeros as missing", cleaned)):
    metrics = tb.cross_validate(tb.NaiveBayes(), data.X, data.y).metrics
    print(f"{name}: accuracy {metrics['accuracy']:.1%}, ROC AUC {metrics['roc_auc']:.3f} (10 folds)")
