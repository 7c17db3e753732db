"""A data set from a database: each of its tables is one of its files, and a refresh renews them."""

from typing import NamedTuple

from sushi.frozen import Frozen
from sushi.sources.databases.copying import Copied, Selection, copy_tables
from sushi_dashboard.services.refusals import NotAllowed
from sushi_dashboard.services.storage import connections, files
from sushi_dashboard.services.storage.datasets import StoredFile
from sushi_dashboard.services.storage.drafts import Draft, create_draft, set_feed, writing_for

NO_QUERIES = (
    "Queries are not taken for this connection, since its account may reach the files of the database's "
    "machine. Pick tables or views, or ask the operator for an account that only reads."
)


class Feed(Frozen):
    connection: str
    selection: Selection = Selection()
    copies: dict[str, str] = {}  # noqa: RUF012
    """The path of each table's last copy."""


class Pulled(NamedTuple):
    feed: Feed
    files: tuple[StoredFile, ...]
    copied: Copied


def begin_feed(connection: str, selection: Selection) -> Draft:
    connections.allowed(connection)
    return set_feed(create_draft().id, Feed(connection=connection, selection=selection).model_dump())


def pull(draft: Draft, address: str | None = None, is_typed: bool = False) -> Pulled:
    """Read the draft's database into storage. It needs no current person: ask `allowed` first.

    A query that `is_typed` comes from somebody other than the operator.
    """
    feed, paths = Feed(**draft.feed or {}), dict[str, str]()
    held = {file.path for file in draft.files}
    earlier = {name: files.fetch(path) for name, path in feed.copies.items() if path in held}
    with writing_for(draft):
        with connections.opened(address or connections.address_of(feed.connection)) as snapshot:
            if is_typed and feed.selection.query and snapshot.reaches_files():
                raise NotAllowed(NO_QUERIES)
            copied = copy_tables(
                snapshot,
                feed.selection,
                lambda name: files.make_room(paths.setdefault(name, draft.new_path())),
                earlier,
            )
        for path in paths.values():
            files.publish(path)
        read = tuple(
            StoredFile(name, copied.files[name].stat().st_size, path) for name, path in paths.items()
        )
    return Pulled(Feed(connection=feed.connection, selection=copied.selection, copies=paths), read, copied)


def attach(draft: Draft, pulled: Pulled) -> Draft:
    return set_feed(draft.id, pulled.feed.model_dump(), pulled.files)
