"""The calls behind `sushi.rules` and `sushi.goes_with`, which take items by name."""

from collections.abc import Iterable

from sushi.insights.audiences.naming import find_named
from sushi.insights.rules.companions import companions
from sushi.insights.rules.finding import MAX_RULES, find_rules, parse_confidence
from sushi.insights.rules.goods import all_goods, goods_named
from sushi.insights.rules.rules import ANY_FLAW, NO_FLAW, Rules
from sushi.insights.rules.selection import RuleFilter, ranked
from sushi.mining.itemsets import Itemsets
from sushi.mining.mine import mine
from sushi.mining.threshold import Share
from sushi.sales.catalog import Catalog, Item
from sushi.sales.dataset import Dataset

Names = str | Item | Iterable[str | Item]


def rules(
    source: Itemsets | Dataset,
    min_confidence: float | str = 0.6,
    *,
    min_support: Share | None = None,
    min_count: int | None = None,
    all: bool = False,
    antecedent: Names = (),
    consequent: Names = (),
    min_lift: float = 0.0,
    max_consequent: int | None = None,
    sort: str | None = None,
    limit: int = MAX_RULES,
) -> Rules:
    """The association rules among itemsets, best first. A data set is mined first, as by `mine`.

    Unless `all` is set, those that are redundant, may be chance, are due to big baskets or only restate a
    hierarchy are left out, and counted in `.hidden`. `antecedent` and `consequent` name items, of which that
    side must have one or something under one. `sort` is "revenue" where that is known, and else
    "adjusted_lift"; it may also be "lift", "leverage", "confidence", "count", "conviction" or "p_value".
    """
    parse_confidence(min_confidence)
    where = RuleFilter(
        antecedent=_items(source.catalog, antecedent),
        consequent=_items(source.catalog, consequent),
        min_lift=min_lift,
        hide=NO_FLAW if all else ANY_FLAW,
    )
    if not isinstance(source, Itemsets) or (min_support, min_count) != (None, None):
        source = mine(source, min_support=min_support, min_count=min_count)
    return ranked(where.apply(find_rules(source, min_confidence, max_consequent, limit)), sort)


def goes_with(
    source: Dataset | Itemsets,
    item: str | Item,
    level: str | None = None,
    *,
    all: bool = False,
    sort: str | None = None,
) -> Rules:
    """The rules from one product or category to what is found with it more often than by chance or volume.

    `level` names what to set it against; by default, its own kind. With `all`, everything found with it.
    """
    catalog = source.catalog
    goods = goods_named(all_goods(catalog), level) if level else None
    found = companions(source, catalog.find(*_items(catalog, item)), goods)
    return ranked(found.without(NO_FLAW if all else ANY_FLAW), sort)


def _items(catalog: Catalog, names: Names) -> tuple[Item, ...]:
    listed = [names] if isinstance(names, str | Item) else names
    return tuple(
        name if isinstance(name, Item) else catalog.item(find_named(catalog, name)) for name in listed
    )
