"""Naive Bayes assumes independent columns. Iris breaks that assumption: does dropping a column help?

python examples/iris.py
"""

from pathlib import Path

import tallybayes as tb

out = Path("iris-lesson")
out.mkdir(exist_ok=True)
iris = tb.read_data("example:iris")
study = tb.Study(iris.X, iris.y, tb.NaiveBayes(), repeats=5)

# 1. The assumption is about the columns within each class, so that is the figure to look at.
correlations = study.inspect().correlations
for pair in correlations.dependent:
    print(f"{pair.first} and {pair.second}: {pair.overall:+.2f} overall, {pair.within:+.2f} within a class")
tb.figure(correlations).savefig(out / "correlations.png", dpi=150)

# 2. Drop each column in turn, on the same folds.
dropped = study.drop_columns()
print(f"All columns: accuracy {dropped.accuracy:.1%}, log loss {dropped.log_loss:.3f}")
for without in dropped.without:
    print(f"Without {without.column}: accuracy {without.accuracy:.1%}, log loss {without.log_loss:.3f}")
tb.figure(dropped).savefig(out / "dropped.png", dpi=150)

# 3. One flower is 0.7 points of accuracy. Is keeping only the best two columns better than chance?
_, two = study.compare([tb.NaiveBayes(), tb.NaiveBayes(keep=2)]).data_sets[0].models
gap = two.accuracy_difference
print(f"The best two columns: {gap.mean:+.1%} (95% interval {gap.low:+.1%} to {gap.high:+.1%})")
