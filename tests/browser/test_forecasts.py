"""The scores and offers pages in Chromium. What they state is checked against the files that they give."""

import re

import polars as pl
import pytest

import sushi
from sushi.examples.shop import shop_tables
from tests.servers import serving

SHOP = "source=example:shop"


@pytest.fixture(scope="module")
def lines():
    return shop_tables()["lines"].drop_nulls("customer")


def column(page, place, number):
    return page.locator(f"{place} tbody td:nth-child({number})").all_inner_texts()


def stat(page, caption):
    return page.locator(".stat", has=page.get_by_text(caption, exact=True)).locator("strong").inner_text()


def the_list(tab):
    with tab.page.expect_download() as started:
        tab.page.get_by_role("link", name="Download", exact=True).click()
    return pl.read_csv(started.value.path())


def test_from_scores_to_the_list_that_pays_and_its_audience(tab, lines):
    page = tab.open(f"/scores?{SHOP}&cost=2&worth=5")
    scored, everyone = sushi.scores(sushi.load("example:shop")).to_frame(everyone=True), the_list(tab)
    agreed = shop_tables()["customers"].filter(consent="yes")["customer"].implode()
    allowed = pl.col("customer").is_in(agreed)
    assert everyone["customer"].equals(scored.filter(allowed)["customer"])
    assert stat(page, "Customers scored") == f"{lines['customer'].n_unique():,}" == f"{len(scored):,}"
    assert stat(page, "Expected to buy") == f"{scored['chance'].sum():,.0f}"
    assert stat(page, "Expected spend") == f"£{scored['expected_spend'].sum():,.0f}"

    tab.click("Value at risk")
    page.get_by_label("How many").fill("50")
    page.get_by_label("Control group").fill("20")
    page.get_by_label("Control group").blur()
    tab.settle()
    top, at_risk = the_list(tab), scored.sort("value_at_risk", descending=True)
    assert column(page, "#scores-people", 1) == at_risk["customer"][:10].to_list()
    assert top["customer"].equals(at_risk[:50].filter(allowed)["customer"])
    assert set(top["group"]) == {"target", "control"} and the_list(tab).equals(top)

    depth = re.search(
        r"Contact the likeliest ([\d,]+) customers", page.locator("#scores-gains").inner_text()
    )[1]
    tab.click(f"Make an audience of these {depth}", "link")
    assert set(the_list(tab)["customer"]) == set(
        scored[: int(depth.replace(",", ""))].filter(allowed)["customer"]
    )


def test_scores_colour_explore_and_segments_and_data_without_a_future_says_so(tab):
    page = tab.open(f"/explore?{SHOP}")
    tab.choose("Colour by", "Chance of buying again")
    assert "Chance of buying within 90 days" in page.locator(".legend").first.inner_text()
    tab.open(f"/segments?{SHOP}&kind=stage&colour=score:buying")
    means = [int(re.search(r"scores (\d+)", bar)[1]) for bar in page.locator(".bartext").all_text_contents()]
    assert max(means) > 60 and min(means) < 20
    tab.open("/scores?source=example:pizzeria")
    assert "who bought and when" in tab.refusal
    tab.open(f"/scores?{SHOP}&period=2025-02")
    assert tab.refusal is None and page.get_by_label("Within").first.input_value() == "14 days"
    tab.open(f"/scores?{SHOP}&period=2025-02&days=90")
    assert "Too little history" in tab.refusal


def test_opportunities_add_up_and_what_is_ruled_out_leaves_the_list(tab, lines):
    page = tab.open(f"/offers?{SHOP}")
    offers = the_list(tab)
    assert offers.join(lines, left_on=["customer", "offer"], right_on=["customer", "product"]).is_empty()
    assert stat(page, "Their margin") == f"£{offers['value'].sum():,.2f}".removesuffix(".00")
    best, customers, value = offers.group_by("offer").agg(pl.len(), pl.sum("value")).sort("value").row(-1)
    assert [column(page, "#offers-ranking", n)[0] for n in (1, 2, 5)] == [
        best,
        f"{customers:,}",
        f"£{value:,.2f}",
    ]

    page.locator("#offers-ranking tbody a").first.click()
    tab.settle()
    assert set(the_list(tab)["customer"]) == set(offers.filter(offer=best)["customer"])
    page.go_back()
    tab.settle()
    tab.click(f"Never offer {best}")
    assert best not in column(page, "#offers-ranking", 1) and best not in the_list(tab)["offer"]

    page.get_by_text("Due again", exact=True).click()
    tab.settle()
    again = the_list(tab)
    assert again.join(
        lines, left_on=["customer", "offer"], right_on=["customer", "product"], how="anti"
    ).is_empty()
    page.get_by_placeholder("A customer's id").fill(someone := again["customer"][-1])
    page.keyboard.press("Enter")
    tab.settle()
    assert column(page, "#offers-person", 1) == again.filter(customer=someone)["offer"].to_list()


def test_baskets_get_offers_from_rules_at_the_rules_pages_address(new_tab, shared, tmp_path):
    baskets = pl.read_csv(shared / "groceries" / "baskets.csv")
    with serving(tmp_path, shared / "groceries" / "dataset.toml") as server:
        tab = new_tab(server.url)
        page = tab.open("/rules?tab=offers&offers=2")
        tab.settle(background=True)
        assert (
            "/offers?" in page.url and "The rules do better." in page.locator("#offers-totals").inner_text()
        )
        offers = the_list(tab)
        assert offers.height == 2 * 9_835
        assert offers.join(
            baskets, left_on=["basket_id", "offer"], right_on=["basket_id", "product"]
        ).is_empty()
        commonest, made_to = offers["offer"].value_counts(sort=True).row(0)
        assert [column(page, "#offers-ranking", n)[0] for n in (1, 2)] == [commonest, f"{made_to:,}"]
