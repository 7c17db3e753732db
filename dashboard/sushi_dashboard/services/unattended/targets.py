"""Writing lists to tables, folders and buckets in two steps, so that each is replaced whole or not at all.

Entering the block does all that can fail in the ordinary way, unseen. Calling what it gives shows the result.
"""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import fsspec
import polars as pl
import sqlalchemy as sql
from sqlalchemy.exc import SQLAlchemyError

from sushi.errors import SushiError
from sushi.export.tables import BATCH_ROWS, format_of, write_table
from sushi.sources.databases.address import engine_for, explained, parsed
from sushi_dashboard.services.settings import settings
from sushi_dashboard.services.storage.files import probe, refusing

Lists = Mapping[str, pl.DataFrame]
"""By the name of their table or file."""

_TYPES: dict[Any, Any] = {pl.Boolean: sql.Boolean, pl.Date: sql.Date, pl.Datetime: sql.DateTime}


@contextmanager
def tables_ready(address: str, lists: Lists) -> Iterator[Callable[[], object]]:
    url, seconds = parsed(address), settings().query_seconds
    with explained(url), engine_for(url, seconds, writes=True).connect() as connection:
        if (kind := connection.dialect.name) in ("mysql", "mariadb"):
            with _ready_to_rename(connection, lists) as rename:
                yield rename
            return
        if kind == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")  # Its driver would begin only after the DROP.
        elif kind == "postgresql":
            connection.exec_driver_sql(f"SET LOCAL statement_timeout = {int(seconds * 1000)}")
        for name, frame in lists.items():
            _fill(connection, name, frame)
        yield connection.commit


@contextmanager
def files_ready(place: str, lists: Lists) -> Iterator[Callable[[], None]]:
    with ExitStack() as stack, refusing(lambda cause: SushiError(f"Cannot write to {place} ({cause}).")):
        is_bucket = place.startswith("s3://")
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()) if is_bucket else place)
        parts = {name: folder / f".{name}.part" for name in lists}
        for name, frame in lists.items():
            stack.callback(parts[name].unlink, missing_ok=True)
            with parts[name].open("wb") as stream:
                write_table(frame, stream, format_of(Path(name)))
                stream.flush()
                os.fsync(stream.fileno())
        storage, root = fsspec.url_to_fs(place, use_listings_cache=False)
        if is_bucket:
            probe(storage, root)

        def show() -> None:
            for name, part in parts.items():
                if is_bucket:
                    storage.put_file(str(part), f"{root}/{name}")
                else:
                    part.replace(folder / name)

        yield show


@contextmanager
def _ready_to_rename(connection: sql.Connection, lists: Lists) -> Iterator[Callable[[], object]]:
    """In MariaDB and MySQL a transaction ends at any CREATE, but one RENAME of several tables is atomic."""
    spares = ", ".join(f"{name}__{ending}" for name in lists for ending in ("new", "old"))
    connection.exec_driver_sql(tidying := f"DROP TABLE IF EXISTS {spares}")
    try:
        swaps = [f"{name} TO {name}__old" for name in lists if sql.inspect(connection).has_table(name)]
        for name, frame in lists.items():
            _fill(connection, f"{name}__new", frame)
            swaps.append(f"{name}__new TO {name}")
        yield lambda: connection.exec_driver_sql(f"RENAME TABLE {', '.join(swaps)}")
    finally:
        with suppress(SQLAlchemyError):
            connection.exec_driver_sql(tidying)


def _fill(connection: sql.Connection, name: str, frame: pl.DataFrame) -> None:
    """A table with the right columns is only emptied, so that its grants and the views on it stay."""
    columns = (sql.Column(column, _type_of(kind)) for column, kind in frame.schema.items())
    table, inspector = sql.Table(name, sql.MetaData(), *columns), sql.inspect(connection)
    held = [column["name"] for column in inspector.get_columns(name)] if inspector.has_table(name) else None
    if held is not None and (held == frame.columns or frame.is_empty()):
        connection.execute(table.delete())
    else:
        table.drop(connection, checkfirst=True)
        table.create(connection)
    for batch in frame.fill_nan(None).iter_slices(BATCH_ROWS):
        connection.execute(table.insert(), batch.to_dicts())


def _type_of(kind: pl.DataType) -> Any:
    if kind.is_numeric():
        return sql.BigInteger if kind.is_integer() else sql.Double
    return _TYPES.get(kind.base_type(), sql.Text)
