"""What a page shows, as typed fields that live in the URL's query."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar, Literal, Self, get_origin
from urllib.parse import parse_qs, quote, unquote, urlencode

import flask

from sushi.errors import SushiError
from sushi.frozen import Frozen
from sushi.sales.catalog import Item
from sushi_dashboard.services.results import MiningRequest
from sushi_dashboard.services.sources import SourceRef, get_source


class PageState(Frozen):
    """A page's state: every field has a default, and is text, a number, a flag or a tuple of those."""

    source: str | None = None
    by: str | None = None
    period: str | None = None
    goods: Literal["favourites", "all"] = "favourites"
    """What patterns about customers with a history of orders are made of."""
    threshold: str | None = None

    counts: ClassVar[Literal["transactions", "customers", "customers only"]] = "transactions"
    """Its unit while the URL names none: the data set's own, or customers wherever they are known."""
    has_scope: ClassVar[bool] = True
    """False for a page that is about no one data set."""
    has_period: ClassVar[bool] = True
    """False for a page that always looks at all dates, or has its own controls for periods."""
    has_patterns: ClassVar[bool] = False
    """Whether it mines, and so offers the choice of `goods`."""

    shares: ClassVar[tuple[str, ...]] = ()
    """Further fields that the navigation takes along between the pages that list them."""

    fleeting: ClassVar[dict[str, tuple[str, ...]]] = {}
    """Fields that go back to their default when any other field changes, except those listed with them."""

    @classmethod
    def all_but(cls, *fields: str) -> tuple[str, ...]:
        """For `ignores`, in a view that depends on few fields."""
        return tuple(name for name in cls.model_fields if name not in fields)

    @classmethod
    def from_query(cls, query: str) -> Self:
        """Parameters that are not fields, such as a newsletter's tracking codes, are ignored."""
        values: dict[str, Any] = {}
        for name, texts in parse_qs(query.removeprefix("?"), keep_blank_values=True).items():
            if name in _tuple_fields(cls):
                values[name] = tuple(text for text in texts if text)
            elif name in cls.model_fields and texts[-1]:
                values[name] = texts[-1]
        try:
            return cls(**values)
        except SushiError as error:
            raise SushiError(f"A setting in this link is wrong. {error}") from None

    @classmethod
    def from_request(cls) -> Self:
        """In a route, such as a download's."""
        return cls.from_query(flask.request.query_string.decode(errors="replace"))

    def query(self, **changes: Any) -> str:
        """The fields that differ from their defaults, after some changes."""
        fields = type(self).model_fields
        values = dict(self) | changes
        return _encoded({name: value for name, value in values.items() if value != fields[name].default})

    def link(self, path: str, **parameters: Any) -> str:
        """The address of another page, with the same data, scope and threshold."""
        shared = {name: getattr(self, name) for name in PageState.model_fields}
        carried = {name: v for name, v in shared.items() if v != PageState.model_fields[name].default}
        query = _encoded(carried | parameters)
        return f"{path}?{query}" if query else path

    def spelled_out(self) -> dict[str, str]:
        """The defaults that the address names all the same, since they may differ for whoever is sent it."""
        return {"source": self.source_ref().id} if self.has_scope else {}

    def source_ref(self) -> SourceRef:
        """The data in this page's scope."""
        return replace(
            get_source(self.source),
            by=None if self.counts == "customers only" else self.by,
            period=self.period if self.has_period else None,
            of_people=self.counts != "transactions",
            of_favourites=self.has_patterns and self.goods == "favourites",
        )

    def mining(self, **options: Any) -> MiningRequest:
        return MiningRequest(source=self.source_ref(), threshold=self.threshold, **options)


@cache
def _tuple_fields(state: type[PageState]) -> set[str]:
    return {name for name, field in state.model_fields.items() if get_origin(field.annotation) is tuple}


def _encoded(values: dict[str, Any]) -> str:
    pairs = [
        (name, str(part).lower() if isinstance(part, bool) else part)
        for name, value in values.items()
        if value is not None
        for part in ((value or [""]) if isinstance(value, tuple | list) else [value])
    ]
    return urlencode(pairs, safe="/:")


def item_token(item: Item) -> str:
    """An item as it stands in a URL: feature/level/value."""
    return f"{quote(item.feature, safe=' ')}/{quote(item.level, safe=' ')}/{item.value}"


def named_items(tokens: Iterable[str]) -> tuple[Item, ...]:
    """The reverse of `item_token`. `Catalog.find` then gives an item's position."""
    items = []
    for token in tokens:
        if token.count("/") < 2:
            raise SushiError(f"“{token}” does not name an item. Write it as feature/level/value.")
        feature, level, value = token.split("/", 2)
        items.append(Item(unquote(feature), unquote(level), value))
    return tuple(items)
