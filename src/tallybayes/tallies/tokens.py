"""Cutting texts into words.

A tokeniser writes each row's words into one buffer with a space after each, so that an n-gram is
simply a longer stretch of the buffer.
"""

from typing import NamedTuple

import numpy as np

from tallybayes.compiled import kernel, step
from tallybayes.data.blocks import Strings
from tallybayes.tallies.characters import (
    AT_SIGN,
    DIGIT,
    EMAIL,
    FOLDED_SHIFT,
    GAP,
    LETTER,
    PLAIN,
    ROLE,
    SILENT,
    SINGLE,
    TABLE,
    UNSPACED,
    decode,
    prepared,
)

VERSION = 2
"""Of the rules. In version 1, an e-mail address is cut into words, and a zero-width space always ends a word."""

SPACE, APOSTROPHE, COMMA, POINT, HYPHEN, UNDERSCORE, PLUS, PERCENT = b" ',.-_+%"
ZERO_WIDTH_SPACE = 0x200B
LONGEST_NUMBER = 20
"""Longer numbers share the placeholder of this length."""


class Tokens(NamedTuple):
    """The words of some rows."""

    data: np.ndarray
    """UTF-8, with at least eight bytes to spare at the end."""
    starts: np.ndarray
    """Word i starts at starts[i], and ends one byte before starts[i + 1]."""
    rows: np.ndarray
    """Row r has words rows[r] to rows[r + 1]."""


def tokenise(texts: Strings, clean: bool = True, segmented: bool = False, version: int = VERSION) -> Tokens:
    """The words of each text.

    Cleaned, they are folded in case and width; each CJK character, currency sign and pictograph is a word;
    addresses become `<url>` and `<email>`, and a number of four digits `<num4>`. In `segmented` texts, which
    are already cut, CJK characters join into words as letters do. Uncleaned, the words are whatever lies
    between spaces and commas.
    """
    texts = prepared(texts) if clean else texts
    size = len(texts.used) + len(texts)
    # Room for the worst case, in which each byte is a number. Pages that are never written cost nothing.
    tokens = Tokens(
        np.empty(7 * size + 8, np.uint8), np.empty(size + 2, np.int64), np.zeros(len(texts) + 1, np.int64)
    )
    tokens.starts[0] = 0
    if clean:
        _cut_clean(*texts.frozen(), TABLE, bool(segmented), int(version), *tokens)
    else:
        _cut_plain(*texts.frozen(), *tokens)
    return tokens._replace(starts=tokens.starts[: tokens.rows[-1] + 1])


@kernel
def _cut_plain(
    offsets: np.ndarray, data: np.ndarray, out: np.ndarray, starts: np.ndarray, rows: np.ndarray
) -> None:
    n_words = end = rows[0]  # A literal 0 would have each step compiled twice.
    for row in range(len(offsets) - 1):
        at, stop = offsets[row], offsets[row + 1]
        while at <= stop:
            code, at = decode(data, at, stop) if at < stop else (SPACE, at + 1)
            if code > SPACE and code not in (COMMA, 0xA0, 0x3000, 0x3001, 0xFF0C):
                end = _encode(code, out, end)
            elif end > starts[n_words]:
                out[end] = SPACE
                n_words, end = n_words + 1, end + 1
                starts[n_words] = end
        rows[row + 1] = n_words


@kernel
def _cut_clean(
    offsets: np.ndarray,
    data: np.ndarray,
    table: np.ndarray,
    segmented: bool,
    version: int,
    out: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
) -> None:
    longest = 0
    for row in range(len(offsets) - 1):
        longest = max(longest, offsets[row + 1] - offsets[row])
    text = np.empty(longest + 8, np.int32)
    n_words = end = rows[0]
    for row in range(len(offsets) - 1):
        length, has_at = _look_up(data, offsets[row], offsets[row + 1], table, segmented, version, text)
        if has_at and version > 1:
            _mark_emails(text, length)
        at = rows[0]
        while at < length:
            at, end, n_words = _plain_words(text, at, length, out, end, starts, n_words)
            role = _role(text, at)
            if role == GAP:
                at += 1
                continue
            if role == DIGIT:
                at, end = _number(text, at, out, end)
            elif role == EMAIL:
                at, end = _email(text, at, out, end)
            elif role != LETTER:
                at, end = at + 1, _encode(_code(text, at), out, end)
            elif _starts_address(text, at):
                at, end = _address(text, at, out, end)
            else:
                at, end = _word(text, at, out, end)
            out[np.uint64(end)] = SPACE
            n_words, end = n_words + 1, end + 1
            starts[np.uint64(n_words)] = end
        rows[row + 1] = n_words


@step
def _look_up(
    data: np.ndarray, at: int, stop: int, table: np.ndarray, segmented: bool, version: int, text: np.ndarray
) -> tuple[int, bool]:
    """Fill `text` with the table's entry for each character, then spaces to look ahead into.

    Return how many characters there are, and whether one of them is an @.
    """
    length = flags = 0
    while at < stop:
        code, at = decode(data, at, stop)
        entry = table[np.uint64(code)]
        if code >= 0x80:
            # Only a script without spaces marks the end of a word with a zero-width one.
            if code == ZERO_WIDTH_SPACE and version > 1 and not (length and text[length - 1] & UNSPACED):
                continue
            if segmented and entry & (UNSPACED | ROLE) == UNSPACED | SINGLE:
                entry += LETTER - SINGLE
        text[np.uint64(length)] = entry
        flags |= entry
        length += entry & ROLE != SILENT
    for place in range(length, length + 8):
        text[place] = table[SPACE]
    return length, flags & AT_SIGN != 0


@step
def _mark_emails(text: np.ndarray, length: int) -> None:
    """Give the role `EMAIL` to each name@domain whose domain has a point with a letter after it."""
    for at in range(length):
        if not text[at] & AT_SIGN:
            continue
        start, stop, has_point = at, at + 1, False
        while start > 0 and _is_in_name(text, start - 1):
            start -= 1
        while _is_in_domain(text, stop) or (_code(text, stop) == POINT and _is_in_domain(text, stop + 1)):
            has_point |= _code(text, stop) == POINT and _role(text, stop + 1) == LETTER
            stop += 1
        if start < at and has_point and _is_in_domain(text, at + 1):
            for place in range(start, stop):
                text[place] = _code(text, place) << FOLDED_SHIFT | EMAIL


@step
def _is_in_domain(text: np.ndarray, at: int) -> bool:
    is_alphanumeric = LETTER <= _role(text, at) <= DIGIT and not text[at] & UNSPACED
    return is_alphanumeric or _code(text, at) == HYPHEN


@step
def _is_in_name(text: np.ndarray, at: int) -> bool:
    """Whether a character can be part of what stands before the @. Two points in a row cannot."""
    code = _code(text, at)
    if code in (POINT, APOSTROPHE):
        return _is_in_domain(text, at + 1)
    return _is_in_domain(text, at) or code in (UNDERSCORE, PLUS, PERCENT)


@step
def _email(text: np.ndarray, at: int, out: np.ndarray, end: int) -> tuple[int, int]:
    while _role(text, at) == EMAIL:
        at += 1
    return at, _write(b"<email>", out, end)


@step
def _plain_words(
    text: np.ndarray, at: int, length: int, out: np.ndarray, end: int, starts: np.ndarray, n_words: int
) -> tuple[int, int, int]:
    """Take whole words for as long as the characters are plain, with no branch for the processor to guess."""
    in_word = False
    while at <= length and text[np.uint64(at)] & PLAIN:
        is_letter = _role(text, at) == LETTER
        out[np.uint64(end)] = _code(text, at) if is_letter else SPACE
        end += is_letter | in_word
        starts[np.uint64(n_words + 1)] = end
        n_words += in_word & (not is_letter)
        at, in_word = at + 1, is_letter
    return at - (end - starts[n_words]), starts[n_words], n_words


@step
def _role(text: np.ndarray, at: int) -> int:
    return text[np.uint64(at)] & ROLE


@step
def _code(text: np.ndarray, at: int) -> int:
    return text[np.uint64(at)] >> FOLDED_SHIFT


@step
def _word(text: np.ndarray, at: int, out: np.ndarray, end: int) -> tuple[int, int]:
    """Letters and digits, with apostrophes inside: mp3, don't."""
    while LETTER <= _role(text, at) <= DIGIT or (
        _code(text, at) == APOSTROPHE and _role(text, at + 1) == LETTER
    ):
        at, end = at + 1, _encode(_code(text, at), out, end)
    return at, end


@step
def _number(text: np.ndarray, at: int, out: np.ndarray, end: int) -> tuple[int, int]:
    """Digits, with points and commas inside: 1,000.50 has six."""
    digits = 0
    while _role(text, at) == DIGIT:
        at, digits = at + 1, min(digits + 1, LONGEST_NUMBER)
        if (_code(text, at) == COMMA or _code(text, at) == POINT) and _role(text, at + 1) == DIGIT:
            at += 1
    end = _write(b"<num", out, end)
    if digits >= 10:
        end = _encode(ord("0") + digits // 10, out, end)
    return at, _write(b">", out, _encode(ord("0") + digits % 10, out, end))


@step
def _starts_address(text: np.ndarray, at: int) -> bool:
    if (_role(text, at + 3) != GAP) & (_code(text, at + 4) != 0x3A) & (_code(text, at + 5) != 0x3A):
        return False  # Nearly every word is settled here, by having no point or colon in the right place.
    return _reads(text, at, b"www.") or _reads(text, at, b"http://") or _reads(text, at, b"https://")


@step
def _address(text: np.ndarray, at: int, out: np.ndarray, end: int) -> tuple[int, int]:
    """An address runs to a space or a comma, or to the Chinese that may follow it without one."""
    while SPACE < _code(text, at) < 0x80 and _code(text, at) != COMMA:
        at += 1
    return at, _write(b"<url>", out, end)


@step
def _reads(text: np.ndarray, at: int, letters: bytes) -> bool:
    place = 0
    while place < len(letters) and _code(text, at + place) == letters[place]:
        place += 1
    return place == len(letters)


@step
def _write(letters: bytes, out: np.ndarray, end: int) -> int:
    for place in range(len(letters)):
        out[end + place] = letters[place]
    return end + len(letters)


@step
def _encode(code: int, out: np.ndarray, end: int) -> int:
    """Write a character as UTF-8, and return the new end."""
    if code < 0x80:
        out[np.uint64(end)] = code
        return end + 1
    size = 2 if code < 0x800 else 3 if code < 0x10000 else 4
    for place in range(size - 1, 0, -1):
        out[end + place] = 0x80 | code & 0x3F
        code >>= 6
    out[end] = (0xFF00 >> size) & 0xFF | code
    return end + size
