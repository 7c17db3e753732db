"""An audience is a definition by names, never a list of people, so it applies to next month's data too."""

import base64
import json
import zlib
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal

from pydantic import (
    Discriminator,
    SerializerFunctionWrapHandler,
    Tag,
    ValidationError,
    model_serializer,
    model_validator,
)

from sushi.errors import SushiError
from sushi.frozen import Frozen
from sushi.insights.audiences.conditions import Bought, Computed, Kind, Number, Outcome, Value
from sushi.insights.audiences.conditions import Condition as Condition
from sushi.insights.audiences.conditions import Trait as Trait
from sushi.sales.catalog import Catalog

MAX_DEFINITION_BYTES = 1 << 20
MAX_DEPTH = 8
MAX_INNER = 100


class Among(Kind):
    """Is in another audience. Its definition is carried along, so that a file or a link stands alone."""

    kind: Literal["among"] = "among"
    audience: "Audience"
    saved: str | None = None
    """Its id among saved work, by which `Audience.refreshed` follows later changes to it."""


def _kind_of(condition: Any) -> Any:
    return condition.get("kind", "has") if isinstance(condition, dict) else getattr(condition, "kind", None)


AnyCondition = Annotated[
    Annotated[Condition, Tag("has")]
    | Annotated[Bought, Tag("bought")]
    | Annotated[Number, Tag("number")]
    | Annotated[Outcome, Tag("outcome")]
    | Annotated[Value, Tag("value")]
    | Annotated[Computed, Tag("computed")]
    | Annotated[Among, Tag("among")],
    Discriminator(_kind_of),
]


class Audience(Frozen):
    """Those who meet every condition. With no condition it is everyone."""

    version: Literal[2] = 2
    name: str = ""
    conditions: tuple[AnyCondition, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, fields: Any) -> Any:
        """Version 1 knew only traits, and asked them of one transaction: of one order, on order data."""
        if not isinstance(fields, dict) or fields.get("version") != 1:
            return fields
        if isinstance(conditions := fields.get("conditions", ()), list | tuple):
            conditions = [
                {"within": "transaction", **c} if isinstance(c, dict) and _kind_of(c) == "has" else c
                for c in conditions
            ]
        return fields | {"version": 2, "conditions": conditions}

    @model_validator(mode="after")
    def _check(self) -> "Audience":
        inner = self.inner()
        if max((depth for depth, _ in inner), default=0) > MAX_DEPTH or len(inner) > MAX_INNER:
            raise ValueError(
                f"An audience may build on {MAX_INNER} others, {MAX_DEPTH} deep. This one goes further."
            )
        return self

    @model_serializer(mode="wrap")
    def _with_version(self, fields: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {"version": self.version} | fields(self)

    @classmethod
    def of(cls, *conditions: AnyCondition, name: str = "") -> "Audience":
        return cls(name=name, conditions=conditions)

    @classmethod
    def from_pattern(cls, catalog: Catalog, items: Iterable[int], name: str = "") -> "Audience":
        """Those who support a pattern, a persona or a cluster's representative."""
        return cls(name=name, conditions=tuple(Condition.of(catalog, [item]) for item in sorted(items)))

    @classmethod
    def from_rule(
        cls, catalog: Catalog, antecedent: Iterable[int], consequent: Iterable[int], name: str = ""
    ) -> "Audience":
        """Those who have a rule's one side, but not yet all of the other."""
        lacking = Condition(any_of=(_pattern(catalog, consequent),), exclude=True)
        return cls(name=name, conditions=(*cls.from_pattern(catalog, antecedent).conditions, lacking))

    @classmethod
    def from_patterns(
        cls, catalog: Catalog, patterns: Iterable[Iterable[int]], name: str = "", exclude: bool = False
    ) -> "Audience":
        """Those who support any of the patterns, such as a cluster's; with `exclude`, none of them."""
        general = _most_general(catalog, [list(items) for items in patterns])
        if len(general) == 1 and not exclude:
            return cls.from_pattern(catalog, general[0], name)
        any_of = tuple(_pattern(catalog, items) for items in general)
        return cls(name=name, conditions=(Condition(any_of=any_of, exclude=exclude),) if any_of else ())

    @classmethod
    def from_json(cls, text: str | bytes) -> "Audience":
        """A definition that does not state its version is of the first."""
        try:
            fields = json.loads(text)
            return cls.model_validate({"version": 1} | fields if isinstance(fields, dict) else fields)
        except ValidationError as error:
            fault = error.errors()[0]["msg"].replace("Value error, ", "")[:200]
        except (ValueError, RecursionError):
            fault = "it is not JSON"
        raise SushiError(f"This is not an audience's definition ({fault.rstrip('.')}).")

    @classmethod
    def from_token(cls, token: str) -> "Audience":
        """The reverse of `token`."""
        try:
            packed = base64.urlsafe_b64decode(token + "==")
            return cls.from_json(zlib.decompressobj().decompress(packed, MAX_DEFINITION_BYTES))
        except (ValueError, zlib.error):
            raise SushiError("The audience in this link is damaged. Copy the whole link again.") from None

    def token(self) -> str:
        """The definition as one word that is safe in a URL."""
        packed = zlib.compress(self.model_dump_json(exclude_defaults=True).encode(), 9)
        return base64.urlsafe_b64encode(packed).decode().rstrip("=")

    def __and__(self, other: "Audience") -> "Audience":
        if not isinstance(other, Audience):
            return NotImplemented
        return Audience(name=self.name, conditions=self.conditions + other.conditions)

    def replacing(self, place: int, condition: AnyCondition | None) -> "Audience":
        """With one condition changed, or removed."""
        middle = (condition,) if condition else ()
        return Audience(
            name=self.name, conditions=self.conditions[:place] + middle + self.conditions[place + 1 :]
        )

    def named(self, name: str) -> "Audience":
        return self.model_copy(update={"name": name})

    def within(self, unit: Literal["order"] | None) -> "Audience":
        """With all its traits asked of one order, or of everything that the customer bought."""
        conditions = (c.changed(within=unit) if isinstance(c, Condition) else c for c in self.conditions)
        return Audience.of(*conditions, name=self.name)

    def every_condition(self) -> list[AnyCondition]:
        """Its own, and those of the audiences that it builds on."""
        return [*self.conditions, *(c for _, among in self.inner() for c in among.audience.conditions)]

    def inner(self) -> list[tuple[int, Among]]:
        """The audiences that it builds on, each with its depth."""
        direct = [c for c in self.conditions if isinstance(c, Among)]
        return [(depth + 1, each) for c in direct for depth, each in [(0, c), *c.audience.inner()]]

    def refreshed(self, saved: Callable[[str], "Audience | None"], path: tuple[str, ...] = ()) -> "Audience":
        """With the audiences that it builds on as they are saved now. One that was deleted stays as it was.

        `path` holds the ids that it may not lead back to, such as its own.
        """
        conditions = list(self.conditions)
        for place, condition in enumerate(conditions):
            if isinstance(condition, Among) and (key := condition.saved):
                inner = saved(key) or condition.audience
                if key in path:
                    raise SushiError(
                        f"“{inner.name}” would be part of its own definition. "
                        "Remove that condition, or save this audience under another name."
                    )
                conditions[place] = condition.changed(audience=inner.refreshed(saved, (*path, key)))
        return Audience.of(*conditions, name=self.name)


Among.model_rebuild()


def _pattern(catalog: Catalog, items: Iterable[int]) -> tuple[Trait, ...]:
    return tuple(Trait.of(catalog, item) for item in sorted(items))


def _most_general(catalog: Catalog, patterns: list[list[int]]) -> list[list[int]]:
    """A pattern that contains another adds nobody to it."""
    closures = [{a for item in items for a in catalog.lineages.row(item).tolist()} for items in patterns]
    kept: list[int] = []
    for position in sorted(range(len(patterns)), key=lambda p: (len(closures[p]), sorted(closures[p]))):
        if not any(closures[earlier] <= closures[position] for earlier in kept):
            kept.append(position)
    return [patterns[position] for position in kept]
