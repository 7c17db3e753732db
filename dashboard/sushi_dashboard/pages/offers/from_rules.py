"""Offers for data without dates or customers: how well the rules guess."""

from dash import html

from sushi import wording
from sushi.insights.rules.scoring import OfferScore, score_offers
from sushi_dashboard.components.blocks import notice, stat
from sushi_dashboard.components.markup import Node
from sushi_dashboard.pages.offers.state import OfferState
from sushi_dashboard.services import jobs
from sushi_dashboard.services.jobs import Done, Failed, Running
from sushi_dashboard.services.refusals import or_reason
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.waiting import peek


@or_reason
def _score(ref: SourceRef, level: str | None, k: int) -> OfferScore:
    return score_offers(load_dataset(ref), k, level)


def tested(state: OfferState) -> Node:
    """The test learns the rules several times over, so the page is usable without it."""
    outcome = peek(
        jobs.run, _score, state.source_ref(), state.question().level, state.offers, background=True
    )
    if isinstance(outcome, Running):
        return _scores(["…"] * 3, ["working"] * 3, "Testing how often the offers guess right…")
    if not isinstance(outcome, Done):
        return notice(
            outcome.message if isinstance(outcome, Failed) else "The test of the offers was cancelled."
        )
    if isinstance(score := outcome.value, str):
        return notice(score)
    offers = wording.counted(score.k, "offer")
    gap = f"{(score.rules - score.popular) * 100:+.1f} points".replace("-", "−")
    notes = [
        f"guess a hidden item with {offers}",
        f"guess it with {offers}",
        f"±{score.margin * 100:.1f}. {score.verdict}",
    ]
    method = (
        f"Tested by hiding one item in each of {wording.counted(score.tested, score.unit)} that the rules "
        "had not seen. Whether making an offer adds sales is another matter, which takes a control group."
    )
    return _scores([f"{score.rules:.1%}", f"{score.popular:.1%}", gap], notes, method)


def _scores(values: list[str], notes: list[str], method: str) -> Node:
    figures = list(map(stat, values, ("Offers by rule", "The most popular for all", "Difference"), notes))
    return html.Div(
        [html.Div(figures, className="stats"), html.P(method, className="hint")], className="stack"
    )
