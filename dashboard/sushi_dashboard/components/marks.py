"""Clusters as the browser draws them, whether as tiles or as nodes: columns of numbers, and a few names."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from sushi import wording
from sushi.insights.echoes import without_echoes
from sushi.memory import remembered
from sushi.mining.itemsets import Itemsets
from sushi.sales.catalog import Catalog
from sushi.summaries.navigation import Navigator

NO_PATTERN = -1
MOSTLY = 0.8

Trait = tuple[str, str]
"""A label in two parts, as in ("Income:", "high"); with a single feature the first is empty."""


class Marks(NamedTuple):
    """One entry per cluster. A group of clusters, such as "Other", has NO_PATTERN as its representative."""

    group: list[int]
    parent: list[int]
    representative: np.ndarray
    size: np.ndarray
    cohesion: np.ndarray
    clusters: list[int]
    """How many clusters it holds: 1, but for a group of them."""
    captions: list[str] | None = None
    """What to say of each in place of its support."""


def marks_of(navigator: Navigator, groups: Sequence[int], parents: Sequence[int]) -> Marks:
    nodes, known = navigator.hsummary.forest.nodes, np.maximum(groups, 0)
    scores = nodes.scores.take(known)
    marks = Marks(
        list(groups),
        list(parents),
        nodes.representative[known],
        scores.size,
        scores.cohesion(),
        [1] * len(groups),
    )
    for place in np.flatnonzero(np.less(groups, 0)).tolist():
        marks.representative[place] = NO_PATTERN
        marks.size[place] = navigator.size(groups[place])
        marks.clusters[place] = len(navigator.nodes(groups[place]))
    return marks


class Traits(dict[int, Trait]):
    """Items' labels, by their position in the catalog.

    Each is looked up in the catalog once, which takes longer than all else that a click does with it.
    """

    def __init__(self, catalog: Catalog) -> None:
        self.names, self.labels = catalog.frame["name"], catalog.frame["label"]

    def __missing__(self, item: int) -> Trait:
        name = self.names[item]
        self[item] = self.labels[item].removesuffix(name).strip(), name
        return self[item]


@remembered()
def traits_of(catalog: Catalog) -> Traits:
    return Traits(catalog)


def pattern_text(itemsets: Itemsets, position: int) -> str:
    return items_text(itemsets.catalog, without_echoes(itemsets, itemsets.items.row(position).tolist()))


def items_text(catalog: Catalog, items: Iterable[int]) -> str:
    """As in "Lives in: Loft, Harbourside · Earns: high"."""
    traits = traits_of(catalog)
    return " · ".join(
        " ".join(trait).lstrip() for trait in by_feature(traits[item] for item in sorted(items))
    )


def by_feature(traits: Iterable[Trait]) -> list[Trait]:
    """Names each feature once, as in ("Lives in:", "Loft, Harbourside"). Traits that name none stay apart."""
    grouped: dict[str | int, Trait] = {}
    for place, (feature, value) in enumerate(traits):
        key = feature if feature.endswith(":") else place
        grouped[key] = feature, f"{grouped[key][1]}, {value}" if key in grouped else value
    return list(grouped.values())


def ever_shorter(traits: Sequence[Trait]) -> list[list[Trait]]:
    """A name, then the same without its last trait, and so on. The browser takes the first that fits."""
    return [by_feature(traits[:kept]) for kept in range(len(traits), 0, -1)]


def share_text(itemsets: Itemsets, count: int) -> str:
    """As in " (6.2%)". Nothing for a list from another miner that does not say out of how many."""
    return f" ({wording.percent(count / max(itemsets.transactions, 1))})" if itemsets.total_known else ""


def support_text(itemsets: Itemsets, count: int) -> str:
    return wording.counted(count, itemsets.unit) + share_text(itemsets, count)


def drawable(itemsets: Itemsets, marks: Marks, total: int, is_nested: bool = False) -> dict[str, Any]:
    """What assets/marks.js reads, with every figure in words. `total` is the whole summary's patterns.

    Traits come rarest first, so that a label without room for all keeps the most telling. Marks that are
    nested lie inside the first, or inside one of those, and are named by what sets them apart from it.
    """
    positions = np.maximum(marks.representative, 0)
    items = itemsets.items.take(positions)
    ordered = items.values[
        np.lexsort((items.values, itemsets.item_counts[items.values], items.owners()))
    ].tolist()
    own_items = [
        without_echoes(itemsets, ordered[start:end]) if position >= 0 else []
        for (start, end), position in zip(pairwise(items.offsets.tolist()), marks.representative, strict=True)
    ]
    traits = _brief_traits(itemsets.catalog, own_items)
    whole = [
        [traits[item] for item in own] or [("", _group_name(marks, place))]
        for place, own in enumerate(own_items)
    ]
    labels, items_of = list(whole), dict(zip(marks.group, own_items, strict=True))
    for place, (own, parent) in enumerate(zip(own_items, marks.parent, strict=True)):
        if is_nested and place and own:
            naming = _distinctive_first if parent == marks.group[0] else _difference
            labels[place] = naming(own, items_of[parent], traits)
    return {
        "group": marks.group,
        "parent": marks.parent,
        "size": marks.size.tolist(),
        "items": own_items,
        "words": [_words(itemsets, marks, place, total) for place in range(len(marks.group))],
        "traits": [by_feature(name) for name in whole],
        "names": [ever_shorter(label) for label in labels],
    }


def _group_name(marks: Marks, place: int) -> str:
    group = marks.group[place]
    if group != -1:
        return "Other"
    return "All patterns" if place == 0 and marks.parent[place] == group else "All the rest"


def _distinctive_first(own: list[int], outer: list[int], traits: dict[int, Trait]) -> list[Trait]:
    """What sets a tile apart from the cluster around it comes first, and so outlasts a shortened label."""
    return [traits[item] for item in sorted(own, key=outer.__contains__)]


def _difference(own: list[int], outer: list[int], traits: dict[int, Trait]) -> list[Trait]:
    """A tile inside another goes by how it differs from that one, where that is shorter."""
    changes = [
        (sign + traits[item][0], traits[item][1])
        for sign, items, others in (("+", own, outer), ("−", outer, own))
        for item in items
        if item not in others
    ]
    return changes if 0 < len(changes) < len(own) else [traits[item] for item in own]


def _brief_traits(catalog: Catalog, patterns: list[list[int]]) -> dict[int, Trait]:
    """Without what one picture does not need: the qualifier of a name that stands in it once, and the "Buys:"
    of a picture that holds hardly anything but goods.
    """
    items, traits = sorted({item for pattern in patterns for item in pattern}), traits_of(catalog)
    bare = list(zip((traits[item][0] for item in items), catalog.values.gather(items), strict=True))
    if len(catalog.features) > 1:  # where a label without a heading is a whole phrase, as in "Loan: yes"
        bare = [pair if pair[0] else traits[item] for item, pair in zip(items, bare, strict=True)]
    uses = Counter(bare)
    features = Counter(traits[item][0] for pattern in patterns for item in pattern)
    [(usual, count)] = features.most_common(1) or [("", 0)]
    is_goods = any(sum(traits[item][0] == usual for item in pattern) > 1 for pattern in patterns)
    unsaid = usual if is_goods and count >= MOSTLY * features.total() else ""
    return {
        item: (
            "" if feature == unsaid else feature,
            value if uses[feature, value] == 1 else traits[item][1],
        )
        for item, (feature, value) in zip(items, bare, strict=True)
    }


def _words(itemsets: Itemsets, marks: Marks, place: int, total: int) -> list[str]:
    """A mark's caption, its number of patterns, and then the lines of its hover text."""
    size, position = int(marks.size[place]), marks.representative[place]
    patterns = wording.counted(size, "pattern")
    if position == NO_PATTERN:
        clusters, share = wording.counted(marks.clusters[place], "cluster"), wording.percent(size / total)
        held = patterns if size == total else f"{share} of the patterns"
        return [f"{clusters} with {held}", patterns, clusters, f"{patterns} ({share})"]
    count = int(itemsets.counts[position])
    support, share = support_text(itemsets, count), share_text(itemsets, count).strip(" ()")
    caption = f"{share} of {wording.plural(itemsets.unit)}" if share else support
    if marks.captions:
        caption = support = marks.captions[place]
    return [caption, patterns, support, *[f"{patterns}, cohesion {marks.cohesion[place]:.2f}"] * (size > 1)]
