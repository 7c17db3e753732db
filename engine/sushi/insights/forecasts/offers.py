"""Everyone's offers, as a list and as opportunities ranked by money."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from sushi import wording
from sushi.compiled.arrays import Flags
from sushi.insights.audiences.contact import without_ids
from sushi.insights.forecasts.candidates import NOTHING
from sushi.insights.forecasts.ranking import OfferTest
from sushi.sales.lines import day_in_words

BATCH = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Offers:
    ids: pl.Series
    """Of the customers."""
    goods: pl.DataFrame
    """Per good: its `item`, its name as an `offer`, any `code`, and `each`: one piece's margin or price."""
    chosen: pl.DataFrame
    """Per offer: its `owner` in `ids` and its `good` in `goods`, and its figures."""
    days: int
    as_of: int
    again: bool
    test: OfferTest
    worth: str | None
    """What `value` rests on: "margin" or "price". None without amounts."""
    currency: str | None
    discontinued: int
    """How many goods are not offered since they have stopped selling."""
    barred: pl.Series | None = None

    def take(self, rows: np.ndarray | slice) -> pl.DataFrame:
        chosen = self.chosen[rows]
        goods = self.goods[chosen["good"]]
        frame = chosen.select(
            "rank",
            goods["offer"],
            "chance",
            value=pl.col("chance") * goods["each"],
            because=self._because(),
            basis=pl.lit("again")
            if self.again
            else pl.when(pl.col("because") == NOTHING).then(pl.lit("popular")).otherwise(pl.lit("rule")),
        ).hstack(
            [
                *chosen.select("confidence", "lift", "count", "chance_if_back"),
                *goods.drop("item", "offer", "each"),
            ]
        )
        name = self.ids.name + " id" * (self.ids.name in frame.columns)
        return frame.insert_column(0, self.ids.gather(chosen["owner"]).alias(name))

    def batches(self) -> Iterator[pl.DataFrame]:
        return (self.take(slice(start, start + BATCH)) for start in range(0, max(len(self), 1), BATCH))

    def to_frame(self, everyone: bool = False) -> pl.DataFrame:
        """One row per offer, best first, to those whom the contact rules allow or to `everyone`."""
        return without_ids(self.take(slice(None)), None if everyone else self.barred)

    def opportunities(self, reachable: Flags | None = None) -> pl.DataFrame:
        """One row per good: `customers` × `take_up` × `each` is its `value`, by which they are ranked.

        `reachable` has a flag for each of `ids`. The reason is the commonest among the customers.
        """
        chosen = self.chosen.with_row_index("row")
        if reachable is not None:
            chosen = chosen.filter(reachable[chosen["owner"]])
        sharing = pl.len().over("good", "because") * (pl.col("because") != NOTHING)
        totals = (
            chosen.with_columns(sharing=sharing)
            .group_by("good")
            .agg(
                customers=pl.len(),
                take_up=pl.mean("chance"),
                buyers=pl.sum("chance"),
                row=pl.col("row").get(pl.col("sharing").arg_max()),
            )
        )
        typical = self.take(totals["row"].to_numpy()).select("offer", "because", "confidence", "lift")
        totals = totals.hstack(typical).hstack(self.goods.select("item", "each")[totals["good"]])
        totals = totals.with_columns(value=pl.col("buyers") * pl.col("each"))
        if self.again:
            totals = totals.with_columns(because=pl.lit(None, pl.String))
        columns = (
            "offer",
            "customers",
            "take_up",
            "buyers",
            "each",
            "value",
            "because",
            "confidence",
            "lift",
            "item",
        )
        return totals.select(columns).sort(
            "value", "buyers", "offer", descending=[True, True, False], nulls_last=True
        )

    def made_to(self, customer: str) -> pl.DataFrame:
        return self.take((self.ids == customer).gather(self.chosen["owner"]).arg_true().to_numpy())

    def chances_of(self, offer: str) -> pl.DataFrame:
        """The ids of those who get an offer, and the chance that each takes it."""
        chosen = self.chosen.filter((self.goods["offer"] == offer).gather(self.chosen["good"]))
        return pl.DataFrame({"id": self.ids.gather(chosen["owner"]), "chance": chosen["chance"]})

    def sentence(self) -> str:
        customers = wording.counted(self.chosen["owner"].n_unique(), "customer")
        return (
            f"{wording.counted(len(self), 'offer')} for {customers}, of which about "
            f"{self.chosen['chance'].sum():,.0f} will be bought in the {wording.counted(self.days, 'day')} "
            f"after {day_in_words(self.as_of)}."
        )

    def _because(self) -> pl.Expr:
        if not self.again:
            return pl.lit(self.goods["offer"].extend_constant(None, 1)).gather("because")
        times = (
            pl.when(pl.col("times") == 1)
            .then(pl.lit("once,"))
            .otherwise(pl.format("on {} days, last", "times"))
        )
        ago = pl.format("{} days ago", "ago").replace(
            {"0 days ago": "on the final day", "1 days ago": "1 day ago"}
        )
        return pl.format("bought it {} {}", times, ago)

    def __len__(self) -> int:
        return len(self.chosen)

    def __repr__(self) -> str:
        return f"<{self.sentence()}>"

    def _repr_html_(self) -> str:
        return wording.notebook_table(
            f"{self.sentence()} {self.test.sentence()}", self.opportunities().drop("item").head(10)
        )
