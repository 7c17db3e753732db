"""The panel about the selected cluster, or about the whole summary while none is selected."""

from typing import Any

import numpy as np
from dash import html

from sushi import wording
from sushi.export.report.pins import Pin
from sushi.insights.audiences.definition import Audience
from sushi.insights.outcomes.target import targets_of
from sushi.lattice.containment import Lattice
from sushi.summaries.navigation import OVERVIEW, owner_and_page
from sushi.summaries.strategies import STRATEGIES
from sushi.summaries.traits import Difference, differences
from sushi_dashboard.components.colouring import hues_of, shaded
from sushi_dashboard.components.graph import MOST_LINKED, kind_of, relation_text
from sushi_dashboard.components.groups import Group, facts_table, group_card, trait_chips
from sushi_dashboard.components.marks import pattern_text, support_text, traits_of
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.pins import pin_button
from sushi_dashboard.components.tables import Column, page_start, pager, table
from sushi_dashboard.pages.explore.looks import related, transactions_of
from sushi_dashboard.pages.explore.place import Place
from sushi_dashboard.pages.explore.state import ExploreState

PAGE_ROWS = 8
DIFFERENCES = 5
NUMBERS = 4
RELATED = 3
MOST_PINNED = 2000
KINDS = {
    "closed": "Closed: any further trait would make the group smaller.",
    "maximal": "Maximal, and so closed: any further trait would take the group below the smallest size.",
}


def details(place: Place, state: ExploreState) -> Node:
    missing = tag("p.notice.warning", place.missing, role="status") if place.missing else None
    if place.selected < 0:
        return static(missing, _group(place, state))
    is_cluster = place.navigator.size(place.selected) > 1
    rest = static(_cluster(place, state) if is_cluster else None)
    look = "details of-pattern" + " of-cluster" * is_cluster
    return html.Div([_card(place, state, "Cluster" if is_cluster else "Pattern"), rest], className=look)


def kind_badge(lattice: Lattice, position: int) -> Node:
    kind = kind_of(lattice, position)
    return (
        tag("span.badge.accent" if kind == "maximal" else "span.badge", kind, title=KINDS[kind])
        if kind
        else None
    )


def named(place: Place, position: int, badge: Node = None) -> Node:
    """A pattern in a table, with the hue that it has in the pictures."""
    hues, text = (
        hues_of(place.itemsets, place.hsummary.forest.settings.weights),
        pattern_text(place.itemsets, position),
    )
    swatch = tag("span.swatch", style={"background": hues.keys[hues.key[position]][1]})
    return tag("div.named", swatch, tag("span", text, " ", badge, title=text))


def _group(place: Place, state: ExploreState) -> Node:
    navigator, itemsets = place.navigator, place.itemsets
    roots, size = navigator.nodes(place.selected), navigator.size(place.selected)
    if place.selected == OVERVIEW:
        source = state.source_ref()
        title, note = source.name, " ".join([source.note, *itemsets.notes])
        filtered = f" The filter keeps {size:,} of {len(itemsets):,} patterns." * (size < len(itemsets))
        explanation = (
            f"A pattern is a set of traits that many {wording.plural(itemsets.unit)} share, and a cluster "
            f"holds similar patterns. {STRATEGIES[state.chosen_strategy()].explanation}{filtered}"
        )
        explanation += _how_many_stand_out(place)
        first = (
            f"{itemsets.transactions:,}" + "+" * (not itemsets.total_known),
            wording.plural(itemsets.unit),
        )
    else:
        owner, _ = owner_and_page(place.selected)
        title, note = "Other", f"All but the first {len(navigator.parts(owner)) - len(roots):,} clusters"
        explanation = "These are too different from each other for this strategy to merge."
        if owner != OVERVIEW:
            explanation = f"The smaller parts of “{place.name(owner)}”."
        first = (wording.percent(size / place.hsummary.forest.n_leaves), "of all patterns")
    start = page_start(state.members, len(roots), PAGE_ROWS)
    rows = [
        {
            "node": node,
            "patterns": navigator.size(node),
            "count": itemsets.counts.item(navigator.representative(node)),
        }
        for node in roots[start : start + PAGE_ROWS].tolist()
    ]
    is_led = place.selected == OVERVIEW and len(place.hsummary.forest.leaders) > 0
    listed = "Most telling first" if is_led else "Largest clusters"
    columns = [
        Column(listed, None, cell=lambda row: named(place, navigator.representative(row["node"]))),
        Column(wording.plural(itemsets.unit).capitalize(), "count", "{:,}".format)
        if is_led
        else Column("Patterns", "patterns", "{:,}".format),
    ]
    return tag(
        "div.details",
        tag("header", tag("h2", title), tag("p.hint", note)),
        _figures(first, _counted(size, "pattern"), _counted(len(roots), "cluster")),
        tag("p.hint", explanation),
        tag(
            "div",
            table(rows, columns, listed, on_click=lambda row: _select(row["node"])),
            pager("members", start, PAGE_ROWS, len(roots)),
        ),
    )


def _how_many_stand_out(place: Place) -> str:
    forest = place.hsummary.forest
    found = len(forest.leaders)
    if not STRATEGIES[forest.settings.strategy].lead or found >= min(place.hsummary.k, len(place.hsummary)):
        return ""
    if not found:
        return " Here none clearly does, so these are just the largest clusters."
    follow = (
        "the rest are under “Other”" if found == place.hsummary.n_shown else "the largest of the rest follow"
    )
    return f" Here {found} {'does' if found == 1 else 'do'}; {follow}."


def _card(place: Place, state: ExploreState, noun: str) -> Node:
    """Those who have the pattern that stands for the cluster. A list from another miner knows of nobody."""
    itemsets, position = place.itemsets, place.navigator.representative(place.selected)
    items, count = sorted(itemsets.items.row(position).tolist()), itemsets.counts.item(position)
    kind = [noun, kind_badge(place.hsummary.lattice, position)]
    traits, numbers = trait_chips(_trait(place, item) for item in items), _numbers(place, state, position)
    pin = _pin(place, position, numbers)
    if transactions_of(state) is None:
        heading = tag("header", tag("h2.eyebrow", kind), pin_button(pin, bare=True))
        size = tag("div.group-size", tag("strong", support_text(itemsets, count)))
        return static(tag("article.card.group-card", heading, traits, size))
    audience = Audience.from_pattern(itemsets.catalog, items, place.name(place.selected))
    group = Group(audience, state.source_ref(), pin, count)
    return group_card(
        state, group, traits, facts_table("On average", numbers, "All"), title=tag("span.eyebrow", kind)
    )


def _cluster(place: Place, state: ExploreState) -> Node:
    navigator, members = place.navigator, place.navigator.members(place.selected)
    added, dropped = differences(place.hsummary.lattice, navigator.representative(place.selected), members)
    return [
        _figures(
            _counted(len(members), "pattern"), (f"{navigator.cohesion(place.selected):.2f}", "cohesion")
        ),
        _differences(place, "Its patterns add", added, len(members)),
        _differences(place, "Its patterns drop", dropped, len(members)),
        _related(place, state),
        _members(place, members, state.members),
    ]


def _numbers(place: Place, state: ExploreState, position: int) -> list[tuple[str, str, str]]:
    """The first outcomes and measures: a name, the figure for those with the pattern, and that for all."""
    if (data := transactions_of(state)) is None:
        return []
    found = []
    for key in targets_of(data)[:NUMBERS]:
        shade, [own], middle, _ = shaded(state.request(), key, np.array([position]))
        if np.isfinite(own):
            found.append((shade.name, shade.write(own), shade.write(middle)))
    return found


def _pin(place: Place, position: int, numbers: list[tuple[str, str, str]]) -> Pin:
    itemsets = place.itemsets
    return Pin(
        title=f"A pattern among the {wording.plural(itemsets.unit)}",
        figure=support_text(itemsets, itemsets.counts.item(position)),
        claim=f"have {pattern_text(itemsets, position)}"[:MOST_PINNED],
        detail=" ".join(f"{name}: {own}, against {overall} for all." for name, own, overall in numbers)[
            :MOST_PINNED
        ],
    )


def _related(place: Place, state: ExploreState) -> Node:
    """Among the roots that are shown beside it. The parts of one cluster are all related."""
    navigator, path = place.navigator, place.navigator.path_to(place.selected)
    if owner_and_page(path[-2])[0] != OVERVIEW:
        return None
    beside = [group for group in navigator.open(path[-2])[:MOST_LINKED] if 0 <= group != place.selected]
    names = [navigator.representative(group) for group in (place.selected, *beside)]
    found = related(state, names, of=0)
    rows = [{"related": relation} for relation in found[:RELATED]]

    def cell(row: dict[str, Any]) -> Node:
        why = tag("small.hint", ". ".join(relation_text(place.itemsets, row["related"])))
        return [named(place, names[row["related"].other]), why]

    columns = [Column("Related clusters", None, cell=cell)]
    if not rows:
        return None
    return table(
        rows, columns, "Related clusters", on_click=lambda row: _select(beside[row["related"].other - 1])
    )


def _trait(place: Place, item: int) -> Node:
    catalog = place.itemsets.catalog
    (feature, name), above = traits_of(catalog)[item], catalog.path(item)[:-1]
    return [f"{feature} ".lstrip(), "".join(f"{step} › " for step in above), tag("strong", name)]


def _counted(count: int, noun: str) -> tuple[str, str]:
    return wording.counted(count, noun).partition(" ")[::2]


def _figures(*figures: tuple[str, str]) -> Node:
    return tag(
        "div.figures", *(tag("div", tag("strong", value), tag("span", caption)) for value, caption in figures)
    )


def _differences(place: Place, title: str, found: list[Difference], n_members: int) -> Node:
    if not found:
        return None
    bars = [
        tag(
            "li",
            tag("span", " ".join(traits_of(place.itemsets.catalog)[item])),
            tag("span", wording.percent(members / n_members)),
            style={"--filled": f"{members / n_members:.0%}"},
        )
        for item, members in found[:DIFFERENCES]
    ]
    more = tag("p.hint", f"and {len(found) - DIFFERENCES:,} rarer") if len(found) > DIFFERENCES else None
    return tag("div", tag("h3", title), tag("ul.bars", *bars), more)


def _members(place: Place, members: np.ndarray, page: int) -> Node:
    """Commonest first. Only as much is sorted as the page needs."""
    itemsets, lattice = place.itemsets, place.hsummary.lattice
    start = page_start(page, len(members), PAGE_ROWS)
    end = min(start + PAGE_ROWS, len(members))
    order = members - itemsets.counts[members] * len(itemsets)
    positions = np.sort(np.partition(order, end - 1)[:end])[start:] % len(itemsets)
    rows = [{"position": p, "count": itemsets.counts.item(p)} for p in positions.tolist()]
    columns = [
        Column(
            "Members",
            None,
            cell=lambda row: [
                pattern_text(itemsets, row["position"]),
                " ",
                kind_badge(lattice, row["position"]),
            ],
        ),
        Column(wording.plural(itemsets.unit).capitalize(), "count", "{:,}".format),
    ]
    listed = table(
        rows, columns, "Members", on_click=lambda row: _select(place.navigator.leaf_of(row["position"]))
    )
    return tag("div", listed, pager("members", start, PAGE_ROWS, len(members)))


def _select(node: int | None) -> dict[str, Any]:
    """Without a focus, the picture opens the way to the selection."""
    return {"selected": node, "focus": None}
