"""Bringing data in through /data: editing, storing, refreshing, and what goes wrong on the way."""

import json
import shutil

import polars as pl
import pytest

import sushi
from tests.browser import import_steps as steps
from tests.naive.importing import item_counts, raw
from tests.servers import serving, wait_until

ODD = ["<b>x</b>", "%{value}", "=SUM(A1)", "NA"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("imports")


@pytest.fixture(scope="module")
def server(browser, home):
    """One of its own, so that no other test meets the data sets that are stored here."""
    with serving(home) as running:
        yield running


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write_file


def holders(home, text):
    """The files under `home` that hold this text."""
    return [path for path in home.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def test_superstore_is_edited_stored_and_repeated_from_its_description(tab, shared, tmp_path):
    path = shutil.copy(shared / "superstore/orders.csv", tmp_path)
    lines = raw(path)
    steps.start(tab, shared / "superstore/orders.xlsx")
    from_workbook = steps.figures(tab)["Traits"], steps.counts(tab)
    steps.click(tab, "Cancel import")
    page = steps.upload(tab, path)
    assert (steps.figures(tab)["Traits"], steps.counts(tab)) == from_workbook
    assert steps.figures(tab)["Orders"] == lines["Order ID"].n_unique()
    assert page.get_by_text("Product Name (1,862) › Sub-Category (17) › Category (3)").is_visible()
    tab.click("South")
    tab.click("Virginia")
    springfield = lines.filter(City="Springfield", State="Virginia")["Order ID"].n_unique()
    assert steps.counts(tab)["Springfield (Virginia)"] == springfield

    steps.open_tab(tab, "Columns")
    steps.pick(tab, "Ship Mode in patterns", "Not mined")
    steps.pick(tab, "Order Date in patterns", "Weekday › weekend")
    steps.open_tab(tab, "Overview")
    steps.pick(tab, "One transaction is", "one customer (Customer ID)")
    steps.click(tab, "Spend")
    assert steps.figures(tab)["Customers"] == 793
    assert "weekend" in steps.counts(tab) and "Same Day" not in steps.counts(tab)

    steps.open_tab(tab, "Hierarchies")
    tab.click("Spend")
    steps.enter(tab, "Edges", "1000, 5000")
    spent = lines.group_by("Customer ID").agg(pl.col("Sales").cast(float).sum())["Sales"]
    assert steps.counts(tab)["5000 and over"] == (spent >= 5000).sum()
    tab.click("Place")
    steps.click(tab, "Remove the level City")
    for region in ("East", "West"):
        page.get_by_role("checkbox", name=region).check()
    page.get_by_label("Name of the group").fill("Coasts")
    steps.click(tab, "Group the ticked values")

    steps.open_tab(tab, "Rows")
    page.get_by_label("Keep rows where").select_option("Segment")
    page.get_by_label("Value", exact=True).fill("Consumer; Corporate")
    steps.click(tab, "Add filter")
    page.get_by_label("From", exact=True).fill("2017-01-01")
    steps.click(tab, "Apply dates")
    kept = lines.filter(pl.col("Segment") != "Home Office", pl.col("Order Date").str.ends_with("2017"))
    steps.click(tab, "Remove the filter Segment is Consumer or Corporate")
    steps.click(tab, "Undo")
    page.reload()
    steps.open_tab(tab, "Report")
    assert len(pl.read_csv(tab.download("Table (CSV)"))) == len(lines) - len(kept)

    steps.accept(tab)
    tab.open("/data")
    data = sushi.load(shutil.copy(steps.download(tab, "dataset.toml"), tmp_path / "dataset.toml"))
    assert page.get_by_role("cell", name=f"{kept['Customer ID'].n_unique()} customers").is_visible()
    assert set(data.ids) == set(kept["Customer ID"])
    coasts = kept.filter(pl.col("Region").is_in(["East", "West"]))["Customer ID"].n_unique()
    assert item_counts(data)["Coasts"] == coasts


def test_a_data_set_is_asked_about_extended_refreshed_renamed_and_deleted(tab, write, home):
    rows = "".join(f"{order};03/04/2026;{item};1\n" for order in ("007", "008") for item in ODD)
    header = "order;date;item;quantity\n"
    page = steps.start(tab, write("march.csv", f"{header}{rows}009;05/04/2026;confidential;-1\n"))
    assert page.get_by_role("button", name="Accept and see findings").is_disabled()
    steps.click(tab, "The month first")
    assert steps.counts(tab) == dict.fromkeys(ODD, 2) | {"confidential": 0}
    steps.enter(tab, "Name", "<i>Shop</i>")
    source = steps.accept(tab)

    def press(name):
        page.get_by_role("row", name="Shop").get_by_role("button", name=name, exact=True).click()
        steps.settle(tab)

    tab.open("/data")
    press("Edit")
    steps.upload(tab, write("kinds.csv", "item,kind\nNA,Words\n=SUM(A1),Words\n"), label="Add files")
    assert steps.counts(tab) == {"Words": 2, "<b>x</b>": 2, "%{value}": 2, "confidential": 0}
    steps.open_tab(tab, "Report")
    assert "missing from kinds.csv" in page.locator(".sentences").inner_text()
    assert steps.accept(tab, "Save changes") == source

    tab.open("/data")
    press("Refresh")
    steps.upload(tab, write("wrong.csv", "a,b\n1,2\n"))
    assert "wrong.csv is not used" in page.locator(".notice.warning").inner_text()
    steps.click(tab, "Cancel import")
    assert page.get_by_text("From march.csv and kinds.csv").is_visible()
    press("Refresh")
    steps.upload(tab, write("april.csv", f"{header}{rows}010;04/05/2026;NA;3\n"))
    assert steps.counts(tab)["Words"] == 3
    assert page.get_by_text("replaces the 2 orders stored now with these 3").is_visible()
    assert steps.accept(tab, "Save changes") == source

    tab.open("/data")
    press("Refresh")
    steps.upload(tab, write("may.csv", f"{header}011;05/05/2026;NA;1\n"))
    assert "replaces the 3 orders stored now with these 1" in page.locator(".notice.warning").inner_text()
    steps.click(tab, "Cancel import")
    press("Rename")
    page.get_by_role("dialog").get_by_label("New name").fill("Shop in April")
    steps.click(tab, "Save name")
    assert "3 orders" in page.get_by_role("row", name="Shop in April").inner_text()
    press("Delete")
    steps.click(tab, "Delete for good")
    assert not page.get_by_role("row", name="Shop").count()
    wait_until(lambda: not holders(home, "=SUM(A1);1") and not holders(home, "confidential"))


def test_bad_files_get_a_message_and_leave_nothing_behind(tab, write, home):
    page = steps.start(tab, write("bad.csv", ""))
    for content, message in [
        (b"", "is empty"),
        (b"order,item\n", "no rows"),
        (bytes(range(256)) * 9, "not a text file"),
        (b'order,item\n1,leftover\n2,"ja', "cut off"),
    ]:
        steps.upload(tab, write("bad.csv", content), label="Replace")
        assert message in page.locator(".notice.error").first.inner_text()
    steps.open_tab(tab, "Files")
    steps.upload(tab, write("bad.csv", "Report\norder|item\n1|leftover\n1|tea\n2|tea\n"), label="Replace")
    steps.enter(tab, "Header row (0 for none)", "3")
    assert page.get_by_role("columnheader").all_inner_texts() == ["1", "leftover"]

    outside = write("outside.csv", "item\nsecret\nsecret\n")
    description = f'file = {json.dumps(str(outside))}\n[features.buys]\ncolumn = "item"\n'
    steps.upload(tab, write("dataset.toml", description), label="Add files")
    assert "not among those given" in page.locator(".notice.error").first.inner_text()
    address = page.url
    steps.click(tab, "Cancel import")
    wait_until(lambda: not holders(home, "1|leftover"))
    page.goto(address)
    assert "saved or cancelled" in tab.settle().locator(".empty").inner_text()


def test_an_upload_shows_progress_and_can_be_cancelled(tab, write):
    page = tab.open("/data")
    page.route("**/data/upload*", lambda route: None)  # never answered, like a slow line
    page.evaluate("""() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["tea jam"], "dropped.txt"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }""")
    page.get_by_role("progressbar", name="Upload").wait_for()
    steps.click(tab, "Cancel upload")
    assert page.get_by_text("Upload cancelled.").is_visible() and "draft" not in tab.state


def test_itemsets_from_another_miner_become_a_source(tab, write):
    page = steps.start(tab, write("spmf.txt", "1 #SUP: 6\n2 #SUP: 5\n1 2 #SUP: 4\n"))
    assert page.get_by_role("button", name="Accept and explore").is_disabled()
    steps.enter(tab, "Number of transactions", "10")
    steps.accept(tab, "Accept and explore")
    assert "/explore?" in page.url
    assert tab.settle().get_by_text("3 patterns").first.is_visible()


def test_groceries_gain_their_hierarchy_from_a_second_file(tab, shared):
    steps.start(tab, shared / "groceries/baskets.csv")
    assert steps.figures(tab)["Traits"] == 169
    steps.upload(tab, shared / "groceries/products.csv", label="Add files")
    assert (steps.figures(tab)["Baskets"], steps.figures(tab)["Traits"]) == (9835, 169 + 55 + 10)
    page = tab.open(f"/explore?source={steps.accept(tab)}&threshold=1%25")
    assert page.get_by_text("10,325 patterns").first.is_visible()


def test_a_workbook_of_orders_ends_in_a_list_of_customers(tab, shared):
    page = steps.start(tab, shared / "superstore/orders.xlsx")
    source = steps.accept(tab, "Accept and see findings")
    loss = tab.settle().locator(".headline", has_text="Negative Profit")
    assert "Discount: 30% and over" in loss.inner_text()
    loss.get_by_role("link", name="Make an audience").click()
    page.get_by_role("link", name="Download", exact=True).wait_for()
    lines = raw(shared / "superstore/orders.csv").filter(pl.col("Discount").cast(float) >= 0.3)
    listed = pl.read_csv(steps.download(tab, "Download"))
    assert set(listed["Customer ID"]) == set(lines["Customer ID"])

    tab.open(f"/rules?source={source}&tab=goes-with")
    products = raw(shared / "superstore/orders.csv").select("Product Name", "Sub-Category").unpivot()["value"]
    assert page.locator("#rules-item").inner_text().removeprefix("What goes with ") in products


def test_every_job_leads_somewhere_without_personas_or_products(tab, write):
    rows = "".join(f"{n},{'ab'[n % 2]},{'xyz'[n % 3]}\n" for n in range(60))
    page = steps.start(tab, write("members.csv", f"customer id,plan,town\n{rows}"))
    steps.accept(tab)
    tab.settle().get_by_role("link", name="See what goes together").wait_for()
    assert page.get_by_text("No persona stands out").is_visible()
    page.get_by_role("link", name="Check overlap").click()
    page.get_by_text("Together they reach 60 customers").wait_for()
