"""Patterns that rise and fade: planted ones are found, and neither chance nor followers are."""

import numpy as np
import polars as pl
import pytest

import sushi
from sushi import stats
from sushi.insights.changes.patterns import changed_patterns
from tests import small_shop
from tests.made_up import from_baskets

NAMES = np.array([f"{letter}{number}" for letter in "abcde" for number in "wxyz"])
ORDERS = 3000


def changed(seed, later, customers=None):
    """Two periods of random baskets. `later` changes the second one's table of who has what."""
    rng = np.random.default_rng(seed)
    first, second = rng.random((2, ORDERS, len(NAMES))) < 0.12
    later(second, rng)
    table = np.vstack([first, second])
    text = " | ".join(" ".join([*NAMES[row], "bag"]) for row in table)
    data = from_baskets(text, {name: name[0].upper() for name in NAMES} | {"bag": "Bags"})
    whose = np.arange(2 * ORDERS) if customers is None else customers
    found = changed_patterns(data, np.arange(2 * ORDERS) >= ORDERS, whose)
    return {found.name(p): found.doublings[p] > 0 for p in range(len(found))}


def test_the_shops_planted_changes_are_found_with_their_plain_counts():
    found = sushi.changes(sushi.load("example:shop")).patterns()
    lines = small_shop.lines(4000).filter(pl.col("quantity") > 0)
    baskets = lines.group_by("order").agg("product", month=pl.col("day").first().dt.strftime("%Y-%m"))
    expected = {}
    for pair in (("granola", "oat milk"), ("prawns", "white wine")):
        having = baskets.filter(*(pl.col("product").list.contains(product) for product in pair))
        expected[" + ".join(pair)] = [len(having.filter(month=m)) for m in ("2026-11", "2026-12")]
    assert {
        name: counts for name, *counts in found.to_frame().select("pattern", "before", "after").rows()
    } == expected
    assert found.summary().metrics["clusters"] == 2


def test_items_that_rise_each_for_itself_make_no_pair():
    def later(table, rng):
        table[:, [0, 4]] = rng.random((ORDERS, 2)) < 0.4

    for seed in range(4):
        assert changed(seed, later) == {"A": True, "aw": True, "B": True, "bw": True}


def test_the_summary_leads_with_what_moved_most_and_not_with_what_is_commonest():
    rng = np.random.default_rng(0)
    names = np.array(["bread", "melon", "milk", "soup", "tea"])
    shares = np.repeat([[0.5, 0.2, 0.6, 0.01, 0.4], [0.6, 0.01, 0.5, 0.15, 0.5]], ORDERS, axis=0)
    data = from_baskets(
        " | ".join(" ".join([*names[row], "bag"]) for row in rng.random(shares.shape) < shares)
    )
    found = changed_patterns(data, np.arange(2 * ORDERS) >= ORDERS, np.arange(2 * ORDERS))
    assert len(found) == 5
    assert found.summary(2).to_frame()["representative"][:2].to_list() == ["melon", "soup"]


def test_a_category_that_fades_does_not_bring_its_products_along():
    def later(table, rng):
        table[rng.random(ORDERS) < 0.6, :4] = False

    assert changed(0, later) == {"A": False}


def test_a_new_pair_is_found_though_neither_item_moved():
    def later(table, rng):
        table[:, 4] = np.where(rng.random(ORDERS) < 0.4, table[:, 0], table[:, 4])

    assert changed(0, later)["aw · bw"]
    assert all(" · " in name for name in changed(0, later))


def test_one_customer_with_many_orders_is_no_trend():
    def later(table, rng):
        table[-300:, [0, 4]] = True

    assert changed(0, later)
    assert not changed(0, later, np.minimum(np.arange(2 * ORDERS), 2 * ORDERS - 300))


def test_random_halves_of_one_period_show_nothing():
    orders = sushi.load("example:shop").by("order", "2026-05..2026-06")
    customers = orders.sales.customer_of_order[orders.keys] + 1
    found = []
    for seed in range(20):
        heads = np.random.default_rng(seed).random(len(orders) + customers.max()) < 0.5
        found.append(
            len(changed_patterns(orders, heads[customers] if seed % 2 else heads[: len(orders)], customers))
        )
    assert np.count_nonzero(found) <= 1


def test_too_few_orders_are_said_to_be():
    found = sushi.changes(small_shop.shop(), "2026-12-31").patterns()
    assert (len(found), len(found.to_frame())) == (0, 0) and "too few orders" in found.sentence()


def test_the_test_of_odds_is_the_chi_square_test_where_nothing_is_grouped():
    from scipy.stats import chi2_contingency

    table = np.array([[30, 170], [55, 120]])
    signs, p_values = stats.odds_differ(*table[:, None, :, None])
    assert (signs[0], p_values[0]) == (1, pytest.approx(chi2_contingency(table + 0.5).pvalue))
