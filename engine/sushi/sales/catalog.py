"""The items of a data set: every value of every feature at every level, and how they roll up."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import wording
from sushi.compiled.arrays import Flags, Positions
from sushi.compiled.jit import helper, kernel
from sushi.compiled.ragged import Ragged, row
from sushi.errors import SushiError

_CODE = r"^(?:\S*\d\S*\d\S*|[\d\W]*)$"
_MOST_RANGES = 20


class Item(NamedTuple):
    """An item by name, as it stands in files, links and saved work."""

    feature: str
    level: str
    value: str


@dataclass(frozen=True)
class Feature:
    """A feature and the shape of its hierarchy."""

    name: str
    branches: tuple[tuple[str, ...], ...]
    """Chains of level names, finest first. A plain column is one branch of one level."""
    columns: tuple[str, ...] = ()
    """The source columns that it is made from, so that an outcome is never explained by itself."""
    ordered: bool = False
    """Whether its values have a natural order, as bins and months do. Its items then follow that order."""
    favourites_of: str | None = None
    """The feature of which this one holds only each customer's favourites."""

    @property
    def title(self) -> str:
        return "Yes-or-no traits" if self.is_ticks else wording.titled(self.name)

    @property
    def is_ticks(self) -> bool:
        """Whether it gathers yes-or-no columns, whose names are then its values."""
        return self.name == "has" and self.levels == ("item",)

    def above(self, level: str) -> tuple[str, ...]:
        """The levels directly coarser than `level`."""
        steps = (step for branch in self.branches for step in pairwise(branch))
        return tuple(dict.fromkeys(coarser for finer, coarser in steps if finer == level))

    def depth(self, level: str) -> int:
        """The length of the longest chain of levels above `level`."""
        return max((self.depth(coarser) + 1 for coarser in self.above(level)), default=0)

    @cached_property
    def levels(self) -> tuple[str, ...]:
        """All levels, each after those above it."""
        names = dict.fromkeys(level for branch in self.branches for level in branch)
        return tuple(sorted(names, key=self.depth))


@dataclass(frozen=True, eq=False)
class Catalog:
    """Item i is entry i of each array.

    Items are ordered by feature, then level (coarsest first), then name or natural order. So an item follows
    its ancestors, and the order depends on names alone, never on the order of rows.
    """

    features: tuple[Feature, ...]
    feature: Positions
    level: Positions
    """A position in the feature's `levels`."""
    values: pl.Series
    """Unique within a level: a name is qualified, as in "Springfield (Ohio)", only where two clash."""
    parents: Ragged
    """The nearest known value above, once per branch, in the order of the branches."""
    codes: pl.Series | None = None
    """For products that are shown by name, their code, which stays when they are renamed; else null."""

    def __len__(self) -> int:
        return len(self.feature)

    @cached_property
    def lineages(self) -> Ragged:
        """Each item's closure, ascending: its ancestors, then the item itself."""
        widest = max((len(feature.levels) for feature in self.features), default=1)
        lineages = Ragged(np.zeros(len(self) + 1, np.int64), np.empty(len(self) * widest, np.int32))
        _trace_lineages(self.parents, lineages)
        return Ragged(lineages.offsets, lineages.values[: lineages.offsets[-1]].copy())

    @property
    def level_ids(self) -> Positions:
        """Each item's level, numbered through all features."""
        first_level = np.cumsum([0, *(len(feature.levels) for feature in self.features)], dtype=np.int32)
        return first_level[self.feature] + self.level

    @property
    def is_finest(self) -> Flags:
        """Which items have nothing below them."""
        return np.bincount(self.parents.values, minlength=len(self)) == 0

    def under(self, items: Iterable[int]) -> Flags:
        """Which items are one of `items` or roll up to one."""
        wanted = np.zeros(len(self), np.bool_)
        wanted[list(items)] = True
        return self.lineages.any(wanted)

    @cached_property
    def frame(self) -> pl.DataFrame:
        """One row per item: feature, level, value, `name` (unique within the feature), and the `label` for
        people. `key` is the label with the columns' own names, by which programs know an item.
        """
        levels = pl.Series([level for feature in self.features for level in feature.levels], dtype=pl.String)
        own = [(f.name[:1].upper() + f.name[1:]).replace("_", " ") for f in self.features]
        titles = [f.title for f in self.features]
        titles = [
            title if titles.count(title) == 1 else name for title, name in zip(titles, own, strict=True)
        ]
        frame = pl.DataFrame(
            {
                "feature": pl.Series([f.name for f in self.features], dtype=pl.String).gather(self.feature),
                "level": levels.gather(self.level_ids),
                "value": self.values,
            }
        )
        name = (
            pl.when(pl.struct("feature", "value").is_duplicated())
            .then(pl.format("{} ({})", "value", "level"))
            .otherwise("value")
        )
        frame = frame.with_columns(name=name)
        if len(self.features) < 2:
            return frame.with_columns(label="name", key="name")
        label, key = (pl.Series(each).gather(self.feature) + ": " + frame["name"] for each in (titles, own))
        frame = frame.with_columns(label=label, key=key)
        ticks = {
            value: f"{wording.titled(value)}: yes"
            for position, feature in enumerate(self.features)
            if feature.is_ticks
            for value in self.values.filter(self.feature == position)
            if value in feature.columns
        }
        said = pl.when(pl.col("feature") == "has").then(
            pl.col("value").replace_strict(ticks, default=None, return_dtype=pl.String)
        )
        return frame.with_columns(said.fill_null(pl.col(each)).alias(each) for each in ("name", "label"))

    @cached_property
    def bare_codes(self) -> Flags:
        """The items of levels whose values are mostly numbers or codes, and so tell a reader nothing. Only
        those with a level above count: where codes are all there is, they have to do."""
        level = self.level_ids
        # A handful of short figures, such as "14-17" or "3", are ranges or counts.
        may_be = (np.bincount(level)[level] > _MOST_RANGES) | self.values.str.contains(r"\d{4}").to_numpy()
        is_code = self.values.str.contains(_CODE).to_numpy() & may_be
        is_ordered = np.array([feature.ordered for feature in self.features], np.bool_)[self.feature]
        return (2 * np.bincount(level, is_code) > np.bincount(level))[level] & (self.level > 0) & ~is_ordered

    def __repr__(self) -> str:
        chains = (f"{f.name}: {' › '.join(branch)}" for f in self.features for branch in f.branches)
        return "\n  ".join([f"A catalog of {len(self):,} items, which .frame lists.", *chains])

    def level_sizes(self) -> pl.DataFrame:
        """One row per feature and level, with its number of `items`."""
        return self._level_sizes

    @cached_property
    def _level_sizes(self) -> pl.DataFrame:
        return self.frame.group_by("feature", "level", maintain_order=True).len("items")

    def item(self, position: int) -> Item:
        return Item(*self.frame.row(int(position))[:3])

    def label(self, position: int) -> str:
        """As in "Income: $50k and over"; with a single feature, the value alone."""
        return self.frame["label"][int(position)]

    def pattern(self, items: Iterable[int]) -> str:
        """As in "Income: $50k and over · Home: house"."""
        return " · ".join(self.label(item) for item in sorted(items))

    def patterns(self, itemsets: Ragged) -> pl.Series:
        """`pattern` for every row at once. No row may be empty."""
        return itemsets.lists_of(self.frame["label"]).list.join(" · ").alias("pattern")

    def path(self, position: int) -> list[str]:
        """The values from the top of the item's first branch down to it, as in ["Drinks", "Beer"]."""
        parents = self.parents.row(position)
        return [*(self.path(parents[0]) if len(parents) else []), self.values[int(position)]]

    def find(self, item: Item) -> int:
        """The position of a named item."""
        found = self.frame.with_row_index().filter(feature=item.feature, level=item.level, value=item.value)
        if found.is_empty():
            raise SushiError(f"The data has no {item.level} “{item.value}” under {item.feature}.")
        return found["index"][0]


@helper
def _insert_once(values: Positions, start: int, end: int, item: int) -> int:
    """Puts `item` in its place within `values[start:end]`, unless it is there. Returns the new end."""
    place = end
    while place > start and values[place - 1] > item:
        place -= 1
    if place > start and values[place - 1] == item:
        return end
    for later in range(end, place, -1):
        values[later] = values[later - 1]
    values[place] = item
    return end + 1


@kernel
def _trace_lineages(parents: Ragged, lineages: Ragged) -> None:
    """Parents come first, so an item's lineage is the sorted union of theirs, plus itself."""
    values, end = lineages.values, 0
    for item in range(len(parents.offsets) - 1):
        start = end
        for parent in row(parents, item):
            for ancestor in row(lineages, parent):
                end = _insert_once(values, start, end, ancestor)
        values[end] = item
        end += 1
        lineages.offsets[item + 1] = end
