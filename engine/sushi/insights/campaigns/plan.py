"""A campaign is a frozen list: each person's arm and day, and what was decided before it went out."""

import datetime as dt
import secrets
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import polars as pl
from pydantic import Field, field_validator

from sushi import wording
from sushi.errors import SushiError
from sushi.frozen import Frozen
from sushi.insights.audiences.contact import ContactRules, Removed
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.lists import (
    ARM,
    CONTROL,
    MAX_TREATMENTS,
    NO_RULES,
    TARGET,
    ListSettings,
    customer_list,
    logged,
)
from sushi.sales.dataset import Dataset

DAY = "day"
USUAL_DAYS = 28


class Plan(Frozen):
    name: str = ""
    start: dt.date | None = None
    """The day of the first contact."""
    days: Annotated[int, Field(ge=1, le=730)] = USUAL_DAYS
    """For how long purchases count, from the day of the contact on."""
    cost: Annotated[float, Field(ge=0)] = 0.0
    """In all. Treatments share it by their sizes."""
    control: str | None = None
    """The arm that was held back at random."""
    audience: Audience | None = None
    period: str | None = None
    """In which the audience was looked at."""
    seed: int | None = None
    data_version: str = ""
    removed: tuple[Removed, ...] = ()
    """By the contact rules, before the arms were drawn."""
    columns: tuple[str, ...] = ()
    """The data's columns that the arms were read from, and which are therefore no traits."""
    outcomes: tuple[str, ...] = ()
    """In a table without dates, the columns to measure; by default its outcomes and measures."""

    @field_validator("start", mode="before")
    @classmethod
    def _as_day(cls, start: Any) -> Any:
        try:
            return dt.date.fromisoformat(str(start)[:10]) if start else None
        except ValueError:
            raise ValueError(f"“{start}” is not a day. Write it as in 2026-09-14.") from None

    @property
    def first_day(self) -> str:
        """As in "14 September 2026"."""
        return wording.day(self.start) if self.start else "Without dates"

    def changed(self, **fields: Any) -> "Plan":
        return Plan(**dict(self) | fields)


@dataclass(frozen=True, eq=False, repr=False)
class Campaign:
    plan: Plan
    people: pl.DataFrame
    """Each id once, its arm in "group", and the "day" of its contact, which may be unknown."""

    @classmethod
    def of(cls, plan: Plan, ids: pl.Series, arms: pl.Series, days: pl.Series | None = None) -> "Campaign":
        """Those without an arm are not in it. Of several contacts, the first counts."""
        name = f"{ids.name} (id)" if ids.name in (ARM, DAY) else ids.name
        day = pl.lit(plan.start, pl.Date) if days is None else days
        people = pl.DataFrame({name: ids, ARM: arms}).with_columns(day.alias(DAY)).drop_nulls([name, ARM])
        torn = people.select(name, ARM).unique().filter(pl.col(name).is_duplicated())[name]
        if len(torn):
            raise SushiError(f"“{torn.min()!s}” is in more than one arm. Each person must be in exactly one.")
        people = people.group_by(name, ARM, maintain_order=True).agg(pl.col(DAY).min())
        campaign = cls(plan.changed(start=people[DAY].min() or plan.start), people)
        campaign._check()
        return campaign

    @cached_property
    def arms(self) -> dict[str, int]:
        """Their sizes: the treatments by name, then the control group."""
        sizes = self.people[ARM].value_counts().iter_rows()
        return dict(sorted(sizes, key=lambda arm: (arm[0] == self.plan.control, arm[0])))

    @property
    def treatments(self) -> list[str]:
        return [arm for arm in self.arms if arm != self.plan.control]

    def to_frame(self) -> pl.DataFrame:
        return self.people

    def __repr__(self) -> str:
        """Without ids, since notebooks get shared with their output."""
        sizes = ", ".join(f"{size:,} in “{arm}”" for arm, size in self.arms.items())
        return f"<{self.plan.name or 'Campaign'}: {sizes}>"

    def _repr_html_(self) -> str:
        sizes = pl.DataFrame({ARM: list(self.arms), "people": list(self.arms.values())})
        return wording.notebook_table(f"{self.plan.name or 'Campaign'}: {self.plan.first_day}", sizes)

    def _check(self) -> None:
        control, known = self.plan.control, wording.quoted(list(self.arms)[:10])
        if not self.arms:
            raise SushiError("Nobody is in this campaign: no row has both an id and an arm.")
        if len(self.treatments) > MAX_TREATMENTS:
            raise SushiError(
                f"There are {len(self.arms):,} different arms, and a campaign may have {MAX_TREATMENTS} "
                "beside its control group. Is this the column of arms?"
            )
        if control is not None and control not in self.arms:
            raise SushiError(f"Nobody is in the control group “{control}”. The arms are {known}.")
        if not self.treatments:
            raise SushiError(f"Everyone is in the control group “{control}”, so nobody was contacted.")


def draw_campaign(
    data: Dataset,
    audience: Audience,
    plan: Plan,
    control: float = 0.1,
    treatments: tuple[str, ...] = (TARGET,),
    rules: ContactRules = NO_RULES,
) -> Campaign:
    """Freezes an audience. Unless the plan has a seed the arms are drawn anew, so that the same people are
    not always the ones held back."""
    seed = secrets.randbits(48) if plan.seed is None else plan.seed
    settings = ListSettings(control=control, treatments=treatments, seed=seed)
    people = data.by("customer") if "customer" in data.units else data
    listed = customer_list(people, [audience], settings, rules)
    ids, arms = listed.people
    wanted = [*treatments, *[CONTROL] * (control > 0)]
    if empty := [arm for arm in wanted if arm not in arms]:
        raise SushiError(
            f"With only {listed.size}, nobody was drawn for “{empty[0]}”. Widen the audience, "
            "or give that arm a larger share."
        )
    logged(listed, f"Campaign “{plan.name}” (library)", {"audiences": [audience.model_dump()]})
    period = people.scope.period and people.scope.period.name
    drawn = {"control": CONTROL if control else None, "seed": seed, "removed": listed.removed}
    return Campaign.of(plan.changed(audience=audience, period=period, **drawn), ids, arms)
