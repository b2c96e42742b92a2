"""Files, folders, patterns, standard input and examples as a source."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tallybayes.data.compression import plain_suffix
from tallybayes.data.examples import PREFIX, example_file
from tallybayes.data.read.formats.idx import IDX_IMAGES
from tallybayes.data.read.formats.registry import BY_SUFFIX, Stored, read_file
from tallybayes.data.read.matrices import matrix_source
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import StoredTable, in_file
from tallybayes.data.read.tables import Keep, table_source
from tallybayes.data.read.text import STDIN
from tallybayes.data.schema import Column, Schema
from tallybayes.data.source import Source
from tallybayes.errors import DataError, OptionError
from tallybayes.messages import Message

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Sequence[AnyPath]

_DEFAULTS = ReadOptions()


def open_data(
    paths: Paths,
    options: ReadOptions = _DEFAULTS,
    *,
    schema: Schema | None = None,
    labelled: bool = True,
    keep_cells: Keep = False,
) -> Source:
    """The rows of some files, in order. A path may be a pattern, a folder, `-` or `example:NAME`.

    Given a `schema`, nothing is inferred: columns are matched by name, or by position where a file has no
    header, and the target is needed only if `labelled`. `keep_cells` puts the rows as read in `Batch.cells`.

    >>> open_data("example:iris").n_rows
    150
    """
    files = [found for given in _each(paths) for found in _expand(given, options)]
    if not files:
        raise OptionError("Name a file to read.")
    if options.target is None and files[0][1].lower() == f"{PREFIX}diabetes":
        options = replace(options, target="progression")  # It has no classes to be told by.
    stored = _read_all(files, options, schema)
    name = (
        Message("{names} and {n:,} more", names=stored[0].name, n=len(files) - 1)
        if files[1:]
        else stored[0].name
    )
    tables = [file for file in stored if isinstance(file, StoredTable)]
    if len(tables) == len(stored):
        return table_source(tables, name, options, schema, labelled, keep_cells)
    return matrix_source(stored, name, options, schema, labelled, keep_cells)


def official_test(
    paths: Paths, options: ReadOptions = _DEFAULTS, *, schema: Schema, keep_cells: Keep = False
) -> Source | None:
    """The test rows that were published with these training rows, if there are any."""
    first, *others = _each(paths)
    if others or not (first.startswith(PREFIX) or Path(first).is_dir()):
        return None
    path, name = _expand(first, options)[0]
    test = path.with_name(path.name.replace("train", "t10k", 1))
    if not IDX_IMAGES.search(path.name) or test == path or not test.exists():
        return None
    return replace(
        open_data(test, options, schema=schema, keep_cells=keep_cells),
        name=Message("{name} (test rows)", name=name),
    )


def input_files(paths: Paths, options: ReadOptions = _DEFAULTS) -> list[Path]:
    """The files that `open_data` would read, so that no output is written over one."""
    files: list[Path] = []
    for path, _ in (found for given in _each(paths) for found in _expand(given, options)):
        if path.is_dir():
            files += path.rglob("*")
        elif IDX_IMAGES.search(path.name):
            files += path.parent.glob("*idx[0-9]*")
        else:  # The shell may have joined a file to standard input.
            files.append(Path("/dev/stdin") if path == STDIN else path)
    return [file for file in files if file.is_file()]


def _each(paths: Paths) -> list[str]:
    if (hasattr(paths, "shape") and len(paths.shape) > 1) or hasattr(paths, "read"):
        raise DataError(
            "Give the path of a file, not a {name}. A table goes straight to fit.", name=type(paths).__name__
        )
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]


def _expand(given: str, options: ReadOptions) -> list[tuple[Path, str]]:
    """The inputs that one argument stands for, each with its name for messages."""
    if given == "-":
        return [(STDIN, Message("standard input"))]
    if given.startswith(PREFIX):
        return [(example_file(given.removeprefix(PREFIX), options.examples), given)]
    path = Path(given).expanduser()
    if path.is_dir():
        return [(found, str(found)) for found in _in_folder(path)]
    if path.exists():
        return [(path.absolute() if path == STDIN else path, given)]
    if matches := sorted(glob.glob(str(path), recursive=True), key=_natural):  # noqa: PTH207
        return [(Path(match), match) for match in matches if Path(match).is_file()]
    if re.match(r"\w+://", given):
        raise DataError("{given}: only local files are read. Download it first.", given=given)
    raise DataError(
        "{given}: there is no such file. Check its name, and the folder that you are in.", given=given
    )


def _natural(name: str) -> list[str]:
    """A key that puts part2 before part10."""
    return [piece.zfill(20) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", name)]


def _in_folder(folder: Path) -> list[Path]:
    """A folder's data files, or the folder itself if it holds texts."""
    entries = sorted(folder.iterdir(), key=lambda entry: _natural(entry.name))
    entries = [entry for entry in entries if not entry.name.startswith((".", "_", "~$"))]
    files = [entry for entry in entries if entry.is_file()]
    if images := [file for file in files if IDX_IMAGES.search(file.name)]:
        return [next((file for file in images if file.name.startswith("train")), images[0])]
    tables = [file for file in files if _is_table(file)]
    if len(entries) - len(files) < 2:
        return tables or [folder]
    if any(_is_table(file) for entry in entries if entry.is_dir() for file in entry.iterdir()):
        raise DataError(
            "{folder}: it has tables in subfolders. Name them with a pattern, as in '{folder}/*/*.csv'.",
            folder=folder,
        )
    return [folder]


def _is_table(file: Path) -> bool:
    return plain_suffix(file.name) in BY_SUFFIX


def _read_all(files: list[tuple[Path, str]], options: ReadOptions, schema: Schema | None) -> list[Stored]:
    first = _read(*files[0], options, schema)
    if schema is None and isinstance(first, StoredTable) and len(files) > 1:
        # The first file's names are what the headers of the others are known by.
        schema = Schema(tuple(Column(name, "ignore") for name in first.names), named=first.named)
    return [first, *(_read(path, name, options, schema) for path, name in files[1:])]


def _read(path: Path, name: str, options: ReadOptions, schema: Schema | None) -> Stored:
    with in_file(name):
        try:
            return read_file(path, name, options, schema)
        except PermissionError:
            raise DataError("it may not be read. Close it in other programs, and check its rights.") from None
