"""From a data set, or a group within it, to its personas."""

from collections.abc import Collection, Sequence
from typing import Any

from sushi import progress, wording
from sushi.compiled.arrays import Flags, Words
from sushi.errors import SushiError
from sushi.frozen import Frozen
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.describing import describe
from sushi.insights.audiences.members import members, resolve
from sushi.insights.contrasts import MORE, contrast
from sushi.insights.echoes import echoes
from sushi.insights.outcomes.leakage import items_of, known_afterwards
from sushi.insights.personas.cards import describe_persona, further_traits
from sushi.insights.personas.names import name_personas
from sushi.insights.personas.personas import Personas
from sushi.insights.personas.screening import least_linked
from sushi.mining.itemsets import Itemsets
from sushi.mining.mine import mine
from sushi.mining.selection import selected_items
from sushi.mining.threshold import Share, why_empty
from sushi.sales.catalog import Catalog
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of, positions, size
from sushi.surprise.calendar import calendar_features
from sushi.surprise.choosing import checked_count, choose_personas
from sushi.surprise.information import branch_levels

WORKABLE = 60_000
"""Closed itemsets at the automatic threshold: more than a summary takes, to see small groups too."""
SMALLEST = 10
"""Unless asked for, a handful is no persona."""
MAX_CANDIDATES = 2_000_000
NARROWER = 0.85
"""A trait that more of a group have than this does not make a narrower one."""


class PersonaSettings(Frozen):
    k: int = 10
    min_support: Any = None
    """Of those `within`."""
    min_count: int | None = None
    branches: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    """Features that may not be traits."""
    beforehand: tuple[str, ...] = ()
    """Features that may be, though they seem to follow from an outcome or a campaign."""
    calendar: bool = False
    """Whether months and weekdays may be traits of customers of whom much else is known."""
    max_length: int | None = None
    swaps: bool = True
    within: Audience = Audience()


def personas(
    data: Dataset,
    itemsets: Itemsets | None = None,
    *,
    k: int = 10,
    favourites: bool = True,
    min_support: Share | None = None,
    min_count: int | None = None,
    branches: Sequence[str] = (),
    without: Sequence[str] = (),
    beforehand: Sequence[str] = (),
    calendar: bool = False,
    max_length: int | None = None,
    swaps: bool = True,
    within: Audience | None = None,
) -> Personas:
    """The few patterns that together explain most of what is not chance.

    Args:
        data: A data set. Its customers are counted, wherever they are known.
        itemsets: The patterns to choose from, mined from `data` as it is. Without them, they are mined.
        k: The most personas.
        favourites: Whether customers with a history of orders have their favourites, or all that they bought.
        min_support: The smallest persona as a share, as 0.05 or "5%".
        min_count: The same as a number. With neither, it is chosen.
        branches: A level of each branch to use, in place of the first.
        without: Features that may not be traits.
        beforehand: Features that may be, though they seem to follow from an outcome or a campaign.
        calendar: Whether months and weekdays may be traits of customers.
        max_length: The most traits in a persona.
        swaps: Whether to improve on the greedy choice.
        within: Look only among these, such as a persona's audience.
    """
    settings = PersonaSettings(
        k=k,
        min_support=min_support,
        min_count=min_count,
        branches=branches,
        without=without,
        beforehand=beforehand,
        calendar=calendar,
        max_length=max_length,
        swaps=swaps,
        within=within or Audience(),
    )
    return find_personas(described_by(data, favourites) if itemsets is None else data, settings, itemsets)


def described_by(data: Dataset, favourites: bool = True) -> Dataset:
    """What personas are made from: customers where they are known, and any favourites of theirs."""
    data = data.people()
    return data.favourites() if favourites and data.is_people else data


def find_personas(data: Dataset, settings: PersonaSettings, itemsets: Itemsets | None = None) -> Personas:
    """Of the transactions as they are. Within a group, chance goes by its own shares of each trait."""
    checked_count(settings.k)
    if itemsets is not None and settings.within.conditions:
        raise SushiError("A group's patterns are mined afresh, so it takes no itemsets, --level or --spark.")
    catalog, within, scope = data.catalog, settings.within, members(data, settings.within)
    afterwards = _known_as(catalog, known_afterwards(data)) - _known_as(catalog, settings.beforehand)
    unused = _known_as(catalog, settings.without) | afterwards
    unused |= _beside_favourites(data, unused)
    unused |= set(() if settings.calendar else calendar_features(data))
    settings = settings.model_copy(
        update={"without": tuple(f.name for f in catalog.features if f.name in unused)}
    )
    repeated = echoes(data, ~items_of(catalog, unused))
    part = _part(data, scope, repeated) if within.conditions or repeated.any() else data
    unlinked = least_linked(part, unused) if itemsets is None else set()
    searched = settings.model_copy(update={"without": (*settings.without, *unlinked)})
    itemsets = _candidates(
        part, searched, None if itemsets is None else itemsets.where(~itemsets.items.any(repeated))
    )
    chosen = choose_personas(part, itemsets, settings.k, settings.branches, swaps=settings.swaps)
    found = list(zip(chosen.patterns, chosen.surprise, chosen.bits, strict=True))
    if not found and len(part) < len(data):
        found = _by_one_trait(data, scope, settings, itemsets)[: settings.k]
    progress.report("Describing the personas")
    patterns, hidden = [items for items, _, _ in found], untold(catalog, afterwards)
    names = name_personas(catalog, itemsets.item_counts, patterns)
    outside = Audience.from_patterns(catalog, patterns, exclude=True).conditions
    return Personas(
        data.unit,
        len(part),
        tuple(
            describe_persona(data, within, scope, hidden, n, *figures)
            for n, figures in zip(names, found, strict=True)
        ),
        size(scope & membership_of(data).any_itemset(patterns)),
        Audience(name="In no persona", conditions=within.conditions + outside),
        itemsets.min_count,
        "" if len(itemsets) else why_empty(itemsets),
        settings.without,
        tuple(name for name in settings.without if name in afterwards),
        data.scope,
        describe(catalog, within) if within.conditions else "",
        len(unlinked),
    )


def untold(catalog: Catalog, afterwards: Collection[str]) -> Flags:
    """The items by which no group is described."""
    return items_of(catalog, afterwards) | catalog.bare_codes


def _beside_favourites(data: Dataset, unused: set[str]) -> set[str]:
    """Tastes make the personas, and all else describes them. That a household of three has a child would
    otherwise outweigh any taste."""
    if not (data.scope.favourites and data.sales):
        return set()
    goods = data.catalog.features[data.sales.product_feature or 0].name
    return set() if goods in unused else {feature.name for feature in data.catalog.features} - {goods}


def _known_as(catalog: Catalog, names: Sequence[str]) -> set[str]:
    """Among favourites, a feature may be named by either of its names."""
    renamed = {feature.favourites_of: feature.name for feature in catalog.features}
    known = {renamed.get(name, name) for name in names}
    if known:
        selected_items(catalog, sorted(known), None)  # refuses a name that is no feature
    return known


def _part(data: Dataset, scope: Words, dropped: Flags) -> Dataset:
    """Enough of these transactions to mine them, less some items."""
    rows = positions(scope)
    if not len(rows):
        raise SushiError(f"There are no {wording.plural(data.unit)} in this group.")
    held = data.transactions.take(rows)
    held = held.only(~dropped[held.values])
    return Dataset(data.name, data.unit, data.catalog, held, data.ids.gather(rows))


def _candidates(data: Dataset, settings: PersonaSettings, itemsets: Itemsets | None) -> Itemsets:
    """Only closed itemsets are mined: of those with the same supporters, the closed one is worth most."""
    catalog = data.catalog
    features = [feature.name for feature in catalog.features if feature.name not in settings.without]
    if not features:
        raise SushiError("Every feature is left out, so there are no traits to make personas of.")
    prefixes = tuple(f"{name}:" for name in features)
    coded = {
        f"{name}:{level}"
        for name, level in catalog.frame.filter(catalog.bare_codes)["feature", "level"].rows()
    }
    levels = [level for level in branch_levels(catalog, settings.branches) if level.startswith(prefixes)]
    mined = mine(
        data if itemsets is None else itemsets,
        min_support=settings.min_support,
        min_count=settings.min_count,
        only="closed" if itemsets is None else None,
        max_length=settings.max_length,
        features=features,
        levels=[level for level in levels if level not in coded or itemsets is not None],
        limit=MAX_CANDIDATES,
        workable=WORKABLE,
    )
    return mined.at_least(min(SMALLEST, len(data) // 10)) if mined.is_automatic else mined


def _by_one_trait(
    data: Dataset, scope: Words, settings: PersonaSettings, itemsets: Itemsets
) -> list[tuple[list[int], float, float]]:
    """Where no combination stands out within a group, its parts that have a trait which is commoner in it."""
    who, features = membership_of(data), data.catalog.frame["feature"]
    own = [item for clause in resolve(data.catalog, settings.within) for p in clause.patterns for item in p]
    traits = further_traits(data, own, contrast(data, scope)).filter(verdict=MORE)
    return [
        ([item], share * len(data) / who.counts[item], 0.0)
        for item, count, share in traits.select("item", "count", "share").rows()
        if count >= itemsets.min_count and share <= NARROWER and features[item] not in settings.without
    ]
