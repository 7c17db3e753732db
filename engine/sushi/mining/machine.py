"""Mining on one machine: which miner runs, on what."""

from contextlib import suppress

import numpy as np

from sushi.compiled.ragged import Ragged
from sushi.compiled.threads import threads_for
from sushi.mining.apriori import Scan
from sushi.mining.canonical import sorted_itemsets
from sushi.mining.condensed import condensed, unpack
from sushi.mining.eclat import eclat
from sushi.mining.fpgrowth import fpgrowth
from sushi.mining.itemsets import Itemsets
from sushi.mining.levelwise import Counter, levelwise
from sushi.mining.narrowing import condense
from sushi.mining.plan import Miner, Plan
from sushi.mining.ranking import Ranked, count_by_stretch, rank
from sushi.mining.search import TooLong
from sushi.mining.trail import spell_out
from sushi.mining.vertical import Intersections
from sushi.sales.catalog import Catalog

_ITEMS_PER_THREAD = 30_000


class OneMachine(Miner):
    """Serves one call of `mine`, so the selection of items never changes."""

    def __init__(self, catalog: Catalog, unit: str, transactions: Ragged, threads: int | None = None) -> None:
        self.catalog, self.unit, self._transactions = catalog, unit, transactions
        threads = threads or threads_for(len(transactions.values), _ITEMS_PER_THREAD)
        self._by_stretch = count_by_stretch(catalog, transactions, threads)
        self.item_counts = self._by_stretch.sum(axis=0)
        self._prepared: tuple[int, Ranked] | None = None

    def __len__(self) -> int:
        return self._transactions.n_rows

    def expect(self, min_count: int, plan: Plan) -> None:
        self._ranked(min_count, plan)

    def size(self, min_count: int, plan: Plan) -> int:
        ranked, task = self._ranked(min_count, plan), plan.task(min_count)
        if plan.only:
            with suppress(TooLong):
                return condensed(ranked, task, plan.only == "maximal", plan.threads, keep=False).total
        return eclat(ranked, task, plan.threads, keep=False).total

    def find(self, min_count: int, plan: Plan) -> Itemsets:
        if plan.only:
            return self._find_condensed(min_count, plan)
        task = plan.task(min_count)
        if plan.algorithm in ("auto", "eclat"):
            ranked = self._ranked(min_count, plan)
            return self.result(*spell_out(eclat(ranked, task, plan.threads), ranked), min_count, plan)
        # The other miners could take minutes to run into the limit.
        self.size(min_count, plan)
        if self._ranked(min_count, plan).first_with(min_count):
            self._prepared = None
        ranked = self._ranked(min_count, plan)
        if plan.algorithm == "fpgrowth":
            return self.result(*spell_out(fpgrowth(ranked, task, plan.threads), ranked), min_count, plan)
        counter: Counter = Scan(ranked) if plan.algorithm == "apriori" else Intersections(ranked)
        n_items = np.count_nonzero(self.selected_counts(plan))
        ranks, counts, passes = levelwise(counter, ranked.counts, ranked.ancestors, int(n_items), task)
        return self.result(*sorted_itemsets(ranks, counts, ranked.items), min_count, plan, passes)

    def _find_condensed(self, min_count: int, plan: Plan) -> Itemsets:
        ranked = self._ranked(min_count, plan)
        with suppress(TooLong):
            found = condensed(ranked, plan.task(min_count), plan.only == "maximal", plan.threads)
            return self.result(*sorted_itemsets(*unpack(found), ranked.items), min_count, plan)
        # A cap that cuts off a closed itemset makes its longest subsets closed in its place.
        return condense(self.find(min_count, plan._replace(only=None)), plan.only)

    def _ranked(self, min_count: int, plan: Plan) -> Ranked:
        """What was prepared for a lower threshold serves too: the search starts at a later rank."""
        if self._prepared is None or self._prepared[0] > min_count:
            items = self.frequent_items(min_count, plan)
            self._prepared = (
                min_count,
                rank(self.catalog, self._transactions, items, self._by_stretch[:, items]),
            )
        return self._prepared[1]
