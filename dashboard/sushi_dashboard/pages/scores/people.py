"""Each customer's score: the table on the page, and the list to download."""

from functools import partial

import flask
import numpy as np
import polars as pl
from dash import Output

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.audiences.lists import ListSettings
from sushi.insights.forecasts.scores import Question, Scores
from sushi_dashboard.components.list_form import FOR_EDITORS, list_contents, list_line
from sushi_dashboard.components.lists import list_response
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.tables import Column, Row, page_start, pager, table
from sushi_dashboard.pages.scores.state import LIST, MONEY, ScoreState, page, scored
from sushi_dashboard.services import jobs
from sushi_dashboard.services.lists import RulesInForce, release_table, rules_for
from sushi_dashboard.services.people import can, require
from sushi_dashboard.services.sources import SourceRef
from sushi_dashboard.services.waiting import wait

ROUTE = "/download/scores/list"
PAGE_SIZE = 10


def _rows(found: Scores, sort: str, only_blank: bool, top: int | None = None) -> np.ndarray:
    if top is not None and top < 1:
        raise SushiError("A list holds at least one customer. Leave “How many” empty for all of them.")
    is_known = sort.removeprefix("-") in found.figures.columns
    rows = found.ranked(sort.removeprefix("-"), sort.startswith("-")) if is_known else found.ranked()
    if only_blank and found.outcome:
        rows = rows[found.figures["actual"].is_null().to_numpy()[rows]]
    return rows[:top]


def _reasons(row: Row) -> Node:
    sides = (("raised_by", "▲", "Raised by"), ("lowered_by", "▼", "Lowered by"))
    return [
        tag("div.reason", tag(f"span.{key}", sign, role="img", aria_label=words, title=words), row[key])
        for key, sign, words in sides
        if row[key]
    ]


@page.view(Output("scores-people", "children"), ignores=(*MONEY, *LIST))
def people(state: ScoreState) -> Node:
    if isinstance(found := state.scores(), str):
        return None
    if not can("editor"):
        return FOR_EDITORS
    if not len(rows := _rows(found, state.sort, state.blank)):
        return static(tag("p.muted", f"“{found.outcome}” is known for every {found.unit}."))
    start = page_start(state.page, len(rows), PAGE_SIZE)
    shown = found.take(rows[start : start + PAGE_SIZE])
    money = partial(wording.money, currency=found.currency)
    figures = [
        Column("Chance", "chance", wording.percent, hint=found.title),
        Column("Expected spend", "expected_spend", money, hint="Net, allowing for the chance of no purchase"),
        Column("Value at risk", "value_at_risk", money, hint="Usual spend, times the chance of no purchase"),
        Column("In the data", "actual", {True: "yes", False: "no"}.__getitem__),
    ]
    columns = [
        Column(found.unit.capitalize(), None, cell=lambda row: row[shown.columns[0]]),
        *(column for column in figures if column.key in shown.columns),
        Column("Main reasons", None, cell=_reasons),
    ]
    body = table(shown.to_dicts(), columns, "Scores", ("sort", state.sort))
    return static(body, pager("page", start, PAGE_SIZE, len(rows)))


def contents(
    source: SourceRef,
    question: Question,
    choice: tuple[str, bool, int | None],
    settings: ListSettings,
    contact: RulesInForce,
) -> tuple[str, bool]:
    found = jobs.cached(scored, source, question)
    assert isinstance(found, Scores)
    return list_contents(source, pl.DataFrame(found.ids.gather(_rows(found, *choice))), settings, contact)


@page.view(Output("scores-list", "children"), ignores=(*MONEY, "page"))
def listed(state: ScoreState) -> Node:
    if isinstance(state.scores(), str):
        return None
    if not can("editor"):
        return FOR_EDITORS
    source, choice = state.source_ref(), (state.sort, state.blank, state.top)
    asked = source, state.question(), choice, state.list_settings(), rules_for(source)
    return list_line(ROUTE, *wait(jobs.run, contents, *asked))


@page.routes.get(ROUTE)
def send() -> flask.Response:
    require("editor")
    state = ScoreState.from_request()
    if isinstance(found := state.scores(), str):
        raise SushiError(found)
    frame = found.take(_rows(found, state.sort, state.blank, state.top))
    definition = state.question()._asdict() | {"sort": state.sort, "blank": state.blank, "top": state.top}
    what = f"Scores: {found.title} ({state.file})"
    released = release_table(state.source_ref(), frame, what, definition, state.list_settings())
    return list_response(released, "scores", state.file)
