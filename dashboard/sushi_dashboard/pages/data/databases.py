"""Importing from a database: picking its tables or writing a query, and reading them into a draft."""

import re
from pathlib import PurePath
from typing import Any

from sushi import wording
from sushi.errors import SushiError
from sushi.inference.choices import Join
from sushi.inference.plan import unused_name
from sushi.sources.databases.address import parsed, shown
from sushi.sources.databases.copying import Selection, proposed_tables
from sushi.sources.databases.snapshot import TableFacts
from sushi_dashboard.components.blocks import button, card, notice
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.page import set_state
from sushi_dashboard.components.tables import Column, table
from sushi_dashboard.pages.data.actions import action
from sushi_dashboard.pages.data.forms import does, entry, form, submit
from sushi_dashboard.pages.data.importing import Import, Settings
from sushi_dashboard.pages.data.library import heading
from sushi_dashboard.pages.data.screen import TRY_AGAIN
from sushi_dashboard.pages.data.state import DataState
from sushi_dashboard.services import jobs, store
from sushi_dashboard.services.people import FIRST_TEAM
from sushi_dashboard.services.refusals import NotAllowed
from sushi_dashboard.services.settings import settings
from sushi_dashboard.services.storage import connections, feeds
from sushi_dashboard.services.waiting import Stopped, wait

_SHOWN_COLUMNS = 8
_CHANGED = "Column that tells what is new"


def database_screen(state: DataState) -> Node:
    connection, back = connections.allowed(str(state.connection)), button("Your data", href="/data")
    top = heading(f"Import from {connection.name}", f"{connection.shown}. SUSHI only ever reads it.", back)
    try:
        with connections.opened(connections.address_of(connection.name)) as snapshot:
            tables, takes_queries = snapshot.tables, not (settings().sign_in and snapshot.reaches_files())
    except SushiError as refusal:
        return static(top, notice(str(refusal), "error"))
    query = form(
        "read_database",
        tag(
            "textarea",
            name="query",
            rows=6,
            required=True,
            aria_label="Query",
            spellCheck=False,
            placeholder="SELECT …",
        ),
        entry("changed", _CHANGED, placeholder="Optional"),
        submit("Read the query"),
    )
    asks = card(
        query if takes_queries else tag("p.muted", feeds.NO_QUERIES),
        title="Or write a query",
        note="One row per order line, or per customer.",
    )
    return static(top, _picker(tables) if tables else notice("This database has no tables."), asks)


def _picker(tables: dict[str, TableFacts]) -> Node:
    proposed = proposed_tables(tables)

    def tick(row: dict[str, Any]) -> Node:
        name = row["facts"].name
        box = tag("input", type="checkbox", name="tables[]", value=name, defaultChecked=name in proposed)
        return tag("label.tick", box, name)

    def columns_of(row: dict[str, Any]) -> str:
        names = row["facts"].columns
        more = len(names) - _SHOWN_COLUMNS
        return ", ".join(names[:_SHOWN_COLUMNS]) + f" and {more} more" * (more > 0)

    def joins(row: dict[str, Any]) -> str:
        return wording.listed(f"{link.table} by {link.column}" for link in row["facts"].references) or "–"

    def reads(row: dict[str, Any]) -> str:
        return f"What is new, by {row['facts'].changed}" if row["facts"].changed else "All rows"

    columns = [
        Column("Table", None, cell=tick),
        Column("Columns", None, cell=columns_of),
        Column("Joins", None, cell=joins),
        Column("A refresh reads", None, cell=reads),
    ]
    rows = [{"facts": tables[name]} for name in dict.fromkeys([*proposed, *tables])]
    go_on = tag("button.button.primary", "Read these tables", type="submit")
    return card(
        form(
            "read_database",
            table(rows, columns, "Tables"),
            entry("changed", _CHANGED, placeholder="Optional"),
            go_on,
        ),
        title="Pick tables",
        note="Those that seem to hold your sales are ticked. You see the result before anything is stored."
        if proposed
        else "Tick the one with your sales, and those with its products and customers.",
    )


def read_into(current: Import) -> Node:
    """Fills a draft that has a database but no files yet. It gives a screen only if that fails."""
    feed = feeds.Feed(**current.draft.feed or {})
    connections.allowed(feed.connection)
    try:
        pulled = wait(jobs.run, _pull, current.draft, settings().sign_in)
    except Stopped as stop:
        actions = TRY_AGAIN, button("Choose again", **does("leave_database"))
        query = tag("pre", feed.selection.query) if feed.selection.query else None
        top = heading(f"Import from {feed.connection}", "Nothing has been stored.", *actions)
        return static(top, notice(str(stop), "warning"), query and card(query, title="The query"))
    joins = {name: Join(*join) for name, join in pulled.copied.joins.items()}
    current.start_over(Settings(name=feed.connection).choosing(main=pulled.copied.main, joins=joins))
    feeds.attach(current.draft, pulled)
    return None


def _pull(draft: store.Draft, is_typed: bool) -> feeds.Pulled:
    return feeds.pull(draft, is_typed=is_typed)


@action
def read_database(state: DataState, tables: tuple[str, ...] = (), query: str = "", changed: str = "") -> None:
    if not (tables or query.strip()):
        raise SushiError("Tick at least one table.")
    selection = Selection(tables=tables, query=query.strip() or None, changed=changed.strip() or None)
    set_state(draft=feeds.begin_feed(str(state.connection), selection).id)


@action
def leave_database(state: DataState) -> None:
    store.discard_draft(state.draft or "")
    set_state(draft=None)


@action
def connect(state: DataState, address: str) -> None:
    """Without sign-in, whoever sits at the machine is its operator."""
    if settings().sign_in:
        raise NotAllowed("On this server, the operator adds connections, with `sushi connect`.")
    url, known = parsed(address.strip()), connections.all_connections()
    # The same database again, perhaps with a new password, keeps its name and its rights.
    same = next((other for other in known if other.shown == shown(url) and other.teams), None)
    title = re.sub(r"\W+", " ", PurePath(url.database or "").stem).strip()[:50] or "Database"
    name = same.name if same else unused_name([title], [other.name for other in known])
    teams, takes_deliveries = (same.teams, same.takes_deliveries) if same else ([FIRST_TEAM], False)
    connections.save_connection(name, address.strip(), teams, takes_deliveries)
    set_state(connection=name)
