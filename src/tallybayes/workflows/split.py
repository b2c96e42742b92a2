"""Writing a stratified hold-out split as two files."""

import codecs
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from tallybayes.data import arrow
from tallybayes.data.batch import Batch
from tallybayes.data.overview import listed
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.schema import Schema
from tallybayes.data.write.output import refuse_input, with_numbers, write_tables
from tallybayes.errors import DataError, OptionError
from tallybayes.messages import Message, Setting
from tallybayes.training.folds import ClassCounts, Holdout
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.reading import Files, count_of_rows, tell_what_was_read


def split(
    data: Files, monitor: Monitor, folder: Path, holdout: float = 0.33, seed: int = 0
) -> dict[Path, int]:
    """Write train.csv and test.csv as a hold-out evaluation splits them. Gives the rows of each."""
    paths, written = {False: folder / "train.csv", True: folder / "test.csv"}, {}
    inputs = data.on_disk()
    for path in paths.values():
        refuse_input(path, inputs)
    _check_folder(folder, paths.values())
    with monitor.working(Message("Splitting")) as threads:
        source = data.open(keep_cells=True)
        if source.read(0).cells.num_columns <= source.schema.n_columns:
            raise DataError(
                "{data} is too wide to be written as CSV. `evaluate --holdout` needs no files, "
                "and in Python the matrix from read_data can be split.",
                data=source.name,
            )
        class_counts = ClassCounts.of(source, threads)
        tell_what_was_read(monitor, source, class_counts.n_rows, len(class_counts.classes))
        folds = Holdout.of_share(class_counts, holdout, seed)
        folder.mkdir(parents=True, exist_ok=True)

        def side(is_test: bool, batch: Batch) -> object:
            cells = batch.cells.filter(arrow.from_numpy((folds.of(batch) == 0) == is_test))
            return with_numbers(cells, decimal=",")  # Between commas, 1,250 would come back as 1250.

        for is_test, path in paths.items():
            written[path] = write_tables(threads.map(source, partial(side, is_test)), path)
            monitor.notice(Message("Wrote {rows} to {path}.", rows=count_of_rows(written[path]), path=path))
    if unlabelled := class_counts.n_unlabelled:
        monitor.notice(
            Message("The training file has the {rows} without a label.", rows=count_of_rows(unlabelled))
        )
    monitor.notice(*_what_csv_loses(source.schema, paths[False]))
    return written


def _check_folder(folder: Path, paths: Iterable[Path]) -> None:
    """Refuse to replace files that are not an earlier split: a download often has these very names."""
    if folder.is_file():
        raise OptionError("{path} is a file. Name a folder for train.csv and test.csv.", path=folder)
    headers = {path: _first_line(path) for path in paths}
    there = [path for path, header in headers.items() if header]
    if there and (len(set(headers.values())) > 1 or not headers[there[0]].startswith(codecs.BOM_UTF8)):
        raise OptionError("{path} is there already, and would be lost. Name another folder.", path=there[0])


def _first_line(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.readline()


def _what_csv_loses(schema: Schema, path: Path) -> list[str]:
    """CSV records neither the target nor the kinds, so say where they will be inferred differently."""
    assert schema.target is not None
    try:
        again = Files([path], ReadOptions(target=schema.target.name)).open().schema
    except DataError as error:
        return [Message("Reading it will need an option. {cause}", cause=error)]
    kinds = {column.name: column.kind for column in again.columns}
    columns = schema.single_columns
    changed = [f"{one.name}={one.kind}" for one in columns if kinds.get(one.name, "ignore") != one.kind]
    if not changed:
        return []
    return [
        Message(
            "CSV does not record kinds. For the same model, give {option} for {names}.",
            option=Setting("kinds"),
            names=listed(changed, 5),
        )
    ]
