"""How alike two itemsets are: in who supports them (weight λ) and in what they say (weight 1 − λ)."""

from typing import NamedTuple

import numpy as np

from sushi.closures.index import ABSENT, ClosureIndex, find, first_slot, key_of
from sushi.compiled.arrays import Counts, Floats, Positions, Words, wide
from sushi.compiled.intrinsics import prefetch, span
from sushi.compiled.jit import helper, kernel
from sushi.compiled.ragged import Ragged, row
from sushi.lattice.containment import Lattice
from sushi.lattice.relevance import Weights, relevance

BATCH = 32
_IN_CACHE = 20_000
"""Up to so many itemsets lie in the processor's cache, and fetching them ahead only takes time."""


class Similarity(NamedTuple):
    """What it takes to compare one itemset, the anchor, with others. Not to be shared between threads."""

    lam: float
    counts: Counts
    relevance: Floats
    closures: Ragged
    lookup: ClosureIndex
    anchor_words: Words
    """The words of the anchor's closure; zero for all other items."""
    anchor: Positions
    """One entry: the anchor, or ABSENT."""
    common_keys: Words
    """Working memory for a batch of comparisons."""


def build_similarity(lattice: Lattice, lam: float, weights: Weights) -> Similarity:
    return Similarity(
        float(lam),
        np.require(lattice.itemsets.counts, np.int64, ["C", "W"]),
        relevance(lattice.itemsets, weights),
        lattice.closures,
        lattice.index,
        np.zeros_like(lattice.index.words),
        np.array([ABSENT], np.int32),
        np.empty((BATCH, 2), np.uint64),
    )


def similarities(similarity: Similarity, itemset: int, others: np.ndarray) -> Floats:
    """The similarity of one itemset to each of `others`."""
    values = np.empty(len(others))
    _compare_all(similarity, int(itemset), np.require(others, np.int32, ["C", "W"]), values)
    return values


@helper
def _blend(similarity: Similarity, supporters: int, union: int, common: int) -> float:
    """The definition. `supporters` counts the transactions that support either itemset."""
    shared_traits = 0.0 if common == ABSENT else similarity.relevance[common] / similarity.relevance[union]
    return similarity.lam * (similarity.counts[union] / supporters) + (1 - similarity.lam) * shared_traits


@helper
def along_chain(similarity: Similarity, general: int, specific: int) -> float:
    """The similarity of two itemsets of which one contains the other: they are union and common part."""
    return _blend(similarity, similarity.counts[general], specific, general)


@helper
def set_anchor(similarity: Similarity, itemset: int) -> None:
    if similarity.anchor[0] == itemset:
        return
    if similarity.anchor[0] != ABSENT:
        for item in row(similarity.closures, similarity.anchor[0]):
            similarity.anchor_words[item, 0] = similarity.anchor_words[item, 1] = 0
    for item in row(similarity.closures, itemset):
        similarity.anchor_words[item, 0] = similarity.lookup.words[item, 0]
        similarity.anchor_words[item, 1] = similarity.lookup.words[item, 1]
    similarity.anchor[0] = itemset


@helper
def anchor_implies(similarity: Similarity, item: int) -> bool:
    return similarity.anchor_words[item, 0] != 0


@helper
def to_anchor(similarity: Similarity, other: int) -> float:
    """The anchor's words, XORed over the other's closure, are the key of the common part."""
    low, high = key_of(similarity.anchor_words, row(similarity.closures, other))
    return _from_common_key(similarity, other, low, high)


@helper
def _from_common_key(similarity: Similarity, other: int, low: np.uint64, high: np.uint64) -> float:
    anchor, index, counts = similarity.anchor[0], similarity.lookup, similarity.counts
    if other == anchor:
        return 1.0
    if low == index.keys[anchor, 0] and high == index.keys[anchor, 1]:
        return along_chain(similarity, anchor, other)
    if low == index.keys[other, 0] and high == index.keys[other, 1]:
        return along_chain(similarity, other, anchor)
    union_low = index.keys[anchor, 0] ^ index.keys[other, 0] ^ low
    union = find(index, union_low, index.keys[anchor, 1] ^ index.keys[other, 1] ^ high)
    if union == ABSENT:
        return 0.0
    return _blend(similarity, counts[anchor] + counts[other] - counts[union], union, find(index, low, high))


@helper
def fetch_ahead(similarity: Similarity, itemset: int) -> None:
    prefetch(similarity.lookup.keys, itemset)
    prefetch(similarity.counts, itemset)
    prefetch(similarity.relevance, itemset)


@kernel
def _compare_all(similarity: Similarity, itemset: int, others: Positions, values: Floats) -> None:
    compare_all(similarity, itemset, others, values)


@helper
def compare_all(similarity: Similarity, itemset: int, others: Positions, values: Floats) -> None:
    """A comparison waits for memory four times in a row. Step by step for a batch, the waits overlap."""
    set_anchor(similarity, itemset)
    closures, index, common = similarity.closures, similarity.lookup, similarity.common_keys
    for start in range(0, len(others), BATCH):
        batch = span(others, start, min(start + BATCH, len(others)))
        ahead = len(batch) * (len(similarity.counts) > _IN_CACHE)
        for place in range(ahead):
            prefetch(closures.offsets, wide(batch[place]))
            fetch_ahead(similarity, wide(batch[place]))
        for place in range(ahead):
            prefetch(closures.values, closures.offsets[batch[place]])
        for place in range(len(batch)):
            common[place, 0], common[place, 1] = key_of(similarity.anchor_words, row(closures, batch[place]))
        for turn in range(2):
            for place in range(ahead):
                union = index.keys[itemset, 0] ^ index.keys[batch[place], 0] ^ common[place, 0]
                for slot in (first_slot(index, common[place, 0]), first_slot(index, union)):
                    if turn == 0:
                        prefetch(index.slots, wide(slot))
                    else:
                        fetch_ahead(similarity, wide(index.slots[slot]))
        for place in range(len(batch)):
            values[start + place] = _from_common_key(
                similarity, wide(batch[place]), common[place, 0], common[place, 1]
            )
