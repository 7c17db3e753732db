"""A description's files, written again without the rows of some people."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import progress
from sushi.compiled.arrays import Flags
from sushi.errors import SushiError
from sushi.sales.building.columns import columns_of, id_of
from sushi.sales.building.ids import as_customer_ids
from sushi.sales.building.lookup import loosely
from sushi.schema.description import Description, FileSpec
from sushi.sources.layout import find_column
from sushi.sources.reading import opened, read_table
from sushi.sources.table import Table
from sushi.sources.tables import Tables, resolve
from sushi.sources.text import blanked, tidy

_MOST_OWNERS = 5
_ADDRESS = r"^\S+@\S+$"
_CUSTOMER, _ORDER = "customer", "order"

Place = tuple[str, str]
"""A table and its column."""


class Erased(NamedTuple):
    description: Description
    files: dict[str, Path]
    rows: int
    people: set[str]
    """Their ids, and the addresses that were given or that nobody else has."""
    orders: set[str]


def erase(description: Description, tables: Tables, who: Iterable[str], folder: Path) -> Erased:
    """`who` has customers' ids or e-mail addresses. Their rows go from every table, and with them the rows
    of their orders. The files keep their format, and are written into `folder`."""
    entries = set(as_customer_ids(tidy(pl.Series(list(who), dtype=pl.String))).drop_nulls())
    if not entries:
        raise SushiError("Say whom to erase, by their id or their e-mail address.")
    read = {name: _whole(description, tables, name) for name in description.table_names()}
    kinds = _keys(description, read)
    keys = {name: [(kind, own) for (home, own), kind in kinds.items() if home == name] for name in read}
    found = defaultdict(set, {_CUSTOMER: set(entries)})
    dropped = {name: np.zeros(len(table), np.bool_) for name, table in read.items()}
    for address in (entry for entry in entries if "@" in entry):
        owners = set()
        for name, table in read.items():
            rows = _holding(table, table.columns, {address})
            dropped[name] |= rows
            owners |= {
                *(c for kind, column in keys[name] if kind == _CUSTOMER for c in _ids(table, column, rows))
            }
        owners = set(blanked(pl.Series([*owners], dtype=pl.String), description.sales.guests).drop_nulls())
        if len(owners) > _MOST_OWNERS:
            raise SushiError(f"{len(owners):,} customers have the address {address}. Give an id instead.")
        found[_CUSTOMER] |= owners
    before = -1
    while before < (before := sum(map(len, found.values()))):
        for name, table in read.items():
            for kind, column in keys[name]:
                is_key = column == find_column(description.reading(name).key or "", [column])
                dropped[name] |= _holding(table, [column], found[kind], is_key)
            for kind, column in keys[name]:
                # Someone who shares an order with them is not erased for that.
                found[kind] |= _ids(table, column, dropped[name]) if kind != _CUSTOMER else set()
    theirs, others = set[str](), set[str]()
    for name, table in read.items():
        for column in (c for c in table.columns if table.coded[c].values.str.contains(_ADDRESS).any()):
            theirs |= _ids(table, column, dropped[name])
            others |= _ids(table, column, ~dropped[name])
    found[_CUSTOMER] |= {cell for cell in theirs - others if "@" in cell}
    by_file = defaultdict(list)
    for name, table in read.items():
        by_file[description.reading(name).source or name].append((name, table.without(dropped[name], "")))
    files, specs = dict[str, Path](), dict(description.files)
    for number, (file, parts) in enumerate(by_file.items()):
        specs |= _write(description, parts, files.setdefault(file, folder / str(number)))
    changed = description.model_copy(update={"files": {n: s for n, s in specs.items() if s != FileSpec()}})
    count = sum(int(flags.sum()) for flags in dropped.values())
    return Erased(changed, files, count, found[_CUSTOMER], found[_ORDER])


def _whole(description: Description, tables: Tables, name: str) -> Table:
    """All its columns, under the header and in the sheet that building finds."""
    spec = description.reading(name)
    source, file = resolve(tables, spec.source or name), spec.source or name
    with opened(source, file, spec, columns_of(description, _top(description, name)), whole=False) as parts:
        part = next(parts)
        spec, names = (
            spec.model_copy(update={key: getattr(part.spec, key) for key in ("sheet", "header_row")}),
            part.names,
        )
    if part.spec.format == "baskets":
        raise SushiError(f"{name} holds baskets, and so names nobody who could be erased.")
    table = read_table(source, file, spec, names, allow_empty=True)
    return replace(table, unknown=description.unknown)


def _top(description: Description, name: str) -> str:
    return next((top for top, spec in description.files.items() if name in spec.more), name)


def _keys(description: Description, read: dict[str, Table]) -> dict[Place, str]:
    """The columns that tie rows to a person, each with the kind of id in it."""
    roles, main, kinds = description.sales, description.main_file, dict[Place | None, str]()
    place = partial(_place, description, read)
    # Where order numbers start again, one number is that of many people's orders.
    kinds[place(roles.order[0] if len(roles.order) == 1 else None)] = _ORDER
    customer = place(roles.customer or (None if roles.order else description.id))
    kinds |= dict.fromkeys([customer, place(roles.guest_id)], _CUSTOMER)
    kinds.pop(None, None)
    # The files on the way to the customer's id, such as accounts, are theirs by their own keys.
    name = customer[0] if customer else main
    while (spec := description.reading(name)).key:
        matched = place(spec.matches or spec.key, spec.to or main)
        kinds.setdefault(place(spec.key, name), kinds.setdefault(matched, name))
        name = spec.to or main
    for name in (name for name in read if name != main and name == _top(description, name)):
        spec = description.reading(name)
        if spec.key:
            own, kind = spec.key, kinds.get(place(spec.matches or spec.key, spec.to or main))
        else:
            is_lookup = any(hierarchy.file == name for hierarchy in description.hierarchies.values())
            features = (f.id for f in description.features.values() if f.file == name)
            own = "" if is_lookup else id_of(description, name, next(features, None)) or ""
            kind = spec.of or kinds.get(place(description.id))
        if kind and (found := place(own, name)):
            kinds.setdefault(found, kind)
    return {
        (name, column): kind
        for found, kind in kinds.items()
        if found
        for name in (found[0], *description.reading(found[0]).more)
        if (column := find_column(found[1], read[name].columns))
    }


def _place(
    description: Description, read: dict[str, Table], column: str | None, home: str | None = None
) -> Place | None:
    """In `home`, which is by default the main file, or else in the file that lends it.

    As a closure it would refer to itself, and keep the tables in memory through the build that follows.
    """
    home, place = home or description.main_file, partial(_place, description, read)
    if column and (spelt := find_column(column, read[home].columns)):
        return home, spelt
    for name in description.joined_onto(home) if column else ():
        lent = place(str(column).removesuffix(f" ({name})"), name)
        if lent and lent != place(description.reading(name).key, name):
            return lent
    return None


def _holding(table: Table, columns: list[str], ids: set[str], is_key: bool = False) -> Flags:
    """A lookup's key matches loosely, as it does in a join."""
    rows, spelt = np.zeros(len(table), np.bool_), loosely if is_key else as_customer_ids
    wanted = spelt(pl.Series([*ids], dtype=pl.String)).implode()
    for cells in map(table.text, columns):
        rows |= cells.where(spelt(cells.values).is_in(wanted))
    return rows


def _ids(table: Table, column: str, rows: Flags) -> set[str]:
    return set(as_customer_ids(table.text(column).take(np.flatnonzero(rows)).values).drop_nulls())


def _write(description: Description, parts: list[tuple[str, Table]], path: Path) -> dict[str, FileSpec]:
    """Gives the ways of reading that no longer hold as they were."""
    (name, table), found = parts[0], parts[0][1].origin.spec
    progress.report(f"Writing {name} again")
    if found.format == "parquet":
        _typed(table).sink_parquet(path)
    elif found.format == "xlsx":
        from xlsxwriter import Workbook

        as_text = {"strings_to_formulas": False, "strings_to_urls": False, "constant_memory": True}
        with Workbook(path, as_text) as book:
            for sheet, (name, table) in {t.origin.spec.sheet: (n, t) for n, t in parts}.items():
                cells = book.add_worksheet(sheet)
                rows = chain(_heading(description.reading(name), table), _typed(table).collect().iter_rows())
                for number, row in enumerate(rows):
                    cells.write_row(number, 0, row)
    else:
        spec, separator = description.reading(name), found.separator or ","
        separator = separator if len(separator.encode()) == 1 and separator != " " else "\t"
        with path.open("w", encoding=spec.encoding or "utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=separator, lineterminator="\n").writerows(_heading(spec, table))
            for batch in table.streamed().collect_batches():
                file.write(batch.write_csv(include_header=False, separator=separator))
        if spec.separator:
            return {n: description.reading(n).model_copy(update={"separator": separator}) for n, _ in parts}
    return {}


def _heading(spec: FileSpec, table: Table) -> list[list[str]]:
    """With the header in the row in which a description expects it."""
    return [["-"]] * ((spec.header_row or 1) - 1) + [table.columns] * (table.origin.spec.header_row != 0)


def _typed(table: Table) -> pl.LazyFrame:
    """As text, 1.234 could be taken for thousands. Whole numbers stay text, since they may be long ids."""
    fractions = (c for c in table.origin.typed if table.coded[c].values.str.contains(".", literal=True).any())
    return table.streamed().cast(dict.fromkeys(fractions, pl.Float64))
