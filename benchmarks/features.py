"""Every feature through the library, the command line and the browser, from raw files."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

import sushi
from benchmarks.harness import QUICK, SHARED, timed, whole
from sushi.export.report.page import report_html
from sushi.insights.findings.findings import FindingsSettings, find_findings
from sushi.wording import duration
from tests.browser.tab import Tab, launch
from tests.servers import environment, serving, wait_until

FILES = {
    "Superstore": SHARED / "superstore" / "orders.csv",
    "Online retail": SHARED / "online-retail" / "online_retail.csv.gz",
}
Times = dict[str, float]


def commonest(data: object) -> str:
    return data.catalog.label(int(sushi.mine(data, max_length=1).item_counts.argmax()))


def in_library(path: Path, out: Path) -> Times:
    data = sushi.load(path)
    itemsets, item = sushi.mine(data), commonest(data)
    audience, where = sushi.define_audience(data, has=[item]), sushi.Filter(closed_only=True)
    work: dict[str, Callable[[], object]] = {
        "Import": lambda: whole(sushi.load(path)),
        "Mine, choosing the threshold": partial(sushi.mine, data),
        **{
            f"Mine with `{name}`": partial(sushi.mine, data, min_count=itemsets.min_count, algorithm=name)
            for name in ("eclat", "fpgrowth", "apriori", "vertical")
        },
        "Summary, or treemap": partial(sushi.summarize, itemsets),
        "Closed patterns only": partial(sushi.summarize, itemsets, where=where),
        "Compare": partial(sushi.compare, itemsets, data),
        "Sweep": partial(sushi.sweep, itemsets),
        "Rules": partial(sushi.rules, itemsets),
        "Next offers": lambda: sushi.next_offers(data).to_frame(),
        "Personas": partial(sushi.personas, data),
        "Audience": partial(sushi.customers, data, audience),
        "Profile": partial(sushi.profile, data, audience),
        "Outcomes": partial(sushi.find_outcomes, data),
        "Export patterns to Excel": partial(sushi.write_itemsets, itemsets, out / "patterns.xlsx"),
        "Report": lambda: report_html(find_findings(data, FindingsSettings(), sushi.personas(data))),
    }
    return {name: timed(call, repeat=2, warm=name != "Compare")[0] for name, call in work.items()}


def command_seconds(*arguments: object, **options: object) -> float:
    command = [sys.executable, "-m", "sushi_dashboard", *map(str, arguments)]
    return timed(partial(subprocess.run, command, capture_output=True, check=True, **options), 1, warm=False)[
        0
    ]


def on_command_line(path: Path, out: Path) -> Times:
    has = "--has", commonest(sushi.load(path))
    commands = {
        "Mine, choosing the threshold": ["mine"],
        "Summary, or treemap": ["summarize"],
        "Closed patterns only": ["summarize", "--closed"],
        "Compare": ["compare"],
        "Sweep": ["sweep"],
        "Rules": ["rules"],
        "Next offers": ["offers", "--out", out / "offers.csv"],
        "Personas": ["personas"],
        "Audience": ["audience", *has, "--out", out / "audience.csv"],
        "Profile": ["profile", *has],
        "Outcomes": ["outcomes"],
        "Export patterns to Excel": ["mine", "--out", out / "patterns.xlsx"],
        "Report": ["report", "--out", out / "report.html"],
    }
    return {name: command_seconds(command, path, *options) for name, (command, *options) in commands.items()}


def in_browser(path: Path, home: Path, browser: object) -> Times:
    """The first visit to each page of a running server, whose cache holds nothing of this data yet."""
    pages = {
        "Summary, or treemap": "/explore",
        "Graph": "/explore?view=graph",
        "Table": "/explore?view=table",
        "Closed patterns only": "/explore?closed=true",
        "Sweep": "/sweep",
        "Rules": "/rules",
        "Next offers": "/offers",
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
            tab.open(f"{address}{'&' if '?' in address else '?'}source=example:mall&threshold=10%25")
        for name, address in pages.items():
            started = time.perf_counter()
            tab.page.evaluate("(address) => sushi.go(address, {afresh: true})", address)
            tab.settle()
            times[name] = time.perf_counter() - started
            tab.settle(background=True)
        assert not tab.faults, tab.faults
    return times


def starts(folder: Path, browser: object) -> Times:
    """From the command to the first treemap. An empty kernel cache stands for a new installation."""
    times = {"`sushi --help`": min(command_seconds("--help", env=environment(folder)) for _ in range(3))}
    for name in ["The very first start, compiling", "A later start"][QUICK:]:
        started, fresh = time.perf_counter(), {} if QUICK else {"NUMBA_CACHE_DIR": folder / "kernels"}
        with serving(folder / "starts", SUSHI_WARM_UP=1, **fresh) as server:
            Tab(browser, server.url).open("/explore")
            times[f"{name}, to the first treemap"] = time.perf_counter() - started
            if fresh and "first" in name:
                wait_until(lambda server=server: "Compiled." in server.log(), 600)
                times[f"{name}, until all is compiled"] = time.perf_counter() - started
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
        print("\n### Starting\n\n| Work | Time |\n|---|---|")
        for work, seconds in starts(folder, browser).items():
            print(f"| {work} | {duration(seconds)} |")


if __name__ == "__main__":
    main()
