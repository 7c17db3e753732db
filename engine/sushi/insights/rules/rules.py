"""Rules as a value: three positions, a p-value, an expected count and a byte of flaws for each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntFlag

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sushi.compiled.arrays import Floats, Positions
from sushi.insights.rules.measures import Measures
from sushi.insights.rules.splits import Splits
from sushi.mining.itemsets import Itemsets
from sushi.wording import NOTEBOOK_ROWS, listed, notebook_table


class Flaw(IntFlag):
    """Why a rule is hidden by default. One with several flaws is counted under the first."""

    RESTATING = 1
    REDUNDANT = 2
    INSIGNIFICANT = 4
    VOLUME = 8

    @property
    def key(self) -> str:
        return str(self.name).lower()


NO_FLAW = Flaw(0)
ANY_FLAW = ~NO_FLAW


@dataclass(frozen=True, eq=False)
class Rules:
    """Rule r is entry r of each array of `splits`, of `flaws`, `p_values` and `expected`."""

    itemsets: Itemsets
    """What the positions refer to: the itemsets that were given, with any sides that they left out."""
    splits: Splits
    flaws: NDArray[np.uint8]
    p_values: Floats
    expected: Floats
    """How many would have both sides, were these unrelated among transactions of about equal size. NaN
    without the transactions."""
    tried: Floats
    """For each length, the number of rules that could have been reported. P-values are corrected for it."""
    spend: Floats | None
    """For each item, the revenue that it brings per transaction that has it."""
    min_confidence: float
    found: int
    """How many rules reach the confidence, hidden and filtered ones too."""
    highest_confidence: float
    """Among all splits, also those that failed; 0 when no itemset has two items."""
    unjudged: int = 0
    """How many itemsets of an incomplete list have a side whose count it does not give."""
    hidden: tuple[tuple[Flaw, int], ...] = ()
    """How many rules were left out for each flaw."""

    def __len__(self) -> int:
        return len(self.flaws)

    def __repr__(self) -> str:
        return f"<Rules: {len(self):,} of the {self.found:,} with confidence ≥ {self.min_confidence:.4g}>"

    @property
    def measures(self) -> Measures:
        return Measures.of(self.itemsets, self.splits)

    @property
    def p_corrected(self) -> Floats:
        return np.minimum(self.p_values * self.tried[self.itemsets.items.lengths()][self.splits.whole], 1.0)

    @property
    def adjusted_lift(self) -> Floats:
        """Lift beyond volume: big baskets hold more of everything, which alone lifts any pair."""
        return self.itemsets.counts[self.splits.whole] / self.expected

    @property
    def extra_revenue(self) -> Floats:
        """The transactions with both sides beyond those expected, times the consequent's usual spend.

        It is 0 if the consequent names a trait: "lives alone" goes with "single + bread", and sells no bread.
        """
        if self.spend is None:
            return np.full(len(self), np.nan)
        items = self.itemsets.items
        spend = np.bincount(items.owners(), self.spend[items.values], len(self.itemsets))
        feature = self.itemsets.catalog.feature
        spend[items.any(~np.isin(feature, feature[self.spend != 0]))] = 0.0
        return (self.itemsets.counts[self.splits.whole] - self.expected) * spend[self.splits.consequent]

    def _repr_html_(self) -> str:
        from sushi.insights.rules.sentences import HIDDEN_WORDS

        hidden = listed(f"{count:,} {HIDDEN_WORDS[flaw]}" for flaw, count in self.hidden)
        caption = repr(self)[1:-1] + (f". Hidden: {hidden}." if hidden else ".")
        shown = self.take(slice(NOTEBOOK_ROWS)).to_frame()
        figures = ("count", "confidence", "lift", "adjusted_lift", "extra_revenue")
        return notebook_table(caption, shown.select("antecedents", "consequents", *figures), len(self))

    def take(self, chosen: np.ndarray | slice) -> "Rules":
        """The rules at these positions, in that order."""
        splits = Splits(*(side[chosen] for side in self.splits))
        own = {name: getattr(self, name)[chosen] for name in ("flaws", "p_values", "expected")}
        return replace(self, splits=splits, **own)

    def without(self, flaws: Flaw = ANY_FLAW) -> "Rules":
        """Hide the rules that have any of these flaws, and count them."""
        present = self.flaws & np.uint8(flaws)
        first_flaws = np.bincount(present & -present, minlength=max(Flaw) + 1)
        hidden = tuple((flaw, int(first_flaws[flaw])) for flaw in Flaw if first_flaws[flaw])
        return replace(self.take(np.flatnonzero(present == 0)) if hidden else self, hidden=hidden)

    def sides(self, rule: int) -> tuple[list[int], list[int]]:
        """A rule's antecedent and consequent, as items."""
        antecedent, consequent = (
            sorted(self.itemsets.items.row(side[rule]).tolist()) for side in self.splits[:2]
        )
        return antecedent, consequent

    def to_frame(self) -> pl.DataFrame:
        """One row per rule, with mlxtend's column names. `.to_pandas()` converts it."""
        measures = self.measures
        frame = pl.DataFrame(
            {
                "antecedents": self._named(self.splits.antecedent),
                "consequents": self._named(self.splits.consequent),
                "antecedent support": measures.first / measures.total,
                "consequent support": measures.second / measures.total,
                "support": measures.support,
                "confidence": measures.confidence,
                "lift": measures.lift,
                "leverage": measures.leverage,
                "conviction": measures.conviction,
                "count": measures.both,
                "antecedent count": measures.first,
                "adjusted_lift": self.adjusted_lift,
                "extra_revenue": self.extra_revenue,
                "p_value": self.p_values,
                "p_corrected": self.p_corrected,
                **{flaw.key: self.flaws & np.uint8(flaw) > 0 for flaw in Flaw},
            }
        )
        return frame.fill_nan(None)

    def _named(self, side: Positions) -> pl.Series:
        """Many rules share a side, which is spelled out once."""
        distinct, places = np.unique(side, return_inverse=True)
        return self.itemsets.items.take(distinct).lists_of(self.itemsets.catalog.frame["key"]).gather(places)

    def batches(self, size: int = 50_000) -> Iterator["Rules"]:
        """At least one, so that a file of no rules still has its header."""
        for start in range(0, max(len(self), 1), size):
            yield self.take(slice(start, start + size))
