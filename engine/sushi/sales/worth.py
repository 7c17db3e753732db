"""What the lines of an item or a pattern came to."""

from collections.abc import Iterable

import numpy as np

from sushi.compiled.arrays import Floats
from sushi.sales.dataset import Dataset
from sushi.sales.gathering import rows_within
from sushi.sales.membership import membership_of, unpack


def item_worth(data: Dataset) -> Floats | None:
    """For each of the goods at any level, the net revenue of its lines in the period; 0 for other items."""
    if (sales := data.sales) is None or not sales.has_money:
        return None
    lines, lineages = sales.lines, sales.catalog.lineages
    rows = rows_within(lines, data.scope.period)
    own = np.bincount(lines.product[rows] + 1, lines.amount[rows], len(sales.catalog) + 1)[1:]
    return np.bincount(lineages.values, np.repeat(own, lineages.lengths()), len(own)).astype(np.float64)


def pattern_worth(data: Dataset, items: Iterable[int]) -> float | None:
    """The net revenue of the pattern's goods among those who have all of it; of all they bought, if it names
    no goods. Goods alone count wherever they were sold, so a product's worth is its total in the file."""
    if (sales := data.sales) is None or not sales.has_money:
        return None
    items, gathering = list(items), data.gathering()
    goods = [item for item in items if sales.catalog.feature[item] == sales.product_feature]
    amounts = sales.lines.amount[gathering.rows]
    counts = np.ones(len(amounts), np.bool_)
    if goods:
        counts = np.append(sales.catalog.under(goods), False)[sales.lines.product[gathering.rows]]
    if len(items) > 1 or not goods or data.scope.favourites:
        supporters = unpack(membership_of(data).itemset(items), len(data))
        counts &= np.append(supporters, False)[gathering.owners]
    return float(amounts.sum(where=counts))
