"""/scores: who will buy or respond, how well that was foreseen, and how deep it pays to mail."""

import dash_mantine_components as dmc
import polars as pl
from dash import Output, html

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.audiences.definition import Audience
from sushi.insights.forecasts.backtest import Backtest
from sushi.insights.forecasts.conditions import by_score
from sushi.insights.forecasts.history import HORIZONS, has_history
from sushi.insights.forecasts.scores import DEFAULT_DAYS, Scores
from sushi.sales.lines import day_in_words
from sushi_dashboard.components.blocks import button, card, empty_state, frame, group, notice, slot, stat
from sushi_dashboard.components.controls import bound, select, switch
from sushi_dashboard.components.figures import figure
from sushi_dashboard.components.list_form import list_card
from sushi_dashboard.components.markup import Node, sets
from sushi_dashboard.components.tables import export_menu
from sushi_dashboard.pages.scores import people as people
from sushi_dashboard.pages.scores.charts import gains_chart, tenths_chart
from sushi_dashboard.pages.scores.shades import offer_score_shades
from sushi_dashboard.pages.scores.state import BUYING, LIST, MONEY, TABLE, ScoreState, page
from sushi_dashboard.services.sources import load_dataset

offer_score_shades()


@page.layout
def layout(state: ScoreState) -> Node:
    data = load_dataset(state.source_ref())
    sign = data.currency

    def amount(field: str, label: str) -> Node:
        box = dmc.NumberInput(
            label=label + f" ({sign})" * bool(sign),
            placeholder="Your figure",
            min=0,
            decimalScale=2,
            hideControls=True,
        )
        return bound(state, field, box)

    top = dmc.NumberInput(label="How many", placeholder="All", min=1, allowDecimal=False, hideControls=True)
    results = [
        html.Div([slot("scores-gains", 440), slot("scores-test", 440)], className="columns scores-charts"),
        card(
            slot("scores-people", 420),
            title=f"Each {data.unit}",
            actions=html.Div(
                switch(state, "blank", "Only where it is blank"), id="scores-blank", hidden=True
            ),
        ),
        list_card(
            page,
            state,
            "From the top of the table, in its order. A control group is held back at random.",
            bound(state, "top", top),
        ),
    ]
    return frame(
        slot("scores-totals", 90),
        html.Div(results, id="scores-results", className="stack"),
        title="Scores",
        lead="Whom to contact: each one's chance and its reasons, and how far down the list it pays to go.",
        sidebar=[
            group("Predict", html.Div(id="scores-question", className="stack")),
            group(
                "Does it pay?",
                amount("cost", "Cost of a contact"),
                amount("worth", "Worth of a response"),
                html.P(
                    "Put in your own figures. Many would respond without being contacted, so take as the "
                    "worth only what the contact adds.",
                    className="hint",
                ),
            ),
        ],
    )


@page.view(Output("scores-question", "children"), ignores=ScoreState.all_but("outcome", "days", "period"))
def asked(state: ScoreState) -> Node:
    data, question = load_dataset(state.source_ref()), state.question()
    choices = [*[BUYING] * has_history(data), *data.outcomes, *filter(None, [question.outcome])]
    if not choices:
        return html.P("Nothing in this data can be predicted.", className="hint")
    what = select(state, "outcome", "What", {name: name for name in choices}, question.outcome or BUYING)
    if question.outcome:
        return what
    usual = question.days or DEFAULT_DAYS
    horizons = {str(days): wording.counted(days, "day") for days in sorted({*HORIZONS, usual})}
    return [what, select(state, "days", "Within", horizons, str(usual))]


@page.view(
    Output("scores-totals", "children"),
    Output("scores-test", "children"),
    Output("scores-results", "hidden"),
    Output("scores-blank", "hidden"),
    ignores=(*MONEY, *TABLE, *LIST),
)
def totals(state: ScoreState) -> tuple[Node, Node, bool, bool]:
    if isinstance(found := state.scores(), str):
        return empty_state("No scores", found, symbol="trend"), None, True, True
    parts = [
        html.Div(_outcome_stats(found) if found.outcome else _buying_stats(found), className="stats"),
        *(notice(caution, "warning") for caution in found.cautions()),
        *(_left_out(state, name) for name in found.left_out),
        *(_brought_back(state, name) for name in state.beforehand if found.outcome),
    ]
    has_blanks = bool(found.outcome and found.figures["actual"].has_nulls())
    return html.Div(parts, className="stack"), _test_card(found), False, not (has_blanks or state.blank)


def _buying_stats(found: Scores) -> list[Node]:
    sums, within = found.figures.sum().row(0, named=True), wording.counted(found.days, "day")
    stats = [
        stat(
            f"{found.figures['chance'].count():,}", "Customers scored", f"as of {day_in_words(found.as_of)}"
        ),
        stat(f"{sums['chance']:,.0f}", "Expected to buy", f"within {within}"),
    ]
    if "expected_spend" in sums:
        spend, at_risk = (
            wording.money(sums[key], found.currency) for key in ("expected_spend", "value_at_risk")
        )
        stats += [
            stat(spend, "Expected spend", "net, of these customers"),
            stat(at_risk, "Value at risk", "usual spend of those who stay away"),
        ]
    return stats


def _outcome_stats(found: Scores) -> list[Node]:
    test, blank = found.backtest, found.figures.filter(pl.col("actual").is_null())["chance"]
    stats = [
        stat(
            f"{len(found):,}",
            f"{wording.plural(found.unit).capitalize()} scored",
            "each by a fit that did not see them",
        ),
        stat(
            wording.percent(test.actual),
            f"Have “{found.outcome}”",
            f"of the {test.tested:,} for whom it is known",
        ),
        stat(
            wording.percent(test.tenths["actual"][0]),
            "In the likeliest tenth",
            f"and {wording.percent(test.tenths['actual'][-1])} in the last",
        ),
    ]
    if len(blank):
        stats.append(stat(f"{blank.sum():,.0f}", "Expected where it is blank", f"of {len(blank):,}"))
    return stats


def _left_out(state: ScoreState, name: str) -> Node:
    afterwards = [other for other in state.afterwards if other != name]
    change = sets(beforehand=[*state.beforehand, name], afterwards=afterwards or None)
    return _asking(
        f"“{name}” is left out: it is known only afterwards, or says who was targeted.",
        button("Use it", **change),
    )


def _brought_back(state: ScoreState, name: str) -> Node:
    change = sets(beforehand=[other for other in state.beforehand if other != name] or None)
    return _asking(
        f"“{name}” is used, since you said it is known beforehand.", button("Leave it out", **change)
    )


def _asking(words: str, answer: Node) -> Node:
    return notice(html.Div([html.Span(words), answer], className="row outcome-question"))


def _test_card(found: Scores) -> Node:
    test = found.backtest
    if test.period:
        note = f"Scored as of {day_in_words(test.period.first - 1)}, and set against what came after."
    else:
        note = "Each fifth was scored by a fit on the other four."
    words = f"It predicted {test.predicted:.1%}, and the truth was {test.actual:.1%}."
    if test.predicted_spend is not None and test.actual_spend is not None:
        predicted, actual = (
            wording.money(spend, found.currency) for spend in (test.predicted_spend, test.actual_spend)
        )
        words += f" It expected {predicted}, and they spent {actual}."
    ranking = (
        f"It ranks a yes above a no {test.auc:.1%} of the time (the area under the curve), "
        f"against {test.rival.auc:.1%} for {test.rival_name}."
    )
    return card(
        figure("Predicted and true", tenths_chart(test), 270),
        html.P(words),
        html.P(ranking, className="hint"),
        title="Did it come true?",
        note=note,
        actions=export_menu(page, "tenths"),
    )


@page.view(Output("scores-gains", "children"), ignores=(*TABLE, *LIST))
def gains(state: ScoreState) -> Node:
    if isinstance(found := state.scores(), str):
        return None
    worth = float(f"{(state.cost or 1) / found.backtest.actual:.2g}") if state.worth is None else state.worth
    example = f"Say that a response is worth {wording.money(worth, found.currency)}. " * (state.worth is None)
    depth = found.depth(state.cost, worth)
    audience = Audience.of(by_score(state.question(), top=max(depth.customers, 1)))
    link = button(
        f"Make an audience of these {depth.customers:,}",
        "target",
        href=state.link("/audiences", who=audience.token()),
    )
    return card(
        figure("Gains", gains_chart(found.backtest, depth, "Responses" if found.outcome else "Buyers"), 270),
        html.P(example + found.advice(state.cost, worth)),
        html.Div(link) if depth.customers else None,
        title="How deep to mail",
        note="From the same test, scaled to today's list.",
        actions=export_menu(page, "gains"),
    )


def _backtest(state: ScoreState) -> Backtest:
    if isinstance(found := state.scores(), str):
        raise SushiError(found)
    return found.backtest


@page.download("gains")
def gains_table(state: ScoreState) -> pl.DataFrame:
    return _backtest(state).gains()


@page.download("tenths")
def tenths_table(state: ScoreState) -> pl.DataFrame:
    return _backtest(state).tenths
