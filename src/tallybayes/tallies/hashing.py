"""64-bit hashes of what rows hold, however it is stored. Saved models keep some, so they must not change."""

from typing import Any

import numpy as np

from tallybayes.compiled import formula, kernel
from tallybayes.data.batch import Batch
from tallybayes.data.blocks import Coded, Levels, Matrix, Sparse, Strings, offsets_of, read_only

_NAN = np.uint64(0x7FF8000000000000)


@formula
def mix(bits: Any) -> Any:
    """The SplitMix64 generator's step: a one-to-one scrambling of uint64."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


def row_hashes(batch: Batch) -> np.ndarray:
    """A hash of each row's cells, without its label."""
    if "row hashes" not in batch.memo:
        hashes = np.zeros(batch.n_rows, np.uint64)
        for matrix in (batch.numeric, batch.count, batch.binary):
            if matrix is not None:
                hashes = mix(hashes + number_hashes(matrix))
        if batch.category is not None:
            hashes = mix(hashes + code_hashes(batch.category, cell_hashes(batch.category.levels)))
        for texts in batch.text:
            hashes = mix(hashes + string_hashes(texts))
        batch.memo["row hashes"] = hashes
    return batch.memo["row hashes"]


def number_hashes(matrix: Matrix) -> np.ndarray:
    """A hash of each row of numbers. It is a sum to which zeros add nothing, so sparse rows match dense."""
    if not isinstance(matrix, Sparse):
        hashes = np.zeros(len(matrix), np.uint64)
        _hash_numbers(read_only(matrix), mix(np.arange(matrix.shape[1], dtype=np.uint64)), hashes)
        return hashes
    matrix.check_columns()
    values = matrix.values[matrix.entries].astype(np.float64)
    bits = np.where(np.isnan(values), _NAN, values.view(np.uint64))
    cells = mix(bits ^ mix(matrix.columns[matrix.entries].astype(np.uint64))) * (values != 0)
    return np.diff(np.append(np.uint64(0), np.cumsum(cells))[matrix.offsets - matrix.offsets[0]])


def string_hashes(strings: Strings) -> np.ndarray:
    """A hash of each string's bytes."""
    hashes = np.empty(len(strings), np.uint64)
    _hash_strings(*strings.frozen(), hashes)
    return hashes


def cell_hashes(levels: tuple[Levels, ...]) -> np.ndarray:
    """A hash of each column's place with each of its values: missing first, and the columns end to end."""
    spelled = [value for values in levels for value in ("", *map(str, values))]
    salts = mix(np.arange(len(levels), dtype=np.uint64))
    return mix(string_hashes(Strings.of(spelled)) + np.repeat(salts, [len(values) + 1 for values in levels]))


def code_hashes(coded: Coded, cells: np.ndarray) -> np.ndarray:
    """The sum of the hashes of each row's cells, which are laid out as by `cell_hashes`."""
    hashes = np.zeros(len(coded.codes), np.uint64)
    starts = offsets_of([len(values) + 1 for values in coded.levels])
    _hash_codes(read_only(coded.codes), starts, cells, hashes)
    return hashes


def factorize(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct uint64 keys as they appear: each key's number, and each number's first place."""
    numbers, firsts = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    slots = np.full(4 << len(keys).bit_length(), -1, np.int32)
    return numbers, firsts[: _factorize(np.ascontiguousarray(keys), slots, numbers, firsts)]


@kernel
def _hash_numbers(x: np.ndarray, salts: np.ndarray, hashes: np.ndarray) -> None:
    for i in range(len(x)):
        total = np.uint64(0)
        for j in range(x.shape[1]):
            value = np.float64(x[i, j])
            bits = _NAN if np.isnan(value) else np.float64(value).view(np.uint64)
            total += mix(bits ^ salts[j]) * np.uint64(value != 0)
        hashes[i] = total


@kernel
def _hash_codes(codes: np.ndarray, starts: np.ndarray, cells: np.ndarray, hashes: np.ndarray) -> None:
    for i in range(len(codes)):
        total = np.uint64(0)
        for j in range(codes.shape[1]):
            total += cells[np.uint64(starts[j] + codes[i, j] + 1)]
        hashes[i] = total


@kernel
def _hash_strings(offsets: np.ndarray, data: np.ndarray, hashes: np.ndarray) -> None:
    for i in range(len(hashes)):
        state, word = np.uint64(offsets[i + 1] - offsets[i]), np.uint64(0)
        for place in range(offsets[i + 1] - offsets[i]):
            word = word << np.uint64(8) | np.uint64(data[np.uint64(offsets[i] + place)])
            if place & 7 == 7:
                state = mix(state) ^ word
        hashes[i] = mix(mix(state) ^ word)


@kernel
def _factorize(keys: np.ndarray, slots: np.ndarray, numbers: np.ndarray, firsts: np.ndarray) -> int:
    """A hash table with linear probing. Its slots, a power of two, hold the first place of a key or -1."""
    n_distinct, mask = 0, np.uint64(len(slots) - 1)
    for i in range(len(keys)):
        slot = mix(keys[i]) & mask
        while slots[slot] >= 0 and keys[slots[slot]] != keys[i]:
            slot = (slot + np.uint64(1)) & mask
        if slots[slot] < 0:
            slots[slot], firsts[n_distinct], numbers[i] = i, i, n_distinct
            n_distinct += 1
        else:
            numbers[i] = numbers[slots[slot]]
    return n_distinct
