"""Who will buy in the next so many days, and for how much, from how they have bought so far."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sushi import progress
from sushi.compiled.arrays import Flags, Floats, Positions
from sushi.insights.forecasts.backtest import Backtest
from sushi.insights.forecasts.history import (
    YEAR,
    TooLittleHistory,
    Visits,
    after,
    require_history,
)
from sushi.insights.forecasts.learner import Additive, boosted_trees, chance_of
from sushi.insights.forecasts.reasons import Reasons, Strongest, Wording, phrased
from sushi.sales.lines import day_in_words
from sushi.sales.sales import Sales
from sushi.sales.scope import Period
from sushi.wording import counted, money

HALF_LIVES = (15, 45, 120)
LESSONS = 4
MOST_LEARNERS = 30_000
FEWEST_OF_EACH = 10
EVEN_BLEND = 20_000
"""The number of customers from which the trees count as much as the additive model."""

# How lately and how often someone buys overlap too much for either's effect to mean anything alone.
_ACTIVITY, _VALUE, _BREADTH, _RETURNS = range(4)
_TOPICS = np.array([*[_ACTIVITY] * 5, _VALUE, _BREADTH, _RETURNS], np.int32)


class Habits(NamedTuple):
    """Of the customers who had bought by a cut, as seen from it."""

    customers: Positions
    recency: Floats
    tenure: Floats
    visits: Floats
    lines: Floats
    returns: Floats
    spend: Floats
    recent_visits: list[Floats]
    recent_spend: list[Floats]
    """Per half-life, with older days counting less."""

    @classmethod
    def at(cls, visits: Visits, first_day: int, cut: int) -> "Habits":
        rows = visits.day <= cut
        owner, age, amount = visits.customer[rows], cut - visits.day[rows], visits.amount[rows]
        bought = visits.lines[rows] > 0
        buyer, bought_ago = owner[bought], age[bought]
        customers, starts, counts = np.unique(buyer, return_index=True, return_counts=True)

        def total(weights: np.ndarray) -> Floats:
            return np.bincount(owner, weights, visits.n_customers)[customers].astype(np.float64)

        # Early cuts see a shorter past. Uncorrected, everyone would seem to buy more as time goes on.
        fading = [0.5 ** (np.arange(max(cut - first_day, 0) + 2) / half_life) for half_life in HALF_LIVES]
        weights = [fade / (1 - fade[-1]) for fade in fading]
        return cls(
            customers,
            bought_ago[starts + counts - 1].astype(np.float64),
            bought_ago[starts].astype(np.float64),
            counts.astype(np.float64),
            total(visits.lines[rows]),
            total(visits.has_refund[rows]),
            total(amount).clip(0),
            [total(weight[age] * bought) for weight in weights],
            [total(weight[age] * amount).clip(0) for weight in weights],
        )

    @property
    def rate(self) -> Floats:
        """Later visits per day, drawn towards a low rate for those who have only just come."""
        return (self.visits - 0.5) / (self.tenure + 30)

    def table(self) -> Floats:
        """Its columns are about the `_TOPICS`."""
        short, medium, long = np.log1p(self.recent_visits)
        each = np.log1p([self.spend / self.visits, self.lines / self.visits, self.returns])
        return np.column_stack([np.sqrt(self.recency), short, medium, long, np.log(self.rate), *each])

    def table_for_trees(self) -> Floats:
        """With the usual gap between visits, and how far through it they are."""
        gap = (self.tenure - self.recency) / np.maximum(self.visits - 1, 1)
        return np.column_stack([self.table(), gap, gap - self.recency])

    def table_for_spend(self) -> Floats:
        sizes = np.log1p([self.spend / self.visits, self.recent_spend[-1], self.recent_visits[-1]])
        return np.column_stack([*sizes, np.log(self.rate), np.sqrt(self.recency)])

    def rfm(self) -> Floats:
        """The trade's rule of thumb: the sum of the fifths by recency, frequency and spend."""
        ranks = [pl.Series(column).rank().to_numpy() for column in (-self.recency, self.visits, self.spend)]
        return np.ceil(5 * np.array(ranks) / len(self.customers)).sum(axis=0)


class _Lesson(NamedTuple):
    """Habits at a cut, and what those customers did next."""

    habits: Habits
    bought: Flags
    spent: Floats

    @classmethod
    def at(cls, visits: Visits, first_day: int, days: int, cut: int) -> "_Lesson":
        habits, (bought, spent) = Habits.at(visits, first_day, cut), visits.within(after(cut, days))
        return cls(habits, bought[habits.customers], spent[habits.customers])


@dataclass(frozen=True, eq=False)
class _Spend:
    """What a customer spends if they do buy: a Poisson regression, whose total is right where it learnt."""

    model: Any
    lowest: Floats
    highest: Floats
    unit: float

    @classmethod
    def fit(cls, table: Floats, spent: Floats, net_total: float) -> "_Spend | None":
        from sklearn.linear_model import PoissonRegressor

        if net_total <= 0 or not (spent > 0).any():
            return None
        # One huge order must not set the slopes. It still counts in the total, as do returns.
        tamed = spent.clip(0, np.quantile(spent[spent > 0], 0.999))
        model = PoissonRegressor(alpha=1e-3, solver="newton-cholesky").fit(table, tamed / tamed.mean())
        return cls(model, table.min(axis=0), table.max(axis=0), net_total / len(spent))

    def predict(self, table: Floats) -> Floats:
        return self.model.predict(table.clip(self.lowest, self.highest)) * self.unit


@dataclass(frozen=True, eq=False)
class Forecaster:
    additive: Additive
    trees: Any
    share_of_trees: float
    spend: _Spend | None
    shift: float = 0.0
    factor: float = 1.0
    """What the season adds to the log odds, and by what it multiplies spend."""

    @classmethod
    def fit(cls, visits: Visits, first_day: int, cut: int, days: int) -> "Forecaster":
        """From the last few stretches of `days` that were over by the cut. Nothing later is read."""
        visits = visits.thinned(MOST_LEARNERS)
        lesson_at = partial(_Lesson.at, visits, first_day, days)
        cuts = [cut - days - step * 7 * max(days // 21, 2) for step in range(LESSONS)]
        cuts = cuts[:1] + [day for day in cuts[1:] if day - first_day >= days / 2]
        forecaster = cls._from([lesson_at(day) for day in cuts], cut)
        if cuts[-1] - YEAR - first_day < days / 2 or days > YEAR:
            return forecaster
        # A year ago, the days that are coming differed so much from those that were learnt from.
        coming = forecaster._errors([lesson_at(cut - YEAR)])
        learnt = forecaster._errors([lesson_at(day - YEAR) for day in cuts])
        return replace(forecaster, shift=coming[0] - learnt[0], factor=coming[1] / learnt[1])

    def predict(self, habits: Habits) -> tuple[Floats, Floats]:
        """Each customer's chance of buying, and their expected spend."""
        trees = self.trees.decision_function(habits.table_for_trees())
        additive = self.additive.log_odds(habits.table())
        log_odds = additive + self.share_of_trees * (trees - additive)
        if_buying = self.spend.predict(habits.table_for_spend()) if self.spend else 0.0
        chance = chance_of(log_odds + self.shift)
        usual = chance_of(log_odds) @ np.broadcast_to(if_buying, len(chance))
        spend = chance * if_buying
        return chance, spend * (self.factor * usual / spend.sum() if usual else 0.0)

    @classmethod
    def _from(cls, lessons: list[_Lesson], cut: int) -> "Forecaster":
        bought = np.concatenate([lesson.bought for lesson in lessons])
        spent = np.concatenate([lesson.spent for lesson in lessons])
        _require_both(bought, f"up to {day_in_words(cut)}")
        table, for_trees, for_spend = (
            np.vstack([view(lesson.habits) for lesson in lessons])
            for view in (Habits.table, Habits.table_for_trees, Habits.table_for_spend)
        )
        customers = len(lessons[0].bought)
        return cls(
            Additive.fit(table, bought),
            boosted_trees(for_trees, bought, rounds=50, leaves=10),
            customers / (customers + EVEN_BLEND),
            _Spend.fit(for_spend[bought], spent[bought], spent.sum()),
        )

    def _errors(self, lessons: list[_Lesson]) -> tuple[float, float]:
        """By how much the truth lay above the forecast: in log odds, and as a ratio of spend."""
        lessons = [lesson for lesson in lessons if len(lesson.bought)]
        if not lessons:
            return 0.0, 1.0
        chance, spend = np.hstack([self.predict(lesson.habits) for lesson in lessons])
        bought, spent = np.hstack([lesson[1:] for lesson in lessons])
        # One step of Newton's method, held back a little where customers are few.
        shift = (bought - chance).sum() / (chance @ (1 - chance) + FEWEST_OF_EACH)
        ratio = spent.sum() / spend.sum() if spend.any() else 1.0
        return float(shift), float(np.clip(ratio, 0.25, 4))


class Buying(NamedTuple):
    figures: pl.DataFrame
    reasons: Reasons
    backtest: Backtest


def forecast_buying(sales: Sales, span: Period, days: int, customers: Positions) -> Buying:
    """For some of `sales.customers`, ascending. Who has made no dated purchase gets blanks."""
    require_history(span, days)
    visits = Visits.of(sales, span)
    progress.report("Testing on the latest days", 0.1)
    habits = Habits.at(visits, *span)
    is_listed = np.isin(habits.customers, customers)
    away = np.inf if is_listed.all() else habits.recency[is_listed].max(initial=0)
    backtest = _backtest(visits, span, days, sales.has_money, away)
    progress.report("Scoring customers", 0.55)
    forecaster = Forecaster.fit(visits, span.first, span.last, days)
    chance, spend = forecaster.predict(habits)
    figures = pl.DataFrame({"chance": chance})
    if sales.has_money:
        last_year = visits.within(Period(span.last - YEAR, span.last))[1][habits.customers].clip(0)
        usual = last_year * days / (habits.tenure + 1).clip(min(days, YEAR + 1), YEAR + 1)
        figures = figures.with_columns(expected_spend=spend, value_at_risk=(1 - chance) * usual)
    figures = figures.with_columns(days_since_purchase=habits.recency.astype(np.int32))

    strongest = Strongest.of(forecaster.additive.effects(habits.table(), _TOPICS))
    reasons = Reasons.of(strongest, _words(habits, sales.currency))
    place = np.full(visits.n_customers, len(chance))
    place[habits.customers] = np.arange(len(chance))
    blank = figures.clear(1)
    return Buying(pl.concat([figures, blank])[place[customers]], reasons.take(place[customers]), backtest)


def _backtest(visits: Visits, span: Period, days: int, has_money: bool, away: float) -> Backtest:
    """A period's customers bought lately, so the test is of those who had been `away` no longer than they."""
    cut = span.last - days
    forecaster = Forecaster.fit(visits, span.first, cut, days)
    habits, bought, spent = _Lesson.at(visits, span.first, days, cut)
    _require_both(bought, f"in the last {counted(days, 'day')}")
    chance, spend = forecaster.predict(habits)
    rival, is_like = habits.rfm(), habits.recency <= away
    if min((is_like & bought).sum(), (is_like & ~bought).sum()) >= FEWEST_OF_EACH:
        chance, spend, spent, rival = (figure[is_like] for figure in (chance, spend, spent, rival))
        bought = bought[is_like]
    backtest = replace(Backtest.of(chance, bought, "RFM", rival), period=after(cut, days))
    if not has_money:
        return backtest
    return replace(backtest, predicted_spend=float(spend.sum()), actual_spend=float(spent.sum()))


def _require_both(bought: Flags, when: str) -> None:
    if bought.sum() < FEWEST_OF_EACH:
        raise TooLittleHistory(
            f"Too few customers bought again {when} to tell who does. Look further ahead, or use more data."
        )
    if (~bought).sum() < FEWEST_OF_EACH:
        raise TooLittleHistory(
            f"Too few customers stayed away {when} to tell who does. Look fewer days ahead, or use more data."
        )


def _words(habits: Habits, currency: str | None) -> list[Wording]:
    def activity(visits: int, months: int, days: int) -> str:
        when = f"{counted(days, 'day')} ago" if days else "on the final day"
        if visits == 1:
            return f"bought only once, {when}"
        return f"bought on {visits:,} days in {counted(months, 'month')}, last {when}"

    def value(amount: int) -> str:
        return f"spends {money(amount, currency).removesuffix('.00')} a visit"

    def returns(count: int) -> str:
        return f"had refunds on {counted(count, 'day')}" if count else "had no refund"

    def whole(numbers: Floats) -> np.ndarray:
        return np.rint(numbers).astype(np.int64)

    return [
        phrased(activity, *map(whole, (habits.visits, np.ceil((habits.tenure + 1) / 30.5), habits.recency))),
        phrased(value, whole(habits.spend / habits.visits)),
        phrased(lambda lines: f"buys {counted(lines, 'item')} a visit", whole(habits.lines / habits.visits)),
        phrased(returns, whole(habits.returns)),
    ]
