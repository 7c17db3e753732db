"""One zip file with the rows as JSON and the files that they name, which fits any database and storage."""

import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, DateTime, Table
from sqlalchemy.exc import StatementError

from sushi import progress
from sushi.errors import SushiError
from sushi.export.tables import replacing
from sushi.wording import counted
from sushi_dashboard.services.settings import settings
from sushi_dashboard.services.storage import files
from sushi_dashboard.services.storage.database import reading, writing
from sushi_dashboard.services.storage.tables import (
    campaigns,
    connections,
    contact_rules,
    datasets,
    exported_ids,
    exports,
    invitations,
    people,
    runs,
    schedules,
    suppressions,
    teams,
    versions,
    work,
)
from sushi_dashboard.services.storage.tidying import paths_in

VERSION = 2
MANIFEST = "sushi-backup.json"
TABLES = (
    teams,
    people,
    invitations,
    datasets,
    versions,
    connections,
    schedules,
    runs,
    work,
    exports,
    exported_ids,
    campaigns,
    suppressions,
    contact_rules,
)
"""Each after those that it refers to. Sign-ins, the cookie secret and unfinished imports are left out."""

Rows = dict[str, list[dict[str, Any]]]


def write_backup(target: Path) -> str:
    """Says what it holds."""
    nothing = SushiError(
        f"There is nothing to back up in {'the database' if settings().database_url else settings().folder}, "
        f"so {target} was left alone. Run this with the server's SUSHI_HOME or DATABASE_URL."
    )
    if not (settings().database_url or (settings().folder / "database").is_dir()):
        raise nothing  # before opening it would make one
    with writing() as connection:  # so that no one else writes between two tables
        rows = {table.name: [row._asdict() for row in connection.execute(table.select())] for table in TABLES}
        if _is_empty(connection):
            raise nothing
    with replacing(target) as stream:
        Path(stream.name).chmod(0o600)
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(
                MANIFEST, json.dumps({"version": VERSION, "rows": rows}, default=datetime.isoformat)
            )
            for path in _in_turn("Writing the backup", rows):
                archive.write(files.fetch(path), path)
    return _contents(rows)


def restore_backup(source: Path) -> str:
    """The files go first and the rows in one transaction, so a restore that fails can simply be run again."""
    with reading() as connection:
        _check_empty(connection)
    try:
        with zipfile.ZipFile(source) as archive:
            rows = _read_rows(archive, source)
            with files.explained():
                for path in _in_turn("Restoring the files", rows):
                    with archive.open(path) as packed, files.make_room(path).open("wb") as unpacked:
                        shutil.copyfileobj(packed, unpacked)
                    files.publish(path)
        with writing() as connection:
            _check_empty(connection)
            for table in invitations, connections, teams:
                connection.execute(table.delete())
            for table in TABLES:
                if rows.get(table.name):
                    connection.execute(table.insert(), [_typed(table, row) for row in rows[table.name]])
    except SushiError:
        raise
    except OSError as error:
        raise SushiError(f"Cannot read {source}: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, StatementError):
        raise SushiError(f"{source} is damaged, or is not a backup of SUSHI. Nothing was restored.") from None
    return _contents(rows)


def _read_rows(archive: zipfile.ZipFile, source: Path) -> Rows:
    """Everything is checked before anything is written."""
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["version"] > VERSION:
        raise SushiError(
            f"{source} has format {manifest['version']}, and this version of SUSHI reads {VERSION}."
        )
    paths = _paths(manifest["rows"])
    are_ours = all(re.fullmatch(r"\w+(/\w[\w.-]*)+", path) for path in paths)
    if not are_ours or not set(paths) <= set(archive.namelist()) or archive.testzip():
        raise zipfile.BadZipFile
    return manifest["rows"]


def _is_empty(connection: Connection) -> bool:
    tables = people, datasets, work, exports, campaigns, suppressions, contact_rules
    return not any(connection.execute(table.select().limit(1)).first() for table in tables)


def _check_empty(connection: Connection) -> None:
    if not _is_empty(connection):
        raise SushiError(
            "This installation already has people or data, and a restore never overwrites. "
            "Point SUSHI_HOME or DATABASE_URL at an empty one, and restore before anyone joins."
        )


def _paths(rows: Rows) -> list[str]:
    return sorted({path for row in (*rows["datasets"], *rows.get("versions", ())) for path in paths_in(row)})


def _in_turn(stage: str, rows: Rows) -> Iterator[str]:
    for done, path in enumerate(paths := _paths(rows)):
        progress.report(stage, done / len(paths))
        yield path


def _typed(table: Table, row: dict[str, Any]) -> dict[str, Any]:
    times = (column.name for column in table.columns if isinstance(column.type, DateTime))
    return row | {name: datetime.fromisoformat(row[name]) for name in times if row[name]}


def _contents(rows: Rows) -> str:
    counts = {"member": "people", "data set": "datasets", "saved item": "work"}
    return ", ".join(counted(len(rows[table]), noun) for noun, table in counts.items())
