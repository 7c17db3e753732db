"""Files coming in and going out."""

import flask

from sushi.errors import SushiError
from sushi.export.tables import Table
from sushi.inference.revisions import ColumnChanges, likest, with_file_renamed, without_stack_of
from sushi.sources.description_file import from_toml, to_toml
from sushi_dashboard.pages.data import work
from sushi_dashboard.pages.data.importing import Import, Settings
from sushi_dashboard.pages.data.state import DataState, page
from sushi_dashboard.pages.data.work import Review
from sushi_dashboard.services import jobs, store
from sushi_dashboard.services.waiting import wait

_MAX_DESCRIPTION_BYTES = 2_000_000


@page.routes.put("/data/upload")
def upload() -> dict[str, str]:
    """The body is the file. Without a `draft`, it starts one, which goes again if the upload fails."""
    given = flask.request.args.get("draft")
    draft = given or store.create_draft().id
    try:
        _receive(Import.open(draft), flask.request.args.get("name", ""), flask.request.args.get("replaces"))
    except BaseException:
        if not given:
            store.discard_draft(draft)
        raise
    return {"draft": draft}


@page.routes.delete("/data/upload")
def take_back() -> tuple[str, int]:
    """For the files that had arrived before one of a first batch failed or was cancelled."""
    store.discard_draft(flask.request.args.get("draft", ""))
    return "", 204


def _receive(current: Import, name: str, replaces: str | None) -> None:
    if name.lower().endswith(".toml"):
        text = flask.request.stream.read(_MAX_DESCRIPTION_BYTES + 1)
        if len(text) > _MAX_DESCRIPTION_BYTES:
            raise SushiError(f"{name} is too long for a description.")
        current.keep(current.settings.based_on(from_toml(text, name)))
        return
    base, is_refresh = current.settings.base, current.settings.refreshing or bool(current.settings.changes)
    before = wait(jobs.run, work.headers, current.draft) if base and (is_refresh or replaces) else {}
    # The old file stays until the new one has arrived in full.
    draft = store.add_file(current.draft.id, name, flask.request.stream)
    name = next(file.name for file in draft.files if file not in current.draft.files)
    settings, now = (
        current.settings.changed(refreshing=False),
        wait(jobs.run, work.headers, draft)[name] if before else [],
    )
    if name in current.files:
        replaces = name
    elif is_refresh and not replaces:
        # A file that has just come is continued by the next, and not replaced by it.
        stale = {
            file: columns
            for file, columns in before.items()
            if file not in (c.file for c in settings.changes)
        }
        is_only = current.settings.refreshing and (len(current.files) == 1 or not base)
        replaces = likest(now, stale) or (current.files[0] if is_only else None)
    if replaces in current.files:
        settings = _in_place_of(current, settings, str(replaces), name)
    if replaces in before and now:
        others = [change for change in settings.changes if change.file != name]
        settings = settings.changed(changes=(*others, ColumnChanges.between(name, before[replaces], now)))
    current.start_over(settings)


def _in_place_of(current: Import, settings: Settings, old: str, new: str) -> Settings:
    """A refresh has no edits yet, so the old file need not be looked into."""
    gone, changes = {old}, [change for change in settings.changes if change.file != old]
    if base := settings.base:
        if settings.edits or settings.choices.roles or len(changes) < len(settings.changes):
            base = current.description or base
        base, stacked = without_stack_of(base, old)
        gone |= stacked
        settings = settings.based_on(with_file_renamed(base, old, new)).changed(changes=changes)
    for file in gone - {new}:
        store.remove_file(current.draft.id, file)
    return settings


@page.routes.get("/download/data/dataset.toml")
def description_file() -> flask.Response:
    """Of a stored data set, or of an import under way."""
    if dataset := flask.request.args.get("dataset"):
        stored = store.get_dataset(dataset)
        description, name = from_toml(stored.description), stored.name
    else:
        current = Import.open(flask.request.args.get("draft"))
        description, name = _reviewed(current).description, current.name
    response = flask.Response(
        to_toml(description.model_copy(update={"name": name})), mimetype="application/toml"
    )
    response.headers.set("Content-Disposition", "attachment", filename="dataset.toml")
    return response


@page.download("rows-left-out")
def rows_left_out(state: DataState) -> Table:
    return _reviewed(Import.open(state.draft)).report.left_out_rows()


def _reviewed(current: Import) -> Review:
    if not (current.files and isinstance(current.result, Review)):
        raise SushiError("This import has no data set to describe yet.")
    return current.result
