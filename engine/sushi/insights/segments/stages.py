"""Where each customer stands: new, active, at risk, lapsed or won back. The limits come from the data."""

from typing import NamedTuple

import numpy as np

from sushi.compiled.arrays import Positions
from sushi.compiled.ragged import Ragged
from sushi.errors import SushiError
from sushi.insights.forecasts.history import Visits, has_history
from sushi.memory import remembered
from sushi.sales.dataset import Dataset
from sushi.sales.sales import Sales

STAGES = ("New", "Active", "At risk", "Lapsed", "Won back")
NOT_YET = -1
AT_RISK_SHARE, LAPSED_SHARE = 0.8, 0.95
"""Of the gaps between two purchases, so many are shorter than the limits."""
FEWEST_REPEATERS = 3


class Limits(NamedTuple):
    """Days without a purchase."""

    at_risk: int
    lapsed: int

    def meanings(self) -> tuple[str, ...]:
        """In the order of STAGES."""
        recently = f"in the last {self.at_risk:,} days"
        return (
            f"First purchase {recently}.",
            f"Bought {recently}, and neither new nor won back.",
            f"No purchase for {self.at_risk:,} to {self.lapsed - 1:,} days.",
            f"No purchase for {self.lapsed:,} days or more.",
            f"Came back {recently}, after {self.lapsed:,} days or more away.",
        )

    def sentence(self) -> str:
        return (
            f"The limits come from the customers' own gaps between orders: at least {AT_RISK_SHARE:.0%} of "
            f"those are under {self.at_risk:,} days, and {LAPSED_SHARE:.0%} under {self.lapsed:,}, "
            "with every customer weighing the same."
        )


def stage_key(stage: str) -> str:
    """What a name that people give it is kept under."""
    return f"stage {stage}"


def has_stages(data: Dataset) -> bool:
    return has_history(data) and data.sales is not None and data.sales.ledger.trading is not None


def last_day(data: Dataset) -> int:
    """The day that stages are seen from: the end of the data, or of its period."""
    if not has_stages(data):
        raise SushiError(f"Stages need customers with dated orders. {data.name} lacks them.")
    assert data.sales is not None and data.sales.ledger.trading is not None
    last = data.sales.ledger.trading.last
    return min(last, data.scope.period.last) if data.scope.period else last


@remembered()
def purchase_days(sales: Sales) -> Ragged:
    """For each of the customers, the days on which they bought, ascending."""
    assert sales.span is not None
    visits = Visits.of(sales, sales.span)
    customers, days = (column[visits.lines > 0] for column in (visits.customer, visits.day))
    return Ragged.from_lengths(np.bincount(customers, minlength=visits.n_customers), days)


def limits_at(sales: Sales, day: int) -> Limits:
    """Each customer's gaps share one vote, or those who come daily would make everyone else look lapsed."""
    customers, _, gaps = _visits(sales, day)
    customers, gaps = customers[gaps > 0], gaps[gaps > 0]
    counts = np.bincount(customers)
    if np.count_nonzero(counts) < FEWEST_REPEATERS:
        raise SushiError(
            f"Stages follow from the gaps between orders, and fewer than {FEWEST_REPEATERS} customers "
            "have bought on a second day."
        )
    shares = np.bincount(gaps, 1 / counts[customers]).cumsum() / np.count_nonzero(counts)
    at_risk, lapsed = (np.searchsorted(shares, [AT_RISK_SHARE - 1e-9, LAPSED_SHARE - 1e-9]) + 1).tolist()
    # Where gaps are as regular as a subscription's, one late day is no lapse.
    return Limits(at_risk, max(lapsed, at_risk * 3 // 2))


def stages_at(sales: Sales, day: int, limits: Limits) -> Positions:
    """For each of the customers, a position in STAGES, or NOT_YET."""
    customers, days, gaps = _visits(sales, day)
    stages, ago = np.full(len(sales.ledger.ids["customer"]), NOT_YET, np.int32), day - days
    is_recent = ago < limits.at_risk
    # Each of these overrides those before it.
    for stage, visits in {
        "Lapsed": slice(None),
        "At risk": ago < limits.lapsed,
        "Active": is_recent,
        "Won back": is_recent & (gaps >= limits.lapsed),
        "New": is_recent & (gaps == 0),
    }.items():
        stages[customers[visits]] = STAGES.index(stage)
    return stages


def _visits(sales: Sales, day: int) -> tuple[Positions, Positions, Positions]:
    """Up to a day: whose each visit is, when it was, and how long after their last; 0 for their first."""
    visits = purchase_days(sales)
    gaps = np.diff(visits.values, prepend=np.int32(0))
    gaps[visits.offsets[:-1][visits.lengths() > 0]] = 0
    kept = visits.values <= day
    return visits.owners()[kept], visits.values[kept], gaps[kept]
