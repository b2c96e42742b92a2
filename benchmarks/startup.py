"""Whole commands on Pima: the first run, which compiles, and later ones beside a pandas + scikit-learn script.

python benchmarks/startup.py
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from measuring import print_header, print_row, print_setting, ratio, seconds, spelled

from tallybayes.data.read.files import input_files

THEIR_TRAIN = """
import pickle, pandas as pd
from sklearn.naive_bayes import GaussianNB
table = pd.read_csv("pima.csv")
pickle.dump(GaussianNB().fit(table.iloc[:, :-1], table.iloc[:, -1]), open("model.pickle", "wb"))
"""
THEIR_PREDICT = """
import pickle, pandas as pd
table, model = pd.read_csv("pima.csv"), pickle.load(open("model.pickle", "rb"))
table[["p_0", "p_1"]] = model.predict_proba(table.iloc[:, :-1])
table.to_csv("theirs.csv", index=False)
"""
FIRST_RUNS = [
    "evaluate example:watermelon --model nb",
    "evaluate example:pima --model nb",
    "evaluate example:pima",
]


def python(folder, *arguments, kernels="warm"):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, kernels))}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, check=True)


def main(folder):
    def command(line, **options):
        return partial(python, folder, "-m", "tallybayes", *line.split(), **options)

    Path(folder, "pima.csv").write_bytes(input_files("example:pima")[0].read_bytes())
    print_header("Command", "Time", "pandas + scikit-learn", "Ratio")
    print_row("`--help`", spelled(seconds(command("--help"))), "", "")
    for line, script in [
        ("train pima.csv --model nb -o nb.tally", THEIR_TRAIN),
        ("predict nb.tally pima.csv -o ours.csv", THEIR_PREDICT),
        ("train pima.csv -o default.tally", THEIR_TRAIN),
    ]:
        command(line)()
        times = [seconds(call, 4) for call in (command(line), partial(python, folder, "-c", script))]
        print_row(f"`{line}`", *map(spelled, times), ratio(*times))
    for number, line in enumerate(FIRST_RUNS):
        start = time.perf_counter()
        command(line, kernels=f"cold{number}")()
        print_row(f"`{line}`, first run", spelled(time.perf_counter() - start), "", "")


if __name__ == "__main__":
    print_setting("scikit-learn", "pandas")
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
