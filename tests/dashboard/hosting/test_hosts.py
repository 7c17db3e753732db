"""What hosts do to an app: many workers, little room, an impatient router, and Windows' file types."""

import gzip
import io
import mimetypes
import threading

import flask
import pytest

from sushi.errors import NoRoom, SushiError
from sushi.inference import Choices, Proposal
from sushi_dashboard.app import create_app
from sushi_dashboard.pages.data import work
from sushi_dashboard.services import jobs, settings, store
from sushi_dashboard.services.web import slow_answers
from tests.dashboard.hosting.shop import PASSWORD, enrol, orders
from tests.engine.data.test_room import room_for
from tests.servers import wait_until
from tests.visitor import Visitor

GIGABYTE = 1 << 30


@pytest.mark.parametrize(
    ("v2", "v1", "asked", "workers", "job_megabytes"),
    [
        (None, 14 * GIGABYTE, 17, 4, 7168),
        (None, 5 * GIGABYTE // 2, 5, 2, 1280),
        (GIGABYTE // 2, None, 2, 1, 256),
        ("max", 9223372036854771712, "", 2, 32768),
        (None, None, 1, 1, 32768),
    ],
)
def test_workers_and_jobs_fit_the_memory(
    install, monkeypatch, tmp_path, v2, v1, asked, workers, job_megabytes
):
    paths = tmp_path / "v2", tmp_path / "v1"
    for path, limit in zip(paths, (v2, v1), strict=True):
        if limit:
            path.write_text(f"{limit}\n")
    machine = settings.psutil.virtual_memory()._replace(total=64 * GIGABYTE)
    monkeypatch.setattr(settings.psutil, "virtual_memory", lambda: machine)
    monkeypatch.setattr(settings, "_MEMORY_LIMITS", paths)
    assert (install(WEB_CONCURRENCY=asked).job_megabytes, settings.web_workers()) == (job_megabytes, workers)


def test_scripts_are_scripts_whatever_the_system_says(install):
    for ending in ".js", ".css":
        mimetypes.add_type("text/plain", ending)
    client = create_app().server.test_client()
    client.get("/")
    for path, media_type in {
        "/assets/shell.js": "text/javascript",
        "/_dash-component-suites/dash/dcc/dash_core_components.js": "text/javascript",
        "/assets/base.css": "text/css",
    }.items():
        with client.get(path) as reply:
            assert reply.mimetype == media_type


def test_a_full_temporary_folder_is_not_kept_as_the_answer_for_a_file(install):
    packed = io.BytesIO(gzip.compress(orders(6000)))
    draft = store.add_file(store.create_draft().id, "orders.csv.gz", packed)
    with pytest.raises(NoRoom), room_for(50_000):
        jobs.cached(work.propose, draft, Choices())
    assert isinstance(jobs.cached(work.propose, draft, Choices()), Proposal)


@pytest.fixture
def slow(closed):
    """A Procfile host with a route that answers with its body, or refuses, once `go` is set."""
    app = closed(SUSHI_ON_PROCFILE_HOST=1, SUSHI_ANSWER_SECONDS=0.05)
    app.go = threading.Event()

    @app.server.route("/slow", methods=["GET", "PUT"])
    def answer():
        body = b"".join(iter(lambda: flask.request.stream.read(1000), b""))
        app.go.wait(60)
        if not body:
            raise SushiError("Send something.")
        return flask.Response(iter([body[:5], body[5:]]), 201, {"Content-Disposition": "attachment"})

    app.visitors = [Visitor(app.url) for _ in range(2)]
    for visitor, email in zip(app.visitors, ("ana@example.com", "bo@example.com"), strict=True):
        visitor.sign_in(enrol(email).email, PASSWORD)
    yield app
    app.go.set()


def followed(visitor, path):
    return wait_until(
        lambda: (reply := visitor.session.get(visitor.url + path)).status_code != 503 and [reply]
    )[0]


def test_a_slow_answer_is_waited_for_by_redirects_and_reaches_only_its_asker(slow, monkeypatch):
    monkeypatch.setattr(slow_answers, "PIECE_BYTES", 4)
    (ana, bo), content = slow.visitors, bytes(range(256)) * 40
    sent = ana.request("PUT", "/slow", data=content)
    assert sent.status_code == 303
    place = sent.headers["Location"]
    assert ana.get(place).headers["Location"] == f"{place}?turn=2"
    assert "longer than a browser waits" in ana.get(f"{place}?turn=18").text
    refused = ana.get("/slow").headers["Location"]
    slow.go.set()
    assert bo.get(place).status_code == 404
    reply = followed(ana, place)
    assert (reply.status_code, reply.content, reply.headers["Content-Disposition"]) == (
        201,
        content,
        "attachment",
    )
    assert ana.get(place).status_code == 404
    reply = followed(ana, refused)
    assert (reply.status_code, reply.text) == (400, "Send something.")


@pytest.mark.parametrize("sign_in", [0, 1])
def test_answers_are_compressed_only_where_others_may_sign_in(install, sign_in):
    install(SUSHI_SIGN_IN=sign_in)
    answer = (
        create_app()
        .server.test_client()
        .get("/assets/base.css", headers={"Accept-Encoding": "gzip, deflate"})
    )
    assert answer.status_code == 200 and bool(answer.content_encoding) == bool(sign_in)
