"""The groups as headline figures, a picture and cards."""

import textwrap
from typing import Any

from dash import html

from sushi import wording
from sushi.export.report.pins import Pin
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.describing import describe_condition
from sushi.insights.findings.headlines import group_headline
from sushi.insights.outcomes.groups import Group, Outcomes
from sushi.insights.outcomes.target import heading, targets_of
from sushi.sales.dataset import Dataset
from sushi_dashboard.components import groups, palette
from sushi_dashboard.components.blocks import button, card, stat
from sushi_dashboard.components.controls import switch
from sushi_dashboard.components.figures import chart, figure, literal
from sushi_dashboard.components.markup import Node, tag
from sushi_dashboard.components.tables import export_menu
from sushi_dashboard.pages.outcomes.state import OutcomeState, page

COLOURS = {"high": palette.HIGH, "low": palette.LOW}


def headline(found: Outcomes) -> Node:
    stats = [
        stat(
            found.write(found.overall),
            "Overall",
            f"the {'rate' if found.is_rate else 'average'} of “{wording.spoken(found.name)}”",
        )
    ]
    if found.together:
        lift = f"{wording.times(found.together.lift)} the overall" if found.together.lift else ""
        reach = (
            f"{wording.percent(found.together.size / found.transactions)} of all {wording.plural(found.unit)}"
        )
        stats += [
            stat(found.write(found.together.mean), "In the high groups together", lift),
            stat(f"{found.together.size:,}", "They reach", reach),
        ]
    return html.Div(stats, className="stats")


def overview(state: OutcomeState, data: Dataset, found: Outcomes) -> Node:
    high = [_listed(state, found, g).token() for g in found.groups if g.direction == "high"]
    actions = [
        button("One list of the high groups", href=state.link("/audiences", tab="overlap", among=high))
        if len(high) > 1
        else None,
        button("Colour the treemap", "treemap", href=state.link("/explore", colour=found.name))
        if found.name in targets_of(data)
        else None,
        export_menu(page, "groups"),
    ]
    title = f"Where “{wording.spoken(found.name)}” stands out"
    return card(
        figure(title, picture(state, found), 90 + 36 * len(found.groups)),
        html.P(f"{found.basis()} Lines are the 95% intervals of that check.", className="hint"),
        switch(state, "everyone", f"Audiences keep those who already have “{wording.spoken(found.name)}”")
        if found.is_rate
        else None,
        title=title,
        actions=actions,
    )


def outcome_card(state: OutcomeState, data: Dataset, found: Outcomes, place: int) -> Node:
    group, write = found.groups[place], found.write
    rank = [g.direction for g in found.groups[: place + 1]].count(group.direction)
    is_narrowed = found.is_rate and not state.everyone
    shown = groups.Group(
        group.audience.named(group.label),
        state.source_ref(),
        Pin.of(group_headline(found, group)),
        group.size,
        listed=_listed(state, found, group),
        note=f"without “{wording.spoken(found.name)}” so far" * is_narrowed,
    )
    among = wording.counted(group.size, found.unit)
    ratio = f", {wording.times(group.lift)} the overall" if group.lift else ""
    peers = f" Those {group.peers} have {write(group.expected)}." if group.peers else ""
    check = f"In the check it was {write(group.checked_mean)} ({write(group.low)} to {write(group.high)})."
    swatch = tag("span.swatch", style={"background": COLOURS[group.direction]})
    return groups.group_card(
        state,
        shown,
        groups.trait_chips(describe_condition(data.catalog, c) for c in group.audience.conditions),
        tag("p.hint", check + peers),
        kind=[swatch, f"{group.direction.capitalize()} {rank}"],
        title=[tag("strong", write(group.mean)), f" among {among}{ratio}"],
    )


def _listed(state: OutcomeState, found: Outcomes, group: Group) -> Audience:
    return (group.audience if state.everyone else found.not_yet(group)).named(group.label)


def picture(state: OutcomeState, found: Outcomes) -> dict[str, Any]:
    """Each bar is named by its traits, so that the picture stands alone in a file or a report."""
    places = list(range(len(found.groups)))
    labels = [
        "<br>".join(map(literal, textwrap.wrap(g.label, 46, max_lines=2, placeholder="…")))
        for g in found.groups
    ]
    bars = {
        "type": "bar",
        "orientation": "h",
        "meta": "links",
        "y": places,
        "x": [g.mean for g in found.groups],
        "error_x": {
            "array": [g.high - g.mean for g in found.groups],
            "arrayminus": [g.mean - g.low for g in found.groups],
            "color": palette.NEUTRAL,
            "thickness": 2,
        },
        "customdata": [state.link("/audiences", who=_listed(state, found, g).token()) for g in found.groups],
        "hovertext": [
            f"{literal(g.label).replace(' · ', '<br>')}<br><b>{found.write(g.mean)}</b>" for g in found.groups
        ],
        "hoverinfo": "text",
        "marker": {"color": [COLOURS[g.direction] for g in found.groups]},
    }
    overall = {
        "type": "line",
        "yref": "paper",
        **{"y0": 0, "y1": 1, "x0": found.overall, "x1": found.overall},
        "line": {"color": palette.NEUTRAL, "dash": "dot", "width": 1.5},
    }
    title = (
        f"{heading(found.name, found.is_rate)}; the dotted line is the overall {found.write(found.overall)}"
    )
    return chart(
        bars,
        shapes=[overall],
        xaxis={"tickformat": "~%" if found.is_rate else ",", "title": {"text": literal(title)}},
        yaxis={
            "tickvals": places,
            "ticktext": labels,
            "autorange": "reversed",
            "showgrid": False,
            "zeroline": False,
            "ticklabelstandoff": 6,
        },
        margin={"t": 28},
        bargap=0.4,
    )
