"""The ids of orders and customers, and their order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Positions
from sushi.errors import SushiError
from sushi.schema.description import Description
from sushi.sources.coded import Coded, combine, inverse
from sushi.sources.table import Table
from sushi.sources.text import blanked


def customers_of(description: Description, table: Table) -> Coded | None:
    roles = description.sales
    if roles.customer is None:
        return None
    ids = table.text(roles.customer)
    ids = ids.recoded(as_customer_ids(blanked(ids.values, roles.guests)))
    if roles.guest_id is None:
        return ids
    others = table.text(roles.guest_id)
    both = Coded.of(pl.concat([ids.values, as_customer_ids(others.values)]))
    codes = np.where(ids.where(ids.values.is_null()), len(ids.values) + others.codes, ids.codes)
    return Coded(both.values, both.codes[codes]).take(slice(None))


def as_customer_ids(text: pl.Series) -> pl.Series:
    """An e-mail address is the same in any letter case."""
    is_address = text.str.contains("@", literal=True).fill_null(False)
    return text.str.to_lowercase().zip_with(is_address, text) if is_address.any() else text


def orders_of(description: Description, table: Table, customers: Coded | None) -> Coded | None:
    """Without an order number, a customer's lines of one day and store; a guest's line stands alone."""
    roles, date = description.sales, description.date
    if roles.order:
        return _joined([_days(table, c) if c == date else table.text(c) for c in roles.order])
    if customers is None or date is None or not roles.are_of_purchases:
        return None
    if (is_guest := customers.where(customers.values.is_null())).any():
        customers = Coded.of(
            customers.expand().scatter(
                is_guest.nonzero()[0], "row " + pl.Series(table.rows[is_guest]).cast(pl.String)
            )
        )
    orders = _joined([customers, _days(table, date), *([table.text(roles.store)] if roles.store else [])])
    return Coded(orders.values.alias("order"), orders.codes)


def _days(table: Table, column: str) -> Coded:
    dates = table.dates(column)
    return dates.recoded(dates.values.dt.date().cast(pl.String))


def _joined(parts: list[Coded]) -> Coded:
    """As in "1001 / 2026-03-14". It is blank where the first part is."""
    if len(parts) == 1:
        return parts[0]
    codes, rows = combine([part.codes for part in parts])
    first, *others = (pl.lit(part.values.gather(part.codes[rows])) for part in parts)
    names = pl.concat_str(first, *(other.fill_null("") for other in others), separator=" / ")
    merged = Coded.of(pl.select(names).to_series().alias(parts[0].values.name))
    return Coded(merged.values, merged.codes[codes])


def numbered(ids: Coded, more: pl.Series | None = None) -> tuple[pl.Series, Positions]:
    """The distinct ids and any `more` in natural order, and each row's position among them or -1."""
    is_known = ids.values.is_not_null().to_numpy()
    known = pl.concat([ids.values.drop_nulls(), *([] if more is None else [more])])
    order = natural_order(known)
    places = np.full(len(is_known), -1, np.int32)
    places[is_known] = inverse(order)[: is_known.sum()]
    return known.gather(order), places[ids.codes]


def natural_order(ids: pl.Series) -> np.ndarray:
    """Whole numbers by size, and after them the rest as text."""
    numbers = ids.cast(pl.Int64, strict=False)
    if not numbers.has_nulls():
        order = numbers.arg_sort().to_numpy()
        if np.diff(numbers.to_numpy()[order]).all():
            return order
    both = pl.DataFrame({"number": numbers, "text": ids})
    return both.select(pl.arg_sort_by("number", "text", nulls_last=True)).to_series().to_numpy()


class Newcomers(NamedTuple):
    """How many ids of a file the main one never had, and how many of those it has in another spelling."""

    file: str
    new: int
    respelt: int
    example: tuple[str, str] | None


def newcomers(file: str, ids: pl.Series, known: pl.Series) -> tuple[pl.Series, Newcomers]:
    # Only those that look like one of the ids matter, and they are mostly few.
    known = known.filter(bare_ids(known).is_in(bare_ids(ids).implode()))
    new, lone = ids.filter(~ids.is_in(known.implode())), known.filter(~known.is_in(ids.implode()))
    respelt = new.filter(bare_ids(new).is_in(bare_ids(lone).implode())).sort()
    example = (respelt[0], lone.filter(bare_ids(lone) == bare_ids(respelt)[0])[0]) if len(respelt) else None
    return new, Newcomers(file, len(new), len(respelt), example)


def check_spelling(description: Description, found: Sequence[Newcomers]) -> None:
    """Ids that are written in two ways would count twice."""
    for file in dict.fromkeys(part.file for part in found):
        parts = [part for part in found if part.file == file]
        if 2 * sum(part.respelt for part in parts) > sum(part.new for part in parts):
            ours, theirs = min(part.example for part in parts if part.example)
            raise SushiError(
                f"The ids are written in two ways: {file} has “{ours}” where {description.main_file} has "
                f"“{theirs}”. Save both files with the same spelling, so that each {description.unit} is one."
            )


def bare_ids(ids: pl.Series) -> pl.Series:
    """Without what a spreadsheet changes: leading zeros, a decimal point, letter case."""
    # Looking is far quicker than replacing.
    ids = ids.str.to_lowercase() if ids.cast(pl.Int64, strict=False).null_count() > ids.null_count() else ids
    rows = (ids.str.starts_with("0") | ids.str.contains(".0", literal=True)).arg_true()
    return ids.clone().scatter(rows, ids[rows].str.replace_all(r"^0+|\.0+$", "")) if len(rows) else ids
