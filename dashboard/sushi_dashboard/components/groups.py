"""One card and one set of actions for every group of customers, however it was found."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from dash import html

from sushi import wording
from sushi.export.report.pins import Pin
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.members import audience_size
from sushi_dashboard.components.blocks import aria
from sushi_dashboard.components.colouring import AUDIENCE
from sushi_dashboard.components.figures import chart, figure, literal
from sushi_dashboard.components.icons import icon
from sushi_dashboard.components.markup import Node, sets, static, tag
from sushi_dashboard.components.names import Renaming
from sushi_dashboard.components.pins import pin_button
from sushi_dashboard.components.state import PageState
from sushi_dashboard.services import store
from sushi_dashboard.services.sources import SourceRef, load_dataset, tallied

LABEL_LETTERS = 44
HINTS = {
    "Profile": "What they buy, and what else sets them apart",
    "Narrower groups": "The groups within this one",
    "Explore": "All patterns, coloured by how many of their members are in this group",
}


class Group(NamedTuple):
    """A persona, a segment, a cluster, a group with an unusual outcome, or those whom a finding concerns."""

    audience: Audience
    source: SourceRef
    """The unit and the period in which it was found."""
    pin: Pin
    count: int | None = None  # type: ignore[assignment]
    """Its size in that unit, where that is known already."""
    among: int | None = None
    """The size of the larger group that it was found within, if not everyone."""
    listed: Audience | None = None
    """Whom to write to, if not all of it: there is no use in an offer to stay for those who have left."""
    note: str = ""
    """Stands beside the size."""
    narrower: str | None = None
    """The address of the groups within it, where that has to keep more than the scope."""


def group_card(
    state: PageState,
    group: Group,
    *body: Node,
    kind: Node = None,
    title: Node = None,
    renaming: Renaming | None = None,
    look: str = "",
) -> Node:
    """The `title` is by default the group's name, and `kind` stands above it. `body` is made of tags."""
    name, renaming = group.audience.name, None if store.why_read_only() else renaming
    heading = tag("h2", name if title is None else title)
    rename = renaming and tag(
        "button.button", icon("edit"), aria_label="Rename", title="Rename", **sets(renaming=renaming.number)
    )
    tools = tag("div.row", rename, pin_button(group.pin, bare=True))
    first, second = (tag("span.eyebrow", kind), heading) if kind else (heading, None)
    top = static(tag("header", first, tools), second)
    if renaming and renaming.is_open:
        top = renaming.names.form(renaming.key, name)
    rest = static(*body, _foot(state, group))
    return html.Article([top, rest], className=f"card group-card {look}", **aria(label=name))


def group_cards(cards: Sequence[Node]) -> Node:
    return html.Div(cards, className="columns group-cards")


def _foot(state: PageState, group: Group) -> Node:
    """The number is always that of the people in the audience which the button below it opens."""
    data = load_dataset(group.source)
    by_customer = group.source.by_customer()
    people = load_dataset(by_customer)
    listed, count, among, note = group.listed or group.audience, group.count, group.among, group.note
    if data.scope.unit != people.scope.unit:
        # Nobody can write to an order, but to those who placed one.
        orders = tallied(_size, group.source, group.audience) if count is None else count
        note = f"from {wording.support(orders, among or len(data), data.unit)}"
        listed = listed.within("order")
    if count is None or listed != group.audience:
        count, among = tallied(_size, by_customer, listed), None
    among = among or len(people)
    size = tag(
        "div.group-size",
        tag("strong", wording.support(count, among, people.unit)),
        tag("span.muted", note) if note else None,
        share_bar(count / max(among, 1)),
    )
    return tag("footer", size, _actions(state, group, listed) if count or group.count else None)


def _size(source: SourceRef, audience: Audience) -> int:
    return audience_size(load_dataset(source), audience)


def _actions(state: PageState, group: Group, listed: Audience) -> Node:
    data, who = load_dataset(group.source), group.audience.token()
    scope = {"by": data.scope.unit if len(data.units) > 1 else None, "period": group.source.period}
    audience = state.link("/audiences", who=listed.token(), by=None, period=group.source.period)
    links = {
        "Profile": state.link("/audiences", who=who, tab="profile", **scope),
        "Narrower groups": group.narrower or state.link("/personas", within=who, **scope),
        "Explore": state.link("/explore", colour=AUDIENCE + who, **scope),
    }
    more = (tag("a", text, href=href, title=HINTS[text]) for text, href in links.items())
    return tag("div.row", tag("a.button", "Make an audience", href=audience), tag("span.row", *more))


def share_bar(share: float) -> Node:
    return tag("div.share-bar", tag("span", style={"width": f"{share:.1%}"}))


def trait_chips(traits: Iterable[Node]) -> Node:
    return tag("ul.traits", *(tag("li", trait) for trait in traits), aria_label="Traits")


def facts_table(heading: str, rows: Iterable[Sequence[str]], against: str = "Others") -> Node:
    """Each row names a fact, and gives it for the group and for those that it is set against."""
    head = tag("tr", *(tag("th", text, scope="col") for text in (heading, "They", against)))
    body = [tag("tr", *(tag("td", cell) for cell in row)) for row in rows]
    return tag("table.facts", tag("thead", head), tag("tbody", *body), aria_label=heading) if body else None


def sizes_chart(title: str, names: Sequence[str], links: Sequence[str], *series: dict[str, Any]) -> Node:
    """A bar for each group and series, which gives its `x`, `text` and `marker`. A click follows the link."""
    rows = list(range(len(names)))
    usual = {
        "type": "bar",
        "orientation": "h",
        "y": rows,
        "textposition": "outside",
        "constraintext": "none",
        "cliponaxis": False,
        "hoverinfo": "none",
        "meta": "links",
        "customdata": [[link] for link in links],
    }
    short = [name if len(name) <= LABEL_LETTERS else name[: LABEL_LETTERS - 1] + "…" for name in names]
    room = 1.08 + max(len(text) for bars in series for text in bars["text"]) / 70
    content = chart(
        *(usual | bars for bars in series),
        xaxis={"visible": False, "range": [0, max(max(bars["x"]) for bars in series) * room]},
        yaxis={
            "tickvals": rows,
            "ticktext": [literal(name) + " " for name in short],
            "autorange": "reversed",
            "showgrid": False,
            "zeroline": False,
        },
        showlegend=len(series) > 1,
        bargap=0.22,
    )
    has_scale = any("colorbar" in bars["marker"] for bars in series)
    return figure(title, content, height=44 + (19 + 7 * len(series)) * len(rows) + 60 * has_scale)
