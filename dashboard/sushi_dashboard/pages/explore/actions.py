"""Ways in and out of a summary: finding a pattern, and taking a cluster on to audiences or rules."""

from typing import Any

import flask
from dash import Input

from sushi.compiled.ragged import Ragged
from sushi.errors import SushiError
from sushi.insights.audiences.definition import Audience
from sushi.summaries.traits import search
from sushi_dashboard.components.items import item_tokens
from sushi_dashboard.components.marks import pattern_text, support_text
from sushi_dashboard.components.page import go
from sushi_dashboard.pages.explore.place import Place, place_in, summary_for
from sushi_dashboard.pages.explore.state import ExploreState, page
from sushi_dashboard.services.sources import load_dataset

OFFERED = 12
NOT_FOUND = "No pattern has all these words. It may be below the smallest group, or left out by the filter."


@page.routes.get("/explore/search")
def matching_patterns() -> dict[str, Any]:
    hsummary = summary_for(ExploreState.from_request())
    itemsets = hsummary.itemsets
    text = flask.request.args.get("text", "")
    found = search(itemsets, text, hsummary.forest.leaves)
    options = [
        {
            "label": pattern_text(itemsets, position),
            "note": support_text(itemsets, count),
            "pattern": item_tokens(itemsets.catalog, itemsets.items.row(position)),
        }
        for position, count in zip(found[:OFFERED], itemsets.counts[found[:OFFERED]].tolist(), strict=True)
    ]
    more = len(found) - len(options)
    remark = f"{more:,} more: add a word" if more else "" if options else NOT_FOUND
    return {"text": text, "options": options, "remark": remark}


def _selection(state: ExploreState) -> Place:
    place = place_in(summary_for(state), state)
    if place.selected < 0:
        raise SushiError("Select a cluster or a pattern first.")
    return place


@page.action(Input("explore-cluster-audience", "n_clicks"))
def audience_of_cluster(state: ExploreState, clicks: int) -> None:
    place = _selection(state)
    patterns = (
        place.itemsets.items.row(member).tolist() for member in place.navigator.members(place.selected)
    )
    audience = Audience.from_patterns(
        place.itemsets.catalog, patterns, f"Cluster of {place.name(place.selected)}"
    )
    of_orders = load_dataset(state.source_ref()).scope.unit == "order"
    go(state.link("/audiences", who=audience.within("order" if of_orders else None).token(), by=None))


@page.action(Input("explore-rules", "n_clicks"))
def rules_of_cluster(state: ExploreState, clicks: int) -> None:
    place = _selection(state)
    go(state.link("/rules", cluster=state.query(selected=place.selected)))


def selected_cluster(query: str) -> tuple[Ragged, str]:
    """For other pages: the patterns of the cluster that is selected at this query, and its name."""
    place = _selection(ExploreState.from_query(query))
    return place.itemsets.items.take(place.navigator.members(place.selected)), place.name(place.selected)
