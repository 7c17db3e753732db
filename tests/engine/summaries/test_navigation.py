from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sushi.errors import SushiError
from sushi.insights.echoes import without_echoes
from sushi.lattice.containment import build_lattice
from sushi.lattice.relevance import Weights
from sushi.loading import load
from sushi.mining.mine import mine
from sushi.schema.description import Description
from sushi.summaries import traits
from sushi.summaries.hues import hues
from sushi.summaries.navigation import OVERVIEW, Navigator
from sushi.summaries.relations import backbone, relations
from sushi.summaries.strategies import STRATEGIES
from sushi.summaries.summarize import summarize
from tests.made_up import from_baskets
from tests.naive.summaries import Space
from tests.small_itemsets import complete, seeds

navigators = st.builds(summarize, complete, st.sampled_from(list(STRATEGIES)), st.integers(1, 5)).map(
    Navigator
)


@given(navigators, seeds)
def test_whatever_is_opened_the_shown_groups_partition_the_itemsets(navigator, seed):
    rng, opened, itemsets = np.random.default_rng(seed), set(), navigator.hsummary.itemsets
    for _ in range(5):
        shown = navigator.shown(opened)
        assert sorted(np.concatenate([navigator.members(group) for group in shown])) == list(
            range(len(itemsets))
        )
        assert all(navigator.size(group) == len(navigator.members(group)) for group in shown)
        opened.add(int(rng.choice(shown)))
    nodes = np.concatenate([navigator.nodes(group) for group in shown])
    clusters = {navigator.representative(node): set(navigator.members(node).tolist()) for node in nodes}
    assert navigator.metrics(shown) == pytest.approx(Space(itemsets).metrics(clusters, navigator.hsummary.k))


@given(navigators)
def test_opening_splits_its_namesakes_and_then_the_lowest_label(navigator):
    forest, root = navigator.hsummary.forest, int(navigator.hsummary.roots[0])
    parts, n, name = [root], forest.n_leaves, navigator.representative
    while merged := [part for part in parts if part >= n]:
        namesakes = [part for part in merged if name(part) == name(root)]
        if not namesakes and len(parts) >= max(navigator.hsummary.k, 2):
            break
        lowest = min(namesakes or merged, key=lambda node: (forest.labels[node - n], -node))
        parts = [part for part in parts if part != lowest] + forest.nodes.children[lowest - n].tolist()
    opened = navigator.parts(root).tolist()
    assert sorted(opened) == (sorted(parts) if root >= n else [])
    assert opened == sorted(opened, key=navigator.size, reverse=True)


@pytest.mark.parametrize("strategy", ["medoid", "top", "telling"])
def test_each_zoom_into_the_largest_tile_shows_a_new_name(shared, strategy):
    navigator = Navigator(summarize(mine(load(shared / "groceries/dataset.toml")), strategy))
    group, names = OVERVIEW, []
    while navigator.size(group := navigator.open(group)[0]) > 1:
        names.append(navigator.representative(group))
    assert len(set(names)) == len(names) >= 2


@given(navigators, seeds)
def test_any_node_has_a_path_also_one_that_opening_skips(navigator, seed):
    node = seed % (navigator.hsummary.forest.n_leaves + navigator.hsummary.n_merges)
    path = navigator.path_to(node)
    assert (path[0], path[-1]) == (OVERVIEW, node)
    for outer, inner in pairwise(path):
        assert set(navigator.members(inner)) < set(navigator.members(outer)) or outer < 0
        assert navigator.path_to(outer) == path[: path.index(inner)]


def test_clusters_relate_through_a_shared_pattern_or_by_going_together():
    above = {"green": "Tea", "black": "Tea"}
    baskets = ["green bun", "black jam", "rice oil", "rice", "oil", *["salt"] * 20] * 30
    data = from_baskets("|".join(baskets), above)
    lattice = build_lattice(mine(data, min_count=30))
    catalog = lattice.itemsets.catalog
    names = catalog.patterns(lattice.itemsets.items).to_list()
    shown = [*map(names.index, ("bun · green", "jam · black", "rice", "oil", "salt")), -1]
    found = relations(lattice, shown)
    told = [(r.one, r.other, [catalog.label(item) for item in r.shared], r.together) for r in found]
    assert told == [(2, 3, [], 30), (0, 1, ["Tea"], None)]
    assert backbone(found, len(shown), [(2, 4), (4, 3)]) == found[1:]

    rarer = build_lattice(mine(data, min_count=60))
    shown = [rarer.find(lattice.itemsets.items.row(position)) for position in shown[2:5]]
    assert relations(rarer, shown) == []
    assert [(r.one, r.other, r.together) for r in relations(rarer, shown, data)] == [(0, 1, 30)]


def test_a_name_says_one_fact_once():
    table = {"internet": ["no"] * 30 + ["yes"] * 40, "backup": ["no internet"] * 30 + ["on", "off"] * 20}
    description = Description(file="t", features={name: {"column": name} for name in table})
    itemsets = mine(load(description, tables={"t": pl.DataFrame(table)}), min_count=20)
    names = (without_echoes(itemsets, itemsets.items.row(at).tolist()) for at in range(len(itemsets)))
    pairs = [name for name, length in zip(names, itemsets.items.lengths(), strict=True) if length == 2]
    assert sorted(map(len, pairs)) == [1, 2, 2]
    assert itemsets.catalog.pattern(min(pairs, key=len)) == "Internet: no"


@given(navigators, seeds)
def test_the_path_to_an_itemset_opens_the_way_to_it(navigator, seed):
    itemset = seed % len(navigator.hsummary.itemsets)
    path = navigator.path_to(navigator.leaf_of(itemset))
    assert path[0] == OVERVIEW
    assert path[-1] in navigator.shown(path[:-1])
    assert navigator.members(path[-1]).tolist() == [itemset]


def test_other_holds_the_roots_beyond_k_a_page_at_a_time():
    navigator = Navigator(summarize(mine(from_baskets("a | b | c | d | e"), min_count=1), k=2))
    assert [navigator.open(group)[2:] for group in (-1, -2, -3)] == [[-2], [-3], []]
    assert [navigator.size(group) for group in (-1, -2, -3)] == [5, 3, 1]
    for missing in (-4, 5):
        with pytest.raises(SushiError, match="not part of this summary"):
            navigator.path_to(missing)


def test_hue_differences_and_search():
    above = {"green": "Tea", "Tea": "Drinks", "bun": "Bakery", "Bakery": "Food"}
    lattice = build_lattice(mine(from_baskets("green bun | green bun | green", above), min_count=2))
    itemsets, label = lattice.itemsets, lattice.itemsets.catalog.label
    names = itemsets.catalog.patterns(itemsets.items).to_list()
    at = np.array([names.index(name) for name in ("Food · green", "bun · green", "Tea", "Bakery · Tea")])
    places, hue_names = hues(itemsets, Weights())
    assert [hue_names[place] for place in places[at[:2]]] == ["Drinks", "Food"]
    added, dropped = traits.differences(lattice, at[3], at)
    assert [(label(item), count) for item, count in added] == [("green", 2), ("bun", 1)]
    assert [(label(item), count) for item, count in dropped] == [("Bakery", 2)]
    found = traits.search(itemsets, "GREEN", np.arange(len(names)))
    assert names[found[0]] == "green"
    assert len(found) == 4


@given(complete)
def test_hue_is_the_feature_that_weighs_most(itemsets):
    catalog = itemsets.catalog
    places, names = hues(itemsets, Weights(features={"f0": 100}))
    for position, place in enumerate(places if len(catalog.features) > 1 else []):
        assert (names[place] == "F0") == (0 in catalog.feature[itemsets.items.row(position)])


def test_a_notebook_shows_a_table_and_a_treemap_with_text_as_text():
    hsummary = summarize(mine(from_baskets("<b>x</b> %{value} | <b>x</b> %{value} | tea"), min_count=1), k=2)
    assert "&lt;b&gt;x&lt;/b&gt;" in hsummary._repr_html_()
    assert "4 patterns in 2 clusters" in hsummary._repr_html_()
    tiles = hsummary.treemap().data[0]
    assert sum(value for value, parent in zip(tiles.values, tiles.parents, strict=True) if not parent) == 4
    assert not any("<b>" in label or "%{" in label for label in tiles.labels)


def test_search_puts_whole_words_first_and_takes_any_sign():
    itemsets = mine(from_baskets("teapot | teapot | tea | c++ | (c"), min_count=1)
    names = itemsets.catalog.patterns(itemsets.items)
    for text, expected in {"tea": ["tea", "teapot"], "c++": ["c++"], "(": ["(c"]}.items():
        assert names.gather(traits.search(itemsets, text, np.arange(len(names)))).to_list() == expected


@pytest.mark.parametrize(
    "text", ["milk + yogurt", "milk+yogurt", "yogurt and milk", "milk & yogurt", "Milk, yogurt"]
)
def test_search_takes_any_joint_between_traits(text):
    itemsets = mine(from_baskets("milk yogurt | milk | rice"), min_count=1)
    found = traits.search(itemsets, text, np.arange(len(itemsets)))
    assert itemsets.catalog.patterns(itemsets.items).gather(found).to_list() == ["milk · yogurt"]
