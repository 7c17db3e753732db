"""The contact rules and suppression lists, which hold for every list that leaves."""

import json
from typing import Any

import dash_mantine_components as dmc
import flask
from dash import ALL, Input, State, ctx, html

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.audiences.contact import Consent, consent_columns, roles_of, suppressed
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.lists import ListSettings, customer_list
from sushi.insights.campaigns.past import entries_in
from sushi.sales.dataset import Dataset
from sushi.sources.values.flags import AGREEING
from sushi_dashboard.components.blocks import aria, button, card, notice
from sushi_dashboard.components.lists import received, upload_button
from sushi_dashboard.components.markup import Node
from sushi_dashboard.components.page import refresh, table_response, toast
from sushi_dashboard.pages.campaigns.state import CampaignState, page
from sushi_dashboard.services import jobs, store
from sushi_dashboard.services.lists import RulesInForce, rules_for
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.storage import contact
from sushi_dashboard.services.waiting import wait

UPLOAD, DOWNLOAD = "/campaigns/suppression", "/download/campaigns/suppression"
RULE, SAVE, UPLOADED, DELETE = (
    f"campaigns-{name}" for name in ("rule", "save-rules", "suppressed", "unsuppress")
)


def reach(source: SourceRef, in_force: RulesInForce) -> tuple[str, bool]:
    """Who can be contacted today, and whether anyone can."""
    data = load_dataset(source)
    try:
        listed = customer_list(data, [Audience()], ListSettings(), in_force.rules)
    except SushiError as error:
        return str(error), False
    return f"Can be contacted today: {listed.summary}", True


def form(state: CampaignState) -> list[Node]:
    source, refusal = state.source_ref(), store.why_read_only()
    settings, revision = contact.rule_settings(source)
    words, is_anyone = wait(jobs.run, reach, source, rules_for(source))
    chosen = settings.consent and settings.consent.model_dump_json()
    options = _consents(state.dataset())
    if settings.consent and chosen:
        options.setdefault(chosen, settings.consent.column.name)
    offered: Any = [{"value": value, "label": label} for value, label in options.items()]
    roles = roles_of(state.dataset())
    own = wording.listed(f"“{column}”" for column in (roles.opt_in, roles.opt_out) if column)
    consent = dmc.Select(
        label="Consent",
        description="Only those whose latest answer is this. It adds to what the import found.",
        placeholder=f"As imported: {own}" if own else "Not asked for",
        data=offered,
        value=chosen,
        clearable=True,
        clearButtonProps=aria(label="Clear: Consent"),
        searchable=True,
        id={RULE: "consent"},
    )
    rest = dmc.NumberInput(
        label="Days of rest",
        description="Nobody is listed so soon before or after a campaign that they are in.",
        value=settings.rest_days,
        min=0,
        max=3650,
        allowDecimal=False,
        id={RULE: "rest"},
    )
    save = button("Save the rules", "check", True, id={SAVE: revision}, disabled=bool(refusal))
    rules = card(
        notice(words, "info" if is_anyone else "warning"),
        html.Div(
            [html.Div(field, className="wide") for field in (consent, rest)], className="audience-fields"
        ),
        html.Div([save, html.Span(refusal, className="hint")], className="row"),
        title="Contact rules",
        note="They hold for every list of this data set that leaves: audiences, campaigns, offers, "
        "scores and deliveries.",
    )
    lists = [_entry(state, each) for each in contact.list_suppressions(source)]
    return [
        rules,
        card(
            html.Ul(lists, className="suppressions") if lists else html.P("None yet.", className="muted"),
            title="Suppression lists",
            note="CSV or Excel files of ids or e-mail addresses, plain or hashed, that no list may hold.",
            actions=upload_button("Upload a list", UPLOAD, {UPLOADED: 0}, disabled=bool(refusal)),
        ),
    ]


def _consents(data: Dataset) -> dict[str, str]:
    """Those that say yes in so many words come first."""
    options = [
        (answer.lower() not in AGREEING, column, answer)
        for column, answers in consent_columns(data).items()
        for answer in answers
    ]
    return {
        Consent(
            column=column, yes=(answer,) if is_odd else AGREEING
        ).model_dump_json(): f"{column.name}: {answer}"
        for is_odd, column, answer in sorted(options, key=lambda option: option[0])
    }


def _entry(state: CampaignState, each: contact.Suppression) -> Node:
    day = wording.day(each.saved_at, short=True)
    about = html.Small(f"{wording.counted(each.entries, 'entry')} · {each.author}, {day}", className="hint")
    address = state.link(f"{DOWNLOAD}/{each.id}.csv")
    actions = [
        button("Download", "download", href=address, download="", **aria(label=f"Download {each.name}")),
        button("Delete", "trash", id={DELETE: each.id}, **aria(label=f"Delete {each.name}")),
    ]
    allowed = None if store.why_read_only() else html.Div(actions, className="row")
    return html.Li([html.Span([html.Strong(each.name), about]), allowed])


@page.routes.get(f"{DOWNLOAD}/<suppression_id>.csv")
def send_suppression(suppression_id: str) -> flask.Response:
    source = CampaignState.from_request().source_ref()
    return table_response(contact.export_suppression(source, suppression_id), "suppression-list", "csv")


@page.action(Input({SAVE: ALL}, "n_clicks"), State({RULE: ALL}, "value"))
def save(state: CampaignState, clicks: list[int | None], typed: list[Any]) -> None:
    if any(clicks):
        consent, days = typed
        settings = contact.RuleSettings(consent=json.loads(consent) if consent else None, rest_days=days or 0)
        contact.save_rule_settings(state.source_ref(), settings, ctx.triggered_id[SAVE])
        toast("Saved the contact rules.")
        refresh()


@page.routes.put(UPLOAD)
def receive_suppression() -> dict[str, str]:
    with received(CampaignState) as (state, file, name):
        data = state.dataset()
        entries = entries_in(data, file, name)
    contact.add_suppression(state.source_ref(), name, entries)
    if barred := int(suppressed(data, entries).sum()):
        return {
            "message": f"Added “{name}”. It keeps {wording.counted(barred, data.unit)} out of every list."
        }
    return {
        "message": f"Added “{name}”, but nobody in {data.name} is on it. Is it the right file?",
        "failed": "yes",
    }


@page.action(Input({UPLOADED: ALL}, "reply"))
def uploaded(state: CampaignState, replies: list[Any]) -> None:
    if any(replies):
        refresh()


@page.action(Input({DELETE: ALL}, "n_clicks"))
def delete(state: CampaignState, clicks: list[int | None]) -> None:
    if any(clicks):
        contact.delete_suppression(ctx.triggered_id[DELETE])
        toast("Deleted the suppression list.")
        refresh()
