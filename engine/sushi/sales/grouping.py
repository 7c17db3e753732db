"""Gathering the items of many rows into transactions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from sushi.compiled.arrays import Counts, Positions, Words
from sushi.compiled.intrinsics import LANES, lowest_bit, span
from sushi.compiled.jit import helper, kernel
from sushi.compiled.ragged import Ragged, row
from sushi.compiled.threads import each, stretches, threads_for

_ROWS_PER_THREAD = 100_000
_SHORT = 4 * LANES
"""Rows up to this length are sorted by counting, for each item, the smaller ones."""
_UNUSED = 2**31 - 1


class Entries(NamedTuple):
    """Row r gives the transaction `owners[r]` the items in row `codes[r]` of `items`; -1 is none."""

    owners: Positions
    codes: Positions
    items: Ragged


def group_items(parts: Sequence[Entries], transactions: int, n_items: int) -> Ragged:
    """Each transaction's items, distinct and ascending, in time linear in the rows."""
    parts = [Entries(_plain(owners), _plain(codes), items) for owners, codes, items in parts]
    bounds = stretches(transactions, threads_for(sum(len(part.owners) for part in parts), _ROWS_PER_THREAD))
    offsets = np.zeros(transactions + 1, np.int64)

    def place(start: int, ends: Counts, values: Positions) -> None:
        for part in parts:
            _place(part, start, np.full(len(ends), -1, np.int32), ends, values)

    def fill(stretch: tuple[int, int]) -> Ragged:
        rows = Ragged(offsets[stretch[0] : stretch[1] + 1].copy(), values)
        place(stretch[0], rows.offsets[:-1].copy(), values)
        bits, used = (np.zeros(n_items // size + 1, np.uint64) for size in (64, 4096))
        _sort_rows(rows, bits, used, np.full(_SHORT, _UNUSED, np.int32))
        return rows

    each(
        lambda stretch: place(stretch[0], offsets[stretch[0] + 1 : stretch[1] + 1], np.empty(0, np.int32)),
        bounds,
    )
    values = np.empty(np.cumsum(offsets, out=offsets)[-1], np.int32)
    offsets, kept = Ragged.closed_up(each(fill, bounds))  # Dropping repeats leaves a gap after each stretch.
    return Ragged(offsets, kept.copy() if len(kept) < 0.8 * len(values) else kept)


def _plain(array: np.ndarray) -> Positions:
    return np.require(array, np.int32, ["C", "W"])


@kernel
def _place(part: Entries, start: int, previous: Positions, ends: Counts, values: Positions) -> None:
    """Appends each row's items at its transaction's end, for those from `start` on that `ends` has room for.
    Without `values`, only counts them.

    A code that repeats the transaction's previous one is skipped, so a customer's region costs one entry.
    """
    for position in range(len(part.owners)):
        owner, code = np.uint64(part.owners[position] - start), part.codes[position]
        if owner < np.uint64(len(ends)) and code >= 0 and previous[owner] != code:
            previous[owner], items, end = code, row(part.items, np.uint32(code)), ends[owner]
            ends[owner] = end + len(items)
            for place in range(len(items) if len(values) else 0):
                values[np.uint64(end + place)] = items[place]


@kernel
def _sort_rows(grouped: Ragged, bits: Words, used: Words, spare: Positions) -> None:
    """Sorts each row and drops repeats, in place."""
    offsets, values = grouped.offsets, grouped.values
    start = end = offsets[0]
    for position in range(1, len(offsets)):
        stop = offsets[position]
        items, out = span(values, start, stop), span(values, end, stop)
        end += (
            _sort_short(items, spare, out) if stop - start <= _SHORT else _sort_long(items, bits, used, out)
        )
        start, offsets[position] = stop, end


@helper
def _sort_short(items: Positions, spare: Positions, out: Positions) -> int:
    """An item's place is the number of smaller ones, which takes no branch that could be mispredicted."""
    size, taken = len(items), np.uint64(0)
    for place in range(size):
        spare[place] = items[place]
    for place in range(size):
        smaller = 0
        for lanes in range(0, size, LANES):
            smaller += _count_below(spare, lanes, spare[place])
        out[np.uint64(smaller)] = spare[place]
        taken |= np.uint64(1) << np.uint64(smaller)
    for place in range(size):
        spare[place] = _UNUSED
    end = 0
    while taken:
        out[np.uint64(end)] = out[np.uint64(lowest_bit(taken))]
        taken &= taken - np.uint64(1)
        end += 1
    return end


@helper
def _sort_long(items: Positions, bits: Words, used: Words, out: Positions) -> int:
    """Sets a bit per item, then reads the bits back in order. `used` marks the words that are not zero."""
    end, one = 0, np.uint64(1)
    for item in items:
        bits[np.uint32(item >> 6)] |= one << np.uint64(item & 63)
        used[np.uint32(item >> 12)] |= one << np.uint64((item >> 6) & 63)
    for block in range(len(used)):
        while used[block]:
            word = 64 * block + lowest_bit(used[block])
            used[block] &= used[block] - one
            while bits[word]:
                out[np.uint64(end)] = 64 * word + lowest_bit(bits[word])
                bits[word] &= bits[word] - one
                end += 1
    return end


@intrinsic
def _count_below(typing_context: Any, values: Any, start: Any, bound: Any) -> Any:
    """How many of `values[start:][:LANES]` are below `bound`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        number = ir.IntType(32)
        vector, data = (
            ir.VectorType(number, LANES),
            context.make_array(values)(context, builder, args[0]).data,
        )
        lanes = builder.load(builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer()), align=4)
        single = builder.insert_element(vector(ir.Undefined), args[2], number(0))
        below = builder.icmp_signed("<", lanes, builder.shuffle_vector(single, single, vector(None)))
        return builder.zext(builder.ctpop(builder.bitcast(below, ir.IntType(LANES))), ir.IntType(64))

    return types.int64(values, types.int64, types.int32), generate
