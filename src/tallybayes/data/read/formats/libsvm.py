"""LIBSVM files: a label, then `index:value` for each cell that is not zero."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tallybayes.data import arrow
from tallybayes.data.limits import MAX_SPARSE_COLUMNS
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import StoredMatrix
from tallybayes.data.read.text import TextFile
from tallybayes.data.schema import Schema
from tallybayes.errors import DataError

_NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_ROW = rf"^([^\s:,]+)?((^|\s+)[0-9]{{1,18}}:({_NUMBER}|(?i:nan)))*$"


def read_libsvm(text: TextFile, name: str, options: ReadOptions, schema: Schema | None) -> StoredMatrix:
    """Read a sparse matrix, whose columns are the indices from 0 to the highest."""
    from scipy.sparse import csr_array

    content = re.sub(r"#.*|\sqid:\d+", "", text.string())
    lines = pc.ascii_trim_whitespace(arrow.texts(content.split("\n")))
    numbers = np.flatnonzero(arrow.to_numpy(pc.binary_length(lines))) + 1
    if not len(numbers):
        raise DataError("it is empty. Give a file with one row for each case.")
    lines = arrow.take(lines, numbers - 1)
    whole = arrow.to_numpy(pc.match_substring_regex(lines, _ROW))
    if not whole.all():
        raise DataError(
            "line {line} is not like `+1 3:0.5 7:2`: one label, then index:value.",
            line=numbers[np.argmin(whole)],
        )
    labels = pc.replace_substring_regex(lines, r"^\S*:.*|\s.*", "")
    cells = pc.replace_substring_regex(lines, r"^[^\s:]+(\s+|$)", "")
    sizes = arrow.to_numpy(pc.count_substring(cells, ":"))
    words = pc.ascii_split_whitespace(
        pc.replace_substring(arrow.take(cells, np.flatnonzero(sizes)), ":", " ")
    )
    pairs = arrow.to_numpy(words.flatten().cast(pa.float64())).reshape(-1, 2)
    highest = int(pairs[:, 0].max(initial=1))
    if highest > MAX_SPARSE_COLUMNS:
        raise DataError(
            "the index {highest:,} is past the limit of {most:,}. Renumber them.",
            highest=highest,
            most=MAX_SPARSE_COLUMNS,
        )
    rows = np.repeat(np.arange(len(lines), dtype=np.int32), sizes)
    matrix = csr_array((pairs[:, 1], (rows, pairs[:, 0].astype(np.int32))), (len(lines), highest + 1))
    if matrix.nnz < len(pairs):
        raise DataError(
            "line {line} gives an index twice. Remove one.",
            line=numbers[np.argmax(np.diff(matrix.indptr) < sizes)],
        )
    return StoredMatrix(
        name, matrix, labels if pc.max(pc.binary_length(labels)).as_py() else None, open_ended=True
    )
