"""How much depends on the best customers, which of them have gone quiet, and who never came back."""

from typing import NamedTuple

import numpy as np

from sushi import stats
from sushi.compiled.arrays import Flags, Floats
from sushi.errors import SushiError
from sushi.insights.audiences.conditions import Bought, Bounds, Number
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.members import members
from sushi.insights.audiences.values import number_named
from sushi.insights.segments.stages import last_day, limits_at, purchase_days
from sushi.sales.dataset import Dataset
from sushi.sales.membership import unpack
from sushi.sales.scope import Period

MIN_FOR_A_TENTH = 100
MIN_QUIET = 5
MANY_ONCE = 0.1


class Concentration(NamedTuple):
    """How much of a measure's total comes from the tenth with the most, and from the half with the least."""

    measure: str
    audience: Audience
    members: int
    top_tenth: float
    top_hundredth: float
    bottom_half: float
    total: float


class Quiet(NamedTuple):
    """Those of the best fifth of the customers who have bought nothing in the last `days`."""

    audience: Audience
    members: int
    best: int
    least: float
    """The revenue from which a customer is among the `best`."""
    days: int
    expected: float
    """How many would be, if each had kept to their own pace."""
    revenue: float
    total: float


class Once(NamedTuple):
    """Those with a single order, longer ago than `days`."""

    audience: Audience
    members: int
    customers: int
    days: int
    revenue: float
    total: float


def find_concentration(data: Dataset, measure: str) -> Concentration | None:
    """Only of amounts that add up, and hardly ever fall below nothing: revenue, but not profit."""
    spec = data.description and data.description.measures.get(measure)
    amounts = np.sort(data.detail(measure).fill_nan(None).drop_nulls().to_numpy())
    total, n = float(amounts.sum()), len(amounts)
    if (spec and spec.total != "sum") or n < MIN_FOR_A_TENTH or np.abs(amounts).sum() >= 1.05 * total:
        return None
    best = Audience.of(Number(column=number_named(data, measure), top=n // 10), name="The top tenth")
    parts = amounts[n - n // 10 :], amounts[n - n // 100 :], amounts[: n // 2]
    tenth, hundredth, half = (float(part.sum() / total) for part in parts)
    return Concentration(measure, best, n // 10, tenth, hundredth, half, total)


def find_lapses(people: Dataset) -> tuple[Quiet | None, Once | None]:
    """Staying away begins where the stage "At risk" does."""
    sales, revenue = people.sales, people.revenue
    if (
        not (sales and sales.span and revenue and people.scope.unit == "customer")
        or len(people) < MIN_FOR_A_TENTH
    ):
        return None, None
    try:
        silence = limits_at(sales, last_day(people)).at_risk
    except SushiError:  # Too few have come back to tell how long that takes.
        return None, None
    period = people.scope.period or sales.span
    period = Period(max(period.first, sales.span.first), min(period.last, sales.span.last))
    if 2 * silence > period.days:
        return None, None
    amounts = people.detail(revenue).fill_null(0).to_numpy()
    return _quiet(people, revenue, amounts, period, silence), _once(people, amounts, silence)


def _once(people: Dataset, amounts: Floats, silence: int) -> Once | None:
    """In a part of the dates, a single order need not be the customer's only one."""
    if people.scope.period:
        return None
    conditions = Bought(orders=Bounds(at_least=1, at_most=1)), Bought(days=silence, exclude=True)
    audience = Audience.of(*conditions, name="Ordered once")
    flags = unpack(members(people, audience), len(people))
    if flags.mean() < MANY_ONCE:
        return None
    return Once(
        audience, int(flags.sum()), len(people), silence, float(amounts[flags].sum()), float(amounts.sum())
    )


def _quiet(people: Dataset, revenue: str, amounts: Floats, period: Period, silence: int) -> Quiet | None:
    """Some are always between two orders, so it takes clearly more than their own pace would leave silent."""
    least = float(f"{np.quantile(amounts, 0.8):.2g}")
    is_best: Flags = amounts >= least
    if least <= 0:
        return None
    assert people.sales is not None
    visits, end = purchase_days(people.sales).take(people.keys), period.last
    theirs = is_best[visits.owners()] & (visits.values >= period.first) & (visits.values <= end)
    owners, days = visits.owners()[theirs], visits.values[theirs]
    best, firsts, counts = np.unique(owners, return_index=True, return_counts=True)
    is_quiet = days[firsts + counts - 1] <= end - silence
    # At a steady pace, the visits after the first fall anywhere between it and the end.
    known_for = end - days[firsts]
    chances = (known_for >= silence) * (1 - silence / np.maximum(known_for, silence)) ** (counts - 1)
    p_value = stats.excess_above(is_quiet.sum() - chances.sum(), (chances * (1 - chances)).sum())
    if is_quiet.sum() < MIN_QUIET or len(best) < is_best.sum() or not stats.significant(p_value)[0]:
        return None
    audience = Audience.of(
        Number(column=number_named(people, revenue), bounds=Bounds(at_least=least)),
        Bought(days=silence, exclude=True),
        name="Best customers who have gone quiet",
    )
    brought, total = float(amounts[best[is_quiet]].sum()), float(amounts.sum())
    return Quiet(
        audience, int(is_quiet.sum()), len(best), least, silence, float(chances.sum()), brought, total
    )
