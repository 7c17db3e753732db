"""What each customer buys unusually often. Over a long history, "has bought" only finds heavy shoppers.

Purchases count once per order. With n of them at a level, and an item's share s among everyone's, a customer
is expected to have e = n·s. The item is a favourite from 2e, e + 2√e and 3 purchases on; from 1 at a level
where few ever buy an item twice.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sushi.compiled.arrays import Counts, Flags, Floats, Positions
from sushi.compiled.jit import helper, kernel
from sushi.compiled.ragged import Ragged, row
from sushi.sales.catalog import Catalog
from sushi.sales.grouping import Entries, group_items
from sushi.sales.sales import Sales

FEWEST_VALUES, LARGEST_SHARE = 12, 0.25
"""Favourites start at the coarsest level that has so many values, none of them with more of the purchases."""
_OFTEN_REPEATED = 1 / 3
_STEADY = 0.8


class History(NamedTuple):
    """Each customer's orders, and their items."""

    of_customer: Ragged
    items: Ragged
    lineages: Ragged

    def survey(self) -> Counts:
        """What the rule needs to know of everyone. Surveys of separate customers add up."""
        sums = np.zeros((5, self.lineages.n_rows), np.int64)
        _survey(self, _new_tally(self.lineages.n_rows), sums)
        return sums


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


def favourites_of(sales: Sales, bought: Ragged, history: History, survey: Counts) -> tuple[Catalog, Ragged]:
    """A catalog with the same positions, and each customer's items in it.

    The rule holds for the goods and for whatever else differs between a customer's orders, such as the store.
    Levels above the first are dropped, or one favourite would imply its whole department. For the same
    reason a finer item is a favourite only within one.
    """
    catalog, n_items = sales.catalog, len(sales.catalog)
    purchases, buyers_of_item, repeaters, regulars, steady = survey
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
    rule = _Rule(level, share, np.where(is_open, least, np.inf), parent)

    picked = Ragged(np.zeros(bought.n_rows + 1, np.int64), np.empty(0, np.int32))
    for _ in ("count", "fill"):
        picked = Ragged(picked.offsets, np.empty(picked.offsets[-1], np.int32))
        tally = _new_tally(n_items)
        _pick(history, rule, tally, np.zeros(level.max(initial=0) + 1), np.zeros(n_items, np.int8), picked)
    is_steady, everyone = ~varies[catalog.feature], np.arange(bought.n_rows, dtype=np.int32)
    traits = Entries(
        bought.owners(), bought.values, Ragged.from_lengths(is_steady, np.flatnonzero(is_steady))
    )
    items = group_items([traits, Entries(everyone, everyone, picked)], bought.n_rows, n_items)
    return _renamed(sales, varies, parent), items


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
    size = 0
    for order in row(orders.of_customer, customer):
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
            sums[0, item] += count
            sums[1, item] += 1
            sums[2, item] += count > 1
            sums[3, item] += n_orders > 1
            sums[4, item] += n_orders > 1 and count == n_orders


@kernel
def _pick(
    orders: History, rule: _Rule, tally: _Tally, totals: Floats, marks: np.ndarray, picked: Ragged
) -> None:
    """Lists each customer's finest favourites; without room for them, only counts them."""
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
                if len(picked.values):
                    picked.values[end] = item
                end += 1
            marks[item], tally.counts[item], totals[rule.level[item]] = 0, 0, 0.0
        picked.offsets[customer + 1] = end
