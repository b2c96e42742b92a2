"""The examples that are fetched at first use, checked, and kept."""

import hashlib
import os
import shutil
import tempfile
import zipfile
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pooch

from tallybayes.data.compression import unpacked
from tallybayes.data.write.atomic import replacing
from tallybayes.errors import DataError
from tallybayes.messages import Message, Setting

FOLDER_VARIABLE = "TALLYBAYES_EXAMPLES"


@dataclass(frozen=True)
class Download:
    """One file of an example."""

    url: str
    names: tuple[str, ...]
    """The name that it is kept under, and others that it is known by."""
    sha256: str
    """Of the unpacked content, which stays the same when a file is compressed again."""
    member: str | None = None
    """Its name in the zip archive at `url`."""


def _mnist(name: str, sha256: str) -> Download:
    return Download(f"https://ossci-datasets.s3.amazonaws.com/mnist/{name}.gz", (f"{name}.gz", name), sha256)


DOWNLOADS = {
    "sms": [
        Download(
            "https://archive.ics.uci.edu/static/public/228/sms+spam+collection.zip",
            ("sms_spam.tsv", "sms_spam.tsv.gz", "SMSSpamCollection"),
            "7d039a24a6083ed9ef0f806ebad56bbb976e3aeb8de05669173bfdc4996c239d",
            member="SMSSpamCollection",
        )
    ],
    "lung": [
        Download(
            "https://jundongl.github.io/scikit-feature/files/datasets/lung_discrete.mat",
            ("lung_discrete.mat", "lung_small.mat"),
            "93c6a65eb1f6f9f95ac897010c337254a57c57e7f8c0c9a7963a0e03de8233f4",
        )
    ],
    "mnist": [
        _mnist("train-images-idx3-ubyte", "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db"),
        _mnist("train-labels-idx1-ubyte", "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5"),
        _mnist("t10k-images-idx3-ubyte", "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7"),
        _mnist("t10k-labels-idx1-ubyte", "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"),
    ],
}


def downloaded(example: str, folder: str | os.PathLike[str] | None) -> Path:
    """An example's first file, with all its files in place: in `folder`, or in a subfolder of its name."""
    root = Path(folder or os.environ.get(FOLDER_VARIABLE) or pooch.os_cache("tallybayes")).expanduser()
    root = root / example if (root / example).is_dir() else root
    paths = []
    for download in DOWNLOADS[example]:
        path = next((root / name for name in download.names if (root / name).is_file()), None)
        if path is not None and not _is_right(path, download):
            raise DataError(
                "{path} is not the published file: its checksum differs. Remove it, and try again.", path=path
            )
        paths.append(path or _fetch(download, root / download.names[0]))
    return paths[0]


def _is_right(path: Path, download: Download) -> bool:
    """Whether a file has the right content. One that was checked and has not changed is not read again."""
    status = path.stat()
    return _checksum(path.absolute(), status.st_size, status.st_mtime_ns) == download.sha256


@lru_cache(maxsize=16)
def _checksum(path: Path, size: int, modified: int) -> str | None:
    try:
        with unpacked(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    except DataError:
        return None


def _fetch(download: Download, path: Path) -> Path:
    remedy = Message(
        "Fetch it yourself, keep it as {name} in a folder, and name that with {examples}.",
        name=path.name,
        examples=Setting("examples"),
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        fetched = Path(scratch, "archive" if download.member else path.name)
        try:
            pooch.HTTPDownloader(timeout=30)(download.url, str(fetched), None)
            if download.member:
                with zipfile.ZipFile(fetched) as archive:
                    fetched = Path(archive.extract(download.member, scratch))
        except (OSError, KeyError, zipfile.BadZipFile, zlib.error) as error:
            raise DataError(
                "{url} could not be downloaded ({name}). {remedy}",
                url=download.url,
                name=type(error).__name__,
                remedy=remedy,
            ) from None
        if not _is_right(fetched, download):
            raise DataError(
                "{url} gave a file with the wrong checksum. {remedy}", url=download.url, remedy=remedy
            )
        with fetched.open("rb") as source, replacing(path) as target:
            shutil.copyfileobj(source, target)
    return path
