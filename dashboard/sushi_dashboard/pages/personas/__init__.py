"""/personas: who the customers are, and the narrower groups within each."""

import polars as pl
from dash import Output, html

from sushi import wording
from sushi.insights.personas.cards import key_of
from sushi.insights.personas.personas import Personas
from sushi_dashboard.components import palette
from sushi_dashboard.components.blocks import button, card, empty_state, frame, group, slot
from sushi_dashboard.components.controls import threshold_control
from sushi_dashboard.components.groups import group_cards, share_bar, sizes_chart
from sushi_dashboard.components.icons import icon
from sushi_dashboard.components.markup import Node, sets, static, tag
from sushi_dashboard.components.personas import (
    NAMES,
    persona_controls,
    personas_of,
    smallest_persona,
)
from sushi_dashboard.components.tables import export_menu
from sushi_dashboard.pages.personas.cards import persona_card
from sushi_dashboard.pages.personas.state import PersonasState, page

__all__ = ["page"]


@page.layout
def layout(state: PersonasState) -> Node:
    return frame(
        slot("personas-found", 520),
        title=page.title,
        lead="Personas: the few groups whose traits go together far more often than chance would have it.",
        actions=[html.Div(id="personas-report"), export_menu(page, "personas")],
        sidebar=[
            group("Patterns", threshold_control(state, "personas-threshold")),
            group("Personas", *persona_controls(state)),
        ],
    )


@page.view(
    Output("personas-found", "children"),
    Output("personas-threshold", "children"),
    Output("personas-report", "children"),
)
def show(state: PersonasState) -> tuple[Node, Node, Node]:
    found = personas_of(state, within=state.group())
    report = button("Report", "report", href=state.persona_link("/report"))
    content = html.Div([_way_down(state), *_results(state, found)], className="stack")
    return content, smallest_persona(state, found), report


def _results(state: PersonasState, found: Personas) -> list[Node]:
    if not len(found):
        by_hand = state.link("/audiences", who=state.within[-1] if state.within else None)
        action = button("Make an audience by hand", "person-add", href=by_hand)
        return [
            empty_state(
                "No narrower groups" if state.within else "No personas",
                found.sentence(),
                action,
                symbol="people",
            )
        ]
    cards = [persona_card(state, found, number + 1) for number in range(len(found))]
    sizes = card(_sizes(state, found), title="Sizes", note=f"One {found.unit} can fit several personas.")
    return [_reach(state, found), group_cards(cards), sizes]


def _way_down(state: PersonasState) -> Node:
    if not state.within:
        return None
    names, groups = NAMES.given(state.source_ref()), state.groups()
    *above, here = ["Everyone", *(names.get(key_of(step), step.name or "This group") for step in groups)]
    steps = [
        (tag("button.link", name, **sets(within=list(state.within[:depth]) or None)), icon("right", 14))
        for depth, name in enumerate(above)
    ]
    return static(tag("nav.row", *steps, tag("h2", here), aria_label="Groups"))


def _reach(state: PersonasState, found: Personas) -> Node:
    who, in_none = found.in_none.token(), found.transactions - found.reached
    links = [
        tag("a", "Profile", href=state.link("/audiences", who=who, tab="profile")),
        tag("button.link", "Narrower groups", **sets(within=[*state.within, who])),
    ]
    return static(
        tag(
            "section.card.persona-reach",
            tag("div.row", tag("strong", found.sentence())),
            *(tag("p.hint", note) for note in found.notes()),
            share_bar(found.reach),
            tag("div.row", tag("span", f"In none: {found.support(in_none)}"), *links if in_none else ()),
            aria_label="Reach",
        )
    )


def _sizes(state: PersonasState, found: Personas) -> Node:
    ranked = sorted(found.personas, key=lambda persona: -persona.count)
    counts = [*(persona.count for persona in ranked), found.transactions - found.reached]
    audiences = [*(persona.audience for persona in ranked), found.in_none]
    bars = {
        "x": counts,
        "text": [f"{count:,} ({wording.percent(count / found.transactions)})" for count in counts],
        "marker": {"color": [palette.ACCENT] * len(ranked) + [palette.NEUTRAL]},
    }
    links = [state.link("/audiences", who=audience.token()) for audience in audiences]
    return sizes_chart("Sizes of the personas", [audience.name for audience in audiences], links, bars)


@page.download("personas")
def table(state: PersonasState) -> pl.DataFrame:
    return personas_of(state, within=state.group()).to_frame()


NAMES.serve(page)
