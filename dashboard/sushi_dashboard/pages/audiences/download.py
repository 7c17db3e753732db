"""The list of customers: its form, what it will hold, and the file itself."""

import flask
from dash import Output, html
from dash.exceptions import PreventUpdate

from sushi.errors import SushiError
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.lists import ListSettings, customer_list
from sushi.insights.audiences.overlap import distinct_titles
from sushi_dashboard.components.blocks import button
from sushi_dashboard.components.list_form import LIST_FIELDS, list_card, serve_list_card
from sushi_dashboard.components.lists import download_button, list_response
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.pages.audiences.state import AudienceState, page, referred
from sushi_dashboard.services import jobs
from sushi_dashboard.services.lists import RulesInForce, release_audiences, rules_for
from sushi_dashboard.services.people import can
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.waiting import wait

ROUTE = "/download/audiences/list"
FIELDS = ("who", "tab", "among", *LIST_FIELDS)

serve_list_card(page)


def layout(state: AudienceState) -> Node:
    note = (
        "With the same seed, the same ids are held back in every list. A campaign draws its control "
        "group anew, remembers it, and measures what contacting the others added."
    )
    return list_card(page, state, note, actions=html.Div(id="audiences-campaign"))


def _asked(state: AudienceState) -> tuple[tuple[Audience, ...], ListSettings]:
    if state.listed:
        audiences = tuple(map(Audience.from_token, state.listed))
    else:
        audiences = (
            tuple(map(referred, state.overlapped())) if state.tab == "overlap" else (state.audience(),)
        )
    return audiences, state.list_settings(part=state.part)


def contents(
    source: SourceRef, audiences: tuple[Audience, ...], settings: ListSettings, contact: RulesInForce
) -> list[tuple[int | None, str, str | None]]:
    """Per file: its part, what it holds, and its size unless it is empty. A platform takes one audience."""
    data, is_split = load_dataset(source), settings.hashed_for and len(audiences) > 1
    files: list[tuple[int | None, str, str | None]] = []
    for part in range(len(audiences)) if is_split else [None]:
        try:
            listed = customer_list(data, audiences, settings.model_copy(update={"part": part}), contact.rules)
            files.append((part, listed.summary, listed.size))
        except SushiError as error:
            files.append((part, str(error), None))
    return files


@page.view(
    Output("audiences-list", "children"),
    Output("audiences-campaign", "children"),
    ignores=AudienceState.all_but(*FIELDS),
)
def files(state: AudienceState) -> tuple[Node, Node]:
    if state.tab == "profile":
        raise PreventUpdate
    audiences, settings = _asked(state)
    if not can("editor"):
        lines = [tag("p.muted", "Only editors can download lists of customers.")]
    elif not audiences:
        lines = [tag("p.muted", "Choose the audiences first.")]
    else:
        source, tokens = state.source_ref(), [audience.token() for audience in audiences]
        found = wait(jobs.run, contents, source, audiences, settings, rules_for(source))
        lines = [_line(tokens, *each) for each in found]
    planning = state.link(
        "/campaigns",
        tab="plan",
        period=None,
        among=state.period,
        who=state.audience().token(),
        control=state.control or None,
    )
    campaign = button("Plan a campaign", "trend", href=planning) if state.tab == "list" else None
    return static(tag("div.stack.audience-files", *lines)), campaign


def _line(tokens: list[str], part: int | None, words: str, size: str | None) -> Node:
    text = "Download" if part is None else f"Download {chr(ord('A') + part)}"
    if size is None:
        return tag("div", button(text, "download", disabled=True), tag("span", words))
    link = download_button(text, ROUTE, primary=True, without=("who", "among"), listed=tokens, part=part)
    return tag("div", link, tag("span", words))


@page.routes.get(ROUTE)
def send() -> flask.Response:
    state = AudienceState.from_request()
    audiences, settings = _asked(state)
    listed = release_audiences(state.source_ref(), audiences, settings, state.file)
    names = distinct_titles(listed.data, audiences)
    name = names[settings.part or 0] if len(names) == 1 or settings.part is not None else "audiences"
    return list_response(listed, name, state.file)
