"""How quickly the dashboard answers: opening a cluster, and the first load."""

import json
import sys
import tempfile
import time
from http.client import HTTPConnection
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.harness import QUICK, SHARED, Figures, duration
from tests.browser.tab import Tab, launch
from tests.servers import environment, free_port, running

# About 1,000 and 100,000 itemsets of the mall survey.
THRESHOLDS = [3000] if QUICK else [1770, 408]
CLICKS = 3 if QUICK else 10
VIEW = "explore-view-summary"
EMPTY = {"output": "explore-rules.title", "outputs": {"id": "explore-rules", "property": "title"}}

# Each gives the milliseconds until the answer is in the page, and until the frame that shows it.
TIMED_IN_PAGE = """(element, [watched, empty]) => new Promise((resolve) => {
  const started = performance.now();
  new MutationObserver((_, observer) => {
    const answered = performance.now() - started;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve([answered, performance.now() - started])));
  }).observe(document.querySelector(watched), {attributes: true, childList: true, subtree: true});
  if (empty) dash_clientside.set_props("explore-rules", {lang: `${started}`});
  else element.dispatchEvent(new MouseEvent("click", {bubbles: true}));
})"""


def serve(port: int) -> None:
    """The app as `sushi serve` runs it, with one more callback that does nothing."""
    from dash import Input, Output
    from werkzeug.serving import make_server

    from sushi_dashboard.app import create_app
    from sushi_dashboard.services import hosting, sources

    hosting.prepare()
    first = sources.serve_first(str(SHARED / "mall-survey" / "dataset.toml"))
    app = create_app()
    wiring = Output("explore-rules", "title"), Input("explore-rules", "lang")
    app.callback(*wiring, prevent_initial_call=True)(lambda value: value)
    hosting.start_beside(first)
    make_server("127.0.0.1", port, app.server, threaded=True).serve_forever()


class Client:
    """Bare HTTP, so that no client library's own time makes the two round trips look alike."""

    def __init__(self, port: int) -> None:
        self.connection = HTTPConnection("127.0.0.1", port)
        self.connection.request("GET", "/_dash-dependencies")
        callbacks = json.load(self.connection.getresponse())
        self.output = next(c["output"] for c in callbacks if f"{VIEW}.answer" in c["output"])

    def _post(self, body: dict) -> tuple[float, dict]:
        headers = {"Content-Type": "application/json"}
        started = time.perf_counter()
        self.connection.request("POST", "/_dash-update-component", json.dumps(body).encode(), headers)
        reply = self.connection.getresponse()
        content = reply.read()
        seconds = time.perf_counter() - started
        assert reply.status == 200, content
        return seconds, json.loads(content)

    def empty(self) -> float:
        return self._post(EMPTY | {"inputs": [{"id": "explore-rules", "property": "lang", "value": "en"}]})[0]

    def show(self, query: str, drawn: str | None) -> tuple[float, dict]:
        """The time of one run of Explore's view, and the tiles that it sends."""
        parts = (output.split(".") for output in self.output.strip(".").split("..."))
        ask = {"query": query, "drawn": drawn, "tab": "benchmark", "turn": 1, "retry": True}
        seconds, answer = self._post(
            {
                "output": self.output,
                "outputs": [{"id": name, "property": prop} for name, prop in parts],
                "inputs": [{"id": VIEW, "property": "ask", "value": ask}],
            }
        )
        return seconds, answer["response"]["explore-picture"]["children"]["props"]["marks"]


def open_clusters(figures: Figures, client: Client, tab: Tab, threshold: int) -> None:
    """Each of the overview's clusters is opened once, so no answer has been given before."""
    overview = f"?threshold={threshold}&strategy=medoid&goods=favourites"
    tab.open(f"/explore{overview}")
    tab.settle(background=True)
    marks = client.show(overview, None)[1]
    tiles = zip(marks["group"], marks["parent"], marks["size"], strict=True)
    opening, empty = [], []
    for group, size in [(group, size) for group, parent, size in tiles if parent == -1 < group and size > 1]:
        seconds, opened = client.show(f"{overview}&focus={group}", overview)
        assert (opened["group"][0], opened["size"][0]) == (group, size)
        opening.append(seconds)
        empty.append(client.empty())
    work = f"Open a cluster of {marks['size'][0]:,} itemsets"
    figures.at_most(f"{work}, over HTTP", median(opening), "empty callback", median(empty), 3)

    clicks, idle = [], []
    for place in range(CLICKS):
        tile = tab.page.locator("g.slice[role=button]").nth(place)
        idle.append(tile.evaluate(TIMED_IN_PAGE, ["#explore-rules", True])[0] / 1000)
        clicks.append(tile.evaluate(TIMED_IN_PAGE, ["#explore-path", False]))
        tab.settle()
        tab.click("Overview")
    answered, painted = (median(times) / 1000 for times in zip(*clicks, strict=True))
    figures.at_most(
        f"{work}, in Chromium until the answer is in the page", answered, "empty callback", median(idle), 3
    )
    figures.row(f"{work}, from click to paint", duration(painted))


def first_load(figures: Figures, tab: Tab) -> None:
    sent = "performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)"
    for cache in "empty", "warm":
        started = time.perf_counter()
        tab.open("/explore")
        took, megabytes = time.perf_counter() - started, tab.page.evaluate(sent) / 1e6
        figures.row(f"Load Explore, browser cache {cache}", f"{duration(took)}, {megabytes:.2f} MB")


def main() -> None:
    port = free_port()
    command = [sys.executable, "-m", "benchmarks.clicks", "--serve", str(port)]
    with (
        tempfile.TemporaryDirectory() as home,
        running(command, port, env=environment(home)) as server,
        sync_playwright() as playwright,
    ):
        browser, figures = launch(playwright), Figures("Clicks and page loads (medians, on loopback)")
        tab = Tab(browser, server.url)
        for threshold in THRESHOLDS:
            open_clusters(figures, Client(port), tab, threshold)
        tab.open("/explore")
        tab.settle(background=True)
        first_load(figures, Tab(browser, server.url))
        assert not tab.faults, tab.faults


if __name__ == "__main__":
    serve(int(sys.argv[-1])) if "--serve" in sys.argv else main()
