"""The conditions of an audience, one to a row, and its size."""

from typing import Any

from dash import ALL, Input, Output, State, ctx, html

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.audiences.conditions import Condition, Pattern, Trait
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.describing import describe_condition, describe_pattern
from sushi.insights.audiences.members import asked_of, funnel
from sushi.insights.audiences.naming import is_current, locate
from sushi.sales.dataset import Dataset
from sushi_dashboard.components.blocks import card, notice, slot
from sushi_dashboard.components.icons import icon
from sushi_dashboard.components.items import item_picker
from sushi_dashboard.components.markup import Node, sets, static, tag
from sushi_dashboard.components.page import set_state
from sushi_dashboard.components.state import named_items
from sushi_dashboard.pages.audiences import saved
from sushi_dashboard.pages.audiences.state import AudienceState, page, worked_out
from sushi_dashboard.services.sources import SourceRef, load_dataset

PATTERNS_SHOWN = 12
NEW_ROWS = {"and": "And has", "not": "But not"}


def layout() -> Node:
    side = html.Div([slot("audiences-size", 90), saved.form()], className="audience-side stack")
    adding = html.Div(
        [html.Div(id="audiences-pickers"), html.Div(id="audiences-chooser")], className="audience-adders"
    )
    main = html.Div([slot("audiences-conditions", 80), adding, html.Div(id="audiences-editor")])
    return card(html.Div([main, side], className="audience-builder"))


def funnel_in(source: SourceRef, audience: Audience) -> list[int]:
    return funnel(load_dataset(source), audience)


@page.view(
    Output("audiences-conditions", "children"),
    Output("audiences-pickers", "children"),
    Output("audiences-size", "children"),
    ignores=AudienceState.all_but("who"),
)
def conditions(state: AudienceState) -> tuple[Node, Node, Node]:
    data, audience = state.dataset(), state.audience()
    counts: list[int | None]
    try:
        counts, remark = [len(data), *worked_out(funnel_in, state, audience)], None
    except SushiError as error:
        # The rows are still shown, so that what is wrong can be taken out.
        counts, remark = [None] * (len(audience.conditions) + 1), notice(str(error), "error")
    if counts[-1] == 0:
        advice = "Remove a condition, or widen one with “or”."
        remark = notice(f"No {data.unit} meets all of these conditions. {advice}", "warning")

    heading = tag(
        "div.audience-heading",
        tag("h2", audience.name or f"Every {data.unit}{' that…' if audience.conditions else ''}"),
        None if state.who else tag("span.badge", "an example to start from"),
        tag("button.link", "Start afresh", **sets(who=Audience().token())) if audience.conditions else None,
    )
    rows = [_row(state, data, audience, place, left) for place, left in enumerate(counts[1:])]
    adders = [_picker(state, kind, label, "Search for a trait") for kind, label in NEW_ROWS.items()]
    return [static(heading), *rows, _same_order(data, audience), remark], adders, _size(data, counts[-1])


def _same_order(data: Dataset, audience: Audience) -> Node:
    needed = [c for c in audience.conditions if isinstance(c, Condition) and not c.exclude]
    together = sum(max(map(len, condition.any_of)) for condition in needed)
    is_on = any(asked_of(data, condition) for condition in audience.conditions)
    if not (is_on or (data.is_people and "order" in data.units and together > 1)):
        return None
    box = tag(
        "button.audience-tick",
        tag("span.tick", icon("check", 12)),
        "All of these traits in one and the same order",
        role="checkbox",
        aria_checked=str(is_on).lower(),
        **sets(who=audience.within(None if is_on else "order").token()),
    )
    return static(box)


def _row(state: AudienceState, data: Dataset, audience: Audience, place: int, left: int | None) -> Node:
    condition, without = audience.conditions[place], sets(who=audience.replacing(place, None).token())
    remove = tag("button.button.bare", icon("trash"), aria_label=f"Remove condition {place + 1}", **without)
    if isinstance(condition, Condition):
        parts = _traits(state, data, audience, place, condition)
    else:
        words = describe_condition(data.catalog, condition, data.currency)
        change = tag("button.link", "Change", aria_label=f"Change condition {place + 1}", **sets(edit=place))
        joint = tag("em.joint", "and" if place else "")
        parts = [static(joint), static(tag("div.row", tag("span.trait-chip", words), change))]
    rest = tag("span.muted", "" if left is None else f"{left:,} left")
    return html.Div(
        [*parts, static(rest, remove)], className="audience-row" + " excluding" * condition.exclude
    )


def _traits(
    state: AudienceState, data: Dataset, audience: Audience, place: int, condition: Condition
) -> list[Node]:
    def becoming(patterns: tuple[Pattern, ...], exclude: bool = condition.exclude) -> dict[str, Any]:
        changed = condition.changed(any_of=patterns, exclude=exclude) if patterns else None
        return sets(who=audience.replacing(place, changed).token())

    def chip(pattern: Pattern) -> Node:
        words = describe_pattern(data.catalog, pattern)
        without = becoming(tuple(other for other in condition.any_of if other != pattern))
        remove = tag("button", icon("close", 13), aria_label=f"Remove {words}", **without)
        return tag(
            "span.trait-chip" if is_current(data.catalog, pattern) else "span.trait-chip.gone", words, remove
        )

    joint = "nor" if condition.exclude else "or"
    ordered = sorted(condition.any_of, key=lambda pattern: is_current(data.catalog, pattern))
    chips = [part for pattern in ordered[:PATTERNS_SHOWN] for part in (tag("em", joint), chip(pattern))][1:]
    if len(ordered) > PATTERNS_SHOWN:
        chips.append(tag("em", f"{joint} {len(ordered) - PATTERNS_SHOWN:,} more"))
    verb = ("but not" if place else "has not") if condition.exclude else ("and has" if place else "has")
    flip = tag(
        "button.button",
        verb,
        title="Include these instead" if condition.exclude else "Exclude these instead",
        **becoming(condition.any_of, not condition.exclude),
    )
    liking = None
    if goods := _goods(data, condition):
        is_liked = any(trait.favourite for trait in goods)
        turned = tuple(
            tuple(t._replace(favourite=not is_liked) if t in goods else t for t in p)
            for p in condition.any_of
        )
        hint = "A favourite is what someone buys at least twice as often as others do"
        liking = tag(
            "button.link",
            "Bought at all" if is_liked else "Only as a favourite",
            title=hint,
            **becoming(turned),
        )
    more = _picker(state, place, f"Or, in condition {place + 1}", f"{joint}…")
    return [static(flip), html.Div([static(*chips), more, static(liking)], className="row")]


def _goods(data: Dataset, condition: Condition) -> list[Trait]:
    """Its traits that can be asked for as bought or as favourites."""
    if not data.has_favourites or data.sales is None:
        return []
    catalog, traits = data.catalog, (trait for pattern in condition.any_of for trait in pattern)
    current = (trait for trait in traits if is_current(catalog, (trait,)))
    return [
        t for t in current if t.favourite or catalog.feature[locate(catalog, t)] == data.sales.product_feature
    ]


def _picker(state: AudienceState, row: int | str, label: str, placeholder: str) -> Node:
    return item_picker(state, None, label, placeholder, id={"audiences-add": row}, value=None)


def _size(data: Dataset, count: int | None) -> Node:
    if count is None:
        return static(tag("div.audience-size", tag("strong", "–"), tag("span", "No size until it is mended")))
    share = count / max(len(data), 1)
    return static(
        tag(
            "div.audience-size",
            tag("strong", f"{count:,}"),
            tag("span", f"of {wording.counted(len(data), data.unit)} ({wording.percent(share)})"),
            tag("div.meter", tag("i", style={"width": f"{share:.1%}"})),
            role="status",
        )
    )


@page.action(Input({"audiences-add": ALL}, "value"), State(saved.NAME, "value"))
def add(state: AudienceState, _: list[str | None], name: str | None) -> None:
    """Adds the trait that was just picked. The rows are then drawn anew, with empty pickers."""
    picked = next((entry for entry in ctx.inputs_list[0] if entry.get("value")), None)
    if picked is None:
        return
    catalog, audience, row = state.dataset().catalog, state.audience(), picked["id"]["audiences-add"]
    pattern = (Trait.of(catalog, catalog.find(*named_items([picked["value"]]))),)
    if row in NEW_ROWS:
        within = next((c.within for c in audience.conditions if isinstance(c, Condition)), None)
        audience &= Audience.of(Condition(any_of=(pattern,), exclude=row == "not", within=within))
    elif row < len(audience.conditions) and isinstance(old := audience.conditions[row], Condition):
        audience = audience.replacing(row, old.changed(any_of=tuple(dict.fromkeys((*old.any_of, pattern)))))
    set_state(who=audience.named((name or "").strip()).token())
