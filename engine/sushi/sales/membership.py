"""Who supports an item or an itemset, as a bitmap: bit t of the words is transaction t.

Bitmaps combine with `&` and `|`. Negate one with `everyone & ~bits`, which keeps the spare bits of the
last word clear.
"""

from collections.abc import Iterable
from functools import cached_property, lru_cache, partial
from weakref import WeakKeyDictionary

import numpy as np

from sushi.compiled.arrays import Counts, Flags, Floats, Positions, Words
from sushi.compiled.intrinsics import lowest_bit
from sushi.compiled.jit import kernel
from sushi.compiled.ragged import Ragged, row
from sushi.compiled.threads import in_stretches, threads_for
from sushi.sales.dataset import Dataset
from sushi.sales.later import Later

KEPT_BYTES = 64 << 20
"""How much of the most recently used items' bitmaps a data set keeps."""
_TALLIED_PER_THREAD = 50_000


def size(bits: Words) -> int:
    return int(np.bitwise_count(bits).sum())


def pack(flags: Flags) -> Words:
    packed = np.zeros(-(-len(flags) // 64) * 8, np.uint8)
    packed[: -(-len(flags) // 8)] = np.packbits(flags, bitorder="little")
    return packed.view(np.uint64)


def unpack(bits: Words, transactions: int) -> Flags:
    return np.unpackbits(bits.view(np.uint8), count=transactions, bitorder="little").view(np.bool_)


def positions(bits: Words) -> Positions:
    """The transactions in a bitmap, ascending."""
    return np.flatnonzero(unpack(bits, 64 * len(bits))).astype(np.int32)


def total(bits: Words, amounts: Floats) -> float:
    """The sum of the group's amounts."""
    return _total(bits, np.require(amounts, np.float64, ["C", "W"]))


class Membership:
    """The bitmaps of one data set. An item's is made when first asked for; treat it as read-only."""

    def __init__(self, data: Dataset) -> None:
        # Not the data set itself, or `membership_of` would keep it alive.
        self._catalog, self._transactions = data.catalog, data.transactions
        self.transactions = len(data)
        self.everyone = pack(np.ones(len(data), np.bool_))
        holders = Later(partial(data.transactions.transposed, len(data.catalog)))
        below = data.catalog.lineages.transposed(len(data.catalog))
        kept = lru_cache(KEPT_BYTES // max(self.everyone.nbytes, 256))
        self._item = kept(partial(_item_bitmap, holders, below, len(self.everyone)))

    def item(self, item: int) -> Words:
        """Those who have the item, or one that rolls up to it."""
        return self._item(int(item))

    def itemset(self, items: Iterable[int]) -> Words:
        """Those who have all of the items."""
        bits = self.everyone.copy()
        for item in items:
            bits &= self.item(item)
        return bits

    def any_itemset(self, itemsets: Iterable[Iterable[int]]) -> Words:
        """Those who support at least one of the itemsets."""
        bits = np.zeros_like(self.everyone)
        for items in itemsets:
            bits |= self.itemset(items)
        return bits

    def stack(self, items: Iterable[int]) -> Words:
        """One row of words per item, for kernels."""
        rows = [self.item(item) for item in items]
        return np.array(rows, np.uint64).reshape(len(rows), len(self.everyone))

    def item_counts(self, bits: Words) -> Counts:
        """For every item of the catalog, how many in the group have it."""
        return self.item_sums(bits, np.empty(0))[0]

    def item_sums(self, bits: Words, amounts: Floats) -> tuple[Counts, Floats]:
        """For every item, how many in the group have it, and the sum of their `amounts`."""
        n_items, lineages = len(self._catalog), self._catalog.lineages
        amounts = np.require(amounts, np.float64, ["C", "W"])

        def tallied(start: int, stop: int) -> tuple[Counts, Floats]:
            counts, sums, last_seen = (
                np.zeros(n_items, np.int64),
                np.zeros(n_items),
                np.full(n_items, -1, np.int32),
            )
            _tally(self._transactions, lineages, bits, start, stop, amounts, last_seen, counts, sums)
            return counts, sums

        counts, sums = zip(
            *in_stretches(tallied, len(bits), threads_for(size(bits), _TALLIED_PER_THREAD)), strict=True
        )
        return np.sum(counts, axis=0), np.sum(sums, axis=0)

    @cached_property
    def counts(self) -> Counts:
        """Every item's count."""
        return self.item_counts(self.everyone)

    @cached_property
    def single_valued(self) -> Flags:
        """For each feature, whether nobody has two of its values: an age, but not what is in a basket."""
        is_single = np.ones(len(self._catalog.features), np.bool_)
        _find_several(self._transactions, np.require(self._catalog.feature, np.int32, ["C", "W"]), is_single)
        return is_single

    def restating(self, items: Iterable[int]) -> Flags:
        """The items that depend on these by construction: those above and below them and, where a feature
        has a single value, all others on the same branch."""
        catalog, listed = self._catalog, np.fromiter(items, np.int32)
        related = catalog.under(listed)
        related[catalog.lineages.take(listed).values] = True
        for position, level in {(catalog.feature[item], catalog.level[item]) for item in listed}:
            if self.single_valued[position]:
                feature = catalog.features[position]
                names = {
                    name for branch in feature.branches if feature.levels[level] in branch for name in branch
                }
                levels = [feature.levels.index(name) for name in names]
                related |= (catalog.feature == position) & np.isin(catalog.level, levels)
        return related


_memberships: WeakKeyDictionary[Dataset, Membership] = WeakKeyDictionary()


def membership_of(data: Dataset) -> Membership:
    """The data set's one index, which lives as long as the data set does."""
    if data not in _memberships:
        _memberships[data] = Membership(data)
    return _memberships[data]


def _item_bitmap(holders: Later[Ragged], below: Ragged, n_words: int, item: int) -> Words:
    bits = np.zeros(n_words, np.uint64)
    _mark_holders(holders.get(), below.row(item), bits)
    return bits


@kernel
def _mark_holders(holders: Ragged, items: Positions, bits: Words) -> None:
    for item in items:
        for transaction in row(holders, item):
            bits[transaction >> 6] |= np.uint64(1) << np.uint64(transaction & 63)


@kernel
def _tally(
    transactions: Ragged,
    lineages: Ragged,
    bits: Words,
    start: int,
    stop: int,
    amounts: Floats,
    last_seen: Positions,
    counts: Counts,
    sums: Floats,
) -> None:
    """One pass over the group. `last_seen` makes two teas in one basket count once for Tea."""
    for index in range(start, stop):
        word = bits[index]
        while word:
            transaction = 64 * index + lowest_bit(word)
            word &= word - np.uint64(1)
            amount = amounts[transaction] if len(amounts) else 0.0
            for recorded in row(transactions, transaction):
                for signed in row(lineages, np.uint32(recorded)):
                    item = np.uint32(signed)
                    is_new, last_seen[item] = last_seen[item] != transaction, transaction
                    counts[item] += is_new
                    if len(amounts) and is_new:
                        sums[item] += amount


@kernel
def _find_several(transactions: Ragged, feature: Positions, is_single: Flags) -> None:
    """A feature's items stand together in a transaction."""
    for transaction in range(len(transactions.offsets) - 1):
        previous = -1
        for item in row(transactions, transaction):
            is_single[feature[np.uint32(item)]] &= feature[np.uint32(item)] != previous
            previous = feature[np.uint32(item)]


@kernel
def _total(bits: Words, amounts: Floats) -> float:
    summed = 0.0
    for index in range(len(bits)):
        word = bits[index]
        while word:
            summed += amounts[64 * index + lowest_bit(word)]
            word &= word - np.uint64(1)
    return summed
