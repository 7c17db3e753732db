"""How what a customer has points to something else: by who buys both, by when, and by its kind."""

from collections.abc import Sequence
from typing import NamedTuple

import numba
import numpy as np
import polars as pl

from sushi.compiled.arrays import Counts, Flags, Floats, Positions
from sushi.compiled.intrinsics import prefetch, span
from sushi.compiled.jit import helper, kernel
from sushi.compiled.ragged import Ragged, row
from sushi.compiled.threads import CORES, in_stretches
from sushi.insights.forecasts.purchases import Holdings, Standing
from sushi.insights.sampling import evenly
from sushi.sales.catalog import Catalog

HEAD = 1000
"""The regression is among this many best sellers. Its time grows with their cube."""
MOST_ROWS, ROWS_AT_ONCE = 40_000, 4_000
RIDGE = 80
LATEST = 60
"""Neighbours come from so many of each customer's latest goods, which keeps the work linear."""
NEIGHBOURS = 20
MOST_HOLDERS = 3_000
_AHEAD = 8
"""A holder's data is asked for so many turns before it is needed."""


class Regression(NamedTuple):
    """Each best seller regressed on all the others that a customer has, as in EASE (Steck 2019).

    One target is having it at all, which suits a steady range. The other is having lately taken it up, which
    follows seasons and fashions.
    """

    goods: Positions
    place: Positions
    """Each good's position among `goods`, or -1."""
    weights: np.ndarray
    """A row per good that is had, with a column per good for the first target, and then for the second."""

    @classmethod
    def fit(cls, standing: Standing) -> "Regression":
        from scipy.linalg import lapack

        month = standing.tallies.month
        goods = np.argsort(-month, kind="stable")[: min(HEAD, np.count_nonzero(month))].astype(np.int32)
        place = np.full(len(month), -1, np.int32)
        place[goods] = np.arange(len(goods))
        customers = evenly(standing.customers, MOST_ROWS)
        gram, cross = np.zeros((2, len(goods), len(goods)), np.float32)
        lately = (0.5 ** (np.arange(standing.history) / 30)).astype(np.float32)
        for start in range(0, len(customers), ROWS_AT_ONCE):
            some = customers[start : start + ROWS_AT_ONCE]
            has, tried = np.zeros((2, len(some), len(goods)), np.float32)
            _spread(standing.holdings, some, place, lately, has, tried)
            gram += has.T @ has
            cross += has.T @ tried
        gram[np.diag_indices_from(gram)] += RIDGE * np.sqrt(gram.diagonal().mean())
        upper = lapack.spotri(lapack.spotrf(gram)[0])[0]
        inverse = upper + np.triu(upper, 1).T
        # No good may predict itself.
        targets = np.eye(len(goods), dtype=np.float32), inverse @ cross
        return cls(
            goods, place, np.hstack([w - inverse * (w.diagonal() / inverse.diagonal()) for w in targets])
        )


class Neighbours(NamedTuple):
    """For every good, however rare, those that its buyers most often take at about the same time."""

    goods: Positions
    """A row per good, best first, filled up with -1."""
    weights: np.ndarray

    @classmethod
    def find(cls, standing: Standing, may_offer: Flags) -> "Neighbours":
        held, n_goods = standing.holdings, len(may_offer)
        counts = np.zeros(n_goods, np.int64)
        _list_holders(held.goods, counts, np.empty(0, np.int32))
        holders = Ragged.from_lengths(counts, np.empty(counts.sum(), np.int32))
        _list_holders(held.goods, holders.offsets[:-1].copy(), holders.values)
        closeness = (0.2 + 0.5 ** (np.arange(standing.history) / 7)).astype(np.float32)
        damping = (may_offer / np.sqrt(holders.lengths() + 5)).astype(np.float32)
        found = cls(np.full((n_goods, NEIGHBOURS), -1, np.int32), np.zeros((n_goods, NEIGHBOURS), np.float32))

        def link(start: int, stop: int) -> None:
            sums, met = np.zeros(n_goods, np.float32), np.empty(MOST_HOLDERS * LATEST, np.int32)
            _link(held, holders, closeness, damping, start, stop, sums, met, found)

        in_stretches(link, n_goods, 16 * CORES)
        return found


def kinds_of(catalog: Catalog, items: Positions) -> list[Ragged]:
    """For each good: its parents, their parents, and the words of its name, where they differ at all."""
    parents = catalog.parents.take(items)
    above = catalog.parents.take(parents.values)
    grandparents = Ragged(above.offsets[parents.offsets], above.values)
    words = (
        catalog.values.gather(items)
        .str.to_lowercase()
        .str.extract_all(r"\p{L}{3,}")
        .list.unique(maintain_order=True)
    )
    spelt = words.explode(empty_as_null=False).rank("dense").cast(pl.Int32).to_numpy()
    named = Ragged.from_lengths(words.list.len().to_numpy(), spelt)
    return [kinds for kinds in (parents, grandparents, named) if len(kinds.values) and np.ptp(kinds.values)]


class Taste(NamedTuple):
    """How much of some kinds of goods everyone buys, to set a customer against."""

    kinds: Ragged
    shares: Floats

    @classmethod
    def of_each(cls, standing: Standing, kinds: Sequence[Ragged]) -> "list[Taste]":
        held = standing.holdings
        weights = np.bincount(held.goods.values, np.sqrt(held.weight), len(standing.tallies.times))
        return [cls(each, np.bincount(each.values, weights[each.owners()]) / weights.sum()) for each in kinds]

    def leaning(self, held: Holdings, customers: Positions, goods: Positions) -> np.ndarray:
        """The log of how much more than others each customer buys of each good's kinds."""
        found = np.zeros(goods.shape, np.float32)
        _lean(held, customers, goods, self, np.zeros(len(self.shares)), found)
        return found


@helper
def keep_best(
    goods: Positions, scores: np.ndarray, owner: int, start: int, end: int, good: int, score: float
) -> None:
    """Insert into part of a row that is in falling order, where the last makes room."""
    place = end - 1
    while place > start and scores[owner, place - 1] < score:
        goods[owner, place], scores[owner, place] = goods[owner, place - 1], scores[owner, place - 1]
        place -= 1
    goods[owner, place], scores[owner, place] = good, score


@helper
def strength(weight: float) -> float:
    """A tenth purchase says less than the first, and one from long ago still says something."""
    return np.sqrt(np.minimum(weight, np.float32(2)))


@kernel
def _spread(
    held: Holdings,
    customers: Positions,
    place: Positions,
    lately: np.ndarray,
    has: np.ndarray,
    tried: np.ndarray,
) -> None:
    for position, customer in enumerate(customers):
        for entry in range(held.goods.offsets[customer], held.goods.offsets[customer + 1]):
            column = place[held.goods.values[entry]]
            if column >= 0:
                has[position, column] = strength(held.weight[entry])
                tried[position, column] = lately[held.first[entry]]


@kernel
def _list_holders(held: Ragged, ends: Counts, holders: Positions) -> None:
    """For each good, those who have it among their latest. Without `holders`, only counts them."""
    for customer in range(len(held.offsets) - 1):
        for good in _latest(held, customer):
            if len(holders):
                holders[ends[good]] = customer
            ends[good] += 1


@numba.njit(inline="always")
def _latest(held: Ragged, customer: int) -> Positions:
    start = held.offsets[customer]
    return span(held.values, start, min(start + LATEST, held.offsets[customer + 1]))


@kernel
def _link(
    held: Holdings,
    by_good: Ragged,
    closeness: np.ndarray,
    damping: np.ndarray,
    start: int,
    stop: int,
    sums: np.ndarray,
    met: Positions,
    found: Neighbours,
) -> None:
    """A cosine, in which two goods count for more the fewer days lay between them."""
    offsets = held.goods.offsets
    for good in range(start, stop):
        size, holders = 0, row(by_good, good)
        if len(holders) < 2:
            continue
        step, last = len(holders) // MOST_HOLDERS + 1, len(holders) - 1
        for place in range(0, len(holders), step):
            prefetch(offsets, np.int64(holders[min(place + 2 * _AHEAD * step, last)]))
            soon = offsets[holders[min(place + _AHEAD * step, last)]]
            for ahead in range(soon, soon + 48, 16):
                prefetch(held.goods.values, ahead)
                prefetch(held.last, ahead)
            others, first = _latest(held.goods, holders[place]), offsets[holders[place]]
            ages, own_age = span(held.last, first, first + len(others)), 0
            for entry in range(len(others)):
                own_age += ages[entry] * (others[entry] == good)
            for entry in range(len(others)):
                met[np.uint64(size + entry)] = others[entry]
                sums[np.uint32(others[entry])] += closeness[np.uint32(abs(ages[entry] - own_age))]
            size += len(others)
        scale, least = np.float32(step / np.sqrt(len(holders) + 5)), np.float32(0)
        sums[good] = 0
        for other in span(met, 0, size):
            score, sums[np.uint32(other)] = sums[np.uint32(other)] * damping[np.uint32(other)] * scale, 0
            if score > least:
                keep_best(found.goods, found.weights, good, 0, NEIGHBOURS, other, score)
                least = found.weights[good, NEIGHBOURS - 1]


@kernel
def _lean(
    held: Holdings, customers: Positions, goods: Positions, taste: Taste, own: Floats, found: np.ndarray
) -> None:
    for position, customer in enumerate(customers):
        total = 0.0
        for entry in range(held.goods.offsets[customer], held.goods.offsets[customer + 1]):
            weight = np.sqrt(held.weight[entry])
            total += weight
            for kind in row(taste.kinds, held.goods.values[entry]):
                own[kind] += weight
        for slot in range(goods.shape[1]):
            kinds = row(taste.kinds, max(goods[position, slot], 0))
            if len(kinds):
                ratio = 1.0
                for kind in kinds:
                    ratio *= (own[kind] + 0.5) / (total * taste.shares[kind] + 0.5)
                found[position, slot] = np.log(ratio) / len(kinds)
        for good in row(held.goods, customer):
            for kind in row(taste.kinds, good):
                own[kind] = 0
