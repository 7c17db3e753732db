"""Whom no list may hold, whichever kind of list it is."""

import polars as pl
import pytest

import sushi
from sushi.errors import SushiError
from sushi.inference.revisions import ColumnChanges, with_changes
from sushi.insights.audiences.contact import ContactRules, consent_named
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.lists import ListSettings, customer_list, table_list
from sushi.sales.build import build_dataset
from sushi.sources.description_file import from_toml
from tests.engine.insights.test_customer_lists import people, sha

ORDERS = pl.DataFrame(
    [
        ("ann", "2026-01-01", "subscribed", "old.ann@gmail.com"),
        ("ann", "2026-03-01", "unsubscribed", "ann@example.com"),
        ("bob", "2026-01-01", "unsubscribed", "bob@example.com"),
        ("bob", "2026-02-01", "subscribed", "bob@example.com"),
        ("bob", "2026-03-01", None, "bob@example.com"),
        ("cy", "2026-01-01", None, "cy@example.com"),
        ("di", "2026-01-01", "subscribed", "Di@Example.com"),
        ("di", "2026-01-01", "unsubscribed", None),
        ("ed", "2026-01-01", "Subscribed", "ed@example.com"),
        (None, "2026-01-01", "subscribed", "guest@example.com"),
    ],
    ["customer", "day", "news", "mail"],
    orient="row",
).with_columns(order=pl.int_range(10), buys=pl.lit("tea"))
AS_KEPT = 'keep = ["mail", "news"]'
AS_TRAIT = 'keep = ["mail"]\nfeatures.news.column = "news"'


def shop(news=AS_KEPT):
    roles = 'sales = { order = "order", customer = "customer" }\nfeatures.buys.column = "buys"'
    toml = f'file = "t"\nunit = "order"\nid = "order"\ndate = "day"\n{roles}\n{news}'
    return build_dataset(from_toml(toml), {"t": ORDERS})


def listed(data, **rules):
    return sushi.customers(data, Audience(), **rules).to_series().to_list()


@pytest.mark.parametrize("news", [AS_KEPT, AS_TRAIT])
def test_the_latest_answer_decides_in_any_period_and_unit(news):
    data = shop(news)
    assert listed(data, consent="news") == listed(data.by(period="2026-01"), consent="news") == ["bob", "ed"]
    assert listed(data.by("order"), consent="news") == ["2", "3", "4", "8", "9"]
    assert listed(data, consent="news=unsubscribed") == ["ann"]


def test_no_list_leaves_when_consent_cannot_be_read():
    rules = ContactRules(consent_named(shop(), "news"))
    with pytest.raises(SushiError, match="No list can leave"):
        customer_list(shop('keep = ["mail"]'), [Audience()], ListSettings(), rules)
    with pytest.raises(SushiError, match="Say which of them is consent"):
        listed(shop(), consent="buys")


def test_a_suppression_list_knows_ids_and_every_address_however_spelt():
    entries = ["OldAnn+x@gmail.com ", "cy", sha("di@example.com").upper(), "nobody", "guest@example.com"]
    assert listed(shop(), suppress=entries) == ["bob", "ed"]
    assert listed(shop().by("order"), suppress=entries) == ["2", "3", "4", "8"]


def test_a_table_is_screened_by_person_and_says_what_each_rule_removed():
    data = shop()
    rules = ContactRules(consent_named(data, "news"), pl.Series(["ann", "nobody"]), pl.Series(["ed"]), 14)
    offers = pl.DataFrame(
        {"customer": ["ann", "bob", "cy", "ed", "zed"] * 2, "offer": ["jam"] * 5 + ["bun"] * 5}
    )
    found = table_list(data, offers, ListSettings(), rules)
    assert found.to_frame().rows() == [("bob", "jam"), ("bob", "bun")]
    assert found.people.rows() == [("bob", "target")]
    assert found.summary == (
        "1 customer in 2 rows. Removed by the contact rules: 2 without consent; 0 on a suppression list; "
        "1 in another campaign within 14 days. 1 is not in the data."
    )
    with pytest.raises(SushiError, match=r"Nobody is left to list.*1 without consent"):
        table_list(data, offers.head(1), ListSettings(), rules)


def test_arms_are_even_and_a_hashed_list_logs_its_control_group():
    data = people([f"p{n}@example.com" for n in range(3000)])
    settings = ListSettings(control=0.2, treatments=("post", "mail"))
    plain = customer_list(data, [Audience()], settings)
    sizes = dict(plain.people["group"].value_counts().rows())
    assert sizes == pytest.approx({"control": 600, "post": 1200, "mail": 1200}, abs=80)
    hashed = customer_list(data, [Audience()], settings.model_copy(update={"hashed_for": "meta"}))
    assert hashed.people.equals(plain.to_frame())
    assert len(hashed) == 3000 - sizes["control"]


def test_an_address_is_not_advertised_to_when_one_of_its_owners_is_barred():
    data = people(["home@example.com", "home@example.com", "own@example.com"])
    assert listed(data, hashed_for="meta", suppress=["00001"]) == [sha("own@example.com")]


def imported(**columns):
    rows = ORDERS.select("order", "customer", "day", "buys").with_columns(**columns, price=pl.lit(2))
    return rows.with_columns(buys=pl.Series(["tea", "jam"] * 5))


NEWS = ORDERS["news"].str.to_lowercase()
LEFT = NEWS.replace_strict({"subscribed": "no", "unsubscribed": "yes"})


@pytest.mark.parametrize(
    ("column", "cells", "allowed"),
    [
        ("Accepts Marketing", NEWS.replace({"subscribed": "yes", "unsubscribed": "no"}), ["bob", "ed"]),
        ("email_marketing_consent", NEWS, ["bob", "ed"]),
        ("Unsubscribed", LEFT, ["bob", "cy", "ed"]),
        ("DoNotContact", LEFT.replace({"yes": "1", "no": "0"}), ["bob", "cy", "ed"]),
        ("opted_out_at", LEFT.replace({"yes": "2026-03-20", "no": "NULL"}), ["cy", "ed"]),
        ("Newsletter", NEWS.replace({"subscribed": "daily", "unsubscribed": "weekly"}), None),
        ("Cookie consent", LEFT, None),
    ],
)
def test_the_import_finds_who_said_no_and_every_list_leaves_them_out(column, cells, allowed):
    data = sushi.load(imported(**{column: cells}))
    everyone = ["ann", "bob", "cy", "di", "ed"]
    assert listed(data) == (allowed or everyone)
    assert any(note.startswith("Lists") and column in note for note in data.report.notes()) == bool(allowed)
    offers = sushi.next_offers(data, min_count=1)
    assert set(offers.to_frame()["customer"]) == set(offers.to_frame(everyone=True)["customer"]) & {
        *listed(data)
    }
    assert listed(sushi.load(imported(**{column: cells}), roles={"opt_in": "", "opt_out": ""})) == everyone


def test_consent_is_found_in_other_tables_and_a_refresh_cannot_lose_it():
    known = pl.DataFrame({"customer": ["ann", "bob", "cy", "di", "ed"], "SMS opt-in": [1, 0, 0, 1, 1]})
    known = known.with_columns(email_opt_in=pl.Series([0, 1, 1, 1, 0]))
    gone = pl.DataFrame({"customer": ["bob", "ed"]})
    data = sushi.load({"orders": imported(), "customers": known, "unsubscribed": gone})
    assert listed(data) == ["cy", "di"]
    assert any("--opt-in 'SMS opt-in'" in note for note in data.report.notes())
    with pytest.raises(SushiError, match="says who may be contacted"):
        with_changes(data.description, ColumnChanges("customers", (), {"email_opt_in": None}))
