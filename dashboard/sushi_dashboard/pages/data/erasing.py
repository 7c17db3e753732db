"""Erasing people: what would go with them, and then the step that cannot be undone."""

from sushi import wording
from sushi.errors import SushiError
from sushi.schema.description import Description
from sushi.sources.description_file import from_toml
from sushi_dashboard.components.blocks import button, card, notice
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.page import go, set_state, toast
from sushi_dashboard.pages.data.actions import action
from sushi_dashboard.pages.data.difference import TITLE, difference, overtaken
from sushi_dashboard.pages.data.forms import does
from sushi_dashboard.pages.data.importing import Import, Settings
from sushi_dashboard.pages.data.library import heading
from sushi_dashboard.pages.data.screen import TRY_AGAIN, obstacle
from sushi_dashboard.pages.data.state import DataState
from sushi_dashboard.pages.data.work import Refusal, refusable
from sushi_dashboard.services import jobs, store
from sushi_dashboard.services.sources import SourceRef, get_source
from sushi_dashboard.services.storage.erasing import Erasure, commit_erasure, prepare_erasure
from sushi_dashboard.services.storage.totals import Totals
from sushi_dashboard.services.waiting import Stopped, wait

_KEEP = button("Erase nothing", **does("discard"))
_LEAD = "Nothing has been erased yet."


def erasing_screen(current: Import) -> Node:
    stored = store.get_dataset(current.draft.dataset)
    title = f"Erase from {stored.name}"
    if warning := overtaken(current.draft, stored):
        return static(heading(title, _LEAD, _KEEP), warning)
    try:
        result = _result(current)
    except Stopped as stop:
        return static(heading(title, _LEAD, TRY_AGAIN, _KEEP), notice(str(stop), "warning"))
    if isinstance(result, Refusal):
        return static(heading(title, _LEAD, _KEEP), obstacle(result))
    who = wording.listed([f"“{entry}”" for entry in current.settings.erasing], "or")
    found = f"{wording.counted(result.rows, 'row')} of the files will go, as they belong to {who}."
    return static(
        heading(title, _LEAD, _KEEP, tag("button.button.danger", "Erase for good", **does("erase"))),
        notice(found, "info") if result.rows else notice(f"No row has {who}. Check the spelling.", "warning"),
        card(
            difference(stored.totals or Totals(), result.built.staged.totals, "After erasing"),
            title=TITLE,
            note="They also go from campaigns and the export log. All earlier versions are deleted.",
        ),
    )


def _result(current: Import) -> Erasure | Refusal:
    source = get_source(current.draft.dataset)
    description = from_toml(store.get_dataset(source.id).description)
    return wait(jobs.run, _prepare, current.draft, source, description, current.settings.erasing)


@refusable
def _prepare(
    draft: store.Draft, source: SourceRef, description: Description, who: tuple[str, ...]
) -> Erasure:
    return prepare_erasure(draft, source, description, who)


@action
def find_to_erase(state: DataState, dataset: str, who: str) -> None:
    if not (entries := tuple(filter(None, map(str.strip, who.split(";"))))):
        raise SushiError("Say whom to erase, by their id or their e-mail address.")
    draft = store.create_draft(get_source(dataset).id)
    Import.open(draft.id).start_over(Settings(erasing=entries))
    set_state(draft=draft.id)


@action
def erase(state: DataState) -> None:
    current = Import.open(state.draft)
    if isinstance(erasure := _result(current), Erasure):
        toast(commit_erasure(erasure))
        go(f"/data?dataset={current.draft.dataset}")
