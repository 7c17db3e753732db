"""Storing a SOURCE without the import screens, as `sushi import` does."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from sushi.errors import SushiError, temporary_room
from sushi.loading import database_in, describe, describe_copied, files_read_for
from sushi.mining.imported.read import read_itemsets
from sushi.mining.imported.recognise import is_itemset_source
from sushi.schema.description import FileSpec
from sushi.sources.databases.copying import Selection
from sushi.sources.description_file import from_toml
from sushi.sources.reading import read_table
from sushi.sources.tables import Source, resolve
from sushi_dashboard.services.refusals import NotFound
from sushi_dashboard.services.sources import SourceRef
from sushi_dashboard.services.storage import connections, drafts, feeds
from sushi_dashboard.services.storage.building import Built, build, build_appended
from sushi_dashboard.services.storage.datasets import StoredDataset
from sushi_dashboard.services.storage.drafts import Draft
from sushi_dashboard.services.storage.feeds import Feed

CONNECTION = "connection:"

Stored = tuple[SourceRef, Sequence[str]]
"""The data set, and what was assumed or left out."""


def store_source(
    source: str, name: str, replaced: StoredDataset | None, changed: str | None = None, **how: Any
) -> Stored:
    """As a new data set, or as the next version of the one that is `replaced`. `how` is as in `load`."""
    transactions = how.pop("transactions", None)
    with drafting(replaced.id if replaced else None, keeps_files=False) as draft:
        if source.startswith(CONNECTION) or database_in(source):
            return _commit(_from_database(draft, source, changed, how), name)
        if changed:
            raise SushiError("--changed is for a database.")
        path = Path(source).expanduser()
        is_plain = path.is_file() and not (how.get("id") or how.get("roles") or path.suffix == ".toml")
        if is_plain and is_itemset_source(path):
            itemsets = read_itemsets(path, hierarchy=how.get("hierarchy"), transactions=transactions)
            for given in filter(None, (path, how.get("hierarchy"))):
                draft = _add(draft, given.name, given)
            return drafts.commit_draft(draft.id, drafts.stage(draft, itemsets), name, ""), itemsets.notes
        description, tables, assumptions = describe(source, **how)
        for file in description.file_names():
            draft = _add(draft, file, resolve(tables, file), description.reading(file))
        return _commit(build(draft, description.model_copy(update={"name": name}), assumptions), name)


def append_source(source: str, dataset: StoredDataset, reading: FileSpec) -> Stored:
    """Its files are read by the data set's own description."""
    check_appendable(dataset)
    paths = [] if database_in(source) else files_read_for(source)
    if not (paths := [path for path in paths if path.suffix.lower() != ".toml"]):
        raise SushiError("Only data files can be added. Give a file, or a folder of them.")
    with drafting(dataset.id, appending=True) as draft:
        held = len(draft.files)
        for path in paths:
            draft = _add(draft, path.name, path)
        added = [file.name for file in draft.files[held:]]
        built = build_appended(draft, from_toml(dataset.description), added, dict.fromkeys(added, reading))
        return _commit(built, dataset.name)


def check_appendable(dataset: StoredDataset) -> None:
    if dataset.feed:
        raise SushiError(f"“{dataset.name}” comes from a database. Refresh it to get the new rows.")
    if not dataset.has_transactions:
        raise SushiError(f"“{dataset.name}” holds itemsets, and those cannot be added up.")


@contextmanager
def drafting(dataset_id: str | None, **how: bool) -> Iterator[Draft]:
    """A draft that leaves nothing behind unless it is committed."""
    draft = drafts.create_draft(dataset_id, **how)
    try:
        yield draft
    finally:
        with suppress(NotFound):
            drafts.discard_draft(draft.id)


def _from_database(draft: Draft, source: str, changed: str | None, how: dict[str, Any]) -> Built:
    if database := database_in(source):
        (address, chosen), connection = database, draft.dataset
    else:
        connection, _, chosen = source.removeprefix(CONNECTION).partition("#")
        address = connections.address_of(connections.allowed(connection).name)
    selection = Selection.parse(chosen).model_copy(update={"changed": changed})
    draft = drafts.set_feed(draft.id, Feed(connection=connection, selection=selection).model_dump())
    pulled = feeds.pull(draft, address)
    description, tables, assumptions = describe_copied(pulled.copied, **how)
    draft = feeds.attach(draft, pulled)
    for file in set(description.file_names()) - pulled.copied.files.keys():
        draft = _add(draft, file, resolve(tables, file))
    built = build(draft, description, assumptions)
    if database:
        connections.save_connection(connection, address, teams=())
    return built


def _commit(built: Built, name: str) -> Stored:
    return drafts.commit_draft(
        built.staged.draft.id, built.staged, name, built.description
    ), built.report.notes()


def _add(draft: Draft, name: str, table: Source, spec: FileSpec = FileSpec()) -> Draft:  # noqa: B008
    """A frame, or a folder of parts, becomes one Parquet file."""
    if isinstance(table, Path) and not table.is_dir():
        try:
            upload = table.open("rb")
        except OSError as error:
            raise SushiError(f"{table} cannot be read: {error.strerror}.") from None
        with upload:
            return drafts.add_file(draft.id, name, upload)
    rows = table.lazy() if isinstance(table, pl.DataFrame) else read_table(table, name, spec).streamed()
    with temporary_room(f"store {name}"), tempfile.TemporaryFile() as joined:
        rows.sink_parquet(joined)
        joined.seek(0)
        return drafts.add_file(draft.id, name, joined)
