"""The log of who exported which customers."""

import json

import flask
import polars as pl

from sushi.wording import moment
from sushi_dashboard.components.blocks import card, empty_state
from sushi_dashboard.components.markup import Node, tag
from sushi_dashboard.components.page import table_response
from sushi_dashboard.components.tables import Column, Row, export_menu, paged_table
from sushi_dashboard.pages.team.state import TeamState, page
from sushi_dashboard.services import store

_TEXTS = ["person", "what", "data set", "data set version", "definition", "id"]
IDS = "/download/team/exported"


def section(state: TeamState) -> list[Node]:
    entries = log_entries(state)
    if entries.is_empty():
        advice = "Each download that holds customers' ids or rows is noted here, with who made it."
        return [card(empty_state("No customer list has been exported", advice, symbol="download"))]
    columns = [
        Column("When", "at", cell=lambda row: moment(row["at"])),
        Column("Who", "person"),
        Column("What", "what"),
        Column("Data set", "data set"),
        Column("Rows", "rows", "{:,}".format),
        Column("People", "people", "{:,}".format, hint="With a control group that the file leaves out"),
        Column("Removed", "removed", "{:,}".format, hint="By the contact rules"),
        Column("", None, cell=_ids_link),
    ]
    table = paged_table(state, entries, columns, "Export log", sort=None)
    note = (
        "Each list's ids are kept, with everyone's arm, until its data set is deleted; those of examples and "
        "served files are not. The exported log also has each list's exact definition."
    )
    return [card(table, title="Export log", note=note, actions=export_menu(page, "export-log"))]


def _ids_link(row: Row) -> Node:
    if not row["ids kept"]:
        return tag("span.muted", "Ids not kept")
    return tag("a", "Ids", href=f"{IDS}/{row['id']}.csv", download="", aria_label=f"Ids of {row['what']}")


@page.routes.get(f"{IDS}/<export_id>.csv")
def exported_people(export_id: str) -> flask.Response:
    return table_response(store.ids_of_export(export_id), "exported-ids", "csv")


@page.download("export-log")
def log_entries(state: TeamState) -> pl.DataFrame:
    rows = [
        (
            e.at,
            e.rows,
            (e.definition or {}).get("people"),
            sum((e.definition or {}).get("removed", {}).values()),
            e.ids is not None,
            e.person,
            e.what,
            e.source_name,
            e.source_version,
            json.dumps(e.definition, ensure_ascii=False),
            e.id,
        )
        for e in store.list_exports()
    ]
    counts = dict.fromkeys(["rows", "people", "removed"], pl.Int64)
    schema = {"at": pl.Datetime, **counts, "ids kept": pl.Boolean, **dict.fromkeys(_TEXTS, pl.String)}
    return pl.DataFrame(rows, schema, orient="row")
