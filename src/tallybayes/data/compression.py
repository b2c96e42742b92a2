"""Compressed files, and zip archives of one file."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from tallybayes.errors import DataError

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")

_NO_DATA = re.compile(r"(?i)/$|(^|/)(__MACOSX/|\.[^./]|thumbs\.db$|desktop\.ini$)")
"""Folders, and the files that macOS and Windows add to an archive."""


@contextmanager
def unpacked(path: Path) -> Iterator[BinaryIO]:
    """The bytes of a file, whatever its compression."""
    suffix = path.suffix.lower()
    if suffix not in COMPRESSIONS:
        with path.open("rb") as file:
            yield file
        return
    try:
        with _unpacking(path, suffix) as file:
            yield file
    except (EOFError, OSError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if getattr(error, "errno", None):
            raise
        raise DataError("it cannot be unpacked ({error}). Copy or download it again.", error=error) from None


def _unpacking(path: Path, suffix: str) -> Any:
    if suffix == ".zst":
        import pyarrow as pa

        return pa.input_stream(path.open("rb"), compression="zstd")
    if suffix != ".zip":
        return {".gz": gzip, ".bz2": bz2, ".xz": lzma}[suffix].open(path)
    with zipfile.ZipFile(path) as archive:
        return archive.open(_only_member(path))


def plain_suffix(name: str) -> str:
    """A name's suffix in lower case, leaving out that of a compression."""
    path = Path(name.lower())
    return Path(path.stem).suffix if path.suffix in COMPRESSIONS else path.suffix


def inner_suffix(path: Path) -> str:
    """The suffix of what a file holds, which for a zip archive is that of its one file."""
    return plain_suffix(_only_member(path) if path.suffix.lower() == ".zip" else path.name)


def _only_member(path: Path) -> str:
    """The name of the one file in a zip archive."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not _NO_DATA.search(name)]
    except zipfile.BadZipFile as error:
        raise DataError("it cannot be unpacked ({error}). Copy or download it again.", error=error) from None
    if len(names) != 1:
        raise DataError("the archive holds {n} files. Unpack it, and name the one to read.", n=len(names))
    return names[0]
