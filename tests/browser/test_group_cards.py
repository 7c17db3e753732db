"""Every group has the same card, whose number is that of the people in the audience that it opens."""

import datetime as dt
import re

import polars as pl
import pytest

from sushi.examples.mall import mall_tables
from sushi.examples.shop import shop_tables

ACTIONS = ["Make an audience", "Profile", "Narrower groups", "Explore"]


@pytest.fixture(scope="module")
def shop():
    """The purchases, and those who have not agreed to be written to."""
    tables = shop_tables()
    return tables["lines"].filter(pl.col("quantity") > 0), tables["customers"].filter(consent="no")[
        "customer"
    ]


def mall_customers(card):
    """Those who meet every trait on a card, by the example's own tables."""
    tables = mall_tables()
    customers, places = tables["customers"], tables["places"]
    features = {
        "Lives in": customers.select("customer", place="home").join(places, on="place"),
        "Works in": customers.select("customer", place="workplace").join(places, on="place"),
        "Frequents": tables["visits"].join(places, on="place"),
        "Earns": customers.select("customer", "income").join(tables["incomes"], on="income"),
    }
    ids = set(customers["customer"])
    for trait in card.locator(".traits li").all_inner_texts():
        feature, negated, values = re.fullmatch("(.*?): (not |neither )?(.*)", trait).groups()
        rows = features[feature].filter(pl.any_horizontal(pl.all().is_in(re.split(" n?or ", values))))
        ids = ids - set(rows["customer"]) if negated else ids & set(rows["customer"])
    return customers.filter(pl.col("customer").is_in(ids))


def check(tab, card, customers, barred=()):
    """The file lacks only those whom the contact rules bar."""
    count = f"{len(set(customers)):,}"
    assert card.locator("footer a").all_inner_texts() == ACTIONS
    assert card.get_by_role("button", name="Pin to the report").is_visible()
    assert card.locator(".group-size strong").inner_text().startswith(f"{count} customers")
    card.get_by_role("link", name="Make an audience").click()
    assert tab.settle().locator(".audience-size strong").inner_text() == count
    with tab.page.expect_download() as started:
        tab.page.get_by_role("link", name="Download", exact=True).click()
    listed = pl.read_csv(started.value.path(), infer_schema=False)["customer"]
    assert sorted(listed) == sorted(set(customers) - set(barred))


def test_a_persona(tab):
    card = tab.open("/personas?source=example:mall").locator(".group-card", has_text="Playground").first
    check(tab, card, mall_customers(card)["customer"])


@pytest.mark.parametrize("path", ["/outcomes", "/"])
def test_an_outcome_group_leaves_out_those_who_have_the_outcome(tab, path):
    traits = mall_customers(tab.open("/outcomes?source=example:mall").locator(".group-card").first)
    card = tab.open(f"{path}?source=example:mall").locator(".group-card", has_text=f" {len(traits):,} ").first
    check(tab, card, traits.filter(responded="no")["customer"])


def test_a_segment(tab, shop):
    bought, barred = shop
    card = tab.open("/segments?source=example:shop&kind=stage&period=2026-Q1").get_by_label("Lapsed").first
    days, end = int(re.search(r"for (\d+) days", card.inner_text())[1]), dt.date(2026, 3, 31)
    last = bought.filter(pl.col("day") <= end).drop_nulls("customer").group_by("customer").agg(pl.max("day"))
    check(tab, card, last.filter(pl.col("day") <= end - dt.timedelta(days))["customer"], barred)


def test_a_cluster_of_orders_counts_those_who_placed_them(tab, shop):
    bought, barred = shop
    page = tab.open("/explore?source=example:shop")
    page.locator(".details tr", has_text="prawns, white wine").click()
    both = bought.filter(pl.col("product").is_in(["prawns", "white wine"]))
    orders = both.filter(pl.col("product").n_unique().over("order") == 2).unique("order")
    card = tab.settle().locator(".group-card")
    assert f"from {len(orders):,} orders" in card.inner_text()
    check(tab, card, orders["customer"].drop_nulls(), barred)
