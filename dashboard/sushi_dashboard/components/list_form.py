"""The card that downloads a table of people, such as an audience, scores or offers, with a control group."""

from typing import Any

import dash_mantine_components as dmc
import polars as pl
from dash import Output, html

from sushi.errors import SushiError
from sushi.insights.audiences.lists import ListSettings, table_list
from sushi_dashboard.components.blocks import button, card, slot
from sushi_dashboard.components.controls import bound
from sushi_dashboard.components.lists import ListState, download_button, file_fields
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.page import Page
from sushi_dashboard.services.lists import RulesInForce
from sushi_dashboard.services.sources import SourceRef, load_dataset

LIST_FIELDS = ("file", "columns", "email", "control", "seed")
FOR_EDITORS = static(tag("p.muted", "Only editors can see and download lists of customers."))


class ControlledListState(ListState):
    control: float = 0
    """In percent."""
    seed: int = 1

    def list_settings(self, **more: Any) -> ListSettings:
        return super().list_settings(control=self.control / 100, seed=self.seed, **more)


def list_card(
    page: Page[Any], state: ControlledListState, note: str, *fields: Node, actions: Node = None
) -> Node:
    """One of the page's views fills "PAGE-list", as with `list_line`. The page calls `serve_list_card`."""
    control = dmc.NumberInput(label="Control group", min=0, max=99, step=5, suffix="%")
    usual = [
        html.Div(id=f"{page.name}-file", className="passing"),
        bound(state, "control", control),
        bound(state, "seed", dmc.NumberInput(label="Its seed", allowDecimal=False)),
    ]
    form = html.Div([*fields, *usual], className="audience-fields")
    return card(form, slot(f"{page.name}-list", 40), title="Download the list", note=note, actions=actions)


def serve_list_card(page: Page[Any]) -> None:
    @page.view(Output(f"{page.name}-file", "children"), ignores=page.state.all_but("file"))
    def file(state: ListState) -> Node:
        return file_fields(state)


def list_contents(
    source: SourceRef, table: pl.DataFrame, settings: ListSettings, contact: RulesInForce
) -> tuple[str, bool]:
    """In a job: what the file would hold and who is left out, and whether there is a file at all."""
    data = load_dataset(source.whole())
    try:
        return table_list(data, table, settings, contact.rules).summary, True
    except SushiError as refusal:
        return str(refusal), False


def list_line(route: str, words: str, is_ready: bool) -> Node:
    link = (
        download_button("Download", route, True)
        if is_ready
        else button("Download", "download", disabled=True)
    )
    return static(tag("div.stack.audience-files", tag("div", link, tag("span", words))))
