"""What there is to say about a cluster's itemsets: how they differ, their totals, and finding one by name."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Counts, Flags, Floats, Positions
from sushi.compiled.jit import kernel
from sushi.compiled.ragged import Ragged, row
from sushi.lattice.containment import Lattice
from sushi.mining.itemsets import Itemsets
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of, pack, size, total

JOINTS = {"+", "&", "/", "|", "-", "and", "with", "plus"}
"""What people type between the traits of a pattern."""


class Difference(NamedTuple):
    item: int
    members: int


def differences(
    lattice: Lattice, representative: int, members: np.ndarray
) -> tuple[list[Difference], list[Difference]]:
    """The items that members add to the representative, and those of its items that they lack.

    Each comes with the number of members that do so, commonest first.
    """
    items, n_items = lattice.itemsets.items, len(lattice.itemsets.catalog)
    added = _tally(items, members, n_items)
    added[lattice.closures.row(representative)] = 0
    own, dropped = items.row(representative), np.zeros(n_items, np.int64)
    dropped[own] = len(members) - _tally(lattice.closures, members, n_items)[own]
    return _commonest_first(added), _commonest_first(dropped)


def _commonest_first(counts: np.ndarray) -> list[Difference]:
    items = np.flatnonzero(counts)
    items = items[np.argsort(-counts[items], kind="stable")]
    return list(map(Difference, items.tolist(), counts[items].tolist()))


def _tally(lists: Ragged, rows: np.ndarray, n_items: int) -> Counts:
    """Per item, in how many of these rows it stands."""
    counts = np.zeros(n_items, np.int64)
    _count_values(lists, np.require(rows, np.int32, ["C", "W"]), counts)
    return counts


@kernel
def _count_values(lists: Ragged, rows: Positions, counts: Counts) -> None:
    for position in rows:
        for value in row(lists, position):
            counts[value] += 1


def supporters_totals(data: Dataset, patterns: Ragged, amounts: Floats) -> tuple[Floats, Counts]:
    """Per pattern, the sum of its supporters' amounts, and for how many of them the amount is known."""
    who, is_known = membership_of(data), np.isfinite(amounts)
    known, amounts = pack(is_known), np.where(is_known, amounts, 0)
    sums, counts = np.empty(patterns.n_rows), np.empty(patterns.n_rows, np.int64)
    for place in range(patterns.n_rows):
        supporters = who.itemset(patterns.row(place)) & known
        sums[place], counts[place] = total(supporters, amounts), size(supporters)
    return sums, counts


def search(itemsets: Itemsets, text: str, among: Positions) -> Positions:
    """The itemsets in whose labels every word of `text` stands.

    The most whole words come first ("house" before "Householder"), then the shortest and commonest.
    """
    labels = itemsets.catalog.frame["label"].str.to_lowercase()
    matches, whole_words = np.ones(len(itemsets), np.bool_), np.zeros(len(itemsets), np.int64)

    def having(pattern: str) -> Flags:
        return itemsets.items.any(labels.str.contains(pattern).to_numpy(writable=True))

    words = re.findall(r"[^\s·,;›]+", re.sub(r"(?<=\w)[+&](?=\s*\w)", " ", text.lower()))
    for word in map(pl.escape_regex, [word for word in words if word not in JOINTS] or words):
        matches &= having(word)
        whole_words += having(rf"(?:^|\W){word}(?:$|\W)")
    found = among[matches[among]]
    return found[np.lexsort((-itemsets.counts[found], itemsets.items.lengths()[found], -whole_words[found]))]
