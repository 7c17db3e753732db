"""What tastes are told from: in how many orders each customer bought each item of one level."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from sushi.compiled.arrays import Positions
from sushi.compiled.intrinsics import prefetch
from sushi.compiled.jit import kernel
from sushi.compiled.ragged import Ragged, row
from sushi.compiled.threads import in_stretches, threads_for
from sushi.errors import SushiError
from sushi.insights.segments.mixture import Purchases
from sushi.sales.catalog import Catalog
from sushi.sales.dataset import Dataset
from sushi.sales.favourites import FEWEST_VALUES
from sushi.sales.grouping import Entries, group_items
from sushi.sales.membership import membership_of
from sushi.surprise.calendar import is_calendar

MOST_VALUES = 500
"""Among more, customers seldom buy the same one twice. Too few, though, tell no tastes apart."""
_BASKETS_PER_THREAD = 5_000


@dataclass(frozen=True, eq=False)
class Baskets:
    """Where orders are unknown, each customer has one basket with all of their items."""

    items: Ragged
    """Positions in `vocabulary`."""
    of_customer: Ragged
    vocabulary: Positions
    """The catalog's items."""
    kinds: np.ndarray
    """For each, a number that it shares with those that it rules out, such as the other ages."""

    @cached_property
    def purchases(self) -> Purchases:
        n_items, sizes, (offsets, baskets) = len(self.vocabulary), self.items.lengths(), self.of_customer

        def counted(start: int, stop: int) -> tuple[Ragged, np.ndarray]:
            room = min(sizes[baskets[offsets[start] : offsets[stop]]].sum(), (stop - start) * n_items) + 1
            bought, counts = (
                Ragged(np.zeros(stop - start + 1, np.int64), np.empty(room, np.int32)),
                np.empty(room, np.float32),
            )
            _count(
                self.items,
                Ragged(offsets[start : stop + 1], baskets),
                np.zeros(n_items, np.float32),
                bought,
                counts,
            )
            end = bought.offsets[-1]
            return Ragged(bought.offsets, bought.values[:end]), counts[:end]

        threads = threads_for(len(baskets), _BASKETS_PER_THREAD)
        bought, counts = zip(*in_stretches(counted, self.of_customer.n_rows, threads), strict=True)
        return Purchases(Ragged.stacked(bought), np.concatenate(counts), n_items)

    def halves(self, customers: np.ndarray) -> tuple[Purchases, Purchases]:
        """Some customers' alternate orders or, where few have two, their items of alternate `kinds`."""
        orders = self.of_customer.take(customers)
        if (orders.lengths() > 1).mean() >= 0.25:
            is_first = (np.arange(len(orders.values)) - orders.offsets[orders.owners()]) % 2 == 0
            first, second = (replace(self, of_customer=orders.only(side)) for side in (is_first, ~is_first))
        else:
            is_first = self.kinds[self.items.values] % 2 == 0
            first, second = (
                replace(self, items=self.items.only(side), of_customer=orders)
                for side in (is_first, ~is_first)
            )
        return first.purchases, second.purchases


def customers_of(data: Dataset) -> Dataset:
    """Wherever they are known, also if orders were asked for, and with all that they bought."""
    return data.by("customer" if "customer" in data.units else None)


def goods_of(data: Dataset) -> int | None:
    return data.sales.product_feature if data.sales else None


def levels_of(data: Dataset) -> tuple[str, ...]:
    """The levels of the goods, coarsest first."""
    return () if (goods := goods_of(data)) is None else data.catalog.features[goods].levels


def usual_level(data: Dataset) -> str | None:
    """The finest above the products whose values are few enough to be bought again, such as the category."""
    return None if (goods := goods_of(data)) is None else _usual_level(data.catalog, goods, True)


def baskets_of(people: Dataset, level: str | None) -> Baskets:
    """Of the goods at this level; without goods, of every trait but those of the calendar."""
    catalog, goods, sales = people.catalog, goods_of(people), people.sales
    if level is not None and level not in levels_of(people):
        known = f" Choose from: {', '.join(levels_of(people))}." if goods is not None else ""
        raise SushiError(f"{people.name} has no goods of the level “{level}”.{known}")
    is_used = np.zeros(len(catalog), np.bool_)
    for position, feature in enumerate(catalog.features):
        if position == goods or (goods is None and not is_calendar(people.description, feature.name)):
            name = level or _usual_level(catalog, position, position == goods)
            is_used |= (catalog.feature == position) & (catalog.level == feature.levels.index(name))
    rolled = catalog.lineages.only(is_used[catalog.lineages.values])
    rolled = Ragged(rolled.offsets, (np.cumsum(is_used, dtype=np.int32) - 1)[rolled.values])
    vocabulary, n = np.flatnonzero(is_used).astype(np.int32), len(people)
    kinds = np.unique(catalog.feature[vocabulary], return_inverse=True)[1]
    if goods is not None or not (kinds.any() or membership_of(people).single_valued.all()):
        kinds = np.arange(len(kinds))
    if sales is None or not people.is_people or not people.has_favourites:
        entries = Entries(people.transactions.owners(), people.transactions.values, rolled)
        alone = Ragged(np.arange(n + 1), np.arange(n, dtype=np.int32))
        return Baskets(group_items([entries], n, len(vocabulary)), alone, vocabulary, kinds)
    gathering, lines, n_orders = people.gathering(), sales.lines, len(sales.ledger.ids["order"])
    counts = lines.is_purchase[gathering.rows] & (gathering.owners >= 0)
    orders = np.where(counts, lines.order[gathering.rows], np.int32(-1))
    buyers = np.full(n_orders + 1, -1, np.int32)
    buyers[orders] = gathering.owners
    is_placed = buyers[:-1] >= 0
    return Baskets(
        group_items([Entries(orders, lines.product[gathering.rows], rolled)], n_orders, len(vocabulary)),
        Ragged.from_lengths(is_placed, buyers[:-1][is_placed]).transposed(n),
        vocabulary,
        kinds,
    )


def keys_of(people: Dataset, items: Positions) -> pl.Series:
    """What finds the items again in next month's data: a product's code, a value, or a feature with it."""
    catalog = people.catalog
    values = catalog.values if catalog.codes is None else catalog.codes.fill_null(catalog.values)
    if goods_of(people) is None:
        return catalog.frame["feature"].gather(items) + ": " + values.gather(items)
    return values.gather(items)


def _usual_level(catalog: Catalog, position: int, of_goods: bool) -> str:
    feature = catalog.features[position]
    sizes = np.bincount(catalog.level[catalog.feature == position], minlength=len(feature.levels))
    size = dict(zip(feature.levels, sizes.tolist(), strict=True))
    finest, *coarser = feature.branches[0]
    enough = [name for name in coarser if size[name] >= (FEWEST_VALUES if of_goods else 2)]
    preferred = [*enough, finest] if of_goods else [finest, *enough]
    return next((name for name in preferred if size[name] <= MOST_VALUES), [finest, *enough][-1])


@kernel
def _count(
    baskets: Ragged, of_customer: Ragged, times: np.ndarray, bought: Ragged, counts: np.ndarray
) -> None:
    end, listed = 0, of_customer.values
    for customer in range(len(of_customer.offsets) - 1):
        start = end
        for entry in range(of_customer.offsets[customer], of_customer.offsets[customer + 1]):
            prefetch(baskets.offsets, np.int64(listed[min(entry + 8, len(listed) - 1)]))
            prefetch(baskets.values, baskets.offsets[listed[min(entry + 4, len(listed) - 1)]])
            for item in row(baskets, listed[entry]):
                # Always written and only sometimes kept: a branch here would often be mispredicted.
                bought.values[np.uint64(end)] = item
                end += times[np.uint32(item)] == 0
                times[np.uint32(item)] += 1
        for place in range(start, end):
            counts[place], times[bought.values[place]] = times[bought.values[place]], 0
        bought.offsets[customer + 1] = end
