"""Choosing among rules and putting them in order, in passes over flat arrays."""

from collections.abc import Callable

import numpy as np

from sushi.closures.index import ABSENT, index_rows, item_words
from sushi.compiled.arrays import Counts, Flags, Positions
from sushi.compiled.ragged import Ragged
from sushi.errors import SushiError
from sushi.frozen import Frozen
from sushi.insights.rules.lookup import positions_in
from sushi.insights.rules.rules import ANY_FLAW, Flaw, Rules
from sushi.sales.catalog import Item


class RuleFilter(Frozen):
    """A side passes if it names any of the items or anything under them: "Dairy" matches "whole milk"."""

    antecedent: tuple[Item, ...] = ()
    consequent: tuple[Item, ...] = ()
    about: tuple[Item, ...] = ()
    """The two sides together must have every one of these."""
    min_lift: float = 0.0
    hide: Flaw = ANY_FLAW

    def apply(self, rules: Rules, among: Ragged | None = None) -> Rules:
        """The rules that pass; with `among`, only the splits of those itemsets.

        Flawed rules go last, so the hidden counts are of rules that would otherwise be shown.
        """
        itemsets, splits, catalog = rules.itemsets, rules.splits, rules.itemsets.catalog
        asked = [(self.antecedent, splits.antecedent), (self.consequent, splits.consequent)]
        asked += [((item,), splits.whole) for item in self.about]
        tests: list[Flags] = [
            itemsets.items.any(catalog.under(map(catalog.find, named)))[part]
            for named, part in asked
            if named
        ]
        if self.min_lift and itemsets.total_known:
            tests.append(rules.measures.lift >= self.min_lift * (1 - 1e-12))
        if among is not None:
            wanted = positions_in(index_rows(among, item_words(len(catalog))), itemsets.items) != ABSENT
            tests.append(wanted[splits.whole])
        passing = rules.take(np.flatnonzero(np.logical_and.reduce(tests))) if tests else rules
        return passing.without(self.hide)


def _alphabetical(rules: Rules, side: Positions) -> np.ndarray:
    """Each side's place in the alphabet. Only the distinct sides are spelled out."""
    itemsets = rules.itemsets
    used = np.flatnonzero(np.bincount(side, minlength=len(itemsets)))
    places = np.zeros(len(itemsets))
    places[used] = itemsets.catalog.patterns(itemsets.items.take(used)).str.to_lowercase().rank("min")
    return places[side]


def fairest_lift(rules: Rules) -> np.ndarray:
    """The adjusted lift; for a list of itemsets, which cannot give that, the plain one."""
    return np.where(np.isnan(rules.expected), rules.measures.lift, rules.adjusted_lift)


SORT_KEYS: dict[str, Callable[[Rules], np.ndarray]] = {
    "adjusted_lift": fairest_lift,
    "revenue": lambda rules: rules.extra_revenue,
    "leverage": lambda rules: rules.measures.extra,
    "lift": lambda rules: rules.measures.lift,
    "confidence": lambda rules: rules.measures.confidence,
    "count": lambda rules: rules.itemsets.counts[rules.splits.whole],
    "conviction": lambda rules: rules.measures.conviction,
    "lacking": lambda rules: rules.measures.lacking,
    "p_value": lambda rules: rules.p_values,
    "antecedent": lambda rules: _alphabetical(rules, rules.splits.antecedent),
    "consequent": lambda rules: _alphabetical(rules, rules.splits.consequent),
}
ASCENDING = ("p_value", "antecedent", "consequent")
"""The keys for which the best comes first when they rise."""


def ranked(
    rules: Rules, by: str | None = None, descending: bool | None = None, first: int | None = None
) -> Rules:
    """The rules in order; with `first`, only so many, without sorting the rest.

    Undefined values go last either way. Ties go to the commoner rule, then keep their order.
    """
    by = by or ("adjusted_lift" if rules.spend is None else "revenue")
    if by not in SORT_KEYS:
        raise SushiError(f"Rules cannot be sorted by “{by}”. Choose one of {', '.join(SORT_KEYS)}.")
    if by == "revenue" and rules.spend is None:
        raise SushiError(
            "Rules cannot be sorted by revenue, as the data does not say what each product brought."
        )
    descending = by not in ASCENDING if descending is None else descending
    keys = SORT_KEYS[by](rules) * (-1.0 if descending else 1.0)
    contenders = np.arange(len(rules))
    if first is not None and first < len(rules):
        contenders = np.flatnonzero(~(keys > np.partition(keys, first)[first]))
    counts = rules.itemsets.counts[rules.splits.whole[contenders]]
    contenders = contenders[_stable_order(counts.max(initial=0) - counts)]
    _, ranks = np.unique(keys[contenders], return_inverse=True)
    return rules.take(contenders[_stable_order(ranks)[:first]])


def _stable_order(ranks: Counts) -> Counts:
    """Sorting numbers that carry their own place is several times quicker than a stable argsort."""
    return np.sort(ranks << 32 | np.arange(len(ranks))) & 0xFFFFFFFF


def spread(rules: Rules, cells: int = 40) -> Positions:
    """The rules to draw in a plot of support against confidence: all of a few, and of many, the one with the
    highest lift in each cell of a grid. So the outline and the strongest rules are always there."""
    if len(rules) <= cells * cells:
        return np.arange(len(rules), dtype=np.int32)
    measures = rules.measures
    across, up = (_steps(values, cells) for values in (np.log(measures.both), measures.confidence))
    cell, strength = across * cells + up, measures.confidence / measures.second
    strongest = np.zeros(cells * cells)
    np.maximum.at(strongest, cell, strength)
    winners = np.flatnonzero(strength == strongest[cell]).astype(np.int32)
    return winners[np.unique(cell[winners], return_index=True)[1]]


def _steps(values: np.ndarray, steps: int) -> Positions:
    return ((values - values.min()) * ((steps - 0.5) / (np.ptp(values) or 1))).astype(np.int32)
