"""Transactions on a cluster, and mining them there.

The driver runs Apriori's joins and prunes, and the executors count each length's candidates with the kernels
of one machine. Candidates follow from exact global counts, so no partition, however small or odd, adds one.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce
from itertools import pairwise
from operator import add
from typing import Any, TypeVar

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from sushi.compiled.arrays import Counts, Positions
from sushi.compiled.ragged import Ragged
from sushi.errors import SushiError
from sushi.insights.audiences.contact import ContactRules
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.lists import ListSettings
from sushi.mining.apriori import CandidateTree, candidate_tree, count_candidates
from sushi.mining.canonical import sorted_itemsets
from sushi.mining.itemsets import Itemsets
from sushi.mining.levelwise import frequent_pairs, levelwise
from sushi.mining.machine import OneMachine
from sushi.mining.narrowing import condense
from sushi.mining.plan import Miner, Plan
from sushi.mining.ranking import Ranked, count_items, rank, ranked_ancestors, ranked_lineages
from sushi.mining.search import TooMany
from sushi.sales.catalog import Catalog
from sushi.sales.dataset import Dataset
from sushi.sales.sales import Attribute
from sushi.sales.scope import Period
from sushi.sources.report import ImportReport
from sushi.spark.lists import SparkList, list_on_spark
from sushi.spark.pieces import Keyed, Pieces

SAMPLE_CELLS = 8_000_000
"""How many recorded items one executor is asked to hold."""
_PAIRS_PER_BLOCK = 4_000_000
_MANY_CANDIDATES = 200_000
_VALUES = 50
"""So many of a column's values tell the driver whether it holds numbers, or a few answers."""

T = TypeVar("T")


class SparkData(Miner):
    """What `sushi.load` gives for a Spark frame. It is mined, counted and listed like any data set.

    Each of its `parts` is a `Dataset` with the same catalog, and no transaction is in two of them.
    """

    def __init__(self, parts: Pieces, report: ImportReport, is_by_customer: bool) -> None:
        self.parts, self.report, self._is_by_customer = parts, report, is_by_customer
        self._shards = parts.map(lambda part: [(0, part.transactions)]).cached()
        self.head: Dataset = parts.map(lambda part: [(0, _emptied(part))]).combined(_fullest)[0]
        """A part without its rows, which still knows the names, columns and units."""
        head = self.head
        self.description, self.name, self.unit, self.scope = (
            head.description,
            head.name,
            head.unit,
            head.scope,
        )
        self.catalog = catalog = head.catalog
        self.units = head.units if is_by_customer else (head.scope.unit,)
        totals = self._summed(lambda rows: np.r_[rows.n_rows, len(rows.values), count_items(catalog, rows)])
        self._transactions, self._cells, self.item_counts = int(totals[0]), int(totals[1]), totals[2:]

    def by(self, unit: str | None = None, period: str | Period | None = None) -> "SparkData":
        """As `Dataset.by`."""
        scope = self.head.by(unit, period).scope
        self._check_unit(scope.unit)
        return self if scope == self.scope else self._derived(lambda part: part.by(unit, period))

    def people(self) -> "SparkData":
        if "customer" in self.head.units:
            self._check_unit(
                "customer"
            )  # Even in a list of orders, consent and purchases are the customer's.
        return self if self.head.people() is self.head else self.by("customer")

    def favourites(self) -> "SparkData":
        people = self.people()
        if people.scope.unit != "customer" or people.scope.favourites or not self.head.has_favourites:
            return people
        survey = people.summed(lambda part: part.history().survey())
        return people._derived(lambda part: part.with_favourites(survey))

    def summed(self, count: Callable[[Dataset], T]) -> T:
        return self.parts.map(lambda part: [(0, count(part))]).combined(partial(reduce, add))[0]

    def customer_list(
        self, audiences: Sequence[Audience], settings: ListSettings, rules: ContactRules
    ) -> SparkList:
        return list_on_spark(self, audiences, settings, rules)

    def _check_unit(self, unit: str) -> None:
        if unit not in self.units:
            raise SushiError(
                f"On Spark, {self.name} can be counted by {self.unit} only, since that is what its files are "
                "matched by. Describe it with another “id”."
            )

    def _derived(self, derive: Callable[[Dataset], Dataset]) -> "SparkData":
        # A copy has none of the other scopes that the part has kept.
        parts = self.parts.map(lambda part: [(0, replace(derive(part)))])
        return SparkData(parts.cached(), self.report, self._is_by_customer)

    def __len__(self) -> int:
        return self._transactions

    def __repr__(self) -> str:
        return f"<{self.name}: {len(self):,} transactions on Spark>"

    @property
    def is_size_exact(self) -> bool:  # type: ignore[override]
        return self._stride == 1

    def size(self, min_count: int, plan: Plan) -> int:
        """Counted on one executor: exactly if it can hold all transactions, and otherwise in a sample."""
        scaled = -(-min_count // self._stride)
        return self._on_sample(lambda machine: machine.size(scaled, plan._replace(threads=1)))

    def find(self, min_count: int, plan: Plan) -> Itemsets:
        return replace(self._find(min_count, plan), parts=self)

    def _find(self, min_count: int, plan: Plan) -> Itemsets:
        if plan.only and self.is_size_exact:
            found = self._on_sample(lambda machine: machine.find(min_count, plan._replace(threads=1)))
            return replace(found, catalog=self.catalog)
        items, every = self.frequent_items(min_count, plan), plan._replace(only=None)
        ancestors = ranked_ancestors(ranked_lineages(self.catalog, items), items)
        n_items = int(np.count_nonzero(self.selected_counts(plan)))
        counter = _Passes(self, items, partial(self._refuse_early, min_count, every))
        ranks, counts, passes = levelwise(
            counter, self.item_counts[items], ancestors, n_items, plan.task(min_count)
        )
        return condense(
            self.result(*sorted_itemsets(ranks, counts, items), min_count, every, passes), plan.only
        )

    def _refuse_early(self, min_count: int, plan: Plan) -> None:
        """A sample tells of an explosion long before the passes do, if its threshold is high enough."""
        if self.is_size_exact:
            self.size(min_count, plan)
        elif min_count >= 20 * self._stride:
            self.size(min_count + min_count // 2, plan._replace(limit=2 * plan.limit))

    def _summed(self, count: Callable[[Ragged], Counts]) -> Counts:
        return self._shards.map(lambda rows: [(0, count(rows))]).combined(partial(reduce, add))[0]

    @property
    def _stride(self) -> int:
        return max(1, -(-self._cells // SAMPLE_CELLS))

    @cached_property
    def _sample(self) -> Pieces:
        stride = self._stride
        thinned = self._shards.map(lambda rows: [(0, rows.take(np.arange(0, rows.n_rows, stride)))])
        return thinned.grouped(1, lambda parts: Ragged.stacked(list(parts))).cached()

    def _on_sample(self, work: Callable[[OneMachine], Any]) -> Any:
        catalog, unit = self.catalog, self.unit

        def run(rows: Ragged) -> Keyed:
            try:
                return [(0, work(OneMachine(catalog, unit, rows)))]
            except TooMany:
                return []

        if not (results := self._sample.map(run).collect()):
            raise TooMany
        return results[0][1]


def _fullest(found: Iterator[Dataset]) -> Dataset:
    """A part without lines knows of no money, and an answer may be missing from any."""
    heads = list(found)
    head, details = max(heads, key=lambda head: head.details.width), {}
    assert head.sales is not None
    for name, detail in head.sales.details.items():
        if isinstance(detail, Attribute):
            theirs = (other.sales.details[name].column.values for other in heads)  # type: ignore[union-attr]
            values = pl.concat(theirs).unique().sort(nulls_last=True).head(_VALUES)
            detail = detail._replace(column=detail.column._replace(values=values))
        details[name] = detail
    return replace(head, sales=replace(head.sales, details=details))


def _emptied(part: Dataset) -> Dataset:
    assert part.sales is not None
    empty = Dataset.of(part.sales.emptied(_VALUES), part.report, part.scope._replace(favourites=False))
    return replace(empty, catalog=part.catalog, scope=part.scope)


class _Passes:
    """A `Counter` that makes one pass over the cluster's transactions per length."""

    def __init__(self, data: SparkData, items: Positions, refuse_early: Callable[[], None]) -> None:
        self._data, self._n_ranks = data, len(items)
        self._ranked = partial(_ranked, data.catalog, items)
        self._checks = [refuse_early]

    def pairs(self, min_count: int) -> tuple[Ragged, Counts]:
        """Shuffled in blocks of first items, so that nobody holds all the pairs that occur."""
        n, ranked = self._n_ranks, self._ranked
        n_blocks = min(-(-n * n // (2 * _PAIRS_PER_BLOCK)), 256)
        edges = [n * block // n_blocks for block in range(n_blocks + 1)]
        occurring = self._data._shards.map(lambda rows: _pair_blocks(ranked(rows), edges))
        blocks = occurring.combined(partial(_frequent_in_block, min_count), n_blocks)
        return Ragged.stacked([pairs for pairs, _ in blocks]), np.concatenate(
            [counts for _, counts in blocks]
        )

    def count(self, tree: list[Ragged], candidates: Ragged, min_count: int) -> Counts:
        if len(candidates.values) > _MANY_CANDIDATES and self._checks:
            self._checks.pop()()
        return self._data._summed(partial(_count, self._ranked, candidate_tree(tree, candidates)))


def _ranked(catalog: Catalog, items: Positions, rows: Ragged) -> Ranked:
    return rank(catalog, rows, items, count_items(catalog, rows)[items])


def _count(ranked: Callable[[Ragged], Ranked], tree: CandidateTree, rows: Ragged) -> Counts:
    return count_candidates(ranked(rows), tree)


def _pair_blocks(ranked: Ranked, edges: list[int]) -> Keyed:
    for block, (start, end) in enumerate(pairwise(edges)):
        pairs, counts = frequent_pairs(ranked, 1, range(start, end))
        yield block, csr_array((counts, pairs.values, pairs.offsets), (end - start, len(ranked)))


def _frequent_in_block(min_count: int, parts: Iterator[csr_array]) -> tuple[Ragged, Counts]:
    total = reduce(add, parts)
    total.data[total.data < min_count] = 0
    total.eliminate_zeros()
    total.sort_indices()
    return Ragged.from_lengths(np.diff(total.indptr), total.indices), total.data
