"""Planning a campaign: who is in it, what its control group could detect, and freezing it."""

from dataclasses import replace

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, html

from sushi.errors import SushiError
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.describing import describe, title
from sushi.insights.audiences.lists import TARGET, ListSettings, customer_list, removals
from sushi.insights.campaigns.plan import draw_campaign
from sushi.insights.campaigns.power import FEWEST, detectable
from sushi.sales.scope import Period
from sushi_dashboard.components.blocks import button, card, notice, stat
from sushi_dashboard.components.controls import bound, select
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.page import refresh, set_state, toast
from sushi_dashboard.pages.campaigns.state import FRESH, CampaignState, page, plan_fields
from sushi_dashboard.services import jobs, store
from sushi_dashboard.services.lists import RulesInForce, referred, rules_for, saved_audiences
from sushi_dashboard.services.refusals import or_reason
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.storage.campaigns import save_campaign
from sushi_dashboard.services.storage.tables import now
from sushi_dashboard.services.waiting import wait

NAME, FREEZE = "campaigns-name", "campaigns-freeze"
EVERYONE = Audience(name="Everyone").token()


def form(state: CampaignState) -> list[Node]:
    data, audience = state.dataset(), _audience(state)
    options = {EVERYONE: "Everyone"} | {key: a.name for key, a in saved_audiences(state.source_ref()).items()}
    if state.who and state.who not in options:
        options[state.who] = title(data.catalog, audience, data.currency)
    control = dmc.NumberInput(label="Control group", min=0, max=99, step=5, suffix="%")
    treatments = dmc.TagsInput(label="Treatments", placeholder="One, or name several")
    fields = [
        html.Div(
            dmc.TextInput(label="Name", placeholder="Such as Spring mailing", id={NAME: 0}), className="wide"
        ),
        html.Div(select(state, "who", "Audience", options, EVERYONE, searchable=True), className="wide"),
        html.Div(bound(state, "treatments", treatments), className="wide"),
        html.Div(className="break"),
        html.Div(bound(state, "control", control), className="days"),
        *plan_fields(state, data, now().date()),
    ]
    note = (
        "Its list is frozen, with a control group that is drawn anew. Results follow as later sales arrive."
    )
    return [card(html.Div(fields, className="audience-fields"), title="Plan a campaign", note=note)]


def _audience(state: CampaignState) -> Audience:
    return referred(state.who or EVERYONE)


def _source(state: CampaignState) -> SourceRef:
    return replace(state.source_ref(), period=state.among)


def _settings(state: CampaignState) -> ListSettings:
    return ListSettings(control=state.control / 100, treatments=state.treatments or (TARGET,))


@or_reason
def foresee(
    source: SourceRef, audience: Audience, settings: ListSettings, days: int, contact: RulesInForce
) -> tuple[int, int, int, str, str]:
    """Its size, how many each treatment and the control group will have, and words."""
    data, arms = load_dataset(source), len(settings.treatments)
    listed = customer_list(data, [audience], settings, contact.rules)
    held = round(len(listed) * settings.control)
    each = (len(listed) - held) // arms
    could = detectable(data, audience, each, held, days, arms).sentence(days, data.currency)
    return len(listed), each, held, removals(listed.removed), could


@page.view(Output("campaigns-outlook", "children"), ignores=("cost", "name"))
def outlook(state: CampaignState) -> Node:
    if state.shown() != "plan":
        return None
    source, data, audience, plan = _source(state), state.dataset(), _audience(state), state.plan()
    found = wait(
        jobs.run, foresee, source, audience, _settings(state), plan.days, rules_for(source, plan.start)
    )
    if isinstance(found, str):
        return notice(found, "warning")
    size, each, held, removed, could = found
    figures = [
        stat(f"{size:,}", "In the campaign"),
        stat(f"about {each:,}", "In each treatment" if len(state.treatments) > 1 else "To contact"),
        stat(f"about {held:,}", "Held back"),
    ]
    words = describe(data.catalog, audience, data.currency)
    words += f", of those who bought in {Period.parse(state.among).title}" if state.among else ""
    change = tag(
        "a", "Change who is in it", href=state.link("/audiences", who=audience.token(), period=state.among)
    )
    refusal = store.why_read_only()
    freeze = button("Freeze the list", "check", True, id={FREEZE: 0}, disabled=bool(refusal))
    return card(
        html.Div(figures, className="stats"),
        static(tag("p", f"{words}. {removed} ", change)),
        notice(could, "warning" if held < FEWEST else "info"),
        html.Div([freeze, html.Span(refusal, className="hint")], className="row"),
        title="Before it goes out",
    )


@page.action(Input({FREEZE: ALL}, "n_clicks"), State({NAME: ALL}, "value"))
def freeze(state: CampaignState, clicks: list[int | None], names: list[str | None]) -> None:
    if not any(clicks):
        return
    if refusal := store.why_read_only():
        raise SushiError(refusal)
    source, audience, settings, plan = (
        state.source_ref(),
        _audience(state),
        _settings(state),
        state.plan(now().date()),
    )
    plan = plan.changed(
        name=next(filter(None, names), None) or f"{audience.name or 'Campaign'}, {plan.start}"
    )
    rules = rules_for(source, plan.start).rules
    drawn = draw_campaign(
        load_dataset(_source(state)), audience, plan, settings.control, settings.treatments, rules
    )
    set_state(**FRESH | {"campaign": save_campaign(source, drawn)})
    toast(f"Froze “{plan.name}”. Download its list below.")
    refresh()
