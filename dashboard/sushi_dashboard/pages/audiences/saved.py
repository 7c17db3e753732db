"""Saving audiences, and the list of those that are saved."""

import dash_mantine_components as dmc
import flask
from dash import Input, Output, State, html

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.audiences.conditions import Computed
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.describing import describe
from sushi.insights.audiences.members import audience_size
from sushi.sales.dataset import Dataset
from sushi_dashboard.components.blocks import aria, button, group, slot
from sushi_dashboard.components.markup import Node, sets, static, tag
from sushi_dashboard.components.page import refresh, set_state, toast
from sushi_dashboard.pages.audiences.state import AudienceState, page, worked_out
from sushi_dashboard.services import store
from sushi_dashboard.services.lists import SAVED, current, saved_audience
from sushi_dashboard.services.sources import SourceRef, load_dataset

NAME = "audiences-name"
DEFINITION = "/download/audiences/definition.json"
NAME_LENGTH = 80


def layout() -> Node:
    return group("Saved audiences", slot("audiences-saved", 60))


def form() -> Node:
    name = dmc.TextInput(id=NAME, placeholder="Name this audience", **aria(label="Name"))
    save = button("Save", "bookmark", id="audiences-save")
    delete = button("Delete", "trash", id="audiences-delete", hidden=True)
    return html.Div(
        [name, html.Div([save, delete], className="row"), html.Div(id="audiences-note")], className="stack"
    )


@page.view(
    Output("audiences-saved", "children"),
    Output(NAME, "value"),
    Output("audiences-save", "disabled"),
    Output("audiences-delete", "hidden"),
    Output("audiences-note", "children"),
    ignores=AudienceState.all_but("who"),
)
def listing(state: AudienceState) -> tuple[Node, str, bool, bool, Node]:
    data, opened, source = state.dataset(), state.audience(), state.source_ref()
    own = list(state.saved().values())
    entries = [_entry(data, each, worked_out(size_in, state, each), each.name == opened.name) for each in own]
    # Another data set's scores would have to be computed just to learn whether they apply.
    others = (saved_audience(work) for work in store.list_work("audience") if work.source != source.id)
    quick = (each for each in others if not any(isinstance(c, Computed) for c in each.every_condition()))
    sized = ((each, worked_out(size_in, state, each)) for each in quick)
    if fitting := [_entry(data, each, size, False) for each, size in sized if size is not None]:
        entries += [tag("p.hint", "From other data sets, applied to this one"), *fitting]
    empty = tag("p.hint", "None yet. Saved audiences are shared with your team, and can be compared.")

    read_only, has_namesake = store.why_read_only(), any(audience.name == opened.name for audience in own)
    standing = (
        "Saved." if opened in own else "Differs from the saved one of this name." if has_namesake else ""
    )
    address = state.link(DEFINITION, who=state.who or opened.token())
    note = tag("p.hint", read_only or standing, " ", tag("a", "Definition (JSON)", href=address, download=""))
    hide_delete = bool(read_only) or not has_namesake
    return (
        static(tag("div.saved-list", *entries or [empty])),
        opened.name,
        bool(read_only),
        hide_delete,
        static(note),
    )


def size_in(source: SourceRef, audience: Audience) -> int | None:
    data = load_dataset(source)
    try:
        return audience_size(data, audience)
    except SushiError:
        return None


def _entry(data: Dataset, audience: Audience, count: int | None, is_open: bool) -> Node:
    size = "No longer fits the data" if count is None else wording.support(count, len(data), data.unit)
    return tag(
        "button",
        tag("strong", audience.name),
        tag("small.gone" if count is None else "small", size),
        title=describe(data.catalog, audience, data.currency),
        aria_current="true" if is_open else None,
        **sets(who=audience.token()),
    )


@page.action(Input("audiences-save", "n_clicks"), Input(NAME, "n_submit"), State(NAME, "value"))
def save(state: AudienceState, _clicks: int, _submits: int, typed: str | None) -> None:
    data, opened = state.dataset(), state.audience()
    audience = opened.named(
        " ".join((typed or describe(data.catalog, opened, data.currency)[:NAME_LENGTH]).split())
    )
    if worked_out(size_in, state, audience) is None:
        raise SushiError("This audience does not fit the data. Mend its conditions first.")
    for reference, namesake in state.saved().items():
        if namesake.name == audience.name:
            current(audience, reference.removeprefix(SAVED))  # refuses a circle
    source = state.source_ref()
    work = store.save_work(
        "audience",
        audience.name,
        {"definition": audience.model_dump()},
        source,
        link=lambda work: state.link(page.path, source=source.id, who=saved_audience(work).token()),
    )
    set_state(who=saved_audience(work).token())
    toast(f"Saved “{work.name}”.")
    refresh()


@page.action(Input("audiences-delete", "n_clicks"))
def delete(state: AudienceState, _clicks: int) -> None:
    opened = state.audience()
    for reference, audience in state.saved().items():
        if audience.name == opened.name:
            store.delete_work(reference.removeprefix(SAVED))
            # It stays open as it was saved, which makes Save the way to undo.
            set_state(who=audience.token(), among=None, against=None)
            toast(f"Deleted “{audience.name}”. It is still open: Save brings it back.")
    refresh()


@page.routes.get(DEFINITION)
def definition() -> flask.Response:
    """For `sushi audience --definition`. It names traits, and no customer."""
    audience = AudienceState.from_request().audience()
    response = flask.Response(audience.model_dump_json(), mimetype="application/json")
    response.headers.set("Content-Disposition", "attachment", filename="audience.json")
    return response
