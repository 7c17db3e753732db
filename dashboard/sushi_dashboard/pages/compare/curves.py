"""Each strategy's one forest, read at every size and step."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from dash import html

from sushi.evaluation.compare import METHODS
from sushi.evaluation.curves import PROGRESS
from sushi.summaries.metrics import METRICS, Reading
from sushi_dashboard.components.blocks import notice
from sushi_dashboard.components.figures import chart
from sushi_dashboard.components.markup import Node
from sushi_dashboard.components.method_lines import method_legend, method_line, reading_axis, small_multiples
from sushi_dashboard.components.tables import export_menu
from sushi_dashboard.pages.compare.state import CompareState, page
from sushi_dashboard.pages.compare.work import SLOW, course_of, in_background
from sushi_dashboard.services.jobs import Done, Failed, run
from sushi_dashboard.services.results import strategies_for
from sushi_dashboard.services.waiting import wait

PAPERS_METRICS = ("gain", "loss", "interestingness", "cohesion")
LOGARITHMIC = {"type": "log", "dtick": 1, "tickformat": ",", "rangemode": "normal"}


def by_size(state: CompareState) -> list[Node]:
    # Gain is patterns over clusters, so at equal size it is the same for all.
    readings = {key: metric for key, metric in METRICS.items() if key not in ("clusters", "gain")}
    remark = "Read upwards to compare at the same number of clusters. A line ends where merging stops."
    return _charts(state, readings, "clusters", {"title": {"text": "Clusters"}, **LOGARITHMIC}, remark)


def by_step(state: CompareState) -> list[Node]:
    readings = {key: METRICS[key] for key in PAPERS_METRICS} | PROGRESS
    remark = "Each step merges the two clusters whose names are most alike."
    return _charts(
        state, readings, "step", {"title": {"text": "Merge step"}, "tickformat": ",", "nticks": 5}, remark
    )


def _charts(
    state: CompareState, readings: Mapping[str, Reading], x: str, x_axis: dict[str, Any], remark: str
) -> list[Node]:
    courses, missing = {}, []
    for strategy in strategies_for(state.source_ref()):
        arguments = course_of, strategy, state.mining(), state.settings(), state.k
        outcome = in_background(*arguments) if strategy in SLOW else Done(wait(run, *arguments))
        if isinstance(outcome, Done):
            courses[strategy] = outcome.value
        elif isinstance(outcome, Failed):
            missing.append(notice(f"{METHODS[strategy]} was not run. {outcome.message}", "warning"))

    def lines(key: str) -> dict[str, Any]:
        traces = [
            method_line(
                name, rows[x].to_list(), rows[key].to_list(), "lines" if rows.height > 1 else "markers"
            )
            for name, rows in courses.items()
        ]
        y_axis = reading_axis(readings[key]) | (LOGARITHMIC if key == "gain" else {})
        return chart(*traces, xaxis=x_axis, yaxis=y_axis, showlegend=False, hoverlabel={"namelength": -1})

    heading = [
        html.Div([method_legend(courses), html.P(remark, className="hint")]),
        export_menu(page, "course"),
    ]
    return [
        html.Div(heading, className="heading"),
        *missing,
        small_multiples((readings[key], lines(key)) for key in readings),
    ]


@page.download("course")
def all_courses(state: CompareState) -> pl.DataFrame:
    return pl.concat(
        wait(run, course_of, strategy, state.mining(), state.settings(), state.k).select(
            pl.lit(strategy).alias("strategy"), pl.all()
        )
        for strategy in strategies_for(state.source_ref())
    )
