"""Personas as a result: what is shown, exported and renamed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from sushi import wording
from sushi.inference import names as hints
from sushi.insights.audiences.definition import Audience
from sushi.insights.personas.cards import Persona
from sushi.sales.scope import Scope

FAVOURITES = "Customers are described by their favourites: what they buy unusually often, for their volume."


@dataclass(frozen=True)
class Personas:
    """Small and complete: showing it takes neither the data set nor its itemsets."""

    unit: str
    transactions: int
    """Of the group that they were found within."""
    personas: tuple[Persona, ...]
    """In the order chosen: each explains at least as much as the next."""
    reached: int
    in_none: Audience
    min_count: int
    no_patterns: str
    """Why the threshold left nothing to choose from, if it did."""
    unused: tuple[str, ...] = ()
    """The features that could not be traits."""
    afterwards: tuple[str, ...] = ()
    """Those of them that seem to follow from an outcome or a campaign."""
    scope: Scope = field(default_factory=Scope)
    among: str = ""
    """The group that they were found within, in words."""
    unlinked: int = 0
    """How many features of a very wide table were not searched."""

    def __len__(self) -> int:
        return len(self.personas)

    def __getitem__(self, position: int) -> Persona:
        return self.personas[position]

    def __repr__(self) -> str:
        return "\n".join(
            [self.sentence(), *self.notes(), *(f"  {p.name}: {self.support(p.count)}" for p in self.personas)]
        )

    def _repr_html_(self) -> str:
        shown = self.to_frame().select("persona", "count", "support", "also")
        return wording.notebook_table(" ".join([self.sentence(), *self.notes()]), shown)

    @property
    def explained_bits(self) -> float:
        return sum(persona.bits for persona in self.personas)

    @property
    def reach(self) -> float:
        return self.reached / max(self.transactions, 1)

    @property
    def heading(self) -> str:
        units = wording.plural(self.unit)
        return f"Who the {units} are" if hints.CUSTOMER(self.unit) else f"What kinds of {units} there are"

    def support(self, count: int) -> str:
        return wording.support(count, self.transactions, self.unit)

    def sentence(self) -> str:
        """How many they reach, or why there are none."""
        everyone = wording.counted(self.transactions, self.unit)
        if self.no_patterns:
            return self.no_patterns
        if not self.personas:
            return (
                f"No persona stands out among the {everyone}: no combination of traits that "
                f"{self.min_count:,} or more of them share is clearly commoner than chance."
            )
        return (
            f"{wording.counted(len(self), 'persona')} {'covers' if len(self) == 1 else 'cover'} "
            f"{wording.percent(self.reach)} of the {everyone}."
        )

    def notes(self) -> list[str]:
        """What a reader must know of the traits."""
        names = wording.quoted(self.afterwards)
        barred = f"Left out, since it seems to follow from an outcome or a campaign: {names}."
        wide = f"The {self.unlinked:,} features that are least linked to any other were not searched."
        notes = {FAVOURITES: self.scope.favourites, barred: self.afterwards, wide: self.unlinked}
        return [note for note, holds in notes.items() if holds]

    def renamed(self, names: Mapping[str, str]) -> "Personas":
        """With the names that people gave, by `Persona.key`."""
        given = ((persona, names.get(persona.key, persona.name)) for persona in self.personas)
        return replace(
            self, personas=tuple(p._replace(name=n, audience=p.audience.named(n)) for p, n in given)
        )

    def to_frame(self) -> pl.DataFrame:
        measured = list(dict.fromkeys(average.name for p in self.personas for average in p.averages))
        rows = [
            (
                *(p.name, " · ".join(p.traits), p.count, p.count / self.transactions, p.surprise, p.bits),
                "; ".join(f"{difference.trait}: {difference.text()}" for difference in p.differences),
                *map({average.name: average.mean for average in p.averages}.get, measured),
            )
            for p in self.personas
        ]
        schema: dict[str, Any] = {"persona": str, "traits": str, "count": int, "support": float}
        schema |= {"surprise": float, "bits": float, "also": str} | {
            f"mean {name}": float for name in measured
        }
        return pl.DataFrame(rows, schema, orient="row")

    def to_json(self) -> dict[str, Any]:
        return {
            "transactions": self.transactions,
            "min_count": self.min_count,
            "explained_bits": self.explained_bits,
            "reach": self.reach,
            "unit": self.unit,
            "favourites": self.scope.favourites,
            "left_out": self.unused,
            "personas": [
                {
                    "name": p.name,
                    "items": [item._asdict() for item in p.items],
                    "count": p.count,
                    "surprise": p.surprise,
                    "bits": p.bits,
                    "differences": [difference._asdict() for difference in p.differences],
                    "averages": [average._asdict() for average in p.averages],
                }
                for p in self.personas
            ],
        }
