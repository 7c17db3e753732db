"""Features that predict an outcome so well that they are probably known only after it.

The length of a sales call tells who bought, but nobody can be chosen for a call by it.
"""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from sushi.compiled.arrays import Flags, Floats, Words
from sushi.errors import SushiError
from sushi.insights.outcomes.halves import Halves, split
from sushi.insights.outcomes.target import Target, target_of
from sushi.insights.outcomes.targeting import is_targeting
from sushi.insights.volume import range_of_goods
from sushi.sales.catalog import Catalog
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of, pack, size, unpack

STRONG, NEARLY_PERFECT = 0.5, 0.9
FAR_AHEAD = 1.5
"""A strong feature is suspected when it has this many times the strength of all unsuspected ones."""
MOST_OUTCOMES = 2
MIN_CERTAIN = 30
"""So is a feature with a value that this many have, all with the outcome."""


class Strength(NamedTuple):
    feature: str
    strength: float
    """How well it alone ranks yes above no: 0 is chance, 1 perfect (2·AUC − 1)."""
    suspicious: bool
    targeting: bool
    """Whether it says whom a campaign was aimed at."""


def strengths(data: Dataset, target: Target, halves: Halves) -> list[Strength]:
    """Every feature that is not derived from the target, strongest first."""
    who, catalog = membership_of(data), data.catalog
    yes = _high_half(target)
    # Per part, those with and without the outcome. Each item's counts end with the number of all of them.
    sides = [part & side for part in (halves.choosing, halves.checking) for side in (yes, ~yes)]
    tallies = np.array([np.append(who.item_counts(bits), size(bits)) for bits in sides], float)
    totals = tallies[:, -1:]
    all_yes, all_no = tallies[0] + tallies[2], tallies[1] + tallies[3]
    certain = target.is_rate & (all_yes >= MIN_CERTAIN) & (all_no == 0) & (all_yes[-1] <= all_no[-1])

    found, starts = [], np.searchsorted(catalog.feature, np.arange(len(catalog.features) + 1))
    for position, feature in enumerate(catalog.features):
        items = np.arange(starts[position], starts[position + 1])
        items = items[~target.derived[items]]
        if not len(items):
            continue
        if who.single_valued[position]:
            levels = [
                tallies[:, items[catalog.level[items] == level]] for level in range(len(feature.levels))
            ]
            # Being blank can give the outcome away too, as with a reason for leaving.
            strength = max(_ranking(np.hstack([t, totals - t.sum(axis=1, keepdims=True)])) for t in levels)
        else:
            gaps = all_yes[items] / max(all_yes[-1], 1) - all_no[items] / max(all_no[-1], 1)
            strength = float(np.abs(gaps).max())
        found.append((max(strength, 0.0), position, bool(certain[items].any())))
    found.sort(key=lambda entry: -entry[0])

    # Three standard errors of a strength that is really 0.
    noise = 3 * np.sqrt((1 / np.maximum(totals[2:], 1)).sum() / 3)
    ahead = _count_ahead([entry[0] for entry in found], max(STRONG, noise))
    # That goods go with a high amount is volume, for which the search allows.
    is_range = np.isin(np.arange(len(catalog.features)), catalog.feature[range_of_goods(data)])
    may_leak = (~is_range | target.is_rate) & (len(found) > 1)
    return [
        Strength(
            catalog.features[position].name,
            strength,
            bool(may_leak[position] and (place < ahead or is_certain)),
            is_targeting(data, position),
        )
        for place, (strength, position, is_certain) in enumerate(found)
    ]


def left_out(
    data: Dataset, ranked: list[Strength], afterwards: set[str], beforehand: set[str]
) -> tuple[str, ...]:
    """The features that are barred: those that were named, and those in doubt that were not cleared."""
    features = [feature.name for feature in data.catalog.features]
    if unknown := (afterwards | beforehand).difference(features):
        raise SushiError(f"The data has no feature “{min(unknown)}”. It has: {', '.join(features)}.")
    doubtful = {s.feature for s in ranked if s.suspicious or s.targeting} - beforehand
    return tuple(s.feature for s in ranked if s.feature in afterwards | doubtful)


def items_of(catalog: Catalog, features: Collection[str]) -> Flags:
    return np.array([feature.name in features for feature in catalog.features], np.bool_)[catalog.feature]


def known_afterwards(data: Dataset) -> tuple[str, ...]:
    """The features that seem to follow from an outcome or a campaign, and so describe nobody."""
    features = data.catalog.features
    found = [feature.name for position, feature in enumerate(features) if is_targeting(data, position)]
    for name in data.outcomes[:MOST_OUTCOMES]:
        target = target_of(data, name)
        with suppress(SushiError):  # too few to tell
            found += [s.feature for s in strengths(data, target, split(data, target)) if s.suspicious]
    return tuple(dict.fromkeys(found))


def _high_half(target: Target) -> Words:
    """Those with the outcome, or with a measure above its median."""
    if target.is_rate:
        return pack(target.values > 0)
    known = target.values[unpack(target.known, len(target.values))]
    median = np.median(known)
    return pack(target.values > median if median < known.max() else target.values >= median)


def _ranking(tallies: Floats) -> float:
    """Values are ranked by their rate in one part, and the ranking is scored in the other."""
    learnt_yes, learnt_no, yes, no = tallies
    prior = learnt_yes.sum() / max(learnt_yes.sum() + learnt_no.sum(), 1)
    _, rank = np.unique((learnt_yes + prior) / (learnt_yes + learnt_no + 1), return_inverse=True)
    yes, no = np.bincount(rank, yes), np.bincount(rank, no)
    rightly, wrongly = yes @ (no.cumsum() - no), no @ (yes.cumsum() - yes)
    return float((rightly - wrongly) / max(yes.sum() * no.sum(), 1))


def _count_ahead(descending: list[float], floor: float) -> int:
    """How many of the strongest features stand clear of the rest."""
    ahead = 0
    for place, strength in enumerate(descending):
        following = descending[place + 1] if place + 1 < len(descending) else 1.0
        if strength >= floor and (strength >= NEARLY_PERFECT or strength >= FAR_AHEAD * following):
            ahead = place + 1
    return ahead
