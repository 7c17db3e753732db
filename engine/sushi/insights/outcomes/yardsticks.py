"""Whom a group is compared with: everyone, or those who are like it in how much they have.

Whoever bought any given product is likelier to be a heavy shopper, and a shop knows the age of its regulars
more often than that of the others. Neither says anything about the product, or about age.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sushi.compiled.arrays import Counts, Flags, Floats
from sushi.insights.volume import Strata, items_held, range_of_goods, strata_by
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of

MATTERS = 0.02
"""Strata are used where they account for this share of the target's variance."""
GOODS, RECORD = "who buy as much", "whose records are as complete"


class Yardstick(NamedTuple):
    allowed: Flags
    """The items that a group may name."""
    needed: Flags
    """It must name one of these."""
    strata: Strata | None = None
    peers: str = ""
    """Reads on from "those"."""

    def residuals(self, values: Floats, among: Flags) -> Floats:
        return values if self.strata is None else values - self.strata.means(values, among)


def yardsticks(
    data: Dataset, values: Floats, among: Flags, allowed: Flags, trusted: Flags
) -> list[Yardstick]:
    """One for all groups; or, where volume matters, one for traits and one for what one can have several of.

    That high earners spend more is a finding, even if they do so by buying more. Of the `trusted` items, a
    blank may be news too.
    """

    def explained(strata: Strata) -> float:
        return float(strata.means(values, among)[among].var())

    def matters(strata: Strata) -> bool:
        by_chance = 3 * len(strata.counts) / among.sum()
        return bool(explained(strata) > (MATTERS + by_chance) * values[among].var())

    is_single = membership_of(data).single_valued[data.catalog.feature]
    traits, goods = allowed & is_single, allowed & ~is_single
    held = items_held(data, traits & ~trusted)
    known = strata_by((held > held.max() / 2 - 1).astype(np.int64))
    sizes = max(map(strata_by, _volumes(data)), key=explained)
    plain = Yardstick(allowed, allowed, known, RECORD) if matters(known) else Yardstick(allowed, allowed)
    if not (np.any(goods) and matters(sizes)):
        return [plain]
    return [plain._replace(allowed=traits), Yardstick(allowed, goods, sizes, GOODS)]


def _volumes(data: Dataset) -> Iterator[Counts]:
    """Lines count how often someone came as well as what they took; pieces tell the wholesalers."""
    goods, sales = range_of_goods(data), data.sales
    if sales is None or sales.product_feature is None or not goods.any():
        yield items_held(data, goods)
        return
    gathered = data.gathering()
    lines = sales.lines.take(gathered.rows)
    for weights in (
        lines.is_purchase,
        *([lines.is_purchase * lines.quantity] if len(lines.quantity) else []),
    ):
        yield np.nan_to_num(np.bincount(gathered.owners + 1, weights, len(data) + 1)[1:]).astype(np.int64)
