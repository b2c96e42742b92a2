"""The temporary folder that holds uploads and downloads for as long as they are needed."""

import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

MAX_UPLOAD_BYTES = 200 * 2**20
PREFIX, LOCK = "tallybayes-app-", "in-use.lock"
PASTED = "pasted.txt"
LONGEST_NAME = 60
"""In characters, so that a Chinese name fits the 255 bytes of a file system."""


@dataclass(frozen=True, eq=False)
class InputFile:
    """Data or a model."""

    path: str
    """As the readers take it."""
    name: str
    """As the page shows it."""

    @property
    def is_pasted(self) -> bool:
        return isinstance(self, StoredFile) and self.name == PASTED


@dataclass(frozen=True, eq=False)
class StoredFile(InputFile):
    """A file in a folder of its own, which is removed when nothing refers to the file any more."""

    @classmethod
    def new(cls, parent: Path, name: str) -> "StoredFile":
        """A place for a file. Of `name`, which comes from a request, only a plain file name is kept."""
        folder, name = tempfile.mkdtemp(dir=parent), plain_name(name)
        file = cls(str(Path(folder, name)), name)
        weakref.finalize(file, shutil.rmtree, folder, ignore_errors=True)
        return file


def plain_name(name: str) -> str:
    """A file name that every system allows. Werkzeug's `secure_filename` would drop its Chinese.

    >>> plain_name("../../西瓜 <3>.csv"), plain_name("con.csv")
    ('西瓜 _3_.csv', '_con.csv')
    """
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1])[-LONGEST_NAME:].strip("-. ")
    return re.sub(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))", "_", name) or "data"


def without_folders(text: str, parent: Path) -> str:
    """A message that calls stored files by their names alone."""
    return re.sub(re.escape(f"{parent}{os.sep}") + r"\w+[/\\]", "", text)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """A folder that only this user can read. Those left by an app that was killed are removed first."""
    for lock in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{LOCK}"):
        with suppress(OSError):  # It is in use, or is another user's.
            with FileLock(lock, timeout=0):
                pass
            shutil.rmtree(lock.parent)
    with (
        tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True) as folder,
        FileLock(Path(folder, LOCK)),
    ):
        yield Path(folder)
