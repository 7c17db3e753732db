"""Explore's controls, and the places that its views fill."""

import dash_mantine_components as dmc
from dash import html

from sushi.sales.catalog import Catalog
from sushi.sales.dataset import Dataset
from sushi.summaries.strategies import STRATEGIES
from sushi_dashboard.components.blocks import aria, frame, group, slot
from sushi_dashboard.components.colouring import shades_of
from sushi_dashboard.components.controls import (
    bound,
    segments,
    select,
    slider,
    switch,
    threshold_control,
)
from sushi_dashboard.components.items import item_picker
from sushi_dashboard.components.markup import Node, widget
from sushi_dashboard.components.metrics import metric_headings
from sushi_dashboard.components.saved import offer_saving
from sushi_dashboard.components.summary_settings import k_slider, lambda_slider, weight_controls
from sushi_dashboard.pages.explore.looks import BY_TRAIT, area_choices
from sushi_dashboard.pages.explore.state import FILTER, ExploreState, page
from sushi_dashboard.services.results import strategies_for
from sushi_dashboard.services.sources import load_source

VIEWS = {"treemap": "Treemap", "graph": "Graph", "table": "Table"}
PERCENT_STEPS = [
    0,
    0.1,
    0.2,
    0.5,
    1,
    1.5,
    2,
    3,
    4,
    5,
    6,
    8,
    10,
    12,
    15,
    20,
    25,
    30,
    40,
    50,
    60,
    70,
    80,
    90,
    100,
]

saved_views_menu = offer_saving(page, "view", forget=("focus", "selected", "open"))


@page.layout
def layout(state: ExploreState) -> Node:
    data = load_source(state.source_ref())
    shades = shades_of(state.source_ref(), state.colour) if isinstance(data, Dataset) else {}
    sidebar = [
        group("Patterns", threshold_control(state, "explore-threshold")),
        _summary_controls(state, shades),
        _filter_controls(state),
        weight_controls(state, data.catalog),
        _mining_controls(state, data.catalog),
    ]
    rows = [html.Thead(metric_headings()), html.Tbody(id="explore-metrics"), html.Tbody(id="explore-rivals")]
    metrics = html.Div(
        html.Table(rows, className="metrics", **aria(label="Metrics")), className="card metric-panel result"
    )
    tools = [segments(state, "view", "View", VIEWS, size="xs"), widget("PatternSearch"), saved_views_menu()]
    stage = [
        html.Div(tools, className="explore-tools"),
        html.Nav(id="explore-path", className="breadcrumb", **aria(label="Breadcrumb")),
        slot("explore-picture"),
        widget("PlotlyAhead") if state.view == "treemap" else None,
    ]
    details = [slot("explore-details", 320), _next_steps(isinstance(data, Dataset))]
    board = [
        html.H1("Explore", className="unseen"),
        metrics,
        html.Section(stage, className="card explore-stage"),
        html.Section(details, className="card explore-side", **aria(label="Details")),
    ]
    return frame(html.Div(board, className="explore"), sidebar=sidebar)


def _summary_controls(state: ExploreState, shades: dict[str, str]) -> Node:
    titles = {name: STRATEGIES[name].title for name in strategies_for(state.source_ref())}
    colours = ({state.colour: state.colour} if state.colour else {}) | {BY_TRAIT: "Leading trait"} | shades
    return group(
        "Summary",
        select(state, "strategy", "Strategy", titles),
        k_slider(state),
        lambda_slider(state),
        select(state, "area", "Size by", area_choices(state), placeholder="Automatic", clearable=True),
        select(state, "colour", "Colour by", colours, placeholder="Automatic", clearable=True)
        if len(colours) > 1
        else None,
    )


def _filter_controls(state: ExploreState) -> Node:
    percents = [f"{step:g}%" for step in PERCENT_STEPS]
    return group(
        "Filter",
        item_picker(state, "include", "Only patterns with"),
        segments(
            state, "match", "Match", {"any": "any of them", "all": "all of them"}, size="xs", fullWidth=True
        ),
        item_picker(state, "exclude", "Leave out patterns with"),
        slider(state, "min_percent", "Support at least", PERCENT_STEPS, percents),
        slider(state, "max_percent", "Support at most", PERCENT_STEPS, percents),
        switch(
            state,
            "closed",
            "Closed patterns only",
            description="Those that lose someone with any further trait",
        ),
        folded=state.model_fields_set.isdisjoint(FILTER),
    )


def _mining_controls(state: ExploreState, catalog: Catalog) -> Node:
    features = [{"value": feature.name, "label": feature.title} for feature in catalog.features]
    picker = dmc.MultiSelect(label="Features", data=features, placeholder="All", searchable=True)
    return group(
        "Mining",
        slider(state, "max_length", "Most traits in a pattern", range(9), ["any", *map(str, range(1, 9))]),
        bound(state, "features", picker) if len(features) > 1 else None,
        folded=not (state.max_length or state.features),
    )


def _next_steps(has_transactions: bool) -> Node:
    """The style sheet shows each while the details are of something that it applies to."""
    anyone = html.Button("Audience of the whole cluster", id="explore-cluster-audience", className="link")
    rules = html.Button("Its rules", id="explore-rules", className="link")
    return html.Div([rules, anyone if has_transactions else None], className="explore-next")
