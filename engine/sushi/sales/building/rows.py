"""The rows of a file as the features see them: joined, completed and filtered."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from sushi.compiled.arrays import Flags
from sushi.sales.building.columns import columns_of, columns_to_lend, home_of, matched_columns
from sushi.sales.building.lookup import Lookup
from sushi.sales.building.money import accounted, with_shares
from sushi.sales.building.stacking import stacked
from sushi.schema.description import Description, RowFilter
from sushi.sources.coded import Coded
from sushi.sources.layout import find_column
from sushi.sources.reading import read_table
from sushi.sources.table import Table
from sushi.sources.tables import Tables, resolve
from sushi.sources.text import is_among


def read_described(
    description: Description,
    tables: Tables,
    file: str,
    columns: Sequence[str] | None = None,
    *,
    allow_empty: bool = False,
    lending: Sequence[str] = (),
    only: str | None = None,
) -> Table:
    """A file and those stacked below it; by default, with the columns that the description needs.

    A lookup comes with its own lookups joined on, any of which may have the columns that it is `lending`.
    A cluster reads `only` one file of the stack at a time.
    """
    spec, lookups = description.reading(file), description.joined_onto(file)
    if columns is None:
        columns, lending = columns_of(description, file), [*lending, *columns_to_lend(description, file)]
    if lookups:
        columns, lending = matched_columns(description, file), [*columns, *lending]
    optional = [name.removesuffix(f" ({file})") for name in lending]
    parts = []
    for name in [only] if only else (file, *spec.more):
        own = description.reading(name)
        source, may_be_empty = own.source or name, allow_empty or bool(spec.more)
        table = read_table(
            resolve(tables, source), source, own, columns, optional=optional, allow_empty=may_be_empty
        )
        parts.append(replace(table, origin=replace(table.origin, name=name), unknown=description.unknown))
        # What was found in the first file must be in the others too.
        columns, optional = parts[0].columns, []
    table = stacked(description, parts) if len(parts) > 1 else parts[0]
    for other in lookups if file != description.main_file else ():
        table = _join(table, read_described(description, tables, other, lending=lending), lending)
    return table


def completed(description: Description, table: Table, joined: Sequence[Table]) -> Table:
    """With order fields on all of an order's lines and, for the main file, the columns of joined files."""
    spec = description.reading(table.name)
    fields = [found for name in spec.order_fields if (found := find_column(name, table.columns))]
    if spec.order and fields:
        orders = table.text(spec.order)
        filled = {name: _spread(table.coded[name], orders) for name in fields}
        table = replace(table, coded=table.coded | filled)
    if table.name != description.main_file:
        return table
    for other in joined:
        table = _join(table, other, columns_of(description, table.name))
    return with_shares(description.sales, table)


def filtered(description: Description, table: Table) -> Table:
    whole = table
    for test in description.filters:
        if home_of(description, test.file) == table.name:
            # A value that a test of text drops may be no number, so those tests go first.
            for tests in (_text_tests, _number_tests):
                dropped, reasons = np.zeros(len(table), np.bool_), []
                for failing, reason in tests(seen_from(table, test.file), test):
                    dropped |= failing
                    reasons += [reason] * bool(failing.any())
                table = table.without(dropped, test.reason or f"{test.column} is {' or '.join(reasons)}")
    roles = description.sales
    if table.name == description.main_file and roles.status:
        statuses = table.text(roles.status)
        is_new = ~is_among(statuses.values, (*roles.paid, *roles.unpaid, *roles.returned))
        if roles.paid:
            table.note_gap(statuses, is_new.fill_null(False), "new, and counted as sales")
        for status in statuses.values.filter(is_among(statuses.values, roles.unpaid)).sort():
            left = table.text(roles.status)
            table = table.without(left.where(left.values == status), f"{roles.status} is “{status}”")
    if table.name == description.main_file and description.date and (description.since or description.until):
        dates = table.dates(description.date)
        days = dates.values.dt.date()
        inside = days.is_between(description.since or dt.date.min, description.until or dt.date.max)
        period = f"{description.since or 'the start'} to {description.until or 'the end'}"
        table = table.without(~dates.where(inside), f"{description.date} is not within {period}")
    return accounted(roles, whole, table) if table.name == description.main_file else table


def identified(table: Table, id_column: str | None) -> Table:
    """Without the rows that belong to no transaction."""
    if id_column is None:
        return table
    ids = table.coded[table.find(id_column)]
    return table.without(ids.where(ids.values.is_null()), f"{id_column} is blank")


def seen_from(table: Table, file: str | None) -> Table:
    """Where a joined file and the main one name a column alike, the name means `file`'s."""
    own = {
        name.removesuffix(f" ({file})"): name
        for name, origin in table.borrowed.items()
        if origin.name == file
    }
    coded = table.coded | {name: table.coded[held] for name, held in own.items()}
    return replace(
        table, coded=coded, borrowed=table.borrowed | {n: table.borrowed[h] for n, h in own.items()}
    )


def _spread(field: Coded, orders: Coded) -> Coded:
    blank = field.where(field.values.is_null()) & orders.where(orders.values.is_not_null())
    if not blank.any():
        return field
    both = Coded.of(pl.concat([field.values, field.least(orders.codes, len(orders.values))]))
    codes = both.codes[np.where(blank, len(field.values) + orders.codes, field.codes)]
    return Coded(both.values, codes).take(slice(None))


def _join(table: Table, other: Table, wanted: Sequence[str]) -> Table:
    """A column is named "name (file)" where that is wanted, or where the table has its name already."""
    spec = other.origin.spec
    keys = table.text(str(spec.matches or spec.key))
    lookup = Lookup.of(other, str(spec.key))
    places = lookup.places(keys.values)
    table.note_gap(keys, places.is_null() & keys.values.is_not_null(), f"missing from {other.name}")
    coded, borrowed = dict(table.coded), dict(table.borrowed)
    for name, values in lookup.columns.items():
        origin = other.borrowed.get(name, other.origin)
        in_full = f"{name.removesuffix(f' ({origin.name})')} ({origin.name})"
        held = in_full if in_full in wanted or find_column(name, list(coded)) else name
        distinct = Coded.of(values.gather(places))
        coded[held], borrowed[held] = Coded(distinct.values, distinct.codes[keys.codes]), origin
    table.gaps.update(other.gaps)
    return replace(table, coded=coded, borrowed=borrowed, header=(*table.header, *other.header))


def _text_tests(table: Table, test: RowFilter) -> Iterator[tuple[Flags, str]]:
    if not (test.keep or test.drop or test.drop_prefix or test.blank is not None):
        return
    text = table.text(test.column)
    values = text.values.fill_null("")
    if test.keep:
        yield text.where(~is_among(values, test.keep)), f"not {_listed(test.keep)}"
    if test.drop:
        yield text.where(is_among(values, test.drop)), _listed(test.drop)
    for prefix in test.drop_prefix:
        yield (
            text.where(values.str.to_lowercase().str.starts_with(prefix.lower())),
            f"a value that starts with “{prefix}”",
        )
    if test.blank is not None:
        yield text.where(text.values.is_null() != test.blank), "filled" if test.blank else "blank"


def _number_tests(table: Table, test: RowFilter) -> Iterator[tuple[Flags, str]]:
    limits = [
        (test.above, pl.Series.le, "{:.12g} or less"),
        (test.below, pl.Series.ge, "{:.12g} or more"),
        (test.at_least, pl.Series.lt, "under {:.12g}"),
        (test.at_most, pl.Series.gt, "over {:.12g}"),
    ]
    if limits := [entry for entry in limits if entry[0] is not None]:
        numbers = table.numbers(test.column)
        for limit, fails, wording in limits:
            yield numbers.where(fails(numbers.values, limit)), wording.format(limit)


def _listed(values: Sequence[str]) -> str:
    return " or ".join(f"“{value}”" for value in values[:5]) + " or …" * (len(values) > 5)
