"""Erasing people for good: from a data set's files, versions and campaigns, and the export log."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import polars as pl
from sqlalchemy import Connection, select

from sushi.insights.audiences.emails import hashed, mailbox
from sushi.sales.building.erasing import Erased, erase
from sushi.sales.dataset import Dataset
from sushi.schema.description import Description
from sushi.sources.description_file import from_toml
from sushi.wording import counted
from sushi_dashboard.services.sources import SourceRef, get_source, load_dataset
from sushi_dashboard.services.storage import drafts, files, tables
from sushi_dashboard.services.storage.building import Built, build
from sushi_dashboard.services.storage.contact import suppress_within
from sushi_dashboard.services.storage.datasets import StoredFile
from sushi_dashboard.services.storage.drafts import Draft
from sushi_dashboard.services.storage.exports import pack, unpack
from sushi_dashboard.services.storage.importing import drafting
from sushi_dashboard.services.storage.upgrading import get_upgraded

ERASED = "Erased people"
"""The suppression list that keeps them off every list, should a later file or refresh have them again."""


class Erasure(NamedTuple):
    """A version without some people, which lies in storage and is not yet in service."""

    built: Built
    rows: int
    people: set[str]
    order_column: str | None
    orders: set[str]


def erase_people(dataset_id: str, who: Sequence[str]) -> str:
    """By their ids or e-mail addresses. It happens all at once or not at all, and says what was done."""
    with drafting(get_upgraded(dataset_id).id) as draft:
        # After the draft began: if it is a later version, the save is refused.
        description = from_toml(get_upgraded(dataset_id).description)
        return commit_erasure(prepare_erasure(draft, get_source(dataset_id), description, who))


def prepare_erasure(draft: Draft, source: SourceRef, description: Description, who: Sequence[str]) -> Erasure:
    """It changes nothing that is stored, and needs no current person."""
    folder, written = draft.new_path(), []
    with drafts.writing_for(draft):
        files.make_room(folder).mkdir()
        erased = erase(description, draft.tables(), who, files.on_disk(folder))
        for name, file in erased.files.items():
            files.publish(path := f"{folder}/{file.name}")
            written.append(StoredFile(name, file.stat().st_size, path))
    built = build(replace(draft, files=tuple(written)), erased.description)
    return Erasure(built, erased.rows, erased.people, *_orders_of(load_dataset(source), erased))


def commit_erasure(erasure: Erasure) -> str:
    """Says what was done."""
    staged, description, _ = erasure.built
    source = get_source(staged.draft.dataset)
    drafts.set_files(staged.draft.id, staged.draft.files)
    drafts.commit_draft(staged.draft.id, staged, source.name, description, partial(_forget, source, erasure))
    done = f"Erased {counted(erasure.rows, 'row')}" if erasure.rows else "No row had that id or address"
    return f"{done}. The earlier versions of “{source.name}” are gone."


def _orders_of(data: Dataset, erased: Erased) -> tuple[str | None, set[str]]:
    """What a list of orders calls its ids, and which of them are theirs."""
    if "order" not in data.units:
        return None, set()
    orders = data.by("order")
    owners = orders.customer_ids()
    theirs = orders.ids.clear() if owners is None else orders.ids.filter(owners.is_in(erased.people))
    return orders.ids.name, {*theirs, *erased.orders}


def _forget(source: SourceRef, erasure: Erasure, connection: Connection) -> None:
    """In the transaction that saves the version without them."""
    _, _, people, order_column, orders = erasure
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
