"""Segments as a result: who is in which, and what each is worth."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from sushi import stats, wording
from sushi.compiled.arrays import Floats, Positions
from sushi.compiled.threads import each
from sushi.errors import SushiError
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.members import members
from sushi.insights.segments.conditions import stage_condition, taste_condition
from sushi.insights.segments.mixture import log_lifts
from sushi.insights.segments.purchases import baskets_of, customers_of, goods_of, usual_level
from sushi.insights.segments.segmentation import (
    Recipe,
    Segmentation,
    checked_k,
    distinct,
    find_segmentation,
    foretold_bits,
    over_bought,
)
from sushi.insights.segments.stages import (
    STAGES,
    Limits,
    has_stages,
    last_day,
    limits_at,
    stage_key,
    stages_at,
)
from sushi.sales.catalog import Item
from sushi.sales.dataset import Dataset
from sushi.sales.lines import day_in_words
from sushi.sales.membership import unpack
from sushi.sales.scope import Period
from sushi.sources.coded import places_among

Kind = Literal["taste", "stage"]
ALIKE = 0.9
"""The correlation between two segments' tastes from which they are as good as one."""


class Like(NamedTuple):
    """An item that a segment over-buys: its share of their purchases, and of the others'.

    Of a trait, these are the shares of people who have it.
    """

    item: Item
    label: str
    share: float
    other_share: float


class Segment(NamedTuple):
    key: str
    name: str
    count: int  # type: ignore[assignment]
    revenue: float | None
    likes: tuple[Like, ...] = ()
    meaning: str = ""
    """For a stage, who is in it."""

    def __repr__(self) -> str:
        return f"<Segment of {self.count:,}: {self.name}>"


@dataclass(frozen=True, eq=False, repr=False)
class Segments:
    """Customer i, with the id `ids[i]`, is in segment `labels[i]`."""

    unit: str
    ids: pl.Series
    labels: Positions
    segments: tuple[Segment, ...]
    currency: str | None
    period: Period | None
    """Whose purchases count; None for all dates."""
    segmentation: Segmentation | None = None
    """By taste: pass it, or a file that it was saved to, as `using` to assign other customers."""
    is_portable: bool = False
    """Whether its audiences carry the whole segmentation along, and not only its recipe."""
    of_goods: bool = False
    bits: float | None = None
    """How much better than everyone's shares a segment foretells its members' unseen purchases."""
    are_distinct: bool = True
    alike: tuple[int, int] | None = None
    limits: Limits | None = None
    day: int | None = None
    """By stage: the day that they are seen from."""

    def __len__(self) -> int:
        return len(self.segments)

    def __getitem__(self, position: int) -> Segment:
        return self.segments[position]

    @property
    def kind(self) -> Kind:
        return "taste" if self.segmentation else "stage"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(segment.name for segment in self.segments)

    @property
    def revenue(self) -> float | None:
        """That of these customers, and so without the orders that have none."""
        known = [segment.revenue for segment in self.segments if segment.revenue is not None]
        return round(sum(known), 2) if known else None

    def audience(self, segment: int | str) -> Audience:
        """A segment, by position or by name, as a definition that holds for next month's customers too."""
        if segment not in (*self.names, *range(-len(self), len(self))):
            raise SushiError(f"There is no segment “{segment}”. Choose from: {'; '.join(self.names)}.")
        place = self.names.index(segment) if isinstance(segment, str) else segment % len(self)
        if found := self.segmentation:
            condition = taste_condition(found if self.is_portable else found.recipe, self.names, place)
        else:
            condition = stage_condition(place)
        return Audience.of(condition, name=self.names[place])

    def renamed(self, names: Mapping[str, str]) -> "Segments":
        """With other names, by each segment's present name or its key."""
        given = distinct([names.get(s.key) or names.get(s.name) or s.name for s in self.segments])
        return replace(
            self,
            segments=tuple(s._replace(name=name) for s, name in zip(self.segments, given, strict=True)),
            segmentation=self.segmentation and replace(self.segmentation, names=given),
        )

    def sentence(self) -> str:
        everyone = wording.counted(len(self.ids), self.unit)
        if self.day is not None:
            return f"Where each of the {everyone} stood on {day_in_words(self.day)}."
        if self.are_distinct:
            return f"Each of the {everyone} is in one of {wording.counted(len(self), 'segment')}."
        return (
            f"The {everyone} fall into no distinct groups: knowing someone's segment says next to nothing "
            f"about {'what else they buy' if self.of_goods else 'their other traits'}. "
            "Take these segments as a way to split a list, and not as tastes."
        )

    def remarks(self) -> list[str]:
        remarks = [self.limits.sentence()] if self.limits else []
        if self.alike and self.are_distinct:
            one, other = (self.names[place] for place in self.alike)
            remarks.append(f"“{one}” and “{other}” are much alike, so fewer segments may do as well.")
        return remarks

    def mix(self, data: Dataset, audience: Audience) -> pl.DataFrame:
        """For each segment, its `share` of an audience and of the others, and whether those surely differ."""
        people = customers_of(data)
        labels = pl.Series(self.labels).gather(places_among(self.ids, people.ids)).fill_null(-1).to_numpy()
        is_in = unpack(members(people, audience), len(people))
        own, others = (
            np.bincount(labels[side & (labels >= 0)], minlength=len(self)) for side in (is_in, ~is_in)
        )
        sizes = int(own.sum()), int(others.sum())
        return pl.DataFrame(
            {
                "segment": self.names,
                "count": own,
                "share": own / max(sizes[0], 1),
                "other_share": others / max(sizes[1], 1),
                "differs": all(sizes)
                and stats.significant(stats.shares_differ(own, sizes[0], others, sizes[1])),
            }
        )

    def means(self, ids: pl.Series, values: np.ndarray) -> list[float | None]:
        """Per segment, the mean of a number that is known for some ids, such as a score."""
        own = pl.Series(values, nan_to_null=True).gather(places_among(ids, self.ids))
        means = dict(pl.DataFrame({"label": self.labels, "own": own}).group_by("label").mean().iter_rows())
        return [means.get(place) for place in range(len(self))]

    def to_frame(self) -> pl.DataFrame:
        """One row per customer: the id, and the segment's name."""
        name = "segment" if self.ids.name != "segment" else "segment name"
        return self.ids.to_frame().with_columns(pl.Series(name, self.names).gather(self.labels))

    def summary(self) -> pl.DataFrame:
        """One row per segment."""
        total = self.revenue
        rows = [
            (
                *(s.name, s.count, s.count / len(self.ids), s.revenue),
                s.revenue / total if total and s.revenue is not None else None,
                s.meaning or ", ".join(like.label for like in s.likes),
            )
            for s in self.segments
        ]
        schema: dict[str, Any] = {"segment": str, "count": int, "share": float, "revenue": float}
        last = "who" if self.limits else "over_buys" if self.of_goods else "traits"
        return pl.DataFrame(rows, schema | {"revenue_share": float, last: str}, orient="row")

    def to_document(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "distinct": self.are_distinct,
            "bits": self.bits,
            "limits": self.limits and self.limits._asdict(),
            "segments": self.summary().to_dicts(),
            "customers": self.to_frame().to_dicts(),
        }

    def __repr__(self) -> str:
        sizes = (f"  {s.name}: {wording.support(s.count, len(self.ids), self.unit)}" for s in self.segments)
        return "\n".join([self.sentence(), *sizes])

    def _repr_html_(self) -> str:
        return wording.notebook_table(" ".join([self.sentence(), *self.remarks()]), self.summary())


def segments(
    data: Dataset,
    k: int = 10,
    *,
    kind: Kind | None = None,
    level: str | None = None,
    using: Segmentation | Recipe | str | Path | None = None,
) -> Segments:
    """Put each customer in exactly one segment.

    Args:
        data: Counted by customer wherever customers are known.
        k: How many tastes to find.
        kind: "taste" or "stage". By default tastes, unless the data has orders but names no goods.
        level: The level of the goods that tastes are told from; by default one like the category.
        using: A stored segmentation, or its file, to assign these customers to in place of finding a new one.
    """
    if using is not None and kind == "stage":
        raise SushiError("A stored segmentation holds tastes. Stages need none: they follow from the dates.")
    if using is None and (kind or usual_kind(data)) == "stage":
        return _by_stage(data)
    stored = Segmentation.load(using) if isinstance(using, str | Path) else using
    return _by_taste(customers_of(data), stored or Recipe(k=checked_k(k), level=level))


def usual_kind(data: Dataset) -> Kind:
    ids = data.sales.ledger.ids if data.sales and goods_of(data) is None and has_stages(data) else None
    return "stage" if ids and len(ids["order"]) > len(ids["customer"]) else "taste"


def _by_taste(people: Dataset, how: Segmentation | Recipe) -> Segments:
    if not len(people):
        raise SushiError(f"{people.name} has no {wording.plural(people.unit)} in this period.")
    recipe = how if isinstance(how, Recipe) else how.recipe
    baskets = baskets_of(people, recipe.level or usual_level(people))
    steps: list[Callable[[], Any]] = [
        lambda: find_segmentation(people, how, baskets) if isinstance(how, Recipe) else how,
        lambda: foretold_bits(baskets, max(recipe.k, 2)),
    ]
    found, (bits, are_distinct) = each(operator.call, steps)
    purchases, k, of_goods = baskets.purchases, len(found.names), goods_of(people) is not None
    labels = found.labels(people, baskets)
    totals, counts = purchases.by_segment(labels, k), np.bincount(labels, minlength=k)
    sizes = totals.sum(axis=0) if of_goods else counts

    def like(item: int, place: int) -> Like:
        own, position = totals[item, place], baskets.vocabulary[item]
        others = (totals[item].sum() - own) / max(sizes.sum() - sizes[place], 1)
        catalog = people.catalog
        label = catalog.frame["name"][int(position)] if of_goods else catalog.label(position)
        return Like(catalog.item(position), label, float(own / sizes[place]), float(others))

    rows = zip(found.recipe.keys, found.names, counts.tolist(), _revenues(people, labels, k), strict=True)
    made = tuple(
        Segment(*row, tuple(like(item, place) for item in items))
        for place, (row, items) in enumerate(zip(rows, over_bought(totals), strict=True))
    )
    currency = people.currency
    return Segments(
        *(people.unit, people.ids, labels, made, currency, people.scope.period),
        segmentation=found,
        is_portable=found is how,
        of_goods=of_goods,
        bits=bits,
        are_distinct=are_distinct,
        alike=_most_alike(totals),
    )


def _by_stage(data: Dataset) -> Segments:
    """Of all who had bought by the period's end: the lapsed are those who did not buy in it."""
    day, sales = last_day(data), data.sales
    assert sales is not None and sales.span is not None
    limits = limits_at(sales, day)
    period = data.scope.period and Period(sales.span.first, data.scope.period.last)
    people = data.by("customer", period or "all")
    # Someone with no dated purchase at all has not been seen for as long as the data goes back.
    labels = stages_at(sales, day, limits)[people.keys]
    labels[labels < 0] = STAGES.index("Lapsed")
    counts, revenues = (
        np.bincount(labels, minlength=len(STAGES)).tolist(),
        _revenues(people, labels, len(STAGES)),
    )
    made = tuple(
        Segment(stage_key(name), name, count, revenue, meaning=meaning)
        for name, count, revenue, meaning in zip(STAGES, counts, revenues, limits.meanings(), strict=True)
    )
    return Segments(people.unit, people.ids, labels, made, sales.currency, period, limits=limits, day=day)


def _revenues(people: Dataset, labels: Positions, k: int) -> list[float | None]:
    if people.revenue is None:
        return [None] * k
    return (
        np.bincount(labels, people.detail(people.revenue).fill_null(0).to_numpy(), k).round(2) + 0.0
    ).tolist()


def _most_alike(totals: Floats) -> tuple[int, int] | None:
    """By the cosine between two segments' departures from everyone's shares."""
    departures = np.expm1(log_lifts(totals, 0.5)) * np.sqrt(totals.sum(axis=1, keepdims=True))
    departures /= np.maximum(np.linalg.norm(departures, axis=0), 1e-12)
    cosines = np.triu(departures.T @ departures, 1)
    one, other = np.unravel_index(cosines.argmax(), cosines.shape)
    return (int(one), int(other)) if cosines[one, other] >= ALIKE else None
