"""/data: the stored data sets, and the import of a new one."""

from dash import Output, html

from sushi_dashboard.components.blocks import button, empty_state, frame, slot
from sushi_dashboard.components.markup import Node, static, widget
from sushi_dashboard.pages.data import actions, routes  # noqa: F401
from sushi_dashboard.pages.data.appending import appending_screen
from sushi_dashboard.pages.data.databases import database_screen, read_into
from sushi_dashboard.pages.data.erasing import erasing_screen
from sushi_dashboard.pages.data.history import dataset_screen
from sushi_dashboard.pages.data.importing import Import
from sushi_dashboard.pages.data.library import library
from sushi_dashboard.pages.data.screen import import_screen
from sushi_dashboard.pages.data.state import DataState, page
from sushi_dashboard.services.refusals import NotFound


@page.layout
def layout(state: DataState) -> Node:
    return html.Div(
        [frame(slot("data-screen", 420)), widget("Edits", id="data-edits")], className="data-page"
    )


@page.view(Output("data-screen", "children"))
def screen(state: DataState) -> Node:
    if not state.draft:
        return (
            database_screen(state)
            if state.connection
            else dataset_screen(state)
            if state.dataset
            else library()
        )
    try:
        current = Import.open(state.draft)
    except NotFound:
        back = button("Your data", primary=True, href=state.link("/data"))
        return static(empty_state("This import is over", "It was saved or cancelled.", back, symbol="data"))
    if current.settings.erasing:
        return erasing_screen(current)
    if current.draft.appending:
        return appending_screen(current)
    if current.draft.feed and not (current.draft.editing or current.draft.feed["copies"]):
        return read_into(current) or import_screen(Import.open(state.draft), state)
    return import_screen(current, state)
