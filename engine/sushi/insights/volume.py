"""Big baskets and heavy shoppers have more of everything. Comparing like with like takes that out.

A transaction's size is its number of different goods. A stratum holds transactions of about equal size.
"""

from collections import Counter
from functools import reduce
from typing import NamedTuple

import numpy as np

from sushi import progress
from sushi.compiled.arrays import Counts, Flags, Floats, Positions, Words
from sushi.compiled.intrinsics import popcount
from sushi.compiled.jit import kernel
from sushi.compiled.ragged import Ragged, row
from sushi.compiled.threads import each, in_stretches, threads_for
from sushi.sales.dataset import Dataset
from sushi.sales.parts import InParts, census_of

MIN_RANGE = 10
"""Among fewer goods, a transaction's size is what its pattern makes it, and no cause of it."""
STEP = 1.25
"""The sizes of a stratum lie within this factor, unless it would have too few transactions."""
MIN_STRATUM = 30
_BATCH = 1 << 15
_WORTH_A_THREAD = 50_000


class Strata(NamedTuple):
    stratum: Positions
    """Each transaction's."""
    counts: Counts
    sizes: Floats
    """The mean size in each."""

    def of(self, sizes: Counts) -> "Strata":
        """From each size's stratum to each transaction's."""
        return self._replace(stratum=self.stratum[sizes])

    def means(self, values: Floats, among: Flags) -> Floats:
        """For each transaction, the mean value of those of its stratum that are `among` some."""
        sums, counts = (np.bincount(self.stratum, x * among, len(self.counts)) for x in (values, 1.0))
        return np.where(counts > 0, sums / np.maximum(counts, 1), sums.sum() / max(counts.sum(), 1))[
            self.stratum
        ]


def strata_by(sizes: Counts) -> Strata:
    return _strata_of_sizes(np.bincount(sizes)).of(sizes)


def _strata_of_sizes(counts: Counts) -> Strata:
    """From how many transactions have each size. Its `stratum` is each size's."""
    starts: list[int] = []
    held, left = 0, int(counts.sum())
    for size in np.flatnonzero(counts).tolist():
        if not starts or (size >= STEP * starts[-1] and min(held, left) >= MIN_STRATUM):
            starts.append(size)
            held = 0
        held, left = held + counts[size], left - counts[size]
    sizes = np.arange(len(counts))
    stratum = np.searchsorted(starts[1:], sizes, "right").astype(np.int32)
    members = np.bincount(stratum, counts).astype(np.int64)
    return Strata(stratum, members, np.bincount(stratum, sizes * counts) / members)


def range_of_goods(data: InParts) -> Flags:
    """The items of the largest feature of which one can have several; none if that is
    small, or in a survey."""
    catalog, who = data.catalog, census_of(data)
    ranges = np.bincount(catalog.feature, who.counts > 0, len(catalog.features)) * ~who.single_valued
    return np.isin(catalog.feature, [ranges.argmax()] if ranges.max(initial=0) >= MIN_RANGE else [])


def size_strata(data: Dataset) -> Strata:
    return strata_by(items_held(data, range_of_goods(data)))


def strata_of_sizes(data: InParts, goods: Flags) -> Strata:
    """As `size_strata`, with a stratum for each size, so that a cluster's parts can share them."""
    counts = data.summed(lambda part: Counter(dict(enumerate(np.bincount(items_held(part, goods))))))
    return _strata_of_sizes(np.bincount(list(counts), list(counts.values())).astype(np.int64))


def items_held(data: Dataset, counted: Flags) -> Counts:
    """For each transaction, how many of its recorded items are flagged."""
    held = np.zeros(len(data), np.int64)
    _count_flagged(data.transactions, counted, held)
    return held


def counts_by_stratum(data: Dataset, strata: Strata, itemsets: Ragged) -> Positions:
    """One row per itemset, none of which may be empty. Bitmaps are made for a batch of one
    stratum at a time."""
    used = np.flatnonzero(np.bincount(itemsets.values))
    slot = np.full(len(data.catalog), -1, np.int32)
    slot[used] = np.arange(len(used))
    slots = Ragged(itemsets.offsets, slot[itemsets.values])
    lengths = slots.lengths()
    uses = np.bincount(slots.values[np.repeat(lengths, lengths) > 1])
    if lengths.max(initial=0) == 2 and uses.max() == np.count_nonzero(lengths == 2):
        return _counts_around(data, strata, slots, slot, int(uses.argmax()))
    counts = np.zeros((len(strata.counts), itemsets.n_rows), np.int32)

    def count(stratum: int) -> None:
        progress.report("Allowing for big baskets", stratum / len(strata.counts))
        members = np.flatnonzero(strata.stratum == stratum).astype(np.int32)
        for start in range(0, len(members), _BATCH):
            batch = members[start : start + _BATCH]
            holders = np.zeros((len(used) + 1, -(-len(batch) // 64)), np.uint64)
            _mark(data.transactions, data.catalog.lineages, batch, slot, holders)
            _add_counts(slots, holders, counts[stratum])

    each(count, range(len(strata.counts)), threads_for(len(data), _WORTH_A_THREAD))
    return np.ascontiguousarray(counts.T)


def _counts_around(data: Dataset, strata: Strata, slots: Ragged, slot: Positions, centre: int) -> Positions:
    """Single items, and pairs that all hold the `centre`. A whole catalog has too many bitmaps."""

    def tallied(start: int, stop: int) -> Positions:
        counts = np.zeros((2, len(strata.counts), slot.max() + 2), np.int32)
        seen, held = np.full(counts.shape[2], -1, np.int32), np.empty(counts.shape[2], np.int32)
        lineages = Ragged(data.catalog.lineages.offsets, slot[data.catalog.lineages.values] + 1)
        _tally_around(
            data.transactions, lineages, strata.stratum, start, stop, centre + 1, seen, held, counts
        )
        return counts

    counts = reduce(np.add, in_stretches(tallied, len(data), threads_for(len(data), _WORTH_A_THREAD)))
    is_pair = slots.lengths() - 1
    others = np.add.reduceat(slots.values, slots.offsets[:-1]) - centre * is_pair
    return np.ascontiguousarray(counts[is_pair, :, others + 1])


@kernel
def _tally_around(
    transactions: Ragged,
    lineages: Ragged,
    strata: Positions,
    start: int,
    stop: int,
    centre: int,
    seen: Positions,
    held: Positions,
    counts: Positions,
) -> None:
    """Per stratum, each item's count; and then its count beside the centre."""
    for transaction in range(start, stop):
        size = 0
        for recorded in row(transactions, transaction):
            for item in row(lineages, np.uint32(recorded)):
                if seen[np.uint32(item)] != transaction:
                    seen[np.uint32(item)], held[size] = transaction, item
                    size += 1
        for side in range(1 + (seen[centre] == transaction)):
            for place in range(size):
                counts[side, strata[transaction], np.uint32(held[place])] += 1


@kernel
def _count_flagged(transactions: Ragged, counted: Flags, held: Counts) -> None:
    for transaction in range(len(held)):
        for item in row(transactions, transaction):
            held[transaction] += counted[item]


@kernel
def _mark(transactions: Ragged, lineages: Ragged, batch: Positions, slot: Positions, holders: Words) -> None:
    for place in range(len(batch)):
        for recorded in row(transactions, batch[place]):
            for item in row(lineages, recorded):
                if slot[item] >= 0:
                    holders[slot[item], place >> 6] |= np.uint64(1) << np.uint64(place & 63)


@kernel
def _add_counts(itemsets: Ragged, holders: Words, counts: Positions) -> None:
    """The last row of `holders` is scratch."""
    common = holders[len(holders) - 1]
    for itemset in range(len(counts)):
        items, count = row(itemsets, itemset), 0
        first, last = holders[items[0]], holders[items[-1]]
        for word in range(len(common)):
            common[word] = first[word] & last[word]
        for place in range(1, len(items) - 1):
            other = holders[items[place]]
            for word in range(len(common)):
                common[word] &= other[word]
        for word in range(len(common)):
            count += popcount(common[word])
        counts[itemset] += count
