"""The graph: a complete summary, general on the left and specific on the right. assets/graph.js draws it."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import dash_cytoscape  # noqa: F401 (importing it makes Dash serve it)
import numpy as np

from sushi.insights.echoes import without_echoes
from sushi.lattice.containment import Lattice, arcs_among
from sushi.mining.itemsets import Itemsets
from sushi.summaries.navigation import OVERVIEW, Navigator, owner_and_page
from sushi.summaries.relations import Relation, backbone, relations
from sushi_dashboard.components.colouring import Colouring
from sushi_dashboard.components.layers import NODE_HEIGHT, NODE_WIDTH, draw_layers
from sushi_dashboard.components.marks import (
    Marks,
    drawable,
    ever_shorter,
    items_text,
    marks_of,
    support_text,
    traits_of,
)
from sushi_dashboard.components.markup import Node, widget

MOST_NODES = 1000
MOST_LINKED = 45
"""Among more nodes than this, further lines only confuse."""


def nodes_of(navigator: Navigator, opened: Collection[int], start: int = OVERVIEW) -> Marks:
    """The groups shown after opening these, each with the group that it came out of.

    From a `start` further down, one more node stands for all else, so that the summary stays complete.
    """
    parent = {part: group for group in {start, *opened} for part in navigator.open(group)}
    shown = navigator.shown(opened, start)
    if start == OVERVIEW:
        return marks_of(navigator, shown, [parent[group] for group in shown])
    nodes = marks_of(navigator, [*shown, OVERVIEW], [*(parent[group] for group in shown), OVERVIEW])
    nodes.size[-1] -= navigator.size(start)
    nodes.clusters[-1] -= len(navigator.nodes(start)) if owner_and_page(start)[0] == OVERVIEW else 0
    return nodes


def graph(
    lattice: Lattice,
    nodes: Marks,
    colouring: Colouring,
    *,
    opened: Collection[int],
    selected: int | None,
    table: str | None = None,
    can_open_all: bool = False,
    title: str = "Graph",
    relate: Callable[[list[int]], list[Relation]] | None = None,
) -> Node:
    """A click on a node adds it to the state's `open`, and makes it the one `selected`.

    Arrows show containment. What they leave apart is joined by the strongest relations: by default
    those that the lattice alone tells, or else those that `relate` finds among the representatives.
    """
    clusters = np.flatnonzero(nodes.representative >= 0)
    general, specific = (
        clusters[ends].tolist() for ends in arcs_among(lattice, nodes.representative[clusters])
    )
    arcs = list(zip(general, specific, strict=True))
    relate = relate or partial(relations, lattice)
    related = relate(nodes.representative.tolist()) if len(nodes.group) <= MOST_LINKED else []
    links = backbone(related, len(nodes.group), arcs)
    drawing = draw_layers(len(nodes.group), arcs, [(link.one, link.other) for link in links])
    return widget(
        "Graph",
        marks=drawable(lattice.itemsets, nodes, int(nodes.size.sum())),
        colouring=colouring._asdict(),
        kinds=[kind_of(lattice, position) if position >= 0 else "" for position in nodes.representative],
        arcs=arcs,
        links=[_link(lattice.itemsets, link) for link in links],
        title=title,
        box=(NODE_WIDTH, NODE_HEIGHT),
        opened=sorted(opened),
        selected=selected,
        table=table,
        canOpenAll=can_open_all,
        **drawing._asdict(),
    )


def relation_text(itemsets: Itemsets, related: Relation) -> list[str]:
    shared = (
        [f"Both have {items_text(itemsets.catalog, without_echoes(itemsets, related.shared))}"]
        if related.shared
        else []
    )
    return shared + ([f"{support_text(itemsets, related.together)} in both"] if related.together else [])


def _brief(feature: str, value: str) -> tuple[str, str]:
    """There is little room on a line, but "Yes" or "under 30" says nothing alone."""
    speaks = len(value) > len("high") and not any(sign.isdigit() for sign in value)
    return "" if speaks else feature, value


def _link(itemsets: Itemsets, related: Relation) -> dict[str, Any]:
    traits = traits_of(itemsets.catalog)
    shared = [_brief(*traits[item]) for item in without_echoes(itemsets, related.shared)]
    return {
        "ends": (related.one, related.other),
        "names": ever_shorter(shared or [("", f"{related.together:,} in both")]),
        "facts": relation_text(itemsets, related),
    }


def kind_of(lattice: Lattice, position: int) -> str:
    """Every maximal pattern is closed too, so one word says both."""
    return "maximal" if lattice.maximal[position] else "closed" if lattice.closed[position] else ""
