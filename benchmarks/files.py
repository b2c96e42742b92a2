"""Training and predicting from large files, whole process against whole process.

    python benchmarks/files.py [--megabytes 1000] [--folder DIR] [--repeats 3]

Writes a numeric CSV of that size (sorted by label), one a tenth as large, and the same rows as Parquet. Then
it runs the command line, and a pandas + scikit-learn script that does the same job.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

COLUMNS, CLASSES = 20, 5
BLOCK_ROWS = 10_000

OURS = "from tallybayes.cli import main; main()"
PEER_TRAIN = """
import pickle, sys
import pandas
from sklearn.naive_bayes import GaussianNB
X = (pandas.read_csv if sys.argv[1].endswith("csv") else pandas.read_parquet)(sys.argv[1])
y = X.pop("label")
with open(sys.argv[2], "wb") as file:
    pickle.dump(GaussianNB().fit(X, y), file)
"""
PEER_PREDICT = """
import pickle, sys
import pandas
with open(sys.argv[1], "rb") as file:
    model = pickle.load(file)
rows = pandas.read_csv(sys.argv[2])
proba = model.predict_proba(rows.drop(columns="label"))
rows["predicted"] = model.classes_[proba.argmax(axis=1)]
rows[[f"p_{label}" for label in model.classes_]] = proba
rows.to_csv(sys.argv[3], index=False)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def write_rows(path, megabytes):
    """A CSV of about that size and its Parquet twin. Gives the number of rows."""
    random = np.random.default_rng(0)
    n_blocks = max(CLASSES, round(megabytes * 1e6 / (BLOCK_ROWS * (9.2 * COLUMNS + 2))))
    with path.open("wb") as file:
        for block in range(n_blocks):
            label = block * CLASSES // n_blocks
            numbers = random.normal(label / 4, 1, (COLUMNS, BLOCK_ROWS)).round(6)
            table = pa.table({**{f"x{j}": x for j, x in enumerate(numbers)}, "label": [label] * BLOCK_ROWS})
            options = pyarrow.csv.WriteOptions(include_header=block == 0, quoting_style="none")
            pyarrow.csv.write_csv(table, file, options)
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(path), path.with_suffix(".parquet"))
    return n_blocks * BLOCK_ROWS


def run(script, *arguments):
    """The wall time of a process, and its largest resident size, which is sampled every 10 ms."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as errors:
        process = psutil.Popen(
            [sys.executable, "-c", script, *arguments], stdout=subprocess.DEVNULL, stderr=errors
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        if process.returncode:
            errors.seek(0)
            sys.exit(errors.read().decode(errors="replace"))
    return Cost(time.perf_counter() - start, peak / 1e6)


def measure(folder, megabytes, repeats):
    def best(*command):
        first = run(*command)
        return min([first, *(run(*command) for _ in range(repeats - 1) if first.seconds < 30)])

    small, large = folder / "small.csv", folder / "large.csv"
    model, pickled, output = folder / "model.tally", folder / "model.pickle", folder / "predicted.csv"
    rows = [write_rows(small, megabytes / 10), write_rows(large, megabytes)]
    print(f"{rows[1]:,} rows of {COLUMNS} numbers and a label: {large.stat().st_size / 1e6:,.0f} MB of CSV")
    print(f"The small file has {rows[0]:,} rows.\n")

    def train(path):
        return OURS, "train", path, "--model", "nb", "-o", model

    def predict(path):
        return OURS, "predict", model, path, "-o", output

    run(*train(small))  # These first runs compile the kernels.
    run(*predict(small))
    jobs = {
        "train, Parquet": (train, ".parquet", lambda path: (PEER_TRAIN, path, pickled)),
        "train, CSV": (train, ".csv", lambda path: (PEER_TRAIN, path, pickled)),
        "predict, CSV to CSV": (predict, ".csv", lambda path: (PEER_PREDICT, pickled, path, output)),
    }
    print("| Job | tallybayes | pandas + scikit-learn | Faster by | Against the small file |")
    print("| --- | --- | --- | --- | --- |")
    for name, (command, suffix, peer_command) in jobs.items():
        tenth, ours = best(*command(small.with_suffix(suffix))), best(*command(large.with_suffix(suffix)))
        peer = best(*peer_command(large.with_suffix(suffix)))
        print(
            f"| {name} | {ours.seconds:.1f} s, {ours.megabytes:,.0f} MB "
            f"| {peer.seconds:.1f} s, {peer.megabytes:,.0f} MB | {peer.seconds / ours.seconds:.1f}x "
            f"| {ours.seconds / tenth.seconds:.1f}x the time, "
            f"{ours.megabytes / tenth.megabytes:.2f}x the memory |",
            flush=True,
        )
    tenth, ours = (best(OURS, "train", path, "-o", model) for path in (small, large))
    growth = (
        f"{ours.seconds / tenth.seconds:.1f}x the time, {ours.megabytes / tenth.megabytes:.2f}x the memory"
    )
    print(f"| train the default model, CSV | {ours.seconds:.1f} s, {ours.megabytes:,.0f} MB | | | {growth} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=float, default=1000, help="the size of the large CSV")
    parser.add_argument("--folder", help="where the files are written for the length of the run")
    parser.add_argument(
        "--repeats", type=int, default=3, help="runs of each command under 30 s; the fastest counts"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        measure(Path(folder), options.megabytes, options.repeats)


if __name__ == "__main__":
    main()
