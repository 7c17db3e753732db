"""Adding a month, going back, importing from a database, and its schedule."""

import subprocess
import sys

import polars as pl
import pytest

from tests.browser import import_steps as steps
from tests.databases import counted, execute, open_shop, trade
from tests.servers import environment, serving, wait_until


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("stored")


@pytest.fixture(scope="module")
def server(browser, home):
    with serving(home) as running:
        yield running


def rows_of(tab, table):
    return [
        row.split("\t")
        for row in tab.page.get_by_role("table", name=table).locator("tbody tr").all_inner_texts()
    ]


def test_a_month_is_added_once_and_can_be_taken_back(tab, new_tab, server, tmp_path):
    def export(days, separator=","):
        rows = [
            f"{100 * month + n},C{n % 9},{day},{product},2,1.25"
            for month, day in days.items()
            for n in range(20)
            for product in ["tea", "jam", "bun"][: 1 + n % 2]
        ]
        text = "\n".join(["Order,Customer,Date,Product,Quantity,Unit price", *rows])
        (path := tmp_path / "export.csv").write_text(text.replace(",", separator))
        return path

    steps.start(tab, export({1: "2026-01-20"}))
    page = f"/data?dataset={steps.accept(tab)}"
    colleague = new_tab(server.url)
    colleague.open("/data")
    steps.click(colleague, "Edit")

    tab.open(page)
    steps.click(tab, "Add a month")
    steps.upload(tab, export({2: "03/02/2026"}, ";"))
    steps.click(tab, "The day first")
    assert rows_of(tab, "What changes")[0] == ["Net revenue", "75.00", "150.00", "+75.00"]
    steps.upload(tab, export({1: "2026-01-20", 2: "2026-02-03"}), label="Add files")
    assert rows_of(tab, "What changes")[-1] == ["Net revenue in February 2026", "0.00", "75.00", "+75.00"]
    steps.accept(tab, "Add and save")
    tab.settle().get_by_text("150.00").first.wait_for()

    steps.click(colleague, "Save changes")
    assert "there is a version 2 by now" in colleague.refusal
    colleague.open(page)
    tab.open(page)
    steps.click(tab, "Go back to this")
    steps.click(colleague, "Go back to this")
    colleague.page.get_by_text("there is a version 3 by now").wait_for()
    versions = tab.page.get_by_role("table", name="Versions").inner_text()
    assert versions.count("20 orders of 9 customers") == 2 and versions.count("40 orders") == 1


def test_a_database_is_picked_scheduled_and_refreshed(tab, home, tmp_path):
    shop = open_shop(f"sqlite:///{tmp_path}/teashop.sqlite")
    tab.open("/data")
    steps.enter(tab, "Address", shop)
    steps.click(tab, "Connect")
    ticked = tab.page.locator("input:checked").evaluate_all("boxes => boxes.map((box) => box.value)")
    assert ticked == ["order_lines", "orders", "products", "customers"]
    tab.page.get_by_label("Query").fill("SELECT * FROM nowhere")
    steps.click(tab, "Read the query")
    tab.page.get_by_text("no such table: nowhere").wait_for()
    steps.click(tab, "Choose again")
    steps.click(tab, "Read these tables")
    source = steps.accept(tab)
    tab.settle().get_by_text(f"{counted(shop)[0]:,.2f}").first.wait_for()

    (folder := tmp_path / "out").mkdir()
    subprocess.run(
        [sys.executable, "-m", "sushi_dashboard", "connect", "crm", folder], env=environment(home), check=True
    )
    tab.open(f"/audiences?source={source}")
    tab.click("Save")
    tab.page.get_by_text("Saved “").wait_for()
    tab.open(f"/data?dataset={source}")
    steps.pick(tab, "When", "Every Monday")
    steps.pick(tab, "Time zone", "Europe/Paris")
    steps.click(tab, "Save schedule")
    tab.page.get_by_text("At 06:00 on Monday, Europe/Paris time. Next on Monday").wait_for()
    for _ in range(2):
        steps.enter(tab, "Table or file name", "list")
        steps.click(tab, "Add delivery")
    assert len(rows_of(tab, "Deliveries")) == 1

    trade(shop, 4)
    steps.click(tab, "Refresh")
    wait_until(lambda: tab.page.locator(".outcome:not(.running)").count(), 300)
    assert "320 orders" in tab.page.locator("tr:has(.outcome.done)").inner_text()
    assert len(pl.read_csv(folder / "list.csv"))

    execute(shop, "DELETE FROM order_lines WHERE order_id > 2000")
    steps.click(tab, "Refresh")
    wait_until(lambda: tab.page.locator(".outcome.held").count(), 300)
    tab.open(f"/?source={source}")
    tab.page.get_by_text("The new data looks wrong").wait_for()


def test_consent_is_shown_at_import_and_a_person_is_erased(tab, new_tab, server, tmp_path):
    rows = [
        f"{n},c{n % 9}@example.com,2026-01-{13 + n % 9},{product},2.5,{'no' if n % 9 < 2 else 'yes'}"
        for n in range(100, 127)
        for product in ["tea", "jam", "bun"][: 2 + n % 2]
    ]
    (path := tmp_path / "orders.csv").write_text(
        "\n".join(["Order,Email,Date,Product,Price,Accepts Marketing", *rows, ""])
    )
    steps.start(tab, path)
    assert "latest answer in “Accepts Marketing”" in tab.page.locator(".understood").inner_text()
    source = steps.accept(tab)

    def find(someone, who):
        someone.open(f"/data?dataset={source}")
        steps.click(someone, "Erase a person")
        someone.page.get_by_label("Ids or e-mail addresses").fill(who)
        steps.click(someone, "Find their rows")
        return {row[0]: row[1:] for row in rows_of(someone, "What changes")}

    assert find(tab, "c44@example.com")["Rows"] == ["67", "67", "–"]
    tab.page.get_by_text("No row has “c44@example.com”").wait_for()
    steps.click(tab, "Erase nothing")
    hers = [row for row in rows if "c4@" in row]
    changes = find(tab, "C4@example.com")
    assert changes["Rows"][:2] == ["67", str(67 - len(hers))] and changes["Customers"][:2] == ["9", "8"]
    assert changes["Net revenue"][1] == f"{2.5 * (67 - len(hers)):.2f}"
    find(colleague := new_tab(server.url), "c5@example.com")
    steps.click(tab, "Erase for good")
    tab.page.get_by_text("24 orders of 8 customers").first.wait_for()
    steps.click(colleague, "Erase for good")
    colleague.page.get_by_text("This import is over").wait_for()
    tab.open(f"/data?dataset={source}")
    assert [(row[0], "24 orders" in row[3]) for row in rows_of(tab, "Versions")] == [("2", True)]
