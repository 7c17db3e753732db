"""Finds an itemset from its closure in one hash probe.

Each item has a random 128-bit word, and a closure's key is the XOR of its items' words. So the key of a
parent, a union or a common part follows from the keys at hand. Even 10^12 look-ups among 10^7 itemsets
meet a false match with a chance below 10^-19, so a hit needs no second check.
"""

from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from sushi.compiled.arrays import Positions, Words
from sushi.compiled.jit import helper, kernel
from sushi.compiled.ragged import Ragged, row
from sushi.compiled.threads import in_stretches

ABSENT = -1


class ClosureIndex(NamedTuple):
    words: Words
    """Per item, the low and the high half of its word."""
    keys: Words
    """Per entry, the two halves of its key."""
    slots: Positions
    """An open-addressed table of entries, at most half full."""


@lru_cache(maxsize=2)
def item_words(n_items: int) -> Words:
    """Odd low halves, so that no item's word reads as "nothing"."""
    return np.random.default_rng(0).integers(2**64, size=(n_items, 2), dtype=np.uint64) | np.uint64(1)


def empty_index(words: Words, capacity: int) -> ClosureIndex:
    slots = np.full(1 << (2 * capacity).bit_length(), ABSENT, np.int32)
    return ClosureIndex(words, np.empty((capacity, 2), np.uint64), slots)


def index_rows(rows: Ragged, words: Words, threads: int = 1) -> ClosureIndex:
    """An index whose entry r is row r."""
    index = empty_index(words, rows.n_rows)
    in_stretches(partial(_key_rows, rows, index), rows.n_rows, threads)
    _insert_keys(index)
    return index


@helper
def key_of(words: Words, items: Positions) -> tuple[np.uint64, np.uint64]:
    """The XOR of the words of `items`: their key, if they are a closure."""
    low = high = np.uint64(0)
    for item in items:
        low ^= words[np.uint32(item), 0]
        high ^= words[np.uint32(item), 1]
    return low, high


@helper
def first_slot(index: ClosureIndex, low: np.uint64) -> np.uint64:
    """Where the search for a key begins, and mostly ends."""
    return (low >> np.uint64(1)) & np.uint64(len(index.slots) - 1)


@helper
def slot_of(index: ClosureIndex, low: np.uint64, high: np.uint64) -> np.uint64:
    """The slot that holds this key, or the free one where it belongs."""
    mask, slot = np.uint64(len(index.slots) - 1), first_slot(index, low)
    while index.slots[slot] != ABSENT:
        entry = np.uint32(index.slots[slot])
        if index.keys[entry, 0] == low and index.keys[entry, 1] == high:
            break
        slot = (slot + np.uint64(1)) & mask
    return slot


@helper
def find(index: ClosureIndex, low: np.uint64, high: np.uint64) -> int:
    """The entry with this key, or ABSENT."""
    return index.slots[slot_of(index, low, high)]


@helper
def insert(index: ClosureIndex, entry: int, low: np.uint64, high: np.uint64) -> None:
    index.slots[slot_of(index, low, high)] = entry
    index.keys[entry, 0] = low
    index.keys[entry, 1] = high


@kernel
def _key_rows(rows: Ragged, index: ClosureIndex, start: int, stop: int) -> None:
    for entry in range(start, stop):
        index.keys[entry, 0], index.keys[entry, 1] = key_of(index.words, row(rows, entry))


@kernel
def _insert_keys(index: ClosureIndex) -> None:
    for entry in range(len(index.keys)):
        index.slots[slot_of(index, index.keys[entry, 0], index.keys[entry, 1])] = entry


@kernel
def find_closure(index: ClosureIndex, closure: Positions) -> int:
    low, high = key_of(index.words, closure)
    return find(index, low, high)
