"""An import under way. The stored data set changes only when its draft is committed, and then all at once."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from itertools import chain, count
from pathlib import Path
from typing import IO, Any

from flask import has_request_context, request
from sqlalchemy import Connection, Row

from sushi import wording
from sushi.errors import SushiError
from sushi.mining.itemsets import Itemsets
from sushi.sales.dataset import Dataset
from sushi_dashboard.services.cache.shared import shared
from sushi_dashboard.services.refusals import NotFound, TooLarge
from sushi_dashboard.services.settings import MEGABYTE
from sushi_dashboard.services.sources import SourceRef, get_source
from sushi_dashboard.services.storage import files, tidying, versions
from sushi_dashboard.services.storage.access import checked_name, own_row, writer
from sushi_dashboard.services.storage.built import save_built
from sushi_dashboard.services.storage.database import reading, writing
from sushi_dashboard.services.storage.datasets import StoredFile, files_of
from sushi_dashboard.services.storage.tables import datasets, drafts, new_id, now
from sushi_dashboard.services.storage.totals import Totals

MAX_UPLOAD_BYTES = 4 * 10**9
MAX_FILES = 1000
LIFETIME = timedelta(days=1)
"""From its last change."""

Files = tuple[StoredFile, ...]


@dataclass(frozen=True)
class Draft:
    id: str
    dataset: str
    """The id of the data set that it becomes or replaces."""
    editing: bool
    files: Files
    base: int = 1
    """When editing, the version that it started from."""
    appending: bool = False
    """Its uploads go below the files that it started with, and replace none."""
    feed: dict[str, Any] | None = None

    @property
    def cache_scope(self) -> str:
        return self.dataset

    def tables(self) -> dict[str, Path]:
        """The uploads by name, on this machine's disk."""
        return {file.name: files.fetch(file.path) for file in self.files}

    def new_path(self) -> str:
        return f"{self.dataset}/{self.id}/{new_id()}"


@dataclass(frozen=True)
class Staged:
    """A built data set that lies in storage, ready to be committed."""

    draft: Draft
    parts: tuple[str, ...]
    unit: str
    transactions: int
    has_transactions: bool
    totals: Totals


def create_draft(dataset_id: str | None = None, appending: bool = False, keeps_files: bool = True) -> Draft:
    """For a new data set, or to edit or refresh a stored one, starting from its files."""
    person, editing = writer(), dataset_id is not None
    with writing() as connection:
        values: dict[str, Any] = {"dataset": new_id(), "editing": editing, "files": [], "state": {}}
        if editing:
            row = own_row(connection, datasets, dataset_id, "data set")
            values |= {"dataset": row.id, "base": row.number, "appending": appending}
            values |= {"files": row.files, "feed": row.feed} if keeps_files else {}
        insert = drafts.insert().values(team=person.team, expires_at=now() + LIFETIME, **values)
        return _draft(connection.execute(insert.returning(drafts)).one())


def get_draft(draft_id: str) -> Draft:
    with reading() as connection:
        return _draft(_row(connection, draft_id))


def draft_state(draft_id: str) -> dict[str, Any]:
    with reading() as connection:
        return _row(connection, draft_id).state


def set_draft_state(draft_id: str, state: dict[str, Any]) -> None:
    with writing() as connection:
        _update(connection, _row(connection, draft_id), state=state)


def add_file(draft_id: str, name: str, stream: IO[bytes]) -> Draft:
    """Copy an upload in pieces. It replaces a file of the same name, once all of it has arrived."""
    name, draft = checked_name(name), get_draft(draft_id)
    path = draft.new_path()
    promised = request.content_length if has_request_context() and stream is request.stream else None
    _check_size(name, promised or 0)
    try:
        with writing_for(draft):
            with files.make_room(path).open("wb") as target:
                while piece := stream.read(MEGABYTE):
                    _check_size(name, target.tell() + len(piece))
                    target.write(piece)
                added = StoredFile(name, target.tell(), path)
            if (
                promised is not None and added.size != promised
            ):  # gunicorn ends a broken stream like a whole one
                raise SushiError(f"The upload of “{name}” broke off. Send it again.")
            files.publish(path)
    except BaseException:
        files.remove_from_disk(path)
        raise
    return _change_files(draft_id, lambda held: (*held, _apart(added, held) if draft.appending else added))


def set_feed(draft_id: str, feed: dict[str, Any], read: Files = ()) -> Draft:
    """Say which database it comes from, and add the files that were `read` from that."""
    with writing() as connection:
        _update(connection, _row(connection, draft_id), feed=feed)
    return _change_files(draft_id, lambda held: (*held, *read))


def set_files(draft_id: str, written: Files) -> Draft:
    """Those that a job has `written` take the place of all others."""
    return _change_files(draft_id, lambda _: written)


def remove_file(draft_id: str, name: str) -> Draft:
    return _change_files(draft_id, lambda held: tuple(file for file in held if file.name != name))


def rename_file(draft_id: str, old: str, new: str) -> Draft:
    """The file takes the place of any that has the new name, as next month's export does."""

    def renamed(held: Files) -> Files:
        moved = (replace(file, name=checked_name(new)) for file in held if file.name == old)
        return (*(file for file in held if file.name != old), *moved)

    return _change_files(draft_id, renamed)


def discard_draft(draft_id: str) -> None:
    with writing() as connection:
        draft = _close(connection, draft_id)
    shared().purge(draft.dataset, for_good=not draft.editing)
    tidying.tidy(draft.dataset)


def stage(draft: Draft, built: Dataset | Itemsets) -> Staged:
    """Write what a job has built to storage. It needs no current person."""
    folder = draft.new_path()
    # Writing mostly waits for the disk, so the adding up goes on beside it.
    with writing_for(draft), ThreadPoolExecutor(1) as beside:
        adding_up = beside.submit(Totals.of, built)
        save_built(built, files.make_room(folder))
        parts = tuple(f"{folder}/{part.name}" for part in sorted(files.on_disk(folder).iterdir()))
        for part in parts:
            files.publish(part)
        totals = adding_up.result()
    if isinstance(built, Dataset):
        return Staged(draft, parts, built.unit, len(built), True, totals)
    return Staged(draft, parts, built.unit, built.transactions, False, totals)


@contextmanager
def writing_for(draft: Draft) -> Iterator[None]:
    """Around writing a draft's files. If it is closed meanwhile, as by deleting its data set, they go too."""
    try:
        with files.explained():
            yield
    finally:
        with reading() as connection:
            is_closed = connection.execute(drafts.select().filter_by(id=draft.id)).first() is None
        if is_closed:
            tidying.tidy(draft.dataset)
            raise NotFound.of("import")


def commit_draft(
    draft_id: str,
    staged: Staged,
    name: str,
    description: str,
    also: Callable[[Connection], None] | None = None,
) -> SourceRef:
    """A new version, unless somebody has saved one since the draft began. `also` joins the transaction."""
    person = writer()
    with writing() as connection:
        content = closing(connection, draft_id, staged, description)
        content |= {"name": checked_name(name), "author": person.name, "saved_at": now()}
        draft = staged.draft
        if draft.editing:
            current = versions.in_service(connection, draft.dataset, draft.base)
            versions.supersede(connection, current, content | {"note": _what_changed(current, draft)})
        else:
            connection.execute(datasets.insert().values(id=draft.dataset, team=person.team, **content))
        if also:
            also(connection)
    versions.let_go(draft.dataset)
    return get_source(draft.dataset)


def closing(connection: Connection, draft_id: str, staged: Staged, description: str) -> dict[str, Any]:
    """End a draft, and give the columns of the version that it becomes."""
    if staged.draft != _close(connection, draft_id):
        raise SushiError("The files have changed since they were read. Check the result and save again.")
    content: dict[str, Any] = asdict(staged)
    content |= {"description": description, "totals": staged.totals.model_dump()}
    draft = content.pop("draft")
    return content | {"files": draft["files"], "feed": draft["feed"]}


def _what_changed(current: Row, draft: Draft) -> str:
    before = files_of(current)
    if not (new := [file.name for file in draft.files if file not in before]):
        return "Edited"
    if draft.feed and draft.feed != current.feed:
        return "Read from the database"
    return f"{'Added' if set(before) <= set(draft.files) else 'Refreshed with'} {wording.listed(new)}"


def _check_size(name: str, size: int) -> None:
    if size > MAX_UPLOAD_BYTES:
        raise TooLarge(f"“{name}” is over the limit of {MAX_UPLOAD_BYTES // 10**9} GB for an upload.")


def _row(connection: Connection, draft_id: str) -> Row:
    writer()  # even to read: a draft shows the raw rows of its files
    return own_row(connection, drafts, draft_id, "import")


def _draft(row: Row) -> Draft:
    return Draft(row.id, row.dataset, row.editing, files_of(row), row.base, row.appending, row.feed)


def _apart(file: StoredFile, held: Files) -> StoredFile:
    """Each month's export may be called the same."""
    stem, dot, ending = file.name.partition(".")
    names = chain([file.name], (f"{stem} ({number}){dot}{ending}" for number in count(2)))
    return replace(file, name=next(name for name in names if all(name != other.name for other in held)))


def _update(connection: Connection, row: Row, **values: Any) -> None:
    connection.execute(drafts.update().filter_by(id=row.id).values(expires_at=now() + LIFETIME, **values))


def _change_files(draft_id: str, change: Callable[[Files], Files]) -> Draft:
    """Of two files with one name the later stays, in the place of the earlier."""
    with writing() as connection:
        row = _row(connection, draft_id)
        held = tuple({file.name: file for file in change(files_of(row))}.values())
        if len(held) > MAX_FILES:
            raise TooLarge(f"A data set can be built from at most {MAX_FILES} files.")
        _update(connection, row, files=[asdict(file) for file in held])
    return replace(_draft(row), files=held)


def _close(connection: Connection, draft_id: str) -> Draft:
    draft = _draft(_row(connection, draft_id))
    connection.execute(drafts.delete().filter_by(id=draft.id))
    tidying.mark(connection, draft.dataset)
    return draft
