"""Who moved between stages or segments, and how many of each month's newcomers keep coming."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from sushi import wording
from sushi.compiled.arrays import Counts
from sushi.insights.audiences.conditions import Computed
from sushi.insights.audiences.definition import Audience
from sushi.insights.changes.periods import Periods
from sushi.insights.segments.conditions import stage_condition, taste_condition, taste_labels, up_to
from sushi.insights.segments.segmentation import Segmentation, distinct
from sushi.insights.segments.stages import STAGES, last_day, limits_at, purchase_days, stage_key, stages_at
from sushi.sales.dataset import Dataset
from sushi.sales.lines import date_of
from sushi.sales.scope import month_of, months

NOT_YET = "Not yet a customer"
MOST_COHORTS = 24


@dataclass(frozen=True, eq=False, repr=False)
class Moves:
    """From the end of the first period to the end of the second."""

    names: tuple[str, ...]
    counts: Counts
    """From a row's group to a column's. One more row holds those who had not bought yet."""
    origins: tuple[Computed, ...]
    destinations: tuple[Computed, ...]

    @property
    def origin_names(self) -> tuple[str, ...]:
        return (*self.names, NOT_YET)

    @property
    def moved(self) -> Counts:
        """`counts` without the newcomers and those who stayed."""
        return self.counts[:-1] - np.diag(self.counts.diagonal())

    def renamed(self, names: Mapping[str, str]) -> "Moves":
        """Stages, with the names that people gave by their keys."""
        return replace(self, names=distinct([names.get(stage_key(name), name) for name in self.names]))

    def audience(self, origin: int, destination: int) -> Audience:
        was = self.origins[origin % len(self.names)]
        if origin == len(self.names):
            was = was.changed(values=(), exclude=True)
        name = f"{self.origin_names[origin]} → {self.names[destination]}"
        return Audience.of(was, self.destinations[destination], name=name)

    def sentence(self) -> str:
        known, moved = self.counts[:-1], self.moved
        if not moved.any():
            return f"None of the {wording.counted(int(known.sum()), 'customer')} moved."
        origin, destination = np.unravel_index(moved.argmax(), moved.shape)
        return (
            f"{moved.sum():,} of {wording.counted(int(known.sum()), 'customer')} moved. The largest move, "
            f"of {moved.max():,}, was from “{self.names[origin]}” to “{self.names[destination]}”."
        )

    def to_frame(self) -> pl.DataFrame:
        rows = [
            (self.origin_names[o], self.names[d], int(n)) for (o, d), n in np.ndenumerate(self.counts) if n
        ]
        frame = pl.DataFrame(rows, {"from": str, "to": str, "customers": int}, orient="row")
        return frame.sort("customers", descending=True, maintain_order=True)

    def __repr__(self) -> str:
        return f"<{self.sentence()}>"

    def _repr_html_(self) -> str:
        return wording.notebook_table(self.sentence(), self.to_frame())


def stage_moves(data: Dataset, periods: Periods) -> Moves:
    """Both ends go by the later limits, so that nobody moves only because a limit did."""
    first, second = periods.before.last, min(periods.after.last, last_day(data.by(period="all")))
    assert data.sales is not None
    limits, places = limits_at(data.sales, second), range(len(STAGES))
    return Moves(
        STAGES,
        _crossed(stages_at(data.sales, first, limits), stages_at(data.sales, second, limits), len(STAGES)),
        tuple(stage_condition(place, first, second) for place in places),
        tuple(stage_condition(place, second) for place in places),
    )


def taste_moves(data: Dataset, periods: Periods, found: Segmentation) -> Moves:
    """By all that each had bought so far. One month's purchases alone would show mostly chance."""
    ends, places, labels = (periods.before.last, periods.after.last), range(len(found.names)), []
    for people in (up_to(data, day) for day in ends):
        assert people.sales is not None and people.sales.customers is not None
        labels.append(np.full(len(people.sales.customers), -1))
        labels[-1][people.keys] = taste_labels(people, found)
    origins, destinations = (
        tuple(taste_condition(found.recipe, found.names, p, until=day) for p in places) for day in ends
    )
    return Moves(found.names, _crossed(labels[0], labels[1], len(places)), origins, destinations)


def retention(data: Dataset, periods: Periods) -> pl.DataFrame:
    """cohort, customers, months_later, active and share, for the latest cohorts and whole months only."""
    end = min(periods.after.last, last_day(data.by(period="all")))
    assert data.sales is not None
    visits, last = purchase_days(data.sales), month_of(end + 1) - 1
    start = max(month_of(periods.trading.first), last - MOST_COHORTS + 1)
    size = max(last - start + 1, 0)
    month = visits.values.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) - start
    owners = visits.owners()
    cohort = month[visits.offsets[owners]]
    is_new = (np.diff(month, prepend=-1) != 0) | (np.diff(owners, prepend=-1) != 0)
    kept = is_new & (cohort >= 0) & (month < size)
    counts = np.bincount(cohort[kept] * size + month[kept], minlength=size * size).reshape(size, size)
    rows = [
        (f"{date_of(months(start + c, start + c).first):%Y-%m}", int(counts[c, c]), m - c, int(counts[c, m]))
        for c in np.flatnonzero(counts.diagonal()).tolist()
        for m in range(c, size)
    ]
    schema = {"cohort": pl.String, "customers": pl.Int64, "months_later": pl.Int64, "active": pl.Int64}
    return pl.DataFrame(rows, schema, orient="row").with_columns(share=pl.col("active") / pl.col("customers"))


def _crossed(origins: np.ndarray, destinations: np.ndarray, k: int) -> Counts:
    cells = (origins % (k + 1) * k + destinations)[destinations >= 0]
    return np.bincount(cells, minlength=(k + 1) * k).reshape(k + 1, k)
