"""A data set's contact rules and suppression lists. They hold for the whole team."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

import polars as pl
from pydantic import Field
from sqlalchemy import Connection, Select, Table

from sushi.frozen import Frozen
from sushi.insights.audiences.contact import Consent
from sushi.wording import counted
from sushi_dashboard.services.questions import ask
from sushi_dashboard.services.refusals import NotFound
from sushi_dashboard.services.sources import SourceRef
from sushi_dashboard.services.storage.access import checked_name, of_team, own_row, writer
from sushi_dashboard.services.storage.database import reading, writing
from sushi_dashboard.services.storage.exports import log_export, pack, unpack
from sushi_dashboard.services.storage.tables import contact_rules, datasets, new_id, now, suppressions


class RuleSettings(Frozen):
    consent: Consent | None = None
    rest_days: Annotated[int, Field(ge=0, le=3650)] = 0
    """Nobody is listed within so many days of a campaign that they are in."""


@dataclass(frozen=True)
class Suppression:
    id: str
    name: str
    entries: int
    author: str
    saved_at: datetime


def rule_settings(source: SourceRef) -> tuple[RuleSettings, str]:
    """With their revision, which changes with every save."""
    with reading() as connection:
        row = connection.execute(of_source(contact_rules, source)).first()
    return (RuleSettings(**row.content), row.id) if row else (RuleSettings(), "")


def save_rule_settings(source: SourceRef, settings: RuleSettings, opened: str) -> None:
    """Asks first if they were saved again after the revision that was `opened`."""
    with writing() as connection:
        stamp = stamped(connection, source)
        if earlier := connection.execute(of_source(contact_rules, source)).first():
            if RuleSettings(**earlier.content) == settings:
                return
            if earlier.id != opened:
                note = f"{earlier.author} changed them after you opened this page."
                ask(earlier.id, "Replace the contact rules?", note, "Replace")
            connection.execute(contact_rules.delete().filter_by(id=earlier.id))
        connection.execute(contact_rules.insert().values(content=settings.model_dump(), **stamp))


def list_suppressions(source: SourceRef) -> list[Suppression]:
    """Newest first."""
    columns = [suppressions.c[name] for name in Suppression.__dataclass_fields__]
    query = of_source(suppressions, source).with_only_columns(*columns)
    with reading() as connection:
        return [
            Suppression(*row) for row in connection.execute(query.order_by(suppressions.c.saved_at.desc()))
        ]


def suppressed_entries(source: SourceRef) -> pl.Series | None:
    """Of all its lists together; None without one."""
    with reading() as connection:
        lists = [
            unpack(row.packed).to_series() for row in connection.execute(of_source(suppressions, source))
        ]
    return pl.concat(lists) if lists else None


def export_suppression(source: SourceRef, suppression_id: str) -> pl.DataFrame:
    """Its entries, for another system to honour. They are customers' too, so this is logged."""
    with reading() as connection:
        row = own_row(connection, suppressions, suppression_id, "suppression list")
    if row.source != source.id:
        raise NotFound.of("suppression list")
    entries = unpack(row.packed)
    log_export(source, f"Suppression list “{row.name}”", len(entries), {"people": len(entries)}, entries)
    return entries


def add_suppression(source: SourceRef, name: str, entries: pl.Series) -> None:
    """A list under a name that is taken joins the earlier one: nobody comes off a list unasked."""
    with writing() as connection:
        suppress_within(connection, source, checked_name(name), entries)


def suppress_within(connection: Connection, source: SourceRef, name: str, entries: pl.Series) -> None:
    stamp, entries = stamped(connection, source), entries.alias("entry")
    if earlier := connection.execute(of_source(suppressions, source).filter_by(name=name)).first():
        entries = pl.concat([unpack(earlier.packed).to_series(), entries])
        connection.execute(suppressions.delete().filter_by(id=earlier.id))
    entries = entries.unique(maintain_order=True)
    content = {"name": name, "entries": len(entries), "packed": pack(entries.to_frame())}
    connection.execute(suppressions.insert().values(**content, **stamp))


def delete_suppression(suppression_id: str) -> None:
    """Asks first."""
    writer()
    with writing() as connection:
        doomed = own_row(connection, suppressions, suppression_id, "suppression list")
        note = f"Whoever only its {counted(doomed.entries, 'entry')} kept out will be in lists again."
        ask(doomed.id, f"Delete “{doomed.name}”?", note, "Delete")
        connection.execute(suppressions.delete().filter_by(id=doomed.id))


def of_source(table: Table, source: SourceRef) -> Select:
    return of_team(table).filter_by(source=source.id)


def stamped(connection: Connection, source: SourceRef) -> dict[str, Any]:
    """What every new row says of itself. Refuses viewers, and a data set that has been deleted meanwhile."""
    person = writer()
    if source.stored:
        own_row(connection, datasets, source.id, "data set")
    return {
        "id": new_id(),
        "team": person.team,
        "source": source.id,
        "author": person.name,
        "saved_at": now(),
    }
