"""One fact in several columns is one trait: "no internet service", said again under every online extra."""

import re
from collections import defaultdict
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from sushi.compiled.arrays import Flags, Floats, Positions
from sushi.inference.names import spaced
from sushi.mining.itemsets import Itemsets
from sushi.sales.catalog import Catalog
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of
from sushi.sales.parts import InParts, census_of

MIN_SIDE = 20
"""With fewer than this having or lacking it, two traits can coincide by chance."""
NOT_APPLICABLE = {"none", "n a", "not applicable", "nonexistent", "never"}

_facts: WeakKeyDictionary[InParts, Positions] = WeakKeyDictionary()
_briefer: WeakKeyDictionary[Itemsets, dict[int, set[int]]] = WeakKeyDictionary()


def facts(data: InParts) -> Positions:
    """For each item, the first that says the same: exactly the same transactions have it, and the wording
    shows that to be by construction. That all retired customers happen to be over 65 is still two traits."""
    if data not in _facts:
        counts, sums = data.summed(partial(_fingerprints, 2**52 // max(len(data), 1)))
        _, first, fact = np.unique(
            np.column_stack([counts, sums]), axis=0, return_index=True, return_inverse=True
        )
        is_sure = np.minimum(counts, len(data) - counts) >= MIN_SIDE
        fact = np.where(is_sure, first[fact.ravel()], np.arange(len(counts)))
        catalog, found = data.catalog, np.arange(len(counts), dtype=np.int32)
        twins = pl.DataFrame({"fact": fact}).with_row_index().filter(pl.col("fact").is_duplicated())
        for items in twins.group_by("fact").agg("index")["index"].to_list():
            if _is_by_construction(catalog, items):
                found[items] = items[0]
        _facts[data] = found
    return _facts[data]


def _fingerprints(most: int, part: Dataset) -> Floats:
    """Whole numbers add up exactly, and two different sets of transactions all but never to the same."""
    who, weights = membership_of(part), np.random.default_rng(len(part)).integers(0, most, len(part))
    return np.array(who.item_sums(who.everyone, weights.astype(np.float64)))


def without_echoes(itemsets: Itemsets, items: list[int]) -> list[int]:
    """For a pattern's name: of each fact the briefest trait. The counts of pairs show who has the same."""
    if itemsets not in _briefer:
        catalog, briefer = itemsets.catalog, defaultdict(set)
        places = np.flatnonzero(itemsets.items.lengths() == 2)
        pairs, counts = itemsets.items.take(places).values.reshape(-1, 2), itemsets.counts[places]
        are_same = (itemsets.item_counts[pairs] == counts[:, None]).all(axis=1) & (counts >= MIN_SIDE)
        for pair in pairs[are_same].tolist():
            if _is_by_construction(catalog, pair):
                brief, echo = sorted(pair, key=lambda item: (len(catalog.values[item]), item))
                briefer[echo].add(brief)
        _briefer[itemsets] = dict(briefer)
    return [item for item in items if _briefer[itemsets].get(item, set()).isdisjoint(items)]


def _is_by_construction(catalog: Catalog, items: list[int]) -> bool:
    """Whether a value is a phrase that another column has too, names another column, or
    says "does not apply"."""
    values = [spaced(value) for value in catalog.values.gather(items)]
    columns = [spaced(catalog.features[position].name) for position in catalog.feature[items]]
    phrases = [value for value in values if " " in value and not re.search(r"\d", value)]
    return len(set(columns)) > 1 and (
        len(set(phrases)) < len(phrases)
        or not NOT_APPLICABLE.isdisjoint(values)
        or any(
            f" {other} " in f" {value} "
            for value, own in zip(values, columns, strict=True)
            for other in set(columns) - {own}
        )
    )


def same_fact(data: Dataset, items: Flags) -> Flags:
    """These items, and all that say the same."""
    return np.isin(facts(data), facts(data)[items])


def echoes(data: InParts, among: Flags | None = None) -> Flags:
    """The values of plain columns that only repeat another feature's. Of each fact the
    shortest value stays."""
    catalog, fact = data.catalog, facts(data)
    repeated = np.bincount(fact, minlength=len(fact))[fact] > 1
    items = np.flatnonzero(repeated if among is None else repeated & among)
    is_flat = np.array([len(feature.levels) == 1 for feature in catalog.features], np.bool_)
    is_plain = (is_flat & census_of(data).single_valued)[catalog.feature]
    frame = pl.DataFrame(
        {
            "item": items,
            "fact": fact[items],
            "is_plain": is_plain[items],
            "length": catalog.values.gather(items).str.len_chars(),
        }
    )
    later = frame.sort("is_plain", "length", "item").filter(~pl.col("fact").is_first_distinct(), "is_plain")
    return np.isin(np.arange(len(catalog)), later["item"].to_numpy())
