"""What the offers page asks for, and the job that chooses the offers."""

from typing import ClassVar, Literal, NamedTuple

import polars as pl

from sushi.insights.forecasts.offering import OfferQuestion, readable_level
from sushi.insights.forecasts.offers import Offers
from sushi.insights.rules.offer_rules import OfferRules
from sushi.insights.rules.offers import RuleOffers
from sushi_dashboard.components.list_form import LIST_FIELDS, ControlledListState, serve_list_card
from sushi_dashboard.components.page import Page
from sushi_dashboard.components.state import named_items
from sushi_dashboard.services import jobs
from sushi_dashboard.services.refusals import or_reason
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.waiting import wait

QUESTION = ("kind", "offers", "days", "level", "without", "period")


class FromRules(NamedTuple):
    """`RuleOffers` without the data set, which must not go into the cache."""

    rules: OfferRules
    totals: pl.DataFrame
    note: str | None

    def offers(self, source: SourceRef, k: int) -> RuleOffers:
        return RuleOffers(load_dataset(source), self.rules, k)


class OfferState(ControlledListState):
    kind: Literal["new", "again"] = "new"
    offers: int = 3
    days: int | None = None
    level: str | None = None
    without: tuple[str, ...] = ()
    customer: str | None = None
    sort: str = ""
    page: int = 1

    counts: ClassVar = "customers only"
    fleeting: ClassVar = {"page": ("without", "customer", *LIST_FIELDS)}

    def question(self) -> OfferQuestion:
        data = load_dataset(self.source_ref())
        catalog, level = data.catalog, self.level or readable_level(data)
        without = tuple(sorted(catalog.label(catalog.find(item)) for item in named_items(self.without)))
        return OfferQuestion(self.offers, self.days, self.kind == "again", level, without)

    def found(self) -> Offers | FromRules | str:
        return wait(jobs.run, chosen, self.source_ref(), self.question())


page = Page("/offers", "Offers", OfferState, icon="rules")
serve_list_card(page)


@or_reason
def chosen(source: SourceRef, question: OfferQuestion) -> Offers | FromRules:
    found = question.answer(load_dataset(source))
    return found if isinstance(found, Offers) else FromRules(found.rules, found.totals(), found.note)
