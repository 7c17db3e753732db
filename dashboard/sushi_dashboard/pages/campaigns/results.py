"""One campaign: what was decided, what it added and for whom, and its lists."""

from typing import Any

import dash_mantine_components as dmc
import flask
import polars as pl
from dash import ALL, Input, Output, State, ctx, html

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.describing import describe
from sushi.insights.audiences.lists import ListSettings, removals
from sushi.insights.campaigns.effects import TooEarly, measure
from sushi.insights.campaigns.past import from_column
from sushi.insights.campaigns.plan import Campaign, Plan
from sushi.insights.campaigns.power import detectable
from sushi.insights.campaigns.results import CampaignResult, Effect
from sushi.sales.scope import Period
from sushi_dashboard.components import palette
from sushi_dashboard.components.blocks import button, card, empty_state, menu, notice, stat
from sushi_dashboard.components.figures import chart, figure, literal
from sushi_dashboard.components.lists import download_button, file_fields, list_response
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.page import refresh, set_state, toast
from sushi_dashboard.components.tables import Column, Row, export_menu, table
from sushi_dashboard.pages.campaigns import importing
from sushi_dashboard.pages.campaigns.state import FRESH, CampaignState, page
from sushi_dashboard.services import jobs, store
from sushi_dashboard.services.campaigns import EXAMPLE, Opened, opened, people_of, release_campaign
from sushi_dashboard.services.lists import RulesInForce, rules_for
from sushi_dashboard.services.people import can
from sushi_dashboard.services.refusals import PASSING
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.storage.campaigns import delete_campaign, set_cost
from sushi_dashboard.services.waiting import wait

ROUTE = "/download/campaigns/list"
DELETE, COST, SET_COST = "campaigns-delete", "campaigns-cost", "campaigns-set-cost"
LIST_FIELDS = ("file", "columns", "email")

Message = tuple[str, str]
"""In place of results: a heading, and why."""


def _opened(state: CampaignState) -> Opened:
    return opened(state.source_ref(), state.chosen() or "")


def form(state: CampaignState) -> list[Node]:
    found, data = _opened(state), state.dataset()
    plan, sizes = found.plan, found.campaign.arms
    facts = [
        f"{size:,} {'held back' if arm == plan.control else f'in “{arm}”'}" for arm, size in sizes.items()
    ]
    facts += [f"{wording.counted(plan.days, 'day')} from {plan.first_day}"] if plan.start else []
    facts += [f"cost {wording.money(plan.cost, data.currency)}"] if plan.cost else []
    origin = None
    if plan.audience:
        words = describe(data.catalog, plan.audience, data.currency)
        link = tag("a", words, href=state.link("/audiences", who=plan.audience.token(), period=plan.period))
        version = f", in {Period.parse(plan.period).title}" if plan.period else ""
        version += f", as the data stood on {plan.data_version[:10]}" if state.source_ref().stored else ""
        origin = static(tag("p.muted", "Drawn from: ", link, f"{version}. {removals(plan.removed)}"))
    actions = []
    if found.id != EXAMPLE and not store.why_read_only():
        cost = dmc.NumberInput(
            label="Cost in all", value=plan.cost, min=0, hideControls=True, id={COST: found.id}
        )
        change = html.Div([cost, button("Save", primary=True, id={SET_COST: found.id})], className="saved")
        actions = [menu("Cost", "edit", change), button("Delete", "trash", id={DELETE: found.id})]
    return [card(origin, title=plan.name, note=" · ".join(facts), actions=actions, className="campaign-head")]


def of_stored(source: SourceRef, found: Opened) -> CampaignResult | Message:
    return _measured(source, found.campaign)


def of_column(source: SourceRef, column: str, plan: Plan) -> CampaignResult | Message:
    data = load_dataset(source)
    try:
        return _measured(source, from_column(data, column, plan))
    except SushiError as error:
        return "Nothing to measure yet", str(error)


def _measured(source: SourceRef, campaign: Campaign) -> CampaignResult | Message:
    data, plan = load_dataset(source), campaign.plan
    try:
        if (
            plan.audience
            and plan.data_version == source.version
            and not (data.sales and data.sales.has_history)
        ):
            raise TooEarly(
                "The data is as it was when the list was frozen. Refresh it once the outcomes are in."
            )
        return measure(data, campaign, plan.outcomes)
    except TooEarly as error:
        arms = campaign.treatments
        sizes = min(campaign.arms[arm] for arm in arms), campaign.arms.get(plan.control or "", 0)
        could = detectable(data, plan.audience or Audience(), *sizes, plan.days, len(arms))
        return (
            "No results yet",
            f"{error} {could.sentence(plan.days, data.currency) if plan.audience else ''}",
        )
    except SushiError as error:
        return "It cannot be measured", str(error)


def _result(state: CampaignState) -> CampaignResult | Message | None:
    if state.shown() == "results":
        return wait(jobs.run, of_stored, state.source_ref(), _opened(state))
    if state.shown() == "import" and (column := importing.column_of(state)):
        plan = importing.plan_of(state, column).changed(name="")
        return wait(jobs.run, of_column, state.source_ref(), column, plan)
    return None


@page.view(
    Output("campaigns-results", "children"), ignores=(*LIST_FIELDS, "name", "who", "control", "treatments")
)
def results(state: CampaignState) -> Node:
    found = _result(state)
    if not isinstance(found, CampaignResult):
        return found and card(empty_state(*found, symbol="trend"))
    verdict = static(tag("div.campaign-verdict", *(tag("p", sentence) for sentence in found.sentences())))
    notes = [notice(note, "warning" if found.is_estimate else "info") for note in found.notes]
    others = "others, weighted to be like them" if found.is_estimate else "who were held back"
    how = f"Everyone who was assigned counts, against {found.compared:,} {others}."
    if len(found.course):
        how += (
            " Amounts allow for what each spent before, so an effect is not exactly the gap between the two."
        )
    effects = card(
        verdict,
        *notes,
        html.Div(_tiles(found), className="stats"),
        _effects_table(found),
        html.P(how, className="hint"),
        title="What it is estimated to have added" if found.is_estimate else "What it added",
        actions=export_menu(page, "effects"),
    )
    return [effects, html.Div([_course(found), _groups(state, found)], className="columns")]


def _tiles(found: CampaignResult) -> list[Node]:
    def tile(e: Effect, caption: str) -> Node:
        total, low, high = (found.in_all(figure, e.people, e.kind) for figure in (e.effect, e.low, e.high))
        return stat(total, caption, f"{low} to {high}{'' if e.is_clear else ': may be chance'}")

    if len(found.effects) == 1:
        tiles = [tile(e, f"Extra {e.outcome.lower()}") for e in found.all_effects[:4]]
    else:
        tiles = [tile(e, f"{e.arm}: extra {e.outcome.lower()}") for e in found.effects]
    if paid := found.payback:
        low, high = (wording.factor(1 + end / paid.cost) for end in (paid.low, paid.high))
        tiles.append(
            stat(
                wording.factor(paid.per_unit),
                f"Extra {paid.outcome.lower()} over cost",
                f"{low} to {high}".replace("-", "−"),
            )
        )
    return tiles


def _effects_table(found: CampaignResult) -> Node:
    def written(title: str, write: Any) -> Column:
        return Column(title, None, str, lambda row: write(row["effect"]))

    columns = [
        Column("Outcome", None, cell=lambda row: row["effect"].outcome),
        Column("Arm", None, cell=lambda row: row["effect"].arm),
        written("People", lambda e: f"{e.people:,}"),
        written("In the arm", lambda e: found.level(e.mean, e.kind)),
        written(
            "Similar customers" if found.is_estimate else "Control group",
            lambda e: found.level(e.control_mean, e.kind),
        ),
        written(
            "Effect", lambda e: tag("strong" if e.is_clear else "span", found.per_person(e.effect, e.kind))
        ),
        written("95% interval", lambda e: f"{found.change(e.low, e.kind)} to {found.change(e.high, e.kind)}"),
    ]
    return table([{"effect": effect} for effect in found.all_effects], columns, "Effects")


def _course(found: CampaignResult) -> Node:
    if found.course.is_empty():
        return None
    is_money, arms = found.effects[0].kind == "money", found.course.partition_by("arm", maintain_order=True)
    colours = [palette.ACCENT] if len(arms) == 2 else list(map(palette.category, range(len(arms) - 1)))
    lines = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": literal(arm["arm"][0]),
            # Each step is a week's average, so the last one needs its end too.
            "x": [*arm["day"], min(2 * arm["day"][-1] - arm["day"][max(len(arm) - 2, 0)], found.plan.days)],
            "y": [*arm["value"].round(4), round(arm["value"][-1], 4)],
            "line": {"color": colour, "shape": "hv", "width": 2},
        }
        for arm, colour in zip(arms, [*colours, palette.NEUTRAL], strict=True)
    ]
    shade = {
        "type": "rect",
        "x0": 0,
        "x1": found.plan.days,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "layer": "below",
    }
    name = f"{'Revenue' if is_money else 'Orders'} per {found.unit} and day"
    picture = chart(
        *lines,
        shapes=[shade | {"fillcolor": palette.ACCENT, "opacity": 0.1, "line": {"width": 0}}],
        xaxis={"title": {"text": "Days from the contact"}, "zeroline": False, "showgrid": False},
        yaxis={
            "rangemode": "tozero",
            "tickprefix": literal(found.currency or "") * is_money,
            "tickformat": ",.2f",
            "automargin": True,
        },
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0},
        hovermode="x unified",
        showlegend=True,
    )
    return card(
        figure(name, picture, 280), title="Before and during", note=f"{name}. The campaign is shaded."
    )


def _groups(state: CampaignState, found: CampaignResult) -> Node:
    if found.is_estimate:
        return None
    title, note = "For whom it worked best", "Found on one half of the people, and confirmed on the other."
    if not found.groups:
        none = (
            "No group responded clearly better than the rest. Such differences take many more people to show "
            "than the effect itself."
        )
        return card(html.P(none, className="muted"), title=title)

    def who(row: Row) -> Node:
        group = row["group"]
        link = tag(
            "a",
            group.name,
            href=state.link("/audiences", who=group.audience.token()),
            title="Open as an audience",
        )
        about = [f"{group.arm}"] * (len(found.effects) > 1) + [
            group.outcome,
            wording.counted(group.people, found.unit),
        ]
        return tag("span", link, tag("small.hint", " · ".join(about)))

    def effect(side: str) -> Any:
        def cell(row: Row) -> Node:
            kind, (gap, low, high, _) = row["group"].kind, getattr(row["group"], side)
            words = found.change(gap, kind) + " points" * (kind == "share")
            return tag(
                "span", words, tag("small.hint", f"{found.change(low, kind)} to {found.change(high, kind)}")
            )

        return cell

    columns = [
        Column("Group", None, cell=who),
        Column("Effect", None, str, effect("inside")),
        Column("On the rest", None, str, effect("outside")),
    ]
    rows = [{"group": group} for group in found.groups]
    return card(
        table(rows, columns, "Groups"),
        title=title,
        note=note,
        actions=export_menu(page, "groups", "Export groups"),
    )


def _measured_or_refused(state: CampaignState) -> CampaignResult:
    if not isinstance(found := _result(state), CampaignResult):
        raise SushiError(found[1] if found else "Open a campaign first.")
    return found


@page.download("effects")
def every_effect(state: CampaignState) -> pl.DataFrame:
    return _measured_or_refused(state).to_frame()


@page.download("groups")
def every_group(state: CampaignState) -> pl.DataFrame:
    return _measured_or_refused(state).groups_frame()


def contents(
    source: SourceRef, found: Opened, settings: ListSettings, contact: RulesInForce
) -> list[tuple[str | None, str, bool]]:
    """Per file: its arm, what it holds, and whether it can be made. The last has all arms, unless hashed."""
    files: list[tuple[str | None, str, bool]] = []
    for arm in [
        *found.campaign.treatments,
        *[None] * (not settings.hashed_for and len(found.campaign.arms) > 1),
    ]:
        try:
            files.append((arm, people_of(source, found.campaign, arm, settings, contact.rules).summary, True))
        except PASSING:
            raise
        except SushiError as error:
            files.append((arm, str(error), False))
    return files


@page.view(
    Output("campaigns-lists", "children"), ignores=CampaignState.all_but("tab", "campaign", *LIST_FIELDS)
)
def lists(state: CampaignState) -> Node:
    if state.shown() != "results" or not can("editor"):
        return None
    source, found, lines = state.source_ref(), _opened(state), []
    for arm, words, is_ready in wait(
        jobs.run, contents, source, found, state.list_settings(), rules_for(source, rests=False)
    ):
        text = (
            "All arms" if arm is None else "Those to contact" if len(found.campaign.treatments) == 1 else arm
        )
        link = download_button(text, ROUTE, arm is not None, campaign=found.id, part=arm)
        lines.append(
            tag("div", link if is_ready else button(text, "download", disabled=True), tag("span", words))
        )
    return card(
        html.Div(file_fields(state), className="audience-fields"),
        static(tag("div.stack.audience-files", *lines)),
        title="Download its list",
        note="Always the same people in the same arms, less anyone who has withdrawn since.",
    )


@page.routes.get(ROUTE)
def send() -> flask.Response:
    state = CampaignState.from_request()
    listed = release_campaign(
        state.source_ref(), state.chosen() or "", state.part, state.list_settings(), state.file
    )
    return list_response(listed, f"{_opened(state).plan.name} {state.part or 'all arms'}", state.file)


@page.action(Input({SET_COST: ALL}, "n_clicks"), State({COST: ALL}, "value"))
def change_cost(state: CampaignState, clicks: list[int | None], costs: list[Any]) -> None:
    if any(clicks):
        set_cost(ctx.triggered_id[SET_COST], costs[0] or 0)
        toast("Changed its cost.")
        refresh()


@page.action(Input({DELETE: ALL}, "n_clicks"))
def delete(state: CampaignState, clicks: list[int | None]) -> None:
    if any(clicks):
        delete_campaign(ctx.triggered_id[DELETE])
        set_state(**FRESH)
        toast("Deleted the campaign.")
        refresh()
