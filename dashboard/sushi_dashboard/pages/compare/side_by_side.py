"""Two configurations as linked treemaps: choose a cluster in one, and see its patterns in the other."""

from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
import numpy as np
import polars as pl
from dash import html

from sushi import wording
from sushi.compiled.arrays import Counts
from sushi.errors import SushiError
from sushi.evaluation.agreement import Pairing
from sushi.evaluation.compare import METHODS, Entry
from sushi.mining.itemsets import Itemsets
from sushi_dashboard.components import palette
from sushi_dashboard.components.blocks import aria, card, notice
from sushi_dashboard.components.colouring import Colouring, by_trait
from sushi_dashboard.components.controls import bound, select
from sushi_dashboard.components.marks import NO_PATTERN, Marks, pattern_text
from sushi_dashboard.components.markup import Node
from sushi_dashboard.components.tables import Column, export_menu, paged_table
from sushi_dashboard.components.treemap import treemap
from sushi_dashboard.pages.compare.state import SIDES, CompareState, page
from sushi_dashboard.pages.compare.work import Configuration, entry_of, pairing_of
from sushi_dashboard.services.jobs import run
from sushi_dashboard.services.results import mined
from sushi_dashboard.services.waiting import wait

FRAME, OTHER = -1, -2


@dataclass(frozen=True)
class Side:
    name: str
    state: CompareState
    configuration: Configuration
    itemsets: Itemsets
    entry: Entry

    def clusters_in(self, tile: int) -> np.ndarray:
        """The clusters behind a tile. They are numbered by size, so the first k have a tile each."""
        clusters = np.arange(self.entry.metrics["clusters"] or 0)
        return clusters[self.state.k :] if tile == OTHER else clusters[clusters == tile]

    def per_tile(self, per_cluster: Counts) -> Counts:
        """Sums for the frame, the k largest clusters, and "Other" if there is one."""
        shown, rest = per_cluster[: self.state.k], per_cluster[self.state.k :]
        return np.array([per_cluster.sum(), *shown, *([rest.sum()] if len(rest) else [])])

    def tiles(self) -> Marks:
        summary, scores, k = *self.entry.clusters(), self.state.k
        sizes, shown = self.per_tile(scores.size), min(k, len(scores.size))
        return Marks(
            group=[FRAME, *range(shown), OTHER][: len(sizes)],
            parent=[FRAME] * len(sizes),
            representative=np.array([NO_PATTERN, *summary.representatives[:k], NO_PATTERN])[: len(sizes)],
            size=sizes,
            cohesion=np.array([0, *scores.cohesion()[:k], 0])[: len(sizes)],
            clusters=self.per_tile(np.ones_like(scores.size)).tolist(),
        )


def _sides(state: CompareState) -> list[Side]:
    sides = []
    for name in SIDES:
        own = state.side(name)
        configuration = getattr(state, name), own.mining(), own.settings(), own.k
        sides.append(
            Side(name, own, configuration, wait(mined, own.mining()), wait(run, entry_of, *configuration))
        )
    return sides


def _moves(state: CompareState, left: Side, right: Side) -> tuple[Side, Side, int, Counts] | None:
    """The side with the chosen tile, the other side, that tile, and what each cluster there took from it."""
    pairing: Pairing = wait(run, pairing_of, left.configuration, right.configuration)[0]
    for origin, target, paired in ((left, right, pairing), (right, left, pairing.swapped())):
        tile = getattr(state, f"{origin.name}_cluster")
        if tile is not None and len(clusters := origin.clusters_in(tile)):
            return origin, target, tile, paired.destinations(clusters, len(target.entry.clusters()[1].size))
    return None


def show(state: CompareState) -> list[Node]:
    left, right = sides = _sides(state)
    if left.entry.not_run or right.entry.not_run:
        return [html.Div([_panel(state, side, None) for side in sides], className="columns")]
    pairing, agreement = wait(run, pairing_of, left.configuration, right.configuration)
    moves = _moves(state, left, right)
    panels = [_panel(state, side, moves[3] if moves and moves[1] is side else None) for side in sides]
    sentence = [
        html.Strong(f"Agreement {'–' if agreement is None else f'{agreement:.2f}'}"),
        f" over {wording.counted(len(pairing.one), 'pattern')} (adjusted Rand index: 1 is the same"
        " grouping, 0 is chance). Click a tile to see where its patterns went.",
    ]
    return [
        notice(sentence),
        html.Div(panels, className="columns"),
        _destinations(state, *moves) if moves else None,
    ]


def _panel(state: CompareState, side: Side, taken: Counts | None) -> Node:
    def own(field: str, label: str, shared: object) -> Node:
        words = aria(label=f"{label}, {side.name}")
        box = dmc.TextInput(
            label=label,
            placeholder=str(shared),
            debounce=True,
            **words,
        )
        return bound(state, f"{side.name}_{field}", box)

    controls = [
        select(state, side.name, f"On the {side.name}", METHODS),
        own("k", "k", state.k),
        own("lam", "λ", state.lam),
        own("threshold", "Smallest group", state.threshold or "automatic"),
    ]
    if side.entry.not_run:
        picture = notice(f"Not run. {side.entry.not_run}", "warning")
    else:
        tiles = side.tiles()
        by_origin = by_trait(side.itemsets, state.weights(), tiles.representative)
        picture = treemap(
            side.itemsets,
            tiles,
            by_origin if taken is None else _by_share(side.per_tile(taken)),
            selected=getattr(state, f"{side.name}_cluster"),
            fields=(None, f"{side.name}_cluster"),
            label=f"Treemap on the {side.name}",
        )
    return card(html.Div(controls, className="pair-controls"), html.Div(picture, className="pair-picture"))


def _by_share(taken: Counts) -> Colouring:
    total, most = max(int(taken[0]), 1), max(int(taken[1:].max()), 1)
    scale = {
        "title": "Share of the chosen patterns",
        "ends": ["few", wording.percent(most / total)],
        "stops": [(palette.ACCENT, 0), (palette.ACCENT, 100)],
    }
    keys = [("None of them", palette.NEUTRAL), ("Some of them", palette.ACCENT)]
    notes = [f"{count:,} of the {total:,} chosen" for count in taken]
    return Colouring(
        (taken > 0).astype(int).tolist(),
        np.minimum(100 * taken // most, 100).tolist(),
        keys,
        "",
        scale,
        notes,
    )


def _destination_rows(target: Side, taken: Counts) -> pl.DataFrame:
    summary, scores = target.entry.clusters()
    rows = pl.DataFrame({"position": summary.representatives, "patterns": taken, "size": scores.size})
    rows = rows.with_columns(share=pl.col("patterns") / pl.col("patterns").sum())
    return rows.filter(pl.col("patterns") > 0).sort("patterns", descending=True, maintain_order=True)


def _destinations(state: CompareState, origin: Side, target: Side, tile: int, taken: Counts) -> Node:
    def name(row: dict[str, Any]) -> str:
        return pattern_text(target.itemsets, row["position"])

    summary, scores = origin.entry.clusters()
    chosen = "Other" if tile == OTHER else pattern_text(origin.itemsets, summary.representatives[tile])
    rows, size = _destination_rows(target, taken), int(scores.size[origin.clusters_in(tile)].sum())
    clusters = wording.counted(rows.height, "cluster")
    note = f"{wording.counted(size, 'pattern')} went to {clusters} on the {target.name}."
    if lost := size - int(taken.sum()):
        note += f" {lost:,} of them are below the smallest group there."
    columns = [
        Column(f"Cluster on the {target.name}", None, cell=name),
        Column("Patterns taken", "patterns", "{:,}".format),
        Column("Share", "share", wording.percent),
        Column("Its size", "size", "{:,}".format),
    ]
    table = paged_table(state, rows, columns, "Where the patterns went", sort=None, size=10)
    return card(table, title=f"Where “{chosen}” went", note=note, actions=export_menu(page, "destinations"))


@page.download("destinations")
def all_destinations(state: CompareState) -> pl.DataFrame:
    sides = _sides(state)
    if any(side.entry.not_run for side in sides) or (moves := _moves(state, *sides)) is None:
        raise SushiError("Choose a tile first.")
    _, target, _, taken = moves
    rows, itemsets = _destination_rows(target, taken), target.itemsets
    names = itemsets.catalog.patterns(itemsets.items.take(rows["position"].to_numpy()))
    return rows.select(names.alias("cluster"), "patterns", "share", "size")
