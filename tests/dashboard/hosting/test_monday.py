"""A hosted dashboard keeps itself up to date from PostgreSQL, and outlives a run or a database that dies."""

import datetime as dt
import json
from contextlib import closing, contextmanager, suppress

import polars as pl
import psutil
import pytest

import sushi
from sushi.insights.audiences.conditions import Column, Value
from sushi.insights.audiences.definition import Audience
from sushi_dashboard.command import app
from sushi_dashboard.services import sources, store
from sushi_dashboard.services.storage import tables
from sushi_dashboard.services.storage.database import writing
from sushi_dashboard.services.unattended import runs
from tests.dashboard.hosting.backing import postgres_server
from tests.dashboard.hosting.shop import PASSWORD, enrol
from tests.databases import account_for, execute, transaction
from tests.servers import hosting, wait_until
from tests.smtp import smtp_server
from tests.visitor import Visitor

TABLE = """CREATE TABLE sales ("InvoiceNo" text, "StockCode" text, "Description" text, "Quantity" int,
    "InvoiceDate" timestamp, "UnitPrice" numeric(12, 3), "CustomerID" int, "Country" text)"""
WAITING = "SELECT pid FROM pg_stat_activity WHERE application_name = 'SUSHI' AND wait_event_type = 'Lock'"
month, who = pl.col("InvoiceDate").dt.strftime("%Y-%m"), pl.col("CustomerID")
amount, is_purchase = pl.col("Quantity") * pl.col("UnitPrice"), pl.col("Quantity") > 0


def insert(shop, lines):
    with (
        transaction(shop) as connection,
        connection.connection.cursor().copy("COPY sales FROM STDIN CSV") as copy,
    ):
        copy.write(lines.write_csv(include_header=False))


@contextmanager
def run_held_up(shop, table, mode):
    """The schedule comes due, and its run gets as far as this table."""
    with closing(pytest.importorskip("psycopg").connect(shop)) as connection:
        connection.execute(f"LOCK TABLE {table} IN {mode} MODE")
        come_due()
        yield wait_until(lambda: execute(shop, WAITING), 600)[0].pid


def run_of(*servers):
    for child in (child for server in servers for child in psutil.Process(server.process.pid).children(True)):
        with suppress(psutil.Error):
            if "--run" in child.cmdline():
                return child
    raise AssertionError("No instance has a run.")


def come_due():
    with writing() as connection:
        connection.execute(tables.schedules.update().values(next_at=tables.now() - dt.timedelta(days=3)))


def ended(source, count):
    def outcomes():
        found = [run.outcome for run in runs.list_runs(source.id) if run.outcome != runs.RUNNING]
        return len(found) >= count and found

    return wait_until(outcomes, 600)


def bridge(lines, before, after):
    """By a plain count per customer."""

    def bought(when):
        return (is_purchase & when).any()

    people = lines.group_by(who).agg(
        change=amount.filter(month == after).sum() - amount.filter(month == before).sum(),
        kind=pl.when(who.first().is_null())
        .then(pl.lit("other"))
        .when(bought(month == before))
        .then(pl.when(bought(month == after)).then(pl.lit("kept")).otherwise(pl.lit("lost")))
        .when(bought(month == after))
        .then(pl.when(bought(month < before)).then(pl.lit("back")).otherwise(pl.lit("new")))
        .otherwise(pl.lit("other")),
    )
    return dict(people.group_by("kind").agg(pl.col("change").sum().round(2)).rows())


def test_a_month_arrives_by_itself(install, shared, new_database, new_bucket, tmp_path):
    types = {"InvoiceNo": pl.String, "StockCode": pl.String, "InvoiceDate": pl.Datetime}
    lines = pl.read_csv(shared / "online-retail/online_retail.csv.gz", schema_overrides=types)
    lines = lines.filter(month <= "2011-06")
    with postgres_server() as new_shop, smtp_server() as smtp:
        execute(shop := new_shop(), TABLE)
        insert(shop, earlier := lines.filter(month < "2011-06"))
        services = {
            "DATABASE_URL": new_database(),
            "SUSHI_SECRET_KEY": "k" * 32,
            **new_bucket(),
            **smtp.variables,
        }
        install("operator", **services)
        enrol("ana@example.com")
        app(["connect", "shop", account_for(shop), "--deliveries"], standalone_mode=False)
        app(
            ["import", "connection:shop#sales", "--name", "Retail", "--changed", "InvoiceDate"],
            standalone_mode=False,
        )
        source = sources.get_source(store.list_datasets()[0].id)
        french = Audience.of(Value(column=Column("Country"), values=["France"]))
        store.save_work("audience", "French", {"definition": french.model_dump()}, source)
        plan = [
            "--cron",
            "0 6 1 1 *",
            "--mail",
            "boss@example.com",
            "--deliver",
            "French",
            "--to",
            "shop/french",
        ]
        app(["schedule", "Retail", *plan], standalone_mode=False)
        execute(shop, 'CREATE TABLE sushi_french ("CustomerID" text); GRANT ALL ON sushi_french TO PUBLIC')
        execute(shop, "INSERT INTO sushi_french VALUES ('old')")

        disks = [{"XDG_DATA_HOME": tmp_path / name, "WEB_CONCURRENCY": 1} for name in "ab"]
        with hosting(None, **services, **disks[0]) as first, hosting(None, **services, **disks[1]) as second:
            here, there = Visitor(first.url).sign_in("ana@example.com", PASSWORD), Visitor(second.url)
            there.session.cookies.update(here.session.cookies)

            def both_show(lines):
                for visitor in here, there:
                    visitor.arrive(f"/?source={source.id}")
                    shown = json.dumps(visitor.view("start-view-show_totals", f"source={source.id}"))
                    orders = lines.filter(is_purchase)["InvoiceNo"].n_unique()
                    assert f"{lines.select(amount.sum()).item():,.2f}" in shown and f'"{orders:,}"' in shown

            insert(shop, june := lines.filter(month == "2011-06"))
            with run_held_up(shop, "sushi_french", "SHARE"):
                run_of(first, second).kill()
                assert ended(source, 1) == ["failed"]
                both_show(earlier)
                assert execute(shop, "SELECT * FROM sushi_french") == [("old",)] and not store.list_exports()

            assert ended(source, 2) == ["done", "failed"], "it is tried again"
            both_show(lines)
            assert len(june) <= runs.list_runs(source.id)[0].rows < 1.2 * len(june)
            in_france = lines.filter(is_purchase, pl.col("Country") == "France", who.is_not_null())
            members = sorted(int(row[0]) for row in execute(shop, "SELECT * FROM sushi_french"))
            assert members == sorted(in_france["CustomerID"].unique())
            assert [(entry.person, entry.rows) for entry in store.list_exports()] == [
                ("Schedule", len(members))
            ]
            expected = bridge(lines, "2011-05", "2011-06")
            assert sushi.changes(sushi.load("stored:Retail")).bridge == expected
            warning, report = smtp.mails
            text = report.get_body().get_content()
            assert (
                "interrupted" in warning.get_content() and f"{lines.select(amount.sum()).item():,.0f}" in text
            )
            assert all(f"{'+' if n > 0 else '−'}{abs(n):,.2f}" in text for n in expected.values())
            assert "<html" in next(report.iter_attachments()).get_content()

            with run_held_up(shop, "sales", "ACCESS EXCLUSIVE") as backend:
                server = psutil.Process(backend).parent()
                for process in server, *server.children():
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
                assert ended(source, 3) == ["failed", "done", "failed"]
            both_show(lines)
            assert "The refresh failed" in json.dumps(there.arrive(f"/?source={source.id}"))
            assert "The refresh failed" in wait_until(lambda: smtp.mails[2:])[0].get_content()
            assert store.get_dataset(source.id).number == 2
            assert "open-sesame" not in first.log() + second.log()
