"""A persona as people read it: a name, its traits, its size, and what else sets it apart."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import wording
from sushi.compiled.arrays import Flags, Words
from sushi.insights.audiences.conditions import Condition
from sushi.insights.audiences.definition import Audience
from sushi.insights.contrasts import LESS, MORE, Contrast, contrast, made_from
from sushi.insights.echoes import same_fact
from sushi.insights.outcomes.target import currency_of, written
from sushi.insights.volume import range_of_goods
from sushi.sales.catalog import Item
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of, size, total

ITEMS = "number of items"
MANY_MORE = 1.3
MOST_DIFFERENCES = 3
NOTICEABLE_GAP = 0.05
"""With many transactions a trifle is significant, but still a trifle."""


class Difference(NamedTuple):
    trait: str
    share: float
    other_share: float

    def text(self) -> str:
        return f"{wording.percent(self.share)} against {wording.percent(self.other_share)}"


class Average(NamedTuple):
    name: str
    is_rate: bool
    mean: float
    other_mean: float
    verdict: str
    """That of `contrasts`: more, less, about the same, no clear difference, or too few to tell."""
    currency: str | None = None

    @property
    def stands_out(self) -> bool:
        return self.verdict in (MORE, LESS)

    def figures(self) -> tuple[str, str]:
        return written(self.mean, self.is_rate, self.currency), written(
            self.other_mean, self.is_rate, self.currency
        )

    def text(self) -> str:
        return " against ".join(self.figures())


class Persona(NamedTuple):
    name: str
    items: tuple[Item, ...]
    """Its own traits. Those of the group that it was found within come on top, in `audience`."""
    traits: tuple[str, ...]
    audience: Audience
    count: int  # type: ignore[assignment]
    surprise: float
    bits: float
    differences: tuple[Difference, ...]
    averages: tuple[Average, ...]
    """Like the differences, against the others of the group that it was found within."""

    def __repr__(self) -> str:
        return f"<Persona of {self.count:,}: {', '.join(self.traits)}>"

    @property
    def is_big(self) -> bool:
        """Whether its members have many more items than others, which alone makes many traits commoner."""
        return any(average.name == ITEMS for average in self.averages)

    @property
    def key(self) -> str:
        return key_of(self.audience)


def key_of(audience: Audience) -> str:
    """What a given name is kept under: the same traits have the same key, also in next month's data."""
    conditions = [
        (c.exclude, [[(*trait[:3], *["favourite"] * trait.favourite) for trait in p] for p in c.any_of])
        for c in audience.conditions
        if isinstance(c, Condition)
    ]
    others = [c.model_dump_json() for c in audience.conditions if not isinstance(c, Condition)]
    return json.dumps([*sorted(conditions), *sorted(others)], ensure_ascii=False)


def describe_persona(
    data: Dataset,
    within: Audience,
    scope: Words,
    hidden: Flags,
    name: str,
    items: Sequence[int],
    surprise: float,
    bits: float,
) -> Persona:
    """`scope` holds the members of `within`. The `hidden` items are not told as differences."""
    catalog = data.catalog
    members = scope & membership_of(data).itemset(items)
    compared = contrast(data, members, scope, hidden=hidden)
    conditions = within.conditions + Audience.from_pattern(catalog, items).conditions
    # That those with high charges have high charges does not set them apart any further.
    restated = [name for name in data.measures if made_from(data, [name])[list(items)].any()]
    averages = compared.averages.filter(~pl.col("name").is_in(restated)).select(
        "name", pl.col("kind") == "outcome", "mean", "other_mean", "verdict"
    )
    return Persona(
        name,
        tuple(map(catalog.item, items)),
        tuple(map(catalog.label, items)),
        Audience(name=name, conditions=conditions),
        compared.size,
        float(surprise),
        float(bits),
        differences(data, items, compared),
        (
            *_more_items(data, members, scope & ~members),
            *(Average._make((*row, currency_of(data, row[0]))) for row in averages.rows()),
        ),
    )


def _more_items(data: Dataset, members: Words, others: Words) -> list[Average]:
    if not range_of_goods(data).any():
        return []
    lengths = data.transactions.lengths().astype(np.float64)
    own, other = (total(bits, lengths) / size(bits) for bits in (members, others))
    return [Average(ITEMS, False, own, other, MORE)] if own >= MANY_MORE * other else []


def differences(data: Dataset, items: Sequence[int], compared: Contrast) -> tuple[Difference, ...]:
    traits = further_traits(data, items, compared).head(MOST_DIFFERENCES)
    return tuple(map(Difference._make, traits.select(Difference._fields).rows()))


def further_traits(data: Dataset, items: Sequence[int], compared: Contrast) -> pl.DataFrame:
    """The telling traits that do not follow from `items`: the commoner ones, then the rarer.

    Another branch of an own feature can be news (loft dwellers live by the harbour). That they do not live
    in villas is none, and neither is that orders with a small discount rarely have a large one.
    """
    catalog = data.catalog
    implied = catalog.under(items)
    implied[catalog.lineages.take(np.array(items)).values] = True
    implied = same_fact(data, implied)
    noticeable = (pl.col("share") - pl.col("other_share")).abs() >= NOTICEABLE_GAP
    scales = [position for position in catalog.feature[list(items)] if catalog.features[position].ordered]
    excluded = same_fact(data, membership_of(data).restating(items)) | np.isin(catalog.feature, scales)
    sides = [(MORE, implied), (LESS, excluded)]
    return pl.concat(
        compared.telling(side).filter(noticeable, ~pl.col("item").is_in(np.flatnonzero(known).tolist()))
        for side, known in sides
    )
