"""The bridge from one period's revenue to the other's, and where the change comes from."""

import textwrap
from itertools import accumulate
from typing import Any, NamedTuple

import polars as pl
from dash import html

from sushi import wording
from sushi.insights.changes.bridge import MEANINGS
from sushi.insights.changes.changes import Changes
from sushi.insights.changes.news import News, lost_news
from sushi.insights.changes.periods import Periods
from sushi.insights.changes.sources import TOP, Entry, Sources, splitting_features
from sushi_dashboard.components import palette
from sushi_dashboard.components.blocks import aria, card
from sushi_dashboard.components.changes import compared, pin_of
from sushi_dashboard.components.controls import select
from sushi_dashboard.components.figures import chart, figure, literal
from sushi_dashboard.components.icons import icon
from sushi_dashboard.components.markup import Node, sets, static, tag
from sushi_dashboard.components.state import item_token, named_items
from sushi_dashboard.components.tables import Column, Row, export_menu, paged_table, table
from sushi_dashboard.pages.changes.state import ChangesState, page
from sushi_dashboard.services.sources import SourceRef

ROWS = 12


class Step(NamedTuple):
    title: str
    change: float
    href: str


def revenue_tab(state: ChangesState, found: Changes) -> list[Node]:
    sources = _sources_card(state, found) if splitting_features(found.sales) else None
    if found.sales.customers is None:
        return [
            card(title=found.sentence(), note="The data does not say who bought, so nobody is new or lost."),
            sources,
        ]
    hrefs = {
        kind: state.audience_link(found.audience(kind)) if bar.customers and kind != "other" else ""
        for kind, bar in found.split.bars.items()
    }
    bridge = card(
        figure(
            f"From {found.periods.before.title} to {found.periods.after.title}", _waterfall(found, hrefs), 300
        ),
        _bars(found, hrefs),
        title=found.sentence(),
        note="Click a bar for the customers behind it.",
        actions=export_menu(page, "bridge"),
    )
    return [bridge, sources]


def _waterfall(found: Changes, hrefs: dict[Any, str]) -> dict[str, Any]:
    bars, (frequency, value) = found.split.bars, found.split.kept_split()
    steps = [
        Step("New", bars["new"].change, hrefs["new"]),
        Step("Came back", bars["back"].change, hrefs["back"]),
        Step("Lost", bars["lost"].change, hrefs["lost"]),
        Step("Kept:<br>how often<br>they order", frequency, hrefs["kept"]),
        *[Step("Kept:<br>value per<br>order", value, hrefs["kept"])] * found.has_money,
        *[Step("No customer,<br>or only<br>returns", bars["other"].change, "")] * bool(bars["other"].change),
    ]
    ends = [Step("<br>".join(textwrap.wrap(period.title, 12)), 0, "") for period in found.periods[:2]]
    heights = [found.before, *(step.change for step in steps), found.after]
    levels = list(accumulate(heights[:-1]))
    every, colours = (
        [ends[0], *steps, ends[1]],
        (palette.LOW if s.change > 0 else palette.HIGH for s in steps),
    )
    trace = {
        "type": "bar",
        "x": list(range(len(every))),
        "y": heights,
        "base": [0, *levels[:-1], 0],
        "text": [literal(found.amount(h, signed=0 < n <= len(steps))) for n, h in enumerate(heights)],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "none",
        "marker": {"color": [palette.NEUTRAL, *colours, palette.NEUTRAL]},
        "meta": "links",
        "customdata": [step.href for step in every],
    }
    line = {"type": "line", "line": {"color": palette.NEUTRAL, "width": 1}}
    return chart(
        trace,
        xaxis={"tickvals": trace["x"], "ticktext": [step.title for step in every], "tickangle": 0},
        yaxis={"tickformat": "~s", "title": {"text": "Net revenue" if found.has_money else "Orders"}},
        shapes=[line | {"x0": n + 0.35, "x1": n + 0.65, "y0": y, "y1": y} for n, y in enumerate(levels)],
        bargap=0.3,
        margin={"t": 24},
    )


def _bars(found: Changes, hrefs: dict[Any, str]) -> Node:
    def act(row: Row) -> Node:
        if not (href := hrefs.get(row["bar"])):
            return None
        is_lost = row["bar"] == "lost"
        link = tag("a", "Make a win-back list" if is_lost else "Make an audience", href=href)
        return tag("div.row", link, pin_of(lost_news(found)) if is_lost else None)

    def who(row: Row) -> Node:
        return [tag("strong", row["who"]), tag("span.muted.meaning", f" {MEANINGS.get(row['bar'], '')}")]

    rows = [
        row | {"customers": None} if row["bar"] == "other" else row for row in found.to_frame().to_dicts()
    ]
    total = {"bar": "", "who": "All", "customers": None, "before": found.before, "after": found.after}
    columns = [
        Column("Who", None, cell=who),
        Column("Customers", "customers", "{:,}".format),
        *_amount_columns(found),
        Column("", None, cell=act),
    ]
    rows = [row for row in rows if row["bar"] != "other" or row["before"] or row["after"]]
    return table([*rows, total | {"change": found.split.change}], columns, "The bridge")


def _amount_columns(found: Changes) -> list[Column]:
    return [
        Column(found.periods.before.title, "before", lambda amount: found.amount(amount, cents=True)),
        Column(found.periods.after.title, "after", lambda amount: found.amount(amount, cents=True)),
        Column("Change", "change", lambda amount: found.amount(amount, signed=True, cents=True)),
    ]


def _sources(source: SourceRef, periods: Periods, feature: str | None) -> tuple[Sources, list[Entry]]:
    found = compared(source, periods).sources(feature)
    return found, found.drivers()


def _sources_card(state: ChangesState, found: Changes) -> Node:
    (sources, drivers), catalog = state.computed(_sources, found, state.split), found.sales.catalog
    path = sources.path_to(catalog.find(*named_items([state.inside]))) if state.inside else []
    entries = sources.within(path[-1][0] if path else TOP)
    widest = max((abs(entry.change) for entry in entries), default=0) or 1

    def into(item: int) -> dict[str, Any]:
        return sets(inside=None if item == TOP else item_token(catalog.item(item)))

    def name(row: Row) -> Node:
        return tag("button.link", row["name"], **into(row["item"])) if row["has_parts"] else row["name"]

    def bar(row: Row) -> Node:
        width = f"{abs(row['change']) / widest / 2:.1%}"
        return tag("div.swing", tag("span.up" if row["change"] > 0 else "span.down", style={"width": width}))

    schema: dict[str, Any] = dict(zip(Entry._fields, (int, str, str, float, float, float, bool), strict=True))
    frame = pl.DataFrame(entries, schema, orient="row").with_columns(
        ratio=pl.when(pl.col("before") > 0).then(pl.col("change") / pl.col("before"))
    )
    level = wording.spoken(next((entry.level for entry in entries if entry.level), sources.feature.name))
    columns = [
        Column(wording.capitalized(level), "name", cell=name),
        *_amount_columns(found),
        Column("In percent", "ratio", lambda r: ("+" if r > 0 else "−" * (r < 0)) + wording.percent(abs(r))),
        Column("Down or up", None, cell=bar),
    ]
    steps = [
        [tag("button.link", text, **into(item)), icon("right", 13)]
        for item, text in [(TOP, "All"), *path][:-1]
    ]
    crumbs = static(tag("nav.row", *steps, tag("strong", path[-1][1]), aria_label="Levels")) if path else None
    features = splitting_features(found.sales)
    # The goods' own name, such as "buys", does not read well after "By".
    words = {f.name: f.branches[0][0] if f.name == "buys" else f.name for f in features}
    choices = {name: f"By {wording.spoken(word)}" for name, word in words.items()}
    picker = select(state, "split", "", choices, features[0].name, size="xs", w=170, **aria(label="Split by"))
    moved = wording.listed(f"{entry.name} ({found.amount(entry.change, signed=True)})" for entry in drivers)
    together = found.amount(sum(entry.change for entry in drivers), signed=True)
    news = News("total", "Where the change comes from", together, f"from {moved}", found.sentence())
    whole = f", of {found.amount(found.split.change, signed=True)} in all" * found.has_money
    note = f"The largest moves are {moved}: together {together}{whole}." if drivers else "Nothing moved."
    return card(
        crumbs,
        html.Div(paged_table(state, frame, columns, "Where the change comes from", size=ROWS)),
        title="Where it comes from",
        note=note + " These are purchased lines, as the data has no amounts." * (not found.has_money),
        actions=[
            picker if len(choices) > 1 else None,
            static(pin_of(news)) if drivers and found.has_money else None,
            export_menu(page, "sources", "Export all"),
        ],
    )


@page.download("bridge")
def bridge_table(state: ChangesState) -> pl.DataFrame:
    return state.changes().to_frame()


@page.download("sources")
def sources_table(state: ChangesState) -> pl.DataFrame:
    return state.computed(_sources, state.changes(), state.split)[0].to_frame()
