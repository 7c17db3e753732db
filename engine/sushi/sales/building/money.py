"""What each row of the main file came to, and whether it was a purchase."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Flags, Floats, Positions
from sushi.errors import SushiError
from sushi.sales.building.columns import stated_once_per
from sushi.schema.description import Roles
from sushi.sources.coded import Coded, combine
from sushi.sources.report import Status
from sushi.sources.table import Table
from sushi.sources.text import is_among
from sushi.sources.values.numbers import currency_signs

_UNKNOWN: Floats = np.empty(0)
NO_CURRENCY = "unknown"
_MOST_STATUSES = 40
_SHARE = "\0share"
"""A column that `with_shares` adds."""


class Money(NamedTuple):
    """A number per row; or none at all, where the file does not say."""

    amount: Floats
    cost: Floats
    quantity: Floats
    refund: Floats
    """What was paid back of a row, as a positive amount."""
    is_purchase: Flags
    currency: Coded | None


def money_of(roles: Roles, table: Table) -> Money:
    """Amounts and costs are signed: a return that the file states as a positive amount is subtracted."""
    quantity = _numbers(table, roles.quantity, blank=1.0)
    amount = _shared(table, _numbers(table, roles.total)) if roles.total else _worth(roles, table, quantity)
    if roles.discount and len(amount):
        amount -= np.sign(amount) * np.abs(_stated(table, roles.discount))
    cost = _per_line(table, roles.cost, roles.unit_cost, quantity) if len(amount) else _UNKNOWN
    if roles.profit and len(amount):
        cost = amount - _stated(table, roles.profit)
    refund = np.abs(_stated(table, roles.refund)) if roles.refund and len(amount) else _UNKNOWN
    if len(refund) and stated_once_per(table, str(roles.refund)):
        refund = np.minimum(refund, np.abs(amount))  # The rest was tax and shipping, which revenue lacks.
    if roles.returned:
        is_return = _is_returned(roles, table)
        amount, cost, quantity = (
            np.where(is_return, -np.abs(x), x) if len(x) else x for x in (amount, cost, quantity)
        )
    currency = _currency(roles, table) if len(amount) else None
    if currency is not None and roles.rates:
        rates = _rates(roles, currency)
        amount, cost, refund = (part * rates if len(part) else part for part in (amount, cost, refund))
        named = pl.Series(
            [next((name for name, rate in roles.rates.items() if rate == 1), None)], dtype=pl.String
        )
        currency = Coded(named, np.zeros(len(table), np.int32))
    return Money(amount, cost, quantity, refund, purchases_of(roles, table), currency)


def purchases_of(roles: Roles, table: Table) -> Flags:
    """A positive quantity or, without quantities, an amount that is not negative. A blank is one piece."""
    is_purchase = ~_is_returned(roles, table) if roles.returned else np.ones(len(table), np.bool_)
    if column := roles.quantity or roles.amount or roles.price or roles.total:
        numbers = table.numbers(column)
        is_purchase &= ~numbers.where(numbers.values <= 0 if roles.quantity else numbers.values < 0)
    return is_purchase


def with_shares(roles: Roles, table: Table) -> Table:
    """With each line's share of its order's own figures, so that a filter takes just that share."""
    figures = filter(None, (roles.discount, roles.refund, roles.profit))
    if not (
        roles.order and roles.has_amounts and (roles.total or any(stated_once_per(table, c) for c in figures))
    ):
        return table
    orders = _mentions(table, roles.order, [roles.total] if roles.total else [])
    worth = np.abs(_worth(roles, table, _numbers(table, roles.quantity, blank=1.0)))
    worth = worth if len(worth) else np.zeros(len(table))
    worth = np.where(np.bincount(orders, worth)[orders] > 0, worth, 1.0)
    shares = pl.Series(worth / np.bincount(orders, worth)[orders])
    return replace(table, coded=table.coded | {_SHARE: Coded(shares, np.arange(len(table), dtype=np.int32))})


def accounted(roles: Roles, whole: Table, kept: Table) -> Table:
    """With what the rows came to that the filters left out, and what those of each status did."""
    parts = list(kept.left_out[len(whole.left_out) :])
    if not (roles.status or (parts and roles.has_amounts)):
        return kept
    money = None
    with suppress(SushiError):  # A filter may be there to drop the rows that cannot be read.
        money = money_of(roles, replace(whole, gaps={}))

    def sums(rows: np.ndarray) -> dict[str, float] | None:
        if money is None or not len(money.amount):
            return None
        net = money.amount[rows] - (money.refund[rows] if len(money.refund) else 0)
        currency = (
            money.currency.take(rows)
            if money.currency
            else Coded(pl.Series([""]), np.zeros(len(net), np.int32))
        )
        totals = np.bincount(currency.codes, net, len(currency.values)).round(2).tolist()
        return dict(sorted(zip(currency.values.fill_null(""), totals, strict=True)))

    parts = [part._replace(money=sums(np.searchsorted(whole.rows, part.rows))) for part in parts]
    statuses = []
    if roles.status and len((text := whole.text(roles.status)).values) <= _MOST_STATUSES:
        counts = ~is_among(text.values, roles.unpaid).fill_null(False)
        for code in np.argsort(-text.counts(), kind="stable").tolist():
            rows = np.flatnonzero(text.codes == code)
            statuses.append(Status(text.values[code] or "", len(rows), sums(rows), counts[code]))
    return replace(kept, left_out=(*whole.left_out, *parts), statuses=tuple(statuses))


def repeats_of(table: Table, columns: tuple[str, ...]) -> Positions | None:
    """An order's total or a household's income stands on many lines: equal codes are the same mention."""
    units = {stated_once_per(table, column) for column in columns}
    if len(units) != 1 or (unit := units.pop()) is None:
        return None
    return _mentions(table, [unit], columns)


def _mentions(table: Table, keys: Sequence[str], columns: Sequence[str]) -> Positions:
    first = table.text(keys[0])
    alone = np.where(first.where(first.values.is_null()), np.arange(len(table), dtype=np.int32), 0)
    return combine([first.codes, alone, *(table.text(column).codes for column in (*keys[1:], *columns))])[0]


def _is_returned(roles: Roles, table: Table) -> Flags:
    statuses = table.text(str(roles.status))
    return statuses.where(is_among(statuses.values, roles.returned))


def _worth(roles: Roles, table: Table, quantity: Floats) -> Floats:
    """By the line's own columns."""
    worth = _per_line(table, roles.amount, roles.price, quantity)
    if roles.discount_rate and len(worth):
        worth *= 1 - np.abs(_numbers(table, roles.discount_rate)) / roles.percent_of
    return worth


def _stated(table: Table, column: str) -> Floats:
    """A figure of the line, or the line's share of a figure of its order."""
    if _SHARE not in table.coded or (unit := stated_once_per(table, column)) is None:
        return _counted_once(table, column)
    # Some exports repeat it on each line, and some write zeros after the first.
    orders, numbers = _mentions(table, [unit], []), _numbers(table, column)
    highest, lowest = np.zeros((2, orders.max(initial=0) + 1))
    np.maximum.at(highest, orders, numbers)
    np.minimum.at(lowest, orders, numbers)
    return _shared(table, (highest + lowest)[orders])


def _shared(table: Table, numbers: Floats) -> Floats:
    return numbers * table.coded[_SHARE].expand().to_numpy() if _SHARE in table.coded else numbers


def _numbers(table: Table, column: str | None, blank: float = 0.0) -> Floats:
    if column is None:
        return _UNKNOWN
    numbers = table.numbers(column)
    return numbers.values.fill_null(blank).to_numpy()[numbers.codes]


def _counted_once(table: Table, column: str) -> Floats:
    """An order's figure is shared evenly among the lines that repeat it."""
    numbers, repeats = _numbers(table, column), repeats_of(table, (column,))
    return numbers if repeats is None else numbers / np.bincount(repeats)[repeats]


def _per_line(table: Table, whole: str | None, each: str | None, quantity: Floats) -> Floats:
    amounts = _counted_once(table, whole) if whole else _numbers(table, each)
    if len(amounts) and len(quantity):
        if each:
            amounts *= quantity
        amounts[(quantity < 0) & (amounts > 0)] *= -1
    return amounts


def _currency(roles: Roles, table: Table) -> Coded | None:
    """From its column, or else from the signs among the amounts. A row that names none has the only one."""
    text = table.text(roles.currency or roles.revenue[-1])
    names = text.values.str.normalize("NFKC")
    names = names.str.to_uppercase().str.strip_suffix(".") if roles.currency else currency_signs(names)
    known = names.drop_nulls().unique()
    if known.is_empty():
        return None
    return text.recoded(names.fill_null(known[0] if len(known) == 1 else NO_CURRENCY))


def _rates(roles: Roles, currency: Coded) -> Floats:
    rates = {name.upper(): rate for name, rate in roles.rates.items()}
    if missing := sorted(name for name in currency.values if name.upper() not in rates):
        raise SushiError(f"There is no rate for the currency “{missing[0]}”. Add it to the rates.")
    return np.array([rates[name.upper()] for name in currency.values])[currency.codes]
