"""Monday's jobs: see what changed, list who stayed away, and follow the segments."""

import csv
import re

import pytest

import sushi
from sushi.wording import money

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright, from the dev extra").expect

SHOP = "source=example:shop"


@pytest.fixture(scope="module")
def shop():
    return sushi.load("example:shop")


def follow(tab, link, count, **how):
    link.click(**how)
    expect(tab.page).to_have_url(re.compile("/audiences"))
    expect(tab.settle().locator(".audience-size strong")).to_have_text(f"{count:,}")
    tab.page.go_back()
    tab.settle()


def rename(tab, old, new):
    tab.page.get_by_role("article", name=old, exact=True).get_by_role("button", name="Rename").click()
    tab.page.get_by_role("textbox", name="Name").fill(new)
    tab.page.keyboard.press("Enter")


def test_from_the_start_page_to_a_win_back_list(tab, shop):
    found, page = sushi.changes(shop), tab.open(f"/?{SHOP}")
    news = page.get_by_role("region", name="What changed")
    expect(news.locator("h2 strong")).to_have_text(
        [
            f"+{money(found.split.change, '£')}",
            f"{found.split.bars['lost'].customers:,} customers",
            "0.59% → 3.1%",
            "2.4% → 0.53%",
        ]
    )
    news.get_by_role("link", name="See what changed").click()
    bridge = tab.settle().get_by_role("table", name="The bridge")
    for change in found.bridge.values():
        expect(bridge).to_contain_text(money(change, "£", cents=True))
    follow(tab, bridge.get_by_role("link", name="Make a win-back list"), found.split.bars["lost"].customers)
    page.evaluate("scrollTo(0, 0)")
    follow(
        tab,
        page.locator(".plot .point path").nth(2),
        found.split.bars["back"].customers,
        force=True,
        delay=50,
    )

    drinks = next(entry for entry in found.sources().within() if entry.name == "Drinks")
    sources = tab.click("Drinks").get_by_role("table", name="Where the change comes from")
    expect(sources.locator("tbody tr td:first-child")).to_have_text(
        [e.name for e in found.sources().within(drinks.item)]
    )
    expect(tab.choose("Split by", "By store").locator("main")).to_contain_text("North")
    expect(tab.click("A year earlier").locator("main")).to_contain_text("December 2026 against December 2025")
    with tab.download("Table (CSV)").open(encoding="utf-8-sig") as file:
        written = {row["bar"]: float(row["change"]) for row in csv.DictReader(file)}
    assert written == sushi.changes(shop, against_period="year").bridge

    tab.open(f"/changes?{SHOP}&period=2025-01")
    assert "nothing of December 2024" in tab.refusal
    expect(tab.choose("Period", "Q2 2026").locator("main")).to_contain_text("Q2 2026 against Q1 2026")


def test_patterns_moves_and_retention(tab, shop):
    page = tab.open(f"/changes?{SHOP}&tab=patterns&focus=999")
    expect(page.locator(".plot.treemap")).to_contain_text("0.59% → 3.1%")
    listing = page.get_by_role("table", name="Patterns that rise and fade")
    expect(listing.locator("tbody td:first-child")).to_have_text(
        ["granola + oat milk", "prawns + white wine"]
    )
    for _ in range(2):
        listing.get_by_role("button", name=re.compile("Pin")).first.click()
        expect(page.get_by_text("Pinned to the report.").first).to_be_visible()
    page.get_by_text("Graph", exact=True).click()
    expect(tab.settle().locator(".graph canvas").first).to_be_visible()

    page.get_by_role("radiogroup", name="What changed").get_by_text("Customers").click()
    moves = sushi.changes(shop).moves()
    at_risk = tab.settle().get_by_role("table", name="Moves").locator("tbody tr").nth(1).locator("td").nth(2)
    expect(at_risk).to_have_text(f"{moves.counts[1, 2]:,}")
    follow(tab, at_risk.get_by_role("link"), moves.counts[1, 2])
    expect(page.get_by_role("figure", name="Retention by month of first purchase")).to_contain_text(
        "November 2026"
    )
    tab.open("/changes?source=example:pizzeria")
    assert "no dated purchases" in tab.refusal


def test_segments_are_named_kept_and_used(tab, new_tab, server, shop):
    found, page = sushi.segments(shop, 7), tab.open(f"/segments?{SHOP}&k=7")
    expect(page.locator(".group-card h2")).to_have_text(found.names)
    cats, name = next(s for s in found.segments if "Cat food" in s.name), "<b>Cat</b> people"
    colleague = new_tab(server.url)
    colleague.open(f"/segments?{SHOP}&k=7")
    colleague.page.get_by_role("article", name=cats.name, exact=True).get_by_role(
        "button", name="Rename"
    ).click()
    colleague.settle()
    rename(tab, cats.name, name)
    card = page.get_by_role("article", name=name, exact=True)
    expect(card).to_contain_text(f"{cats.count:,} customers")
    colleague.page.get_by_role("textbox", name="Name").fill("Pets")
    colleague.page.keyboard.press("Enter")
    assert name in colleague.answer("Cancel")

    # The first name kept these seven, so the plain address now shows them, in any period.
    december = sushi.segments(shop.by(period="2026-12"), using=found.segmentation)[
        found.names.index(cats.name)
    ]
    tab.open(f"/segments?{SHOP}&period=2026-12")
    expect(page.locator(".group-card")).to_have_count(7)
    expect(card).to_contain_text(f"{december.count:,} customers")
    follow(tab, card.get_by_role("link", name="Make an audience"), december.count)
    card.get_by_role("link", name="Profile").click()
    expect(page.locator(".mix tr").filter(has_text=name)).to_contain_text("↑ 100%")
    page.go_back()
    card.get_by_role("link", name="Explore").click()
    expect(tab.settle().locator(".legend")).to_contain_text(f"In “{name}”")
    expect(tab.choose("Colour by", "Change against").locator(".legend")).to_contain_text(
        "December 2026 against"
    )

    tab.open(f"/audiences?{SHOP}&period=2026-12")
    tab.click("Start afresh")
    tab.choose("And a condition on", re.compile("^Segment$"))
    page.get_by_label("Any of").and_(page.locator("input")).click(force=True)
    expect(page.get_by_role("option")).to_have_count(7)
    expect(page.get_by_role("option", name=name)).to_be_visible()

    tab.open(f"/segments?{SHOP}&k=4")
    page.get_by_role("button", name="Keep these segments").click()
    assert "Replace the kept segments?" in tab.answer("Replace")
    expect(page.locator(".keeping")).to_contain_text("Your team keeps these segments")
    expect(page.locator(".group-card")).to_have_count(4)

    lapsed = sushi.segments(shop.by(period="2026-Q1"), kind="stage")[3]
    tab.open(f"/segments?{SHOP}&kind=stage&period=2026-Q1")
    card = page.get_by_role("article", name="Lapsed")
    expect(card).to_contain_text(lapsed.meaning)
    follow(tab, card.get_by_role("link", name="Make an audience"), lapsed.count)
