"""/report: the findings as one page for a manager, to print, download or keep for the team."""

from typing import Any

import dash_mantine_components as dmc
import flask
from dash import ALL, Input, Output, ctx, html, no_update
from werkzeug.utils import secure_filename

from sushi.errors import SushiError
from sushi.export.report.page import default_title, report_html
from sushi.insights.outcomes.target import targets_of
from sushi_dashboard.components.blocks import aria, button, frame, group, slot
from sushi_dashboard.components.changes import news_in
from sushi_dashboard.components.controls import bound, threshold_control
from sushi_dashboard.components.icons import icon
from sushi_dashboard.components.lists import download_button
from sushi_dashboard.components.markup import Node, sets, widget
from sushi_dashboard.components.page import refresh, set_state, toast
from sushi_dashboard.components.personas import (
    feature_picker,
    persona_controls,
    smallest_persona,
)
from sushi_dashboard.components.pins import pins_of
from sushi_dashboard.components.state import PageState
from sushi_dashboard.pages.report import contents
from sushi_dashboard.pages.report.state import ReportState, page
from sushi_dashboard.services import store
from sushi_dashboard.services.sources import EXAMPLE, load_dataset

__all__ = ["contents", "page"]

KIND = "report"
SAVE, DELETE = "report-save", "report-delete"
MOST_LETTERS = 130
FILE = "/report/report.html"


@page.layout
def layout(state: ReportState) -> Node:
    source = state.source_ref()
    title = dmc.TextInput(label="Title", placeholder=_usual_title(state), debounce=True)
    targets = list(targets_of(load_dataset(source.all_bought())))
    outcomes = group(
        "Outcomes",
        bound(state, "outcome", dmc.MultiSelect(label="Explain", placeholder="The first ones", data=targets)),
        feature_picker(state, "afterwards", "Known only afterwards", "The suspiciously strong"),
        folded=not (state.outcome or state.afterwards),
    )
    return frame(
        slot("report-preview", 560),
        title="Report",
        lead="The findings for your manager. It holds no ids, and opens without SUSHI.",
        actions=html.Div(id="report-actions", className="row"),
        sidebar=[
            group("Report", bound(state, "title", title)),
            group("Contents", html.Div(id="report-contents", className="report-contents")),
            group(
                "Personas",
                threshold_control(state, "report-threshold"),
                *persona_controls(state),
                folded=True,
            ),
            outcomes if targets else None,
            group("Saved reports", html.Div(id="report-saved", className="stack")),
        ],
    )


def _usual_title(state: ReportState) -> str:
    source = state.source_ref()
    return default_title(source.name[:MOST_LETTERS], load_dataset(source).scope.period)


def html_of(state: ReportState) -> str:
    """A saved report stays as it was, whatever has happened to the data since."""
    if state.saved:
        return _saved(state.saved).content["html"]
    source = state.source_ref()
    note = source.note if source.id.startswith(EXAMPLE) else ""
    return report_html(state.findings(), state.title, note, pins_of(source), state.drop, news_in(state))


def _saved(work_id: str) -> store.Work:
    if (work := store.get_work(work_id)).kind != KIND:
        raise SushiError("This link does not lead to a saved report.")
    return work


@page.view(
    Output("report-preview", "children"),
    Output("report-actions", "children"),
    Output("report-threshold", "children"),
    ignores=["commenting"],
)
def preview(state: ReportState) -> tuple[Node, Node, Node]:
    shown = html.Iframe(srcDoc=html_of(state), sandbox="", title="The report", className="report-preview")
    # These read the address when they are clicked, so a title that was just typed is in the file.
    to_print = widget(
        "Download", text="Open to print", route=FILE, fixed={}, symbol=icon("report"), target="_blank"
    )
    actions = [to_print, download_button("Download", FILE)]
    if state.saved:
        return shown, [button("Make a new one", "plus", **sets(saved=None)), *actions], no_update
    reason = store.why_read_only()
    save = button(
        "Save for the team", "bookmark", True, id={"type": SAVE, "id": 0}, disabled=bool(reason), title=reason
    )
    return shown, [*actions, save], smallest_persona(state, state.findings().personas)


@page.view(Output("report-saved", "children"))
def saved_reports(state: ReportState) -> Node:
    def entry(work: store.Work) -> Node:
        link = html.A(
            work.name,
            href=work.content["link"],
            **aria(current="page" if work.id == state.saved else "false"),
        )
        made = html.Span(f"{work.saved_at:%Y-%m-%d} · {work.author}", className="hint")
        label = aria(label=f"Delete {work.name}")
        remove = html.Button(icon("trash"), id={"type": DELETE, "id": work.id}, className="button", **label)
        return html.Div(
            [html.Div([link, made]), None if store.why_read_only() else remove], className="saved-report"
        )

    saved = store.list_work(KIND, state.source_ref())
    return [entry(work) for work in saved] or html.P("None yet.", className="hint")


@page.routes.get(FILE)
def report_file() -> flask.Response:
    state = ReportState.from_request()
    response = flask.Response(html_of(state), mimetype="text/html")
    name = _saved(state.saved).name if state.saved else state.title or _usual_title(state)
    name = secure_filename(name)[:60] or "report"
    response.headers.set("Content-Disposition", "inline", filename=f"{name}.html")
    return response


@page.action(Input({"type": SAVE, "id": ALL}, "n_clicks"))
def save(state: ReportState, clicks: list[Any]) -> None:
    if not any(clicks):  # Dash also calls this when the button appears
        return
    source = state.source_ref()
    title = " ".join(state.title.split())[:MOST_LETTERS] or _usual_title(state)
    work = store.save_work(
        KIND,
        title,
        {"version": 1, "html": html_of(state)},
        source,
        link=lambda work: PageState(source=source.id).link(page.path, saved=work.id),
    )
    set_state(saved=work.id)
    toast(f"Saved as “{work.name}”.")


@page.action(Input({"type": DELETE, "id": ALL}, "n_clicks"))
def delete(state: ReportState, clicks: list[Any]) -> None:
    if any(clicks) and ctx.triggered_id:
        store.delete_work(_saved(ctx.triggered_id["id"]).id)
        set_state(saved=None)
        refresh()
        toast("The report is deleted.")
