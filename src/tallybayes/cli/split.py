"""tallybayes split"""

from pathlib import Path
from typing import Annotated

from typer import Option

from tallybayes.cli.options import Data, Reading, Seed
from tallybayes.cli.terminal import counted, notice


def split(
    data: Data,
    output: Annotated[
        Path, Option("-o", "--output", metavar="DIR", help="The folder for train.csv and test.csv.")
    ],
    reading: Reading,
    holdout: Annotated[float, Option(metavar="SHARE", help="The share of each class to test on.")] = 0.33,
    seed: Seed = 0,
) -> None:
    """Write the stratified split that `evaluate --holdout` uses to two files."""
    from functools import partial

    from tallybayes.cli.running import tell_what_was_read, working
    from tallybayes.data import arrow
    from tallybayes.data.batch import Batch
    from tallybayes.data.files import input_files, open_data
    from tallybayes.data.output import check_output, write_tables
    from tallybayes.training.folds import Census, Holdout

    options, paths = reading.options(), {False: output / "train.csv", True: output / "test.csv"}
    inputs = input_files(data, options)
    with working("Splitting", None) as threads:
        source = open_data(data, options, keep_cells=True)
        census = Census.of(source, threads)
        tell_what_was_read(source, census.n_rows, len(census.classes))
        folds = Holdout.of_share(census, holdout, seed)
        output.mkdir(parents=True, exist_ok=True)
        for path in paths.values():
            check_output(path, inputs)

        def side(is_test: bool, batch: Batch) -> object:
            return batch.cells.filter(arrow.from_numpy((folds.of(batch) == 0) == is_test))

        for is_test, path in paths.items():
            n_rows = write_tables(threads.map(source, partial(side, is_test)), path, inputs=inputs)
            notice(f"Wrote {counted(n_rows, 'row')} to {path}.")
    if unlabelled := census.n_rows - int(census.counts.sum()):
        notice(f"The training file has the {counted(unlabelled, 'row')} without a label.")
