"""Naive Bayes from scratch, with nothing but Python's standard library.

python examples/from_scratch.py src/tallybayes/data/examples/iris.csv

The file has a header, and the label in its last column. This gives the probabilities of tallybayes'
NaiveBayes(), provided that every class has some spread in every numeric column.
"""

import csv
import math
import sys
from collections import Counter, defaultdict
from statistics import mean, variance

ALPHA = 1


def read(path):
    """The rows and their labels. A cell is a number, a category, or None where it is empty."""
    with open(path, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        _header, *lines = filter(None, csv.reader(file))
    columns = [typed(cells) for cells in zip(*(line[:-1] for line in lines), strict=True)]
    return list(zip(*columns, strict=True)), [line[-1] for line in lines]


def typed(cells):
    try:
        return [float(cell) if cell else None for cell in cells]
    except ValueError:
        return [cell or None for cell in cells]


def fit(rows, labels):
    """Training is only sorting: each column's values by class, and all the values that it has."""
    values, known = defaultdict(list), defaultdict(set)
    for row, label in zip(rows, labels, strict=True):
        for column, value in enumerate(row):
            if value is not None:
                values[label, column].append(value)
                known[column].add(value)
    return Counter(labels), values, known


def log_gaussian(x, values):
    """The logarithm of the normal density at x, with the mean and sample variance of these values."""
    mu, sigma2 = mean(values), variance(values)
    return -((x - mu) ** 2) / (2 * sigma2) - math.log(2 * math.pi * sigma2) / 2


def log_laplace(x, values, n_categories):
    """The logarithm of x's share of these values, with ALPHA more of each category so that none is 0."""
    return math.log((values.count(x) + ALPHA) / (len(values) + ALPHA * n_categories))


def predict_proba(model, row):
    """Bayes' rule: P(class | row) is in proportion to P(class) times each column's P(value | class)."""
    counts, values, known = model
    scores = {}
    for label, count in counts.items():
        scores[label] = math.log(count / counts.total())
        for column, x in enumerate(row):
            if isinstance(x, float):
                scores[label] += log_gaussian(x, values[label, column])
            elif x in known[column]:  # A missing cell or a new category says nothing.
                scores[label] += log_laplace(x, values[label, column], len(known[column]))
    # Logarithms are added because a product of many small factors would round to zero.
    highest = max(scores.values())
    joints = {label: math.exp(score - highest) for label, score in scores.items()}
    return {label: joint / sum(joints.values()) for label, joint in joints.items()}


def leave_one_out(rows, labels):
    """How many rows are predicted right by a model of all the others."""
    right = 0
    for i, row in enumerate(rows):
        proba = predict_proba(fit(rows[:i] + rows[i + 1 :], labels[:i] + labels[i + 1 :]), row)
        right += max(proba, key=proba.get) == labels[i]
    return right


if __name__ == "__main__":
    rows, labels = read(sys.argv[1])
    print(f"Leave-one-out: {leave_one_out(rows, labels)} of {len(rows)} right")
