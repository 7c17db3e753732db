"""What every page gets from the shell: navigation, the theme, and waiting for the server."""

import datetime as dt
import signal

import polars as pl

from sushi.examples.shop import shop_tables

PIZZERIA = "/explore?source=example:pizzeria&threshold=25%25"
CALLBACKS = "**/_dash-update-component*"


def test_the_data_set_and_the_theme_carry_across_pages(tab):
    page = tab.open(f"{PIZZERIA}&k=3")
    tab.click("Switch between light and dark")
    assert page.evaluate("document.querySelector('.treemap')._fullLayout.paper_bgcolor") != "#ffffff"
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(19, 23, 28)"
    tab.click("Act", "link")
    assert tab.state == {"source": ["example:pizzeria"], "threshold": ["25%"]}
    assert page.title() == "Audiences · SUSHI"
    page.go_back()
    assert tab.settle().get_by_role("slider", name="Clusters to show").get_attribute("aria-valuetext") == "3"
    tab.choose("Data set", "Mall (synthetic)")
    assert set(tab.state) == {"source", "goods", "strategy"}
    tab.open("/nowhere")
    assert tab.refusal == "There is no page at this address."
    assert page.locator("html").get_attribute("data-mantine-color-scheme") == "dark"


def test_a_late_answer_is_dropped_and_a_lost_one_can_be_asked_for_again(tab):
    page, held = tab.open(PIZZERIA), []
    tab.settle(background=True)

    def hold_the_graph(route):
        held.append(route) if "view=graph" in route.request.post_data else route.continue_()

    page.route(CALLBACKS, hold_the_graph)
    page.get_by_text("Graph", exact=True).click()
    page.locator(".working").wait_for()
    assert page.locator(".plot.treemap").is_visible()
    page.get_by_text("Table", exact=True).click()
    page.locator(".listing").wait_for()
    with page.expect_response(CALLBACKS) as late:
        held.pop().continue_()
    late.value.finished()
    assert tab.settle().locator(".listing").is_visible()

    page.get_by_text("Graph", exact=True).click()
    page.locator(".working").wait_for()
    held.pop().abort()
    assert "did not answer" in (tab.settle() and tab.refusal)
    page.unroute(CALLBACKS)
    assert tab.click("Try again").locator(".graph").is_visible()
    tab.faults[:] = [fault for fault in tab.faults if "fail" not in fault.lower()]


def test_a_download_says_that_it_is_being_prepared_or_why_it_was_refused(tab, server):
    page = tab.open("/audiences?source=example:mall")
    tab.settle(background=True)
    with page.expect_download() as started:
        server.process.send_signal(signal.SIGSTOP)
        try:
            page.get_by_role("link", name="Download", exact=True).click()
            assert page.locator(".working").inner_text() == "Preparing the file…"
        finally:
            server.process.send_signal(signal.SIGCONT)
    assert started.value.path().read_text().count("\n") > 1000
    page.locator(".working").wait_for(state="detached")

    page.evaluate(
        "sushi.download('/download/audiences/list?source=example:mall&columns=<b>gône</b>%3B 9%25')"
    )
    refusal = page.locator(".toast.failed").inner_text()
    assert refusal.startswith("The data has no column “<b>gône</b>; 9%”.") and refusal.endswith(" …")
    assert not tab.context.cookies()


def test_slow_work_shows_progress_and_can_be_cancelled(tab):
    page = tab.open("/explore?source=example:mall&threshold=20%25")
    before = page.locator(".details").inner_text()
    page.evaluate("sushi.set({threshold: '0.5%', strategy: 'medoid-exact'})")
    page.locator(".working progress").wait_for()
    tab.click("Cancel")
    assert tab.refusal == "Cancelled."
    assert page.locator(".details").inner_text() == before
    page.go_back()
    assert tab.settle() and tab.refusal is None


def test_an_upright_tablet_folds_the_settings_away_until_they_are_wanted(new_tab, server):
    tab = new_tab(server.url, width=820, height=1180)
    page = tab.open(PIZZERIA)
    picker = page.get_by_role("combobox", name="Strategy")
    assert not picker.is_visible()
    assert page.locator("main").bounding_box()["width"] > 750
    tab.click("Settings")
    tab.click("Compare", "link")
    picker = page.get_by_label("Smallest group", exact=True)
    assert picker.is_visible()
    page.set_viewport_size({"width": 1024, "height": 768})
    assert picker.is_visible() and not page.get_by_role("button", name="Hide the settings").is_visible()


def test_a_single_item_stays_picked_until_it_is_cleared(tab):
    page = tab.open("/rules?source=example:pizzeria&tab=goes-with")
    picker = page.locator(".item-picker:has(.mantine-Select-root)").first
    for topping in "tuna", "olives", "jalapeno":
        picker.locator("input").first.click()
        picker.locator("input").first.fill(topping[:3])
        page.get_by_role("option", name=topping).click()
        tab.settle()
        assert tab.state["item"][0].endswith(topping)
        assert picker.locator("input").first.input_value() == topping
    picker.locator("button").click()
    assert tab.settle() and "item" not in tab.state


def test_the_unit_and_the_period_go_along_and_the_totals_match_the_lines(tab):
    lines = shop_tables()["lines"].filter(pl.col("day").is_between(dt.date(2026, 4, 1), dt.date(2026, 6, 30)))
    bought = lines.filter(pl.col("quantity") > 0)
    customers = bought["customer"].drop_nulls().n_unique()
    page = tab.open("/?source=example:shop")
    tab.choose("Period", "Q2 2026")
    assert page.locator(".totals .stat strong").all_inner_texts() == [
        f"£{(lines['quantity'] * lines['price']).sum():,.2f}",
        f"£{(lines['quantity'] * (lines['price'] - lines['unit cost'])).sum():,.2f}",
        f"{bought['order'].n_unique():,}",
        f"{customers:,}",
    ]
    tab.click("Patterns", "link")
    page.get_by_role("group", name="What is shown").get_by_text("Customers").click()
    tab.settle()
    page.get_by_label("Smallest group", exact=True).fill("10%")
    page.keyboard.press("Enter")
    page.get_by_text(f"at least {-(-customers // 10):,} customers").wait_for()
    assert (tab.state["by"], tab.state["period"]) == (["customer"], ["2026-Q2"])
