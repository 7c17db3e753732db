"""What every miner starts from: the frequent items of all levels, numbered from the rarest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sushi.compiled.arrays import Counts, Positions
from sushi.compiled.intrinsics import span
from sushi.compiled.jit import kernel
from sushi.compiled.ragged import Ragged, row
from sushi.compiled.threads import each, stretches
from sushi.sales.catalog import Catalog


@dataclass(frozen=True, eq=False)
class Ranked:
    """Transactions over ranks. An item's ancestors have later ranks, as they are at least as frequent."""

    items: Positions
    """Per rank, the item of the catalog."""
    ancestors: Ragged
    """Per rank, the ranks that it rolls up to."""
    holders: Ragged
    """Per rank, the transactions that support it, ascending."""
    transactions: int
    seams: Counts
    """Threads take a stretch of the transactions each. Per stretch and rank, where its holders start; then,
    where the last stretch's end."""

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def counts(self) -> Counts:
        return self.holders.lengths()

    @cached_property
    def rows(self) -> Ragged:
        """Per transaction, the ranks that it supports, ascending."""
        rows = Ragged(np.zeros(self.transactions + 1, np.int64), np.empty_like(self.holders.values))
        filled = (self.seams - self.seams[0]).sum(axis=1)

        def fill(part: int) -> None:
            done, seen, last = self.seams[part].copy(), self.seams[part].copy(), self.seams[part + 1]
            start, stop = bounds[part]
            _list_rows(self.holders, done, seen, last, start, stop, filled[part], rows)

        bounds = stretches(self.transactions, len(self.seams) - 1)
        each(fill, range(len(bounds)))
        return rows

    def first_with(self, count: float) -> int:
        """The first rank that has this count; all later ones have it too."""
        return int(np.searchsorted(self.counts, count))


def count_items(catalog: Catalog, transactions: Ragged) -> Counts:
    """How many transactions support each item, directly or through a descendant."""
    return count_by_stretch(catalog, transactions, 1)[0]


def count_by_stretch(catalog: Catalog, transactions: Ragged, threads: int) -> Counts:
    """A row of such counts for each thread's stretch of the transactions."""

    def count(stretch: tuple[int, int]) -> Counts:
        counts = np.zeros(len(catalog), np.int64)
        _count(transactions, *stretch, catalog.lineages, np.full(len(catalog), -1, np.int32), counts)
        return counts

    return np.array(each(count, stretches(transactions.n_rows, threads)))


def in_rank_order(catalog: Catalog, item_counts: Counts, items: np.ndarray) -> Positions:
    """Ascending items, sorted rarest first, then finest first, then by name."""
    return items[np.lexsort((-catalog.level[items], item_counts[items]))].astype(np.int32)


def rank(catalog: Catalog, transactions: Ragged, items: Positions, counts: Counts) -> Ranked:
    """The transactions over `items`, which are in rank order. Their `counts` are totals, or by stretch."""
    lineages, counts = ranked_lineages(catalog, items), np.atleast_2d(counts)
    holders = Ragged.from_lengths(counts.sum(axis=0), np.empty(counts.sum(), np.int32))
    seams = np.ascontiguousarray(np.cumsum([holders.offsets[:-1], *counts], axis=0))

    def fill(part: int) -> None:
        (start, stop), last_holder = bounds[part], np.full(len(items), -1, np.int32)
        _list_holders(transactions, start, stop, lineages, seams[part].copy(), last_holder, holders.values)

    bounds = stretches(transactions.n_rows, len(counts))
    each(fill, range(len(bounds)))
    return Ranked(items, ranked_ancestors(lineages, items), holders, transactions.n_rows, seams)


def ranked_lineages(catalog: Catalog, items: Positions) -> Ragged:
    """Per item of the catalog, the ranks of those of `items` that it is or rolls up to."""
    rank_of = np.full(len(catalog), -1, np.int32)
    rank_of[items] = np.arange(len(items))
    ranks = rank_of[catalog.lineages.values]
    kept = np.flatnonzero(ranks >= 0)
    return Ragged(np.searchsorted(kept, catalog.lineages.offsets), ranks[kept])


def ranked_ancestors(lineages: Ragged, items: Positions) -> Ragged:
    own = lineages.take(items)
    return Ragged(own.offsets - np.arange(len(items) + 1), np.delete(own.values, own.offsets[1:] - 1))


@kernel
def _count(
    transactions: Ragged, start: int, stop: int, lineages: Ragged, last_holder: Positions, counts: Counts
) -> None:
    for transaction in range(start, stop):
        for recorded in row(transactions, transaction):
            for item in row(lineages, np.uint32(recorded)):
                counts[np.uint32(item)] += last_holder[np.uint32(item)] != transaction
                last_holder[np.uint32(item)] = transaction


@kernel
def _list_rows(
    holders: Ragged,
    done: Counts,
    seen: Counts,
    lasts: Counts,
    first: int,
    end: int,
    filled: int,
    rows: Ragged,
) -> None:
    """Transposes a band of transactions at a time, so that the rows being filled stay in the cache."""
    ends, band = rows.offsets, max(4096, len(done) // 4)
    for start in range(first, end, band):
        stop = min(start + band, end)
        for item in range(len(done)):
            place, last = seen[item], lasts[item]
            while place < last and holders.values[np.uint64(place)] < stop:
                ends[np.uint32(holders.values[np.uint64(place)] + 1)] += 1
                place += 1
            seen[item] = place
        for transaction in range(start + 1, stop + 1):
            ends[transaction], filled = filled, filled + ends[transaction]
        for item in range(len(done)):
            for transaction in span(holders.values, done[item], seen[item]):
                rows.values[np.uint64(ends[np.uint32(transaction + 1)])] = item
                ends[np.uint32(transaction + 1)] += 1
            done[item] = seen[item]


@kernel
def _list_holders(
    transactions: Ragged,
    start: int,
    stop: int,
    lineages: Ragged,
    ends: Counts,
    last_holder: Positions,
    holders: Positions,
) -> None:
    """A transaction that reaches an ancestor twice writes itself to the same place twice."""
    for transaction in range(start, stop):
        for recorded in row(transactions, transaction):
            for signed in row(lineages, np.uint32(recorded)):
                item = np.uint32(signed)
                ends[item] += last_holder[item] != transaction
                last_holder[item] = transaction
                holders[np.uint64(ends[item] - 1)] = transaction
