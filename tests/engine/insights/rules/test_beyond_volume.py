"""What is only chance, big baskets or one fact said twice is no rule."""

import numpy as np
import polars as pl
import pytest

import sushi
from sushi.compiled.ragged import Ragged
from sushi.insights.rules.finding import find_rules
from sushi.insights.rules.goods import actionable_goods
from sushi.insights.rules.rules import Flaw
from sushi.insights.volume import MIN_STRATUM, STEP, counts_by_stratum, size_strata, strata_by
from tests.engine.insights.described import described
from tests.made_up import from_baskets
from tests.naive.itemsets import baskets


def shoppers(seed, spread=0.0, n=4000, goods=40, planted=0.0, above=None):
    """Each takes every good by chance alone; with a `spread`, some take much more of everything."""
    rng = np.random.default_rng(seed)
    held = rng.random((n, goods)) < np.outer(rng.lognormal(0, spread, n), np.linspace(0.02, 0.2, goods))
    held[:, 1] |= held[:, 0] & (rng.random(n) < planted)
    return from_baskets("|".join(" ".join(f"g{good}" for good in np.flatnonzero(row)) for row in held), above)


def names(rules):
    return {(*x, *y) for x, y in rules.to_frame().select("antecedents", "consequents").rows()}


@pytest.mark.parametrize("spread", [0, 0.8], ids=["equal shoppers", "heavy and light shoppers"])
def test_random_baskets_give_no_rules(spread):
    wrong = 0
    for seed in range(20):
        data = shoppers(seed, spread)
        itemsets = sushi.mine(data, min_count=4 if not spread else 25, max_length=4)
        found = [sushi.rules(itemsets, confidence) for confidence in (0.1, 0.6)]
        assert found[0].found > 1000
        wrong += any(map(len, [*found, sushi.goes_with(data, "g3")]))
    assert wrong <= 2


def test_a_planted_pair_stands_out_among_heavy_shoppers():
    data = shoppers(1, 0.8, planted=0.4)
    every = sushi.rules(sushi.mine(data, min_count=20, max_length=2), 0.05, all=True)
    assert names(every.take(slice(2))) == names(every.without()) == {("g0", "g1"), ("g1", "g0")}
    others = every.take(slice(2, None))
    assert np.median(others.measures.lift) > 1.5
    assert np.median(others.adjusted_lift) == pytest.approx(1, abs=0.1)
    assert dict(every.without().hidden)[Flaw.VOLUME] > 500


def test_adjusted_lift_agrees_with_its_definition():
    data = shoppers(2, 0.8, 600, 12, above={f"g{good}": f"c{good % 3}" for good in range(12)})
    rules, stratum = find_rules(sushi.mine(data, min_count=25), 0.2), size_strata(data).stratum
    groups = [[b for b, s in zip(baskets(data), stratum, strict=True) if s == own] for own in set(stratum)]
    assert len(groups) > 3 and len(rules) > 100
    for rule in range(0, len(rules), 7):
        x, y = map(set, rules.sides(rule))
        expected = sum(
            sum(x <= b for b in group) * sum(y <= b for b in group) / len(group) for group in groups
        )
        assert rules.adjusted_lift[rule] == pytest.approx(rules.measures.both[rule] / expected)


def test_strata_hold_about_equal_sizes():
    sizes = np.repeat(np.arange(200), MIN_STRATUM)
    strata = strata_by(sizes)
    for stratum in range(1, len(strata.counts)):
        own = sizes[strata.stratum == stratum]
        assert own.max() < STEP * own.min()
    assert strata_by(np.array([1] * 100 + [2] * 100 + [9])).counts.tolist() == [100, 101]


def test_the_only_baskets_of_two_are_still_a_pair():
    data = from_baskets("|".join([f"g{n % 20}" for n in range(900)] + ["camera card"] * 100))
    assert names(sushi.rules(data)) == {("camera", "card"), ("card", "camera")}


def test_a_list_of_itemsets_has_no_adjusted_lift(tmp_path):
    sushi.write_itemsets(
        sushi.mine(shoppers(1, planted=0.9), min_count=20, max_length=2), tmp_path / "itemsets.json"
    )
    rules = sushi.rules(sushi.load(tmp_path / "itemsets.json"), 0.3)
    assert names(rules.take(slice(2))) == {("g0", "g1"), ("g1", "g0")}
    assert rules.to_frame()["adjusted_lift"].is_null().all()


def test_one_fact_in_several_columns_makes_no_rule():
    rng = np.random.default_rng(0)
    offline = rng.random(900) < 0.3
    extras = {
        name: np.where(offline, "No internet", rng.choice(["on", "off"], 900)) for name in ("tv", "backup")
    }
    paper = np.where(rng.random(900) < np.where(offline, 0.9, 0.2), "paper", "email")
    frame = pl.DataFrame({**extras, "internet": np.where(offline, "No", "DSL"), "bill": paper})
    shown = names(sushi.rules(sushi.mine(described("", frame, frame.columns), min_count=50)))
    assert ("Internet: No", "Bill: paper") in shown
    assert not any("No internet" in label for rule in shown for label in rule)


def test_pairs_are_shown_by_name_where_there_is_enough_of_each():
    def level(product, times):
        above = {product.format(letter): f"kind-{'abcd'[n % 4]}" for n, letter in enumerate("abcdefgh")}
        return actionable_goods(from_baskets("|".join([" ".join(above), *[*above] * times]), above)).level

    assert level("tea-{}", 100) is None
    assert level("85123{}", 100) == level("tea-{}", 40) == "category"


@pytest.mark.parametrize("centre", [0, 7])
def test_pairs_around_one_item_are_counted_by_stratum_as_any_others(centre):
    data = shoppers(3, spread=0.5)
    strata, others = size_strata(data), [item for item in range(len(data.catalog)) if item != centre]
    itemsets = [[centre], *([item] for item in others), *([item, centre] for item in others)]
    around = counts_by_stratum(data, strata, Ragged.from_rows(itemsets))
    by_bitmaps = counts_by_stratum(data, strata, Ragged.from_rows([*itemsets, others[:3]]))[:-1]
    assert around.any() and np.array_equal(around, by_bitmaps)
