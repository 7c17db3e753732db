"""Each customer's offers: looking one up, and the list to download."""

from functools import partial

import flask
import polars as pl
from dash import Output

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.audiences.lists import ListSettings
from sushi.insights.forecasts.offering import OfferQuestion
from sushi.insights.forecasts.offers import Offers
from sushi.insights.rules.sentences import likelihood
from sushi_dashboard.components.list_form import FOR_EDITORS, LIST_FIELDS, list_contents, list_line
from sushi_dashboard.components.lists import list_response
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.tables import Column, Row, table
from sushi_dashboard.pages.offers.state import QUESTION, FromRules, OfferState, chosen, page
from sushi_dashboard.services import jobs
from sushi_dashboard.services.lists import RulesInForce, release_table, rules_for
from sushi_dashboard.services.people import can, require
from sushi_dashboard.services.sources import SourceRef
from sushi_dashboard.services.waiting import wait

ROUTE = "/download/offers/list"


def reason(row: Row) -> Node:
    share = wording.percent(row["confidence"])
    if row["lift"] is None:
        own = f"They {row['because']}. " if row["because"] else ""
        return f"{own}{share} of its buyers bought it again."
    if row["because"] is None:
        return f"It is popular: {share} of all have it."
    return [f"{share} of those with ", tag("strong", row["because"]), f" have it, {likelihood(row['lift'])}."]


@page.view(
    Output("offers-person", "children"),
    Output("offers-lookup", "hidden"),
    ignores=OfferState.all_but(*QUESTION, "customer"),
)
def person(state: OfferState) -> tuple[Node, bool]:
    if not isinstance(found := state.found(), Offers) or not len(found) or not can("editor"):
        return None, True
    customer = (state.customer or "").strip() or found.take(slice(1)).item(0, 0)
    if (offers := found.made_to(customer)).is_empty():
        return static(
            tag("p.muted", f"There is no offer for “{customer}”. Check the id, and the period.")
        ), False
    columns = [
        Column(f"For {customer}", "offer"),
        Column("Chance", "chance", wording.percent),
        *[Column("Value", "value", partial(wording.money, currency=found.currency))] * bool(found.worth),
        Column("Why", None, cell=reason),
    ]
    return table(offers.to_dicts(), columns, "One customer's offers"), False


def _everyones(source: SourceRef, found: Offers | FromRules | str, k: int) -> pl.DataFrame:
    if isinstance(found, str):
        raise SushiError(found)
    return (found if isinstance(found, Offers) else found.offers(source, k)).to_frame(everyone=True)


def contents(
    source: SourceRef, question: OfferQuestion, settings: ListSettings, contact: RulesInForce
) -> tuple[str, bool]:
    offers = _everyones(source, jobs.cached(chosen, source, question), question.k)
    return list_contents(source, offers[:, :1], settings, contact)


@page.view(Output("offers-list", "children"), ignores=OfferState.all_but(*QUESTION, *LIST_FIELDS))
def listed(state: OfferState) -> Node:
    if isinstance(state.found(), str):
        return None
    if not can("editor"):
        return FOR_EDITORS
    source = state.source_ref()
    return list_line(
        ROUTE, *wait(jobs.run, contents, source, state.question(), state.list_settings(), rules_for(source))
    )


@page.routes.get(ROUTE)
def send() -> flask.Response:
    require("editor")
    state = OfferState.from_request()
    source = state.source_ref()
    offers, what = _everyones(source, state.found(), state.offers), f"Offers for everyone ({state.file})"
    released = release_table(source, offers, what, state.question()._asdict(), state.list_settings())
    return list_response(released, "offers", state.file)
