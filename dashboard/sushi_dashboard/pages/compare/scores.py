"""Every method's metrics in one table."""

from contextlib import suppress

import polars as pl
from dash import html

from sushi import wording
from sushi.evaluation.compare import (
    ALL_PAIRS_UNASKED,
    METHODS,
    ON_REQUEST,
    PERSONAS,
    READINGS,
    Comparison,
    Entry,
)
from sushi.summaries.baselines import BASELINES
from sushi.summaries.strategies import STRATEGIES
from sushi_dashboard.components.blocks import card, notice
from sushi_dashboard.components.markup import Node, sets, static, tag
from sushi_dashboard.components.method_lines import swatch
from sushi_dashboard.components.tables import export_menu
from sushi_dashboard.pages.compare.state import CompareState, page
from sushi_dashboard.pages.compare.work import SLOW, entry_of, in_background, quick_entries
from sushi_dashboard.services.jobs import Done, Failed, Running, run
from sushi_dashboard.services.results import mined
from sushi_dashboard.services.waiting import Stopped, report_progress, wait

KINDS = {"Strategies": list(STRATEGIES), "Baselines": list(BASELINES), "By customers": [PERSONAS]}
WORKING = "Working…"


def _slow_methods(state: CompareState) -> list[str]:
    is_wanted = state.all_pairs or len(wait(mined, state.mining())) <= ALL_PAIRS_UNASKED
    return [method for method in SLOW if method != "all-pairs" or is_wanted]


def comparison(state: CompareState) -> Comparison:
    """A slow method that is not ready counts as not run, for now."""
    arguments = state.mining(), state.settings(), state.k
    entries = wait(run, quick_entries, *arguments) | {"all-pairs": Entry("all-pairs", not_run=ON_REQUEST)}
    for method in _slow_methods(state):
        outcome = in_background(entry_of, method, *arguments)
        reason = (
            WORKING
            if isinstance(outcome, Running)
            else outcome.message
            if isinstance(outcome, Failed)
            else "Cancelled."
        )
        entries[method] = outcome.value if isinstance(outcome, Done) else Entry(method, not_run=reason)
    working = [METHODS[method] for method in SLOW if entries[method].not_run == WORKING]
    report_progress(f"Still running: {wording.listed(working)}")
    return Comparison(tuple(entries[method] for method in METHODS), state.k)


def show(state: CompareState) -> list[Node]:
    compared = comparison(state)
    entries, best = (
        {entry.strategy: entry for entry in compared.entries},
        {key: compared.best(key) for key in READINGS},
    )
    keys = [key for key in READINGS if best[key]]

    def line(entry: Entry) -> Node:
        method = entry.strategy
        link = (
            state.in_explore(method)
            if method in STRATEGIES
            else state.link("/personas", k=state.k, lam=state.lam)
            if method == PERSONAS
            else None
        )
        about = getattr(STRATEGIES.get(method) or BASELINES.get(method), "explanation", None)
        name = tag(
            "th",
            swatch(method),
            tag("a" if link else "span", METHODS[method], href=link),
            scope="row",
            title=about,
        )
        if entry.not_run:
            remark = WORKING if entry.not_run == WORKING else f"Not run. {entry.not_run}"
            offer = (
                tag("button.link", "Run it", **sets(all_pairs=True)) if entry.not_run == ON_REQUEST else None
            )
            return tag("tr", name, tag("td.muted", remark, " ", offer, colSpan=len(keys)))
        texts = {key: READINGS[key].text(entry.reading(key)) for key in keys}
        cells = (
            tag("td.number", tag("mark", text, title="The best") if method in best[key] else text)
            for key, text in texts.items()
        )
        return tag("tr", name, *cells)

    head = tag(
        "tr",
        tag("td"),
        *(
            tag("th.number", READINGS[key].title, scope="col", title=READINGS[key].explanation)
            for key in keys
        ),
    )
    bodies = [
        tag(
            "tbody",
            tag("tr", tag("th.eyebrow", kind, colSpan=len(keys) + 1, scope="rowgroup")),
            *(line(entries[m]) for m in methods),
        )
        for kind, methods in KINDS.items()
    ]
    meanings = [
        tag("div", tag("dt", READINGS[key].title), tag("dd", READINGS[key].explanation)) for key in keys
    ]
    return [
        notice(html.Span(compared.trade_off(), id="compare-trade-off")),
        card(
            static(tag("div.table.scores", tag("table", tag("thead", head), *bodies, aria_label="Scores"))),
            title="Scores",
            note="The best of each column is marked. Merging often stops with more than k clusters.",
            actions=export_menu(page, "scores"),
        ),
        card(static(tag("dl.meanings", *meanings)), title="What the columns mean"),
    ]


@page.download("scores")
def all_scores(state: CompareState) -> pl.DataFrame:
    for method in _slow_methods(state):
        with suppress(Stopped):
            wait(
                run, entry_of, method, state.mining(), state.settings(), state.k, background=True, retry=False
            )
    return comparison(state).to_frame()
