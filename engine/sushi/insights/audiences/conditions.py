"""The kinds of condition that an audience is made of. They name things by keys that outlast a renaming."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from sushi import numerals
from sushi.errors import SushiError
from sushi.frozen import Frozen
from sushi.sales.catalog import Catalog
from sushi.sales.scope import Period

MAX_DAYS = 36_500
_SIGNS = {">=": "at_least", ">": "over", "<=": "at_most", "<": "under"}


class Trait(NamedTuple):
    """An item by name. Where the names have changed, its feature's column and its code still find it."""

    feature: str
    level: str
    value: str
    under: tuple[str, ...] | None = None
    """Its parents when it was chosen: next month's only Springfield may be another state's."""
    column: str | None = None
    code: str | None = None
    favourite: bool = False
    """Whether it must be among the customer's favourites, and not merely have been bought."""

    @classmethod
    def of(cls, catalog: Catalog, item: int) -> "Trait":
        feature, (_, level, value) = catalog.features[catalog.feature[item]], catalog.item(item)
        return cls(
            feature.favourites_of or feature.name,
            level,
            value,
            parent_names(catalog, item),
            next(iter(feature.columns), None),
            None if catalog.codes is None else catalog.codes[int(item)],
            feature.favourites_of is not None,
        )


Pattern = Annotated[tuple[Trait, ...], Field(min_length=1)]
"""Traits that must all hold."""


class Column(NamedTuple):
    """A measure, an outcome, a kept column or a binned feature, and the source columns that it is made of."""

    name: str
    sources: tuple[str, ...] = ()


class Bounds(Frozen):
    """A range of numbers. An unknown number is in none."""

    at_least: float | None = None
    over: float | None = None
    at_most: float | None = None
    under: float | None = None

    @classmethod
    def parse(cls, text: str | float) -> "Bounds":
        """As in ">200", "<=5", "=0" or "30..40", which includes both ends. A bare number means at least."""
        typed, ends = str(text).strip(), {}
        if signed := re.fullmatch(r"([<>]=?|=)(.*)", typed):
            names = ["at_least", "at_most"] if signed[1] == "=" else [_SIGNS[signed[1]]]
            ends = dict.fromkeys(names, signed[2])
        elif typed:
            ends = dict(zip(("at_least", "at_most"), typed.split("..", 1), strict=False))
        return cls(**{end: _number(figure) for end, figure in ends.items() if figure.strip()})

    @property
    def edges(self) -> tuple[float, float]:
        """The least number within, and the least beyond."""
        lows = [self.at_least, None if self.over is None else math.nextafter(self.over, math.inf)]
        highs = [self.under, None if self.at_most is None else math.nextafter(self.at_most, math.inf)]
        return (
            max((low for low in lows if low is not None), default=-math.inf),
            min((high for high in highs if high is not None), default=math.inf),
        )

    def hold(self, numbers: Any) -> Any:
        low, high = self.edges
        return (numbers >= low) & (numbers < high)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.edges == (-math.inf, math.inf):
            raise ValueError("A range needs a lowest or a highest number, as in >200 or 30..40.")
        if self.edges[0] >= self.edges[1]:
            raise ValueError("No number lies in this range: it ends before it starts.")
        return self


class Kind(Frozen):
    """What all conditions share. Someone whose value is unknown fails one, and so passes its exclusion."""

    kind: str
    exclude: bool = False

    def changed(self, **fields: Any) -> Self:
        return type(self)(**dict(self) | fields)

    @model_serializer(mode="wrap")
    def _with_kind(self, fields: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return fields(self) | ({} if self.kind == "has" else {"kind": self.kind})


class Condition(Kind):
    """Has at least one of the patterns or, if excluding, none. Most patterns are a single trait."""

    kind: Literal["has"] = "has"
    any_of: tuple[Pattern, ...] = Field(min_length=1)
    within: Literal["order", "transaction"] | None = None
    """With "order", one and the same order must meet all the conditions that say so, and no order may meet
    one that excludes. With "transaction" that holds for the data set's own unit, whichever it is."""

    @classmethod
    def of(cls, catalog: Catalog, items: Iterable[int], exclude: bool = False) -> "Condition":
        """Has any, or none, of single items."""
        return cls(any_of=tuple((Trait.of(catalog, item),) for item in items), exclude=exclude)


class Bought(Kind):
    """Made a purchase of any of the items, or of anything. Without days or a period, in the data's period."""

    kind: Literal["bought"] = "bought"
    items: tuple[Trait, ...] = ()
    days: Annotated[int, Field(ge=1, le=MAX_DAYS)] | None = None
    """The last so many, up to the end of the data or of its period."""
    period: str | None = None
    orders: Bounds | None = None
    """How many orders held such a purchase."""
    spend: Bounds | None = None
    """What those items came to, less returns."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.period is not None and Period.parse(self.period) and self.days:
            raise ValueError("Give either the last so many days or a period, not both.")
        return self


class Ranked(Kind):
    bounds: Bounds | None = None
    top: Annotated[int, Field(ge=1)] | None = None
    """Only so many with the highest numbers, of those who meet the conditions before this one."""


class Number(Ranked):
    """A measure, a kept column or the number behind a feature's bins."""

    kind: Literal["number"] = "number"
    column: Column


class Outcome(Kind):
    kind: Literal["outcome"] = "outcome"
    column: Column


class Value(Kind):
    """A kept column holds one of the values, in any letter case. "" stands for a blank."""

    kind: Literal["value"] = "value"
    column: Column
    values: tuple[str, ...] = Field(min_length=1)


def _pairs(options: Any) -> Any:
    return sorted(options.items()) if isinstance(options, Mapping) else options


class Computed(Ranked):
    """A number or a label that an analysis works out for each customer; see `computed.py`."""

    kind: Literal["computed"] = "computed"
    by: str
    """A key of `computed.PROVIDERS`."""
    title: str
    """As in "Chance of buying within 90 days" or "Stage"."""
    options: Annotated[tuple[tuple[str, bool | int | float | str | None], ...], BeforeValidator(_pairs)] = ()
    """All that the provider needs to work it out again. A dictionary will do."""
    unit: Literal["number", "share", "money"] = "number"
    values: tuple[str, ...] = ()
    """For labels: any of these."""


def parent_names(catalog: Catalog, item: int) -> tuple[str, ...]:
    return tuple(catalog.values[int(parent)] for parent in catalog.parents.row(item))


def _number(text: str) -> float:
    if not math.isfinite(value := numerals.share(text, "The end of a range")):
        raise SushiError(f"The end of a range must be a number, not “{text.strip()}”.")
    return value
