"""/changes: one period against another."""

from typing import Any

import dash_mantine_components as dmc
from dash import Output, html

from sushi.errors import SushiError
from sushi.insights.changes.periods import YEAR_EARLIER, choose_periods, has_periods
from sushi.insights.segments.stages import has_stages
from sushi_dashboard.components.blocks import aria, button, card, empty_state, frame, notice, slot
from sushi_dashboard.components.controls import bound, segments
from sushi_dashboard.components.markup import Node, sets
from sushi_dashboard.components.scope import ALL_DATES, period_options
from sushi_dashboard.pages.changes.customers import customers_tab
from sushi_dashboard.pages.changes.patterns import patterns_tab
from sushi_dashboard.pages.changes.revenue import revenue_tab
from sushi_dashboard.pages.changes.state import PREVIOUS, ChangesState, page
from sushi_dashboard.services.sources import load_dataset

__all__ = ["page"]

TABS = {"revenue": revenue_tab, "patterns": patterns_tab, "customers": customers_tab}


@page.layout
def layout(state: ChangesState) -> Node:
    return frame(
        slot("changes-found", 520),
        title="Changes",
        lead="What moved between two periods, who moved it, and where.",
        actions=html.Div(id="changes-periods", className="row"),
    )


@page.view(Output("changes-periods", "children"), ignores=ChangesState.all_but("period", "against"))
def choices(state: ChangesState) -> Node:
    """Apart from the result, so that a period that is refused can be changed."""
    data = load_dataset(state.source_ref().whole())
    if data.sales is None or (span := data.sales.ledger.trading) is None:
        return None

    def picker(field: str, label: str, usual: dict[str, str]) -> Node:
        """The first of the usual choices is the default."""
        chosen = getattr(state, field)
        options: Any = [{"value": value, "label": text} for value, text in usual.items()]
        options += period_options(span, None if chosen in usual else chosen)
        box = dmc.Select(data=options, allowDeselect=False, size="xs", w=165, **aria(label=label))
        return bound(state, field, box, next(iter(usual)))

    try:
        choose_periods(data, None if state.period == ALL_DATES else state.period, YEAR_EARLIER)
        may_go_back = state.against != YEAR_EARLIER
    except SushiError:  # The data does not reach that far.
        may_go_back = False
    return [
        picker("period", "Period", {ALL_DATES: "Last whole month"}),
        html.Span("against", className="muted"),
        picker("against", "Against", {PREVIOUS: "The one before", YEAR_EARLIER: "A year earlier"}),
        button("A year earlier", "reset", **sets(against=YEAR_EARLIER)) if may_go_back else None,
    ]


@page.view(Output("changes-found", "children"))
def show(state: ChangesState) -> Node:
    data = load_dataset(state.source_ref().whole())
    if not has_periods(data):
        advice = f"{data.name} has no dated purchases. Name its date column on the Data page."
        return card(empty_state("Nothing to compare", advice, symbol="bridge"))
    found = state.changes()
    titles = {"revenue": "Revenue" if found.has_money else "Orders", "patterns": "Patterns"}
    titles |= {"customers": "Customers"} if has_stages(data) else {}
    tab = state.tab if state.tab in titles else "revenue"
    remarks = " ".join(found.remarks() if tab == "revenue" else found.periods.remarks())
    tabs = segments(state, "tab", "What changed", titles)
    return html.Div(
        [
            html.Div([tabs, html.H2(found.periods.title)], className="row changes-tabs"),
            notice(remarks) if remarks else None,
            *TABS[tab](state, found),
        ],
        className="stack changes",
    )
