"""The few dozen goods that might be offered to a customer, and what speaks for each."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from sushi.compiled.arrays import Flags, Floats, Positions
from sushi.compiled.jit import helper, kernel
from sushi.compiled.ragged import Ragged
from sushi.compiled.threads import in_stretches, threads_for
from sushi.insights.forecasts.likeness import (
    LATEST,
    Neighbours,
    Regression,
    Taste,
    keep_best,
    strength,
)
from sushi.insights.forecasts.purchases import Holdings, Standing

NOTHING = -1
SLOTS, SHARES = 45, (0, 15, 30, 37)
"""Where the slots of the regression's two targets start, those of neighbours, and those of what sells now."""
USUAL_SLOTS = 25
_CUSTOMERS_PER_THREAD = 500


class Candidates(NamedTuple):
    goods: Positions
    """A row per customer, filled up with NOTHING."""
    signals: np.ndarray
    """For each of those, a row of numbers."""


class Source(Protocol):
    standing: Standing
    rival: str
    """The name of the obvious offers."""

    def candidates(self, customers: Positions) -> Candidates: ...

    def obvious(self, customers: Positions, k: int) -> Positions:
        """What one would offer without a model."""


class _Scratch(NamedTuple):
    taken_by: Positions
    """Per good, the place of the last customer who had it or was given it. It is free for those after."""
    predicted: np.ndarray
    near: np.ndarray
    touched: Positions
    nearness: np.ndarray
    """The goods that are near the customer's, and how near."""
    best: np.ndarray


class NewGoods:
    """Those that the customer has never bought."""

    rival = "the most popular"

    def __init__(
        self, standing: Standing, may_offer: Flags, kinds: Sequence[Ragged], by_season: bool
    ) -> None:
        self.standing, self.may_offer, tallies = standing, may_offer, standing.tallies
        self.regression, self.neighbours = Regression.fit(standing), Neighbours.find(standing, may_offer)
        self.tastes = Taste.of_each(standing, kinds)
        held = standing.holdings
        tried = np.bincount(
            held.goods.values, (0.5 ** (np.arange(standing.history) / 14))[held.first], len(may_offer)
        )
        # First purchases, as a share of those who could still make one.
        self.rising = _falling(tried / (len(standing.customers) + 1 - standing.buyers), may_offer)
        counts = [tallies.week, tallies.month, standing.buyers, *[tallies.year_ago] * by_season]
        newness = 0.5 ** (tallies.first / 14)
        self.about_goods = np.column_stack([*map(_log_share, counts), newness]).astype(np.float32)

    def candidates(self, customers: Positions) -> Candidates:
        threads = threads_for(len(customers), _CUSTOMERS_PER_THREAD)
        parts = in_stretches(lambda start, stop: self._for(customers[start:stop]), len(customers), threads)
        return Candidates(*map(np.concatenate, zip(*parts, strict=True)))

    def _for(self, customers: Positions) -> Candidates:
        held, n_goods = self.standing.holdings, len(self.may_offer)
        goods = np.full((len(customers), SLOTS), NOTHING, np.int32)
        scores = np.zeros((3, *goods.shape), np.float32)
        scratch = _Scratch(
            np.where(self.may_offer, -1, len(customers)).astype(np.int32),
            np.zeros(self.regression.weights.shape[1], np.float32),
            np.zeros(n_goods, np.float32),
            np.empty(n_goods + 1, np.int32),
            np.empty(n_goods, np.float32),
            np.zeros(goods.shape, np.float32),
        )
        _gather(held, customers, self.regression, self.neighbours, self.rising, scratch, goods, scores)
        scores = scores.clip(0)
        relative = scores / (scores.max(axis=2, keepdims=True) + 1e-6)
        leanings = [taste.leaning(held, customers, goods) for taste in self.tastes]
        pairs = np.stack([*np.log(scores + 0.01), *relative, *leanings], axis=2)
        return Candidates(
            goods, _side_by_side(pairs, self.about_goods[goods], self.standing.about(customers))
        )

    def obvious(self, customers: Positions, k: int) -> Positions:
        goods = np.full((len(customers), k), NOTHING, np.int32)
        popular, taken_by = _falling(self.standing.buyers, self.may_offer), np.full(len(self.may_offer), -1)
        _most_popular(self.standing.holdings, customers, popular, taken_by, goods)
        return goods


class UsualGoods:
    """Those that the customer has bought before."""

    rival = "their most frequent"

    def __init__(self, standing: Standing, may_offer: Flags) -> None:
        self.standing, self.may_offer, held, tallies = (
            standing,
            may_offer,
            standing.holdings,
            standing.tallies,
        )
        again = standing.repeaters
        repeats = (again + 10 * again.sum() / len(held.times) + 0.1) / (standing.buyers + 10)
        counts = map(_log_share, (tallies.week, tallies.month, standing.buyers))
        self.about_goods = np.column_stack([*counts, np.log(repeats)]).astype(np.float32)

    def candidates(self, customers: Positions) -> Candidates:
        held, standing = self.standing.holdings, self.standing
        selling = np.exp(self.about_goods[:, 1] / 4)
        entries = self._best(
            customers, USUAL_SLOTS, (held.weight + 0.1 * held.times) * selling[held.goods.values]
        )
        goods = np.where(entries >= 0, held.goods.values[entries], NOTHING)
        times, last, first = held.times[entries], held.last[entries], held.first[entries]
        visits, faded_visits = (column[customers, None] + 1 for column in standing.activity[:2])
        gap = (first - last + 1) / np.maximum(times - 1, 1)
        due = np.where(times > 1, np.log((last + 3) / (gap + 3)), 0)
        shares = times / visits, held.weight[entries] / faded_visits + 1e-3
        pairs = [np.log(times), times > 1, np.log1p(last), *np.log(shares), due.clip(0), due.clip(max=0)]
        table = np.stack(pairs, axis=2, dtype=np.float32)
        return Candidates(goods, _side_by_side(table, self.about_goods[goods], standing.about(customers)))

    def obvious(self, customers: Positions, k: int) -> Positions:
        held = self.standing.holdings
        entries = self._best(customers, k, held.times)
        return np.where(entries >= 0, held.goods.values[entries], NOTHING)

    def _best(self, customers: Positions, k: int, merit: np.ndarray) -> Positions:
        entries, merits = np.full((len(customers), k), NOTHING, np.int32), np.zeros((len(customers), k))
        goods = self.standing.holdings.goods
        _best_held(goods, customers, merit.astype(np.float32, copy=False), self.may_offer, entries, merits)
        return entries


def _log_share(counts: np.ndarray) -> Floats:
    """Shares, unlike counts, mean the same at every cut."""
    return np.log((counts + 0.5) / (counts.sum() + 0.5))


def _falling(counts: np.ndarray, may_offer: Flags) -> Positions:
    goods = np.flatnonzero(may_offer).astype(np.int32)
    return goods[np.argsort(-counts[goods], kind="stable")]


def _side_by_side(pairs: np.ndarray, goods: np.ndarray, customers: Floats) -> np.ndarray:
    repeated = np.broadcast_to(customers[:, None], (*pairs.shape[:2], customers.shape[1]))
    return np.concatenate([pairs, goods, repeated], axis=2, dtype=np.float32)


@helper
def _fill(
    goods: Positions, place: int, part: int, pool: Positions, scores: np.ndarray, scratch: _Scratch
) -> None:
    """Give one part of a customer's slots to the best of a pool that are still free."""
    start, end = SHARES[part], SHARES[part + 1]
    least = np.float32(0)
    for position in range(len(pool)):
        if scores[position] > least and scratch.taken_by[pool[position]] < place:
            keep_best(goods, scratch.best, place, start, end, pool[position], scores[position])
            least = scratch.best[place, end - 1]
    for slot in range(start, end):
        if goods[place, slot] != NOTHING:
            scratch.taken_by[goods[place, slot]] = place


@kernel
def _gather(
    held: Holdings,
    customers: Positions,
    regression: Regression,
    neighbours: Neighbours,
    rising: Positions,
    scratch: _Scratch,
    goods: Positions,
    scores: np.ndarray,
) -> None:
    taken_by, predicted, near, head = scratch.taken_by, scratch.predicted, scratch.near, len(regression.goods)
    for place, customer in enumerate(customers):
        size, start = 0, held.goods.offsets[customer]
        predicted[:] = 0
        for entry in range(start, held.goods.offsets[customer + 1]):
            good, weight = held.goods.values[entry], strength(held.weight[entry])
            taken_by[good], source = max(taken_by[good], place), regression.place[good]
            for column in range(len(predicted) if source >= 0 else 0):
                predicted[column] += weight * regression.weights[source, column]
            for link in range(neighbours.goods.shape[1] if entry - start < 3 * LATEST else 0):
                other = neighbours.goods[good, link]
                if other != NOTHING:
                    scratch.touched[np.uint64(size)] = other
                    size += near[np.uint32(other)] == 0
                    near[np.uint32(other)] += (weight + 1e-3) * neighbours.weights[good, link]
        for position in range(size):
            scratch.nearness[position] = near[scratch.touched[position]]

        _fill(goods, place, 0, regression.goods, predicted[:head], scratch)
        _fill(goods, place, 1, regression.goods, predicted[head:], scratch)
        _fill(goods, place, 2, scratch.touched[:size], scratch.nearness[:size], scratch)
        position = 0
        for slot in range(SLOTS):
            while goods[place, slot] == NOTHING and position < len(rising):
                if taken_by[rising[position]] < place:
                    goods[place, slot] = rising[position]
                position += 1
            good = goods[place, slot]
            if good != NOTHING:
                scores[2, place, slot], column = near[good], regression.place[good]
                if column >= 0:
                    scores[0, place, slot], scores[1, place, slot] = (
                        predicted[column],
                        predicted[head + column],
                    )
        for position in range(size):
            near[scratch.touched[position]] = 0


@kernel
def _most_popular(
    held: Holdings, customers: Positions, popular: Positions, taken_by: np.ndarray, goods: Positions
) -> None:
    for place, customer in enumerate(customers):
        for entry in range(held.goods.offsets[customer], held.goods.offsets[customer + 1]):
            taken_by[held.goods.values[entry]] = place
        slot = 0
        for good in popular:
            if slot == goods.shape[1]:
                break
            if taken_by[good] != place:
                goods[place, slot] = good
                slot += 1


@kernel
def _best_held(
    held: Ragged,
    customers: Positions,
    merit: np.ndarray,
    may_offer: Flags,
    entries: Positions,
    merits: Floats,
) -> None:
    for place, customer in enumerate(customers):
        for entry in range(held.offsets[customer], held.offsets[customer + 1]):
            if merit[entry] > merits[place, -1] and may_offer[held.values[entry]]:
                keep_best(entries, merits, place, 0, entries.shape[1], entry, merit[entry])
