"""Distinct words, numbered, in a hash table that kernels can search."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallybayes.compiled import kernel, step
from tallybayes.data.blocks import Strings, gather_runs
from tallybayes.tallies.characters import is_cjk

HASH_BITS = 40


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Word i is `words[i]`. The words of an n-gram have one space between them."""

    words: Strings

    @classmethod
    def of_spans(
        cls, data: np.ndarray, starts: np.ndarray, stops: np.ndarray
    ) -> tuple[Vocabulary, np.ndarray]:
        """The distinct stretches of `data`, which has eight bytes to spare, and the number of each stretch."""
        numbers, _, distinct = _number(_eights(data), starts, stops)
        return cls(Strings(*gather_runs(data, distinct[:, 0].copy(), distinct[:, 1].copy()))), numbers

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, places: np.ndarray) -> Vocabulary:
        return Vocabulary(self.words[places])

    def find(self, other: Vocabulary) -> np.ndarray:
        """The number here of each of the other's words, or -1."""
        return _find(*self._index, *other._spans())

    def unite(self, other: Vocabulary) -> tuple[Vocabulary, np.ndarray]:
        """These words followed by those that only the other has, and the number there of each of its words."""
        places = self.find(other)
        new = np.flatnonzero(places < 0)
        if not len(new):
            return self, places
        places[new] = len(self) + np.arange(len(new))
        return Vocabulary(Strings.stack([self.words, other.words[new]])), places

    def orders(self) -> np.ndarray:
        """How many words each n-gram has."""
        is_space = np.append(self.words.data == ord(" "), False).view(np.uint8)
        return np.add.reduceat(is_space, self.words.offsets, dtype=np.int32)[:-1] + np.int64(1)

    @cached_property
    def keys(self) -> np.ndarray:
        """A number that stands for each word where it is not to be spelled. Model files hold these.

        The low `HASH_BITS` bits are a hash. The bits above are 0 for one word, 1 for two, and 2 for more.
        """
        hashes = _hashes(*self._spans()).view(np.uint64) >> np.uint64(64 - HASH_BITS)
        return (self.orders().clip(max=3) - 1) << HASH_BITS | hashes.view(np.int64)

    def split(self) -> tuple[Vocabulary, np.ndarray]:
        """The single words of each n-gram in turn, repeats included, and how many each has."""
        data, offsets = self.words.used, self.words.offsets - self.words.offsets[0]
        spaces = np.flatnonzero(data == ord(" "))
        starts, stops = np.sort(np.append(offsets[:-1], spaces + 1)), np.sort(np.append(offsets[1:], spaces))
        return Vocabulary(Strings(*gather_runs(data, starts, stops))), self.orders()

    def sorting(self) -> np.ndarray:
        """The numbers of the words in alphabetical order."""
        import pyarrow as pa
        import pyarrow.compute as pc

        buffers = [None, pa.py_buffer(self.words.offsets), pa.py_buffer(self.words.data)]
        order = pc.sort_indices(pa.Array.from_buffers(pa.large_binary(), len(self), buffers))
        return np.from_dlpack(order).astype(np.int64)

    def spelled(self, places: np.ndarray) -> list[str]:
        """Some words as people write them, with no space between Chinese characters."""
        return [re.sub(r"(?<=(.)) (?=(.))", _space_between, word) for word in self.words[places].tolist()]

    def _spans(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        offsets = self.words.offsets - self.words.offsets[0]
        return _eights(np.concatenate([self.words.used, np.zeros(8, np.uint8)])), offsets[:-1], offsets[1:]

    @cached_property
    def _index(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        eights, starts, stops = self._spans()
        return eights, *_number(eights, starts, stops)[1:]

    def __reduce__(self) -> tuple[type, tuple[Strings]]:
        return Vocabulary, (self.words,)  # The index is quicker to rebuild than to send.


def find_sorted(ordered: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The place of each wanted key among sorted ones, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    order, places = np.argsort(wanted), np.empty(len(wanted), np.int64)
    places[order] = np.searchsorted(ordered, wanted[order])  # Several times as fast in order.
    return np.where(ordered.take(places, mode="clip") == wanted, places, -1)


def _space_between(match: re.Match[str]) -> str:
    return "" if is_cjk(match[1]) and is_cjk(match[2]) else " "


def _eights(data: np.ndarray) -> np.ndarray:
    """The eight bytes from each position as one number, so that most words are read and compared at once."""
    return np.ndarray(len(data) - 7, "<u8", data, strides=(1,))


@step
def _piece(eights: np.ndarray, at: int, stop: int) -> np.uint64:
    """Up to eight bytes of a word."""
    return eights[np.uint64(at)] << np.uint64(8 * max(8 - (stop - at), 0))


@step
def _hash(eights: np.ndarray, start: int, stop: int) -> np.int64:
    """For words of one length up to eight bytes, equal hashes mean equal words: each step can be undone."""
    mixed = np.uint64(stop - start)
    while start < stop:
        mixed = (mixed ^ _piece(eights, start, stop)) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
        mixed ^= mixed >> np.uint64(32)
        start += 8
    return np.int64(mixed)


@step
def _slot(
    stored: np.ndarray,
    slots: np.ndarray,
    known: np.ndarray,
    eights: np.ndarray,
    start: int,
    stop: int,
    hashed: int,
) -> int:
    """The slot that holds a word's number, or the empty one where it would go."""
    slot = hashed & (len(slots) - 1)
    while slots[np.uint64(slot)] >= 0:
        word = np.uint64(slots[np.uint64(slot)])
        if known[word, 2] == hashed and known[word, 1] - known[word, 0] == stop - start:
            at = start + 8  # If the later pieces agree, the hash vouches for the first.
            while at < stop and _piece(eights, at, stop) == _piece(
                stored, known[word, 0] + at - start, known[word, 1]
            ):
                at += 8
            if at >= stop:
                break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _number(
    eights: np.ndarray, starts: np.ndarray, stops: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each stretch's number, the hash table, and the start, stop and hash of each distinct word."""
    slots, known = np.full(1024, -1, np.int32), np.empty((len(starts), 3), np.int64)
    hashes, numbers, n_known = _hashes(eights, starts, stops), np.empty(len(starts), np.int32), 0
    done = 0
    while done < len(starts):
        if 3 * n_known > len(slots):
            slots = np.full(4 * len(slots), -1, np.int32)
            for word in range(n_known):
                slots[_slot(eights, slots, known, eights, known[word, 0], known[word, 1], known[word, 2])] = (
                    word
                )
        stop = min(len(starts), done + len(slots) // 2 - n_known)  # The table stays at least half empty.
        for i in range(np.uint64(done), np.uint64(stop)):
            slot = np.uint64(_slot(eights, slots, known, eights, starts[i], stops[i], hashes[i]))
            if slots[slot] < 0:
                slots[slot] = n_known
                known[n_known, 0], known[n_known, 1], known[n_known, 2] = starts[i], stops[i], hashes[i]
                n_known += 1
            numbers[i] = slots[slot]
        done = stop
    return numbers, slots, known[:n_known]


@kernel
def _hashes(eights: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """All before any is looked up, so that the look-ups need not wait for each other."""
    hashes = np.empty(len(starts), np.int64)
    for i in range(len(starts)):
        hashes[i] = _hash(eights, starts[i], stops[i])
    return hashes


@kernel
def _find(
    stored: np.ndarray,
    slots: np.ndarray,
    known: np.ndarray,
    eights: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
) -> np.ndarray:
    numbers = _hashes(eights, starts, stops)
    for i in range(len(starts)):
        numbers[i] = slots[_slot(stored, slots, known, eights, starts[i], stops[i], numbers[i])]
    return numbers
