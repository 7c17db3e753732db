"""A marketer builds an audience of people, sets contact rules, plans a campaign and reads a finished one."""

import datetime as dt

import polars as pl
import pytest

from sushi.examples import shop
from tests.browser.test_audiences import cells, fetch, save, size
from tests.servers import serving

SHOP = "source=example:shop"


@pytest.fixture(scope="module")
def raw():
    tables = shop.shop_tables()
    lines = tables["lines"].drop_nulls("customer").join(tables["products"], on="product")
    return lines.with_columns(amount=pl.col("quantity") * pl.col("price")), tables["customers"]


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """Of its own, since contact rules would hold for the other tests' lists too."""
    with serving(tmp_path_factory.mktemp("campaigns")) as running:
        yield running


def fill(page, **values):
    for label, value in values.items():
        page.get_by_label(label.replace("_", " "), exact=True).fill(value)


def upload(tab, name, text, confirmation):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    tab.page.locator("input[type=file]").set_input_files(file)
    tab.page.locator(".toast", has_text=confirmation).wait_for()
    tab.settle()


def test_lapsed_buyers_of_baby_goods_take_a_few_clicks(tab, raw):
    lines, customers = raw

    def last(days):
        return lines.filter(pl.col("day") > lines["day"].max() - dt.timedelta(days))

    def add(*, expecting):
        tab.click("Add condition")
        page.locator(".trait-chip", has_text=expecting).wait_for()
        tab.settle()

    spent = last(90).filter(department="Baby").group_by("customer").agg(pl.col("amount").sum().round(2))
    spenders = set(spent.filter(pl.col("amount") > 20)["customer"])
    expected = spenders - set(last(30).filter(pl.col("quantity") > 0)["customer"])
    page = tab.open(f"/audiences?{SHOP}")
    tab.click("Start afresh")
    tab.choose("And a condition on", "What was bought")
    page.get_by_label("What", exact=True).and_(page.locator("input")).fill("Baby")
    page.get_by_role("option", name="Buys: Baby", exact=True).click()
    page.keyboard.press("Tab")
    fill(page, In_the_last_days="90", **{"Spent (£) from": "20"})
    add(expecting="Spent over £20 on Baby in the last 90 days")
    assert size(tab) == len(spenders)
    tab.choose("And a condition on", "What was bought")
    page.get_by_text("Did not buy").click()
    fill(page, In_the_last_days="30")
    add(expecting="Bought nothing in the last 30 days")
    assert size(tab) == len(expected) > 10

    # The share is typed, and the very next thing is the click.
    page.get_by_label("Control group").fill("50")
    listed = pl.read_csv(fetch(tab))
    agreed = expected & set(customers.filter(consent="yes")["customer"])
    assert (set(listed["customer"]), set(listed["group"])) == (agreed, {"target", "control"})

    save(tab, "Lapsed parents")
    tab.click("Start afresh")
    tab.choose("And a condition on", "Lapsed parents")
    add(expecting="In “Lapsed parents”")
    tab.choose("And a condition on", "age")
    fill(page, Range_from="31", Range_to="37")
    add(expecting="31 to 37")
    assert size(tab) == len(expected & set(customers.filter(pl.col("age").is_between(31, 37))["customer"]))
    fill(page, Name="Lapsed parents")
    tab.click("Save")
    page.locator(".toast", has_text="part of its own definition").wait_for()


def test_rules_a_planned_campaign_and_past_ones(tab, raw):
    lines, customers = raw
    buyers = customers.filter(
        pl.col("customer").is_in(lines.filter(pl.col("quantity") > 0)["customer"].implode())
    )
    page = tab.open(f"/campaigns?{SHOP}")
    assert "raised revenue" in page.locator(".campaign-verdict").inner_text()
    mailed = buyers.filter(pl.col("autumn mailing") == shop.MAILED)["customer"]
    during = lines.filter(pl.col("day").is_between(shop.MAILING_DAY, shop.MAILING_DAY + dt.timedelta(27)))
    revenue = during.filter(pl.col("customer").is_in(mailed.implode()))["amount"].sum()
    assert cells(page, "Effects")[0][:4] == [
        "Revenue",
        "mailed",
        f"{len(mailed):,}",
        f"£{revenue / len(mailed):.2f}",
    ]

    tab.click("Contact rules")
    page.get_by_text("without consent").wait_for()
    tab.choose("Consent", "consent: yes")
    tab.click("Save the rules")
    page.get_by_text("Saved the contact rules").wait_for()
    tab.settle()
    consenting = buyers.filter(consent="yes")
    upload(tab, "stop.csv", "\n".join(consenting["email"][:40].str.to_uppercase()), "keeps 40 customers out")
    removed = f"{len(buyers) - len(consenting):,} without consent; 40 on a suppression list"

    tab.click("Plan a campaign")
    page.get_by_text("it could detect a rise in buyers").wait_for()
    assert removed in page.locator("#campaigns-outlook").inner_text()
    fill(page, Name="<b>Winter</b>", First_day="2027-02-01", Control_group="30")
    tab.settle()
    tab.click("Freeze the list")
    page.get_by_text("No results yet").wait_for()
    tab.settle()
    everyone, contacted = (pl.read_csv(fetch(tab, name)) for name in ("All arms", "Those to contact"))
    assert set(everyone["customer"]) == set(consenting["customer"][40:])
    assert contacted.equals(everyone.filter(group="target"))
    assert 0.65 < len(contacted) / len(everyone) < 0.75
    assert f"{len(contacted):,} in “target”" in page.locator(".campaign-head").inner_text()
    tab.click("Delete")
    assert "<b>Winter</b>" in tab.answer("Delete")
    page.locator(".campaign-head", has_text="Autumn mailing").wait_for()

    tab.click("Add a past one")
    tab.choose("Who was in it", "A list that I upload")
    upload(tab, "wrong.csv", "id,date\nnobody,2026-05-01\n", "Nobody in wrong.csv")
    tab.faults.clear()  # The browser notes the refusal.
    upload(
        tab,
        "May.csv",
        "id,date\n" + "".join(f"{id_},2026-05-01\n" for id_ in mailed[:300]),
        "Added the campaign",
    )
    page.get_by_text("There was no random control group").wait_for()
    assert "no clear difference" in page.locator(".campaign-verdict").inner_text()
