"""A database as it is at one moment: read-only, and for a limited time."""

import re
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import Connection, CursorResult, inspect
from sqlalchemy.engine.reflection import ObjectKind

from sushi import progress
from sushi.errors import SushiError
from sushi.sources.databases.address import engine_for, explained, parsed

DEFAULT_SECONDS = 900.0
OWN_PREFIX = "sushi_"
"""Of the tables that SUSHI writes."""

_BEGIN = {
    "postgresql": (
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
        "SET LOCAL statement_timeout = {milliseconds}",
        "SET LOCAL DateStyle = ISO",
    ),
    "mariadb": (
        "SET SESSION max_statement_time = {seconds}",
        "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
        "START TRANSACTION WITH CONSISTENT SNAPSHOT",
    ),
    "sqlite": ("BEGIN",),
}
_BEGIN["mysql"] = ("SET SESSION max_execution_time = {milliseconds}", *_BEGIN["mariadb"][1:])
_NEVER_READ = re.compile(r"(?i)passw(?:or)?d|secret|(?:^|_)token$|api_?key")
_TELLS_CHANGES = re.compile(
    r"(?i)(?:date|last)?_?(?:updated?|modified|changed)_?(?:at|on|date|time)?|write_date"
)


class Reference(NamedTuple):
    column: str
    table: str
    key: str
    """The other table's column."""


class TableFacts(NamedTuple):
    name: str
    """With its schema, unless that is the default one."""
    sql: str
    """What stands for it after FROM."""
    columns: tuple[str, ...] = ()
    references: tuple[Reference, ...] = ()

    @property
    def changed(self) -> str | None:
        """The column that by its name says when a row was last changed."""
        return next(filter(_TELLS_CHANGES.fullmatch, self.columns), None)


class Snapshot:
    def __init__(self, connection: Connection, seconds: float) -> None:
        self.connection, self.seconds, self._deadline = connection, seconds, time.monotonic() + seconds
        dialect = connection.dialect
        self.kind = "mariadb" if getattr(dialect, "is_mariadb", False) else dialect.name
        for statement in _BEGIN.get(self.kind, ()):
            self.run(statement.format(seconds=seconds, milliseconds=int(seconds * 1000) + 1))
        if self.kind == "sqlite":
            self.driver.set_progress_handler(lambda: self.is_overdue, 100_000)
            self.driver.create_function("crc32", 1, zlib.crc32)

    @property
    def driver(self) -> Any:
        return self.connection.connection.driver_connection

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() >= self._deadline

    def check_time(self) -> None:
        if self.is_overdue:
            raise SushiError(
                f"Reading the database was stopped at the limit of {self.seconds:g} seconds. "
                "Read fewer tables or rows, or raise SUSHI_QUERY_SECONDS."
            ) from None

    def run(self, sql: str, streams: bool = False) -> CursorResult:
        """The text goes to the database as it is: neither % nor : stands for a parameter."""
        self.check_time()
        options = {"no_parameters": True, "stream_results": streams}
        return self.connection.exec_driver_sql(sql, execution_options=options)

    def quoted(self, *names: str | None) -> str:
        dialect = self.connection.dialect
        text = ".".join(dialect.identifier_preparer.quote_identifier(name) for name in names if name)
        return text.replace("%%", "%") if dialect.paramstyle.endswith("format") else text

    def checksum(self, columns: Sequence[str]) -> str | None:
        """SQL for a number that changes with any of a row's cells; None in other dialects."""
        names = [self.quoted(column) for column in columns]
        if self.kind == "postgresql":
            return f"hashtextextended(ROW({', '.join(names)})::text, 0)"
        if self.kind in ("mariadb", "mysql"):
            return f"crc32(concat_ws(',', {', '.join(f'quote(CAST({name} AS BINARY))' for name in names)}))"
        cells = " || ',' || ".join(f"quote({name})" for name in names)
        return f"crc32(CAST({cells} AS BLOB))" if self.kind == "sqlite" else None

    @cached_property
    def tables(self) -> dict[str, TableFacts]:
        """Tables and views, without the columns that hold passwords."""
        progress.report("Looking at the database")
        inspector, found = inspect(self.connection), {}
        schemas = inspector.get_schema_names() if self.kind == "postgresql" else []
        others = sorted(set(schemas) - {"information_schema", inspector.default_schema_name})

        def named(schema: str | None, table: str) -> str:
            return f"{schema}.{table}" if schema in others else table

        for schema in (None, *others):
            links = inspector.get_multi_foreign_keys(schema)
            for place, columns in inspector.get_multi_columns(schema, kind=ObjectKind.ANY).items():
                references = (
                    Reference(own[0], named(link["referred_schema"], link["referred_table"]), theirs[0])
                    for link in links.get(place, ())
                    if len(own := link["constrained_columns"]) == len(theirs := link["referred_columns"]) == 1
                )
                found[named(*place)] = TableFacts(
                    named(*place),
                    self.quoted(*place),
                    tuple(column["name"] for column in columns if not _NEVER_READ.search(column["name"])),
                    tuple(references),
                )
        return {name: found[name] for name in sorted(found) if not name.startswith(OWN_PREFIX)}

    def reaches_files(self) -> bool:
        """Whether a query could read files or start programs on the database's machine, for all one knows."""
        if self.kind == "postgresql":
            roles = "pg_read_server_files", "pg_write_server_files", "pg_execute_server_program"
            tests = " OR ".join(f"pg_has_role('{role}', 'MEMBER')" for role in roles)
            return bool(self.run(f"SELECT {tests}").scalar())
        if self.kind in ("mariadb", "mysql"):
            grants = self.run("SHOW GRANTS").scalars().all()
            return any(re.match(r"GRANT .*\b(?:ALL PRIVILEGES|FILE)\b.* ON \*\.\*", line) for line in grants)
        return self.kind != "sqlite"


@contextmanager
def snapshot_of(address: str, seconds: float = DEFAULT_SECONDS) -> Iterator[Snapshot]:
    """Nothing is ever committed."""
    url = parsed(address)
    with explained(url), engine_for(url, seconds).connect() as connection:
        snapshot = Snapshot(connection, seconds)
        try:
            yield snapshot
        except Exception:
            snapshot.check_time()  # Each database has its own words for it.
            raise
        finally:
            connection.invalidate()  # Closing it politely would first fetch the rows that are left.
