"""The features of a very wide table that are worth searching: mining's time grows with their square."""

from collections.abc import Collection

import numpy as np

from sushi.compiled.arrays import Flags
from sushi.insights.sampling import draw
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of, unpack

MOST_FEATURES = 100
SAMPLE = 4000
MIN_HOLDERS = 20
_BLOCK = 1024


def least_linked(data: Dataset, unused: Collection[str]) -> set[str]:
    """The features beyond the `MOST_FEATURES` that have the strongest link to another one.

    A link is the correlation of two items, in a sample. A feature with several values at once always stays,
    since those go with each other.
    """
    catalog, who = data.catalog, membership_of(data)
    is_used: Flags = np.array([feature.name not in unused for feature in catalog.features], np.bool_)
    if is_used.sum() <= MOST_FEATURES:
        return set()
    rows = np.flatnonzero(draw(data.ids, "screening", 1) < SAMPLE / len(data))
    is_common = np.minimum(who.counts, len(data) - who.counts) * len(rows) >= MIN_HOLDERS * len(data)
    items = np.flatnonzero((is_used & who.single_valued)[catalog.feature] & is_common)
    held = np.empty((len(items), len(rows)), np.float32)
    for place, item in enumerate(items.tolist()):
        held[place] = unpack(who.item(item), len(data))[rows]
    held -= held.mean(axis=1, keepdims=True)
    held /= np.maximum(np.linalg.norm(held, axis=1, keepdims=True), 1e-6)
    features, strongest = catalog.feature[items], np.zeros(len(items), np.float32)
    for start in range(0, len(items), _BLOCK):
        block = slice(start, start + _BLOCK)
        links = (held[block] @ held[start:].T) * (features[block, None] != features[start:])
        strongest[block] = np.maximum(strongest[block], links.max(axis=1))
        strongest[start:] = np.maximum(strongest[start:], links.max(axis=0))
    scores = np.where(who.single_valued, 0.0, 2.0)
    np.maximum.at(scores, features, strongest.round(4))
    ranked = np.flatnonzero(is_used)[np.argsort(-scores[is_used], kind="stable")]
    return {catalog.features[position].name for position in ranked[MOST_FEATURES:]}
