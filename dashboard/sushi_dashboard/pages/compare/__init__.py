"""Compare: the strategies, baselines and personas on the same patterns."""

from dash import Output, html

from sushi.mining.threshold import why_empty
from sushi_dashboard.components.blocks import empty_state, frame, group, slot
from sushi_dashboard.components.controls import segments, threshold_control, threshold_result
from sushi_dashboard.components.markup import Node
from sushi_dashboard.components.summary_settings import k_slider, lambda_slider, weight_controls
from sushi_dashboard.components.synthetic import offer_synthetic_data
from sushi_dashboard.pages.compare import curves, scores, side_by_side
from sushi_dashboard.pages.compare.state import CompareState, page
from sushi_dashboard.services.results import mined
from sushi_dashboard.services.sources import load_source
from sushi_dashboard.services.waiting import wait

TABS = {
    "scores": ("Scores", scores.show),
    "pair": ("Side by side", side_by_side.show),
    "size": ("At equal size", curves.by_size),
    "course": ("Course of a run", curves.by_step),
}

synthetic_form = offer_synthetic_data(page)


@page.layout
def layout(state: CompareState) -> Node:
    return frame(
        slot("compare-result", 420),
        title="Compare",
        lead="Which way of summarising suits this data?",
        actions=segments(state, "tab", "View", {name: title for name, (title, _) in TABS.items()}),
        sidebar=[
            group("Patterns", threshold_control(state, "compare-threshold")),
            group("Summary", k_slider(state), lambda_slider(state)),
            weight_controls(state, load_source(state.source_ref()).catalog),
            synthetic_form(state),
        ],
    )


@page.view(Output("compare-result", "children"), Output("compare-threshold", "children"))
def result(state: CompareState) -> tuple[Node, Node]:
    itemsets = wait(mined, state.mining())
    content = TABS[state.tab][1](state) if len(itemsets) else empty_state("No patterns", why_empty(itemsets))
    return html.Div(content, className="stack"), threshold_result(state, itemsets)
