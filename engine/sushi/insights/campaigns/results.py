"""What a campaign added, as figures and in words."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from sushi import wording
from sushi.insights.campaigns.groups import Group, groups_frame
from sushi.insights.campaigns.plan import Plan
from sushi.insights.campaigns.responses import MARGIN, Kind


class Effect(NamedTuple):
    """Per person of an arm, with its 95% interval."""

    arm: str
    outcome: str
    kind: Kind
    people: int
    mean: float
    control_mean: float
    effect: float
    """The difference of the two means, corrected for what the two sides spent before, where that is known."""
    low: float
    high: float
    p_value: float
    is_clear: bool
    """Whether it is more than chance, counting all arms."""


class Return(NamedTuple):
    """What all treatments together brought in, less their cost."""

    outcome: str
    cost: float
    net: float
    low: float
    high: float

    @property
    def per_unit(self) -> float:
        """What came back for each pound or dollar."""
        return 1 + self.net / self.cost


@dataclass(frozen=True, eq=False, repr=False)
class CampaignResult:
    plan: Plan
    unit: str
    currency: str | None
    all_effects: tuple[Effect, ...]
    """By outcome, then arm. The campaign is judged by the first outcome."""
    against: str
    """What the arms are compared with, as in "the control group"."""
    compared: int
    """How many people that is."""
    is_estimate: bool
    """Without a random control group, there is no proof."""
    payback: Return | None = None
    groups: tuple[Group, ...] = ()
    course: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Per `arm` and `day` from the contact, its revenue (or orders) per person and day."""
    notes: tuple[str, ...] = ()

    @property
    def effects(self) -> tuple[Effect, ...]:
        """On the outcome that the campaign is judged by."""
        return tuple(e for e in self.all_effects if e.outcome == self.all_effects[0].outcome)

    @property
    def shows_effect(self) -> bool:
        return any(effect.is_clear for effect in self.effects)

    def to_frame(self) -> pl.DataFrame:
        frame = pl.DataFrame(self.all_effects, Effect._fields, orient="row").drop("kind")
        return frame.with_columns(total=pl.col("effect") * pl.col("people"))

    def groups_frame(self) -> pl.DataFrame:
        return groups_frame(self.groups)

    def to_document(self) -> dict[str, Any]:
        """For strict JSON, in which an interval without ends has nulls."""
        rows = [_finite(row) for row in self.to_frame().to_dicts()]
        return {
            "name": self.plan.name,
            "control": self.plan.control,
            "is_estimate": self.is_estimate,
            "effects": rows[: len(self.effects)],
            "other_effects": rows[len(self.effects) :],
            "return": self.payback and _finite(self.payback._asdict() | {"per_unit": self.payback.per_unit}),
            "groups": self.groups_frame().to_dicts(),
            "summary": self.sentences(),
            "notes": list(self.notes),
        }

    def sentences(self) -> list[str]:
        """One for each treatment, and one on the cost."""
        return [*map(self._verdict, self.effects), *([self._paid(self.payback)] if self.payback else [])]

    def group_sentence(self, group: Group) -> str:
        who = f"“{group.arm}”" if len(self.effects) > 1 else "It"
        inside, outside = (
            self.per_person(group.inside[0], group.kind),
            self.change(group.outside[0], group.kind),
        )
        figures = f"{group.outcome.lower()} {inside}, against {outside} for the rest"
        return f"{who} worked best for “{group.name}”: {figures}."

    def level(self, value: float, kind: Kind) -> str:
        """As in "10.6%", "£4.20" or "1.35"."""
        if kind == "share":
            return f"{value:.2%}" if 0 < value < 0.02 else f"{value:.1%}"
        return wording.money(value, self.currency if kind == "money" else None)

    def change(self, value: float, kind: Kind) -> str:
        """As in "+7.7" (points of a share) or "−£0.40"."""
        if not math.isfinite(value):
            return "unknown"
        points = f"{abs(value) * 100:.{2 if abs(value) < 0.01 else 1}f}"
        return ("−" if value < 0 else "+") + (points if kind == "share" else self.level(abs(value), kind))

    def per_person(self, value: float, kind: Kind) -> str:
        return self.change(value, kind) + (" points" if kind == "share" else f" per {self.unit}")

    def in_all(self, value: float, people: int, kind: Kind) -> str:
        """As in "+£3,120" or "+86"."""
        if not math.isfinite(total := value * people):
            return "unknown"
        figure = wording.money(round(abs(total)), self.currency if kind == "money" else None)
        return ("−" if round(total) < 0 else "+") + figure.removesuffix(".00")

    def _verdict(self, e: Effect) -> str:
        who = f"“{e.arm}”" if len(self.effects) > 1 else "The campaign"
        outcome, between = e.outcome.lower(), f"{self.change(e.low, e.kind)} to {self.change(e.high, e.kind)}"
        figures = f"{self.per_person(e.effect, e.kind)} against {self.against} (95% interval {between})"
        if not math.isfinite(e.low):
            return f"{who} has too few {wording.plural(self.unit)} to tell what it did to {outcome}."
        if not e.is_clear:
            return f"{who} made no clear difference to {outcome}: {figures}."
        verb = "raised" if e.effect > 0 else "lowered"
        return f"{who} {'is estimated to have ' * self.is_estimate}{verb} {outcome}: {figures}."

    def _paid(self, paid: Return) -> str:
        cost = self.in_all(paid.cost, 1, "money").removeprefix("+")
        net, low, high = (self.in_all(figure, 1, "money") for figure in paid[2:])
        verdict = (
            "It paid" if paid.low > 0 else "It did not pay" if paid.high < 0 else "Whether it paid is open"
        )
        if paid.outcome != MARGIN:
            verdict = "Before the cost of the goods" if paid.high >= 0 else verdict
        return (
            f"{verdict}: the extra {paid.outcome.lower()} less its cost of {cost} is {net} ({low} to {high})."
        )

    def __repr__(self) -> str:
        return " ".join([*self.sentences(), *self.notes])

    def _repr_html_(self) -> str:
        gaps = (abs(e.mean - e.control_mean - e.effect) for e in self.all_effects)
        why = " Effects allow for earlier spend, so they differ from the gaps between the means."
        return wording.notebook_table(repr(self) + why * any(gap > 1e-6 for gap in gaps), self.to_frame())


def _finite(row: dict[str, Any]) -> dict[str, Any]:
    return {key: None if isinstance(v, float) and not math.isfinite(v) else v for key, v in row.items()}
