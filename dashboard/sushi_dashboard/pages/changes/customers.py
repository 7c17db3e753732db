"""Moves between stages and segments, and retention by the month of the first purchase."""

import polars as pl

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.changes.changes import Changes
from sushi.insights.changes.moves import Moves
from sushi.insights.changes.news import News
from sushi.insights.changes.periods import Periods
from sushi.insights.segments.purchases import goods_of
from sushi.insights.segments.segmentation import Segmentation
from sushi.sales.scope import Period
from sushi_dashboard.components import palette
from sushi_dashboard.components.blocks import card, notice
from sushi_dashboard.components.changes import compared, pin_of
from sushi_dashboard.components.controls import segments
from sushi_dashboard.components.figures import chart, figure
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.segments import NAMES, segments_of
from sushi_dashboard.components.tables import export_menu
from sushi_dashboard.pages.changes.state import ChangesState, page
from sushi_dashboard.services.refusals import or_reason
from sushi_dashboard.services.sources import SourceRef


def customers_tab(state: ChangesState, found: Changes) -> list[Node]:
    return [_moves_card(state, found), _retention_card(state.computed(_retention, found))]


@or_reason
def _moves(source: SourceRef, periods: Periods, tastes: str | None) -> Moves:
    """Where there are none, retention is worth showing all the same."""
    return compared(source, periods).moves(using=Segmentation.from_json(tastes) if tastes else None)


def _retention(source: SourceRef, periods: Periods) -> pl.DataFrame:
    return compared(source, periods).retention()


def moves_of(state: ChangesState, found: Changes) -> Moves | str:
    """Between the segments that their own page shows, under the team's names."""
    source = state.source_ref()
    if state.kind == "stage":
        moves = state.computed(_moves, found, None)
        return moves if isinstance(moves, str) else moves.renamed(NAMES.given(source))
    tastes = segments_of(source, "taste")
    assert tastes.segmentation is not None
    return (
        state.computed(_moves, found, tastes.segmentation.to_json())
        if tastes.are_distinct
        else tastes.sentence()
    )


def _moves_card(state: ChangesState, found: Changes) -> Node:
    moves, kinds = moves_of(state, found), {"stage": "Stages", "taste": "Tastes"}
    choice = (
        None if goods_of(found.data) is None else segments(state, "kind", "Moves between", kinds, size="xs")
    )
    if isinstance(moves, str):
        return card(notice(moves), title="Who moved", actions=choice)
    before, after = (period.title.rpartition(" to ")[2] for period in found.periods[:2])
    when = f"From the end of {before} (rows) to the end of {after} (columns)."
    news = News(
        "total",
        f"Moves between {kinds[state.kind].lower()}",
        "",
        moves.sentence().rstrip("."),
        found.periods.title + ".",
    )
    return card(
        _matrix(state, moves),
        title=moves.sentence(),
        note=f"{when} Click a number for its customers.",
        actions=[choice, static(pin_of(news)), export_menu(page, "moves")],
    )


def _matrix(state: ChangesState, moves: Moves) -> Node:
    most = max(int(moves.moved.max()), 1)

    def cell(origin: int, destination: int) -> Node:
        if not (count := int(moves.counts[origin, destination])):
            return tag("td.muted", "·")
        link = tag("a", f"{count:,}", href=state.audience_link(moves.audience(origin, destination)))
        if origin == destination:
            return tag("td.stayed", link, title="Stayed")
        return tag("td", link, style={"--share": f"{min(count / most, 1) * 40:.0f}%"})

    head = tag(
        "tr",
        tag("th", "From ↓ to →", scope="col"),
        *(tag("th", n, scope="col", title=n) for n in moves.names),
    )
    rows = (
        tag("tr", tag("th", name, scope="row"), *(cell(origin, to) for to in range(len(moves.names))))
        for origin, name in enumerate(moves.origin_names)
    )
    return static(
        tag("div.table.moves", tag("table", tag("thead", head), tag("tbody", *rows), aria_label="Moves"))
    )


def _retention_card(retention: pl.DataFrame) -> Node:
    later = retention.filter(pl.col("months_later") > 0)
    if later.is_empty():
        return notice("Retention by first month needs two whole months of purchases.")
    cohorts = later.select("cohort", "customers").unique(maintain_order=True).rows()
    names = {cohort: f"{Period.parse(cohort).title} ({size:,}) " for cohort, size in cohorts}
    cells = {
        "type": "heatmap",
        "x": later["months_later"].to_list(),
        "y": [names[cohort] for cohort in later["cohort"]],
        "z": later["share"].to_list(),
        "text": [f"{share:.0%}" for share in later["share"]],
        "hovertext": [
            f"{active:,} of {wording.counted(size, 'customer')}, {wording.counted(months, 'month')} later"
            for size, months, active in later.select("customers", "months_later", "active").rows()
        ],
        "texttemplate": "%{text}",
        "textfont": {"size": 11, "color": "#0b1f1c"},
        "hovertemplate": "%{hovertext}<extra></extra>",
        "hoverongaps": False,
        "colorscale": [[0, palette.ACCENT_SHADES[0]], [1, palette.ACCENT_SHADES[5]]],
        "zmin": 0,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    axes = {
        "xaxis": {
            "title": {"text": "Months after the first purchase"},
            "dtick": 1,
            "side": "top",
            "showgrid": False,
        },
        "yaxis": {"type": "category", "autorange": "reversed", "showgrid": False},
    }
    return card(
        figure("Retention by month of first purchase", chart(cells, **axes), 70 + 24 * len(cohorts)),
        title="Who keeps coming",
        note="Of those whose first purchase was in a month, the share who bought in each later one. "
        "The data's first months also hold customers from before it.",
        actions=export_menu(page, "retention", "Export all"),
    )


@page.download("moves")
def moves_table(state: ChangesState) -> pl.DataFrame:
    if isinstance(moves := moves_of(state, state.changes()), str):
        raise SushiError(moves)
    return moves.to_frame()


@page.download("retention")
def retention_table(state: ChangesState) -> pl.DataFrame:
    return state.computed(_retention, state.changes())
