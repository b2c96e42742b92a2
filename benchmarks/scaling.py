"""What one row and one merge cost on one thread, and so what ten billion rows would.

python benchmarks/scaling.py

A row is read from CSV and counted. A merge is pickling a tally, unpickling it and adding it to another.
"""

import pickle
import tempfile
from pathlib import Path

import pandas as pd
from measuring import print_header, print_row, print_setting, seconds, spelled
from speed import gaussian, texts

from tallybayes.data.read.files import open_data
from tallybayes.models.catalogue import MODELS
from tallybayes.training.executor import Threads
from tallybayes.training.fitting import fit
from tallybayes.training.passes import count

ROWS = 10**10


def measure(title, path, name):
    source, thread = open_data(path), Threads(1)
    model = fit(MODELS[name](), source, Threads())
    n_rows, n_parts = model.n_rows_read, len(source.parts)
    row = seconds(lambda: count(model.layout, source, thread)) / n_rows
    part = count(model.layout, type(source)(source.schema, source.parts[:1]), thread)
    merge = seconds(lambda: model.tally + pickle.loads(pickle.dumps(part)))
    passes = 1 if model.spec.fixed_layout(source.schema) else 2
    hours = ROWS * (passes * row + merge * n_parts / n_rows) / 3600
    size = f"{len(pickle.dumps(part)) / 1e3:,.0f} kB"
    print_row(
        title, name, f"{row * 1e6:.2f} µs", f"{n_rows // n_parts:,}", size, spelled(merge), f"{hours:.1f}"
    )


if __name__ == "__main__":
    print_setting("pyarrow")
    print_header(
        "Rows",
        "Model",
        "A row",
        "Rows in a part",
        "Its tally",
        "A merge",
        "Estimate for 10 billion rows, core-hours",
    )
    with tempfile.TemporaryDirectory() as folder:
        X, y = gaussian(500_000, 20, 3)
        pd.DataFrame(X.round(5)).add_prefix("c").assign(label=y).to_csv(
            Path(folder, "numbers.csv"), index=False
        )
        X, y = texts(200_000)
        pd.DataFrame({"text": X, "label": y}).to_csv(Path(folder, "texts.csv"), index=False)
        for model_name in ("nb", "aode", "tally"):
            measure("20 numbers", Path(folder, "numbers.csv"), model_name)
        measure("40 words", Path(folder, "texts.csv"), "nb")
