"""What the team page shows, and what its sections share."""

from typing import Any, ClassVar, Literal

from dash import html
from dash.exceptions import PreventUpdate

from sushi_dashboard.components.blocks import button, card
from sushi_dashboard.components.markup import Node, sets, tag
from sushi_dashboard.components.page import Page, refresh, set_state, toast
from sushi_dashboard.components.state import PageState
from sushi_dashboard.components.tables import Column
from sushi_dashboard.services.settings import settings


class TeamState(PageState):
    has_scope = False

    tab: Literal["work", "people", "exports"] = "work"
    page: int = 1
    chosen: str = ""
    """The id of the row that is about to be changed."""

    fleeting: ClassVar[dict[str, tuple[str, ...]]] = {"chosen": (), "page": ("chosen",)}


page = Page("/team", "Team" if settings().sign_in else "Saved", TeamState, icon="bookmark")


def choosing(text: str, named_by: str) -> Column:
    """A column of buttons, each of which chooses its row."""
    return Column(
        "",
        None,
        cell=lambda row: tag(
            "button.link", text, aria_label=f"{text}: {row[named_by]}", **sets(chosen=row["id"])
        ),
    )


def question(title: str, note: str, *controls: Node) -> Node:
    """What can be done with the chosen row."""
    answers = form_row(*controls, button("Cancel", autoFocus=True, **sets(chosen=None)))
    return card(answers, title=title, note=note, className="team-chosen")


def form_row(*controls: Node) -> Node:
    return html.Div(list(controls), className="row team-form")


def only_if_pressed(*counts: Any) -> None:
    """Dash also calls an action when its button first appears."""
    if not any(counts):
        raise PreventUpdate


def done(message: str) -> None:
    toast(message)
    set_state(chosen=None)
    refresh()
