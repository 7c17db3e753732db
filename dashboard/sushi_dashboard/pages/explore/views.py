"""What Explore draws: one answer per click, and the other strategies' figures as they arrive."""

from functools import partial
from itertools import pairwise
from typing import Any

from dash import Output, no_update

from sushi import wording
from sushi.mining.threshold import why_empty
from sushi.summaries.hsummary import HSummary
from sushi.summaries.metrics import Metrics
from sushi.summaries.navigation import OVERVIEW, owner_and_page
from sushi.summaries.strategies import STRATEGIES
from sushi_dashboard.components.blocks import button, empty_state
from sushi_dashboard.components.controls import threshold_result
from sushi_dashboard.components.graph import MOST_NODES, graph, nodes_of
from sushi_dashboard.components.icons import icon
from sushi_dashboard.components.marks import marks_of
from sushi_dashboard.components.markup import Node, sets, static, tag
from sushi_dashboard.components.metrics import metric_row, strategy_rows
from sushi_dashboard.components.page import only_changed
from sushi_dashboard.components.treemap import tiles_of, treemap
from sushi_dashboard.pages.explore.details import details
from sushi_dashboard.pages.explore.looks import area_kind, area_of, colouring_of, related, transactions_of
from sushi_dashboard.pages.explore.place import Place, place_in, summary_for
from sushi_dashboard.pages.explore.state import FILTER, LOOK, PLACE, ExploreState, page
from sushi_dashboard.pages.explore.table import TABLE_DOWNLOAD, table_view
from sushi_dashboard.services.jobs import Cancelled, Done, Failed, Running
from sushi_dashboard.services.results import strategies_for, summary_of
from sushi_dashboard.services.waiting import peek

WHOLE_LATTICE = 300
"""The most patterns for which the graph offers to open everything."""
CRUMBS = 4
MOST_PASSED = 40


@page.view(
    *(
        Output(f"explore-{name}", "children")
        for name in ("picture", "path", "details", "metrics", "threshold")
    )
)
def summary(state: ExploreState) -> tuple[Any, ...]:
    hsummary = summary_for(state)
    threshold = no_update if only_changed(*PLACE, *LOOK) else threshold_result(state, hsummary.itemsets)
    if not len(hsummary):
        return _nothing(hsummary), None, None, metric_row("On screen", hsummary.metrics), threshold
    place = place_in(hsummary, state)
    if only_changed("members"):
        return no_update, no_update, details(place, state), no_update, no_update
    picture, shown = _graph(place, state) if state.view == "graph" else _zoomed(place, state)
    return (
        picture,
        _breadcrumb(place, state),
        details(place, state),
        metric_row("On screen", place.navigator.metrics(shown)),
        threshold,
    )


@page.view(Output("explore-rivals", "children"), ignores=(*PLACE, *LOOK))
def rivals(state: ExploreState) -> Node:
    # The picture goes first: the others are not started until it is there.
    summary_for(state)
    figures: dict[str, Metrics | str] = {}
    for strategy in strategies_for(state.source_ref()):
        settings = state.settings().model_copy(update={"strategy": strategy})
        outcome = peek(summary_of, state.request(), settings, state.k, background=True)
        figures[strategy] = outcome.value.metrics if isinstance(outcome, Done) else _remark(outcome)
    return strategy_rows(figures, state.chosen_strategy())


def _remark(outcome: Running | Failed | Cancelled) -> str:
    if isinstance(outcome, Running):
        return f"working… {outcome.share:.0%}" if outcome.share else "working…"
    return outcome.message if isinstance(outcome, Failed) else "cancelled"


def _zoomed(place: Place, state: ExploreState) -> tuple[Node, list[int]]:
    shown = place.navigator.shown(set(place.path))
    if state.view == "table":
        return table_view(place, state), shown
    tiles = tiles_of(place.navigator, place.focus, deep=area_kind(state) == "patterns")
    picture = treemap(
        place.itemsets,
        tiles,
        colouring_of(place, state, tiles.representative),
        total=place.hsummary.forest.n_leaves,
        selected=place.selected,
        above=place.path[-2] if len(place.path) > 1 else None,
        table=TABLE_DOWNLOAD,
        area=area_of(place, state, tiles),
        title=_title(place, state),
    )
    return picture, shown


def _graph(place: Place, state: ExploreState) -> tuple[Node, list[int]]:
    navigator, n_patterns = place.navigator, place.hsummary.forest.n_leaves
    start = _graph_start(place, state)
    opened = {*state.open, *place.path[place.path.index(start) :]} - {OVERVIEW}
    if state.whole and n_patterns <= WHOLE_LATTICE:
        opened, nodes = set(), marks_of(navigator, range(n_patterns), [OVERVIEW] * n_patterns)
    else:
        nodes = nodes_of(navigator, opened, start)
    if len(nodes.group) > MOST_NODES:
        advice = f"That would be {len(nodes.group):,} nodes, and it draws up to {MOST_NODES:,}."
        instead = (
            button("Show the treemap", **sets(view=None)),
            button("Close all", **sets(**dict.fromkeys(PLACE))),
        )
        return empty_state("Too much is open for the graph", advice, *instead, symbol="graph"), nodes.group
    picture = graph(
        place.hsummary.lattice,
        nodes,
        colouring_of(place, state, nodes.representative),
        opened=opened,
        selected=place.selected,
        table=TABLE_DOWNLOAD,
        can_open_all=len(nodes.group) < n_patterns <= WHOLE_LATTICE,
        relate=partial(related, state),
        title=_title(place, state),
    )
    return picture, nodes.group if start == OVERVIEW else navigator.shown({*opened, *place.path})


def _graph_start(place: Place, state: ExploreState) -> int:
    """A search may end far down the "Others". Those that it only passed through are not drawn."""
    far = (
        group
        for before, group in pairwise(place.path)
        if owner_and_page(group)[1] * place.hsummary.k > MOST_PASSED and before not in (OVERVIEW, *state.open)
    )
    return [OVERVIEW, *far][-1]


def _title(place: Place, state: ExploreState) -> str:
    data, strategy = transactions_of(state), STRATEGIES[state.chosen_strategy()].title
    period = f", {data.scope.period.title}" if data and data.scope.period else ""
    inside = f", within {place.name(place.focus)}" if place.focus != OVERVIEW else ""
    basis = "their favourites" if data and data.scope.favourites else "pattern"
    units = wording.plural(place.itemsets.unit)
    return f"{state.source_ref().name}{period}: {units} by {basis}{inside} · {strategy}"


def _breadcrumb(place: Place, state: ExploreState) -> Node:
    """Each step says what it adds to the one before. A long way down keeps its start and its end."""
    path = place.path
    if state.view == "graph" and place.selected not in path:
        path = [*path, place.selected]
    skipped = max(len(path) - CRUMBS, 0)
    crumbs = []
    for step, group in enumerate(path):
        if 0 < step < skipped:
            continue
        # After a gap, a difference from what is not shown would say nothing.
        above = OVERVIEW if step == 0 or step == skipped + 1 > 2 else path[step - 1]
        text = "…" if step == skipped > 1 else place.short_name(group, above)
        go_there = sets(page=None, **dict.fromkeys(PLACE) | {"focus": None if group == OVERVIEW else group})
        current = "location" if step == len(path) - 1 else None
        crumb = tag("button", text, title=place.name(group), aria_current=current, **go_there)
        crumbs.append(tag("span", icon("right", 13) if step else None, crumb))
    return static(crumbs)


def _nothing(hsummary: HSummary) -> Node:
    itemsets = hsummary.itemsets
    if not len(itemsets):
        return empty_state(
            "No patterns", why_empty(itemsets), button("Choose a size for me", **sets(threshold=None))
        )
    advice = f"None of the {wording.counted(len(itemsets), 'pattern')} passes it."
    return empty_state(
        "The filter leaves nothing", advice, button("Clear the filter", **sets(**dict.fromkeys(FILTER)))
    )
