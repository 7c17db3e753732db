"""What is to be explained: a yes-or-no outcome, a measure, or having some item."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from sushi import wording
from sushi.compiled.arrays import Flags, Floats, Words
from sushi.errors import SushiError
from sushi.insights.audiences.conditions import Condition, Outcome
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.members import typical_item
from sushi.insights.audiences.naming import find_named
from sushi.insights.audiences.values import outcome_named
from sushi.insights.contrasts import made_from
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of, pack, size, total, unpack


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    is_rate: bool
    values: Floats
    """Per transaction; 0 where it is unknown."""
    known: Words
    derived: Flags
    """The items that restate it, and so may never explain it."""
    lacking: Audience
    """Those who do not have it; everyone, for a measure."""

    def mean(self, bits: Words) -> float:
        """Among those of the group for whom it is known; NaN if there are none."""
        count = size(bits & self.known)
        return total(bits, self.values) / count if count else np.nan


def targets_of(data: Dataset) -> tuple[str, ...]:
    """The outcomes, then the measures. Any item's label is a target too."""
    return (*data.outcomes, *data.measures)


def default_target(data: Dataset) -> str:
    """The first outcome or measure that varies; failing that, a common item."""
    for name in targets_of(data):
        if data.detail(name).drop_nulls().n_unique() > 1:
            return name
    return data.catalog.label(typical_item(data))


def target_of(data: Dataset, name: str | None = None) -> Target:
    name = name or default_target(data)
    if name in targets_of(data):
        values = data.detail(name).cast(pl.Float64).to_numpy()
        known = np.isfinite(values)
        derived = made_from(data, [name]) | _habits(data, name)
        is_rate = name in data.outcomes
        lacking = Audience.of(*([Outcome(column=outcome_named(data, name), exclude=True)] if is_rate else []))
        return Target(name, is_rate, np.where(known, values, 0), pack(known), derived, lacking)
    try:
        return _having(data, find_named(data.catalog, name))
    except SushiError as error:
        offered = (
            f" Its outcomes and measures are: {', '.join(targets_of(data))}." if targets_of(data) else ""
        )
        raise SushiError(f"{error}{offered}") from None


def _habits(data: Dataset, name: str) -> Flags:
    """How often, how lately and for how much someone buys only restates a sum over their purchases."""
    habits = data.sales.habits if data.sales and name in data.measures else ()
    items = [item for habit in habits if habit.items for item in habit.items.values.tolist()]
    return np.isin(data.catalog.feature, data.catalog.feature[items])


def currency_of(data: Dataset, name: str) -> str | None:
    """Empty for money in an unnamed currency; None for what is no money."""
    return data.sales.currency or "" if data.sales and name in (data.revenue, data.margin) else None


def _having(data: Dataset, item: int) -> Target:
    who, catalog = membership_of(data), data.catalog
    feature = catalog.features[catalog.feature[item]]
    own = catalog.feature == catalog.feature[item]
    known, derived = who.everyone, who.restating([item]) | (made_from(data, feature.columns) & ~own)
    if who.single_valued[catalog.feature[item]]:
        derived |= own
        # A blank age is unknown. A blank in a column that is only ever ticked is a no.
        if size(filled := pack(data.transactions.any(own))) > size(who.item(item)):
            known = filled
    values, lacking = unpack(who.item(item), len(data)), Condition.of(catalog, [item], exclude=True)
    return Target(catalog.label(item), True, values.astype(float), known, derived, Audience.of(lacking))


def quantity(name: str, is_rate: bool) -> str:
    """An outcome's name is quoted, since it may be no more than "y"."""
    words = wording.spoken(name)
    return f"rate of “{words}”" if is_rate else f"average {words.lower() if words.istitle() else words}"


def heading(name: str, is_rate: bool) -> str:
    return wording.capitalized(quantity(name, is_rate))


def written(value: float, is_rate: bool, currency: str | None = None) -> str:
    """A rate as a percentage; an amount with the decimals that its size calls for."""
    if is_rate:
        return wording.percent(value)
    if currency is not None:
        return wording.money(round(value) if abs(value) >= 100 else value, currency).removesuffix(".00")
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
