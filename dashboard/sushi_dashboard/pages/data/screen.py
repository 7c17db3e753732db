"""The frame of an import: its heading, what stands in its way, and the open tab."""

from collections.abc import Callable

from dash.exceptions import PreventUpdate

from sushi import wording
from sushi.errors import SushiError
from sushi.sources.description_file import to_toml
from sushi_dashboard.components.blocks import button, card, notice
from sushi_dashboard.components.controls import segments
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.page import go, toast
from sushi_dashboard.pages.data import work
from sushi_dashboard.pages.data.forms import does, remove_button, uploader
from sushi_dashboard.pages.data.importing import Import
from sushi_dashboard.pages.data.library import FILE_KINDS, heading
from sushi_dashboard.pages.data.questions import column_changes, questions, unused_tables
from sushi_dashboard.pages.data.state import DataState
from sushi_dashboard.pages.data.tabs import columns, files, hierarchies, itemsets, proposal, report, rows
from sushi_dashboard.pages.data.work import Refusal
from sushi_dashboard.services import jobs, store
from sushi_dashboard.services.waiting import Stopped, wait

TABS: dict[str, tuple[str, Callable[[Import, DataState], Node]]] = {
    "proposal": ("Overview", proposal.tab),
    "files": ("Files", files.tab),
    "columns": ("Columns", columns.tab),
    "hierarchies": ("Hierarchies", hierarchies.tab),
    "rows": ("Rows", rows.tab),
    "report": ("Report", report.tab),
}
CANCEL = button("Cancel import", **does("discard"))
TRY_AGAIN = button("Try again", **does("retry"))


def import_screen(current: Import, state: DataState) -> Node:
    if current.settings.refreshing or not current.files:
        return static(_waiting_for_files(current))
    try:
        if current.settings.saving:
            _save(current)
        return static(_under_way(current, state))
    except Stopped as stop:
        return static(
            heading("Import", "Nothing has been stored.", TRY_AGAIN, CANCEL), notice(str(stop), "warning")
        )


def _save(current: Import) -> None:
    """Build in the pool, and then store the result all at once."""
    settings, result, toml = current.settings, current.result, ""
    try:
        if isinstance(result, Refusal):
            raise SushiError(result.message)
        if isinstance(result, work.Review):
            description = result.description.model_copy(update={"name": current.name})
            is_as_proposed = not (settings.base or settings.edits)
            assumptions = current.proposal.assumptions if current.proposal and is_as_proposed else ()
            staged, toml = (
                wait(jobs.run, work.build, current.draft, description, assumptions),
                to_toml(description),
            )
        else:
            staged = wait(
                jobs.run, work.build_itemsets, current.draft, current.found, *current.listing_settings
            )
        source = store.commit_draft(current.draft.id, staged, current.name, toml)
    except SushiError:
        current.keep(settings.changed(saving=False), undoable=False)
        raise
    toast(f"Saved “{source.name}”.")
    go(f"{'/' if source.has_transactions else '/explore'}?source={source.id}")
    raise PreventUpdate


def _waiting_for_files(current: Import) -> Node:
    base, draft = current.settings.base, current.draft.id
    if not current.settings.refreshing:
        needed = f"The description needs {', '.join(base.file_names())}." if base else "Add a file to go on."
        return [
            heading("Import", needed, CANCEL),
            uploader("Choose files", draft, title="Drop files here", hint=FILE_KINDS),
        ]
    main = base.main_file if base else current.files[0]
    hint = (
        f"It takes the place of {main}, or of the file with its columns, and is read by the same rules. "
        "Its rows are not added to the old ones. You see the result before anything is stored."
    )
    return [
        heading(
            f"Refresh {current.settings.name}",
            "Saved views and audiences will apply to the new data.",
            CANCEL,
        ),
        uploader("Choose files", draft, title="Drop the newer file here", hint=hint),
    ]


def _under_way(current: Import, state: DataState) -> Node:
    result = current.result
    is_ready = not isinstance(result, Refusal) and result.transactions is not None
    accept = "Accept and explore" if isinstance(current.found, str) else "Accept and see findings"
    accept = "Save changes" if current.draft.editing else accept
    actions = [
        button("Undo", "reset", **does("undo")) if current.earlier else None,
        CANCEL,
        button(accept, "check", primary=True, disabled=not is_ready, **does("save")),
    ]
    top = [
        heading(current.name, _lead(current), *actions),
        obstacle(result) if isinstance(result, Refusal) else _replacing(current),
        unused_tables(current),
        column_changes(current),
        questions(current),
    ]
    if isinstance(current.found, str):
        return [*top, _file_strip(current), itemsets.tab(current)]
    # Without a description there is only the reading of the files to put right.
    titles = {name: title for name, (title, _) in TABS.items()}
    tabs = segments(state, "tab", "Part of the import", titles) if current.description else None
    body = TABS[state.tab if current.description else "files"][1](current, state)
    return [*top, tag("div.toolbar", tabs, _file_strip(current)), tag("div.stack", body, key=state.tab)]


def _lead(current: Import) -> str:
    if isinstance(current.result, Refusal):
        return "One thing needs your attention before this can be stored."
    if current.draft.editing:
        return "The stored data set stays as it is until you save."
    return "This is what SUSHI makes of your data. Accept it as it is, or change anything below."


def _replacing(current: Import) -> Node:
    """Next month's file alone is easily taken for an addition, and would drop the months before."""
    if not (current.draft.editing and isinstance(current.result, work.Review)):
        return None
    stored, now = store.get_dataset(current.draft.dataset), current.result.transactions
    gone = [file.name for file in stored.files if file not in current.draft.files]
    if not gone:
        return None
    return notice(
        f"Saving replaces the {wording.counted(stored.transactions, stored.unit)} stored now with these "
        f"{now:,}, and removes the earlier {wording.listed(gone)}. To keep the earlier rows, "
        "the new file must hold them too.",
        "warning" if now < stored.transactions else "info",
    )


def obstacle(refusal: Refusal) -> Node:
    if not refusal.question:
        return notice(refusal.message, "error")
    file, key, choices = refusal.question
    answers = [
        button(meaning.capitalize(), **does("set_reading", file=file, **{key: answer}))
        for answer, meaning in choices.items()
    ]
    title = "How are dates written?" if key == "date_order" else "How are numbers written?"
    return card(tag("p", refusal.message), tag("div.row", *answers), title=title, className="asks")


def _file_strip(current: Import) -> Node:
    chips = [
        tag(
            "span.chip",
            file.name,
            tag("small", _size(file.size)),
            remove_button(file.name, "remove_file", file=file.name),
        )
        for file in current.draft.files
    ]
    return tag("div.row", *chips, uploader("Add files", current.draft.id, takes_drops=True))


def _size(size: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= scale:
            return f"{size / scale:,.{int(size < 10 * scale)}f} {unit}"
    return wording.counted(size, "byte")
