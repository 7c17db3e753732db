"""The one normaliser: a description's files become lines, and rows that each know whose they are."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Flags, Positions
from sushi.compiled.jit import kernel
from sushi.errors import SushiError
from sushi.sales.building.columns import home_of, id_of, joined_files
from sushi.sales.building.ids import (
    Newcomers,
    as_customer_ids,
    check_spelling,
    customers_of,
    newcomers,
    numbered,
    orders_of,
)
from sushi.sales.building.money import Money, money_of
from sushi.sales.building.rows import completed, filtered, identified, read_described, seen_from
from sushi.sales.lines import NO_DAY, Lines
from sushi.sales.sales import LINE, ORDER, Currencies, Ledger, Side
from sushi.sales.scope import Unit
from sushi.schema.description import BASKET, Description, MeasureSpec, OutcomeSpec
from sushi.sources.coded import Coded, places_among
from sushi.sources.table import Table
from sushi.sources.tables import Tables
from sushi.sources.text import folded
from sushi.wording import counted

Key = tuple[str, str | None]
"""A file and its id column."""

_NOBODY: Positions = np.empty(0, np.int32)


class Rows(NamedTuple):
    table: Table
    grain: str


@dataclass(frozen=True, eq=False)
class Records:
    description: Description
    ledger: Ledger
    by_file: dict[Key, Rows]
    newcomers: tuple[Newcomers, ...]
    refunded: np.ndarray
    """The main file's rows whose refunds are the last lines."""

    def rows(self, file: str | None = None, id_column: str | None = None) -> Rows:
        table, grain = self.by_file[_key(self.description, file, id_column)]
        return Rows(seen_from(table, file), grain)

    def coarsest(self, grain: str, codes: Positions) -> tuple[str, Positions]:
        """What is the same on all lines of each order is kept once per order."""
        if grain == LINE and self._has_whole_orders and (per_order := self._per_order(codes)) is not None:
            return ORDER, per_order
        return grain, codes

    @cached_property
    def _has_whole_orders(self) -> bool:
        """Whether each line has an order, and each order one owner in every unit."""
        ids, orders = self.ledger.ids, self.ledger.lines.order
        if "order" not in ids or 2 * len(ids["order"]) > len(orders) or orders.min(initial=0) < 0:
            return False
        return all(self._per_order(self.ledger.owners(unit)) is not None for unit in ids.keys() - {"order"})

    def _per_order(self, codes: Positions) -> Positions | None:
        per_order = np.full(len(self.ledger.ids["order"]), -2, np.int32)
        codes = np.require(codes, np.int32, ["C", "W"])
        return np.maximum(per_order, -1) if _fill(self.ledger.lines.order, codes, per_order) else None


def sources_of(description: Description) -> tuple[list[Key], list[Key]]:
    """The files whose ids are transactions, the main one first; and those that only add to them."""
    default = _key(description, None, None)
    described = [_key(description, feature.file, feature.id) for feature in description.features.values()]
    main = next((key for key in described if key[0] == description.main_file), default)
    details: list[MeasureSpec | OutcomeSpec] = [
        *description.measures.values(),
        *description.outcomes.values(),
    ]
    making = list(dict.fromkeys([main, *described]))
    attached = dict.fromkeys(_key(description, spec.file, None) for spec in details)
    return making, [key for key in attached if key not in (default, *making)]


def read_records(description: Description, tables: Tables) -> Records:
    making, attached = sources_of(description)
    joined = [read_described(description, tables, file) for file in joined_files(description)]
    files = {
        file: completed(
            description,
            read_described(description, tables, file, allow_empty=file not in dict(making)),
            joined,
        )
        for file in dict([*making, *attached])
    }
    records = records_of(description, files)
    if not len(main := records.rows().table):
        reasons = (f"{counted(len(part.rows), 'row')}: {part.reason}" for part in main.left_out)
        raise SushiError(f"No row of {main.name} is left ({'; '.join(reasons)}).")
    check_spelling(description, records.newcomers)
    return records


def records_of(description: Description, whole_files: Mapping[str, Table]) -> Records:
    """The default unit's ids are those of the main file and the features' files together.

    One that the filters remove from the main file is gone from the other files too.
    """
    making, attached = sources_of(description)
    (main_file, id_column), others = making[0], [*making[1:], *attached]
    whole = whole_files[main_file]
    id_column = id_column or (BASKET if whole.origin.spec.format == "baskets" else None)
    default, main = _default_unit(description, id_column), filtered(description, whole)
    if not (default != "own" and description.sales.has_amounts):
        main = identified(main, id_column)  # A row with money but no id still counts towards the totals.

    customers = customers_of(description, main)
    keys: dict[Unit, Coded | None] = {"order": orders_of(description, main, customers), "customer": customers}
    if keys.get(default) is None and id_column:
        keys[default] = main.coded[main.find(id_column)]
    files = {key: _side(description, whole_files[key[0]], key[1], default) for key in others}
    if id_column is None and any(unit == default for _, unit, _ in files.values()):
        raise _needs_id(main_file)
    joining = [files[key] for key in making[1:] if files[key][1] == default]
    found = _newcomers(description, whole, id_column, default, joining)
    idle = pl.concat([new for new, _ in found]).unique() if found else None

    ids: dict[Unit, pl.Series] = {}
    owners: dict[Unit, Positions] = {}
    for unit, coded in keys.items():
        if coded is not None:
            ids[unit], owners[unit] = numbered(coded, idle if unit == default else None)
    if default not in ids:
        ids[default] = pl.Series("row", main.rows - (main.origin.spec.header_row or 0)).cast(pl.String)
        owners[default] = np.arange(len(main), dtype=np.int32)

    by_file = dict.fromkeys([making[0], _key(description, None, None)], Rows(main, LINE))
    sides = {}
    for number, (key, (table, unit, theirs)) in enumerate(files.items()):
        if unit not in ids:
            raise SushiError(f"{table.name} is said to be of {unit}s, but [sales] names no {unit} column.")
        places = places_among(ids[unit], theirs.values).fill_null(-1).to_numpy()[theirs.codes]
        word = description.unit if unit == default else unit
        kept = table.without(places < 0, f"its {word} is not among those kept")
        by_file[key], sides[f"file {number}"] = Rows(kept, f"file {number}"), Side(unit, places[places >= 0])
    idle_places = _NOBODY if idle is None else places_among(ids[default], idle).to_numpy()
    money = money_of(description.sales, main)
    ledger = _ledger(description, main, money, ids, owners, default, idle_places, sides)
    return Records(
        description, ledger, by_file, tuple(counts for _, counts in found), np.flatnonzero(money.refund)
    )


def _default_unit(description: Description, id_column: str | None) -> Unit:
    roles, own = description.sales, folded(id_column or "")
    if roles.customer and own == folded(roles.customer):
        return "customer"
    if roles.order and own == folded(roles.order[0]):
        return "order"
    if not roles.customer and description.unit == "customer":
        return "customer"
    return "own" if roles.order or roles.customer or description.unit == "row" else "order"


def _side(
    description: Description, whole: Table, id_column: str | None, default: Unit
) -> tuple[Table, Unit, Coded]:
    file = whole.name
    id_column = id_column or (BASKET if whole.origin.spec.format == "baskets" else None)
    if id_column is None:
        raise _needs_id(file)
    table, unit = identified(filtered(description, whole), id_column), description.reading(file).of or default
    ids = table.coded[table.find(id_column)]
    return table, unit, ids.recoded(_as_ids(description, ids.values, unit))


def _as_ids(description: Description, text: pl.Series, unit: Unit) -> pl.Series:
    return as_customer_ids(text) if unit == "customer" and description.sales.customer else text


def _needs_id(file: str) -> SushiError:
    return SushiError(f"To match the rows of several files, {file} needs an “id” in the description.")


def _newcomers(
    description: Description,
    whole: Table,
    id_column: str | None,
    unit: Unit,
    files: list[tuple[Table, Unit, Coded]],
) -> list[tuple[pl.Series, Newcomers]]:
    if not files or id_column is None:
        return []
    known = _as_ids(description, whole.coded[whole.find(id_column)].values.drop_nulls(), unit)
    return [newcomers(table.name, ids.values, known) for table, _, ids in files]


def _ledger(
    description: Description,
    table: Table,
    money: Money,
    ids: dict[Unit, pl.Series],
    owners: dict[Unit, Positions],
    default: Unit,
    idle: Positions,
    sides: dict[str, Side],
) -> Ledger:
    nobody = np.full(len(table), -1, np.int32)
    orders, customers, own = (
        owners.get("order", nobody),
        owners.get("customer", nobody),
        owners.get("own", _NOBODY),
    )
    if "order" in owners and "customer" in owners and (is_guest := customers < 0).any():
        of_order = np.full(len(ids["order"]) + 1, -1, np.int32)
        np.maximum.at(of_order, orders, customers)
        customers = np.where(is_guest & (orders >= 0), of_order[orders], customers)
    days = _day_numbers(table, description.date)
    lines = Lines(
        orders, customers, nobody, days, money.amount, money.cost, money.quantity, money.is_purchase
    )
    refunded = np.flatnonzero(money.refund)
    if len(refunded):
        lines = _with_refunds(lines, refunded, money, _day_numbers(table, description.sales.refund_date))
        own = np.append(own, own[refunded]) if len(own) else own
    currency, currencies = None, None
    if money.currency is not None and len(money.currency.values) == 1:
        currency = money.currency.values[0]
    elif money.currency is not None:
        names, codes = money.currency.ranked()
        currencies = Currencies(tuple(names), np.append(codes, codes[refunded]), lines.amount)
        lines = lines._replace(amount=np.empty(0), cost=np.empty(0))
    elif len(lines.amount) and [*description.sales.rates.values()] == [1]:
        (currency,) = description.sales.rates  # The file names none, so the one to report in does.
    return Ledger(lines, ids, default, own, idle, sides, currency, currencies)


def _with_refunds(lines: Lines, rows: np.ndarray, money: Money, days: Positions) -> Lines:
    """A refund is a line of its own, at its own date or else at the order's."""
    copies, is_dated = lines.take(rows), days[rows] != NO_DAY
    no: Flags = np.zeros(len(rows), np.bool_)
    refunds = copies._replace(
        day=np.where(is_dated, days[rows], copies.day),
        amount=-money.refund[rows],
        cost=np.zeros_like(copies.cost),
        quantity=np.zeros_like(copies.quantity),
        is_purchase=no,
    )
    return lines.followed_by(refunds)


def _day_numbers(table: Table, column: str | None) -> Positions:
    """Exports write 1899 or 9999 for "no date"."""
    if column is None:
        return np.full(len(table), NO_DAY, np.int32)
    dates = table.dates(column)
    is_real = dates.values.dt.year().is_between(1900, 2099)
    days = pl.select(pl.when(is_real).then(dates.values.dt.date().cast(pl.Int32))).to_series()
    return days.fill_null(NO_DAY).to_numpy()[dates.codes]


def _key(description: Description, file: str | None, id_column: str | None) -> Key:
    return home_of(description, file), id_of(description, file, id_column)


@kernel
def _fill(orders: Positions, codes: Positions, per_order: Positions) -> bool:
    """Gives each order the code of its lines, unless two of them differ."""
    for line in range(len(codes)):
        if per_order[orders[line]] != codes[line]:
            if per_order[orders[line]] != -2:
                return False
            per_order[orders[line]] = codes[line]
    return True
