"""/: a data set's main findings in plain sentences, and the way to each job."""

from collections.abc import Sequence
from dataclasses import replace

from dash import Output, html

from sushi import wording
from sushi.export.report.pins import Pin
from sushi.insights.audiences.definition import Audience
from sushi.insights.findings.basis import extent
from sushi.insights.findings.findings import Findings
from sushi.insights.findings.headlines import Headline, headlines
from sushi.insights.personas.cards import Average
from sushi.insights.personas.personas import Personas
from sushi_dashboard.components.blocks import button, card, empty_state, frame, notice, slot
from sushi_dashboard.components.changes import main_changes
from sushi_dashboard.components.groups import Group, group_card, share_bar
from sushi_dashboard.components.markup import Node, tag
from sushi_dashboard.components.page import Page
from sushi_dashboard.components.personas import PersonaState, findings_of
from sushi_dashboard.components.runs import trouble_notice
from sushi_dashboard.components.tables import Column, Row, table
from sushi_dashboard.pages.start.jobs import job_list
from sushi_dashboard.pages.start.totals import totals
from sushi_dashboard.services import store
from sushi_dashboard.services.sources import EXAMPLE, load_dataset


class StartState(PersonaState):
    course: str | None = None
    """The total that is drawn by month."""


page = Page("/", "Start", StartState, icon="home")


@page.layout
def layout(state: PersonaState) -> Node:
    source = state.source_ref()
    data = load_dataset(source.all_bought()) if source.has_transactions else None
    jobs = html.Div(None if data is None else job_list(state, data.unit), id="start-jobs")
    own_data = button("Import your data", "upload", href="/data") if store.can("editor") else None
    return frame(
        trouble_notice(source),
        slot("start-totals", 0),
        slot("start-changes", 0),
        html.Div([slot("start-findings", 520), jobs], className="start"),
        title=source.name,
        lead=source.note if data is None or source.id.startswith(EXAMPLE) else f"{extent(data)}.",
        actions=[own_data],
    )


def _only_patterns(state: PersonaState) -> Node:
    advice = (
        "This source holds only patterns. Personas, audiences and the report need the customers or baskets "
        "behind them, so import those, or choose another data set."
    )
    explore = button("Explore the patterns", "treemap", primary=True, href=state.link("/explore"))
    rules = button("See the rules", "rules", href=state.link("/rules"))
    return card(empty_state("Only patterns here", advice, explore, rules, symbol="data"))


@page.view(Output("start-totals", "children"), ignores=StartState.all_but("course"))
def show_totals(state: StartState) -> Node:
    return totals(state, state.course) if state.source_ref().has_transactions else None


@page.view(Output("start-changes", "children"), ignores=StartState.all_but("period"))
def show_changes(state: StartState) -> Node:
    return main_changes(state)


@page.view(Output("start-findings", "children"), Output("start-jobs", "children"), ignores=["course"])
def show(state: PersonaState) -> tuple[Node, Node]:
    if not state.source_ref().has_transactions:
        return _only_patterns(state), None
    findings = findings_of(state)
    cards = html.Div([_headline(state, line) for line in headlines(findings)], className="columns headlines")
    content = html.Div([cards, _personas(state, findings), _commonest(state, findings)], className="stack")
    return content, job_list(state, findings.personas.unit, findings)


def _headline(state: PersonaState, line: Headline) -> Node:
    # A finding counts in its own unit, and the page behind its link has to show the same figure.
    unit = line.definition.scope.unit
    by = unit if unit != load_dataset(state.source_ref()).scope.unit else state.by
    more = {
        "personas": ("See the personas", state.persona_link("/personas")),
        "outcomes": ("See all groups", state.link("/outcomes", outcome=line.target, by=by)),
        "rules": ("See more pairs", state.link("/rules", by=by, threshold=None)),
    }.get(line.topic)
    # Only an outcome's group can be one of orders. The other findings name the people to write to.
    is_outcome = line.topic == "outcomes"
    source = replace(state.source_ref(), by=by if is_outcome else None, of_favourites=False)
    audience = line.definition.group if is_outcome else line.audience
    name = audience.name or line.title
    group = Group(audience.named(name), source, Pin.of(line), listed=line.audience.named(name))
    return group_card(
        state,
        group,
        tag("p", line.detail, " ", tag("a", more[0], href=more[1]) if more else None),
        tag("p.advice", line.advice),
        tag("div", tag("span.badge.accent", line.stake)) if line.stake else None,
        kind=line.title,
        title=[tag("strong", line.figure), f" {line.claim}"],
        look="headline",
    )


def _personas(state: PersonaState, findings: Findings) -> Node:
    found = findings.personas
    if not len(found):
        return notice(found.sentence())

    def row(group: Audience, count: int, averages: Sequence[Average] = (), traits: str | None = None) -> Row:
        href = state.persona_link("/personas", within=group.token())
        return {"name": group.name, "count": count, "href": href, "averages": averages, "traits": traits}

    def column(name: str, heading: str) -> Column:
        def cell(row: Row) -> Node:
            own = (average for average in row["averages"] if average.name == name)
            return [tag("strong" if a.stands_out else "span", a.figures()[0]) for a in own]

        return Column(heading, None, str, cell, "Bold where it clearly differs from the others")

    rows = [row(p.audience, p.count, p.averages, " · ".join(p.traits)) for p in found.personas]
    in_none = [row(found.in_none, found.transactions - found.reached)] if found.reach < 1 else []
    columns = _size_columns(found, "Persona", rows) + [column(*each) for each in findings.averaged.items()]
    return card(
        table(rows + in_none, columns, "Personas"),
        title=found.heading,
        note=" ".join(
            [*found.notes(), f"One {found.unit} can fit several personas. Open one to see inside it."]
        ),
        actions=button("All details", "people", href=state.persona_link("/personas")),
    )


def _commonest(state: PersonaState, findings: Findings) -> Node:
    rows = [
        {"name": label, "count": count, "href": state.link("/audiences", who=audience.token())}
        for label, count, audience in findings.commonest
    ]
    if not rows:
        return None
    return card(
        table(rows, _size_columns(findings.personas, "Trait", rows), "Commonest traits"),
        title="What is commonest",
        actions=button("Explore the patterns", "treemap", href=state.link("/explore")),
    )


def _size_columns(found: Personas, heading: str, with_bars: list[Row]) -> list[Column]:
    most = max(row["count"] for row in with_bars) or 1
    return [
        Column(
            heading, None, cell=lambda row: tag("a", row["name"], href=row["href"], title=row.get("traits"))
        ),
        Column(wording.plural(found.unit).capitalize(), "count", "{:,}".format),
        Column("Share", "count", lambda count: wording.percent(count / found.transactions)),
        Column("Size", None, cell=lambda row: share_bar(row["count"] / most) if row in with_bars else None),
    ]
