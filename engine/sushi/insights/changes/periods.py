"""Which two periods are compared, and what must be said about them."""

from typing import NamedTuple

from sushi.errors import SushiError
from sushi.insights.forecasts.history import has_history
from sushi.sales.dataset import Dataset
from sushi.sales.lines import day_in_words
from sushi.sales.scope import Period, month_of, months
from sushi.wording import counted

YEAR_EARLIER = "year"
"""Stands for the same period a year earlier, wherever a period to compare with is asked for."""


class Periods(NamedTuple):
    before: Period
    after: Period
    trading: Period
    """From the data's first purchase to its last."""

    @property
    def title(self) -> str:
        return f"{self.after.title} against {self.before.title}"

    def covered(self, period: Period) -> int:
        """How many of its days the data has."""
        return min(period.last, self.trading.last) - max(period.first, self.trading.first) + 1

    def remarks(self) -> list[str]:
        """Why the two are not like for like, if they are not."""
        remarks = [
            f"The data has only {self.covered(period)} of the {period.days} days of {period.title}."
            for period in (self.after, self.before)
            if self.covered(period) < period.days
        ]
        if not remarks and self.after.days != self.before.days:
            remarks.append(
                f"{self.after.title} has {counted(self.after.days, 'day')}, "
                f"and {self.before.title} has {self.before.days}."
            )
        return remarks


def has_periods(data: Dataset) -> bool:
    """Whether it has dated purchases. A table of people with a date of joining has none."""
    sales = data.sales
    if sales is None or sales.span is None:
        return False
    return sales.description.sales.are_of_purchases or sales.ledger.default != "customer" or has_history(data)


def choose_periods(data: Dataset, period: str | Period | None, against: str | Period | None) -> Periods:
    """By default the data's own period, or else its last whole month, against the one before.

    A period that the data's end cuts short is then held against as many days of the other. Two named periods
    are taken as they are, the earlier one first.
    """
    if data.sales is None or (trading := data.sales.ledger.trading) is None:
        raise SushiError(f"{data.name} has no dates, so there are no periods to compare.")
    after = _parsed(period) or data.scope.period or _latest(data.name, trading)
    if against in (None, YEAR_EARLIER):
        _check_covered(after, trading)
        before = _year_earlier(after) if against else _previous(after)
        if after.last > trading.last:
            after = Period(after.first, trading.last)
            before = Period(before.first, min(before.last, before.first + after.days - 1))
    else:
        before, after = sorted([after, _parsed(against) or after])
    if before.last >= after.first:
        raise SushiError(f"{after.title} and {before.title} overlap. Choose two periods that share no day.")
    for compared in (after, before):
        _check_covered(compared, trading)
    return Periods(before, after, trading)


def _parsed(period: str | Period | None) -> Period | None:
    return Period.parse(period) if isinstance(period, str) else period


def _latest(name: str, trading: Period) -> Period:
    """The last whole month if most of the one before is there too; else the last whole weeks or days."""
    month = month_of(trading.last + 1) - 1
    if months(month - 1, month - 1).first + 7 > trading.first:
        return months(month, month)
    if trading.days < 2:
        raise SushiError(f"All of {name} was bought on one day, so there are no periods to compare.")
    days = trading.days // 14 * 7 or trading.days // 2
    return Period(trading.last - days + 1, trading.last)


def _is_months(period: Period) -> bool:
    return months(month_of(period.first), month_of(period.last)) == period


def _previous(period: Period) -> Period:
    first, last = map(month_of, period)
    if _is_months(period):
        return months(2 * first - last - 1, first - 1)
    return Period(period.first - period.days, period.first - 1)


def _year_earlier(period: Period) -> Period:
    """Anything but whole months goes back 52 weeks, so that it has the same weekdays."""
    if _is_months(period):
        return months(month_of(period.first) - 12, month_of(period.last) - 12)
    return Period(period.first - 364, period.last - 364)


def _check_covered(period: Period, trading: Period) -> None:
    if period.last < trading.first or period.first > trading.last:
        first, last = map(day_in_words, trading)
        raise SushiError(f"The data has nothing of {period.title}: its purchases run from {first} to {last}.")
