"""Controls that show a field of the page's state and write it to the URL. They need no callback."""

from collections.abc import Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from sushi import wording
from sushi.mining.itemsets import Itemsets
from sushi_dashboard.components.blocks import aria
from sushi_dashboard.components.marks import share_text
from sushi_dashboard.components.markup import Node, sets, static, tag, widget
from sushi_dashboard.components.state import PageState

THRESHOLDS = [
    f"{step * scale:.3g}%"
    for scale in (0.01, 0.1, 1, 10)
    for step in (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9)
]


def bound(state: PageState, field: str, control: Component, default: Any = None) -> Node:
    """Ties any Mantine input to a field. Give it no id or value, and only plain data as props.

    `default` is what it shows while the URL says nothing, if that is not the field's default.
    """
    default = type(state).model_fields[field].default if default is None else default
    return widget("Bound", field=field, control=control, fallback=default)


def choices_of(options: Mapping[str, str]) -> Any:
    """A Mantine input's `data`, from values and what is shown for each."""
    return [{"value": value, "label": text} for value, text in options.items()]


def select(
    state: PageState,
    field: str,
    label: str,
    options: Mapping[str, str],
    default: str | None = None,
    **props: Any,
) -> Node:
    """One of `options`, which maps values to what is shown."""
    data = choices_of(options)
    return bound(state, field, dmc.Select(label=label, data=data, allowDeselect=False, **props), default)


def segments(
    state: PageState,
    field: str,
    label: str,
    options: Mapping[str, str],
    default: str | None = None,
    **props: Any,
) -> Node:
    """One of a few `options` side by side, as for tabs."""
    data = choices_of(options)
    return bound(state, field, dmc.SegmentedControl(data=data, **aria(label=label), **props), default)


def switch(state: PageState, field: str, label: str, **props: Any) -> Node:
    return bound(state, field, dmc.Switch(label=label, **props))


def slider(
    state: PageState,
    field: str,
    label: str,
    steps: Sequence[Any],
    shown: Sequence[str] | None = None,
    ends: tuple[str, str] | None = None,
    default: Any = None,
    entry: str | None = None,
) -> Node:
    """Picks one of the ascending `steps`, written as `shown`, and answers while it is dragged.

    Several sliders can share a tuple field, in which each keeps its value as "entry:value".
    """
    default = type(state).model_fields[field].default if default is None else default
    return widget(
        "Slider",
        field=field,
        label=label,
        steps=list(steps),
        shown=shown,
        ends=ends,
        fallback=default,
        entry=entry,
    )


def threshold_control(state: PageState, name: str) -> Node:
    """The page's view fills Output(name, "children") with `threshold_result`."""
    box = dmc.TextInput(
        label="Smallest group", placeholder="automatic", debounce=True, className="inline-input"
    )
    return html.Div([bound(state, "threshold", box), html.Div([_threshold_slider("5%")], id=name)])


def threshold_result(state: PageState, itemsets: Itemsets) -> list[Node]:
    """The slider at the threshold in force, and what that threshold gives."""
    least = wording.counted(itemsets.min_count, itemsets.unit) + share_text(itemsets, itemsets.min_count)
    cap = f" of up to {wording.counted(itemsets.max_length, 'trait')}" if itemsets.max_length else ""
    note = tag(
        "p.hint",
        tag("strong", wording.counted(len(itemsets), "pattern")),
        f"{cap} with at least {least}. ",
        tag("button.link", "Automatic", **sets(threshold=None)) if state.threshold else None,
    )
    share = wording.percent(itemsets.min_count / max(itemsets.transactions, 1))
    return [_threshold_slider(share) if itemsets.total_known else None, static(note)]


def _threshold_slider(share: str) -> Node:
    label = "Smallest group, as a share"
    return widget("Slider", field="threshold", label=label, steps=THRESHOLDS, fallback=share, bare=True)
