"""What each customer buys unusually often. Over a long history, "has bought" only finds heavy shoppers.

Purchases count once per order. With n of them at a level, and an item's share s among everyone's, a customer
is expected to have e = n·s. The item is a favourite from 2e, e + 2√e and 3 purchases on; from 1 at a level
where few ever buy an item twice.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from sushi.compiled.arrays import Counts, Flags, Floats, Positions
from sushi.compiled.intrinsics import prefetch
from sushi.compiled.jit import helper, kernel
from sushi.compiled.ragged import Ragged, row
from sushi.compiled.threads import in_stretches, threads_for
from sushi.sales.catalog import Catalog
from sushi.sales.grouping import Entries, group_items
from sushi.sales.sales import Sales

FEWEST_VALUES, LARGEST_SHARE = 12, 0.25
"""Favourites start at the coarsest level that has so many values, none of them with more of the purchases."""
_OFTEN_REPEATED = 1 / 3
_STEADY = 0.8
_ITEMS_PER_THREAD = 50_000

T = TypeVar("T")


class History(NamedTuple):
    """Each customer's orders, and their items."""

    of_customer: Ragged
    items: Ragged
    lineages: Ragged

    def survey(self) -> Counts:
        """What the rule needs to know of everyone. Surveys of separate customers add up."""

        def surveyed(some: History) -> Counts:
            sums = np.zeros((self.lineages.n_rows, 5), np.int64)
            _survey(some, _new_tally(self.lineages.n_rows), sums)
            return sums

        return np.sum(self.in_parts(surveyed), axis=0)

    def in_parts(self, work: Callable[["History"], T]) -> list[T]:
        """What `work` gives for each of a few stretches of the customers, which share the cores."""
        offsets, orders = self.of_customer
        threads = threads_for(len(self.items.values), _ITEMS_PER_THREAD)

        def of_some(start: int, stop: int) -> T:
            return work(self._replace(of_customer=Ragged(offsets[start : stop + 1], orders)))

        return in_stretches(of_some, self.of_customer.n_rows, threads)


class _Tally(NamedTuple):
    """One customer's purchases."""

    counts: Positions
    last_order: Positions
    bought: Positions


class _Rule(NamedTuple):
    """Per item."""

    level: Positions
    share: Floats
    least: Floats
    """Infinite for an item that cannot be a favourite."""
    parent: Positions
    """The item that must be a favourite too, or -1."""


class Favourites:
    """The rule, and a `catalog` with the same positions for the items that it picks.

    The rule holds for the goods and for whatever else differs between a customer's orders, such as the store.
    Levels above the first are dropped, or one favourite would imply its whole department. For the same
    reason a finer item is a favourite only within one.
    """

    def __init__(self, sales: Sales, survey: Counts) -> None:
        catalog = sales.catalog
        purchases, buyers_of_item, repeaters, regulars, steady = survey.T
        level, is_finest = catalog.level_ids, catalog.is_finest

        def per_level(counts: np.ndarray) -> np.ndarray:
            return np.bincount(level, counts)[level]

        def per_feature(counts: np.ndarray) -> np.ndarray:
            return np.bincount(catalog.feature, counts, len(catalog.features))

        varies = per_feature(steady * is_finest) < _STEADY * per_feature(regulars * is_finest)
        varies[sales.product_feature] = True
        least = np.where(per_level(repeaters) >= _OFTEN_REPEATED * per_level(buyers_of_item), 3.0, 1.0)
        share = purchases / np.maximum(per_level(purchases), 1)
        is_specific = (per_level(purchases > 0) >= FEWEST_VALUES) & (per_level(share > LARGEST_SHARE) == 0)
        is_open, parent = _ladders(catalog, varies, is_specific)
        self._rule = _Rule(level, share, np.where(is_open, least, np.inf), parent)
        self.catalog, self._is_steady = _renamed(sales, varies, parent), ~varies[catalog.feature]

    def of(self, history: History, bought: Callable[[], Ragged]) -> Ragged:
        """Each customer's favourites, beside the traits that do not differ between their orders."""
        n_items, rule, sizes = len(self.catalog), self._rule, history.items.lengths()

        def picked(some: History) -> Ragged:
            offsets, orders = some.of_customer
            room = sizes[orders[offsets[0] : offsets[-1]]].sum()
            found = Ragged(np.zeros_like(offsets), np.empty(room, np.int32))
            totals = np.zeros(rule.level.max(initial=0) + 1)
            _pick(some, rule, _new_tally(n_items), totals, np.zeros(n_items, np.int8), found)
            return Ragged(found.offsets, found.values[: found.offsets[-1]])

        everyone = np.arange(history.of_customer.n_rows, dtype=np.int32)
        parts = [Entries(everyone, everyone, Ragged.stacked(history.in_parts(picked)))]
        if self._is_steady.any():
            steady = Ragged.from_lengths(self._is_steady, np.flatnonzero(self._is_steady))
            parts.append(Entries(bought().owners(), bought().values, steady))
        return group_items(parts, len(everyone), n_items)


def _new_tally(n_items: int) -> _Tally:
    return _Tally(*(np.full(n_items, start, np.int32) for start in (0, -1, 0)))


def _ladders(catalog: Catalog, varies: Flags, is_specific: Flags) -> tuple[Flags, Positions]:
    """Which items can be favourites (the first branch, from the starting level down), and their parents."""
    first_parent = catalog.parents.firsts()
    is_open, parent = np.zeros(len(catalog), np.bool_), np.full(len(catalog), -1, np.int32)
    for position in np.flatnonzero(varies):
        feature, is_its = catalog.features[position], catalog.feature == position
        ladder = [is_its & (catalog.level == feature.levels.index(name)) for name in feature.branches[0]]
        ladder = [level for level in ladder if level.any()]
        start = max((n for n, level in enumerate(ladder) if is_specific[level.argmax()]), default=0)
        for level in reversed(ladder[: start + 1]):
            if level is not ladder[start]:
                level = level & (first_parent >= 0) & is_open[first_parent]
                parent[level] = first_parent[level]
            is_open |= level
    return is_open, parent


def _renamed(sales: Sales, varies: Flags, parent: Positions) -> Catalog:
    """So that every screen, and every saved audience, says which is meant."""
    catalog, features = sales.catalog, list(sales.catalog.features)
    for position in np.flatnonzero(varies):
        feature = features[position]
        name = "favourite" if position == sales.product_feature else f"favourite {feature.name}"
        while any(name == other.name for other in features):
            name += " (by orders)"
        features[position] = replace(feature, name=name, favourites_of=feature.name)
    owners = catalog.parents.owners()
    kept = ~varies[catalog.feature[owners]] | (catalog.parents.values == parent[owners])
    return replace(catalog, features=tuple(features), parents=catalog.parents.only(kept))


@helper
def _count(orders: History, customer: int, tally: _Tally) -> int:
    """Counts each item once per order, lists the items in `tally.bought`, and returns how many there are."""
    size, listed = 0, orders.of_customer.values
    for entry in range(orders.of_customer.offsets[customer], orders.of_customer.offsets[customer + 1]):
        # A customer's orders lie all over memory, so those to come are asked for early.
        prefetch(orders.items.offsets, np.int64(listed[min(entry + 8, len(listed) - 1)]))
        prefetch(orders.items.values, orders.items.offsets[listed[min(entry + 4, len(listed) - 1)]])
        order = listed[entry]
        for recorded in row(orders.items, order):
            for item in row(orders.lineages, recorded):
                if tally.last_order[item] != order:
                    tally.last_order[item] = order
                    if tally.counts[item] == 0:
                        tally.bought[size] = item
                        size += 1
                    tally.counts[item] += 1
    return size


@kernel
def _survey(orders: History, tally: _Tally, sums: Counts) -> None:
    """Per item: purchases, buyers, those who bought it again, buyers with several orders, and those of them
    who have it in every one."""
    for customer in range(len(orders.of_customer.offsets) - 1):
        n_orders = len(row(orders.of_customer, customer))
        for position in range(_count(orders, customer, tally)):
            item = tally.bought[position]
            count, tally.counts[item] = tally.counts[item], 0
            sums[item, 0] += count
            sums[item, 1] += 1
            sums[item, 2] += count > 1
            sums[item, 3] += n_orders > 1
            sums[item, 4] += n_orders > 1 and count == n_orders


@kernel
def _pick(
    orders: History, rule: _Rule, tally: _Tally, totals: Floats, marks: np.ndarray, picked: Ragged
) -> None:
    """Lists each customer's finest favourites."""
    end = 0
    for customer in range(len(orders.of_customer.offsets) - 1):
        size = _count(orders, customer, tally)
        for position in range(size):
            totals[rule.level[tally.bought[position]]] += tally.counts[tally.bought[position]]
        # An item is listed after its ancestors, so its parent has been judged.
        for position in range(size):
            item = tally.bought[position]
            expected, parent = totals[rule.level[item]] * rule.share[item], rule.parent[item]
            needed = max(2 * expected, expected + 2 * np.sqrt(expected), rule.least[item])
            if tally.counts[item] >= needed - 1e-9 and (parent < 0 or marks[parent]):
                marks[item] = 1
                if parent >= 0:
                    marks[parent] = 2
        for position in range(size):
            item = tally.bought[position]
            if marks[item] == 1:
                picked.values[end] = item
                end += 1
            marks[item], tally.counts[item], totals[rule.level[item]] = 0, 0, 0.0
        picked.offsets[customer + 1] = end
