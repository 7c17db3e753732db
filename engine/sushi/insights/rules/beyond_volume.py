"""What a rule's count would be if only the sizes of the transactions linked its two sides."""

from typing import NamedTuple

import numpy as np

from sushi.compiled.arrays import Flags, Floats, Positions
from sushi.compiled.jit import kernel
from sushi.insights.rules.measures import Measures
from sushi.insights.rules.splits import Splits
from sushi.insights.volume import Strata, counts_by_stratum, items_held, range_of_goods, strata_of_sizes
from sushi.mining.itemsets import Itemsets
from sushi.sales.parts import InParts
from sushi.stats import excess_above


class BeyondVolume(NamedTuple):
    expected: Floats
    p_values: Floats
    """Of a count so far above the expected one. 0 where volume cannot be the cause."""


def beyond_volume(data: InParts, itemsets: Itemsets, splits: Splits) -> BeyondVolume:
    goods = range_of_goods(data)
    strata, measures = strata_of_sizes(data, goods), Measures.of(itemsets, splits)
    if len(strata.counts) < 2 or not len(splits.whole):
        return BeyondVolume(measures.first * measures.second / measures.total, np.zeros(len(splits.whole)))
    is_used: Flags = np.zeros(len(itemsets), np.bool_)
    for side in splits:
        is_used[side] = True
    place = (np.cumsum(is_used) - 1).astype(np.int32)
    used = itemsets.items.take(np.flatnonzero(is_used))
    counts = data.summed(lambda part: counts_by_stratum(part, strata.of(items_held(part, goods)), used))
    firsts, seconds = place[splits.antecedent], place[splits.consequent]
    moments, has_goods = np.zeros((3, len(splits.whole))), used.any(goods)
    _add_moments(counts, strata, firsts, seconds, moments)
    expected, variance, crowding = moments
    excess = measures.both - expected + crowding * (has_goods[firsts] & has_goods[seconds])
    # A camera with its card is the only basket of two in a shop of single purchases. It is big for that
    # reason alone, so volume is suspected only where the rest of the basket is bigger than usual too.
    rest = counts @ strata.sizes / np.maximum(counts.sum(axis=1), 1) - used.lengths()
    is_suspect = (rest > np.average(strata.sizes, weights=strata.counts))[place[splits.whole]]
    return BeyondVolume(expected, is_suspect * excess_above(excess * (measures.both > expected), variance))


@kernel
def _add_moments(
    counts: Positions, strata: Strata, firsts: Positions, seconds: Positions, moments: Floats
) -> None:
    """The hypergeometric mean and variance, added over the strata; and by how much unrelated goods fall short
    of that mean at least, since in a basket of a given size each leaves less room for the other (Hájek)."""
    for rule in range(len(firsts)):
        for stratum in range(len(strata.counts)):
            n, first, second = (
                strata.counts[stratum],
                counts[firsts[rule], stratum],
                counts[seconds[rule], stratum],
            )
            mean = first / n * second
            variance = mean * (n - first) / n * (n - second) / max(n - 1, 1)
            moments[0, rule] += mean
            moments[1, rule] += variance
            moments[2, rule] += variance / max(strata.sizes[stratum], 1.0)
