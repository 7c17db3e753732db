from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sushi.errors import SushiError
from sushi.lattice.containment import build_lattice
from sushi.lattice.filters import Filter
from sushi.lattice.relevance import Weights, relevance
from sushi.lattice.similarity import build_similarity, similarities
from sushi.loading import load
from sushi.mining.mine import mine
from sushi.sales.catalog import Item
from tests.made_up import from_baskets
from tests.naive.itemsets import closures_of
from tests.naive.summaries import Space
from tests.small_itemsets import any_list, complete, lambdas, seeds


def matrix(itemsets, lam, weights):
    similarity, everything = build_similarity(build_lattice(itemsets), lam, weights), np.arange(len(itemsets))
    return np.array([similarities(similarity, i, everything) for i in everything])


@given(any_list, lambdas, st.sampled_from([0, 1, 2.5]), st.sampled_from([0.1, 0.7]))
def test_relevance_and_similarity_follow_the_definitions(itemsets, lam, weight, step):
    weights, space = (
        Weights(features={"f0": weight}, level_step=step),
        Space(itemsets, lam, {"f0": weight}, step),
    )
    assert relevance(itemsets, weights).tolist() == space.rel
    everything = range(len(itemsets))
    assert matrix(itemsets, lam, weights).tolist() == [
        [space.sim(i, j) for j in everything] for i in everything
    ]


@given(complete, lambdas)
def test_similarity_falls_along_a_chain_and_peaks_at_the_union(itemsets, lam):
    sim, rel, closures = (
        matrix(itemsets, lam, Weights()),
        relevance(itemsets, Weights()),
        closures_of(itemsets),
    )
    for i, j in permutations(range(len(closures)), 2):
        if closures[i] < closures[j]:
            assert rel[i] < rel[j]
            assert all(
                sim[i, k] <= min(sim[i, j], sim[j, k]) for k, c in enumerate(closures) if closures[j] < c
            )
        if (union := closures[i] | closures[j]) in closures:
            assert sim[i, j] <= sim[i, closures.index(union)]


def test_a_worked_example():
    itemsets = mine(
        from_baskets("green black | green | black | green", {"green": "Tea", "black": "Tea"}), min_count=1
    )
    at = {itemsets.catalog.pattern(itemsets.items.row(i)): i for i in range(len(itemsets))}
    assert matrix(itemsets, 0.3, Weights())[at["green"], at["black"]] == pytest.approx(
        0.3 / 4 + 0.7 * 1.1 / 1.4
    )


@given(complete, seeds, st.sampled_from(["any", "all"]))
def test_the_filter_matches_through_the_hierarchy(itemsets, seed, match):
    *include, exclude = np.random.default_rng(seed).integers(len(itemsets.catalog), size=3).tolist()
    item, n = itemsets.catalog.item, itemsets.transactions
    where = Filter(
        min_support=0.2, max_support=0.7, include=map(item, include), match=match, exclude=[item(exclude)]
    )
    matches = any if match == "any" else all
    assert where.select(build_lattice(itemsets)).tolist() == [
        2 * n <= 10 * count <= 7 * n and matches(i in closure for i in include) and exclude not in closure
        for closure, count in zip(closures_of(itemsets), itemsets.counts, strict=True)
    ]


def test_a_support_range_includes_its_ends_exactly():
    lattice = build_lattice(mine(from_baskets("|".join(["tea"] * 7 + ["rice"] * 93)), min_count=1))
    assert lattice.itemsets.counts[Filter(min_support=0.07, max_support=0.07).select(lattice)].tolist() == [7]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda lattice: Weights(level_step=0), "level weight"),
        (lambda lattice: Weights(features={"buys": -1}), "weight of buys"),
        (lambda lattice: Weights(features={"buys": float("nan")}), "finite"),
        (lambda lattice: relevance(lattice.itemsets, Weights(features={"bys": 2})), "no feature “bys”"),
        (lambda lattice: Filter(min_support=0.5, max_support=0.1), "from 50% to 10%"),
        (lambda lattice: Filter(include=[Item("buys", "item", "cake")]).select(lattice), "cake"),
    ],
)
def test_bad_settings_are_named(attempt, message):
    with pytest.raises(SushiError, match=message):
        attempt(build_lattice(mine(from_baskets("tea | tea"), min_count=1)))


def test_fetching_ahead_on_many_itemsets_changes_no_value():
    itemsets = mine(load("example:mall"), min_support="3%")
    assert len(itemsets) > 20_000
    space, similarity = Space(itemsets, 0.3), build_similarity(build_lattice(itemsets), 0.3, Weights())
    others = np.random.default_rng(0).permutation(len(itemsets))[:500]
    for one in np.argsort(-itemsets.counts)[:60:6]:
        assert similarities(similarity, one, others).tolist() == [space.sim(one, other) for other in others]
