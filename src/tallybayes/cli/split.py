"""tallybayes split"""

import codecs
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tallybayes.cli.options import Data, Reading, Seed
from tallybayes.cli.terminal import counted, notice
from tallybayes.errors import DataError, OptionError

if TYPE_CHECKING:
    from tallybayes.data.schema import Schema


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
    from tallybayes.data.read.files import input_files, open_data
    from tallybayes.data.write.output import refuse_input, with_numbers, write_tables
    from tallybayes.training.folds import Census, Holdout

    options, paths = reading.options(), {False: output / "train.csv", True: output / "test.csv"}
    inputs = input_files(data, options)
    for path in paths.values():
        refuse_input(path, inputs)
    _check_folder(output, paths.values())
    with working("Splitting", None) as threads:
        source = open_data(data, options, keep_cells=True)
        if source.read(0).cells.num_columns <= source.schema.n_columns:
            raise DataError(
                f"{source.name} is too wide to be written as CSV. `evaluate --holdout` needs no files, "
                "and in Python the matrix from read_data can be split."
            )
        census = Census.of(source, threads)
        tell_what_was_read(source, census.n_rows, len(census.classes))
        folds = Holdout.of_share(census, holdout, seed)
        output.mkdir(parents=True, exist_ok=True)

        def side(is_test: bool, batch: Batch) -> object:
            cells = batch.cells.filter(arrow.from_numpy((folds.of(batch) == 0) == is_test))
            return with_numbers(cells, decimal=",")  # Between commas, 1,250 would come back as 1250.

        for is_test, path in paths.items():
            n_rows = write_tables(threads.map(source, partial(side, is_test)), path)
            notice(f"Wrote {counted(n_rows, 'row')} to {path}.")
    if unlabelled := census.n_rows - int(census.counts.sum()):
        notice(f"The training file has the {counted(unlabelled, 'row')} without a label.")
    _tell_what_csv_loses(source.schema, paths[False])


def _check_folder(folder: Path, paths: Iterable[Path]) -> None:
    """Refuse to replace files that are not an earlier split: a download often has these very names."""
    if folder.is_file():
        raise OptionError(f"{folder} is a file. Name a folder for train.csv and test.csv.")
    headers = {path: _first_line(path) for path in paths}
    there = [path for path, header in headers.items() if header]
    if there and (len(set(headers.values())) > 1 or not headers[there[0]].startswith(codecs.BOM_UTF8)):
        raise OptionError(f"{there[0]} is there already, and would be lost. Name another folder.")


def _first_line(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.readline()


def _tell_what_csv_loses(schema: "Schema", path: Path) -> None:
    """CSV records neither the target nor the kinds, so say where they will be taken otherwise."""
    from tallybayes.data.overview import listed
    from tallybayes.data.read.files import open_data
    from tallybayes.data.read.names import single_columns
    from tallybayes.data.read.options import ReadOptions

    assert schema.target is not None
    try:
        again = open_data(path, ReadOptions(target=schema.target.name)).schema
    except DataError as error:
        notice(f"Reading it will need an option. {error}")
        return
    kinds = {column.name: column.kind for column in again.columns}
    changed = [
        f"{one.name}={one.kind}"
        for one in single_columns(schema)
        if kinds.get(one.name, "ignore") != one.kind
    ]
    if changed:
        notice(f"CSV does not record kinds. For the same model, give --kind for {listed(changed, 5)}.")
