"""Patterns that rise and fade, in Explore's treemap and graph."""

import numpy as np
import polars as pl
from dash import html

from sushi import wording
from sushi.insights.changes.changes import Changes
from sushi.insights.changes.news import pattern_news
from sushi.insights.changes.patterns import ChangedPatterns, share_doublings
from sushi.insights.changes.periods import Periods, choose_periods, has_periods
from sushi.mining.itemsets import Itemsets
from sushi.summaries.hsummary import HSummary
from sushi.summaries.navigation import OVERVIEW, Navigator
from sushi_dashboard.components.blocks import button, card, empty_state
from sushi_dashboard.components.changes import changed_patterns, pin_of
from sushi_dashboard.components.colouring import Shade, by_shade, offer_shade
from sushi_dashboard.components.controls import segments
from sushi_dashboard.components.graph import graph, nodes_of
from sushi_dashboard.components.markup import Node, sets, tag
from sushi_dashboard.components.tables import Column, Row, export_menu, paged_table
from sushi_dashboard.components.treemap import Area, tiles_of, treemap
from sushi_dashboard.pages.changes.state import PLACE, ChangesState, page
from sushi_dashboard.services import jobs
from sushi_dashboard.services.sources import SourceRef, load_dataset

STRONGEST = 2
"""Doublings. A product that is new would otherwise leave all the others pale."""


def _summarized(source: SourceRef, periods: Periods) -> tuple[ChangedPatterns, HSummary]:
    patterns = jobs.cached(changed_patterns, source, periods)
    return patterns, patterns.summary()


def patterns_tab(state: ChangesState, found: Changes) -> list[Node]:
    patterns, summary = state.computed(_summarized, found)
    if not len(patterns):
        advice = f"{patterns.sentence()} Longer periods show smaller changes."
        return [card(empty_state("No pattern rose or faded", advice, symbol="treemap"))]
    navigator = Navigator(summary)
    # A link may be older than the data, and its clusters gone.
    focus, selected = (
        g if g is not None and navigator.exists(g) else OVERVIEW for g in (state.focus, state.selected)
    )
    chosen = focus if selected == OVERVIEW else selected
    picture = card(
        html.Div(_picture(state, found, patterns, navigator, focus, selected), className="changes-picture"),
        title=patterns.sentence(),
        note="A combination is here only if it moved by more than its parts did.",
        actions=segments(state, "view", "View", {"treemap": "Treemap", "graph": "Graph"}, size="xs"),
    )
    return [
        picture,
        _listing(state, found, patterns, None if chosen == OVERVIEW else navigator.members(chosen)),
    ]


def _in_words(halvings: float) -> str:
    if abs(halvings) == STRONGEST:
        return f"{'under' if halvings > 0 else 'over'} {wording.times(2**-halvings)} as common"
    return f"about {wording.times(2**-halvings)} as common" if halvings else "no clear change"


def _shade(name: str, doublings: np.ndarray) -> Shade:
    """Turned over, so that what rises is blue, as it is in the bridge."""
    halvings = np.clip(-doublings, -STRONGEST, STRONGEST)
    return Shade(name, halvings, _in_words, per_pattern=True, baseline=0.0, sides=("Rising", "Fading"))


def _picture(
    state: ChangesState,
    found: Changes,
    patterns: ChangedPatterns,
    navigator: Navigator,
    focus: int,
    selected: int,
) -> Node:
    itemsets, (before, after) = patterns.itemsets, patterns.shares
    title, units = f"{found.data.name}: patterns in {found.periods.title}", wording.plural(itemsets.unit)
    opened = {*filter(navigator.exists, state.open)} - {OVERVIEW}
    path = [group for group in navigator.path_to(focus) if navigator.can_open(group)] or [OVERVIEW]
    marks = (
        nodes_of(navigator, opened) if state.view == "graph" else tiles_of(navigator, path[-1], deep=False)
    )
    positions = np.maximum(marks.representative, 0)
    shares = [f"{wording.percent(before[p])} → {wording.percent(after[p])} of {units}" for p in positions]
    marks = marks._replace(captions=shares)
    colouring = by_shade(_shade("Change", patterns.doublings).at(itemsets, marks.representative))
    colouring = colouring._replace(notes=None)
    if state.view == "graph":
        return graph(
            navigator.hsummary.lattice, marks, colouring, opened=opened, selected=selected, title=title
        )
    return treemap(
        itemsets,
        marks,
        colouring,
        total=len(patterns),
        selected=selected,
        above=path[-2] if len(path) > 1 else None,
        area=Area(f"the change in its share of {units}", patterns.swings[positions]),
        title=title,
    )


def _listing(state: ChangesState, found: Changes, patterns: ChangedPatterns, only: np.ndarray | None) -> Node:
    frame = patterns.to_frame().with_columns(position=patterns.ranking())
    frame = frame if only is None else frame.filter(pl.col("position").is_in(only.tolist()))

    def share(side: str, title: str) -> Column:
        return Column(
            title, side, str, lambda row: f"{row[side]:,} ({wording.percent(row[f'share_{side}'])})"
        )

    def act(row: Row) -> Node:
        news = pattern_news(found, patterns, row["position"])
        href = state.audience_link(patterns.audience(row["position"]), news.period)
        words = "Who bought it before" if row["share_after"] < row["share_before"] else "Who buys it now"
        return tag("div.row", tag("a", words, href=href), pin_of(news))

    columns = [
        Column("Pattern", "pattern"),
        share("before", found.periods.before.title),
        share("after", found.periods.after.title),
        Column(
            "Change",
            "ratio",
            str,
            lambda row: (
                "new" if row["ratio"] is None else wording.factor(row["ratio"]) if row["ratio"] else "gone"
            ),
        ),
        Column("", None, cell=act),
    ]
    everything = None if only is None else button("Show all", **sets(**dict.fromkeys(PLACE)))
    return card(
        paged_table(state, frame, columns, "Patterns that rise and fade", size=15),
        title=f"{wording.plural(patterns.itemsets.unit).capitalize()} with each pattern",
        actions=[everything, export_menu(page, "patterns")],
    )


@page.download("patterns")
def patterns_table(state: ChangesState) -> pl.DataFrame:
    return state.computed(changed_patterns, state.changes()).to_frame()


def _explore_shade(source: SourceRef, itemsets: Itemsets) -> Shade:
    periods = choose_periods(load_dataset(source), None, None)
    before, after = (load_dataset(source.within(period.name)) for period in periods[:2])
    return _shade(periods.title, share_doublings(before, after, itemsets))


offer_shade("change", "Change against the period before", has_periods, _explore_shade)
