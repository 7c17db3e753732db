"""What the campaigns page shows."""

import datetime as dt
from typing import ClassVar, Literal

import dash_mantine_components as dmc
from dash import html

from sushi.insights.campaigns.past import arm_columns, likely_arms
from sushi.insights.campaigns.plan import USUAL_DAYS, Plan
from sushi.sales.dataset import Dataset
from sushi_dashboard.components.controls import bound
from sushi_dashboard.components.lists import ListState
from sushi_dashboard.components.markup import Node
from sushi_dashboard.components.page import Page
from sushi_dashboard.services.campaigns import plans_of
from sushi_dashboard.services.sources import SourceRef, load_dataset, tallied

Tab = Literal["results", "plan", "import", "rules"]


class CampaignState(ListState):
    tab: Tab | None = None
    campaign: str | None = None
    part: str | None = None
    """In a download's address: the one arm to list."""
    # A campaign that is being planned or imported
    name: str = ""
    start: dt.date | None = None
    days: int = USUAL_DAYS
    cost: float = 0
    who: str | None = None
    among: str | None = None
    """The period in which the audience was looked at."""
    control: float = 10
    """In percent."""
    treatments: tuple[str, ...] = ()
    arm: str | None = None
    held: str | None = None
    outcomes: tuple[str, ...] = ()

    counts = "customers only"
    has_period = False
    fleeting: ClassVar[dict[str, tuple[str, ...]]] = {"held": ("name", "start", "days", "cost", "outcomes")}

    def dataset(self) -> Dataset:
        return load_dataset(self.source_ref())

    def chosen(self) -> str | None:
        """The id of the campaign on show: by default, the latest."""
        return self.campaign or next(iter(plans_of(self.source_ref())), None)

    def shown(self) -> Tab:
        """Without a campaign, the page opens on one that the data holds, or else on planning one."""
        return self.tab or ("results" if self.chosen() else "import" if self.likely_arms() else "plan")

    def arm_columns(self) -> dict[str, list[str]]:
        return tallied(_arm_columns, self.source_ref())

    def likely_arms(self) -> str | None:
        return tallied(_likely_arms, self.source_ref())

    def plan(self, start: dt.date | None = None) -> Plan:
        return Plan(name=self.name, start=self.start or start, days=self.days, cost=self.cost)


def _arm_columns(source: SourceRef) -> dict[str, list[str]]:
    return arm_columns(load_dataset(source))


def _likely_arms(source: SourceRef) -> str | None:
    return likely_arms(load_dataset(source))


page = Page("/campaigns", "Campaigns", CampaignState, icon="trend")

FRESH = dict.fromkeys(name for name in CampaignState.model_fields if name not in ListState.model_fields)
"""The changes that leave any campaign and empty the forms."""


def plan_fields(state: CampaignState, data: Dataset, start: dt.date | None = None) -> list[Node]:
    """What is asked of every campaign. Nothing waits for a pause in typing, so a click finds it all."""
    unit = f" ({data.currency})" if data.currency else ""
    day = dmc.DateInput(label="First day", valueFormat="YYYY-MM-DD", placeholder="YYYY-MM-DD")
    days = dmc.NumberInput(label="Days that count", min=1, max=730, allowDecimal=False)
    cost = dmc.NumberInput(label=f"Cost in all{unit}", min=0, thousandSeparator=",", hideControls=True)
    is_dated = start or (data.sales and data.sales.has_history)
    timing = [bound(state, "start", day, start and start.isoformat()), bound(state, "days", days)]
    return [
        html.Div(field, className="days")
        for field in (*(timing if is_dated else ()), bound(state, "cost", cost))
    ]
