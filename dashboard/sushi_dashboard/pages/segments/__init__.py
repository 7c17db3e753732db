"""/segments: each customer in exactly one group, by taste or by stage."""

import polars as pl
from dash import ALL, Input, Output, ctx, html

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.segments.purchases import levels_of, usual_level
from sushi.insights.segments.segmentation import MOST_SEGMENTS, Recipe
from sushi.insights.segments.segments import Segments
from sushi.insights.segments.stages import has_stages
from sushi.sales.scope import Period
from sushi_dashboard.components import controls
from sushi_dashboard.components.blocks import aria, button, card, frame, notice, slot
from sushi_dashboard.components.colouring import offer_audiences
from sushi_dashboard.components.groups import group_cards
from sushi_dashboard.components.markup import Node, sets
from sushi_dashboard.components.page import refresh, set_state, toast
from sushi_dashboard.components.segments import NAMES, keep, kept_audiences, kept_recipe
from sushi_dashboard.components.tables import export_menu
from sushi_dashboard.pages.scores.shades import score_titles
from sushi_dashboard.pages.segments.cards import segment_card, shares_chart
from sushi_dashboard.pages.segments.state import SegmentsState, page
from sushi_dashboard.services import store
from sushi_dashboard.services.sources import load_dataset

__all__ = ["page"]

KEEP = "segments-keep"


@page.layout
def layout(state: SegmentsState) -> Node:
    kinds = {"taste": "By taste", "stage": "By stage"}
    has_both = has_stages(load_dataset(state.source_ref().whole()))
    usual = state.model_copy(update={"kind": None}).chosen_kind()
    return frame(
        slot("segments-found", 520),
        title=page.title,
        lead="Segments: everyone in exactly one group, so that nobody is left out or written to twice.",
        actions=[
            controls.segments(state, "kind", "Segments by", kinds, usual) if has_both else None,
            export_menu(page, "segments"),
        ],
    )


@page.view(Output("segments-found", "children"))
def show(state: SegmentsState) -> Node:
    found = state.segments()
    remarks = " ".join([*found.remarks(), *_whose_revenue(found)])
    overview = card(
        shares_chart(state, found),
        html.P(remarks, className="hint") if remarks else None,
        _keeping(state, found),
        title=found.sentence() if found.are_distinct else "Sizes",
        actions=[_colours(state), *(_settings(state, found) or [])],
    )
    cards = group_cards([segment_card(state, found, place) for place in range(len(found))])
    warning = None if found.are_distinct else notice(found.sentence(), "warning")
    return html.Div([warning, overview, cards], className="stack segments")


def _whose_revenue(found: Segments) -> list[str]:
    if found.revenue is None:
        return []
    when = f"up to {found.period.title.rpartition(' to ')[2]}" if found.limits and found.period else ""
    total = wording.money(found.revenue, found.currency)
    return [" ".join(filter(None, ["Revenue is net, and of known customers only:", total, when])) + "."]


def _colours(state: SegmentsState) -> Node:
    if not (titles := score_titles(load_dataset(state.source_ref()))):
        return None
    options = {"none": "Colour by a score", **titles}
    return controls.select(state, "colour", "", options, "none", size="xs", w=200, **aria(label="Colour by"))


def _settings(state: SegmentsState, found: Segments) -> Node:
    if found.segmentation is None:
        return None
    data, usual = load_dataset(state.source_ref().whole()), kept_recipe(state.source_ref()) or Recipe()
    counts = {str(k): wording.counted(k, "segment") for k in range(2, MOST_SEGMENTS + 1)}
    levels = {level: f"by {wording.spoken(level)}" for level in levels_of(data)}
    bare = {"size": "xs", "w": 180}
    return [
        controls.select(state, "k", "", counts, str(usual.k), **bare, **aria(label="Number of segments")),
        controls.select(
            state, "level", "", levels, usual.level or usual_level(data), **bare, **aria(label="Level")
        )
        if len(levels) > 1
        else None,
    ]


def _keeping(state: SegmentsState, found: Segments) -> Node:
    if found.segmentation is None:
        return None
    recipe, kept = found.segmentation.recipe, kept_recipe(state.source_ref())
    if recipe == kept:
        when = f", as found in {Period.parse(recipe.period).title}" if recipe.period else ""
        words = f"Your team keeps these segments{when}. New customers join them, and their names stay."
        actions = [button("Find them anew", "reset", **sets(k=recipe.k, level=recipe.level))]
    else:
        words = "These are found anew when the data changes. Keep them, and next month's customers join them."
        may_keep = store.why_read_only() is None
        actions = [
            button("Keep these segments", "bookmark", id={"type": KEEP, "signs": recipe.signs})
            if may_keep
            else None,
            button("Back to the kept ones", **sets(k=None, level=None)) if kept else None,
        ]
    return html.Div([html.Span(words, className="muted"), *actions], className="row keeping")


@page.action(Input({"type": KEEP, "signs": ALL}, "n_clicks"))
def keep_these(state: SegmentsState, clicks: list[int | None]) -> None:
    if not any(clicks) or (found := state.segments().segmentation) is None:
        return
    if found.recipe.signs != ctx.inputs_list[0][0]["id"]["signs"]:
        refresh()
        raise SushiError(
            "The segments have changed since you opened this page. Look at them, and keep them then."
        )
    keep(state.source_ref(), found.recipe)
    set_state(k=None, level=None)
    refresh()
    toast("The segments are kept for your team.")


def _keep_the_named(state: SegmentsState) -> None:
    """A name would go with its segment at the next import."""
    if state.chosen_kind() == "taste" and kept_recipe(state.source_ref()) is None:
        found = state.segments().segmentation
        assert found is not None
        keep(state.source_ref(), found.recipe)


NAMES.serve(page, _keep_the_named)


@page.download("segments")
def table(state: SegmentsState) -> pl.DataFrame:
    return state.segments().summary()


offer_audiences(kept_audiences)
