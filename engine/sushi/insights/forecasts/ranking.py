"""Which of a customer's candidates to offer, learnt from what was bought after earlier cuts, and tested."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sushi import progress
from sushi.compiled.arrays import Flags, Floats, Positions
from sushi.insights.forecasts.candidates import NOTHING, Source
from sushi.insights.forecasts.history import TooLittleHistory, after
from sushi.insights.forecasts.learner import Additive, chance_of
from sushi.insights.forecasts.purchases import Purchases
from sushi.insights.sampling import evenly
from sushi.sales.lines import day_in_words
from sushi.sales.scope import Period
from sushi.stats import Z_95
from sushi.wording import counted

MOST_LEARNT, MOST_TESTED = 3_000, 20_000
FEWEST_TAKEN = 10
CALIBRATED = 5
"""Chances are set by the take-up of so many offers each, so they do not change with the number asked for."""
BATCH = 10_000


class OfferTest(NamedTuple):
    """`k` offers each were made as of the day before `period`, from nothing that came later."""

    period: Period
    k: int
    customers: int
    take_up: float
    """The share of all those customers' offers that they bought."""
    returned: int
    hits: float
    obvious_hits: float
    """That share among the `returned`, who bought anything at all; and the same for the obvious offers."""
    margin: float
    """Half the width of the 95% interval of their difference."""
    obvious: str

    @property
    def verdict(self) -> str:
        if abs(self.hits - self.obvious_hits) <= self.margin:
            return "The difference could be chance."
        return f"{'These offers' if self.hits > self.obvious_hits else self.obvious.capitalize()} do better."

    def sentence(self) -> str:
        return (
            f"Made as of {day_in_words(self.period.first - 1)}, {self.take_up:.1%} of such offers were "
            f"bought within {counted(self.period.days, 'day')}. Among the "
            f"{counted(self.returned, 'customer')} who came back it was {self.hits:.1%}, against "
            f"{self.obvious_hits:.1%} for {self.obvious} (±{self.margin * 100:.1f} points). {self.verdict}"
        )


def days_needed(days: int) -> int:
    """The last `days` are for the backtest."""
    return days + max(3 * days // 4, 14)


class _Lesson(NamedTuple):
    signals: np.ndarray
    taken: Flags


@dataclass(frozen=True, eq=False)
class Ranker:
    order: Additive
    """Which candidates those take who do come back."""
    take_up: tuple[Additive, Additive]
    """From that, and from how active the customer is: an offer's chance, and that if they come back."""
    test: OfferTest

    @classmethod
    def fit(cls, purchases: Purchases, source_at: Callable[[int], Source], days: int, k: int) -> "Ranker":
        """Learns at one cut, is tested at the next, and then learns from both."""
        cut = purchases.span.last - days
        progress.report("Learning what was bought next", 0.05)
        # What makes one offer better than another can be learnt from fewer days, where history is short.
        window = min(days, (cut - purchases.span.first) // 2)
        early = _lesson(purchases, source_at(cut - window), window)
        progress.report("Testing on the latest days", 0.3)
        source = source_at(cut)
        first, late = Additive.fit(*early), _lesson(purchases, source, days)
        test, take_up = _tested(purchases, source, first, days, k)
        signals, taken = map(np.concatenate, zip(early, late, strict=True))
        order = Additive.fit(signals, taken)
        # Take-up was read off the first fit's scale, so the second is moved onto it.
        drift = float((order.log_odds(late.signals) - first.log_odds(late.signals)).mean())
        return cls(replace(order, intercept=order.intercept - drift), take_up, test)

    def choose(self, source: Source, customers: Positions, k: int) -> tuple[Positions, Floats]:
        """A row of goods per customer, best first and filled up with NOTHING, and both chances of each."""
        goods, chance = np.empty((len(customers), k), np.int32), np.empty((2, len(customers), k))
        for start in range(0, len(customers), BATCH):
            progress.report("Choosing offers", 0.6 + 0.3 * start / len(customers))
            rows = slice(start, start + BATCH)
            goods[rows], table = _best(source, customers[rows], self.order, k)
            chance[:, rows] = [chance_of(model.log_odds(table)) for model in self.take_up]
        return goods, np.maximum.accumulate(np.minimum.accumulate(chance, axis=2), axis=0)


def _best(source: Source, customers: Positions, order: Additive, k: int) -> tuple[Positions, Floats]:
    """The goods, and for each its log odds followed by what is known of the customer."""
    goods, signals = source.candidates(customers)
    log_odds = order.log_odds(signals)
    slots = np.argsort(np.where(goods == NOTHING, np.inf, -log_odds), axis=1, kind="stable")[:, :k]
    best = np.take_along_axis(log_odds, slots, axis=1)[:, :, None]
    about = np.repeat(source.standing.about(customers)[:, None], k, axis=1)
    return np.take_along_axis(goods, slots, axis=1), np.concatenate([best, about], axis=2)


def _lesson(purchases: Purchases, source: Source, days: int) -> _Lesson:
    customers, period = source.standing.customers, after(source.standing.cut, days)
    came, _ = purchases.bought(customers, np.empty((len(customers), 0), np.int32), period)
    customers = evenly(customers[came], MOST_LEARNT)
    goods, signals = source.candidates(customers)
    taken, is_offer = purchases.bought(customers, goods, period)[1], goods != NOTHING
    _require_both(taken[is_offer], period)
    return _Lesson(signals[is_offer], taken[is_offer])


def _tested(
    purchases: Purchases, source: Source, order: Additive, days: int, k: int
) -> tuple[OfferTest, tuple[Additive, Additive]]:
    customers, period = evenly(source.standing.customers, MOST_TESTED), after(source.standing.cut, days)
    goods, table = _best(source, customers, order, max(k, CALIBRATED))
    came, taken = purchases.bought(customers, goods, period)
    is_offer = goods != NOTHING
    sets_chances = is_offer & (np.arange(goods.shape[1]) < CALIBRATED)
    if_back = sets_chances & came[:, None]
    _require_both(taken[if_back], period)
    take_up = (
        Additive.fit(table[sets_chances], taken[sets_chances], c=1.0),
        Additive.fit(table[if_back], taken[if_back], c=1.0),
    )

    ours, made = taken[:, :k].sum(axis=1), is_offer[:, :k].sum(axis=1)
    theirs = purchases.bought(customers, source.obvious(customers, k), period)[1].sum(axis=1)
    hits = (float(each.sum() / made[came].sum()) for each in (ours, theirs))
    margin = Z_95 * float((ours - theirs)[came].std() * math.sqrt(came.sum()) / made[came].sum())
    share = float(ours.sum() / made.sum())
    return OfferTest(
        period, k, len(customers), share, int(came.sum()), next(hits), next(hits), margin, source.rival
    ), take_up


def _require_both(taken: Flags, period: Period) -> None:
    if min(taken.sum(), (~taken).sum()) < FEWEST_TAKEN:
        raise TooLittleHistory(
            f"Too few purchases from {day_in_words(period.first)} to {day_in_words(period.last)} to learn "
            "which offers are taken and which are not. Offer a coarser level, or look further ahead."
        )
