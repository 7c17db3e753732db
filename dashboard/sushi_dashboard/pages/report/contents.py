"""Choosing what the report says: the team's pins in their order with comments, and the further findings."""

import hashlib
from collections.abc import Callable
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, ctx, html

from sushi.errors import SushiError
from sushi.export.report.page import unpinned
from sushi.export.report.pins import MAX_COMMENT, Pin
from sushi.insights.findings.headlines import headlines
from sushi_dashboard.components.blocks import aria, button
from sushi_dashboard.components.changes import news_in
from sushi_dashboard.components.icons import icon
from sushi_dashboard.components.markup import Node, sets
from sushi_dashboard.components.page import refresh, set_state
from sushi_dashboard.components.pins import change_pins, pin_button, pins_of
from sushi_dashboard.pages.report.state import ReportState, page
from sushi_dashboard.services import store
from sushi_dashboard.services.questions import ask

MOVE, DROP, TEXT, COMMENT = "report-move", "report-drop", "report-text", "report-comment"
HOW_TO_PIN = "Pin findings here or on the start page, tiles in Explore, and any chart from its export menu."


@page.view(Output("report-contents", "children"), ignores=["title"])
def contents(state: ReportState) -> Node:
    if state.saved:
        return html.P("A saved report never changes.", className="hint")
    pins, may_edit = pins_of(state.source_ref()), store.why_read_only() is None
    entries = [_pinned(state, pins, place) if may_edit else _entry(pin) for place, pin in enumerate(pins)]
    further = unpinned([*news_in(state), *headlines(state.findings())], pins)
    entries += [_further(state, entry) for entry in further]
    return [*entries, html.P(HOW_TO_PIN, className="hint") if may_edit else None]


def _entry(pin: Pin, *tools: Node, kind: str = "pinned", below: Node = None) -> Node:
    words = html.P(f"{pin.figure} {pin.claim}".strip() or "A picture", className="hint")
    heading = html.Header([html.Strong(pin.title, title=pin.title), *tools])
    return html.Article([heading, words, below], className=f"report-entry {kind}", **aria(label=pin.title))


def _tool(label: str, symbol: str, **props: Any) -> Node:
    return html.Button(
        icon(symbol, 14), className=f"button {symbol}", title=label, **aria(label=label), **props
    )


def _pinned(state: ReportState, pins: list[Pin], place: int) -> Node:
    pin = pins[place]
    return _entry(
        pin,
        _tool("Move up", "left", id={"type": MOVE, "key": pin.key, "by": -1}, disabled=place == 0),
        _tool("Move down", "right", id={"type": MOVE, "key": pin.key, "by": 1}, disabled=pin is pins[-1]),
        _tool("Comment", "edit", **sets(commenting=pin.key)),
        _tool("Drop the pin", "close", id={"type": DROP, "key": pin.key}),
        below=_comment_form(pin) if state.commenting == pin.key else None,
    )


def _comment_form(pin: Pin) -> Node:
    box = dmc.Textarea(
        id={"type": TEXT, "key": pin.key},
        value=pin.comment,
        autosize=True,
        minRows=2,
        inputProps={"autoFocus": True, "maxLength": MAX_COMMENT},
        **aria(label="Your comment"),
    )
    save = button("Save", primary=True, id={"type": COMMENT, "key": pin.key, "seen": _version(pin)})
    return html.Div([box, save, button("Cancel", **sets(commenting=None))], className="row")


def _further(state: ReportState, entry: Pin) -> Node:
    others = [key for key in state.drop if key != entry.key]
    if entry.key in state.drop:
        return _entry(entry, _tool("Bring back", "plus", **sets(drop=others or None)), kind="dropped")
    leave_out = _tool("Leave out", "close", **sets(drop=[*others, entry.key]))
    return _entry(entry, pin_button(entry, bare=True, refresh=True), leave_out, kind="further")


def _version(pin: Pin) -> str:
    return hashlib.sha256(pin.comment.encode(errors="replace")).hexdigest()[:12]


def _change(state: ReportState, change: Callable[[list[Pin], int], None]) -> None:
    """Of the pin whose button was pressed, wherever a colleague has moved it meanwhile."""

    def changed(pins: list[Pin]) -> list[Pin]:
        keys = [pin.key for pin in pins]
        if ctx.triggered_id["key"] not in keys:
            raise SushiError("Someone has dropped this pin meanwhile.")
        change(pins, keys.index(ctx.triggered_id["key"]))
        return pins

    change_pins(state.source_ref(), changed)
    refresh()


@page.action(Input({"type": MOVE, "key": ALL, "by": ALL}, "n_clicks"))
def move(state: ReportState, clicks: list[int | None]) -> None:
    if any(clicks):  # Dash also calls this when the buttons appear
        _change(
            state, lambda pins, place: pins.insert(max(place + ctx.triggered_id["by"], 0), pins.pop(place))
        )


@page.action(Input({"type": DROP, "key": ALL}, "n_clicks"))
def drop(state: ReportState, clicks: list[int | None]) -> None:
    def dropped(pins: list[Pin], place: int) -> None:
        pin = pins.pop(place)
        note = f"It goes for the whole team{', with its comment' * bool(pin.comment)}. Saved reports keep it."
        ask(pin.key + _version(pin), f"Drop “{pin.title}”?", note, "Drop")

    if any(clicks):
        _change(state, dropped)


@page.action(
    Input({"type": COMMENT, "key": ALL, "seen": ALL}, "n_clicks"), State({"type": TEXT, "key": ALL}, "value")
)
def comment(state: ReportState, clicks: list[int | None], texts: list[str | None]) -> None:
    def commented(pins: list[Pin], place: int) -> None:
        pin, text = pins[place], (texts[0] or "").replace("\0", "").strip()[:MAX_COMMENT]
        if pin.comment not in ("", text) and _version(pin) != ctx.triggered_id["seen"]:
            note = f"Since you opened it, someone has written: “{pin.comment}”"
            if (
                ask(pin.key + _version(pin), "Replace the comment?", note, "Replace", "Keep both")
                == "Keep both"
            ):
                text = f"{pin.comment}\n\n{text}"
        if len(text) > MAX_COMMENT:
            raise SushiError(f"A comment has at most {MAX_COMMENT:,} characters. Shorten yours.")
        pins[place] = pin.changed(comment=text)

    if any(clicks):
        _change(state, commented)
        set_state(commenting=None)
