"""Deals a description's rows out, so that each part holds all that one machine's steps need together.

Rows go by order first, since an order's own fields and totals need all its lines, and then by customer.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Positions
from sushi.errors import SushiError
from sushi.sales.building.columns import joined_files
from sushi.sales.building.ids import customers_of, orders_of
from sushi.sales.building.records import Records, records_of, sources_of
from sushi.sales.building.rows import completed, read_described
from sushi.sales.building.stacking import one_below_the_other, stacked
from sushi.sales.scope import Period
from sushi.schema.description import BASKET, Description
from sushi.sources.layout import find_column
from sushi.sources.table import Table
from sushi.sources.tables import Source, Tables
from sushi.spark.failures import without_row_numbers
from sushi.spark.pieces import Keyed, Pieces, keys_of, rows_by_key

LeftOut = Counter[tuple[str, str]]
"""Rows by file and reason."""


class Part(NamedTuple):
    tables: dict[str, Table]
    left_out: LeftOut
    linked: frozenset[str] = frozenset()
    """Customers who share an order with another."""


def homes_of(description: Description) -> dict[str, str]:
    """The files to deal out, each with the first of its stack."""
    making, attached = sources_of(description)
    return {
        name: file for file, _ in (*making, *attached) for name in (file, *description.reading(file).more)
    }


@dataclass(frozen=True, eq=False)
class Dealer:
    """Small enough to send to every worker: the description, and the files that join by a key."""

    description: Description
    joined: tuple[Table, ...]
    starts: Mapping[str, pl.DataFrame]
    """The first rows of each file, which settle a decimal mark or date order that a batch leaves open."""
    partitions: int
    keys: Mapping[str, str | None]
    """Each file's id column. Empty where every row, or every file of baskets, stands alone."""
    orders: Mapping[str, str]
    """The column of order numbers, of the files that have one."""
    is_by_customer: bool
    linked: frozenset[str] = frozenset()
    """These customers all go to one part, so that no order is torn apart."""
    span: Period | None = None

    @classmethod
    def of(
        cls, description: Description, small: Tables, starts: Mapping[str, pl.DataFrame], partitions: int
    ) -> "Dealer":
        making, attached = sources_of(description)
        roles, keys, main = description.sales, dict([*making, *attached]), description.main_file
        if len(keys) < len(making) + len(attached):
            raise SushiError("On Spark, each file has one id column.")
        for name, feature in description.features.items():
            if feature.summary == "recency" and feature.column != description.date:
                raise SushiError(f"On Spark, “{name}” must be a recency of the description's own “date”.")
        own, others = keys[main], [description.reading(file).of for file in list(keys)[1:]]
        default = "customer" if own and own == roles.customer else "order" if own in roles.order else None
        is_by_customer = bool(roles.customer and (default or not own)) and all(
            (of or default) == "customer" for of in others
        )
        if not is_by_customer and any(of not in (None, default) for of in others):
            raise SushiError(
                "On Spark, the files that are matched by id must all be of orders, or of customers."
            )
        orders = {main: roles.order[0]} if roles.order else {}
        orders |= {
            f: spec.order for f in keys if (spec := description.reading(f)).order_fields and spec.order
        }
        if not (own or others or is_by_customer):
            keys = {main: orders.get(main)} if orders or len(starts) > 1 else {}
        joined = tuple(
            _portable(read_described(description, small, file)) for file in joined_files(description)
        )
        return cls(description, joined, starts, partitions, keys, orders, is_by_customer)

    def parts(self, dealt: Pieces) -> Pieces:
        """From what `deal` gave for all files."""
        parts = (dealt.grouped(self.partitions, _together) if self.keys else dealt).map(self._completed)
        if any(self.is_by_customer or order != self.keys[file] for file, order in self.orders.items()):
            return parts.map(self._dealt_again).grouped(self.partitions, _together)
        return parts

    def deal(self, name: str, source: Source) -> Keyed:
        """By a hash of whose each row is, so that sorted or skewed input is spread evenly."""
        table, file = self._read(name, source), homes_of(self.description)[name]
        left_out, table = left_out_of([table]), replace(table, left_out=())
        if not self.keys:
            yield 0, Part({name: table}, left_out)
            return
        order, whole = self.orders.get(file), table
        if not (order and find_column(order, table.columns)):  # The id may stand in a joined file.
            as_first = replace(table, origin=replace(table.origin, name=file))
            whole = completed(self.description, as_first, self.joined)
        keys = keys_of(whole.text(order), self.partitions) if order else self._keys(whole)[0]
        yield from self._split({name: table}, {name: keys}, Part({}, left_out))

    def records(self, part: Part) -> Records:
        records = records_of(self.description, part.tables)
        return replace(records, ledger=replace(records.ledger, whole_span=self.span))

    def _read(self, name: str, source: Source) -> Table:
        description, start = self.description, self.starts[name].select(pl.col(pl.String))
        tables = {description.reading(name).source or name: source}
        table = read_described(description, tables, homes_of(description)[name], allow_empty=True, only=name)
        return replace(table, origin=replace(table.origin, start=partial(pl.DataFrame, start)))

    @without_row_numbers()
    def _completed(self, part: Part) -> Keyed:
        stacks, tables = dict[str, list[Table]](), {}
        for name, file in homes_of(self.description).items():
            table = part.tables[name] if name in part.tables else self._read(name, self.starts[name].clear())
            stacks.setdefault(file, []).append(table)
        for file, stack in stacks.items():
            table = stacked(self.description, stack) if len(stack) > 1 else stack[0]
            if table.left_out:  # Which of two files stands depends on all their rows, and no part has those.
                raise SushiError(
                    f"Rows of {table.left_out[0].files()} are in another file too. On Spark, stacked files "
                    "must not overlap: remove the repeated rows, or leave out --spark."
                )
            tables[file] = completed(self.description, table, self.joined)
        return [(0, part._replace(tables=tables))]

    def _dealt_again(self, part: Part) -> Keyed:
        with without_row_numbers():
            found = {file: self._keys(table) for file, table in part.tables.items()}
        rest = Part({}, part.left_out, found[self.description.main_file][1])
        return self._split(part.tables, {file: keys for file, (keys, _) in found.items()}, rest)

    def _keys(self, table: Table) -> tuple[Positions, frozenset[str]]:
        """Each row's part in the end, and the customers who share an order."""
        description = self.description
        ids = table.text(self.keys[table.name] or (BASKET if BASKET in table.coded else table.columns[0]))
        is_main = table.name == description.main_file
        if not (is_main and self.is_by_customer and (customers := customers_of(description, table))):
            return keys_of(ids, self.partitions), frozenset()
        is_known = customers.where(customers.values.is_not_null())
        keys = np.where(is_known, keys_of(customers, self.partitions), -1)
        keys[customers.where(customers.values.is_in(self.linked).fill_null(False))] = 0
        if not (description.sales.order and (orders := orders_of(description, table, customers))):
            return np.where(is_known, keys, keys_of(ids, self.partitions)), frozenset()
        known = np.flatnonzero(is_known & orders.where(orders.values.is_not_null()))
        one_of_order = np.full(len(orders.values), -1)
        one_of_order[orders.codes[known]] = known
        fellow = one_of_order[orders.codes]
        pairs = customers.codes[np.stack([known, fellow[known]])]
        linked = customers.values.gather(np.unique(pairs[:, pairs[0] != pairs[1]]))
        # A line without a customer goes where the rest of its order does.
        keys = np.select([is_known, fellow >= 0], [keys, keys[fellow]], keys_of(orders, self.partitions))
        return keys, frozenset(linked)

    def _split(self, tables: dict[str, Table], keys: dict[str, Positions], rest: Part) -> Keyed:
        """Every part gets a table of each file, if only to know how that is written."""
        rows = {name: rows_by_key(keys[name], self.partitions) for name in tables}
        yield 0, rest
        for key in range(self.partitions):
            yield key, Part({name: _taken(t, rows[name][key]) for name, t in tables.items()}, LeftOut())


def left_out_of(tables: Iterable[Table]) -> LeftOut:
    counts = LeftOut()
    for part in (part for table in tables for part in table.left_out):
        counts[part.file, part.reason] += len(part.rows)
    return counts


def _together(parts: Iterator[Part]) -> Part:
    by_file, left_out, linked = dict[str, list[Table]](), LeftOut(), frozenset[str]()
    for part in parts:
        left_out, linked = left_out + part.left_out, linked | part.linked
        for name, table in part.tables.items():
            by_file.setdefault(name, []).append(table)
    tables = {name: replace(one_below_the_other(pieces), stack=()) for name, pieces in by_file.items()}
    return Part(tables, left_out, linked)


def _taken(table: Table, rows: np.ndarray) -> Table:
    """Numbered afresh, or the numbers of all pieces together would overflow. A basket's items share one."""
    coded = {name: column.take(rows) for name, column in table.coded.items()}
    numbers = np.cumsum(np.diff(table.rows[rows], prepend=-1) != 0, dtype=np.int32)
    return replace(table, coded=coded, rows=numbers, stack=(), _dates={})


def _portable(table: Table) -> Table:
    """With its first rows in place of the way to its file."""
    origins = {"": table.origin, **table.borrowed}
    origins = {name: replace(o, start=partial(pl.DataFrame, o.start())) for name, o in origins.items()}
    return replace(table, origin=origins.pop(""), borrowed=origins)
