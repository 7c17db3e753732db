"""A marketer sizes and downloads an audience, profiles it, checks overlap, and finds who responds."""

import hashlib
import re
from urllib.parse import quote_plus

import polars as pl
import pytest

from sushi.examples.mall import mall_tables
from sushi.insights.audiences.definition import Audience, Condition, Trait
from sushi.wording import percent

MALL = "source=example:mall"
RICH = pl.col("income band") == "high"
SPORT_OR_CULTURE = pl.col("kinds").list.contains("Sport") | pl.col("kinds").list.contains("Culture")
VOUCHER = pl.col("voucher").is_not_null()


@pytest.fixture(scope="module")
def raw():
    """The example's own tables, joined without the engine."""
    tables = mall_tables()
    kinds = tables["visits"].join(tables["places"], on="place").group_by("customer").agg(kinds="kind")
    return tables["customers"].join(tables["incomes"], on="income").join(kinds, on="customer")


def token(*traits, name=""):
    return Audience(name=name, conditions=[Condition(any_of=[[Trait(*trait)]]) for trait in traits]).token()


def size(tab):
    return int(tab.page.locator(".audience-size strong").inner_text().replace(",", ""))


def fetch(tab, name="Download"):
    with tab.page.expect_download() as started:
        tab.page.get_by_role("link", name=name, exact=True).click()
    return started.value.path()


def save(tab, name):
    tab.page.get_by_label("Name", exact=True).fill(name)
    tab.page.get_by_role("button", name="Save", exact=True).click()
    tab.page.locator(".saved-list button[aria-current]", has_text=name).wait_for()
    tab.settle()


def pick(tab, label, trait):
    """Like a person, read the search's answer before clicking in it."""
    box = tab.page.get_by_label(label, exact=True).and_(tab.page.locator("input"))
    box.click(force=True)
    with tab.page.expect_response(lambda reply: f"text={quote_plus(trait)}" in reply.url) as answered:
        box.fill(trait)
    options = tab.page.get_by_role("option")
    options.nth(len(answered.value.json()["options"])).wait_for(state="detached")
    options.filter(has_text=trait).first.wait_for()
    tab.settle()
    options.filter(has_text=trait).first.click()


def add(tab, label, trait):
    pick(tab, label, trait)
    tab.page.get_by_label(f"Remove {trait}", exact=True).wait_for()
    tab.settle()


def cells(page, table):
    return [row.locator("td").all_inner_texts() for row in page.get_by_label(table).locator("tbody tr").all()]


def test_build_download_overlap_and_profile(tab, raw):
    page = tab.open(f"/audiences?{MALL}")
    assert 0 < size(tab) < len(raw)
    tab.click("Start afresh")
    assert size(tab) == len(raw)
    add(tab, "And has", "Earns: high")
    assert size(tab) == len(raw.filter(RICH))
    save(tab, "<b>Rich</b>")
    add(tab, "And has", "Frequents: Sport")
    add(tab, "Or, in condition 2", "Frequents: Culture")
    add(tab, "But not", "Voucher: redeemed")
    expected = raw.filter(RICH, SPORT_OR_CULTURE, ~VOUCHER).sort("customer")
    assert size(tab) == len(expected)
    assert len(Audience.from_json(fetch(tab, "Definition (JSON)").read_bytes()).conditions) == 3
    tab.click("but not")
    assert size(tab) == len(raw.filter(RICH, SPORT_OR_CULTURE, VOUCHER))
    page.go_back()
    page.reload()
    tab.settle()
    assert size(tab) == len(expected)

    # The list, with the ids as they went in, and the same people as hashes without the control group.
    tab.choose("Columns beside “customer”", "email")
    page.get_by_label("Control group").fill("10")
    page.get_by_text("marked as the control group").wait_for()
    listed = pl.read_csv(fetch(tab), infer_schema=False).sort("customer")
    assert listed.drop("group").equals(expected.select("customer", "email"))
    assert listed["customer"][0].startswith("00")
    tab.choose("File", "Excel")
    assert pl.read_excel(fetch(tab).read_bytes()).sort("customer").equals(listed)
    tab.choose("File", "Hashed e-mails for Meta")
    header, *hashes = fetch(tab).read_bytes().decode().splitlines()
    targets = listed.filter(group="target")["email"]
    assert (header, sorted(hashes)) == (
        "email",
        sorted(hashlib.sha256(a.encode()).hexdigest() for a in targets),
    )
    tab.choose("File", "CSV")

    # Overlap, and one list in which nobody is in two.
    tab.click("Remove condition 1")
    tab.click("Remove condition 2")
    save(tab, "=Active")
    page.get_by_text("Overlap", exact=True).click()
    tab.settle()
    active, rich, both = (len(raw.filter(who)) for who in (SPORT_OR_CULTURE, RICH, RICH & SPORT_OR_CULTURE))
    assert [row[:-1] for row in cells(page, "Overlap")] == [
        ["A =Active", f"{active:,}", f"{active - both:,}", "–", f"{both:,}", f"{active:,}"],
        ["B <b>Rich</b>", f"{rich:,}", f"{rich - both:,}", f"{both:,}", "–", f"{rich - both:,}"],
    ]
    assert f"{both:,}" in page.locator("#audiences-shared .bartext").all_text_contents()
    tab.click("Put <b>Rich</b> earlier")
    shared_out = pl.read_csv(fetch(tab), infer_schema=False)
    assert shared_out["customer"].is_unique().all()
    assert dict(shared_out["audience"].value_counts().rows()) == {
        "<b>Rich</b>": rich,
        "'=Active": active - both,
    }

    # Against everyone else, against another audience, and against another year.
    def profile_says(ours, theirs):
        tab.settle()
        assert f"{ours:,} customers against {theirs:,}." in page.locator("#audiences-contrast").inner_text()

    page.get_by_text("Profile", exact=True).click()
    profile_says(active, len(raw) - active)
    shares = [
        percent(raw.filter(side).select(RICH.mean()).item()) for side in (SPORT_OR_CULTURE, ~SPORT_OR_CULTURE)
    ]
    assert [row[3:5] for row in cells(page, "Traits") if row[0] == "Earns: high"] == [shares]
    tab.choose("Compare with", "<b>Rich</b>")
    profile_says(active - both, rich)
    tab.choose("Compare with", "Everyone else")
    tab.choose("Period", "2025")
    tab.choose("Against the period", "2024", typed="2024")
    profile_says(
        *(len(raw.filter(SPORT_OR_CULTURE, pl.col("joined").dt.year() == year)) for year in (2025, 2024))
    )

    page.get_by_text("Build and download", exact=True).click()
    for name in ("=Active", "<b>Rich</b>"):
        page.locator(".saved-list button", has_text=name).click()
        tab.settle()
        tab.click("Delete")
        tab.answer("Delete")
        page.locator(".saved-list button", has_text=name).wait_for(state="detached")


def test_an_empty_or_outdated_audience_gets_a_message_and_no_list(tab, raw):
    rich, poor, gone = (("earns", "income band", value) for value in ("high", "low", "vast"))
    page = tab.open(f"/audiences?{MALL}&who={token(rich, poor)}")
    assert size(tab) == 0
    assert "This audience is empty" in page.locator("#audiences-list").inner_text()

    page = tab.open(f"/audiences?{MALL}&who={token(rich, gone)}")
    assert "“vast”, which is no longer in the data" in page.locator("#audiences-conditions").inner_text()
    assert page.get_by_role("button", name="Download").is_disabled()
    refused = page.request.get(f"{tab.url}/download/audiences/list?{MALL}&who={token(rich, gone)}")
    assert (refused.status, "no longer in the data" in refused.text()) == (400, True)
    tab.click("Remove condition 2")
    assert size(tab) == len(raw.filter(RICH))


def test_a_profile_gives_money_its_currency_and_periods_their_titles(tab):
    page = tab.open("/audiences?source=example:shop&tab=profile&period=2025-Q2&against_period=2025-Q1")
    assert re.search(r"Average Revenue\s+£[\d,.]+\s+against £", page.locator(".stats").inner_text(), re.I)
    assert page.get_by_label("Against the period").first.input_value() == "Q1 2025"


def test_find_who_responds_and_take_them_as_an_audience(tab, raw):
    page = tab.open(f"/outcomes?{MALL}")
    traits, first = page.locator(".group-card .traits"), page.locator(".group-card").first
    assert "Is “Voucher” known only afterwards?" in page.locator(".notice").inner_text()
    assert not any("Voucher" in text for text in traits.all_inner_texts())
    tab.click("No, use it")
    assert traits.first.inner_text() == "Voucher: redeemed"
    tab.click("Voucher", role="checkbox")
    assert page.locator(".notice").count() == 0

    rate, count, lift = re.match(r"(\S+) among (\S+) \w+, (\S+)", first.locator("h2").inner_text()).groups()
    assert float(lift) > 1.5
    assert pl.read_csv(tab.download("Table (CSV)"))["size"][0] == int(count.replace(",", ""))
    page.get_by_role("switch", name="Audiences keep those").click()
    tab.settle()
    tab.click("Make an audience", role="link")
    members = raw.join(pl.read_csv(fetch(tab), infer_schema=False), on="customer")
    assert f"{size(tab):,}" == f"{len(members):,}" == count
    assert f"{(members['responded'] == 'yes').mean():.0%}" == rate

    page.go_back()
    tab.settle()
    tab.choose("Outcome or measure", "spend")
    assert re.search("Golf club|Villa|Heron Lake|Bank|120k", traits.first.inner_text())
    pick(tab, "Or having a trait", "Earns: high")
    page.get_by_text("Where “Earns: high” stands out").wait_for()
    assert not any("Earns" in text for text in traits.all_inner_texts())
