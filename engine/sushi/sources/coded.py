"""A column as its distinct values and a code per row, so that rules run once per value, not per cell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Counts, Flags, Positions, Words
from sushi.compiled.intrinsics import prefetch
from sushi.compiled.jit import helper, kernel

_CACHED, _AHEAD = 10_000, 24
"""More values than this outgrow the processor's cache. Each is then asked for so many rows ahead."""


class Coded(NamedTuple):
    """Row r holds `values[codes[r]]`. A blank is a null among the values."""

    values: pl.Series
    codes: Positions

    @classmethod
    def of(cls, text: pl.Series) -> "Coded":
        coder = Coder()
        coder.add(text)
        return coder.finish(text.name)

    @classmethod
    def stacked(cls, columns: "Sequence[Coded]") -> "Coded":
        """The rows of all columns, one below the other."""
        if len(columns) == 1:
            return columns[0]
        # The first is often years, and the others a month. Only its values that recur are numbered again.
        first, *others = columns
        later = pl.concat([column.values for column in others])
        recurring = first.values.is_in(later.implode(), nulls_equal=True).arg_true().to_numpy()
        merged = cls.of(pl.concat([first.values.gather(recurring), later]))
        values = pl.concat([first.values, merged.values[len(recurring) :]], rechunk=True)
        places = np.append(recurring, np.arange(len(first.values), len(values))).astype(np.int32)[
            merged.codes
        ]
        starts = np.cumsum([len(recurring), *(len(column.values) for column in others)])
        codes = [places[start:][column.codes] for start, column in zip(starts, others, strict=False)]
        return cls(values, np.concatenate([first.codes, *codes]))

    def expand(self) -> pl.Series:
        return self.values.gather(self.codes)

    def counts(self) -> Counts:
        """How many rows hold each value."""
        counts = np.zeros(len(self.values), np.int64)
        _count(self.codes, counts)
        return counts

    def where(self, wanted: pl.Series) -> Flags:
        """For each row, what `wanted` says of its value; a null is a no."""
        flags = wanted.fill_null(False).to_numpy()
        return flags[self.codes] if flags.any() else np.zeros(len(self.codes), np.bool_)

    def take(self, rows: np.ndarray | slice) -> "Coded":
        """Some of the rows, without the values that only the others hold."""
        taken = Coded(self.values, self.codes[rows])
        used = taken.counts() > 0
        if used.all():
            return taken
        return Coded(self.values.filter(used), (np.cumsum(used, dtype=np.int32) - 1)[taken.codes])

    def least(self, owners: Positions, n_owners: int) -> pl.Series:
        """For each owner, the least value that its rows hold, so that the order of rows has no say."""
        order = self.values.arg_sort(nulls_last=True)
        least = np.full(n_owners, len(order), np.int32)
        np.minimum.at(least, owners, inverse(order.to_numpy())[self.codes])
        return self.values.gather(order).extend_constant(None, 1).gather(least)

    def ranked(self, descending: bool = False) -> "Coded":
        """With its values in order and a blank last, so that the least code is the least value."""
        order = self.values.arg_sort(descending=descending, nulls_last=True)
        return Coded(self.values.gather(order), inverse(order.to_numpy())[self.codes])

    def recoded(self, values: pl.Series) -> "Coded":
        """With each value replaced by its entry in `values`; those that become equal merge."""
        if values.dtype == self.values.dtype and values.equals(self.values):
            return self
        merged = Coded.of(values)
        return Coded(merged.values, merged.codes[self.codes])


def places_among(distinct: pl.Series, values: pl.Series) -> pl.Series:
    """The position of each value in `distinct`; null for a blank and for one that is not there."""
    places = pl.Series(Coded.of(pl.concat([distinct, values])).codes[len(distinct) :])
    return places.set((places >= len(distinct)) | values.is_null(), None)


def inverse(order: np.ndarray) -> Positions:
    """Where each position stands in a permutation."""
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order), dtype=np.int32)
    return places


def combine(columns: Sequence[Positions]) -> tuple[Positions, Positions]:
    """The distinct combinations of codes: a code per row, and a row that holds each code."""
    codes = columns[0]
    examples = np.full(codes.max(initial=-1) + 1, -1, np.int32)
    examples[codes] = np.arange(len(codes), dtype=np.int32)
    if not (used := examples >= 0).all():
        codes, examples = (np.cumsum(used, dtype=np.int32) - 1)[codes], examples[used]
    for column in columns[1:]:
        # Mostly a coarser level follows from the finer one, and splits no combination.
        if not np.array_equal(column[examples][codes], column):
            codes, examples = Coder().number(codes.astype(np.uint64), column.astype(np.uint64))
    return codes, examples


class _Seen(NamedTuple):
    slots: Positions
    """Open addressing: a code, or -1. At most half are in use."""
    keys: Words
    """Two words per code."""


class Coder:
    """Numbers the distinct values of a column that arrives in batches, as they first appear."""

    def __init__(self) -> None:
        self._seen = _Seen(np.full(2, -1, np.int32), np.empty(2, np.uint64))
        self._size = 0
        self._values: list[pl.Series] = []
        self._codes, self._rows = np.empty(0, np.int32), 0

    def add(self, text: pl.Series) -> None:
        # Two hashes make 128 bits: that two values share them is out of the question.
        first, second = (text.hash(seed).to_numpy(writable=True) for seed in (1, 2))
        codes, fresh = self.number(first, second)
        self._values.append(text.gather(fresh))
        start, self._rows = self._rows, self._rows + len(codes)
        # One array that grows: the memory of many small ones would not go back to the system.
        self._codes = _with_room(self._codes, start, self._rows)
        self._codes[start : self._rows] = codes

    def finish(self, name: str) -> Coded:
        return Coded(
            pl.concat(self._values or [pl.Series(dtype=pl.String)], rechunk=True).alias(name),
            self._codes[: self._rows],
        )

    def number(self, first: Words, second: Words) -> tuple[Positions, Positions]:
        """The code of each pair of words, and the rows at which new ones appear."""
        codes, fresh = np.empty(len(first), np.int32), np.empty(len(first), np.int32)
        known, done = self._size, 0
        while done < len(codes):
            if 2 * self._size == len(self._seen.slots):
                capacity = max(1024, 4 * self._size)
                keys = _with_room(self._seen.keys, 2 * self._size, 2 * capacity)
                self._seen = _Seen(np.full(2 * capacity, -1, np.int32), keys)
                _rehash(self._seen, self._size)
            done, self._size = _number(self._seen, (self._size, known, done), first, second, codes, fresh)
        return codes, fresh[: self._size - known].copy()


def _with_room(array: np.ndarray, used: int, needed: int) -> np.ndarray:
    """What is never written takes no memory."""
    if needed <= len(array):
        return array
    larger = np.empty(max(needed, 2 * len(array)), array.dtype)
    larger[:used] = array[:used]
    return larger


@helper
def _first_slot(seen: _Seen, first: np.uint64, second: np.uint64) -> int:
    mixed = (first * np.uint64(0x9E3779B97F4A7C15) + second) * np.uint64(0xD6E8FEB86659FD93)
    return int(np.int64(mixed >> np.uint64(32)) & (len(seen.slots) - 1))


@helper
def _find(seen: _Seen, first: np.uint64, second: np.uint64) -> int:
    """The slot that holds a pair, or the free one where it belongs."""
    mask, slot = len(seen.slots) - 1, _first_slot(seen, first, second)
    code = seen.slots[slot]
    while code >= 0 and (seen.keys[2 * code] != first or seen.keys[2 * code + 1] != second):
        slot = (slot + 1) & mask
        code = seen.slots[slot]
    return int(slot)


@kernel
def _rehash(seen: _Seen, size: int) -> None:
    for code in range(size):
        soon = 2 * min(code + _AHEAD, size - 1)
        prefetch(seen.slots, _first_slot(seen, seen.keys[soon], seen.keys[soon + 1]))
        seen.slots[_find(seen, seen.keys[2 * code], seen.keys[2 * code + 1])] = code


@kernel
def _number(
    seen: _Seen, state: tuple[int, int, int], first: Words, second: Words, codes: Positions, fresh: Positions
) -> tuple[int, int]:
    """Codes rows until they end or the table is half full; returns the next row and the table's size."""
    size, known, start = state
    for row in range(start, len(codes)):
        if size > _CACHED and row + 2 * _AHEAD < len(codes):
            far, near = np.uint64(row + 2 * _AHEAD), np.uint64(row + _AHEAD)
            prefetch(seen.slots, _first_slot(seen, first[far], second[far]))
            prefetch(seen.keys, 2 * seen.slots[np.uint64(_first_slot(seen, first[near], second[near]))])
        # The lines of an order stand together, so an id mostly repeats the one before it.
        if row and first[row] == first[row - 1] and second[row] == second[row - 1]:
            codes[row] = codes[row - 1]
            continue
        slot = _find(seen, first[row], second[row])
        if seen.slots[slot] < 0:
            if 2 * size == len(seen.slots):
                return row, size
            seen.slots[slot] = size
            seen.keys[2 * size], seen.keys[2 * size + 1] = first[row], second[row]
            fresh[size - known] = row
            size += 1
        codes[row] = seen.slots[slot]
    return len(codes), size


@kernel
def _count(codes: Positions, counts: Counts) -> None:
    for code in codes:
        counts[code] += 1
