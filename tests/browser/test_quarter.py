"""A retailer's quarter on Online Retail, from the raw file to the report, against plain counts."""

import polars as pl

from tests.browser import import_steps
from tests.browser.test_audiences import fetch, size
from tests.servers import serving


def test_from_the_raw_file_to_a_list_and_the_report(shared, new_tab, tmp_path):
    lines = pl.read_csv(
        shared / "online-retail/online_retail.csv.gz",
        null_values="NA",
        schema_overrides={"InvoiceNo": pl.String, "StockCode": pl.String},
        try_parse_dates=True,
    ).filter(pl.col("InvoiceNo").str.ends_with("7"))  # A tenth of the orders, to be quick.
    lines.write_csv(path := tmp_path / "gifts.csv", datetime_format="%F %T")
    before, after = (lines.filter(pl.col("InvoiceDate").dt.quarter() == quarter) for quarter in (2, 3))
    earlier, later = ((part["Quantity"] * part["UnitPrice"]).sum() for part in (before, after))
    had, has = (
        set(part.filter(pl.col("Quantity") > 0)["CustomerID"].drop_nulls()) for part in (before, after)
    )
    change = f"From £{earlier:,.0f} to £{later:,.0f}"

    with serving(tmp_path / "home") as server:
        tab = new_tab(server.url)
        page = import_steps.start(tab, path)
        import_steps.enter(tab, "Currency of the amounts", "£")
        source = import_steps.accept(tab)
        tab.settle()
        tab.choose("Period", "Q3 2011")
        assert page.locator(".totals strong").all_inner_texts()[::2] == [f"£{later:,.2f}", f"{len(has):,}"]
        assert change in page.locator(".news").inner_text()

        page.locator(".headline", has_text="Stayed away").get_by_role("link", name="Make an audience").click()
        page.locator(".audience-size").wait_for()
        assert size(tab) == len(had - has)
        page.get_by_label("Control group").fill("20")
        listed = pl.read_csv(fetch(tab)).sort("CustomerID")
        assert (set(listed["CustomerID"]), set(listed["group"])) == (had - has, {"target", "control"})
        tab.settle()
        assert "control=20" in page.get_by_role("link", name="Plan a campaign").get_attribute("href")

        tab.open("/team?tab=exports")
        logged = pl.read_csv(import_steps.download(tab, "Ids of Lost customers"))
        assert sorted(logged.rows()) == listed.rows()

        # Also where orders are counted, an offer goes to customers.
        tab.open(f"/rules?source={source}&by=order&tab=goes-with&insignificant=true&volume=true")
        offered = page.locator(".not-yet a").first
        count = int(offered.inner_text())
        tab.open(offered.get_attribute("href"))
        assert count == size(tab)

        tab.open(f"/report?source={source}&period=2011-Q3")
        report = fetch(tab).read_text(encoding="utf-8")
        assert change in report and f"{len(had - has):,} customers" in report
        tab.page.goto("about:blank")
