"""MNIST's IDX files: one of images, and beside it one of labels."""

import math
import re
from pathlib import Path

import numpy as np

from tallybayes.data import arrow
from tallybayes.data.compression import unpacked
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.read.stored import StoredMatrix
from tallybayes.data.schema import Schema
from tallybayes.errors import DataError

IDX_IMAGES = re.compile(r"images[-.]idx\d")
"""What the name of a file of images contains."""

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_idx(path: Path, name: str, options: ReadOptions, schema: Schema | None) -> StoredMatrix:
    """Each image as a row of pixels."""
    images = _array(path)
    pair = path.with_name(re.sub(r"images([-.])idx\d", r"labels\1idx1", path.name))
    found = [
        file for file in (pair, pair.with_name(pair.name + ".gz"), pair.with_suffix("")) if file.is_file()
    ]
    if not found and schema is None:
        raise DataError("its labels are missing. Put {name} beside it.", name=pair.name)
    labels = arrow.from_numpy(_array(found[0]).ravel()) if found else None
    return StoredMatrix(name, images.reshape(len(images), math.prod(images.shape[1:])), labels)


def _array(path: Path) -> np.ndarray:
    with unpacked(path) as file:
        content = file.read()
    if len(content) >= 4 and content[:2] == b"\0\0" and content[2] in _TYPES and content[3]:
        dtype, start = np.dtype(_TYPES[content[2]]), 4 + 4 * content[3]
        shape = [int.from_bytes(content[at : at + 4]) for at in range(4, start, 4)]
        if len(content) == start + math.prod(shape) * dtype.itemsize:
            return np.frombuffer(content, dtype, offset=start).reshape(shape)
    raise DataError("{name} is not a whole IDX file. Copy or download it again.", name=path.name)
