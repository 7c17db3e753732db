"""/outcomes: the groups in which an outcome or a measure is unusually high or low."""

import polars as pl
from dash import Output, html

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.outcomes.groups import Outcomes, find_outcomes
from sushi.insights.outcomes.target import default_target, targets_of
from sushi_dashboard.components.blocks import card, empty_state, frame, group, notice, slot
from sushi_dashboard.components.controls import select, slider
from sushi_dashboard.components.groups import group_cards
from sushi_dashboard.components.items import item_picker
from sushi_dashboard.components.markup import Node
from sushi_dashboard.pages.outcomes.afterwards import checklist, question
from sushi_dashboard.pages.outcomes.results import headline, outcome_card, overview
from sushi_dashboard.pages.outcomes.state import ANSWERS, OutcomeState, page
from sushi_dashboard.services import jobs
from sushi_dashboard.services.refusals import or_reason
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.waiting import wait


@page.layout
def layout(state: OutcomeState) -> Node:
    has_targets = targets_of(load_dataset(state.source_ref()))
    return frame(
        slot("outcomes-groups", 480),
        title=page.title,
        lead="Outcomes: the groups that respond, leave or spend more than the rest, and those that do less.",
        sidebar=[
            group(
                "Explain",
                html.Div(id="outcomes-target", hidden=not has_targets),
                item_picker(state, "trait", "Or having a trait" if has_targets else "Having a trait"),
                slider(state, "k", "Groups each way, at most", range(1, 11)),
            ),
            group("Known only afterwards?", slot("outcomes-features", 160)),
        ],
    )


@or_reason
def searched(
    source: SourceRef, name: str, afterwards: tuple[str, ...], beforehand: tuple[str, ...], k: int
) -> Outcomes:
    """The groups, or why none can be sought."""
    data = load_dataset(source)
    return find_outcomes(data, name, afterwards=afterwards, beforehand=beforehand, k=k)


def _outcomes(state: OutcomeState) -> Outcomes | str:
    source = state.source_ref()
    return wait(
        jobs.run,
        searched,
        source,
        state.target(load_dataset(source)),
        state.afterwards,
        state.beforehand,
        state.k,
    )


@page.view(Output("outcomes-target", "children"), ignores=(*ANSWERS, "everyone"))
def targets(state: OutcomeState) -> Node:
    data = load_dataset(state.source_ref())
    names = {name: wording.titled(name) for name in targets_of(data)}
    usual = None if state.trait else default_target(data)
    return select(state, "outcome", "Outcome or measure", names, usual, placeholder="None")


@page.view(Output("outcomes-groups", "children"), Output("outcomes-features", "children"))
def groups(state: OutcomeState) -> tuple[Node, Node]:
    found, data = _outcomes(state), load_dataset(state.source_ref())
    if isinstance(found, str):
        return empty_state("Nothing to explain", found, symbol="trend"), None
    titles = {feature.name: feature.title for feature in data.catalog.features}
    unasked = [name for name in found.left_out if name not in state.afterwards]
    questions = [question(state, found, name, titles[name]) for name in unasked]
    if not (state.trait or state.outcome or targets_of(data)):
        remark = f"This data names no outcome or amount, so this is about who has “{found.name}”."
        questions.insert(0, notice(f"{remark} Choose any other trait in the settings."))
    if not found.groups:
        body = [card(empty_state("No group stands out", found.why_empty(), symbol="trend"))]
    else:
        cards = [outcome_card(state, data, found, place) for place in range(len(found.groups))]
        body = [headline(found), overview(state, data, found), group_cards(cards)]
    return html.Div([*questions, *body], className="stack"), checklist(state, found, titles)


@page.download("groups")
def all_groups(state: OutcomeState) -> pl.DataFrame:
    found = _outcomes(state)
    if isinstance(found, str):
        raise SushiError(found)
    return found.to_frame()
