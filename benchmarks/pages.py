"""The second half of the topic `scale`: every page, in Chromium, on the data sets that it has imported."""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from playwright.sync_api import Request, sync_playwright

from benchmarks.harness import QUICK, duration
from tests.browser.tab import Tab, launch
from tests.servers import serving, wait_until

QUARTER = "period=2026-Q2"
PAGES = {
    "Start": "/",
    "Start, a quarter": f"/?{QUARTER}",
    "Changes": "/changes",
    "Changes in patterns": "/changes?tab=patterns",
    "Changes in customers": "/changes?tab=customers",
    "Personas": "/personas",
    "Segments": "/segments",
    "Stages": "/segments?kind=stage",
    "Outcomes": "/outcomes",
    "Explore": "/explore",
    "Explore, the graph": "/explore?view=graph",
    "Explore, a quarter's customers": f"/explore?by=customer&{QUARTER}",
    "Compare": "/compare",
    "Sweep": "/sweep",
    "Audiences": "/audiences",
    "Profile": "/audiences?tab=profile",
    "Scores": "/scores",
    "Offers": "/offers",
    "Rules": "/rules",
    "Goes with": "/rules?tab=goes-with",
    "Campaigns": "/campaigns?tab=plan",
    "Report": "/report",
    "Data": "/data",
}


class Visit(NamedTuple):
    first: float
    silence: float
    """The longest request of the first visit: for so long, there is no news and no way to cancel."""
    again: float


class PeakMemory(threading.Thread):
    """Of a server and its job processes together, with what they share counted once."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.server, self.gigabytes = psutil.Process(pid), 0.0
        self.start()

    def run(self) -> None:
        while self.server.is_running():
            with suppress(psutil.Error):
                family = [self.server, *self.server.children(recursive=True)]
                self.gigabytes = max(self.gigabytes, sum(p.memory_full_info().pss for p in family) / 2**30)
            time.sleep(1)


def shown(tab: Tab, address: str) -> float:
    """Until the last result is on the page."""
    tab.page.evaluate("() => sushi.go('/team', {afresh: true})")
    tab.settle()
    started = time.perf_counter()
    tab.page.evaluate("(address) => sushi.go(address, {afresh: true})", address)
    with suppress(Exception):  # The tab's patience is that of a test.
        tab.settle(background=True)
    while tab.page.locator("html[data-busy], html[data-polling]").count():
        time.sleep(0.1)
    return time.perf_counter() - started


def visited(tab: Tab, address: str) -> Visit:
    waits = [0.0]

    def note(request: Request) -> None:
        waits.append(request.timing["responseEnd"] / 1000)

    tab.page.on("requestfinished", note)
    first = shown(tab, address)
    tab.page.remove_listener("requestfinished", note)
    assert not tab.faults and not tab.page.locator(".refusal").count(), (address, tab.refusal, tab.faults)
    return Visit(first, max(waits), min(shown(tab, address) for _ in range(2)))


def is_idle(process: psutil.Process) -> bool:
    try:
        return process.cpu_percent(0.2) < 20
    except psutil.NoSuchProcess:  # A job that does not stop by itself is ended.
        return True


def cancelling(tab: Tab, source: str, server: psutil.Process) -> float:
    """From a press of Cancel until the cores are idle."""
    tab.page.evaluate("(address) => sushi.go(address, {afresh: true})", f"/offers?days=30&source={source}")
    cancel = tab.page.get_by_role("button", name="Cancel", exact=True)
    cancel.wait_for()
    time.sleep(10)
    started = time.perf_counter()
    cancel.click()
    tab.page.get_by_text("Cancelled.").wait_for()
    wait_until(lambda: all(map(is_idle, server.children(recursive=True))))
    return time.perf_counter() - started


def visit_all(home: Path, name: str, try_cancel: bool = False) -> tuple[dict[str, Visit], float, float]:
    """On a new server, with nothing of this data in its cache. Also its peak memory, and a Cancel's time."""
    with serving(home) as server, sync_playwright() as playwright:
        memory, tab = PeakMemory(server.process.pid), Tab(launch(playwright), server.url)
        tab.open("/campaigns?source=example:mall")
        tab.choose("Data set", name)
        source = tab.state["source"][0]
        visits = {page: visited(tab, with_source(path, source)) for page, path in PAGES.items()}
        return visits, memory.gigabytes, cancelling(tab, source, memory.server) if try_cancel else 0


def with_source(path: str, source: str) -> str:
    return f"{path}{'&' if '?' in path else '?'}source={source}"


def every_page(home: Path, small: str, tenth: str, whole: str) -> None:
    (few, _, _), (some, some_memory, _) = visit_all(home, small), visit_all(home, tenth)
    visits, memory, cancel = visit_all(home, whole, try_cancel=not QUICK)
    print("\n| Page | First visit | Over a tenth | Longest silence | Again | Again, on a hundredth |")
    print("|---|---|---|---|---|---|")
    for page, (first, silence, again) in visits.items():
        times = map(duration, (silence, again, few[page].again))
        print(f"| {page} | {duration(first)} | {first / some[page].first:.1f} | {' | '.join(times)} |")
    print(
        f"\nPeak memory: {memory:.1f} GB, and {some_memory:.1f} GB for a tenth. Cancel: {duration(cancel)}."
    )
