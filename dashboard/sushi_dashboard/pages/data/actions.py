"""What the page's forms and buttons do. Each sends the name of an action, and its fields."""

import json
from collections.abc import Callable
from typing import Any, Literal

from dash import Input, Output
from pydantic import ValidationError, validate_call

from sushi.errors import SushiError
from sushi.inference.choices import Join
from sushi.inference.edits import EDITS, edited
from sushi.inference.revisions import READING
from sushi.schema.description import Description, FileSpec
from sushi.sources.description_file import from_toml
from sushi_dashboard.components.page import go, refresh, set_state, toast
from sushi_dashboard.pages.data.importing import Import, Settings
from sushi_dashboard.pages.data.state import DataState, page
from sushi_dashboard.services import store

ACTIONS: dict[str, Callable[..., None]] = {}


@page.action(Output("data-edits", "done"), Input("data-edits", "sent"))
def act(state: DataState, sent: dict[str, Any]) -> dict[str, Any]:
    fields = dict(sent["fields"])
    name = fields.pop("action", None)
    try:
        if name in EDITS:
            _edit(Import.open(state.draft), {"edit": name, **fields})
        elif name in ACTIONS:
            ACTIONS[name](state, **fields)
    except ValidationError as error:
        fault = error.errors()[0]
        return {"turn": sent["turn"], "refusal": f"“{fault['input']}” cannot be used here. {fault['msg']}."}
    except SushiError as error:
        return {"turn": sent["turn"], "refusal": str(error)}
    if name not in ("discard", "delete_dataset", "save_added", "erase"):
        refresh()
    return {"turn": sent["turn"]}


def action(function: Callable[..., None]) -> Callable[..., None]:
    ACTIONS[function.__name__] = validate_call(function)
    return function


def _edit(current: Import, edit: dict[str, Any]) -> None:
    if current.description is None:
        raise SushiError("The files must be readable first.")
    edited(current.description, edit)
    current.keep(current.settings.changed(edits=(*current.settings.edits, edit)))
    if edit["edit"] == "rename_feature":
        set_state(feature=edit["name"].strip())


@action
def set_name(state: DataState, name: str) -> None:
    current = Import.open(state.draft)
    current.keep(current.settings.changed(name=name.strip() or None))


@action
def set_shape(state: DataState, shape: str) -> None:
    current = Import.open(state.draft)
    files = {
        n: spec.model_copy(update={"format": None}) for n, spec in current.settings.choices.files.items()
    }
    _propose_anew(current, current.settings.choosing(shape=shape or None, id=None, files=files))


@action
def set_transaction(state: DataState, column: str) -> None:
    """A stored description keeps all else, unless something in it rests on the old transaction."""
    current = Import.open(state.draft)
    settings, base = current.settings.choosing(id=column or None, shape=None if column else "rows"), None
    if column and current.proposal and (base := settings.base):
        is_tied = any(f.summary for f in base.features.values()) or any(f.id for f in base.files.values())
        unit = current.proposal.transactions.get(column, "transaction")
        base = None if is_tied else base.model_copy(update={"id": column, "unit": unit})
    _propose_anew(current, settings, base=base)


@action
def set_main(state: DataState, file: str) -> None:
    current = Import.open(state.draft)
    _propose_anew(current, current.settings.choosing(main=file, shape=None, id=None, joins={}))


def _propose_anew(current: Import, settings: Settings, base: Description | None = None) -> None:
    if current.settings.base and not base:
        toast("Proposed anew from the files. Undo brings the earlier description back.")
    edits = tuple(edit for edit in settings.edits if edit["edit"] not in ("set_unit", "add_feature"))
    current.keep(settings.changed(base=base, edits=edits, changes=settings.changes if base else ()))


@action
def set_reading(state: DataState, file: str, **given: str) -> None:
    current = Import.open(state.draft)
    keys = dict(current.chosen_reading(file)) | {key: given[key] or None for key in READING if key in given}
    files = current.settings.choices.files | {file: FileSpec.model_validate(keys)}
    current.keep(current.settings.choosing(files=files))


@action
def set_join(state: DataState, file: str, theirs: str = "", ours: str = "") -> None:
    """`ours` is a column and its table, as JSON. Without it, the table is not used."""
    current = Import.open(state.draft)
    joins = current.settings.choices.joins | {file: Join(theirs, *json.loads(ours)) if ours else None}
    base = current.settings.base
    settings = current.settings.choosing(joins=joins)
    if base and file in base.table_names():
        _propose_anew(current, settings)
    else:
        current.keep(settings.changed(considered=tuple(set(settings.considered) - {file})))


@action
def set_roles(state: DataState, **roles: Any) -> None:
    current = Import.open(state.draft)
    if isinstance(order := roles.get("order"), list):
        roles["order"] = list(dict.fromkeys(filter(None, order))) if order[0] else []
    if isinstance(guests := roles.get("guests"), str):
        roles["guests"] = [value.strip() for value in guests.split(";")]
    current.keep(current.settings.changed(choices=current.settings.choices.with_roles(roles)))


@action
def set_status(state: DataState, value: str, meaning: Literal["paid", "unpaid", "returned"]) -> None:
    if description := Import.open(state.draft).description:
        lists = {key: getattr(description.sales, key) for key in ("unpaid", "returned")}
        others = {key: [v for v in values if v.lower() != value.lower()] for key, values in lists.items()}
        set_roles(state, **{key: values + [value] * (key == meaning) for key, values in others.items()})


@action
def set_rates(state: DataState, currency: list[str], rate: list[str]) -> None:
    """Without rates, each currency has its own total."""
    if any(rate) and not all(rate):
        raise SushiError("Give a rate for each currency, with 1 for the one to report in; or for none.")
    rates = {name: float(text) for name, text in zip(currency, rate, strict=True) if text}
    if rates and (1 not in rates.values() or min(rates.values()) <= 0):
        raise SushiError("The currency to report in must have the rate 1, and each other one above 0.")
    set_roles(state, rates=rates)


@action
def set_currency(state: DataState, name: str) -> None:
    """For amounts that name none."""
    set_roles(state, rates={name.strip(): 1} if name.strip() else {})


@action
def set_successor(state: DataState, file: str, gone: str, column: str) -> None:
    current = Import.open(state.draft)
    changes = [
        change._replace(gone=change.gone | {gone: column or None}) if change.file == file else change
        for change in current.settings.changes
    ]
    current.keep(current.settings.changed(changes=changes))


@action
def propose_anew(state: DataState) -> None:
    current = Import.open(state.draft)
    _propose_anew(current, current.settings.changed(changes=()))


@action
def set_totals(state: DataState, transactions: str, unit: str) -> None:
    current, digits = Import.open(state.draft), transactions.replace(",", "").strip()
    current.keep(current.settings.changed(transactions=digits or None, unit=unit.strip() or None))


@action
def remove_file(state: DataState, file: str) -> None:
    current = Import.open(state.draft)
    settings, base = current.settings, current.settings.base
    if base and file in base.file_names():
        settings = settings.changed(base=None)
        toast("The description needed that file, so it is proposed anew.")
    if settings.choices.main in (file, None) and (
        not current.proposal or current.proposal.description.file == file
    ):
        settings = settings.choosing(main=None, shape=None, id=None)
    store.remove_file(current.draft.id, file)
    current.start_over(settings)


@action
def retry(state: DataState) -> None:
    """Nothing but the refresh that follows every action, which runs stopped jobs again."""


@action
def undo(state: DataState) -> None:
    Import.open(state.draft).undo()


@action
def save(state: DataState) -> None:
    """The view does the rest, so that it shows progress and can be cancelled."""
    current = Import.open(state.draft)
    current.keep(current.settings.changed(saving=True), undoable=False)


@action
def discard(state: DataState) -> None:
    store.discard_draft(state.draft or "")
    go(state.link("/data"))


@action
def open_dataset(state: DataState, dataset: str, refreshing: bool = False) -> None:
    stored, draft = store.get_dataset(dataset), store.create_draft(dataset)
    names = tuple(file.name for file in stored.files)
    settings = Settings(name=stored.name, refreshing=refreshing, considered=names)
    if stored.has_transactions:
        settings = settings.based_on(from_toml(stored.description))
    elif not refreshing:
        settings = settings.changed(transactions=stored.transactions, unit=stored.unit)
    Import.open(draft.id).start_over(settings)
    set_state(draft=draft.id)


@action
def rename_dataset(state: DataState, dataset: str, name: str) -> None:
    store.rename_dataset(dataset, name)
    toast("Renamed.")


@action
def delete_dataset(state: DataState, dataset: str) -> None:
    store.delete_dataset(dataset)
    toast("Deleted for good.")
    go("/data" if state.source == dataset else state.link("/data"))
