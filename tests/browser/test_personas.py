"""A marketer's first jobs: see who the customers are, drill down, and hand the findings to a manager."""

import csv
import re

import pytest

import sushi
from sushi.wording import percent

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright, from the dev extra").expect


@pytest.fixture(scope="module")
def found():
    return sushi.personas(sushi.load("example:mall"))


def card_of(page, name):
    return page.get_by_role("article", name=name, exact=True)


def test_see_who_the_customers_are_and_drill_down(tab, found):
    page = tab.open("/")
    expect(page.locator(".headline").first).to_contain_text("is the rate of “responded” among")
    expect(page.get_by_role("navigation", name="Jobs").get_by_role("link")).to_have_count(8)
    page.get_by_role("link", name="See who the customers are").click()
    tab.settle()
    expect(page.locator(".group-card h2")).to_have_text([persona.name for persona in found])
    expect(page.get_by_label("Reach")).to_contain_text(f"In none: {found.transactions - found.reached:,}")
    with tab.download("Table (CSV)").open(encoding="utf-8-sig") as file:
        assert [int(row["count"]) for row in csv.DictReader(file)] == [persona.count for persona in found]

    families, name = next(p for p in found if "Playground" in p.name), "<b>Young</b> families"
    expect(card_of(page, families.name)).to_contain_text(found.support(families.count))
    card_of(page, families.name).get_by_role("button", name="Rename").click()
    page.get_by_role("textbox", name="Name").fill(name)
    page.keyboard.press("Enter")
    expect(card_of(page, name).locator("h2")).to_have_text(name)
    page.reload()

    card_of(page, name).get_by_role("link", name="Narrower groups").click()
    expect(page.get_by_role("navigation", name="Groups")).to_contain_text(name)
    expect(page.get_by_label("Reach")).to_contain_text(f"of the {families.count:,} customers")
    narrower = page.locator(".group-card").filter(has_text="Frequents: Toy shop").first
    size = narrower.locator(".group-size strong").inner_text().split()[0]
    narrower.get_by_role("link", name="Make an audience").click()
    expect(page).to_have_url(re.compile("/audiences"))
    expect(tab.settle().locator("main")).to_contain_text(f"{size} customers")
    page.go_back()
    tab.settle()
    tab.click("Everyone")

    card_of(page, name).get_by_role("link", name="Explore").click()
    expect(page).to_have_url(re.compile("/explore"))
    expect(tab.settle().locator(".legend")).to_contain_text(f"In “{name}”")
    assert tab.refusal is None
    page.go_back()
    card_of(page, name).get_by_role("button", name="Rename").click()
    page.get_by_role("textbox", name="Name").fill("")
    tab.click("Save")
    expect(card_of(page, families.name)).to_be_visible()

    tab.choose("Group another way", "Lives in by neighbourhood")
    expect(page.locator(".traits").filter(has_text="Lives in: Northfield").first).to_be_visible()


def test_hand_a_manager_the_report(tab, found, tmp_path):
    page = tab.open("/?k=4")
    page.get_by_role("link", name="Brief your manager").click()
    tab.settle().get_by_label("Title", exact=True).fill("Spring <i>review</i>")
    with page.expect_download() as started:  # with the title just typed
        page.get_by_role("link", name="Download").click()
    started.value.save_as(tmp_path / "report.html")
    preview = page.frame_locator("iframe")
    expect(preview.locator("h1")).to_have_text("Spring <i>review</i>")

    # Another report of the same title does not replace the first.
    for name in ("Spring <i>review</i>", "Spring <i>review</i> (2)"):
        tab.click("Save for the team")
        if name.endswith("(2)"):
            tab.answer("Keep both")
        expect(page.get_by_role("link", name=name, exact=True)).to_be_visible()
        tab.click("Make a new one")
        page.evaluate("sushi.set({k: 3})")
        tab.settle()
    tab.click("Delete Spring <i>review</i> (2)")
    tab.answer("Delete")
    expect(page.locator(".saved-report")).to_have_count(1)
    tab.click("Spring <i>review</i>", "link")
    assert tab.state.keys() == {"source", "saved"}
    expect(preview.locator("body")).to_contain_text("Up to 4 personas")

    page.goto((tmp_path / "report.html").as_uri())
    for words in (
        "Spring <i>review</i>",
        "Synthetic data",
        "20,000 customers",
        found[0].name,
        "Filters",
        "Up to 4 personas",
    ):
        expect(page.locator("body")).to_contain_text(words)
    assert page.locator("svg").count() > 4
    assert 1 <= len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) <= 3


def test_pins_are_ordered_commented_on_and_dropped_by_two_people(new_tab, server):
    def titles(tab):
        return tab.page.locator(".report-entry.pinned strong")

    tab, source = new_tab(server.url), "source=example:shop"
    page = tab.open(f"/?{source}")
    finding = page.locator(".headline h2").first.inner_text().split("\n")[-1].strip()
    title = page.locator(".headline .eyebrow").first.text_content()
    for _ in range(2):
        page.locator(".headline .pin").first.click()
        expect(page.locator(".toast")).to_have_text("Pinned to the report.")
    tab.open(f"/personas?{source}").get_by_label("Export: Sizes of the personas").click()
    tab.click("Pin to the report")
    expect(page.locator(".toast")).to_be_visible()

    preview = tab.open(f"/report?{source}").frame_locator("iframe")
    expect(titles(tab)).to_have_text([title, "Sizes of the personas"])
    expect(preview.locator(".finding", has_text=finding)).to_have_count(1)
    stale = new_tab(server.url)
    stale.open(f"/report?{source}")
    for each, words in ((stale, "<b>Theirs</b>"), (tab, "Ours")):
        each.click("Comment").get_by_label("Your comment").fill(words)
    tab.click("Save")
    expect(preview.locator("blockquote")).to_have_text("Ours")
    stale.click("Save")
    stale.answer("Keep both")
    expect(stale.page.frame_locator("iframe").locator("blockquote")).to_have_text("Ours <b>Theirs</b>")

    tab.click("Move down")
    expect(titles(tab)).to_have_text(["Sizes of the personas", title])
    expect(preview.locator(".finding").first.locator("img")).to_be_visible()
    assert preview.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)") > 500
    tab.click("Drop the pin")
    tab.answer("Drop")
    expect(titles(tab)).to_have_text([title])
    stale.page.get_by_role("button", name="Move up").last.click()
    expect(stale.page.locator(".toast")).to_contain_text("dropped this pin")

    before = preview.locator(".finding").count()
    tab.click("Leave out")
    expect(preview.locator(".finding")).to_have_count(before - 1)
    tab.click("Bring back").locator(".report-entry .pin").first.click()
    expect(titles(tab)).to_have_count(2)


def test_lists_hold_the_people_that_their_links_count(tab):
    def rows_in(link):
        with tab.page.expect_download() as started:
            link.click()
        with started.value.path().open(encoding="utf-8-sig") as file:
            return len({next(iter(row.values())) for row in csv.DictReader(file)})

    page = tab.open("/rules?source=example:shop&tab=goes-with")
    assert (
        page.locator("#rules-companions .not-yet").first.get_by_role("link").count() == 1
    )  # It has consent.
    page = tab.open("/rules?source=example:mall&tab=goes-with")
    number, arrow = page.locator("#rules-companions .not-yet").first.get_by_role("link").all()
    assert f"{rows_in(arrow):,}" == number.inner_text()


def test_those_in_no_persona_have_the_profile_that_the_report_gives(tab):
    marks = sushi.findings(sushi.load("example:mall")).outsiders
    tab.open("/personas?source=example:mall")
    row = tab.click("Profile", "link").locator("#audiences-traits tr", has_text=marks[0].trait).first
    assert f"{percent(marks[0].share)}\t{percent(marks[0].other_share)}" in row.inner_text()


def test_pages_say_why_there_is_nothing_to_show(tab):
    tab.open("/personas?source=example:pizzeria&threshold=90%25")
    assert "No pattern reaches" in tab.refusal
    tab.open("/personas?k=0")
    assert "1 to 100 personas" in tab.refusal
    tab.open("/?source=synthetic")
    assert "holds only patterns" in tab.refusal
