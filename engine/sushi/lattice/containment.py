"""The containment lattice: which itemsets are one step more general than which."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sushi.closures.index import (
    ClosureIndex,
    find_closure,
)
from sushi.closures.irregular import direct_containment
from sushi.closures.order import closed_among, maximal_among, order_of
from sushi.compiled.arrays import Flags, Positions
from sushi.compiled.ragged import Ragged
from sushi.mining.itemsets import Itemsets


@dataclass(frozen=True, eq=False)
class Lattice:
    """Itemsets with their closures (items plus all ancestors) and direct containments."""

    itemsets: Itemsets
    closures: Ragged
    """In no promised order within a row."""
    index: ClosureIndex
    parents: Ragged
    """Per itemset, the more general ones that it directly contains."""

    def __len__(self) -> int:
        return len(self.itemsets)

    @property
    def n_arcs(self) -> int:
        return len(self.parents.values)

    @cached_property
    def closed(self) -> Flags:
        """Whether nothing more specific has the same count."""
        return closed_among(self.parents, self.itemsets.counts)

    @cached_property
    def maximal(self) -> Flags:
        """Whether nothing more specific is frequent."""
        return maximal_among(self.parents)

    def find(self, items: Iterable[int]) -> int:
        """The position of the itemset that has these items, or -1."""
        closure = np.unique(self.itemsets.catalog.lineages.take(np.fromiter(items, np.int32)).values)
        return find_closure(self.index, closure)


def build_lattice(itemsets: Itemsets, threads: int | None = None) -> Lattice:
    return Lattice(itemsets, *order_of(itemsets.items, itemsets.catalog, threads))


def arcs_among(lattice: Lattice, positions: np.ndarray) -> tuple[Positions, Positions]:
    """Direct containment among some itemsets alone: the general and the specific end of each arc.

    The ends are places in `positions`.
    """
    parents = direct_containment(lattice.closures.take(positions), lattice.index.words)
    return parents.values, parents.owners()
