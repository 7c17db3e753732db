"""Where a change comes from: down the hierarchy of the goods, and of whatever else a line has one of."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Floats, Positions
from sushi.errors import SushiError
from sushi.insights.changes.bridge import in_cents
from sushi.insights.changes.periods import Periods
from sushi.sales.catalog import Feature
from sushi.sales.gathering import rows_within
from sushi.sales.sales import LINE, ORDER, Sales
from sushi.surprise.calendar import is_calendar
from sushi.wording import notebook_table

MOST_DRIVERS = 5
NARROWER = 2 / 3
"""An entry gives way to one of its parts that holds this much of its change."""
WORTH_NAMING = 0.1
"""As a share of the largest entry's change."""
TOP = -1


class Entry(NamedTuple):
    item: int | None
    """None for the lines that have no value at this level."""
    name: str
    level: str
    before: float
    after: float
    change: float
    has_parts: bool


@dataclass(frozen=True, eq=False)
class Sources:
    """One feature's items along its first branch. The coarsest have TOP as their parent."""

    feature: Feature
    items: pl.DataFrame
    """Those with lines in either period: item, name, value, level, parent, before and after."""
    totals: tuple[float, float]
    of_goods: bool
    bare_levels: frozenset[str]
    """Those whose values are codes, which tell a reader nothing."""

    def within(self, item: int = TOP) -> list[Entry]:
        """An item's parts, largest change first. They add up to its own figures, to the cent."""
        parts = self.items.filter(parent=item)
        own = self.totals if item == TOP else self.items.filter(item=item).select("before", "after").row(0)
        before, after = (
            in_cents(np.append(parts[side].to_numpy(), round(total - parts[side].sum(), 6)), round(total, 2))
            for side, total in zip(("before", "after"), own, strict=True)
        )
        parents = set(self.items["parent"])
        named = [
            *parts.select("item", "name", "level").rows(),
            (None, "Postage, fees or unnamed" if self.of_goods and item == TOP else "Not stated", ""),
        ]
        entries = [
            Entry(part, name, level, first, second, round(second - first, 2) + 0.0, part in parents)
            for (part, name, level), first, second in zip(named, before.tolist(), after.tolist(), strict=True)
            if first or second
        ]
        return sorted(entries, key=lambda entry: -abs(entry.change))

    def drivers(self) -> list[Entry]:
        """The few entries that moved most, each as narrow as it can be while it holds most of the move.

        None lies within another, so their changes can be added up.
        """
        found = [
            self._narrowed(entry) for entry in self.within()[: 2 * MOST_DRIVERS] if entry.item is not None
        ]
        found.sort(key=lambda entry: -abs(entry.change))
        return [e for e in found[:MOST_DRIVERS] if abs(e.change) > WORTH_NAMING * abs(found[0].change)]

    def path_to(self, item: int) -> list[tuple[int, str]]:
        """From the top level down to the item; empty if it has no lines in either period."""
        if (found := self.items.filter(item=item)).is_empty():
            return []
        return [*self.path_to(found["parent"][0]), (item, found["name"][0])]

    def to_frame(self) -> pl.DataFrame:
        """Every item at every level, largest change first."""
        figures = self.items.select(
            pl.lit(self.feature.name).alias("feature"), "level", "value", pl.col("before", "after").round(2)
        )
        return figures.with_columns(change=(pl.col("after") - pl.col("before")).round(2)).sort(
            pl.col("change").abs(), descending=True, maintain_order=True
        )

    def __repr__(self) -> str:
        largest = "; ".join(f"{entry.name} {entry.change:+,.0f}" for entry in self.drivers())
        return f"<The change by {self.feature.name}: {largest or 'none'}>"

    def _repr_html_(self) -> str:
        return notebook_table(f"The change by {self.feature.name}, largest first.", self.to_frame())

    def _narrowed(self, entry: Entry) -> Entry:
        narrowest = entry
        while narrowest.has_parts and narrowest.item is not None and entry.change:
            part = max(self.within(narrowest.item), key=lambda part: part.change / entry.change)
            if part.item is None or part.level in self.bare_levels or part.change / entry.change < NARROWER:
                break
            narrowest = part
        return narrowest


def follows_time(sales: Sales, feature: Feature) -> bool:
    """That a month's orders have that month as a trait, or its customers' recency, is no change."""
    spec = sales.description.features.get(feature.name)
    return is_calendar(sales.description, feature.name) or bool(spec and spec.summary)


def splitting_features(sales: Sales) -> list[Feature]:
    """Those that revenue can be split by: the goods, then the deepest hierarchies."""
    features = sales.catalog.features
    found = [
        position
        for position, feature in enumerate(features)
        if position == sales.product_feature
        or (
            not follows_time(sales, feature)
            and _line_items(sales, position, np.empty(0, np.int32)) is not None
        )
    ]
    found.sort(key=lambda p: (p != sales.product_feature, features[p].ordered, -len(features[p].branches[0])))
    return [features[position] for position in found]


def sources_of(sales: Sales, periods: Periods, name: str | None = None) -> Sources:
    """Net revenue or, without amounts, the number of purchase lines. By default among the goods."""
    features, catalog, lines = splitting_features(sales), sales.catalog, sales.lines
    feature = next((feature for feature in features if name in (None, feature.name)), None)
    if feature is None:
        others = f" Choose from: {', '.join(feature.name for feature in features)}." if features else ""
        raise SushiError(f"The change cannot be split by {f'“{name}”' if name else 'any trait'}.{others}")
    position = catalog.features.index(feature)
    parent = catalog.parents.firsts()
    sums: list[Floats] = []
    for period in (periods.before, periods.after):
        within = rows_within(lines, period)
        rows = np.arange(within.start, within.stop) if isinstance(within, slice) else within
        items = (
            lines.product[rows] if position == sales.product_feature else _line_items(sales, position, rows)
        )
        assert items is not None
        amounts = lines.amount[rows] if sales.has_money else lines.is_purchase[rows]
        own = np.roll(np.bincount(items + 1, amounts, len(catalog) + 1).astype(np.float64), -1)
        for level in reversed(range(len(feature.levels))):
            at = np.flatnonzero((catalog.feature == position) & (catalog.level == level))
            np.add.at(own, parent[at], own[at])
        sums.append(own)
    has_lines = (sums[0][:-1] != 0) | (sums[1][:-1] != 0)
    has_lines[catalog.lineages.take(np.flatnonzero(has_lines)).values] = True
    frame = catalog.frame.with_row_index("item").with_columns(
        parent=parent, before=sums[0][:-1], after=sums[1][:-1]
    )
    has_sums = (pl.col("before") != 0) | (pl.col("after") != 0)
    kept = frame.filter(pl.Series(has_lines), pl.col("level").is_in(feature.branches[0]) | has_sums)
    return Sources(
        feature,
        kept.drop("feature", "label"),
        (float(sums[0][TOP]), float(sums[1][TOP])),
        position == sales.product_feature,
        frozenset(frame.filter(catalog.bare_codes, feature=feature.name)["level"]),
    )


def _line_items(sales: Sales, feature: int, rows: np.ndarray) -> Positions | None:
    """Each line's item of the feature, or -1. None if a line can have several, as with tags."""
    found = []
    for grain, codes, items in sales.traits:
        is_its = sales.catalog.feature[items.values] == feature
        if is_its.any():
            item_of_code = np.full(items.n_rows + 1, -1, np.int32)
            item_of_code[items.owners()[is_its]] = items.values[is_its]
            found.append((grain, codes, item_of_code) if (item_of_code >= 0).sum() == is_its.sum() else None)
    if len(found) != 1 or found[0] is None:
        return None
    (grain, codes, item_of_code), ledger = found[0], sales.ledger
    if grain == LINE:
        is_in_file = rows < len(codes)
        own = np.where(is_in_file, item_of_code[codes[np.where(is_in_file, rows, 0)]], -1)
        if is_in_file.all() or sales.orders is None:
            return own
        # A refund's line has no row of its own, and takes after its order.
        of_order = np.full(len(sales.orders) + 1, -1, np.int32)
        of_order[ledger.lines.order[: len(codes)]] = item_of_code[codes]
        of_order[-1] = -1
        return np.where(is_in_file, own, of_order[ledger.lines.order[rows]])
    if grain == ORDER:
        return np.append(item_of_code[codes], -1)[ledger.lines.order[rows]]
    unit, owners = ledger.sides[grain]
    of_owner = np.full(len(ledger.ids[unit]) + 1, -1, np.int32)
    of_owner[owners] = item_of_code[codes]
    if (of_owner[owners] != item_of_code[codes])[owners >= 0].any():
        return None
    of_owner[-1] = -1
    return of_owner[ledger.owners(unit)[rows]]
