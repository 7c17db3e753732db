"""An h-summary in a notebook: its metrics and clusters as a table, and as a treemap."""

from collections.abc import Iterable
from textwrap import wrap
from typing import TYPE_CHECKING

import numpy as np

from sushi import wording
from sushi.summaries.cut import Cut
from sushi.summaries.hues import hues
from sushi.summaries.metrics import METRICS
from sushi.summaries.navigation import OVERVIEW, Navigator

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

LABEL_WIDTH = 20
FRAME = "Overview"


def _supports(hsummary: Cut, counts: Iterable[int]) -> list[str]:
    """A list from another miner may not say out of how many, and then has no shares."""
    itemsets = hsummary.itemsets
    if itemsets.total_known:
        return [wording.support(count, itemsets.transactions, itemsets.unit) for count in counts]
    return [wording.counted(count, itemsets.unit) for count in counts]


def _title(hsummary: Cut) -> str:
    patterns = wording.counted(hsummary.forest.n_leaves, "pattern")
    whole = f"{patterns} in {wording.counted(len(hsummary), 'cluster')}"
    if len(hsummary) <= hsummary.n_shown:
        return whole
    share = METRICS["share_in_largest"].text(hsummary.metrics["share_in_largest"])
    return f"{whole}, with {share} of them in the first {hsummary.n_shown:,}"


def as_html(hsummary: Cut) -> str:
    shown = hsummary.to_frame(hsummary.roots[: hsummary.n_shown])
    rows = [
        (name, f"{size:,}", support, f"{cohesion:.2f}")
        for (name, size, cohesion), support in zip(
            shown.select("representative", "itemsets", "cohesion").rows(),
            _supports(hsummary, shown["count"]),
            strict=True,
        )
    ]
    table = wording.html_table([("Cluster", "Patterns", "Support", "Cohesion"), *rows])
    return f"<p><b>{_title(hsummary)}</b><br>{hsummary.metrics_line()}</p>{table}"


def _label(name: str) -> str:
    """Plotly does not wrap a label, but shrinks it until its longest line fits."""
    lines = (line for trait in name.split(" · ") for line in wrap(trait, LABEL_WIDTH, break_long_words=False))
    return "<br>".join(map(wording.plotly_literal, lines))


def as_treemap(hsummary: Cut) -> "Figure":
    """The first k clusters; a click opens one. Area is the number of patterns, hue the leading trait."""
    from plotly.colors import qualitative
    from plotly.graph_objects import Figure, Treemap

    navigator, itemsets = Navigator(hsummary), hsummary.itemsets
    roots = [group for group in navigator.open(OVERVIEW) if group >= 0]
    parent_of = dict.fromkeys(roots, FRAME) | {
        part: str(root) for root in roots for part in navigator.open(root) if part >= 0
    }
    nodes = np.array(list(parent_of), np.int32)
    clusters = hsummary.to_frame(nodes)
    places, names = hues(itemsets, hsummary.forest.settings.weights)
    hue = places[hsummary.forest.nodes.representative[nodes]]
    # The commonest hues get the first colours, so only rare ones ever share a colour.
    rank = np.argsort(np.argsort(-np.bincount(hue, minlength=len(names)), kind="stable"))
    colours = [qualitative.Set3[place % len(qualitative.Set3)] for place in rank[hue]]
    tiles = Treemap(
        ids=[FRAME, *map(str, parent_of)],
        parents=["", *parent_of.values()],
        labels=[FRAME, *map(_label, clusters["representative"])],
        values=[sum(map(navigator.size, roots)), *clusters["itemsets"]],
        branchvalues="total",
        maxdepth=2,
        marker_colors=["#f1f4f5", *colours],
        text=["", *map(wording.plotly_literal, _supports(hsummary, clusters["count"]))],
        texttemplate="<b>%{label}</b><br>%{text}",
        textfont={"color": "#1c2530", "size": 13},
        customdata=["", *(wording.plotly_literal(names[place]) for place in hue)],
        hovertemplate="<b>%{label}</b><br>%{text}<br>Patterns: %{value:,}<extra>%{customdata}</extra>",
    )
    title = {"text": _title(hsummary), "x": 0, "font": {"size": 14}}
    return Figure(tiles, {"title": title, "margin": {"t": 56, "l": 0, "r": 0, "b": 0}})
