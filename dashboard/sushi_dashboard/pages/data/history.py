"""One stored data set: its versions, and the runs that refreshed it."""

from datetime import datetime
from typing import Any

from sqlalchemy import Row

from sushi import wording
from sushi_dashboard.components.blocks import button, card, notice
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.page import set_state, toast
from sushi_dashboard.components.tables import Column, page_start, pager, table
from sushi_dashboard.pages.data.actions import action
from sushi_dashboard.pages.data.forms import does, entry, form, submit
from sushi_dashboard.pages.data.library import asking, heading, origin_of, update_buttons
from sushi_dashboard.pages.data.scheduling import schedule_cards
from sushi_dashboard.pages.data.state import DataState
from sushi_dashboard.services import jobs, store
from sushi_dashboard.services.storage.datasets import Version
from sushi_dashboard.services.storage.totals import Totals
from sushi_dashboard.services.storage.versions import KEPT_VERSIONS
from sushi_dashboard.services.unattended import clock, runs
from sushi_dashboard.services.waiting import peek, report_progress

_RUNS_PER_PAGE = 10
_OUTCOMES = {
    runs.RUNNING: "Running",
    runs.DONE: "Done",
    runs.CANCELLED: "Cancelled",
    runs.FAILED: "Failed",
    runs.HELD: "Looks wrong",
    runs.PARTLY: "Not all delivered",
}


def dataset_screen(state: DataState) -> Node:
    dataset, can_change = store.get_dataset(str(state.dataset)), not store.why_read_only()
    _follow(dataset.id, can_change)
    past, trouble = runs.list_runs(dataset.id), runs.last_trouble(dataset.id)
    is_running = any(run.outcome == runs.RUNNING for run in past)
    actions = [
        button("Your data", href="/data"),
        *(update_buttons(dataset, disabled=is_running) if can_change else ()),
        button("Open", "arrow", primary=True, href=f"/?source={dataset.id}"),
    ]
    return static(
        heading(
            dataset.name,
            f"{wording.capitalized(dataset.size)}. From {origin_of(dataset)}.",
            *actions,
        ),
        _trouble(trouble, can_change) if trouble and not is_running else None,
        schedule_cards(dataset) if can_change and dataset.has_transactions else None,
        _runs(past, state.page) if past else None,
        _versions(dataset, can_change),
    )


def _follow(dataset_id: str, can_cancel: bool) -> None:
    """A run shows as a job does: with its progress, and Cancel."""
    if running := next((run for run in runs.list_runs(dataset_id, 1) if run.outcome == runs.RUNNING), None):
        outcome: jobs.Outcome[None] = peek(
            lambda **_: jobs.Running(running.message, None, 0, f"{dataset_id}-{running.id}")
        )
        report_progress(running.message)
        if isinstance(outcome, jobs.Cancelled) and can_cancel:
            runs.cancel(dataset_id)


def _trouble(run: Row, can_change: bool) -> Node:
    accept = button("It is right: take it", **does("refresh_now", dataset=run.dataset, accepts=True))
    remedy = tag("div.row", accept) if run.outcome == runs.HELD and can_change else None
    return notice([tag("p", runs.explained(run.outcome, run.message)), remedy], "warning")


def _runs(past: Any, page: int) -> Node:
    start = page_start(page, len(past), _RUNS_PER_PAGE)
    columns = [
        Column("Started", None, cell=lambda run: _when(run["started_at"], run["started_by"])),
        Column(
            "Outcome",
            None,
            cell=lambda run: tag(f"strong.outcome.{run['outcome']}", _OUTCOMES[run["outcome"]]),
        ),
        Column("Rows read", "rows", "{:,}".format),
        Column("Totals", None, cell=lambda run: Totals(**run["totals"]).sentence if run["totals"] else "–"),
        Column("What happened", "message"),
    ]
    shown = table([run._asdict() for run in past[start : start + _RUNS_PER_PAGE]], columns, "Runs")
    return card(shown, pager("page", start, _RUNS_PER_PAGE, len(past)), title="Runs", className="history")


def _versions(dataset: store.StoredDataset, can_change: bool) -> Node:
    def actions(version: Version) -> Node:
        if version.number == dataset.number:
            return tag("span.chip", "In service")
        which: dict[str, Any] = {"dataset": dataset.id, "number": version.number}
        delete = form(
            "delete_version",
            tag("p", f"Version {version.number} goes for good, with the files that no other version has."),
            tag("button.button.danger", "Delete for good", type="submit"),
            **which,
        )
        back = button("Go back to this", "reset", **does("go_back", seen=dataset.number, **which))
        return tag("div.row", back, asking("Delete", delete, str(version.number))) if can_change else None

    columns = [
        Column("Version", None, cell=lambda row: row["it"].number),
        Column("Saved", None, cell=lambda row: _when(row["it"].saved_at, row["it"].author)),
        Column("Change", None, cell=lambda row: row["it"].note),
        Column("Holds", None, cell=lambda row: row["it"].size),
        Column("", None, cell=lambda row: actions(row["it"])),
    ]
    erase = form(
        "find_to_erase",
        tag("p", "You see what would go before anything is erased."),
        entry("who", "Ids or e-mail addresses", required=True, placeholder="ann@example.com; C0042"),
        submit("Find their rows"),
        dataset=dataset.id,
    )
    return card(
        table([{"it": version} for version in store.list_versions(dataset.id)], columns, "Versions"),
        title="Versions",
        note=f"The last {KEPT_VERSIONS} are kept. Going back makes a new one, so it can be undone too.",
        actions=asking("Erase a person", erase, dataset.id)
        if can_change and dataset.has_transactions
        else None,
        className="library history",
    )


def _when(time: datetime, who: str) -> Node:
    return [tag("div.time", wording.moment(time)), tag("small.muted", who)]


@action
def go_back(state: DataState, dataset: str, number: int, seen: int) -> None:
    store.go_back(dataset, number, seen)
    toast(f"Version {number} is in service again.")


@action
def delete_version(state: DataState, dataset: str, number: int) -> None:
    store.delete_version(dataset, number)
    toast("Deleted for good.")


@action
def refresh_now(state: DataState, dataset: str, accepts: bool = False) -> None:
    clock.start_now(dataset, accepts=accepts)
    set_state(dataset=dataset)
