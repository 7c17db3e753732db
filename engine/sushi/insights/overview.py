"""The totals of a data set and their course by month, counted from its lines so that they match the file."""

import datetime as dt
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from sushi import wording
from sushi.compiled.arrays import Counts, Flags, Floats, Positions
from sushi.compiled.jit import kernel
from sushi.errors import SushiError
from sushi.insights.audiences.naming import find_named
from sushi.sales.catalog import Feature
from sushi.sales.dataset import Dataset
from sushi.sales.gathering import rows_within
from sushi.sales.lines import NO_DAY, Lines, date_of
from sushi.sales.sales import spanned
from sushi.sales.scope import Period
from sushi.sales.worth import pattern_worth

_MONTHS = {
    "month": pl.String,
    "revenue": pl.Float64,
    "margin": pl.Float64,
    "orders": pl.Int64,
    "customers": pl.Int64,
    "is_whole": pl.Boolean,
}


@dataclass(frozen=True, eq=False)
class Overview:
    """What the data does not know is None. Orders and customers are those with a purchase."""

    name: str
    size: str
    """The transactions in words, for data that knows neither orders nor customers."""
    features: tuple[Feature, ...]
    months: pl.DataFrame
    """month, revenue, margin, orders, customers, and is_whole: whether the data covers all its days."""
    customers: int | None = None
    orders: int | None = None
    revenue: float | None = None
    """Net of returns and refunds. None also where there are several currencies."""
    returns: float | None = None
    """What was subtracted for them."""
    margin: float | None = None
    currency: str | None = None
    revenue_by_currency: dict[str, float] | None = None
    guest_orders: int | None = None
    guest_revenue: float | None = None
    """Of the lines without a customer, which count in no figure about customers."""
    undated_revenue: float | None = None
    """Of the lines without a date, which are in no month."""
    first_day: dt.date | None = None
    last_day: dt.date | None = None

    def money(self, amount: float, cents: bool = False) -> str:
        return wording.money(amount, self.currency, cents=cents)

    @property
    def dates(self) -> str | None:
        """As in "December 2010 to December 2011"."""
        days = (day for day in (self.first_day, self.last_day) if day)
        return " to ".join(dict.fromkeys(f"{day:%B %Y}" for day in days)) or None

    def sentence(self) -> str:
        """As in "20,728 orders of 4,339 customers, December 2010 to December 2011, net revenue 9,747,748"."""
        known = {"order": self.orders, "customer": self.customers}
        counts = " of ".join(wording.counted(n, unit) for unit, n in known.items() if n is not None)
        totals = self.revenue_by_currency or ({} if self.revenue is None else {"": self.revenue})
        revenue = wording.listed(wording.money(amount, currency) for currency, amount in totals.items())
        return ", ".join(
            filter(None, [counts or self.size, self.dates, revenue and f"net revenue {revenue}"])
        )

    def remarks(self) -> list[str]:
        """What it takes to hold the totals against the file."""
        remarks = []
        if self.returns and self.revenue is not None:
            gross, returns = (self.money(a, cents=True) for a in (self.revenue + self.returns, self.returns))
            remarks.append(f"Sales of {gross} less {returns} of returns and refunds.")
        if self.guest_orders or self.guest_revenue:
            parts = [wording.counted(self.guest_orders, "order")] if self.guest_orders else []
            parts += (
                [f"{self.money(self.guest_revenue, cents=True)} of revenue"] if self.guest_revenue else []
            )
            remarks.append(f"Without a customer, and in no figure about customers: {wording.listed(parts)}.")
        if self.undated_revenue:
            remarks.append(
                f"Without a date, and in no month: {self.money(self.undated_revenue, cents=True)}."
            )
        if len(self.revenue_by_currency or ()) > 1:
            remarks.append("Currencies are never added up. Give their rates at import to get one total.")
        return remarks

    def to_frame(self) -> pl.DataFrame:
        """One row per month."""
        return self.months

    def to_document(self) -> dict[str, Any]:
        figures = (
            "customers orders revenue returns margin currency guest_orders guest_revenue undated_revenue"
        )
        return {
            **{name: getattr(self, name) for name in figures.split()},
            "revenue_by_currency": self.revenue_by_currency or {},
            "first_day": self.first_day and self.first_day.isoformat(),
            "last_day": self.last_day and self.last_day.isoformat(),
            "months": self.months.to_dicts(),
            "features": [
                {"name": feature.name, "levels": feature.levels[::-1], "columns": feature.columns}
                for feature in self.features
            ],
        }

    def __repr__(self) -> str:
        return f"<{self.name}: {self.sentence()}>"

    def _repr_html_(self) -> str:
        return wording.notebook_table(
            " ".join([f"{self.name}: {self.sentence()}.", *self.remarks()]), self.months
        )


@dataclass(frozen=True, eq=False)
class _Tally:
    """Unrounded, so that those of a cluster's parts add up."""

    covered: Period | None
    """The days of the period for which there is data."""
    sums: dict[str, Any]
    """Only what is known. An array has an entry per month, and a last one for the lines without a date or,
    of orders and customers, for the whole period."""
    by_currency: dict[str | None, float]
    days: tuple[int, ...]
    """The first and last."""

    def __add__(self, other: "_Tally") -> "_Tally":
        def added(ours: dict, theirs: dict) -> dict:
            return {key: ours.get(key, 0) + theirs.get(key, 0) for key in ours | theirs}

        sums, by_currency = added(self.sums, other.sums), added(self.by_currency, other.by_currency)
        return _Tally(self.covered, sums, by_currency, self.days + other.days)


def overview(data: Dataset) -> Overview:
    """Net revenue, margin, orders and customers in the data's period, whatever its unit."""
    tally: _Tally = data.summed(_tally)
    sums, months = tally.sums, tally.covered.months() if tally.covered else []
    currencies = {name: float(_cents(amount)) for name, amount in tally.by_currency.items() if name}
    known = [name for name in ("revenue", "margin") if name in sums and len(currencies) < 2]
    course: dict[str, Any] = {name: _cents(sums[name][:-1]) for name in known}
    figures: dict[str, Any] = {name: float(_cents(sums[name].sum())) for name in known}
    for name, unit in (("orders", "order"), ("customers", "customer")):
        if name in sums and (unit in data.units or not data.units):
            course[name], figures[name] = sums[name][:-1], int(sums[name][-1])
    if {"orders", "customers"} <= figures.keys():
        figures["guest_orders"] = sums["guest_orders"]
    if known:
        figures["returns"] = float(_cents(sums["returns"]))
        figures["guest_revenue"] = float(_cents(sums["guest_revenue"])) if "customers" in figures else None
        figures["undated_revenue"] = float(_cents(sums["revenue"][-1])) if months else None
    if tally.days:
        figures |= {"first_day": date_of(min(tally.days)), "last_day": date_of(max(tally.days))}
    course["month"] = [f"{date_of(month.first):%Y-%m}" for month in months]
    course["is_whole"] = [_covered(month, tally.covered) == month for month in months]
    return Overview(
        data.name,
        wording.counted(len(data), data.unit),
        data.catalog.features,
        pl.DataFrame({name: course.get(name, [None] * len(months)) for name in _MONTHS}, _MONTHS),
        currency=next(iter(currencies)) if len(currencies) == 1 else None,
        revenue_by_currency=currencies or None,
        **figures,
    )


def _tally(data: Dataset) -> _Tally:
    if (sales := data.sales) is None:
        return _Tally(None, {"customers": np.array([len(data)])} if data.is_people else {}, {}, ())
    rows = rows_within(sales.lines, data.scope.period)
    lines, covered = sales.lines.take(rows), _covered(sales.span, data.scope.period)
    months = covered.months() if covered else []
    month_of_day = np.repeat(np.arange(len(months), dtype=np.int32), [month.days for month in months])
    sums: dict[str, Any] = {}
    for name, owners, ids in (
        ("customers", lines.customer, sales.customers),
        ("orders", lines.order, sales.orders),
    ):
        if ids is not None:
            is_active, by_month = _buyers_by_month(lines, owners, len(ids), month_of_day, months)
            sums[name] = np.append(by_month, is_active.sum())
    if len(sums) == 2:
        sums["guest_orders"] = int((is_active & (sales.customer_of_order < 0)).sum())
    if data.is_people and not sales.description.sales.are_of_purchases:
        sums["customers"][-1] = len(data)
    by_currency: dict[str | None, float] = {}
    if sales.has_money:
        money = np.zeros((len(months) + 1, 4))
        _add_up(lines, month_of_day, months[0].first if months else 0, money)
        revenue, returns, cost, guests = money.T
        sums |= {"revenue": revenue, "returns": returns.sum(), "guest_revenue": guests.sum()}
        sums |= {"margin": revenue - cost} if sales.has_costs else {}
        by_currency = {sales.currency: revenue.sum()}
    elif mixed := sales.ledger.currencies:
        totals = np.bincount(mixed.codes[rows], mixed.amount[rows], len(mixed.names))
        by_currency = dict(zip(mixed.names, totals, strict=True))
    return _Tally(covered, sums, by_currency, tuple(spanned(lines.day) or ()))


def worth(data: Dataset, *items: str) -> float:
    """The net revenue of an item's lines or, of several items, that of those who have them all."""
    pattern = [find_named(data.catalog, item) for item in items]
    currencies = set(data.summed(_currencies))
    if not currencies or len(currencies - {None}) > 1:
        raise SushiError(f"{data.name} has no amounts in one currency, so nothing in it has a worth.")
    return float(_cents(data.summed(lambda part: pattern_worth(part, pattern) or 0.0)))


def _currencies(data: Dataset) -> list[str | None]:
    """None stands for amounts that name no currency."""
    if data.sales is None:
        return []
    mixed = data.sales.ledger.currencies
    return [data.sales.currency] if data.sales.has_money else [*mixed.names] if mixed else []


def _cents(amounts: Any) -> Any:
    return np.round(amounts, 2) + 0.0


def _covered(span: Period | None, period: Period | None) -> Period | None:
    if span is None or period is None:
        return span
    both = Period(max(span.first, period.first), min(span.last, period.last))
    return both if both.days > 0 else None


def _buyers_by_month(
    lines: Lines, owners: Positions, n_owners: int, month_of_day: Positions, months: list[Period]
) -> tuple[Flags, Counts]:
    """Who has a purchase at all, and how many have one in each month."""
    counts = np.zeros(len(months) + 1, np.int64)
    seen = np.zeros((n_owners, len(counts) // 8 + 1), np.uint8)
    _count_buyers(lines, owners, month_of_day, months[0].first if months else 0, seen, counts)
    return seen.max(axis=1) > 0, counts[:-1]


@kernel
def _add_up(lines: Lines, month_of_day: Positions, first_day: int, money: Floats) -> None:
    """Per month: revenue, returns, cost, and the revenue without a customer."""
    for line in range(len(lines.amount)):
        day, amount = lines.day[line], lines.amount[line]
        month = len(money) - 1 if day == NO_DAY else month_of_day[day - first_day]
        money[month, 0] += amount
        money[month, 1] -= min(amount, 0.0)
        money[month, 2] += lines.cost[line] if len(lines.cost) else 0.0
        money[month, 3] += amount if lines.customer[line] < 0 else 0.0


@kernel
def _count_buyers(
    lines: Lines, owners: Positions, month_of_day: Positions, first_day: int, seen: np.ndarray, counts: Counts
) -> None:
    for line in range(len(owners)):
        day, owner = lines.day[line], owners[line]
        if lines.is_purchase[line] and owner >= 0:
            month = len(counts) - 1 if day == NO_DAY else month_of_day[day - first_day]
            if not seen[owner, month >> 3] >> (month & 7) & 1:
                seen[owner, month >> 3] |= 1 << (month & 7)
                counts[month] += 1
