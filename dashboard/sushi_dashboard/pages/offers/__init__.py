"""/offers: what to offer whom, ranked by the money in it."""

from functools import partial

import dash_mantine_components as dmc
import flask
import numpy as np
import polars as pl
from dash import Output, html
from werkzeug.wrappers import Response

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.audiences.definition import Audience
from sushi.insights.forecasts.conditions import by_offer
from sushi.insights.forecasts.history import HORIZONS
from sushi.insights.forecasts.offering import (
    DEFAULT_DAYS,
    OfferQuestion,
    has_offer_history,
    offer_levels,
    readable_level,
)
from sushi.insights.forecasts.offers import Offers
from sushi.sales.lines import day_in_words
from sushi_dashboard.components.blocks import aria, card, empty_state, frame, group, notice, slot, stat
from sushi_dashboard.components.controls import bound, segments, select, slider
from sushi_dashboard.components.icons import icon
from sushi_dashboard.components.items import item_picker, item_tokens
from sushi_dashboard.components.list_form import list_card
from sushi_dashboard.components.markup import Node, sets, tag
from sushi_dashboard.components.tables import Column, Row, export_menu, paged_table
from sushi_dashboard.pages.offers import from_rules
from sushi_dashboard.pages.offers.people import reason
from sushi_dashboard.pages.offers.state import QUESTION, FromRules, OfferState, chosen, page
from sushi_dashboard.services import jobs
from sushi_dashboard.services.lists import RulesInForce, rules_for
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.waiting import wait

PAGE_SIZE = 10


@page.routes.before_app_request
def moved_from_rules() -> Response | None:
    """Links to the rules page's third tab, whose settings have the same names here."""
    request = flask.request
    if request.path.rstrip("/") == "/rules" and request.args.get("tab") == "offers":
        return flask.redirect(f"{page.path}?{request.query_string.decode(errors='replace')}")
    return None


@page.layout
def layout(state: OfferState) -> Node:
    data = load_dataset(state.source_ref())
    is_dated, levels = has_offer_history(data), {name: wording.spoken(name) for name in offer_levels(data)}
    horizons = {
        str(days): wording.counted(days, "day") for days in sorted({*HORIZONS, state.days or DEFAULT_DAYS})
    }
    lookup = dmc.TextInput(placeholder="A customer's id", debounce=True, **aria(label="Customer"))
    results = [
        slot("offers-ranking", 480),
        html.Div(
            card(
                slot("offers-person", 120),
                title="One customer's offers",
                actions=bound(state, "customer", lookup),
            ),
            id="offers-lookup",
            hidden=True,
        ),
        list_card(
            page,
            state,
            f"Each {data.unit}'s offers, with the reason for each. A control group is held back at random.",
        ),
    ]
    return frame(
        slot("offers-totals", 90),
        html.Div(results, id="offers-results", className="stack"),
        title="Offers",
        lead=f"What to offer each {data.unit} next, and which offers are worth most.",
        actions=segments(state, "kind", "Kind of offer", {"new": "New to them", "again": "Due again"})
        if is_dated
        else None,
        sidebar=[
            group(
                "Offers",
                slider(state, "offers", "Offers for each", range(1, 11)),
                select(state, "level", "What to offer", levels, readable_level(data) or next(iter(levels)))
                if len(levels) > 1
                else None,
                select(state, "days", "Bought within", horizons, str(DEFAULT_DAYS)) if is_dated else None,
            ),
            group(
                "Rule out",
                item_picker(state, "without", "Never offer", "A product or a category"),
                html.Div(id="offers-gone"),
            ),
        ],
    )


def opportunities(
    source: SourceRef, question: OfferQuestion, contact: RulesInForce
) -> tuple[pl.DataFrame, int]:
    """Among those whom the contact rules allow; and how many they bar."""
    found, barred = jobs.cached(chosen, source, question), contact.rules.barred(load_dataset(source))
    assert isinstance(found, Offers)
    is_barred = np.any([np.zeros(len(found.ids), np.bool_), *barred.values()], axis=0)
    return found.opportunities(~is_barred), int(is_barred.sum())


def _opportunities(state: OfferState) -> tuple[pl.DataFrame, int]:
    source = state.source_ref()
    return wait(jobs.run, opportunities, source, state.question(), rules_for(source))


@page.view(
    Output("offers-totals", "children"),
    Output("offers-gone", "children"),
    Output("offers-results", "hidden"),
    ignores=OfferState.all_but(*QUESTION),
)
def totals(state: OfferState) -> tuple[Node, Node, bool]:
    if isinstance(found := state.found(), str):
        return empty_state("No offers", found), None, True
    if isinstance(found, FromRules):
        return (
            html.Div(
                [notice(found.note) if found.note else None, from_rules.tested(state)], className="stack"
            ),
            None,
            False,
        )
    ranked, test = _opportunities(state)[0], found.test
    sums, within = (
        ranked.select("customers", "buyers", "value").sum().row(0),
        wording.counted(found.days, "day"),
    )
    stats = [
        stat(f"{sums[0]:,}", "Offers", f"as of {day_in_words(found.as_of)}"),
        stat(f"{sums[1]:,.0f}", "Expected to be bought", f"within {within}"),
        stat(
            wording.money(sums[2], found.currency),
            "Their " + ("margin" if found.worth == "margin" else "revenue"),
            "at one piece each",
        )
        if found.worth
        else None,
        stat(
            f"{test.hits:.1%}",
            "Taken in the test",
            f"by those who came back, against {test.obvious_hits:.1%} for {test.obvious}",
        ),
    ]
    method = f"{test.sentence()} Whether making an offer adds sales takes a control group to tell."
    gone = (
        f"Never offered either: {found.discontinued:,} that stopped selling." if found.discontinued else None
    )
    body = [html.Div(stats, className="stats"), html.P(method, className="hint")]
    return html.Div(body, className="stack"), html.P(gone, className="hint"), False


@page.view(Output("offers-ranking", "children"), ignores=OfferState.all_but(*QUESTION, "sort", "page"))
def ranking(state: OfferState) -> Node:
    if isinstance(found := state.found(), str):
        return None
    if isinstance(found, FromRules):
        ranked, title, note = found.totals, "What would be offered", "Nobody gets what they have."
        figures = [
            Column("Made to", "offered", "{:,}".format),
            Column("By a rule", "by_rule", "{:,}".format, hint="The others get it because it is popular"),
        ]
    else:
        ranked, barred = _opportunities(state)
        title, figures = "Opportunities", _money_columns(state, found)
        note = "Customers who can be reached × take-up" + f" × {found.worth}" * bool(found.worth) + "."
        note += f" The contact rules leave out {wording.counted(barred, 'customer')}." * bool(barred)
    columns = [
        Column("Offer", "offer"),
        *figures,
        Column("Commonest reason", None, cell=reason),
        Column("", None, cell=partial(_rule_out, state)),
    ]
    body = paged_table(state, ranked, columns, title, size=PAGE_SIZE)
    nothing = empty_state("Nothing is left to offer", "Choose a finer level, or rule out less.")
    return card(
        body if len(ranked) else nothing, title=title, note=note, actions=export_menu(page, "opportunities")
    )


def _money_columns(state: OfferState, found: Offers) -> list[Column]:
    question, money = state.question(), partial(wording.money, currency=found.currency)

    def audience(row: Row) -> Node:
        address = state.link("/audiences", who=Audience.of(by_offer(question, row["offer"])).token())
        return tag("a", f"{row['customers']:,}", href=address, title="Open as an audience")

    columns = [
        Column("Customers", "customers", str, audience, "Those who get this offer and may be contacted"),
        Column("Take-up", "take_up", wording.percent, hint="Their mean chance of buying it"),
    ]
    if not found.worth:
        return [*columns, Column("Buyers", "buyers", "{:,.1f}".format)]
    each = Column(found.worth.capitalize(), "each", money, hint="Of one piece")
    return [*columns, each, Column("Value", "value", money)]


def _rule_out(state: OfferState, row: Row) -> Node:
    tokens = item_tokens(load_dataset(state.source_ref()).catalog, [row["item"]])
    words = f"Never offer {row['offer']}"
    return tag(
        "button.link",
        icon("close", 14),
        aria_label=words,
        title=words,
        **sets(without=[*state.without, *tokens]),
    )


@page.download("opportunities")
def every_opportunity(state: OfferState) -> pl.DataFrame:
    if isinstance(found := state.found(), str):
        raise SushiError(found)
    return (found.totals if isinstance(found, FromRules) else _opportunities(state)[0]).drop("item")
