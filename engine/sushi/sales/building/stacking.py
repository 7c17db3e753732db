"""Files with the same columns, one below the other, with nothing counted twice where they overlap."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from sushi.compiled.arrays import Flags, Positions
from sushi.errors import SushiError
from sushi.sales.building.columns import columns_of, id_of
from sushi.sales.building.conventions import written_alike
from sushi.sales.building.ids import as_customer_ids, check_spelling, newcomers
from sushi.sales.building.money import purchases_of
from sushi.sales.lines import NO_DAY
from sushi.schema.description import BASKET, Description
from sushi.sources.coded import Coded, combine
from sushi.sources.layout import find_column
from sushi.sources.reading import preview
from sushi.sources.table import Table
from sushi.sources.tables import Tables, resolve
from sushi.sources.text import blanked
from sushi.wording import listed

REPLACED, ADDED_BEFORE = "a later file has it again", "its file was added before"


def appended(description: Description, tables: Tables, name: str) -> Description:
    """With the table `name` below the described file whose columns it has."""
    later = {part for spec in description.files.values() for part in spec.more}
    homes = [file for file in description.table_names() if file not in later]
    lacking, specs = {}, {}
    for file in homes:
        home = description.reading(file)
        inherited = home.model_dump(include={"format", "separator"}) if home.format == "baskets" else {}
        inherited |= {"header_row": 0} if home.header_row == 0 else {}
        specs[file] = description.reading(name).model_copy(update=inherited)
        source = home.source or file
        asked = [*columns_of(description, file), *_levels(description, file)]
        asked += columns_of(description, description.main_file) if home.key else []
        own = preview(resolve(tables, source), source, home, 50, asked).frame.columns
        if needed := [column for column in own if find_column(column, asked)]:
            given = preview(resolve(tables, name), name, specs[file], 50, needed).frame.columns
            missing = [column for column in needed if not find_column(column, given)]
            lacking[file] = (len(missing) / len(needed), -len(needed)), missing
    file = min(lacking, key=lambda file: lacking[file][0])
    if missing := lacking[file][1]:
        raise SushiError(
            f"{name} cannot be added to {file}: it lacks {listed(f'“{column}”' for column in missing)}. "
            "Export it with the same columns."
        )
    home = description.reading(file)
    files = description.files | {file: home.model_copy(update={"more": (*home.more, name)})}
    files |= {name: specs[file]} if specs[file].model_dump(exclude_defaults=True) else {}
    return description.model_copy(update={"files": files})


def stacked(description: Description, parts: list[Table]) -> Table:
    first, roles = parts[0], description.sales
    ids = _among(first, *roles.order[:1], roles.customer, *_key(description, first))
    parts = written_alike(parts, [*ids, *_among(first, roles.product)])
    whole = one_below_the_other(parts)
    files = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part) for part in parts])
    for column, (earlier, later) in ((column, pair) for column in ids for pair in pairwise(parts)):
        known, new = (_spelling(part, column) for part in (earlier, later))
        check_spelling(description, [newcomers(later.name, new, known)[1]])
    if repeats := _repeated_files(description, whole, files, np.array([len(part) for part in parts])):
        is_repeat = np.isin(files, repeats)
        whole, files = whole.without(is_repeat, ADDED_BEFORE), files[~is_repeat]
    whole = whole.without(_replaced(description, whole, files), REPLACED)
    if first.origin.spec.format == "baskets":
        return replace(
            whole, coded=whole.coded | {BASKET: Coded.of(pl.Series(BASKET, whole.rows).cast(pl.String))}
        )
    return whole


def one_below_the_other(parts: list[Table]) -> Table:
    """Rows are numbered on through the files, as if each were pasted below the one before."""
    first = parts[0]
    starts = np.cumsum([0, *(part.rows.max(initial=0) for part in parts)], dtype=np.int32)
    moved = list(zip(parts, starts, strict=False))
    stack = tuple((part.name, int(start)) for part, start in moved)
    return replace(
        first,
        stack=stack,
        coded={
            name: Coded.stacked([part.coded[part.find(name)] for part in parts]) for name in first.columns
        },
        rows=np.concatenate([part.rows + start for part, start in moved]),
        left_out=tuple(
            left._replace(file=first.name, rows=left.rows + start, stack=stack)
            for part, start in moved
            for left in part.left_out
        ),
    )


def _repeated_files(description: Description, table: Table, files: Positions, sizes: np.ndarray) -> list[int]:
    """A file that is added twice must not undo the corrections that came in between."""
    repeats = []
    for size in np.unique(sizes[sizes > 0]):
        if len(alike := np.flatnonzero(sizes == size)) > 1:
            rows = np.flatnonzero(np.isin(files, alike))
            contents = np.sort(_contents(description, table, rows).reshape(len(alike), size), axis=1)
            repeats += [*np.delete(alike, np.unique(contents, axis=0, return_index=True)[1])]
    return repeats


def _replaced(description: Description, table: Table, files: Positions) -> Flags:
    keys, replaced = _identity(description, table, files), np.zeros(len(table), np.bool_)
    if keys and not keys[0].values.has_nulls() and np.array_equal(files, _latest(keys[0].codes, files)):
        return replaced  # No id is in two files, as when each has its own month.
    days = _days(description, table, files)
    if keys:
        is_known = keys[0].where(keys[0].values.is_not_null())
        groups = combine([key.codes for key in keys])[0]
        is_purchase = _purchases(description, table, groups, days)
        # A later file that has a purchase of an order has the whole order, as far as its dates reach.
        latest = _latest(groups, files, is_known & is_purchase)
        replaced = files < latest
        returns = np.flatnonzero(is_known & ~is_purchase & (days != NO_DAY))
        last_days = np.full(files.max(initial=0) + 1, NO_DAY, np.int32)
        np.maximum.at(last_days, files, days)
        replaced[returns] &= days[returns] <= last_days[latest[returns]]
        # One that has only returns of it adds them, or corrects those of the same day.
        same_day = combine(
            [groups[returns], np.unique(days[returns], return_inverse=True)[1].astype(np.int32)]
        )
        replaced[returns] |= files[returns] < _latest(same_day[0], files[returns])
        others = np.flatnonzero(np.where(is_known, ~is_purchase & (days == NO_DAY), days != NO_DAY))
    elif (days != NO_DAY).any() or table.name != description.main_file:
        others = np.arange(len(table))
    else:
        return _continued(description, table, files)
    replaced[others] |= files[others] < _latest(_contents(description, table, others), files[others])
    return replaced


def _continued(description: Description, table: Table, files: Positions) -> Flags:
    """Without ids or dates, equal rows may be two people. Only a file that starts with all of another's
    rows repeats them."""
    contents = np.split(_contents(description, table, np.arange(len(table))), np.cumsum(np.bincount(files)))
    repeated = [
        number
        for number, rows in enumerate(contents)
        if any(np.array_equal(rows, later[: len(rows)]) for later in contents[number + 1 :])
    ]
    return np.isin(files, repeated)


def _identity(description: Description, table: Table, files: Positions) -> list[Coded]:
    """What says which order, customer or key a row is about; nothing if only the whole row does."""
    roles, date = description.sales, description.date
    if table.name != description.main_file:
        keys = [_ids(description, table, column) for column in _key(description, table)]
        own = [_ids(description, table, column) for column in _among(table, id_of(description, table.name))]
        # A file with one row per id describes them; one with several lists what they did.
        is_one_each = own and len(combine([own[0].codes, files])[1]) == len(table)
        return keys or (own if is_one_each else [])
    if roles.order:
        columns = [*roles.order]
    elif roles.customer and roles.are_of_purchases:
        columns = [roles.customer, date or "", *filter(None, [roles.store])]
    else:
        columns = _key(description, table)
    if table.origin.spec.format == "baskets" or len(_among(table, *columns)) < len(columns):
        return []
    return [
        _moments(table, c, files, not roles.order) if c == date else _ids(description, table, c)
        for c in columns
    ]


def _key(description: Description, table: Table) -> list[str]:
    if table.name == description.main_file:
        return _among(table, id_of(description, table.name))
    return _among(
        table, description.reading(table.name).key or next(iter(_levels(description, table.name)), None)
    )


def _levels(description: Description, file: str) -> list[str]:
    """Of the hierarchies that a file is the lookup of, finest first."""
    hierarchies = (spec for spec in description.hierarchies.values() if spec.file == file)
    return [level for spec in hierarchies for branch in spec.levels for level in branch]


def _among(table: Table, *columns: str | None) -> list[str]:
    """Those that the table has, as it spells them. Others may stand in a file that is joined on later."""
    return [found for column in columns if column and (found := find_column(column, table.columns))]


def _ids(description: Description, table: Table, column: str) -> Coded:
    ids, roles = table.text(column), description.sales
    if _among(table, column) != _among(table, roles.customer):
        return ids
    return ids.recoded(as_customer_ids(blanked(ids.values, roles.guests)))


def _spelling(table: Table, column: str) -> pl.Series:
    """E-mail addresses may differ in letter case, and are the same all the same."""
    return as_customer_ids(table.coded[column].values.drop_nulls())


def _moments(table: Table, column: str, files: Positions, with_times: bool) -> Coded:
    """An export may end at noon. So the times count too, where all files have them."""
    dates = table.dates(column)
    has_time = dates.where(dates.values != dates.values.dt.truncate("1d"))
    is_timed = with_times and np.array_equal(np.bincount(files[has_time]) > 0, np.bincount(files) > 0)
    return dates.recoded(dates.values.dt.truncate("1m" if is_timed else "1d").cast(pl.String))


def _days(description: Description, table: Table, files: Positions) -> Positions:
    if not (found := _among(table, description.date)):
        return np.full(len(files), NO_DAY, np.int32)
    dates = table.dates(found[0])
    return dates.values.dt.date().cast(pl.Int32).fill_null(NO_DAY).to_numpy()[dates.codes]


def _purchases(description: Description, table: Table, orders: Positions, days: Positions) -> Flags:
    """Also the rows that were purchases, until their order's status became "returned"."""
    roles = description.sales
    signed = roles.quantity or roles.amount or roles.price or roles.total
    if table.name != description.main_file or not _among(table, signed):
        return np.ones(len(table), np.bool_)
    is_positive = purchases_of(roles.model_copy(update={"returned": ()}), table)
    if not (roles.returned and _among(table, roles.status)):
        return is_positive
    first_days = np.full(orders.max(initial=0) + 1, np.iinfo(np.int32).max, np.int32)
    np.minimum.at(first_days, orders, days)
    return purchases_of(roles, table) | (is_positive & (days == first_days[orders]))


def _contents(description: Description, table: Table, rows: np.ndarray) -> Positions:
    """Equal codes for equal rows. A workbook has 2.5 where a CSV file has 2.50, and the two are the same."""
    codes, date = [], _among(table, description.date)
    for name, column in table.coded.items():
        if name in date:
            column = table.dates(name)
        values, own = column.take(rows)
        plain = values.cast(pl.String).str.replace(r"^(-?\d+[.,]\d*?)0+$", "${1}").str.strip_chars_end(".,")
        codes.append(Coded.of(plain).codes[own])
    return combine(codes)[0]


def _latest(groups: Positions, files: Positions, among: Flags | slice = slice(None)) -> Positions:
    """For each row, the last file in which its group has a row `among` those that count; or -1."""
    latest = np.full(groups.max(initial=0) + 1, -1, np.int32)
    np.maximum.at(latest, groups[among], files[among])
    return latest[groups]
