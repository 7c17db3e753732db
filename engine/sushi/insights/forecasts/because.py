"""The rule behind each offer: what the customer has that points to it most, counted over all customers."""

from typing import NamedTuple

import numpy as np

from sushi.compiled.arrays import Floats, Positions
from sushi.compiled.intrinsics import prefetch
from sushi.compiled.jit import kernel
from sushi.compiled.ragged import Ragged, row
from sushi.compiled.threads import CORES, in_stretches
from sushi.insights.forecasts.candidates import NOTHING
from sushi.insights.forecasts.purchases import Standing
from sushi.insights.rules.measures import Measures


class _Offers(NamedTuple):
    by_good: Ragged
    owner: Positions
    because: Positions
    both: Positions


def rules_behind(
    standing: Standing, owners: Positions, goods: Positions, total: int, min_count: int
) -> tuple[Positions, Measures]:
    """For each offer, one of its owner's goods; NOTHING where no rule has a lift above 1 and `min_count`."""
    held, buyers = standing.holdings.goods, standing.buyers
    holders, sizes = held.transposed(len(buyers)), held.lengths()
    bulk = np.bincount(held.values, np.repeat(sizes, sizes), len(buyers)) / np.maximum(buyers, 1)
    by_good = Ragged(np.arange(len(goods) + 1), goods).transposed(len(buyers))
    found = _Offers(by_good, owners, np.full(len(goods), NOTHING, np.int32), buyers[goods].astype(np.int32))
    bulk *= total / len(held.values)

    def explain(start: int, stop: int) -> None:
        _explain(held, holders, bulk, total, min_count, start, stop, np.zeros(len(buyers), np.int32), found)

    in_stretches(explain, len(buyers), 16 * CORES)
    first = np.where(found.because == NOTHING, total, buyers[found.because])
    return found.because, Measures(found.both.astype(np.int64), first, buyers[goods], total)


def entries_of(standing: Standing, owners: Positions, goods: Positions) -> np.ndarray:
    """Where each of these goods stands among its owner's holdings."""
    entries = np.empty(len(goods), np.int64)
    _find(standing.holdings.goods, owners, goods, entries)
    return entries


@kernel
def _explain(
    held: Ragged,
    holders: Ragged,
    bulk: Floats,
    total: int,
    min_count: int,
    start: int,
    stop: int,
    together: Positions,
    found: _Offers,
) -> None:
    """The rule that lies furthest above what is expected of customers who buy that much.

    `bulk` is how many times the usual number of goods a good's buyers have. By lift alone, the reason would
    always be some rare thing that only the heaviest shoppers buy.
    """
    for good in range(start, stop):
        if not len(row(found.by_good, good)):
            continue
        customers, met = row(holders, good), 0
        buyers = len(customers)
        for place in range(buyers):
            prefetch(held.offsets, np.int64(customers[min(place + 16, buyers - 1)]))
            soon = held.offsets[customers[min(place + 8, buyers - 1)]]
            for ahead in range(soon, soon + 48, 16):
                prefetch(held.values, ahead)
            for other in row(held, customers[place]):
                together[np.uint32(other)] += 1
            met += len(row(held, customers[place]))
        for offer in row(found.by_good, good):
            best = -np.inf
            for other in row(held, found.owner[offer]):
                both, first = together[other], len(row(holders, other))
                if both >= min_count and both * total > first * buyers:
                    usual = 1 - (1 - buyers / total) ** bulk[other]
                    surprise = (both - first * usual) / np.sqrt(first * usual * (1 - usual) + 3)
                    if surprise > best:
                        best, found.because[offer], found.both[offer] = surprise, other, both
        if 16 * met > len(together):  # Wiping all is then quicker than finding them again.
            together[:] = 0
            continue
        for customer in customers:
            for other in row(held, customer):
                together[other] = 0


@kernel
def _find(held: Ragged, owners: Positions, goods: Positions, entries: np.ndarray) -> None:
    for offer in range(len(goods)):
        entry = held.offsets[owners[offer]]
        while held.values[entry] != goods[offer]:
            entry += 1
        entries[offer] = entry
