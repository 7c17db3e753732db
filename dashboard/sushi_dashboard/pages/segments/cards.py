"""One segment as a card, and all of them as a chart."""

from typing import Any

from sushi import wording
from sushi.export.report.pins import Pin
from sushi.insights.segments.segments import Segment, Segments
from sushi_dashboard.components import palette
from sushi_dashboard.components.colouring import Shade
from sushi_dashboard.components.figures import literal
from sushi_dashboard.components.groups import Group, facts_table, group_card, sizes_chart
from sushi_dashboard.components.markup import Node, tag
from sushi_dashboard.components.names import Renaming
from sushi_dashboard.components.segments import NAMES
from sushi_dashboard.pages.scores.shades import score_shade, score_titles
from sushi_dashboard.pages.segments.state import SegmentsState
from sushi_dashboard.services.sources import SourceRef, load_dataset


def segment_card(state: SegmentsState, found: Segments, place: int) -> Node:
    segment, worth = found[place], _worth(found, found[place])
    likes = [
        (like.label, wording.percent(like.share), wording.percent(like.other_share)) for like in segment.likes
    ]
    heading = "What they over-buy, as a share of purchases" if found.of_goods else "What sets them apart"
    liked = wording.listed(f"{label} ({own} against {others})" for label, own, others in likes[:3])
    pin = Pin(
        title=f"Segment: {segment.name}",
        figure=wording.counted(segment.count, found.unit),
        claim=f"are {wording.percent(segment.count / len(found.ids))} of all"
        + f", with {worth}" * bool(worth),
        detail=segment.meaning or f"{heading}: {liked}." * bool(liked),
    )
    return group_card(
        state,
        Group(found.audience(place), _source(state, found), pin, segment.count, len(found.ids), note=worth),
        tag("p", segment.meaning) if segment.meaning else None,
        facts_table("Share of their purchases" if found.of_goods else heading, likes),
        renaming=Renaming(NAMES, segment.key, place + 1, state.renaming == place + 1),
    )


def shares_chart(state: SegmentsState, found: Segments) -> Node:
    summary, source = found.summary(), _source(state, found)

    def bars(name: str, column: str, colour: str) -> dict[str, Any]:
        shares = summary[column].to_list()
        text = [wording.percent(max(share, 0)) for share in shares]
        return {"name": f"Share of {name}", "x": shares, "text": text, "marker": {"color": colour}}

    series = [bars(wording.plural(found.unit), "share", palette.ACCENT)]
    if state.colour and state.colour in score_titles(data := load_dataset(source)):
        shade = score_shade(state.colour, source)
        series[0] |= _shaded(shade, found.means(data.ids, shade.values), series[0]["x"])
    elif summary["revenue_share"].count():
        series.append(bars("revenue", "revenue_share", palette.category(1)))
    links = [
        state.link("/audiences", who=found.audience(place).token(), by=None, period=source.period)
        for place in range(len(found))
    ]
    return sizes_chart("Sizes of the segments", found.names, links, *series)


def _shaded(shade: Shade, means: list[float | None], shares: list[float]) -> dict[str, Any]:
    """A bar's length stays its share of the customers."""
    known = [shade.middle if mean is None else mean for mean in means]
    written = ["unknown" if mean is None else shade.write(mean) for mean in means]
    ends = [min(known), max(known)]
    legend = {
        "title": {"text": literal(f"{shade.name}, on average"), "side": "top"},
        "orientation": "h",
        "thickness": 8,
        "len": 0.5,
        "tickvals": ends,
        "ticktext": [shade.write(mark) for mark in ends],
    }
    scale = [[0, palette.LOW], [0.5, palette.NEUTRAL], [1, palette.HIGH]]
    return {
        "marker": {"color": known, "colorscale": scale, "cmid": shade.middle, "colorbar": legend},
        "text": [
            f"{wording.percent(share)} · scores {mean}" for share, mean in zip(shares, written, strict=True)
        ],
    }


def _source(state: SegmentsState, found: Segments) -> SourceRef:
    """Stages count everyone who had bought by the period's end, and so must the pages that they lead to."""
    return state.source_ref().within(found.period and found.period.name)


def _worth(found: Segments, segment: Segment) -> str:
    if segment.revenue is None or not found.revenue or min(segment.revenue, found.revenue) < 0:
        return "" if segment.revenue is None else wording.money(segment.revenue, found.currency)
    share = wording.percent(segment.revenue / found.revenue)
    return f"{share} of revenue ({wording.money(segment.revenue, found.currency)})"
