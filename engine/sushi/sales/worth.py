"""What the lines of an item or a pattern came to."""

from collections.abc import Iterable

import numpy as np

from sushi.compiled.arrays import Flags, Floats, Positions
from sushi.compiled.jit import kernel
from sushi.sales.dataset import Dataset
from sushi.sales.gathering import rows_within
from sushi.sales.membership import membership_of, unpack


def item_worth(data: Dataset) -> Floats | None:
    """For each of the goods at any level, the net revenue of its lines in the period; 0 for other items."""
    if (sales := data.sales) is None or not sales.has_money:
        return None
    own, lineages = _by_product(data)[:-1], sales.catalog.lineages
    return np.bincount(lineages.values, np.repeat(own, lineages.lengths()), len(own)).astype(np.float64)


def pattern_worth(data: Dataset, items: Iterable[int]) -> float | None:
    """The net revenue of the pattern's goods among those who have all of it; of all they bought, if it names
    no goods. Goods alone count wherever they were sold, so a product's worth is its total in the file."""
    if (sales := data.sales) is None or not sales.has_money:
        return None
    items, supporters = list(items), None
    goods = [item for item in items if sales.catalog.feature[item] == sales.product_feature]
    if len(items) > 1 or not goods or data.scope.favourites:
        supporters = unpack(membership_of(data).itemset(items), len(data))
    revenue = _by_product(data, supporters)
    return float((revenue[:-1][sales.catalog.under(goods)] if goods else revenue).sum())


def _by_product(data: Dataset, among: Flags | None = None) -> Floats:
    """The period's net revenue, or that `among` some transactions: per item, and last for no product."""
    assert data.sales is not None
    ledger, revenue = data.sales.ledger, np.zeros(len(data.sales.catalog) + 1)
    counts = np.full(len(ledger.ids[data.scope.unit]) + 1, among is None)
    if among is not None:
        counts[data.keys[among]] = True
    lines, rows = ledger.lines, rows_within(ledger.lines, data.scope.period)
    _add_up(ledger.owners(data.scope.unit)[rows], lines.product[rows], lines.amount[rows], counts, revenue)
    return revenue


@kernel
def _add_up(owners: Positions, products: Positions, amounts: Floats, counts: Flags, revenue: Floats) -> None:
    for line in range(len(amounts)):
        if counts[owners[line]]:
            revenue[products[line]] += amounts[line]
