"""Patterns that rise and fade, beyond chance and beyond what their parts do.

Both periods' orders are mined together, so the choice of candidates knows nothing of which period an order
is in. A pattern is reported only if all of these moved the same way:

- its share of the orders, also when held against the number of goods in an order;
- its share within each pattern that is one step more general;
- the odds ratio between each of its items and the rest of it.

The last is what makes a combination news, so it is corrected for all the candidates; for a single item, the
first two are. The other tests then only sift what is left, and are corrected for that.
One customer's orders are not independent, so the tests take whole groups of customers as their units.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from sushi import progress, stats, wording
from sushi.compiled.arrays import Counts, Flags, Floats, Positions, Words
from sushi.compiled.intrinsics import lowest_bit
from sushi.compiled.jit import kernel
from sushi.compiled.ragged import Ragged, row
from sushi.insights.audiences.definition import Audience
from sushi.insights.changes.periods import Periods
from sushi.insights.changes.sources import follows_time
from sushi.lattice.containment import build_lattice
from sushi.mining.itemsets import Itemsets
from sushi.mining.mine import mine
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of
from sushi.summaries.hsummary import HSummary
from sushi.summaries.settings import DEFAULT_K
from sushi.summaries.summarize import summarize

MAX_LENGTH = 3
MOST_CANDIDATES = 60_000
FEWEST = 15
"""Orders in both periods together. A rarer pattern could pass no test, and would only hinder the others."""
GROUPS = 512
SCREEN = 0.01
_AT_ONCE = 200_000
NOTICEABLE = 1.1
"""With millions of orders a trifle is significant, but still a trifle."""


@dataclass(frozen=True, eq=False, repr=False)
class ChangedPatterns:
    """Pattern i is itemset i, whose count is that of both periods together."""

    itemsets: Itemsets
    before: Counts
    after: Counts
    sizes: tuple[int, int]
    """The orders of each period."""
    p_values: Floats
    """Corrected for all that were tried."""
    tried: int
    goods: int | None = None
    """The catalog's feature whose values are bought."""

    def __len__(self) -> int:
        return len(self.itemsets)

    @property
    def shares(self) -> tuple[Floats, Floats]:
        return self.before / max(self.sizes[0], 1), self.after / max(self.sizes[1], 1)

    @property
    def doublings(self) -> Floats:
        """The change in share, on a logarithmic scale."""
        return _doublings(self.before, self.after, self.sizes)

    @property
    def swings(self) -> Floats:
        """By how much of the orders each moved, either way."""
        return np.abs(np.subtract(*self.shares))

    def audience(self, position: int) -> Audience:
        """Those with the whole pattern in one order."""
        items = self.itemsets.items.row(position)
        return Audience.from_pattern(self.itemsets.catalog, items, self.name(position)).within("order")

    def summary(self, k: int = DEFAULT_K) -> HSummary:
        """Condensed: variants of one change share a cluster. The most striking lead, not the commonest."""
        found, rank = summarize(self.itemsets, k=k), np.argsort(self.ranking())
        forest = found.forest
        first = sorted(found.roots.tolist(), key=lambda root: rank[forest.members(root)].min())[:k]
        return replace(found, forest=replace(forest, leaders=forest.nodes.representative[first]))

    def ranking(self) -> Positions:
        """The most striking first: those that moved by many orders, and by a large factor."""
        return np.argsort(-self.swings * np.abs(self.doublings), kind="stable").astype(np.int32)

    def leading(self) -> list[int]:
        """The most striking rise and the most striking fall, as far as there are any."""
        ranking = self.ranking()
        has_risen = self.doublings[ranking] > 0
        return [*ranking[has_risen][:1].tolist(), *ranking[~has_risen][:1].tolist()]

    def name(self, position: int) -> str:
        """As in "granola + oat milk · Store: Leeds". The goods need no heading."""
        catalog, items = self.itemsets.catalog, sorted(self.itemsets.items.row(position).tolist())
        goods = " + ".join(
            catalog.frame["name"][item] for item in items if catalog.feature[item] == self.goods
        )
        traits = [catalog.label(item) for item in items if catalog.feature[item] != self.goods]
        return " · ".join(filter(None, [goods, *traits]))

    def sentence(self) -> str:
        tried = wording.counted(self.tried, "pattern")
        if not self.tried:
            return f"There are too few {wording.plural(self.itemsets.unit)} to look for patterns in."
        if not len(self):
            return f"Of {tried}, none rose or faded by more than chance and its parts explain."
        rose = int((self.doublings > 0).sum())
        return (
            f"Of {tried}, {rose:,} rose and {len(self) - rose:,} faded beyond chance and beyond their parts."
        )

    def to_frame(self) -> pl.DataFrame:
        before, after = self.shares
        frame = pl.DataFrame(
            {
                "pattern": pl.Series([self.name(p) for p in range(len(self))], dtype=pl.String),
                "before": self.before,
                "after": self.after,
                "share_before": before,
                "share_after": after,
                "ratio": pl.Series(after / np.where(before > 0, before, np.nan), nan_to_null=True),
                "p_value": self.p_values,
            }
        )
        return frame[self.ranking()]

    def __repr__(self) -> str:
        return f"<{self.sentence()}>"

    def _repr_html_(self) -> str:
        return wording.notebook_table(self.sentence(), self.to_frame())


def patterns_between(data: Dataset, periods: Periods) -> ChangedPatterns:
    """Among orders wherever they are known."""
    unit = "order" if "order" in data.units else None
    first, second = (data.by(unit, period) for period in (periods.before, periods.after))
    assert data.sales is not None
    both = Dataset(
        data.name,
        first.unit,
        first.catalog,
        Ragged.stacked([first.transactions, second.transactions]),
        pl.concat([first.ids, second.ids]),
        sales=data.sales,
    )
    keys = np.concatenate([first.keys, second.keys])
    customers = data.sales.customer_of_order[keys] if unit and data.sales.customers is not None else keys
    return changed_patterns(
        both, np.arange(len(both)) >= len(first), np.where(customers < 0, keys, customers)
    )


def changed_patterns(both: Dataset, is_later: Flags, customers: np.ndarray) -> ChangedPatterns:
    """`both` holds the transactions of both periods, and `customers` a number for whose each is."""
    sales, sizes = both.sales, (int((~is_later).sum()), int(is_later.sum()))
    features = [f.name for f in both.catalog.features if not (sales and follows_time(sales, f))]
    if min(sizes) < FEWEST or not features:
        nothing, counts = Ragged.from_rows([]), np.empty(0, np.int64)
        none = Itemsets(both.catalog, both.unit, len(both), nothing, counts, counts, FEWEST)
        return ChangedPatterns(none, counts, counts, sizes, np.empty(0), 0)
    named = both.catalog.frame.filter(~both.catalog.bare_codes, pl.col("feature").is_in(features))
    levels = (named["feature"] + ":" + named["level"]).unique().to_list()
    mined = mine(both, max_length=MAX_LENGTH, features=features, levels=levels, workable=MOST_CANDIDATES)
    mined = replace(mined.at_least(FEWEST), data=None)
    progress.report("Testing patterns for change")
    totals = _counts_by_cell(both, mined.items, is_later.astype(np.int32), 2)
    before, after = totals.T.astype(np.int64)
    rise = _doublings(before, after, sizes)
    # Each length gets an equal part of the chance of a false finding, or the triples would use it all up.
    lengths = mined.items.lengths()
    rivals = np.bincount(lengths)[lengths] * len(np.unique(lengths))
    exact = stats.shares_differ(after, sizes[1], before, sizes[0])
    hopeful = np.flatnonzero((exact < SCREEN) & (np.abs(rise) >= np.log2(NOTICEABLE)))
    p_values, sifting = np.ones(len(mined)), np.ones(len(mined))
    if len(hopeful):
        parts = _Parts(both, mined, np.sign(rise))
        # Groups only make a p-value larger, so they are counted only for those that pass without them.
        for groups in (1, GROUPS):
            cells = (is_later * groups + customers % groups).astype(np.int32)
            for some in np.array_split(hopeful, len(hopeful) * groups // _AT_ONCE + 1):
                shares, odds_ratios = parts.tested(some, cells, groups)
                sifting[some] = np.maximum(shares, exact[some])
                p_values[some] = np.where(lengths[some] > 1, odds_ratios, sifting[some]) * rivals[some]
            hopeful = hopeful[p_values[hopeful] < stats.ALPHA]
    kept = np.zeros(len(mined), np.bool_)
    kept[hopeful] = stats.significant(sifting[hopeful])
    goods = sales.product_feature if sales else None
    return ChangedPatterns(
        mined.where(kept), before[kept], after[kept], sizes, p_values[kept], len(mined), goods
    )


def share_doublings(before: Dataset, after: Dataset, itemsets: Itemsets) -> Floats:
    """For any patterns, whatever their parts did: `doublings`, or 0 where chance could account for it."""
    first, second = (
        _counts_by_cell(d, itemsets.items, np.zeros(len(d), np.int32), 1)[:, 0] for d in (before, after)
    )
    if not (len(before) and len(after)):
        return np.full(len(itemsets), np.nan)
    is_sure = stats.significant(stats.shares_differ(second, len(after), first, len(before)))
    return np.where(is_sure, _doublings(first, second, (len(before), len(after))), 0.0)


def _doublings(before: Counts, after: Counts, sizes: tuple[int, int]) -> Floats:
    """Half an order is added, so that it is finite."""
    return np.log2((after + 0.5) / (before + 0.5) * sizes[0] / max(sizes[1], 1))


class _Parts:
    """Holds patterns against their parts, all of which are among the mined ones too."""

    def __init__(self, both: Dataset, mined: Itemsets, directions: Floats) -> None:
        self.both, self.items, self.directions = both, mined.items, directions
        self.parents = build_lattice(mined).parents
        self.position_of = {frozenset(mined.items.row(p).tolist()): p for p in range(len(mined))}
        is_good = both.catalog.feature == (both.sales.product_feature if both.sales else -1)
        self.bought, self.goods = (
            np.bincount(rows.owners(), is_good[rows.values], rows.n_rows)
            for rows in (both.transactions, mined.items)
        )

    def tested(self, patterns: np.ndarray, cells: Positions, groups: int) -> tuple[Floats, Floats]:
        """For each, the largest p-value among the tests of its shares, and among those of its odds ratios."""
        wholes = [frozenset(self.items.row(pattern).tolist()) for pattern in patterns]
        splits = [
            (place, self.position_of[items - {item}], self.position_of[frozenset([item])])
            for place, items in enumerate(wholes)
            for item in (items if len(items) > 1 else ())
        ]
        split, rest, item = np.array(splits, np.int64).reshape(-1, 3).T
        parents = self.parents.take(patterns)
        needed = np.unique(np.concatenate([patterns, parents.values, rest, item]))
        table = _counts_by_cell(self.both, self.items.take(needed), cells, 2 * groups).reshape(-1, 2, groups)
        own, parent, rest, item = (
            table[np.searchsorted(needed, p)] for p in (patterns, parents.values, rest, item)
        )
        orders, bought = (np.bincount(cells, each, 2 * groups).reshape(2, -1) for each in (None, self.bought))
        volumes = np.array([_product((orders, 1 - n), (bought, n)) for n in range(MAX_LENGTH + 1)])

        def weakest(owners: np.ndarray, *counts: np.ndarray) -> Floats:
            tables, worst = np.stack(counts, axis=2), np.zeros(len(patterns))
            signs, p_values = stats.odds_differ(tables[:, 0], tables[:, 1])
            np.maximum.at(worst, owners, np.where(signs == self.directions[patterns[owners]], p_values, 1.0))
            return worst

        each, child, together = np.arange(len(patterns)), own[parents.owners()], own[split]
        shares = [
            weakest(each, own, orders - own),
            weakest(each, own, volumes[self.goods[patterns].astype(int)]),
            weakest(parents.owners(), child, parent - child),
        ]
        neither = orders - rest - item + together
        return np.max(shares, axis=0), weakest(split, together, rest - together, item - together, neither)


def _product(*factors: tuple[np.ndarray, int]) -> Floats:
    """Per period a product of powers of totals, shared out among the groups by what each adds to it.

    The powers add up to 1, so the shares add up to the product.
    """
    padded = [(counts + 0.5 / counts.shape[1], power) for counts, power in factors]
    totals = [counts.sum(axis=1, keepdims=True) for counts, _ in padded]
    product = np.prod([total**power for total, (_, power) in zip(totals, padded, strict=True)], axis=0)
    return product * sum(
        power * counts / total for total, (counts, power) in zip(totals, padded, strict=True)
    )


def _counts_by_cell(data: Dataset, patterns: Ragged, cells: Positions, n_cells: int) -> np.ndarray:
    """For each pattern, how many transactions of each cell have it."""
    items, places = np.unique(patterns.values, return_inverse=True)
    counts = np.zeros((patterns.n_rows, n_cells), np.int32)
    _count(Ragged(patterns.offsets, places.astype(np.int32)), membership_of(data).stack(items), cells, counts)
    return counts


@kernel
def _count(patterns: Ragged, bitmaps: Words, cells: Positions, counts: np.ndarray) -> None:
    for position in range(len(counts)):
        for index in range(bitmaps.shape[1]):
            word = ~np.uint64(0)
            for item in row(patterns, position):
                word &= bitmaps[item, index]
            while word:
                counts[position, cells[64 * index + lowest_bit(word)]] += 1
                word &= word - np.uint64(1)
