"""`sushi.campaign` and `sushi.plan_campaign`."""

import datetime as dt
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sushi.errors import SushiError
from sushi.examples.shop import SHOP
from sushi.insights.audiences.contact import rules_named
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.lists import TARGET
from sushi.insights.campaigns.effects import measure
from sushi.insights.campaigns.past import SHOP_MAILING, from_column, from_list
from sushi.insights.campaigns.plan import USUAL_DAYS, Campaign, Plan, draw_campaign
from sushi.insights.campaigns.results import CampaignResult
from sushi.sales.dataset import Dataset
from sushi.sales.lines import date_of


def campaign(
    data: Dataset,
    arm: str | None = None,
    control: str | int | None = None,
    outcome: str | Iterable[str] = (),
    *,
    people: Campaign | Any = None,
    start: dt.date | str | None = None,
    days: int | None = None,
    cost: float | None = None,
    before: str | None = None,
) -> CampaignResult:
    """What a campaign added, per person and with 95% intervals. The built-in shop knows its own mailing.

    Args:
        arm: The column that holds each person's arm: the data's, or that of `people`.
        control: The arm that was held back at random. Without one, the result is an estimate.
        outcome: The columns to measure. On sales with dates: revenue, buyers and margin.
        people: A planned `Campaign`, or a file or frame of ids, with or without arms and dates.
        start: The day on which it went out. A period of the data sets this and `days`.
        days: For how long purchases count; by default 28.
        cost: What it cost in all.
        before: In a table without dates, the column of what each person spent before.
    """
    if people is None and not arm and data.name == SHOP.title:
        people = from_column(data, SHOP_MAILING.columns[0], SHOP_MAILING)
    plan, period = people.plan if isinstance(people, Campaign) else Plan(days=USUAL_DAYS), data.scope.period
    if period and not start and not isinstance(people, Campaign):
        start, days = date_of(period.first), days or period.days
    given = {"start": start, "days": days, "cost": cost, "control": None if control is None else str(control)}
    plan = plan.changed(**{key: value for key, value in given.items() if value is not None})
    if isinstance(people, Campaign):
        ids, arms, dates = people.people
        found = Campaign.of(plan, ids, arms, None if start else dates)
    elif isinstance(people, str | os.PathLike):
        found = from_list(data, Path(people), Path(people).name, plan, arm)
    elif people is not None:
        found = from_list(data, people, "the list", plan, arm)
    elif arm:
        found = from_column(data, arm, plan)
    else:
        raise SushiError("Say who was in the campaign: give the column of arms, or a list of people.")
    return measure(
        data, found, [outcome] if isinstance(outcome, str) else [*outcome] or plan.outcomes, before
    )


def plan_campaign(
    data: Dataset,
    audience: Audience,
    *,
    name: str = "",
    start: dt.date | str | None = None,
    days: int = USUAL_DAYS,
    control: float = 0.1,
    treatments: Iterable[str] = (TARGET,),
    cost: float = 0.0,
    seed: int | None = None,
    consent: str | None = None,
    suppress: Iterable[str] | None = None,
) -> Campaign:
    """An audience, frozen with each person's arm. Keep its `to_frame()`: `campaign` measures that later.

    Without a seed, every call draws another control group. `consent` and `suppress` are as in `customers`.
    """
    plan = Plan(name=name or audience.name, start=start or dt.date.today(), days=days, cost=cost, seed=seed)
    return draw_campaign(
        data, audience, plan, control, tuple(treatments), rules_named(data, consent, suppress, plan.start)
    )
