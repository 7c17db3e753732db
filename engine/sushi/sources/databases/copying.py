"""Which tables to read, how their keys join them, and copying them: whole, or only what has changed."""

import json
import re
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import polars as pl

from sushi import progress
from sushi.errors import SushiError, temporary_room
from sushi.frozen import Frozen
from sushi.sources.databases.batches import batches
from sushi.sources.databases.snapshot import Reference, Snapshot, TableFacts
from sushi.sources.layout import find_column
from sushi.sources.part import check_size
from sushi.wording import listed

QUERY = "query"
"""The name of a query's table."""
_FEW_TABLES = 8
_SUMS, _MOST_SLICES, _PLAIN = "sushi_checksums", 200_000, re.compile(r"[0-9-]*")
_OF_SALES = re.compile(r"(?i)quantity|qty|amount|price|total|sales|revenue")

Checksums = dict[str, list[int]]
"""For each slice of a table, its number of rows and the sum of their checksums."""


class Selection(Frozen):
    """Some tables, or a query. With neither, the tables that seem to hold the sales."""

    tables: tuple[str, ...] = ()
    query: str | None = None
    changed: str | None = None
    """A column that rises whenever a row is added or changed. One like updated_at needs no mention."""

    @classmethod
    def parse(cls, text: str) -> "Selection":
        """From what follows the # of a SOURCE: "orders,customers", or a query."""
        if re.match(r"(?i)\s*\(*(?:select|with)\s", text):
            return cls(query=text)
        return cls(tables=tuple(filter(None, map(str.strip, text.split(",")))))


class Copied(NamedTuple):
    files: dict[str, Path]
    selection: Selection
    """With the tables named."""
    main: str | None
    joins: dict[str, tuple[str, str, str]]
    """By the keys, for a table: its column, the column that refers to it, and that one's table."""
    rows: int
    """How many came from the database."""


def copy_tables(
    snapshot: Snapshot,
    selection: Selection,
    place: Callable[[str], Path],
    earlier: Mapping[str, Path] | None = None,
) -> Copied:
    """Each table to the Parquet file at `place(name)`. What is in its `earlier` copy is not read again."""
    tables, rows = _chosen(snapshot, selection), 0
    files = {name: place(name) for name in tables}
    told = {name: _change_column(snapshot, table, selection.changed) for name, table in tables.items()}
    if selection.changed and not any(find_column(selection.changed, [c or ""]) for c in told.values()):
        raise SushiError(f"There is no column “{selection.changed}” in {listed(tables)}.")
    for name, table in tables.items():
        with temporary_room(f"read {name}"), tempfile.TemporaryDirectory(prefix="sushi-") as folder:
            frame, read, sums = _updated(snapshot, table, told[name], (earlier or {}).get(name), Path(folder))
            blank = (column for column, kind in frame.collect_schema().items() if kind == pl.Null)
            frame.cast(dict.fromkeys(blank, pl.String)).sink_parquet(
                files[name], compression="lz4", metadata={_SUMS: json.dumps(sums)}
            )
            rows += read
    if not selection.query:
        selection = selection.model_copy(update={"tables": tuple(tables)})
    return Copied(files, selection, *joins_among(tables), rows)


def proposed_tables(tables: Mapping[str, TableFacts]) -> list[str]:
    """The one that holds the sales, and all that its keys lead to. Without keys, all of a few."""
    main, joins = joins_among(tables)
    return [main, *joins] if main else list(tables) if len(tables) <= _FEW_TABLES else []


def joins_among(tables: Mapping[str, TableFacts]) -> tuple[str | None, dict[str, tuple[str, str, str]]]:
    """The main table, if keys tell which, and how the others hang on it."""
    trees = {name: tree for name in tables if (tree := _reached(tables, name))}
    if not trees:
        return None, {}
    main = max(trees, key=lambda name: (any(map(_OF_SALES.search, tables[name].columns)), len(trees[name])))
    return main, {name: (link.key, link.column, home) for name, (home, link) in trees[main].items()}


def _reached(tables: Mapping[str, TableFacts], start: str) -> dict[str, tuple[str, Reference]]:
    """By the shortest way."""
    reached, homes = {}, [start]
    for home in homes:
        for link in tables[home].references:
            if link.table in tables and link.table not in homes:
                reached[link.table] = home, link
                homes.append(link.table)
    return reached


def _chosen(snapshot: Snapshot, selection: Selection) -> dict[str, TableFacts]:
    if selection.query:
        # Inside a FROM, nothing but a query can stand. Its last line may be a comment.
        return {QUERY: TableFacts(QUERY, f"(\n{selection.query.strip().rstrip(';')}\n) AS query")}
    known = snapshot.tables
    names = selection.tables or proposed_tables(known)
    if (missing := [name for name in names if name not in known]) or not names:
        problem = f"There is no table “{missing[0]}”" if missing else "Say which tables to read"
        offer = (
            f"The database has {listed(list(known)[:50])}{', and more' * (len(known) > 50)}"
            if known
            else "The database is empty"
        )
        raise SushiError(f"{problem}. {offer}.")
    return {name: known[name] for name in names}


def _change_column(snapshot: Snapshot, table: TableFacts, named: str | None) -> str | None:
    if not named:
        return table.changed
    return find_column(named, _columns(snapshot, table)) or table.changed


def _updated(
    snapshot: Snapshot, table: TableFacts, column: str | None, earlier: Path | None, folder: Path
) -> tuple[pl.LazyFrame, int, Checksums]:
    """The table as it is now, how many rows had to be read for that, and what to compare it with next time.

    The column only cuts the table into slices. The database adds up each one's rows, and those whose sum
    has changed are read again. So an edit or a deletion is seen even if it does not move the column.
    """
    query = f"SELECT {', '.join(map(snapshot.quoted, table.columns)) or '*'} FROM {table.sql}"
    sums, read = {}, 0
    if earlier and column and (before := json.loads(pl.read_parquet_metadata(earlier).get(_SUMS, "{}"))):
        old = pl.scan_parquet(earlier, glob=False)
        theirs, ours = _slices(snapshot, column, old.collect_schema().get(column))
        sums = _checksums(snapshot, table, theirs)
        same = [name for name, figures in sums.items() if before.get(name) == figures]
        kept, stale = old.filter(ours.is_in(same)), sums.keys() - same
        if same and kept.select(pl.len()).collect().item() == sum(sums[name][0] for name in same):
            wanted = ", ".join(f"'{name}'" for name in sorted(stale)) or "NULL"
            new, read = _read(snapshot, table.name, f"{query} WHERE {theirs} IN ({wanted})", folder)
            is_whole = read == sum(sums[name][0] for name in stale)
            if is_whole and new.collect_schema().names() == old.collect_schema().names():
                return pl.concat([kept, new], how="vertical_relaxed"), read, sums
    whole, rows = _read(snapshot, table.name, query, folder)
    if column:
        sums = _checksums(snapshot, table, _slices(snapshot, column, whole.collect_schema()[column])[0])
    return whole, read + rows, sums


def _slices(snapshot: Snapshot, column: str, kind: pl.DataType | None) -> tuple[str, pl.Expr]:
    """A row's day, or its number in steps of 64, as text: in SQL, and in a copy."""
    theirs, ours = snapshot.quoted(column), pl.col(column) if kind else pl.lit(None)
    if kind and kind.is_integer():
        theirs, ours = f"{theirs} >> 6", ours // 64
    text = "CHAR" if snapshot.kind in ("mariadb", "mysql") else "TEXT"
    return (
        f"COALESCE(SUBSTR(CAST({theirs} AS {text}), 1, 10), '')",
        ours.cast(pl.String).str.head(10).fill_null(""),
    )


def _checksums(snapshot: Snapshot, table: TableFacts, slices: str) -> Checksums:
    """None where the dialect has no checksum, or the slices are no days or numbers."""
    if (checksum := snapshot.checksum(_columns(snapshot, table))) is None:
        return {}
    progress.report(f"Looking for changes in {table.name}")
    query = f"SELECT {slices}, count(*), sum({checksum}) FROM {table.sql} GROUP BY 1 LIMIT {_MOST_SLICES + 1}"
    sums = {name: [rows, int(total)] for name, rows, total in snapshot.run(query)}
    return sums if len(sums) <= _MOST_SLICES and all(map(_PLAIN.fullmatch, sums)) else {}


def _columns(snapshot: Snapshot, table: TableFacts) -> list[str]:
    return [*(table.columns or snapshot.run(f"SELECT * FROM {table.sql} WHERE 1 = 0").keys())]


def _read(snapshot: Snapshot, name: str, query: str, folder: Path) -> tuple[pl.LazyFrame, int]:
    """Batch by batch to the disk. In SQLite their types may differ, and the wider one holds."""
    own, rows, size = Path(tempfile.mkdtemp(dir=folder)), 0, 0
    parts = []

    def report() -> None:
        snapshot.check_time()
        progress.report(f"Reading {name}: {rows:,} rows" if rows else f"Asking the database for {name}")

    report()
    for number, batch in enumerate(batches(snapshot, query, report)):
        with (path := own / f"{number}.arrow").open("wb") as stream:
            batch.write_ipc(stream, compression="lz4")
        parts.append(pl.scan_ipc(path, glob=False))
        rows, size = rows + len(batch), size + path.stat().st_size
        check_size(size, name)
        report()
    return pl.concat(parts, how="vertical_relaxed"), rows
