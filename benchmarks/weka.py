"""AODE beside Weka's, on the same discrete table, without Java's start or the reading of files.

python benchmarks/weka.py [--jar /usr/share/java/weka.jar]

Needs a JDK, Debian's `weka`, and TALLYBAYES_TEST_DATA. Both sides train on all the rows and predict them all.
Weka is timed in its first run, as its users meet it, and in the best of five, when Java has compiled it.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
from measuring import print_header, print_row, print_setting, ratio, seconds, spelled

import tallybayes as tb

TIMER = """
import weka.core.*;
public class Timer {
    public static void main(String[] arguments) throws Exception {
        Instances rows = new Instances(new java.io.FileReader(arguments[0]));
        rows.setClassIndex(rows.numAttributes() - 1);
        long fit = Long.MAX_VALUE, predict = Long.MAX_VALUE;
        int right = 0;
        for (int run = 0; run < 5; run++) {
            long start = System.nanoTime();
            weka.classifiers.bayes.AODE model = new weka.classifiers.bayes.AODE();
            model.buildClassifier(rows);
            long built = System.nanoTime();
            right = 0;
            for (int i = 0; i < rows.numInstances(); i++) {
                Instance row = rows.instance(i);
                if (Utils.maxIndex(model.distributionForInstance(row)) == row.classValue()) right++;
            }
            fit = Math.min(fit, built - start);
            predict = Math.min(predict, System.nanoTime() - built);
            if (run == 0) System.out.println((fit + predict) / 1e9);
        }
        System.out.println(fit / 1e9 + " " + predict / 1e9 + " " + right);
    }
}
"""


def wekas_times(table, jar):
    with tempfile.TemporaryDirectory() as folder:
        header = [
            f"@attribute c{j} {{{','.join(table[name].cat.categories)}}}" for j, name in enumerate(table)
        ]
        rows = table.to_csv(header=False, index=False)
        Path(folder, "rows.arff").write_text("\n".join(["@relation rows", *header, "@data", rows]))
        Path(folder, "Timer.java").write_text(TIMER)
        command = ["java", "-cp", jar, "Timer.java", "rows.arff"]
        return list(
            map(float, subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout.split())
        )


def compare(name, jar):
    table = pd.read_csv(
        Path(os.environ["TALLYBAYES_TEST_DATA"], "tables", f"{name}.csv.gz"), dtype=str
    ).astype("category")
    X, y, model = table.iloc[:, :-1], table.iloc[:, -1], tb.AODE()
    right = (model.fit(X, y).predict(X) == y).sum()
    ours = [seconds(lambda: model.fit(X, y).model_.scorer), seconds(lambda: model.predict_proba(X))]
    cold, *theirs, their_right = wekas_times(table, jar)
    cells = [f"{spelled(a)} / {spelled(b)}" for a, b in zip(ours, theirs, strict=True)]
    print_row(
        name, *cells, ratio(sum(ours), cold), ratio(sum(ours), sum(theirs)), f"{right:,} / {their_right:,.0f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jar", default="/usr/share/java/weka.jar")
    print_setting()
    print_header(
        "Table",
        "fit, ours / Weka",
        "predict, ours / Weka",
        "Both, to its first run",
        "to its best",
        "Rows right, ours / Weka",
    )
    for table_name in ("letter", "splice"):
        compare(table_name, parser.parse_args().jar)
