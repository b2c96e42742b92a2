"""The scorecard's log loss, length and speed on tables of two classes, beside optbinning's on request.

    python benchmarks/scorecard.py [business] [tables] [--seed 0] [--optbinning [PYTHON]] [--data DIR]

A table is scored by three stratified, shuffled folds, or by the first of them if it has over 6,000 rows. Only empty
cells are missing. Lines and CPU seconds, which cover fitting and predicting, are means over the folds. optbinning is
its default `Scorecard` with empirical missing values, and its lines are those that hold rows. PYTHON is an
interpreter that has it, if this one has not. The data sets are in the folder that TALLYBAYES_TEST_DATA names.
"""

import argparse
import json
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold


def tallybayes(X, y, unseen):
    """P(the second class) of the unseen rows, and a function that counts the card's lines."""
    import tallybayes as tb

    model = tb.Scorecard().fit(X, y)
    return model.predict_proba(unseen)[:, 1], lambda: len(model.card())


def optbinning(X, y, unseen):
    from optbinning import BinningProcess, Scorecard

    categories = [name for name in X if X[name].dtype.kind not in "if"]
    X, unseen = (rows.astype(dict.fromkeys(categories, object)) for rows in (X, unseen))
    model = Scorecard(BinningProcess(list(X), categorical_variables=categories), LogisticRegression())
    model.fit(X, y, metric_missing="empirical")
    return model.predict_proba(unseen)[:, 1], lambda: int((model.table("detailed")["Count"] > 0).sum())


def measure(method, options):
    """Each table's log loss, lines and CPU seconds."""
    results = {}
    for path in (path for folder in options.folders for path in sorted((options.data / folder).iterdir())):
        X = pd.read_csv(path, keep_default_na=False, na_values=[""])
        classes, y = np.unique(X.pop("class").to_numpy(str), return_inverse=True)
        if len(classes) != 2:
            continue
        splits = list(StratifiedKFold(3, shuffle=True, random_state=options.seed).split(y, y))
        rows, by_fold = splits[0][0][:: 1 + len(y) // 1500], []
        method(X.iloc[rows], y[rows], X.iloc[rows])  # Compiling and loading are not timed.
        for train, test in splits[: 1 if len(y) > 6000 else 3]:
            seen, unseen, start = X.iloc[train], X.iloc[test], time.process_time()
            proba, count_lines = method(seen, y[train], unseen)
            seconds = time.process_time() - start
            loss = -np.log(np.where(y[test], proba, 1 - proba).clip(1e-15)).mean()
            by_fold.append([loss, count_lines(), seconds])
        results[path.name.split(".")[0]] = np.mean(by_fold, axis=0).tolist()
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", default=["business"], help="business by default")
    parser.add_argument("--seed", type=int, default=0, help="shuffles the folds")
    parser.add_argument("--optbinning", nargs="?", const=sys.executable, metavar="PYTHON")
    parser.add_argument("--data", type=Path, default=os.environ.get("TALLYBAYES_TEST_DATA"))
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.data is None:
        parser.error("Set TALLYBAYES_TEST_DATA or give --data.")
    warnings.simplefilter("ignore")
    if options.as_peer:
        print(json.dumps(measure(optbinning, options)))
        return
    from measuring import print_header, print_row, print_setting, ratio, spelled

    print_setting("scikit-learn")
    results = {"Scorecard": measure(tallybayes, options)}
    if options.optbinning:
        command = [options.optbinning, __file__, *sys.argv[1:], "--as-peer"]
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        results["optbinning"] = json.loads(output.splitlines()[-1])
    for by_table in results.values():
        by_table["Mean loss, and totals"] = np.sum(list(by_table.values()), axis=0) / [len(by_table), 1, 1]
    print_header("Table", *(title for name in results for title in (f"{name}: log loss", "Lines", "CPU")))
    for table in results["Scorecard"]:
        found = [by_table[table] for by_table in results.values()]
        print_row(
            table, *(cell for loss, n, cpu in found for cell in (f"{loss:.4f}", f"{n:.0f}", spelled(cpu)))
        )
    if options.optbinning:
        print(f"\nBeside optbinning: {ratio(found[0][2], found[1][2])} as fast.")


if __name__ == "__main__":
    main()
