"""The top of the start page: net revenue, margin, orders and customers, and their course by month."""

from dash import html

from sushi import wording
from sushi.insights.overview import Overview, overview
from sushi.sales.scope import Period
from sushi_dashboard.components.blocks import card
from sushi_dashboard.components.figures import chart, figure
from sushi_dashboard.components.markup import Node, sets, static, tag
from sushi_dashboard.components.palette import ACCENT_SHADES
from sushi_dashboard.components.state import PageState
from sushi_dashboard.services import jobs
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.waiting import wait

TITLES = {"revenue": "Net revenue", "margin": "Margin", "orders": "Orders", "customers": "Customers"}


def overview_of(source: SourceRef) -> Overview:
    return overview(load_dataset(source))


def totals(state: PageState, drawn: str | None) -> Node:
    """Nothing for data without money or orders over time, such as a survey. A total draws its own course."""
    found = wait(jobs.run, overview_of, state.source_ref().whole().within(state.period))
    if found.revenue is None and not found.revenue_by_currency and not (found.orders and len(found.months)):
        return None
    known = [name for name in TITLES if getattr(found, name) is not None]
    drawn = drawn if drawn in known else known[0]
    has_course = len(found.months) > 1
    tiles = [
        tag(
            "button.stat" if has_course else "div.stat",
            tag("span", TITLES[name]),
            tag("strong", _figure(found, name)),
            tag("small", _note(found, name)),
            **(sets(course=name) | {"aria-pressed": str(name == drawn).lower()} if has_course else {}),
        )
        for name in known
    ]
    apart = (found.revenue_by_currency or {}) if found.revenue is None else {}
    tiles[:0] = [
        tag(
            "div.stat",
            tag("span", f"Net revenue in {currency}"),
            tag("strong", wording.money(amount, currency, cents=True)),
        )
        for currency, amount in apart.items()
    ]
    remarks = found.remarks()
    if has_course and not found.months["is_whole"].all():
        remarks.append("A pale month is only partly covered.")
    return card(
        static(tag("div.stats", *tiles)),
        figure(f"{TITLES[drawn]} by month", _course(found, drawn, state), 170) if has_course else None,
        html.P(" ".join(remarks), className="hint") if remarks else None,
        className="totals",
    )


def _figure(found: Overview, name: str) -> str:
    value = getattr(found, name)
    return found.money(value, cents=True) if isinstance(value, float) else f"{value:,}"


def _note(found: Overview, name: str) -> str:
    revenue = found.revenue
    if name == "revenue":
        return found.dates or ""
    if not revenue or revenue < 0 or not getattr(found, name):
        return ""
    if name == "margin":
        return f"{wording.percent(max(found.margin or 0, 0) / revenue)} of revenue" * (
            (found.margin or 0) > 0
        )
    theirs = revenue - (found.guest_revenue or 0) * (name == "customers")
    return f"{found.money(theirs / getattr(found, name))} each"


def _course(found: Overview, name: str, state: PageState) -> dict:
    """A click on a month shows that month."""
    months, is_money = found.months, name in ("revenue", "margin")
    written = [found.money(value, cents=True) if is_money else f"{value:,}" for value in months[name]]
    bars = {
        "type": "bar",
        "x": [f"{month}-01" for month in months["month"]],
        "xperiod": "M1",
        "xperiodalignment": "start",
        "y": months[name].to_list(),
        "marker": {
            "color": ACCENT_SHADES[6],
            "opacity": [1 if whole else 0.4 for whole in months["is_whole"]],
        },
        "meta": "links",
        "customdata": [
            [state.link("/", period=month), Period.parse(month).title, wording.plotly_literal(text)]
            for month, text in zip(months["month"], written, strict=True)
        ],
        "hovertemplate": "%{customdata[1]}: %{customdata[2]}<extra></extra>",
    }
    return chart(
        bars,
        xaxis={"type": "date", "tickformat": "%b %Y", "showgrid": False, "dtick": f"M{-(-len(months) // 8)}"},
        yaxis={"tickformat": "~s", "title": {"text": TITLES[name]}},
        bargap=0.25,
        margin={"t": 8, "b": 28, "r": 32},
    )
