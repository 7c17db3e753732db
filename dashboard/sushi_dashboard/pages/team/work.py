"""All that the team has saved, on whichever page and data set."""

import polars as pl
from dash import Input, State, dcc

from sushi.wording import moment
from sushi_dashboard.components.blocks import button, card, empty_state
from sushi_dashboard.components.markup import Node, tag
from sushi_dashboard.components.tables import Column, Row, export_menu, paged_table
from sushi_dashboard.pages.team.state import TeamState, choosing, done, only_if_pressed, page, question
from sushi_dashboard.services import store
from sushi_dashboard.services.sources import list_sources
from sushi_dashboard.services.web.auth_routes import own_page

_SCHEMA = dict.fromkeys(["id", "name", "kind", "data set", "saved by", "link", "revision"], pl.String) | {
    "saved at": pl.Datetime
}


def section(state: TeamState) -> list[Node]:
    saved = _saved_work()
    if saved.is_empty():
        advice = "Views, audiences, sweeps and reports that are saved on the other pages are listed here."
        return [card(empty_state("Nothing is saved yet", advice, symbol="bookmark"))]
    columns = [
        Column("Name", "name", cell=_name),
        Column("Kind", "kind"),
        Column("Data set", "data set"),
        Column("Saved by", "saved by"),
        Column("Saved", "saved at", cell=lambda row: moment(row["saved at"])),
        *([] if store.why_read_only() else [choosing("Delete", "name")]),
    ]
    table = paged_table(state, saved, columns, "Saved work", sort=None)
    return [
        *map(_confirmation, saved.filter(id=state.chosen).iter_rows(named=True)),
        card(table, title="Saved work", actions=export_menu(page, "saved-work")),
    ]


@page.download("saved-work")
def all_saved_work(state: TeamState) -> pl.DataFrame:
    return _saved_work().drop("id", "revision")


@page.action(Input("team-delete-work", "n_clicks"), State("team-work-revision", "data"))
def delete(state: TeamState, clicks: int | None, revision: str) -> None:
    only_if_pressed(clicks)
    store.delete_work(state.chosen, agreed=revision)
    done("Deleted.")


def _saved_work() -> pl.DataFrame:
    sources = {source.id: source for source in list_sources()}
    rows = [
        (
            w.id,
            w.name,
            store.KINDS[w.kind],
            sources[w.source].name if w.source in sources else w.source,
            w.author,
            w.link(sources[w.source].version if w.source in sources else None),
            w.revision,
            w.saved_at,
        )
        for w in store.list_work()
    ]
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _name(row: Row) -> Node:
    return tag("a", row["name"], href=own_page(row["link"])) if row["link"] else row["name"]


def _confirmation(row: Row) -> Node:
    confirm = button("Delete", "trash", primary=True, id="team-delete-work")
    note = "It goes for the whole team, and cannot be brought back. The data set is not affected."
    return question(
        f"Delete “{row['name']}”?", note, confirm, dcc.Store("team-work-revision", data=row["revision"])
    )
