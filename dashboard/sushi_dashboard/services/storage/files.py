"""The files of data sets, in a folder or in S3-compatible storage.

A path is "<data set>/<draft>/<random name>", all made here, never from a user's words. A file is written
once and becomes part of something only when a database row names it, so a crash harms nothing stored.
The engine reads from disk, so with S3 each instance keeps copies of the files that it has needed.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import fsspec

from sushi.errors import SushiError
from sushi_dashboard.services.logs import log
from sushi_dashboard.services.refusals import Unavailable
from sushi_dashboard.services.settings import settings
from sushi_dashboard.services.storage.tables import new_id


def on_disk(path: str) -> Path:
    """Where a file is read and written on this machine."""
    return settings().subfolder("copies" if settings().storage_url else "datasets") / path


def make_room(path: str) -> Path:
    """Where to write a new file, before it is published."""
    on_disk(path).parent.mkdir(parents=True, exist_ok=True)
    return on_disk(path)


def publish(path: str) -> None:
    """Make a file that was written on this machine last, and reach the other instances."""
    storage, root = _storage()
    if settings().storage_url:
        storage.put_file(str(on_disk(path)), f"{root}/{path}")
    else:
        with on_disk(path).open("rb+") as stream:
            os.fsync(stream.fileno())


def fetch(path: str) -> Path:
    """The file on this machine's disk."""
    with explained():
        if settings().storage_url and not on_disk(path).exists():
            storage, root = _storage()
            part = make_room(f"{path}.{new_id()}")
            try:
                storage.get_file(f"{root}/{path}", str(part))
                part.replace(on_disk(path))
            finally:
                part.unlink(missing_ok=True)
        on_disk(path).stat()
    return on_disk(path)


def stored_under(dataset: str) -> list[str]:
    storage, root = _storage()
    found = (path.removeprefix(f"{root}/") for path in storage.find(f"{root}/{dataset}"))
    # Some S3 servers, such as SeaweedFS, list a folder that has become empty as if it were a file.
    return [path for path in found if path != dataset and not path.endswith("/")]


def copies() -> list[str]:
    """What this instance holds of the files in S3."""
    if not settings().storage_url:
        return []
    return [path.relative_to(on_disk("")).as_posix() for path in on_disk("").rglob("*") if path.is_file()]


def remove(paths: Iterable[str]) -> None:
    storage, root = _storage()
    for path in paths:
        with suppress(FileNotFoundError):
            storage.rm_file(f"{root}/{path}")
        remove_from_disk(path)


def remove_from_disk(path: str) -> None:
    on_disk(path).unlink(missing_ok=True)
    with suppress(OSError):  # raised by the first folder that is not empty
        for folder in Path(path).parents[:-1]:
            on_disk(str(folder)).rmdir()


def check() -> None:
    """Refuse unless the storage takes a file."""
    with explained():
        probe(*_storage())


def probe(storage: fsspec.AbstractFileSystem, root: str) -> None:
    """Write a file there, and remove it again."""
    storage.pipe_file(path := f"{root}/.sushi-probe-{new_id()}", b"")
    storage.rm_file(path)


def explained() -> AbstractContextManager[None]:
    """Around any use of the server's own storage."""
    return refusing(_unavailable)


@contextmanager
def refusing(refusal: Callable[[str], SushiError]) -> Iterator[None]:
    """Turn a failure of the disk or of S3 into the refusal for its cause."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, OSError) and not type(error).__module__.startswith("botocore"):
            raise
        raise refusal(getattr(error, "strerror", None) or type(error).__name__) from error


def _unavailable(cause: str) -> Unavailable:
    log.error("The file storage failed: %s", cause)
    return Unavailable(
        f"The server's file storage failed ({cause}). Nothing that was stored before has changed."
    )


def _storage() -> tuple[fsspec.AbstractFileSystem, str]:
    if url := settings().storage_url:
        return fsspec.url_to_fs(url, use_listings_cache=False)  # other instances write there too
    return fsspec.filesystem("file"), on_disk("").as_posix()
