"""A part of the topic `scale`: importing, adding a month, a list and erasing, in Chromium."""

import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.harness import duration
from benchmarks.pages import PeakMemory
from tests.browser.tab import Tab, launch
from tests.servers import serving


def steps(tab: Tab, shop: Path) -> Iterator[str]:
    """Names each step when it is done."""
    page = tab.page

    def button(name: str):
        return page.get_by_role("button", name=name, disabled=False)

    def save(name: str) -> str:
        button(name).click()
        page.wait_for_url(lambda url: "source=" in url and "/data" not in url)
        source = tab.state["source"][0]
        page.goto(f"{tab.url}/data?dataset={source}")  # before the start page takes the cores
        return source

    tab.open("/data").get_by_label("Choose files", exact=True).set_input_files(sorted(shop.iterdir()))
    button("Accept and").wait_for()
    yield "Uploading, until the proposal"
    source = save("Accept and")
    yield "Saving it"
    button("Add a month").click()
    page.get_by_label("Choose files", exact=True).set_input_files(f"{shop}.month.parquet")
    save("Add and save")
    yield "Adding a month"
    page.goto(f"{tab.url}/audiences?source={source}")
    with page.expect_download() as started:
        page.get_by_role("link", name="Download", exact=True).click()
    assert started.value.path().stat().st_size > 1000
    yield "Downloading all customers"
    page.goto(f"{tab.url}/data?dataset={source}")
    button("Erase a person").click()
    page.get_by_label("Ids or e-mail addresses").fill("7")
    button("Find their rows").click()
    page.get_by_text("of the files will go").wait_for()
    button("Erase for good").click()
    page.get_by_role("cell", name="Erased people").wait_for()
    yield "Erasing a person"


def measured(shop: Path) -> dict[str, tuple[float, float]]:
    """Each step's seconds, and the peak gigabytes of the server and its jobs."""
    with serving(shop.with_suffix(".home")) as server, sync_playwright() as playwright:
        memory, tab, found = PeakMemory(server.process.pid), Tab(launch(playwright), server.url), {}
        tab.context.set_default_timeout(600_000)
        started = time.perf_counter()
        for step in steps(tab, shop):
            found[step] = time.perf_counter() - started, memory.gigabytes
            started, memory.gigabytes = time.perf_counter(), 0
        return found


def every_step(*shops: Path) -> None:
    *_, tenth, whole = map(measured, shops)
    print("\n| Step | Time | Peak memory | Over a tenth of the data: time, memory |\n|---|---|---|---|")
    for step, (seconds, gigabytes) in whole.items():
        ratios = f"{seconds / tenth[step][0]:.1f}, {gigabytes / tenth[step][1]:.1f}"
        print(f"| {step} | {duration(seconds)} | {gigabytes:.1f} GB | {ratios} |")
