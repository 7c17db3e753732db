"""A campaign that went out before: read from a column of arms, or from a list with dates."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, html

from sushi.errors import SushiError
from sushi.insights.campaigns.effects import measurable
from sushi.insights.campaigns.past import from_column, from_list, likely_control
from sushi.insights.campaigns.plan import Plan
from sushi_dashboard.components.blocks import button, card
from sushi_dashboard.components.controls import bound, select
from sushi_dashboard.components.lists import received, upload_button
from sushi_dashboard.components.markup import Node
from sushi_dashboard.components.page import refresh, set_state, toast
from sushi_dashboard.pages.campaigns.state import FRESH, CampaignState, page, plan_fields
from sushi_dashboard.services import store
from sushi_dashboard.services.storage.campaigns import save_campaign

UPLOAD, UPLOADED, KEEP = "/campaigns/list", "campaigns-uploaded", "campaigns-keep"
A_LIST, NO_CONTROL = "a list", "no control group"


def column_of(state: CampaignState) -> str | None:
    """The column of arms; None for a list."""
    chosen = state.arm or state.likely_arms()
    return None if chosen == A_LIST else chosen


def plan_of(state: CampaignState, column: str) -> Plan:
    held = state.held or likely_control(state.arm_columns().get(column, []))
    return state.plan().changed(control=None if held == NO_CONTROL else held, outcomes=state.outcomes)


def form(state: CampaignState) -> list[Node]:
    data, column, refusal = state.dataset(), column_of(state), store.why_read_only()
    columns = state.arm_columns()
    places = {A_LIST: "A list that I upload"} | {
        name: f"Those with “{name}”" if len(arms) == 1 else f"The column “{name}”"
        for name, arms in columns.items()
    }
    name = dmc.TextInput(label="Name", placeholder="Such as Spring mailing", debounce=True)
    fields = [
        bound(state, "name", name),
        select(state, "arm", "Who was in it", places, column or A_LIST, searchable=True),
    ]
    if column:
        arms = {arm: arm for arm in columns.get(column, [])}
        options = arms | {NO_CONTROL: "Nobody: compare with the blanks"}
        held = select(state, "held", "Held back at random", options, likely_control([*arms]) or NO_CONTROL)
        fields += [held] * (len(arms) > 1)
        action = button("Keep this campaign", "bookmark", True, id={KEEP: 0}, disabled=bool(refusal))
        advice = "Its results are below." + " Whoever has a blank was not in it." * (len(arms) > 1)
    else:
        action = upload_button("Upload the list", UPLOAD, {UPLOADED: 0}, primary=True, disabled=bool(refusal))
        advice = (
            "A CSV or Excel file of ids or e-mail addresses. A column “date” may say when each was "
            "contacted, and a column “group” their arm; those marked “control” were held back at random."
        )
    fields = [html.Div(field, className="wide") for field in fields]
    fields += [html.Div(className="break"), *plan_fields(state, data)]
    if not (data.sales and data.sales.has_history):
        offered = [c.name for c in measurable(data) if c.name != column]
        outcomes = dmc.MultiSelect(
            label="What to measure", data=offered, placeholder="The outcomes", searchable=True
        )
        fields.append(html.Div(bound(state, "outcomes", outcomes), className="wide"))
    actions = html.Div(
        [action, html.Span(refusal or advice, className="hint")], className="audience-files-line"
    )
    return [card(html.Div(fields, className="audience-fields"), actions, title="Add a past campaign")]


@page.action(Input({KEEP: ALL}, "n_clicks"))
def keep(state: CampaignState, clicks: list[int | None]) -> None:
    if any(clicks) and (column := column_of(state)):
        plan = _dated(state, plan_of(state, column).changed(name=state.name or column))
        _show(save_campaign(state.source_ref(), from_column(state.dataset(), column, plan)))


@page.routes.put(UPLOAD)
def receive_list() -> dict[str, str]:
    with received(CampaignState) as (state, file, name):
        plan = state.plan().changed(name=state.name or name.partition(".")[0], outcomes=state.outcomes)
        campaign = from_list(state.dataset(), file, name, plan)
    _dated(state, campaign.plan)
    return {"campaign": save_campaign(state.source_ref(), campaign)}


@page.action(Input({UPLOADED: ALL}, "reply"))
def uploaded(state: CampaignState, replies: list[Any]) -> None:
    if reply := next(filter(None, replies), None):
        _show(reply.get("campaign"))


def _dated(state: CampaignState, plan: Plan) -> Plan:
    if (sales := state.dataset().sales) and sales.has_history and not plan.start:
        raise SushiError("Say on which day the campaign went out.")
    return plan


def _show(campaign_id: str) -> None:
    set_state(**FRESH | {"campaign": campaign_id})
    toast("Added the campaign.")
    refresh()
