"""How well the offers do on transactions that they have not seen, beside offering the most popular."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Flags, Positions
from sushi.compiled.ragged import Ragged
from sushi.errors import SushiError
from sushi.insights.rules.goods import Goods, goods_for
from sushi.insights.rules.offer_rules import OfferRules, learn_offer_rules
from sushi.insights.rules.offers import NO_OFFER, checked_offers, choose
from sushi.insights.sampling import draw
from sushi.sales.dataset import Dataset
from sushi.stats import Z_95
from sushi.wording import counted, notebook_table, plural

FOLDS = 5
FEWEST_TESTED, ENOUGH_TESTED = 30, 10_000


class OfferScore(NamedTuple):
    """Of the `tested` transactions, the share whose hidden item was among the `k` offers."""

    unit: str
    k: int
    tested: int
    rules: float
    popular: float
    margin: float
    """Half the width of the 95% interval of the difference."""

    @property
    def verdict(self) -> str:
        if abs(self.rules - self.popular) <= self.margin:
            return "The difference could be chance."
        return "The rules do better." if self.rules > self.popular else "The most popular do better."

    def sentence(self) -> str:
        return (
            f"One item was hidden in each of {counted(self.tested, self.unit)} that the rules had not seen. "
            f"With {counted(self.k, 'offer')} each, the rules named it {self.rules:.1%} of the time, and "
            f"offering the most popular {self.popular:.1%} (±{self.margin * 100:.1f} points). {self.verdict}"
        )

    def to_frame(self) -> pl.DataFrame:
        return pl.DataFrame([self._asdict()])

    def _repr_html_(self) -> str:
        return notebook_table(self.sentence(), self.to_frame())


def score_offers(
    data: Dataset, k: int = 3, goods: Goods | str | None = None, min_count: int | None = None, seed: int = 0
) -> OfferScore:
    """Learn on four fifths of the transactions. In each of the others that has two or more of the goods,
    hide one, and see whether it is offered. Then take the next fifth, until enough have been tested."""
    data = data.people()
    goods, k = goods_for(data, goods), checked_offers(k)
    folds = (draw(data.ids, "held out", seed) * FOLDS).astype(np.int8)
    hits = np.empty((2, 0), np.bool_)
    for fold in range(FOLDS):
        if hits.shape[1] < ENOUGH_TESTED:
            hits = np.hstack([hits, _hits(data, folds == fold, k, goods, min_count, seed)])
    ours, popular = hits.astype(np.float64)
    if len(ours) < FEWEST_TESTED:
        raise SushiError(f"There are too few {plural(data.unit)} with two or more items to test the offers.")
    margin = Z_95 * (ours - popular).std(ddof=1) / math.sqrt(len(ours))
    return OfferScore(data.unit, k, len(ours), float(ours.mean()), float(popular.mean()), float(margin))


def _hits(data: Dataset, is_held_out: Flags, k: int, goods: Goods, min_count: int | None, seed: int) -> Flags:
    """Per transaction tested, whether the rules offered what was hidden, and whether the most popular did.
    Neither offers what is still there."""
    held_out, learning = np.flatnonzero(is_held_out), np.flatnonzero(~is_held_out)
    luck = draw(data.ids.gather(held_out), "hidden item", seed)
    shown, hidden = _hide_one(data, data.transactions.take(held_out), goods.flags(data.catalog), luck)
    seen = replace(data, transactions=data.transactions.take(learning), ids=data.ids.gather(learning))
    rules = learn_offer_rules(seen, goods, min_count)

    def hits(offering: OfferRules) -> Flags:
        offered = np.append(offering.offered, NO_OFFER)[choose(offering, shown, k)]
        return (offered == hidden[:, None]).any(axis=1)

    return np.array([hits(rules), hits(rules.popular_only())])


def _hide_one(data: Dataset, baskets: Ragged, is_good: Flags, luck: np.ndarray) -> tuple[Ragged, Positions]:
    """The baskets with two or more goods, each without one of them and all that lies under it; and those."""
    lineages = data.catalog.lineages.take(baskets.values)
    cells = pl.DataFrame({"place": lineages.owners(), "good": lineages.values}).filter(
        is_good[lineages.values]
    )
    cells = cells.with_columns(basket=baskets.owners()[cells["place"]])
    hidden = (
        cells.group_by("basket")
        .agg(pl.col("good").unique().sort())
        .filter(pl.col("good").list.len() > 1)
        .sort("basket")
        .with_columns(luck=pl.lit(pl.Series(luck)).gather("basket"))
        .select(
            "basket", pl.col("good").list.get((pl.col("luck") * pl.col("good").list.len()).cast(pl.Int64))
        )
    )
    stays = np.ones(len(baskets.values), np.bool_)
    stays[cells.join(hidden, on=["basket", "good"])["place"]] = False
    return baskets.only(stays).take(hidden["basket"].to_numpy()), hidden["good"].to_numpy()
