"""The order of a list of itemsets: each one's closure, and those that it directly contains."""

from functools import partial

import numpy as np

from sushi.closures.index import ABSENT, ClosureIndex, find, index_rows, item_words
from sushi.closures.irregular import direct_containment
from sushi.compiled.arrays import Counts, Flags, Positions
from sushi.compiled.jit import kernel
from sushi.compiled.ragged import Ragged, row
from sushi.compiled.threads import each, in_stretches, stretches, threads_for
from sushi.sales.catalog import Catalog

_ITEMSETS_PER_THREAD = 15_000


def order_of(
    items: Ragged, catalog: Catalog, threads: int | None = None
) -> tuple[Ragged, ClosureIndex, Ragged]:
    """The closures, their index, and per itemset its parents."""
    n = items.n_rows
    threads = threads or threads_for(n, _ITEMSETS_PER_THREAD)
    closures = _closures_of(items, catalog, threads) if len(catalog.parents.values) else items
    index, offsets = index_rows(closures, item_words(len(catalog)), threads), np.zeros(n + 1, np.int64)
    _count_parents(items, closures, offsets)
    parents = Ragged(offsets, np.empty(offsets[-1], np.int32))
    is_whole = all(in_stretches(partial(_link_parents, items, index, parents), n, threads))
    return closures, index, parents if is_whole else direct_containment(closures, index.words)


def _closures_of(items: Ragged, catalog: Catalog, threads: int) -> Ragged:
    bounds, lineages = stretches(items.n_rows, threads), catalog.lineages
    listed = (items.values[items.offsets[start] : items.offsets[stop]] for start, stop in bounds)
    starts = np.cumsum([0, *(_total_length(lineages, part) + 1 for part in listed)])
    values = np.empty(starts[-1], np.int32)

    def close(number: int) -> Ragged:
        start, stop = bounds[number]
        part = Ragged(np.full(stop - start + 1, starts[number], np.int64), values)
        _close(items, lineages, start, np.full(len(catalog), ABSENT, np.int32), part)
        return part

    return Ragged.closed_up(each(close, range(threads)))


def closed_among(parents: Ragged, counts: Counts) -> Flags:
    flags = np.ones(parents.n_rows, np.bool_)
    flags[parents.values[counts[parents.values] == counts[parents.owners()]]] = False
    return flags


def maximal_among(parents: Ragged) -> Flags:
    return np.bincount(parents.values, minlength=parents.n_rows) == 0


@kernel
def _total_length(lineages: Ragged, items: Positions) -> int:
    length = 0
    for item in items:
        length += len(row(lineages, np.uint32(item)))
    return length


@kernel
def _close(items: Ragged, lineages: Ragged, start: int, taken_by: Positions, closures: Ragged) -> None:
    end = closures.offsets[0]
    for place in range(len(closures.offsets) - 1):
        for item in row(items, start + place):
            for ancestor in row(lineages, np.uint32(item)):
                # Always written and only sometimes kept: a branch here would often be mispredicted.
                closures.values[np.uint64(end)] = ancestor
                end += taken_by[np.uint32(ancestor)] != place
                taken_by[np.uint32(ancestor)] = place
        closures.offsets[place + 1] = end


@kernel
def _count_parents(items: Ragged, closures: Ragged, offsets: Counts) -> None:
    """One for each item, but a single item without ancestors has none."""
    end = 0
    for itemset in range(len(offsets) - 1):
        end += len(row(items, itemset)) * (len(row(closures, itemset)) > 1)
        offsets[itemset + 1] = end


@kernel
def _link_parents(items: Ragged, index: ClosureIndex, parents: Ragged, start: int, stop: int) -> bool:
    """An itemset's parents are its closure less one of its items. False as soon as one is missing."""
    for itemset in range(start, stop):
        own, found = row(items, itemset), row(parents, itemset)
        low, high = index.keys[itemset, 0], index.keys[itemset, 1]
        for place in range(len(found)):
            item = np.uint32(own[place])
            found[place] = find(index, low ^ index.words[item, 0], high ^ index.words[item, 1])
            if found[place] == ABSENT:
                return False
    return True
