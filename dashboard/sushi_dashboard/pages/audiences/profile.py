"""What sets the audience apart from everyone else, another audience or another period."""

import textwrap
from typing import Any

import dash_mantine_components as dmc
import polars as pl
from dash import Output, html
from dash.exceptions import PreventUpdate

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.describing import describe
from sushi.insights.contrasts import LESS, MORE, Contrast, profile
from sushi.insights.outcomes.target import currency_of, heading, written
from sushi.sales.dataset import Dataset
from sushi_dashboard.components import palette
from sushi_dashboard.components.blocks import card, empty_state, slot, stat
from sushi_dashboard.components.controls import bound, select, switch
from sushi_dashboard.components.figures import chart, figure, literal
from sushi_dashboard.components.markup import Node, sets, static, tag
from sushi_dashboard.components.scope import period_options
from sushi_dashboard.components.segments import segment_mix
from sushi_dashboard.components.tables import Column, export_menu, paged_table
from sushi_dashboard.pages.audiences.state import AudienceState, page, referred
from sushi_dashboard.services import jobs
from sushi_dashboard.services.refusals import or_reason
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.waiting import wait

FIELDS = ("who", "tab", "against", "period", "against_period")
BARS = 7


def layout(state: AudienceState, data: Dataset) -> Node:
    span = data.sales and data.sales.span
    periods: Any = period_options(span, None) if span else []
    earlier = dmc.Select(
        label="Against the period",
        placeholder="The same" if data.scope.period else "Choose a period above first",
        data=periods,
        disabled=not data.scope.period,
        clearable=True,
        searchable=True,
    )
    pickers = [bound(state, "against_period", earlier)] if periods else []
    fields = html.Div([html.Div(id="audiences-against"), *pickers], className="audience-fields")
    actions = [switch(state, "every", "Every trait and level"), export_menu(page, "profile")]
    note = "Each hierarchy at its most telling level. Tests are corrected for the number of traits."
    return [
        card(slot("audiences-profiled", 44), fields, slot("audiences-contrast", 300)),
        slot("audiences-segments", 0),
        card(slot("audiences-traits", 200), title="Traits", note=note, actions=actions),
    ]


@or_reason
def profiled(
    source: SourceRef,
    audience: Audience,
    against: Audience | None,
    against_period: str | None,
) -> Contrast:
    """While an audience is being built, there often is none."""
    return profile(load_dataset(source), audience, against, against_period=against_period)


def _contrast(state: AudienceState) -> Contrast | str:
    if state.tab != "profile":
        raise PreventUpdate
    against = referred(state.against) if state.against else None
    return wait(
        jobs.run,
        profiled,
        state.source_ref(),
        state.audience(),
        against,
        state.against_period if state.period else None,
    )


@page.view(Output("audiences-profiled", "children"), ignores=AudienceState.all_but("who"))
def subject(state: AudienceState) -> Node:
    catalog, audience = state.dataset().catalog, state.audience()
    words = f"What sets {f'“{audience.name}”' if audience.name else 'this audience'} apart"
    within = tag("a.link", "Groups within it", href=state.link("/personas", within=audience.token()))
    change = tag("button.link", "Change it", **sets(tab=None))
    definition = textwrap.shorten(describe(catalog, audience), 300, placeholder=" …")
    return static(tag("div.audience-heading", tag("h2", words), within, change), tag("p.muted", definition))


@page.view(Output("audiences-against", "children"), ignores=AudienceState.all_but("against_period"))
def rivals(state: AudienceState) -> Node:
    options = {reference: audience.name for reference, audience in state.saved().items()}
    usual = "The same audience" if state.against_period else "Everyone else"
    return select(state, "against", "Compare with", {"usual": usual, **options}, "usual")


@page.view(Output("audiences-contrast", "children"), ignores=AudienceState.all_but(*FIELDS))
def findings(state: AudienceState) -> Node:
    found = _contrast(state)
    if isinstance(found, str):
        return empty_state("No profile", found)
    sides = _sides(state)
    charts = [
        html.Div([html.H3(title), figure(title, _bars(traits, sides), 70 + 38 * traits.height)])
        for title, verdict in (("More common here", MORE), ("Less common here", LESS))
        if (traits := found.telling(verdict).head(BARS)).height
    ]
    averages = [_average(state.dataset(), row) for row in found.averages.iter_rows(named=True)]
    return html.Div(
        [
            html.P(found.summary()),
            html.Div(charts, className="columns") if charts else None,
            html.Div(averages, className="stats") if averages else None,
        ],
        className="stack",
    )


@page.view(Output("audiences-segments", "children"), ignores=AudienceState.all_but("who", "tab", "period"))
def segments(state: AudienceState) -> Node:
    if state.tab != "profile":
        raise PreventUpdate
    return segment_mix(state.source_ref(), state.audience())


def _sides(state: AudienceState) -> tuple[str, str]:
    if state.against_period and not state.against:
        return state.period or "", state.against_period
    if state.against:
        return "This audience", referred(state.against).name or "The other"
    return "This audience", "Everyone else"


def _bars(traits: pl.DataFrame, sides: tuple[str, str]) -> dict[str, Any]:
    places = list(range(traits.height))
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": literal(textwrap.shorten(name, 40, placeholder="…")),
            "y": places,
            "x": traits[column].to_list(),
            "text": [wording.percent(share) for share in traits[column]],
            "customdata": [literal(label) for label in traits["trait"]],
            "hovertemplate": "%{customdata}: %{text}",
            "textposition": "outside",
            "cliponaxis": False,
            "marker": {"color": colour},
        }
        for name, column, colour in zip(
            sides, ("share", "other_share"), (palette.ACCENT, palette.NEUTRAL), strict=True
        )
    ]
    labels = [
        "<br>".join(map(literal, textwrap.wrap(label, 28, max_lines=2, placeholder="…")))
        for label in traits["trait"]
    ]
    return chart(
        *traces,
        yaxis={
            "tickvals": places,
            "ticktext": labels,
            "autorange": "reversed",
            "automargin": True,
            "showgrid": False,
            "zeroline": False,
            "ticklabelstandoff": 6,
        },
        xaxis={"visible": False},
        legend={"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0},
        margin={"l": 8, "r": 44, "t": 30, "b": 4},
        showlegend=True,
        bargap=0.25,
    )


def _average(data: Dataset, row: dict[str, Any]) -> Node:
    is_rate = row["kind"] == "outcome"
    verdict = {MORE: "higher", LESS: "lower"}.get(row["verdict"], row["verdict"])
    ours, theirs = (
        written(row[side], is_rate, currency_of(data, row["name"])) for side in ("mean", "other_mean")
    )
    return stat(ours, heading(row["name"], is_rate), f"against {theirs}: {verdict}")


@page.view(
    Output("audiences-traits", "children"), ignores=AudienceState.all_but(*FIELDS, "every", "sort", "page")
)
def traits(state: AudienceState) -> Node:
    found = _contrast(state)
    if isinstance(found, str):
        return None
    # With nothing to single out, the whole list shows how near each trait came.
    rows = found.traits if state.every or found.telling().is_empty() else found.telling()
    ours, theirs = _sides(state)
    columns = [
        Column("Trait", "trait"),
        Column("Level", "level", cell=lambda row: wording.spoken(row["level"])),
        Column(wording.plural(found.unit).capitalize(), "count", "{:,}".format),
        Column(ours, "share", wording.percent),
        Column(theirs, "other_share", wording.percent),
        Column(
            "As likely", "ratio", lambda ratio: "only here" if ratio == float("inf") else wording.times(ratio)
        ),
        Column("Verdict", "verdict", cell=_verdict),
    ]
    return paged_table(state, rows, columns, "Traits", size=15)


def _verdict(row: dict[str, Any]) -> Node:
    is_finding = row["verdict"] in (MORE, LESS)
    return tag(
        "span.badge.accent" if row["verdict"] == MORE else "span.badge" if is_finding else "span.muted",
        row["verdict"] + " common" * is_finding,
    )


@page.download("profile")
def all_traits(state: AudienceState) -> pl.DataFrame:
    found = _contrast(state.model_copy(update={"tab": "profile"}))
    if isinstance(found, str):
        raise SushiError(found)
    return found.traits.drop("item")
