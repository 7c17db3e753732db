"""Lists of people, going out and coming in. `services.lists` applies the contact rules and writes the log."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar

import dash_mantine_components as dmc
import flask
from dash import html
from werkzeug.utils import secure_filename

from sushi.errors import temporary_room
from sushi.insights.audiences.columns import columns_of
from sushi.insights.audiences.emails import PLATFORMS, email_columns
from sushi.insights.audiences.lists import CustomerList, ListSettings
from sushi_dashboard.components.controls import bound, select
from sushi_dashboard.components.icons import icon
from sushi_dashboard.components.markup import Node, widget
from sushi_dashboard.components.page import file_response
from sushi_dashboard.components.state import PageState
from sushi_dashboard.services.lists import stream_list
from sushi_dashboard.services.settings import MEGABYTE
from sushi_dashboard.services.sources import SourceRef, load_dataset, tallied
from sushi_dashboard.services.storage.access import checked_name, writer

MAX_UPLOAD_BYTES = 200 * MEGABYTE


class ListState(PageState):
    """The state of a page that has `file_fields`."""

    file: Literal["csv", "xlsx", "google", "meta"] = "csv"
    columns: tuple[str, ...] = ()
    email: str | None = None

    def list_settings(self, **more: Any) -> ListSettings:
        hashed_for = self.file if self.file in PLATFORMS else None
        return ListSettings(columns=self.columns, hashed_for=hashed_for, email_column=self.email, **more)


S = TypeVar("S", bound=PageState)


def file_fields(state: ListState) -> list[Node]:
    """The kind of file, and its columns or the addresses to hash. Draw them again when `file` changes."""
    source = state.source_ref()
    data, addresses = load_dataset(source), tallied(_address_columns, source)
    files = {"csv": "CSV", "xlsx": "Excel"}
    files |= {name: f"Hashed e-mails for {p.title}" for name, p in PLATFORMS.items() if addresses}
    if state.file not in PLATFORMS:
        label, offered = f"Columns beside “{data.ids.name}”", list(columns_of(data))
        more = bound(
            state, "columns", dmc.MultiSelect(label=label, data=offered, placeholder="Add", searchable=True)
        )
    else:
        more = (
            select(state, "email", "E-mail column", {name: name for name in addresses})
            if len(addresses) > 1
            else None
        )
    return [select(state, "file", "File", files), html.Div(more, className="wide") if more else None]


def _address_columns(source: SourceRef) -> list[str]:
    return list(email_columns(load_dataset(source)))


def upload_button(text: str, route: str, id: Any, primary: bool = False, disabled: bool = False) -> Node:
    """Sends a file to a PUT route that has `received`, whose answer becomes its "reply"; a "message" in that
    is shown."""
    return widget(
        "ListUpload", text=text, route=route, id=id, primary=primary, disabled=disabled, symbol=icon("upload")
    )


@contextmanager
def received(state: type[S]) -> Iterator[tuple[S, Path, str]]:
    """The page's state, the file, and its name. The file is gone after the block."""
    writer()
    request, name = flask.request, checked_name(flask.request.args.get("upload"))
    request.max_content_length = MAX_UPLOAD_BYTES
    with temporary_room("take this list"), tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder) / "list").open("wb") as file:
            shutil.copyfileobj(request.stream, file)
        yield state.from_request(), path, name


def download_button(
    text: str, route: str, primary: bool = False, without: Iterable[str] = (), **fields: Any
) -> Node:
    """A link to a route with the page's state as it is at the click, so also with what was typed just before.

    The `fields` are set on top of that state, and those in `without` are dropped from it.
    """
    fixed = dict.fromkeys(without) | fields
    return widget("Download", text=text, route=route, primary=primary, fixed=fixed, symbol=icon("download"))


def list_response(listed: CustomerList, name: str, file_format: str) -> flask.Response:
    name = secure_filename(name)[:60] or "list"
    if platform := listed.settings.hashed_for:
        name, file_format = f"{name}-{platform}", "csv"
    return file_response(stream_list(listed, file_format), name, file_format)
