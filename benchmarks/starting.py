"""How long people wait before anything happens: a command, and the dashboard from a fresh clone."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.harness import QUICK, SHARED, Figures, duration, timed
from tests.browser.tab import Tab, launch
from tests.servers import ROOT, environment, free_port, running, wait_until

RELEASED = "060fadd"
"""Version 0.1.0."""


def command(figures: Figures) -> None:
    """With bytecode for both, as in any installed package."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    run = partial(subprocess.run, env=variables, check=True, capture_output=True)
    summarize = ["-m", "sushi_dashboard", "summarize", SHARED / "superstore" / "orders.csv"]
    ours, base = (
        timed(partial(run, [sys.executable, *arguments]))[0]
        for arguments in (summarize, ["-c", "import numba, polars"])
    )
    figures.row(
        "`sushi --help`", duration(timed(partial(run, [sys.executable, *summarize[:2], "--help"]))[0])
    )
    figures.at_most("`sushi summarize` on superstore's CSV", ours, "importing Numba and Polars", base, 2.5)


def to_the_treemap(browser: Browser, folder: Path, then_compile: bool = False) -> float:
    """From `python run.py` until a new browser shows tiles. No download is cached from an earlier run."""
    port, caches = free_port(), {"PIP_CACHE_DIR": folder / "pip", "UV_CACHE_DIR": folder / "uv"}
    variables = environment(folder / "home", SUSHI_WARM_UP=1, PYTHONPATH="", **caches)
    start = [sys.executable, folder / "clone" / "run.py", "--port", str(port)]
    tab, started = Tab(browser, f"http://127.0.0.1:{port}"), time.perf_counter()
    with running(start, port, seconds=900, env=variables) as server:
        tab.page.goto(f"{server.url}/explore", timeout=0)
        tab.page.locator("g.slice").first.wait_for(timeout=900_000)
        seconds = time.perf_counter() - started
        tab.context.close()
        if then_compile:
            wait_until(lambda: "The next start will be quick" in server.log(), 900)
    return seconds


def starts(browser: Browser, commit: str) -> tuple[float, float]:
    """The first start of a fresh clone, and the best of the later ones."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder / "clone"], check=True)
        subprocess.run(["git", "-C", folder / "clone", "checkout", "--quiet", commit], check=True)
        first = to_the_treemap(browser, folder, then_compile=True)
        return first, min(to_the_treemap(browser, folder) for _ in range(3))


def dashboard(figures: Figures) -> None:
    with sync_playwright() as playwright:
        browser = launch(playwright)
        ours, released = starts(browser, "HEAD"), starts(browser, RELEASED)
    for work, now, before in zip(("From a fresh clone", "A later start"), ours, released, strict=True):
        figures.at_most(f"{work}, to the first treemap", now, "version 0.1.0", before, 0.5)


if __name__ == "__main__":
    table = Figures("Starting")
    command(table)
    if not QUICK:  # it installs everything twice
        dashboard(table)
