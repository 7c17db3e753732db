"""Who bought what, when, how often and for how much, counted from the lines."""

from collections.abc import Iterable

import numpy as np

from sushi.compiled.arrays import Flags
from sushi.errors import SushiError
from sushi.insights.audiences.conditions import Bought
from sushi.memory import remembered
from sushi.sales.dataset import Dataset
from sushi.sales.gathering import Rows, rows_within
from sushi.sales.sales import LINE, ORDER, Sales
from sushi.sales.scope import Period, Unit


def buyers(data: Dataset, bought: Bought, items: list[int]) -> Flags:
    """For each transaction, whether its customer made such purchases; without customers, whether it did."""
    if (sales := data.sales) is None:
        raise SushiError(f"{data.name} has no lines of purchases. Ask for a trait instead.")
    unit: Unit = "customer" if "customer" in data.units else data.scope.unit
    flags = _buyers(
        sales, data.name, bought.changed(exclude=False), _window(data, bought), unit, tuple(items)
    )
    return flags[data.keys if unit == data.scope.unit else data.gathering().keys_in(unit)]


def carried_over(flags: Flags, source: Dataset, target: Dataset) -> Flags:
    """Flags of one scope's transactions in another's: a customer has one if any of their orders does, and an
    order if its customer does."""
    assert source.sales is not None
    unit: Unit = source.scope.unit if source.scope.unit == target.scope.unit else "customer"
    own, other = (d.keys if d.scope.unit == unit else d.gathering().keys_in(unit) for d in (source, target))
    is_flagged = np.zeros(len(source.sales.ledger.ids[unit]) + 1, np.bool_)
    is_flagged[own[flags]] = True
    is_flagged[-1] = False
    return is_flagged[other]


def _window(data: Dataset, bought: Bought) -> Period | None:
    if not bought.days and not bought.period:
        return data.scope.period
    if data.sales is None or (span := data.sales.span) is None:
        raise SushiError(f"{data.name} has no date column, so it does not say when something was bought.")
    if bought.period:
        return Period.parse(bought.period)
    last = min(span.last, (data.scope.period or span).last)
    return Period(last - int(bought.days or 0) + 1, last)


# A page asks again for each step of its funnel, and this is the one condition that reads every line.
@remembered(32)
def _buyers(
    sales: Sales, name: str, bought: Bought, period: Period | None, unit: Unit, items: tuple[int, ...]
) -> Flags:
    """A flag for each of the unit's ids, and a last one, never set, for lines without an id."""
    lines, size = sales.lines, len(sales.ledger.ids[unit]) + 1
    rows = rows_within(lines, period)
    owners = sales.ledger.owners(unit)[rows]
    counts = (owners >= 0) & lines_with(sales, items, rows) if items else owners >= 0
    purchases = counts & lines.is_purchase[rows]
    flags = np.zeros(size, np.bool_)
    flags[owners[purchases]] = True
    if bought.orders:
        if sales.orders is None:
            raise SushiError(f"{name} does not say which lines belong to one order, so none can be counted.")
        owner_of_order = np.full(len(sales.orders) + 1, size - 1, np.int32)
        owner_of_order[lines.order[rows][purchases]] = owners[purchases]
        flags &= bought.orders.hold(np.bincount(owner_of_order[:-1], minlength=size))
    if bought.spend:
        if not sales.has_money:
            why = "amounts in several currencies" if sales.ledger.currencies else "no amounts"
            raise SushiError(f"{name} has {why}, so it does not say how much someone spent.")
        # Rounded, or cents that add up to exactly 200 could come out a hair over it.
        flags &= bought.spend.hold(np.bincount(owners[counts], lines.amount[rows][counts], size).round(6))
    return flags


def lines_with(sales: Sales, items: Iterable[int], rows: Rows) -> Flags:
    """The lines of these goods; for an item such as a store, those that it describes."""
    wanted, lines = sales.catalog.under(items), sales.lines
    found = np.append(wanted, False)[lines.product[rows]]
    for grain, codes, held in sales.traits:
        if (has := held.any(wanted)).any():
            per_row = np.append(has, False)[codes]
            if grain == LINE:
                found |= np.append(per_row, np.zeros(len(lines.day) - len(codes), np.bool_))[rows]
            elif grain == ORDER:
                found |= np.append(per_row, False)[lines.order[rows]]
            else:
                unit, owners = sales.ledger.sides[grain]
                per_id = np.zeros(len(sales.ledger.ids[unit]) + 1, np.bool_)
                per_id[owners[per_row & (owners >= 0)]] = True
                found |= per_id[sales.ledger.owners(unit)[rows]]
    return found
