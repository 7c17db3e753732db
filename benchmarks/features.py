"""Every feature through the library, the command line and the browser, from raw files."""

import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

import sushi
from benchmarks.harness import QUICK, SHARED, timed, whole
from sushi.wording import duration
from tests.browser.tab import Tab, launch
from tests.servers import serving

FILES = {
    "Superstore": SHARED / "superstore" / "orders.csv",
    "Online retail": SHARED / "online-retail" / "online_retail.csv.gz",
}
Times = dict[str, float]


def commonest(data: object) -> str:
    return data.catalog.label(int(sushi.mine(data, max_length=1).item_counts.argmax()))


def in_library(path: Path, out: Path) -> Times:
    """Each on a copy of the data that remembers no earlier result. The first of two runs warms up."""
    loaded = sushi.load(path)
    mined, item = sushi.mine(loaded), commonest(loaded)
    audience, where = sushi.define_audience(loaded, has=[item]), sushi.Filter(closed_only=True)
    work: dict[str, Callable[[], object]] = {
        "Import": lambda: whole(sushi.load(path)),
        "Overview": lambda: sushi.overview(data),
        "Start page": lambda: sushi.findings(data),
        "Changes": lambda: sushi.changes(data).to_frame(),
        "Mine, choosing the threshold": lambda: sushi.mine(data),
        "Summary, or treemap": lambda: sushi.summarize(itemsets),
        "Closed patterns only": lambda: sushi.summarize(itemsets, where=where),
        "Compare": lambda: sushi.compare(itemsets, data),
        "Sweep": lambda: sushi.sweep(itemsets),
        "Rules": lambda: sushi.rules(itemsets),
        "Personas": lambda: sushi.personas(data),
        "Segments": lambda: sushi.segments(data),
        "Outcomes": lambda: sushi.find_outcomes(data),
        "Scores": lambda: sushi.scores(data),
        "Offers": lambda: sushi.offers(data).to_frame(),
        "Audience": lambda: sushi.customers(data, audience),
        "Profile": lambda: sushi.profile(data, audience),
        "Plan a campaign": lambda: sushi.plan_campaign(data, audience, control=0.2),
        "Export patterns to Excel": lambda: sushi.write_itemsets(itemsets, out / "patterns.xlsx"),
        "Report": lambda: sushi.report(data, out / "report.html"),
    }
    times = {}
    for name, call in [*work.items()] * 2:
        data = pickle.loads(pickle.dumps(loaded))
        itemsets = replace(mined, data=data)
        times[name] = timed(call, repeat=1, warm=False)[0]
    return times


def command_seconds(*arguments: object) -> float:
    command = [sys.executable, "-m", "sushi_dashboard", *map(str, arguments)]
    return timed(partial(subprocess.run, command, capture_output=True, check=True), 1, warm=False)[0]


def on_command_line(path: Path, out: Path) -> Times:
    has = "--has", commonest(sushi.load(path))
    commands = {
        "Overview": ["overview"],
        "Changes": ["changes"],
        "Mine, choosing the threshold": ["mine"],
        "Summary, or treemap": ["summarize"],
        "Closed patterns only": ["summarize", "--closed"],
        "Compare": ["compare"],
        "Sweep": ["sweep"],
        "Rules": ["rules"],
        "Segments": ["segments"],
        "Scores": ["scores"],
        "Offers": ["offers", "--out", out / "offers.csv"],
        "Personas": ["personas"],
        "Audience": ["audience", *has, "--out", out / "audience.csv"],
        "Profile": ["profile", *has],
        "Outcomes": ["outcomes"],
        "Export patterns to Excel": ["mine", "--out", out / "patterns.xlsx"],
        "Report": ["report", "--out", out / "report.html"],
    }
    return {name: command_seconds(command, path, *options) for name, (command, *options) in commands.items()}


def in_browser(path: Path, home: Path, browser: object) -> Times:
    """The first visit to each page of a running server, until its last result. Only the pages before it have
    put anything of this data into the cache."""
    pages = {
        "Start page": "/",
        "Changes": "/changes",
        "Summary, or treemap": "/explore",
        "Graph": "/explore?view=graph",
        "Table": "/explore?view=table",
        "Closed patterns only": "/explore?closed=true",
        "Sweep": "/sweep",
        "Rules": "/rules",
        "Segments": "/segments",
        "Scores": "/scores",
        "Offers": "/offers",
        "Plan a campaign": "/campaigns?tab=plan",
        "Personas": "/personas",
        "Audience": "/audiences",
        "Profile": "/audiences?tab=profile",
        "Outcomes": "/outcomes",
        "Report": "/report",
        "Compare": "/compare",
    }
    times = {}
    with serving(home, path) as server:
        tab = Tab(browser, server.url)
        for address in pages.values():
            tab.open(f"{address}{'&' if '?' in address else '?'}source=example:shop")
            tab.settle(background=True)
        for name, address in pages.items():
            started = time.perf_counter()
            tab.page.evaluate("(address) => sushi.go(address, {afresh: true})", address)
            tab.settle(background=True)
            times[name] = time.perf_counter() - started
        assert not tab.faults, tab.faults
    return times


def main() -> None:
    columns: dict[str, Times] = {}
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, browser = Path(name), launch(playwright)
        for title, path in list(FILES.items())[: 1 if QUICK else None]:
            columns[f"{title}: library"] = in_library(path, folder)
            columns[f"{title}: command"] = on_command_line(path, folder)
            columns[f"{title}: browser"] = in_browser(path, folder / title, browser)
        print(f"\n### Every feature\n\n| Work | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
        for work in dict.fromkeys(work for times in columns.values() for work in times):
            cells = (duration(times[work]) if work in times else "" for times in columns.values())
            print(f"| {work} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
