"""The form for a condition that is no trait: a purchase, a number, an outcome, a column, another audience."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, ctx, html, remount
from dash.exceptions import PreventUpdate

from sushi import numerals
from sushi.errors import SushiError
from sushi.insights.audiences import computed, values
from sushi.insights.audiences.computed import Offered
from sushi.insights.audiences.conditions import (
    MAX_DAYS,
    Bought,
    Bounds,
    Computed,
    Condition,
    Number,
    Outcome,
    Trait,
    Value,
)
from sushi.insights.audiences.definition import Among, AnyCondition, Audience
from sushi.insights.audiences.naming import is_current, locate
from sushi.insights.segments.conditions import USUAL
from sushi.sales.dataset import Dataset
from sushi.sales.scope import Period
from sushi_dashboard.components.blocks import aria, button
from sushi_dashboard.components.controls import bound, choices_of
from sushi_dashboard.components.items import item_picker, item_tokens
from sushi_dashboard.components.markup import Node, sets
from sushi_dashboard.components.page import set_state
from sushi_dashboard.components.segments import kept_audiences
from sushi_dashboard.components.state import named_items
from sushi_dashboard.pages.audiences import saved
from sushi_dashboard.pages.audiences.state import AudienceState, page
from sushi_dashboard.services import jobs
from sushi_dashboard.services.lists import SAVED
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.waiting import peek, wait

FIELD, APPLY, PURCHASES = "audiences-field", "audiences-apply", "purchases"
ENDS = {"low": {"at_least": "at least", "over": "over"}, "high": {"at_most": "at most", "under": "under"}}


def computable(source: SourceRef) -> list[Offered]:
    """A job, since naming the segments means finding them."""
    return computed.offered(load_dataset(source))


def _with_kept(state: AudienceState, offered: list[Offered]) -> list[Offered]:
    """Segments that the team has kept, under its names, take the place of those that are found now."""
    conditions = (audience.conditions[0] for audience in kept_audiences(state.source_ref()))
    if not (kept := [c for c in conditions if isinstance(c, Computed) and "names" in dict(c.options)]):
        return offered
    usual = Offered(kept[0], tuple(condition.values[0] for condition in kept))
    return [usual, *(each for each in offered if each.condition.title != USUAL)]


def subjects(
    state: AudienceState, data: Dataset, offered: list[Offered]
) -> dict[str, dict[str, tuple[str, AnyCondition]]]:
    """By heading and then by key, what a new condition can be about, and how it starts."""
    has_lines = data.sales is not None and (data.sales.has_history or data.sales.product_feature is not None)
    name = state.audience().name
    others = {key.removeprefix(SAVED): other for key, other in state.saved().items() if other.name != name}
    return {
        "Purchases": {PURCHASES: ("What was bought, when, for how much", Bought())} if has_lines else {},
        "Numbers": {f"number:{c.name}": (c.name, Number(column=c)) for c in values.number_columns(data)},
        "Outcomes": {f"outcome:{c.name}": (c.name, Outcome(column=c)) for c in values.outcome_columns(data)},
        "Columns": {
            f"column:{c.name}": (c.name, Value(column=c, values=[""])) for c in values.group_columns(data)
        },
        "Scores and segments": {
            f"computed:{o.condition.title}": (o.condition.title, o.condition)
            for o in _with_kept(state, offered)
        },
        "Saved audiences": {
            f"audience:{key}": (other.name, Among(audience=other, saved=key)) for key, other in others.items()
        },
    }


@page.view(Output("audiences-chooser", "children"), ignores=AudienceState.all_but("who", "tab"))
def chooser(state: AudienceState) -> Node:
    """Scores and segments join it when they are ready."""
    if state.tab != "list":
        raise PreventUpdate
    data, job = state.dataset(), peek(jobs.run, computable, state.source_ref(), background=True)
    groups: Any = [
        {"group": heading, "items": [{"value": key, "label": label} for key, (label, _) in found.items()]}
        for heading, found in subjects(state, data, job.value if isinstance(job, jobs.Done) else []).items()
        if found
    ]
    box = dmc.Select(
        label="And a condition on",
        placeholder="Purchases, a number…",
        data=groups,
        searchable=True,
        comboboxProps={"width": 300, "position": "bottom-end"},
    )
    return bound(state, "new", box) if groups else None


def _opened(state: AudienceState, data: Dataset) -> AnyCondition | None:
    conditions = state.audience().conditions
    if state.edit is not None and 0 <= state.edit < len(conditions):
        return None if isinstance(found := conditions[state.edit], Condition) else found
    offered = wait(jobs.run, computable, state.source_ref()) if "computed:" in (state.new or "") else []
    return next(
        (found[state.new][1] for found in subjects(state, data, offered).values() if state.new in found), None
    )


@page.view(Output("audiences-editor", "children"), ignores=AudienceState.all_but("who", "new", "edit"))
def form(state: AudienceState) -> Node:
    data = state.dataset()
    if not (state.new or state.edit is not None) or (condition := _opened(state, data)) is None:
        return None
    match condition:
        case Bought():
            verbs, fields = ("Bought", "Did not buy"), _purchase_fields(state, data, condition)
        case Among():
            verbs, fields = (f"In “{condition.audience.name}”", "Not in it"), []
        case Outcome():
            verbs, fields = (f"{condition.column.name}: yes", "No, or unknown"), []
        case Value():
            common = values.common_values(data, condition.column)
            chosen = [value for value in condition.values if value]
            verbs = f"{condition.column.name} is", "Is not"
            fields = [
                dmc.TagsInput(
                    label="Any of",
                    data=common,
                    value=chosen,
                    splitChars=[],
                    placeholder="Blank, if none is picked",
                    className="wide",
                    **_id("values"),
                )
            ]
        case Number() | Computed():
            verbs, fields = _ranked_fields(state, condition)
    options: Any = [{"value": value, "label": verb} for value, verb in zip(("is", "not"), verbs, strict=True)]
    sense = dmc.SegmentedControl(
        data=options,
        value="not" if condition.exclude else "is",
        **_id("sense"),
        **aria(label="Include or exclude"),
    )
    apply = button("Add condition" if state.edit is None else "Apply", primary=True, id={APPLY: 0})
    actions = html.Div([apply, button("Cancel", **sets(new=None, edit=None))], className="row")
    parts = [html.Div(sense), html.Div(fields, className="audience-fields") if fields else None, actions]
    return remount(html.Div(parts, className="audience-editor stack"))


def _id(field: str) -> dict[str, Any]:
    return {"id": {FIELD: field}}


def _purchase_fields(state: AudienceState, data: Dataset, bought: Bought) -> list[Node]:
    sales, catalog = data.sales, data.catalog
    assert sales is not None
    items = [locate(catalog, trait) for trait in bought.items if is_current(catalog, (trait,))]
    what = item_picker(state, None, "What", "Anything", value=item_tokens(catalog, items), **_id("items"))
    fields = [html.Div(what, className="wide")]
    if sales.span:
        named = [name for names in sales.span.named_within().values() for name in names]
        periods: Any = [
            {"value": name, "label": Period.parse(name).title}
            for name in dict.fromkeys([*filter(None, [bought.period]), *named])
        ]
        fields += [
            dmc.NumberInput(
                label="In the last days",
                placeholder="Any time",
                min=1,
                max=MAX_DAYS,
                allowDecimal=False,
                value=bought.days or "",
                className="days",
                **_id("days"),
            ),
            dmc.Select(
                label="Or in",
                placeholder="A period",
                data=periods,
                value=bought.period,
                clearable=True,
                searchable=True,
                className="days",
                **_id("period"),
            ),
        ]
    fields.append(html.Div(className="break"))
    if sales.has_money:
        unit = f" ({data.currency})" if data.currency else ""
        fields += _range_fields("spend", f"Spent{unit}", bought.spend, low="over")
    if sales.orders is not None:
        fields += _range_fields("orders", "Orders", bought.orders)
    return fields


def _ranked_fields(state: AudienceState, condition: Number | Computed) -> tuple[tuple[str, str], list[Node]]:
    name = condition.title if isinstance(condition, Computed) else condition.column.name
    verbs = f"{name} is", "Is not"
    if isinstance(condition, Computed) and condition.values:
        offered = _with_kept(state, wait(jobs.run, computable, state.source_ref()))
        known = (
            o.labels
            for o in offered
            if (o.condition.by, o.condition.options) == (condition.by, condition.options)
        )
        labels = list(dict.fromkeys([*next(known, ()), *condition.values]))
        box = dmc.MultiSelect(
            label="Any of", data=labels, value=list(condition.values), className="wide", **_id("labels")
        )
        return verbs, [box]
    is_share = isinstance(condition, Computed) and condition.unit == "share"
    top = dmc.NumberInput(
        label="Only the highest",
        placeholder="All",
        min=1,
        allowDecimal=False,
        value=condition.top or "",
        className="days",
        **_id("top"),
    )
    return verbs, [
        *_range_fields(
            "bounds", "Percent" if is_share else "Range", condition.bounds, scale=_scale(condition)
        ),
        top,
    ]


def _scale(condition: AnyCondition) -> int:
    return 100 if isinstance(condition, Computed) and condition.unit == "share" else 1


def _range_fields(
    name: str, label: str, bounds: Bounds | None, scale: int = 1, low: str = "at_least"
) -> list[Node]:
    given, parts = {end: number for end, number in bounds or () if number is not None}, []
    for side, usual in (("low", low), ("high", "at_most")):
        end, way = next((end for end in ENDS[side] if end in given), usual), "from" if side == "low" else "to"
        options = choices_of(ENDS[side])
        parts += [
            dmc.Select(
                data=options,
                value=end,
                allowDeselect=False,
                withCheckIcon=False,
                **_id(f"{name} {side} end"),
                **aria(label=f"{label}: kind of {side} end"),
            ),
            dmc.NumberInput(
                value=round(given[end] * scale, 10) if end in given else "",
                placeholder="any",
                hideControls=True,
                thousandSeparator=",",
                **_id(f"{name} {side}"),
                **aria(label=f"{label} {way}"),
            ),
        ]
    return [html.Fieldset([html.Legend(label), *parts], className="audience-range")]


@page.action(Input({APPLY: ALL}, "n_clicks"), State({FIELD: ALL}, "value"), State(saved.NAME, "value"))
def apply(state: AudienceState, clicks: list[int | None], _values: list[Any], name: str | None) -> None:
    if not any(clicks):
        return
    data, audience = state.dataset(), state.audience()
    if (condition := _opened(state, data)) is None:
        raise SushiError("What this condition is about is no longer there. Choose again.")
    typed = {
        entry["id"][FIELD]: value
        for entry in ctx.states_list[0]
        if (value := entry.get("value")) not in (None, "")
    }
    condition = condition.changed(exclude=typed.get("sense") == "not", **_changes(data, condition, typed))
    audience = (
        audience & Audience.of(condition) if state.edit is None else audience.replacing(state.edit, condition)
    )
    set_state(who=audience.named((name or "").strip()).token(), new=None, edit=None)


def _changes(data: Dataset, condition: AnyCondition, typed: dict[str, Any]) -> dict[str, Any]:
    def bounds(name: str) -> Bounds | None:
        sides = [f"{name} {side}" for side in ENDS if f"{name} {side}" in typed]
        ends = {
            typed[f"{side} end"]: numerals.number(typed[side], "An end") / _scale(condition) for side in sides
        }
        return Bounds(**ends) if ends else None

    match condition:
        case Bought():
            items = [
                Trait.of(data.catalog, data.catalog.find(item))
                for item in named_items(typed.get("items", ()))
            ]
            when = {"days": typed.get("days"), "period": typed.get("period")}
            return {"items": items, **when, "spend": bounds("spend"), "orders": bounds("orders")}
        case Value():
            return {"values": typed.get("values") or [""]}
        case Number() | Computed() if "labels" in typed:
            if not typed["labels"]:
                raise SushiError("Pick at least one.")
            return {"values": typed["labels"]}
        case Number() | Computed():
            if not bounds("bounds") and "top" not in typed:
                raise SushiError("Give a range, or say how many of the highest to take.")
            return {"bounds": bounds("bounds"), "top": typed.get("top")}
    return {}
