"""Adding a month to a stored data set: the files, what they change, and the save."""

from sushi import wording
from sushi.schema.description import Description, FileSpec
from sushi.sources.description_file import from_toml
from sushi_dashboard.components.blocks import button, card, notice
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.page import go, set_state, toast
from sushi_dashboard.pages.data.actions import action
from sushi_dashboard.pages.data.difference import TITLE, difference, overtaken
from sushi_dashboard.pages.data.forms import does, remove_button, uploader
from sushi_dashboard.pages.data.importing import Import, Settings
from sushi_dashboard.pages.data.library import heading
from sushi_dashboard.pages.data.screen import CANCEL, TRY_AGAIN, obstacle
from sushi_dashboard.pages.data.state import DataState
from sushi_dashboard.pages.data.work import Refusal, refusable
from sushi_dashboard.services import jobs, store
from sushi_dashboard.services.storage.building import Built, build_appended
from sushi_dashboard.services.storage.importing import check_appendable
from sushi_dashboard.services.storage.totals import Totals
from sushi_dashboard.services.waiting import Stopped, wait

_HINT = (
    "It needs the same columns, in any format. It may overlap with what is stored: a later copy of an order "
    "replaces the earlier. You see the result before anything is stored."
)


def appending_screen(current: Import) -> Node:
    stored, draft = store.get_dataset(current.draft.dataset), current.draft.id
    title = f"Add to {stored.name}"
    if warning := overtaken(current.draft, stored):
        return static(heading(title, "Nothing has been stored.", CANCEL), warning)
    if not (added := _added(current)):
        drop = uploader("Choose files", draft, title="Drop the newer rows here", hint=_HINT)
        return static(heading(title, f"It holds {stored.size}.", CANCEL), drop)
    chips = (tag("span.chip", name, remove_button(name, "take_back", file=name)) for name in added)
    files = tag("div.row", *chips, uploader("Add files", draft, takes_drops=True))
    try:
        result = _result(current)
    except Stopped as stop:
        return static(
            heading(title, "Nothing has been stored.", TRY_AGAIN, CANCEL), notice(str(stop), "warning"), files
        )
    is_ready = isinstance(result, Built)
    save = button("Add and save", "check", primary=True, disabled=not is_ready, **does("save_added"))
    top = heading(title, "The stored data set stays as it is until you save.", CANCEL, save)
    shown = (
        _what_changes(stored.totals or Totals(), result) if isinstance(result, Built) else obstacle(result)
    )
    return static(top, files, shown)


def _what_changes(before: Totals, built: Built) -> Node:
    after = built.staged.totals
    repeats = (
        f"{wording.counted(built.repeats, 'row')} of the files are the same orders again, and count once."
    )
    notes = [tag("li", gap.sentence() + ".") for gap in built.report.gaps]
    return [
        notice("These files hold nothing new.", "warning") if after == before else None,
        card(
            difference(before, after, "After saving"),
            tag("ul.sentences", *notes) if notes else None,
            title=TITLE,
            note=repeats if built.repeats else None,
        ),
    ]


def _added(current: Import) -> list[str]:
    return [name for name in current.files if name not in current.settings.considered]


def _result(current: Import) -> Built | Refusal:
    description = from_toml(store.get_dataset(current.draft.dataset).description)
    return wait(jobs.run, _build, current.draft, description, _added(current), current.settings.choices.files)


@refusable
def _build(
    draft: store.Draft, description: Description, added: list[str], readings: dict[str, FileSpec]
) -> Built:
    return build_appended(draft, description, added, readings)


@action
def add_to_dataset(state: DataState, dataset: str) -> None:
    check_appendable(stored := store.get_dataset(dataset))
    draft = store.create_draft(dataset, appending=True)
    settings = Settings(considered=tuple(file.name for file in draft.files))
    Import.open(draft.id).start_over(settings.based_on(from_toml(stored.description)))
    set_state(draft=draft.id)


@action
def take_back(state: DataState, file: str) -> None:
    if file in _added(current := Import.open(state.draft)):
        store.remove_file(current.draft.id, file)
        readings = {name: spec for name, spec in current.settings.choices.files.items() if name != file}
        current.start_over(current.settings.choosing(files=readings))


@action
def save_added(state: DataState) -> None:
    current = Import.open(state.draft)
    if isinstance(built := _result(current), Built):
        name = store.get_dataset(current.draft.dataset).name
        source = store.commit_draft(current.draft.id, built.staged, name, built.description)
        toast(f"Added to “{name}”.")
        go(f"/?source={source.id}")
