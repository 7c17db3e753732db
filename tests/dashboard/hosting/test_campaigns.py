"""Campaigns and contact rules as team work: roles, other teams, the log, a schedule, backup and deletion."""

import datetime as dt
import re

import polars as pl
import pytest

import sushi
from sushi.cli.app import run
from sushi.errors import SushiError
from sushi.insights.audiences.contact import consent_named
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.lists import ListSettings
from sushi.insights.campaigns.plan import Plan, draw_campaign
from sushi_dashboard.services import lists, sources, store
from sushi_dashboard.services.campaigns import opened, release_campaign
from sushi_dashboard.services.people import acting_for
from sushi_dashboard.services.questions import Unanswered, answering
from sushi_dashboard.services.refusals import NotAllowed, NotFound
from sushi_dashboard.services.storage import backup, campaigns, contact, tables
from sushi_dashboard.services.storage.database import reading
from tests.dashboard.hosting.shop import acting_as, enrol, import_shop, orders

PLAIN, TODAY = ListSettings(), tables.now().date()
EVEN = [f"kunde{number:05}" for number in range(0, 120, 2)]


def planned(source, name="Spring", start=TODAY):
    rules = lists.rules_for(source, start).rules
    drawn = draw_campaign(
        sources.load_dataset(source), Audience(), Plan(name=name, start=start, seed=1), 0.3, rules=rules
    )
    return campaigns.save_campaign(source, drawn)


def with_rules(source, rest_days=0):
    consent = consent_named(sources.load_dataset(source), "responded")
    settings = contact.RuleSettings(consent=consent, rest_days=rest_days)
    contact.save_rule_settings(source, settings, contact.rule_settings(source)[1])
    contact.add_suppression(source, "Complaints", pl.Series(EVEN[:5]))


def test_every_kind_of_list_keeps_the_rules_and_is_logged_with_its_arms(install, tmp_path):
    install(SUSHI_SIGN_IN=1)
    owner = enrol("ana@example.com")
    with acting_as(owner):
        with_rules(source := import_shop())
    offers = pl.DataFrame(
        {"customer": [f"kunde{n // 3:05}" for n in range(360)], "offer": ["a", "b", "c"] * 120}
    )
    with acting_for(owner.team, "Schedule"):
        everyone = lists.release_audiences(source, [Audience()], ListSettings(control=0.2)).to_frame()
        offered = lists.release_table(source, offers.iter_slices(100), "Offers").to_frame()
    with pytest.raises(SystemExit, match="0"):
        run(["audience", f"stored:{source.name}", "--out", str(tmp_path / "list.csv")])
    assert everyone["customer"].to_list() == offered["customer"].unique().sort().to_list() == EVEN[5:]
    assert pl.read_csv(tmp_path / "list.csv")["customer"].to_list() == EVEN[5:]
    stored = sushi.load(f"stored:{source.name}").people()
    assert sushi.customers(stored, Audience(), suppress=EVEN[5])["customer"].to_list() == EVEN[6:]
    assert set(sushi.next_offers(stored).to_frame()["customer"]) <= set(EVEN[5:])
    with acting_as(owner):
        by_library, by_command, of_offers, of_everyone = store.list_exports()
        assert by_library.what.endswith("(library)")
        assert (by_command.person, of_offers.person, of_offers.rows) == ("Command line", "Schedule", 165)
        assert of_offers.definition["removed"] == {"without consent": 60, "on a suppression list": 5}
        assert store.ids_of_export(of_everyone.id).equals(everyone)


@pytest.mark.parametrize("command", [["scores", "--outcome=responded"], ["segments", "--k=2"], ["offers"]])
def test_other_commands_keep_a_stored_data_sets_rules(install, tmp_path, command):
    def listed():
        with pytest.raises(SystemExit, match="0"):
            run([*command, f"stored:{source.name}", "--out", str(tmp_path / "list.csv")])
        return pl.read_csv(tmp_path / "list.csv")

    install()
    source = import_shop(re.sub(rb"kunde000[0-3]0,medlar,yes\n", b"", orders(300)))
    everyone = listed()
    contact.add_suppression(source, "Complaints", everyone["customer"][:1])
    assert listed().equals(everyone.filter(pl.col("customer") != everyone["customer"][0]))
    assert store.list_exports()[0].definition["removed"] == {"on a suppression list": 1}


def test_a_campaign_stays_as_it_was_drawn_and_its_people_rest(install, tmp_path):
    install()
    with_rules(source := import_shop(), rest_days=14)
    key = planned(source)
    everyone = release_campaign(source, key, None, PLAIN, "csv").to_frame()
    assert everyone["customer"].to_list() == EVEN[5:]
    contacted = everyone.filter(group="target")["customer"]
    contact.add_suppression(source, "Complaints", contacted[:1])
    assert [each.entries for each in contact.list_suppressions(source)] == [6]
    assert release_campaign(source, key, "target", PLAIN, "csv").to_frame()["customer"].equals(contacted[1:])
    assert len(opened(source, key).campaign.people) == 55
    assert len(contact.export_suppression(source, contact.list_suppressions(source)[0].id)) == 6
    assert [(entry.what, entry.rows) for entry in store.list_exports()] == [
        ("Suppression list “Complaints”", 6),
        ("Campaign “Spring”: target (csv)", len(contacted) - 1),
        ("Campaign “Spring”: all arms (csv)", 55),
    ]
    with pytest.raises(SystemExit, match="0"):
        run(["campaign", f"stored:{source.name}", "--name", "spring", "--out", str(tmp_path / "effects.csv")])
    assert pl.read_csv(tmp_path / "effects.csv")["people"].to_list() == [len(contacted)]
    for days in (0, 13, -13):
        with pytest.raises(SushiError, match="54 in another campaign within 14 days"):
            planned(source, "Too soon", TODAY + dt.timedelta(days))
    with pytest.raises(SushiError, match="Nobody is left"):
        lists.release_audiences(source, [Audience()])
    with pytest.raises(SushiError, match="called “Spring” already"):
        planned(source, start=TODAY + dt.timedelta(14))
    with pytest.raises(Unanswered):
        campaigns.delete_campaign(key)
    with answering({key: "Delete"}):
        campaigns.delete_campaign(key)
    assert len(lists.release_audiences(source, [Audience()])) == 54


def test_rules_saved_from_a_stale_page_ask_first(install):
    install()
    source = import_shop()
    _, stale = contact.rule_settings(source)
    with_rules(source)
    with pytest.raises(Unanswered, match="Replace the contact rules"):
        contact.save_rule_settings(source, contact.RuleSettings(rest_days=3), stale)
    assert contact.rule_settings(source)[0].consent


def test_roles_teams_backup_and_deletion(install, tmp_path):
    install(SUSHI_SIGN_IN=1)
    owner, viewer = enrol("ana@example.com"), enrol("vic@example.com", "viewer")
    outsider = enrol("oz@example.org", team="Rivals")
    with acting_as(owner):
        with_rules(source := import_shop())
        key, (suppression,) = planned(source), contact.list_suppressions(source)
        people = opened(source, key).campaign.people
    changes = [
        lambda: campaigns.delete_campaign(key),
        lambda: campaigns.set_cost(key, 5),
        lambda: contact.delete_suppression(suppression.id),
        lambda: contact.export_suppression(source, suppression.id),
        lambda: contact.add_suppression(source, "More", pl.Series(["x"])),
        lambda: contact.save_rule_settings(source, contact.RuleSettings(), ""),
        lambda: planned(source, "Summer"),
        lambda: release_campaign(source, key, None, PLAIN, "csv"),
    ]
    for person, refusal in (viewer, NotAllowed), (outsider, NotFound):
        for change in changes:
            with acting_as(person), pytest.raises(refusal):
                change()

    backup.write_backup(tmp_path / "backup.zip")
    install("restored", SUSHI_SIGN_IN=1)
    backup.restore_backup(tmp_path / "backup.zip")
    with acting_for(owner.team, "Ana"):
        assert opened(source, key).campaign.people.equals(people)
        assert len(lists.release_audiences(source, [Audience()])) == 55
        store.delete_dataset(source.id)
    with reading() as connection:
        for table in tables.campaigns, tables.suppressions, tables.contact_rules:
            assert not connection.execute(table.select()).all()
