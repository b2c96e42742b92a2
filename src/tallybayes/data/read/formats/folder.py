"""A folder of texts, with one subfolder for each class."""

from pathlib import Path

from tallybayes.data import arrow
from tallybayes.data.limits import MAX_CELL_BYTES
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import StoredTable, in_file, memory_pieces, text_and_label_names
from tallybayes.data.read.text import open_text
from tallybayes.data.schema import Schema
from tallybayes.errors import DataError
from tallybayes.messages import Message, plural

_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


def read_folder(path: Path, name: str, options: ReadOptions, schema: Schema | None) -> StoredTable:
    """One row for each file: its name, its text and its subfolder. A flat folder gives no labels."""
    found = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
    found = [
        file
        for file in found
        if file.name.lower() not in _SYSTEM_FILES
        and not any(part.startswith((".", "__")) for part in file.parts)
    ]
    files = [file for file in found if len(file.parts) > 1] or (found if schema else [])
    if not files:
        raise DataError(
            "the folder has no data files, and no subfolder of texts for each class. Name a file."
        )
    names = [file.as_posix() for file in files]
    texts = [_text(path / file, name, options.encoding) for file, name in zip(files, names, strict=True)]
    labels = [file.parts[0] if len(file.parts) > 1 else "" for file in files]
    left = len(found) - len(files)
    return StoredTable(
        name,
        ["file", *text_and_label_names(schema, "class")],
        memory_pieces(arrow.table_of(list(map(arrow.texts, (names, texts, labels)))), names, Message("file")),
        kinds={0: "ignore", 1: "text"},
        target=2,
        notes=[
            plural(
                "Skipped {n} file outside the subfolders.", "Skipped {n} files outside the subfolders.", left
            )
        ]
        * bool(left),
    )


def _text(path: Path, name: str, encoding: str | None) -> str:
    with in_file(name):
        text = open_text(path, encoding)
        if text.size > MAX_CELL_BYTES:
            raise DataError(
                "it is past the limit of {most} MB for one text. Shorten it.", most=MAX_CELL_BYTES >> 20
            )
        return text.string()
