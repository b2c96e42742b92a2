"""What each character is to the tokeniser, and how it folds.

Python's Unicode tables are asked once for each character that occurs, and the answer is kept in a table
that kernels can read.
"""

import sys
import unicodedata

import numpy as np

from tallybayes.compiled import kernel, step
from tallybayes.data.blocks import Strings

UNKNOWN, GAP, LETTER, DIGIT, SINGLE, SILENT, EMAIL = range(7)
"""A character's role. A single one is a word by itself, and a silent one, such as a soft hyphen, is passed over.

The tokeniser itself gives the last role, to the characters of an e-mail address.
"""
ROLE = 7
IN_CONTEXT = 8
"""Set where folding depends on the neighbours or gives several characters, so the whole text is folded."""
PLAIN = 16
"""Set for an ASCII letter, and for a gap that can only end a word. Most of an English text is plain."""
UNSPACED = 32
"""Set for a script that is written without spaces between its words, such as Chinese or Thai."""
AT_SIGN = 64
"""Set for @, so that a text without one is not searched for addresses."""
FOLDED_SHIFT = 7

TABLE = np.zeros(sys.maxunicode + 1, np.int32)
"""For each character: what it folds to, its flags and its role. Threads only ever fill in the same answers."""

_CJK_NAMES = ("CJK ", "IDEOGRAPHIC ", "HIRAGANA ", "KATAKANA", "HANGUL SYLLABLE ", "BOPOMOFO ")
_UNSPACED_NAMES = (
    *_CJK_NAMES,
    "THAI ",
    "LAO ",
    "KHMER ",
    "MYANMAR ",
    "TIBETAN ",
    "TAI ",
    "NEW TAI ",
    "JAVANESE ",
)


def fold(text: str) -> str:
    """One spelling for all cases and widths."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def is_cjk(character: str) -> bool:
    """Whether this is a Chinese, Japanese or Korean character."""
    return unicodedata.name(character, "").startswith(_CJK_NAMES)


def _role(character: str) -> int:
    category = unicodedata.category(character)
    if character != "\u200b" and (
        category == "Cf" or "VARIATION SELECTOR" in unicodedata.name(character, "")
    ):
        return SILENT
    if category == "Nd":
        return DIGIT
    if category[0] in "LMN":
        return SINGLE if is_cjk(character) else LETTER
    return SINGLE if category in ("Sc", "So") else GAP


def _entry(character: str) -> int:
    folded = fold(character).replace("’", "'")
    roles = {_role(part) for part in folded}
    joins = unicodedata.category(folded[0])[0] == "M" or unicodedata.name(folded[0], "").startswith(
        "HANGUL J"
    )
    in_context = (joins or len(folded) > 1) and not roles <= {GAP, SILENT}
    first, role = folded[0], _role(folded[0])
    is_plain = (role == LETTER and first.isascii()) or (role == GAP and first not in "'.:")
    unspaced = unicodedata.name(first, "").startswith(_UNSPACED_NAMES)
    flags = AT_SIGN * (first == "@") | UNSPACED * unspaced | PLAIN * is_plain | IN_CONTEXT * in_context
    return ord(first) << FOLDED_SHIFT | flags | role


def prepared(texts: Strings) -> Strings:
    """The texts, such that `TABLE` knows all their characters and folds them one by one."""
    rows = _learn_characters(texts)
    if not len(rows):
        return texts
    folded = Strings.of([fold(text) for text in texts[rows].tolist()])
    _learn_characters(folded)
    order = np.arange(len(texts))
    order[rows] = len(texts) + np.arange(len(rows))
    return Strings.stack([texts, folded])[order]


def _learn_characters(texts: Strings) -> np.ndarray:
    """Fill in `TABLE`, and return the rows that must be folded whole."""
    if texts.used.max(initial=0) < 128:
        return np.empty(0, np.int64)
    while True:
        unknown, in_context = _survey(*texts.frozen(), TABLE)
        if not len(unknown):
            return np.flatnonzero(in_context)
        for code in np.unique(unknown).tolist():
            TABLE[code] = _entry(chr(code))


@step
def decode(data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
    """The character that starts at a byte of UTF-8, and where the next one starts."""
    code = int(np.int64(data[np.uint64(at)]))
    if code < 0x80:
        return code, at + 1
    end = min(at + (2 if code < 0xE0 else 3 if code < 0xF0 else 4), stop)
    code &= 0x7F >> (end - at)
    for place in range(at + 1, end):
        code = code << 6 | data[np.uint64(place)] & 0x3F
    return min(code, 0x10FFFF), end


@kernel
def _survey(offsets: np.ndarray, data: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    unknown, n_unknown = np.empty(offsets[-1] - offsets[0], np.int32), 0
    in_context = np.zeros(len(offsets) - 1, np.bool_)
    for row in range(len(in_context)):
        at, stop, highest = offsets[row], offsets[row + 1], 0
        for place in range(np.uint64(at), np.uint64(stop)):
            highest |= data[place]
        while highest >= 0x80 and at < stop:
            code, at = decode(data, at, stop)
            if table[code] == UNKNOWN:
                unknown[n_unknown] = code
                n_unknown += 1
            in_context[row] |= table[code] & IN_CONTEXT != 0
    return unknown[:n_unknown], in_context


TABLE[:128] = [_entry(chr(code)) for code in range(128)]
