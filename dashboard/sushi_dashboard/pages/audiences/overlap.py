"""Several audiences side by side: who is in which, and what each keeps when nobody may be in two."""

import string
import textwrap
from typing import Any

import numpy as np
import polars as pl
from dash import Output, html
from dash.exceptions import PreventUpdate

from sushi.errors import SushiError
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.describing import title
from sushi.insights.audiences.overlap import Overlap, overlap
from sushi_dashboard.components import palette
from sushi_dashboard.components.blocks import button, card, empty_state, notice, slot
from sushi_dashboard.components.figures import chart, figure, literal
from sushi_dashboard.components.icons import icon
from sushi_dashboard.components.markup import Node, sets, tag
from sushi_dashboard.components.tables import Column, export_menu, table
from sushi_dashboard.pages.audiences.state import AudienceState, page, referred, worked_out
from sushi_dashboard.services.sources import SourceRef, load_dataset

LETTERS = string.ascii_uppercase
REGIONS_DRAWN = 16


def layout() -> Node:
    note = "In the download, nobody is in two: each goes to the first audience that they are in."
    return card(
        slot("audiences-shared", 380),
        title="Who is in which",
        note=note,
        actions=export_menu(page, "overlap"),
    )


def _overlap(state: AudienceState) -> Overlap:
    return worked_out(overlap_in, state, *map(referred, state.overlapped()))


def overlap_in(source: SourceRef, *audiences: Audience) -> Overlap:
    return overlap(load_dataset(source), audiences)


@page.view(Output("audiences-shared", "children"), ignores=AudienceState.all_but("who", "tab", "among"))
def shared(state: AudienceState) -> Node:
    if state.tab != "overlap":
        raise PreventUpdate
    data, chosen = state.dataset(), state.overlapped()
    adders = [
        button(audience.name, "plus", **sets(among=[*chosen, reference]))
        for reference, audience in state.saved().items()
        if reference not in chosen
    ]
    if len(chosen) < 2:
        advice = "Save two or more audiences, and this shows how many they share."
        return empty_state(
            "Nothing to overlap yet", advice, *adders, button("Build one", **sets(tab=None)), symbol="target"
        )
    try:
        found = _overlap(state)
    except SushiError as error:
        names = [{"audience": title(data.catalog, referred(reference))} for reference in chosen]
        return html.Div([notice(str(error), "error"), _table(state, names, [])], className="stack")

    figures = [
        Column("Size", "size", "{:,}".format),
        Column("Only here", "only_here", "{:,}".format),
        *(Column(f"Also in {LETTERS[n]}", LETTERS[n], "{:,}".format) for n in range(len(chosen))),
        Column("Keeps", "keeps", "{:,}".format, hint="Its members in the list in which nobody is in two"),
    ]
    pairs = [
        {LETTERS[m]: None if m == n else count for m, count in enumerate(row)}
        for n, row in enumerate(found.pairs.tolist())
    ]
    rows = [row | pair for row, pair in zip(found.to_frame().to_dicts(), pairs, strict=True)]
    hidden = len(found.counts) - REGIONS_DRAWN
    return html.Div(
        [
            html.P(html.Strong(found.sentence(len(data), data.unit))),
            _table(state, rows, figures),
            html.Div([html.Span("Add", className="muted"), *adders], className="row") if adders else None,
            figure("Overlap", _picture(found), 190 + 20 * len(chosen)) if found.reach else None,
            html.P(f"The export has {hidden:,} smaller combinations too.", className="hint")
            if hidden > 0
            else None,
        ],
        className="stack",
    )


def _table(state: AudienceState, rows: list[dict[str, Any]], figures: list[Column]) -> Node:
    chosen = state.overlapped()

    def name(row: dict[str, Any]) -> Node:
        link = tag(
            "button.link", row["audience"], **sets(who=referred(chosen[row["place"]]).token(), tab=None)
        )
        return tag("span", tag("span.badge.accent", LETTERS[row["place"] % 26]), " ", link)

    def moves(row: dict[str, Any]) -> Node:
        place = row["place"]
        others = [*chosen[:place], *chosen[place + 1 :]]
        earlier = [*others[: place - 1], chosen[place], *others[place - 1 :]]
        return tag(
            "span.audience-moves",
            tag(
                "button.button.bare.up",
                icon("left"),
                aria_label=f"Put {row['audience']} earlier",
                disabled=not place,
                **sets(among=earlier),
            ),
            tag(
                "button.button.bare",
                icon("close"),
                aria_label=f"Leave out {row['audience']}",
                **sets(among=others),
            ),
        )

    columns = [Column("Audience", None, cell=name), *figures, Column("Order", None, cell=moves)]
    placed = [row | {"place": place} for place, row in enumerate(rows)]
    return html.Div(table(placed, columns, "Overlap"), className="audience-overlap")


def _picture(found: Overlap) -> dict[str, Any]:
    """An UpSet plot: a bar per combination, and under it a dot for each audience in that combination.

    Unlike circles, it is exact for any number of audiences.
    """
    regions, counts, n = found.regions[:REGIONS_DRAWN], found.counts[:REGIONS_DRAWN], len(found.names)
    is_shared = regions.sum(axis=1) > 1
    words = np.array([" and ".join(LETTERS[a] for a in np.flatnonzero(region)) for region in regions])
    bars = [
        {
            "type": "bar",
            "name": name,
            "x": np.flatnonzero(which).tolist(),
            "y": counts[which].tolist(),
            "text": [f"{count:,}" for count in counts[which]],
            "hovertext": [f"Only in {word}" for word in words[which]],
            "hoverinfo": "text",
            "textposition": "outside",
            "cliponaxis": False,
            "width": 0.6,
            "marker": {"color": colour},
        }
        for name, which, colour in (
            ("In one audience", ~is_shared, palette.ACCENT),
            ("In several", is_shared, palette.HIGH),
        )
    ]
    under = {"type": "scatter", "yaxis": "y2", "showlegend": False, "hoverinfo": "skip"}
    x, y = np.nonzero(~regions)
    absent = under | {
        "mode": "markers",
        "x": x.tolist(),
        "y": y.tolist(),
        "marker": {"color": palette.NEUTRAL, "size": 10, "opacity": 0.25},
    }
    present = [
        under
        | {
            "mode": "lines+markers",
            "x": [place] * int(region.sum()),
            "y": np.flatnonzero(region).tolist(),
            "marker": {"color": palette.HIGH if several else palette.ACCENT, "size": 12},
        }
        for place, (region, several) in enumerate(zip(regions, is_shared, strict=True))
    ]
    split, plain = 20 * n / (150 + 20 * n), {"showgrid": False, "zeroline": False}
    return chart(
        *bars,
        absent,
        *present,
        xaxis={"visible": False, "range": [-0.6, max(len(counts), 6) - 0.4]},
        yaxis={
            "domain": [split + 0.03, 1],
            "showticklabels": False,
            **plain,
        },
        yaxis2={
            "domain": [0, split],
            "range": [n - 0.5, -0.5],
            "tickvals": list(range(n)),
            "ticktext": [
                _short(f"{letter} · {name}") for letter, name in zip(LETTERS, found.names, strict=False)
            ],
            "automargin": True,
            **plain,
        },
        legend={"orientation": "h", "y": 1, "yanchor": "top", "x": 0.96, "xanchor": "right"},
        margin={"l": 44, "r": 8, "t": 22, "b": 4},
        barmode="overlay",
        showlegend=True,
    )


def _short(name: str) -> str:
    return literal(textwrap.shorten(name, 32, placeholder="…"))


@page.download("overlap")
def combinations(state: AudienceState) -> pl.DataFrame:
    """Counts only. The customers themselves leave through the download of the list."""
    found = _overlap(state)
    flags = {f"in {name}": found.regions[:, place] for place, name in enumerate(found.names)}
    return pl.DataFrame(flags | {"count": found.counts})
