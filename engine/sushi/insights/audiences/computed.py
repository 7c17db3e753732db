"""Conditions on what other analyses work out for each customer: a score, a segment, a stage.

An analysis takes part with a line in `PROVIDERS`, which names a module with two functions:

    values(data, options) -> a frame of two columns: the customer's id, and a number or a label (text).
        `data` is by customer, in the period that the audience is looked at in. `options` is the
        condition's, as a dictionary. Whoever is missing from the frame has no value.
    offered(data) -> the `Offered` conditions that the audience builder lists for this data. It must be quick.

Its page then links to `Audience.of(Computed(by=…, title=…, options={…}, top=500))`.
"""

from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Flags, Floats
from sushi.errors import SushiError
from sushi.insights.audiences.conditions import Computed
from sushi.memory import remembered
from sushi.sales.dataset import Dataset
from sushi.sources.coded import places_among

PROVIDERS: dict[str, str] = {
    "segments": "sushi.insights.segments.conditions",
    "changes": "sushi.insights.changes.conditions",
    "forecast": "sushi.insights.forecasts.conditions",
}
"""Modules by the name that definitions keep. They load on first use, since they build on audiences."""


class Offered(NamedTuple):
    condition: Computed
    """As it is when first added."""
    labels: tuple[str, ...] = ()
    """All that its values can be, unless it is a number."""


def offered(data: Dataset) -> list[Offered]:
    return [each for module in PROVIDERS.values() for each in import_module(module).offered(data)]


def fitting(data: Dataset, condition: Computed) -> Flags:
    if condition.values:
        return _values(data, condition).cast(pl.String).is_in(condition.values).fill_null(False).to_numpy()
    if condition.bounds:
        return condition.bounds.hold(numbers(data, condition))
    return _values(data, condition).is_not_null().to_numpy()


def numbers(data: Dataset, condition: Computed) -> Floats:
    if not (found := _values(data, condition)).dtype.is_numeric():
        raise SushiError(f"“{condition.title}” is no number, so it has no range and no top.")
    return found.cast(pl.Float64).to_numpy().astype(np.float64)


def _values(data: Dataset, condition: Computed) -> pl.Series:
    """One for each transaction: an order has its customer's."""
    if condition.by not in PROVIDERS:
        raise SushiError(f"This version of SUSHI cannot work out “{condition.title}”.")
    return _provided(data, condition.by, condition.options)


@remembered(8)
def _provided(data: Dataset, by: str, options: tuple[tuple[str, Any], ...]) -> pl.Series:
    people = data.by("customer") if "customer" in data.units else data
    ids, values = import_module(PROVIDERS[by]).values(people, dict(options))
    owners = data.ids if people is data else data.customer_ids()
    assert owners is not None
    return values.gather(places_among(ids.cast(pl.String), owners))
