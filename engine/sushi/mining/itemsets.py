"""Frequent itemsets: the one form that every miner returns."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Counts, Flags
from sushi.compiled.ragged import Ragged
from sushi.errors import SushiError
from sushi.sales.catalog import Catalog
from sushi.sales.dataset import Dataset
from sushi.sales.parts import InParts
from sushi.wording import NOTEBOOK_ROWS, notebook_table

if TYPE_CHECKING:
    import pandas as pd


class Pass(NamedTuple):
    """What a level-wise miner did for one length."""

    length: int
    generated: int
    pruned: int
    """Candidates dropped uncounted: for an infrequent subset, or for pairing an item with its ancestor."""
    frequent: int


@dataclass(frozen=True, eq=False, repr=False)
class Itemsets:
    """Itemset i is row i of `items` and entry i of `counts`.

    The order is canonical: items are ranked rarest first, then finest first, then by name, and itemsets are
    in dictionary order of their ranks. It depends on neither row order, miner, threshold nor thread count.
    """

    catalog: Catalog
    unit: str
    transactions: int
    items: Ragged
    """Each itemset's items, in no promised order. None is an ancestor of another."""
    counts: Counts
    item_counts: Counts
    """The count of every item of the catalog, frequent or not; 0 where it is unknown."""
    min_count: int
    max_length: int | None = None
    kind: Literal["all", "closed", "maximal", "imported"] = "all"
    total_known: bool = True
    """False for a file that does not say how many there were: `transactions` is then a lower bound."""
    notes: tuple[str, ...] = ()
    """What reading them from a file assumed."""
    selected: Flags | None = None
    """Which items of the catalog were mined, if only some features or levels were."""
    passes: tuple[Pass, ...] = ()
    is_automatic: bool = False
    """Whether the threshold was chosen for the user."""
    data: Dataset | None = None
    """What they were mined from, where that is at hand. It is not pickled with them."""
    parts: InParts | None = None
    """The same, where it lies on a cluster."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"data": None, "parts": None}

    def __len__(self) -> int:
        return len(self.counts)

    def __repr__(self) -> str:
        return f"<{len(self):,} itemsets ({self.kind}), count ≥ {self.min_count:,} of {self.transactions:,}>"

    def _repr_html_(self) -> str:
        commonest = np.argsort(-self.counts, kind="stable")[:NOTEBOOK_ROWS]
        shown = replace(self, items=self.items.take(commonest), counts=self.counts[commonest])
        return notebook_table(f"{repr(self)[1:-1]}, commonest first", shown.to_frame(), len(self))

    def where(self, kept: Flags) -> "Itemsets":
        if kept.all():
            return self
        return replace(self, items=self.items.take(np.flatnonzero(kept)), counts=self.counts[kept], passes=())

    def at_least(self, min_count: int) -> "Itemsets":
        """Those that a higher threshold keeps."""
        if min_count <= self.min_count:
            return self
        return replace(self.where(self.counts >= min_count), min_count=min_count, is_automatic=False)

    def count_of(self, items: Iterable[int | str]) -> int | None:
        """The count of any itemset, given by labels or positions; None if it is not frequent.

        It is the largest count among those that contain it, so the closed itemsets are enough.
        """
        if self.kind == "maximal":
            raise SushiError(
                "Maximal itemsets do not tell the counts of others. Mine the closed ones instead."
            )
        containing = np.ones(len(self), np.bool_)
        for item in [items] if isinstance(items, str) else items:
            containing &= self.items.any(self.catalog.under([self._position(item)]))
        return int(self.counts[containing].max()) if containing.any() else None

    def to_frame(self) -> pl.DataFrame:
        """Per itemset: `support` and `itemsets` (a list of labels) as in mlxtend, `count` and `length`."""
        counts = pl.Series(self.counts)
        return pl.DataFrame(
            {
                "support": counts
                / (self.transactions if self.total_known else pl.Series([None], dtype=pl.Int64)),
                "itemsets": self.items.lists_of(self.catalog.frame["key"]),
                "count": counts,
                "length": self.items.lengths(),
            }
        )

    def to_pandas(self) -> "pd.DataFrame":
        """`to_frame` with frozensets, which mlxtend's own functions take. Needs pandas."""
        import pandas as pd

        frame = self.to_frame()
        sets = [frozenset(labels) for labels in frame["itemsets"].to_list()]
        return pd.DataFrame(
            {name: sets if name == "itemsets" else frame[name].to_numpy() for name in frame.columns}
        )

    def _position(self, item: int | str) -> int:
        position = self.catalog.frame["key"].index_of(item) if isinstance(item, str) else item
        if position is None:
            raise SushiError(f"No item is labelled “{item}”. Labels are as in `to_frame()`.")
        return position
