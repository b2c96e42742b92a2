"""A file or standard input as UTF-8 bytes that can be read from any place.

A plain UTF-8 file is read where it lies. Anything else is unpacked and decoded once, into memory if it is
small and otherwise into a temporary file.
"""

from __future__ import annotations

import codecs
import io
import re
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from tallybayes.data.compression import COMPRESSIONS, unpacked
from tallybayes.data.infer.sampling import spread
from tallybayes.data.limits import MAX_ROW_BYTES
from tallybayes.errors import DataError
from tallybayes.messages import Setting

STDIN = Path("-")

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
_BLOCK = 1 << 20
_HELD_BYTES = 1 << 16


@dataclass(frozen=True, eq=False)
class TextFile:
    """The bytes of an input, and where they came from."""

    origin: Path
    size: int
    held: bytes | Path = field(repr=False)
    """The bytes themselves, or the file that has them."""
    encoding: str = "utf-8"
    owner: object = None
    """The temporary file lasts as long as this does."""
    rewrite: Callable[[bytes], bytes] | None = None
    """What has been done to its lines."""

    def rewritten(self, rewrite: Callable[[bytes], bytes]) -> TextFile:
        """A copy whose lines have passed through a function, many at a time."""
        with self.open() as file:
            blocks = iter(lambda: file.read(_BLOCK) + file.readline(MAX_ROW_BYTES), b"")
            return replace(
                _stored(self.origin, map(rewrite, blocks)), encoding=self.encoding, rewrite=rewrite
            )

    def open(self) -> BinaryIO:
        if isinstance(self.held, bytes):
            return io.BytesIO(self.held)
        if self.owner is not None and self.origin != STDIN and not self.held.exists():
            return _made_again(
                self.origin, self.encoding, self.rewrite
            ).open()  # On a worker of another machine.
        return self.held.open("rb")

    def read(self, start: int = 0, stop: int | None = None) -> bytes:
        size = (self.size if stop is None else min(stop, self.size)) - start
        with self.open() as file:
            file.seek(start)
            data = file.read(size)
        if len(data) < size:
            raise DataError("the file changed while it was being read. Try again.")
        return data

    def blocks(
        self, start: int = 0, stop: int | None = None, step: Callable[[], int] = lambda: _BLOCK
    ) -> Iterator[bytes]:
        """The bytes between two places, as many at a time as `step` says."""
        left = (self.size if stop is None else stop) - start
        with self.open() as file:
            file.seek(start)
            while block := file.read(min(step(), left)):
                left -= len(block)
                yield block

    def line_at(self, place: int) -> int:
        """The number of the line that holds a byte."""
        returns = feeds = 0
        for block in self.blocks(0, place):
            returns, feeds = returns + block.count(b"\r"), feeds + block.count(b"\n")
        return (feeds or returns) + 1

    def string(self) -> str:
        """All the text, with one kind of line end."""
        return self.decode(self.read(), 0).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    def decode(self, data: bytes, start: int) -> str:
        """The bytes that were read from `start`, as a string."""
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            raise _undecodable(self.line_at(start + error.start), "utf-8") from None


def open_text(path: Path, encoding: str | None) -> TextFile:
    """An input as UTF-8. Without an `encoding`, it is told from a sample of the words that are not ASCII."""
    if path == STDIN:
        raw = _stored(path, iter(partial(sys.stdin.buffer.read, _BLOCK), b""))
    elif path.suffix.lower() in COMPRESSIONS or not path.is_file():
        with unpacked(path) as file:
            raw = _stored(path, iter(partial(file.read, _BLOCK), b""))
    else:
        raw = TextFile(path, path.stat().st_size, path.absolute())
    encoding = codecs.lookup(encoding or _encoding_of(raw)).name
    if encoding in ("utf-8", "utf-8-sig"):
        return raw
    return replace(_stored(path, _transcoded(raw, encoding)), encoding=encoding)


@lru_cache(maxsize=4)
def _made_again(path: Path, encoding: str, rewrite: Callable[[bytes], bytes] | None) -> TextFile:
    text = open_text(path, encoding)
    return text.rewritten(rewrite) if rewrite else text


def _encoding_of(raw: TextFile) -> str:
    starts = (place * _BLOCK for place in spread(-(-raw.size // _BLOCK)))
    for start in starts:
        sample = raw.read(start, start + _BLOCK)
        if not sample.isascii() or b"\0" in sample[:4096]:
            break
    else:
        return "utf-8"
    import chardet

    if b"\0" not in sample:  # Among many numbers, a few words would hardly count.
        before = raw.read(max(0, start - 4096), start)  # The block may start inside a character.
        sample = re.split(rb"[\0-/]", before)[-1] + sample
        lines = [line for line in sample.splitlines() if not line.isascii()][:1000]
        words = (word for line in lines for word in re.split(rb"[\0-/;]", line) if not word.isascii())
        sample = b" ".join(dict.fromkeys(words))  # chardet doubts a text that only repeats 是 and 否.

    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=_BLOCK)["encoding"]
    if found is None:
        raise DataError(
            "it is not text. Give a file with its format's suffix, such as .xlsx or .csv.gz, or name its "
            "{encoding}.",
            encoding=Setting("encoding"),
        )
    return found


def _transcoded(raw: TextFile, encoding: str) -> Iterator[bytes]:
    decoder, lines = codecs.getincrementaldecoder(encoding)(), 1
    for block in chain(raw.blocks(), [b""]):
        try:
            data = decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            raise _undecodable(lines + block.count(b"\n", 0, getattr(error, "start", 0)), encoding) from None
        lines += data.count(b"\n")
        yield data


def _undecodable(line: int, encoding: str) -> DataError:
    other = "gbk" if encoding == "utf-8" else "utf-8"
    return DataError(
        "line {line} is not {given} text. Name the file's encoding, as in {encoding}.",
        encoding=Setting("encoding", other),
        line=line,
        given=encoding,
    )


class _Owner:
    """Something whose end can be noticed. A pickled copy owns nothing."""


def _stored(origin: Path, blocks: Iterable[bytes]) -> TextFile:
    origin = origin if origin == STDIN else origin.absolute()
    blocks, head = iter(blocks), b""
    for block in blocks:
        head += block
        if len(head) > _HELD_BYTES:
            break
    else:
        return TextFile(origin, len(head), head)
    owner = _Owner()
    with tempfile.NamedTemporaryFile(prefix="tallybayes-", delete=False) as file:
        weakref.finalize(owner, Path(file.name).unlink, missing_ok=True)
        unbroken = 0
        for block in chain([head], blocks):
            unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(block)
            if unbroken > MAX_ROW_BYTES:
                raise DataError(
                    "a line is past the limit of {most} MB. Check what the file holds.",
                    most=MAX_ROW_BYTES >> 20,
                )
            file.write(block)
        return TextFile(origin, file.tell(), Path(file.name), owner=owner)
