"""Adding a month to a stored data set: the files, what they change, and the save."""

from sushi import wording
from sushi.sales.scope import Period
from sushi.schema.description import Description, FileSpec
from sushi.sources.description_file import from_toml
from sushi_dashboard.components.blocks import button, card, notice
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.page import go, set_state, toast
from sushi_dashboard.components.tables import Column, table
from sushi_dashboard.pages.data.actions import action
from sushi_dashboard.pages.data.forms import does, remove_button, uploader
from sushi_dashboard.pages.data.importing import Import, Settings
from sushi_dashboard.pages.data.library import heading
from sushi_dashboard.pages.data.screen import CANCEL, obstacle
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
    if stored.number != current.draft.base:
        newer = f"There is a version {stored.number} by now ({stored.note}; {stored.author}). Start again."
        return static(heading(title, "Nothing has been stored.", CANCEL), notice(newer, "warning"))
    if not (added := _added(current)):
        drop = uploader("Choose files", draft, title="Drop the newer rows here", hint=_HINT)
        return static(heading(title, f"It holds {stored.size}.", CANCEL), drop)
    chips = (tag("span.chip", name, remove_button(name, "take_back", file=name)) for name in added)
    files = tag("div.row", *chips, uploader("Add files", draft, takes_drops=True))
    try:
        result = _result(current)
    except Stopped as stop:
        again = button("Try again", **does("retry"))
        return static(
            heading(title, "Nothing has been stored.", again, CANCEL), notice(str(stop), "warning"), files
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

    def figure(value: float | None, is_money: bool) -> str:
        return wording.money(value or 0, after.currency, cents=True) if is_money else f"{value or 0:,.0f}"

    def row(what: str, old: float | None, new: float | None, is_money: bool) -> dict[str, str]:
        change = round((new or 0) - (old or 0), 2)
        written = "+" * (change > 0) + figure(change, is_money) if change else "–"
        return {"what": what, "old": figure(old, is_money), "new": figure(new, is_money), "change": written}

    names = {"revenue": "Net revenue", "orders": "Orders", "customers": "Customers", "rows": "Rows"}
    rows = [
        row(title, getattr(before, name), getattr(after, name), name == "revenue")
        for name, title in names.items()
        if getattr(after, name) is not None
    ]
    measure = rows[0]["what"]
    rows += [
        row(
            f"{measure} in {Period.parse(month).title}",
            before.months.get(month),
            value,
            after.revenue is not None,
        )
        for month, value in after.months.items()
        if abs(value - before.months.get(month, 0)) >= 0.005
    ]
    columns = [Column("Total", "what"), Column("Now", "old", str), Column("After saving", "new", str)]
    repeats = (
        f"{wording.counted(built.repeats, 'row')} of the files are the same orders again, and count once."
    )
    notes = [tag("li", gap.sentence() + ".") for gap in built.report.gaps]
    return [
        notice("These files hold nothing new.", "warning") if after == before else None,
        card(
            table(rows, [*columns, Column("Change", "change", str)], "What changes"),
            tag("ul.sentences", *notes) if notes else None,
            title="What changes",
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
