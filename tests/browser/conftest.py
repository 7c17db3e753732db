"""A real server and a real Chromium. Every test fails on a console error or a request to another host."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.browser.tab import Tab, launch


@pytest.fixture(scope="session")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs Playwright, from the dev extra")
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with api.sync_playwright() as playwright:
        api.expect.set_options(timeout=30_000)
        yield launch(playwright)


@pytest.fixture(scope="session")
def shared_server(browser, tmp_path_factory):
    """One `sushi serve` for all browser tests, opening on the mall, and its database."""
    from tests.servers import serving

    with serving(home := tmp_path_factory.mktemp("served"), "example:mall") as running:
        yield running, home / "database" / "sushi.sqlite"


@pytest.fixture(scope="module")
def server(shared_server):
    """With nothing saved: which files a worker has run before this one differs from run to run."""
    running, database = shared_server
    yield running
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        for table in ("work", "exports", "exported_ids", "campaigns", "suppressions", "contact_rules"):
            connection.execute(f"DELETE FROM {table}")


@pytest.fixture
def new_tab(browser):
    """new_tab(url) gives a Tab, with cookies of its own, on the server at that address."""
    tabs = []

    def open_tab(url, **options):
        tabs.append(Tab(browser, url, **options))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.close()
    assert [fault for tab in tabs for fault in tab.faults] == []


@pytest.fixture
def tab(new_tab, server):
    return new_tab(server.url)
