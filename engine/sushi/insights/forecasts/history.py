"""The stretch of time that a forecast learns from, and each customer's visits in it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Flags, Floats, Positions
from sushi.errors import SushiError
from sushi.sales.dataset import Dataset
from sushi.sales.lines import day_in_words
from sushi.sales.sales import Sales, without_strays
from sushi.sales.scope import Period
from sushi.wording import counted

MAX_DAYS = 730
HORIZONS = (7, 14, 30, 60, 90, 180, 365)
YEAR = 364
"""Whole weeks, so that a year ago has the same weekdays."""


class TooLittleHistory(SushiError):
    """There is not enough to learn from, or to test on."""


class Visits(NamedTuple):
    """One entry per customer and day with a purchase or a return, by customer and then by day."""

    customer: Positions
    day: Positions
    amount: Floats
    """Net; 0 if the data has no amounts."""
    lines: Positions
    """How many purchases; 0 on a day with returns only."""
    has_refund: Flags
    n_customers: int

    @classmethod
    def of(cls, sales: Sales, span: Period) -> "Visits":
        assert sales.customers is not None
        lines = sales.lines
        frame = pl.LazyFrame({"customer": lines.customer, "day": lines.day, "lines": lines.is_purchase})
        visits = (
            frame.with_columns(amount=pl.Series(lines.amount) if sales.has_money else 0.0)
            .filter(pl.col("customer") >= 0, pl.col("day").is_between(*span))
            .group_by("customer", "day")
            # Rounded, since the last digits of a sum depend on the order of its lines.
            .agg(pl.sum("amount").round(6), pl.sum("lines").cast(pl.Int32), has_refund=pl.min("amount") < 0)
            .sort("customer", "day")
            .collect()
        )
        customer, day, amount, count, has_refund = (column.to_numpy() for column in visits)
        return cls(customer, day, amount, count, has_refund, len(sales.customers))

    def thinned(self, most: int) -> "Visits":
        """Those of at most so many customers, evenly spread."""
        step = -(-self.n_customers // most)
        rows, n = self.customer % step == 0, -(-self.n_customers // step)
        return Visits(
            self.customer[rows] // step,
            self.day[rows],
            self.amount[rows],
            self.lines[rows],
            self.has_refund[rows],
            n,
        )

    def within(self, period: Period) -> tuple[Flags, Floats]:
        """Per customer, whether they made a purchase in the period, and what they spent, net."""
        rows = (self.day >= period.first) & (self.day <= period.last)
        customers, n = self.customer[rows], self.n_customers
        bought = np.bincount(customers, self.lines[rows], n) > 0
        return bought, np.bincount(customers, self.amount[rows], n).astype(np.float64)


def has_history(data: Dataset) -> bool:
    """Whether it is known who bought, and when. A table of people with a date of joining is no history."""
    sales = data.sales
    if sales is None or not sales.has_history:
        return False
    return sales.description.sales.are_of_purchases or len(sales.ledger.ids["order"]) > len(
        sales.ledger.ids["customer"]
    )


def span_of(data: Dataset) -> Period:
    """From the customers' first purchase to their last, or to the end of the data's period.

    A period only moves the end: what somebody bought before it is still their history.
    """
    assert data.sales is not None
    lines, period = data.sales.lines, data.scope.period
    counts = lines.is_purchase & (lines.customer >= 0)
    if period:
        counts &= lines.day <= period.last
    if (span := without_strays(lines.day, counts)) is None:
        raise TooLittleHistory(f"{data.name} has no dated purchase by a known customer to look ahead from.")
    return span


def checked_days(days: int) -> int:
    if not 1 <= days <= MAX_DAYS:
        raise SushiError(f"Look ahead by 1 to {MAX_DAYS} days, not {days}.")
    return days


def days_needed(days: int) -> int:
    """The last `days` are for the backtest, as many before them for learning, and some must precede those."""
    return 2 * days + max(days // 4, 7)


def longest_ahead(data: Dataset, usual: int) -> int | None:
    """`usual`, or the longest of the shorter HORIZONS that the dates allow; None if they allow none."""
    if not has_history(data) or data.sales is None or (span := data.sales.span) is None:
        return None
    known = min(span.last, (data.scope.period or span).last) - span.first + 1
    return max((days for days in HORIZONS if days <= usual and days_needed(days) <= known), default=None)


def require_history(span: Period, days: int, days_needed: Callable[[int], int] = days_needed) -> None:
    if span.days < days_needed(days):
        possible = [shorter for shorter in range(1, days) if days_needed(shorter) <= span.days]
        raise TooLittleHistory(
            f"Too little history: looking {counted(days, 'day')} ahead, and testing that, takes "
            f"{days_needed(days)} days of purchases. The data has {span.days}, "
            f"up to {day_in_words(span.last)}."
            + (f" Look ahead by at most {counted(possible[-1], 'day')}." if possible else "")
        )


def after(cut: int, days: int) -> Period:
    """A cut is the last day that a fit may see."""
    return Period(cut + 1, cut + days)
