"""Pinning things to the report, from any page. A page needs no callback for it.

A finding or a tile gets a button, which may stand inside `static` markup or beside Dash components:

    pin_button(Pin(title="Lapsed", figure="412 customers", claim="have not ordered since March",
                   detail="They spent £88,000 last year.", advice="Send them a win-back offer."))

Only `title` is needed. Word it so that it stands alone before a manager, and put no ids in it.

Every `figure(label, …)` has "Pin to the report" in its export menu already, under its label. Any other
picture adds `sushi.pinEntry(title, () => pngAsDataUrl)` to the entries of its `sushi.Export`.

A pin keeps what was on screen, with the day and the period. The team orders, drops and comments on its pins
on the report's page.
"""

from collections.abc import Callable
from datetime import date
from typing import Any

from dash import Input

from sushi import wording
from sushi.errors import SushiError
from sushi.export.report.pins import MAX_PICTURE, Pin
from sushi.sales.scope import Period
from sushi_dashboard.components.markup import Node, widget
from sushi_dashboard.components.page import Page, refresh, toast
from sushi_dashboard.components.state import PageState
from sushi_dashboard.services import store
from sushi_dashboard.services.sources import SourceRef

KIND = "pins"
MOST_PINS = 40

pinning = Page("/pins", "Pins", PageState, icon="report")
"""No page to visit: it carries the one action that serves the buttons of all pages."""


def pin_button(pin: Pin, bare: bool = False, refresh: bool = False) -> Node:
    """With `bare`, only the symbol; with `refresh`, the page's views then run again. Those who may save
    nothing get no button."""
    if store.why_read_only():
        return None
    return widget("Pin", pin=pin.model_dump(exclude_defaults=True), bare=bare, refresh=refresh)


def pins_of(source: SourceRef) -> list[Pin]:
    return next((_pins_in(work.content) for work in store.list_work(KIND, source)), [])


def change_pins(source: SourceRef, change: Callable[[list[Pin]], list[Pin]]) -> None:
    """`change` gets the team's pins as they are now, whatever this tab last saw."""

    def changed(content: dict[str, Any]) -> dict[str, Any]:
        pins = [pin.model_dump(exclude_defaults=True) for pin in change(_pins_in(content))]
        return {"version": 1, "pins": pins, "link": PageState(source=source.id).link("/report")}

    store.update_work(KIND, "Pinned to the report", source, changed)


def _pins_in(content: dict[str, Any]) -> list[Pin]:
    return [Pin(**pin) for pin in content.get("pins", ())]


@pinning.action(Input("shell", "pin"))
def add(state: PageState, sent: dict[str, Any]) -> None:
    if len(sent["pin"].get("picture", "")) > MAX_PICTURE:
        raise SushiError("This picture is too large to pin. Show less in it, and try again.")
    today, period = date.today(), state.period if state.period != "all" else None
    dates = f", for {Period.parse(period).title}" if period else ""
    pin = Pin(**sent["pin"] | {"origin": f"Pinned on {wording.day(today, short=True)}{dates}."})

    def added(pins: list[Pin]) -> list[Pin]:
        if any(other.key == pin.key for other in pins):
            return pins
        if len(pins) >= MOST_PINS:
            raise SushiError(f"A report holds {MOST_PINS} pins at most. Drop one on its page first.")
        return [*pins, pin]

    change_pins(state.source_ref(), added)
    toast("Pinned to the report.")
    if sent.get("refresh"):
        refresh()
