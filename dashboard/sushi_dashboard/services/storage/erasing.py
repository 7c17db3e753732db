"""Erasing people for good: from a data set's files, versions and campaigns, and the export log."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl
from sqlalchemy import Connection, select

from sushi.errors import temporary_room
from sushi.insights.audiences.emails import hashed, mailbox
from sushi.sales.building.erasing import Erased, erase
from sushi.sales.dataset import Dataset
from sushi.sources.description_file import from_toml
from sushi.wording import counted
from sushi_dashboard.services.sources import SourceRef, get_source, load_dataset
from sushi_dashboard.services.storage import drafts, tables
from sushi_dashboard.services.storage.building import build
from sushi_dashboard.services.storage.contact import suppress_within
from sushi_dashboard.services.storage.exports import pack, unpack
from sushi_dashboard.services.storage.importing import drafting
from sushi_dashboard.services.storage.upgrading import get_upgraded

ERASED = "Erased people"
"""The suppression list that keeps them off every list, should a later file or refresh have them again."""


def erase_people(dataset_id: str, who: Iterable[str]) -> str:
    """By their ids or e-mail addresses. It happens all at once or not at all, and says what was done."""
    source = get_source(get_upgraded(dataset_id).id)
    before = load_dataset(source)
    with (
        drafting(dataset_id) as draft,
        temporary_room("erase them"),
        tempfile.TemporaryDirectory(prefix="sushi-") as folder,
    ):
        # After the draft began: if it is a later version, the save is refused.
        stored = get_upgraded(dataset_id)
        erased = erase(from_toml(stored.description), draft.tables(), who, Path(folder))
        for unused in draft.tables().keys() - erased.files.keys():
            drafts.remove_file(draft.id, unused)
        for name, path in erased.files.items():
            with path.open("rb") as stream:
                draft = drafts.add_file(draft.id, name, stream)
        built = build(draft, erased.description)
        orders = _orders_of(before, erased)
        drafts.commit_draft(
            draft.id,
            built.staged,
            stored.name,
            built.description,
            lambda connection: _forget(connection, source, erased.people, *orders),
        )
    done = (
        f"Erased {counted(erased.rows, 'row')}" if erased.rows else "No row had that id or address. Check it"
    )
    return f"{done}. The earlier versions of “{stored.name}” are gone."


def _orders_of(data: Dataset, erased: Erased) -> tuple[str | None, set[str]]:
    """What a list of orders calls its ids, and which of them are theirs."""
    if "order" not in data.units:
        return None, set()
    orders = data.by("order")
    owners = orders.customer_ids()
    theirs = orders.ids.clear() if owners is None else orders.ids.filter(owners.is_in(erased.people))
    return orders.ids.name, {*theirs, *erased.orders}


def _forget(
    connection: Connection, source: SourceRef, people: set[str], order_column: str | None, orders: set[str]
) -> None:
    """In the transaction that saves the version without them."""
    for table in tables.versions, tables.drafts:
        connection.execute(table.delete().filter_by(dataset=source.id))
    connection.execute(tables.datasets.update().filter_by(id=source.id).values(note="Erased people"))
    entries = pl.DataFrame({"entry": sorted(people)}).select(mailbox(pl.first())).to_series()
    for table in tables.exported_ids, tables.campaigns, tables.suppressions:
        for row_id in connection.scalars(select(table.c.id).filter_by(source=source.id)).all():
            row = connection.execute(table.select().filter_by(id=row_id)).one()
            listed = unpack(row.packed)
            is_theirs = pl.first().is_in(orders if listed.columns[0] == order_column else people)
            is_address = pl.first().str.contains("@") & mailbox(pl.first()).is_in(entries.implode())
            if len(kept := listed.filter(~(is_theirs | is_address).fill_null(False))) < len(listed):
                values: dict[str, Any] = {"packed": pack(kept)}
                if table is tables.campaigns:
                    arms = [(arm, int((kept.to_series(1) == arm).sum())) for arm, _ in row.content["arms"]]
                    values["content"] = row.content | {"arms": arms}
                elif table is tables.suppressions:
                    values["entries"] = len(kept)
                connection.execute(table.update().filter_by(id=row_id).values(values))
    suppress_within(connection, source, ERASED, hashed(entries))
