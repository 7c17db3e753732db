"""The best next offers for every transaction, each with the rule behind it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import progress
from sushi.compiled.arrays import Flags, Positions
from sushi.compiled.jit import helper, kernel
from sushi.compiled.ragged import Ragged, row
from sushi.errors import SushiError
from sushi.insights.audiences.contact import barred_ids, without_ids
from sushi.insights.rules.goods import Goods, goods_for
from sushi.insights.rules.offer_rules import OfferRules, learn_offer_rules
from sushi.sales.dataset import Dataset
from sushi.sales.scope import Period
from sushi.wording import counted, notebook_table

NO_OFFER = -1
MAX_OFFERS = 20
BATCH = 20_000


class _Chooser(NamedTuple):
    lineages: Ragged
    by_item: Ragged
    """Per item, the rules that start from it, best first. The last row has those that need nothing."""
    offered: Positions
    held_by: Positions
    """Per item, the last transaction that was seen to have it."""
    closure: Positions


@dataclass(frozen=True, eq=False, repr=False)
class RuleOffers:
    """Offers are chosen as they are read, so a file of any length takes little memory."""

    data: Dataset
    rules: OfferRules
    k: int
    note: str | None = None
    """Why nothing better than rules was at hand, where the data has dates."""

    def batches(self) -> Iterator[pl.DataFrame]:
        """One row per offer, in the order of the transactions and best first."""
        data, reasons = self.data, self.rules.to_frame()
        buyers = None if data.is_people else data.customer_ids()
        for rows, chosen in self._chosen():
            owners, places = np.nonzero(chosen != NO_OFFER)
            ids = data.ids.gather(rows[owners])
            is_taken = ids.name in ("rank", *reasons.columns)
            frame = ids.alias(f"{ids.name} id" if is_taken else ids.name).to_frame()
            if buyers is not None:
                frame = frame.with_columns(buyers.gather(rows[owners]))
            yield frame.with_columns(rank=places + 1).hstack(reasons[chosen[owners, places]])

    def to_frame(self, everyone: bool = False) -> pl.DataFrame:
        """The offers to those whom the contact rules allow, or to `everyone`."""
        return without_ids(pl.concat(self.batches()), None if everyone else barred_ids(self.data))

    def totals(self) -> pl.DataFrame:
        """One row per offer: to how many it is made, to how many by a rule, and its commonest reason."""
        uses = np.zeros(len(self.rules.offered), np.int64)
        for _, chosen in self._chosen():
            uses += np.bincount(chosen[chosen != NO_OFFER], minlength=len(uses))
        reasons = self.rules.to_frame().with_columns(uses=uses, item=self.rules.offered).filter(uses > 0)
        totals = (
            reasons.sort(pl.col("basis") != "rule", -pl.col("uses"), maintain_order=True)
            .group_by("offer")
            .agg(
                pl.first("because", "confidence", "lift"),
                offered=pl.sum("uses"),
                by_rule=pl.col("uses").filter(basis="rule").sum(),
                item=pl.first("item"),
            )
        )
        return totals.sort(-pl.col("offered"), "offer")

    def _chosen(self) -> Iterator[tuple[np.ndarray, Positions]]:
        n, (histories, owners) = len(self.data), _histories(self.data)
        for start in range(0, max(n, 1), BATCH):
            progress.report("Choosing offers", start / max(n, 1))
            rows = np.arange(start, min(start + BATCH, n))
            had = histories.take(owners[rows])
            yield rows, choose(self.rules, self.data.transactions.take(rows), self.k, had)

    def sentence(self) -> str:
        everyone = counted(len(self.data), self.data.unit)
        return f"Up to {counted(self.k, 'offer')} each for {everyone}, from rules."

    def __repr__(self) -> str:
        return f"<{self.sentence()}>"

    def _repr_html_(self) -> str:
        return notebook_table(f"{self.sentence()} {self.note or ''}", self.totals().head(10))


def _histories(data: Dataset) -> tuple[Ragged, Positions]:
    """All that customers have bought up to the period's end, and each transaction's row in that."""
    sales, period = data.sales, data.scope.period
    if sales is None or "customer" not in data.units:
        return Ragged.from_rows([[]]), np.zeros(len(data), np.int32)
    everyone = data.by("customer", Period(sales.span.first, period.last) if period and sales.span else "all")
    place = np.full(len(sales.ledger.ids["customer"]) + 1, len(everyone), np.int32)
    place[everyone.keys] = np.arange(len(everyone))
    with_guests = Ragged.stacked([everyone.transactions, Ragged.from_rows([[]])])
    return with_guests, place[data.gathering().keys_in("customer")]


def next_offers(
    data: Dataset,
    k: int = 3,
    goods: Goods | str | None = None,
    min_count: int | None = None,
    *,
    ruled_out: Flags | None = None,
) -> RuleOffers:
    """Up to `k` offers for each customer, or else each transaction, and never what they have bought.

    `goods` names the level to offer. `ruled_out` has a flag for each item of the catalog.
    """
    data, k = data.people(), checked_offers(k)
    return RuleOffers(data, learn_offer_rules(data, goods_for(data, goods), min_count, ruled_out), k)


def checked_offers(k: int) -> int:
    if not 1 <= k <= MAX_OFFERS:
        raise SushiError(f"The number of offers must be from 1 to {MAX_OFFERS}, not {k}.")
    return k


def choose(rules: OfferRules, transactions: Ragged, k: int, had: Ragged | None = None) -> Positions:
    """Per transaction, the first `k` rules that apply to it and offer different things; then NO_OFFER.

    Its row of `had` is not offered either.
    """
    n_items = len(rules.catalog)
    chooser = _Chooser(
        rules.catalog.lineages,
        rules.by_item,
        rules.offered,
        np.full(n_items, -1, np.int32),
        np.empty(n_items + 1, np.int32),
    )
    chosen = np.full((transactions.n_rows, k), len(rules.offered), np.int32)
    _choose(transactions, transactions if had is None else had, chooser, chosen)
    return np.where(chosen == len(rules.offered), NO_OFFER, chosen)


@kernel
def _choose(transactions: Ragged, had: Ragged, chooser: _Chooser, chosen: Positions) -> None:
    """A rule's position is its rank, so an item's rules are read only until one is worse than all chosen."""
    for transaction in range(len(chosen)):
        size = 1
        chooser.closure[0] = len(chooser.held_by)
        for recorded in row(transactions, transaction):
            for item in row(chooser.lineages, recorded):
                if chooser.held_by[item] != transaction:
                    chooser.held_by[item], chooser.closure[size] = transaction, item
                    size += 1
        for recorded in row(had, transaction):
            for item in row(chooser.lineages, recorded):
                chooser.held_by[item] = transaction
        # The popular goods rank last, so they are read last, when there is seldom room for them.
        for place in range(size - 1, -1, -1):
            for rule in row(chooser.by_item, chooser.closure[place]):
                if rule >= chosen[transaction, -1]:
                    break
                if chooser.held_by[chooser.offered[rule]] != transaction:
                    _admit(chosen, transaction, rule, chooser.offered)


@helper
def _admit(chosen: Positions, transaction: int, rule: int, offered: Positions) -> None:
    """Insert a rule in order. It displaces a worse one for the same offer, or else the last."""
    place = chosen.shape[1] - 1
    for earlier in range(place):
        other = chosen[transaction, earlier]
        if other < len(offered) and offered[other] == offered[rule]:
            place = earlier
    if chosen[transaction, place] < rule:
        return
    while place > 0 and chosen[transaction, place - 1] > rule:
        chosen[transaction, place] = chosen[transaction, place - 1]
        place -= 1
    chosen[transaction, place] = rule
