"""The names that a team gives to its personas and segments."""

from collections.abc import Callable
from typing import Any, NamedTuple

import dash_mantine_components as dmc
from dash import ALL, Input, State, ctx, html

from sushi_dashboard.components.blocks import aria, button
from sushi_dashboard.components.markup import Node, sets
from sushi_dashboard.components.page import Page, set_state, toast
from sushi_dashboard.components.state import PageState
from sushi_dashboard.services import store
from sushi_dashboard.services.questions import ask
from sushi_dashboard.services.sources import SourceRef

MOST_LETTERS = 80


class Names(NamedTuple):
    """The names for one kind of group, such as "persona", which has the page /personas."""

    noun: str

    def given(self, source: SourceRef) -> dict[str, str]:
        """By each group's key."""
        return next((work.content["names"] for work in store.list_work(f"{self.noun}-names", source)), {})

    def give(self, source: SourceRef, key: str, name: str, shown: str = "") -> None:
        """An empty name brings back the group's own. `shown` is the name that the person saw."""

        def renamed(content: dict[str, Any]) -> dict[str, Any]:
            given = content.get("names", {})
            if (theirs := given.get(key, shown)) not in (shown, name):
                note = f"The {self.noun} was given that name after you opened this page."
                ask(f"{key} {theirs}", f"Replace “{theirs}”?", note, "Replace")
            names = {other: text for other, text in (given | {key: name}).items() if text}
            return {"version": 1, "names": names, "link": PageState(source=source.id).link(f"/{self.noun}s")}

        store.update_work(f"{self.noun}-names", f"{self.noun.capitalize()} names", source, renamed)

    def serve(self, page: Page[Any], then: Callable[[Any], None] = lambda state: None) -> None:
        """Gives a page the action behind its cards' forms. Its state has `renaming`, a card's number."""
        box = {"type": f"{self.noun}s-name", "key": ALL, "shown": ALL}

        @page.action(
            Input(box, "n_submit"),
            Input({"type": f"{self.noun}s-save", "key": ALL}, "n_clicks"),
            State(box, "value"),
        )
        def rename(state: PageState, submits: list[Any], clicks: list[Any], names: list[str | None]) -> None:
            if not any(submits + clicks):  # Dash also calls this when the form appears
                return
            name, sent = " ".join((names[0] or "").split())[:MOST_LETTERS], ctx.states_list[0][0]["id"]
            self.give(state.source_ref(), sent["key"], name, sent["shown"])
            then(state)
            set_state(renaming=None)
            toast("The name is saved for your team." if name else "It is named by its traits again.")

    def form(self, key: str, name: str) -> Node:
        box = dmc.TextInput(
            id={"type": f"{self.noun}s-name", "key": key, "shown": name},
            value=name,
            placeholder="Empty: name it by its traits",
            inputProps={"autoFocus": True, "maxLength": MOST_LETTERS},
            debounce=True,  # so that Enter sends the text with it
            flex=1,
            **aria(label="Name"),
        )
        save = button("Save", primary=True, id={"type": f"{self.noun}s-save", "key": key})
        return html.Div([box, save, button("Cancel", **sets(renaming=None))], className="row")


class Renaming(NamedTuple):
    """What a card needs for its name to be changed."""

    names: Names
    key: str
    number: int
    is_open: bool
