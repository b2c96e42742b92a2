"""The file formats, and which one a file is in.

To add a format, write a module here with a function `read_NAME(file, name, options, schema)` that returns a
`StoredTable` or a `StoredMatrix`, and add a line to `FORMATS`. Kinds, targets and batches follow from that.
"""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from tallybayes.data.compression import inner_suffix
from tallybayes.data.read.formats.arff import read_arff
from tallybayes.data.read.formats.delimited import read_delimited
from tallybayes.data.read.formats.fasttext import read_fasttext
from tallybayes.data.read.formats.folder import read_folder
from tallybayes.data.read.formats.idx import IDX_IMAGES, read_idx
from tallybayes.data.read.formats.jsonl import read_jsonl
from tallybayes.data.read.formats.libsvm import read_libsvm
from tallybayes.data.read.formats.parquet import read_parquet
from tallybayes.data.read.formats.variables import read_variables
from tallybayes.data.read.formats.workbook import read_workbook
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import StoredMatrix, StoredTable
from tallybayes.data.read.text import STDIN, open_text
from tallybayes.data.schema import Schema
from tallybayes.errors import DataError, OptionError
from tallybayes.messages import Message, Setting

Stored = StoredTable | StoredMatrix


@dataclass(frozen=True)
class Format:
    """A reader, and what its files are known by."""

    read: Callable[..., Stored]
    suffixes: str
    start: bytes | None = None
    """How a text format begins. Its reader is given a `TextFile`, and any other reader a path."""


FORMATS = (
    Format(read_workbook, ".xlsx .xlsm .xlsb .xls .ods"),
    Format(read_parquet, ".parquet .pq"),
    Format(read_variables, ".mat .npz"),
    Format(read_arff, ".arff", rb"(?i)(\s|%.*+)*+@relation"),
    Format(read_jsonl, ".jsonl .ndjson .json", rb'\s*\[?\s*\{\s*"'),
    Format(
        read_libsvm,
        ".libsvm .svm .svmlight",
        rb"(\s|#.*+)*+[-+]?[\d.]+( +qid:\d+)?([ \t]+\d+:[-+.\deE]+)++[ \t]*([\r\n#]|[\d:]*\Z)",
    ),
    Format(read_fasttext, ".fasttext .ftxt", rb"\s*(.*[ \t])?__label__\S"),
    Format(read_delimited, ".csv .tsv .tab .data", rb""),
)
"""Where a name shows no format, the first whose `start` fits is taken."""

BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes.split()}

_FOREIGN = (
    ("Stata", ".dta", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00", "export delimited"),
    ("SPSS", ".sav .zsav .por", rb"\$FL[23]", "File > Export > CSV Data"),
    ("SAS", ".sas7bdat .xpt", rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "PROC EXPORT"),
    ("R", ".rds .rda .rdata", rb"RD[XA][23]\n", "write.csv"),
    ("Feather", ".feather .arrow", rb"ARROW1\x00", "pandas.read_feather(...).to_csv"),
    ("pickle", ".pkl .pickle", rb"\x80[\x04\x05]\x95", "DataFrame.to_csv"),
    ("SQLite", ".sqlite .sqlite3", rb"SQLite format 3\x00", "sqlite3 -header -csv"),
)
"""Formats that are not read: the name, the suffixes, the first bytes, and what exports CSV."""


def read_file(path: Path, name: str, options: ReadOptions, schema: Schema | None) -> Stored:
    """Open a file, a folder of texts or standard input with the reader of its format."""
    found = _format_of(path)
    if options.sheet is not None and not (found and found.read is read_workbook):
        raise OptionError(
            "{sheet} is for workbooks, and {name} is not one.", sheet=Setting("sheet"), name=name
        )
    if found and found.start is None:
        return found.read(path, name, options, schema)
    text = open_text(path, options.encoding)
    head = text.read(0, 1 << 16).removeprefix(codecs.BOM_UTF8)
    found = found or next(each for each in FORMATS if each.start is not None and re.match(each.start, head))
    stored = found.read(text, name, options, schema)
    if isinstance(stored, StoredMatrix) or options.encoding or text.encoding.startswith("utf"):
        return stored
    note = Message(
        "Read it as {found}. If that is wrong, use {encoding}.",
        found=text.encoding,
        encoding=Setting("encoding"),
    )
    return replace(stored, notes=[note, *stored.notes])


def _format_of(path: Path) -> Format | None:
    """The format that a name shows, if it shows one. A known format that cannot be read is refused."""
    if path != STDIN and path.is_dir():
        return Format(read_folder, "")
    if IDX_IMAGES.search(path.name):
        return Format(read_idx, "")
    suffix, start = inner_suffix(path), b""
    if suffix == ".tally":
        raise DataError(
            "it is a saved model, not data. Give a table here; `show` and `predict` take a model first."
        )
    if path != STDIN and path.is_file():
        with path.open("rb") as file:
            start = file.read(32)
    for program, suffixes, signature, export in _FOREIGN:
        if suffix in suffixes.split() or re.match(signature, start):
            raise DataError(
                "it is in the {program} format, which is not read. Save it as CSV ({export}).",
                program=program,
                export=export,
            )
    return BY_SUFFIX.get(suffix)
