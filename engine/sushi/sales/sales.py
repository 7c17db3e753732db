"""All that was imported, at the grain at which it is known. Transactions are derived from it per scope."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Counts, Flags, Floats, Positions
from sushi.compiled.jit import kernel
from sushi.compiled.ragged import Ragged
from sushi.sales.catalog import Catalog
from sushi.sales.lines import NO_DAY, Lines
from sushi.sales.scope import Period, Unit
from sushi.schema.description import Description
from sushi.sources.coded import Coded

LINE, ORDER = "line", "order"
"""Two grains. Any other is a key of `Ledger.sides`."""
STRAY_GAP, STRAY_SHARE = 60, 0.005
"""So few purchases, so many days away from all others, are taken for mistyped dates."""


class Side(NamedTuple):
    """The rows of a file that is matched by id."""

    unit: Unit
    owners: Positions
    """Each row's position among the ids of that unit."""


class Currencies(NamedTuple):
    """Amounts that must not be added up: line i came to `amount[i]` in `names[codes[i]]`."""

    names: tuple[str, ...]
    codes: Positions
    amount: Floats


@dataclass(frozen=True, eq=False)
class Ledger:
    """The lines, and whose each row of each file is."""

    lines: Lines
    """The main file's rows in their order, then a line for each refund that stood on one of them."""
    ids: dict[Unit, pl.Series]
    """For the units that are known: text, in natural order, and named as their column."""
    default: Unit
    own: Positions
    """Each line's position among the ids of the description's own unit, if it has one."""
    idle: Positions
    """The default unit's ids that stand in other files only."""
    sides: dict[str, Side]
    currency: str | None = None
    """The sign or code of all amounts, if the data says."""
    currencies: Currencies | None = None
    """Only where there are several and no rates. The lines then have no amounts."""
    whole_span: Period | None = None
    """Where these lines are one part of a cluster's, the span of all parts."""

    def owners(self, unit: Unit) -> Positions:
        """Each line's position among the unit's ids, or -1."""
        return {"order": self.lines.order, "customer": self.lines.customer, "own": self.own}[unit]

    @cached_property
    def span(self) -> Period | None:
        """From the first dated line to the last."""
        return self.whole_span or spanned(self.lines.day)

    @cached_property
    def trading(self) -> Period | None:
        """From the first purchase to the last. A late refund makes only the `span` longer."""
        return without_strays(self.lines.day, self.lines.is_purchase)


def without_strays(dates: Positions, among: Flags) -> Period | None:
    """From the first of some lines' days to the last, but for those that look mistyped."""
    if (span := spanned(dates)) is None:
        return None
    per_day = np.zeros(span.days, np.int64)
    _count_by_day(dates, among, span.first, per_day)
    if not len(days := np.flatnonzero(per_day)):
        return None
    stretch = np.append(0, np.cumsum(np.diff(days) > STRAY_GAP))
    sizes = np.bincount(stretch, per_day[days])
    days = days[(sizes >= min(STRAY_SHARE * sizes.sum(), sizes.max()))[stretch]] + span.first
    return Period(int(days[0]), int(days[-1]))


def spanned(days: Positions) -> Period | None:
    last = int(days.max(initial=NO_DAY))
    return None if last == NO_DAY else Period(int(days.min(where=days != NO_DAY, initial=last)), last)


@kernel
def _count_by_day(dates: Positions, among: Flags, first: int, per_day: Counts) -> None:
    for line in range(len(dates)):
        if among[line] and dates[line] != NO_DAY:
            per_day[dates[line] - first] += 1


class Traits(NamedTuple):
    """Row r of the grain has the items in row `codes[r]` of `items`."""

    grain: str
    codes: Positions
    items: Ragged


class Attribute(NamedTuple):
    """A date, an outcome or a kept column. Of a transaction's rows, the lowest code stands."""

    grain: str
    column: Coded
    otherwise: bool | None = None
    """What a transaction without a row has."""


class Measure(NamedTuple):
    """The product of some columns of numbers."""

    grain: str
    factors: tuple[Coded, ...]
    total: Literal["sum", "mean", "min", "max"] = "sum"
    repeats: Positions | None = None
    """Rows with the same code state one figure again, as an order's total does on each of its lines."""


class Habit(NamedTuple):
    """A customer's recency, frequency or spend, which differs from period to period."""

    kind: Literal["recency", "frequency", "spend"]
    source: Attribute | Measure | Literal["revenue"]
    edges: tuple[float, ...] = ()
    items: Ragged | None = None
    """For each bin between the edges."""


Detail = Attribute | Measure | Literal["revenue", "margin"]


@dataclass(frozen=True, eq=False, repr=False)
class Sales:
    """A survey has only customers and a basket file only orders; each row is then a line without money."""

    description: Description
    catalog: Catalog
    ledger: Ledger
    traits: tuple[Traits, ...]
    habits: tuple[Habit, ...] = ()
    details: dict[str, Detail] = field(default_factory=dict)
    origins: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each of the details, the source columns that it is made from."""
    product_feature: int | None = None
    """The catalog's feature whose values are the goods."""
    numbers: dict[str, tuple[Attribute, ...]] = field(default_factory=dict)
    """For each feature with bins, the numbers behind them: one column for each of its own."""

    def __repr__(self) -> str:
        return f"<The sales of {self.description.name}>"

    @property
    def lines(self) -> Lines:
        return self.ledger.lines

    @property
    def orders(self) -> pl.Series | None:
        return self.ledger.ids.get("order")

    @property
    def customers(self) -> pl.Series | None:
        return self.ledger.ids.get("customer")

    @property
    def span(self) -> Period | None:
        return self.ledger.span

    @property
    def currency(self) -> str | None:
        return self.ledger.currency

    @property
    def has_money(self) -> bool:
        return len(self.lines.amount) > 0

    @property
    def has_costs(self) -> bool:
        return len(self.lines.cost) > 0

    @property
    def has_history(self) -> bool:
        """Whether it knows which customer placed which order, and when."""
        return self.customers is not None and self.orders is not None and self.span is not None

    @cached_property
    def customer_of_order(self) -> Positions:
        """Each order's customer, or -1."""
        customers = np.full(0 if self.orders is None else len(self.orders) + 1, -1, np.int32)
        if len(customers):
            np.maximum.at(customers, self.lines.order, self.lines.customer)
        return customers[:-1]

    def emptied(self, values: int) -> "Sales":
        """With its names, columns, span of dates and a few values of each column, and no row."""
        ledger, nobody = self.ledger, np.empty(0, np.int32)

        def bare(detail: Any) -> Any:
            if isinstance(detail, Attribute):
                return detail._replace(grain=LINE, column=Coded(detail.column.values.head(values), nobody))
            return Measure(LINE, ()) if isinstance(detail, Measure) else detail

        ids = {unit: ids.clear() for unit, ids in ledger.ids.items()}
        empty = Ledger(self.lines.take(nobody), ids, ledger.default, nobody, nobody, {}, whole_span=self.span)
        details = {name: bare(detail) for name, detail in self.details.items()}
        habits = tuple(habit._replace(source=bare(habit.source)) for habit in self.habits)
        numbers = {name: tuple(map(bare, columns)) for name, columns in self.numbers.items()}
        return replace(self, ledger=empty, traits=(), habits=habits, details=details, numbers=numbers)

    @property
    def nbytes(self) -> int:
        """Roughly, for caches that are bounded by size."""
        return sum(column.nbytes for column in self.lines) + sum(part.codes.nbytes for part in self.traits)
