"""What to offer each customer, from their whole history and from what sells now."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import progress
from sushi.compiled.arrays import Flags, Positions
from sushi.errors import SushiError
from sushi.insights.audiences.contact import barred_ids
from sushi.insights.audiences.naming import find_named
from sushi.insights.forecasts.because import entries_of, rules_behind
from sushi.insights.forecasts.candidates import NOTHING, NewGoods, Source, UsualGoods
from sushi.insights.forecasts.history import (
    YEAR,
    TooLittleHistory,
    checked_days,
    has_history,
    require_history,
    span_of,
)
from sushi.insights.forecasts.likeness import kinds_of
from sushi.insights.forecasts.offers import Offers
from sushi.insights.forecasts.purchases import LONGEST_SILENCE, Purchases, Standing, goods_of_products
from sushi.insights.forecasts.ranking import Ranker, days_needed
from sushi.insights.rules.goods import Goods, all_goods, goods_for, offerable
from sushi.insights.rules.offer_rules import usual_min_count
from sushi.insights.rules.offers import RuleOffers, checked_offers, next_offers
from sushi.sales.catalog import Item
from sushi.sales.dataset import Dataset
from sushi.sales.gathering import Gathering
from sushi.sales.lines import day_in_words
from sushi.sales.sales import Sales
from sushi.sales.scope import Period

DEFAULT_DAYS = 60


class OfferQuestion(NamedTuple):
    """The arguments of `offers`, for whoever keeps them to ask again."""

    k: int = 3
    days: int | None = None
    again: bool = False
    level: str | None = None
    without: tuple[str, ...] = ()

    def answer(self, data: Dataset) -> Offers | RuleOffers:
        return offers(data, self.k, self.days, self.again, level=self.level, without=self.without)


def offers(
    data: Dataset,
    k: int = 3,
    days: int | None = None,
    again: bool = False,
    *,
    level: Goods | str | None = None,
    without: Iterable[Item | str] = (),
    min_count: int | None = None,
) -> Offers | RuleOffers:
    """Up to `k` goods that each customer has never bought, with the chance that they do within `days` (60).

    With `again`, those that they are due to buy again. `level` says what to offer, and `without` names
    products or whole categories to rule out. `min_count` is how often the rule in `because` must have held.
    Data without dates or customers gets `next_offers`. So does too short a history, unless `days` is given.
    """
    k, ruled_out = checked_offers(k), _ruled_out(data, without)
    goods = _goods(data, level)
    try:
        if has_offer_history(data) and goods.feature == _products(data).feature:
            found = _forecast(
                data,
                goods,
                ruled_out,
                k,
                checked_days(DEFAULT_DAYS if days is None else days),
                again,
                min_count,
            )
            return replace(found, barred=barred_ids(data.by("customer")))
        if again or days is not None:
            raise SushiError(
                f"To look ahead, offers need to know who bought which product on which day, and {data.name} "
                "does not say. Leave out the days and “again”, for offers from rules alone."
            )
        note = None
    except TooLittleHistory as lack:
        if again or days is not None:
            raise
        note = f"{lack} These offers come from rules alone, and have no chance or value."
    return replace(next_offers(data, k, goods, min_count, ruled_out=ruled_out), note=note)


def has_offer_history(data: Dataset) -> bool:
    """Whether offers can be forecast, rather than be read from rules: for customers, not single orders."""
    is_by_order = data.scope.insists
    return (
        has_history(data)
        and data.sales is not None
        and data.sales.product_feature is not None
        and not is_by_order
    )


def offer_levels(data: Dataset) -> dict[str, Goods]:
    """What can be offered, by name; the default first."""
    if not has_offer_history(data):
        return offerable(data.people())
    return {name: g for name, g in all_goods(data.catalog).items() if g.feature == _products(data).feature}


def readable_level(data: Dataset) -> str | None:
    """Where the default level holds bare codes, the finest that has names."""
    catalog, levels = data.catalog, offer_levels(data)
    named = next(
        (name for name, goods in levels.items() if not catalog.bare_codes[goods.flags(catalog)].any()), None
    )
    return None if named == next(iter(levels), None) else named


def _products(data: Dataset) -> Goods:
    assert data.sales is not None and data.sales.product_feature is not None
    return Goods(feature=data.sales.catalog.features[data.sales.product_feature].name)


def _goods(data: Dataset, level: Goods | str | None) -> Goods:
    if not has_offer_history(data):
        return goods_for(data.people(), level)
    if not isinstance(level, str):
        return level or _products(data)
    named = {name.lower(): goods for name, goods in offer_levels(data).items()}
    return named.get(level.strip().lower()) or goods_for(data.people(), level)


def _ruled_out(data: Dataset, without: Iterable[Item | str]) -> Flags:
    catalog, names = data.catalog, [without] if isinstance(without, str) else without
    return catalog.under(
        find_named(catalog, name) if isinstance(name, str) else catalog.find(name) for name in names
    )


def _forecast(
    data: Dataset, goods: Goods, ruled_out: Flags, k: int, days: int, again: bool, min_count: int | None
) -> Offers:
    sales = data.sales
    assert sales is not None
    span = span_of(data)
    require_history(span, days, days_needed)
    purchases = Purchases.of(sales, goods.flags(sales.catalog), span, data.scope.period)
    allowed, kinds = ~ruled_out[purchases.items], [] if again else kinds_of(sales.catalog, purchases.items)
    if not allowed.any():
        raise SushiError("Everything is ruled out, so there is nothing to offer.")
    by_season = days <= YEAR <= span.days - 2 * days

    def source_at(cut: int) -> Source:
        standing = Standing.at(purchases, cut, days)
        if not len(standing.customers):
            raise TooLittleHistory(f"No known customer had bought any of these by {day_in_words(cut)}.")
        # What is ruled out today still has something to teach.
        may_offer = standing.on_sale & allowed if cut == span.last else standing.on_sale
        return UsualGoods(standing, may_offer) if again else NewGoods(standing, may_offer, kinds, by_season)

    ranker, source = Ranker.fit(purchases, source_at, days, k), source_at(span.last)
    people, standing = Gathering(sales.ledger, "customer", data.scope.period), source.standing
    table, chance = ranker.choose(source, people.keys, k)
    owner, place = np.nonzero(table != NOTHING)
    chosen = pl.DataFrame(
        {
            "owner": owner.astype(np.int32),
            "rank": place + 1,
            "good": table[owner, place],
            "chance": chance[0, owner, place],
            "chance_if_back": chance[1, owner, place],
        }
    )
    progress.report("Finding the reasons", 0.9)
    keys, good = people.keys[owner], table[owner, place]
    if again:
        reasons = _repeats(standing, keys, good)
    else:
        until = data.scope.period and Period(int(sales.lines.day.min()), data.scope.period.last)
        total = len(Gathering(sales.ledger, "customer", until) if until else people)
        because, measures = rules_behind(standing, keys, good, total, min_count or usual_min_count(total))
        reasons = pl.DataFrame(
            {
                "because": because,
                "confidence": measures.confidence,
                "lift": measures.lift,
                "count": measures.both,
            }
        )
    worth = "margin" if sales.has_costs else "price" if sales.has_money else None
    gone = np.count_nonzero((standing.tallies.times > 0) & ~standing.on_sale)
    about = _about_goods(sales, purchases.items, span.last)
    return Offers(
        people.ids(),
        about,
        chosen.hstack(reasons),
        days,
        span.last,
        again,
        ranker.test,
        worth,
        sales.currency,
        int(gone),
    )


def _repeats(standing: Standing, customers: Positions, goods: Positions) -> pl.DataFrame:
    """The rule is that whoever has bought it buys it again."""
    held, entries = standing.holdings, entries_of(standing, customers, goods)
    count = standing.repeaters[goods]
    figures = {
        "confidence": count / standing.buyers[goods],
        "count": count,
        "times": held.times[entries],
        "ago": held.last[entries],
    }
    return pl.DataFrame(figures).with_columns(because=pl.lit(NOTHING), lift=pl.lit(None, pl.Float64))


def _about_goods(sales: Sales, items: Positions, last_day: int) -> pl.DataFrame:
    """A piece's worth is the median of the latest months, which no discount or typing error moves."""
    catalog, lines = sales.catalog, sales.lines
    each = pl.repeat(None, len(items), dtype=pl.Float64, eager=True)
    if sales.has_money:
        recent = lines.is_purchase & (lines.day >= last_day - LONGEST_SILENCE) & (lines.day <= last_day)
        sold = lines.take(np.flatnonzero(recent))
        amounts = sold.amount - sold.cost if sales.has_costs else sold.amount
        pieces = pl.DataFrame(
            {
                "good": goods_of_products(sales, items)[sold.product],
                "each": amounts / sold.quantity if len(sold.quantity) else amounts,
            }
        )
        usual = pieces.filter(pl.col("good") >= 0).fill_nan(None).group_by("good").median()
        each.scatter(usual["good"], usual["each"])
    about = pl.DataFrame({"item": items, "offer": catalog.frame["name"].gather(items), "each": each})
    has_codes = catalog.codes is not None and catalog.codes.gather(items).count()
    return (
        about.with_columns(code=catalog.codes.gather(items))
        if catalog.codes is not None and has_codes
        else about
    )
