"""Who is in an audience."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sushi.compiled.arrays import Flags, Words
from sushi.errors import SushiError
from sushi.insights.audiences import computed, values
from sushi.insights.audiences.conditions import Bought, Computed, Condition, Number, Outcome, Value
from sushi.insights.audiences.definition import Among, AnyCondition, Audience
from sushi.insights.audiences.naming import locate
from sushi.insights.audiences.purchases import buyers, carried_over
from sushi.sales.catalog import Catalog
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of, pack, size, unpack
from sushi.sales.parts import InParts
from sushi.sales.scope import Unit


class Clause(NamedTuple):
    """A condition with its items looked up."""

    patterns: list[list[int]]
    exclude: bool
    condition: AnyCondition | None = None
    """Without it, the patterns are simply looked for in the transactions."""


def resolve(catalog: Catalog, audience: Audience) -> list[Clause]:
    """Refuses if any name, excluded ones too, no longer means what it did."""
    clauses = []
    for c in audience.conditions:
        traits = c.any_of if isinstance(c, Condition) else zip(c.items) if isinstance(c, Bought) else ()
        clauses.append(
            Clause([[locate(catalog, trait) for trait in pattern] for pattern in traits], c.exclude, c)
        )
    return clauses


def meeting(data: Dataset, clauses: list[Clause]) -> Words:
    """Those who meet every clause. Someone whose value is unknown lacks the item, so passes an exclusion."""
    plain: list[Clause] = []
    ranked = membership_of(data).everyone
    for clause in clauses:
        if isinstance(condition := clause.condition, Number | Computed) and condition.top:
            highest = _highest(data, condition, unpack(ranked & _meeting(data, plain), len(data)))
            ranked = ranked & (~highest if clause.exclude else highest)
        else:
            plain.append(clause)
    return ranked & _meeting(data, plain)


def _meeting(data: Dataset, clauses: list[Clause]) -> Words:
    bits = membership_of(data).everyone.copy()
    together: dict[Unit, list[Clause]] = defaultdict(list)
    for clause in clauses:
        if (unit := asked_of(data, clause.condition)) and not clause.exclude:
            together[unit].append(clause)
        else:
            orders = data.by(unit) if unit else data
            having = _carried(_having(orders, clause), orders, data)
            bits &= ~having if clause.exclude else having
    for unit, shared in together.items():
        orders = data.by(unit)
        bits &= _carried(_meeting(orders, shared), orders, data)
    return bits


def asked_of(data: Dataset, condition: AnyCondition | None) -> Unit | None:
    """The unit, if the condition is not about a customer's purchases taken together but one of theirs."""
    if not isinstance(condition, Condition) or not condition.within or not data.is_people or not data.sales:
        return None
    unit = "order" if condition.within == "order" else data.sales.ledger.default
    return None if unit == "customer" else unit


def _carried(bits: Words, source: Dataset, target: Dataset) -> Words:
    return bits if source is target else pack(carried_over(unpack(bits, len(source)), source, target))


def _having(data: Dataset, clause: Clause) -> Words:
    match condition := clause.condition:
        case None:
            return membership_of(data).any_itemset(clause.patterns)
        case Condition():
            bits = np.zeros_like(membership_of(data).everyone)
            for traits, items in zip(condition.any_of, clause.patterns, strict=True):
                each = (_holders(data, item, t.favourite) for t, item in zip(traits, items, strict=True))
                bits |= np.bitwise_and.reduce(list(each))
            return bits
        case Among():
            return members(data, condition.audience)
        case Bought():
            return pack(buyers(data, condition, [item for (item,) in clause.patterns]))
        case Outcome():
            return pack(values.with_outcome(data, condition.column))
        case Value():
            return pack(values.with_value(data, condition))
        case Number():
            return pack(values.within(data, condition.column, condition.bounds))
    return pack(computed.fitting(data, condition))


def _holders(data: Dataset, item: int, favourite: bool) -> Words:
    """Those who have bought the item, or have it as a favourite, whichever of the two the data holds."""
    is_liked = data.catalog.features[data.catalog.feature[item]].favourites_of is not None
    if not favourite and not is_liked:
        return membership_of(data).item(item)
    if not data.has_favourites or data.sales is None:
        if favourite == is_liked:
            return membership_of(data).item(item)
        raise SushiError(
            f"{data.name} does not say who placed which order, so it has no favourites. "
            f"Ask who has “{data.catalog.values[item]}” instead."
        )
    source = data.by("customer").favourites() if favourite else data.by()
    # A level above those of favourites, such as a department, stands for any favourite within it.
    held = source.transactions.any(data.sales.catalog.under([item]))
    return _carried(pack(held), source, data)


def _highest(data: Dataset, condition: Number | Computed, among: Flags) -> Words:
    """Ties go by id."""
    if isinstance(condition, Number):
        numbers = values.numbers(data, condition.column)
    else:
        numbers = computed.numbers(data, condition)
    is_known = condition.bounds.hold(numbers) if condition.bounds else ~np.isnan(numbers)
    rows, chosen = np.flatnonzero(among & is_known), np.zeros(len(data), np.bool_)
    chosen[rows[np.argsort(-numbers[rows], kind="stable")[: condition.top]]] = True
    return pack(chosen)


def members(data: Dataset, audience: Audience) -> Words:
    return meeting(data, resolve(data.catalog, audience))


def check_countable(data: InParts, audiences: Iterable[Audience]) -> None:
    """Each of a cluster's parts finds its own members."""
    conditions = (c for audience in audiences for c in audience.every_condition())
    needs_all = any(isinstance(c, Computed) or (isinstance(c, Number) and c.top) for c in conditions)
    if needs_all and not isinstance(data, Dataset):
        raise SushiError("Scores, segments and the highest so many need all customers on one machine.")


def audience_size(data: Dataset, audience: Audience) -> int:
    return size(members(data, audience))


def typical_item(data: Dataset) -> int:
    """An item to show before anyone has chosen one: had by about one in four, and coarse rather than fine."""
    if not len(data.catalog):
        raise SushiError(f"{data.name} has no traits to choose from.")
    return int((np.abs(membership_of(data).counts / len(data) - 0.25) + data.catalog.level / 20).argmin())


def example_audience(data: Dataset) -> Audience:
    return Audience.from_pattern(data.catalog, [typical_item(data)])


def funnel(data: Dataset, audience: Audience) -> list[int]:
    """How many are left after each condition."""
    clauses = resolve(data.catalog, audience)
    return [size(meeting(data, clauses[: place + 1])) for place in range(len(clauses))]
