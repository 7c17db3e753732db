"""Itemsets as a depth-first miner meets them: a length, the last rank and a count. The rest is the prefix."""

import numpy as np

from sushi.compiled.arrays import Counts, Positions
from sushi.compiled.jit import helper, kernel
from sushi.compiled.ragged import Ragged
from sushi.compiled.threads import each
from sushi.mining.ranking import Ranked
from sushi.mining.search import FOUND, WRITTEN, Found, Task, Walk


@helper
def record(walk: Walk, length: int, rank: int, count: int) -> None:
    end = np.uint64(walk.state[WRITTEN])
    walk.out[end], walk.out[end + np.uint64(1)], walk.out[end + np.uint64(2)] = length, rank, count
    walk.state[WRITTEN] += 3
    walk.state[FOUND] += 1


@helper
def proves_too_many(length: int, task: Task) -> bool:
    """Whether the subsets of one frequent itemset of this length are already past the limit."""
    return length > 62 or (1 << length) - 1 > task.limit


def spell_out(found: Found, ranked: Ranked) -> tuple[Ragged, Counts]:
    """The items and counts in canonical order, which is each root's own order, root after root."""
    starts = np.zeros((len(ranked) + 1, 2), np.int64)
    each(lambda stream: _measure(stream, starts[1:]), found.streams)
    np.cumsum(starts, axis=0, out=starts)
    items = Ragged(np.empty(found.total + 1, np.int64), np.empty(starts[-1, 1], np.int32))
    items.offsets[-1] = len(items.values)
    counts = np.empty(found.total, np.int64)
    each(
        lambda stream: _spell(stream, starts, ranked.items, np.empty(64, np.int32), items, counts),
        found.streams,
    )
    return items, counts


@kernel
def _measure(stream: Positions, sizes: Counts) -> None:
    """Per root, its number of itemsets and of items in them."""
    itemsets = cells = 0
    for step in range(len(stream) - 3, -1, -3):
        itemsets += 1
        cells += stream[step]
        if stream[step] == 1:
            sizes[stream[step + 1], 0], sizes[stream[step + 1], 1] = itemsets, cells
            itemsets = cells = 0


@kernel
def _spell(
    stream: Positions, starts: Counts, item_of: Positions, path: Positions, items: Ragged, counts: Counts
) -> None:
    itemset = end = 0
    for step in range(0, len(stream), 3):
        length, rank = stream[step], stream[step + 1]
        if length == 1:
            itemset, end = starts[rank, 0], starts[rank, 1]
        path[length - 1] = item_of[rank]
        items.offsets[itemset], counts[itemset] = end, stream[step + 2]
        for place in range(length):
            items.values[np.uint64(end + place)] = path[place]
        itemset += 1
        end += length
