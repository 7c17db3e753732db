"""On large data the web worker leaves every pass over the transactions to jobs, and shows the same."""

import threading

import pytest
from werkzeug.serving import make_server

from sushi.sales.gathering import Gathering
from sushi_dashboard.app import create_app
from sushi_dashboard.services import sources
from sushi_dashboard.services.cache import recent
from sushi_dashboard.services.jobs import asking
from sushi_dashboard.services.jobs.scheduler import Scheduler
from tests.visitor import Visitor

ADDRESSES = [
    "/explore?area=revenue&threshold=3%25&selected=0",
    "/explore?view=graph&threshold=3%25&colour=change",
    "/audiences",
    "/rules",
    "/personas?period=2026-12",
]


@pytest.fixture
def visitor(install, monkeypatch):
    """With new job processes: like a server's, they must start after the pages have been imported."""
    monkeypatch.setattr(asking, "scheduler", own := Scheduler())
    server = make_server("127.0.0.1", 0, create_app().server, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield Visitor(f"http://127.0.0.1:{server.port}")
    server.shutdown()
    monkeypatch.setattr(own, "_step", lambda: None)
    for process in own._processes:
        process.end()


def drawn(visitor, address):
    visitor.arrive(address)
    for view in visitor.views:
        outputs = visitor.view(view["id"], address.partition("?")[2], background=True)
        assert "message" not in outputs.pop(view["id"])["answer"], address
        yield outputs


def test_pages_are_the_same_from_jobs(visitor, monkeypatch):
    recent.sources.drop(lambda *_: True)
    with monkeypatch.context() as large:
        large.setattr(sources, "LARGE_LINES", 0)
        for deriving in ("items", "detail"):  # Jobs run in other processes, which still have them.
            large.delattr(Gathering, deriving)
        from_jobs = [list(drawn(visitor, address)) for address in ADDRESSES]
    assert from_jobs == [list(drawn(visitor, address)) for address in ADDRESSES]
