"""Connections to SQLite or PostgreSQL. The tables are brought up to date on first use."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import DataError, InterfaceError, OperationalError, ProgrammingError

from sushi.errors import SushiError
from sushi_dashboard.services.logs import log
from sushi_dashboard.services.refusals import Unavailable
from sushi_dashboard.services.settings import Settings, settings

_MIGRATIONS = Path(__file__).with_name("migrations")
_opening = threading.Lock()


@contextmanager
def reading() -> Iterator[Connection]:
    with _explained(), _engine().connect() as connection:
        yield connection


@contextmanager
def writing() -> Iterator[Connection]:
    """A transaction that is the only one writing, so what it has read stays true. Keep it short."""
    with _explained(), _alone(_engine()) as connection:
        yield connection


@contextmanager
def _alone(engine: Engine) -> Iterator[Connection]:
    with engine.begin() as connection:
        is_sqlite = engine.dialect.name == "sqlite"
        connection.exec_driver_sql("BEGIN IMMEDIATE" if is_sqlite else "SELECT pg_advisory_xact_lock(78744)")
        yield connection


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OperationalError, InterfaceError) as error:
        log.error("The database failed: %s", str(error.orig).partition("\n")[0])
        raise Unavailable(
            "The database is out of reach or its disk is full, so nothing was changed. Try again in a moment."
        ) from error
    except (DataError, UnicodeEncodeError) as error:
        raise SushiError("That text holds characters that cannot be stored.") from error


def _engine() -> Engine:
    with _opening:
        return _open(settings())


@cache
def _open(chosen: Settings) -> Engine:
    if chosen.database_url:
        engine = create_engine(
            make_url(chosen.database_url).set(drivername="postgresql+psycopg"),
            connect_args={
                "connect_timeout": 5,
                "prepare_threshold": None,
            },  # poolers lose prepared statements
            hide_parameters=True,
            pool_pre_ping=True,
        )
    else:
        address = URL.create("sqlite", database=str(chosen.subfolder("database") / "sushi.sqlite"))
        engine = create_engine(address, connect_args={"timeout": 30}, hide_parameters=True, max_overflow=-1)
        event.listen(engine, "connect", _prepare_sqlite)
    with _alone(engine) as connection:
        _upgrade(connection)
    return engine


def _prepare_sqlite(connection: Any, _: Any) -> None:
    """Without secure_delete, what was deleted would stay readable in the file."""
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")


def _is_up_to_date(connection: Connection) -> bool:
    """Known without Alembic, whose import would slow each command. A revision is its file's number."""
    latest = max(int(path.name[:3]) for path in _MIGRATIONS.glob("versions/[0-9]*.py"))
    if not inspect(connection).has_table("sushi_version"):
        return False
    return connection.exec_driver_sql("SELECT version_num FROM sushi_version").scalar() == str(latest)


def _upgrade(connection: Connection) -> None:
    if _is_up_to_date(connection):
        return
    from alembic import command, config, util

    options = config.Config(attributes={"connection": connection})
    options.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(options, "head")
    except util.CommandError as error:
        raise SushiError("The database was written by a newer version of SUSHI. Upgrade this one.") from error
    except ProgrammingError as error:
        cause = str(error.orig).partition("\n")[0]
        raise SushiError(
            f"SUSHI needs a database of its own, and left this one as it was: {cause}."
        ) from error
