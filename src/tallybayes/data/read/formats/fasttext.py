"""fastText files: a text on each line, with its label as a word that starts with `__label__`."""

import re

from tallybayes.data import arrow
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import StoredTable, memory_pieces, text_and_label_names
from tallybayes.data.read.text import TextFile
from tallybayes.data.schema import Schema
from tallybayes.errors import DataError

_LABEL = re.compile(r"(?<!\S)__label__(\S+?)(?: ?,)?(?!\S)")


def read_fasttext(text: TextFile, name: str, options: ReadOptions, schema: Schema | None) -> StoredTable:
    """One row for each line that is not blank."""
    lines = {number: line for number, line in enumerate(text.string().split("\n"), 1) if line.strip()}
    texts, labels = [], []
    for number, line in lines.items():
        pieces = _LABEL.split(line)
        if len(set(pieces[1::2])) > 1:
            raise DataError(
                "line {line} has several labels, but a row belongs to one class. Keep one label a line.",
                line=number,
            )
        texts.append("".join(pieces[::2]).strip())
        labels.append("".join(pieces[1:2]))
    table = arrow.table_of([arrow.texts(texts), arrow.texts(labels)])
    return StoredTable(
        name,
        text_and_label_names(schema, "label"),
        memory_pieces(table, list(lines)),
        kinds={0: "text"},
        target=1,
    )
