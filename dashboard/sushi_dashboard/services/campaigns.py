"""Campaigns as the pages and commands reach them: stored ones, and those that come with an example."""

import datetime as dt
from dataclasses import dataclass, field
from typing import Any

from sushi.errors import SushiError
from sushi.insights.audiences.contact import ContactRules
from sushi.insights.audiences.lists import CustomerList, ListSettings, arm_list
from sushi.insights.campaigns.past import SHOP_MAILING, from_column
from sushi.insights.campaigns.plan import Campaign, Plan
from sushi.loading import STORED
from sushi.wording import quoted
from sushi_dashboard.services.lists import logged, rules_for
from sushi_dashboard.services.operating import acting_on
from sushi_dashboard.services.people import require
from sushi_dashboard.services.refusals import NotFound
from sushi_dashboard.services.sources import SourceRef, get_source, load_dataset
from sushi_dashboard.services.storage.campaigns import list_campaigns, open_campaign

EXAMPLE = "example"
"""The id of an example's own campaign."""
EXAMPLES = {"example:shop": SHOP_MAILING}


@dataclass(frozen=True)
class Opened:
    """As an argument of a job: its result is kept under the id and the plan, as the people never change."""

    id: str
    plan: Plan
    campaign: Campaign = field(compare=False)


def plans_of(source: SourceRef) -> dict[str, Plan]:
    """By id, newest first."""
    stored = {each.id: each.plan for each in list_campaigns(source)}
    return stored | ({EXAMPLE: EXAMPLES[source.id]} if source.id in EXAMPLES else {})


def opened(source: SourceRef, campaign_id: str) -> Opened:
    if (plan := plans_of(source).get(campaign_id)) is None:
        raise NotFound.of("campaign")
    if campaign_id == EXAMPLE:
        return Opened(EXAMPLE, plan, from_column(load_dataset(source.whole()), plan.columns[0], plan))
    campaign = open_campaign(campaign_id)
    return Opened(campaign_id, campaign.plan, campaign)


def people_of(
    source: SourceRef, campaign: Campaign, arm: str | None, settings: ListSettings, rules: ContactRules
) -> CustomerList:
    return arm_list(
        load_dataset(source.whole()), campaign.people, arm, campaign.plan.control, settings, rules
    )


def release_campaign(
    source: SourceRef, campaign_id: str, arm: str | None, settings: ListSettings, how: str
) -> CustomerList:
    """One arm or all. Whoever has withdrawn since is left out of the file, and still counts in their arm."""
    require("editor")
    campaign = opened(source, campaign_id).campaign
    found = people_of(source, campaign, arm, settings, rules_for(source, rests=False).rules)
    what = f"Campaign “{campaign.plan.name}”: {arm or 'all arms'} ({how})"
    return logged(source, found, what, {"campaign": campaign.plan.model_dump(mode="json"), "arm": arm})


def campaign_named(source: str, name: str | None) -> Campaign:
    """For `sushi campaign`. Without a name, the SOURCE's only one."""
    if source in EXAMPLES:
        return opened(get_source(source), EXAMPLE).campaign
    if not source.startswith(STORED):
        raise SushiError(
            "Say who was in the campaign: --arm COLUMN, or --list FILE, or a SOURCE stored:NAME."
        )
    with acting_on(source.removeprefix(STORED)) as dataset:
        plans = plans_of(ref := get_source(dataset.id))
        found = [
            key
            for key, plan in plans.items()
            if name is None or name.casefold() in (key, plan.name.casefold())
        ]
        if len(found) != 1:
            known = quoted(plan.name for plan in plans.values()) or "none"
            raise SushiError(f"Name one campaign of {dataset.name}, with --name. It has {known}.")
        return opened(ref, found[0]).campaign


def rules_of_stored(dataset_id: str, day: dt.date | None) -> ContactRules:
    """For the library and the commands, on stored:NAME."""
    with acting_on(dataset_id):
        return rules_for(get_source(dataset_id), day).rules


def log_of_stored(dataset_id: str, found: CustomerList, what: str, definition: dict[str, Any]) -> None:
    with acting_on(dataset_id):
        logged(get_source(dataset_id), found, what, definition)
