"""What goes with one product or category."""

from dataclasses import replace

import numpy as np

from sushi.compiled.arrays import Counts, Flags
from sushi.compiled.ragged import Ragged
from sushi.errors import SushiError
from sushi.insights.rules.completion import with_sides
from sushi.insights.rules.finding import tested
from sushi.insights.rules.goods import Goods, actionable_goods, default_goods
from sushi.insights.rules.redundancy import across_branches
from sushi.insights.rules.rules import Flaw, Rules
from sushi.insights.rules.splits import Splits
from sushi.mining.itemsets import Itemsets
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of

MOST_TRIED = 30
SEVERAL = 3


def companions(source: Dataset | Itemsets, item: int, goods: Goods | None = None) -> Rules:
    """The rule from `item` to everything that is found with it.

    Transactions are counted afresh, so no threshold keeps a rare product out. Without `goods`, a product
    is set against products and a category against categories.
    """
    catalog = source.catalog
    if isinstance(source, Dataset):
        who = membership_of(source)
        nothing = Ragged.from_rows([])
        none = np.empty(0, np.int64)
        listed = Itemsets(catalog, source.unit, len(source), nothing, none, who.counts, 1, data=source)
        together = np.where(who.restating([item]), 0, who.item_counts(who.item(item)))
    else:
        listed = with_sides(source)
        together = _listed_with(listed, item)
    wanted = goods.flags(catalog) if goods else _peers(source, item, together > 0)
    others = np.flatnonzero(wanted & (together > 0))

    # The itemsets are the others, then the item with each of them, then the item alone.
    n, item_counts = len(others), listed.item_counts
    pairs = np.column_stack([np.full(n, item), others]).ravel()
    itemsets = replace(
        listed,
        items=Ragged.from_lengths(np.repeat([1, 2, 1], [n, n, 1]), np.r_[others, pairs, item]),
        counts=np.r_[item_counts[others], together[others], item_counts[item]],
        kind="imported",
    )
    splits = Splits(np.full(n, 2 * n, np.int32), *np.arange(2 * n, dtype=np.int32).reshape(2, n))
    highest = together[others].max(initial=0) / max(item_counts[item], 1)
    flaws = across_branches(itemsets, splits) * np.uint8(Flaw.RESTATING)
    # Also those that were never found with it could have been.
    tried = np.full(3, max(float(np.sum(wanted & (item_counts > 0))), 1.0))
    return tested(itemsets, splits, flaws, tried, 0.0, highest)


def telling_item(source: Dataset | Itemsets) -> int:
    """An item to start from: of those on offer, or else of the finest ones, the commonest that
    several things go with, or else something."""
    catalog = source.catalog
    goods = actionable_goods(source) if isinstance(source, Dataset) else None
    counts = membership_of(source).counts if isinstance(source, Dataset) else source.item_counts
    if not len(catalog):
        raise SushiError("The data has no items.")
    offered = np.flatnonzero(goods.flags(catalog) if goods else catalog.is_finest)
    commonest = offered[np.argsort(-counts[offered], kind="stable")[:MOST_TRIED]].tolist()
    found = {}
    for item in commonest:
        found[item] = len(companions(source, item).without())
        if found[item] >= SEVERAL:
            break
    return max(found, key=found.__getitem__)


def _listed_with(itemsets: Itemsets, item: int) -> Counts:
    """Per item, the count of its pair with `item`; 0 where the list lacks that or a single item's count."""
    items, known = itemsets.items, itemsets.item_counts > 0
    pairs = np.flatnonzero(items.any(np.arange(len(known)) == item) & (items.lengths() == 2))
    together = np.zeros(len(known), np.int64)
    together[items.take(pairs).values.reshape(-1, 2).sum(axis=1) - item] = itemsets.counts[pairs]
    return together * (known & known[item])


def _peers(source: Dataset | Itemsets, item: int, found: Flags) -> Flags:
    """The item's own kind if any is found with it, else what is on offer, else the finest of everything."""
    catalog = source.catalog
    feature, level, _ = catalog.item(item)
    finest = catalog.is_finest
    own_kind = Goods(feature=feature, level=None if finest[item] else level).flags(catalog)
    if (own_kind & found).any():
        return own_kind
    on_offer = default_goods(source) if isinstance(source, Dataset) else None
    return on_offer.flags(catalog) if on_offer and on_offer.feature != feature else finest
