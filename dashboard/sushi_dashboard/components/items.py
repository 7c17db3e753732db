"""Picking items by name. The server searches, so a catalog of any size costs the browser nothing."""

from collections.abc import Iterable

import flask
import polars as pl

from sushi.errors import SushiError
from sushi.sales.catalog import Catalog
from sushi_dashboard.components.markup import Node, widget
from sushi_dashboard.components.state import PageState, item_token, named_items
from sushi_dashboard.services.sources import get_source, load_source

OFFERED = 40

routes = flask.Blueprint("items", __name__)


def item_picker(
    state: PageState, field: str | None, label: str, placeholder: str = "Type to search", **props: object
) -> Node:
    """Picks items for a field of type tuple[str, ...], or one item for `str | None`; see `named_items`.

    Without a field, give it an `id` and a `value` (a list, or None), and use that value in callbacks.
    """
    several = isinstance(getattr(state, field) if field else props.get("value"), tuple | list)
    return widget("ItemPicker", field=field, label=label, placeholder=placeholder, several=several, **props)


def item_tokens(catalog: Catalog, items: Iterable[int]) -> list[str]:
    """Positions in the catalog, as a link carries them."""
    return [item_token(catalog.item(item)) for item in sorted(items)]


@routes.get("/items")
def matching_items() -> dict[str, object]:
    """The labels of the chosen items, and the items that have every typed word: coarse levels first."""
    asked = flask.request.args
    catalog = load_source(get_source(asked.get("source"))).catalog
    text, label = asked.get("text", "").lower(), pl.col("label").str.to_lowercase()
    found = (
        catalog.frame.with_row_index()
        .with_columns(depth=catalog.level)
        .filter(True, *(label.str.contains(word, literal=True) for word in text.split()))
        .sort(~pl.col("value").str.to_lowercase().str.starts_with(text), "depth", "index")
    )
    return {
        "options": [_option(catalog, item) for item in found["index"].head(OFFERED)],
        "more": f"{found.height - OFFERED:,} more: keep typing" if found.height > OFFERED else None,
        "chosen": [_chosen(catalog, token) for token in asked.getlist("chosen")],
    }


def _option(catalog: Catalog, item: int) -> dict[str, str]:
    above = " › ".join(catalog.path(item)[:-1])
    return {"value": item_token(catalog.item(item)), "label": catalog.label(item), "above": above}


def _chosen(catalog: Catalog, token: str) -> dict[str, str]:
    try:
        return _option(catalog, catalog.find(*named_items([token])))
    except SushiError:
        # The view says what is wrong with it; here it only has to be removable.
        return {"value": token, "label": token.split("/", 2)[-1]}
