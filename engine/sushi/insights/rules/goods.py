"""The items that can be offered: one level of one feature, so that no offer contains another."""

import numpy as np

from sushi.compiled.arrays import Flags, Floats
from sushi.errors import SushiError
from sushi.frozen import Frozen
from sushi.sales.catalog import Catalog
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of
from sushi.sales.parts import InParts, census_of
from sushi.sales.worth import item_worth

MIN_GOODS = 4
"""A few yes-or-no columns are no range of goods."""
OFTEN = 50
"""A level shows pairs if most of what is bought there is bought this often."""


class Goods(Frozen):
    feature: str
    level: str | None = None
    """Without one, the values that have nothing below them, at whatever depth."""

    def flags(self, catalog: Catalog) -> Flags:
        frame = catalog.frame
        chosen = (frame["feature"] == self.feature).to_numpy()
        if self.level is None:
            chosen = chosen & catalog.is_finest
        else:
            chosen = chosen & (frame["level"] == self.level).to_numpy()
        if not chosen.any():
            raise SushiError(f"The data has no {self.level or 'values'} under {self.feature}.")
        return chosen


def all_goods(catalog: Catalog) -> dict[str, Goods]:
    """Every choice, each feature's finest level first. It is named as its level where that is clear."""
    levels = catalog.level_sizes().select("feature", "level").rows()
    names = [level for _, level in levels]
    return {
        level if names.count(level) == 1 else f"{feature.name}: {level}": Goods(
            feature=feature.name, level=None if level == feature.levels[-1] else level
        )
        for feature in catalog.features
        for level in reversed(feature.levels)
        if (feature.name, level) in levels
    }


def offerable(data: Dataset) -> dict[str, Goods]:
    """The choices of which one can have several, and so be offered another. The feature with the most
    values comes first; months and other ordered features come last."""
    features, is_single = data.catalog.features, membership_of(data).single_valued
    sizes = np.bincount(data.catalog.feature, minlength=len(features))
    places = {f.name: (f.ordered, -sizes[p]) for p, f in enumerate(features) if not is_single[p]}
    choices = [(name, goods) for name, goods in all_goods(data.catalog).items() if goods.feature in places]
    return dict(sorted(choices, key=lambda choice: places[choice[1].feature]))


def default_goods(data: Dataset) -> Goods | None:
    return next(iter(offerable(data).values()), None)


def actionable_goods(data: Dataset) -> Goods | None:
    """The level on which to show what goes together: the finest whose values are names,
    and sell often enough."""
    catalog, counts, first = data.catalog, membership_of(data).counts, default_goods(data)
    is_code = catalog.bare_codes

    def merits(goods: Goods) -> tuple[bool, bool]:
        flags = goods.flags(catalog)
        sold = counts[flags]
        return 2 * sold[is_code[flags]].sum() < sold.sum(), 2 * sold[sold >= OFTEN].sum() >= sold.sum()

    levels = [
        goods
        for goods in offerable(data).values()
        if first and goods.feature == first.feature and goods.flags(catalog).sum() >= MIN_GOODS
    ]
    return max(levels, key=merits, default=None)


def level_of(catalog: Catalog, goods: Goods) -> str:
    """As "feature:level", which is how mining takes it."""
    feature = next(feature for feature in catalog.features if feature.name == goods.feature)
    return f"{feature.name}:{goods.level or feature.levels[-1]}"


def spend_per_holder(data: InParts) -> Floats | None:
    """What each good brings per transaction that has it. Of favourites, others buy too, so
    there is no such figure."""
    if data.scope.favourites:
        return None
    revenue = data.summed(lambda part: 0.0 if (worth := item_worth(part)) is None else worth)
    return revenue / np.maximum(census_of(data).counts, 1) if np.any(revenue) else None


def goods_named(choices: dict[str, Goods], name: str) -> Goods:
    """The choice that a person typed: a level, or a feature for its finest level."""
    levels = [(spelling.removeprefix(f"{goods.feature}: "), goods) for spelling, goods in choices.items()]
    clear = [(level, goods) for level, goods in levels if [other for other, _ in levels].count(level) == 1]
    for spelling, goods in [*choices.items(), *clear, *((g.feature, g) for g in choices.values())]:
        if spelling.lower() == name.strip().lower():
            return goods
    raise SushiError(f"“{name}” is not among the levels to choose from: {', '.join(choices)}.")


def goods_for(data: Dataset, goods: Goods | str | None) -> Goods:
    """What to offer: as given, by name, or by default."""
    if isinstance(goods, Goods):
        return goods
    if not (choices := offerable(data)):
        raise SushiError(
            f"There is nothing to offer: each {data.unit} has one value per feature, where offers need "
            "several, such as the products bought."
        )
    return goods_named(choices, goods) if goods else next(iter(choices.values()))
